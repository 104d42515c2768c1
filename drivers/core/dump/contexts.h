/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What dumps tell of objects, and the record of those that have failed. */
#ifndef SRN_DUMP_CONTEXTS_H
#define SRN_DUMP_CONTEXTS_H

#include <linux/xarray.h>
#include <softrnic/backend.h>

struct srn_accessor;
struct srn_adapter;
struct srn_cq;
struct srn_key;
struct srn_qp;

union srn_dump_context {
	struct srn_dump_object object;
	struct srn_dump_qp qp;
	struct srn_dump_srq srq;
	struct srn_dump_cq cq;
	struct srn_dump_mr mr;
};

/* Allocated only as long as its context is. */
struct srn_failure {
	struct rcu_head rcu;
	u64 context[];
};

/* The last failed objects of a kind, at their sequence number modulo the size. */
struct srn_failures {
	struct xarray entries;	/* its lock is innermost; readers use RCU */
	u32 count;
};

enum srn_error_side {
	SRN_ERROR_IN_QP,
	SRN_ERROR_IN_SEND,
	SRN_ERROR_IN_RECEIVE,
	SRN_ERROR_IN_REQUEST,
};

/* The request that an error concerns, as far as it is known. */
struct srn_culprit {
	enum srn_error_side side;
	enum ib_wc_status status;
	const char *operation;
	u32 index;
	u32 psn;
	struct srn_segment remote;
};

/* Exists from a QP's first error until its reset. */
struct srn_qp_error {
	enum srn_reason reason;
	struct srn_dump_error details;
};

/* contexts.c */
u32 srn_context_size(enum srn_object_kind kind);
/* Describes the first object from *@place on, and moves past it. May sleep. */
bool srn_describe_next(struct srn_adapter *adapter, enum srn_object_kind kind,
		       unsigned long *place, union srn_dump_context *context);
/* These two need the QP's lock. The last error before a failure is its cause. */
void srn_qp_note_error(struct srn_qp *qp, const struct srn_culprit *culprit,
		       const struct srn_cause *cause);
void srn_record_qp(struct srn_qp *qp);
/* Each CQ, SRQ and key is recorded once. */
void srn_record_cq(struct srn_cq *cq, enum srn_reason reason);
void srn_record_key(struct srn_key *key, const struct srn_accessor *who,
		    const struct srn_segment *refused, enum srn_reason reason);

/* failures.c */
void srn_failures_init(struct srn_failures *failures);
void srn_failures_destroy(struct srn_failures *failures);
/* Works in any context. Without memory, the object goes unrecorded. */
void srn_failures_add(struct srn_failures *failures, const struct srn_dump_object *object);
/* Copies the @nth entry ever added, or the one that has replaced it. */
bool srn_failures_get(struct srn_failures *failures, u32 nth,
		      union srn_dump_context *context);

#endif
