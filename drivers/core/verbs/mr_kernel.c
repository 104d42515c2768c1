// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The regions of kernel consumers: DMA keys and fast registration. */
#include "verbs/context.h"
#include "verbs/mr.h"

/*
 * This key opens all of the kernel's memory. Its PD keeps it from programs,
 * and having no remote rights keeps it from the wire.
 */
struct ib_mr *srn_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct srn_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	struct srn_call call;
	int err = 0;

	srn_call_begin(&call, ibpd->device, NULL);
	if (!mr)
		err = srn_no_memory(&call.cause);
	else if (access & (SRN_REMOTE_ACCESS | IB_ACCESS_MW_BIND))
		err = srn_blame(&call.cause, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				"a DMA region cannot have remote rights");
	else
		mr->key.grant = (struct srn_grant) {
			.length = U64_MAX,
			.access = access,
			.valid = true,
		};
	return srn_mr_finish(mr, ibpd, SRN_KEY_DMA, &call, err);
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
	struct srn_call call;
	int err;

	srn_call_begin(&call, ibpd->device, NULL);
	err = mr ? alloc_page_list(mr, type, max_pages, &call.cause) :
		   srn_no_memory(&call.cause);
	return srn_mr_finish(mr, ibpd, SRN_KEY_FAST, &call, err);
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
	key->grant.origin = ibmr->iova & (ibmr->page_size - 1);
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
