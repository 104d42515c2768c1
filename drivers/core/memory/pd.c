// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection domains. */
#include "inject/rule.h"
#include "memory/key.h"

static atomic64_t srn_last_domain_id;

u64 srn_new_domain_id(void)
{
	return atomic64_inc_return(&srn_last_domain_id);
}
EXPORT_SYMBOL_GPL(srn_new_domain_id);

struct srn_pd *srn_pd_create(struct srn_call *call)
{
	struct srn_device *sdev = srn_call_device(call);
	int err = srn_inject_verb(call, SRN_ON_ALLOC_PD, 0);
	struct srn_ref *ref;
	struct srn_pd *pd;

	if (err)
		return ERR_PTR(err);
	ref = srn_table_alloc(&sdev->pds, sizeof(*pd), call);
	if (IS_ERR(ref))
		return ERR_CAST(ref);

	pd = ref->object;
	pd->sdev = sdev;
	pd->ref = ref;
	pd->pd_id = srn_new_domain_id();
	return pd;
}
EXPORT_SYMBOL_GPL(srn_pd_create);

u32 srn_pd_number(const struct srn_pd *pd)
{
	return pd->ref->id;
}
EXPORT_SYMBOL_GPL(srn_pd_number);

int srn_pd_destroy(struct srn_pd *pd)
{
	if (atomic_read(&pd->users))
		return -EBUSY;
	srn_table_free(&pd->sdev->pds, pd->ref);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_pd_destroy);
