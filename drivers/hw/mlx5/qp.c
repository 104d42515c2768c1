// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cqe.h"
#include "qp.h"
#include "wqe.h"

#define MLX5_QP_FLAGS (MLX5_QP_SIGNATURE | MLX5_QP_SCATTER_TO_CQE | \
		       MLX5_QP_BFREG_INDEX | MLX5_QP_ALLOW_SCATTER_TO_CQE | \
		       MLX5_QP_UAR_INDEX | MLX5_QP_DCT | MLX5_QP_DCI)

u32 srn_mlx5_qp_name(struct srn_wq *wq, struct srn_srq_ring *srq)
{
	struct mlx5_qp *qp = to_mlx5_qp(wq);

	return srq && qp->named_by_srq ? srn_mlx5_srq_name(srq) : qp->name;
}

/* A WQE can wrap at the end of the ring, so it is copied block by block. */
static void copy_block(const struct mlx5_qp *qp, u32 n, void *wqe)
{
	u32 block = (qp->send_taken + n) & (qp->send_blocks - 1);

	srn_buffer_read(&qp->queue.ring, qp->send_offset + block * MLX5_BLOCK,
			wqe + n * MLX5_BLOCK, MLX5_BLOCK);
}

static int mlx5_peek_send(struct srn_wq *wq, struct srn_parsed_wqe *parsed,
			  struct srn_error_info *errinfo)
{
	const struct mlx5_control *control = (void *)parsed->wqe;
	void *wqe = parsed->wqe;
	struct mlx5_qp *qp = to_mlx5_qp(wq);
	int posted, blocks, n;

	if (unlikely(READ_ONCE(qp->stale_record)))
		return -EAGAIN;
	posted = cx_queue_posted(&qp->queue, CX_DBREC_SEND, qp->send_taken,
				 qp->send_blocks, errinfo);
	if (posted < 0)
		return posted;

	copy_block(qp, 0, wqe);
	blocks = DIV_ROUND_UP(srn_mlx5_wqe_size(control), MLX5_BLOCK) ?: 1;
	if (blocks <= posted) {
		for (n = 1; n < blocks; n++)
			copy_block(qp, n, wqe);
		srn_mlx5_read_send(wqe, qp->type, parsed, errinfo);
	} else {
		parsed->send.opcode = SRN_OP_MALFORMED;
		srn_set_error(errinfo, 0, SRN_REASON_WQE_MALFORMED,
			      "it takes %d blocks, and the doorbell record covers %d",
			      blocks, posted);
	}

	parsed->send.cookie = control->opcode << CX_COOKIE_OPCODE_SHIFT |
			      qp->send_taken;
	parsed->send.index = qp->send_count;
	qp->peeked_blocks = min(blocks, posted);
	parsed->send.ring_bytes = qp->peeked_blocks * MLX5_BLOCK;
	return 0;
}

static void mlx5_pop_send(struct srn_wq *wq)
{
	struct mlx5_qp *qp = to_mlx5_qp(wq);

	qp->send_taken += qp->peeked_blocks;
	qp->send_count++;
}

static void mlx5_rewind_send(struct srn_wq *wq, const struct srn_send *send)
{
	struct mlx5_qp *qp = to_mlx5_qp(wq);

	qp->send_taken = send->cookie;
	qp->send_count = send->index;
}

static void mlx5_qp_doorbell(struct srn_wq *wq, u64 value)
{
	WRITE_ONCE(to_mlx5_qp(wq)->stale_record, false);
}

static int mlx5_take_recv(struct srn_wq *wq, struct srn_recv *recv,
			  struct srn_error_info *errinfo)
{
	struct mlx5_qp *qp = to_mlx5_qp(wq);

	return cx_rq_take(&qp->rq, &qp->queue, recv, errinfo);
}

/* libmlx5 zeroes the doorbell record after the command, but UCX leaves it until its next post. */
static void mlx5_qp_reset(struct srn_wq *wq)
{
	struct mlx5_qp *qp = to_mlx5_qp(wq);

	WRITE_ONCE(qp->stale_record, true);
	qp->send_taken = 0;
	qp->send_count = 0;
	qp->rq.taken = 0;
}

static void mlx5_qp_destroy(struct srn_wq *wq)
{
	struct mlx5_qp *qp = to_mlx5_qp(wq);

	cx_queue_unpin(&qp->queue);
	kfree(qp);
}

static const struct srn_wq_ops mlx5_wq_ops = {
	.peek_send = mlx5_peek_send,
	.pop_send = mlx5_pop_send,
	.rewind_send = mlx5_rewind_send,
	.take_recv = mlx5_take_recv,
	.doorbell = mlx5_qp_doorbell,
	.reset = mlx5_qp_reset,
	.destroy = mlx5_qp_destroy,
	.silent_receives = true,
};

