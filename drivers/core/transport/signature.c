// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a QP does about the bad blocks that its requests have met in keys with a signature. */
#include "device/log.h"
#include "memory/signature.h"
#include "transport/transport.h"

static void write_signature_error(struct srn_qp *qp, const struct srn_signature_report *report)
{
	const struct srn_signature_error *error = &report->error;
	struct srn_completion wc = { .signature_error = error, .qpn = qp->qpn };
	struct srn_cq *cq = report->by_responder ? qp->recv_cq : qp->send_cq;

	srn_report(qp->sdev, SRN_REASON_SIGNATURE,
		   "qp %#x: key %#x: the block that ends at byte %llu %s has the integrity field %016llx, and needs %016llx",
		   qp->qpn, error->key, error->offset,
		   error->in_memory ? "in memory" : "on the wire", error->expected, error->actual);
	qp->requester.signature_failed |= !report->by_responder;
	/* An XRC target has no CQ of its own. If the CQ is broken, the next completion shows it. */
	if (cq && qp->state != IB_QPS_RESET) {
		srn_cq_write(cq, &wc, NULL, NULL);
		qp->completed = true;
	}
}

void srn_qp_write_signature_errors(struct srn_qp *qp)
{
	struct llist_node *reports = llist_reverse_order(llist_del_all(&qp->signature_reports));
	struct srn_signature_report *report, *later;

	lockdep_assert_held(&qp->lock);
	llist_for_each_entry_safe(report, later, reports, node) {
		write_signature_error(qp, report);
		kfree(report);
	}
}

/* In SQD the application may rewrite the WQEs from the fenced one on, so the copies must go. */
bool srn_signature_holds_fence(struct srn_qp *qp)
{
	struct srn_requester *req = &qp->requester;

	lockdep_assert_held(&qp->lock);
	if (req->reads || req->held)
		return true;
	srn_qp_report_signatures(qp);
	if (!req->signature_failed)
		return false;

	req->signature_failed = false;
	srn_send_queue_unfetch(qp);
	qp->attr.announce_drained = true;
	WRITE_ONCE(qp->state, IB_QPS_SQD);
	return true;
}
