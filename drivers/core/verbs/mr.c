// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_umem.h>

#include "diag/counters.h"
#include "verbs/buffer.h"
#include "verbs/context.h"
#include "verbs/mr.h"
#include "verbs/odp.h"
#include "verbs/pd.h"

/* What a program asks to have registered. */
struct srn_region {
	u64 address;
	u64 length;
	u64 iova;
	int access;
};

/* Of the two ways to reach its pages, a region uses one. */
struct srn_backing {
	struct srn_buffer buffer;
	struct srn_odp *odp;
};

static void release_backing(struct srn_buffer *buffer, struct srn_odp *odp)
{
	srn_odp_destroy(odp);
	srn_buffer_unpin(buffer);
}

static void count_in_pd(const struct srn_mr *mr, struct ib_pd *ibpd, int change)
{
	if (mr->key.odp)
		atomic_add(change, &to_srn_pd(ibpd)->odp_regions);
}

struct ib_mr *srn_mr_finish(struct srn_mr *mr, struct ib_pd *ibpd,
			    enum srn_key_kind kind, struct srn_call *call, int err)
{
	err = err ?: srn_key_add(&mr->key, ibpd, kind, call);
	if (err) {
		if (mr)
			release_backing(&mr->key.buffer, mr->key.odp);
		kfree(mr);
		return ERR_PTR(srn_call_end(ibpd->device, "reg_mr", call, err));
	}
	mr->ibmr.lkey = mr->key.grant.key;
	mr->ibmr.rkey = mr->key.grant.key;
	count_in_pd(mr, ibpd, 1);
	srn_handle_open(mr->key.handle);
	return &mr->ibmr;
}

int srn_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct srn_mr *mr = to_srn_mr(ibmr);

	srn_key_remove(&mr->key, ibmr->device);
	count_in_pd(mr, ibmr->pd, -1);
	release_backing(&mr->key.buffer, mr->key.odp);
	kfree(mr);
	return 0;
}

static bool is_implicit(const struct srn_region *region)
{
	return region->access & IB_ACCESS_ON_DEMAND && !region->address &&
	       region->length == U64_MAX;
}

static int check_region(const struct srn_region *region, struct srn_call *call)
{
	if (!is_implicit(region))
		return srn_check_limit(&call->cause, "the length", region->length,
				       call->caps->max_mr_size);
	if (!(call->caps->features & SRN_FEATURE_ODP_IMPLICIT))
		return srn_blame(&call->cause, -EOPNOTSUPP,
				 SRN_REASON_VERB_UNSUPPORTED,
				 "implicit on-demand regions are not offered");
	if (region->iova)
		return srn_blame(&call->cause, -EINVAL, SRN_REASON_VERB_INVALID,
				 "an implicit region's iova is %#llx, not 0",
				 region->iova);
	return 0;
}

/* The RDMA core refuses IB_ACCESS_ON_DEMAND if the adapter does not offer it. */
static int make_backing(struct srn_backing *backing,
			const struct srn_region *region, struct srn_call *call)
{
	struct srn_odp *odp;
	int err = check_region(region, call);

	if (err)
		return err;
	if (!(region->access & IB_ACCESS_ON_DEMAND))
		return srn_buffer_pin_access(&backing->buffer, call, "region",
					     region->address, region->length,
					     region->access);

	odp = srn_odp_create(call, region->address,
			     is_implicit(region) ? TASK_SIZE_MAX : region->length);
	if (IS_ERR(odp))
		return PTR_ERR(odp);
	backing->odp = odp;
	return 0;
}

static void swap_backing(struct srn_mr *mr, struct srn_backing *backing)
{
	swap(mr->key.buffer, backing->buffer);
	swap(mr->key.odp, backing->odp);
}

