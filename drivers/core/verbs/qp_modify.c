// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The QP state machine: modifying and querying a QP's attributes. */
#include "roce/engine.h"
#include "verbs/ah.h"
#include "verbs/cm_mtu.h"
#include "verbs/context.h"
#include "verbs/cq.h"

#define SRN_MAX_RETRY	7
#define SRN_MAX_TIMER	31

static int check_ranges(const struct srn_caps *caps,
			const struct ib_qp_attr *attr, int mask,
			struct srn_cause *cause)
{
	const struct {
		int mask;
		const char *name;
		u32 value, min, max;
	} ranges[] = {
		{ IB_QP_PORT, "port_num", attr->port_num, SRN_PORT, SRN_PORT },
		{ IB_QP_PKEY_INDEX, "pkey_index", attr->pkey_index, 0, 0 },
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
		return srn_blame(cause, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				 "attributes %#x are not offered",
				 (u32)(mask & ~IB_QP_ATTR_STANDARD_BITS));

	for (r = ranges; r < ranges + ARRAY_SIZE(ranges); r++)
		if (mask & r->mask && (r->value < r->min || r->value > r->max))
			return srn_blame(cause, -EINVAL, SRN_REASON_VERB_INVALID,
					 "%s is %u, the range is %u to %u",
					 r->name, r->value, r->min, r->max);
	return 0;
}

static int check_transition(const struct srn_qp *qp,
			    const struct ib_qp_attr *attr, int mask,
			    enum ib_qp_state next, struct srn_cause *cause)
{
	lockdep_assert_held(&qp->lock);
	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->state)
		return srn_blame(cause, -EINVAL, SRN_REASON_VERB_INVALID,
				 "qp %#x is in %s, not in %s", qp->ibqp.qp_num,
				 srn_state_name(qp->state),
				 srn_state_name(attr->cur_qp_state));
	if (next > IB_QPS_ERR ||
	    !ib_modify_qp_is_ok(qp->state, next, qp->ibqp.qp_type, mask))
		return srn_blame(cause, -EINVAL, SRN_REASON_VERB_INVALID,
				 "qp %#x cannot go from %s to %s with attribute mask %#x",
				 qp->ibqp.qp_num, srn_state_name(qp->state),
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
				      qp->ibqp.qp_num, own->dest_qpn);
		own->service_level = rdma_ah_get_sl(&attr->ah_attr);
	}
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

static void reset(struct srn_qp *qp)
{
	struct ib_cq *ibcqs[] = { qp->ibqp.send_cq, qp->ibqp.recv_cq };
	unsigned int i;

	srn_qp_reset(qp);
	for (i = 0; i < ARRAY_SIZE(ibcqs); i++) {
		struct srn_cq_ring *ring = ibcqs[i] ? to_srn_cq(ibcqs[i])->ring : NULL;

		if (ring && ring->ops->forget)
			ring->ops->forget(ring, qp->wq);
	}
}

static int modify_qp(struct srn_qp *qp, const struct ib_qp_attr *attr, int mask,
		     struct srn_call *call)
{
	u32 cm_mtu = srn_cm_mtu_find(&qp->ibqp, attr, mask);
	u32 options = qp->attr.options;
	enum ib_qp_state next;
	int err = 0;

	lockdep_assert_held(&qp->modify_lock);
	/* Nothing may keep a program from cleaning up, and libmana does so unasked. */
	if (mask != IB_QP_STATE ||
	    (attr->qp_state != IB_QPS_ERR && attr->qp_state != IB_QPS_RESET))
		err = srn_inject_verb(call, SRN_ON_MODIFY_QP, qp);
	err = err ?: check_ranges(call->caps, attr, cm_mtu ? mask & ~IB_QP_PATH_MTU : mask,
				  &call->cause);
	if (!err && call->context && qp->adapter->backend->ops.modify_qp)
		err = qp->adapter->backend->ops.modify_qp(call, &options);
	if (err)
		return err;

	srn_qp_lock(qp);
	next = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	err = check_transition(qp, attr, mask, next, &call->cause);
	if (!err && next != IB_QPS_RESET) {
		qp->attr.options = options;
		store_attributes(qp, attr, mask);
		if (cm_mtu)
			qp->attr.mtu = cm_mtu;
		enter_state(qp, attr, mask, next);
	}
	srn_qp_unlock(qp);

	if (!err && cm_mtu)
		srn_cm_mtu_forget(&qp->ibqp, attr);
	if (!err && next == IB_QPS_RESET)
		reset(qp);
	return err;
}

int srn_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata)
{
	struct srn_qp *qp = to_srn_qp(ibqp);
	struct srn_call call;
	int err;

	srn_call_begin(&call, ibqp->device, udata);
	mutex_lock(&qp->modify_lock);
	err = modify_qp(qp, attr, mask, &call);
	mutex_unlock(&qp->modify_lock);
	return srn_call_end(ibqp->device, "modify_qp", &call, err);
}

static void query_address(const struct srn_qp_attr *own,
			  struct rdma_ah_attr *ah)
{
	struct srn_address address = own->address;

	rdma_ah_set_port_num(ah, SRN_PORT);
	rdma_ah_set_sl(ah, own->service_level);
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
	attr->qkey = own->qkey;
	attr->dest_qp_num = own->dest_qpn;
	attr->timeout = own->timeout;
	attr->retry_cnt = own->retry_count;
	attr->rnr_retry = own->rnr_retry;
	attr->min_rnr_timer = own->min_rnr_timer;
	attr->max_rd_atomic = own->max_rd_atomic;
	attr->max_dest_rd_atomic = own->max_dest_rd_atomic;
	attr->path_mtu = ib_mtu_int_to_enum(srn_qp_mtu(qp));
	/* The path MTU comes in the same step as the address. */
	if (own->mtu)
		query_address(own, &attr->ah_attr);
}

int srn_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init_attr)
{
	struct srn_qp *qp = to_srn_qp(ibqp);

	*attr = (struct ib_qp_attr) {
		.cap = qp->cap,
		.port_num = SRN_PORT,
		.path_mig_state = IB_MIG_MIGRATED,
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE,
	};
	srn_qp_lock(qp);
	query_attributes(qp, attr);
	srn_qp_unlock(qp);

	*init_attr = (struct ib_qp_init_attr) {
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.xrcd = qp->xrcd,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR :
						IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.create_flags = qp->blocks_loopback ?
				IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK : 0,
		.port_num = SRN_PORT,
	};
	return 0;
}

/* What "rdma -dd resource show qp" adds. */
int srn_fill_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct srn_qp *qp = to_srn_qp(ibqp);
	struct nlattr *table;
	bool selective;
	u32 options;

	if (!srn_qp_is_reliable(qp))
		return 0;

	srn_qp_lock(qp);
	options = qp->attr.options;
	selective = srn_qp_is_selective(qp);
	srn_qp_unlock(qp);

	table = nla_nest_start(msg, RDMA_NLDEV_ATTR_DRIVER);
	if (!table || rdma_nl_put_driver_u32_hex(msg, "ece_options", options) ||
	    rdma_nl_put_driver_string(msg, "retransmit",
				      selective ? "selective" : "go-back-n")) {
		nla_nest_cancel(msg, table);
		return -EMSGSIZE;
	}
	nla_nest_end(msg, table);
	return 0;
}
