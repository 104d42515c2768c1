/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Queue pairs. */
#ifndef SRN_VERBS_QP_H
#define SRN_VERBS_QP_H

#include <linux/hrtimer.h>
#include <linux/timer.h>

#include "adapter.h"
#include "roce/fault.h"
#include "roce/requester.h"
#include "roce/responder.h"
#include "verbs/pd.h"

#define SRN_GSI_QPN 1

struct srn_qp {
	struct ib_qp ibqp;

	/* Fixed at creation. */
	struct srn_adapter *adapter;
	struct srn_handle *handle;
	struct srn_context *context;	/* NULL if no doorbell may reach it */
	struct srn_wq *wq;		/* NULL for an XRC target */
	struct ib_xrcd *xrcd;		/* of an XRC target */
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
	struct srn_fault fault;
	struct srn_qp_error *error;
	bool failed;		/* an error moved it to ERR, and not its owner */
	u32 events_due;		/* BIT(IB_EVENT_*), for srn_qp_unlock() */
	u32 events_held;	/* of a failure, until both sides have flushed */
	bool completed;		/* its CQs may have to notify */

	struct work_struct work;
	struct work_struct spare_work;
	/* The ACK timeout; in the error state, the look for late receives. */
	struct timer_list timer;
	struct hrtimer rnr_timer;
};

static inline struct srn_qp *to_srn_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct srn_qp, ibqp);
}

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
	return qp->service == SRN_SERVICE_UD ? qp->adapter->caps->max_mtu :
					       qp->attr.mtu;
}

/* The QP as a user of the keys in @ibpd. */
static inline struct srn_accessor srn_qp_accessor(const struct srn_qp *qp,
						  struct ib_pd *ibpd)
{
	return (struct srn_accessor) {
		.adapter = qp->adapter,
		.domain = srn_domain_of(ibpd),
		.qpn = qp->ibqp.qp_num,
	};
}

int srn_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
		  struct ib_udata *udata);
int srn_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
int srn_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata);
int srn_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init_attr);
int srn_fill_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp);

/* Flushes the programs' QPs, ahead of the adapter's removal. */
void srn_fail_user_qps(struct srn_adapter *adapter);

#endif
