// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Keeps the requests of a connected QP in sequence, and settles failed ones. */
#include <linux/sched/mm.h>

#include "compat/compat.h"
#include "device/log.h"
#include "net/backlog.h"
#include "transport/transport.h"

#define SRN_MAX_HELD_PER_CONTEXT	SZ_32M
#define SRN_MAX_OVERDRAFT		SZ_32M

static void report(struct srn_qp *qp, const struct srn_header *request,
		   const struct srn_cause *cause)
{
	srn_report(qp->adapter, cause->reason, "qp %#x refused %s psn %#x: %s",
		   qp->qpn, srn_header_name(request), request->psn,
		   cause->text);
}

static void fail(struct srn_qp *qp, const struct srn_header *request,
		 enum srn_verdict verdict, const struct srn_cause *cause)
{
	bool denied = verdict == SRN_DENIED;
	struct srn_culprit culprit = {
		.side = SRN_ERROR_IN_REQUEST,
		.status = denied ? IB_WC_REM_ACCESS_ERR : IB_WC_REM_INV_REQ_ERR,
		.operation = srn_header_name(request),
		.psn = request->psn,
	};

	if (request->operation != SRN_SEND && request->flags & SRN_FIRST)
		culprit.remote = (struct srn_segment) {
			request->address, request->length, request->key,
		};
	srn_qp_note_error(qp, &culprit, cause);
	srn_qp_fail_with(qp, denied ? IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_REQ_ERR);
}

static u8 syndrome_for(const struct srn_qp *qp, enum srn_verdict verdict)
{
	switch (verdict) {
	case SRN_NOT_READY:
		return SRN_KIND_RNR | qp->attr.min_rnr_timer;
	case SRN_DENIED:
	case SRN_RECEIVE_DENIED:
		return SRN_NAK_ACCESS;
	case SRN_BAD_RECEIVE:
		return SRN_NAK_OPERATION;
	default:
		return SRN_NAK_INVALID;
	}
}

void srn_responder_refuse(struct srn_qp *qp, const struct srn_header *request,
			  enum srn_verdict verdict,
			  const struct srn_cause *cause)
{
	struct srn_responder *resp = &qp->responder;

	lockdep_assert_held(&qp->lock);
	if (verdict < SRN_TOO_LONG)
		report(qp, request, cause);

	/* An unreliable service forgets the message and keeps the QP. */
	if (!srn_qp_is_reliable(qp)) {
		resp->operation = 0;
		return;
	}

	resp->nak_sent = true;
	srn_reply_acknowledge(qp, syndrome_for(qp, verdict), request->psn);
	if (verdict == SRN_DENIED || verdict == SRN_INVALID)
		fail(qp, request, verdict, cause);
}

/* An XRC target has no context, and holds at most a window of packets. */
static bool count_held_bytes(struct srn_qp *qp, int change)
{
	atomic_add(change, &qp->adapter->held_bytes);
	return !qp->context ||
	       atomic_add_return(change, &qp->context->held_bytes) <= SRN_MAX_HELD_PER_CONTEXT;
}

/*
 * A cgroup that is full of page cache refuses every charge that cannot reclaim.
 * GFP_ATOMIC may overdraw it, which is allowed only while little is held.
 */
static struct srn_held *copy_charged(struct srn_qp *qp, const struct srn_run *run,
				     struct srn_cause *cause)
{
	bool may_overdraw = atomic_read(&qp->adapter->held_bytes) <= SRN_MAX_OVERDRAFT;
	struct mem_cgroup *old = set_active_memcg(qp->memcg);
	struct srn_held *held;

	held = srn_hold(run, (may_overdraw ? GFP_ATOMIC : GFP_NOWAIT) | __GFP_ACCOUNT, cause);
	set_active_memcg(old);
	return held;
}

struct srn_held *srn_responder_keep(struct srn_qp *qp, const struct srn_run *run,
				    struct list_head *after, struct srn_cause *cause)
{
	struct srn_held *held;

	lockdep_assert_held(&qp->lock);
	if (count_held_bytes(qp, srn_held_size(run)))
		held = copy_charged(qp, run, cause);
	else
		held = ERR_PTR(srn_blame(cause, -ENOMEM, SRN_REASON_HOLD_FULL,
					 "the QP's context already holds %u MiB of packets",
					 SRN_MAX_HELD_PER_CONTEXT / SZ_1M));
	if (IS_ERR(held)) {
		count_held_bytes(qp, -srn_held_size(run));
		return held;
	}
	list_add(&held->link, after);
	qp->responder.held_count++;
	return held;
}

void srn_responder_forget(struct srn_qp *qp, struct srn_held *held)
{
	lockdep_assert_held(&qp->lock);
	count_held_bytes(qp, -srn_held_size(&held->run));
	list_del(&held->link);
	kfree(held);
	qp->responder.held_count--;
}

