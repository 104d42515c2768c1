/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Objects by number, for the data path: lookups take no lock, and removal
 * waits for whoever found the object.
 */
#ifndef SRN_LIB_TABLE_H
#define SRN_LIB_TABLE_H

#include <linux/completion.h>
#include <linux/refcount.h>
#include <linux/xarray.h>
#include <softrnic/backend.h>

/* The count of the data path's references to an object, and the object's number. */
struct srn_ref {
	refcount_t users;	/* 0 once it is closed and idle */
	bool unpublished;		/* or overlapping users would never let it be */
	u32 id;
	bool counted;		/* against its table's limit */
	void *object;
	struct completion idle;
	struct rcu_head rcu;
};

/* Numbers to hand out in turn, counted without a table's unused low bits. */
struct srn_range {
	struct xa_limit ids;
	u32 next;
};

struct srn_table {
	struct xarray refs;	/* its lock also guards @count and the ranges */
	struct srn_range range;
	const char *noun;
	u32 count;
	u32 limit;
	u8 shift;		/* the low bits that new numbers lack */
};

/* A new handle is closed: nobody can get it until it is opened. */
void srn_ref_init(struct srn_ref *ref, void *object);
void srn_ref_publish(struct srn_ref *ref);
/* Turns new users away and waits for the present ones, if it was ever opened. */
void srn_ref_unpublish(struct srn_ref *ref);

static inline void *srn_ref_get(struct srn_ref *ref)
{
	if (READ_ONCE(ref->unpublished) || !refcount_inc_not_zero(&ref->users))
		return NULL;
	/* Pairs with the barrier in srn_ref_publish(). */
	smp_acquire__after_ctrl_dep();
	return ref->object;
}

static inline void srn_ref_put(struct srn_ref *ref)
{
	if (refcount_dec_and_test(&ref->users))
		complete(&ref->idle);
}

/* A @last_id of 0 stands for the highest that 24 bits allow. */
void srn_table_init(struct srn_table *table, const char *noun, u32 first_id,
		    u32 last_id, u32 limit);
/* Makes a new table's numbers multiples of 1 << @shift. */
void srn_table_space(struct srn_table *table, u8 shift);
void srn_table_destroy(struct srn_table *table);
/*
 * Allocates a zeroed object of @size bytes with a closed handle, and charges it
 * to the caller. Numbers rotate, so that stale packets and keys find nothing.
 */
struct srn_ref *srn_table_alloc_in(struct srn_table *table, struct srn_range *range,
				   size_t size, struct srn_call *call);

static inline struct srn_ref *srn_table_alloc(struct srn_table *table, size_t size,
					      struct srn_call *call)
{
	return srn_table_alloc_in(table, &table->range, size, call);
}

/* For a well-known number below the first id, which is never counted. */
struct srn_ref *srn_table_alloc_at(struct srn_table *table, u32 id, size_t size,
				   struct srn_call *call);
/* Frees a closed handle and its object. */
void srn_table_free(struct srn_table *table, struct srn_ref *ref);
/* Returns the object with its handle held, or NULL. */
void *srn_table_get(struct srn_table *table, u32 id);
/* The same for the first open object from *@place on, and moves past it. */
void *srn_table_next(struct srn_table *table, unsigned long *place);

#endif
