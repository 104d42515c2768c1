// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/random.h>

#include "verbs/key.h"
#include "verbs/pd.h"

int srn_key_add(struct srn_key *key, struct ib_pd *ibpd, enum srn_key_kind kind,
		struct srn_call *call)
{
	struct srn_handle *handle;

	handle = srn_table_add(&to_srn_adapter(ibpd->device)->keys, key, call);
	if (IS_ERR(handle))
		return PTR_ERR(handle);

	key->handle = handle;
	key->kind = kind;
	srn_owner_init(&key->owner, call);
	seqlock_init(&key->lock);
	key->grant.domain = srn_domain_of(ibpd);
	key->grant.key = handle->id << SRN_KEY_TAG_BITS | get_random_u8();
	return 0;
}

void srn_key_remove(struct srn_key *key, struct ib_device *ibdev)
{
	srn_handle_close(key->handle);
	srn_table_remove(&to_srn_adapter(ibdev)->keys, key->handle);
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
