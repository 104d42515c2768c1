// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/indirect_call_wrapper.h>
#include <linux/xxhash.h>

#include "compat/compat.h"
#include "memory/access.h"
#include "memory/odp.h"
#include "memory/signature.h"
#include "memory/umem.h"

#define SRN_MAX_FAULT_AHEAD SZ_2M
/* A card writes this many aligned bytes in one piece, even with relaxed ordering. */
#define SRN_PCIE_UNIT 64

/* Returns how many of the next @wanted bytes are contiguous. Pinned pages are often adjacent. */
static u32 contiguous_length(const struct srn_mapped_range *map, u32 wanted)
{
	u64 size = BIT_ULL(map->page_shift);
	u64 reach = size - (map->position & (size - 1));
	u64 index = map->position >> map->page_shift;

	if (map->pages && !map->odp && !map->revocable)
		for (; reach < wanted && map->pages[index + 1] == map->pages[index] + size;
		     index++)
			reach += size;
	return min_t(u64, wanted, reach);
}

/* Takes up to *@length contiguous bytes, and returns their position. */
static __always_inline u64 take_from_range(struct srn_mapped_range *map, u32 *length)
{
	u64 position = map->position;

	*length = min(*length, map->length);
	if (map->page_shift)
		*length = contiguous_length(map, *length);
	/* The null key reads from the zero page, so it yields at most a page at a time. */
	if (map->region || position)
		map->position += *length;
	else
		*length = min_t(u32, *length, PAGE_SIZE);
	map->length -= *length;
	return position;
}

/* Returns the address of @position, or NULL for the null key. Not for on-demand regions. */
static void *range_data(const struct srn_mapped_range *map, u64 position)
{
	if (!map->pages)
		return (void *)(uintptr_t)position;
	return READ_ONCE(map->pages[position >> map->page_shift]) +
	       (position & (BIT_ULL(map->page_shift) - 1));
}

static __always_inline int check_revoked(const struct srn_mapped_range *map,
					 struct srn_error_info *errinfo)
{
	if (!map->revocable || !read_seqretry(&map->revocable->lock, map->stamp))
		return 0;
	return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_STATE,
			     "key %#x was invalidated or bound anew while in use",
			     READ_ONCE(map->revocable->attr.key));
}

static int map_next_sge(struct srn_sg_iter *iter)
{
	const struct srn_sg_list *sgl = &iter->sgl;
	struct srn_sge range;

	srn_unmap_range(&iter->map);

	while (iter->offset >= sgl->sges[iter->index].length)
		iter->offset -= sgl->sges[iter->index++].length;

	/* As on hardware, the key has to cover only the bytes that are accessed. */
	range = sgl->sges[iter->index];
	range.address += iter->offset;
	range.length = min(range.length - iter->offset, iter->left);
	if (sgl->inline_mask & BIT_ULL(iter->index)) {
		iter->map.position = (uintptr_t)sgl->inline_data + range.address;
		iter->map.length = range.length;
	} else if (srn_map_range(&iter->map, sgl, range, iter->errinfo)) {
		return -EACCES;
	}
	iter->offset += iter->map.length;
	iter->left -= iter->map.length;
	return 0;
}

/* Makes sure that the iterator's mapped range has bytes left. */
static __always_inline int sg_iter_fill(struct srn_sg_iter *iter)
{
	return likely(iter->map.length) ? 0 : map_next_sge(iter);
}

/*
 * The rest of the SGE will be needed too, so a single page fault asks for all of
 * it, unless an indirect key may lead the rest elsewhere.
 */
static int note_page_fault(const struct srn_sg_iter *iter, u64 position, bool write)
{
	const struct srn_sg_list *sgl = &iter->sgl;
	u64 length = iter->map.position - position + iter->map.length;

	if (!sgl->oversized && !sgl->within && !(iter->map.outer && iter->map.outer->layout))
		length += sgl->sges[iter->index].length - iter->offset;
	*sgl->page_fault = (struct srn_page_fault) {
		.address = position,
		.length = min_t(u64, length, SRN_MAX_FAULT_AHEAD),
		.index = iter->map.region->ref->id,
		.write = write,
	};
	return -EAGAIN;
}

