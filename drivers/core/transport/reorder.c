// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The responder's half of selective retransmission, which is an extension to
 * the IBA transport. Requests that arrive after a gap wait in the backlog, in
 * PSN order. The sequence NAK carries the gap's length in its MSN field, so
 * that the requester resends only the gap.
 */
#include "device/log.h"
#include "net/backlog.h"
#include "transport/transport.h"

static struct srn_backlog_entry *first_in_backlog(struct srn_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	return list_first_entry_or_null(&qp->responder.backlog, struct srn_backlog_entry, link);
}

u32 srn_reorder_gap(struct srn_qp *qp)
{
	struct srn_backlog_entry *entry = first_in_backlog(qp);

	return entry ? max(srn_psn_diff(entry->burst.header.psn, qp->responder.psn), 0) : 0;
}

void srn_reorder_enqueue(struct srn_qp *qp, const struct srn_burst *burst)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_backlog_entry *before, *entry;
	struct srn_error_info errinfo;

	/* After an RNR NAK, the requester sends everything again anyway. */
	if (resp->nak_sent && !first_in_backlog(qp))
		return;
	if (srn_psn_diff(srn_burst_end(burst), resp->psn) > SRN_WINDOW)
		return;

	/*
	 * Most bursts belong at the tail. A burst that overlaps an entry is a
	 * duplicate.
	 */
	list_for_each_entry_reverse(before, &resp->backlog, link) {
		if (srn_psn_diff(srn_burst_end(&before->burst), burst->header.psn) <= 0)
			break;
		if (srn_psn_diff(before->burst.header.psn, srn_burst_end(burst)) < 0)
			return;
	}

	entry = srn_responder_enqueue(qp, burst, &before->link, &errinfo);
	if (IS_ERR(entry) && PTR_ERR(entry) != -ENODATA)
		srn_report(qp->sdev, errinfo.reason, "qp %#x cannot hold psn %#x: %s",
			   qp->qpn, burst->header.psn, errinfo.text);
}

/* Returns false if the request has failed or must be sent again. */
static bool execute_from_backlog(struct srn_qp *qp, struct srn_backlog_entry *entry)
{
	struct srn_burst burst = srn_backlog_burst(entry);
	u32 behind = srn_psn_diff(qp->responder.psn, burst.header.psn);

	if (behind && behind < burst.packets)
		srn_burst_trim(&burst, behind);
	return burst.header.psn != qp->responder.psn || srn_responder_execute(qp, &burst);
}

void srn_reorder_release(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_backlog_entry *entry;

	while ((entry = first_in_backlog(qp)) && !srn_reorder_gap(qp)) {
		/*
		 * An XRC target must drop its reference to one SRQ before it
		 * uses another.
		 */
		if (qp->xrcd && resp->srq && entry->burst.header.srqn != resp->srqn) {
			srn_qp_relock(qp);
			continue;
		}
		if (qp->state == IB_QPS_ERR || qp->state == IB_QPS_RESET ||
		    !execute_from_backlog(qp, entry))
			return srn_responder_purge(qp);
		srn_responder_dequeue(qp, entry);
	}

	/*
	 * NAK the next gap now. The requester's window may be full, and then no
	 * further packet would arrive to trigger the NAK.
	 */
	if (entry && srn_psn_diff(resp->psn, resp->gap_end) >= 0)
		srn_responder_nak_sequence(qp);
}
