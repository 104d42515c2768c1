/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Queue formats. A back end embeds these structures in its own, and the core
 * reaches the rings only through their operations. Kernel consumers have a
 * format of their own behind the same operations.
 *
 * The core serialises the calls on one queue. Only create, resize preparation
 * and destroy may sleep. A program can rewrite its rings at any time, so
 * readers copy an entry once and check the copy.
 */
#ifndef SRN_QUEUE_H
#define SRN_QUEUE_H

#include <softrnic/reasons.h>
#include <softrnic/work.h>

struct srn_call;

/* The send and receive queues of one QP. */
struct srn_wq {
	const struct srn_wq_ops *ops;
};

struct srn_wq_ops {
	/*
	 * Reads the oldest unread send into @draft, whose ->send is zeroed,
	 * and leaves it in the queue. Returns 0, -EAGAIN if there is none, or
	 * another error, with @cause, if the queue's indices make no sense.
	 */
	int (*peek_send)(struct srn_wq *wq, struct srn_send_draft *draft,
			 struct srn_cause *cause);
	/* Moves past the send that was peeked last. */
	void (*pop_send)(struct srn_wq *wq);
	/* Takes the oldest receive. Returns as peek_send() does. */
	int (*take_recv)(struct srn_wq *wq, struct srn_recv *recv,
			 struct srn_cause *cause);
	/* The QP has gone to RESET. */
	void (*reset)(struct srn_wq *wq);
	void (*destroy)(struct srn_wq *wq);
	/* Receives come with no doorbell, so a failed QP must look for them. */
	bool silent_receives;
};

struct srn_srq_ring {
	const struct srn_srq_ops *ops;
};

struct srn_srq_ops {
	/* As take_recv(), but success returns how many receives remain. */
	int (*take)(struct srn_srq_ring *ring, struct srn_recv *recv,
		    struct srn_cause *cause);
	void (*destroy)(struct srn_srq_ring *ring);
};

struct srn_cq_ring {
	const struct srn_cq_ops *ops;
	u32 capacity;		/* as reported to the consumer */
};

struct srn_cq_ops {
	/*
	 * Publishes a completion, or returns false if the ring is full. @wq is
	 * NULL for an XRC target, and @srq unless the receive came from one.
	 */
	bool (*write)(struct srn_cq_ring *ring, const struct srn_completion *wc,
		      struct srn_wq *wq, struct srn_srq_ring *srq);
	/* How many entries lie beyond the @index of an arming doorbell. */
	u32 (*unpolled)(struct srn_cq_ring *ring, u32 index);
	/*
	 * A resize prepares a second ring, then swaps the contents of the two
	 * with completions held off. The core destroys @spare either way.
	 */
	struct srn_cq_ring *(*prepare_resize)(struct srn_cq_ring *ring,
					      struct srn_call *call,
					      u32 entries);
	int (*resize)(struct srn_cq_ring *ring, struct srn_cq_ring *spare,
		      struct srn_cause *cause);
	void (*destroy)(struct srn_cq_ring *ring);
};

#endif
