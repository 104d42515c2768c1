// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requester's handling of ACKs, NAKs, READ and atomic responses, and ACK timeouts. */
#include "compat/compat.h"
#include "device/log.h"
#include "transport/transport.h"

#define SRN_RNR_FOREVER 7

/*
 * Decodes the timer field of an RNR NAK (IBA 9.7.5.2.8). From code 2 on, the
 * time doubles with every second code, and code 0 stands for the longest time.
 */
static u32 rnr_microseconds(u8 code)
{
	if (code == 1)
		return 10;
	code = code ?: 32;
	return (code & 1 ? 15 : 10) << code / 2;
}

/* Fails the oldest unacknowledged WQE with @status, which stops the send queue. */
static void give_up(struct srn_qp *qp, enum ib_wc_status status,
		    const struct srn_error_info *errinfo)
{
	srn_wqe_fail(qp, srn_send_queue_find(qp, qp->requester.acked), status, errinfo);
	srn_requester_rewind(qp);
}

/* Schedules the retransmission of @gap packets, or of all unacknowledged packets if @gap is 0. */
static void resend(struct srn_qp *qp, u32 gap)
{
	struct srn_requester *req = &qp->requester;

	req->retrying = true;
	req->timer.restart = true;
	req->gap_psn = req->acked;
	req->gap_packets = min_t(u32, gap, srn_psn_diff(req->next, req->acked));
	if (!gap)
		srn_requester_rewind(qp);
}

/*
 * Timeouts and sequence errors share one retry count, and the WQE fails when
 * @allowed retries are used up (IBA 9.7.6.1).
 */
static void retry(struct srn_qp *qp, enum srn_reason reason, u32 gap, u8 allowed)
{
	struct srn_requester *req = &qp->requester;
	struct srn_error_info errinfo;

	srn_report(qp->sdev, reason, "qp %#x lost psn %#x, try %u of %u",
		   qp->qpn, req->acked, req->retries + 1, max(allowed, req->retries) + 1);
	if (req->retries < allowed) {
		req->retries++;
		resend(qp, gap);
		return;
	}
	req->retrying = true;
	srn_set_error(&errinfo, 0, SRN_REASON_RETRY_EXCEEDED,
		      "qp %#x at %pI6c did not take psn %#x in %u tries (timeout %u)",
		      qp->attr.dest_qpn, &qp->attr.address.dgid, req->acked,
		      req->retries + 1, qp->attr.timeout);
	give_up(qp, IB_WC_RETRY_EXC_ERR, &errinfo);
}

/* Responses that are already in flight report the same loss, so only the first counts. */
static void retry_once(struct srn_qp *qp, enum srn_reason reason, u32 gap)
{
	if (qp->requester.retrying || srn_requester_waits(qp))
		return;
	srn_qp_count(qp, reason == SRN_REASON_SEQUENCE_NAK ? SRN_SEQUENCE_NAKS : SRN_IMPLIED_NAKS);
	srn_congestion_loss(qp);
	retry(qp, reason, gap, qp->attr.retry_count);
}

void srn_requester_timeout(struct srn_qp *qp)
{
	switch (srn_ack_timer_expiry(qp)) {
	case SRN_EXPIRY_NONE:
		break;
	case SRN_EXPIRY_SOLICIT:
		srn_requester_solicit_ack(qp);
		break;
	case SRN_EXPIRY_EARLY:
		srn_report(qp->sdev, SRN_REASON_ACK_TIMEOUT,
			   "qp %#x sends psn %#x again early, which costs no retry",
			   qp->qpn, qp->requester.acked);
		srn_qp_count(qp, SRN_EARLY_RESENDS);
		srn_congestion_timeout(qp);
		resend(qp, 0);
		break;
	case SRN_EXPIRY_TIMEOUT:
		srn_qp_count(qp, SRN_ACK_TIMEOUTS);
		srn_congestion_timeout(qp);
		retry(qp, SRN_REASON_ACK_TIMEOUT, 0, srn_ack_timeouts_allowed(qp));
		break;
	}
}

/* Records that every packet before @psn has been acknowledged. */
static void progress(struct srn_qp *qp, u32 psn)
{
	struct srn_requester *req = &qp->requester;
	s32 packets = srn_psn_diff(psn, req->acked);

	if (packets <= 0)
		return;

	req->acked = psn;
	req->retries = 0;
	req->rnr_retries = 0;
	req->back_off_us = 0;
	req->retrying = false;
	srn_ack_timer_answered(qp);
	srn_congestion_acked(qp, packets);
	if (srn_psn_diff(psn, req->gap_psn) > 0)
		req->gap_packets = 0;
	while (req->reads_known && srn_psn_diff(*srn_read_end(req, 0), psn) <= 0) {
		req->oldest_read = (req->oldest_read + 1) % SRN_MAX_RD_ATOMIC;
		req->reads_known--;
		req->reads = req->reads ? req->reads - 1 : 0;
	}
	/* A late response can acknowledge packets that a retry has yet to send again. */
	if (srn_psn_diff(psn, req->next) > 0)
		srn_requester_rewind(qp);
}

