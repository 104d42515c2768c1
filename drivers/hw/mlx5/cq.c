// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating, writing and resizing the ring of a CQ. */
#include "../connectx/cq.h"
#include "cqe.h"
#include "qp.h"

/* A program polls the WQE counter of a collapsed CQ, so the word that has it is stored last. */
static void publish_collapsed(struct cx_cq *cq, struct mlx5_cqe *cqe)
{
	const u32 body = offsetof(struct mlx5_cqe, wqe_counter);
	void *slot = srn_buffer_at(&cq->queue.ring, cq->slot_size - sizeof(*cqe));
	u32 last;

	cqe->op_own |= cq->produced++ & (cq->ring.capacity + 1) ? MLX5_CQE_OWNER : 0;
	memcpy(&last, (void *)cqe + body, sizeof(last));
	memcpy(slot, cqe, body);
	smp_store_release((u32 *)(slot + body), last);	/* pairs with the program's poll */
}

/* A resize has kept the size of the slots, so there is room before the CQE. */
static void scatter_before_cqe(struct cx_cq *cq, const struct srn_completion *wc)
{
	u32 slot = cq->collapsed ? 0 : cq->produced & cq->ring.capacity;

	memcpy(srn_buffer_at(&cq->queue.ring, (u64)slot * cq->slot_size), wc->data, wc->length);
}

u8 srn_mlx5_max_scattered(struct srn_cq *cq, u32 wanted)
{
	return min(wanted, to_cx_cq(srn_cq_ring(cq))->slot_size / 2);
}

static int mlx5_cq_write(struct srn_cq_ring *ring,
			 const struct srn_completion *wc, struct srn_wq *wq,
			 struct srn_srq_ring *srq)
{
	struct cx_cq *cq = to_cx_cq(ring);
	struct mlx5_cqe cqe;

	if (cx_cq_full(cq))
		return -ENOSPC;
	if (unlikely(wc->signature_error))
		srn_mlx5_build_signature_cqe(&cqe, wc);
	else
		srn_mlx5_build_cqe(&cqe, wc, wq ? srn_mlx5_qp_name(wq, srq) :
						  srn_mlx5_srq_name(srq));
	if (cqe.op_own & MLX5_CQE_SCATTER_64)
		scatter_before_cqe(cq, wc);
	if (unlikely(cq->collapsed))
		publish_collapsed(cq, &cqe);
	else
		cx_cq_publish(cq, &cqe, sizeof(cqe), MLX5_CQE_OWNER);
	return 1;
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
	if (request.cqe_size != to_cx_cq(ring)->slot_size)
		return ERR_PTR(srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
					     "the CQE size cannot change from %u to %u",
					     to_cx_cq(ring)->slot_size, request.cqe_size));
	spare = srn_mlx5_alloc_cq(call, entries, request.cqe_size);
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

struct cx_cq *srn_mlx5_alloc_cq(struct srn_call *call, u32 capacity, u32 slot_size)
{
	if (slot_size == 64 || slot_size == 128)
		return cx_cq_alloc(call, capacity, slot_size, &mlx5_cq_ops);
	return ERR_PTR(srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "the CQE size is %u, not 64 or 128", slot_size));
}

/* A card compresses CQEs only when it sees fit, and the back end never does. */
static int check_cq_request(struct srn_call *call, const struct mlx5_create_cq_request *request)
{
	u8 format = request->compression_format;

	if (request->compression && (!is_power_of_2(format) || format & ~MLX5_COMPRESSION_FORMATS))
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "%#x is not one format of compressed CQEs", format);
	if (request->flags & MLX5_CQ_PADDED && request->cqe_size != 128)
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "only CQEs of 128 bytes can be padded");
	return srn_check_flags(call, request->flags, MLX5_CQ_PADDED | MLX5_CQ_UAR_INDEX);
}

struct srn_cq_ring *srn_mlx5_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr)
{
	struct mlx5_create_cq_request request;
	struct cx_cq *cq;
	int err;

	err = srn_call_request(call, &request, sizeof(request)) ?: check_cq_request(call, &request);
	if (err)
		return ERR_PTR(err);

	cq = srn_mlx5_alloc_cq(call, attr->cqe, request.cqe_size);
	if (IS_ERR(cq))
		return ERR_CAST(cq);
	cq->ignore_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	err = cx_queue_pin(&cq->queue, call, request.ring, cx_cq_size(cq),
			   request.dbrec, CX_DBREC_CQ_CONSUMED) ?:
	      cx_reply_number(call, cqn);
	return cx_cq_finish(cq, err);
}
