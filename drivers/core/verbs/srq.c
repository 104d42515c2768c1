// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The verbs for shared receive queues. */
#include "verbs/kernel.h"
#include "verbs/verbs.h"

struct srn_srq *srn_srq_of(struct ib_srq *ibsrq)
{
	return to_srn_srq(ibsrq);
}
EXPORT_SYMBOL_GPL(srn_srq_of);

static void raise_srq_event(void *owner, enum ib_event_type type)
{
	struct ib_srq *ibsrq = owner;
	struct ib_event event = { .device = ibsrq->device, .element.srq = ibsrq, .event = type };

	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *attr,
		      struct srn_call *call)
{
	struct srn_verbs_srq *wrapper = container_of(ibsrq, struct srn_verbs_srq, ibsrq);
	const struct srn_backend_ops *ops = &srn_call_device(call)->backend->ops;
	bool xrc = attr->srq_type == IB_SRQT_XRC;
	struct srn_srq_init init = {
		.type = attr->srq_type,
		.pd = srn_pd_of(ibsrq->pd),
		.xrcd = xrc ? srn_xrcd_of(attr->ext.xrc.xrcd) : 0,
		.cq = xrc ? to_srn_cq(attr->ext.cq) : NULL,
		.attr = attr->attr,
		.handler = { .event = raise_srq_event, .owner = ibsrq },
	};
	struct srn_srq *srq = srn_srq_create(call, &init);
	struct srn_srq_ring *ring;

	if (IS_ERR(srq))
		return PTR_ERR(srq);
	ring = call->context ? ops->create_srq(call, srn_srq_number(srq), attr) :
			       srn_kernel_srq_create(call, &attr->attr);
	if (IS_ERR(ring)) {
		srn_srq_destroy(srq);
		return PTR_ERR(ring);
	}
	wrapper->srq = srq;
	wrapper->origin = srn_sanitize_created(call, "SRQ", srn_srq_number(srq));
	if (xrc)
		ibsrq->ext.xrc.srq_num = srn_srq_number(srq);
	srn_srq_publish(srq, ring, &attr->attr);
	return 0;
}

int srn_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *attr,
		   struct ib_udata *udata)
{
	struct srn_call call;

	srn_call_begin(&call, ibsrq->device, udata);
	return srn_call_end(&call, "create_srq", create_srq(ibsrq, attr, &call));
}

int srn_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		   enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct srn_error_info errinfo;
	int err = 0;

	if (mask == IB_SRQ_LIMIT)
		err = srn_srq_set_limit(to_srn_srq(ibsrq), attr->srq_limit, &errinfo);
	else if (mask)
		err = srn_set_error(&errinfo, -EINVAL, SRN_REASON_VERB_UNSUPPORTED,
				    "only the limit can change");
	return err ? srn_refuse(ibsrq->device, "modify_srq", &errinfo, err) : 0;
}

int srn_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	srn_srq_query(to_srn_srq(ibsrq), attr);
	return 0;
}

int srn_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	int err = srn_srq_destroy(to_srn_srq(ibsrq));

	if (!err)
		srn_sanitize_destroyed(container_of(ibsrq, struct srn_verbs_srq, ibsrq)->origin);
	return err;
}
