/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Waiting for on-demand pages. The transport cannot sleep, so it gives up on
 * the run, a worker serves the fault, and the run is tried again. A QP has one
 * fault at a time; only that QP waits for it.
 */
#ifndef SRN_TRANSPORT_ODP_FAULT_H
#define SRN_TRANSPORT_ODP_FAULT_H

#include <linux/workqueue.h>

#include "memory/access.h"

struct srn_qp;

enum srn_waiter {
	/* For a send's source, or to ask for a response again. */
	SRN_REQUESTER_WAITS	= BIT(0),
	/* For a READ's source, or a held datagram's buffer. */
	SRN_RESPONDER_WAITS	= BIT(1),
	/* For an RNR NAK, which tells it to send the request again. */
	SRN_PEER_WAITS		= BIT(2),
};

/* Guarded by the QP's lock. */
struct srn_odp_fault {
	struct work_struct work;
	struct srn_page_fault page_fault;
	bool busy;
	u8 waiters;
	int error;		/* of @page_fault, until a run meets that page again */
};

/* For work that may wait for memory, as a page fault does. */
void srn_odp_queue_work(struct work_struct *work);
void srn_odp_fault_init(struct srn_qp *qp);
void srn_odp_fault_cancel(struct srn_qp *qp);

/*
 * Passes @err through, unless it is -EAGAIN for @page_fault. Then @waiter waits, or
 * the result is -EACCES, with @errinfo, if that page has just failed to fault.
 */
int srn_odp_fault_handle(struct srn_qp *qp, int err, const struct srn_page_fault *page_fault,
			 enum srn_waiter waiter, struct srn_error_info *errinfo);

/* Why @qp cannot use on-demand pages, for a receive or otherwise; or NULL. */
const char *srn_odp_forbidden(const struct srn_qp *qp, bool shared_receive);

int srn_odp_workqueue_init(void);
void srn_odp_workqueue_exit(void);

#endif
