// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "verbs/context.h"
#include "verbs/pd.h"

static atomic64_t srn_last_domain;

static int alloc_pd(struct srn_pd *pd, struct srn_call *call)
{
	struct srn_adapter *adapter = to_srn_adapter(pd->ibpd.device);
	int err;

	pd->domain = atomic64_inc_return(&srn_last_domain);
	pd->handle = srn_table_add(&adapter->pds, pd, call);
	if (IS_ERR(pd->handle))
		return PTR_ERR(pd->handle);
	if (!call->context || !adapter->backend->ops.alloc_pd)
		return 0;

	err = adapter->backend->ops.alloc_pd(call, pd->handle->id);
	if (err)
		srn_table_remove(&adapter->pds, pd->handle);
	return err;
}

int srn_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct srn_pd *pd = to_srn_pd(ibpd);
	struct srn_call call;

	srn_call_begin(&call, ibpd->device, udata);
	return srn_call_end(ibpd->device, "alloc_pd", &call,
			    srn_inject_verb(&call, SRN_ON_ALLOC_PD, NULL) ?:
			    alloc_pd(pd, &call));
}

int srn_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct srn_pd *pd = to_srn_pd(ibpd);

	srn_table_remove(&to_srn_adapter(ibpd->device)->pds, pd->handle);
	return 0;
}

u32 srn_pd_number(struct ib_pd *ibpd)
{
	return to_srn_pd(ibpd)->handle->id;
}
EXPORT_SYMBOL_GPL(srn_pd_number);

int srn_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return 0;
}

int srn_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return 0;
}
