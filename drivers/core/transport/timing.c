// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/delay.h>
#include <linux/jhash.h>

#include "device/counters.h"
#include "net/backlog.h"
#include "transport/transport.h"

/* With sampled timing, this many requests of each QP are late, in each direction. */
#define SRN_FIRST_REQUESTS	32
/*
 * Delays and the sampling interval are times and not counts of requests, so that
 * they mean the same on an emulated CPU and on a fast one.
 */
#define SRN_MIN_DELAY_NS	(50 * NSEC_PER_USEC)
#define SRN_SAMPLE_INTERVAL_MS	50
/* Some requests wait long enough for the application to finish a system call. */
#define SRN_REQUEST_DOUBLINGS	4
/* A late response uses up the peer's ACK timeout, so its delay stays shorter. */
#define SRN_RESPONSE_DOUBLINGS	2
/* The sanitizer should catch a mistake that is made only once, in code that is still cold. */
#define SRN_CHECKED_REQUESTS	8
#define SRN_CHECKED_DELAY_NS	(10 * NSEC_PER_MSEC)
#define SRN_LATE_COMPLETION_ODDS 4
/* A third is the longest delay of a start, and the rest is for the response and the completion. */
#define SRN_CATCH_UP_NS		(3 * (2 * SRN_MIN_DELAY_NS << SRN_REQUEST_DOUBLINGS))
/* The MADs that wait are placed all at once, and must fit the receive queue of QP 1. */
#define SRN_MAX_DELAYED_MADS	64

const char * const srn_timing_names[] = {
	[SRN_TIMING_IMMEDIATE] = "immediate",
	[SRN_TIMING_SAMPLED] = "sampled",
	[SRN_TIMING_LATE] = "late",
};

enum choice { START, COMPLETES_LATE, COMPLETION, RESPONSE, RELEASE };

/* The result does not depend on the clock, so that the seed repeats a run's choices. */
static u32 random_for(const struct srn_qp *qp, enum srn_side side, enum choice choice)
{
	return jhash_3words(qp->qpn, qp->timing.late_requests[side], choice << 1 | side,
			    qp->sdev->firmware.timing_seed);
}

/*
 * While late requests are few, all lengths of delay are equally likely, so that
 * one request soon overtakes another by far. In a long series of late requests,
 * each doubling is half as likely as the one before, which keeps the series fast.
 */
static u64 delay_ns(const struct srn_qp *qp, enum srn_side side, enum choice choice)
{
	u32 limit = choice == START ? SRN_REQUEST_DOUBLINGS : SRN_RESPONSE_DOUBLINGS;
	bool few = qp->timing.mode != SRN_TIMING_LATE ||
		   qp->timing.late_requests[side] < SRN_FIRST_REQUESTS;
	u32 bits = random_for(qp, side, choice);

	return (SRN_MIN_DELAY_NS + reciprocal_scale(bits, SRN_MIN_DELAY_NS)) <<
	       (few ? (u16)bits % (limit + 1) : __ffs(bits | BIT(limit)));
}

/* All QPs of a device share the samples, so their cost does not grow with the number of QPs. */
static bool choose_late(struct srn_qp *qp, enum srn_side side)
{
	u64 *next_sample = &qp->sdev->next_sample[side];

	if (qp->timing.mode != SRN_TIMING_SAMPLED)
		return qp->timing.mode == SRN_TIMING_LATE;
	if (qp->timing.late_requests[side] < SRN_FIRST_REQUESTS)
		return true;
	if (time_is_after_jiffies64(READ_ONCE(*next_sample)))
		return false;
	WRITE_ONCE(*next_sample, get_jiffies_64() + msecs_to_jiffies(SRN_SAMPLE_INTERVAL_MS));
	return true;
}

/*
 * The READs just before @wqe start along with it, so that their responses land
 * after @wqe has read its buffers.
 */
