// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/sched/mm.h>
#include <linux/wait_bit.h>

#include "compat/compat.h"
#include "diag/counters.h"
#include "diag/report.h"
#include "inject/packets.h"
#include "roce/carrier.h"
#include "roce/engine.h"
#include "verbs/cq.h"
#include "verbs/srq.h"

#define SRN_PACKET_COST SZ_1K

/* Kernel consumers have their own, so that no program's work delays theirs. */
static struct workqueue_struct *srn_user_workqueue, *srn_kernel_workqueue;

const char *srn_state_name(enum ib_qp_state state)
{
	static const char * const names[] = {
		[IB_QPS_RESET] = "RESET", [IB_QPS_INIT] = "INIT",
		[IB_QPS_RTR] = "RTR", [IB_QPS_RTS] = "RTS", [IB_QPS_SQD] = "SQD",
		[IB_QPS_SQE] = "SQE", [IB_QPS_ERR] = "ERR",
	};

	return state < ARRAY_SIZE(names) ? names[state] : "an unknown state";
}

static void deliver_events(struct ib_qp *ibqp, unsigned long events)
{
	unsigned int type;

	for_each_set_bit(type, &events, BITS_PER_LONG) {
		struct ib_event event = {
			.device = ibqp->device,
			.element.qp = ibqp,
			.event = type,
		};

		if (ibqp->event_handler)
			ibqp->event_handler(&event, ibqp->qp_context);
	}
}

void srn_qp_unlock(struct srn_qp *qp)
	__releases(&qp->lock)
{
	struct srn_srq *srq = qp->responder.srq;
	struct ib_qp *ibqp = &qp->ibqp;
	bool completed = qp->completed;
	u32 events = qp->events_due;

	if (events && qp->wq && qp->wq->ops->events)
		events = qp->wq->ops->events(qp->wq, events);
	events &= ~SRN_EVENT_FAILED;
	qp->responder.srq = NULL;
	qp->completed = false;
	qp->events_due = 0;
	spin_unlock(&qp->lock);

	if (completed && ibqp->recv_cq)
		srn_cq_notify(to_srn_cq(ibqp->recv_cq));
	if (completed && ibqp->send_cq)
		srn_cq_notify(to_srn_cq(ibqp->send_cq));
	if (srq) {
		srn_srq_notify(srq);
		srn_handle_put(srq->handle);
	}
	if (events)
		deliver_events(ibqp, events);
	local_bh_enable();
}

void srn_qp_run(struct srn_qp *qp)
{
	srn_requester_run(qp);
	srn_responder_run(qp);
}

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
	if (!srn_has_rules(&qp->adapter->injection) || !srn_inject_transmit(qp, &copy, run))
		srn_transmit(qp->adapter, qp->ibqp.qp_num, &copy, run,
			     awaits_ack ? &qp->requester.runner.batch : NULL);
	step_in(qp);
	return cost * (1 + run->copies);
}

static int send_batch(struct srn_qp *qp, struct srn_batch *batch)
	__must_hold(&qp->lock)
{
	step_out(qp);
	srn_transmit_rest(qp->adapter, qp->ibqp.qp_num, batch);
	step_in(qp);
	return SRN_MIN_COST;
}

static void enter_error(struct srn_qp *qp, u32 events)
{
	lockdep_assert_held(&qp->lock);
	if (qp->state == IB_QPS_ERR || qp->state == IB_QPS_RESET)
		return;
	WRITE_ONCE(qp->state, IB_QPS_ERR);
	qp->events_held = events;
	qp->failed = events & SRN_EVENT_FAILED;
	if (qp->failed)
		srn_record_qp(qp);
	/* At least one of the two sides has no runner now. */
	srn_qp_defer(qp);
}

void srn_qp_stop(struct srn_qp *qp)
{
	enter_error(qp, 0);
}

void srn_qp_fail(struct srn_qp *qp)
{
	enter_error(qp, SRN_EVENT_FAILED);
}

void srn_qp_fail_with(struct srn_qp *qp, enum ib_event_type event)
{
	enter_error(qp, SRN_EVENT_FAILED | BIT(event));
}