/*
 * A response acknowledges every request before @psn, except that a READ or an
 * atomic needs its own response (IBA 9.7.5.1.2). If such a request is still
 * outstanding before @psn, its response was lost. This function then advances
 * only as far as that request, and returns false.
 */
static bool progress_to_missing_response(struct srn_qp *qp, u32 psn)
{
	struct srn_requester *req = &qp->requester;
	struct srn_wqe *wqe;

	if (psn == req->acked)
		return true;

	list_for_each_entry(wqe, &req->queue, link) {
		if (srn_psn_diff(wqe->first_psn, psn) >= 0)
			break;
		if (srn_wqe_is_read(wqe) &&
		    srn_psn_diff(srn_wqe_end(wqe), req->acked) > 0) {
			progress(qp, wqe->first_psn);
			return false;
		}
	}
	progress(qp, psn);
	return true;
}

/* Returns false, and retries, if a READ or atomic response is missing before @psn. */
static bool acknowledge(struct srn_qp *qp, u32 psn)
{
	if (progress_to_missing_response(qp, psn))
		return true;
	retry_once(qp, SRN_REASON_RESPONSE_MISSING, 0);
	return false;
}

static void receive_rnr(struct srn_qp *qp, u8 timer)
{
	struct srn_requester *req = &qp->requester;
	struct srn_error_info errinfo __uninitialized;

	if (req->paused)
		return;

	srn_qp_count(qp, SRN_RNR_NAKS);
	srn_report(qp->sdev, SRN_REASON_RNR_NAK,
		   "qp %#x: the peer has no receive for psn %#x, and asks for %u us",
		   qp->qpn, req->acked, rnr_microseconds(timer));
	if (qp->checked)
		srn_sanitize_rnr_nak(qp->checked, &qp->attr.address.dgid, qp->attr.dest_qpn,
				     req->acked);
	if (qp->attr.rnr_retry != SRN_RNR_FOREVER &&
	    req->rnr_retries++ >= qp->attr.rnr_retry) {
		srn_set_error(&errinfo, 0, SRN_REASON_RNR_RETRY_EXCEEDED,
			      "qp %#x had no receive posted in %u tries",
			      qp->attr.dest_qpn, req->rnr_retries);
		give_up(qp, IB_WC_RNR_RETRY_EXC_ERR, &errinfo);
		return;
	}
	req->retries = 0;
	req->retrying = false;
	/* The wait for a receive WQE is no part of a round trip. */
	req->congestion.timing = false;
	srn_ack_timer_answered(qp);
	srn_requester_rewind(qp);
	if (qp->attr.rnr_retry == SRN_RNR_FOREVER)
		srn_requester_back_off(qp, rnr_microseconds(timer));
	else
		srn_requester_pause(qp, rnr_microseconds(timer));
}

/*
 * Handles a NAK that allows no retry (IBA 9.9.2). The peer's QP has failed, and
 * would not repeat a response that was lost before the NAK. In that case, the
 * WQE that lacks its response completes with the peer's error.
 */
static void receive_fatal_nak(struct srn_qp *qp, const struct srn_header *nak)
{
	bool answered = progress_to_missing_response(qp, nak->psn);
	enum srn_reason reason = SRN_REASON_RESPONSE_INVALID;
	enum ib_wc_status status = IB_WC_BAD_RESP_ERR;
	struct srn_error_info errinfo __uninitialized;

	switch (nak->syndrome) {
	case SRN_NAK_INVALID:
		reason = SRN_REASON_REMOTE_INVALID;
		status = IB_WC_REM_INV_REQ_ERR;
		break;
	case SRN_NAK_ACCESS:
		reason = SRN_REASON_REMOTE_ACCESS;
		status = IB_WC_REM_ACCESS_ERR;
		break;
	case SRN_NAK_OPERATION:
		reason = SRN_REASON_REMOTE_OPERATION;
		status = IB_WC_REM_OP_ERR;
		break;
	}
	srn_set_error(&errinfo, 0, reason,
		      "qp %#x at %pI6c refused psn %#x with syndrome %#x%s",
		      qp->attr.dest_qpn, &qp->attr.address.dgid, nak->psn, nak->syndrome,
		      answered ? "" : ", and this earlier response was lost");
	give_up(qp, status, &errinfo);
}

static void receive_ack(struct srn_qp *qp, const struct srn_header *ack)
{
	u8 kind = ack->syndrome & SRN_SYNDROME_KIND;

	if (kind == SRN_KIND_ACK)
		acknowledge(qp, srn_psn_add(ack->psn, 1));
	else if (kind != SRN_KIND_RNR && ack->syndrome != SRN_NAK_SEQUENCE)
		receive_fatal_nak(qp, ack);
	else if (!acknowledge(qp, ack->psn))
		return;
	else if (kind == SRN_KIND_RNR)
		receive_rnr(qp, ack->syndrome & SRN_SYNDROME_VALUE);
	else
		retry_once(qp, SRN_REASON_SEQUENCE_NAK, srn_qp_is_selective(qp) ? ack->msn : 0);
}

