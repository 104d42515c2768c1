// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finds the QP for an incoming burst, validates the headers against that QP
 * (IBA 9.6), and passes the burst to the requester or the responder.
 */
#include <net/inet_ecn.h>

#include "inject/rule.h"
#include "net/net.h"
#include "transport/transport.h"

static bool is_peer(const struct srn_qp *qp, const struct srn_gid *to,
		    const struct srn_net_header *net_header)
{
	const struct srn_address *peer = &qp->attr.address;
	const struct srn_gid *own = srn_gid_at(qp->sdev, peer->gid_index);

	/*
	 * The GID table can hold a link-local address twice, so compare values,
	 * not entries.
	 */
	return own && own->ndev == to->ndev && own->network_type == to->network_type &&
	       !memcmp(&own->gid, &to->gid, sizeof(to->gid)) &&
	       !memcmp(&peer->dgid, &net_header->source, sizeof(peer->dgid));
}

static int check_qp(const struct srn_qp *qp, const struct srn_gid *to,
		    const struct srn_burst *burst, struct srn_error_info *errinfo)
{
	bool response = srn_header_is_response(&burst->header);

	if ((burst->header.service != qp->service && burst->header.operation != SRN_CNP) ||
	    (!response && (qp->type == IB_QPT_XRC_INI || qp->type == SRN_QPT_DCI)))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_QP_TYPE,
				     "a QP of type %d takes no such packet",
				     qp->type);
	/*
	 * A QP in ERR still takes responses, because a QP that is connected to
	 * itself has already failed by the time its own NAK arrives.
	 */
	if (qp->state < IB_QPS_RTR || (qp->state == IB_QPS_ERR && !response))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_QP_STATE,
				     "the QP is in %s", srn_state_name(qp->state));
	if (burst->header.service == SRN_SERVICE_DC && response &&
	    burst->header.connection != qp->connection)
		return srn_set_error(errinfo, -ESTALE, SRN_REASON_RESPONSE_STALE,
				     "it belongs to an earlier DC connection");
	if (qp->service != SRN_SERVICE_UD && !qp->target && !is_peer(qp, to, &burst->net_header))
		return srn_set_error(errinfo, -EPERM, SRN_REASON_WRONG_PEER,
				     "the QP is connected from GID index %u to %pI6c",
				     qp->attr.address.gid_index,
				     &qp->attr.address.dgid);
	return 0;
}

static void dispatch(struct srn_qp *qp, const struct srn_gid *to,
		     struct srn_burst *burst, bool loopback)
{
	if (burst->header.operation == SRN_CNP) {
		srn_congestion_receive_cnp(qp);
	} else if (qp->service == SRN_SERVICE_UD) {
		srn_datagram_receive(qp, to, burst);
		srn_responder_run(qp);
	} else if (!srn_header_is_response(&burst->header)) {
		srn_responder_receive(qp, burst);
		srn_responder_run(qp);
	} else {
		srn_requester_receive(qp, burst);
		/*
		 * A response on the loopback path must not run the requester on
		 * this call stack. A chain of QPs, each connected to the next,
		 * would overflow the stack.
		 */
		if (!loopback)
			srn_requester_run(qp);
		else if (!qp->requester.task.running)
			srn_qp_defer(qp);
	}
}

static bool has_ecn_mark(const struct srn_burst *burst)
{
	return INET_ECN_is_ce(burst->net_header.traffic_class) &&
	       burst->net_header.network_type != SRN_NETWORK_ROCE_V1 &&
	       burst->header.operation != SRN_CNP;
}

static int receive_on_qp(struct srn_qp *qp, const struct srn_gid *to, struct srn_burst *burst,
			 bool loopback, struct srn_error_info *errinfo)
{
	bool cnp_due = false;
	u32 peer_qpn;
	int err;

	srn_qp_lock(qp);
	peer_qpn = qp->service == SRN_SERVICE_UD ? burst->header.source_qpn : qp->attr.dest_qpn;
	err = check_qp(qp, to, burst, errinfo);
	if (!err && qp->dct)
		err = srn_dct_follow_initiator(qp, &burst->header, errinfo);
	if (!err) {
		cnp_due = !loopback && has_ecn_mark(burst) && srn_congestion_marked(qp, burst);
		dispatch(qp, to, burst, loopback);
	}
	srn_qp_unlock_notify(qp);
	if (cnp_due)
		srn_send_cnp(to, burst, peer_qpn);
	return err;
}

static int receive_on_dct(struct srn_qp *dct, const struct srn_gid *to, struct srn_burst *burst,
			  bool loopback, struct srn_error_info *errinfo)
{
	struct srn_qp *connection;
	int err;

	srn_qp_lock(dct);
	err = check_qp(dct, to, burst, errinfo);
	connection = err ? ERR_PTR(err) : srn_dct_get_connection(dct, to, burst, errinfo);
	srn_qp_unlock_notify(dct);
	if (IS_ERR(connection))
		return PTR_ERR(connection);

	err = receive_on_qp(connection, to, burst, loopback, errinfo);
	srn_ref_put(connection->ref);
	return err;
}

int srn_transport_receive(const struct srn_gid *to, struct srn_burst *burst, bool loopback,
			  struct srn_error_info *errinfo)
{
	struct srn_qp *qp;
	int err = 0;

	if (burst->corrupt)
		return srn_set_error(errinfo, -EBADMSG, SRN_REASON_ICRC, "the ICRC is wrong");
	if ((burst->header.pkey & SRN_PKEY_BASE) != SRN_PKEY_BASE)
		return srn_set_error(errinfo, -EPERM, SRN_REASON_PKEY,
				     "its P_Key is %#x, the port has only %#x",
				     burst->header.pkey, SRN_PKEY);

	qp = srn_table_get(&to->sdev->qps, burst->header.qpn);
	if (!qp)
		return srn_set_error(errinfo, -ENOENT, SRN_REASON_QP_UNKNOWN,
				     "there is no such QP");

	/* No injection rule has a CNP as its trigger. */
	if (!srn_has_rules(to->sdev) || burst->header.operation == SRN_CNP ||
	    !srn_inject_deliver(to, &qp->owner, burst, loopback))
		err = qp->target && !srn_header_is_response(&burst->header) ?
		      receive_on_dct(qp, to, burst, loopback, errinfo) :
		      receive_on_qp(qp, to, burst, loopback, errinfo);
	srn_ref_put(qp->ref);
	return err;
}
