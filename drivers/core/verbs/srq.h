/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Shared receive queues, plain and XRC. */
#ifndef SRN_VERBS_SRQ_H
#define SRN_VERBS_SRQ_H

#include "adapter.h"

struct srn_srq {
	struct ib_srq ibsrq;
	struct srn_handle *handle;
	struct srn_context *context;	/* NULL for a kernel consumer */
	struct srn_owner owner;
	atomic_t failed;
	u32 max_wr;
	u32 max_sge;
	/* Guards the ring's reading end and @limit. Nests inside a QP's lock. */
	spinlock_t lock;
	struct srn_srq_ring *ring;
	u32 limit;
	u64 taken;
	atomic_t limit_event_due;
};

static inline struct srn_srq *to_srn_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct srn_srq, ibsrq);
}

int srn_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *attr,
		   struct ib_udata *udata);
int srn_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		   enum ib_srq_attr_mask mask, struct ib_udata *udata);
int srn_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);
int srn_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);

/*
 * Returns as take_recv() does. The caller owes a call to srn_srq_notify() once
 * it holds no lock.
 */
int srn_srq_take(struct srn_srq *srq, struct srn_recv *recv,
		 struct srn_cause *cause);
void srn_srq_notify(struct srn_srq *srq);

#endif
