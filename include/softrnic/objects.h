/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The core's own objects: PDs, keys, CQs, SRQs and QPs. The verbs are wrappers
 * around these functions, and a back end may call the functions for commands of
 * its own.
 *
 * A queue is created in two steps, because the back end needs the queue's
 * number to set up the ring. No packet or doorbell reaches the queue until it
 * is published. A queue can be destroyed whether or not it was published.
 *
 * A command names the objects that it builds on by number. The srn_*_get()
 * functions find only objects of the caller's own context, and an object cannot
 * be destroyed between a get and the put that undoes it.
 */
#ifndef SRN_OBJECTS_H
#define SRN_OBJECTS_H

#include <softrnic/queue.h>

struct srn_cq;
struct srn_key;
struct srn_origin;
struct srn_pd;
struct srn_qp;
struct srn_ref;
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
 * srn_sanitize_created() - tell the sanitizer where an object was created
 * @call: the verb in progress
 * @noun: names the kind of object in a finding; must outlive the object
 * @number: the number of the object
 *
 * The core does this itself for QPs and MRs.
 *
 * Context: Process context. May sleep.
 * Return: a record for srn_sanitize_destroyed(), which is NULL if the caller does
 * not run under the sanitizer, or if memory is short.
 */
struct srn_origin *srn_sanitize_created(struct srn_call *call, const char *noun, u32 number);

/**
 * srn_sanitize_destroyed() - tell the sanitizer that an object is gone
 * @origin: the result of srn_sanitize_created()
 *
 * If the process is exiting, the sanitizer reports that it left the object.
 *
 * Context: Process context. May sleep.
 */
void srn_sanitize_destroyed(struct srn_origin *origin);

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
 * srn_pd_get() - find a PD of the caller's context by its number
 * @call: an application's verb
 * @number: the number of the PD
 *
 * Context: Process context.
 * Return: the PD, or NULL if the context has no such PD.
 */
struct srn_pd *srn_pd_get(struct srn_call *call, u32 number);

/**
 * srn_pd_put() - undo srn_pd_get()
 * @pd: the PD, or NULL
 *
 * Context: Process context.
 */
void srn_pd_put(struct srn_pd *pd);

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
 * struct srn_indirect_init - the attributes of a new indirect key
 * @start: the address that work requests use for the first byte
 * @length: the number of bytes, which may exceed what the entries cover
 * @entries: the pieces, which are joined end to end
 * @count: the number of @entries
 * @rounds: how often the entries repeat
 * @room: the most entries that a bind may give the key
 * @entry_length: if not 0, the length of each entry, whatever it says itself
 * @access: IB_ACCESS_* flags
 * @tag: the low byte of the key's value
 * @free: the key allows no access until it is bound
 * @configurable: work requests can bind and invalidate the key
 * @remote_invalidation: a SEND with invalidate can invalidate the key
 * @signature: a bind can give the key a &struct srn_signature
 */
struct srn_indirect_init {
	u64 start;
	u64 length;
	const struct srn_key_entry *entries;
	u32 count;
	u32 rounds;
	u32 room;
	u32 entry_length;
	u32 access;
	u8 tag;
	bool free;
	bool configurable;
	bool remote_invalidation;
	bool signature;
};

/**
 * srn_key_create_indirect() - create a key that is made of pieces of other keys
 * @call: the verb in progress, which receives the error information on failure
 * @pd: the PD of the key, and of all the keys in its entries
 * @init: the attributes
 *
 * Context: Process context. May sleep.
 * Return: the published key, or an ERR_PTR(): -ENOMEM if memory or the device's
 * keys have run out, -EIO if the device has had a fatal error since the user
 * context was opened, or an injected error.
 */
struct srn_key *srn_key_create_indirect(struct srn_call *call, struct srn_pd *pd,
					const struct srn_indirect_init *init);

/**
 * srn_key_number() - get the lkey and rkey of an MR, a window or an indirect key
 * @key: the key
 *
 * Context: Any context.
 * Return: the current value, whose low byte a bind or a fast registration can
 * change.
 */
