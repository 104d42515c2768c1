// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The verbs for memory regions and windows, of applications and of kernel consumers. */
#include "device/counters.h"
#include "memory/odp.h"
#include "verbs/verbs.h"

struct srn_verbs_mr {
	struct ib_mr ibmr;
	struct srn_key *key;
	/* Fast registration only. */
	u32 max_pages;
	u32 page_count;
};

static struct srn_verbs_mr *to_verbs_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct srn_verbs_mr, ibmr);
}

struct ib_mr *srn_wrap_key(struct srn_call *call, struct srn_key *key)
{
	struct srn_verbs_mr *mr;

	if (IS_ERR(key))
		return ERR_PTR(srn_call_end(call, "reg_mr", PTR_ERR(key)));

	mr = kzalloc(sizeof(*mr), call->context ? GFP_KERNEL_ACCOUNT : GFP_KERNEL);
	if (!mr) {
		srn_key_destroy(key);
		return ERR_PTR(srn_call_end(call, "reg_mr", srn_no_memory(&call->errinfo)));
	}
	mr->key = key;
	mr->ibmr.lkey = srn_key_number(key);
	mr->ibmr.rkey = mr->ibmr.lkey;
	return &mr->ibmr;
}

int srn_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct srn_key *key = to_verbs_mr(ibmr)->key;
	struct srn_watch *watch = key->watch;

	srn_sanitize_deregister(watch);
	srn_key_destroy(key);
	srn_sanitize_unwatch(watch);
	kfree(to_verbs_mr(ibmr));
	return 0;
}

struct ib_mr *srn_reg_user_mr(struct ib_pd *ibpd, u64 address, u64 length,
			      u64 iova, int access, struct ib_udata *udata)
{
	struct srn_region region = { address, length, iova, access };
	struct srn_call call;
	struct srn_key *key;
	struct ib_mr *ibmr;
	int err;

	srn_call_begin(&call, ibpd->device, udata);
	if (call.context)
		key = srn_key_create_region(&call, srn_pd_of(ibpd), &region);
	else
		key = ERR_PTR(srn_set_error(&call.errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
					    "kernel consumers cannot register user memory"));
	ibmr = srn_wrap_key(&call, key);
	if (IS_ERR(ibmr))
		return ibmr;
	ibmr->iova = iova;
	ibmr->length = length;

	err = srn_sanitize_region(&call, key);
	if (!err)
		return ibmr;
	srn_dereg_mr(ibmr, udata);
	return ERR_PTR(srn_call_end(&call, "reg_mr", err));
}

struct ib_mr *srn_reg_dmabuf_mr(struct ib_pd *ibpd, u64 offset, u64 length, u64 iova, int fd,
				int access, struct ib_udata *udata)
{
	struct srn_region region = { offset, length, iova, access };
	struct srn_call call;
	struct ib_mr *ibmr;

	srn_call_begin(&call, ibpd->device, udata);
	ibmr = srn_wrap_key(&call, srn_key_import_dmabuf(&call, srn_pd_of(ibpd), fd, &region));
	if (!IS_ERR(ibmr)) {
		ibmr->iova = iova;
		ibmr->length = length;
	}
	return ibmr;
}

/* The change waits for all users of the key, after which none of them has the old watch. */
static int modify_watched(struct srn_key *key, struct srn_call *call, struct srn_pd *pd,
			  const struct srn_region *region, bool remap)
{
	struct srn_watch *watch = key->watch;
	int err;

	if (remap)
		srn_sanitize_deregister(watch);
	WRITE_ONCE(key->watch, NULL);
	err = srn_key_modify_region(key, call, pd, region, remap);
	if (err) {
		WRITE_ONCE(key->watch, watch);
		return err;
	}
	srn_sanitize_unwatch(watch);
	/* The change cannot be undone, so without memory the region stays unwatched. */
	srn_sanitize_region(call, key);
	return 0;
}

/* Without IB_MR_REREG_PD, @ibpd is the region's current PD. */
struct ib_mr *srn_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address,
				u64 length, u64 iova, int access,
				struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct srn_key *key = to_verbs_mr(ibmr)->key;
	struct srn_region region = { key->address, ibmr->length, ibmr->iova };
	struct srn_call call;
	int err;

	if (flags & IB_MR_REREG_TRANS)
		region = (struct srn_region) { address, length, iova };
	region.access = flags & IB_MR_REREG_ACCESS ? access : key->attr.access;

	srn_call_begin(&call, ibmr->device, udata);
	err = modify_watched(key, &call, srn_pd_of(ibpd), &region, flags & IB_MR_REREG_TRANS);
	if (err)
		return ERR_PTR(srn_call_end(&call, "rereg_mr", err));
	ibmr->iova = region.iova;
	ibmr->length = region.length;
	return NULL;
}

