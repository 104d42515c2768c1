// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a back end can do with a doorbell, once it has named the queue. */
#include "device/log.h"
#include "transport/transport.h"

/* The doorbell still counts, as on a card: the rings may be in shared memory. */
static void report_other_process(struct srn_adapter *adapter, const char *kind,
				 u32 number, const struct srn_owner *owner)
{
	srn_report(adapter, SRN_REASON_DOORBELL_PROCESS,
		   "pid %d rang for %s %#x of pid %d; after fork(), a child writes to a copy of the ring that the adapter never reads",
		   task_tgid_nr(current), kind, number, owner->pid);
}

/* Holds the QP, CQ or SRQ with that number, if it is the context's own. */
#define get_own(caller, kind, number) ({				\
	struct srn_context *asker = (caller);				\
	struct srn_adapter *adapter = to_srn_adapter(asker->ibcontext.device); \
	struct srn_##kind *found = srn_table_get(&adapter->kind##s, number); \
									\
	if (found && found->context != asker) {				\
		srn_handle_put(found->handle);				\
		found = NULL;						\
	}								\
	if (found && unlikely(found->owner.mm != current->mm))		\
		report_other_process(adapter, #kind, found->handle->id,	\
				     &found->owner);			\
	found;								\
})

static int not_owned(const char *kind, u32 number, struct srn_cause *cause)
{
	return srn_blame(cause, -ENOENT, SRN_REASON_DOORBELL_TARGET,
			 "this context has no %s %#x", kind, number);
}

/*
 * A stream is better left to the worker: its program gets on with posting
 * meanwhile, and the requests that pile up go through the stack in batches.
 * Either way is right, so the choice takes no lock from the worker.
 */
static void start_qp(struct srn_qp *qp)
{
	if (srn_requester_streams(&qp->requester) && num_online_cpus() > 1)
		return srn_qp_defer(qp);

	srn_qp_lock(qp);
	srn_qp_run(qp);
	srn_qp_unlock(qp);
}

int srn_ring_qp(struct srn_context *context, u32 qpn, u64 value,
		struct srn_cause *cause)
{
	struct srn_qp *qp = get_own(context, qp, qpn);

	if (!qp)
		return not_owned("qp", qpn, cause);

	if (qp->wq->ops->rung)
		qp->wq->ops->rung(qp->wq, value);
	start_qp(qp);
	srn_handle_put(qp->handle);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_ring_qp);

int srn_ring_srq(struct srn_context *context, u32 srqn, u64 value,
		 struct srn_cause *cause)
{
	struct srn_srq *srq = get_own(context, srq, srqn);

	if (!srq)
		return not_owned("srq", srqn, cause);

	spin_lock_bh(&srq->lock);
	srq->ring->ops->rung(srq->ring, value);
	spin_unlock_bh(&srq->lock);
	srn_handle_put(srq->handle);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_ring_srq);

int srn_ring_cq(struct srn_context *context, u32 cqn, u64 value,
		struct srn_cause *cause)
{
	struct srn_cq *cq = get_own(context, cq, cqn);

	if (!cq)
		return not_owned("cq", cqn, cause);

	spin_lock_irq(&cq->lock);
	cq->ring->ops->rung(cq->ring, value);
	spin_unlock_irq(&cq->lock);
	srn_handle_put(cq->handle);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_ring_cq);

int srn_ring_arm(struct srn_context *context, u32 cqn, bool solicited_only,
		 u32 index, struct srn_cause *cause)
{
	struct srn_cq *cq = get_own(context, cq, cqn);

	if (!cq)
		return not_owned("cq", cqn, cause);

	srn_cq_arm(cq, solicited_only, index);
	srn_handle_put(cq->handle);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_ring_arm);
