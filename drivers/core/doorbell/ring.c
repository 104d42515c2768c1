// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Delivers a doorbell to the QP, SRQ or CQ whose number the back end has decoded. */
#include <linux/sched/signal.h>

#include "device/log.h"
#include "transport/transport.h"

/* The doorbell still takes effect, as on a card, because the rings may be in shared memory. */
static void report_other_process(struct srn_context *context, const char *kind,
				 u32 number, const struct srn_owner *owner)
{
	struct srn_device *sdev = to_srn_device(context->ibcontext.device);

	if (context->checker)
		srn_sanitize_other_process(context->checker, kind, number, owner->pid);
	srn_report(sdev, SRN_REASON_DOORBELL_PROCESS,
		   "pid %d rang for %s %#x of pid %d; after fork(), a child writes to a copy of the ring that the adapter never reads",
		   task_tgid_nr(current), kind, number, owner->pid);
}

/* Gets a reference to the QP, CQ or SRQ @number if it belongs to the context, or else NULL. */
#define get_own(caller, kind, number) ({				\
	struct srn_context *asker = (caller);				\
	struct srn_device *sdev = to_srn_device(asker->ibcontext.device); \
	struct srn_##kind *found = srn_table_get(&sdev->kind##s, number); \
									\
	if (found && found->context != asker) {				\
		srn_ref_put(found->ref);				\
		found = NULL;						\
	}								\
	if (found && unlikely(found->owner.mm != current->mm))		\
		report_other_process(asker, #kind, found->ref->id,	\
				     &found->owner);			\
	found;								\
})

static int not_owned(const char *kind, u32 number, struct srn_error_info *errinfo)
{
	return srn_set_error(errinfo, -ENOENT, SRN_REASON_DOORBELL_TARGET,
			     "this context has no %s %#x", kind, number);
}

/* Returns true if the sanitizer has more WQEs to look at. */
static bool fetch_and_run(struct srn_qp *qp)
{
	bool more;

	srn_qp_lock(qp);
	more = srn_send_queue_fetch(qp);
	srn_qp_run(qp);
	srn_qp_unlock_notify(qp);
	return more && qp->checked;
}

/*
 * A long series of unsignaled requests is better left to the worker: the
 * application can keep posting meanwhile, and the requests that pile up go
 * through the network stack in batches. Either choice is correct, so it is made
 * without taking the QP's lock. Late requests pile up behind their timer anyway.
 */
static void start_qp(struct srn_qp *qp)
{
	if (unlikely(qp->checked))
		srn_sanitize_doorbell(qp->checked);
	srn_send_queue_ring(&qp->requester);
	if (srn_requester_coalesces_acks(&qp->requester) && num_online_cpus() > 1 &&
	    qp->timing.mode != SRN_TIMING_LATE)
		return srn_qp_defer(qp);

	while (fetch_and_run(qp) && !fatal_signal_pending(current))
		cond_resched();
}

int srn_ring_qp(struct srn_context *context, u32 qpn, u64 value,
		struct srn_error_info *errinfo)
{
	struct srn_qp *qp = get_own(context, qp, qpn);

	if (!qp)
		return not_owned("qp", qpn, errinfo);

	if (qp->wq->ops->doorbell)
		qp->wq->ops->doorbell(qp->wq, value);
	start_qp(qp);
	srn_ref_put(qp->ref);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_ring_qp);

int srn_ring_srq(struct srn_context *context, u32 srqn, u64 value,
		 struct srn_error_info *errinfo)
{
	struct srn_srq *srq = get_own(context, srq, srqn);

	if (!srq)
		return not_owned("srq", srqn, errinfo);

	spin_lock_bh(&srq->lock);
	srq->ring->ops->doorbell(srq->ring, value);
	spin_unlock_bh(&srq->lock);
	srn_ref_put(srq->ref);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_ring_srq);

int srn_ring_cq(struct srn_context *context, u32 cqn, u64 value,
		struct srn_error_info *errinfo)
{
	struct srn_cq *cq = get_own(context, cq, cqn);

	if (!cq)
		return not_owned("cq", cqn, errinfo);

	spin_lock_irq(&cq->lock);
	cq->ring->ops->doorbell(cq->ring, value);
	spin_unlock_irq(&cq->lock);
	srn_ref_put(cq->ref);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_ring_cq);

int srn_ring_arm(struct srn_context *context, u32 cqn, bool solicited_only,
		 u32 index, struct srn_error_info *errinfo)
{
	struct srn_cq *cq = get_own(context, cq, cqn);

	if (!cq)
		return not_owned("cq", cqn, errinfo);

	srn_cq_arm(cq, solicited_only, index);
	srn_ref_put(cq->ref);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_ring_arm);
