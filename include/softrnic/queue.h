/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Queue formats. A back end embeds these structures in its own, and the core
 * reaches the rings only through their operations. Kernel consumers have a
 * queue format of their own behind the same operations.
 *
 * An application can rewrite its rings at any time. An operation that reads an
 * entry must therefore copy the entry once, and validate the copy.
 */
#ifndef SRN_QUEUE_H
#define SRN_QUEUE_H

#include <softrnic/reasons.h>
#include <softrnic/work.h>

struct srn_call;

/*
 * In a mask of BIT(IB_EVENT_*), this bit says that the QP entered the error
 * state because of an error, and not because its owner moved it there.
 */
#define SRN_EVENT_FAILED BIT(31)

/**
 * struct srn_wq - the send queue and the receive queue of one QP
 * @ops: the operations of the queue format
 * @send_ring_bytes: the size of the send ring. The core fetches no more WQEs
 *   while those in flight would take more bytes than this.
 * @max_scattered_recv: a SEND of up to this many bytes goes into the receive's CQE
 *   and not into its buffers; at most %SRN_MAX_SCATTERED, and 0 for a UD QP
 * @max_scattered_read: the same for the response to a signalled RDMA READ
 */
struct srn_wq {
	const struct srn_wq_ops *ops;
	u32 send_ring_bytes;
	u8 max_scattered_recv;
	u8 max_scattered_read;
};

/**
 * struct srn_wq_ops - the operations on a QP's work queues
 *
 * Each operation is required unless it is described as optional.
 */
struct srn_wq_ops {
	/**
	 * @peek_send: Parse the oldest unread send WQE into @parsed, and leave the
	 * WQE in the queue. The core has zeroed the send member of @parsed. A WQE
	 * that cannot be parsed is a success with the opcode %SRN_OP_MALFORMED,
	 * and with @errinfo filled in.
	 *
	 * Context: The QP's lock is held, with bottom halves disabled.
	 * Return: 0, -EAGAIN if the queue is empty, or another negative errno
	 * with @errinfo filled in if the queue is corrupt, which fails the QP.
	 */
	int (*peek_send)(struct srn_wq *wq, struct srn_parsed_wqe *parsed,
			 struct srn_error_info *errinfo);

	/**
	 * @pop_send: Move past the send WQE that was peeked last.
	 *
	 * Context: The QP's lock is held, with bottom halves disabled.
	 */
	void (*pop_send)(struct srn_wq *wq);

	/**
	 * @rewind_send: Make @send, which was popped earlier, the oldest unread send
	 * WQE again. Required for %SRN_QP_DRAINS_ON_SIGNATURE_ERROR.
	 *
	 * Context: The QP's lock is held, with bottom halves disabled.
	 */
	void (*rewind_send)(struct srn_wq *wq, const struct srn_send *send);

	/**
	 * @take_recv: Parse the oldest receive WQE into @recv, and remove the WQE
	 * from the queue.
	 *
	 * Context: The QP's lock is held, with bottom halves disabled.
	 * Return: a lower bound on the number of receives that remain, -EAGAIN if
	 * the queue is empty, or another negative errno with @errinfo filled in if
	 * the queue is corrupt, which fails the QP.
	 */
	int (*take_recv)(struct srn_wq *wq, struct srn_recv *recv,
			 struct srn_error_info *errinfo);

	/**
	 * @doorbell: Optional. Record the producer index that a doorbell carries.
	 * @value is what the back end passed to srn_ring_qp().
	 *
	 * Context: Process context, with no lock held. Can run concurrently
	 * with itself, and with any other operation except destroy.
	 */
	void (*doorbell)(struct srn_wq *wq, u64 value);

	/**
	 * @events: Optional. Translate the asynchronous events that are @due into
	 * those that the card would raise. @due is a mask of BIT(IB_EVENT_*) and
	 * %SRN_EVENT_FAILED.
	 *
	 * Context: The QP's lock is held, with bottom halves disabled.
	 * Return: the mask of the events to raise.
	 */
	u32 (*events)(struct srn_wq *wq, u32 due);

	/**
	 * @reset: Return both queues to their initial state, because the QP has
	 * moved to RESET or is about to be destroyed.
	 *
	 * Context: The QP's lock is held, with bottom halves disabled.
	 */
	void (*reset)(struct srn_wq *wq);

	/**
	 * @destroy: Release the rings, and free the structure that embeds @wq.
	 *
	 * Context: Process context. May sleep.
	 */
	void (*destroy)(struct srn_wq *wq);

	/**
	 * @silent_receives: The provider posts receives without ringing a
	 * doorbell, so a QP in the error state must poll for receives to flush.
	 */
	bool silent_receives;

	/**
	 * @skips_sqe: A failed send moves an unreliable QP to the error state,
	 * instead of to SQE.
	 */
	bool skips_sqe;
};

/**
 * struct srn_srq_ring - the ring of an SRQ
 * @ops: the operations of the queue format
 */
struct srn_srq_ring {
	const struct srn_srq_ops *ops;
};

/**
 * struct srn_srq_ops - the operations on an SRQ's ring
 */
struct srn_srq_ops {
	/**
	 * @take: Parse the oldest receive WQE into @recv, and remove the WQE from
	 * the ring.
	 *
	 * Context: The SRQ's lock is held, with bottom halves disabled.
	 * Return: the number of receives that remain, -EAGAIN if the ring is
	 * empty, or another negative errno with @errinfo filled in if the ring
	 * is corrupt, which fails the QP that needed the receive.
	 */
	int (*take)(struct srn_srq_ring *ring, struct srn_recv *recv,
		    struct srn_error_info *errinfo);

