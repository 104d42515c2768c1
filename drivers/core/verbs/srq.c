// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "verbs/context.h"
#include "verbs/cq.h"
#include "verbs/kernel.h"
#include "verbs/srq.h"

static int check_attr(const struct srn_caps *caps,
		      const struct ib_srq_init_attr *attr,
		      struct srn_call *call)
{
	struct srn_cause *cause = &call->cause;
	bool xrc = call->context && caps->features & SRN_FEATURE_XRC;

	if (attr->srq_type != IB_SRQT_BASIC &&
	    !(attr->srq_type == IB_SRQT_XRC && xrc))
		return srn_blame(cause, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				 "SRQ type %d is not offered", attr->srq_type);

	return srn_check_limit(cause, "max_wr", attr->attr.max_wr,
			       caps->max_srq_wr) ?:
	       srn_check_limit(cause, "max_sge", attr->attr.max_sge,
			       caps->max_srq_sge);
}

static int create_srq(struct srn_srq *srq, struct ib_srq_init_attr *attr,
		      struct srn_call *call)
{
	struct srn_adapter *adapter = to_srn_adapter(srq->ibsrq.device);
	int err = srn_inject_verb(call, SRN_ON_CREATE_SRQ, NULL) ?:
		  check_attr(call->caps, attr, call);

	if (err)
		return err;

	srq->handle = srn_table_add(&adapter->srqs, srq, call);
	if (IS_ERR(srq->handle))
		return PTR_ERR(srq->handle);

	srq->ring = call->context ?
		adapter->backend->ops.create_srq(call, srq->handle->id, attr) :
		srn_kernel_srq_create(call, &attr->attr);
	if (IS_ERR(srq->ring)) {
		srn_table_remove(&adapter->srqs, srq->handle);
		return PTR_ERR(srq->ring);
	}

	spin_lock_init(&srq->lock);
	srq->context = call->context;
	srn_owner_init(&srq->owner, call);
	srq->max_wr = attr->attr.max_wr;
	srq->max_sge = attr->attr.max_sge;
	if (attr->srq_type == IB_SRQT_XRC)
		srq->ibsrq.ext.xrc.srq_num = srq->handle->id;
	srn_handle_open(srq->handle);
	return 0;
}

int srn_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *attr,
		   struct ib_udata *udata)
{
	struct srn_call call;

	srn_call_begin(&call, ibsrq->device, udata);
	return srn_call_end(ibsrq->device, "create_srq", &call,
			    create_srq(to_srn_srq(ibsrq), attr, &call));
}

int srn_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		   enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct srn_srq *srq = to_srn_srq(ibsrq);
	struct srn_cause cause;
	int err;

	if (!mask)
		return 0;
	if (mask != IB_SRQ_LIMIT)
		err = srn_blame(&cause, -EINVAL, SRN_REASON_VERB_UNSUPPORTED,
				"only the limit can change");
	else
		err = srn_check_limit(&cause, "srq_limit", attr->srq_limit,
				      srq->max_wr);
	if (err)
		return srn_refuse(ibsrq->device, "modify_srq", &cause, err);

	spin_lock_bh(&srq->lock);
	srq->limit = attr->srq_limit;
	spin_unlock_bh(&srq->lock);
	return 0;
}

int srn_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct srn_srq *srq = to_srn_srq(ibsrq);

	attr->max_wr = srq->max_wr;
	attr->max_sge = srq->max_sge;
	spin_lock_bh(&srq->lock);
	attr->srq_limit = srq->limit;
	spin_unlock_bh(&srq->lock);
	return 0;
}

int srn_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct srn_srq *srq = to_srn_srq(ibsrq);

	srn_handle_close(srq->handle);
	srn_table_remove(&to_srn_adapter(ibsrq->device)->srqs, srq->handle);
	srq->ring->ops->destroy(srq->ring);
	return 0;
}

int srn_srq_take(struct srn_srq *srq, struct srn_recv *recv,
		 struct srn_cause *cause)
{
	int left;

	spin_lock(&srq->lock);
	left = srq->ring->ops->take(srq->ring, recv, cause);
	srq->taken += left >= 0;
	if (left >= 0 && left < srq->limit) {
		srq->limit = 0;
		atomic_set(&srq->limit_event_due, 1);
	}
	spin_unlock(&srq->lock);
	return min(left, 0);
}

void srn_srq_notify(struct srn_srq *srq)
{
	struct ib_srq *ibsrq = &srq->ibsrq;
	struct ib_event event = {
		.device = ibsrq->device,
		.element.srq = ibsrq,
		.event = IB_EVENT_SRQ_LIMIT_REACHED,
	};

	if (ibsrq->srq_type == IB_SRQT_XRC)
		srn_cq_notify(to_srn_cq(ibsrq->ext.cq));
	if (atomic_read(&srq->limit_event_due) &&
	    atomic_xchg(&srq->limit_event_due, 0) && ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}
