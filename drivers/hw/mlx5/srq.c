// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The shared receive queue: a list linked through a ring's entries. */
#include "mlx5.h"
#include "wqe.h"

struct mlx5_srq_wqe {
	u8 reserved0[2];
	__be16 next;
	u8 reserved1[12];
	u8 segments[MLX5_MAX_RECV_WQE - MLX5_UNIT];
} __aligned(8);

static_assert(offsetof(struct mlx5_srq_wqe, segments) == MLX5_UNIT);

struct mlx5_srq {
	struct srn_srq_ring ring;
	struct mlx5_queue queue;
	u32 name;
	u32 entries;
	u32 stride;
	u32 max_sge;
	u16 head;
	u16 taken;
};

static struct mlx5_srq *to_mlx5_srq(struct srn_srq_ring *ring)
{
	return container_of(ring, struct mlx5_srq, ring);
}

u32 srn_mlx5_srq_name(struct srn_srq_ring *ring)
{
	return to_mlx5_srq(ring)->name;
}

static int mlx5_srq_take(struct srn_srq_ring *ring, struct srn_recv *recv,
			 struct srn_cause *cause)
{
	struct mlx5_srq *srq = to_mlx5_srq(ring);
	struct mlx5_srq_wqe wqe;
	int posted;

	posted = srn_mlx5_queue_posted(&srq->queue, MLX5_RECORD_RECV, srq->taken,
				       srq->entries, cause);
	if (posted < 0)
		return posted;

	srn_buffer_read(&srq->queue.ring, srq->head * srq->stride, &wqe,
			srq->stride);
	srn_mlx5_read_recv(wqe.segments, srq->max_sge, recv);
	recv->cookie = srq->head;
	recv->index = srq->head;

	/* Follow the link now: the library rewrites it after the completion. */
	srq->head = be16_to_cpu(wqe.next) & (srq->entries - 1);
	srq->taken++;
	return posted - 1;
}

static void mlx5_srq_destroy(struct srn_srq_ring *ring)
{
	struct mlx5_srq *srq = to_mlx5_srq(ring);

	srn_mlx5_queue_unpin(&srq->queue);
	kfree(srq);
}

static const struct srn_srq_ops mlx5_srq_ops = {
	.take = mlx5_srq_take,
	.destroy = mlx5_srq_destroy,
};

struct srn_srq_ring *srn_mlx5_create_srq(struct srn_call *call, u32 srqn,
					 struct ib_srq_init_attr *attr)
{
	struct mlx5_create_srq_request request;
	struct mlx5_srq *srq;
	int err;

	err = srn_call_request(call, &request, sizeof(request)) ?:
	      srn_mlx5_check_flags(call, request.flags, MLX5_SRQ_SIGNATURE);
	if (err)
		return ERR_PTR(err);

	srq = kzalloc(sizeof(*srq), GFP_KERNEL_ACCOUNT);
	if (!srq)
		return ERR_PTR(srn_no_memory(&call->cause));
	srq->ring.ops = &mlx5_srq_ops;
	srq->name = srn_mlx5_cqe_name(call, request.user_index, srqn);
	/* One entry is always free, to end the list. */
	srq->entries = roundup_pow_of_two(attr->attr.max_wr + 1);
	srq->stride = roundup_pow_of_two((max(attr->attr.max_sge, 1U) + 1) *
					 MLX5_UNIT);
	srq->max_sge = srq->stride / MLX5_UNIT - 1;

	err = srn_mlx5_queue_pin(&srq->queue, call, request.ring,
				 srq->entries * srq->stride, request.record) ?:
	      srn_mlx5_reply_number(call, srqn);
	if (err) {
		mlx5_srq_destroy(&srq->ring);
		return ERR_PTR(err);
	}
	attr->attr.max_wr = srq->entries - 1;
	attr->attr.max_sge = srq->max_sge;
	return &srq->ring;
}
