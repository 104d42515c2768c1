// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* ibv_advise_mr(): faulting an on-demand region's pages in ahead of their use. */
#include "memory/odp.h"
#include "verbs/verbs.h"

static int fault_in(struct srn_key *key, const struct srn_sge *range,
		    enum srn_odp_need need, bool must, struct srn_error_info *errinfo)
{
	struct srn_key_attr key_attr;
	u64 address;
	s64 covered;

	srn_key_read(key, &key_attr);
	if (srn_key_is_window(key) || key->layout)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "key %#x is %s", range->key,
				     key->layout ? "indirect" : "a window");
	if (!key->odp)
		return srn_set_error(errinfo, -ENOENT, SRN_REASON_KEY_STATE,
				     "key %#x is not on demand", range->key);
	if (srn_key_attr_check(&key_attr, range,
			       need == SRN_ODP_WRITE ? IB_ACCESS_LOCAL_WRITE : 0, errinfo))
		return errinfo->reason == SRN_REASON_KEY_UNKNOWN ? -ENOENT :
		       errinfo->reason == SRN_REASON_KEY_RIGHTS ? -EPERM : -EFAULT;
	if (!range->length)
		return 0;

	address = range->address - key_attr.start + key_attr.origin;
	covered = srn_odp_map_pages(key->odp, address, range->length, need,
				    SRN_ODP_PREFETCHES);
	if (!must || covered == range->length)
		return 0;
	return srn_set_error(errinfo, -EFAULT, SRN_REASON_ODP_UNMAPPED,
			     "key %#x: the page at %#llx cannot be faulted in",
			     range->key, address + max(covered, 0LL));
}

static int advise(const struct srn_access_context *ctx, const struct ib_sge *sge,
		  enum srn_odp_need need, bool must, struct srn_error_info *errinfo)
{
	struct srn_sge range = { sge->addr, sge->length, sge->lkey };
	struct srn_key *key = srn_key_get(ctx, range.key, errinfo);
	int err;

	if (!key)
		return errinfo->reason == SRN_REASON_KEY_DOMAIN ? -EPERM : -ENOENT;
	err = fault_in(key, &range, need, must, errinfo);
	srn_key_put(key);
	return err;
}

/*
 * The calling thread does the work even without the flush flag, so that it is
 * charged for the work and can be killed. Without that flag, a page that cannot
 * be faulted in is not an error.
 */
int srn_advise_mr(struct ib_pd *ibpd, enum ib_uverbs_advise_mr_advice advice,
		  u32 flags, struct ib_sge *list, u32 count,
		  struct uverbs_attr_bundle *attrs)
{
	static const u8 needs[] = {
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH] = SRN_ODP_READ,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE] = SRN_ODP_WRITE,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT] = SRN_ODP_PRESENT,
	};
	struct srn_access_context ctx = {
		.sdev = to_srn_device(ibpd->device),
		.pd_id = srn_pd_of(ibpd)->pd_id,
	};
	struct srn_error_info errinfo;
	int err = 0;
	u32 i;

	if (advice >= ARRAY_SIZE(needs))
		err = srn_set_error(&errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				    "advice %u is not offered", advice);
	for (i = 0; i < count && !err; i++)
		err = advise(&ctx, &list[i], needs[advice],
			     flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH, &errinfo);
	return err ? srn_refuse(ibpd->device, "advise_mr", &errinfo, err) : 0;
}
