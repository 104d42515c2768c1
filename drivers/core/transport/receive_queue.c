// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Takes, fills and completes receive WQEs, from the QP's own queue, an SRQ or
 * an XRC SRQ.
 */
#include "device/log.h"
#include "transport/transport.h"

#define SRN_MAX_POLL_JIFFIES (HZ / 4U)

/*
 * Takes a reference to the QP's SRQ in ->responder.srq, and returns false if
 * there is no SRQ. A QP keeps no reference to an XRC SRQ between packets, or a
 * peer that stops in mid-message could keep the SRQ from being destroyed.
 */
bool srn_receive_use_srq(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_srq *srq;

	lockdep_assert_held(&qp->lock);
	if (resp->srq)
		return true;

	if (qp->srq) {
		resp->srq = srn_ref_get(qp->srq->ref);
	} else if (qp->xrcd) {
		srq = srn_table_get(&qp->sdev->srqs, resp->srqn);
		if (srq && srq->xrcd == qp->xrcd)
			resp->srq = srq;
		else if (srq)
			srn_ref_put(srq->ref);
	}
	return resp->srq;
}

/*
 * Returns the access context for the keys in a peer's request. An XRC target
 * has no PD, and uses the PD of the SRQ that the request names.
 */
struct srn_access_context srn_responder_access_context(struct srn_qp *qp)
{
	return srn_qp_access_context(qp, qp->xrcd ? qp->responder.srq->pd : qp->pd);
}

static int take_receive(struct srn_qp *qp, struct srn_error_info *errinfo)
{
	struct srn_responder *resp = &qp->responder;
	u64 capacity = 0;
	int left;
	u32 i;

	resp->recv_position = resp->taken;
	left = srn_receive_use_srq(qp) ?
	       srn_srq_take(resp->srq, &resp->recv, &resp->recv_position, errinfo) :
	       qp->wq->ops->take_recv(qp->wq, &resp->recv, errinfo);
	if (left < 0)
		return left;

	resp->recvs_behind = left;
	for (i = 0; i < resp->recv.num_sge; i++)
		capacity += resp->recv.sges[i].length;
	resp->capacity = min(capacity, qp->service == SRN_SERVICE_UD ?
			     SRN_MAX_MESSAGE : qp->sdev->caps->max_message);
	resp->has_recv_wqe = true;
	resp->taken++;
	return 0;
}

enum srn_verdict srn_receive_claim(struct srn_qp *qp, const struct srn_burst *burst,
				   struct srn_error_info *errinfo)
{
	int err;

	if (qp->responder.has_recv_wqe)
		return SRN_DONE;
	if (burst && srn_has_rules(qp->sdev) && srn_inject_rnr(qp, burst, errinfo))
		return SRN_NOT_READY;
	err = take_receive(qp, errinfo);

	if (err == -EAGAIN)
		return srn_set_error(errinfo, SRN_NOT_READY, SRN_REASON_NO_RECEIVE,
				     "no receive is posted");
	if (err) {
		srn_qp_corrupt(qp, errinfo);
		return SRN_BAD_RECEIVE;
	}
	return SRN_DONE;
}

void srn_receive_write_completion(struct srn_qp *qp, struct srn_completion *wc)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_srq *srq = srn_receive_use_srq(qp) ? resp->srq : NULL;

	resp->has_recv_wqe = false;
	/* The XRC SRQ has been destroyed, and the receive WQE with it. */
	if (qp->xrcd && !srq)
		return;

	wc->cookie = resp->recv.cookie;
	wc->receive = true;
	srn_qp_complete(qp, qp->xrcd ? srq->cq : qp->recv_cq, wc,
			srq ? srq->ring : NULL, NULL);
}

void srn_receive_complete(struct srn_qp *qp, const struct srn_header *header,
			  struct srn_completion *wc)
{
	struct srn_held *held = qp->responder.held;

	if (header->operation == SRN_WRITE)
		wc->opcode = SRN_OP_WRITE_IMM;
	else if (header->flags & SRN_IMMEDIATE)
		wc->opcode = SRN_OP_SEND_IMM;
	else if (header->flags & SRN_INVALIDATE)
		wc->opcode = SRN_OP_SEND_INV;
	else
		wc->opcode = SRN_OP_SEND;

	wc->solicited = header->solicited;
	wc->immediate = header->immediate;
	wc->invalidated_key = header->invalidate_key;
	wc->source_qpn = wc->datagram ? header->source_qpn : qp->attr.dest_qpn;

	/* An XRC target may use another SRQ by the time that a completion is released. */
	if (unlikely(held) && held->bytes.region && !qp->xrcd && !wc->data) {
		held->wc = *wc;
		held->completes = true;
		return;
	}
	if (unlikely(held))
		srn_timing_release(qp, &qp->responder.held);
	srn_receive_write_completion(qp, wc);
}

void srn_receive_fail(struct srn_qp *qp, enum ib_wc_status status)
{
	struct srn_completion wc = { .status = status };

	/* A DC target lives on when a connection ends, so its receive is not one of a flush. */
	if (qp->dct && status == IB_WC_WR_FLUSH_ERR)
		wc.status = IB_WC_REM_ABORT_ERR;
	srn_timing_release(qp, &qp->responder.held);
	srn_qp_fail(qp);
	srn_receive_write_completion(qp, &wc);
}

