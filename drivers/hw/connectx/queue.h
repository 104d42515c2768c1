/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A ring and its doorbell record, in which the provider keeps its index. */
#ifndef SRN_CONNECTX_QUEUE_H
#define SRN_CONNECTX_QUEUE_H

#include <softrnic/backend.h>

#include "wqe.h"

#define CX_INDEX_MASK	0xffffff	/* CQ indices and queue numbers */
#define CX_MAX_RING	SZ_32K		/* WQE counters have 16 bits */

struct cx_queue {
	struct srn_buffer ring;
	struct srn_buffer dbrec;
};

enum cx_dbrec_word {
	CX_DBREC_RECV = 0,
	CX_DBREC_CQ_CONSUMED = 0,
	CX_DBREC_SEND = 1,	/* from mlx5 on */
};

static inline __be32 *cx_dbrec(const struct cx_queue *queue,
			       enum cx_dbrec_word word)
{
	return srn_buffer_at(&queue->dbrec, word * sizeof(__be32));
}

/*
 * Pins the ring, and the doorbell record up to and including its word @last.
 * The caller must call cx_queue_unpin() on failure too.
 */
static inline int cx_queue_pin(struct cx_queue *queue, struct srn_call *call,
			       u64 ring, u64 size, u64 dbrec,
			       enum cx_dbrec_word last)
{
	/* With these alignments, no CQE and no word of the doorbell record crosses a page. */
	return srn_buffer_pin(&queue->ring, call, "ring", ring, size, 64) ?:
	       srn_buffer_pin(&queue->dbrec, call, "doorbell record", dbrec,
			      (last + 1) * sizeof(__be32), sizeof(__be32));
}

static inline void cx_queue_unpin(struct cx_queue *queue)
{
	srn_buffer_release(&queue->dbrec);
	srn_buffer_release(&queue->ring);
}

/*
 * Returns how far the doorbell record is ahead of @taken, -EAGAIN if nothing is
 * posted, or -EINVAL if the record is ahead by more than the ring's @entries.
 */
static inline int cx_queue_posted(const struct cx_queue *queue,
				  enum cx_dbrec_word word, u16 taken,
				  u32 entries, struct srn_error_info *errinfo)
{
	u16 dbrec, ahead;

	if (!entries)
		return -EAGAIN;
	dbrec = be32_to_cpu(READ_ONCE(*cx_dbrec(queue, word)));
	/* The provider wrote the WQEs before the doorbell record. */
	smp_rmb();
	ahead = dbrec - taken;
	if (ahead > entries)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_QUEUE_CORRUPT,
				     "the %s doorbell record is %u, %u ahead in a ring of %u",
				     word == CX_DBREC_SEND ? "send" : "receive",
				     dbrec, ahead, entries);
	return ahead ?: -EAGAIN;
}

/* The layout and the consumer index of the receive queue within a QP's ring. */
struct cx_rq {
	u32 offset;		/* of the first WQE's data segments */
	u32 entries;
	u32 stride;
	u32 max_sge;
	u32 taken;
};

static inline int cx_rq_take(struct cx_rq *rq, const struct cx_queue *queue,
			     struct srn_recv *recv, struct srn_error_info *errinfo)
{
	int posted = cx_queue_posted(queue, CX_DBREC_RECV, rq->taken,
				     rq->entries, errinfo);
	u8 wqe[CX_MAX_RECV_WQE] __aligned(8);

	if (posted < 0)
		return posted;
	srn_buffer_read(&queue->ring,
			rq->offset + (rq->taken & (rq->entries - 1)) * rq->stride,
			wqe, rq->max_sge * CX_UNIT);
	cx_read_recv(wqe, rq->max_sge, recv);
	recv->cookie = (u16)rq->taken;
	recv->index = rq->taken++;
	return posted - 1;
}

/* Writes the reply to alloc_pd, create_cq or create_srq. */
static inline int cx_reply_number(struct srn_call *call, u32 number)
{
	u32 reply[2] = { number };

	return srn_call_reply(call, reply, sizeof(reply));
}

/*
 * The providers round these sizes up to one below a power of two before the
 * kernel sees them.
 */
static inline int cx_check_caps(const struct srn_caps *caps,
				struct srn_error_info *errinfo)
{
	return srn_check_ring_limit("max_cqe", caps->max_cqe, 1, errinfo) ?:
	       srn_check_ring_limit("max_srq_wr", caps->max_srq_wr, 1, errinfo) ?:
	       srn_check_ring_limit("max_srq_sge", caps->max_srq_sge, 1, errinfo);
}

#endif
