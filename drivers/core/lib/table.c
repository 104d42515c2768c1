// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/slab.h>

#include "lib/table.h"

/* Queue numbers and key indices have 24 bits; all ones means multicast. */
#define SRN_ID_BITS 24
#define SRN_LAST_ID 0xfffffe

void srn_handle_init(struct srn_handle *handle, void *object)
{
	*handle = (struct srn_handle) { .object = object };
	init_completion(&handle->idle);
}

void srn_handle_open(struct srn_handle *handle)
{
	WRITE_ONCE(handle->closing, false);
	/* Whoever gets the handle sees the object complete. */
	smp_wmb();
	refcount_set(&handle->users, 1);
}

void srn_handle_close(struct srn_handle *handle)
{
	if (!refcount_read(&handle->users))
		return;
	WRITE_ONCE(handle->closing, true);
	srn_handle_put(handle);
	wait_for_completion(&handle->idle);
}

void srn_table_init(struct srn_table *table, const char *noun, u32 first_id,
		    u32 last_id, u32 limit)
{
	xa_init_flags(&table->handles, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	table->range.ids = XA_LIMIT(first_id, last_id ?: SRN_LAST_ID);
	table->noun = noun;
	table->limit = limit;
}

void srn_table_space(struct srn_table *table, u8 shift)
{
	table->shift = shift;
	table->range.ids.min >>= shift;
	table->range.ids.max >>= shift;
}

/* Spaced numbers lie close together, and all others beyond them. */
static unsigned long place_of(const struct srn_table *table, u32 id)
{
	return id >> table->shift | (id & (BIT(table->shift) - 1)) << SRN_ID_BITS;
}

void srn_table_destroy(struct srn_table *table)
{
	WARN_ON(!xa_empty(&table->handles));
	xa_destroy(&table->handles);
}

static struct srn_handle *add_failed(struct srn_table *table, int err,
				     struct srn_cause *cause)
{
	if (err == -EBUSY)
		srn_blame(cause, err, SRN_REASON_LIMIT_EXCEEDED,
			  "the adapter's %u %s are all in use", table->limit,
			  table->noun);
	else
		srn_blame(cause, err, SRN_REASON_NO_MEMORY,
			  "no memory for the table of %s", table->noun);
	return ERR_PTR(-ENOMEM);
}

/* RCU readers touch only the handle, and the object is freed along with it. */
static struct srn_handle *alloc_object(size_t size, const struct srn_call *call)
{
	struct srn_handle *handle;

	handle = kzalloc(sizeof(*handle) + size, call->context ? GFP_KERNEL_ACCOUNT : GFP_KERNEL);
	if (handle)
		srn_handle_init(handle, handle + 1);
	return handle;
}

struct srn_handle *srn_table_alloc_in(struct srn_table *table, struct srn_range *range,
				      size_t size, struct srn_call *call)
{
	struct srn_handle *handle = alloc_object(size, call);
	int err = -EBUSY;

	if (!handle)
		return add_failed(table, -ENOMEM, &call->cause);

	handle->counted = !call->exempt;
	xa_lock(&table->handles);
	/* Count first: the allocation may drop the lock. */
	table->count += handle->counted;
	if (table->count <= table->limit || !handle->counted)
		err = __xa_alloc_cyclic(&table->handles, &handle->id, handle,
					range->ids, &range->next, GFP_KERNEL);
	handle->id <<= table->shift;
	if (err < 0)
		table->count -= handle->counted;
	xa_unlock(&table->handles);

	if (err < 0) {
		kfree(handle);
		return add_failed(table, err, &call->cause);
	}
	return handle;
}

struct srn_handle *srn_table_alloc_at(struct srn_table *table, u32 id, size_t size,
				      struct srn_call *call)
{
	struct srn_handle *handle = alloc_object(size, call);
	int err;

	if (!handle)
		return add_failed(table, -ENOMEM, &call->cause);

	handle->id = id;
	err = xa_insert(&table->handles, place_of(table, id), handle, GFP_KERNEL);
	if (!err)
		return handle;

	kfree(handle);
	if (err != -EBUSY)
		return add_failed(table, err, &call->cause);
	return ERR_PTR(srn_blame(&call->cause, err, SRN_REASON_VERB_INVALID,
				 "number %u is taken among the %s", id,
				 table->noun));
}

void srn_table_free(struct srn_table *table, struct srn_handle *handle)
{
	xa_lock(&table->handles);
	__xa_erase(&table->handles, place_of(table, handle->id));
	table->count -= handle->counted;
	xa_unlock(&table->handles);
	kfree_rcu(handle, rcu);
}

void *srn_table_get(struct srn_table *table, u32 id)
{
	struct srn_handle *handle;
	void *object = NULL;

	rcu_read_lock();
	handle = xa_load(&table->handles, place_of(table, id));
	if (handle)
		object = srn_handle_get(handle);
	rcu_read_unlock();
	return object;
}

void *srn_table_next(struct srn_table *table, unsigned long *place)
{
	struct srn_handle *handle;
	void *object = NULL;

	rcu_read_lock();
	while (!object &&
	       (handle = xa_find(&table->handles, place, ULONG_MAX, XA_PRESENT))) {
		object = srn_handle_get(handle);
		++*place;
	}
	rcu_read_unlock();
	return object;
}
