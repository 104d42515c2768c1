// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks the PSNs of a connected QP's incoming requests, and handles failed requests. */
#include <linux/sched/mm.h>

#include "compat/compat.h"
#include "device/log.h"
#include "net/backlog.h"
#include "transport/transport.h"

#define SRN_MAX_BACKLOG_PER_CONTEXT	SZ_32M
#define SRN_MAX_OVERDRAFT		SZ_32M

static void report_refused_request(struct srn_qp *qp, const struct srn_header *request,
				   const struct srn_error_info *errinfo)
{
	srn_report(qp->sdev, errinfo->reason, "qp %#x refused %s psn %#x: %s",
		   qp->qpn, srn_header_name(request), request->psn,
		   errinfo->text);
}

static void fail_for_request(struct srn_qp *qp, const struct srn_header *request,
			     enum srn_verdict verdict, const struct srn_error_info *errinfo)
{
	bool access_error = verdict == SRN_ACCESS_ERROR;
	struct srn_error_wqe error_wqe = {
		.side = SRN_ERROR_IN_REQUEST,
		.status = access_error ? IB_WC_REM_ACCESS_ERR : IB_WC_REM_INV_REQ_ERR,
		.operation = srn_header_name(request),
		.psn = request->psn,
	};

	if (request->operation != SRN_SEND && request->flags & SRN_FIRST)
		error_wqe.remote = (struct srn_sge) {
			request->address, request->length, request->key,
		};
	srn_qp_note_error(qp, &error_wqe, errinfo);
	srn_qp_fail_with(qp, access_error ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_REQ_ERR);
}

static u8 syndrome_for(const struct srn_qp *qp, enum srn_verdict verdict)
{
	switch (verdict) {
	case SRN_NOT_READY:
		return SRN_KIND_RNR | qp->attr.min_rnr_timer;
	case SRN_ACCESS_ERROR:
	case SRN_RECEIVE_ACCESS_ERROR:
		return SRN_NAK_ACCESS;
	case SRN_BAD_RECEIVE:
		return SRN_NAK_OPERATION;
	default:
		return SRN_NAK_INVALID;
	}
}

static void count_refusal(struct srn_qp *qp, const struct srn_header *request,
			  enum srn_verdict verdict, enum srn_reason reason)
{
	u32 key_reason = reason - SRN_REASON_KEY_UNKNOWN;

	if (verdict == SRN_NOT_READY && reason != SRN_REASON_ODP_PENDING)
		srn_qp_count(qp, SRN_OUT_OF_BUFFER);
	if (verdict == SRN_INVALID && qp->service != SRN_SERVICE_UD)
		srn_qp_count(qp, SRN_INVALID_REQUESTS);
	if (reason == SRN_REASON_ATOMIC_MISALIGNED)
		srn_qp_count(qp, SRN_MISALIGNED_ATOMICS);
	if (reason == SRN_REASON_TOO_MANY_READS)
		srn_qp_count(qp, SRN_EXCESS_READS);
	if (verdict != SRN_ACCESS_ERROR && verdict != SRN_RECEIVE_ACCESS_ERROR)
		return;
	srn_qp_count(qp, SRN_ACCESS_ERRORS);
	if (key_reason < SRN_KEY_REASONS)
		srn_qp_count(qp, (request->operation == SRN_READ ? SRN_FIRST_REFUSED_READ :
								   SRN_FIRST_REFUSED_WRITE) +
				 key_reason);
}

struct srn_arrival srn_responder_arrival(const struct srn_qp *qp, const struct srn_burst *burst)
{
	bool connected = qp->service != SRN_SERVICE_UD;

	return (struct srn_arrival) {
		.request = &burst->header,
		.source = connected ? &qp->attr.address.dgid : &burst->net_header.source,
		.source_qpn = connected ? qp->attr.dest_qpn : burst->header.source_qpn,
	};
}

void srn_responder_refuse(struct srn_qp *qp, const struct srn_burst *burst,
			  enum srn_verdict verdict,
			  const struct srn_error_info *errinfo)
{
	const struct srn_header *request = &burst->header;
	struct srn_responder *resp = &qp->responder;

	lockdep_assert_held(&qp->lock);
	count_refusal(qp, request, verdict, errinfo->reason);
	if (verdict < SRN_TOO_LONG)
		report_refused_request(qp, request, errinfo);
	if (qp->checked) {
		struct srn_arrival arrival = srn_responder_arrival(qp, burst);

		srn_sanitize_refusal(qp->checked, &arrival, errinfo);
	}

	/* UC and UD drop the message. They send no NAK, and do not fail the QP here. */
	if (!srn_qp_is_reliable(qp)) {
		resp->operation = 0;
		return;
	}

	resp->nak_sent = true;
	srn_responder_acknowledge(qp, syndrome_for(qp, verdict), request->psn);
	if (verdict == SRN_ACCESS_ERROR || verdict == SRN_INVALID)
		fail_for_request(qp, request, verdict, errinfo);
}

