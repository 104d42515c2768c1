/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Records of failed objects for dumps. A record outlives the object and its owner. */
#ifndef SRN_DEVICE_FAILURES_H
#define SRN_DEVICE_FAILURES_H

#include <linux/sched.h>
#include <linux/xarray.h>
#include <softrnic/backend.h>

/* The process that created an object. All zeros for a kernel consumer. */
struct srn_owner {
	pid_t pid;		/* in the initial namespace */
	char command[TASK_COMM_LEN];
	const void *mm;		/* never dereferenced; a pinned ring prevents its reuse */
};

static inline void srn_owner_init(struct srn_owner *owner, const struct srn_call *call)
{
	*owner = (struct srn_owner) {};
	if (!call->context)
		return;
	owner->pid = task_tgid_nr(current);
	owner->mm = current->mm;
	/* Take the name of the process, since each thread can have its own. */
	get_task_comm(owner->command, current->group_leader);
}

union srn_dump_context {
	struct srn_dump_object object;
	struct srn_dump_qp qp;
	struct srn_dump_srq srq;
	struct srn_dump_cq cq;
	struct srn_dump_mr mr;
};

/* One record. @context has the size for the object's kind, not that of the whole union. */
struct srn_failure {
	struct rcu_head rcu;
	u64 context[];
};

/* The most recent failures of one kind, indexed by sequence number modulo SRN_FAILED_OBJECTS. */
struct srn_failures {
	struct xarray entries;	/* its lock is innermost; readers use RCU */
	u32 count;
};

u32 srn_context_size(enum srn_object_kind kind);
/* Fills in the header that the dump contexts of all kinds start with. */
void srn_describe_object(struct srn_dump_object *object, enum srn_object_kind kind,
			 u32 number, const struct srn_owner *owner);
void srn_describe_reason(struct srn_dump_object *object, enum srn_reason reason);

void srn_failures_init(struct srn_failures *failures);
void srn_failures_destroy(struct srn_failures *failures);
/* May be called in any context. If memory is short, the failure is not recorded. */
void srn_failures_add(struct srn_failures *failures, const struct srn_dump_object *object);
/*
 * Copies the @nth record ever added, or the newer record that has replaced it.
 * Returns false if the slot is empty.
 */
bool srn_failures_get(struct srn_failures *failures, u32 nth,
		      union srn_dump_context *context);

#endif
