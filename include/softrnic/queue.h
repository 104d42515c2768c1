/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Queue formats. A back end embeds these structures in its own, and the core
 * reaches the rings only through their operations. Kernel consumers have a
 * format of their own behind the same operations.
 *
 * The core serialises the calls on one queue, and a CQ's calls about a QP with
 * that QP's. Only create, resize preparation, abandon, forget and destroy may
 * sleep. A program can rewrite its rings at any time, so readers copy an entry
 * once and check the copy.
 */
#ifndef SRN_QUEUE_H
#define SRN_QUEUE_H

#include <softrnic/reasons.h>
#include <softrnic/work.h>

struct srn_call;

/* Beside BIT(IB_EVENT_*): an error has ended the QP, and not its owner. */
#define SRN_EVENT_FAILED BIT(31)

/* The send and receive queues of one QP. */
struct srn_wq {
	const struct srn_wq_ops *ops;
	u32 send_ring_bytes;	/* bounds the WQEs in flight */
};

struct srn_wq_ops {
	/*
	 * Reads the oldest unread send into @parsed, whose ->send is zeroed,
	 * and leaves it in the queue. Returns 0, -EAGAIN if there is none, or
	 * another error, with @errinfo, if the queue's indices make no sense.
	 */
	int (*peek_send)(struct srn_wq *wq, struct srn_parsed_wqe *parsed,
			 struct srn_error_info *errinfo);
	/* Moves past the send that was peeked last. */
	void (*pop_send)(struct srn_wq *wq);
	/* Takes the oldest receive. Returns as peek_send() does. */
	int (*take_recv)(struct srn_wq *wq, struct srn_recv *recv,
			 struct srn_error_info *errinfo);
	/* Optional: takes note of a doorbell that carries an index, with no lock held. */
	void (*doorbell)(struct srn_wq *wq, u64 value);
	/* Optional: which events the card raises in place of @due. */
	u32 (*events)(struct srn_wq *wq, u32 due);
	/* The QP has gone to RESET. */
	void (*reset)(struct srn_wq *wq);
	void (*destroy)(struct srn_wq *wq);
	/* Receives come with no doorbell, so a failed QP must look for them. */
	bool silent_receives;
	/* A failed datagram ends the QP, where it would stop only the sends. */
	bool skips_sqe;
};

struct srn_srq_ring {
	const struct srn_srq_ops *ops;
};

struct srn_srq_ops {
	/* As take_recv(), but success returns how many receives remain. */
	int (*take)(struct srn_srq_ring *ring, struct srn_recv *recv,
		    struct srn_error_info *errinfo);
	void (*doorbell)(struct srn_srq_ring *ring, u64 value);
	void (*destroy)(struct srn_srq_ring *ring);
};

/* How a library can be told that its CQ will not be resized. */
enum srn_resize_refusal {
	/* The command fails. */
	SRN_REFUSAL_FAILS,
	/* The command succeeds and does nothing, and the library's wait fails. */
	SRN_REFUSAL_TIMES_OUT,
	/* The library survives neither: the command succeeds, and the CQ breaks. */
	SRN_REFUSAL_BREAKS_CQ,
};

struct srn_cq_ring {
	const struct srn_cq_ops *ops;
	u32 capacity;		/* as reported to the consumer */
	enum srn_resize_refusal refusal;
};

struct srn_cq_ops {
	/*
	 * Publishes a completion, and returns how many entries that took, which
	 * may be none, or -ENOSPC. @wq is NULL for an XRC target, and @srq
	 * unless the receive came from one.
	 */
	int (*write)(struct srn_cq_ring *ring, const struct srn_completion *wc,
		     struct srn_wq *wq, struct srn_srq_ring *srq);
	/*
	 * Optional, for a library that flushes by itself: both queues of a QP
	 * in ERR have completed all that they held. Comes for the send CQ, then
	 * for the receive CQ, before the QP's event, and again after late posts.
	 * Returns as write() does.
	 */
	int (*terminate)(struct srn_cq_ring *ring, struct srn_wq *wq,
			 bool receive);
	/* Optional: disowns the entries of a QP in RESET, with no lock held. */
	void (*forget)(struct srn_cq_ring *ring, struct srn_wq *wq);
	void (*doorbell)(struct srn_cq_ring *ring, u64 value);
	/* How many entries lie beyond the @index of an arming doorbell. */
	u32 (*unpolled)(struct srn_cq_ring *ring, u32 index);
	/*
	 * Optional. A resize prepares a second ring, then swaps their contents
	 * with completions held off. The core destroys @spare either way.
	 */
	struct srn_cq_ring *(*prepare_resize)(struct srn_cq_ring *ring,
					      struct srn_call *call,
					      u32 entries);
	int (*resize)(struct srn_cq_ring *ring, struct srn_cq_ring *spare,
		      struct srn_error_info *errinfo);
	/*
	 * For SRN_REFUSAL_BREAKS_CQ: lets the library finish the refused resize.
	 * The CQ is broken by then, so the ring gets no more completions.
	 */
	void (*abandon)(struct srn_cq_ring *ring, struct srn_call *call);
	void (*destroy)(struct srn_cq_ring *ring);
};

#endif
