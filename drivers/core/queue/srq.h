/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Shared receive queues, plain and XRC. */
#ifndef SRN_QUEUE_SRQ_H
#define SRN_QUEUE_SRQ_H

#include "memory/key.h"
#include "queue/cq.h"

struct srn_srq {
	struct srn_ref *ref;
	atomic_t users;			/* QPs */
	struct srn_pd *pd;
	u64 xrcd;			/* the XRC domain's id; only XRC uses this and @cq */
	struct srn_cq *cq;
	struct srn_event_handler handler;
	struct srn_context *context;	/* NULL for a kernel consumer */
	struct srn_owner owner;
	atomic_t failed;
	u32 max_wr;
	u32 max_sge;
	/* Guards the consumer side of the ring, @limit and @taken. Nests inside a QP's lock. */
	spinlock_t lock;
	struct srn_srq_ring *ring;
	u32 limit;
	u64 taken;
	atomic_t limit_event_due;
};

void srn_srq_describe(const struct srn_srq *srq, struct srn_dump_srq *to);
/* Records the SRQ for dumps, the first time that one of its QPs fails. */
void srn_record_srq(struct srn_srq *srq, enum srn_reason reason);

/*
 * Takes the oldest receive WQE, and sets *@position to the number of WQEs taken
 * before it. Returns how many WQEs remain, -EAGAIN if the SRQ is empty, or
 * another error, with @errinfo, if the ring is corrupt. The caller must call
 * srn_srq_notify() after dropping its locks.
 */
int srn_srq_take(struct srn_srq *srq, struct srn_recv *recv, u32 *position,
		 struct srn_error_info *errinfo);
void srn_srq_notify(struct srn_srq *srq);

#endif
