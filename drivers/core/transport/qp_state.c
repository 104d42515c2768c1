// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The QP state machine (IBA 10.3.1): modifying and querying a QP's attributes. */
#include "inject/rule.h"
#include "queue/ah.h"
#include "transport/transport.h"

#define SRN_MAX_RETRY	7
#define SRN_MAX_TIMER	31

const char *srn_state_name(enum ib_qp_state state)
{
	static const char * const names[] = {
		[IB_QPS_RESET] = "RESET", [IB_QPS_INIT] = "INIT",
		[IB_QPS_RTR] = "RTR", [IB_QPS_RTS] = "RTS", [IB_QPS_SQD] = "SQD",
		[IB_QPS_SQE] = "SQE", [IB_QPS_ERR] = "ERR",
	};

	return state < ARRAY_SIZE(names) ? names[state] : "an unknown state";
}

static int check_ranges(const struct srn_caps *caps,
			const struct ib_qp_attr *attr, int mask,
			struct srn_error_info *errinfo)
{
	const struct {
		int mask;
		const char *name;
		u32 value, min, max;
	} ranges[] = {
		{ IB_QP_PORT, "port_num", attr->port_num, SRN_PORT, SRN_PORT },
		{ IB_QP_PKEY_INDEX, "pkey_index", attr->pkey_index, 0, 0 },
		{ IB_QP_PATH_MIG_STATE, "path_mig_state", attr->path_mig_state, 0, IB_MIG_ARMED },
		{ IB_QP_PATH_MTU, "path_mtu", attr->path_mtu, IB_MTU_256,
		  ib_mtu_int_to_enum(caps->max_mtu) },
		{ IB_QP_DEST_QPN, "dest_qp_num", attr->dest_qp_num, 0,
		  SRN_QPN_MASK },
		{ IB_QP_TIMEOUT, "timeout", attr->timeout, 0, SRN_MAX_TIMER },
		{ IB_QP_MIN_RNR_TIMER, "min_rnr_timer", attr->min_rnr_timer, 0,
		  SRN_MAX_TIMER },
		{ IB_QP_RETRY_CNT, "retry_cnt", attr->retry_cnt, 0,
		  SRN_MAX_RETRY },
		{ IB_QP_RNR_RETRY, "rnr_retry", attr->rnr_retry, 0,
		  SRN_MAX_RETRY },
		{ IB_QP_MAX_QP_RD_ATOMIC, "max_rd_atomic", attr->max_rd_atomic,
		  0, caps->max_rd_atomic },
		{ IB_QP_MAX_DEST_RD_ATOMIC, "max_dest_rd_atomic",
		  attr->max_dest_rd_atomic, 0, caps->max_rd_atomic },
	}, *r;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return srn_set_error(errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				     "attributes %#x are not offered",
				     (u32)(mask & ~IB_QP_ATTR_STANDARD_BITS));

	for (r = ranges; r < ranges + ARRAY_SIZE(ranges); r++)
		if (mask & r->mask && (r->value < r->min || r->value > r->max))
			return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
					     "%s is %u, the range is %u to %u",
					     r->name, r->value, r->min, r->max);
	return 0;
}

/* The RDMA core's table of transitions does not know DC. */
static bool dc_transition_is_ok(enum ib_qp_state from, enum ib_qp_state to, enum ib_qp_type type,
				int mask)
{
	static const struct {
		enum ib_qp_type type;
		enum ib_qp_state from, to;
		int required, optional;
	} transitions[] = {
		{ SRN_QPT_DCI, IB_QPS_RESET, IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT },
		{ SRN_QPT_DCI, IB_QPS_INIT, IB_QPS_INIT, 0, IB_QP_PKEY_INDEX | IB_QP_PORT },
		{ SRN_QPT_DCI, IB_QPS_INIT, IB_QPS_RTR, IB_QP_PATH_MTU,
		  IB_QP_PKEY_INDEX | IB_QP_AV },
		{ SRN_QPT_DCI, IB_QPS_RTR, IB_QPS_RTS,
		  IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC |
		  IB_QP_SQ_PSN, IB_QP_MIN_RNR_TIMER },
		{ SRN_QPT_DCI, IB_QPS_RTS, IB_QPS_RTS, 0, IB_QP_MIN_RNR_TIMER },
		{ SRN_QPT_DCT, IB_QPS_RESET, IB_QPS_INIT,
		  IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS },
		{ SRN_QPT_DCT, IB_QPS_INIT, IB_QPS_RTR,
		  IB_QP_PATH_MTU | IB_QP_AV | IB_QP_MIN_RNR_TIMER },
	}, *t;

	if (type == SRN_QPT_DCI && mask == IB_QP_STATE &&
	    (to == IB_QPS_RESET || (to == IB_QPS_ERR && from != IB_QPS_RESET)))
		return true;
	for (t = transitions; t < transitions + ARRAY_SIZE(transitions); t++)
		if (t->type == type && t->from == from && t->to == to)
			return (mask & ~t->optional) == (t->required | IB_QP_STATE);
	return false;
}