u32 srn_key_number(const struct srn_key *key);

/**
 * srn_key_destroy() - destroy an MR, a window or an indirect key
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
 * srn_cq_of() - get the core's CQ behind a CQ of the verbs
 * @ibcq: a CQ of a softrnic device
 *
 * Context: Any context.
 * Return: the core's CQ, which lives as long as @ibcq.
 */
struct srn_cq *srn_cq_of(struct ib_cq *ibcq);

/**
 * srn_cq_get() - find a CQ of the caller's context by its number
 * @call: an application's verb
 * @number: the number of the CQ
 *
 * Context: Process context.
 * Return: the CQ, or NULL if the context has no such CQ.
 */
struct srn_cq *srn_cq_get(struct srn_call *call, u32 number);

/**
 * srn_cq_put() - undo srn_cq_get()
 * @cq: the CQ, or NULL
 *
 * Context: Process context.
 */
void srn_cq_put(struct srn_cq *cq);

/**
 * srn_cq_ring() - get the ring of a CQ
 * @cq: a published CQ
 *
 * Context: Any context.
 * Return: the ring, whose members can change at any time.
 */
struct srn_cq_ring *srn_cq_ring(const struct srn_cq *cq);

/**
 * srn_cq_publish() - give a CQ its ring, and let doorbells reach the CQ
 * @cq: an unpublished CQ
 * @ring: the ring, which the CQ owns from now on
 *
 * Context: Process context.
 */
void srn_cq_publish(struct srn_cq *cq, struct srn_cq_ring *ring);

/**
 * srn_cq_moderate() - set how long a CQ may delay a completion event
 * @cq: a CQ of a device with %SRN_FEATURE_CQ_MODERATION
 * @max_count: the event is raised once this many CQEs wait for it
 * @period_us: or this many microseconds after the first of them
 * @errinfo: receives the error information on failure
 *
 * If either value is 0, events are not delayed.
 *
 * Context: Process context. Takes the CQ's lock.
 * Return: 0, or -EINVAL if the period is longer than the card allows.
 */
int srn_cq_moderate(struct srn_cq *cq, u16 max_count, u16 period_us,
		    struct srn_error_info *errinfo);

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
 * srn_srq_of() - get the core's SRQ behind an SRQ of the verbs
 * @ibsrq: an SRQ of a softrnic device
 *
 * Context: Any context.
 * Return: the core's SRQ, which lives as long as @ibsrq.
 */
struct srn_srq *srn_srq_of(struct ib_srq *ibsrq);

/**
 * srn_srq_get() - find an SRQ of the caller's context by its number
 * @call: an application's verb
 * @number: the number of the SRQ
 *
 * Context: Process context.
 * Return: the SRQ, or NULL if the context has no such SRQ.
 */
struct srn_srq *srn_srq_get(struct srn_call *call, u32 number);

/**
 * srn_srq_put() - undo srn_srq_get()
 * @srq: the SRQ, or NULL
 *
 * Context: Process context.
 */
void srn_srq_put(struct srn_srq *srq);

/**
 * srn_srq_ring() - get the ring of an SRQ
 * @srq: a published SRQ
 *
 * Context: Any context.
 * Return: the ring, whose members can change at any time.
 */
struct srn_srq_ring *srn_srq_ring(const struct srn_srq *srq);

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
 * @srq: the SRQ that supplies the receives, or NULL; a DC target needs one
 * @xrcd: the id of an XRC target's domain, otherwise 0. An XRC target has no
 *   @pd, @send_cq, @recv_cq or @srq.
 * @dc_key: the access key that requests for a DC target must have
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
	u64 dc_key;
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
 * srn_qp_of() - get the core's QP behind a QP of the verbs
 * @ibqp: a QP of a softrnic device
 *
 * Context: Any context.
 * Return: the core's QP, which lives as long as @ibqp.
 */
