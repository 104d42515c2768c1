// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the transport does when an injection rule fires for a request. */
#include "device/log.h"
#include "inject/rule.h"
#include "transport/transport.h"

#define SRN_REQUEST_ACTIONS (BIT(SRN_DO_ERROR) | BIT(SRN_DO_DELAY_COMPLETION) | SRN_EVENT_ACTIONS)

static enum srn_trigger send_trigger(const struct srn_send *send)
{
	if (send->opcode <= SRN_OP_SEND_INV)
		return SRN_ON_SEND;
	if (send->opcode <= SRN_OP_WRITE_IMM)
		return SRN_ON_WRITE;
	if (send->opcode == SRN_OP_READ)
		return SRN_ON_READ;
	return send->opcode <= SRN_OP_FETCH_ADD ? SRN_ON_ATOMIC : SRN_ON_LOCAL;
}

void srn_inject_event(struct srn_qp *qp, const struct srn_rule *rule,
		      const struct srn_error_info *errinfo)
{
	struct srn_device *sdev = qp->sdev;
	struct srn_cq *cq = rule->spec.incoming ? qp->recv_cq : qp->send_cq;
	enum srn_action action = rule->spec.action;

	lockdep_assert_held(&qp->lock);
	srn_report(qp->sdev, errinfo->reason, "qp %#x: %s", qp->qpn, errinfo->text);
	if (action == SRN_DO_CQ_ERROR && cq) {
		srn_cq_break(cq, errinfo->reason);
		qp->completed = true;
	}
	if (action == SRN_DO_CQ_ERROR || action == SRN_DO_QP_FATAL)
		return srn_qp_fatal(qp, errinfo);
	if (action == SRN_DO_COUNT)
		return srn_inject_count(sdev, &rule->spec);

	if (action == SRN_DO_DEVICE_FATAL)
		WRITE_ONCE(sdev->reset_due, true);
	else
		WRITE_ONCE(sdev->port_down, action == SRN_DO_PORT_DOWN);
	queue_work(system_long_wq, &sdev->event_work);
}

/*
 * Matches a request against the rules, and raises the event of a rule that fires.
 * If a rule with another action fires, returns that rule's specification. Needs
 * the RCU read lock.
 */
static const struct srn_rule_spec *match_rules(struct srn_qp *qp, enum srn_trigger trigger,
					       bool incoming, const union ib_gid *peer,
					       struct srn_error_info *errinfo)
{
	struct srn_match_key match_key = { &qp->owner, qp->qpn, trigger, incoming, peer };
	struct srn_rule *rule = srn_rules_ask(qp->sdev, SRN_REQUEST_ACTIONS, &match_key, errinfo);

	lockdep_assert_held(&qp->lock);
	if (rule && !(BIT(rule->spec.action) & SRN_EVENT_ACTIONS))
		return &rule->spec;
	if (rule)
		srn_inject_event(qp, rule, errinfo);
	return NULL;
}

void srn_inject_send(struct srn_qp *qp, struct srn_wqe *wqe)
{
	const struct srn_address *to = srn_wqe_address(qp, wqe);
	const struct srn_rule_spec *spec;
	struct srn_error_info errinfo;

	rcu_read_lock();
	spec = match_rules(qp, send_trigger(&wqe->send), false, &to->dgid, &errinfo);
	if (spec && spec->action == SRN_DO_DELAY_COMPLETION) {
		srn_report(qp->sdev, errinfo.reason, "qp %#x wqe %u completes %llu ms late: %s",
			   qp->qpn, wqe->send.index, spec->delay_ms, errinfo.text);
		wqe->complete_at = ktime_add_ms(ktime_get(), spec->delay_ms);
	} else if (spec) {
		srn_wqe_report(qp, wqe, spec->status, &errinfo);
		wqe->injected_status = spec->status;
		wqe->fails_after_delivery = spec->delivered;
	}
	rcu_read_unlock();
}

static int read_zeros(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	if (sink)
		srn_sink_write_stable(sink, page_address(ZERO_PAGE(0)), length);
	return 0;
}

/*
 * A real remote error also fails the peer's QP. To the same effect, this
 * function sends a request that every responder refuses: a request with a key
 * that cannot exist, or the last packet of a message that never began.
 */
