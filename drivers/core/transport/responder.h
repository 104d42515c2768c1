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
struct srn_backlog_entry;
struct srn_qp;
struct srn_srq;

/* How a request went. All but the first three come with a cause. */
enum srn_verdict {
	SRN_DONE,
	SRN_SOURCE_ABORTED,		/* the sender withdrew the payload */
	SRN_PAGE_FAULT,		/* it has to come again after a page fault */
	SRN_NOT_READY,
	SRN_INVALID,
	SRN_ACCESS_ERROR,
	/* The receive at fault has been completed and reported. */
	SRN_TOO_LONG,
	SRN_BAD_RECEIVE,
	SRN_RECEIVE_ACCESS_ERROR,
};

/* The answer to a READ or an atomic, kept in case it is asked for again. */
struct srn_resp_resource {
	u32 first_psn;
	u32 packets;
	u32 msn;
	u32 psn;			/* the next to send */
	struct srn_sge range;	/* what is left of a READ */
	union {
		u64 pd_id;		/* of a READ's key */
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
	struct srn_task task;

	/* The message in progress. */
	u8 operation;		/* 0 between messages */
	u32 offset;
	u32 srqn;
	struct srn_sge target;
	struct srn_partial_word split_word;

	/* The receive in hand, which may outlast the message that took it. */
	bool has_recv_wqe;
	u32 taken;		/* receives, since the last reset */
	u32 capacity;
	struct srn_recv recv;
	/* Held from its first use until the QP's lock is dropped. */
	struct srn_srq *srq;

	/* Requests beyond a gap, or datagrams behind a page fault. */
	struct list_head backlog;
	u32 backlog_length;
	u32 gap_end;		/* of the gap that the last NAK named */

	/* What is owed to the peer: the replies first, then this. */
	bool ack_due;
	u8 ack_syndrome;
	u32 ack_psn;
	u8 oldest_resource;	/* also the slot that the next one takes */
	u32 resources_due;	/* a bit for each slot */
	struct srn_resp_resource resources[SRN_MAX_RD_ATOMIC];

	/* The last request that fault rules have seen. */
	bool offered;
	u32 offered_psn;

	/* In the error state. */
	bool last_wqe_reached;
	unsigned int poll_jiffies;
};

/* responder.c. The caller runs the responder after a request. */
void srn_responder_receive(struct srn_qp *qp, struct srn_burst *burst);
/* Returns whether the request, which has the expected PSN, is done. */
bool srn_responder_execute(struct srn_qp *qp, const struct srn_burst *burst);
/* Sends a sequence NAK for the expected PSN. */
void srn_responder_nak_sequence(struct srn_qp *qp);
/* Copies @burst into the list of held ones. Fails as srn_backlog_copy() does. */
struct srn_backlog_entry *srn_responder_enqueue(struct srn_qp *qp, const struct srn_burst *burst,
						struct list_head *after, struct srn_error_info *errinfo);
void srn_responder_dequeue(struct srn_qp *qp, struct srn_backlog_entry *entry);
void srn_responder_purge(struct srn_qp *qp);
/* Reports a request that failed, answers it, and fails the QP if it must. */
void srn_responder_refuse(struct srn_qp *qp, const struct srn_header *request,
			  enum srn_verdict verdict,
			  const struct srn_error_info *errinfo);
void srn_responder_reset(struct srn_qp *qp);

/* execute.c. Moves the expected PSN on if the request is done. */
enum srn_verdict srn_execute(struct srn_qp *qp, const struct srn_burst *burst,
			     struct srn_error_info *errinfo);

/* reorder.c */
void srn_reorder_enqueue(struct srn_qp *qp, const struct srn_burst *burst);
/* Executes the held requests that are now in sequence. May drop the lock. */
void srn_reorder_release(struct srn_qp *qp);
/* How many packets are missing before the first held one; 0 if none is held. */
u32 srn_reorder_gap(struct srn_qp *qp);

/* receive_queue.c */
bool srn_receive_use_srq(struct srn_qp *qp);
struct srn_access_context srn_responder_access_context(struct srn_qp *qp);
/* Takes a receive in hand, unless a fault rule says that @request finds none. */
enum srn_verdict srn_receive_claim(struct srn_qp *qp, const struct srn_header *request,
				   struct srn_error_info *errinfo);
/* Puts @prefix, if any, and then the run at @offset of the receive in hand. */
enum srn_verdict srn_receive_fill(struct srn_qp *qp, const struct srn_burst *burst,
				  const void *prefix, u32 offset,
				  struct srn_error_info *errinfo);
/* Fills in from @header whatever all successful receives have. */
void srn_receive_complete(struct srn_qp *qp, const struct srn_header *header,
			  struct srn_completion *wc);
/* Reports the receive in hand, and fails it and the QP. */
void srn_receive_report_error(struct srn_qp *qp, enum ib_wc_status status,
			      const struct srn_error_info *errinfo);
void srn_receive_fail(struct srn_qp *qp, enum ib_wc_status status);
/* Flushes one receive of a failed QP, and returns the cost. */
int srn_receive_flush(struct srn_qp *qp);

/* reply.c */
void srn_responder_run(struct srn_qp *qp);
void srn_responder_abandon_reads(struct srn_qp *qp);
void srn_responder_acknowledge(struct srn_qp *qp, u8 syndrome, u32 psn);
bool srn_resource_available(const struct srn_qp *qp);
/* Queues an answer for the expected PSN. The caller fills in the rest. */
struct srn_resp_resource *srn_resource_add(struct srn_qp *qp, u32 packets);
void srn_resource_replay(struct srn_qp *qp, const struct srn_header *request);

/* datagram.c. The caller runs the responder, which places the held ones. */
int srn_datagram_place_backlog(struct srn_qp *qp);
void srn_datagram_receive(struct srn_qp *qp, const struct srn_gid *to,
			  const struct srn_burst *burst);

#endif
