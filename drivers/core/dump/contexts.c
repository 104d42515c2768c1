// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns objects into the contexts of a dump. */
#include "diag/counters.h"
#include "dump/contexts.h"
#include "roce/engine.h"
#include "verbs/cq.h"
#include "verbs/srq.h"

u32 srn_context_size(enum srn_object_kind kind)
{
	static const u32 sizes[] = {
		[SRN_OBJECT_QP] = sizeof(struct srn_dump_qp),
		[SRN_OBJECT_SRQ] = sizeof(struct srn_dump_srq),
		[SRN_OBJECT_CQ] = sizeof(struct srn_dump_cq),
		[SRN_OBJECT_MR] = sizeof(struct srn_dump_mr),
	};

	return sizes[kind];
}

static void describe_object(struct srn_dump_object *object, enum srn_object_kind kind,
			    u32 number, const struct srn_owner *owner)
{
	object->size = cpu_to_le16(srn_context_size(kind));
	object->number = cpu_to_le32(number);
	object->time = cpu_to_le64(ktime_get_ns());
	object->pid = cpu_to_le32(owner->pid);
	strscpy(object->command, owner->command, sizeof(object->command));
}

static void name_reason(struct srn_dump_object *object, enum srn_reason reason)
{
	strscpy(object->reason, srn_reason_name(reason), sizeof(object->reason));
}

static __le32 cq_number(struct ib_cq *ibcq)
{
	return cpu_to_le32(ibcq ? to_srn_cq(ibcq)->handle->id : 0);
}

static void describe_attributes(const struct srn_qp *qp, struct srn_dump_qp *to)
{
	const struct srn_qp_attr *attr = &qp->attr;
	const struct ib_qp *ibqp = &qp->ibqp;

	to->type = ibqp->qp_type;
	to->timeout = attr->timeout;
	to->retry_count = attr->retry_count;
	to->rnr_retry = attr->rnr_retry;
	to->min_rnr_timer = attr->min_rnr_timer;
	to->max_rd_atomic = attr->max_rd_atomic;
	to->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	memcpy(to->peer_gid, &attr->address.dgid, sizeof(to->peer_gid));
	to->gid_index = attr->address.gid_index;
	to->dest_qpn = cpu_to_le32(attr->dest_qpn);
	to->path_mtu = cpu_to_le32(srn_qp_mtu(qp));
	to->access = cpu_to_le32(attr->access);
	to->qkey = cpu_to_le32(attr->qkey);
	to->pd = cpu_to_le32(ibqp->pd ? srn_pd_number(ibqp->pd) : 0);
	to->send_cq = cq_number(ibqp->send_cq);
	to->recv_cq = cq_number(ibqp->recv_cq);
	to->srq = cpu_to_le32(ibqp->srq ? to_srn_srq(ibqp->srq)->handle->id : 0);
	to->max_send_wr = cpu_to_le32(qp->cap.max_send_wr);
	to->max_recv_wr = cpu_to_le32(qp->cap.max_recv_wr);
}

static void describe_qp(const struct srn_qp *qp, struct srn_dump_qp *to)
{
	const struct srn_requester *req = &qp->requester;

	lockdep_assert_held(&qp->lock);
	memset(to, 0, sizeof(*to));
	describe_object(&to->object, SRN_OBJECT_QP, qp->ibqp.qp_num, &qp->owner);
	describe_attributes(qp, to);
	to->object.failed = cpu_to_le16(qp->failed);
	to->state = qp->state;
	to->retries_used = req->retries;
	to->rnr_retries_used = req->rnr_retries;
	to->reads_in_flight = req->reads;
	to->sends_taken = cpu_to_le32(req->taken);
	to->sends_completed = cpu_to_le32(req->taken - req->queued);
	to->recvs_taken = cpu_to_le32(qp->responder.taken);
	to->sq_psn = cpu_to_le32(req->assigned);
	to->next_psn = cpu_to_le32(req->next);
	to->unacked_psn = cpu_to_le32(req->acked);
	to->rq_psn = cpu_to_le32(qp->responder.psn);
	to->msn = cpu_to_le32(qp->responder.msn);
	if (qp->error) {
		name_reason(&to->object, qp->error->reason);
		to->error = qp->error->details;
	}
}

/* This and the next take no lock: their fields may be of slightly different ages. */
static void describe_srq(const struct srn_srq *srq, struct srn_dump_srq *to)
{
	memset(to, 0, sizeof(*to));
	describe_object(&to->object, SRN_OBJECT_SRQ, srq->handle->id, &srq->owner);
	to->object.failed = cpu_to_le16(atomic_read(&srq->failed));
	to->pd = cpu_to_le32(srn_pd_number(srq->ibsrq.pd));
	to->max_wr = cpu_to_le32(srq->max_wr);
	to->max_sge = cpu_to_le32(srq->max_sge);
	to->limit = cpu_to_le32(READ_ONCE(srq->limit));
	to->taken = cpu_to_le64(READ_ONCE(srq->taken));
}

static void describe_cq(const struct srn_cq *cq, struct srn_dump_cq *to)
{
	memset(to, 0, sizeof(*to));
	describe_object(&to->object, SRN_OBJECT_CQ, cq->handle->id, &cq->owner);
	to->object.failed = cpu_to_le16(atomic_read(&cq->failed));
	to->written = cpu_to_le64(READ_ONCE(cq->written));
	to->entries = cpu_to_le32(READ_ONCE(cq->ibcq.cqe));
	to->arming = READ_ONCE(cq->arming);
	to->broken = READ_ONCE(cq->broken);
}

