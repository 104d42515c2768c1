// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP's two rings. Only the provider uses the PSN entries that follow the send ring. */
#include "bnxt.h"

/* When the provider reads one of these events, it flushes both work queues of the QP. */
#define BNXT_FLUSHING_EVENTS (BIT(IB_EVENT_QP_FATAL) | BIT(IB_EVENT_QP_REQ_ERR) | \
			      BIT(IB_EVENT_QP_ACCESS_ERR))

static int bnxt_peek_send(struct srn_wq *wq, struct srn_parsed_wqe *parsed,
			  struct srn_error_info *errinfo)
{
	struct bnxt_qp *qp = to_bnxt_qp(wq);
	struct bnxt_wqe wqe;
	int posted = srn_bnxt_ring_peek(&qp->send, &wqe, errinfo);

	if (posted < 0)
		return posted;
	srn_bnxt_read_send(&wqe, qp->datagram, qp->either_addend, parsed, errinfo);
	parsed->send.cookie = qp->send.taken;
	parsed->send.index = qp->send.taken;
	parsed->send.ring_bytes = sizeof(wqe);
	return 0;
}

static void bnxt_pop_send(struct srn_wq *wq)
{
	srn_bnxt_ring_pop(&to_bnxt_qp(wq)->send);
}

static int bnxt_take_recv(struct srn_wq *wq, struct srn_recv *recv,
			  struct srn_error_info *errinfo)
{
	return srn_bnxt_ring_take_recv(&to_bnxt_qp(wq)->recv, recv, errinfo);
}

static void bnxt_qp_doorbell(struct srn_wq *wq, u64 value)
{
	struct bnxt_qp *qp = to_bnxt_qp(wq);
	struct bnxt_ring *ring = FIELD_GET(BNXT_DOORBELL_TYPE, value) == BNXT_RING_SQ ?
				 &qp->send : &qp->recv;

	srn_bnxt_ring_doorbell(ring, value);
}

/*
 * On a flushing event, rdma-core 56 would dereference the NULL receive queue of
 * a QP that uses an SRQ.
 */
static u32 bnxt_qp_events(struct srn_wq *wq, u32 due)
{
	return to_bnxt_qp(wq)->has_srq ? due & ~BNXT_FLUSHING_EVENTS : due;
}

static void bnxt_qp_reset(struct srn_wq *wq)
{
	struct bnxt_qp *qp = to_bnxt_qp(wq);

	srn_bnxt_ring_reset(&qp->send);
	srn_bnxt_ring_reset(&qp->recv);
	memset(&qp->reported, 0, sizeof(qp->reported));
}

static void bnxt_qp_destroy(struct srn_wq *wq)
{
	struct bnxt_qp *qp = to_bnxt_qp(wq);

	srn_buffer_release(&qp->recv.buffer);
	srn_buffer_release(&qp->send.buffer);
	kfree(qp);
}

static const struct srn_wq_ops bnxt_wq_ops = {
	.peek_send = bnxt_peek_send,
	.pop_send = bnxt_pop_send,
	.take_recv = bnxt_take_recv,
	.doorbell = bnxt_qp_doorbell,
	.events = bnxt_qp_events,
	.reset = bnxt_qp_reset,
	.destroy = bnxt_qp_destroy,
	/* Only a move to RESET takes a send queue off the provider's flush list. */
	.skips_sqe = true,
};

static int pin_rings(struct bnxt_qp *qp, struct srn_call *call,
		     const struct ib_qp_cap *cap)
{
	struct bnxt_create_qp_request request;
	int err;

	err = srn_call_request(call, &request, sizeof(request)) ?:
	      srn_bnxt_ring_pin(&qp->send, call, "send ring", request.send_ring,
				cap->max_send_wr + BNXT_SEND_SPARE);
	qp->handle = request.handle;
	if (err || qp->has_srq)
		return err;
	return srn_bnxt_ring_pin(&qp->recv, call, "receive ring",
				 request.recv_ring, cap->max_recv_wr + 1);
}

struct srn_wq *srn_bnxt_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr)
{
	struct bnxt_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	struct bnxt_number_reply reply = { .number = qpn };
	struct ib_qp_cap *cap = &attr->cap;
	int err;

	if (!qp)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	qp->wq.ops = &bnxt_wq_ops;
	qp->datagram = attr->qp_type == IB_QPT_UD;
	qp->either_addend = to_bnxt_context(call->context)->release == BNXT_UP_TO_49;
	qp->has_srq = attr->srq;
	err = srn_check_limit(&call->errinfo, "max_inline_data",
			      cap->max_inline_data, BNXT_MAX_INLINE) ?:
	      pin_rings(qp, call, cap) ?:
	      srn_call_reply(call, &reply, sizeof(reply));
	if (err) {
		bnxt_qp_destroy(&qp->wq);
		return ERR_PTR(err);
	}
	qp->wq.send_ring_bytes = qp->send.entries * sizeof(struct bnxt_wqe);
	/* The provider rounds the receive ring up, and then fills all entries but one. */
	if (!qp->has_srq)
		cap->max_recv_wr = min(qp->recv.entries - 1, call->caps->max_qp_wr);
	cap->max_send_sge = BNXT_MAX_SGE;
	cap->max_recv_sge = BNXT_MAX_SGE;
	cap->max_inline_data = BNXT_MAX_INLINE;
	return &qp->wq;
}