static int check_transition(const struct srn_qp *qp, const struct ib_qp_attr *attr, int mask,
			    bool by_verb, struct srn_error_info *errinfo)
{
	enum ib_qp_state next = mask & IB_QP_STATE ? attr->qp_state : qp->state;

	lockdep_assert_held(&qp->lock);
	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->state)
		return srn_set_error(errinfo, by_verb ? -EINVAL : -EPROTO, SRN_REASON_VERB_INVALID,
				     "qp %#x is in %s, not in %s", qp->qpn,
				     srn_state_name(qp->state),
				     srn_state_name(attr->cur_qp_state));
	if (!by_verb)
		return 0;
	if (next == IB_QPS_SQD && qp->sdev->backend->refuses_sqd)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_UNSUPPORTED,
				     "the vendor's driver moves no QP to SQD");
	if (next > IB_QPS_ERR ||
	    !(qp->service == SRN_SERVICE_DC ? dc_transition_is_ok(qp->state, next, qp->type, mask) :
					      ib_modify_qp_is_ok(qp->state, next, qp->type, mask)))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "qp %#x cannot go from %s to %s with attribute mask %#x",
				     qp->qpn, srn_state_name(qp->state),
				     srn_state_name(next), mask);
	return 0;
}

static void store_attributes(struct srn_qp *qp, const struct ib_qp_attr *attr,
			     int mask)
{
	struct srn_qp_attr *own = &qp->attr;

	if (mask & IB_QP_ACCESS_FLAGS)
		own->access = attr->qp_access_flags;
	if (mask & IB_QP_QKEY)
		own->qkey = attr->qkey;
	if (mask & IB_QP_PATH_MTU)
		own->mtu = ib_mtu_enum_to_int(attr->path_mtu);
	if (mask & IB_QP_DEST_QPN)
		own->dest_qpn = attr->dest_qp_num;
	if (mask & IB_QP_AV) {
		srn_address_from_attr(&own->address, &attr->ah_attr,
				      qp->qpn, own->dest_qpn);
		qp->tx_queue = srn_path_tx_queue(qp->sdev, &own->address);
		own->static_rate = rdma_ah_get_static_rate(&attr->ah_attr);
	}
	if (mask & IB_QP_PATH_MIG_STATE)
		own->path_mig_state = attr->path_mig_state;
	if (mask & IB_QP_TIMEOUT)
		own->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		own->retry_count = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		own->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		own->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		own->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		own->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_RQ_PSN)
		qp->responder.psn = attr->rq_psn & SRN_PSN_MASK;
	if (mask & IB_QP_SQ_PSN)
		srn_requester_start(qp, attr->sq_psn & SRN_PSN_MASK);
}

static void enter_state(struct srn_qp *qp, const struct ib_qp_attr *attr,
			int mask, enum ib_qp_state next)
{
	if (next == IB_QPS_ERR) {
		srn_timing_run_now(qp);
		srn_responder_abandon_reads(qp);
		srn_qp_stop(qp);
	} else {
		if (next == IB_QPS_SQD && qp->state == IB_QPS_RTS)
			qp->attr.announce_drained =
				mask & IB_QP_EN_SQD_ASYNC_NOTIFY &&
				attr->en_sqd_async_notify;
		if (qp->state == IB_QPS_SQE && next == IB_QPS_RTS)
			srn_requester_resume(qp);
		WRITE_ONCE(qp->state, next);
	}
	srn_qp_run(qp);
}

static void reset_with_cqs(struct srn_qp *qp)
{
	struct srn_cq *cqs[] = { qp->send_cq, qp->recv_cq };
	unsigned int i;

	srn_qp_reset(qp);
	for (i = 0; i < ARRAY_SIZE(cqs); i++) {
		struct srn_cq_ring *ring = cqs[i] ? cqs[i]->ring : NULL;

		if (ring && ring->ops->forget)
			ring->ops->forget(ring, qp->wq);
	}
}

static int modify_qp(struct srn_qp *qp, const struct ib_qp_attr *attr, int mask,
		     struct srn_call *call, bool by_verb)
{
	u32 options = qp->attr.options;
	enum ib_qp_state next;
	int err = 0;

	lockdep_assert_held(&qp->modify_lock);
	/*
	 * Injection rules never fail a plain move to ERR or RESET. An
	 * application must be able to clean up, and some providers make these
	 * moves on their own.
	 */
	if (mask != IB_QP_STATE ||
	    (attr->qp_state != IB_QPS_ERR && attr->qp_state != IB_QPS_RESET))
		err = srn_inject_verb(call, SRN_ON_MODIFY_QP, qp->qpn);
	err = err ?: check_ranges(call->caps, attr, mask, &call->errinfo);
	if (!err && by_verb && call->context && qp->sdev->backend->ops.modify_qp)
		err = qp->sdev->backend->ops.modify_qp(call, qp->qpn, &options);
	if (err)
		return err;

