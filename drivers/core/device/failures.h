/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The contexts of failed objects, which outlive the objects and their owners. */
#ifndef SRN_DEVICE_FAILURES_H
#define SRN_DEVICE_FAILURES_H

#include <linux/sched.h>
#include <linux/xarray.h>
#include <softrnic/backend.h>

/* All zeros for a kernel consumer. */
struct srn_owner {
	pid_t pid;		/* in the initial namespace */
	char command[TASK_COMM_LEN];
	const void *mm;		/* only to compare; a pinned ring keeps it unique */
};

static inline void srn_owner_init(struct srn_owner *owner, const struct srn_call *call)
{
	*owner = (struct srn_owner) {};
	if (!call->context)
		return;
	owner->pid = task_tgid_nr(current);
	owner->mm = current->mm;
	/* Threads have names of their own. */
	get_task_comm(owner->command, current->group_leader);
}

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

u32 srn_context_size(enum srn_object_kind kind);
/* Fills in the part that all contexts start with. */
void srn_describe_object(struct srn_dump_object *object, enum srn_object_kind kind,
			 u32 number, const struct srn_owner *owner);
void srn_describe_reason(struct srn_dump_object *object, enum srn_reason reason);

void srn_failures_init(struct srn_failures *failures);
void srn_failures_destroy(struct srn_failures *failures);
/* Works in any context. Without memory, the object goes unrecorded. */
void srn_failures_add(struct srn_failures *failures, const struct srn_dump_object *object);
/* Copies the @nth entry ever added, or the one that has replaced it. */
bool srn_failures_get(struct srn_failures *failures, u32 nth,
		      union srn_dump_context *context);

#endif
