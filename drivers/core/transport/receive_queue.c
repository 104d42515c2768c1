// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP's receives, whether from its own queue, an SRQ or an XRC SRQ. */
#include "device/log.h"
#include "transport/transport.h"

#define SRN_MAX_POLL_JIFFIES (HZ / 4U)

/*
 * Sets ->srq. A QP keeps no hold on an XRC SRQ between packets, or a peer that
 * stops in mid-message could keep its owner from destroying it.
 */
bool srn_receive_use_srq(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_srq *srq;

	lockdep_assert_held(&qp->lock);
	if (resp->srq)
		return true;

	if (qp->srq) {
		resp->srq = srn_handle_get(qp->srq->handle);
	} else if (qp->xrcd) {
		srq = srn_table_get(&qp->adapter->srqs, resp->srqn);
		if (srq && srq->xrcd == qp->xrcd)
			resp->srq = srq;
		else if (srq)
			srn_handle_put(srq->handle);
	}
	return resp->srq;
}

/* For the keys in a peer's request. An XRC target borrows its SRQ's PD. */
struct srn_accessor srn_responder_accessor(struct srn_qp *qp)
{
	return srn_qp_accessor(qp, qp->xrcd ? qp->responder.srq->pd :
					      qp->pd);
}

static int take(struct srn_qp *qp, struct srn_cause *cause)
{
	struct srn_responder *resp = &qp->responder;
	u64 capacity = 0;
	int err;
	u32 i;

	err = srn_receive_use_srq(qp) ?
	      srn_srq_take(resp->srq, &resp->recv, cause) :
	      qp->wq->ops->take_recv(qp->wq, &resp->recv, cause);
	if (err)
		return err;

	for (i = 0; i < resp->recv.segment_count; i++)
		capacity += resp->recv.segments[i].length;
	resp->capacity = min(capacity, qp->service == SRN_SERVICE_UD ?
			     SRN_MAX_MESSAGE : qp->adapter->caps->max_message);
	resp->holding = true;
	resp->taken++;
	return 0;
}

enum srn_verdict srn_receive_claim(struct srn_qp *qp, const struct srn_header *request,
				   struct srn_cause *cause)
{
	int err;

	if (qp->responder.holding)
		return SRN_DONE;
	if (request && srn_has_rules(qp->adapter) &&
	    srn_inject_rnr(qp, request, cause))
		return SRN_NOT_READY;
	err = take(qp, cause);

	if (err == -EAGAIN)
		return srn_blame(cause, SRN_NOT_READY, SRN_REASON_NO_RECEIVE,
				 "no receive is posted");
	if (err) {
		srn_qp_corrupt(qp, cause);
		return SRN_BAD_RECEIVE;
	}
	return SRN_DONE;
}

static void complete_receive(struct srn_qp *qp, struct srn_completion *wc)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_srq *srq = srn_receive_use_srq(qp) ? resp->srq : NULL;

	resp->holding = false;
	/* The receive went away with its XRC SRQ. */
	if (qp->xrcd && !srq)
		return;

	wc->cookie = resp->recv.cookie;
	wc->receive = true;
	srn_qp_complete(qp, qp->xrcd ? srq->cq : qp->recv_cq, wc,
			srq ? srq->ring : NULL);
}

void srn_receive_complete(struct srn_qp *qp, const struct srn_header *header,
			  struct srn_completion *wc)
{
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
	complete_receive(qp, wc);
}

void srn_receive_fail(struct srn_qp *qp, enum ib_wc_status status)
{
	struct srn_completion wc = { .status = status };

	srn_qp_fail(qp);
	complete_receive(qp, &wc);
}

void srn_receive_blame(struct srn_qp *qp, enum ib_wc_status status,
		       const struct srn_cause *cause)
{
	const struct srn_responder *resp = &qp->responder;
	struct srn_culprit culprit = {
		SRN_ERROR_IN_RECEIVE, status, "RECV", resp->recv.index, resp->psn,
		{ .length = resp->capacity },
	};

	srn_qp_note_error(qp, &culprit, cause);
	srn_report(qp->adapter, cause->reason, "qp %#x receive wqe %u: %s: %s",
		   qp->qpn, qp->responder.recv.index,
		   ib_wc_status_msg(status), cause->text);
	srn_receive_fail(qp, status);
}

enum srn_verdict srn_receive_fill(struct srn_qp *qp, const struct srn_run *run,
				  const void *prefix, u32 offset,
				  struct srn_cause *cause)
{
	struct srn_responder *resp = &qp->responder;
	bool shared = srn_receive_use_srq(qp);
	struct srn_miss miss;
	struct srn_buffers buffers = {
		.who = srn_qp_accessor(qp, shared ? resp->srq->pd : qp->pd),
		.segments = resp->recv.segments,
		.count = resp->recv.segment_count,
		.access = IB_ACCESS_LOCAL_WRITE,
		.no_paging = srn_fault_forbidden(qp, shared),
		.oversized = true,
		.miss = &miss,
	};
	int err = 0;

	if (offset + run->length > resp->capacity) {
		srn_blame(cause, 0, SRN_REASON_RECEIVE_TOO_SHORT,
			  "the buffer has %u bytes, the message has %s%u",
			  resp->capacity,
			  run->header.flags & SRN_LAST ? "" : "more than ",
			  offset + run->length);
		srn_receive_blame(qp, IB_WC_LOC_LEN_ERR, cause);
		return SRN_TOO_LONG;
	}

	if (prefix)
		err = srn_memory_put(&buffers, prefix, offset, cause);
	err = err ?: srn_memory_place(&buffers, offset, run, run->header.flags & SRN_LAST,
				      &resp->split_word, cause);
	err = srn_fault_handle(qp, err, &miss, qp->service == SRN_SERVICE_UD ?
			       SRN_RESPONDER_WAITS : SRN_PEER_WAITS, cause);
	if (err == -EAGAIN)
		return SRN_COLD;
	if (err == -EACCES) {
		srn_receive_blame(qp, IB_WC_LOC_PROT_ERR, cause);
		return SRN_BAD_RECEIVE;
	}
	return err ? SRN_LOST : SRN_DONE;
}

/* Posts that ring no doorbell are looked for, ever less often. */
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
	struct srn_cause cause;

	lockdep_assert_held(&qp->lock);
	if (resp->holding || (own_queue && !take(qp, &cause))) {
		srn_receive_fail(qp, IB_WC_WR_FLUSH_ERR);
		resp->poll_jiffies = 0;
		return SRN_MIN_COST;
	}

	srn_responder_forget_all(qp);
	if (qp->srq && !resp->last_wqe_reached)
		srn_qp_raise(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	resp->last_wqe_reached = true;
	if (own_queue && qp->wq->ops->silent_receives)
		watch_for_receives(qp);
	return 0;
}
