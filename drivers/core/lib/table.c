// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/slab.h>

#include "lib/table.h"

/* Queue numbers and key indices have 24 bits; all ones means multicast. */
#define SRN_ID_BITS 24
#define SRN_LAST_ID 0xfffffe

void srn_ref_init(struct srn_ref *ref, void *object)
{
	*ref = (struct srn_ref) { .object = object };
	init_completion(&ref->idle);
}

void srn_ref_publish(struct srn_ref *ref)
{
	WRITE_ONCE(ref->unpublished, false);
	/* Pairs with srn_ref_get(), whose caller must see the object fully initialized. */
	smp_wmb();
	refcount_set(&ref->users, 1);
}

void srn_ref_unpublish(struct srn_ref *ref)
{
	if (!refcount_read(&ref->users))
		return;
	WRITE_ONCE(ref->unpublished, true);
	srn_ref_put(ref);
	wait_for_completion(&ref->idle);
}

void srn_table_init(struct srn_table *table, const char *noun, u32 first_id,
		    u32 last_id, u32 limit)
{
	xa_init_flags(&table->refs, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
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

/*
 * Maps a number to its xarray index. Multiples of 1 << shift are packed
 * densely, and any other number, such as that of QP 1, lands beyond them.
 */
static unsigned long place_of(const struct srn_table *table, u32 id)
{
	return id >> table->shift | (id & (BIT(table->shift) - 1)) << SRN_ID_BITS;
}

void srn_table_destroy(struct srn_table *table)
{
	WARN_ON(!xa_empty(&table->refs));
	xa_destroy(&table->refs);
}

static struct srn_ref *add_failed(struct srn_table *table, int err,
				  struct srn_error_info *errinfo)
{
	if (err == -EBUSY)
		srn_set_error(errinfo, err, SRN_REASON_LIMIT_EXCEEDED,
			      "the adapter's %u %s are all in use", table->limit,
			      table->noun);
	else
		srn_set_error(errinfo, err, SRN_REASON_NO_MEMORY,
			      "no memory for the table of %s", table->noun);
	return ERR_PTR(-ENOMEM);
}

/*
 * The object follows its srn_ref in one allocation. Lookups read the srn_ref
 * under RCU, so both are freed after a grace period.
 */
static struct srn_ref *alloc_object(size_t size, const struct srn_call *call)
{
	struct srn_ref *ref;

	ref = kzalloc(sizeof(*ref) + size,
		      call->for_application ? GFP_KERNEL_ACCOUNT : GFP_KERNEL);
	if (ref)
		srn_ref_init(ref, ref + 1);
	return ref;
}

struct srn_ref *srn_table_alloc_in(struct srn_table *table, struct srn_range *range,
				   size_t size, struct srn_call *call)
{
	struct srn_ref *ref = alloc_object(size, call);
	int err = -EBUSY;

	if (!ref)
		return add_failed(table, -ENOMEM, &call->errinfo);

	ref->counted = !call->exempt;
	xa_lock(&table->refs);
	/* Count the object first, because the xarray may drop its lock to allocate. */
	table->count += ref->counted;
	if (table->count <= table->limit || !ref->counted)
		err = __xa_alloc_cyclic(&table->refs, &ref->id, ref,
					range->ids, &range->next, GFP_KERNEL);
	ref->id <<= table->shift;
	if (err < 0)
		table->count -= ref->counted;
	xa_unlock(&table->refs);

	if (err < 0) {
		kfree(ref);
		return add_failed(table, err, &call->errinfo);
	}
	return ref;
}

struct srn_ref *srn_table_alloc_at(struct srn_table *table, u32 id, size_t size,
				   struct srn_call *call)
{
	struct srn_ref *ref = alloc_object(size, call);
	int err;

	if (!ref)
		return add_failed(table, -ENOMEM, &call->errinfo);

	ref->id = id;
	err = xa_insert(&table->refs, place_of(table, id), ref, GFP_KERNEL);
	if (!err)
		return ref;

	kfree(ref);
	if (err != -EBUSY)
		return add_failed(table, err, &call->errinfo);
	return ERR_PTR(srn_set_error(&call->errinfo, err, SRN_REASON_VERB_INVALID,
				     "number %u is taken among the %s", id,
				     table->noun));
}

void srn_table_free(struct srn_table *table, struct srn_ref *ref)
{
	xa_lock(&table->refs);
	__xa_erase(&table->refs, place_of(table, ref->id));
	table->count -= ref->counted;
	xa_unlock(&table->refs);
	kfree_rcu(ref, rcu);
}

void *srn_table_get(struct srn_table *table, u32 id)
{
	struct srn_ref *ref;
	void *object = NULL;

	rcu_read_lock();
	ref = xa_load(&table->refs, place_of(table, id));
	if (ref)
		object = srn_ref_get(ref);
	rcu_read_unlock();
	return object;
}

void *srn_table_next(struct srn_table *table, unsigned long *place)
{
	struct srn_ref *ref;
	void *object = NULL;

	rcu_read_lock();
	while (!object &&
	       (ref = xa_find(&table->refs, place, ULONG_MAX, XA_PRESENT))) {
		object = srn_ref_get(ref);
		++*place;
	}
	rcu_read_unlock();
	return object;
}
