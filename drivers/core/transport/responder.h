/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The responder is the receiving side of a QP. responder.c keeps requests in
 * sequence, reorder.c keeps those that arrive early, execute.c executes
 * requests, receive_queue.c supplies receive WQEs, and response.c sends the
 * responses. datagram.c receives for UD QPs. Every function needs the QP's
 * lock.
 */
#ifndef SRN_TRANSPORT_RESPONDER_H
#define SRN_TRANSPORT_RESPONDER_H

#include <softrnic/backend.h>

#include "memory/access.h"
#include "sanitizer/sanitizer.h"
#include "transport/task.h"

struct srn_backlog_entry;
struct srn_gid;
struct srn_qp;
struct srn_srq;

/*
 * The outcome of a request. All values but the first three come with error
 * information.
 */
enum srn_verdict {
	SRN_DONE,
	SRN_SOURCE_ABORTED,	/* the sender could not supply the payload */
	SRN_PAGE_FAULT,		/* the request must be retried after a page fault */
	SRN_NOT_READY,
	SRN_INVALID,
	SRN_ACCESS_ERROR,
	/*
	 * With the values below, the error has been reported and any receive
	 * WQE completed.
	 */
	SRN_TOO_LONG,
	SRN_BAD_RECEIVE,
	SRN_RECEIVE_ACCESS_ERROR,
};

/*
 * A responder resource holds the state of the response to a READ or an atomic.
 * The state is kept after the response is sent, in case a duplicate request
 * arrives (IBA 9.7.5.1.4).
 */
struct srn_resp_resource {
	u32 first_psn;
	u32 packets;
	u32 msn;
	u32 psn;			/* the next PSN to send */
	struct srn_sge range;		/* what is left of a READ */
	union {
		u64 pd_id;		/* the PD id that a READ's key must have */
		u64 original;		/* the value that an atomic found */
	};
	bool atomic;
	bool started;
	bool answered;			/* the whole response was sent at least once */
	bool continues;			/* it may be a further part of the previous READ */
};

struct srn_responder {
	u32 psn;		/* the expected PSN */
	u32 msn;
	bool nak_sent;		/* @psn was NAKed, so later PSNs get no further NAK */
	bool established;
	struct srn_task task;
	ktime_t cnp_sent_at;

	/* The message in progress. */
	u8 operation;		/* 0 between messages */
	u32 offset;
	u32 srqn;
	struct srn_sge target;
	struct srn_partial_word split_word;
	bool late;
	struct srn_held *held;	/* while it is set, no response is sent */

	/*
	 * The current receive WQE. If a message is abandoned, the next message
	 * uses the same WQE.
	 */
	bool has_recv_wqe;
	u32 taken;		/* receive WQEs taken since the last reset */
	u32 capacity;
	struct srn_recv recv;
	u32 recv_position;	/* the number of WQEs that left its queue before it */
	u32 recvs_behind;	/* that were already posted when it was taken */
	/* A reference to the SRQ, held from first use until the QP's lock is dropped. */
	struct srn_srq *srq;

	/*
	 * Requests that arrived after a PSN gap, or datagrams that may need a
	 * page fault or be delayed.
	 */
	struct list_head backlog;
	u32 backlog_length;
	u32 gap_end;		/* the PSN after the gap that the last NAK named */

	/* Responses still to send: first those of @resources, then this ACK or NAK. */
	ktime_t respond_at;	/* for late READs, atomics and MADs, and otherwise 0 */
	bool ack_due;
	u8 ack_syndrome;
	u32 ack_psn;
	u8 oldest_resource;	/* also the slot that the next request takes */
	u32 resources_due;	/* a bit for each slot with a response to send */
	struct srn_resp_resource resources[SRN_MAX_RD_ATOMIC];

	/* The last request that was matched against the injection rules. */
	bool offered;
	u32 offered_psn;

	/* These fields are used only in ERR. */
	bool last_wqe_reached;
	unsigned int poll_jiffies;
};

/* responder.c. The caller runs the responder after a request. */
void srn_responder_receive(struct srn_qp *qp, struct srn_burst *burst);
/* Executes a request that has the expected PSN, and returns whether it succeeded. */
bool srn_responder_execute(struct srn_qp *qp, const struct srn_burst *burst);
/* Schedules a PSN sequence error NAK for the expected PSN. */
void srn_responder_nak_sequence(struct srn_qp *qp);
/*
 * Copies @burst into the backlog, behind @after. Fails with -ENODATA if the
 * source aborted the payload, or with -ENOMEM and @errinfo.
 */
struct srn_backlog_entry *srn_responder_enqueue(struct srn_qp *qp, const struct srn_burst *burst,
						struct list_head *after,
						struct srn_error_info *errinfo);
