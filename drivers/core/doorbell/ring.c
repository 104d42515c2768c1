// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a back end can do with a doorbell, once it has named the queue. */
#include "device/log.h"
#include "transport/transport.h"

/* The doorbell still counts, as on a card: the rings may be in shared memory. */
static void report_other_process(struct srn_device *sdev, const char *kind,
				 u32 number, const struct srn_owner *owner)
{
	srn_report(sdev, SRN_REASON_DOORBELL_PROCESS,
		   "pid %d rang for %s %#x of pid %d; after fork(), a child writes to a copy of the ring that the adapter never reads",
		   task_tgid_nr(current), kind, number, owner->pid);
}

/* Holds the QP, CQ or SRQ with that number, if it is the context's own. */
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
		report_other_process(sdev, #kind, found->ref->id,	\
				     &found->owner);			\
	found;								\
})

static int not_owned(const char *kind, u32 number, struct srn_error_info *errinfo)
{
	return srn_set_error(errinfo, -ENOENT, SRN_REASON_DOORBELL_TARGET,
			     "this context has no %s %#x", kind, number);
}

/*
 * A stream is better left to the worker: its program gets on with posting
 * meanwhile, and the requests that pile up go through the stack in batches.
 * Either way is right, so the choice takes no lock from the worker.
 */
static void start_qp(struct srn_qp *qp)
{
	if (srn_requester_coalesces_acks(&qp->requester) && num_online_cpus() > 1)
		return srn_qp_defer(qp);

	srn_qp_lock(qp);
	srn_qp_run(qp);
	srn_qp_unlock_notify(qp);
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
