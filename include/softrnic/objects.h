/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The core's own objects: PDs, keys, CQs, SRQs and QPs. The verbs are wrappers
 * around these functions, and a back end may call the functions for commands of
 * its own.
 *
 * A queue is created in two steps, because the back end needs the queue's
 * number to set up the ring. No packet or doorbell reaches the queue until it
 * is published. A queue can be destroyed whether or not it was published.
 */
#ifndef SRN_OBJECTS_H
#define SRN_OBJECTS_H

#include <softrnic/queue.h>

struct srn_cq;
struct srn_key;
struct srn_pd;
struct srn_qp;
struct srn_srq;

/**
 * struct srn_event_handler - how an object notifies its owner
 * @event: optional; reports an asynchronous event
 * @completion: optional; reports a completion event of an armed CQ
 * @owner: the first argument of both functions
 *
 * Both functions run in atomic context, but with no spinlock of the core held.
 */
struct srn_event_handler {
	void (*event)(void *owner, enum ib_event_type type);
	void (*completion)(void *owner);
	void *owner;
};

/**
 * srn_pd_create() - create a protection domain
 * @call: the verb in progress, which receives the error information on failure
 *
 * Context: Process context. May sleep.
 * Return: the PD, or an ERR_PTR(): -ENOMEM if memory or the device's PDs have
 * run out, -EIO if the device has had a fatal error since the user context was
 * opened, or an injected error.
 */
struct srn_pd *srn_pd_create(struct srn_call *call);

/**
 * srn_pd_number() - get the number of a PD
 * @pd: the PD
 *
 * Context: Any context.
 * Return: the PD number that providers and dumps see.
 */
u32 srn_pd_number(const struct srn_pd *pd);

/**
 * srn_pd_destroy() - destroy a protection domain
 * @pd: the PD
 *
 * Context: Process context.
 * Return: 0, or -EBUSY if another object still uses the PD.
 */
int srn_pd_destroy(struct srn_pd *pd);

/**
 * srn_pd_of() - get the core's PD behind a PD of the verbs
 * @ibpd: a PD of a softrnic device
 *
 * Context: Any context.
 * Return: the core's PD, which lives as long as @ibpd.
 */
struct srn_pd *srn_pd_of(struct ib_pd *ibpd);

/**
 * srn_new_domain_id() - allocate the id of an XRC domain or a PD
 *
 * An XRC domain consists of nothing but its id. Ids are never reused, so they
 * need not be freed.
 *
 * Context: Any context.
 * Return: a nonzero id that no other XRC domain or PD ever gets.
 */
u64 srn_new_domain_id(void);

/**
 * struct srn_region - memory of the calling process, to be registered as an MR
 * @address: the user address of the first byte
 * @length: the number of bytes
 * @iova: the address that work requests use for the first byte; ignored if
 *   @access has IB_ZERO_BASED
 * @access: IB_ACCESS_* flags
 *
 * With IB_ACCESS_ON_DEMAND, an @address of 0 and a @length of U64_MAX describe
 * an implicit ODP MR.
 */
struct srn_region {
	u64 address;
	u64 length;
	u64 iova;
	int access;
};

/**
 * srn_key_create_region() - register an MR
 * @call: the verb in progress, which receives the error information on failure
 * @pd: the PD of the MR
 * @region: the memory, which is pinned unless it is registered for ODP
 *
 * The caller must refuse IB_ACCESS_ON_DEMAND if the device does not offer ODP.
 *
 * Context: Process context. May sleep.
 * Return: the published key, or an ERR_PTR(): -EINVAL if @region is invalid or
 * too long, -EOPNOTSUPP if implicit ODP is not offered, -ENOMEM if memory or
 * the device's keys have run out, an error from pinning the pages, -EIO if the
 * device has had a fatal error since the user context was opened, or an
 * injected error.
 */
struct srn_key *srn_key_create_region(struct srn_call *call, struct srn_pd *pd,
				      const struct srn_region *region);

