// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_umem.h>

#include "verbs/buffer.h"
#include "verbs/context.h"
#include "verbs/mr.h"
#include "verbs/pd.h"

struct srn_mr {
	struct ib_mr ibmr;
	struct srn_key key;
	/* Fast registration only. */
	u32 max_pages;
	u32 page_count;
};

static struct srn_mr *to_srn_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct srn_mr, ibmr);
}

static void free_mr(struct srn_mr *mr)
{
	srn_buffer_unpin(&mr->key.buffer);
	kfree(mr);
}

/* Publishes @mr, or frees it if that or its set-up (@err) failed. */
static struct ib_mr *finish_mr(struct srn_mr *mr, struct ib_pd *ibpd,
			       enum srn_key_kind kind, struct srn_cause *cause,
			       int err)
{
	err = err ?: srn_key_add(&mr->key, ibpd, kind, cause);
	if (err) {
		if (mr)
			free_mr(mr);
		return ERR_PTR(srn_refuse(ibpd->device, "reg_mr", cause, err));
	}
	mr->ibmr.lkey = mr->key.grant.key;
	mr->ibmr.rkey = mr->key.grant.key;
	srn_handle_open(mr->key.handle);
	return &mr->ibmr;
}

static int pin_region(struct srn_buffer *buffer, struct srn_call *call,
		      u64 address, u64 length, int access)
{
	if (access & IB_ACCESS_ON_DEMAND)
		return srn_blame(&call->cause, -EOPNOTSUPP,
				 SRN_REASON_VERB_UNSUPPORTED,
				 "on-demand paging is not offered");
	return srn_check_limit(&call->cause, "the length", length,
			       call->context->caps->max_mr_size) ?:
	       srn_buffer_pin_access(buffer, call, "region", address, length,
				     access);
}

static void grant_user_range(struct srn_mr *mr, u64 iova, u64 length,
			     int access)
{
	mr->ibmr.iova = iova;
	mr->ibmr.length = length;
	mr->key.grant.page_shift = PAGE_SHIFT;
	mr->key.grant.page_offset = mr->key.buffer.offset;
	mr->key.grant.start = access & IB_ZERO_BASED ? 0 : iova;
	mr->key.grant.length = length;
	mr->key.grant.access = access;
	mr->key.grant.valid = true;
}

struct ib_mr *srn_reg_user_mr(struct ib_pd *ibpd, u64 address, u64 length,
			      u64 iova, int access, struct ib_udata *udata)
{
	struct srn_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	struct srn_call call;
	int err;

	srn_call_begin(&call, udata);
	if (!mr)
		err = srn_no_memory(&call.cause);
	else if (!call.context)
		err = srn_blame(&call.cause, -EOPNOTSUPP,
				SRN_REASON_VERB_UNSUPPORTED,
				"kernel consumers cannot register user memory");
	else
		err = pin_region(&mr->key.buffer, &call, address, length,
				 access);
	if (!err)
		grant_user_range(mr, iova, length, access);
	return finish_mr(mr, ibpd, SRN_KEY_USER, &call.cause, err);
}

/* The region keeps its key, and is unchanged if this fails. */
struct ib_mr *srn_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address,
				u64 length, u64 iova, int access,
				struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct srn_mr *mr = to_srn_mr(ibmr);
	struct ib_umem *umem = mr->key.buffer.umem;
	struct srn_buffer other = {};
	struct srn_call call;
	int err = 0;

	srn_call_begin(&call, udata);
	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->key.grant.access;
	if (!(flags & IB_MR_REREG_TRANS)) {
		address = umem->address;
		length = ibmr->length;
		iova = ibmr->iova;
	}
	if (flags & IB_MR_REREG_TRANS || access & IB_ACCESS_ON_DEMAND ||
	    (ib_access_writable(access) && !umem->writable))
		err = pin_region(&other, &call, address, length, access);
	if (err)
		return ERR_PTR(srn_call_end(ibmr->device, "rereg_mr", &call, err));

	srn_handle_close(mr->key.handle);
	if (other.umem)
		swap(mr->key.buffer, other);
	if (flags & IB_MR_REREG_PD)
		mr->key.grant.domain = srn_domain_of(ibpd);
	grant_user_range(mr, iova, length, access);
	srn_handle_open(mr->key.handle);

	srn_buffer_unpin(&other);
	return NULL;
}

