/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The process that made an object, for fault rules and dumps. */
#ifndef SRN_OWNER_H
#define SRN_OWNER_H

#include <linux/sched.h>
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

/* Kernel consumers register kernel addresses, which no log or dump may show. */
static inline u64 srn_public_address(u64 address)
{
	return address < TASK_SIZE_MAX ? address : 0;
}

#endif
