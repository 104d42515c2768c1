// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/ktime.h>

#include "compat/compat.h"
#include "device/trace.h"
#include "inject/rule.h"
#include "queue/cq.h"

enum {
	SRN_CQ_EVENT_DUE,
	SRN_CQ_ERROR_DUE,
	SRN_CQ_NOTIFYING,
};

static int check_entries(const struct srn_caps *caps, u32 entries,
			 struct srn_error_info *errinfo)
{
	return srn_check_limit(errinfo, "cqe", entries, caps->max_cqe);
}

static int check_cq_attr(const struct srn_caps *caps,
			 const struct ib_cq_init_attr *attr,
			 struct srn_error_info *errinfo)
{
	u32 known = IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;

	if (caps->features & SRN_FEATURE_TIMESTAMPS)
		known |= IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	if (attr->flags & ~known)
		return srn_set_error(errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				     "flags %#x are not offered",
				     attr->flags & ~known);
	return check_entries(caps, attr->cqe, errinfo);
}

static void fire(struct srn_cq *cq)
{
	lockdep_assert_held(&cq->lock);
	cq->arming = SRN_CQ_DISARMED;
	cq->event_waits = false;
	cq->last_notified = cq->written;
	set_bit(SRN_CQ_EVENT_DUE, &cq->due);
}

/* If the timer is queued again, it has been started for a later event meanwhile. */
static enum hrtimer_restart srn_cq_period_ends(struct hrtimer *timer)
{
	struct srn_cq *cq = container_of(timer, struct srn_cq, moderation_timer);
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	if (cq->event_waits && !hrtimer_is_queued(timer))
		fire(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
	srn_cq_notify(cq);
	return HRTIMER_NORESTART;
}

struct srn_cq *srn_cq_create(struct srn_call *call, const struct ib_cq_init_attr *attr,
			     const struct srn_event_handler *handler)
{
	struct srn_device *sdev = srn_call_device(call);
	struct srn_ref *ref;
	struct srn_cq *cq;
	int err;

	err = srn_inject_verb(call, SRN_ON_CREATE_CQ, 0) ?:
	      check_cq_attr(call->caps, attr, &call->errinfo);
	if (err)
		return ERR_PTR(err);
	ref = srn_table_alloc(&sdev->cqs, sizeof(*cq), call);
	if (IS_ERR(ref))
		return ERR_CAST(ref);

	cq = ref->object;
	cq->sdev = sdev;
	cq->ref = ref;
	cq->handler = *handler;
	cq->context = call->context;
	srn_owner_init(&cq->owner, call);
	cq->timestamps = attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	mutex_init(&cq->resizing);
	spin_lock_init(&cq->lock);
	hrtimer_setup(&cq->moderation_timer, srn_cq_period_ends, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_SOFT);
	return cq;
}
EXPORT_SYMBOL_GPL(srn_cq_create);

u32 srn_cq_number(const struct srn_cq *cq)
{
	return cq->ref->id;
}
EXPORT_SYMBOL_GPL(srn_cq_number);

struct srn_cq *srn_cq_get(struct srn_call *call, u32 number)
{
	struct srn_cq *cq = srn_table_get(&srn_call_device(call)->cqs, number);
	bool found = cq && cq->context == call->context && srn_add_user(&cq->users);

	if (cq)
		srn_ref_put(cq->ref);
	return found ? cq : NULL;
}
EXPORT_SYMBOL_GPL(srn_cq_get);

void srn_cq_put(struct srn_cq *cq)
{
	if (cq)
		atomic_dec(&cq->users);
}
EXPORT_SYMBOL_GPL(srn_cq_put);

struct srn_cq_ring *srn_cq_ring(const struct srn_cq *cq)
{
	return cq->ring;
}
EXPORT_SYMBOL_GPL(srn_cq_ring);

void srn_cq_publish(struct srn_cq *cq, struct srn_cq_ring *ring)
{
	cq->ring = ring;
	srn_ref_publish(cq->ref);
}
EXPORT_SYMBOL_GPL(srn_cq_publish);

int srn_cq_moderate(struct srn_cq *cq, u16 max_count, u16 period_us,
		    struct srn_error_info *errinfo)
{
	int err = srn_check_limit(errinfo, "cq_period", period_us,
				  cq->sdev->backend->max_cq_period);

