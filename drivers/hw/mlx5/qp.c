// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP's rings: one buffer, with the receive queue before the send queue. */
#include "mlx5.h"
#include "wqe.h"

/*
 * The flags that allow scattering into the CQE are accepted, because a card may
 * choose not to scatter. The back end never does.
 */
#define MLX5_QP_FLAGS (MLX5_QP_SIGNATURE | MLX5_QP_SCATTER_TO_CQE | \
		       MLX5_QP_BFREG_INDEX | MLX5_QP_ALLOW_SCATTER_TO_CQE | \
		       MLX5_QP_UAR_INDEX)

struct mlx5_qp {
	struct srn_wq wq;
	struct cx_queue queue;
	enum ib_qp_type type;
	u32 name;
	bool named_by_srq;

	u32 send_offset;
	u32 send_blocks;
	u16 send_taken;		/* in blocks */
	u16 peeked_blocks;
	u32 send_count;		/* in WQEs */

	struct cx_rq rq;
};

static struct mlx5_qp *to_mlx5_qp(struct srn_wq *wq)
{
	return container_of(wq, struct mlx5_qp, wq);
}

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

static int mlx5_take_recv(struct srn_wq *wq, struct srn_recv *recv,
			  struct srn_error_info *errinfo)
{
	struct mlx5_qp *qp = to_mlx5_qp(wq);

	return cx_rq_take(&qp->rq, &qp->queue, recv, errinfo);
}

/* The provider zeroes its own indices and the doorbell record after the command. */
static void mlx5_qp_reset(struct srn_wq *wq)
{
	struct mlx5_qp *qp = to_mlx5_qp(wq);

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
	.take_recv = mlx5_take_recv,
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

/*
 * The sizes come from the vendor's part of the request, and the provider has
 * rounded them up.
 */
static void lay_out(struct mlx5_qp *qp,
		    const struct mlx5_create_qp_request *request,
		    struct ib_qp_cap *cap)
{
	struct cx_rq *rq = &qp->rq;

	if (request->recv_wqes) {
		rq->entries = request->recv_wqes;
		rq->stride = BIT(request->recv_wqe_shift);
		rq->offset = request->flags & MLX5_QP_SIGNATURE ? CX_UNIT : 0;
		rq->max_sge = (rq->stride - rq->offset) / CX_UNIT;
	}
	qp->send_offset = rq->entries * rq->stride;
	qp->send_blocks = request->send_blocks;

	/* An XRC initiator can have room for receives, but has no CQ for them. */
	cap->max_recv_wr = qp->type == IB_QPT_XRC_INI ? 0 : rq->entries;
	cap->max_recv_sge = rq->max_sge;
}

struct srn_wq *srn_mlx5_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr)
{
	struct mlx5_create_qp_reply reply = {
		.ece_options = srn_mlx5_ece_offer(call->caps),
	};
	struct mlx5_create_qp_request request;
	struct mlx5_qp *qp;
	u32 size;
	int err;

	err = srn_call_request(call, &request, sizeof(request)) ?:
	      check_request(call, &request);
	if (err)
		return ERR_PTR(err);

	qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	if (!qp)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	qp->wq.ops = &mlx5_wq_ops;
	qp->type = attr->qp_type;
	qp->name = srn_mlx5_cqe_name(call, request.user_index, 0);
	qp->named_by_srq = !to_mlx5_context(call->context)->cqe_version;
	lay_out(qp, &request, &attr->cap);

	qp->wq.send_ring_bytes = qp->send_blocks * MLX5_BLOCK;
	size = qp->send_offset + qp->wq.send_ring_bytes;
	if (size)
		err = cx_queue_pin(&qp->queue, call, request.ring, size,
				   request.dbrec, CX_DBREC_SEND);
	err = err ?: srn_call_reply(call, &reply, sizeof(reply));
	if (err) {
		mlx5_qp_destroy(&qp->wq);
		return ERR_PTR(err);
	}
	return &qp->wq;
}