/*
 * Adds @change to the backlog totals, and returns whether the user context is
 * within its limit. An XRC target has no user context, but its backlog is at
 * most one window of packets.
 */
static bool count_backlog_bytes(struct srn_qp *qp, int change)
{
	atomic_add(change, &qp->sdev->backlog_bytes);
	return !qp->context ||
	       atomic_add_return(change, &qp->context->backlog_bytes) <=
	       SRN_MAX_BACKLOG_PER_CONTEXT;
}

/*
 * A cgroup that is full of page cache refuses every charge that cannot reclaim.
 * GFP_ATOMIC may exceed the cgroup's limit, so it is used only while the
 * device's total backlog is small.
 */
static struct srn_backlog_entry *copy_charged(struct srn_qp *qp, const struct srn_burst *burst,
					      struct srn_error_info *errinfo)
{
	bool may_overdraw = atomic_read(&qp->sdev->backlog_bytes) <= SRN_MAX_OVERDRAFT;
	struct mem_cgroup *old = set_active_memcg(qp->memcg);
	struct srn_backlog_entry *entry;

	entry = srn_backlog_copy(burst, (may_overdraw ? GFP_ATOMIC : GFP_NOWAIT) | __GFP_ACCOUNT,
				 errinfo);
	set_active_memcg(old);
	return entry;
}

struct srn_backlog_entry *srn_responder_enqueue(struct srn_qp *qp, const struct srn_burst *burst,
						struct list_head *after,
						struct srn_error_info *errinfo)
{
	struct srn_backlog_entry *entry;

	lockdep_assert_held(&qp->lock);
	if (count_backlog_bytes(qp, srn_backlog_size(burst)))
		entry = copy_charged(qp, burst, errinfo);
	else
		entry = ERR_PTR(srn_set_error(errinfo, -ENOMEM, SRN_REASON_HOLD_FULL,
					      "the QP's context already holds %u MiB of packets",
					      SRN_MAX_BACKLOG_PER_CONTEXT / SZ_1M));
	if (IS_ERR(entry)) {
		count_backlog_bytes(qp, -srn_backlog_size(burst));
		return entry;
	}
	list_add(&entry->link, after);
	qp->responder.backlog_length++;
	return entry;
}

void srn_responder_dequeue(struct srn_qp *qp, struct srn_backlog_entry *entry)
{
	lockdep_assert_held(&qp->lock);
	count_backlog_bytes(qp, -srn_backlog_size(&entry->burst));
	list_del(&entry->link);
	kfree(entry);
	qp->responder.backlog_length--;
}

void srn_responder_purge(struct srn_qp *qp)
{
	struct srn_backlog_entry *entry, *later;

	list_for_each_entry_safe(entry, later, &qp->responder.backlog, link)
		srn_responder_dequeue(qp, entry);
}

void srn_responder_nak_sequence(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;

	resp->nak_sent = true;
	resp->gap_end = srn_psn_add(resp->psn, srn_reorder_gap(qp));
	srn_responder_acknowledge(qp, SRN_NAK_SEQUENCE, resp->psn);
}

static void out_of_sequence(struct srn_qp *qp, const struct srn_header *request)
{
	srn_qp_count(qp, SRN_EARLY_REQUESTS);
	srn_report(qp->sdev, SRN_REASON_OUT_OF_SEQUENCE,
		   "qp %#x got %s psn %#x too early: it expects %#x", qp->qpn,
		   srn_header_name(request), request->psn, qp->responder.psn);
}

/*
 * Responds to a duplicate request (IBA 9.7.5.1.4). Only a READ is executed
 * again. An atomic gets its saved result, and a SEND or WRITE gets an ACK.
 */
static void duplicate(struct srn_qp *qp, const struct srn_burst *burst)
{
	const struct srn_header *request = &burst->header;

	srn_qp_count(qp, SRN_DUPLICATES);
	srn_report(qp->sdev, SRN_REASON_DUPLICATE,
		   "qp %#x has had %s psn %#x: it expects %#x", qp->qpn,
		   srn_header_name(request), request->psn, qp->responder.psn);

	if (request->operation != SRN_SEND && request->operation != SRN_WRITE)
		srn_resource_replay(qp, request);
	else if (!qp->responder.ack_due)
		srn_responder_acknowledge_duplicate(qp, burst);
}

