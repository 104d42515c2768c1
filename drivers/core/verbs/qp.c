// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating and destroying QPs. */
#include <linux/memcontrol.h>

#include "roce/engine.h"
#include "verbs/context.h"
#include "verbs/kernel.h"
#include "verbs/srq.h"

static bool type_offered(const struct srn_caps *caps, enum ib_qp_type type,
			 const struct srn_call *call)
{
	switch (type) {
	case IB_QPT_GSI:
		return !call->context;
	case IB_QPT_RC:
		return true;
	case IB_QPT_UC:
		return caps->features & SRN_FEATURE_UC;
	case IB_QPT_UD:
		return caps->features & SRN_FEATURE_UD;
	case IB_QPT_XRC_INI:
		/* A kernel consumer's work request has no field for the SRQ. */
		return caps->features & SRN_FEATURE_XRC && call->context;
	case IB_QPT_XRC_TGT:
		return caps->features & SRN_FEATURE_XRC;
	default:
		return false;
	}
}

static int check_flags(const struct srn_caps *caps,
		       const struct ib_qp_init_attr *attr,
		       struct srn_cause *cause)
{
	u32 unknown = attr->create_flags & ~IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;

	if (unknown)
		return srn_blame(cause, -EINVAL, SRN_REASON_VERB_INVALID,
				 "create flags %#x are not offered", unknown);
	if (!attr->create_flags)
		return 0;
	if (attr->qp_type != IB_QPT_UD)
		return srn_blame(cause, -EINVAL, SRN_REASON_VERB_INVALID,
				 "only a UD QP can block multicast loopback");
	if (!(caps->features & SRN_FEATURE_BLOCK_LOOPBACK))
		return srn_blame(cause, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				 "blocking multicast loopback is not offered");
	return 0;
}

static int check_attr(const struct srn_caps *caps,
		      const struct ib_qp_init_attr *attr, struct srn_call *call)
{
	const struct ib_qp_cap *cap = &attr->cap;
	struct srn_cause *cause = &call->cause;
	int err;

	if (!type_offered(caps, attr->qp_type, call) || attr->rwq_ind_tbl)
		return srn_blame(cause, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				 "QP type %d is not offered", attr->qp_type);
	err = check_flags(caps, attr, cause);
	if (err || attr->qp_type == IB_QPT_XRC_TGT)
		return err;
	if (!attr->send_cq ||
	    (!attr->recv_cq && attr->qp_type != IB_QPT_XRC_INI))
		return srn_blame(cause, -EINVAL, SRN_REASON_VERB_INVALID,
				 "a CQ is missing");

	return srn_check_limit(cause, "max_send_wr", cap->max_send_wr,
			       caps->max_qp_wr) ?:
	       srn_check_limit(cause, "max_recv_wr", cap->max_recv_wr,
			       caps->max_qp_wr) ?:
	       srn_check_limit(cause, "max_send_sge", cap->max_send_sge,
			       caps->max_sge) ?:
	       srn_check_limit(cause, "max_recv_sge", cap->max_recv_sge,
			       caps->max_sge) ?:
	       srn_check_limit(cause, "max_inline_data", cap->max_inline_data,
			       SRN_MAX_INLINE);
}

static enum srn_service service_of(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
		return SRN_SERVICE_RC;
	case IB_QPT_UC:
		return SRN_SERVICE_UC;
	case IB_QPT_XRC_INI:
	case IB_QPT_XRC_TGT:
		return SRN_SERVICE_XRC;
	default:
		return SRN_SERVICE_UD;
	}
}

static int create_queues(struct srn_qp *qp, struct ib_qp_init_attr *attr,
			 struct srn_call *call)
{
	const struct srn_backend_ops *ops = &qp->adapter->backend->ops;
	struct srn_wq *wq;

	/* A target may outlive its creator, and has no queues of its own. */
	if (attr->qp_type == IB_QPT_XRC_TGT) {
		qp->xrcd = attr->xrcd;
		return 0;
	}

