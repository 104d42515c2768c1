// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Running a QP's two tasks: in the caller, in a worker, or after a timer. */
#include <linux/sched/rt.h>
#include <linux/wait_bit.h>

#include "compat/compat.h"
#include "transport/transport.h"

struct srn_workqueues {
	struct workqueue_struct *unbound;
	struct workqueue_struct *per_cpu;
};

/*
 * Kernel consumers have workqueues of their own, so that applications cannot
 * delay them.
 */
static struct srn_workqueues srn_user_workqueues, srn_kernel_workqueues;

#define SRN_MAX_TIMER_LAG_NS NSEC_PER_MSEC

void srn_qp_run(struct srn_qp *qp)
{
	srn_requester_run(qp);
	srn_responder_run(qp);
}

static struct srn_workqueues *workqueues_of(const struct srn_qp *qp)
{
	return qp->of_application ? &srn_user_workqueues : &srn_kernel_workqueues;
}

void srn_qp_defer(struct srn_qp *qp)
{
	queue_work(workqueues_of(qp)->unbound, &qp->work);
	/* A real-time thread that polls for the result may keep the worker off the CPU. */
	if (rt_task(current))
		timer_reduce(&qp->work_timer, jiffies);
}

void srn_qp_defer_to_cpu(struct srn_qp *qp, struct srn_task *task)
{
	lockdep_assert_held(&qp->lock);
	queue_work_on(task->cpu, workqueues_of(qp)->per_cpu, &task->work);
	/* A real-time thread may hold that CPU. */
	timer_reduce(&qp->work_timer, jiffies);
}

static void wake_task(void *qp)
{
	srn_qp_defer(qp);
}

bool srn_qp_run_task(struct srn_qp *qp, struct srn_task *task,
		     int (*step)(struct srn_qp *qp))
{
	int budget = SRN_BUDGET, cost;

	lockdep_assert_held(&qp->lock);
	if (task->running)
		return false;
	task->running = true;
	task->flushed = false;
	do {
		task->blocked = false;
		cost = step(qp);
		budget -= cost;
		if (task->batch.skb && (!cost || budget <= 0))
			cost = srn_qp_transmit_batch(qp);
	} while (cost && budget > 0);
	if (!task->blocked)
		srn_tx_queue_leave(&task->waiter);
	task->running = false;
	task->flushed = qp->state == IB_QPS_ERR && !cost;

	if (qp->state == IB_QPS_RESET)
		wake_up_var(qp);
	else if (cost)
		srn_qp_defer(qp);
	else if (task->flushed)
		srn_qp_announce_failure(qp);
	return true;
}

static void run_deferred(struct srn_qp *qp)
{
	srn_qp_lock(qp);
	srn_requester_timeout(qp);
	srn_qp_run(qp);
	srn_qp_unlock_notify(qp);
}

static void srn_qp_work(struct work_struct *work)
{
	run_deferred(container_of(work, struct srn_qp, work));
}

/* A work item cannot queue itself on another CPU, so the unbound worker follows a moved task. */
static void run_on_its_cpu(struct srn_qp *qp, const struct srn_task *task)
{
	srn_qp_lock(qp);
	if (task->cpu == smp_processor_id())
		srn_qp_run(qp);
	else if (qp->state != IB_QPS_RESET)
		srn_qp_defer(qp);
	srn_qp_unlock_notify(qp);
}

static void srn_requester_work(struct work_struct *work)
{
	struct srn_qp *qp = container_of(work, struct srn_qp, requester.task.work);

	run_on_its_cpu(qp, &qp->requester.task);
}

static void srn_responder_work(struct work_struct *work)
{
	struct srn_qp *qp = container_of(work, struct srn_qp, responder.task.work);

	run_on_its_cpu(qp, &qp->responder.task);
}

static void srn_qp_work_timer(struct timer_list *timer)
{
	run_deferred(container_of(timer, struct srn_qp, work_timer));
}

/*
 * The timeout is handled in the worker, after any work that was queued earlier.
 * That work may send the awaited response, which then costs no retry.
 */
static void srn_qp_timer(struct timer_list *timer)
{
	struct srn_qp *qp = container_of(timer, struct srn_qp, timer);

	srn_qp_lock(qp);
	qp->requester.timer.expired = true;
	if (qp->state != IB_QPS_RESET)
		srn_qp_defer(qp);
	srn_qp_unlock_notify(qp);
}

static enum hrtimer_restart srn_qp_rnr_timer(struct hrtimer *timer)
{
	struct srn_qp *qp = container_of(timer, struct srn_qp, rnr_timer);

	srn_qp_lock(qp);
	srn_requester_end_pause(qp);
	if (qp->state != IB_QPS_RESET)
		srn_qp_defer(qp);
	srn_qp_unlock_notify(qp);
	return HRTIMER_NORESTART;
}

/*
 * The tasks run in the timer, because a worker might wait for the very thread
 * that polls for the result. If many timers are due and this one lags, the
 * worker takes over, which bounds the time spent in the softirq.
 */
static enum hrtimer_restart srn_qp_timing_timer(struct hrtimer *timer)
{
	struct srn_qp *qp = container_of(timer, struct srn_qp, timing.timer);