void srn_responder_forget_all(struct srn_qp *qp)
{
	struct srn_held *held, *later;

	list_for_each_entry_safe(held, later, &qp->responder.held, link)
		srn_responder_forget(qp, held);
}

void srn_responder_ask_again(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;

	resp->nak_sent = true;
	resp->gap_end = srn_psn_add(resp->psn, srn_reorder_gap(qp));
	srn_reply_acknowledge(qp, SRN_NAK_SEQUENCE, resp->psn);
}

static void out_of_sequence(struct srn_qp *qp, const struct srn_header *request)
{
	srn_report(qp->adapter, SRN_REASON_OUT_OF_SEQUENCE,
		   "qp %#x got %s psn %#x too early: it expects %#x", qp->qpn,
		   srn_header_name(request), request->psn, qp->responder.psn);
}

/* Answers again, and executes nothing twice but a READ. */
static void duplicate(struct srn_qp *qp, const struct srn_run *run)
{
	const struct srn_header *request = &run->header;

	srn_report(qp->adapter, SRN_REASON_DUPLICATE,
		   "qp %#x has had %s psn %#x: it expects %#x", qp->qpn,
		   srn_header_name(request), request->psn, qp->responder.psn);

	if (request->operation != SRN_SEND && request->operation != SRN_WRITE)
		srn_reply_repeat(qp, request);
	else if (!qp->responder.ack_due)
		srn_reply_acknowledge(qp, SRN_SYNDROME_ACK, srn_psn_add(qp->responder.psn, -1));
}

/* These two return whether what is left of @run is to be executed. */
static bool sequence_reliable(struct srn_qp *qp, struct srn_run *run)
{
	struct srn_responder *resp = &qp->responder;
	s32 behind = srn_psn_diff(resp->psn, run->header.psn);

	if (behind < 0) {
		out_of_sequence(qp, &run->header);
		if (srn_qp_is_selective(qp))
			srn_reorder_hold(qp, run);
		if (!resp->nak_sent)
			srn_responder_ask_again(qp);
		return false;
	}
	if (behind >= run->packets) {
		duplicate(qp, run);
		return false;
	}
	return !behind || !srn_run_trim(run, behind);
}

static bool sequence_unreliable(struct srn_qp *qp, const struct srn_run *run)
{
	struct srn_responder *resp = &qp->responder;

	if (run->header.flags & SRN_FIRST) {
		resp->operation = 0;
		resp->psn = run->header.psn;
	} else if (!resp->operation || run->header.psn != resp->psn) {
		out_of_sequence(qp, &run->header);
		resp->operation = 0;
		return false;
	}
	return true;
}

bool srn_responder_execute(struct srn_qp *qp, const struct srn_run *run)
{
	bool waited = qp->fault.waiters & SRN_PEER_WAITS;
	struct srn_cause cause __uninitialized;
	enum srn_verdict verdict = srn_execute(qp, run, &cause);

	/*
	 * The RNR NAK for a cold page waits until the fault is over, so that one
	 * retry is enough, unless the peer has timed out and sent the run again.
	 */
	if (verdict == SRN_COLD && waited)
		verdict = srn_blame(&cause, SRN_NOT_READY, SRN_REASON_ODP_PENDING,
				    "a page fault is still being served");
	if (verdict != SRN_COLD && verdict != SRN_LOST)
		qp->fault.waiters &= ~SRN_PEER_WAITS;

	if (verdict == SRN_DONE || verdict == SRN_COLD)
		qp->responder.nak_sent = verdict == SRN_COLD;
	else if (verdict != SRN_LOST)
		srn_responder_refuse(qp, &run->header, verdict, &cause);
	return verdict == SRN_DONE;
}

void srn_responder_receive(struct srn_qp *qp, struct srn_run *run)
{
	struct srn_responder *resp = &qp->responder;
	bool reliable = srn_qp_is_reliable(qp);

	lockdep_assert_held(&qp->lock);
	if (qp->state == IB_QPS_RTR && !resp->established)
		srn_qp_raise(qp, IB_EVENT_COMM_EST);
	resp->established = true;
	/* In a dialogue, the peer may act on any WRITE, and leave. */
	WRITE_ONCE(qp->requester.streak, 0);

	if (reliable ? !sequence_reliable(qp, run) : !sequence_unreliable(qp, run))
		return;

	if (srn_responder_execute(qp, run))
		srn_reorder_release(qp);
}

void srn_responder_reset(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_segment *segments = resp->recv.segments;
	struct srn_srq *srq;

	lockdep_assert_held(&qp->lock);
	/* A shared queue gets its entry back only through a completion. */
	if (resp->holding && (qp->srq || qp->xrcd))
		srn_receive_fail(qp, IB_WC_WR_FLUSH_ERR);
	srn_responder_forget_all(qp);

	srq = resp->srq;
	memset(resp, 0, sizeof(*resp));
	INIT_LIST_HEAD(&resp->held);
	resp->recv.segments = segments;
	resp->srq = srq;
}