	srn_qp_lock(qp);
	next = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	err = check_transition(qp, attr, mask, by_verb, &call->errinfo);
	if (!err && next != IB_QPS_RESET) {
		qp->attr.options = options;
		store_attributes(qp, attr, mask);
		enter_state(qp, attr, mask, next);
	}
	srn_qp_unlock_notify(qp);

	if (!err && next == IB_QPS_RESET)
		reset_with_cqs(qp);
	return err;
}

int srn_qp_modify(struct srn_qp *qp, struct srn_call *call, const struct ib_qp_attr *attr,
		  int mask)
{
	int err;

	mutex_lock(&qp->modify_lock);
	err = modify_qp(qp, attr, mask, call, true);
	mutex_unlock(&qp->modify_lock);
	return err;
}
EXPORT_SYMBOL_GPL(srn_qp_modify);

int srn_qp_transition(struct srn_qp *qp, struct srn_call *call, const struct ib_qp_attr *attr,
		      int mask)
{
	int err;

	mutex_lock(&qp->modify_lock);
	err = modify_qp(qp, attr, mask, call, false);
	mutex_unlock(&qp->modify_lock);
	return err;
}
EXPORT_SYMBOL_GPL(srn_qp_transition);

void srn_qp_set(struct srn_qp *qp, enum srn_qp_setting setting, u16 value)
{
	srn_qp_lock(qp);
	switch (setting) {
	case SRN_QP_UDP_SOURCE_PORT:
		qp->attr.address.udp_source_port = value;
		break;
	case SRN_QP_REFUSES_MASKED_ATOMICS:
		qp->attr.refuses_masked_atomics = value;
		break;
	case SRN_QP_DRAINS_ON_SIGNATURE_ERROR:
		qp->attr.drains_on_signature_error = value;
		break;
	}
	srn_qp_unlock_notify(qp);
}
EXPORT_SYMBOL_GPL(srn_qp_set);

static void query_address(const struct srn_qp_attr *own,
			  struct rdma_ah_attr *ah)
{
	struct srn_address address = own->address;

	rdma_ah_set_port_num(ah, SRN_PORT);
	rdma_ah_set_sl(ah, address.service_level);
	rdma_ah_set_static_rate(ah, own->static_rate);
	rdma_ah_set_grh(ah, &address.dgid, address.flow_label,
			address.gid_index, address.hop_limit,
			address.traffic_class);
	memcpy(ah->roce.dmac, address.dmac, ETH_ALEN);
}

static void query_attributes(const struct srn_qp *qp, struct ib_qp_attr *attr)
{
	const struct srn_qp_attr *own = &qp->attr;

	lockdep_assert_held(&qp->lock);
	attr->qp_state = qp->state;
	attr->cur_qp_state = qp->state;
	attr->sq_draining = qp->state == IB_QPS_SQD && qp->requester.queued;
	attr->sq_psn = qp->requester.assigned;
	attr->rq_psn = qp->responder.psn;
	attr->qp_access_flags = own->access;
	attr->path_mig_state = own->path_mig_state;
	attr->en_sqd_async_notify = own->announce_drained;
	attr->qkey = own->qkey;
	attr->dest_qp_num = own->dest_qpn;
	attr->timeout = own->timeout;
	attr->retry_cnt = own->retry_count;
	attr->rnr_retry = own->rnr_retry;
	attr->min_rnr_timer = own->min_rnr_timer;
	attr->max_rd_atomic = own->max_rd_atomic;
	attr->max_dest_rd_atomic = own->max_dest_rd_atomic;
	attr->path_mtu = ib_mtu_int_to_enum(srn_qp_mtu(qp));
	/*
	 * The path MTU is set in the same transition as the address, so it
	 * shows that an address is set.
	 */
	if (own->mtu)
		query_address(own, &attr->ah_attr);
}

void srn_qp_query(struct srn_qp *qp, struct ib_qp_attr *attr)
{
	*attr = (struct ib_qp_attr) {
		.cap = qp->cap,
		.port_num = SRN_PORT,
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE,
	};
	srn_qp_lock(qp);
	query_attributes(qp, attr);
	srn_qp_unlock_notify(qp);
}
EXPORT_SYMBOL_GPL(srn_qp_query);

void srn_qp_query_details(struct srn_qp *qp, struct srn_qp_details *details)
{
	*details = (struct srn_qp_details) {
		.wq = qp->wq,
		.type = qp->type,
		.pdn = qp->pd ? srn_pd_number(qp->pd) : 0,
		.send_cqn = qp->send_cq ? srn_cq_number(qp->send_cq) : 0,
		.recv_cqn = qp->recv_cq ? srn_cq_number(qp->recv_cq) : 0,
		.srqn = qp->srq ? srn_srq_number(qp->srq) : 0,
	};
	srn_qp_lock(qp);
	details->udp_source_port = qp->attr.address.udp_source_port;
	details->masked_atomics = !qp->attr.refuses_masked_atomics;
	if (qp->target)
		srn_dct_query(qp, details);
	srn_qp_unlock_notify(qp);
}
EXPORT_SYMBOL_GPL(srn_qp_query_details);