/*
 * sequence_reliable() and sequence_unreliable() return whether what is left of
 * @burst is to be executed. A reliable QP sends one NAK for a PSN gap, and no
 * other until the expected PSN arrives (IBA 9.7.4.1.2).
 */
static bool sequence_reliable(struct srn_qp *qp, struct srn_burst *burst)
{
	struct srn_responder *resp = &qp->responder;
	s32 behind = srn_psn_diff(resp->psn, burst->header.psn);

	if (behind < 0) {
		out_of_sequence(qp, &burst->header);
		if (srn_qp_is_selective(qp))
			srn_reorder_enqueue(qp, burst);
		if (!resp->nak_sent)
			srn_responder_nak_sequence(qp);
		return false;
	}
	if (behind >= burst->packets) {
		duplicate(qp, burst);
		return false;
	}
	return !behind || !srn_burst_trim(burst, behind);
}

static bool sequence_unreliable(struct srn_qp *qp, const struct srn_burst *burst)
{
	struct srn_responder *resp = &qp->responder;

	if (burst->header.flags & SRN_FIRST) {
		resp->operation = 0;
		resp->psn = burst->header.psn;
	} else if (!resp->operation || burst->header.psn != resp->psn) {
		out_of_sequence(qp, &burst->header);
		resp->operation = 0;
		return false;
	}
	return true;
}

bool srn_responder_execute(struct srn_qp *qp, const struct srn_burst *burst)
{
	bool waited = qp->odp_fault.waiters & SRN_PEER_WAITS;
	struct srn_error_info errinfo __uninitialized;
	enum srn_verdict verdict;

	srn_timing_begin_request(qp, burst);
	verdict = srn_execute(qp, burst, &errinfo);
	srn_timing_end_request(qp, burst);

	/*
	 * The RNR NAK for a page that is not present is delayed until the page
	 * fault is resolved, so that one retry is enough. If the peer times out
	 * and resends the burst before then, the peer gets an RNR NAK at once.
	 */
	if (verdict == SRN_PAGE_FAULT && waited)
		verdict = srn_set_error(&errinfo, SRN_NOT_READY, SRN_REASON_ODP_PENDING,
					"a page fault is still being served");
	if (verdict != SRN_PAGE_FAULT && verdict != SRN_SOURCE_ABORTED)
		qp->odp_fault.waiters &= ~SRN_PEER_WAITS;

	if (verdict == SRN_DONE || verdict == SRN_PAGE_FAULT)
		qp->responder.nak_sent = verdict == SRN_PAGE_FAULT;
	else if (verdict != SRN_SOURCE_ABORTED)
		srn_responder_refuse(qp, burst, verdict, &errinfo);
	return verdict == SRN_DONE;
}

void srn_responder_receive(struct srn_qp *qp, struct srn_burst *burst)
{
	struct srn_responder *resp = &qp->responder;
	bool reliable = srn_qp_is_reliable(qp);

	lockdep_assert_held(&qp->lock);
	if (qp->state == IB_QPS_RTR && !resp->established)
		srn_qp_raise(qp, IB_EVENT_COMM_EST);
	resp->established = true;
	/*
	 * Stop coalescing ACKs when requests flow both ways. The peer may react
	 * to any WRITE and then destroy its QP, before an ACK has been
	 * solicited.
	 */
	WRITE_ONCE(qp->requester.unsignaled_count, 0);

	if (reliable ? !sequence_reliable(qp, burst) : !sequence_unreliable(qp, burst))
		return;

	if (srn_responder_execute(qp, burst))
		srn_reorder_release(qp);
}

void srn_responder_restart(struct srn_qp *qp, u32 psn)
{
	struct srn_responder *resp = &qp->responder;

	lockdep_assert_held(&qp->lock);
	srn_timing_release(qp, &resp->held);
	qp->odp_fault.waiters &= ~SRN_PEER_WAITS;
	resp->psn = psn;
	resp->nak_sent = false;
	resp->operation = 0;
	resp->offered = false;
	resp->respond_at = 0;
	resp->ack_due = false;
	resp->resources_due = 0;
	memset(resp->resources, 0, sizeof(resp->resources));
}

void srn_responder_reset(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_sge *sges = resp->recv.sges;
	struct srn_srq *srq;

	lockdep_assert_held(&qp->lock);
	srn_timing_release(qp, &resp->held);
	/* An SRQ gets its WQE slot back only through a completion. */
	if (resp->has_recv_wqe && (qp->srq || qp->xrcd))
		srn_receive_fail(qp, IB_WC_WR_FLUSH_ERR);
	srn_responder_purge(qp);

	srq = resp->srq;
	memset(resp, 0, sizeof(*resp));
	INIT_LIST_HEAD(&resp->backlog);
	resp->recv.sges = sges;
	resp->srq = srq;
}
