// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The completion ring. */
#include "cqe.h"
#include "mlx5.h"

struct mlx5_cq {
	struct srn_cq_ring ring;	/* holds ->capacity + 1 entries */
	struct mlx5_queue queue;
	u32 slot_size;
	u32 produced;
	/* UCX asks for this, and then never writes its consumer index. */
	bool ignore_overrun;
};

static struct mlx5_cq *to_mlx5_cq(struct srn_cq_ring *ring)
{
	return container_of(ring, struct mlx5_cq, ring);
}

static u32 mlx5_cq_unpolled(struct srn_cq_ring *ring, u32 index)
{
	return (to_mlx5_cq(ring)->produced - index) & MLX5_INDEX_MASK;
}

static u32 consumed(const struct mlx5_cq *cq)
{
	return be32_to_cpu(READ_ONCE(*srn_mlx5_record(&cq->queue,
						      MLX5_RECORD_CQ_CONSUMED)));
}

static void publish(struct mlx5_cq *cq, const struct mlx5_cqe *cqe)
{
	u32 mask = cq->ring.capacity, index = cq->produced++;
	/* In a 128-byte slot, the entry is the second half. */
	u64 end = (u64)((index & mask) + 1) * cq->slot_size;
	struct mlx5_cqe *slot = srn_buffer_at(&cq->queue.ring, end - sizeof(*cqe));

	memcpy(slot, cqe, offsetof(struct mlx5_cqe, op_own));
	/* The program polls this byte; the data and the rest come first. */
	smp_store_release(&slot->op_own,
			  cqe->op_own | (index & (mask + 1) ? MLX5_CQE_OWNER : 0));
}

static bool mlx5_cq_write(struct srn_cq_ring *ring,
			  const struct srn_completion *wc, struct srn_wq *wq,
			  struct srn_srq_ring *srq)
{
	struct mlx5_cq *cq = to_mlx5_cq(ring);
	struct mlx5_cqe cqe;

	if (!cq->ignore_overrun &&
	    mlx5_cq_unpolled(ring, consumed(cq)) > ring->capacity)
		return false;

	srn_mlx5_build_cqe(&cqe, wc, wq ? srn_mlx5_qp_name(wq, srq) :
					  srn_mlx5_srq_name(srq));
	publish(cq, &cqe);
	return true;
}

static void mlx5_cq_destroy(struct srn_cq_ring *ring)
{
	struct mlx5_cq *cq = to_mlx5_cq(ring);

	srn_mlx5_queue_unpin(&cq->queue);
	kfree(cq);
}

static const struct srn_cq_ops mlx5_cq_ops;

/* The library asks for one entry less than its ring has. */
static struct mlx5_cq *alloc_cq(struct srn_call *call, u32 capacity,
				u32 slot_size)
{
	struct mlx5_cq *cq;
	int err;

	err = srn_mlx5_check_ring_size(call, "CQ", capacity + 1,
				       call->caps->max_cqe + 1);
	if (err)
		return ERR_PTR(err);
	if (slot_size != 64 && slot_size != 128)
		return ERR_PTR(srn_blame(&call->cause, -EINVAL,
					 SRN_REASON_VERB_INVALID,
					 "the CQE size is %u, not 64 or 128",
					 slot_size));

	cq = kzalloc(sizeof(*cq), GFP_KERNEL_ACCOUNT);
	if (!cq)
		return ERR_PTR(srn_no_memory(&call->cause));
	cq->ring.ops = &mlx5_cq_ops;
	cq->ring.capacity = capacity;
	cq->slot_size = slot_size;
	return cq;
}

static u64 ring_size(const struct mlx5_cq *cq)
{
	return (u64)(cq->ring.capacity + 1) * cq->slot_size;
}

static struct srn_cq_ring *finish_cq(struct mlx5_cq *cq, int err)
{
	if (!err)
		return &cq->ring;
	mlx5_cq_destroy(&cq->ring);
	return ERR_PTR(err);
}

static struct srn_cq_ring *mlx5_cq_prepare_resize(struct srn_cq_ring *ring,
						  struct srn_call *call,
						  u32 entries)
{
	struct mlx5_resize_cq_request request;
	struct mlx5_cq *spare;
	int err;

	err = srn_call_request(call, &request, sizeof(request));
	if (err)
		return ERR_PTR(err);
	spare = alloc_cq(call, entries, request.cqe_size);
	if (IS_ERR(spare))
		return ERR_CAST(spare);

	return finish_cq(spare, srn_buffer_pin(&spare->queue.ring, call, "ring",
					       request.ring, ring_size(spare),
					       sizeof(struct mlx5_cqe)));
}

/*
 * A marker ends the old ring. The library then moves each entry before it one
 * place on, into the new ring, and counts the marker as consumed.
 */
static int mlx5_cq_resize(struct srn_cq_ring *ring, struct srn_cq_ring *other,
			  struct srn_cause *cause)
{
	struct mlx5_cqe marker = {
		.op_own = MLX5_CQE_RESIZE << MLX5_CQE_OPCODE_SHIFT,
	};
	struct mlx5_cq *cq = to_mlx5_cq(ring), *spare = to_mlx5_cq(other);
	u32 index = consumed(cq), unpolled = mlx5_cq_unpolled(ring, index);

	if (unpolled > min(ring->capacity, other->capacity))
		return srn_blame(cause, -EINVAL, SRN_REASON_VERB_INVALID,
				 "%u completions are unpolled, too many to go from %u entries to %u",
				 unpolled, ring->capacity, other->capacity);

	publish(cq, &marker);
	/* The library would not update its record before the next poll. */
	WRITE_ONCE(*srn_mlx5_record(&cq->queue, MLX5_RECORD_CQ_CONSUMED),
		   cpu_to_be32((index + 1) & MLX5_INDEX_MASK));
	swap(cq->queue.ring, spare->queue.ring);
	swap(cq->slot_size, spare->slot_size);
	swap(ring->capacity, other->capacity);
	return 0;
}

static const struct srn_cq_ops mlx5_cq_ops = {
	.write = mlx5_cq_write,
	.unpolled = mlx5_cq_unpolled,
	.prepare_resize = mlx5_cq_prepare_resize,
	.resize = mlx5_cq_resize,
	.destroy = mlx5_cq_destroy,
};

struct srn_cq_ring *srn_mlx5_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr)
{
	struct mlx5_create_cq_request request;
	struct mlx5_cq *cq;
	int err;

	err = srn_call_request(call, &request, sizeof(request)) ?:
	      srn_mlx5_check_flags(call, request.flags, MLX5_CQ_UAR_INDEX);
	if (!err && request.compression)
		err = srn_blame(&call->cause, -EOPNOTSUPP,
				SRN_REASON_VERB_UNSUPPORTED,
				"CQE compression is not offered");
	if (err)
		return ERR_PTR(err);

	cq = alloc_cq(call, attr->cqe, request.cqe_size);
	if (IS_ERR(cq))
		return ERR_CAST(cq);
	cq->ignore_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;

	err = srn_mlx5_queue_pin(&cq->queue, call, request.ring, ring_size(cq),
				 request.record) ?:
	      srn_mlx5_reply_number(call, cqn);
	return finish_cq(cq, err);
}
