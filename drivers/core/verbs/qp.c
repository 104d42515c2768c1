// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The verbs for queue pairs. */
#include "net/multicast.h"
#include "transport/transport.h"
#include "verbs/cm_mtu.h"
#include "verbs/kernel.h"
#include "verbs/verbs.h"

/* An application's handle of an XRC target is not the QP that the driver created. */
struct srn_qp *srn_qp_of(struct ib_qp *ibqp)
{
	return to_srn_qp(ibqp->real_qp);
}
EXPORT_SYMBOL_GPL(srn_qp_of);

/* The RDMA core stops tracking a QP only after its destruction, so netlink can still name it. */
struct srn_qp *srn_qp_get_tracked(struct ib_qp *ibqp)
{
	struct srn_qp *qp = srn_table_get(&to_srn_device(ibqp->device)->qps, ibqp->qp_num);

	if (!qp || qp->handler.owner == ibqp)
		return qp;
	srn_ref_put(qp->ref);
	return NULL;
}

static void raise_qp_event(void *owner, enum ib_event_type type)
{
	struct ib_qp *ibqp = owner;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp, .event = type };

	if (ibqp->event_handler)
		ibqp->event_handler(&event, ibqp->qp_context);
}

static struct srn_qp_init convert_init_attr(struct ib_qp *ibqp,
					    const struct ib_qp_init_attr *attr)
{
	bool target = attr->qp_type == IB_QPT_XRC_TGT;

	return (struct srn_qp_init) {
		.type = attr->qp_type,
		.pd = target ? NULL : srn_pd_of(ibqp->pd),
		.send_cq = to_srn_cq(ibqp->send_cq),
		.recv_cq = to_srn_cq(ibqp->recv_cq),
		/* The RDMA core lets a target name an SRQ, and then forgets that SRQ. */
		.srq = target ? NULL : to_srn_srq(ibqp->srq),
		.xrcd = target ? srn_xrcd_of(attr->xrcd) : 0,
		.cap = attr->cap,
		.create_flags = attr->create_flags,
		.signal_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR,
		.handler = { .event = raise_qp_event, .owner = ibqp },
	};
}

static struct srn_wq *create_rings(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
				   struct srn_call *call)
{
	struct srn_qp *qp = to_srn_qp(ibqp);

	if (attr->qp_type == IB_QPT_XRC_TGT)
		return NULL;
	if (!call->context)
		return srn_kernel_wq_create(call, ibqp, attr);
	return qp->sdev->backend->ops.create_qp(call, qp->qpn, attr);
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr, struct srn_call *call)
{
	const struct srn_backend_ops *ops = &srn_call_device(call)->backend->ops;
	struct srn_qp_init init = convert_init_attr(ibqp, attr);
	struct srn_qp *qp;
	struct srn_wq *wq;
	int err = 0;

	if (attr->rwq_ind_tbl)
		return srn_set_error(&call->errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				     "RSS QPs are not offered");
	if (attr->qp_type == IB_QPT_DRIVER && call->context && ops->driver_qp)
		err = ops->driver_qp(call, &init);
	qp = err ? ERR_PTR(err) : srn_qp_create(call, &init);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	container_of(ibqp, struct srn_verbs_qp, ibqp)->qp = qp;
	/* As on a card, an application learns a DC target's number only in the move to RTR. */
	if (qp->type == SRN_QPT_DCT)
		rdma_restrack_no_track(&ibqp->res);
	else
		ibqp->qp_num = srn_qp_number(qp);

	wq = create_rings(ibqp, attr, call);
	err = IS_ERR(wq) ? PTR_ERR(wq) : srn_qp_publish(qp, call, wq, &attr->cap);
	if (err)
		srn_qp_destroy(qp);
	return err;
}

int srn_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct srn_call call;

	srn_call_begin(&call, ibqp->device, udata);
	call.for_application |= attr->qp_type == IB_QPT_XRC_TGT && !(current->flags & PF_KTHREAD);
	return srn_call_end(&call, "create_qp", create_qp(ibqp, attr, &call));
}

/* Modifies the QP with the path MTU that the CM negotiated, even if that exceeds max_mtu. */
static noinline_for_stack int modify_with_cm_mtu(struct ib_qp *ibqp, struct srn_call *call,
						 const struct ib_qp_attr *attr, int mask,
						 u32 mtu)
{
	struct ib_qp_attr settled = *attr;
	struct srn_caps caps = *call->caps;
	int err;

	settled.path_mtu = ib_mtu_int_to_enum(mtu);
	caps.max_mtu = mtu;
	call->caps = &caps;
	err = srn_qp_modify(to_srn_qp(ibqp), call, &settled, mask);
	call->caps = NULL;
	if (!err)
		srn_cm_mtu_forget(ibqp, attr);
	return err;
}

int srn_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata)
{
	u32 cm_mtu = srn_cm_mtu_find(ibqp, attr, mask);
	struct srn_call call;

	srn_call_begin(&call, ibqp->device, udata);
	return srn_call_end(&call, "modify_qp",
			    cm_mtu ? modify_with_cm_mtu(ibqp, &call, attr, mask, cm_mtu) :
				     srn_qp_modify(to_srn_qp(ibqp), &call, attr, mask));
}

int srn_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init_attr)
{
	struct srn_qp *qp = to_srn_qp(ibqp);

	srn_qp_query(qp, attr);
	*init_attr = (struct ib_qp_init_attr) {
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.xrcd = ibqp->xrcd,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.create_flags = qp->blocks_loopback ? IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK : 0,
		.port_num = SRN_PORT,
	};
	return 0;
}

int srn_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	srn_qp_destroy(to_srn_qp(ibqp));
	return 0;
}

/* The RDMA core has checked that the QP is UD and the GID a multicast one. */
int srn_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 lid)
{
	struct srn_qp *qp = to_srn_qp(ibqp);
	struct srn_error_info errinfo;
	int err = srn_group_attach(qp->sdev, mgid, qp->qpn, qp->blocks_loopback, &errinfo);

	return err ? srn_refuse(ibqp->device, "attach_mcast", &errinfo, err) : 0;
}

int srn_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 lid)
{
	struct srn_error_info errinfo;
	int err = srn_group_detach(to_srn_device(ibqp->device), mgid, ibqp->qp_num, &errinfo);

	return err ? srn_refuse(ibqp->device, "detach_mcast", &errinfo, err) : 0;
}

/* Adds the driver attributes that "rdma -dd resource show qp" prints. */
int srn_fill_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct srn_qp *qp = srn_qp_get_tracked(ibqp);
	bool reliable, selective;
	struct nlattr *table;
	u32 options;

	if (!qp)
		return 0;
	srn_qp_lock(qp);
	reliable = srn_qp_is_reliable(qp);
	options = qp->attr.options;
	selective = srn_qp_is_selective(qp);
	srn_qp_unlock_notify(qp);
	srn_ref_put(qp->ref);
	if (!reliable)
		return 0;

	table = nla_nest_start(msg, RDMA_NLDEV_ATTR_DRIVER);
	if (!table || rdma_nl_put_driver_u32_hex(msg, "ece_options", options) ||
	    rdma_nl_put_driver_string(msg, "retransmit",
				      selective ? "selective" : "go-back-n")) {
		nla_nest_cancel(msg, table);
		return -EMSGSIZE;
	}
	nla_nest_end(msg, table);
	return 0;
}
