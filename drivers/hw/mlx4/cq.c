// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, writing and resizing the ring of a CQ. */
#include "../connectx/cq.h"
#include "../connectx/srq.h"
#include "cqe.h"
#include "mlx4.h"

/*
 * The provider zeroes a new ring, which makes every CQE look valid until its
 * owner bit is set.
 */
static void invalidate(struct cx_cq *cq, u32 index)
{
	*cx_cq_owner_byte(cq, index) = index & (cq->ring.capacity + 1) ?
				       0 : MLX4_CQE_OWNER;
}

static void invalidate_lap(struct cx_cq *cq)
{
	u32 n;

	for (n = 0; n <= cq->ring.capacity; n++) {
		invalidate(cq, cq->produced + n);
		if (!(n % SZ_4K))
			cond_resched();
	}
}

static int mlx4_cq_write(struct srn_cq_ring *ring,
			 const struct srn_completion *wc, struct srn_wq *wq,
			 struct srn_srq_ring *srq)
{
	struct mlx4_cqe cqe;

	if (cx_cq_full(to_cx_cq(ring)))
		return -ENOSPC;
	srn_mlx4_build_cqe(&cqe, wc, wq ? 0 : to_cx_srq(srq)->name);
	cx_cq_publish(to_cx_cq(ring), &cqe, sizeof(cqe), MLX4_CQE_OWNER);
	return 1;
}

static struct srn_cq_ring *mlx4_cq_prepare_resize(struct srn_cq_ring *ring,
						  struct srn_call *call,
						  u32 entries)
{
	struct mlx4_queue_request request;
	struct cx_cq *spare;
	int err;

	spare = cx_cq_alloc(call, entries, sizeof(struct mlx4_cqe), ring->ops);
	if (IS_ERR(spare))
		return ERR_CAST(spare);
	err = srn_call_request(call, &request, sizeof(request.ring)) ?:
	      srn_buffer_pin(&spare->queue.ring, call, "ring", request.ring,
			     cx_cq_size(spare), sizeof(struct mlx4_cqe));
	if (!err) {
		/*
		 * Guess the producer index now, so that mlx4_cq_resize() has few
		 * entries left to invalidate with interrupts disabled.
		 */
		spare->produced = READ_ONCE(to_cx_cq(ring)->produced);
		invalidate_lap(spare);
	}
	return cx_cq_finish(spare, err);
}

static int mlx4_cq_resize(struct srn_cq_ring *ring, struct srn_cq_ring *other,
			  struct srn_error_info *errinfo)
{
	struct cx_cq *cq = to_cx_cq(ring), *spare = to_cx_cq(other);
	struct mlx4_cqe marker = { .opcode = MLX4_CQE_RESIZE };
	u32 missed;
	int err;

	err = cx_cq_resize(cq, spare, &marker, sizeof(marker), MLX4_CQE_OWNER,
			   errinfo);
	if (err)
		return err;
	missed = min(cq->produced - spare->produced, ring->capacity + 1);
	while (missed--)
		invalidate(cq, cq->produced + ring->capacity - missed);
	return 0;
}

static const struct srn_cq_ops mlx4_cq_ops = {
	.write = mlx4_cq_write,
	.unpolled = cx_cq_unpolled,
	.prepare_resize = mlx4_cq_prepare_resize,
	.resize = mlx4_cq_resize,
	.destroy = cx_cq_destroy,
};

struct srn_cq_ring *srn_mlx4_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr)
{
	struct mlx4_queue_request request;
	struct cx_cq *cq;
	int err;

	cq = cx_cq_alloc(call, attr->cqe, sizeof(struct mlx4_cqe), &mlx4_cq_ops);
	if (IS_ERR(cq))
		return ERR_CAST(cq);
	cq->ignore_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	err = srn_call_request(call, &request, sizeof(request)) ?:
	      cx_queue_pin(&cq->queue, call, request.ring, cx_cq_size(cq),
			   request.dbrec, CX_DBREC_CQ_CONSUMED) ?:
	      cx_reply_number(call, cqn);
	if (!err)
		invalidate_lap(cq);
	return cx_cq_finish(cq, err);
}
