/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The sanitizer finds the mistakes that an application makes with verbs, and
 * hands them to "softrnic sanitize" along with the application's stacks. The
 * layers above tell it what happens, and it never changes the outcome.
 *
 * A session is one run of that command. Each user context that the command's
 * descendants open has a checker, and the context's QPs, requests and regions
 * each have a record here.
 */
#ifndef SRN_SANITIZER_SANITIZER_H
#define SRN_SANITIZER_SANITIZER_H

#include "memory/access.h"

struct srn_checked_qp;
struct srn_checked_request;

/* session.c */
int srn_sanitizer_init(void);
void srn_sanitizer_exit(void);
/* Gives the new context a checker, if the calling process belongs to a session. */
int srn_sanitize_open(struct srn_call *call);
void srn_sanitize_close(struct srn_context *context);

/* objects.c. These functions may sleep. */

/* The calling process has rung for an object of process @owner. */
void srn_sanitize_other_process(struct srn_checker *checker, const char *noun, u32 number,
				pid_t owner);

/* What the sanitizer may know of a QP. The pointers are valid until the QP is destroyed. */
struct srn_qp_view {
	const struct srn_owner *owner;
	const enum ib_qp_state *state;
	u32 qpn;
	u32 max_send_wr;
	u32 ring_bytes;
};

/* Sets *@checked if the caller is checked. Returns 0 or -ENOMEM. */
int srn_sanitize_qp(struct srn_call *call, const struct srn_qp_view *view,
		    struct srn_checked_qp **checked);
/* All requests of the QP must have been forgotten. */
void srn_sanitize_qp_destroyed(struct srn_checked_qp *qp);

/* regions.c. These functions may sleep, and the last two accept NULL. */

/* Sets the key's ->watch, if the context is checked. */
int srn_sanitize_region(struct srn_call *call, struct srn_key *key);
/* Reports the requests in flight that use the region, which is about to go. */
void srn_sanitize_deregister(struct srn_watch *watch);
/* Frees @watch. Nobody may still hold a reference to its key from when the key had it. */
void srn_sanitize_unwatch(struct srn_watch *watch);

/* requests.c. The first function may sleep, and the others need the QP's lock. */

/* Captures the caller's stack, for the WQEs that are fetched from now on. */
void srn_sanitize_doorbell(struct srn_checked_qp *qp);

/* A send WQE that has just been fetched, and is not yet validated. */
struct srn_post {
	const struct srn_send *send;
	const char *operation;
	struct srn_sg_list sgl;
	const union ib_gid *peer;
	u8 max_rd_atomic;
	bool response_pending;	/* a finished READ has yet to store some bytes */
};

/* Sets *@request, to NULL if memory is short, and returns the number of bytes that were read. */
u32 srn_sanitize_post(struct srn_checked_qp *qp, const struct srn_post *post,
		      struct srn_checked_request **request);
void srn_sanitize_start(struct srn_checked_request *request, u32 psn, u32 packets);
/* The request's last burst is about to be read from @sgl, or to be placed there. */
void srn_sanitize_last_burst(struct srn_checked_request *request, const struct srn_sg_list *sgl);
void srn_sanitize_failure(struct srn_checked_request *request, enum ib_wc_status status,
			  const struct srn_error_info *errinfo);
void srn_sanitize_completion(struct srn_checked_request *request, enum ib_wc_status status);
void srn_sanitize_forget(struct srn_checked_request *request);
void srn_sanitize_reset(struct srn_checked_qp *qp);
void srn_sanitize_ring_overrun(struct srn_checked_qp *qp);
/* @request is NULL if the lost completion is that of a receive. */
void srn_sanitize_cq_overrun(struct srn_checked_qp *qp, const struct srn_checked_request *request,
			     u32 cqn, u32 capacity);

/* responder.c. These functions need the QP's lock. */

/* A peer's request. */
struct srn_arrival {
	const struct srn_header *request;
	const union ib_gid *source;
	u32 source_qpn;
};

/* A receive WQE whose bytes from @start to @end hold a message. */
struct srn_filled_recv {
	const struct srn_recv *recv;
	u32 srqn;		/* 0 for the QP's own queue */
	u32 position;		/* the number of WQEs that left that queue before it */
	u32 behind;		/* WQEs that were in the queue when it left */
	u32 start;
	u32 end;
};

/* A WRITE, a READ or an atomic is about to be executed. */
void srn_sanitize_target(struct srn_checked_qp *qp, const struct srn_arrival *arrival);
void srn_sanitize_receive(struct srn_checked_qp *qp, const struct srn_arrival *arrival,
			  const struct srn_filled_recv *filled);
void srn_sanitize_refusal(struct srn_checked_qp *qp, const struct srn_arrival *arrival,
			  const struct srn_error_info *errinfo);
/* The QP @peer_qpn at @peer has answered the request at @psn with an RNR NAK. */
void srn_sanitize_rnr_nak(struct srn_checked_qp *qp, const union ib_gid *peer, u32 peer_qpn,
			  u32 psn);

#endif
