// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The way out of a QP. Its lock is dropped while packets travel. */
#include "inject/rule.h"
#include "net/net.h"
#include "transport/transport.h"

#define SRN_PACKET_COST SZ_1K

/* A runner's turn goes on meanwhile, so bottom halves stay off. */
static void step_out(struct srn_qp *qp)
	__releases(&qp->lock)
{
	local_bh_disable();
	srn_qp_unlock(qp);
}

static void step_in(struct srn_qp *qp)
	__acquires(&qp->lock)
{
	spin_lock(&qp->lock);
}

void srn_qp_relock(struct srn_qp *qp)
	__must_hold(&qp->lock)
{
	step_out(qp);
	step_in(qp);
}

int srn_qp_transmit(struct srn_qp *qp, const struct srn_address *address,
		    struct srn_run *run)
	__must_hold(&qp->lock)
{
	int cost = max3(run->length, run->packets * SRN_PACKET_COST,
			(u32)SRN_MIN_COST);
	bool awaits_ack = srn_qp_is_reliable(qp) && !srn_header_is_response(&run->header);
	struct srn_address copy = *address;

	run->header.service = qp->service;
	run->header.pkey = SRN_PKEY;

	/* The local carrier takes the peer's lock, which may be this one. */
	step_out(qp);
	if (!srn_has_rules(qp->adapter) ||
	    !srn_inject_transmit(qp->adapter, qp->qpn, &qp->owner, &copy, run))
		srn_transmit(qp->adapter, qp->qpn, &copy, run,
			     awaits_ack ? &qp->requester.runner.batch : NULL);
	step_in(qp);
	return cost * (1 + run->copies);
}

int srn_qp_transmit_batch(struct srn_qp *qp, struct srn_batch *batch)
	__must_hold(&qp->lock)
{
	step_out(qp);
	srn_transmit_rest(qp->adapter, qp->qpn, batch);
	step_in(qp);
	return SRN_MIN_COST;
}
