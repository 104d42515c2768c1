/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The requester is the sending side of a QP. send_queue.c fetches and validates
 * WQEs, requester.c sends them, acknowledge.c processes the responses, and
 * completion.c completes the WQEs. Every function needs the QP's lock, unless
 * its comment says otherwise.
 */
#ifndef SRN_TRANSPORT_REQUESTER_H
#define SRN_TRANSPORT_REQUESTER_H

#include <linux/list.h>
#include <softrnic/backend.h>

#include "memory/access.h"
#include "transport/ack_timer.h"
#include "transport/congestion.h"
#include "transport/task.h"

/*
 * The largest congestion window, and also the limit on the WQEs that are fetched
 * at a time.
 */
#define SRN_WINDOW 256

struct srn_qp;

/* The driver's copy of a send WQE, which exists from fetch until completion. */
struct srn_wqe {
	struct list_head link;
	enum ib_wc_status status;	/* reported once all earlier WQEs are complete */
	/*
	 * An injection rule's error, which becomes @status once this WQE is the
	 * oldest.
	 */
	enum ib_wc_status injected_status;
	bool fails_after_delivery;	/* @injected_status waits until the WQE has finished */
	bool executed;			/* only for a WQE that sends no packet */
	bool late;
	bool scatters;			/* a READ whose response takes the inline data's place */
	/* The WQE neither starts nor completes before these times, which are usually 0. */
	ktime_t start_at;
	ktime_t complete_at;
	struct srn_checked_request *checked;	/* set under the sanitizer */
	u32 first_psn;
	u32 packets;
	u32 length;
	struct srn_send send;
	struct srn_sge sges[];		/* followed by the inline data */
};

struct srn_requester {
	u32 rung;		/* the ring may have WQEs to fetch; needs no lock */
	struct list_head fetched;	/* copied from the ring, and not yet validated */
	struct list_head queue;		/* validated, and not yet completed */
	u32 copies;		/* WQEs on the two lists together */
	u32 queued;
	u32 taken;		/* WQEs moved to @queue since the last reset */
	u32 ring_bytes;		/* the space that the copied WQEs took in the ring */
	struct srn_wqe *spare;	/* room for any WQE, allocated when memory is short */
	bool awaits_spare;
	struct srn_wqe *current_wqe;	/* has PSN @next; NULL past the end of @queue */

	/* These four PSNs are listed in ascending order. */
	u32 acked;		/* the oldest PSN not yet acknowledged */
	u32 next;		/* the next PSN to send; a retry moves it back */
	u32 sent;		/* the first PSN that has never been sent */
	u32 assigned;		/* the first PSN not assigned to a WQE */

	/* The gap that selective retransmission is filling. */
	u32 gap_psn;
	u32 gap_packets;

	/* For each outstanding READ or atomic, the PSN that follows its response. */
	u32 read_ends[SRN_MAX_RD_ATOMIC];
	u8 oldest_read;
	u8 reads;
	u8 reads_known;		/* @reads, and those that a retry has yet to send again */
	struct srn_partial_word split_word;	/* of the response in progress */
	struct srn_held *held;	/* of the newest response */

	u32 unsignaled_count;	/* small, unsignalled WRITEs in a row */
	bool ack_req_clear;	/* the newest packet had AckReq clear */
	bool ack_req_was_clear;	/* the packet before the newest had AckReq clear */
	bool probe_due;		/* a probe packet must be sent to solicit an ACK */

	u8 retries;		/* retries since @acked last advanced */
	u8 rnr_retries;
	struct srn_task task;
	struct srn_ack_timer timer;
	struct srn_congestion congestion;
	bool paused;		/* nothing is sent until the RNR timer fires */
	bool backing_off;	/* the pause is counted in srn_qps_backing_off */
	u32 back_off_us;	/* the latest back-off since @acked last advanced */
	bool retrying;		/* ignore further sequence NAKs until @acked advances */
	bool flushing;		/* a WQE has completed in error, so later WQEs flush */
	bool signature_failed;	/* a WQE has met a bad block since the last drain */
};

/* Returns the entry of @read_ends for the @nth oldest outstanding READ or atomic. */
static inline u32 *srn_read_end(struct srn_requester *req, unsigned int nth)
{
	return &req->read_ends[(req->oldest_read + nth) % SRN_MAX_RD_ATOMIC];
}

/*
 * Whether the application keeps posting small, unsignalled WRITEs, whose ACKs
 * can be coalesced. Needs no lock.
 */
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
/* Notes a doorbell, without which nothing is fetched. May be called in any context. */
static inline void srn_send_queue_ring(struct srn_requester *req)
{
	/* Whoever sees the flag must find the WQEs. Pairs with srn_send_queue_fetch(). */
	smp_store_release(&req->rung, true);
}

/*
 * Copies the WQEs that a doorbell has announced. Returns true if the budget did
 * not suffice for all of them.
 */
bool srn_send_queue_fetch(struct srn_qp *qp);
/*
 * Validates and queues the next WQE, and returns that WQE, or NULL if there is
 * none or its time has not come. Fetches first, if no fetched WQE is left.
 */
struct srn_wqe *srn_send_queue_next(struct srn_qp *qp);
/* Gives the WQEs that are not yet validated back to the ring, to be fetched again. */
void srn_send_queue_unfetch(struct srn_qp *qp);
/* The work function of the QP's @spare_work. It takes the QP's lock itself. */
void srn_send_queue_alloc_spare(struct work_struct *work);
struct srn_sg_list srn_wqe_sg_list(struct srn_qp *qp, const struct srn_wqe *wqe,
				   struct srn_page_fault *page_fault);
/* Returns the oldest queued WQE that ends after @psn, or NULL. */
struct srn_wqe *srn_send_queue_find(struct srn_qp *qp, u32 psn);
void srn_wqe_free(struct srn_wqe *wqe);
void srn_wqe_report(struct srn_qp *qp, const struct srn_wqe *wqe,
		    enum ib_wc_status status, const struct srn_error_info *errinfo);
void srn_wqe_fail(struct srn_qp *qp, struct srn_wqe *wqe,
		  enum ib_wc_status status, const struct srn_error_info *errinfo);

/* requester.c */
void srn_requester_start(struct srn_qp *qp, u32 psn);
void srn_requester_resume(struct srn_qp *qp);
void srn_requester_reset(struct srn_qp *qp);
void srn_requester_run(struct srn_qp *qp);
/* Makes the requester resume sending at the oldest unacknowledged packet. */
void srn_requester_rewind(struct srn_qp *qp);
/* Makes the requester resume at the batch that the local stack has dropped. */
void srn_requester_take_back_batch(struct srn_qp *qp);
/* Schedules a probe that solicits an ACK, if the newest packet had AckReq clear. */
void srn_requester_solicit_ack(struct srn_qp *qp);
/* For a step that needs all earlier WQEs acknowledged. Returns the cost, which may be 0. */
int srn_requester_await_acks(struct srn_qp *qp);
void srn_requester_pause(struct srn_qp *qp, u32 microseconds);
/* Pauses before a retry that has no limit, and for longer each time. */
void srn_requester_back_off(struct srn_qp *qp, u32 microseconds);
void srn_requester_end_pause(struct srn_qp *qp);
/* Whether the requester waits for the RNR timer or for a page fault. */
bool srn_requester_waits(const struct srn_qp *qp);

/*
 * acknowledge.c. These functions only update state; the caller then runs the
 * requester.
 */
void srn_requester_receive(struct srn_qp *qp, struct srn_burst *burst);
void srn_requester_timeout(struct srn_qp *qp);

#endif
