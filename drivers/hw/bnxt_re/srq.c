// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The shared receive queue. Each WQE has a tag, which its completion repeats. */
#include "bnxt.h"

struct bnxt_srq {
	struct srn_srq_ring srq;
	struct bnxt_ring ring;
};

static struct bnxt_srq *to_bnxt_srq(struct srn_srq_ring *srq)
{
	return container_of(srq, struct bnxt_srq, srq);
}

static int bnxt_srq_take(struct srn_srq_ring *srq, struct srn_recv *recv,
			 struct srn_error_info *errinfo)
{
	return srn_bnxt_ring_take_recv(&to_bnxt_srq(srq)->ring, recv, errinfo);
}

static void bnxt_srq_doorbell(struct srn_srq_ring *srq, u64 value)
{
	srn_bnxt_ring_doorbell(&to_bnxt_srq(srq)->ring, value);
}

static void bnxt_srq_destroy(struct srn_srq_ring *srq)
{
	srn_buffer_release(&to_bnxt_srq(srq)->ring.buffer);
	kfree(to_bnxt_srq(srq));
}

static const struct srn_srq_ops bnxt_srq_ops = {
	.take = bnxt_srq_take,
	.doorbell = bnxt_srq_doorbell,
	.destroy = bnxt_srq_destroy,
};

struct srn_srq_ring *srn_bnxt_create_srq(struct srn_call *call, u32 srqn,
					 struct ib_srq_init_attr *attr)
{
	struct bnxt_srq *srq = kzalloc(sizeof(*srq), GFP_KERNEL_ACCOUNT);
	struct bnxt_number_reply reply = { .number = srqn };
	struct bnxt_queue_request request;
	int err;

	if (!srq)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	srq->srq.ops = &bnxt_srq_ops;
	err = srn_call_request(call, &request, sizeof(request)) ?:
	      srn_bnxt_ring_pin(&srq->ring, call, "ring", request.ring,
				attr->attr.max_wr + 1) ?:
	      srn_call_reply(call, &reply, sizeof(reply));
	if (err) {
		bnxt_srq_destroy(&srq->srq);
		return ERR_PTR(err);
	}
	attr->attr.max_sge = BNXT_MAX_SGE;
	return &srq->srq;
}