/*
 * A DMA key covers all of the kernel's memory. Applications cannot use it
 * because it is in a kernel PD, and peers cannot because it has no remote
 * rights.
 */
static struct srn_key *create_dma_key(struct srn_call *call, struct srn_pd *pd, int access)
{
	struct srn_key *key;

	if (access & (SRN_REMOTE_ACCESS | IB_ACCESS_MW_BIND))
		return ERR_PTR(srn_set_error(&call->errinfo, -EOPNOTSUPP,
					     SRN_REASON_VERB_UNSUPPORTED,
					     "a DMA region cannot have remote rights"));
	key = srn_key_create(call, pd, SRN_KEY_DMA);
	if (IS_ERR(key))
		return key;
	key->attr.length = U64_MAX;
	key->attr.access = access;
	key->attr.valid = true;
	srn_ref_publish(key->ref);
	return key;
}

struct ib_mr *srn_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct srn_call call;

	srn_call_begin(&call, ibpd->device, NULL);
	return srn_wrap_key(&call, create_dma_key(&call, srn_pd_of(ibpd), access));
}

static struct srn_key *create_fast_key(struct srn_call *call, struct srn_pd *pd,
				       enum ib_mr_type type, u32 max_pages)
{
	struct srn_key *key;
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(srn_set_error(&call->errinfo, -EOPNOTSUPP,
					     SRN_REASON_VERB_UNSUPPORTED,
					     "region type %d is not offered", type));
	err = srn_check_limit(&call->errinfo, "max_num_sg", max_pages, SRN_MAX_FAST_REG_PAGES);
	if (err)
		return ERR_PTR(err);

	key = srn_key_create_page_list(call, pd, SRN_KEY_FAST, max_pages);
	if (!IS_ERR(key))
		srn_ref_publish(key->ref);
	return key;
}

struct ib_mr *srn_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages)
{
	struct srn_call call;
	struct ib_mr *ibmr;

	srn_call_begin(&call, ibpd->device, NULL);
	ibmr = srn_wrap_key(&call, create_fast_key(&call, srn_pd_of(ibpd), type, max_pages));
	if (!IS_ERR(ibmr))
		to_verbs_mr(ibmr)->max_pages = max_pages;
	return ibmr;
}

static int add_page(struct ib_mr *ibmr, u64 address)
{
	struct srn_verbs_mr *mr = to_verbs_mr(ibmr);

	if (mr->page_count == mr->max_pages)
		return -ENOMEM;
	/* With no DMA device, a DMA address is a kernel pointer. */
	mr->key->buffer.pages[mr->page_count++] = (void *)(uintptr_t)address;
	return 0;
}

int srn_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_count,
		  unsigned int *sg_offset)
{
	struct srn_verbs_mr *mr = to_verbs_mr(ibmr);
	unsigned long flags;

	/*
	 * A consumer may map new pages before it posts the invalidation of the
	 * old mapping, and the old key must not reach the new pages.
	 */
	write_seqlock_irqsave(&mr->key->lock, flags);
	mr->key->attr.valid = false;
	write_sequnlock_irqrestore(&mr->key->lock, flags);

	mr->page_count = 0;
	return ib_sg_to_pages(ibmr, sg, sg_count, sg_offset, add_page);
}

int srn_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct srn_call call;
	struct srn_key *key;

	srn_call_begin(&call, ibmw->device, udata);
	key = srn_key_create_window(&call, srn_pd_of(ibmw->pd), ibmw->type);
	if (IS_ERR(key))
		return srn_call_end(&call, "alloc_mw", PTR_ERR(key));
	container_of(ibmw, struct srn_verbs_mw, ibmw)->key = key;
	ibmw->rkey = srn_key_number(key);
	return 0;
}

int srn_dealloc_mw(struct ib_mw *ibmw)
{
	srn_key_destroy(container_of(ibmw, struct srn_verbs_mw, ibmw)->key);
	return 0;
}

static int put_odp_counters(struct sk_buff *msg, const struct srn_odp *odp)
{
	struct nlattr *table = nla_nest_start(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	int i, err = table ? 0 : -EMSGSIZE;

	for (i = 0; i < SRN_ODP_COUNTERS && !err; i++)
		err = rdma_nl_stat_hwcounter_entry(msg,
						   srn_counter_name(SRN_FIRST_ODP_COUNTER + i),
						   atomic64_read(&odp->counts[i]));
	if (err)
		nla_nest_cancel(msg, table);
	else
		nla_nest_end(msg, table);
	return err;
}

/* Adds the paging counters that "rdma statistic show mr" prints. */
int srn_fill_mr_stats(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct srn_key *key = to_verbs_mr(ibmr)->key;
	int err;

	/* The reference keeps a reregistration from freeing key->odp meanwhile. */
	if (!srn_ref_get(key->ref))
		return 0;
	err = key->odp ? put_odp_counters(msg, key->odp) : 0;
	srn_key_put(key);
	return err;
}