static void describe_key(const struct srn_key *key, struct srn_dump_mr *to)
{
	struct srn_grant grant;

	srn_key_read(key, &grant);
	memset(to, 0, sizeof(*to));
	describe_object(&to->object, SRN_OBJECT_MR, grant.key, &key->owner);
	to->object.failed = cpu_to_le16(atomic_read(&key->failed));
	to->start = cpu_to_le64(srn_public_address(grant.start));
	to->length = cpu_to_le64(grant.length);
	to->access = cpu_to_le32(grant.access);
	to->kind = key->kind;
	to->valid = grant.valid;
}

/* Returns the object's handle. */
static struct srn_handle *describe(void *object, enum srn_object_kind kind,
				   union srn_dump_context *context)
{
	struct srn_qp *qp = object;

	switch (kind) {
	case SRN_OBJECT_QP:
		srn_qp_lock(qp);
		describe_qp(qp, &context->qp);
		srn_qp_unlock(qp);
		return qp->handle;
	case SRN_OBJECT_SRQ:
		describe_srq(object, &context->srq);
		return ((struct srn_srq *)object)->handle;
	case SRN_OBJECT_CQ:
		describe_cq(object, &context->cq);
		return ((struct srn_cq *)object)->handle;
	default:
		describe_key(object, &context->mr);
		return ((struct srn_key *)object)->handle;
	}
}

bool srn_describe_next(struct srn_adapter *adapter, enum srn_object_kind kind,
		       unsigned long *place, union srn_dump_context *context)
{
	struct srn_table *tables[] = {
		[SRN_OBJECT_QP] = &adapter->qps,
		[SRN_OBJECT_SRQ] = &adapter->srqs,
		[SRN_OBJECT_CQ] = &adapter->cqs,
		[SRN_OBJECT_MR] = &adapter->keys,
	};
	void *object = srn_table_next(tables[kind], place);

	if (object)
		srn_handle_put(describe(object, kind, context));
	cond_resched();
	return object;
}

void srn_qp_note_error(struct srn_qp *qp, const struct srn_culprit *culprit,
		       const struct srn_cause *cause)
{
	struct srn_dump_error *to;

	lockdep_assert_held(&qp->lock);
	if (qp->state == IB_QPS_ERR || qp->state == IB_QPS_RESET)
		return;
	qp->error = qp->error ?: srn_qp_alloc(qp, sizeof(*qp->error), GFP_ATOMIC);
	if (!qp->error)
		return;
	qp->error->reason = cause->reason;
	to = &qp->error->details;
	*to = (struct srn_dump_error) {
		.side = culprit->side,
		.status = culprit->status,
		.index = cpu_to_le32(culprit->index),
		.psn = cpu_to_le32(culprit->psn),
		.length = cpu_to_le32(culprit->remote.length),
		.address = cpu_to_le64(srn_public_address(culprit->remote.address)),
		.key = cpu_to_le32(culprit->remote.key),
	};
	strscpy(to->operation, culprit->operation ?: "", sizeof(to->operation));
	strscpy(to->text, cause->text, sizeof(to->text));
}

void srn_record_cq(struct srn_cq *cq, enum srn_reason reason)
{
	struct srn_adapter *adapter = to_srn_adapter(cq->ibcq.device);
	struct srn_dump_cq context;

	if (atomic_xchg(&cq->failed, true))
		return;
	describe_cq(cq, &context);
	name_reason(&context.object, reason);
	srn_failures_add(&adapter->failures[SRN_OBJECT_CQ], &context.object);
}

static noinline_for_stack void record_srq(struct srn_srq *srq, enum srn_reason reason)
{
	struct srn_adapter *adapter = to_srn_adapter(srq->ibsrq.device);
	struct srn_dump_srq context;

	if (atomic_xchg(&srq->failed, true))
		return;
	describe_srq(srq, &context);
	name_reason(&context.object, reason);
	srn_failures_add(&adapter->failures[SRN_OBJECT_SRQ], &context.object);
}

void srn_record_qp(struct srn_qp *qp)
{
	enum srn_reason reason = qp->error ? qp->error->reason : SRN_REASON_NO_MEMORY;
	struct ib_qp *ibqp = &qp->ibqp;
	struct srn_dump_qp context;

	describe_qp(qp, &context);
	srn_failures_add(&qp->adapter->failures[SRN_OBJECT_QP], &context.object);
	if (ibqp->send_cq)
		srn_record_cq(to_srn_cq(ibqp->send_cq), reason);
	if (ibqp->recv_cq)
		srn_record_cq(to_srn_cq(ibqp->recv_cq), reason);
	/* An XRC target has one only while it serves a request. */
	if (ibqp->srq || qp->responder.srq)
		record_srq(qp->responder.srq ?: to_srn_srq(ibqp->srq), reason);
}

void srn_record_key(struct srn_key *key, const struct srn_accessor *who,
		    const struct srn_segment *refused, enum srn_reason reason)
{
	struct srn_dump_mr context;

	if (atomic_xchg(&key->failed, true))
		return;
	describe_key(key, &context);
	name_reason(&context.object, reason);
	context.refused_address = cpu_to_le64(srn_public_address(refused->address));
	context.refused_length = cpu_to_le32(refused->length);
	context.refused_key = cpu_to_le32(refused->key);
	context.refused_qpn = cpu_to_le32(who->qpn);
	srn_failures_add(&who->adapter->failures[SRN_OBJECT_MR], &context.object);
}
