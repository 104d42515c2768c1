// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The verbs for protection domains, XRC domains and address handles. */
#include "queue/ah.h"
#include "verbs/verbs.h"

struct srn_pd *srn_pd_of(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct srn_verbs_pd, ibpd)->pd;
}
EXPORT_SYMBOL_GPL(srn_pd_of);

static int alloc_pd(struct srn_verbs_pd *wrapper, struct srn_call *call)
{
	const struct srn_backend_ops *ops = &srn_call_device(call)->backend->ops;
	struct srn_pd *pd = srn_pd_create(call);
	int err;

	if (IS_ERR(pd))
		return PTR_ERR(pd);
	wrapper->pd = pd;
	err = call->context && ops->alloc_pd ? ops->alloc_pd(call, srn_pd_number(pd)) : 0;
	if (err)
		srn_pd_destroy(pd);
	else
		wrapper->origin = srn_sanitize_created(call, "PD", srn_pd_number(pd));
	return err;
}

int srn_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct srn_call call;

	srn_call_begin(&call, ibpd->device, udata);
	return srn_call_end(&call, "alloc_pd",
			    alloc_pd(container_of(ibpd, struct srn_verbs_pd, ibpd), &call));
}

int srn_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	int err = srn_pd_destroy(srn_pd_of(ibpd));

	if (!err)
		srn_sanitize_destroyed(container_of(ibpd, struct srn_verbs_pd, ibpd)->origin);
	return err;
}

/* The RDMA core shares an XRC domain between processes, and counts its users. */
int srn_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	container_of(ibxrcd, struct srn_verbs_xrcd, ibxrcd)->id = srn_new_domain_id();
	return 0;
}

int srn_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return 0;
}

static int create_user_ah(struct srn_verbs_ah *wrapper, struct srn_call *call)
{
	const struct srn_backend_ops *ops = &srn_call_device(call)->backend->ops;
	struct srn_ah *ah;
	int err;

	if (!ops->create_ah)
		return srn_set_error(&call->errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				     "this card's kernel driver makes no AHs for programs");
	ah = srn_ah_create(call, srn_pd_of(wrapper->ibah.pd), &wrapper->address);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	wrapper->ah = ah;
	err = ops->create_ah(call, &ah->address, ah->ref->id);
	if (err)
		srn_ah_destroy(ah);
	return err;
}

int srn_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *attr, struct ib_udata *udata)
{
	struct srn_verbs_ah *wrapper = to_verbs_ah(ibah);
	struct srn_call call;

	srn_address_from_attr(&wrapper->address, attr->ah_attr, 0, 0);
	if (!udata)
		return 0;

	srn_call_begin(&call, ibah->device, udata);
	return srn_call_end(&call, "create_ah", create_user_ah(wrapper, &call));
}

int srn_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	if (to_verbs_ah(ibah)->ah)
		srn_ah_destroy(to_verbs_ah(ibah)->ah);
	return 0;
}