	wq = call->context ? ops->create_qp(call, qp->ibqp.qp_num, attr) :
			     srn_kernel_wq_create(call, &qp->ibqp, attr);
	if (IS_ERR(wq))
		return PTR_ERR(wq);
	qp->wq = wq;
	qp->context = call->context;
	qp->cap = attr->cap;
	return 0;
}

static u32 max_recv_segments(const struct srn_qp *qp)
{
	if (qp->xrcd)
		return SRN_MAX_RECV_SEGMENTS;
	if (qp->ibqp.srq)
		return to_srn_srq(qp->ibqp.srq)->max_sge;
	return qp->cap.max_recv_sge;
}

static struct srn_handle *assign_number(struct srn_qp *qp, enum ib_qp_type type,
					struct srn_call *call)
{
	struct srn_adapter *adapter = qp->adapter;

	if (type == IB_QPT_GSI)
		return srn_table_add_at(&adapter->qps, qp, SRN_GSI_QPN,
					&call->cause);
	if (type == IB_QPT_XRC_TGT && adapter->backend->numbering.xrc_target_flag)
		return srn_table_add_in(&adapter->qps, qp, &adapter->xrc_targets,
					call);
	return srn_table_add(&adapter->qps, qp, call);
}

static int create_qp(struct srn_qp *qp, struct ib_qp_init_attr *attr,
		     struct srn_call *call)
{
	struct srn_table *table = &qp->adapter->qps;
	struct srn_recv *recv = &qp->responder.recv;
	int err;

	qp->handle = assign_number(qp, attr->qp_type, call);
	if (IS_ERR(qp->handle))
		return PTR_ERR(qp->handle);
	qp->ibqp.qp_num = qp->handle->id;

	err = create_queues(qp, attr, call);
	if (err)
		goto err_handle;

	recv->segments = kcalloc(max_recv_segments(qp), sizeof(*recv->segments),
				 GFP_KERNEL_ACCOUNT);
	if (!recv->segments) {
		err = srn_no_memory(&call->cause);
		goto err_queues;
	}

	qp->service = service_of(attr->qp_type);
	qp->signal_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->blocks_loopback = attr->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	mutex_init(&qp->modify_lock);
	srn_qp_init_engine(qp);
	srn_owner_init(&qp->owner, call);
	if (call->context)
		qp->memcg = get_mem_cgroup_from_mm(current->mm);
	srn_rules_see_qp(qp);
	srn_handle_open(qp->handle);
	return 0;

err_queues:
	if (qp->wq)
		qp->wq->ops->destroy(qp->wq);
err_handle:
	srn_table_remove(table, qp->handle);
	return err;
}

int srn_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
		  struct ib_udata *udata)
{
	struct srn_qp *qp = to_srn_qp(ibqp);
	struct srn_call call;
	int err;

	qp->adapter = to_srn_adapter(ibqp->device);
	srn_call_begin(&call, ibqp->device, udata);
	err = srn_inject_verb(&call, SRN_ON_CREATE_QP, NULL) ?:
	      check_attr(call.caps, attr, &call) ?:
	      create_qp(qp, attr, &call);
	return srn_call_end(ibqp->device, "create_qp", &call, err);
}

/*
 * Packets and doorbells reach a QP only through its handle, so closing it
 * leaves the worker and the timers. The reset ends those, and in RESET nothing
 * starts them again.
 */
int srn_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct srn_qp *qp = to_srn_qp(ibqp);

	srn_handle_close(qp->handle);
	srn_qp_reset(qp);

	mem_cgroup_put(qp->memcg);
	mutex_destroy(&qp->modify_lock);
	kfree(qp->responder.recv.segments);
	if (qp->wq)
		qp->wq->ops->destroy(qp->wq);
	srn_table_remove(&qp->adapter->qps, qp->handle);
	return 0;
}

void srn_fail_user_qps(struct srn_adapter *adapter)
{
	unsigned long place = 0;
	struct srn_qp *qp;

	while ((qp = srn_table_next(&adapter->qps, &place))) {
		srn_qp_lock(qp);
		if (qp->context && qp->state != IB_QPS_RESET) {
			srn_qp_stop(qp);
			srn_qp_run(qp);
		}
		srn_qp_unlock(qp);
		srn_handle_put(qp->handle);
		cond_resched();
	}
}
