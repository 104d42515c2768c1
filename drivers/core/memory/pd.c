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
	pd->context = call->context;
	pd->pd_id = srn_new_domain_id();
	srn_ref_publish(ref);
	return pd;
}
EXPORT_SYMBOL_GPL(srn_pd_create);

u32 srn_pd_number(const struct srn_pd *pd)
{
	return pd->ref->id;
}
EXPORT_SYMBOL_GPL(srn_pd_number);

struct srn_pd *srn_pd_get(struct srn_call *call, u32 number)
{
	struct srn_pd *pd = srn_table_get(&srn_call_device(call)->pds, number);
	bool found = pd && pd->context == call->context && srn_add_user(&pd->users);

	if (pd)
		srn_ref_put(pd->ref);
	return found ? pd : NULL;
}
EXPORT_SYMBOL_GPL(srn_pd_get);

void srn_pd_put(struct srn_pd *pd)
{
	if (pd)
		atomic_dec(&pd->users);
}
EXPORT_SYMBOL_GPL(srn_pd_put);

int srn_pd_destroy(struct srn_pd *pd)
{
	if (!srn_forbid_users(&pd->users))
		return -EBUSY;
	srn_ref_unpublish(pd->ref);
	srn_table_free(&pd->sdev->pds, pd->ref);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_pd_destroy);
