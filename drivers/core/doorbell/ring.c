// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a back end can do with a doorbell, once it has named the queue. */
#include "roce/engine.h"
#include "verbs/cq.h"
#include "verbs/srq.h"

static int not_owned(const char *kind, u32 number, struct srn_cause *cause)
{
	return srn_blame(cause, -ENOENT, SRN_REASON_DOORBELL_TARGET,
			 "this context has no %s %#x", kind, number);
}

int srn_ring_qp(struct srn_context *context, u32 qpn, u64 value,
		struct srn_cause *cause)
{
	struct srn_adapter *adapter = to_srn_adapter(context->ibcontext.device);
	struct srn_qp *qp = srn_table_get(&adapter->qps, qpn);
	bool owned = qp && qp->context == context;

	if (owned) {
		srn_qp_lock(qp);
		if (qp->wq->ops->rung)
			qp->wq->ops->rung(qp->wq, value);
		srn_qp_run(qp);
		srn_qp_unlock(qp);
	}
	if (qp)
		srn_handle_put(qp->handle);
	return owned ? 0 : not_owned("qp", qpn, cause);
}
EXPORT_SYMBOL_GPL(srn_ring_qp);

int srn_ring_srq(struct srn_context *context, u32 srqn, u64 value,
		 struct srn_cause *cause)
{
	struct srn_adapter *adapter = to_srn_adapter(context->ibcontext.device);
	struct srn_srq *srq = srn_table_get(&adapter->srqs, srqn);
	bool owned = srq && srq->context == context;

	if (owned) {
		spin_lock_bh(&srq->lock);
		srq->ring->ops->rung(srq->ring, value);
		spin_unlock_bh(&srq->lock);
	}
	if (srq)
		srn_handle_put(srq->handle);
	return owned ? 0 : not_owned("srq", srqn, cause);
}
EXPORT_SYMBOL_GPL(srn_ring_srq);

int srn_ring_cq(struct srn_context *context, u32 cqn, u64 value,
		struct srn_cause *cause)
{
	struct srn_adapter *adapter = to_srn_adapter(context->ibcontext.device);
	struct srn_cq *cq = srn_table_get(&adapter->cqs, cqn);
	bool owned = cq && cq->context == context;

	if (owned) {
		spin_lock_irq(&cq->lock);
		cq->ring->ops->rung(cq->ring, value);
		spin_unlock_irq(&cq->lock);
	}
	if (cq)
		srn_handle_put(cq->handle);
	return owned ? 0 : not_owned("cq", cqn, cause);
}
EXPORT_SYMBOL_GPL(srn_ring_cq);

int srn_ring_arm(struct srn_context *context, u32 cqn, bool solicited_only,
		 u32 index, struct srn_cause *cause)
{
	struct srn_adapter *adapter = to_srn_adapter(context->ibcontext.device);
	struct srn_cq *cq = srn_table_get(&adapter->cqs, cqn);
	bool owned = cq && cq->context == context;

	if (owned)
		srn_cq_arm(cq, solicited_only, index);
	if (cq)
		srn_handle_put(cq->handle);
	return owned ? 0 : not_owned("cq", cqn, cause);
}
EXPORT_SYMBOL_GPL(srn_ring_arm);
