// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions: registration of application memory, and fast registration. */
#include <rdma/ib_umem.h>

#include "inject/rule.h"
#include "memory/key.h"
#include "memory/odp.h"
#include "memory/umem.h"

/* The pages behind a region: either a pinned buffer or an on-demand page table. */
struct srn_backing {
	struct srn_buffer buffer;
	struct srn_odp *odp;
};

static void release_backing(struct srn_backing *backing)
{
	srn_odp_destroy(backing->odp);
	srn_buffer_release(&backing->buffer);
}

static bool is_implicit(const struct srn_region *region)
{
	return region->access & IB_ACCESS_ON_DEMAND && !region->address &&
	       region->length == U64_MAX;
}

static int check_region(const struct srn_region *region, struct srn_call *call)
{
	if (!is_implicit(region))
		return srn_check_limit(&call->errinfo, "the length", region->length,
				       call->caps->max_mr_size);
	if (!(call->caps->features & SRN_FEATURE_ODP_IMPLICIT))
		return srn_set_error(&call->errinfo, -EOPNOTSUPP,
				     SRN_REASON_VERB_UNSUPPORTED,
				     "implicit on-demand regions are not offered");
	if (region->iova)
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "an implicit region's iova is %#llx, not 0",
				     region->iova);
	return 0;
}

/* The RDMA core refuses IB_ACCESS_ON_DEMAND if the device does not offer it. */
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

/*
 * Moves the key to @pd and, unless @backing is NULL, swaps the key's pages with
 * @backing. Here and in set_region_attr(), the key must be unpublished.
 */
static void move_key(struct srn_key *key, struct srn_pd *pd, struct srn_backing *backing)
{
	atomic_sub(!!key->odp, &key->pd->odp_regions);
	atomic_inc(&pd->users);
	atomic_dec(&key->pd->users);
	key->pd = pd;
	key->attr.pd_id = pd->pd_id;
	if (backing) {
		swap(key->buffer, backing->buffer);
		swap(key->odp, backing->odp);
	}
	atomic_add(!!key->odp, &pd->odp_regions);
}

static void set_region_attr(struct srn_key *key, const struct srn_region *region)
{
	struct srn_key_attr *key_attr = &key->attr;

	key->address = region->address;
	key_attr->start = region->access & IB_ZERO_BASED ? 0 : region->iova;
	key_attr->length = region->length;
	key_attr->access = region->access;
	key_attr->origin = key->odp ? region->address : key->buffer.offset;
	key_attr->page_shift = PAGE_SHIFT;
	key_attr->valid = true;
}

/* Consumes @backing. */
static struct srn_key *publish_region(struct srn_call *call, struct srn_pd *pd,
				      const struct srn_region *region, struct srn_backing *backing)
{
	struct srn_key *key = srn_key_create(call, pd, SRN_KEY_USER);

	if (IS_ERR(key)) {
		release_backing(backing);
		return key;
	}
	move_key(key, pd, backing);
	set_region_attr(key, region);
	srn_ref_publish(key->ref);
	return key;
}

struct srn_key *srn_key_create_region(struct srn_call *call, struct srn_pd *pd,
				      const struct srn_region *region)
{
	struct srn_backing backing = {};
	int err = srn_inject_verb(call, SRN_ON_REG_MR, 0) ?: make_backing(&backing, region, call);

	return err ? ERR_PTR(err) : publish_region(call, pd, region, &backing);
}
EXPORT_SYMBOL_GPL(srn_key_create_region);

struct srn_key *srn_key_import_dmabuf(struct srn_call *call, struct srn_pd *pd, int fd,
				      const struct srn_region *region)
{
	struct srn_backing backing = {};
	int err;

	err = srn_inject_verb(call, SRN_ON_REG_MR, 0) ?:
	      srn_check_limit(&call->errinfo, "the length", region->length,
			      call->caps->max_mr_size) ?:
	      srn_buffer_import(&backing.buffer, call, fd, region->address, region->length,
				region->access);
	return err ? ERR_PTR(err) : publish_region(call, pd, region, &backing);
}

static bool backing_serves(const struct srn_key *key, int access)
{
	if (access & IB_ACCESS_ON_DEMAND)
		return key->odp;
	return !key->odp &&
	       (srn_umem_is_writable(key->buffer.umem) || !ib_access_writable(access));
}

int srn_key_modify_region(struct srn_key *key, struct srn_call *call, struct srn_pd *pd,
			  const struct srn_region *region, bool remap)
{
	int err = srn_inject_verb(call, SRN_ON_REREG_MR, 0);
	struct srn_backing backing = {};

	if (key->buffer.umem && key->buffer.umem->dmabuf)
		return srn_set_error(&call->errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				     "the region of a dma-buf cannot be registered again");
	remap = remap || !backing_serves(key, region->access);
	if (!err && remap)
		err = make_backing(&backing, region, call);
	if (err)
		return err;

	srn_ref_unpublish(key->ref);
	move_key(key, pd, remap ? &backing : NULL);
	set_region_attr(key, region);
	srn_ref_publish(key->ref);

	release_backing(&backing);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_key_modify_region);

struct srn_key *srn_key_create_page_list(struct srn_call *call, struct srn_pd *pd,
					 enum srn_key_kind kind, u32 pages)
{
	struct srn_key *key = srn_key_create(call, pd, kind);
	int err;

	if (IS_ERR(key))
		return key;
	err = srn_buffer_alloc_list(&key->buffer, call, pages);
	if (!err)
		return key;
	srn_key_destroy(key);
	return ERR_PTR(err);
}

static int fast_register(struct srn_key *key, const struct srn_send *send,
			 struct srn_error_info *errinfo)
{
	lockdep_assert_held(&key->lock.lock);
	if (key->kind != SRN_KEY_FAST || !send->fast_reg.page_size)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_KEY_STATE,
				     "key %#x has no page list to register",
				     send->key);

	key->attr.page_shift = ilog2(send->fast_reg.page_size);
	key->attr.origin = send->fast_reg.start & (send->fast_reg.page_size - 1);
	key->attr.key = send->key;
	key->attr.start = send->fast_reg.start;
	key->attr.length = send->fast_reg.length;
	key->attr.access = send->fast_reg.access;
	key->attr.valid = true;
	return 0;
}

int srn_mr_fast_register(const struct srn_access_context *ctx,
			 const struct srn_send *send, struct srn_error_info *errinfo)
{
	struct srn_key *key = srn_key_get(ctx, send->key, errinfo);
	int err;

	if (!key)
		return -EACCES;
	write_seqlock(&key->lock);
	err = fast_register(key, send, errinfo);
	write_sequnlock(&key->lock);
	srn_key_put(key);
	return err;
}
