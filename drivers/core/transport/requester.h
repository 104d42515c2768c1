/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The sending side of a QP. send_queue.c takes requests in and completes them,
 * requester.c sends them, and acknowledge.c hears the answers. Every function
 * needs the QP's lock.
 */
#ifndef SRN_TRANSPORT_REQUESTER_H
#define SRN_TRANSPORT_REQUESTER_H

#include <linux/list.h>
#include <softrnic/backend.h>

#include "memory/access.h"
#include "transport/task.h"

/* Packets sent and not yet acknowledged; also the most requests in flight. */
#define SRN_WINDOW 256

struct srn_qp;

/* The checked copy of a request, which exists only while it is in flight. */
struct srn_wqe {
	struct list_head link;
	enum ib_wc_status status;	/* reported once all before it are done */
	enum ib_wc_status injected_status;		/* a fault rule's; the status once it is oldest */
	bool executed;			/* of one that sends no packet */
	u32 first_psn;
	u32 packets;
	u32 length;
	struct srn_send send;
	struct srn_sge sges[];	/* then the inline bytes */
};

struct srn_requester {
	struct list_head fetched;	/* copied from the ring, and not yet validated */
	struct list_head queue;		/* validated, and not yet completed */
	u32 copies;		/* on both lists */
	u32 queued;
	u32 taken;		/* since the last reset */
	u32 ring_bytes;		/* that those copies took in the ring */
	struct srn_wqe *spare;	/* room for any request, when memory is short */
	bool awaits_spare;
	struct srn_wqe *current_wqe;	/* holds @next; NULL past the queue */

	/* In sequence order. */
	u32 acked;		/* the oldest PSN not yet acknowledged */
	u32 next;		/* the next to send; a retry moves it back */
	u32 sent;		/* the first never sent */
	u32 assigned;		/* the first that no request has */

	/* The gap that selective retransmission is filling. */
	u32 gap_psn;
	u32 gap_packets;

	/* Where the responses to the READs and atomics in flight end. */
	u32 read_ends[SRN_MAX_RD_ATOMIC];
	u8 oldest_read;
	u8 reads;
	struct srn_partial_word split_word;	/* of the response in progress */

	u32 unsignaled_count;		/* small, unsignalled WRITEs in a row */
	bool ack_req_clear;		/* the newest packet asked for no ACK */
	bool ack_req_was_clear;	/* nor did the one before it */
	bool probe_due;		/* a packet is to ask for that ACK */
	bool timer_solicits;	/* the timer is set to ask for it, not for a timeout */

	u8 retries;		/* since the last progress */
	u8 rnr_retries;
	struct srn_task task;
	bool paused;		/* until the RNR timer fires */
	bool backing_off;	/* in that pause, as one of endless retries */
	u32 back_off_us;	/* the last such pause since any progress */
	bool retrying;		/* more news of the same loss is no news */
	bool restart_timer;
	bool expired;		/* the timer has fired, and the worker is yet to look */
	bool flushing;		/* an error has completed, so no success may */
};

/* The entry for the @nth oldest READ or atomic in flight. */
static inline u32 *srn_read_end(struct srn_requester *req, unsigned int nth)
{
	return &req->read_ends[(req->oldest_read + nth) % SRN_MAX_RD_ATOMIC];
}

/* Whether its program keeps posting small WRITEs that nobody waits for. Needs no lock. */
static inline bool srn_requester_coalesces_acks(const struct srn_requester *req)
{
	return READ_ONCE(req->unsignaled_count) > SRN_ACK_INTERVAL / 2;
}

static inline bool srn_wqe_is_read(const struct srn_wqe *wqe)
{
	return wqe->send.opcode == SRN_OP_READ ||
	       wqe->send.opcode == SRN_OP_COMPARE_SWAP ||
	       wqe->send.opcode == SRN_OP_FETCH_ADD;
}

static inline u32 srn_wqe_end(const struct srn_wqe *wqe)
{
	return srn_psn_add(wqe->first_psn, wqe->packets);
}

/* send_queue.c */
/* Validates and queues the next request. Fetches all new WQEs if none is waiting. */
struct srn_wqe *srn_send_queue_next(struct srn_qp *qp);
/* The function of the QP's @spare_work, which takes the lock itself. */
void srn_send_queue_alloc_spare(struct work_struct *work);
struct srn_sg_list srn_wqe_sg_list(struct srn_qp *qp, const struct srn_wqe *wqe,
				   struct srn_page_fault *page_fault);
/* The request that has @psn, if any has. */
struct srn_wqe *srn_send_queue_find(struct srn_qp *qp, u32 psn);
void srn_wqe_report(struct srn_qp *qp, const struct srn_wqe *wqe,
		    enum ib_wc_status status, const struct srn_error_info *errinfo);
void srn_wqe_fail(struct srn_qp *qp, struct srn_wqe *wqe,
		  enum ib_wc_status status, const struct srn_error_info *errinfo);

/* requester.c */
void srn_requester_start(struct srn_qp *qp, u32 psn);
void srn_requester_resume(struct srn_qp *qp);
void srn_requester_reset(struct srn_qp *qp);
void srn_requester_run(struct srn_qp *qp);
/* Goes on from the oldest unacknowledged packet. */
void srn_requester_rewind(struct srn_qp *qp);
/* Asks for the ACK that the newest packet did not ask for. */
void srn_requester_solicit_ack(struct srn_qp *qp);
void srn_requester_pause(struct srn_qp *qp, u32 microseconds);
/* Pauses for an RNR NAK that costs no retry, and for longer each time. */
void srn_requester_back_off(struct srn_qp *qp, u32 microseconds);
void srn_requester_end_pause(struct srn_qp *qp);
/* Whether it waits for its timer or for a page fault. */
bool srn_requester_waits(const struct srn_qp *qp);

/* acknowledge.c. These only take note; the caller then runs the requester. */
void srn_requester_receive(struct srn_qp *qp, struct srn_burst *burst);
void srn_requester_timeout(struct srn_qp *qp);

#endif