/*
 * This key opens all of the kernel's memory. Its PD keeps it from programs,
 * and having no remote rights keeps it from the wire.
 */
struct ib_mr *srn_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct srn_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	struct srn_cause cause;
	int err = 0;

	if (!mr)
		err = srn_no_memory(&cause);
	else if (access & (SRN_REMOTE_ACCESS | IB_ACCESS_MW_BIND))
		err = srn_blame(&cause, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				"a DMA region cannot have remote rights");
	else
		mr->key.grant = (struct srn_grant) {
			.length = U64_MAX,
			.access = access,
			.valid = true,
		};
	return finish_mr(mr, ibpd, SRN_KEY_DMA, &cause, err);
}

static int alloc_page_list(struct srn_mr *mr, enum ib_mr_type type,
			   u32 max_pages, struct srn_cause *cause)
{
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return srn_blame(cause, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				 "region type %d is not offered", type);
	err = srn_check_limit(cause, "max_num_sg", max_pages,
			      SRN_MAX_FAST_REG_PAGES);
	if (err)
		return err;

	mr->max_pages = max_pages;
	mr->key.buffer.pages = kvcalloc(max_pages, sizeof(void *), GFP_KERNEL);
	return mr->key.buffer.pages ? 0 : srn_no_memory(cause);
}

struct ib_mr *srn_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type,
			   u32 max_pages)
{
	struct srn_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	struct srn_cause cause;

	return finish_mr(mr, ibpd, SRN_KEY_FAST, &cause,
			 mr ? alloc_page_list(mr, type, max_pages, &cause) :
			      srn_no_memory(&cause));
}

static int add_page(struct ib_mr *ibmr, u64 address)
{
	struct srn_mr *mr = to_srn_mr(ibmr);

	if (mr->page_count == mr->max_pages)
		return -ENOMEM;
	/* With no DMA device, a DMA address is a kernel pointer. */
	mr->key.buffer.pages[mr->page_count++] = (void *)(uintptr_t)address;
	return 0;
}

int srn_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_count,
		  unsigned int *sg_offset)
{
	struct srn_mr *mr = to_srn_mr(ibmr);
	unsigned long flags;

	/*
	 * Consumers may map anew before they post the invalidation of the old
	 * mapping, whose key must not reach the new pages.
	 */
	write_seqlock_irqsave(&mr->key.lock, flags);
	mr->key.grant.valid = false;
	write_sequnlock_irqrestore(&mr->key.lock, flags);

	mr->page_count = 0;
	return ib_sg_to_pages(ibmr, sg, sg_count, sg_offset, add_page);
}

static int fast_register(struct srn_key *key, const struct srn_send *send,
			 struct srn_cause *cause)
{
	struct ib_mr *ibmr = &container_of(key, struct srn_mr, key)->ibmr;

	lockdep_assert_held(&key->lock.lock);
	if (key->kind != SRN_KEY_FAST || !ibmr->page_size)
		return srn_blame(cause, -EINVAL, SRN_REASON_KEY_STATE,
				 "key %#x has no page list to register",
				 send->key);

	key->grant.page_shift = ilog2(ibmr->page_size);
	key->grant.page_offset = ibmr->iova & (ibmr->page_size - 1);
	key->grant.key = send->key;
	key->grant.start = ibmr->iova;
	key->grant.length = ibmr->length;
	key->grant.access = send->reg_access;
	key->grant.valid = true;
	return 0;
}

int srn_mr_fast_register(const struct srn_accessor *who,
			 const struct srn_send *send, struct srn_cause *cause)
{
	struct srn_key *key = srn_key_get(who, send->key, cause);
	int err;

	if (!key)
		return -EACCES;
	write_seqlock(&key->lock);
	err = fast_register(key, send, cause);
	write_sequnlock(&key->lock);
	srn_key_put(key);
	return err;
}

int srn_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct srn_mr *mr = to_srn_mr(ibmr);

	srn_key_remove(&mr->key, ibmr->device);
	free_mr(mr);
	return 0;
}
