/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The sanitizer's own records. */
#ifndef SRN_SANITIZER_SESSION_H
#define SRN_SANITIZER_SESSION_H

#include <linux/hashtable.h>
#include <linux/interval_tree.h>

#include "sanitizer/record.h"
#include "sanitizer/sanitizer.h"
#include "sanitizer/stack.h"

#define SRN_FINDING_STACKS	3
#define SRN_RECENT_RECEIVES	32

enum srn_finding_kind {
	SRN_FOUND_BUFFER_CHANGED,
	SRN_FOUND_DEREGISTERED,
	SRN_FOUND_UNMAPPED,
	SRN_FOUND_STALE_REGION,
	SRN_FOUND_MISSING_FENCE,
	SRN_FOUND_WRITE_RACE,
	SRN_FOUND_RECEIVE_OVERLAP,
	SRN_FOUND_TOO_MANY_READS,
	SRN_FOUND_SEND_QUEUE_OVERRUN,
	SRN_FOUND_CQ_OVERRUN,
	SRN_FOUND_FORKED_POST,
	SRN_FOUND_FAILED_REQUEST,
	/* The remaining kinds are warnings. */
	SRN_FOUND_NO_RECEIVE,
	SRN_FOUND_SEND_QUEUE_FULL,
	SRN_FOUND_OBJECT_LEAK,
	SRN_FINDING_KINDS
};

struct srn_labelled_stack {
	const char *label;
	struct srn_stack *stack;	/* may be NULL */
};

struct srn_finding {
	struct hlist_node node;
	struct list_head unread;
	u32 hash;		/* of what makes two findings alike */
	bool read;
	struct pid *pid;
	struct srn_labelled_stack stacks[SRN_FINDING_STACKS];
	struct srn_finding_record record;
};

/* What a request in flight does to a range. Local ranges are in user addresses. */
enum srn_use {
	SRN_READS_LOCAL,
	SRN_WRITES_LOCAL,
	SRN_READS_REMOTE,
	SRN_WRITES_REMOTE,
	SRN_UPDATES_REMOTE,	/* with an atomic */
	SRN_USES
};

struct srn_session {
	struct kref ref;
	struct rcu_head rcu;
	struct pid *owner;
	u64 opened_at;
	kuid_t uid;
	bool sees_all_users;
	struct mem_cgroup *memcg;
	wait_queue_head_t readers;
	atomic_t stacks;
	/*
	 * Guards the fields below, and what the session's records say that it
	 * guards. It nests inside a QP's lock, and is taken with bottom halves off.
	 */
	spinlock_t lock;
	bool stops;		/* a process is stopped at each new error */
	u64 contexts;		/* opened so far */
	u32 last_id;
	struct list_head new_findings;
	struct list_head recounted;	/* read before, and found again since */
	DECLARE_HASHTABLE(findings, 8);
	u16 kept[SRN_FINDING_KINDS];
	/* Each stands for the findings of its kind that could not be kept. */
	struct srn_finding overflow[SRN_FINDING_KINDS];
	DECLARE_HASHTABLE(qps, 8);
	struct rb_root_cached in_flight[SRN_USES];	/* of struct srn_used_range */
};

struct srn_checker {
	struct kref ref;
	struct srn_session *session;
	struct srn_device *sdev;	/* outlives every object that refers to the checker */
	struct pid *pid;
	char command[TASK_COMM_LEN];
	struct srn_mappings *mappings;	/* last seen; guarded by the session's lock */
};

struct srn_origin {
	struct srn_checker *checker;
	struct srn_stack *stack;
	const char *noun;
	u32 number;
};

/* A part of a receive buffer that a message has filled. */
struct srn_recent_receive {
	u64 address;
	u32 length;
	u32 srqn;
	u32 position;
	u32 behind;
};

struct srn_checked_qp {
	struct srn_origin origin;
	struct srn_qp_view view;
	/* The session's lock guards these three fields. */
	struct hlist_node node;
	struct list_head requests;	/* oldest first */
	struct srn_stack *doorbell;	/* the newest */
	/* The QP's lock guards the rest. */
	u32 fences;
	u32 reads;
	u32 unsignaled;		/* requests in a row */
	u32 posted_bytes;	/* of the send ring */
	u32 freed_bytes;	/* those that a CQE has given back to the application */
	u32 receives;
	struct srn_recent_receive recent[SRN_RECENT_RECEIVES];
};

struct srn_used_range {
	struct interval_tree_node node;
	struct srn_checked_request *request;
	enum srn_use use;
	u32 key;
};

/* The session's lock guards the fields that change after the post. */
struct srn_checked_request {
	struct list_head link;
	struct srn_checked_qp *qp;
	struct srn_stack *stack;
	const char *operation;
	union ib_gid peer;
	u32 index;
	u32 length;
	u32 psn;
	u32 packets;		/* 0 until it starts */
	/* The QP's counts, including this request. */
	u32 fences;
	u32 reads;
	u32 posted_bytes;
	u64 hash;
	bool hashed;
	bool signaled;
	bool in_flight;		/* its ranges are in the session's trees */
	bool explained;		/* its failure needs no further finding */
	u32 count;
	struct srn_used_range ranges[];
};

/* What a finding is about. All but the first two fields are optional. */
struct srn_evidence {
	enum srn_finding_kind kind;
	const struct srn_checker *checker;
	/* It supplies the QP and the operation, and its post is the first stack. */
	const struct srn_checked_request *request;
	u32 qpn;
	const char *operation;
	u64 address;
	u64 length;
	struct srn_labelled_stack stacks[SRN_FINDING_STACKS - 1];
};

static inline struct srn_session *srn_session_of(const struct srn_checked_qp *qp)
{
	return qp->origin.checker->session;
}

/* session.c */
bool srn_session_has_current(const struct srn_session *session);
/* Does not sleep. The memory is charged to the cgroup of the session's owner. */
void *srn_session_alloc(struct srn_session *session, size_t size);
/* Returns the caller's checker with a reference, NULL if it is not checked, or an ERR_PTR. */
struct srn_checker *srn_checker_get(struct srn_call *call);
void srn_checker_put(struct srn_checker *checker);

/* findings.c */
void srn_findings_init(struct srn_session *session);
void srn_findings_destroy(struct srn_session *session);
/* Adds a finding, or counts it if the session has one like it. Needs the session's lock. */
__printf(2, 3)
void srn_finding_add(const struct srn_evidence *evidence, const char *fmt, ...);
/* Copies the next unread finding to user space, and returns its size, or 0 if there is none. */
ssize_t srn_findings_read(struct srn_session *session, char __user *to, size_t room);

/* objects.c. Both may sleep. The second reports the object if its process is exiting. */
void srn_origin_begin(struct srn_origin *origin, struct srn_checker *checker, const char *noun,
		      u32 number);
void srn_origin_end(struct srn_origin *origin);

/* requests.c. Whether the QP of @request has not been stopped, and so may still run it. */
bool srn_request_is_live(const struct srn_checked_request *request);

/*
 * regions.c. Reports if @range no longer maps the pages that its key has pinned.
 * @context has the fields of the finding that do not concern the region. Returns
 * false if the key is not watched, and otherwise sets *@address to the user
 * address of the range. Needs the session's lock.
 */
bool srn_region_check(const struct srn_evidence *context, const struct srn_sge *range,
		      u64 *address);

#endif