void srn_receive_report_error(struct srn_qp *qp, enum ib_wc_status status,
			      const struct srn_error_info *errinfo)
{
	const struct srn_responder *resp = &qp->responder;
	struct srn_error_wqe error_wqe = {
		SRN_ERROR_IN_RECEIVE, status, "RECV", resp->recv.index, resp->psn,
		{ .length = resp->capacity },
	};

	srn_qp_note_error(qp, &error_wqe, errinfo);
	srn_report(qp->sdev, errinfo->reason, "qp %#x receive wqe %u: %s: %s",
		   qp->qpn, qp->responder.recv.index,
		   ib_wc_status_msg(status), errinfo->text);
	srn_receive_fail(qp, status);
}

static noinline_for_stack void check_receive(struct srn_qp *qp, const struct srn_burst *burst,
					     u32 start, u32 end)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_arrival arrival = srn_responder_arrival(qp, burst);
	struct srn_filled_recv filled = {
		.recv = &resp->recv,
		.srqn = resp->srq ? resp->srq->ref->id : 0,
		.position = resp->recv_position,
		.behind = resp->recvs_behind,
		.start = start,
		.end = end,
	};

	srn_sanitize_receive(qp->checked, &arrival, &filled);
}

static noinline_for_stack enum srn_verdict
refuse_length(struct srn_qp *qp, const struct srn_burst *burst, u32 length,
	      struct srn_error_info *errinfo)
{
	srn_set_error(errinfo, 0, SRN_REASON_RECEIVE_TOO_SHORT,
		      "the buffer has %u bytes, the message has %s%u", qp->responder.capacity,
		      burst->header.flags & SRN_LAST ? "" : "more than ", length);
	srn_receive_report_error(qp, IB_WC_LOC_LEN_ERR, errinfo);
	return SRN_TOO_LONG;
}

bool srn_receive_scatters(const struct srn_qp *qp, const struct srn_burst *burst)
{
	const struct srn_wq *wq = (qp->dct ?: qp)->wq;

	return wq && burst->length && burst->length <= wq->max_scattered_recv &&
	       (burst->header.flags & SRN_ONLY) == SRN_ONLY;
}

enum srn_verdict srn_receive_fill(struct srn_qp *qp, const struct srn_burst *burst,
				  const void *prefix, u32 offset, void *scattered,
				  struct srn_error_info *errinfo)
{
	struct srn_responder *resp = &qp->responder;
	bool shared = srn_receive_use_srq(qp);
	struct srn_page_fault page_fault;
	struct srn_sg_list sgl = {
		.ctx = srn_qp_access_context(qp, shared ? resp->srq->pd : qp->pd),
		.sges = resp->recv.sges,
		.count = resp->recv.num_sge,
		.access = IB_ACCESS_LOCAL_WRITE,
		.no_paging = srn_odp_forbidden(qp, shared),
		.oversized = true,
		.page_fault = &page_fault,
	};
	int err = 0;

	if (offset + burst->length > resp->capacity)
		return refuse_length(qp, burst, offset + burst->length, errinfo);

	if (prefix)
		err = srn_memory_put(&sgl, prefix, offset, errinfo);
	sgl.hold = srn_timing_hold(resp->held);
	if (scattered)
		err = srn_scatter_to_cqe(qp, &sgl, burst, scattered, errinfo);
	else if (!err)
		err = srn_memory_place(&sgl, offset, burst, burst->header.flags & SRN_LAST,
				       &resp->split_word, errinfo);
	err = srn_odp_fault_handle(qp, err, &page_fault,
				   qp->service == SRN_SERVICE_UD ?
				   SRN_RESPONDER_WAITS : SRN_PEER_WAITS, errinfo);
	if (err == -EAGAIN)
		return SRN_PAGE_FAULT;
	if (err == -EACCES) {
		srn_receive_report_error(qp, IB_WC_LOC_PROT_ERR, errinfo);
		return SRN_BAD_RECEIVE;
	}
	if (unlikely(qp->checked) && !err && burst->header.flags & SRN_LAST)
		check_receive(qp, burst, prefix ? offset : 0, offset + burst->length);
	return err ? SRN_SOURCE_ABORTED : SRN_DONE;
}

/*
 * Some providers post receive WQEs without a doorbell. A QP in ERR must flush
 * those WQEs too, so it polls the ring at growing intervals.
 */
static void watch_for_receives(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;

	if (resp->poll_jiffies && timer_pending(&qp->timer))
		return;
	resp->poll_jiffies = clamp(resp->poll_jiffies * 2, 1U,
				   SRN_MAX_POLL_JIFFIES);
	mod_timer(&qp->timer, jiffies + resp->poll_jiffies);
}

int srn_receive_flush(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	bool own_queue = qp->cap.max_recv_wr && !qp->srq;
	struct srn_error_info errinfo;

	lockdep_assert_held(&qp->lock);
	if (resp->has_recv_wqe || (own_queue && !take_receive(qp, &errinfo))) {
		srn_receive_fail(qp, IB_WC_WR_FLUSH_ERR);
		resp->poll_jiffies = 0;
		return SRN_MIN_COST;
	}

	srn_responder_purge(qp);
	/* This event says that the QP takes no more WQEs from its SRQ (IBA 10.3.1). */
	if (qp->srq && !resp->last_wqe_reached)
		srn_qp_raise(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	resp->last_wqe_reached = true;
	if (own_queue && qp->wq->ops->silent_receives)
		watch_for_receives(qp);
	return 0;
}