/**
 * srn_key_modify_region() - re-register an MR
 * @key: a key from srn_key_create_region(), which keeps its number
 * @call: the verb in progress, which receives the error information on failure
 * @pd: the new PD, which may be the current PD
 * @region: all the new attributes, including those that do not change
 * @remap: the address or the length changes. If false, the MR keeps its pages,
 *   provided that they allow the new access flags.
 *
 * Context: Process context. Sleeps until no packet is using the key.
 * Return: 0, -EINVAL if @region is invalid or too long, -EOPNOTSUPP if implicit
 * ODP is not offered, -ENOMEM, an error from pinning the pages, -EIO if the
 * device has had a fatal error since the user context was opened, or an
 * injected error. On failure, the MR is unchanged.
 */
int srn_key_modify_region(struct srn_key *key, struct srn_call *call, struct srn_pd *pd,
			  const struct srn_region *region, bool remap);

/**
 * srn_key_create_window() - create an unbound memory window
 * @call: the verb in progress, which receives the error information on failure
 * @pd: the PD of the window
 * @type: the type of the window
 *
 * Context: Process context. May sleep.
 * Return: the published key, or an ERR_PTR(): -ENOMEM if memory or the device's
 * keys have run out, -EIO if the device has had a fatal error since the user
 * context was opened, or an injected error.
 */
struct srn_key *srn_key_create_window(struct srn_call *call, struct srn_pd *pd,
				      enum ib_mw_type type);

/**
 * srn_key_number() - get the lkey and rkey of an MR or a memory window
 * @key: the key
 *
 * Context: Any context.
 * Return: the current value, whose low byte a bind or a fast registration can
 * change.
 */
u32 srn_key_number(const struct srn_key *key);

/**
 * srn_key_destroy() - destroy an MR or a memory window
 * @key: the key
 *
 * Context: Process context. Sleeps until no packet is using the key.
 */
void srn_key_destroy(struct srn_key *key);

/**
 * srn_cq_create() - create a CQ that has no ring yet
 * @call: the verb in progress, which receives the error information on failure
 * @attr: the size and the flags, which are validated against the capabilities
 * @handler: receives the CQ's events; the CQ keeps a copy
 *
 * Context: Process context. May sleep.
 * Return: the unpublished CQ, or an ERR_PTR(): -EINVAL if the CQ is too large,
 * -EOPNOTSUPP for a flag that is not offered, -ENOMEM if memory or the device's
 * CQs have run out, -EIO if the device has had a fatal error since the user
 * context was opened, or an injected error.
 */
struct srn_cq *srn_cq_create(struct srn_call *call, const struct ib_cq_init_attr *attr,
			     const struct srn_event_handler *handler);

/**
 * srn_cq_number() - get the number of a CQ
 * @cq: the CQ, which need not be published
 *
 * Context: Any context.
 * Return: the number by which doorbells refer to the CQ.
 */
u32 srn_cq_number(const struct srn_cq *cq);

/**
 * srn_cq_publish() - give a CQ its ring, and let doorbells reach the CQ
 * @cq: an unpublished CQ
 * @ring: the ring, which the CQ owns from now on
 *
 * Context: Process context.
 */
void srn_cq_publish(struct srn_cq *cq, struct srn_cq_ring *ring);

/**
 * srn_cq_resize() - resize a CQ
 * @cq: a published CQ
 * @call: the verb in progress
 * @entries: the number of entries that the consumer asks for
 * @capacity: receives the CQ's capacity, before another resize can begin
 *
 * This function reports a refusal itself, because some refusals must be hidden
 * from the provider; see &enum srn_resize_refusal. The caller must not pass the
 * result to srn_call_end(), which would report the refusal again.
 *
 * Context: Process context. May sleep.
 * Return: 0 if the CQ was resized or if the refusal is hidden. Otherwise
 * -EOPNOTSUPP if the ring cannot be resized, -EINVAL if @entries is too large,
 * an error from the ring's operations, -EIO if the device has had a fatal error
 * since the user context was opened, or an injected error.
 */
