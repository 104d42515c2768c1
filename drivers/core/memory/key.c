// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/random.h>

#include "memory/key.h"
#include "memory/odp.h"

struct srn_key *srn_key_create(struct srn_call *call, struct srn_pd *pd,
			       enum srn_key_kind kind)
{
	struct srn_handle *handle;
	struct srn_key *key;

	handle = srn_table_alloc(&pd->adapter->keys, sizeof(*key), call);
	if (IS_ERR(handle))
		return ERR_CAST(handle);

	key = handle->object;
	key->handle = handle;
	key->kind = kind;
	key->pd = pd;
	atomic_inc(&pd->users);
	srn_owner_init(&key->owner, call);
	seqlock_init(&key->lock);
	key->grant.domain = pd->domain;
	key->grant.key = handle->id << SRN_KEY_TAG_BITS | get_random_u8();
	return key;
}

u32 srn_key_number(const struct srn_key *key)
{
	return READ_ONCE(key->grant.key);
}
EXPORT_SYMBOL_GPL(srn_key_number);

void srn_key_destroy(struct srn_key *key)
{
	struct srn_pd *pd = key->pd;

	srn_handle_close(key->handle);
	if (key->odp)
		atomic_dec(&pd->odp_regions);
	srn_odp_destroy(key->odp);
	srn_buffer_release(&key->buffer);
	srn_table_free(&pd->adapter->keys, key->handle);
	atomic_dec(&pd->users);
}
EXPORT_SYMBOL_GPL(srn_key_destroy);

void srn_key_describe(const struct srn_key *key, struct srn_dump_mr *to)
{
	struct srn_grant grant;

	srn_key_read(key, &grant);
	memset(to, 0, sizeof(*to));
	srn_describe_object(&to->object, SRN_OBJECT_MR, grant.key, &key->owner);
	to->object.failed = cpu_to_le16(atomic_read(&key->failed));
	to->start = cpu_to_le64(srn_public_address(grant.start));
	to->length = cpu_to_le64(grant.length);
	to->access = cpu_to_le32(grant.access);
	to->kind = key->kind;
	to->valid = grant.valid;
}

void srn_record_key(struct srn_key *key, const struct srn_accessor *who,
		    const struct srn_segment *refused, enum srn_reason reason)
{
	struct srn_dump_mr context;

	if (atomic_xchg(&key->failed, true))
		return;
	srn_key_describe(key, &context);
	srn_describe_reason(&context.object, reason);
	context.refused_address = cpu_to_le64(srn_public_address(refused->address));
	context.refused_length = cpu_to_le32(refused->length);
	context.refused_key = cpu_to_le32(refused->key);
	context.refused_qpn = cpu_to_le32(who->qpn);
	srn_failures_add(&who->adapter->failures[SRN_OBJECT_MR], &context.object);
}

struct srn_key *srn_key_get(const struct srn_accessor *who, u32 number,
			    struct srn_cause *cause)
{
	struct srn_key *key;

	key = srn_table_get(&who->adapter->keys, number >> SRN_KEY_TAG_BITS);
	if (!key) {
		srn_blame(cause, 0, SRN_REASON_KEY_UNKNOWN,
			  "key %#x is not registered", number);
		return NULL;
	}
	/* The domain changes only while the handle is closed. */
	if (key->grant.domain != who->domain) {
		srn_record_key(key, who, &(struct srn_segment) { .key = number },
			       SRN_REASON_KEY_DOMAIN);
		srn_key_put(key);
		srn_blame(cause, 0, SRN_REASON_KEY_DOMAIN,
			  "key %#x belongs to another PD", number);
		return NULL;
	}
	return key;
}

unsigned int srn_key_read(const struct srn_key *key, struct srn_grant *grant)
{
	unsigned int stamp;

	do {
		stamp = read_seqbegin(&key->lock);
		*grant = key->grant;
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

static int wrong_tag(const struct srn_grant *grant, u32 number,
		     struct srn_cause *cause)
{
	return srn_blame(cause, -EACCES, SRN_REASON_KEY_UNKNOWN,
			 "key %#x is not registered; the nearest is %#x",
			 number, grant->key);
}

int srn_grant_check(const struct srn_grant *grant,
		    const struct srn_segment *range, u32 access,
		    struct srn_cause *cause)
{
	u64 offset = range->address - grant->start;
	u64 start = srn_public_address(grant->start);

	if (grant->key != range->key)
		return wrong_tag(grant, range->key, cause);
	if (!grant->valid)
		return srn_blame(cause, -EACCES, SRN_REASON_KEY_STATE,
				 "key %#x is unbound or invalidated", range->key);
	if (access & ~grant->access)
		return srn_blame(cause, -EACCES, SRN_REASON_KEY_RIGHTS,
				 "key %#x lacks %s", range->key,
				 right_name(access & ~grant->access));
	if (range->address < grant->start)
		return srn_blame(cause, -EACCES, SRN_REASON_KEY_RANGE,
				 "key %#x covers %#llx+%llu, the request starts %llu bytes before it",
				 range->key, start, grant->length,
				 srn_public_address(-offset));
	if (offset > grant->length || range->length > grant->length - offset)
		return srn_blame(cause, -EACCES, SRN_REASON_KEY_RANGE,
				 "key %#x covers %#llx+%llu, the request ends %llu bytes past it",
				 range->key, start, grant->length,
				 srn_public_address(offset + range->length - grant->length));
	return 0;
}

static int invalidate(struct srn_key *key, const struct srn_accessor *who,
		      u32 number, struct srn_cause *cause)
{
	struct srn_grant *grant = &key->grant;

	lockdep_assert_held(&key->lock.lock);
	if (key->kind != SRN_KEY_FAST && key->kind != SRN_KEY_WINDOW_2)
		return srn_blame(cause, -EINVAL, SRN_REASON_KEY_STATE,
				 "key %#x is neither a type 2 window nor a fast-registered region",
				 number);
	if (!grant->valid)
		return 0;
	if (grant->key != number)
		return wrong_tag(grant, number, cause);
	if (key->kind == SRN_KEY_WINDOW_2 && grant->qpn != who->qpn)
		return srn_blame(cause, -EACCES, SRN_REASON_KEY_DOMAIN,
				 "window %#x is bound to qp %#x", number,
				 grant->qpn);
	grant->valid = false;
	return 0;
}

int srn_key_invalidate(const struct srn_accessor *who, u32 number,
		       struct srn_cause *cause)
{
	struct srn_key *key = srn_key_get(who, number, cause);
	int err;

	if (!key)
		return -EACCES;
	write_seqlock(&key->lock);
	err = invalidate(key, who, number, cause);
	write_sequnlock(&key->lock);
	srn_key_put(key);
	return err;
}
