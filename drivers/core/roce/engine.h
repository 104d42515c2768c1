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
#ifndef SRN_ROCE_ENGINE_H
#define SRN_ROCE_ENGINE_H

#include "verbs/qp.h"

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
void srn_qp_unlock(struct srn_qp *qp) __releases(&qp->lock);

/* These need the QP's lock; the first three may drop it for a while. */
/* Lets the handlers be called that srn_qp_unlock() calls. */
void srn_qp_relock(struct srn_qp *qp);
void srn_qp_run(struct srn_qp *qp);
/* Returns the run's cost against the budget. */
int srn_qp_transmit(struct srn_qp *qp, const struct srn_address *address,
		    struct srn_run *run);
/* Moves the QP to ERR for its owner. Its runners do the flushing. */
void srn_qp_stop(struct srn_qp *qp);
/* The same for an error that a completion reports. */
void srn_qp_fail(struct srn_qp *qp);
/* Fails it with an event, for an error that no completion will report. */
void srn_qp_fail_with(struct srn_qp *qp, enum ib_event_type event);
/* Fails it for a @cause that has been reported, and is no request's fault. */
void srn_qp_fatal(struct srn_qp *qp, const struct srn_cause *cause);
void srn_qp_complete(struct srn_qp *qp, struct ib_cq *ibcq,
		     struct srn_completion *wc, struct srn_srq_ring *srq);
/* The indices of one of its queues make no sense. */
void srn_qp_corrupt(struct srn_qp *qp, const struct srn_cause *cause);
/*
 * Becomes the runner of the side that owns @runner, unless it has one, and
 * repeats @step until that returns a cost of 0 or the budget is spent.
 */
bool srn_qp_take_turn(struct srn_qp *qp, struct srn_runner *runner,
		      int (*step)(struct srn_qp *qp));

static inline void srn_qp_raise(struct srn_qp *qp, enum ib_event_type event)
{
	lockdep_assert_held(&qp->lock);
	qp->events_due |= BIT(event);
}

/* Charges the memory cgroup of the QP's creator, whichever task runs this. */
void *srn_qp_alloc(const struct srn_qp *qp, size_t size, gfp_t gfp);
/* Has the worker run the QP. Works in any context. */
void srn_qp_defer(struct srn_qp *qp);

void srn_qp_init_engine(struct srn_qp *qp);
/* Goes to RESET, and waits until nothing runs on the QP's behalf. */
void srn_qp_reset(struct srn_qp *qp);

const char *srn_state_name(enum ib_qp_state state);

int srn_engine_init(void);
void srn_engine_exit(void);

#endif
