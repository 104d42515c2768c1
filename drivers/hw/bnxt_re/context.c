// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opening the device, its shared and doorbell pages, and the commands that create no queue. */
#include "bnxt.h"
#include "cqe.h"

/* The reply announces only the chip, so every release of the provider sizes its rings alike. */
int srn_bnxt_open(struct srn_call *call)
{
	struct bnxt_context *context = to_bnxt_context(call->context);
	struct bnxt_open_reply reply = {
		.max_qp = call->caps->max_qp,
		.page_size = PAGE_SIZE,
		.cqe_size = sizeof(struct bnxt_cqe),
		.max_cqe = call->caps->max_cqe,
		.comp_mask = BNXT_OPEN_HAS_CHIP,
		.chip = BNXT_CHIP,
	};
	struct bnxt_open_request request;
	int err = srn_call_request(call, &request, sizeof(request)) ?:
		  srn_call_reply(call, &reply, sizeof(reply));

	if (err)
		return err;
	if (request.comp_mask & BNXT_OPEN_VARIABLE_WQES)
		context->release = BNXT_FROM_54;
	else
		context->release = call->udata->inlen ? BNXT_50_TO_53 : BNXT_UP_TO_49;
	context->shared_page = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	return context->shared_page ? 0 : srn_no_memory(&call->errinfo);
}

/* A mapping that outlives the context holds its own reference to the page. */
void srn_bnxt_close(struct srn_context *context)
{
	put_page(virt_to_page(to_bnxt_context(context)->shared_page));
}

int srn_bnxt_mmap(struct srn_call *call, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff == BNXT_PAGE_SHARED)
		return srn_map_pages(call, vma,
				     &to_bnxt_context(call->context)->shared_page, 1);
	if (vma->vm_pgoff == BNXT_PAGE_DOORBELL)
		return srn_map_doorbell(call, vma);
	return srn_map_nothing(call, vma);
}

int srn_bnxt_doorbell(struct srn_context *context, const struct srn_store *store,
		      struct srn_error_info *errinfo)
{
	u64 value = srn_store_le64(store);
	u32 number = FIELD_GET(BNXT_DOORBELL_QUEUE, value);
	u32 type = FIELD_GET(BNXT_DOORBELL_TYPE, value);

	if (store->offset || store->width != sizeof(value))
		return srn_ring_nothing(errinfo);

	switch (type) {
	case BNXT_RING_SQ:
	case BNXT_RING_RQ:
		return srn_ring_qp(context, number, value, errinfo);
	case BNXT_RING_SRQ:
		return srn_ring_srq(context, number, value, errinfo);
	case BNXT_RING_SRQ_ARM:
		/* ibv_modify_srq() has armed the SRQ already. */
		return 0;
	case BNXT_RING_CQ:
	case BNXT_RING_CUT_OFF_SEEN:
		return srn_ring_cq(context, number, value, errinfo);
	case BNXT_RING_ARM_SOLICITED:
	case BNXT_RING_ARM:
		return srn_ring_arm(context, number, type == BNXT_RING_ARM_SOLICITED,
				    FIELD_GET(BNXT_DOORBELL_INDEX, value), errinfo);
	default:
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_DOORBELL_TARGET,
				     "doorbells of type %u are not offered", type);
	}
}

/* The provider maps the doorbell page of its first PD, and uses that page for every PD. */
int srn_bnxt_alloc_pd(struct srn_call *call, u32 pdn)
{
	struct bnxt_alloc_pd_reply reply = {
		.pdn = pdn,
		.doorbell_offset = BNXT_PAGE_DOORBELL * PAGE_SIZE,
	};

	return srn_call_reply(call, &reply, sizeof(reply));
}

/* One slot suffices, because the provider holds a lock until it has read the AH's number. */
int srn_bnxt_create_ah(struct srn_call *call, const struct srn_address *address,
		       u32 number)
{
	u32 *slot = to_bnxt_context(call->context)->shared_page + BNXT_SHARED_AH;

	WRITE_ONCE(*slot, number);
	return 0;
}
