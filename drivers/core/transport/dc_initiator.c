// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A DC initiator is an RC requester whose peer changes. It has one connection at a
 * time, and turns to another target only when nothing is outstanding, which keeps
 * its requests in order. No packet opens or closes a connection: each request has
 * the connection's number, and a higher number tells the target to start afresh.
 */
#include "transport/transport.h"

bool srn_dci_is_connected_for(const struct srn_qp *qp, const struct srn_wqe *wqe)
{
	const struct srn_qp_attr *attr = &qp->attr;
	const struct srn_send *send = &wqe->send;

	return attr->dc_connected && attr->dest_qpn == send->datagram.qpn &&
	       attr->dc_key == send->datagram.dc_key &&
	       !memcmp(&attr->address, &send->datagram.address, sizeof(attr->address));
}

int srn_dci_connect(struct srn_qp *qp, const struct srn_wqe *wqe)
{
	const struct srn_send *send = &wqe->send;
	struct srn_tx_queue *queue;

	lockdep_assert_held(&qp->lock);
	if (qp->requester.acked != wqe->first_psn)
		return srn_requester_await_acks(qp);

	qp->attr.address = send->datagram.address;
	qp->attr.dest_qpn = send->datagram.qpn;
	qp->attr.dc_key = send->datagram.dc_key;
	qp->attr.dc_connected = true;
	qp->connection = (qp->connection + 1) & SRN_CONNECTION_MASK;

	/* What the window has learnt holds only for the path that it was learnt on. */
	queue = srn_path_tx_queue(qp->sdev, &qp->attr.address);
	if (queue != qp->tx_queue) {
		qp->tx_queue = queue;
		srn_congestion_start(qp);
	}
	return SRN_MIN_COST / 4;
}
