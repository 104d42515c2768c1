/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Queue pairs. */
#ifndef SRN_TRANSPORT_QP_H
#define SRN_TRANSPORT_QP_H

#include <linux/hrtimer.h>
#include <linux/timer.h>

#include "device/counters.h"
#include "queue/srq.h"
#include "transport/odp_fault.h"
#include "transport/requester.h"
#include "transport/responder.h"
#include "transport/timing.h"

enum srn_error_side {
	SRN_ERROR_IN_QP,
	SRN_ERROR_IN_SEND,
	SRN_ERROR_IN_RECEIVE,
	SRN_ERROR_IN_REQUEST,
};

/* The WQE or incoming request that an error concerns, as far as it is known. */
struct srn_error_wqe {
	enum srn_error_side side;
	enum ib_wc_status status;
	const char *operation;
	u32 index;
	u32 psn;
	struct srn_sge remote;
};

/*
 * A QP's latest error, for dumps. It is allocated at the first error and freed
 * at reset.
 */
struct srn_qp_error {
	enum srn_reason reason;
	struct srn_dump_error details;
};

struct srn_qp {
	/* These fields are fixed at creation. */
	struct srn_device *sdev;
	struct srn_ref *ref;
	struct srn_context *context;	/* NULL if no doorbell may reach it */
	struct srn_wq *wq;		/* NULL for an XRC target */
	struct srn_pd *pd;		/* NULL for an XRC target */
	u64 xrcd;			/* the XRC domain of an XRC target, or 0 */
	struct srn_cq *send_cq;
	struct srn_cq *recv_cq;
	struct srn_srq *srq;
	struct srn_event_handler handler;
	u32 qpn;
	enum ib_qp_type type;
	struct srn_owner owner;
	struct mem_cgroup *memcg;	/* NULL for a kernel consumer */
	struct srn_checked_qp *checked;	/* set under the sanitizer */
	struct srn_dc_target *target;	/* only a DC target has one */
	struct srn_qp *dct;		/* set if this is one connection of that DC target */
	struct ib_qp_cap cap;
	enum srn_service service;
	bool of_application;
	bool signal_all;
	bool blocks_loopback;

	/* Serialises state changes, which may sleep. It is taken before @lock. */
	struct mutex modify_lock;
	/*
	 * Guards all fields below; see srn_qp_lock(). The locks of SRQs, keys
	 * and CQs nest inside this lock. The locks of two QPs are never held
	 * together.
	 */
	spinlock_t lock;
	enum ib_qp_state state;
	struct srn_counters __percpu *counters;	/* the device's set, or one that a user has bound */
	struct srn_qp_attr {
		struct srn_address address;
		u64 dc_key;	/* of the target that a DC initiator is connected to */
		u32 dest_qpn;
		u32 qkey;
		u32 access;
		u32 options;	/* agreed through ECE */
		u16 mtu;	/* in bytes */
		u8 timeout;
		u8 retry_count;
		u8 rnr_retry;
		u8 min_rnr_timer;
		u8 max_rd_atomic;
		u8 max_dest_rd_atomic;
		/* The next two are only kept for queries. */
		u8 static_rate;
		u8 path_mig_state;
		bool announce_drained;
		bool refuses_masked_atomics;
		bool drains_on_signature_error;
		bool dc_connected;	/* a DC initiator has a target */
	} attr;
	u64 connection;		/* the number of the newest DC connection; a reset keeps it */
	/* For the peer, or for a UD QP's current WQE. NULL on the loopback path. */
	struct srn_tx_queue *tx_queue;
	struct srn_requester requester;
	struct srn_responder responder;
	struct srn_timing timing;
	struct srn_odp_fault odp_fault;
	struct srn_qp_error *error;
	bool failed;		/* the QP is in ERR through an error, not by request */
	u32 events_due;		/* BIT(IB_EVENT_*), for srn_qp_unlock_notify() */
	u32 events_held;	/* events of a failure, deferred until both queues are flushed */
	bool completed;		/* the QP's CQs may have a notification to deliver */

	struct llist_head signature_reports;	/* anyone may add to it without the lock */
	struct work_struct work;
	struct work_struct spare_work;
	/* The ACK timer. In ERR, it polls for receive WQEs that were posted late. */
	struct timer_list timer;
	struct hrtimer rnr_timer;
	struct timer_list work_timer;	/* stands in for a worker that gets no CPU */
};

static inline void srn_qp_count(struct srn_qp *qp, enum srn_counter counter)
{
	lockdep_assert_held(&qp->lock);
	this_cpu_inc(qp->counters->value[counter]);
}

static inline bool srn_qp_is_reliable(const struct srn_qp *qp)
{
	return srn_service_is_reliable(qp->service);
}

/* Whether each send WQE of @qp names its own destination. */
static inline bool srn_qp_sends_addresses(const struct srn_qp *qp)
{
	return qp->service == SRN_SERVICE_UD || qp->service == SRN_SERVICE_DC;
}

static inline const struct srn_address *srn_wqe_address(const struct srn_qp *qp,
							const struct srn_wqe *wqe)
{
	return srn_qp_sends_addresses(qp) ? &wqe->send.datagram.address : &qp->attr.address;
}

static inline bool srn_qp_is_selective(const struct srn_qp *qp)
{
	return qp->attr.options & SRN_OPTION_SELECTIVE && srn_qp_is_reliable(qp) &&
	       qp->service != SRN_SERVICE_DC;
}

static inline bool srn_qp_sends(const struct srn_qp *qp)
{
	return qp->state == IB_QPS_RTS || qp->state == IB_QPS_SQD;
}

static inline bool srn_qp_sends_flush(const struct srn_qp *qp)
{
	return qp->state == IB_QPS_ERR || qp->state == IB_QPS_SQE;
}

/* Returns the largest payload of one packet. */
static inline u32 srn_qp_mtu(const struct srn_qp *qp)
{
	return qp->service == SRN_SERVICE_UD ? qp->sdev->caps->max_mtu :
					       qp->attr.mtu;
}

/* Returns the access context in which @qp uses the keys of @pd. */
static inline struct srn_access_context srn_qp_access_context(struct srn_qp *qp,
							      const struct srn_pd *pd)
{
	return (struct srn_access_context) {
		.sdev = qp->sdev,
		.pd_id = pd->pd_id,
		.qpn = qp->qpn,
		.signature_reports = &qp->signature_reports,
	};
}

#endif
