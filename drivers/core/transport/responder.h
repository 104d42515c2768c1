/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The receiving side of a QP. responder.c keeps requests in sequence,
 * execute.c carries them out, receive_queue.c supplies their buffers and
 * reply.c answers them; datagram.c is all that UD needs. Every function needs
 * the QP's lock.
 */
#ifndef SRN_TRANSPORT_RESPONDER_H
#define SRN_TRANSPORT_RESPONDER_H

#include <softrnic/backend.h>

#include "memory/access.h"
#include "transport/task.h"

struct srn_gid;
struct srn_held;
struct srn_qp;
struct srn_srq;

/* How a request went. All but the first three come with a cause. */
enum srn_verdict {
	SRN_DONE,
	SRN_LOST,		/* the sender withdrew the payload */
	SRN_COLD,		/* it has to come again after a page fault */
	SRN_NOT_READY,
	SRN_INVALID,
	SRN_DENIED,
	/* The receive at fault has been completed and reported. */
	SRN_TOO_LONG,
	SRN_BAD_RECEIVE,
	SRN_RECEIVE_DENIED,
};

/* The answer to a READ or an atomic, kept in case it is asked for again. */
struct srn_reply {
	u32 first_psn;
	u32 packets;
	u32 msn;
	u32 psn;			/* the next to send */
	struct srn_segment range;	/* what is left of a READ */
	union {
		u64 domain;		/* of a READ's key */
		u64 original;		/* of an atomic */
	};
	bool atomic;
	bool started;
	bool answered;			/* in full, at least once */
};

struct srn_responder {
	u32 psn;		/* the next one expected */
	u32 msn;
	bool nak_sent;		/* for this PSN; what follows is dropped quietly */
	bool established;
	struct srn_runner runner;

	/* The message in progress. */
	u8 operation;		/* 0 between messages */
	u32 offset;
	u32 srqn;
	struct srn_segment target;
	struct srn_partial_word split_word;

	/* The receive in hand, which may outlast the message that took it. */
	bool holding;
	u32 taken;		/* receives, since the last reset */
	u32 capacity;
	struct srn_recv recv;
	/* Held from its first use until the QP's lock is dropped. */
	struct srn_srq *srq;

	/* Requests beyond a gap, or datagrams behind a page fault. */
	struct list_head held;
	u32 held_count;
	u32 gap_end;		/* of the gap that the last NAK named */

	/* What is owed to the peer: the replies first, then this. */
	bool ack_due;
	u8 ack_syndrome;
	u32 ack_psn;
	u8 oldest_reply;	/* also the slot that the next one takes */
	u32 replies_due;	/* a bit for each slot */
	struct srn_reply replies[SRN_MAX_RD_ATOMIC];

	/* The last request that fault rules have seen. */
	bool offered;
	u32 offered_psn;

	/* In the error state. */
	bool last_wqe_reached;
	unsigned int poll_jiffies;
};

/* responder.c. The caller runs the responder after a request. */
void srn_responder_receive(struct srn_qp *qp, struct srn_run *run);
/* Returns whether the request, which has the expected PSN, is done. */
bool srn_responder_execute(struct srn_qp *qp, const struct srn_run *run);
/* Sends a sequence NAK for the expected PSN. */
void srn_responder_ask_again(struct srn_qp *qp);
/* Copies @run into the list of held ones. Fails as srn_hold() does. */
struct srn_held *srn_responder_keep(struct srn_qp *qp, const struct srn_run *run,
				    struct list_head *after, struct srn_cause *cause);
void srn_responder_forget(struct srn_qp *qp, struct srn_held *held);
void srn_responder_forget_all(struct srn_qp *qp);
/* Reports a request that failed, answers it, and fails the QP if it must. */
void srn_responder_refuse(struct srn_qp *qp, const struct srn_header *request,
			  enum srn_verdict verdict,
			  const struct srn_cause *cause);
void srn_responder_reset(struct srn_qp *qp);

/* execute.c. Moves the expected PSN on if the request is done. */
enum srn_verdict srn_execute(struct srn_qp *qp, const struct srn_run *run,
			     struct srn_cause *cause);

/* reorder.c */
void srn_reorder_hold(struct srn_qp *qp, const struct srn_run *run);
/* Executes the held requests that are now in sequence. May drop the lock. */
void srn_reorder_release(struct srn_qp *qp);
/* How many packets are missing before the first held one; 0 if none is held. */
u32 srn_reorder_gap(struct srn_qp *qp);

/* receive_queue.c */
bool srn_receive_use_srq(struct srn_qp *qp);
struct srn_accessor srn_responder_accessor(struct srn_qp *qp);
/* Takes a receive in hand, unless a fault rule says that @request finds none. */
enum srn_verdict srn_receive_claim(struct srn_qp *qp, const struct srn_header *request,
				   struct srn_cause *cause);
/* Puts @prefix, if any, and then the run at @offset of the receive in hand. */
enum srn_verdict srn_receive_fill(struct srn_qp *qp, const struct srn_run *run,
				  const void *prefix, u32 offset,
				  struct srn_cause *cause);
/* Fills in from @header whatever all successful receives have. */
void srn_receive_complete(struct srn_qp *qp, const struct srn_header *header,
			  struct srn_completion *wc);
/* Reports the receive in hand, and fails it and the QP. */
void srn_receive_blame(struct srn_qp *qp, enum ib_wc_status status,
		       const struct srn_cause *cause);
void srn_receive_fail(struct srn_qp *qp, enum ib_wc_status status);
/* Flushes one receive of a failed QP, and returns the cost. */
int srn_receive_flush(struct srn_qp *qp);

/* reply.c */
void srn_responder_run(struct srn_qp *qp);
void srn_responder_abandon_reads(struct srn_qp *qp);
void srn_reply_acknowledge(struct srn_qp *qp, u8 syndrome, u32 psn);
bool srn_reply_has_room(const struct srn_qp *qp);
/* Queues an answer for the expected PSN. The caller fills in the rest. */
struct srn_reply *srn_reply_add(struct srn_qp *qp, u32 packets);
void srn_reply_repeat(struct srn_qp *qp, const struct srn_header *request);

/* datagram.c. The caller runs the responder, which places the held ones. */
int srn_datagram_place_held(struct srn_qp *qp);
void srn_datagram_receive(struct srn_qp *qp, const struct srn_gid *to,
			  const struct srn_run *run);

#endif
