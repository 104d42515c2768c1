// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The rings of QPs and SRQs. A QP has one buffer, with the queue of larger WQEs first. */
#include "../connectx/srq.h"
#include "mlx4.h"
#include "wqe.h"

struct mlx4_qp {
	struct srn_wq wq;
	struct cx_queue queue;
	struct cx_rq rq;
	enum ib_qp_type type;
	u32 send_offset;
	u32 send_entries;
	u32 send_stride;
	u32 send_taken;
};

static struct mlx4_qp *to_mlx4_qp(struct srn_wq *wq)
{
	return container_of(wq, struct mlx4_qp, wq);
}

/* The send queue has no doorbell record. A WQE's owner bit shows in which lap it was posted. */
static int mlx4_peek_send(struct srn_wq *wq, struct srn_parsed_wqe *parsed,
			  struct srn_error_info *errinfo)
{
	struct mlx4_qp *qp = to_mlx4_qp(wq);
	u32 offset = qp->send_offset +
		     (qp->send_taken & (qp->send_entries - 1)) * qp->send_stride;
	const struct srn_buffer *ring = &qp->queue.ring;
	const u8 *owner = srn_buffer_at(ring, offset);
	struct mlx4_control *control = (void *)parsed->wqe;
	u32 size;

	/* The provider writes the owner bit last. */
	if (!(smp_load_acquire(owner) & MLX4_CONTROL_OWNER) !=
	    !(qp->send_taken & qp->send_entries))
		return -EAGAIN;

	srn_buffer_read(ring, offset, control, sizeof(*control));
	size = clamp_t(u32, srn_mlx4_wqe_size(control, qp->send_stride),
		       sizeof(*control), qp->send_stride);
	srn_buffer_read(ring, offset + sizeof(*control), control + 1,
			size - sizeof(*control));
	srn_mlx4_read_send(control, qp->send_stride, qp->type, parsed, errinfo);
	parsed->send.cookie = (control->opcode & MLX4_CONTROL_OPCODE) <<
			      CX_COOKIE_OPCODE_SHIFT | (u16)qp->send_taken;
	parsed->send.index = qp->send_taken;
	parsed->send.ring_bytes = qp->send_stride;
	return 0;
}

static void mlx4_pop_send(struct srn_wq *wq)
{
	to_mlx4_qp(wq)->send_taken++;
}

static int mlx4_take_recv(struct srn_wq *wq, struct srn_recv *recv,
			  struct srn_error_info *errinfo)
{
	struct mlx4_qp *qp = to_mlx4_qp(wq);

	return cx_rq_take(&qp->rq, &qp->queue, recv, errinfo);
}

/* The provider initialises the owner bits again when it moves the QP to INIT. */
static void mlx4_qp_reset(struct srn_wq *wq)
{
	to_mlx4_qp(wq)->send_taken = 0;
	to_mlx4_qp(wq)->rq.taken = 0;
}

static void mlx4_qp_destroy(struct srn_wq *wq)
{
	cx_queue_unpin(&to_mlx4_qp(wq)->queue);
	kfree(to_mlx4_qp(wq));
}

static const struct srn_wq_ops mlx4_wq_ops = {
	.peek_send = mlx4_peek_send,
	.pop_send = mlx4_pop_send,
	.take_recv = mlx4_take_recv,
	.reset = mlx4_qp_reset,
	.destroy = mlx4_qp_destroy,
	.silent_receives = true,
};

static int check_request(struct srn_call *call,
			 const struct mlx4_create_qp_request *request)
{
	if (request->send_stride_shift < ilog2(MLX4_MIN_SEND_WQE) ||
	    request->send_stride_shift > ilog2(MLX4_MAX_SEND_WQE))
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "send WQEs of 2^%u bytes; the range is %u to %u",
				     request->send_stride_shift, MLX4_MIN_SEND_WQE,
				     MLX4_MAX_SEND_WQE);
	return srn_check_limit(&call->errinfo, "log2 of the send queue's entries",
			       request->send_entries_shift, ilog2(CX_MAX_RING)) ?:
	       srn_check_limit(&call->errinfo, "the inline receive size",
			       request->inline_recv_size, 0);
}

/*
 * The provider takes its receive ring's index mask and its SGE limit from the
 * sizes in @attr.
 */
static void lay_out(struct mlx4_qp *qp,
		    const struct mlx4_create_qp_request *request,
		    struct ib_qp_init_attr *attr)
{
	struct cx_rq *rq = &qp->rq;

	qp->send_entries = BIT(request->send_entries_shift);
	qp->send_stride = BIT(request->send_stride_shift);
	if (!attr->srq && attr->qp_type != IB_QPT_XRC_INI) {
		rq->entries = roundup_pow_of_two(max(attr->cap.max_recv_wr, 1U));
		rq->max_sge = roundup_pow_of_two(max(attr->cap.max_recv_sge, 1U));
		rq->stride = rq->max_sge * CX_UNIT;
	}
	if (rq->stride > qp->send_stride)
		qp->send_offset = rq->entries * rq->stride;
	else
		rq->offset = qp->send_entries * qp->send_stride;
	attr->cap.max_recv_wr = rq->entries;
	attr->cap.max_recv_sge = rq->max_sge;
}

struct srn_wq *srn_mlx4_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr)
{
	struct mlx4_create_qp_request request;
	struct mlx4_qp *qp;
	u32 size;
	int err;

	err = srn_call_request(call, &request, sizeof(request)) ?:
	      check_request(call, &request);
	if (err)
		return ERR_PTR(err);
	qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	if (!qp)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	qp->wq.ops = &mlx4_wq_ops;
	qp->type = attr->qp_type;
	lay_out(qp, &request, attr);

	qp->wq.send_ring_bytes = qp->send_entries * qp->send_stride;
	size = qp->wq.send_ring_bytes + qp->rq.entries * qp->rq.stride;
	err = qp->rq.entries ?
	      cx_queue_pin(&qp->queue, call, request.ring, size, request.dbrec,
			   CX_DBREC_RECV) :
	      srn_buffer_pin(&qp->queue.ring, call, "ring", request.ring, size,
			     MLX4_MIN_SEND_WQE);
	if (err) {
		mlx4_qp_destroy(&qp->wq);
		return ERR_PTR(err);
	}
	return &qp->wq;
}

struct srn_srq_ring *srn_mlx4_create_srq(struct srn_call *call, u32 srqn,
					 struct ib_srq_init_attr *attr)
{
	struct mlx4_queue_request request;
	int err = srn_call_request(call, &request, sizeof(request));

	if (err)
		return ERR_PTR(err);
	return cx_srq_create(call, request.ring, request.dbrec, srqn, srqn,
			     &attr->attr);
}