static int check_request(struct srn_call *call,
			 const struct mlx5_create_qp_request *request)
{
	if (request->recv_wqes &&
	    (request->recv_wqe_shift < ilog2(CX_UNIT) ||
	     request->recv_wqe_shift > ilog2(CX_MAX_RECV_WQE)))
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "receive WQEs of 2^%u bytes; the range is %u to %u",
				     request->recv_wqe_shift, CX_UNIT,
				     CX_MAX_RECV_WQE);

	return srn_check_flags(call, request->flags, MLX5_QP_FLAGS) ?:
	       srn_check_ring(call, "send queue", request->send_blocks, CX_MAX_RING) ?:
	       srn_check_ring(call, "receive queue", request->recv_wqes, CX_MAX_RING);
}

struct mlx5_qp *srn_mlx5_alloc_qp(struct srn_call *call, enum ib_qp_type type,
				  const struct mlx5_create_qp_request *request,
				  struct ib_qp_cap *cap)
{
	struct mlx5_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	struct cx_rq *rq;

	if (!qp)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	qp->wq.ops = &mlx5_wq_ops;
	qp->type = type;
	qp->name = srn_mlx5_cqe_name(call, request->user_index, 0);
	qp->named_by_srq = !to_mlx5_context(call->context)->cqe_version;

	rq = &qp->rq;
	if (request->recv_wqes) {
		rq->entries = request->recv_wqes;
		rq->stride = BIT(request->recv_wqe_shift);
		rq->offset = request->flags & MLX5_QP_SIGNATURE ? CX_UNIT : 0;
		rq->max_sge = (rq->stride - rq->offset) / CX_UNIT;
	}
	qp->send_offset = ALIGN(rq->entries * rq->stride, MLX5_BLOCK);
	qp->send_blocks = request->send_blocks;
	qp->wq.send_ring_bytes = qp->send_blocks * MLX5_BLOCK;

	/* An XRC initiator can have room for receives, but has no CQ for them. */
	cap->max_recv_wr = type == IB_QPT_XRC_INI ? 0 : rq->entries;
	cap->max_recv_sge = rq->max_sge;
	return qp;
}

static enum ib_qp_type dc_type(const struct mlx5_create_qp_request *request)
{
	switch (request->flags & (MLX5_QP_DCI | MLX5_QP_DCT)) {
	case MLX5_QP_DCI:
		return SRN_QPT_DCI;
	case MLX5_QP_DCT:
		return SRN_QPT_DCT;
	default:
		return IB_QPT_DRIVER;
	}
}

int srn_mlx5_driver_qp(struct srn_call *call, struct srn_qp_init *init)
{
	struct mlx5_create_qp_request request;
	int err = srn_call_request(call, &request, sizeof(request));

	if (err)
		return err;
	init->type = dc_type(&request);
	init->dc_key = request.dc_key;
	if (init->type == SRN_QPT_DCI && (init->cap.max_recv_wr || init->cap.max_recv_sge))
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "a DC initiator receives nothing, so max_recv_wr and max_recv_sge must be 0");
	return 0;
}

/* These are the rules of the vendor's driver. The provider cannot copy for a DC initiator. */
static void choose_scattering(struct mlx5_qp *qp, u32 flags, const struct ib_qp_init_attr *attr)
{
	bool all_signaled = attr->sq_sig_type == IB_SIGNAL_ALL_WR;
	u8 room;

	if (!(flags & MLX5_QP_SCATTER_TO_CQE))
		return;
	if (qp->type == IB_QPT_RC && (all_signaled || flags & MLX5_QP_ALLOW_SCATTER_TO_CQE))
		qp->wq.max_scattered_read = srn_mlx5_max_scattered(srn_cq_of(attr->send_cq),
								   SRN_MAX_SCATTERED);
	if (qp->type != IB_QPT_RC && qp->type != IB_QPT_UC && qp->type != SRN_QPT_DCT)
		return;
	room = srn_mlx5_max_scattered(srn_cq_of(attr->recv_cq), SRN_MAX_SCATTERED);
	if (qp->type != SRN_QPT_DCT || room > MLX5_SCATTERED_IN_CQE)
		qp->wq.max_scattered_recv = room;
}

/* The sizes come from the vendor's part of the request, and the provider has rounded them up. */
struct srn_wq *srn_mlx5_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr)
{
	struct mlx5_create_qp_reply reply = {
		.ece_options = srn_mlx5_ece_offer(call->caps),
	};
	struct mlx5_create_qp_request request;
	struct mlx5_qp *qp;
	int err;

	err = srn_call_request(call, &request, sizeof(request)) ?:
	      check_request(call, &request);
	if (err)
		return ERR_PTR(err);

	qp = srn_mlx5_alloc_qp(call, attr->qp_type == IB_QPT_DRIVER ? dc_type(&request) :
								      attr->qp_type,
			       &request, &attr->cap);
	if (IS_ERR(qp))
		return ERR_CAST(qp);
	if (call->caps->features & SRN_FEATURE_SCATTER)
		choose_scattering(qp, request.flags, attr);
	if (srn_mlx5_qp_size(qp))
		err = cx_queue_pin(&qp->queue, call, request.ring, srn_mlx5_qp_size(qp),
				   request.dbrec, CX_DBREC_SEND);
	err = err ?: srn_call_reply(call, &reply, sizeof(reply));
	if (err) {
		mlx5_qp_destroy(&qp->wq);
		return ERR_PTR(err);
	}
	return &qp->wq;
}