static void release_events(struct srn_qp *qp)
{
	qp->events_due |= qp->events_held;
	qp->events_held = 0;
}

/*
 * Some libraries flush both queues themselves once they learn of a failure,
 * and a completion after that would corrupt them. So they learn of it last.
 */
static void announce_failure(struct srn_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;

	if (!qp->responder.runner.flushed || qp->requester.queued ||
	    (qp->wq && !qp->requester.runner.flushed))
		return;
	if (ibqp->send_cq)
		srn_cq_terminate(to_srn_cq(ibqp->send_cq), ibqp->qp_num, qp->wq, false);
	if (ibqp->recv_cq)
		srn_cq_terminate(to_srn_cq(ibqp->recv_cq), ibqp->qp_num, qp->wq, true);
	qp->completed = true;
	/* A CQ's error is the cause, so it comes first. Another CPU may have it. */
	if (srn_cq_error_is_due(to_srn_cq(ibqp->send_cq)) ||
	    srn_cq_error_is_due(to_srn_cq(ibqp->recv_cq)))
		srn_qp_defer(qp);
	else
		release_events(qp);
}

void srn_qp_fatal(struct srn_qp *qp, const struct srn_cause *cause)
{
	srn_qp_note_error(qp, &(struct srn_culprit) {}, cause);
	srn_qp_fail_with(qp, IB_EVENT_QP_FATAL);
}

void srn_qp_corrupt(struct srn_qp *qp, const struct srn_cause *cause)
{
	if (qp->state != IB_QPS_ERR)
		srn_report(qp->adapter, cause->reason, "qp %#x: %s",
			   qp->ibqp.qp_num, cause->text);
	srn_qp_fatal(qp, cause);
}

static noinline_for_stack void lose_completion(struct srn_qp *qp, const struct srn_cq *cq)
{
	struct srn_cause cause;

	srn_blame(&cause, 0, SRN_REASON_CQ_OVERRUN, "cq %#x takes no more completions",
		  cq->handle->id);
	srn_qp_fatal(qp, &cause);
}

void srn_qp_complete(struct srn_qp *qp, struct ib_cq *ibcq,
		     struct srn_completion *wc, struct srn_srq_ring *srq)
{
	lockdep_assert_held(&qp->lock);
	/* Flushes are too many to log, and the log has the error behind them. */
	if (wc->status == IB_WC_WR_FLUSH_ERR)
		srn_count(qp->adapter, SRN_FIRST_REASON + SRN_REASON_FLUSHED, 1);

	wc->qpn = qp->ibqp.qp_num;
	wc->acked_psn = srn_psn_add(qp->requester.acked, -1);
	qp->completed = true;
	if (!srn_cq_write(to_srn_cq(ibcq), wc, qp->wq, srq))
		lose_completion(qp, to_srn_cq(ibcq));
}

void *srn_qp_alloc(const struct srn_qp *qp, size_t size, gfp_t gfp)
{
	struct mem_cgroup *old = set_active_memcg(qp->memcg);
	void *object = kmalloc(size, gfp | __GFP_NOWARN | (qp->memcg ? __GFP_ACCOUNT : 0));

	set_active_memcg(old);
	return object;
}

void srn_qp_defer(struct srn_qp *qp)
{
	queue_work(qp->owner.pid ? srn_user_workqueue : srn_kernel_workqueue, &qp->work);
}

bool srn_qp_take_turn(struct srn_qp *qp, struct srn_runner *runner,
		      int (*step)(struct srn_qp *qp))
{
	int budget = SRN_BUDGET, cost;

	lockdep_assert_held(&qp->lock);
	if (runner->running)
		return false;
	runner->running = true;
	runner->flushed = false;
	do {
		cost = step(qp);
		budget -= cost;
		if (runner->batch.skb && (!cost || budget <= 0))
			cost = send_batch(qp, &runner->batch);
	} while (cost && budget > 0);
	runner->running = false;
	runner->flushed = qp->state == IB_QPS_ERR && !cost;

	if (qp->state == IB_QPS_RESET)
		wake_up_var(qp);
	else if (cost)
		srn_qp_defer(qp);
	else if (runner->flushed)
		announce_failure(qp);
	return true;
}

