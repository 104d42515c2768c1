/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The core's own objects: PDs, keys, CQs, SRQs and QPs. The verbs are wrappers
 * around these functions, and a back end may call them for commands of its own.
 * All of them may sleep, and a refusal leaves its reason in the call.
 *
 * A queue is made in two steps, because its ring needs its number. Nothing
 * reaches the queue until it is published, and it can be destroyed either way.
 * An object that another one uses refuses to be destroyed, with -EBUSY.
 */
#ifndef SRN_OBJECTS_H
#define SRN_OBJECTS_H

#include <softrnic/queue.h>

struct srn_cq;
struct srn_key;
struct srn_pd;
struct srn_qp;
struct srn_srq;

/* Both functions are optional, must not sleep, and run with no lock of the core held. */
struct srn_event_handler {
	void (*event)(void *owner, enum ib_event_type type);
	void (*completion)(void *owner);	/* an armed CQ has fired */
	void *owner;
};

struct srn_pd *srn_pd_create(struct srn_call *call);
u32 srn_pd_number(const struct srn_pd *pd);
int srn_pd_destroy(struct srn_pd *pd);
/* The core's PD behind a PD of the verbs. */
struct srn_pd *srn_pd_of(struct ib_pd *ibpd);
/* An XRC domain is only a number, which no other domain or PD ever gets. */
u64 srn_new_domain_id(void);

/* Memory of the calling process. */
struct srn_region {
	u64 address;
	u64 length;
	u64 iova;
	int access;
};

struct srn_key *srn_key_create_region(struct srn_call *call, struct srn_pd *pd,
				      const struct srn_region *region);
/*
 * The key keeps its number, and is unchanged if this fails. Unless @remap is
 * set, it keeps its pages too if they allow the new access.
 */
int srn_key_modify_region(struct srn_key *key, struct srn_call *call, struct srn_pd *pd,
			  const struct srn_region *region, bool remap);
struct srn_key *srn_key_create_window(struct srn_call *call, struct srn_pd *pd,
				      enum ib_mw_type type);
u32 srn_key_number(const struct srn_key *key);
/* Waits for the packets that are using the key. */
void srn_key_destroy(struct srn_key *key);

struct srn_cq *srn_cq_create(struct srn_call *call, const struct ib_cq_init_attr *attr,
			     const struct srn_event_handler *handler);
u32 srn_cq_number(const struct srn_cq *cq);
/* The CQ takes @ring over. */
void srn_cq_publish(struct srn_cq *cq, struct srn_cq_ring *ring);
/* Reports a refusal itself, since some rings must hide it from their library. */
int srn_cq_resize(struct srn_cq *cq, struct srn_call *call, u32 entries);
int srn_cq_destroy(struct srn_cq *cq);

struct srn_srq_init {
	enum ib_srq_type type;
	struct srn_pd *pd;
	u64 xrcd;		/* this and @cq are for XRC */
	struct srn_cq *cq;
	struct ib_srq_attr attr;
	struct srn_event_handler handler;
};

struct srn_srq *srn_srq_create(struct srn_call *call, const struct srn_srq_init *init);
u32 srn_srq_number(const struct srn_srq *srq);
/* The SRQ takes @ring over. @attr has the sizes of that ring. */
void srn_srq_publish(struct srn_srq *srq, struct srn_srq_ring *ring,
		     const struct ib_srq_attr *attr);
int srn_srq_set_limit(struct srn_srq *srq, u32 limit, struct srn_error_info *errinfo);
void srn_srq_query(struct srn_srq *srq, struct ib_srq_attr *attr);
int srn_srq_destroy(struct srn_srq *srq);

struct srn_qp_init {
	enum ib_qp_type type;
	struct srn_pd *pd;
	struct srn_cq *send_cq;
	struct srn_cq *recv_cq;
	struct srn_srq *srq;
	u64 xrcd;		/* an XRC target has this in place of the four above */
	struct ib_qp_cap cap;
	u32 create_flags;
	bool signal_all;
	struct srn_event_handler handler;
};

struct srn_qp *srn_qp_create(struct srn_call *call, const struct srn_qp_init *init);
u32 srn_qp_number(const struct srn_qp *qp);
/*
 * The QP takes @wq over, even if this fails. @cap has the sizes of its rings.
 * An XRC target has no rings, and no @wq.
 */
int srn_qp_publish(struct srn_qp *qp, struct srn_call *call, struct srn_wq *wq,
		   const struct ib_qp_cap *cap);
int srn_qp_modify(struct srn_qp *qp, struct srn_call *call, const struct ib_qp_attr *attr,
		  int mask);
void srn_qp_query(struct srn_qp *qp, struct ib_qp_attr *attr);
void srn_qp_destroy(struct srn_qp *qp);

#endif
