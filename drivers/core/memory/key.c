// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/random.h>

#include "memory/indirect.h"
#include "memory/odp.h"

struct srn_key *srn_key_create(struct srn_call *call, struct srn_pd *pd,
			       enum srn_key_kind kind)
{
	struct srn_ref *ref;
	struct srn_key *key;

	ref = srn_table_alloc(&pd->sdev->keys, sizeof(*key), call);
	if (IS_ERR(ref))
		return ERR_CAST(ref);

	key = ref->object;
	key->ref = ref;
	key->kind = kind;
	key->pd = pd;
	atomic_inc(&pd->users);
	srn_owner_init(&key->owner, call);
	seqlock_init(&key->lock);
	key->attr.pd_id = pd->pd_id;
	key->attr.key = ref->id << SRN_KEY_TAG_BITS | get_random_u8();
	return key;
}

u32 srn_key_number(const struct srn_key *key)
{
	return READ_ONCE(key->attr.key);
}
EXPORT_SYMBOL_GPL(srn_key_number);

void srn_key_destroy(struct srn_key *key)
{
	struct srn_pd *pd = key->pd;

	srn_ref_unpublish(key->ref);
	if (key->odp)
		atomic_dec(&pd->odp_regions);
	srn_odp_destroy(key->odp);
	srn_buffer_release(&key->buffer);
	kvfree(key->layout);
	srn_table_free(&pd->sdev->keys, key->ref);
	atomic_dec(&pd->users);
}
EXPORT_SYMBOL_GPL(srn_key_destroy);

void srn_key_describe(const struct srn_key *key, struct srn_dump_mr *to)
{
	struct srn_key_attr key_attr;

	srn_key_read(key, &key_attr);
	memset(to, 0, sizeof(*to));
	srn_describe_object(&to->object, SRN_OBJECT_MR, key_attr.key, &key->owner);
	to->object.failed = cpu_to_le16(atomic_read(&key->failed));
	to->start = cpu_to_le64(srn_public_address(key_attr.start));
	to->length = cpu_to_le64(key_attr.length);
	to->access = cpu_to_le32(key_attr.access);
	to->kind = key->kind;
	to->valid = key_attr.valid;
}

void srn_record_key(struct srn_key *key, const struct srn_access_context *ctx,
		    const struct srn_sge *refused, enum srn_reason reason)
{
	struct srn_dump_mr context;

	if (atomic_xchg(&key->failed, true))
		return;
	srn_key_describe(key, &context);
	srn_describe_reason(&context.object, reason);
	context.refused_address = cpu_to_le64(srn_public_address(refused->address));
	context.refused_length = cpu_to_le32(refused->length);
	context.refused_key = cpu_to_le32(refused->key);
	context.refused_qpn = cpu_to_le32(ctx->qpn);
	srn_failures_add(&ctx->sdev->failures[SRN_OBJECT_MR], &context.object);
}

struct srn_key *srn_key_get(const struct srn_access_context *ctx, u32 number,
			    struct srn_error_info *errinfo)
{
	struct srn_key *key;

	key = srn_table_get(&ctx->sdev->keys, number >> SRN_KEY_TAG_BITS);
	if (!key) {
		srn_set_error(errinfo, 0, SRN_REASON_KEY_UNKNOWN,
			      "key %#x is not registered", number);
		return NULL;
	}
	/* The PD id changes only while the key is unpublished, so this needs no lock. */
	if (key->attr.pd_id != ctx->pd_id) {
		srn_record_key(key, ctx, &(struct srn_sge) { .key = number },
			       SRN_REASON_KEY_DOMAIN);
		srn_key_put(key);
		srn_set_error(errinfo, 0, SRN_REASON_KEY_DOMAIN,
			      "key %#x belongs to another PD", number);
		return NULL;
	}
	return key;
}

