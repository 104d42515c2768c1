// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory windows. */
#include "inject/rule.h"
#include "memory/key.h"

static enum srn_key_kind kind_of(enum ib_mw_type type)
{
	return type == IB_MW_TYPE_1 ? SRN_KEY_WINDOW_1 : SRN_KEY_WINDOW_2;
}

struct srn_key *srn_key_create_window(struct srn_call *call, struct srn_pd *pd,
				      enum ib_mw_type type)
{
	int err = srn_inject_verb(call, SRN_ON_ALLOC_MW, 0);
	struct srn_key *key = err ? ERR_PTR(err) : srn_key_create(call, pd, kind_of(type));

	if (!IS_ERR(key))
		srn_handle_open(key->handle);
	return key;
}
EXPORT_SYMBOL_GPL(srn_key_create_window);

static int check_bound_region(const struct srn_accessor *who,
			const struct srn_bind *bind, struct srn_cause *cause)
{
	struct srn_segment range = {
		.address = bind->region_address,
		.length = bind->length,
		.key = bind->region_key,
	};
	struct srn_grant grant;
	struct srn_key *region;

	if (bind->length > U32_MAX)
		return srn_blame(cause, -EINVAL, SRN_REASON_KEY_RANGE,
				 "a window of %llu bytes, the limit is %u",
				 bind->length, U32_MAX);

	region = srn_key_get(who, bind->region_key, cause);
	if (!region)
		return -EACCES;
	srn_key_read(region, &grant);
	srn_key_put(region);

	/* Only user regions can have MW_BIND, so windows do not chain. */
	return srn_grant_check(&grant, &range,
			       srn_mw_region_rights(bind->access), cause);
}

static int bind_window(struct srn_key *window, const struct srn_accessor *who,
		       const struct srn_send *send, struct srn_cause *cause)
{
	const struct srn_bind *bind = &send->bind;
	struct srn_grant *grant = &window->grant;

	lockdep_assert_held(&window->lock.lock);
	if (window->kind != kind_of(bind->type))
		return srn_blame(cause, -EINVAL, SRN_REASON_KEY_STATE,
				 "key %#x is not a window of type %d", send->key,
				 bind->type);
	if (bind->type == IB_MW_TYPE_2 && grant->valid)
		return srn_blame(cause, -EBUSY, SRN_REASON_KEY_STATE,
				 "window %#x is still bound; invalidate it first",
				 grant->key);

	grant->key = send->key;
	grant->start = bind->start;
	grant->length = bind->length;
	grant->access = bind->access & SRN_REMOTE_ACCESS;
	grant->region_key = bind->region_key;
	grant->region_address = bind->region_address;
	grant->qpn = who->qpn;
	grant->valid = bind->length;
	return 0;
}

int srn_mw_bind(const struct srn_accessor *who, const struct srn_send *send,
		struct srn_cause *cause)
{
	struct srn_key *window;
	int err;

	err = send->bind.length ? check_bound_region(who, &send->bind, cause) : 0;
	if (err)
		return err;

	window = srn_key_get(who, send->key, cause);
	if (!window)
		return -EACCES;
	write_seqlock(&window->lock);
	err = bind_window(window, who, send, cause);
	write_sequnlock(&window->lock);
	srn_key_put(window);
	return err;
}