static int place_original(const struct srn_sg_list *sgl, u64 original, u32 size,
			  struct srn_error_info *errinfo)
{
	__be32 narrow = cpu_to_be32(original);

	return srn_memory_put(sgl, size == sizeof(narrow) ? (void *)&narrow : &original, size,
			      errinfo);
}

/*
 * Writes a READ or atomic response into the buffers of @wqe. Returns -EPROTO if
 * the response does not fit the request, -EACCES if a key denies access,
 * -EAGAIN for a page that is not present, or -ENODATA if the source aborted the
 * payload.
 */
static int place_response(struct srn_qp *qp, struct srn_wqe *wqe,
			  const struct srn_burst *burst, struct srn_page_fault *page_fault,
			  struct srn_error_info *errinfo)
{
	struct srn_sg_list sgl = srn_wqe_sg_list(qp, wqe, page_fault);
	u32 done = srn_psn_diff(burst->header.psn, wqe->first_psn);
	bool atomic = burst->header.operation == SRN_ATOMIC_ACK;
	bool read = wqe->send.opcode == SRN_OP_READ;
	bool last = done + burst->packets == wqe->packets;
	u32 mtu = qp->attr.mtu;
	int err;

	if (!srn_wqe_is_read(wqe) || atomic == read)
		return srn_set_error(errinfo, -EPROTO, SRN_REASON_RESPONSE_INVALID,
				     "the peer answered psn %#x with %s",
				     burst->header.psn, srn_header_name(&burst->header));
	if (!atomic &&
	    (burst->packets > wqe->packets - done || !srn_burst_fits_mtu(burst, mtu) ||
	     burst->length != min(wqe->length - done * mtu, burst->packets * mtu)))
		return srn_set_error(errinfo, -EPROTO, SRN_REASON_RESPONSE_INVALID,
				     "%u response packets at psn %#x hold %u bytes; the path MTU is %u",
				     burst->packets, burst->header.psn, burst->length, mtu);

	if (unlikely(wqe->checked) && last)
		srn_sanitize_last_burst(wqe->checked, &sgl);
	srn_timing_begin_response(qp, wqe, !done);
	sgl.hold = srn_timing_hold(qp->requester.held);
	if (atomic)
		err = place_original(&sgl, burst->header.operand, wqe->length, errinfo);
	else if (wqe->scatters)
		err = srn_scatter_to_cqe(qp, &sgl, burst, &wqe->sges[wqe->send.num_sge], errinfo);
	else
		err = srn_memory_place(&sgl, done * mtu, burst, last, &qp->requester.split_word,
				       errinfo);
	srn_timing_end_response(qp, last);
	if (read && last && !err)
		srn_qp_count(qp, SRN_RECEIVED_READ_RESPONSES);
	return err;
}

static void receive_data(struct srn_qp *qp, struct srn_burst *burst)
{
	struct srn_requester *req = &qp->requester;
	s32 known = srn_psn_diff(req->acked, burst->header.psn);
	struct srn_error_info errinfo __uninitialized;
	struct srn_page_fault page_fault;
	int err;

	if (known > 0 && srn_burst_trim(burst, known))
		return;
	if (!acknowledge(qp, burst->header.psn))
		return;

	err = place_response(qp, srn_send_queue_find(qp, req->acked), burst, &page_fault,
			     &errinfo);
	err = srn_odp_fault_handle(qp, err, &page_fault, SRN_REQUESTER_WAITS, &errinfo);
	if (!err) {
		progress(qp, srn_burst_end(burst));
	} else if (err == -EAGAIN) {
		/*
		 * No packet was lost, so repeating the request does not count
		 * as a retry.
		 */
		req->retrying = true;
		srn_requester_rewind(qp);
	} else if (err != -ENODATA) {
		give_up(qp, err == -EPROTO ? IB_WC_BAD_RESP_ERR :
					     IB_WC_LOC_PROT_ERR, &errinfo);
	}
}

/*
 * Whether @burst ends at a PSN that was sent and is not yet acknowledged. If
 * so, the send queue is sure to hold a WQE with that PSN.
 */
static bool awaited(const struct srn_requester *req, const struct srn_burst *burst)
{
	u32 in_flight = srn_psn_diff(req->sent, req->acked);
	s32 covered = srn_psn_diff(srn_burst_end(burst), req->acked);

	return !req->flushing && covered > 0 && covered <= in_flight;
}

void srn_requester_receive(struct srn_qp *qp, struct srn_burst *burst)
{
	struct srn_requester *req = &qp->requester;

	lockdep_assert_held(&qp->lock);
	if (!awaited(req, burst))
		srn_report(qp->sdev, SRN_REASON_RESPONSE_STALE,
			   "qp %#x dropped %s psn %#x: it waits for %d packets from %#x",
			   qp->qpn, srn_header_name(&burst->header),
			   burst->header.psn, srn_psn_diff(req->sent, req->acked),
			   req->acked);
	else if (burst->header.operation == SRN_ACK)
		receive_ack(qp, &burst->header);
	else
		receive_data(qp, burst);
}