static int send_invalid_request(struct srn_qp *qp, const struct srn_wqe *wqe)
{
	struct srn_payload zeros = { read_zeros };
	struct srn_burst burst = {
		.header = {
			.operation = SRN_SEND,
			.flags = SRN_LAST,
			.ack_request = true,
			.qpn = qp->attr.dest_qpn,
			.srqn = wqe->send.srqn & SRN_QPN_MASK,
			.psn = wqe->first_psn,
			.length = sizeof(u32),
		},
		.packets = 1,
		.mtu = qp->attr.mtu,
		.length = sizeof(u32),
		.payload = &zeros,
	};

	if (wqe->injected_status == IB_WC_REM_ACCESS_ERR) {
		burst.header.flags = SRN_ONLY;
		burst.header.operation = wqe->send.opcode == SRN_OP_READ ? SRN_READ : SRN_WRITE;
		burst.length = wqe->send.opcode == SRN_OP_READ ? 0 : burst.length;
	}
	return srn_qp_transmit(qp, &qp->attr.address, &burst);
}

static bool is_remote(enum ib_wc_status status)
{
	return status == IB_WC_REM_ACCESS_ERR || status == IB_WC_REM_INV_REQ_ERR ||
	       status == IB_WC_REM_OP_ERR;
}

int srn_inject_status(struct srn_qp *qp, struct srn_wqe *wqe)
{
	wqe->status = wqe->injected_status;
	if (srn_qp_is_reliable(qp) && wqe->packets && is_remote(wqe->injected_status))
		return send_invalid_request(qp, wqe);
	return SRN_MIN_COST;
}

static enum srn_verdict fail_receive(struct srn_qp *qp, enum ib_wc_status status,
				     const struct srn_error_info *errinfo)
{
	struct srn_error_info none;

	/* If no receive WQE is posted, only an event can report the error. */
	if (srn_receive_claim(qp, NULL, &none) == SRN_DONE)
		srn_receive_report_error(qp, status, errinfo);
	else
		srn_qp_corrupt(qp, errinfo);
	return status == IB_WC_LOC_LEN_ERR ? SRN_TOO_LONG : SRN_BAD_RECEIVE;
}

enum srn_verdict srn_inject_request(struct srn_qp *qp, const struct srn_burst *burst,
				    struct srn_error_info *errinfo)
{
	const struct srn_header *request = &burst->header;
	struct srn_responder *resp = &qp->responder;
	const struct srn_rule_spec *spec;
	enum ib_wc_status status;

	/*
	 * A request that is resent after an RNR NAK or a page fault is matched
	 * only once.
	 */
	if (srn_qp_is_reliable(qp) && resp->offered && resp->offered_psn == request->psn)
		return SRN_DONE;
	resp->offered = true;
	resp->offered_psn = request->psn;

	rcu_read_lock();
	spec = match_rules(qp, srn_packet_trigger(request), true, &burst->net_header.source,
			   errinfo);
	status = spec ? spec->status : IB_WC_SUCCESS;
	rcu_read_unlock();
	if (status == IB_WC_SUCCESS)
		return qp->state == IB_QPS_ERR ? SRN_SOURCE_ABORTED : SRN_DONE;
	if (status == IB_WC_REM_ACCESS_ERR)
		return SRN_ACCESS_ERROR;
	if (status == IB_WC_REM_INV_REQ_ERR)
		return SRN_INVALID;
	if (status != IB_WC_REM_OP_ERR)
		return fail_receive(qp, status, errinfo);
	srn_qp_corrupt(qp, errinfo);
	return SRN_BAD_RECEIVE;
}

enum srn_verdict srn_inject_rnr(struct srn_qp *qp, const struct srn_burst *burst,
				struct srn_error_info *errinfo)
{
	struct srn_match_key match_key = {
		&qp->owner, qp->qpn, srn_packet_trigger(&burst->header), true,
		&burst->net_header.source,
	};
	bool fired;

	rcu_read_lock();
	fired = srn_rules_ask(qp->sdev, BIT(SRN_DO_RNR), &match_key, errinfo);
	rcu_read_unlock();
	if (!fired)
		return SRN_DONE;
	errinfo->reason = SRN_REASON_INJECTED_PACKET;
	return SRN_NOT_READY;
}
