/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The ring of a ConnectX CQ, which has ->capacity + 1 entries. */
#ifndef SRN_CONNECTX_CQ_H
#define SRN_CONNECTX_CQ_H

#include "queue.h"

struct cx_cq {
	struct srn_cq_ring ring;
	struct cx_queue queue;
	u32 slot_size;
	u32 produced;
	/* UCX asks to ignore overruns, and then never writes its consumer index. */
	bool ignore_overrun;
	bool collapsed;		/* from mlx5 on: every CQE goes to the first slot */
};

static inline struct cx_cq *to_cx_cq(struct srn_cq_ring *ring)
{
	return container_of(ring, struct cx_cq, ring);
}

static inline u32 cx_cq_unpolled(struct srn_cq_ring *ring, u32 index)
{
	return (to_cx_cq(ring)->produced - index) & CX_INDEX_MASK;
}

static inline u32 cx_cq_consumed(const struct cx_cq *cq)
{
	return be32_to_cpu(READ_ONCE(*cx_dbrec(&cq->queue, CX_DBREC_CQ_CONSUMED)));
}

static inline bool cx_cq_full(struct cx_cq *cq)
{
	return !cq->ignore_overrun &&
	       cx_cq_unpolled(&cq->ring, cx_cq_consumed(cq)) > cq->ring.capacity;
}

static inline u64 cx_cq_size(const struct cx_cq *cq)
{
	return (u64)(cq->ring.capacity + 1) * cq->slot_size;
}

/* Returns the last byte of entry number @index, which holds the owner bit. */
static inline u8 *cx_cq_owner_byte(const struct cx_cq *cq, u32 index)
{
	return srn_buffer_at(&cq->queue.ring,
			     (u64)((index & cq->ring.capacity) + 1) * cq->slot_size - 1);
}

/* A CQE is aligned to the end of its slot. The @owner bit is set on odd laps of the ring. */
static inline void cx_cq_publish(struct cx_cq *cq, const void *cqe, u32 size,
				 u8 owner)
{
	u32 index = cq->produced++, body = size - 1;
	u8 *last = cx_cq_owner_byte(cq, index);

	memcpy(last - body, cqe, body);
	/*
	 * The application polls this byte, so the payload and the rest of the
	 * CQE must be visible first.
	 */
	smp_store_release(last, ((const u8 *)cqe)[body] |
			  (index & (cq->ring.capacity + 1) ? owner : 0));
}

/*
 * A marker CQE ends the old ring. The provider then copies each unpolled CQE
 * into the new ring, one index further on, and counts the marker as consumed.
 */
static inline int cx_cq_resize(struct cx_cq *cq, struct cx_cq *spare,
			       const void *marker, u32 size, u8 owner,
			       struct srn_error_info *errinfo)
{
	u32 index = cx_cq_consumed(cq), unpolled = cx_cq_unpolled(&cq->ring, index);

	if (unpolled > min(cq->ring.capacity, spare->ring.capacity))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "%u completions are unpolled, too many to go from %u entries to %u",
				     unpolled, cq->ring.capacity, spare->ring.capacity);
	cx_cq_publish(cq, marker, size, owner);
	/* The provider would not update its doorbell record before the next poll. */
	WRITE_ONCE(*cx_dbrec(&cq->queue, CX_DBREC_CQ_CONSUMED),
		   cpu_to_be32((index + 1) & CX_INDEX_MASK));
	swap(cq->queue.ring, spare->queue.ring);
	swap(cq->slot_size, spare->slot_size);
	swap(cq->ring.capacity, spare->ring.capacity);
	return 0;
}

static inline void cx_cq_destroy(struct srn_cq_ring *ring)
{
	cx_queue_unpin(&to_cx_cq(ring)->queue);
	kfree(to_cx_cq(ring));
}

/* The provider asks for one entry fewer than its ring has. */
static inline struct cx_cq *cx_cq_alloc(struct srn_call *call, u32 capacity,
					u32 slot_size,
					const struct srn_cq_ops *ops)
{
	int err = srn_check_ring(call, "CQ", capacity + 1, call->caps->max_cqe + 1);
	struct cx_cq *cq;

	if (err)
		return ERR_PTR(err);
	cq = kzalloc(sizeof(*cq), GFP_KERNEL_ACCOUNT);
	if (!cq)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	cq->ring.ops = ops;
	cq->ring.capacity = capacity;
	cq->slot_size = slot_size;
	return cq;
}

/* Returns the ring of @cq for the core, or frees @cq if its set-up failed with @err. */
static inline struct srn_cq_ring *cx_cq_finish(struct cx_cq *cq, int err)
{
	if (!err)
		return &cq->ring;
	cx_cq_destroy(&cq->ring);
	return ERR_PTR(err);
}

#endif