	if (err)
		return err;
	spin_lock_irq(&cq->lock);
	cq->max_count = max_count;
	cq->period_us = period_us;
	spin_unlock_irq(&cq->lock);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_cq_moderate);

static int resize_cq(struct srn_cq *cq, u32 entries, struct srn_call *call)
{
	const struct srn_cq_ops *ops = cq->ring->ops;
	struct srn_cq_ring *spare;
	int err;

	lockdep_assert_held(&cq->resizing);
	if (!ops->resize)
		return srn_set_error(&call->errinfo, -EOPNOTSUPP,
				     SRN_REASON_VERB_UNSUPPORTED,
				     "this card cannot resize a CQ");
	err = srn_inject_verb(call, SRN_ON_RESIZE_CQ, 0) ?:
	      check_entries(call->caps, entries, &call->errinfo);
	if (err)
		return err;

	spare = ops->prepare_resize(cq->ring, call, entries);
	if (IS_ERR(spare))
		return PTR_ERR(spare);

	spin_lock_irq(&cq->lock);
	err = ops->resize(cq->ring, spare, &call->errinfo);
	spin_unlock_irq(&cq->lock);

	ops->destroy(spare);
	return err;
}

/* Reports a failed resize, and returns the result that the provider can safely handle. */
static int refuse_resize(struct srn_cq *cq, struct srn_call *call, int err)
{
	struct srn_cq_ring *ring = cq->ring;

	lockdep_assert_held(&cq->resizing);
	if (ring->refusal != SRN_REFUSAL_BREAKS_CQ) {
		srn_call_end(call, "resize_cq", err);
		return ring->refusal == SRN_REFUSAL_FAILS ? err : 0;
	}

	srn_report(cq->sdev, call->errinfo.reason,
		   "resize_cq: cq %#x is broken, since its library may not survive a refusal: %s (%pe)",
		   cq->ref->id, call->errinfo.text, ERR_PTR(err));
	srn_cq_break(cq, call->errinfo.reason);
	ring->ops->abandon(ring, call);
	local_bh_disable();
	srn_cq_notify(cq);
	local_bh_enable();
	return 0;
}

int srn_cq_resize(struct srn_cq *cq, struct srn_call *call, u32 entries, int *capacity)
{
	int err;

	mutex_lock(&cq->resizing);
	err = resize_cq(cq, entries, call);
	if (err)
		err = refuse_resize(cq, call, err);
	*capacity = cq->ring->capacity;
	mutex_unlock(&cq->resizing);
	return err;
}
EXPORT_SYMBOL_GPL(srn_cq_resize);

/* Once no QP or SRQ uses the CQ, only a doorbell or a dump can still hold a reference. */
int srn_cq_destroy(struct srn_cq *cq)
{
	if (!srn_forbid_users(&cq->users))
		return -EBUSY;
	srn_ref_unpublish(cq->ref);
	hrtimer_cancel(&cq->moderation_timer);
	if (cq->ring)
		cq->ring->ops->destroy(cq->ring);
	srn_table_free(&cq->sdev->cqs, cq->ref);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_cq_destroy);

/* This takes no lock, so the fields are not a consistent snapshot. */
void srn_cq_describe(const struct srn_cq *cq, struct srn_dump_cq *to)
{
	memset(to, 0, sizeof(*to));
	srn_describe_object(&to->object, SRN_OBJECT_CQ, cq->ref->id, &cq->owner);
	to->object.failed = cpu_to_le16(atomic_read(&cq->failed));
	to->written = cpu_to_le64(READ_ONCE(cq->written));
	to->entries = cpu_to_le32(READ_ONCE(cq->ring->capacity));
	to->arming = READ_ONCE(cq->arming);
	to->broken = READ_ONCE(cq->broken);
}

void srn_record_cq(struct srn_cq *cq, enum srn_reason reason)
{
	struct srn_dump_cq context;

	if (atomic_xchg(&cq->failed, true))
		return;
	srn_cq_describe(cq, &context);
	srn_describe_reason(&context.object, reason);
	srn_failures_add(&cq->sdev->failures[SRN_OBJECT_CQ], &context.object);
}

/* As on a card, a count or a period of 0 turns moderation off. */
static bool event_must_wait(struct srn_cq *cq, u64 seen)
{
	if (likely(!cq->period_us))
		return false;
	if (!cq->event_waits)
		cq->waits_since = seen;
	if (cq->written - cq->waits_since >= cq->max_count)
		return false;
	if (!cq->event_waits)
		hrtimer_start(&cq->moderation_timer, cq->period_us * NSEC_PER_USEC,
			      HRTIMER_MODE_REL_SOFT);
	cq->event_waits = true;
	return true;
}

/* Makes a completion event due if the CQ is armed for a completion that is newer than @seen. */
static void fire_if_due(struct srn_cq *cq, u64 seen)
{
	u64 newest = cq->arming == SRN_CQ_ARMED ? cq->written :
						  cq->last_solicited;

	lockdep_assert_held(&cq->lock);
	if (cq->arming != SRN_CQ_DISARMED && newest > seen && !event_must_wait(cq, seen))
		fire(cq);
}

static void break_locked(struct srn_cq *cq, enum srn_reason reason)
{
	lockdep_assert_held(&cq->lock);
	if (cq->broken)
		return;
	cq->broken = true;
	set_bit(SRN_CQ_ERROR_DUE, &cq->due);
	/* Record the CQ's own error, even if the CQ was already recorded for a QP's failure. */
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
	WRITE_ONCE(cq->overrun, true);
	break_locked(cq, SRN_REASON_CQ_OVERRUN);
	srn_report(cq->sdev, SRN_REASON_CQ_OVERRUN,
		   "cq %#x of %u entries has no room for a completion of qp %#x",
		   cq->ref->id, cq->ring->capacity, qpn);
}

/*
 * Accounts for a write to the ring. @entries is the number of CQEs written, or
 * negative if the ring was full, in which case this breaks the CQ and returns
 * false.
 */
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

	trace_srn_completion(&cq->sdev->ibdev, cq->ref->id, wc);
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
	if (test_and_clear_bit(SRN_CQ_EVENT_DUE, &cq->due) && cq->handler.completion)
		cq->handler.completion(cq->handler.owner);
	if (!srn_cq_error_is_due(cq))
		return;
	srn_raise_event(&cq->handler, IB_EVENT_CQ_ERR);
	clear_bit_unlock(SRN_CQ_ERROR_DUE, &cq->due);
}

/*
 * Consumers rely on the handlers of a CQ never running concurrently. If another
 * CPU is already in a handler, the event is left to that CPU, which checks
 * again before it returns.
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
 * A completion that was written between the application's last poll and this
 * call raises an event at once, unless an earlier event has already announced
 * it.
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
