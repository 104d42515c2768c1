// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP's failure: entering the error state, announcing it, and its context in dumps. */
#include "device/log.h"
#include "transport/transport.h"

static __le32 cq_number(const struct srn_cq *cq)
{
	return cpu_to_le32(cq ? cq->ref->id : 0);
}

static void describe_attributes(const struct srn_qp *qp, struct srn_dump_qp *to)
{
	const struct srn_qp_attr *attr = &qp->attr;

	to->type = qp->type == SRN_QPT_DCI ? SRN_DUMP_DCI :
		   qp->type == SRN_QPT_DCT ? SRN_DUMP_DCT : qp->type;
	to->timeout = attr->timeout;
	to->retry_count = attr->retry_count;
	to->rnr_retry = attr->rnr_retry;
	to->min_rnr_timer = attr->min_rnr_timer;
	to->max_rd_atomic = attr->max_rd_atomic;
	to->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	memcpy(to->peer_gid, &attr->address.dgid, sizeof(to->peer_gid));
	to->gid_index = attr->address.gid_index;
	to->dest_qpn = cpu_to_le32(attr->dest_qpn);
	to->path_mtu = cpu_to_le32(srn_qp_mtu(qp));
	to->access = cpu_to_le32(attr->access);
	to->qkey = cpu_to_le32(attr->qkey);
	to->pd = cpu_to_le32(qp->pd ? srn_pd_number(qp->pd) : 0);
	to->send_cq = cq_number(qp->send_cq);
	to->recv_cq = cq_number(qp->recv_cq);
	to->srq = cpu_to_le32(qp->srq ? qp->srq->ref->id : 0);
	to->max_send_wr = cpu_to_le32(qp->cap.max_send_wr);
	to->max_recv_wr = cpu_to_le32(qp->cap.max_recv_wr);
}

void srn_qp_describe(const struct srn_qp *qp, struct srn_dump_qp *to)
{
	const struct srn_requester *req = &qp->requester;

	lockdep_assert_held(&qp->lock);
	memset(to, 0, sizeof(*to));
	srn_describe_object(&to->object, SRN_OBJECT_QP, qp->qpn, &qp->owner);
	describe_attributes(qp, to);
	to->object.failed = cpu_to_le16(qp->failed);
	to->state = qp->state;
	to->retries_used = req->retries;
	to->rnr_retries_used = req->rnr_retries;
	to->reads_in_flight = req->reads;
	to->sends_taken = cpu_to_le32(req->taken);
	to->sends_completed = cpu_to_le32(req->taken - req->queued);
	to->recvs_taken = cpu_to_le32(qp->responder.taken);
	to->sq_psn = cpu_to_le32(req->assigned);
	to->next_psn = cpu_to_le32(req->next);
	to->unacked_psn = cpu_to_le32(req->acked);
	to->rq_psn = cpu_to_le32(qp->responder.psn);
	to->msn = cpu_to_le32(qp->responder.msn);
	if (qp->error) {
		srn_describe_reason(&to->object, qp->error->reason);
		to->error = qp->error->details;
	}
}

void srn_qp_note_error(struct srn_qp *qp, const struct srn_error_wqe *error_wqe,
		       const struct srn_error_info *errinfo)
{
	struct srn_dump_error *to;

	lockdep_assert_held(&qp->lock);
	if (qp->state == IB_QPS_ERR || qp->state == IB_QPS_RESET)
		return;
	qp->error = qp->error ?: srn_qp_alloc(qp, sizeof(*qp->error), GFP_ATOMIC);
	if (!qp->error)
		return;
	qp->error->reason = errinfo->reason;
	to = &qp->error->details;
	*to = (struct srn_dump_error) {
		.side = error_wqe->side,
		.status = error_wqe->status,
		.index = cpu_to_le32(error_wqe->index),
		.psn = cpu_to_le32(error_wqe->psn),
		.length = cpu_to_le32(error_wqe->remote.length),
		.address = cpu_to_le64(srn_public_address(error_wqe->remote.address)),
		.key = cpu_to_le32(error_wqe->remote.key),
	};
	strscpy(to->operation, error_wqe->operation ?: "", sizeof(to->operation));
	strscpy(to->text, errinfo->text, sizeof(to->text));
}

static noinline_for_stack void record_qp(struct srn_qp *qp)
{
	enum srn_reason reason = qp->error ? qp->error->reason : SRN_REASON_NO_MEMORY;
	struct srn_dump_qp context;

	srn_qp_describe(qp, &context);
	srn_failures_add(&qp->sdev->failures[SRN_OBJECT_QP], &context.object);
	if (qp->send_cq)
		srn_record_cq(qp->send_cq, reason);
	if (qp->recv_cq)
		srn_record_cq(qp->recv_cq, reason);
	/* An XRC target has an SRQ only while it executes a request. */
	if (qp->srq || qp->responder.srq)
		srn_record_srq(qp->responder.srq ?: qp->srq, reason);
}

static void enter_error(struct srn_qp *qp, u32 events)
{
	lockdep_assert_held(&qp->lock);
	if (qp->state == IB_QPS_ERR || qp->state == IB_QPS_RESET)
		return;
	WRITE_ONCE(qp->state, IB_QPS_ERR);
	qp->events_held = events;
	qp->failed = events & SRN_EVENT_FAILED;
	if (qp->failed)
		record_qp(qp);
	/*
	 * At least one of the two tasks is not running, and the worker must
	 * flush its queue.
	 */
	srn_qp_defer(qp);
}

void srn_qp_stop(struct srn_qp *qp)
{
	enter_error(qp, 0);
}

void srn_qp_fail(struct srn_qp *qp)
{
	enter_error(qp, SRN_EVENT_FAILED);
}

void srn_qp_fail_with(struct srn_qp *qp, enum ib_event_type event)
{
	enter_error(qp, SRN_EVENT_FAILED | BIT(event));
}

void srn_qp_release_events(struct srn_qp *qp)
{
	qp->events_due |= qp->events_held;
	qp->events_held = 0;
}

/*
 * Some providers flush both queues themselves once they learn of a failure, and
 * a later completion would corrupt their state. The failure is therefore
 * announced only after the last completion.
 */
void srn_qp_announce_failure(struct srn_qp *qp)
{
	if (!qp->responder.task.flushed || qp->requester.queued ||
	    (qp->wq && !qp->requester.task.flushed))
		return;
	if (qp->send_cq)
		srn_cq_terminate(qp->send_cq, qp->qpn, qp->wq, false);
	if (qp->recv_cq && !qp->dct)
		srn_cq_terminate(qp->recv_cq, qp->qpn, qp->wq, true);
	qp->completed = true;
	/*
	 * A CQ error that caused the failure must be raised before the QP's
	 * events. Another CPU may still be raising it, so the worker checks
	 * again.
	 */
	if (srn_cq_error_is_due(qp->send_cq) ||
	    srn_cq_error_is_due(qp->recv_cq))
		srn_qp_defer(qp);
	else
		srn_qp_release_events(qp);
}

void srn_qp_fatal(struct srn_qp *qp, const struct srn_error_info *errinfo)
{
	srn_qp_note_error(qp, &(struct srn_error_wqe) {}, errinfo);
	srn_qp_fail_with(qp, IB_EVENT_QP_FATAL);
}

void srn_qp_corrupt(struct srn_qp *qp, const struct srn_error_info *errinfo)
{
	if (qp->state != IB_QPS_ERR)
		srn_report(qp->sdev, errinfo->reason, "qp %#x: %s",
			   qp->qpn, errinfo->text);
	srn_qp_fatal(qp, errinfo);
}
