// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writes completions, and calls the completion and event handlers of a QP's owner. */
#include "device/counters.h"
#include "transport/transport.h"

void srn_qp_unlock_notify(struct srn_qp *qp)
	__releases(&qp->lock)
{
	struct srn_srq *srq = qp->responder.srq;
	unsigned long events = qp->events_due;
	unsigned int type;
	bool completed;

	srn_qp_report_signatures(qp);
	completed = qp->completed;
	if (events && qp->wq && qp->wq->ops->events)
		events = qp->wq->ops->events(qp->wq, events);
	events &= ~SRN_EVENT_FAILED;
	qp->responder.srq = NULL;
	qp->completed = false;
	qp->events_due = 0;
	spin_unlock(&qp->lock);

	if (completed && qp->recv_cq)
		srn_cq_notify(qp->recv_cq);
	if (completed && qp->send_cq)
		srn_cq_notify(qp->send_cq);
	if (srq) {
		srn_srq_notify(srq);
		srn_ref_put(srq->ref);
	}
	for_each_set_bit(type, &events, BITS_PER_TYPE(qp->events_due))
		srn_raise_event(&qp->handler, type);
	local_bh_enable();
}

static noinline_for_stack void lose_completion(struct srn_qp *qp, const struct srn_cq *cq)
{
	struct srn_error_info errinfo;

	srn_set_error(&errinfo, 0, SRN_REASON_CQ_OVERRUN, "cq %#x takes no more completions",
		      cq->ref->id);
	srn_qp_fatal(qp, &errinfo);
}

/* Flushes are only counted. They are many, and the error behind them is logged. */
static void count_error(struct srn_qp *qp, const struct srn_completion *wc)
{
	if (wc->status == IB_WC_WR_FLUSH_ERR)
		srn_count(qp->sdev, SRN_REASON(FLUSHED), 1);
	srn_qp_count(qp, wc->receive ? SRN_RECV_ERRORS : SRN_SEND_ERRORS);
	srn_qp_count(qp,
		     wc->status + (wc->receive ? SRN_FIRST_RECV_STATUS : SRN_FIRST_SEND_STATUS));
}

void srn_qp_complete(struct srn_qp *qp, struct srn_cq *cq,
		     struct srn_completion *wc, struct srn_srq_ring *srq,
		     const struct srn_checked_request *request)
{
	lockdep_assert_held(&qp->lock);
	if (unlikely(wc->status != IB_WC_SUCCESS))
		count_error(qp, wc);

	srn_qp_report_signatures(qp);
	wc->qpn = qp->qpn;
	wc->acked_psn = srn_psn_add(qp->requester.acked, -1);
	qp->completed = true;
	if (likely(srn_cq_write(cq, wc, (qp->dct ?: qp)->wq, srq)))
		return;
	if (qp->checked && READ_ONCE(cq->overrun) && qp->state != IB_QPS_ERR)
		srn_sanitize_cq_overrun(qp->checked, request, cq->ref->id, cq->ring->capacity);
	lose_completion(qp, cq);
}

static bool finished(const struct srn_requester *req, const struct srn_wqe *wqe)
{
	if (!wqe->packets)
		return wqe->executed;
	return srn_psn_diff(req->acked, srn_wqe_end(wqe)) >= 0;
}

/* A finished WQE may still wait for its time, or for the first bytes of a response. */
static bool may_complete(struct srn_qp *qp, struct srn_wqe *wqe)
{
	return finished(&qp->requester, wqe) &&
	       !(qp->requester.held && srn_wqe_is_read(wqe)) &&
	       srn_timing_reached(qp, &wqe->complete_at);
}

static void complete_wqe(struct srn_qp *qp, const struct srn_wqe *wqe)
{
	struct srn_completion wc = {
		.cookie = wqe->send.cookie,
		.status = wqe->status,
		.opcode = wqe->send.opcode,
		.length = wqe->length,
		.data = wqe->scatters ? &wqe->sges[wqe->send.num_sge] : NULL,
	};

	if (unlikely(wqe->checked))
		srn_sanitize_completion(wqe->checked, wc.status);
	/*
	 * A WQE that fails completes even if it is unsignalled (IBA 10.7.3.1).
	 * The state changes first, because the application may query the QP as
	 * soon as it sees the completion.
	 */
	if (wc.status != IB_WC_SUCCESS) {
		srn_timing_release(qp, &qp->requester.held);
		qp->requester.flushing = true;
		if (srn_qp_is_reliable(qp) || qp->wq->ops->skips_sqe)
			srn_qp_fail(qp);
		else if (qp->state != IB_QPS_ERR)
			WRITE_ONCE(qp->state, IB_QPS_SQE);
	} else if (!(wqe->send.flags & SRN_SEND_SIGNALED)) {
		return;
	}
	srn_qp_complete(qp, qp->send_cq, &wc, NULL, wqe->checked);
}

void srn_send_queue_complete(struct srn_qp *qp)
{
	struct srn_requester *req = &qp->requester;
	struct srn_wqe *wqe, *later;

	lockdep_assert_held(&qp->lock);
	list_for_each_entry_safe(wqe, later, &req->queue, link) {
		if (req->flushing) {
			wqe->status = IB_WC_WR_FLUSH_ERR;
		} else if (wqe->status == IB_WC_SUCCESS) {
			if (!srn_qp_sends_flush(qp) && !may_complete(qp, wqe))
				break;
			wqe->status = finished(req, wqe) ? wqe->injected_status :
							   IB_WC_WR_FLUSH_ERR;
		}
		complete_wqe(qp, wqe);

		if (req->current_wqe == wqe)
			req->current_wqe = NULL;
		req->ring_bytes -= wqe->send.ring_bytes;
		list_del(&wqe->link);
		srn_wqe_free(wqe);
		req->queued--;
		req->copies--;
	}
}