	srn_qp_lock(qp);
	if (ktime_get() - hrtimer_get_expires(timer) < SRN_MAX_TIMER_LAG_NS)
		srn_qp_run(qp);
	else if (qp->state != IB_QPS_RESET)
		srn_qp_defer(qp);
	srn_qp_unlock_notify(qp);
	return HRTIMER_NORESTART;
}

static void set_up_task(struct srn_qp *qp, struct srn_task *task, work_func_t work)
{
	task->waiter = (struct srn_tx_waiter) { .wake = wake_task, .data = qp };
	task->cpu = SRN_ANY_CPU;
	INIT_WORK(&task->work, work);
}

void srn_qp_init_tasks(struct srn_qp *qp)
{
	spin_lock_init(&qp->lock);
	INIT_LIST_HEAD(&qp->requester.fetched);
	INIT_LIST_HEAD(&qp->requester.queue);
	INIT_LIST_HEAD(&qp->responder.backlog);
	set_up_task(qp, &qp->requester.task, srn_requester_work);
	set_up_task(qp, &qp->responder.task, srn_responder_work);
	srn_odp_fault_init(qp);
	INIT_WORK(&qp->work, srn_qp_work);
	INIT_WORK(&qp->spare_work, srn_send_queue_alloc_spare);
	timer_setup(&qp->timer, srn_qp_timer, 0);
	timer_setup(&qp->work_timer, srn_qp_work_timer, 0);
	hrtimer_setup(&qp->rnr_timer, srn_qp_rnr_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_SOFT);
	hrtimer_setup(&qp->timing.timer, srn_qp_timing_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
}

static bool tasks_idle(struct srn_qp *qp)
{
	bool idle;

	srn_qp_lock(qp);
	idle = !qp->requester.task.running && !qp->responder.task.running;
	srn_qp_unlock_notify(qp);
	return idle;
}

void srn_qp_reset(struct srn_qp *qp)
{
	srn_qp_lock(qp);
	srn_timing_run_now(qp);
	WRITE_ONCE(qp->state, IB_QPS_RESET);
	srn_tx_queue_leave(&qp->requester.task.waiter);
	srn_tx_queue_leave(&qp->responder.task.waiter);
	srn_qp_release_events(qp);
	srn_qp_unlock_notify(qp);

	/* In RESET, a task arms no timer and queues no work. */
	wait_var_event(qp, tasks_idle(qp));
	srn_odp_fault_cancel(qp);
	cancel_work_sync(&qp->spare_work);
	timer_delete_sync(&qp->timer);
	hrtimer_cancel(&qp->rnr_timer);
	hrtimer_cancel(&qp->timing.timer);
	timer_delete_sync(&qp->work_timer);
	cancel_work_sync(&qp->requester.task.work);
	cancel_work_sync(&qp->responder.task.work);
	cancel_work_sync(&qp->work);

	srn_qp_lock(qp);
	srn_requester_reset(qp);
	srn_responder_reset(qp);
	set_up_task(qp, &qp->requester.task, srn_requester_work);
	set_up_task(qp, &qp->responder.task, srn_responder_work);
	if (qp->checked && !qp->dct)
		srn_sanitize_reset(qp->checked);
	memset(qp->timing.late_requests, 0, sizeof(qp->timing.late_requests));
	memset(&qp->attr, 0, sizeof(qp->attr));
	qp->tx_queue = NULL;
	kfree(qp->error);
	qp->error = NULL;
	qp->failed = false;
	if (qp->wq)
		qp->wq->ops->reset(qp->wq);
	srn_qp_unlock_notify(qp);
}

/*
 * Storage drivers wait for their QPs during memory reclaim. The peer of such a QP
 * can belong to an application on the same host, so all need WQ_MEM_RECLAIM.
 */
static int alloc_workqueues(struct srn_workqueues *queues, const char *name, unsigned int flags)
{
	queues->unbound = alloc_workqueue("%s", flags | WQ_MEM_RECLAIM | WQ_UNBOUND, 0, name);
	if (!queues->unbound)
		return -ENOMEM;
	/* A pass never sleeps, so without WQ_CPU_INTENSIVE a CPU's tasks would share one worker. */
	flags |= WQ_MEM_RECLAIM | WQ_PERCPU | WQ_CPU_INTENSIVE;
	queues->per_cpu = alloc_workqueue("%s_cpu", flags, 0, name);
	if (!queues->per_cpu) {
		destroy_workqueue(queues->unbound);
		return -ENOMEM;
	}
	return 0;
}

static void destroy_workqueues(struct srn_workqueues *queues)
{
	destroy_workqueue(queues->per_cpu);
	destroy_workqueue(queues->unbound);
}

int srn_workqueues_init(void)
{
	int err = alloc_workqueues(&srn_user_workqueues, KBUILD_MODNAME, 0);

	if (err)
		return err;
	/* Workqueues with equal attributes would share one pool of workers. */
	err = alloc_workqueues(&srn_kernel_workqueues, KBUILD_MODNAME "_kernel", WQ_HIGHPRI);
	if (err)
		destroy_workqueues(&srn_user_workqueues);
	return err;
}

void srn_workqueues_exit(void)
{
	destroy_workqueues(&srn_kernel_workqueues);
	destroy_workqueues(&srn_user_workqueues);
}
