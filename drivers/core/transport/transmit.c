// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Passes a QP's bursts to the net layer, with the QP's lock dropped meanwhile. */
#include "inject/rule.h"
#include "net/net.h"
#include "transport/transport.h"

#define SRN_PACKET_COST SZ_1K

/* The task's pass continues while the lock is dropped, so bottom halves stay off. */
static void unlock_within_pass(struct srn_qp *qp)
	__releases(&qp->lock)
{
	local_bh_disable();
	srn_qp_unlock_notify(qp);
}

static void relock_within_pass(struct srn_qp *qp)
	__acquires(&qp->lock)
{
	spin_lock(&qp->lock);
}

void srn_qp_relock(struct srn_qp *qp)
	__must_hold(&qp->lock)
{
	unlock_within_pass(qp);
	relock_within_pass(qp);
}

int srn_qp_transmit(struct srn_qp *qp, const struct srn_address *address,
		    struct srn_burst *burst)
	__must_hold(&qp->lock)
{
	int cost = max3(burst->length, burst->packets * SRN_PACKET_COST,
			(u32)SRN_MIN_COST);
	bool awaits_ack = srn_qp_is_reliable(qp) && !srn_header_is_response(&burst->header);
	struct srn_address copy = *address;

	burst->header.service = qp->service;
	burst->header.pkey = SRN_PKEY;

	/*
	 * The loopback path takes the peer QP's lock, and the peer may be this
	 * same QP.
	 */
	unlock_within_pass(qp);
	if (!srn_has_rules(qp->sdev) ||
	    !srn_inject_transmit(qp->sdev, qp->qpn, &qp->owner, &copy, burst))
		srn_transmit(qp->sdev, qp->qpn, &copy, burst,
			     awaits_ack ? &qp->requester.task.batch : NULL);
	relock_within_pass(qp);
	return cost * (1 + burst->copies);
}

int srn_qp_transmit_batch(struct srn_qp *qp, struct srn_batch *batch)
	__must_hold(&qp->lock)
{
	unlock_within_pass(qp);
	srn_transmit_rest(qp->sdev, qp->qpn, batch);
	relock_within_pass(qp);
	return SRN_MIN_COST;
}