struct srn_qp *srn_qp_of(struct ib_qp *ibqp);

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
 * srn_qp_transition() - change the state of a QP, as a firmware command does
 * @qp: a published QP
 * @call: the verb in progress, which receives the error information on failure
 * @attr: the new attributes
 * @mask: the IB_QP_* flags that select members of @attr
 *
 * Unlike srn_qp_modify(), this function does not apply the verbs' table of
 * transitions and their masks. The caller must make only transitions that the
 * table has, pass IB_QP_CUR_STATE with all but those to RESET and ERR, and set
 * the path MTU on the way to RTR.
 *
 * Context: Process context. May sleep.
 * Return: -EPROTO if the QP is not in the current state that @attr gives, and
 * otherwise as srn_qp_modify().
 */
int srn_qp_transition(struct srn_qp *qp, struct srn_call *call, const struct ib_qp_attr *attr,
		      int mask);

/**
 * enum srn_qp_setting - the attributes of a QP for which the verbs have no field
 * @SRN_QP_UDP_SOURCE_PORT: the UDP source port, until the address is set again
 * @SRN_QP_REFUSES_MASKED_ATOMICS: if not 0, peers may send only plain atomics
 * @SRN_QP_DRAINS_ON_SIGNATURE_ERROR: if not 0, a signature error in a send request
 *   moves the QP to SQD before its next fenced request
 */
enum srn_qp_setting {
	SRN_QP_UDP_SOURCE_PORT,
	SRN_QP_REFUSES_MASKED_ATOMICS,
	SRN_QP_DRAINS_ON_SIGNATURE_ERROR,
};

/**
 * srn_qp_set() - change an attribute of a QP for which the verbs have no field
 * @qp: a published QP
 * @setting: which attribute; a move to RESET clears them all
 * @value: the new value
 *
 * Context: Process context. Takes the QP's lock.
 */
void srn_qp_set(struct srn_qp *qp, enum srn_qp_setting setting, u16 value);

/**
 * struct srn_qp_details - what the verbs do not report of a QP
 * @wq: the work queues, whose members can change at any time; NULL for an XRC
 *   target
 * @dc_key: the access key of a DC target
 * @type: the QP type
 * @pdn: the number of the PD, or 0 if the QP has none
 * @send_cqn: the number of the send CQ, or 0 if the QP has none
 * @recv_cqn: the number of the receive CQ, or 0 if the QP has none
 * @srqn: the number of the SRQ, or 0 if the QP has none
 * @key_violations: the packets with a wrong access key that a DC target has dropped
 * @udp_source_port: the UDP source port
 * @masked_atomics: peers may send masked atomics, if they may send any
 */
struct srn_qp_details {
	struct srn_wq *wq;
	u64 dc_key;
	enum ib_qp_type type;
	u32 pdn;
	u32 send_cqn;
	u32 recv_cqn;
	u32 srqn;
	u32 key_violations;
	u16 udp_source_port;
	bool masked_atomics;
};

/**
 * srn_qp_query_details() - get what the verbs do not report of a QP
 * @qp: a published QP
 * @details: receives the details
 *
 * Context: Process context. Takes the QP's lock.
 */
void srn_qp_query_details(struct srn_qp *qp, struct srn_qp_details *details);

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

/**
 * srn_qpn_reserve() - set a QPN aside, so that no QP gets it
 * @call: the verb in progress, which receives the error information on failure
 * @qpn: receives the number, which counts against the device's limit on QPs
 *
 * Context: Process context. May sleep.
 * Return: the reservation, or ERR_PTR(-ENOMEM) if memory or the device's QPs have
 * run out.
 */
struct srn_ref *srn_qpn_reserve(struct srn_call *call, u32 *qpn);

/**
 * srn_qpn_release() - give a reserved QPN back
 * @ibdev: the device
 * @reservation: the result of srn_qpn_reserve()
 *
 * Context: Process context.
 */
void srn_qpn_release(struct ib_device *ibdev, struct srn_ref *reservation);

#endif