static __always_inline int copy_out(struct srn_sg_iter *iter, const void *from,
				    struct srn_sink *sink, u32 length)
{
	int err = check_revoked(&iter->map, iter->errinfo);

	if (err)
		return err;
	srn_sink_write(sink, from ?: page_address(ZERO_PAGE(0)), length, &iter->last_word);
	return check_revoked(&iter->map, iter->errinfo);
}

static int read_piece(struct srn_sg_iter *iter, struct srn_sink *sink, u32 *length)
{
	struct srn_mapped_range *map = &iter->map;
	struct folio *folio;
	const void *from;
	u64 position;
	int err;

	err = sg_iter_fill(iter);
	if (err)
		return err;
	if (unlikely(map->has_signature))
		return srn_signature_read(iter, sink, length) ?: check_revoked(map, iter->errinfo);

	position = take_from_range(map, length);
	if (!sink)
		return 0;
	if (!map->odp)
		return copy_out(iter, range_data(map, position), sink, *length);

	rcu_read_lock();
	from = srn_odp_for_reading(map->odp, position, &folio);
	rcu_read_unlock();
	if (!from)
		return note_page_fault(iter, position, false);
	err = copy_out(iter, from, sink, *length);
	folio_put(folio);
	return err;
}

static int sg_iter_read(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	struct srn_sg_iter *iter;
	u32 piece;

	iter = container_of(payload, struct srn_sg_iter, payload);
	for (; length && !iter->error; length -= piece) {
		piece = length;
		iter->error = read_piece(iter, sink, &piece);
	}
	return iter->error ? -ENODATA : 0;
}

int srn_sg_iter_start(struct srn_sg_iter *iter, const struct srn_sg_list *sgl,
		      u32 offset, u32 length, struct srn_error_info *errinfo)
{
	*iter = (struct srn_sg_iter) {
		.payload.read = sg_iter_read,
		.sgl = *sgl,
		.offset = offset,
		.left = length,
		.errinfo = errinfo,
	};
	if (length)
		iter->error = sg_iter_fill(iter);
	return iter->error;
}

void srn_sg_iter_stop(struct srn_sg_iter *iter)
{
	srn_unmap_range(&iter->map);
}

int srn_memory_check(const struct srn_sg_list *sgl, struct srn_error_info *errinfo)
{
	struct srn_mapped_range map = {};
	u32 i;
	int err;

	for (i = 0; i < sgl->count; i++) {
		if (!sgl->sges[i].length || sgl->inline_mask & BIT_ULL(i))
			continue;
		err = srn_map_range(&map, sgl, sgl->sges[i], errinfo);
		if (err)
			return err;
		srn_unmap_range(&map);
	}
	return 0;
}

static bool is_process_address(const struct srn_mapped_range *map)
{
	const struct srn_key *region = map->region;

	/* The provider skips the null key. */
	if (!region || map->outer)
		return !map->outer;
	return (region->odp || region->buffer.umem->pinned) &&
	       region->attr.start == region->address;
}

int srn_memory_check_addresses(const struct srn_sg_list *sgl, u32 length,
			       const struct srn_sge **foreign, struct srn_error_info *errinfo)
{
	struct srn_sg_iter iter __uninitialized;
	int err = srn_sg_iter_start(&iter, sgl, 0, length, errinfo);

	*foreign = NULL;
	while (!err && length) {
		if (!is_process_address(&iter.map))
			*foreign = &sgl->sges[iter.index];
		length -= iter.map.length;
		if (length)
			err = map_next_sge(&iter);
	}
	srn_sg_iter_stop(&iter);
	return err;
}

