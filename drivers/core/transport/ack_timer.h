/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The transport timer of a requester (IBA 9.7.6.1.3): when to send again, and
 * when that costs a retry. Every function needs the QP's lock.
 */
#ifndef SRN_TRANSPORT_ACK_TIMER_H
#define SRN_TRANSPORT_ACK_TIMER_H

#include <linux/types.h>

struct srn_qp;

struct srn_ack_timer {
	u64 interval_ns;	/* for which the timer is armed */
	u64 waited_ns;		/* of the present timeout, before that interval */
	unsigned long since;	/* the jiffy at which the wait for an ACK began */
	unsigned long armed_at;
	u8 early_resends;	/* since the last progress */
	bool restart;		/* the present wait is over */
	bool solicits;		/* it is armed to ask for an ACK, and not for a timeout */
	bool expired;		/* it has fired, and the worker has yet to look */
	bool was_late;		/* its previous expiry was ignored for being late */
};

enum srn_expiry {
	SRN_EXPIRY_NONE,
	SRN_EXPIRY_SOLICIT,	/* ask for the ACK that the newest packet did not ask for */
	SRN_EXPIRY_EARLY,	/* send again, at no cost */
	SRN_EXPIRY_TIMEOUT,	/* send again, at the cost of a retry */
};

/* The time without progress that costs the QP one retry. */
u64 srn_ack_timeout_ns(const struct srn_qp *qp);
/* How many timeouts in a row the QP survives. */
u8 srn_ack_timeouts_allowed(const struct srn_qp *qp);
/* Arms or stops the timer, after the requester's task has run. */
void srn_ack_timer_update(struct srn_qp *qp);
/* The peer has answered, so the time that has passed no longer counts. */
void srn_ack_timer_answered(struct srn_qp *qp);
/* What the requester has to do, if the timer has fired. */
enum srn_expiry srn_ack_timer_expiry(struct srn_qp *qp);

#endif
