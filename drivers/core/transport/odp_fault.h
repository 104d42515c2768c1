/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Page faults on on-demand paging (ODP) memory. The transport cannot sleep, so
 * it abandons a burst that meets a page that is not present. A worker resolves
 * the page fault, and the burst is then tried again. A QP has one page fault at
 * a time, and no other QP waits for that page fault.
 */
#ifndef SRN_TRANSPORT_ODP_FAULT_H
#define SRN_TRANSPORT_ODP_FAULT_H

#include <linux/workqueue.h>

#include "memory/access.h"

struct srn_qp;

enum srn_waiter {
	/*
	 * The requester waits for a request's source buffer, or for the
	 * destination of a response, which it will then request again.
	 */
	SRN_REQUESTER_WAITS	= BIT(0),
	/* The responder waits for a READ's source, or for a datagram's receive buffer. */
	SRN_RESPONDER_WAITS	= BIT(1),
	/* The peer waits for an RNR NAK, which tells it to send the request again. */
	SRN_PEER_WAITS		= BIT(2),
};

/* Guarded by the QP's lock. */
struct srn_odp_fault {
	struct work_struct work;
	struct srn_page_fault page_fault;
	bool busy;
	u8 waiters;
	int error;		/* the result of @page_fault, kept for the next attempt */
};

/* Queues work that may wait for memory reclaim or I/O, as a page fault does. */
void srn_odp_queue_work(struct work_struct *work);
void srn_odp_fault_init(struct srn_qp *qp);
void srn_odp_fault_cancel(struct srn_qp *qp);

/*
 * Returns @err unchanged unless @err is -EAGAIN, which reports @page_fault. In
 * that case, registers @waiter, starts the worker and returns -EAGAIN. If the
 * worker has just failed to resolve the same page, returns -EACCES with
 * @errinfo instead.
 */
int srn_odp_fault_handle(struct srn_qp *qp, int err, const struct srn_page_fault *page_fault,
			 enum srn_waiter waiter, struct srn_error_info *errinfo);

/*
 * Returns a text that says why @qp cannot use ODP memory, or NULL if it can.
 * @shared_receive says that the memory belongs to a receive WQE from an SRQ.
 */
const char *srn_odp_forbidden(const struct srn_qp *qp, bool shared_receive);

int srn_odp_workqueue_init(void);
void srn_odp_workqueue_exit(void);

#endif