static int hash_piece(struct srn_sg_iter *iter, u32 *length, u64 *hash)
{
	struct srn_mapped_range *map = &iter->map;
	struct folio *folio = NULL;
	const void *from;
	u64 position;
	int err;

	err = sg_iter_fill(iter);
	if (err || map->has_signature)
		return -EACCES;

	position = take_from_range(map, length);
	rcu_read_lock();
	from = map->odp ? srn_odp_for_reading(map->odp, position, &folio) :
			  range_data(map, position);
	rcu_read_unlock();
	if (!from)
		return -EAGAIN;
	*hash = xxh64(from, *length, *hash);
	if (folio)
		folio_put(folio);
	return 0;
}

bool srn_memory_hash(const struct srn_sg_list *sgl, u32 offset, u32 length, u64 *hash)
{
	struct srn_error_info errinfo __uninitialized;
	struct srn_sg_iter iter __uninitialized;
	int err = srn_sg_iter_start(&iter, sgl, offset, length, &errinfo);
	u32 piece;

	for (; length && !err; length -= piece) {
		piece = length;
		err = hash_piece(&iter, &piece, hash);
	}
	srn_sg_iter_stop(&iter);
	return !err;
}

/*
 * @split is set for the last piece of a burst that does not end its message. It
 * receives the start of a word that the next burst will complete.
 */
static __always_inline int fill_piece(void *to, struct srn_payload *payload, u32 length,
				      struct srn_partial_word *split)
{
	struct srn_sink sink = { to };
	int err = INDIRECT_CALL_1(payload->read, sg_iter_read, payload, to ? &sink : NULL,
				  length);

	if (split)
		*split = sink.pending;
	else if (sink.pending.length && !err)
		srn_sink_flush(&sink);
	return err;
}

static __always_inline int copy_in(struct srn_sg_iter *iter, u64 position,
				   struct srn_payload *payload, u32 length,
				   struct srn_partial_word *split)
{
	struct srn_odp *odp = iter->map.odp;
	void *to;
	int err;

	if (!odp)
		return fill_piece(range_data(&iter->map, position), payload, length, split);

	xa_lock(&odp->pages);
	to = srn_odp_for_writing(odp, position);
	err = to ? fill_piece(to, payload, length, split) : note_page_fault(iter, position, true);
	xa_unlock(&odp->pages);
	return err;
}

/* Writes the next contiguous piece, and subtracts its length from *@left. */
static __always_inline int write_mapped(struct srn_sg_iter *iter, struct srn_payload *payload,
					u32 *left, struct srn_partial_word *split)
{
	u32 length = *left;
	u64 position;
	int err;

	if (unlikely(iter->map.has_signature)) {
		err = srn_signature_write(iter, payload, &length);
		*left -= length;
		return err;
	}
	position = take_from_range(&iter->map, &length);
	*left -= length;
	return copy_in(iter, position, payload, length, *left ? NULL : split);
}

static int write_piece(struct srn_sg_iter *iter, struct srn_payload *payload, u32 *left,
		       struct srn_partial_word *split)
{
	struct srn_key *revocable;
	int err;

	err = sg_iter_fill(iter);
	if (err)
		return err;
	revocable = iter->map.revocable;
	if (!revocable)
		return write_mapped(iter, payload, left, split);

	read_seqlock_excl(&revocable->lock);
	err = check_revoked(&iter->map, iter->errinfo) ?: write_mapped(iter, payload, left, split);
	read_sequnlock_excl(&revocable->lock);
	return err;
}

/*
 * Returns how many of a burst's @length bytes to hold back. They end at a unit's
 * boundary before the burst ends, unless they are the @whole message.
 */
