// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "device/counters.h"
#include "device/failures.h"

u32 srn_context_size(enum srn_object_kind kind)
{
	static const u32 sizes[] = {
		[SRN_OBJECT_QP] = sizeof(struct srn_dump_qp),
		[SRN_OBJECT_SRQ] = sizeof(struct srn_dump_srq),
		[SRN_OBJECT_CQ] = sizeof(struct srn_dump_cq),
		[SRN_OBJECT_MR] = sizeof(struct srn_dump_mr),
	};

	return sizes[kind];
}

void srn_describe_object(struct srn_dump_object *object, enum srn_object_kind kind,
			 u32 number, const struct srn_owner *owner)
{
	object->size = cpu_to_le16(srn_context_size(kind));
	object->number = cpu_to_le32(number);
	object->time = cpu_to_le64(ktime_get_ns());
	object->pid = cpu_to_le32(owner->pid);
	strscpy(object->command, owner->command, sizeof(object->command));
}

void srn_describe_reason(struct srn_dump_object *object, enum srn_reason reason)
{
	strscpy(object->reason, srn_reason_name(reason), sizeof(object->reason));
}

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
