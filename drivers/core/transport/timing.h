/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Late timing. A card works while the application runs on, and a request that
 * finished within its post would hide every race between the two. A late request
 * waits for a timer at each point where a card may take its time. Every function
 * needs the QP's lock.
 */
#ifndef SRN_TRANSPORT_TIMING_H
#define SRN_TRANSPORT_TIMING_H

#include <linux/hrtimer.h>

#include "memory/access.h"

struct srn_backlog_entry;
struct srn_qp;
struct srn_wqe;

enum srn_side { SRN_REQUESTER, SRN_RESPONDER };

struct srn_timing {
	enum srn_timing_mode mode;	/* fixed at creation */
	u32 late_requests[2];		/* since the last reset, by enum srn_side */
	struct hrtimer timer;		/* runs both tasks at the earliest awaited time */
};

/* The start of a message that is held back, and what has to wait for it. */
struct srn_held {
	struct srn_held_bytes bytes;
	ktime_t until;
	u32 overtakers;			/* later messages that have begun */
	/* Only the responder uses these fields. */
	struct srn_sge target;		/* of a WRITE; the key is 0 for a SEND */
	bool completes;			/* @wc is written along with the bytes */
	struct srn_completion wc;
};

extern const char * const srn_timing_names[SRN_TIMING_LATE + 1];

/* Sleeps until the requests that are late now have had their time. Needs no lock. */
void srn_timing_catch_up(const struct srn_device *sdev);

/* Decides whether the @count newest fetched WQEs are late, and sets their times. */
void srn_timing_stamp(struct srn_qp *qp, u32 count);

/* Returns whether the datagram that @qp receives now may have to wait in the backlog. */
bool srn_timing_may_delay_mad(const struct srn_qp *qp);
/* Decides how long the backlog waits, now that @entry has joined it. */
void srn_timing_delay_mad(struct srn_qp *qp, const struct srn_backlog_entry *entry);

bool srn_timing_wait(struct srn_qp *qp, ktime_t *time);

/*
 * Returns whether *@time has come, which is so for a time of 0. If not, the QP's
 * tasks will run again at that time.
 */
static inline bool srn_timing_reached(struct srn_qp *qp, ktime_t *time)
{
	return likely(!*time) || !srn_timing_wait(qp, time);
}

/* These two enclose the execution of each burst of a peer's request. */
void srn_timing_begin_request(struct srn_qp *qp, const struct srn_burst *burst);
void srn_timing_end_request(struct srn_qp *qp, const struct srn_burst *burst);
/* The same for placing a burst of the response to @wqe. */
void srn_timing_begin_response(struct srn_qp *qp, const struct srn_wqe *wqe, bool first);
void srn_timing_end_response(struct srn_qp *qp, bool last);

/* Returns where a burst that is being placed may hold bytes back, or NULL. */
static inline struct srn_held_bytes *srn_timing_hold(struct srn_held *held)
{
	return held && !held->bytes.region ? &held->bytes : NULL;
}

/* Stores the bytes of *@held, which may be NULL, and writes the completion that waits for them. */
void srn_timing_release(struct srn_qp *qp, struct srn_held **held);
/* Sends the late requests and responses at once. May drop the lock. */
void srn_timing_run_now(struct srn_qp *qp);

#endif
