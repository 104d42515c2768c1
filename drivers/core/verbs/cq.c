// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The verbs for completion queues. */
#include "verbs/kernel.h"
#include "verbs/verbs.h"

struct srn_cq *srn_cq_of(struct ib_cq *ibcq)
{
	return to_srn_cq(ibcq);
}
EXPORT_SYMBOL_GPL(srn_cq_of);

static void raise_cq_event(void *owner, enum ib_event_type type)
{
	struct ib_cq *ibcq = owner;
	struct ib_event event = { .device = ibcq->device, .element.cq = ibcq, .event = type };

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

static void notify_completion(void *owner)
{
	struct ib_cq *ibcq = owner;

	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct srn_call *call)
{
	struct srn_verbs_cq *wrapper = container_of(ibcq, struct srn_verbs_cq, ibcq);
	const struct srn_backend_ops *ops = &srn_call_device(call)->backend->ops;
	struct srn_event_handler handler = { raise_cq_event, notify_completion, ibcq };
	struct srn_cq *cq = srn_cq_create(call, attr, &handler);
	struct srn_cq_ring *ring;

	if (IS_ERR(cq))
		return PTR_ERR(cq);
	ring = call->context ? ops->create_cq(call, srn_cq_number(cq), attr) :
			       srn_kernel_cq_create(call, attr->cqe);
	if (IS_ERR(ring)) {
		srn_cq_destroy(cq);
		return PTR_ERR(ring);
	}
	wrapper->cq = cq;
	wrapper->origin = srn_sanitize_created(call, "CQ", srn_cq_number(cq));
	ibcq->cqe = ring->capacity;
	srn_cq_publish(cq, ring);
	return 0;
}

int srn_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct ib_udata *udata)
{
	struct srn_call call;

	srn_call_begin(&call, ibcq->device, udata);
	return srn_call_end(&call, "create_cq", create_cq(ibcq, attr, &call));
}

int srn_resize_cq(struct ib_cq *ibcq, unsigned int entries, struct ib_udata *udata)
{
	struct srn_call call;

	srn_call_begin(&call, ibcq->device, udata);
	/*
	 * A card has finished its small requests long before it resizes, and so
	 * refuses a size that their completions do not fit.
	 */
	srn_timing_catch_up(srn_call_device(&call));
	return srn_cq_resize(to_srn_cq(ibcq), &call, entries, &ibcq->cqe);
}

int srn_modify_cq(struct ib_cq *ibcq, u16 max_count, u16 period_us)
{
	struct srn_error_info errinfo;
	int err = srn_cq_moderate(to_srn_cq(ibcq), max_count, period_us, &errinfo);

	return err ? srn_refuse(ibcq->device, "modify_cq", &errinfo, err) : 0;
}

int srn_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	int err = srn_cq_destroy(to_srn_cq(ibcq));

	if (!err)
		srn_sanitize_destroyed(container_of(ibcq, struct srn_verbs_cq, ibcq)->origin);
	return err;
}
