// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The responder's half of selective retransmission. Requests that arrive
 * beyond a gap are held, in PSN order, and the sequence NAK carries the gap's
 * length in its MSN field, so that only the gap is sent again.
 */
#include "device/log.h"
#include "net/backlog.h"
#include "transport/transport.h"

static struct srn_held *first_held(struct srn_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	return list_first_entry_or_null(&qp->responder.held, struct srn_held, link);
}

u32 srn_reorder_gap(struct srn_qp *qp)
{
	struct srn_held *held = first_held(qp);

	return held ? max(srn_psn_diff(held->run.header.psn, qp->responder.psn), 0) : 0;
}

void srn_reorder_hold(struct srn_qp *qp, const struct srn_run *run)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_held *before, *held;
	struct srn_cause cause;

	/* After an RNR NAK, the requester sends everything again anyway. */
	if (resp->nak_sent && !first_held(qp))
		return;
	if (srn_psn_diff(srn_run_end(run), resp->psn) > SRN_WINDOW)
		return;

	/* Most arrivals belong at the end. One that overlaps is a duplicate. */
	list_for_each_entry_reverse(before, &resp->held, link) {
		if (srn_psn_diff(srn_run_end(&before->run), run->header.psn) <= 0)
			break;
		if (srn_psn_diff(before->run.header.psn, srn_run_end(run)) < 0)
			return;
	}

	held = srn_responder_keep(qp, run, &before->link, &cause);
	if (IS_ERR(held) && PTR_ERR(held) != -ENODATA)
		srn_report(qp->adapter, cause.reason, "qp %#x cannot hold psn %#x: %s",
			   qp->qpn, run->header.psn, cause.text);
}

/* Returns false if the request has failed or has to come again. */
static bool execute_held(struct srn_qp *qp, struct srn_held *held)
{
	struct srn_run run = srn_held_run(held);
	u32 behind = srn_psn_diff(qp->responder.psn, run.header.psn);

	if (behind && behind < run.packets)
		srn_run_trim(&run, behind);
	return run.header.psn != qp->responder.psn || srn_responder_execute(qp, &run);
}

void srn_reorder_release(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_held *held;

	while ((held = first_held(qp)) && !srn_reorder_gap(qp)) {
		/* An XRC target lets go of one SRQ before it takes another. */
		if (qp->xrcd && resp->srq && held->run.header.srqn != resp->srqn) {
			srn_qp_relock(qp);
			continue;
		}
		if (qp->state == IB_QPS_ERR || qp->state == IB_QPS_RESET ||
		    !execute_held(qp, held))
			return srn_responder_forget_all(qp);
		srn_responder_forget(qp, held);
	}

	/* No packet may come to show the next gap: the window can be full. */
	if (held && srn_psn_diff(resp->psn, resp->gap_end) >= 0)
		srn_responder_ask_again(qp);
}