int srn_cq_resize(struct srn_cq *cq, struct srn_call *call, u32 entries, int *capacity);

/**
 * srn_cq_destroy() - destroy a CQ and its ring
 * @cq: the CQ, which need not be published
 *
 * Context: Process context. Sleeps until no doorbell is using the CQ.
 * Return: 0, or -EBUSY if a QP or an SRQ still uses the CQ.
 */
int srn_cq_destroy(struct srn_cq *cq);

/**
 * struct srn_srq_init - the attributes of a new SRQ
 * @type: IB_SRQT_BASIC or IB_SRQT_XRC
 * @pd: the PD of the keys in the SRQ's receives
 * @xrcd: the id of an XRC SRQ's domain, otherwise 0
 * @cq: the CQ of an XRC SRQ, otherwise NULL
 * @attr: the sizes that the consumer asks for; the limit is ignored
 * @handler: receives the SRQ's events
 */
struct srn_srq_init {
	enum ib_srq_type type;
	struct srn_pd *pd;
	u64 xrcd;
	struct srn_cq *cq;
	struct ib_srq_attr attr;
	struct srn_event_handler handler;
};

/**
 * srn_srq_create() - create an SRQ that has no ring yet
 * @call: the verb in progress, which receives the error information on failure
 * @init: the attributes, which are validated against the capabilities
 *
 * Context: Process context. May sleep.
 * Return: the unpublished SRQ, or an ERR_PTR(): -EINVAL if a size is too large,
 * -EOPNOTSUPP for a type that is not offered, -ENOMEM if memory or the device's
 * SRQs have run out, -EIO if the device has had a fatal error since the user
 * context was opened, or an injected error.
 */
struct srn_srq *srn_srq_create(struct srn_call *call, const struct srn_srq_init *init);

/**
 * srn_srq_number() - get the number of an SRQ
 * @srq: the SRQ, which need not be published
 *
 * Context: Any context.
 * Return: the number by which doorbells and XRC requests refer to the SRQ.
 */
u32 srn_srq_number(const struct srn_srq *srq);

/**
 * srn_srq_publish() - give an SRQ its ring, and let packets and doorbells reach it
 * @srq: an unpublished SRQ
 * @ring: the ring, which the SRQ owns from now on
 * @attr: the actual sizes of @ring
 *
 * Context: Process context.
 */
void srn_srq_publish(struct srn_srq *srq, struct srn_srq_ring *ring,
		     const struct ib_srq_attr *attr);

/**
 * srn_srq_set_limit() - arm or disarm an SRQ's limit event
 * @srq: a published SRQ
 * @limit: the event is raised once, when taking a receive leaves fewer than
 *   this many; 0 disarms the event
 * @errinfo: receives the error information on failure
 *
 * Context: Process context. Takes the SRQ's lock.
 * Return: 0, or -EINVAL if @limit exceeds the size of the SRQ.
 */
int srn_srq_set_limit(struct srn_srq *srq, u32 limit, struct srn_error_info *errinfo);

/**
 * srn_srq_query() - get the sizes and the limit of an SRQ
 * @srq: a published SRQ
 * @attr: receives the attributes
 *
 * Context: Process context. Takes the SRQ's lock.
 */
void srn_srq_query(struct srn_srq *srq, struct ib_srq_attr *attr);

/**
 * srn_srq_destroy() - destroy an SRQ and its ring
 * @srq: the SRQ, which need not be published
 *
 * Context: Process context. Sleeps until no packet or doorbell is using the
 * SRQ.
 * Return: 0, or -EBUSY if a QP is still attached to the SRQ.
 */
int srn_srq_destroy(struct srn_srq *srq);