static u32 length_to_hold(const struct srn_mapped_range *map, u32 length, bool whole)
{
	u32 reach = contiguous_length(map, min_t(u32, map->length,
						 sizeof_field(struct srn_held_bytes, data)));
	u64 end = round_down(map->position + min(reach, length - 1), SRN_PCIE_UNIT);

	if (end > map->position)
		return end - map->position;
	return whole && reach == length ? length : 0;
}

/* If the region has relaxed ordering, diverts the first bytes, and subtracts them from *@left. */
static int hold_first_piece(struct srn_sg_iter *iter, struct srn_payload *payload, u32 *left,
			    bool whole)
{
	struct srn_held_bytes *held = iter->sgl.hold;
	struct srn_mapped_range *map = &iter->map;
	int err;

	if (!map->region || map->odp || map->revocable ||
	    !(map->region->attr.access & IB_ACCESS_RELAXED_ORDERING))
		return 0;
	held->length = length_to_hold(map, *left, whole);
	if (!held->length)
		return 0;

	held->to = range_data(map, take_from_range(map, &held->length));
	*left -= held->length;
	err = srn_payload_copy(payload, held->data, held->length);
	if (!err)
		held->region = srn_ref_dup(map->region->ref);
	return err;
}

void srn_memory_release(struct srn_held_bytes *held)
{
	struct srn_sink sink = { held->to };

	if (!held->region)
		return;
	srn_sink_write_stable(&sink, held->data, held->length);
	srn_sink_flush(&sink);
	srn_key_put(held->region);
	held->region = NULL;
}

static int scatter(const struct srn_sg_list *sgl, u32 offset,
		   struct srn_payload *payload, u32 length,
		   struct srn_partial_word *split, struct srn_error_info *errinfo)
{
	struct srn_sg_iter iter __uninitialized;
	int err = srn_sg_iter_start(&iter, sgl, offset, length, errinfo);

	if (unlikely(sgl->hold) && length && !err)
		err = hold_first_piece(&iter, payload, &length, !split);
	while (length && !err)
		err = write_piece(&iter, payload, &length, split);
	srn_sg_iter_stop(&iter);
	return err;
}

/* A burst's payload, preceded by the bytes that the previous burst left unstored. */
struct srn_continuation {
	struct srn_payload payload;
	struct srn_partial_word start;
	struct srn_payload *rest;
};

static int read_continuation(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	struct srn_continuation *joined = container_of(payload, struct srn_continuation,
						       payload);
	u32 own = min(length, joined->start.length);
	__le64 bytes = cpu_to_le64(joined->start.bits);

	if (sink)
		srn_sink_write_stable(sink, &bytes, own);
	joined->start.bits >>= 8 * own;
	joined->start.length -= own;
	return joined->rest->read(joined->rest, sink, length - own);
}

int srn_memory_place(const struct srn_sg_list *sgl, u32 offset,
		     const struct srn_burst *burst, bool last,
		     struct srn_partial_word *split, struct srn_error_info *errinfo)
{
	struct srn_continuation joined = { { read_continuation }, *split, burst->payload };
	u32 earlier = offset ? split->length : 0;
	struct srn_partial_word later = {};
	int err;

	/* The earlier bytes go through the key check again, since a key may have changed. */
	err = scatter(sgl, offset - earlier, earlier ? &joined.payload : burst->payload,
		      earlier + burst->length, last ? NULL : &later, errinfo);
	if (!err)
		*split = later;
	return err;
}

int srn_memory_put(const struct srn_sg_list *sgl, const void *data,
		   u32 length, struct srn_error_info *errinfo)
{
	struct srn_sg_iter source = {
		.payload.read = sg_iter_read,
		.map = { .position = (uintptr_t)data, .length = length },
	};

	return scatter(sgl, 0, &source.payload, length, NULL, errinfo);
}

int srn_memory_scatter(const struct srn_sg_list *sgl, struct srn_payload *payload, u32 length,
		       struct srn_error_info *errinfo)
{
	return scatter(sgl, 0, payload, length, NULL, errinfo);
}