unsigned int srn_key_read(const struct srn_key *key, struct srn_key_attr *key_attr)
{
	unsigned int stamp;

	do {
		stamp = read_seqbegin(&key->lock);
		*key_attr = key->attr;
	} while (read_seqretry(&key->lock, stamp));
	return stamp;
}

static const char *right_name(u32 access)
{
	if (access & IB_ACCESS_MW_BIND)
		return "MW_BIND";
	if (access & IB_ACCESS_REMOTE_ATOMIC)
		return "REMOTE_ATOMIC";
	if (access & IB_ACCESS_REMOTE_WRITE)
		return "REMOTE_WRITE";
	if (access & IB_ACCESS_REMOTE_READ)
		return "REMOTE_READ";
	return "LOCAL_WRITE";
}

static int wrong_tag(const struct srn_key_attr *key_attr, u32 number,
		     struct srn_error_info *errinfo)
{
	return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_UNKNOWN,
			     "key %#x is not registered; the nearest is %#x",
			     number, key_attr->key);
}

int srn_key_attr_check(const struct srn_key_attr *key_attr,
		       const struct srn_sge *range, u32 access,
		       struct srn_error_info *errinfo)
{
	u64 offset = range->address - key_attr->start;
	u64 start = srn_public_address(key_attr->start);

	if (key_attr->key != range->key)
		return wrong_tag(key_attr, range->key, errinfo);
	if (!key_attr->valid)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_STATE,
				     "key %#x is unbound or invalidated", range->key);
	if (access & ~key_attr->access)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_RIGHTS,
				     "key %#x lacks %s", range->key,
				     right_name(access & ~key_attr->access));
	if (range->address < key_attr->start)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_RANGE,
				     "key %#x covers %#llx+%llu, the request starts %llu bytes before it",
				     range->key, start, key_attr->length,
				     srn_public_address(-offset));
	if (offset > key_attr->length || range->length > key_attr->length - offset)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_RANGE,
				     "key %#x covers %#llx+%llu, the request ends %llu bytes past it",
				     range->key, start, key_attr->length,
				     srn_public_address(offset + range->length - key_attr->length));
	return 0;
}

static int check_invalidation(const struct srn_key *key, u32 number, bool by_peer,
			      struct srn_error_info *errinfo)
{
	const struct srn_layout *layout = key->layout;

	if (layout && !(by_peer ? layout->remote_invalidation : layout->configurable))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_KEY_RIGHTS,
				     "indirect key %#x was created without %s", number,
				     by_peer ? "remote invalidation" : "the right to change it");
	if (!layout && key->kind != SRN_KEY_FAST && key->kind != SRN_KEY_WINDOW_2)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_KEY_STATE,
				     "key %#x is neither a type 2 window nor a fast-registered region",
				     number);
	return 0;
}

static int invalidate_locked(struct srn_key *key, const struct srn_access_context *ctx,
			     u32 number, struct srn_error_info *errinfo)
{
	struct srn_key_attr *key_attr = &key->attr;

	lockdep_assert_held(&key->lock.lock);
	if (!key_attr->valid)
		return 0;
	if (key_attr->key != number)
		return wrong_tag(key_attr, number, errinfo);
	if (key->kind == SRN_KEY_WINDOW_2 && key_attr->qpn != ctx->qpn)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_DOMAIN,
				     "window %#x is bound to qp %#x", number,
				     key_attr->qpn);
	key_attr->valid = false;
	return 0;
}

int srn_key_invalidate(const struct srn_access_context *ctx, u32 number, bool by_peer,
		       struct srn_error_info *errinfo)
{
	struct srn_key *key = srn_key_get(ctx, number, errinfo);
	int err;

	if (!key)
		return -EACCES;
	err = check_invalidation(key, number, by_peer, errinfo);
	if (!err) {
		write_seqlock(&key->lock);
		err = invalidate_locked(key, ctx, number, errinfo);
		write_sequnlock(&key->lock);
	}
	srn_key_put(key);
	return err;
}
