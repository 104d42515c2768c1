// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/ktime.h>

#include "diag/trace.h"
#include "verbs/context.h"
#include "verbs/cq.h"
#include "verbs/kernel.h"

enum {
	SRN_CQ_EVENT_DUE,
	SRN_CQ_ERROR_DUE,
	SRN_CQ_NOTIFYING,
};

static int check_entries(const struct srn_caps *caps, u32 entries,
			 struct srn_cause *cause)
{
	return srn_check_limit(cause, "cqe", entries, caps->max_cqe);
}

static int check_attr(const struct srn_caps *caps,
		      const struct ib_cq_init_attr *attr,
		      struct srn_cause *cause)
{
	u32 known = IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;

	if (caps->features & SRN_FEATURE_TIMESTAMPS)
		known |= IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	if (attr->flags & ~known)
		return srn_blame(cause, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				 "flags %#x are not offered",
				 attr->flags & ~known);
	return check_entries(caps, attr->cqe, cause);
}

static int create_cq(struct srn_cq *cq, const struct ib_cq_init_attr *attr,
		     struct srn_call *call)
{
	struct srn_adapter *adapter = to_srn_adapter(cq->ibcq.device);
	int err = srn_inject_verb(call, SRN_ON_CREATE_CQ, NULL) ?:
		  check_attr(call->caps, attr, &call->cause);

	if (err)
		return err;

	cq->handle = srn_table_add(&adapter->cqs, cq, call);
	if (IS_ERR(cq->handle))
		return PTR_ERR(cq->handle);

	cq->ring = call->context ?
		adapter->backend->ops.create_cq(call, cq->handle->id, attr) :
		srn_kernel_cq_create(call, attr->cqe);
	if (IS_ERR(cq->ring)) {
		srn_table_remove(&adapter->cqs, cq->handle);
		return PTR_ERR(cq->ring);
	}

	mutex_init(&cq->resizing);
	spin_lock_init(&cq->lock);
	cq->context = call->context;
	srn_owner_init(&cq->owner, call);
	cq->timestamps = attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	cq->ibcq.cqe = cq->ring->capacity;
	srn_handle_open(cq->handle);
	return 0;
}

int srn_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct ib_udata *udata)
{
	struct srn_call call;

	srn_call_begin(&call, ibcq->device, udata);
	return srn_call_end(ibcq->device, "create_cq", &call,
			    create_cq(to_srn_cq(ibcq), attr, &call));
}

static int resize_cq(struct srn_cq *cq, u32 entries, struct srn_call *call)
{
	const struct srn_cq_ops *ops = cq->ring->ops;
	struct srn_cq_ring *spare;
	int err;

	lockdep_assert_held(&cq->resizing);
	if (!ops->resize)
		return srn_blame(&call->cause, -EOPNOTSUPP,
				 SRN_REASON_VERB_UNSUPPORTED,
				 "this card cannot resize a CQ");
	err = srn_inject_verb(call, SRN_ON_RESIZE_CQ, NULL) ?:
	      check_entries(call->caps, entries, &call->cause);
	if (err)
		return err;

	spare = ops->prepare_resize(cq->ring, call, entries);
	if (IS_ERR(spare))
		return PTR_ERR(spare);

	spin_lock_irq(&cq->lock);
	err = ops->resize(cq->ring, spare, &call->cause);
	cq->ibcq.cqe = cq->ring->capacity;
	spin_unlock_irq(&cq->lock);

	ops->destroy(spare);
	return err;
}

/* Returns what the command must, for the library to survive the refusal. */
static int refuse_resize(struct srn_cq *cq, struct srn_call *call, int err)
{
	struct srn_cq_ring *ring = cq->ring;

	lockdep_assert_held(&cq->resizing);
	if (ring->refusal != SRN_REFUSAL_BREAKS_CQ) {
		srn_call_end(cq->ibcq.device, "resize_cq", call, err);
		return ring->refusal == SRN_REFUSAL_FAILS ? err : 0;
	}

	srn_report(to_srn_adapter(cq->ibcq.device), call->cause.reason,
		   "resize_cq: cq %#x is broken, since its library may not survive a refusal: %s (%pe)",
		   cq->handle->id, call->cause.text, ERR_PTR(err));
	srn_cq_break(cq, call->cause.reason);
	ring->ops->abandon(ring, call);
	local_bh_disable();
	srn_cq_notify(cq);
	local_bh_enable();
	return 0;
}

int srn_resize_cq(struct ib_cq *ibcq, unsigned int entries,
		  struct ib_udata *udata)
{
	struct srn_cq *cq = to_srn_cq(ibcq);
	struct srn_call call;
	int err;

	srn_call_begin(&call, ibcq->device, udata);
	mutex_lock(&cq->resizing);
	err = resize_cq(cq, entries, &call);
	if (err)
		err = refuse_resize(cq, &call, err);
	mutex_unlock(&cq->resizing);
	return err;
}

/* No QP or SRQ uses the CQ any more, so only a doorbell can be in it. */
int srn_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct srn_cq *cq = to_srn_cq(ibcq);

	srn_handle_close(cq->handle);
	srn_table_remove(&to_srn_adapter(ibcq->device)->cqs, cq->handle);
	cq->ring->ops->destroy(cq->ring);
	return 0;
}