static void srn_qp_work(struct work_struct *work)
{
	struct srn_qp *qp = container_of(work, struct srn_qp, work);

	srn_qp_lock(qp);
	srn_requester_timeout(qp);
	srn_qp_run(qp);
	srn_qp_unlock(qp);
}

/*
 * A timeout is judged in the worker, behind whatever was queued before it. So
 * an answer that only waits for its turn there costs no retry.
 */
static void srn_qp_timer(struct timer_list *timer)
{
	struct srn_qp *qp = container_of(timer, struct srn_qp, timer);

	srn_qp_lock(qp);
	qp->requester.expired = true;
	if (qp->state != IB_QPS_RESET)
		srn_qp_defer(qp);
	srn_qp_unlock(qp);
}

static enum hrtimer_restart srn_qp_rnr_timer(struct hrtimer *timer)
{
	struct srn_qp *qp = container_of(timer, struct srn_qp, rnr_timer);

	srn_qp_lock(qp);
	srn_requester_end_pause(qp);
	if (qp->state != IB_QPS_RESET)
		srn_qp_defer(qp);
	srn_qp_unlock(qp);
	return HRTIMER_NORESTART;
}

void srn_qp_init_engine(struct srn_qp *qp)
{
	spin_lock_init(&qp->lock);
	INIT_LIST_HEAD(&qp->requester.queue);
	INIT_LIST_HEAD(&qp->responder.held);
	srn_fault_init(qp);
	INIT_WORK(&qp->work, srn_qp_work);
	INIT_WORK(&qp->spare_work, srn_send_queue_alloc_spare);
	timer_setup(&qp->timer, srn_qp_timer, 0);
	hrtimer_setup(&qp->rnr_timer, srn_qp_rnr_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_SOFT);
}

static bool runners_gone(struct srn_qp *qp)
{
	bool gone;

	srn_qp_lock(qp);
	gone = !qp->requester.runner.running && !qp->responder.runner.running;
	srn_qp_unlock(qp);
	return gone;
}

void srn_qp_reset(struct srn_qp *qp)
{
	srn_qp_lock(qp);
	WRITE_ONCE(qp->state, IB_QPS_RESET);
	release_events(qp);
	srn_qp_unlock(qp);

	/* In RESET, a runner starts no timer and no work. */
	wait_var_event(qp, runners_gone(qp));
	srn_fault_cancel(qp);
	cancel_work_sync(&qp->spare_work);
	timer_delete_sync(&qp->timer);
	hrtimer_cancel(&qp->rnr_timer);
	cancel_work_sync(&qp->work);

	srn_qp_lock(qp);
	srn_requester_reset(qp);
	srn_responder_reset(qp);
	memset(&qp->attr, 0, sizeof(qp->attr));
	kfree(qp->error);
	qp->error = NULL;
	qp->failed = false;
	if (qp->wq)
		qp->wq->ops->reset(qp->wq);
	srn_qp_unlock(qp);
}

int srn_engine_init(void)
{
	/*
	 * Storage drivers wait for their QPs while memory is being reclaimed,
	 * and the peer of such a QP can be a program's on the same host.
	 */
	const unsigned int flags = WQ_UNBOUND | WQ_MEM_RECLAIM;

	srn_user_workqueue = alloc_workqueue(KBUILD_MODNAME, flags, 0);
	if (!srn_user_workqueue)
		return -ENOMEM;
	/* Workqueues with equal attributes would share one pool of workers. */
	srn_kernel_workqueue = alloc_workqueue(KBUILD_MODNAME "_kernel", flags | WQ_HIGHPRI, 0);
	if (!srn_kernel_workqueue) {
		destroy_workqueue(srn_user_workqueue);
		return -ENOMEM;
	}
	return 0;
}

void srn_engine_exit(void)
{
	destroy_workqueue(srn_kernel_workqueue);
	destroy_workqueue(srn_user_workqueue);
}
