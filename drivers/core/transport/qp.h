/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Queue pairs. */
#ifndef SRN_TRANSPORT_QP_H
#define SRN_TRANSPORT_QP_H

#include <linux/hrtimer.h>
#include <linux/timer.h>

#include "queue/srq.h"
#include "transport/odp_fault.h"
#include "transport/requester.h"
#include "transport/responder.h"

enum srn_error_side {
	SRN_ERROR_IN_QP,
	SRN_ERROR_IN_SEND,
	SRN_ERROR_IN_RECEIVE,
	SRN_ERROR_IN_REQUEST,
};

/* The request that an error concerns, as far as it is known. */
struct srn_error_wqe {
	enum srn_error_side side;
	enum ib_wc_status status;
	const char *operation;
	u32 index;
	u32 psn;
	struct srn_sge remote;
};

/* Exists from a QP's first error until its reset. */
struct srn_qp_error {
	enum srn_reason reason;
	struct srn_dump_error details;
};

struct srn_qp {
	/* Fixed at creation. */
	struct srn_device *sdev;
	struct srn_ref *ref;
	struct srn_context *context;	/* NULL if no doorbell may reach it */
	struct srn_wq *wq;		/* NULL for an XRC target */
	struct srn_pd *pd;		/* NULL for an XRC target */
	u64 xrcd;			/* of an XRC target */
	struct srn_cq *send_cq;
	struct srn_cq *recv_cq;
	struct srn_srq *srq;
	struct srn_event_handler handler;
	u32 qpn;
	enum ib_qp_type type;
	struct srn_owner owner;
	struct mem_cgroup *memcg;	/* NULL for a kernel consumer */
	struct ib_qp_cap cap;
	enum srn_service service;
	bool signal_all;
	bool blocks_loopback;

	/* Serialises state changes, which wait. Taken before @lock. */
	struct mutex modify_lock;
	/*
	 * Guards everything below; see srn_qp_lock(). The locks of SRQs, keys
	 * and CQs nest inside it, and another QP's never does.
	 */
	spinlock_t lock;
	enum ib_qp_state state;
	struct srn_qp_attr {
		struct srn_address address;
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
		u8 service_level;
		bool announce_drained;
	} attr;
	struct srn_requester requester;
	struct srn_responder responder;
	struct srn_odp_fault odp_fault;
	struct srn_qp_error *error;
	bool failed;		/* an error moved it to ERR, and not its owner */
	u32 events_due;		/* BIT(IB_EVENT_*), for srn_qp_unlock_notify() */
	u32 events_held;	/* of a failure, until both sides have flushed */
	bool completed;		/* its CQs may have to notify */

	struct work_struct work;
	struct work_struct spare_work;
	/* The ACK timeout; in the error state, the look for late receives. */
	struct timer_list timer;
	struct hrtimer rnr_timer;
};

static inline bool srn_qp_is_reliable(const struct srn_qp *qp)
{
	return qp->service == SRN_SERVICE_RC || qp->service == SRN_SERVICE_XRC;
}

static inline bool srn_qp_is_selective(const struct srn_qp *qp)
{
	return srn_qp_is_reliable(qp) && qp->attr.options & SRN_OPTION_SELECTIVE;
}

static inline bool srn_qp_sends(const struct srn_qp *qp)
{
	return qp->state == IB_QPS_RTS || qp->state == IB_QPS_SQD;
}

static inline bool srn_qp_sends_flush(const struct srn_qp *qp)
{
	return qp->state == IB_QPS_ERR || qp->state == IB_QPS_SQE;
}

/* The most payload in one packet. */
static inline u32 srn_qp_mtu(const struct srn_qp *qp)
{
	return qp->service == SRN_SERVICE_UD ? qp->sdev->caps->max_mtu :
					       qp->attr.mtu;
}

/* The QP as a user of the keys in @pd. */
static inline struct srn_access_context srn_qp_access_context(const struct srn_qp *qp,
							      const struct srn_pd *pd)
{
	return (struct srn_access_context) {
		.sdev = qp->sdev,
		.pd_id = pd->pd_id,
		.qpn = qp->qpn,
	};
}

#endif
