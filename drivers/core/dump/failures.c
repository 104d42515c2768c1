// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The contexts of failed objects, which outlive the objects and their owners. */
#include "dump/contexts.h"

void srn_failures_init(struct srn_failures *failures)
{
	xa_init_flags(&failures->entries, XA_FLAGS_LOCK_IRQ);
}

void srn_failures_destroy(struct srn_failures *failures)
{
	struct srn_failure *failure;
	unsigned long index;

	xa_for_each(&failures->entries, index, failure)
		kfree(failure);
	xa_destroy(&failures->entries);
}

void srn_failures_add(struct srn_failures *failures, const struct srn_dump_object *object)
{
	const gfp_t gfp = GFP_ATOMIC | __GFP_NOWARN;
	u32 size = le16_to_cpu(object->size);
	struct srn_failure *failure, *old;
	unsigned long flags;

	failure = kmalloc(sizeof(*failure) + size, gfp);
	if (!failure)
		return;
	memcpy(failure->context, object, size);

	xa_lock_irqsave(&failures->entries, flags);
	old = __xa_store(&failures->entries, failures->count % SRN_FAILED_OBJECTS,
			 failure, gfp);
	if (!xa_is_err(old))
		WRITE_ONCE(failures->count, failures->count + 1);
	xa_unlock_irqrestore(&failures->entries, flags);

	if (xa_is_err(old))
		kfree(failure);
	else if (old)
		kfree_rcu(old, rcu);
}

bool srn_failures_get(struct srn_failures *failures, u32 nth,
		      union srn_dump_context *context)
{
	const struct srn_dump_object *object;
	struct srn_failure *failure;

	rcu_read_lock();
	failure = xa_load(&failures->entries, nth % SRN_FAILED_OBJECTS);
	if (failure) {
		object = (void *)failure->context;
		memcpy(context, failure->context, le16_to_cpu(object->size));
	}
	rcu_read_unlock();
	return failure;
}
