// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, writing and resizing the ring of a CQ. */
#include "../connectx/cq.h"
#include "cqe.h"
#include "mlx5.h"

static int mlx5_cq_write(struct srn_cq_ring *ring,
			 const struct srn_completion *wc, struct srn_wq *wq,
			 struct srn_srq_ring *srq)
{
	struct mlx5_cqe cqe;

	if (cx_cq_full(to_cx_cq(ring)))
		return -ENOSPC;
	srn_mlx5_build_cqe(&cqe, wc, wq ? srn_mlx5_qp_name(wq, srq) :
					  srn_mlx5_srq_name(srq));
	cx_cq_publish(to_cx_cq(ring), &cqe, sizeof(cqe), MLX5_CQE_OWNER);
	return 1;
}

static struct cx_cq *alloc_cq(struct srn_call *call, u32 capacity, u32 slot_size,
			      const struct srn_cq_ops *ops)
{
	if (slot_size == 64 || slot_size == 128)
		return cx_cq_alloc(call, capacity, slot_size, ops);
	return ERR_PTR(srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "the CQE size is %u, not 64 or 128", slot_size));
}

static struct srn_cq_ring *mlx5_cq_prepare_resize(struct srn_cq_ring *ring,
						  struct srn_call *call,
						  u32 entries)
{
	struct mlx5_resize_cq_request request;
	struct cx_cq *spare;
	int err;

	err = srn_call_request(call, &request, sizeof(request));
	if (err)
		return ERR_PTR(err);
	spare = alloc_cq(call, entries, request.cqe_size, ring->ops);
	if (IS_ERR(spare))
		return ERR_CAST(spare);
	return cx_cq_finish(spare, srn_buffer_pin(&spare->queue.ring, call, "ring",
						  request.ring, cx_cq_size(spare),
						  sizeof(struct mlx5_cqe)));
}

static int mlx5_cq_resize(struct srn_cq_ring *ring, struct srn_cq_ring *spare,
			  struct srn_error_info *errinfo)
{
	struct mlx5_cqe marker = {
		.op_own = MLX5_CQE_RESIZE << MLX5_CQE_OPCODE_SHIFT,
	};

	return cx_cq_resize(to_cx_cq(ring), to_cx_cq(spare), &marker,
			    sizeof(marker), MLX5_CQE_OWNER, errinfo);
}

static const struct srn_cq_ops mlx5_cq_ops = {
	.write = mlx5_cq_write,
	.unpolled = cx_cq_unpolled,
	.prepare_resize = mlx5_cq_prepare_resize,
	.resize = mlx5_cq_resize,
	.destroy = cx_cq_destroy,
};

struct srn_cq_ring *srn_mlx5_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr)
{
	struct mlx5_create_cq_request request;
	struct cx_cq *cq;
	int err;

	err = srn_call_request(call, &request, sizeof(request)) ?:
	      srn_check_flags(call, request.flags, MLX5_CQ_UAR_INDEX);
	if (!err && request.compression)
		err = srn_set_error(&call->errinfo, -EOPNOTSUPP,
				    SRN_REASON_VERB_UNSUPPORTED,
				    "CQE compression is not offered");
	if (err)
		return ERR_PTR(err);

	cq = alloc_cq(call, attr->cqe, request.cqe_size, &mlx5_cq_ops);
	if (IS_ERR(cq))
		return ERR_CAST(cq);
	cq->ignore_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	err = cx_queue_pin(&cq->queue, call, request.ring, cx_cq_size(cq),
			   request.dbrec, CX_DBREC_CQ_CONSUMED) ?:
	      cx_reply_number(call, cqn);
	return cx_cq_finish(cq, err);
}