static void postpone_reads(struct srn_qp *qp, struct srn_wqe *wqe)
{
	ktime_t start_at = wqe->start_at;
	u32 reads = 0;

	if (wqe->send.flags & SRN_SEND_FENCE)
		return;
	list_for_each_entry_continue_reverse(wqe, &qp->requester.fetched, link) {
		if (!srn_wqe_is_read(wqe) || reads++ == SRN_MAX_RD_ATOMIC)
			break;
		wqe->start_at = max(wqe->start_at, start_at);
	}
}

void srn_timing_stamp(struct srn_qp *qp, u32 count)
{
	u32 *late_requests = &qp->timing.late_requests[SRN_REQUESTER];
	ktime_t start_at, complete_at = 0;
	struct srn_wqe *wqe;

	lockdep_assert_held(&qp->lock);
	if (likely(!choose_late(qp, SRN_REQUESTER)))
		return;
	srn_count(qp->sdev, SRN_LATE_REQUESTS, count);

	start_at = ktime_get() + delay_ns(qp, SRN_REQUESTER, START);
	if (qp->checked && *late_requests < SRN_CHECKED_REQUESTS)
		start_at += SRN_CHECKED_DELAY_NS;
	if (!(random_for(qp, SRN_REQUESTER, COMPLETES_LATE) % SRN_LATE_COMPLETION_ODDS))
		complete_at = start_at + delay_ns(qp, SRN_REQUESTER, COMPLETION);
	*late_requests += count;
	if (qp->of_application)
		WRITE_ONCE(qp->sdev->caught_up_at, start_at + SRN_CATCH_UP_NS);

	list_for_each_entry_reverse(wqe, &qp->requester.fetched, link) {
		wqe->late = true;
		wqe->start_at = start_at;
		wqe->complete_at = complete_at;
		if (!--count)
			return postpone_reads(qp, wqe);
	}
}

void srn_timing_catch_up(const struct srn_device *sdev)
{
	if (sdev->firmware.timing != SRN_TIMING_IMMEDIATE)
		fsleep(SRN_CATCH_UP_NS / NSEC_PER_USEC);
}

bool srn_timing_may_delay_mad(const struct srn_qp *qp)
{
	return qp->type == IB_QPT_GSI && ktime_get() < READ_ONCE(qp->sdev->caught_up_at);
}

/*
 * A card takes far longer to make a QP than to complete a message, and programs
 * rely on that. perftest's client connects when it receives its server's message,
 * and the server starts to listen only when that message has completed. So a
 * connection request must not overtake the application's late requests.
 */
void srn_timing_delay_mad(struct srn_qp *qp, const struct srn_backlog_entry *entry)
{
	struct srn_responder *resp = &qp->responder;

	lockdep_assert_held(&qp->lock);
	if (resp->backlog_length >= SRN_MAX_DELAYED_MADS)
		resp->respond_at = 0;
	else if (resp->backlog_length == 1 && srn_is_connection_request(entry))
		resp->respond_at = READ_ONCE(qp->sdev->caught_up_at);
}

bool srn_timing_wait(struct srn_qp *qp, ktime_t *time)
{
	struct hrtimer *timer = &qp->timing.timer;

	lockdep_assert_held(&qp->lock);
	if (ktime_get() >= *time) {
		*time = 0;
		return false;
	}
	if (!hrtimer_is_queued(timer) || *time < hrtimer_get_expires(timer))
		hrtimer_start(timer, *time, HRTIMER_MODE_ABS_SOFT);
	return true;
}

/* Without memory, the message is simply placed in order. */
static struct srn_held *alloc_held(const struct srn_qp *qp)
{
	return srn_qp_alloc(qp, sizeof(struct srn_held), GFP_NOWAIT | __GFP_ZERO);
}

void srn_timing_release(struct srn_qp *qp, struct srn_held **place)
{
	struct srn_held *held = *place;

	lockdep_assert_held(&qp->lock);
	if (!held)
		return;
	*place = NULL;
	srn_memory_release(&held->bytes);
	if (held->completes)
		srn_receive_write_completion(qp, &held->wc);
	kfree(held);
}

/*
 * The time counts from the last burst of the message, or of the first one to
 * overtake it, so that the application can see the end without the start. It also
 * runs from each earlier burst, in case the last one never comes.
 */
