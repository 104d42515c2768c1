/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The shared receive queue, which is a list linked through the entries of a ring. */
#ifndef SRN_CONNECTX_SRQ_H
#define SRN_CONNECTX_SRQ_H

#include "queue.h"

struct cx_srq_wqe {
	u8 reserved0[2];
	__be16 next;
	u8 reserved1[12];
	u8 sges[CX_MAX_RECV_WQE - CX_UNIT];
} __aligned(8);

static_assert(offsetof(struct cx_srq_wqe, sges) == CX_UNIT);

struct cx_srq {
	struct srn_srq_ring ring;
	struct cx_queue queue;
	u32 name;		/* identifies the SRQ to the provider in a CQE */
	u32 entries;
	u32 stride;
	u32 max_sge;
	bool cyclic;		/* the entries are taken in order, whatever their links say */
	u16 head;
	u16 taken;
};

static inline struct cx_srq *to_cx_srq(struct srn_srq_ring *ring)
{
	return container_of(ring, struct cx_srq, ring);
}

static inline int cx_srq_take(struct srn_srq_ring *ring, struct srn_recv *recv,
			      struct srn_error_info *errinfo)
{
	struct cx_srq *srq = to_cx_srq(ring);
	struct cx_srq_wqe wqe;
	int posted;

	posted = cx_queue_posted(&srq->queue, CX_DBREC_RECV, srq->taken,
				 srq->entries, errinfo);
	if (posted < 0)
		return posted;
	srn_buffer_read(&srq->queue.ring, srq->head * srq->stride, &wqe,
			srq->stride);
	cx_read_recv(wqe.sges, srq->max_sge, recv);
	recv->cookie = srq->cyclic ? srq->taken : srq->head;
	recv->index = srq->head;
	/* Follow the link now, because the provider rewrites the link after the completion. */
	srq->head = (srq->cyclic ? srq->head + 1 : be16_to_cpu(wqe.next)) & (srq->entries - 1);
	srq->taken++;
	return posted - 1;
}

static inline void cx_srq_destroy(struct srn_srq_ring *ring)
{
	cx_queue_unpin(&to_cx_srq(ring)->queue);
	kfree(to_cx_srq(ring));
}

static inline struct cx_srq *cx_srq_alloc(struct srn_call *call, u32 name, u32 entries, u32 stride)
{
	static const struct srn_srq_ops ops = {
		.take = cx_srq_take,
		.destroy = cx_srq_destroy,
	};
	struct cx_srq *srq = kzalloc(sizeof(*srq), GFP_KERNEL_ACCOUNT);

	if (!srq)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	srq->ring.ops = &ops;
	srq->name = name;
	srq->entries = entries;
	srq->stride = stride;
	srq->max_sge = stride / CX_UNIT - 1;
	return srq;
}

/* Raises the sizes in @attr to those of the ring. */
static inline struct srn_srq_ring *cx_srq_create(struct srn_call *call, u64 ring,
						 u64 dbrec, u32 srqn, u32 name,
						 struct ib_srq_attr *attr)
{
	struct cx_srq *srq;
	int err;

	/* One entry is always free, to end the list. */
	srq = cx_srq_alloc(call, name, roundup_pow_of_two(attr->max_wr + 1),
			   roundup_pow_of_two((max(attr->max_sge, 1U) + 1) * CX_UNIT));
	if (IS_ERR(srq))
		return ERR_CAST(srq);
	err = cx_queue_pin(&srq->queue, call, ring, srq->entries * srq->stride,
			   dbrec, CX_DBREC_RECV) ?:
	      cx_reply_number(call, srqn);
	if (err) {
		cx_srq_destroy(&srq->ring);
		return ERR_PTR(err);
	}
	attr->max_wr = srq->entries - 1;
	attr->max_sge = srq->max_sge;
	return &srq->ring;
}

#endif
