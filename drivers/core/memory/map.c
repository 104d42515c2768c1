// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Follows the key of an SGE through a window or indirect keys, to the region that has the pages. */
#include "compat/compat.h"
#include "memory/indirect.h"
#include "memory/signature.h"

/* One step of the way: a range, and the rights that its key must grant. */
struct srn_hop {
	struct srn_sge range;
	u32 access;
	u32 depth;		/* the keys that have been passed */
};

static int pass_window(const struct srn_key *window, const struct srn_key_attr *key_attr,
		       u32 qpn, struct srn_hop *hop, struct srn_error_info *errinfo)
{
	if (!(hop->access & SRN_REMOTE_ACCESS))
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_RIGHTS,
				     "key %#x is a window, which only peers can use",
				     hop->range.key);
	if (window->kind == SRN_KEY_WINDOW_2 && key_attr->qpn != qpn)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_DOMAIN,
				     "window %#x is bound to qp %#x", hop->range.key,
				     key_attr->qpn);

	hop->range.address += key_attr->region_address - key_attr->start;
	hop->range.key = key_attr->region_key;
	hop->access = srn_mw_region_rights(hop->access);
	hop->depth++;
	return 0;
}

/* The outermost key decides on the remote rights. The others need only allow local writes. */
static int enter_entries(const struct srn_key *key, struct srn_hop *hop,
			 struct srn_error_info *errinfo)
{
	if (hop->depth++ == SRN_MAX_INDIRECTION)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_STATE,
				     "key %#x is indirect, and lies behind %u indirect keys already",
				     hop->range.key, SRN_MAX_INDIRECTION);
	hop->access = hop->access & ~IB_ACCESS_REMOTE_READ ? IB_ACCESS_LOCAL_WRITE : 0;
	return srn_indirect_translate(key, &hop->range, errinfo);
}

static int pass_indirect(struct srn_mapped_range *map, const struct srn_key *key,
			 const struct srn_key_attr *key_attr, struct srn_hop *hop,
			 struct srn_error_info *errinfo)
{
	hop->range.address -= key_attr->start;
	if (!srn_signature_is_set(&key->layout->signature))
		return enter_entries(key, hop, errinfo);
	if (hop->depth)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_STATE,
				     "key %#x has a signature, and cannot be an entry of another key",
				     hop->range.key);
	if (hop->access & IB_ACCESS_REMOTE_ATOMIC)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_RIGHTS,
				     "key %#x has a signature, and so allows no atomic",
				     hop->range.key);
	map->has_signature = true;
	map->position = hop->range.address;
	return 0;
}

static bool is_revocable(const struct srn_key *key)
{
	if (key->layout)
		return key->layout->configurable || key->layout->remote_invalidation;
	return key->kind == SRN_KEY_FAST || srn_key_is_window(key);
}

static int map_region(struct srn_mapped_range *map, const struct srn_sg_list *sgl,
		      const struct srn_key_attr *key_attr, const struct srn_sge *range,
		      struct srn_error_info *errinfo)
{
	if (map->region->odp && sgl->no_paging)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_ODP_FORBIDDEN,
				     "key %#x is on demand, and %s", range->key, sgl->no_paging);
	map->pages = map->region->buffer.pages;
	map->odp = map->region->odp;
	map->page_shift = key_attr->page_shift;
	map->position = range->address - key_attr->start + key_attr->origin;
	return 0;
}

/* Checks the key of @hop, and either maps it or moves @hop on to the next key. */
static int take_hop(struct srn_mapped_range *map, const struct srn_sg_list *sgl,
		    struct srn_hop *hop, struct srn_error_info *errinfo)
{
	struct srn_key *key = srn_key_get(&sgl->ctx, hop->range.key, errinfo);
	struct srn_key_attr key_attr __uninitialized;
	unsigned int stamp;
	bool outermost = !hop->depth, is_region;
	int err;

	if (!key)
		return -EACCES;
	is_region = !key->layout && !srn_key_is_window(key);
	stamp = srn_key_read(key, &key_attr);
	if (is_region)
		map->region = key;
	else if (outermost)
		map->outer = key;
	if (outermost && is_revocable(key)) {
		map->revocable = key;
		map->stamp = stamp;
	}

	err = srn_key_attr_check(&key_attr, &hop->range, hop->access, errinfo);
	if (err)
		srn_record_key(key, &sgl->ctx, &hop->range, errinfo->reason);
	else if (is_region)
		return map_region(map, sgl, &key_attr, &hop->range, errinfo);
	else if (key->layout)
		err = pass_indirect(map, key, &key_attr, hop, errinfo);
	else
		err = pass_window(key, &key_attr, sgl->ctx.qpn, hop, errinfo);

	if (!is_region && !outermost)
		srn_key_put(key);
	return err;
}

static bool is_null_key(const struct srn_sg_list *sgl, const struct srn_hop *hop)
{
	return hop->range.key == SRN_NULL_KEY && !(hop->access & ~IB_ACCESS_LOCAL_WRITE) &&
	       sgl->ctx.sdev->backend->has_null_key;
}

int srn_map_range(struct srn_mapped_range *map, const struct srn_sg_list *sgl,
		  struct srn_sge range, struct srn_error_info *errinfo)
{
	struct srn_hop hop = { range, sgl->access };
	int err = unlikely(sgl->within) ? enter_entries(sgl->within, &hop, errinfo) : 0;

	while (!err && !map->region && !map->has_signature && !is_null_key(sgl, &hop))
		err = take_hop(map, sgl, &hop, errinfo);
	if (err)
		srn_unmap_range(map);
	else
		map->length = hop.range.length;
	return err;
}