static void time_release(struct srn_qp *qp, enum srn_side side, struct srn_held **place,
			 bool last)
{
	struct srn_held *held = *place;

	if (!held->bytes.region)
		return srn_timing_release(qp, place);
	if (held->overtakers <= 1)
		held->until = ktime_get() + delay_ns(qp, side, RELEASE) +
			      (last ? 0 : NSEC_PER_MSEC);
}

/* Relaxed ordering lets a WRITE pass an earlier WRITE, but nothing passes a completion. */
static bool may_overtake(const struct srn_held *held, const struct srn_header *request)
{
	const struct srn_sge *target = &held->target;

	return request->operation == SRN_WRITE && !held->completes &&
	       target->key && request->key == target->key &&
	       (request->address >= target->address + target->length ||
		request->address + request->length <= target->address);
}

static void hold_request(struct srn_qp *qp, const struct srn_header *request)
{
	struct srn_held *held = alloc_held(qp);

	if (held && request->operation == SRN_WRITE)
		held->target = (struct srn_sge) { request->address, request->length, request->key };
	qp->responder.held = held;
}

void srn_timing_begin_request(struct srn_qp *qp, const struct srn_burst *burst)
{
	const struct srn_header *request = &burst->header;
	struct srn_responder *resp = &qp->responder;

	lockdep_assert_held(&qp->lock);
	if (!(request->flags & SRN_FIRST) && resp->operation)
		return;
	if (resp->held && request->flags & SRN_FIRST && may_overtake(resp->held, request))
		resp->held->overtakers++;
	else if (resp->held)
		srn_timing_release(qp, &resp->held);

	resp->late = (burst->late && qp->of_application) || choose_late(qp, SRN_RESPONDER);
	if (likely(!resp->late))
		return;
	qp->timing.late_requests[SRN_RESPONDER]++;

	/* Responses that already wait are not delayed again, or a stream would starve them. */
	if (resp->resources_due || resp->ack_due)
		return;
	if (request->operation != SRN_SEND && request->operation != SRN_WRITE)
		resp->respond_at = ktime_get() + delay_ns(qp, SRN_RESPONDER, RESPONSE);
	else if (!resp->held)
		hold_request(qp, request);
}

void srn_timing_end_request(struct srn_qp *qp, const struct srn_burst *burst)
{
	if (unlikely(qp->responder.held))
		time_release(qp, SRN_RESPONDER, &qp->responder.held,
			     burst->header.flags & SRN_LAST);
}

void srn_timing_begin_response(struct srn_qp *qp, const struct srn_wqe *wqe, bool first)
{
	struct srn_requester *req = &qp->requester;

	if (!first || likely(!req->held && !wqe->late))
		return;
	srn_timing_release(qp, &req->held);
	if (wqe->late && wqe->send.opcode == SRN_OP_READ)
		req->held = alloc_held(qp);
}

void srn_timing_end_response(struct srn_qp *qp, bool last)
{
	if (unlikely(qp->requester.held))
		time_release(qp, SRN_REQUESTER, &qp->requester.held, last);
}

static void start_requests_now(struct srn_qp *qp)
{
	struct srn_wqe *wqe;
	bool waiting = false;

	list_for_each_entry(wqe, &qp->requester.fetched, link) {
		waiting |= wqe->start_at != 0;
		wqe->start_at = 0;
	}
	if (waiting)
		srn_requester_run(qp);
}

/* A card has sent its requests and responses long before a command to stop the QP takes effect. */
void srn_timing_run_now(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;

	lockdep_assert_held(&qp->lock);
	/* The worker of another CPU would come too late. */
	qp->requester.task.cpu = SRN_ANY_CPU;
	resp->task.cpu = SRN_ANY_CPU;
	if (qp->state == IB_QPS_RTS)
		start_requests_now(qp);
	if (!resp->held && !resp->respond_at)
		return;
	resp->respond_at = 0;
	srn_timing_release(qp, &resp->held);
	srn_responder_run(qp);
}