/**
 * struct srn_qp_init - the attributes of a new QP
 * @type: the QP type
 * @pd: the PD
 * @send_cq: the CQ of the send queue
 * @recv_cq: the CQ of the receive queue; may be NULL for an XRC initiator
 * @srq: the SRQ that supplies the receives, or NULL
 * @xrcd: the id of an XRC target's domain, otherwise 0. An XRC target has no
 *   @pd, @send_cq, @recv_cq or @srq.
 * @cap: the sizes that the consumer asks for
 * @create_flags: IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK, or 0
 * @signal_all: the consumer asked for IB_SIGNAL_ALL_WR. The transport looks
 *   only at %SRN_SEND_SIGNALED, so the provider or the queue format must mark
 *   each send.
 * @handler: receives the QP's events
 */
struct srn_qp_init {
	enum ib_qp_type type;
	struct srn_pd *pd;
	struct srn_cq *send_cq;
	struct srn_cq *recv_cq;
	struct srn_srq *srq;
	u64 xrcd;
	struct ib_qp_cap cap;
	u32 create_flags;
	bool signal_all;
	struct srn_event_handler handler;
};

/**
 * srn_qp_create() - create a QP in RESET that has no rings yet
 * @call: the verb in progress, which receives the error information on failure
 * @init: the attributes, which are validated against the capabilities
 *
 * Context: Process context. May sleep.
 * Return: the unpublished QP, or an ERR_PTR(): -EINVAL for an invalid
 * attribute, -EOPNOTSUPP for a type or a flag that is not offered, -EBUSY for a
 * second GSI QP, -ENOMEM if memory or the device's QPs have run out, -EIO if
 * the device has had a fatal error since the user context was opened, or an
 * injected error.
 */
struct srn_qp *srn_qp_create(struct srn_call *call, const struct srn_qp_init *init);

/**
 * srn_qp_number() - get the number of a QP
 * @qp: the QP, which need not be published
 *
 * Context: Any context.
 * Return: the QPN.
 */
u32 srn_qp_number(const struct srn_qp *qp);

/**
 * srn_qp_publish() - give a QP its rings, and let packets and doorbells reach it
 * @qp: an unpublished QP
 * @call: the verb in progress, which receives the error information on failure
 * @wq: the work queues, which the QP owns from now on, even on failure; NULL
 *   for an XRC target, which has no rings
 * @cap: the actual sizes of the rings in @wq
 *
 * Context: Process context. May sleep.
 * Return: 0, or -ENOMEM, after which the caller must destroy the QP.
 */
int srn_qp_publish(struct srn_qp *qp, struct srn_call *call, struct srn_wq *wq,
		   const struct ib_qp_cap *cap);

/**
 * srn_qp_modify() - change the state or the attributes of a QP
 * @qp: a published QP
 * @call: the verb in progress, which receives the error information on failure
 * @attr: the new attributes
 * @mask: the IB_QP_* flags that select members of @attr
 *
 * For an application's call, this function also calls the back end's modify_qp
 * operation.
 *
 * Context: Process context. May sleep.
 * Return: 0, -EINVAL for an invalid attribute or transition, -EOPNOTSUPP for an
 * attribute that is not offered, an error from the back end, -EIO if the device
 * has had a fatal error since the user context was opened, or an injected
 * error. On failure, the QP is unchanged.
 */
int srn_qp_modify(struct srn_qp *qp, struct srn_call *call, const struct ib_qp_attr *attr,
		  int mask);

/**
 * srn_qp_query() - get the state and the attributes of a QP
 * @qp: a published QP
 * @attr: receives all the attributes
 *
 * Context: Process context. Takes the QP's lock.
 */
void srn_qp_query(struct srn_qp *qp, struct ib_qp_attr *attr);

/**
 * srn_qp_destroy() - destroy a QP and its rings
 * @qp: the QP, which need not be published
 *
 * Work requests that are still outstanding get no completion.
 *
 * Context: Process context. Sleeps until no packet, doorbell, timer or work
 * item is using the QP.
 */
void srn_qp_destroy(struct srn_qp *qp);

#endif