	/**
	 * @doorbell: Record the @value that the back end passed to srn_ring_srq().
	 * Required only if the back end calls that function.
	 *
	 * Context: The SRQ's lock is held, with bottom halves disabled.
	 */
	void (*doorbell)(struct srn_srq_ring *ring, u64 value);

	/**
	 * @destroy: Release the ring, and free the structure that embeds @ring.
	 *
	 * Context: Process context. May sleep.
	 */
	void (*destroy)(struct srn_srq_ring *ring);
};

/**
 * enum srn_resize_refusal - how to tell a provider that its CQ is not resized
 * @SRN_REFUSAL_FAILS: The command fails.
 * @SRN_REFUSAL_TIMES_OUT: The command succeeds and does nothing. The provider
 *   then times out while it waits for the resize to show in the ring.
 * @SRN_REFUSAL_BREAKS_CQ: The provider survives neither of the other ways. The
 *   command succeeds, and the CQ enters the error state.
 */
enum srn_resize_refusal {
	SRN_REFUSAL_FAILS,
	SRN_REFUSAL_TIMES_OUT,
	SRN_REFUSAL_BREAKS_CQ,
};

/**
 * struct srn_cq_ring - the ring of a CQ
 * @ops: the operations of the queue format
 * @capacity: the number of entries, as reported to the consumer
 * @refusal: how to refuse a resize of this CQ
 */
struct srn_cq_ring {
	const struct srn_cq_ops *ops;
	u32 capacity;
	enum srn_resize_refusal refusal;
};

/**
 * struct srn_cq_ops - the operations on a CQ's ring
 *
 * The operations write, unpolled and destroy are always required.
 */
struct srn_cq_ops {
	/**
	 * @write: Write the CQEs for the completion @wc. @wq is NULL for an XRC
	 * target QP. @srq is NULL unless the completion is for a receive that came
	 * from an SRQ.
	 *
	 * Context: The locks of the QP and the CQ are held, with interrupts
	 * disabled.
	 * Return: the number of CQEs written, which may be 0, or -ENOSPC if the
	 * ring is full, which moves the CQ to the error state.
	 */
	int (*write)(struct srn_cq_ring *ring, const struct srn_completion *wc,
		     struct srn_wq *wq, struct srn_srq_ring *srq);

	/**
	 * @terminate: Optional, for a provider that flushes work requests by
	 * itself. Both queues of a QP in the error state have completed all their
	 * work requests. The core calls this operation for the send CQ, and then
	 * with @receive set for the receive CQ, before it raises the QP's event.
	 * It calls again after it has flushed work requests that were posted
	 * later.
	 *
	 * Context: The locks of the QP and the CQ are held, with interrupts
	 * disabled.
	 * Return: the number of CQEs written, which may be 0, or -ENOSPC if the
	 * ring is full, which moves the CQ to the error state.
	 */
	int (*terminate)(struct srn_cq_ring *ring, struct srn_wq *wq,
			 bool receive);

	/**
	 * @forget: Optional. Make the provider ignore the CQEs that a QP left in
	 * the ring before it moved to RESET.
	 *
	 * Context: Process context. May sleep. The CQ's lock is not held, so
	 * other QPs can write CQEs concurrently.
	 */
	void (*forget)(struct srn_cq_ring *ring, struct srn_wq *wq);

	/**
	 * @doorbell: Record the @value that the back end passed to srn_ring_cq().
	 * Required only if the back end calls that function.
	 *
	 * Context: The CQ's lock is held, with interrupts disabled.
	 */
	void (*doorbell)(struct srn_cq_ring *ring, u64 value);

	/**
	 * @unpolled: Count the CQEs that the application has not polled. @index is
	 * the consumer index that the back end passed to srn_ring_arm().
	 *
	 * Context: The CQ's lock is held, with interrupts disabled.
	 * Return: the number of CQEs that were written beyond @index.
	 */
	u32 (*unpolled)(struct srn_cq_ring *ring, u32 index);

	/**
	 * @prepare_resize: Create a spare ring of at least @entries entries, as
	 * the first step of a resize. Required if resize is set.
	 *
	 * Context: Process context. May sleep. The core serialises the resizes
	 * of a CQ, but CQEs can be written concurrently.
	 * Return: the spare ring, or an ERR_PTR() with the error information in
	 * @call.
	 */
	struct srn_cq_ring *(*prepare_resize)(struct srn_cq_ring *ring,
					      struct srn_call *call,
					      u32 entries);

	/**
	 * @resize: Optional. Swap the buffers of @ring and @spare, so that @ring
	 * has the new size. The core then destroys @spare, whether or not this
	 * operation succeeded.
	 *
	 * Context: The CQ's lock is held, with interrupts disabled.
	 * Return: 0, or a negative errno with @errinfo filled in and @ring
	 * unchanged.
	 */
	int (*resize)(struct srn_cq_ring *ring, struct srn_cq_ring *spare,
		      struct srn_error_info *errinfo);

	/**
	 * @abandon: Let the provider finish a resize that the core has refused.
	 * Required for %SRN_REFUSAL_BREAKS_CQ. The CQ is already in the error
	 * state, so the ring gets no more completions.
	 *
	 * Context: Process context. May sleep.
	 */
	void (*abandon)(struct srn_cq_ring *ring, struct srn_call *call);

	/**
	 * @destroy: Release the ring, and free the structure that embeds @ring.
	 *
	 * Context: Process context. May sleep.
	 */
	void (*destroy)(struct srn_cq_ring *ring);
};

#endif
