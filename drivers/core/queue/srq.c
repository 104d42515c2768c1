// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "inject/rule.h"
#include "queue/srq.h"

static int check_srq_attr(const struct srn_caps *caps, const struct srn_srq_init *init,
			  struct srn_call *call)
{
	struct srn_error_info *errinfo = &call->errinfo;
	bool xrc = call->context && caps->features & SRN_FEATURE_XRC;

	if (init->type != IB_SRQT_BASIC && !(init->type == IB_SRQT_XRC && xrc))
		return srn_set_error(errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				     "SRQ type %d is not offered", init->type);

	return srn_check_limit(errinfo, "max_wr", init->attr.max_wr,
			       caps->max_srq_wr) ?:
	       srn_check_limit(errinfo, "max_sge", init->attr.max_sge,
			       caps->max_srq_sge);
}

struct srn_srq *srn_srq_create(struct srn_call *call, const struct srn_srq_init *init)
{
	struct srn_ref *ref;
	struct srn_srq *srq;
	int err;

	err = srn_inject_verb(call, SRN_ON_CREATE_SRQ, 0) ?:
	      check_srq_attr(call->caps, init, call);
	if (err)
		return ERR_PTR(err);
	ref = srn_table_alloc(&init->pd->sdev->srqs, sizeof(*srq), call);
	if (IS_ERR(ref))
		return ERR_CAST(ref);

	srq = ref->object;
	srq->ref = ref;
	srq->pd = init->pd;
	srq->xrcd = init->xrcd;
	srq->cq = init->cq;
	srq->handler = init->handler;
	srq->context = call->context;
	srn_owner_init(&srq->owner, call);
	spin_lock_init(&srq->lock);
	atomic_inc(&srq->pd->users);
	if (srq->cq)
		atomic_inc(&srq->cq->users);
	return srq;
}
EXPORT_SYMBOL_GPL(srn_srq_create);

u32 srn_srq_number(const struct srn_srq *srq)
{
	return srq->ref->id;
}
EXPORT_SYMBOL_GPL(srn_srq_number);

struct srn_srq *srn_srq_get(struct srn_call *call, u32 number)
{
	struct srn_srq *srq = srn_table_get(&srn_call_device(call)->srqs, number);
	bool found = srq && srq->context == call->context && srn_add_user(&srq->users);

	if (srq)
		srn_ref_put(srq->ref);
	return found ? srq : NULL;
}
EXPORT_SYMBOL_GPL(srn_srq_get);

void srn_srq_put(struct srn_srq *srq)
{
	if (srq)
		atomic_dec(&srq->users);
}
EXPORT_SYMBOL_GPL(srn_srq_put);

struct srn_srq_ring *srn_srq_ring(const struct srn_srq *srq)
{
	return srq->ring;
}
EXPORT_SYMBOL_GPL(srn_srq_ring);

void srn_srq_publish(struct srn_srq *srq, struct srn_srq_ring *ring,
		     const struct ib_srq_attr *attr)
{
	srq->ring = ring;
	srq->max_wr = attr->max_wr;
	srq->max_sge = attr->max_sge;
	srn_ref_publish(srq->ref);
}
EXPORT_SYMBOL_GPL(srn_srq_publish);

int srn_srq_set_limit(struct srn_srq *srq, u32 limit, struct srn_error_info *errinfo)
{
	int err = srn_check_limit(errinfo, "srq_limit", limit, srq->max_wr);

	if (err)
		return err;
	spin_lock_bh(&srq->lock);
	srq->limit = limit;
	spin_unlock_bh(&srq->lock);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_srq_set_limit);

void srn_srq_query(struct srn_srq *srq, struct ib_srq_attr *attr)
{
	attr->max_wr = srq->max_wr;
	attr->max_sge = srq->max_sge;
	spin_lock_bh(&srq->lock);
	attr->srq_limit = srq->limit;
	spin_unlock_bh(&srq->lock);
}
EXPORT_SYMBOL_GPL(srn_srq_query);

int srn_srq_destroy(struct srn_srq *srq)
{
	struct srn_pd *pd = srq->pd;

	if (!srn_forbid_users(&srq->users))
		return -EBUSY;
	srn_ref_unpublish(srq->ref);
	if (srq->ring)
		srq->ring->ops->destroy(srq->ring);
	if (srq->cq)
		atomic_dec(&srq->cq->users);
	srn_table_free(&pd->sdev->srqs, srq->ref);
	atomic_dec(&pd->users);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_srq_destroy);

int srn_srq_take(struct srn_srq *srq, struct srn_recv *recv, u32 *position,
		 struct srn_error_info *errinfo)
{
	int left;

	spin_lock(&srq->lock);
	left = srq->ring->ops->take(srq->ring, recv, errinfo);
	*position = srq->taken;
	srq->taken += left >= 0;
	if (left >= 0 && left < srq->limit) {
		srq->limit = 0;
		atomic_set(&srq->limit_event_due, 1);
	}
	spin_unlock(&srq->lock);
	return left;
}

void srn_srq_notify(struct srn_srq *srq)
{
	if (srq->cq)
		srn_cq_notify(srq->cq);
	if (atomic_read(&srq->limit_event_due) && atomic_xchg(&srq->limit_event_due, 0))
		srn_raise_event(&srq->handler, IB_EVENT_SRQ_LIMIT_REACHED);
}

/* This takes no lock, so the fields are not a consistent snapshot. */
void srn_srq_describe(const struct srn_srq *srq, struct srn_dump_srq *to)
{
	memset(to, 0, sizeof(*to));
	srn_describe_object(&to->object, SRN_OBJECT_SRQ, srq->ref->id, &srq->owner);
	to->object.failed = cpu_to_le16(atomic_read(&srq->failed));
	to->pd = cpu_to_le32(srn_pd_number(srq->pd));
	to->max_wr = cpu_to_le32(srq->max_wr);
	to->max_sge = cpu_to_le32(srq->max_sge);
	to->limit = cpu_to_le32(READ_ONCE(srq->limit));
	to->taken = cpu_to_le64(READ_ONCE(srq->taken));
}

void srn_record_srq(struct srn_srq *srq, enum srn_reason reason)
{
	struct srn_device *sdev = srq->pd->sdev;
	struct srn_dump_srq context;

	if (atomic_xchg(&srq->failed, true))
		return;
	srn_srq_describe(srq, &context);
	srn_describe_reason(&context.object, reason);
	srn_failures_add(&sdev->failures[SRN_OBJECT_SRQ], &context.object);
}
