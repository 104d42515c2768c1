/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Tables of objects by number. Lookups on the data path take no lock, and
 * unpublishing an object waits until all references to it are dropped.
 */
#ifndef SRN_LIB_TABLE_H
#define SRN_LIB_TABLE_H

#include <linux/completion.h>
#include <linux/refcount.h>
#include <linux/xarray.h>
#include <softrnic/backend.h>

/* The count of the data path's references to an object, and the object's number. */
struct srn_ref {
	refcount_t users;	/* 0 while unpublished and idle */
	bool unpublished;	/* refuses new references, so that @users can reach 0 */
	u32 id;
	bool counted;		/* against its table's limit */
	void *object;
	struct completion idle;
	struct rcu_head rcu;
};

/* A range of numbers that are allocated cyclically, shifted right by the table's @shift. */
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
	u8 shift;		/* new numbers are multiples of 1 << @shift */
};

/* The object starts unpublished: srn_ref_get() fails until srn_ref_publish(). */
void srn_ref_init(struct srn_ref *ref, void *object);
void srn_ref_publish(struct srn_ref *ref);
/* Refuses new references and waits for the existing ones. Does nothing if not published. */
void srn_ref_unpublish(struct srn_ref *ref);

static inline void *srn_ref_get(struct srn_ref *ref)
{
	if (READ_ONCE(ref->unpublished) || !refcount_inc_not_zero(&ref->users))
		return NULL;
	/* Pairs with the barrier in srn_ref_publish(). */
	smp_acquire__after_ctrl_dep();
	return ref->object;
}

/* Takes one more reference for a caller that holds one, even if the object is unpublished. */
static inline void *srn_ref_dup(struct srn_ref *ref)
{
	refcount_inc(&ref->users);
	return ref->object;
}

static inline void srn_ref_put(struct srn_ref *ref)
{
	if (refcount_dec_and_test(&ref->users))
		complete(&ref->idle);
}

/*
 * An object that others build on counts them as its users, and the count is -1
 * from when the object's destruction begins. Both functions return whether they
 * succeeded.
 */
static inline bool srn_add_user(atomic_t *users)
{
	return atomic_inc_unless_negative(users);
}

static inline bool srn_forbid_users(atomic_t *users)
{
	return !atomic_cmpxchg(users, 0, -1);
}

/* A @last_id of 0 stands for the highest that 24 bits allow. */
void srn_table_init(struct srn_table *table, const char *noun, u32 first_id,
		    u32 last_id, u32 limit);
/* Makes a new table's numbers multiples of 1 << @shift. */
void srn_table_space(struct srn_table *table, u8 shift);
void srn_table_destroy(struct srn_table *table);
/*
 * Allocates a zeroed, unpublished object of @size bytes with a number from
 * @range, and charges an application's object to its memory cgroup. Numbers are
 * allocated cyclically, so that a stale packet or key does not find a new
 * object.
 */
struct srn_ref *srn_table_alloc_in(struct srn_table *table, struct srn_range *range,
				   size_t size, struct srn_call *call);

static inline struct srn_ref *srn_table_alloc(struct srn_table *table, size_t size,
					      struct srn_call *call)
{
	return srn_table_alloc_in(table, &table->range, size, call);
}

/* The same for a well-known number below the first id. The object does not count to the limit. */
struct srn_ref *srn_table_alloc_at(struct srn_table *table, u32 id, size_t size,
				   struct srn_call *call);
/* Removes an unpublished object from the table, and frees it after an RCU grace period. */
void srn_table_free(struct srn_table *table, struct srn_ref *ref);
/* Returns the published object with a reference, for srn_ref_put() to drop, or NULL. */
void *srn_table_get(struct srn_table *table, u32 id);
/* The same for the first published object at or after *@place, which is advanced past it. */
void *srn_table_next(struct srn_table *table, unsigned long *place);

#endif
