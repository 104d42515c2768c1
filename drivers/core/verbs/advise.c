// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* ibv_advise_mr(): faulting an on-demand region's pages in ahead of their use. */
#include "memory/odp.h"
#include "verbs/verbs.h"

static int fault_in(struct srn_key *key, const struct srn_segment *range,
		    enum srn_odp_need need, bool must, struct srn_cause *cause)
{
	struct srn_grant grant;
	u64 address;
	s64 covered;

	srn_key_read(key, &grant);
	if (srn_key_is_window(key))
		return srn_blame(cause, -EINVAL, SRN_REASON_VERB_INVALID,
				 "key %#x is a window", range->key);
	if (!key->odp)
		return srn_blame(cause, -ENOENT, SRN_REASON_KEY_STATE,
				 "key %#x is not on demand", range->key);
	if (srn_grant_check(&grant, range,
			    need == SRN_ODP_WRITE ? IB_ACCESS_LOCAL_WRITE : 0, cause))
		return cause->reason == SRN_REASON_KEY_UNKNOWN ? -ENOENT :
		       cause->reason == SRN_REASON_KEY_RIGHTS ? -EPERM : -EFAULT;
	if (!range->length)
		return 0;

	address = range->address - grant.start + grant.origin;
	covered = srn_odp_fault(key->odp, address, range->length, need,
				SRN_ODP_PREFETCHES);
	if (!must || covered == range->length)
		return 0;
	return srn_blame(cause, -EFAULT, SRN_REASON_ODP_UNMAPPED,
			 "key %#x: the page at %#llx cannot be faulted in",
			 range->key, address + max(covered, 0LL));
}

static int advise(const struct srn_accessor *who, const struct ib_sge *sge,
		  enum srn_odp_need need, bool must, struct srn_cause *cause)
{
	struct srn_segment range = { sge->addr, sge->length, sge->lkey };
	struct srn_key *key = srn_key_get(who, range.key, cause);
	int err;

	if (!key)
		return cause->reason == SRN_REASON_KEY_DOMAIN ? -EPERM : -ENOENT;
	err = fault_in(key, &range, need, must, cause);
	srn_key_put(key);
	return err;
}

/*
 * The caller's thread does the work either way, so it is charged for it and
 * can be killed. Without the flush flag, a page that fails is no error.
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
	struct srn_accessor who = {
		.adapter = to_srn_adapter(ibpd->device),
		.domain = srn_pd_of(ibpd)->domain,
	};
	struct srn_cause cause;
	int err = 0;
	u32 i;

	if (advice >= ARRAY_SIZE(needs))
		err = srn_blame(&cause, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				"advice %u is not offered", advice);
	for (i = 0; i < count && !err; i++)
		err = advise(&who, &list[i], needs[advice],
			     flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH, &cause);
	return err ? srn_refuse(ibpd->device, "advise_mr", &cause, err) : 0;
}