void srn_responder_dequeue(struct srn_qp *qp, struct srn_backlog_entry *entry);
void srn_responder_purge(struct srn_qp *qp);
/*
 * Reports a failed request. On a reliable QP, also schedules the NAK and, for
 * an invalid request or an access error, moves the QP to ERR (IBA 9.9.3).
 */
void srn_responder_refuse(struct srn_qp *qp, const struct srn_burst *burst,
			  enum srn_verdict verdict,
			  const struct srn_error_info *errinfo);
/* Describes a request to the sanitizer. */
struct srn_arrival srn_responder_arrival(const struct srn_qp *qp, const struct srn_burst *burst);
/* Forgets all requests so far and expects @psn. A receive WQE that was taken is kept. */
void srn_responder_restart(struct srn_qp *qp, u32 psn);
void srn_responder_reset(struct srn_qp *qp);

/* execute.c. Advances the expected PSN if the request succeeds. */
enum srn_verdict srn_execute(struct srn_qp *qp, const struct srn_burst *burst,
			     struct srn_error_info *errinfo);

/* reorder.c */
void srn_reorder_enqueue(struct srn_qp *qp, const struct srn_burst *burst);
/* Executes the requests in the backlog that are now in sequence. May drop the lock. */
void srn_reorder_release(struct srn_qp *qp);
/*
 * Returns how many packets are missing before the backlog, or 0 if the backlog
 * is empty.
 */
u32 srn_reorder_gap(struct srn_qp *qp);

/* receive_queue.c */
bool srn_receive_use_srq(struct srn_qp *qp);
struct srn_access_context srn_responder_access_context(struct srn_qp *qp);
/*
 * Makes sure that the responder has a current receive WQE, unless an injection
 * rule forces an RNR for @burst. A NULL @burst bypasses the rules.
 */
enum srn_verdict srn_receive_claim(struct srn_qp *qp, const struct srn_burst *burst,
				   struct srn_error_info *errinfo);
/* Whether @burst is a whole SEND that is small enough to go into its CQE. */
bool srn_receive_scatters(const struct srn_qp *qp, const struct srn_burst *burst);
/*
 * Writes the payload of @burst at @offset of the current receive WQE's buffer.
 * If @prefix is given, it supplies the @offset bytes before the payload. If
 * @scattered is given, the payload goes there instead.
 */
enum srn_verdict srn_receive_fill(struct srn_qp *qp, const struct srn_burst *burst,
				  const void *prefix, u32 offset, void *scattered,
				  struct srn_error_info *errinfo);
/* Completes the current receive WQE with success, filling in @wc from @header. */
void srn_receive_complete(struct srn_qp *qp, const struct srn_header *header,
			  struct srn_completion *wc);
void srn_receive_write_completion(struct srn_qp *qp, struct srn_completion *wc);
/* Reports an error in the current receive WQE, and fails that WQE and the QP. */
void srn_receive_report_error(struct srn_qp *qp, enum ib_wc_status status,
			      const struct srn_error_info *errinfo);
void srn_receive_fail(struct srn_qp *qp, enum ib_wc_status status);
/* Flushes one receive WQE of a QP in ERR. Returns the cost, or 0 if no WQE is left. */
int srn_receive_flush(struct srn_qp *qp);

/* response.c */
void srn_responder_run(struct srn_qp *qp);
void srn_responder_abandon_reads(struct srn_qp *qp);
void srn_responder_acknowledge(struct srn_qp *qp, u8 syndrome, u32 psn);
void srn_responder_acknowledge_duplicate(struct srn_qp *qp, const struct srn_burst *burst);
bool srn_resource_available(const struct srn_qp *qp);
/* Returns how many READs and atomics of the peer's application are unanswered. */
u32 srn_resources_unanswered(const struct srn_qp *qp);
/* Whether @request is the next part of the newest READ, as a softrnic requester would cut it. */
bool srn_resource_continued_by(const struct srn_qp *qp, const struct srn_header *request);
/*
 * Takes a responder resource for the request at the expected PSN, and advances
 * that PSN by @packets. The caller fills in the fields of the READ or atomic.
 */
struct srn_resp_resource *srn_resource_add(struct srn_qp *qp, u32 packets);
void srn_resource_replay(struct srn_qp *qp, const struct srn_header *request);

/* datagram.c. After a datagram, the caller runs the responder to drain the backlog. */
int srn_datagram_place_backlog(struct srn_qp *qp);
void srn_datagram_receive(struct srn_qp *qp, const struct srn_gid *to,
			  const struct srn_burst *burst);

#endif
