// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection domains. */
#include "inject/rule.h"
#include "memory/key.h"

static atomic64_t srn_last_domain;

u64 srn_new_domain(void)
{
	return atomic64_inc_return(&srn_last_domain);
}
EXPORT_SYMBOL_GPL(srn_new_domain);

struct srn_pd *srn_pd_create(struct srn_call *call)
{
	struct srn_adapter *adapter = srn_call_adapter(call);
	int err = srn_inject_verb(call, SRN_ON_ALLOC_PD, 0);
	struct srn_handle *handle;
	struct srn_pd *pd;

	if (err)
		return ERR_PTR(err);
	handle = srn_table_alloc(&adapter->pds, sizeof(*pd), call);
	if (IS_ERR(handle))
		return ERR_CAST(handle);

	pd = handle->object;
	pd->adapter = adapter;
	pd->handle = handle;
	pd->domain = srn_new_domain();
	return pd;
}
EXPORT_SYMBOL_GPL(srn_pd_create);

u32 srn_pd_number(const struct srn_pd *pd)
{
	return pd->handle->id;
}
EXPORT_SYMBOL_GPL(srn_pd_number);

int srn_pd_destroy(struct srn_pd *pd)
{
	if (atomic_read(&pd->users))
		return -EBUSY;
	srn_table_free(&pd->adapter->pds, pd->handle);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_pd_destroy);
