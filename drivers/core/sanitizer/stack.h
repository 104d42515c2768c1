/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A copy of a thread's registers and of the top of its stack, as "perf record
 * --call-graph dwarf" takes it. User space unwinds the copy, and only if a
 * finding needs it. By then the process may be gone, so the copy also says which
 * files were mapped where.
 */
#ifndef SRN_SANITIZER_STACK_H
#define SRN_SANITIZER_STACK_H

#include <linux/kref.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#define SRN_MAX_STACKS		4096	/* of a session, at a time */
#define SRN_STACK_MEMORY	(SZ_16K - SZ_512)
#define SRN_MAX_MAPPINGS	512

struct srn_checker;

/* The executable file mappings of a process. They are shared by many stacks, and never change. */
struct srn_mappings {
	struct kref ref;
	struct rcu_head rcu;
	/* These two tell whether the process still has these mappings. */
	pid_t pid;
	unsigned long executable_pages;
	u32 count;
	u32 text_size;
	struct {
		unsigned long start;
		unsigned long end;
	} ranges[SRN_MAX_MAPPINGS];	/* in ascending order */
	char text[SZ_32K + SZ_16K];	/* as struct srn_stack_record describes it */
};

struct srn_stack {
	struct kref ref;
	atomic_t *count;	/* the session's */
	struct srn_mappings *mappings;
	struct pid *pid;
	char command[TASK_COMM_LEN];
	u32 fingerprint;	/* 0 until it is needed; guarded by the session's lock */
	struct pt_regs registers;
	unsigned long memory[SRN_STACK_MEMORY / sizeof(long)];
};

/*
 * Both return NULL if the session has @limit stacks, if memory is short, or if the
 * session may not look at the calling process. The first may sleep and takes the
 * mmap lock. The second does neither, and so uses the mappings last seen.
 */
struct srn_stack *srn_stack_capture(struct srn_checker *checker, int limit);
struct srn_stack *srn_stack_capture_atomic(struct srn_checker *checker);

/* These three accept NULL, and do not sleep. */
struct srn_stack *srn_stack_get(struct srn_stack *stack);
void srn_stack_put(struct srn_stack *stack);
void srn_mappings_put(struct srn_mappings *mappings);

/* Stacks with different chains of calls get different values. Needs the session's lock. */
u32 srn_stack_fingerprint(struct srn_stack *stack);

#endif
