/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Who runs a QP's transport, and when.
 *
 * The transport never sleeps. It runs in the posting thread, in the receive
 * softirq, in a timer or in a worker, always with bottom halves off and under
 * the QP's lock, which it drops only to transmit. Each side of a QP has one
 * runner at a time. Whoever finds a runner at work just leaves, since the
 * runner looks at the QP again after each transmission.
 */
#ifndef SRN_TRANSPORT_TRANSPORT_H
#define SRN_TRANSPORT_TRANSPORT_H

#include "inject/rule.h"
#include "transport/qp.h"

/* A runner hands over to the worker after this much, counted in bytes. */
#define SRN_BUDGET	SZ_512K
#define SRN_MIN_COST	SZ_4K

static inline void srn_qp_lock(struct srn_qp *qp)
	__acquires(&qp->lock)
{
	local_bh_disable();
	spin_lock(&qp->lock);
}

/* Also calls the handlers of the events and completions that fell due. */
void srn_qp_unlock_notify(struct srn_qp *qp) __releases(&qp->lock);

/* task.c. The first two need the QP's lock, and may drop it for a while. */
void srn_qp_run(struct srn_qp *qp);
/*
 * Becomes the runner of the side that owns @task, unless it has one, and
 * repeats @step until that returns a cost of 0 or the budget is spent.
 */
bool srn_qp_run_task(struct srn_qp *qp, struct srn_task *task,
		     int (*step)(struct srn_qp *qp));
/* Has the worker run the QP. Works in any context. */
void srn_qp_defer(struct srn_qp *qp);
void srn_qp_init_tasks(struct srn_qp *qp);
/* Goes to RESET, and waits until nothing runs on the QP's behalf. */
void srn_qp_reset(struct srn_qp *qp);
int srn_workqueues_init(void);
void srn_workqueues_exit(void);

/* transmit.c. These need the QP's lock, and drop it for a while. */
/* Both return their cost against the budget. */
int srn_qp_transmit(struct srn_qp *qp, const struct srn_address *address,
		    struct srn_burst *burst);
int srn_qp_transmit_batch(struct srn_qp *qp, struct srn_batch *batch);
/* Lets the handlers be called that srn_qp_unlock_notify() calls. */
void srn_qp_relock(struct srn_qp *qp);

/* receive.c. This is every adapter's ->receive(). */
int srn_transport_receive(const struct srn_gid *to, struct srn_burst *burst, bool loopback,
			  struct srn_error_info *errinfo);

/* completion.c. These need the QP's lock. */
void srn_qp_complete(struct srn_qp *qp, struct srn_cq *cq,
		     struct srn_completion *wc, struct srn_srq_ring *srq);
/* Completes the requests that have finished or failed, oldest first. */
void srn_send_queue_complete(struct srn_qp *qp);

static inline void srn_qp_raise(struct srn_qp *qp, enum ib_event_type event)
{
	lockdep_assert_held(&qp->lock);
	qp->events_due |= BIT(event);
}

/* error.c. These need the QP's lock. */
/* Moves the QP to ERR for its owner. Its runners do the flushing. */
void srn_qp_stop(struct srn_qp *qp);
/* The same for an error that a completion reports. */
void srn_qp_fail(struct srn_qp *qp);
/* Fails it with an event, for an error that no completion will report. */
void srn_qp_fail_with(struct srn_qp *qp, enum ib_event_type event);
/* Fails it for a @errinfo that has been reported, and that no request has caused. */
void srn_qp_fatal(struct srn_qp *qp, const struct srn_error_info *errinfo);
/* The indices of one of its queues make no sense. */
void srn_qp_corrupt(struct srn_qp *qp, const struct srn_error_info *errinfo);
/* Keeps an error for dumps. The last error before a failure is its cause. */
void srn_qp_note_error(struct srn_qp *qp, const struct srn_error_wqe *error_wqe,
		       const struct srn_error_info *errinfo);
/* Tells the CQs and the owner of the failure, if both sides have flushed. */
void srn_qp_announce_failure(struct srn_qp *qp);
/* Lets the events of a failure be raised, which have waited for the flush. */
void srn_qp_release_events(struct srn_qp *qp);
void srn_qp_describe(const struct srn_qp *qp, struct srn_dump_qp *to);

/* inject.c. These need the QP's lock, and are for an adapter that has rules. */
void srn_inject_event(struct srn_qp *qp, const struct srn_rule *rule,
		      const struct srn_error_info *errinfo);
/* Offers a request that has just been admitted. It may be doomed then. */
void srn_inject_send(struct srn_qp *qp, struct srn_wqe *wqe);
/* Fails a doomed request, which is the oldest, and returns the cost. */
int srn_inject_status(struct srn_qp *qp, struct srn_wqe *wqe);
/* Offers the first packet of a peer's request, and returns its fate. */
enum srn_verdict srn_inject_request(struct srn_qp *qp, const struct srn_header *request,
				    struct srn_error_info *errinfo);
/* Offers a request that is about to take a receive. */
enum srn_verdict srn_inject_rnr(struct srn_qp *qp, const struct srn_header *request,
				struct srn_error_info *errinfo);

/* qp.c and qp_state.c */
/* Charges the memory cgroup of the QP's creator, whichever task runs this. */
void *srn_qp_alloc(const struct srn_qp *qp, size_t size, gfp_t gfp);
/* Flushes the programs' QPs, ahead of the adapter's removal. */
void srn_fail_user_qps(struct srn_device *sdev);
const char *srn_state_name(enum ib_qp_state state);

#endif
