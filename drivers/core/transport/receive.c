// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The way into a QP: finding it, and deciding whether it takes the packets. */
#include "inject/rule.h"
#include "net/net.h"
#include "transport/transport.h"

static bool is_peer(const struct srn_qp *qp, const struct srn_gid *to,
		    const struct srn_envelope *envelope)
{
	const struct srn_address *peer = &qp->attr.address;
	const struct srn_gid *own = srn_gid_at(qp->adapter, peer->gid_index);

	/* The table can hold a netdev's link-local address twice. */
	return own && own->ndev == to->ndev && own->framing == to->framing &&
	       !memcmp(&own->gid, &to->gid, sizeof(to->gid)) &&
	       !memcmp(&peer->dgid, &envelope->source, sizeof(peer->dgid));
}

static int check_qp(const struct srn_qp *qp, const struct srn_gid *to,
		    const struct srn_run *run, struct srn_cause *cause)
{
	bool response = srn_header_is_response(&run->header);

	if (run->header.service != qp->service ||
	    (!response && qp->type == IB_QPT_XRC_INI))
		return srn_blame(cause, -EINVAL, SRN_REASON_QP_TYPE,
				 "a QP of type %d takes no such packet",
				 qp->type);
	/* A QP that is its own peer has failed by the time its NAK arrives. */
	if (qp->state < IB_QPS_RTR || (qp->state == IB_QPS_ERR && !response))
		return srn_blame(cause, -EINVAL, SRN_REASON_QP_STATE,
				 "the QP is in %s", srn_state_name(qp->state));
	if (qp->service != SRN_SERVICE_UD && !is_peer(qp, to, &run->envelope))
		return srn_blame(cause, -EPERM, SRN_REASON_WRONG_PEER,
				 "the QP is connected from GID index %u to %pI6c",
				 qp->attr.address.gid_index,
				 &qp->attr.address.dgid);
	return 0;
}

static void dispatch(struct srn_qp *qp, const struct srn_gid *to,
		     struct srn_run *run, bool local)
{
	if (qp->service == SRN_SERVICE_UD) {
		srn_datagram_receive(qp, to, run);
		srn_responder_run(qp);
	} else if (!srn_header_is_response(&run->header)) {
		srn_responder_receive(qp, run);
		srn_responder_run(qp);
	} else {
		srn_requester_receive(qp, run);
		/*
		 * A local response starts no requester on this stack, or a
		 * chain of QPs, each aimed at the next, would overflow it.
		 */
		if (!local)
			srn_requester_run(qp);
		else if (!qp->requester.runner.running)
			srn_qp_defer(qp);
	}
}

int srn_transport_receive(const struct srn_gid *to, struct srn_run *run, bool local,
		   struct srn_cause *cause)
{
	struct srn_qp *qp;
	int err = 0;

	if (run->corrupt)
		return srn_blame(cause, -EBADMSG, SRN_REASON_ICRC, "the ICRC is wrong");
	if ((run->header.pkey & SRN_PKEY_BASE) != SRN_PKEY_BASE)
		return srn_blame(cause, -EPERM, SRN_REASON_PKEY,
				 "its P_Key is %#x, the port has only %#x",
				 run->header.pkey, SRN_PKEY);

	qp = srn_table_get(&to->adapter->qps, run->header.qpn);
	if (!qp)
		return srn_blame(cause, -ENOENT, SRN_REASON_QP_UNKNOWN,
				 "there is no such QP");

	if (!srn_has_rules(to->adapter) || !srn_inject_deliver(to, &qp->owner, run, local)) {
		srn_qp_lock(qp);
		err = check_qp(qp, to, run, cause);
		if (!err)
			dispatch(qp, to, run, local);
		srn_qp_unlock(qp);
	}
	srn_handle_put(qp->handle);
	return err;
}
