// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A device without a minimum timeout follows the specification to the letter: it
 * sends again after each nominal timeout, and fails after retry_cnt + 1 of them.
 *
 * A device with a minimum behaves as the cards that have one were measured to. Its
 * timeout is twice the nominal time of the QP's timeout or of the minimum, whichever
 * is longer, and it fails after retry_cnt timeouts. Within the first timeout it sends
 * again early, at intervals that double, so that a lost packet is soon repaired.
 */
#include "compat/compat.h"
#include "transport/transport.h"

/* The nominal timeout is 4.096 us * 2^timeout, and a timeout of 0 means none. */
#define SRN_TIMEOUT_UNIT_NS	4096ULL
#define SRN_SOLICIT_DELAY_MS	10
/* A DC initiator must give up before its target forgets what it has executed. */
#define SRN_MAX_DC_TIMEOUT_NS	(SRN_TIMEOUT_UNIT_NS << 20)
/* What the rounding to ticks and the trip through the workqueue may add to an interval. */
#define SRN_TIMER_SLACK_JIFFIES	4

u64 srn_ack_timeout_ns(const struct srn_qp *qp)
{
	u8 minimum = qp->sdev->firmware.min_ack_timeout;
	u64 timeout = SRN_TIMEOUT_UNIT_NS << (minimum ? max(qp->attr.timeout, minimum) + 1 :
							qp->attr.timeout);

	return qp->service == SRN_SERVICE_DC ? min(timeout, SRN_MAX_DC_TIMEOUT_NS) : timeout;
}

u8 srn_ack_timeouts_allowed(const struct srn_qp *qp)
{
	u8 retries = qp->attr.retry_count;

	return qp->sdev->firmware.min_ack_timeout && retries ? retries - 1 : retries;
}

/* The time until the next resend, which is at most the rest of the present timeout. */
static u64 next_interval_ns(const struct srn_qp *qp)
{
	const struct srn_requester *req = &qp->requester;
	u64 timeout = srn_ack_timeout_ns(qp), first;

	if (!qp->sdev->firmware.min_ack_timeout || !qp->attr.retry_count)
		return timeout;
	first = max3(SRN_TIMEOUT_UNIT_NS << qp->attr.timeout,
		     2 * jiffies_to_nsecs(req->congestion.rtt), (u64)TICK_NSEC);
	return min(min(first, timeout / 2) << req->timer.early_resends,
		   timeout - req->timer.waited_ns);
}

static void arm_ack_timer(struct srn_qp *qp)
{
	struct srn_ack_timer *timer = &qp->requester.timer;

	timer->armed_at = jiffies;
	mod_timer(&qp->timer, timer->armed_at + DIV_ROUND_UP_ULL(timer->interval_ns, TICK_NSEC));
}

/* The timer runs only while a response is awaited, so an idle QP has none. */
void srn_ack_timer_update(struct srn_qp *qp)
{
	struct srn_requester *req = &qp->requester;
	struct srn_ack_timer *timer = &req->timer;

	lockdep_assert_held(&qp->lock);
	timer->restart |= timer->solicits != req->ack_req_clear;
	timer->solicits = req->ack_req_clear;

	if (req->acked == req->next || (!qp->attr.timeout && !timer->solicits)) {
		if (timer_pending(&qp->timer))
			timer_delete(&qp->timer);
		timer->restart = true;
	} else if (timer->restart) {
		timer->restart = false;
		timer->since = jiffies;
		timer->interval_ns = timer->solicits ? SRN_SOLICIT_DELAY_MS * NSEC_PER_MSEC :
						       next_interval_ns(qp);
		arm_ack_timer(qp);
	}
}

void srn_ack_timer_answered(struct srn_qp *qp)
{
	struct srn_ack_timer *timer = &qp->requester.timer;

	timer->waited_ns = 0;
	timer->early_resends = 0;
	timer->restart = true;
}

/*
 * Whatever delayed the timer, such as a paused virtual machine, may have delayed
 * the response too. A machine that is always late still fails its QPs in the end.
 */
static bool ran_late(struct srn_ack_timer *timer)
{
	u64 interval = DIV_ROUND_UP_ULL(timer->interval_ns, TICK_NSEC);

	timer->was_late = !timer->was_late &&
			  jiffies - timer->armed_at > interval + interval / 2 +
						      SRN_TIMER_SLACK_JIFFIES;
	return timer->was_late;
}

/*
 * While other QPs get ACKs from the same destination for packets that are older
 * than this QP's, this QP's packets are still in a queue behind those.
 */
static bool is_behind_older_packets(const struct srn_qp *qp)
{
	const struct srn_ack_timer *timer = &qp->requester.timer;
	const struct srn_tx_queue *queue = qp->tx_queue;

	return queue && time_after(READ_ONCE(queue->last_ack), timer->armed_at) &&
	       time_before_eq(READ_ONCE(queue->acked_until), timer->since);
}

enum srn_expiry srn_ack_timer_expiry(struct srn_qp *qp)
{
	struct srn_requester *req = &qp->requester;
	struct srn_ack_timer *timer = &req->timer;

	lockdep_assert_held(&qp->lock);
	if (!timer->expired)
		return SRN_EXPIRY_NONE;
	timer->expired = false;
	/* A response may have come since the timer fired. */
	if (!srn_qp_sends(qp) || req->acked == req->next || timer->restart ||
	    timer_pending(&qp->timer))
		return SRN_EXPIRY_NONE;
	if (timer->solicits)
		return SRN_EXPIRY_SOLICIT;
	if (is_behind_older_packets(qp) || ran_late(timer)) {
		arm_ack_timer(qp);
		return SRN_EXPIRY_NONE;
	}

	timer->waited_ns += timer->interval_ns;
	if (timer->waited_ns < srn_ack_timeout_ns(qp)) {
		timer->early_resends++;
		return SRN_EXPIRY_EARLY;
	}
	timer->waited_ns = 0;
	return SRN_EXPIRY_TIMEOUT;
}