static void grant_region(struct srn_mr *mr, const struct srn_region *region)
{
	struct srn_grant *grant = &mr->key.grant;

	mr->address = region->address;
	mr->ibmr.iova = region->iova;
	mr->ibmr.length = region->length;
	grant->start = region->access & IB_ZERO_BASED ? 0 : region->iova;
	grant->length = region->length;
	grant->access = region->access;
	grant->origin = mr->key.odp ? region->address : mr->key.buffer.offset;
	grant->page_shift = PAGE_SHIFT;
	grant->valid = true;
}

struct ib_mr *srn_reg_user_mr(struct ib_pd *ibpd, u64 address, u64 length,
			      u64 iova, int access, struct ib_udata *udata)
{
	struct srn_region region = { address, length, iova, access };
	struct srn_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	struct srn_backing backing = {};
	struct srn_call call;
	int err;

	srn_call_begin(&call, ibpd->device, udata);
	if (!mr)
		err = srn_no_memory(&call.cause);
	else if (!call.context)
		err = srn_blame(&call.cause, -EOPNOTSUPP,
				SRN_REASON_VERB_UNSUPPORTED,
				"kernel consumers cannot register user memory");
	else
		err = srn_inject_verb(&call, SRN_ON_REG_MR, NULL) ?:
		      make_backing(&backing, &region, &call);
	if (!err) {
		swap_backing(mr, &backing);
		grant_region(mr, &region);
	}
	return srn_mr_finish(mr, ibpd, SRN_KEY_USER, &call, err);
}

static bool backing_serves(const struct srn_mr *mr, int access)
{
	if (access & IB_ACCESS_ON_DEMAND)
		return mr->key.odp;
	return !mr->key.odp &&
	       (mr->key.buffer.umem->writable || !ib_access_writable(access));
}

/* The region keeps its key, and is unchanged if this fails. */
struct ib_mr *srn_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address,
				u64 length, u64 iova, int access,
				struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct srn_mr *mr = to_srn_mr(ibmr);
	struct srn_region region = { mr->address, ibmr->length, ibmr->iova };
	struct srn_backing backing = {};
	struct srn_call call;
	bool replace;
	int err;

	if (flags & IB_MR_REREG_TRANS)
		region = (struct srn_region) { address, length, iova };
	region.access = flags & IB_MR_REREG_ACCESS ? access : mr->key.grant.access;
	replace = flags & IB_MR_REREG_TRANS || !backing_serves(mr, region.access);

	srn_call_begin(&call, ibmr->device, udata);
	err = srn_inject_verb(&call, SRN_ON_REREG_MR, NULL);
	if (!err && replace)
		err = make_backing(&backing, &region, &call);
	if (err)
		return ERR_PTR(srn_call_end(ibmr->device, "rereg_mr", &call, err));

	srn_handle_close(mr->key.handle);
	count_in_pd(mr, ibmr->pd, -1);
	if (replace)
		swap_backing(mr, &backing);
	/* Without IB_MR_REREG_PD, this is the PD that it has. */
	mr->key.grant.domain = srn_domain_of(ibpd);
	grant_region(mr, &region);
	count_in_pd(mr, ibpd, 1);
	srn_handle_open(mr->key.handle);

	release_backing(&backing.buffer, backing.odp);
	return NULL;
}

static int put_odp_counters(struct sk_buff *msg, const struct srn_odp *odp)
{
	struct nlattr *table = nla_nest_start(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	int i, err = table ? 0 : -EMSGSIZE;

	for (i = 0; i < SRN_ODP_COUNTERS && !err; i++)
		err = rdma_nl_stat_hwcounter_entry(msg,
						   srn_counter_name(SRN_FIRST_ODP_COUNTER + i),
						   atomic64_read(&odp->counts[i]));
	if (err)
		nla_nest_cancel(msg, table);
	else
		nla_nest_end(msg, table);
	return err;
}

/* What "rdma statistic show mr" prints. */
int srn_fill_mr_stats(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct srn_key *key = &to_srn_mr(ibmr)->key;
	int err;

	/* A rereg may be replacing the table. */
	if (!srn_handle_get(key->handle))
		return 0;
	err = key->odp ? put_odp_counters(msg, key->odp) : 0;
	srn_key_put(key);
	return err;
}
