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
		srn_ref_publish(key->ref);
	return key;
}
EXPORT_SYMBOL_GPL(srn_key_create_window);

static int check_bound_region(const struct srn_access_context *ctx,
			      const struct srn_bind *bind, struct srn_error_info *errinfo)
{
	struct srn_sge range = {
		.address = bind->region_address,
		.length = bind->length,
		.key = bind->region_key,
	};
	struct srn_key_attr key_attr;
	struct srn_key *region;

	if (bind->length > U32_MAX)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_KEY_RANGE,
				     "a window of %llu bytes, the limit is %u",
				     bind->length, U32_MAX);

	region = srn_key_get(ctx, bind->region_key, errinfo);
	if (!region)
		return -EACCES;
	srn_key_read(region, &key_attr);
	srn_key_put(region);

	/* Only user regions can have MW_BIND, so windows do not chain. */
	return srn_key_attr_check(&key_attr, &range,
				  srn_mw_region_rights(bind->access), errinfo);
}

static int bind_window(struct srn_key *window, const struct srn_access_context *ctx,
		       const struct srn_send *send, struct srn_error_info *errinfo)
{
	const struct srn_bind *bind = &send->bind;
	struct srn_key_attr *key_attr = &window->attr;

	lockdep_assert_held(&window->lock.lock);
	if (!bind->type)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_KEY_STATE,
				     "key %#x is not an indirect key", send->key);
	if (window->kind != kind_of(bind->type))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_KEY_STATE,
				     "key %#x is not a window of type %d", send->key,
				     bind->type);
	if (bind->type == IB_MW_TYPE_2 && key_attr->valid)
		return srn_set_error(errinfo, -EBUSY, SRN_REASON_KEY_STATE,
				     "window %#x is still bound; invalidate it first",
				     key_attr->key);

	key_attr->key = send->key;
	key_attr->start = bind->start;
	key_attr->length = bind->length;
	key_attr->access = bind->access & SRN_REMOTE_ACCESS;
	key_attr->region_key = bind->region_key;
	key_attr->region_address = bind->region_address;
	key_attr->qpn = ctx->qpn;
	key_attr->valid = bind->length;
	return 0;
}

int srn_mw_bind(const struct srn_access_context *ctx, const struct srn_send *send,
		struct srn_error_info *errinfo)
{
	struct srn_key *window;
	int err;

	err = send->bind.type && send->bind.length ?
	      check_bound_region(ctx, &send->bind, errinfo) : 0;
	if (err)
		return err;

	window = srn_key_get(ctx, send->key, errinfo);
	if (!window)
		return -EACCES;
	write_seqlock(&window->lock);
	err = bind_window(window, ctx, send, errinfo);
	write_sequnlock(&window->lock);
	srn_key_put(window);
	return err;
}