/* Fires if a completion that the arming asks for is newer than @seen. */
static void fire_if_due(struct srn_cq *cq, u64 seen)
{
	u64 newest = cq->arming == SRN_CQ_ARMED ? cq->written :
						  cq->last_solicited;

	lockdep_assert_held(&cq->lock);
	if (cq->arming == SRN_CQ_DISARMED || newest <= seen)
		return;
	cq->arming = SRN_CQ_DISARMED;
	cq->last_notified = cq->written;
	set_bit(SRN_CQ_EVENT_DUE, &cq->due);
}

static void break_locked(struct srn_cq *cq, enum srn_reason reason)
{
	lockdep_assert_held(&cq->lock);
	if (cq->broken)
		return;
	cq->broken = true;
	set_bit(SRN_CQ_ERROR_DUE, &cq->due);
	/* That a QP of its has failed before is the lesser news. */
	atomic_set(&cq->failed, false);
	srn_record_cq(cq, reason);
}

void srn_cq_break(struct srn_cq *cq, enum srn_reason reason)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	break_locked(cq, reason);
	spin_unlock_irqrestore(&cq->lock, flags);
}

static void overrun(struct srn_cq *cq, u32 qpn)
{
	break_locked(cq, SRN_REASON_CQ_OVERRUN);
	srn_report(to_srn_adapter(cq->ibcq.device), SRN_REASON_CQ_OVERRUN,
		   "cq %#x of %u entries has no room for a completion of qp %#x",
		   cq->handle->id, cq->ring->capacity, qpn);
}

/* Acts on what the ring answered when it was asked to write. */
static bool account(struct srn_cq *cq, int entries, bool solicited, u32 qpn)
{
	lockdep_assert_held(&cq->lock);
	if (entries > 0) {
		cq->written += entries;
		if (solicited)
			cq->last_solicited = cq->written;
		fire_if_due(cq, cq->written - 1);
	} else if (entries) {
		overrun(cq, qpn);
	}
	return entries >= 0;
}

bool srn_cq_write(struct srn_cq *cq, struct srn_completion *wc,
		  struct srn_wq *wq, struct srn_srq_ring *srq)
{
	unsigned long flags;
	bool written;

	trace_srn_completion(cq->ibcq.device, cq->handle->id, wc);
	spin_lock_irqsave(&cq->lock, flags);
	if (cq->timestamps)
		wc->timestamp = ktime_get_ns();
	written = !cq->broken &&
		  account(cq, cq->ring->ops->write(cq->ring, wc, wq, srq),
			  wc->solicited || wc->status != IB_WC_SUCCESS, wc->qpn);
	spin_unlock_irqrestore(&cq->lock, flags);
	return written;
}

bool srn_cq_terminate(struct srn_cq *cq, u32 qpn, struct srn_wq *wq,
		      bool receive)
{
	const struct srn_cq_ops *ops = cq->ring->ops;
	unsigned long flags;
	bool written;

	if (!ops->terminate)
		return true;
	spin_lock_irqsave(&cq->lock, flags);
	written = !cq->broken &&
		  account(cq, ops->terminate(cq->ring, wq, receive), true, qpn);
	spin_unlock_irqrestore(&cq->lock, flags);
	return written;
}

bool srn_cq_error_is_due(const struct srn_cq *cq)
{
	return cq && test_bit(SRN_CQ_ERROR_DUE, &cq->due);
}

static void call_handlers(struct srn_cq *cq)
{
	struct ib_cq *ibcq = &cq->ibcq;
	struct ib_event event = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (test_and_clear_bit(SRN_CQ_EVENT_DUE, &cq->due) && ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	if (!srn_cq_error_is_due(cq))
		return;
	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
	clear_bit_unlock(SRN_CQ_ERROR_DUE, &cq->due);
}

/*
 * Consumers rely on one handler per CQ at a time. Whoever finds another CPU
 * in it leaves the event to that CPU, which looks again on its way out.
 */
void srn_cq_notify(struct srn_cq *cq)
{
	while (READ_ONCE(cq->due) & ~BIT(SRN_CQ_NOTIFYING)) {
		if (test_and_set_bit(SRN_CQ_NOTIFYING, &cq->due))
			return;
		call_handlers(cq);
		clear_bit_unlock(SRN_CQ_NOTIFYING, &cq->due);
	}
}

void srn_cq_arm_locked(struct srn_cq *cq, bool solicited_only)
{
	lockdep_assert_held(&cq->lock);
	if (!solicited_only)
		cq->arming = SRN_CQ_ARMED;
	else if (cq->arming == SRN_CQ_DISARMED)
		cq->arming = SRN_CQ_ARMED_SOLICITED;
}

/*
 * A completion that slipped in between the program's last poll and its arming
 * fires at once, unless an earlier event has announced it.
 */
void srn_cq_arm(struct srn_cq *cq, bool solicited_only, u32 index)
{
	u64 unpolled;

	local_bh_disable();
	spin_lock_irq(&cq->lock);
	unpolled = min_t(u64, cq->ring->ops->unpolled(cq->ring, index),
			 cq->written);
	srn_cq_arm_locked(cq, solicited_only);
	fire_if_due(cq, max(cq->written - unpolled, cq->last_notified));
	spin_unlock_irq(&cq->lock);
	srn_cq_notify(cq);
	local_bh_enable();
}
