/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Completion queues: when they notify, and what happens when they fill. */
#ifndef SRN_QUEUE_CQ_H
#define SRN_QUEUE_CQ_H

#include <linux/hrtimer.h>

#include "device/device.h"

enum srn_cq_arming {
	SRN_CQ_DISARMED,
	SRN_CQ_ARMED_SOLICITED,
	SRN_CQ_ARMED,
};

struct srn_cq {
	struct srn_device *sdev;
	struct srn_ref *ref;
	atomic_t users;			/* QPs and XRC SRQs */
	struct srn_event_handler handler;
	struct srn_context *context;	/* NULL for a kernel consumer */
	struct srn_owner owner;
	bool timestamps;
	atomic_t failed;
	/* Allows one resize at a time. Taken before @lock. */
	struct mutex resizing;
	/*
	 * Guards the ring and the fields below. Nests inside a QP's lock, with
	 * interrupts off, since kernel consumers poll from any context.
	 */
	spinlock_t lock;
	struct srn_cq_ring *ring;
	enum srn_cq_arming arming;
	bool broken;		/* by an overrun, a failed resize or an injection rule */
	bool overrun;
	u64 written;		/* CQEs written so far */
	u64 last_solicited;	/* @written after the last solicited or error CQE */
	u64 last_notified;	/* @written at the last event */
	unsigned long due;	/* the events that srn_cq_notify() has to deliver */

	/* A moderated event waits until @max_count CQEs or @period_us have passed. */
	u16 max_count;
	u16 period_us;
	bool event_waits;
	u64 waits_since;	/* @written before the first CQE of that event */
	struct hrtimer moderation_timer;
};

void srn_cq_describe(const struct srn_cq *cq, struct srn_dump_cq *to);
/* Records the CQ for dumps, the first time that the CQ or one of its QPs fails. */
void srn_record_cq(struct srn_cq *cq, enum srn_reason reason);

/*
 * Writes a completion, and returns false if the CQ is broken. In either case
 * the caller must call srn_cq_notify() after dropping its locks, because
 * handlers may post and poll.
 */
bool srn_cq_write(struct srn_cq *cq, struct srn_completion *wc,
		  struct srn_wq *wq, struct srn_srq_ring *srq);
/* Like srn_cq_write(), but calls the ring's ->terminate() if it has one. */
bool srn_cq_terminate(struct srn_cq *cq, u32 qpn, struct srn_wq *wq,
		      bool receive);
/* Marks the CQ as broken. The next srn_cq_notify() raises IB_EVENT_CQ_ERR. */
void srn_cq_break(struct srn_cq *cq, enum srn_reason reason);
/* True from the moment the CQ breaks until its event handler has returned. @cq may be NULL. */
bool srn_cq_error_is_due(const struct srn_cq *cq);
void srn_cq_notify(struct srn_cq *cq);

/* Needs the CQ's lock. */
void srn_cq_arm_locked(struct srn_cq *cq, bool solicited_only);
/* @index tells the ring how far the application has polled. */
void srn_cq_arm(struct srn_cq *cq, bool solicited_only, u32 index);

#endif
