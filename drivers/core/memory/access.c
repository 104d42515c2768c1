// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/indirect_call_wrapper.h>

#include "compat/compat.h"
#include "memory/access.h"
#include "memory/odp.h"

#define SRN_MAX_FAULT_AHEAD SZ_2M

static void span_close(struct srn_span *span)
{
	if (span->region)
		srn_key_put(span->region);
	if (span->window)
		srn_key_put(span->window);
	*span = (struct srn_span) {};
}

/* Turns @range and @access into those of the region under the window. */
static int pass_window(const struct srn_span *span,
		       const struct srn_grant *grant, u32 qpn,
		       struct srn_segment *range, u32 *access,
		       struct srn_cause *cause)
{
	if (!(*access & SRN_REMOTE_ACCESS))
		return srn_blame(cause, -EACCES, SRN_REASON_KEY_RIGHTS,
				 "key %#x is a window, which only peers can use",
				 range->key);
	if (span->window->kind == SRN_KEY_WINDOW_2 && grant->qpn != qpn)
		return srn_blame(cause, -EACCES, SRN_REASON_KEY_DOMAIN,
				 "window %#x is bound to qp %#x", range->key,
				 grant->qpn);

	range->address += grant->region_address - grant->start;
	range->key = grant->region_key;
	*access = srn_mw_region_rights(*access);
	return 0;
}

/* Takes one key into @span: a window, or the region that ends the chain. */
static int hold_key(struct srn_span *span, const struct srn_accessor *who,
		    const struct srn_segment *range, u32 access,
		    struct srn_grant *grant, struct srn_cause *cause)
{
	struct srn_key *key = srn_key_get(who, range->key, cause);
	unsigned int stamp;

	if (!key)
		return -EACCES;
	if (srn_key_is_window(key) && !span->window)
		span->window = key;
	else
		span->region = key;

	stamp = srn_key_read(key, grant);
	if (key == span->window || key->kind == SRN_KEY_FAST) {
		span->revocable = key;
		span->stamp = stamp;
	}
	if (!srn_grant_check(grant, range, access, cause))
		return 0;
	srn_record_key(key, who, range, cause->reason);
	return -EACCES;
}

static int span_open(struct srn_span *span, const struct srn_buffers *buffers,
		     struct srn_segment range, struct srn_cause *cause)
{
	const struct srn_accessor *who = &buffers->who;
	u32 access = buffers->access;
	struct srn_grant grant __uninitialized;
	int err;

	span->length = range.length;
	if (range.key == SRN_NULL_KEY && !(access & SRN_REMOTE_ACCESS) &&
	    who->adapter->backend->has_null_key)
		return 0;

	err = hold_key(span, who, &range, access, &grant, cause);
	if (!err && span->window)
		err = pass_window(span, &grant, who->qpn, &range, &access, cause) ?:
		      hold_key(span, who, &range, access, &grant, cause);
	if (!err && span->region->odp && buffers->no_paging)
		err = srn_blame(cause, -EACCES, SRN_REASON_ODP_FORBIDDEN,
				"key %#x is on demand, and %s", range.key,
				buffers->no_paging);
	if (err) {
		span_close(span);
		return err;
	}

	span->pages = span->region->buffer.pages;
	span->odp = span->region->odp;
	span->page_shift = grant.page_shift;
	span->position = range.address - grant.start + grant.origin;
	return 0;
}

/* How many of the next @wanted bytes are contiguous. Pinned pages often adjoin. */
static u32 span_reach(const struct srn_span *span, u32 wanted)
{
	u64 size = BIT_ULL(span->page_shift);
	u64 reach = size - (span->position & (size - 1));
	u64 index = span->position >> span->page_shift;

	if (span->pages && !span->odp && !span->revocable)
		for (; reach < wanted && span->pages[index + 1] == span->pages[index] + size;
		     index++)
			reach += size;
	return min_t(u64, wanted, reach);
}

/* Takes up to *@length contiguous bytes, and returns their position. */
static __always_inline u64 span_take(struct srn_span *span, u32 *length)
{
	u64 position = span->position;

	*length = min(*length, span->length);
	if (span->page_shift)
		*length = span_reach(span, *length);
	/* The null key reads from the zero page. */
	if (span->region || position)
		span->position += *length;
	else
		*length = min_t(u32, *length, PAGE_SIZE);
	span->length -= *length;
	return position;
}

/* For all but on-demand regions. NULL stands for the null key. */
static void *span_data(const struct srn_span *span, u64 position)
{
	if (!span->pages)
		return (void *)(uintptr_t)position;
	return READ_ONCE(span->pages[position >> span->page_shift]) +
	       (position & (BIT_ULL(span->page_shift) - 1));
}

static __always_inline int span_check_revoked(const struct srn_span *span,
					      struct srn_cause *cause)
{
	if (!span->revocable || !read_seqretry(&span->revocable->lock, span->stamp))
		return 0;
	return srn_blame(cause, -EACCES, SRN_REASON_KEY_STATE,
			 "key %#x was invalidated or bound anew while in use",
			 READ_ONCE(span->revocable->grant.key));
}

static int next_span(struct srn_cursor *cursor)
{
	const struct srn_buffers *buffers = &cursor->buffers;
	struct srn_segment range;

	span_close(&cursor->span);

	while (cursor->offset >= buffers->segments[cursor->index].length)
		cursor->offset -= buffers->segments[cursor->index++].length;

	/* Only the bytes in use need a key, as on hardware. */
	range = buffers->segments[cursor->index];
	range.address += cursor->offset;
	range.length = min(range.length - cursor->offset, cursor->left);
	cursor->offset += range.length;
	cursor->left -= range.length;

	if (!(buffers->inline_mask & BIT_ULL(cursor->index)))
		return span_open(&cursor->span, buffers, range, cursor->cause);
	cursor->span.position = (uintptr_t)buffers->inline_data + range.address;
	cursor->span.length = range.length;
	return 0;
}

/* Makes sure that the cursor's span has bytes left. */
static __always_inline int cursor_fill(struct srn_cursor *cursor)
{
	return likely(cursor->span.length) ? 0 : next_span(cursor);
}

/* The rest of the segment is going to be needed too, so one fault takes it. */
static int note_miss(const struct srn_cursor *cursor, u64 position, bool write)
{
	const struct srn_buffers *buffers = &cursor->buffers;
	u64 length = cursor->span.position - position + cursor->span.length;

	if (!buffers->oversized)
		length += buffers->segments[cursor->index].length - cursor->offset;
	*buffers->miss = (struct srn_miss) {
		.address = position,
		.length = min_t(u64, length, SRN_MAX_FAULT_AHEAD),
		.index = cursor->span.region->handle->id,
		.write = write,
	};
	return -EAGAIN;
}

static __always_inline int copy_out(struct srn_cursor *cursor, const void *from,
				    struct srn_sink *sink, u32 length)
{
	int err = span_check_revoked(&cursor->span, cursor->cause);

	if (err)
		return err;
	srn_sink_write(sink, from ?: page_address(ZERO_PAGE(0)), length, &cursor->last_word);
	return span_check_revoked(&cursor->span, cursor->cause);
}

static int read_piece(struct srn_cursor *cursor, struct srn_sink *sink, u32 *length)
{
	struct srn_span *span = &cursor->span;
	struct folio *folio;
	const void *from;
	u64 position;
	int err;

	err = cursor_fill(cursor);
	if (err)
		return err;

	position = span_take(span, length);
	if (!sink)
		return 0;
	if (!span->odp)
		return copy_out(cursor, span_data(span, position), sink, *length);

	rcu_read_lock();
	from = srn_odp_for_reading(span->odp, position, &folio);
	rcu_read_unlock();
	if (!from)
		return note_miss(cursor, position, false);
	err = copy_out(cursor, from, sink, *length);
	folio_put(folio);
	return err;
}

static int cursor_read(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	struct srn_cursor *cursor;
	u32 piece;

	cursor = container_of(payload, struct srn_cursor, payload);
	for (; length && !cursor->error; length -= piece) {
		piece = length;
		cursor->error = read_piece(cursor, sink, &piece);
	}
	return cursor->error ? -ENODATA : 0;
}

int srn_cursor_open(struct srn_cursor *cursor, const struct srn_buffers *buffers,
		    u32 offset, u32 length, struct srn_cause *cause)
{
	*cursor = (struct srn_cursor) {
		.payload.read = cursor_read,
		.buffers = *buffers,
		.offset = offset,
		.left = length,
		.cause = cause,
	};
	if (length)
		cursor->error = cursor_fill(cursor);
	return cursor->error;
}

void srn_cursor_close(struct srn_cursor *cursor)
{
	span_close(&cursor->span);
}

int srn_memory_check(const struct srn_buffers *buffers, struct srn_cause *cause)
{
	struct srn_span span = {};
	u32 i;
	int err;

	for (i = 0; i < buffers->count; i++) {
		if (!buffers->segments[i].length ||
		    buffers->inline_mask & BIT_ULL(i))
			continue;
		err = span_open(&span, buffers, buffers->segments[i], cause);
		if (err)
			return err;
		span_close(&span);
	}
	return 0;
}

/*
 * @split is set for the last piece of a run that does not end its message. It
 * takes the start of a word that the next run is going to complete.
 */
static __always_inline int fill_piece(void *to, struct srn_payload *payload, u32 length,
				      struct srn_partial_word *split)
{
	struct srn_sink sink = { to };
	int err = INDIRECT_CALL_1(payload->read, cursor_read, payload, to ? &sink : NULL,
				  length);

	if (split)
		*split = sink.pending;
	else if (sink.pending.length && !err)
		srn_sink_flush(&sink);
	return err;
}

static __always_inline int copy_in(struct srn_cursor *cursor, u64 position,
				   struct srn_payload *payload, u32 length,
				   struct srn_partial_word *split)
{
	struct srn_odp *odp = cursor->span.odp;
	void *to;
	int err;

	if (!odp)
		return fill_piece(span_data(&cursor->span, position), payload, length, split);

	xa_lock(&odp->pages);
	to = srn_odp_for_writing(odp, position);
	err = to ? fill_piece(to, payload, length, split) : note_miss(cursor, position, true);
	xa_unlock(&odp->pages);
	return err;
}

/* Writes the next contiguous piece, and takes its length off *@left. */
static int write_piece(struct srn_cursor *cursor, struct srn_payload *payload, u32 *left,
		       struct srn_partial_word *split)
{
	struct srn_key *revocable;
	u32 length = *left;
	u64 position;
	int err;

	err = cursor_fill(cursor);
	if (err)
		return err;

	position = span_take(&cursor->span, &length);
	*left -= length;
	if (*left)
		split = NULL;
	revocable = cursor->span.revocable;
	if (!revocable)
		return copy_in(cursor, position, payload, length, split);

	read_seqlock_excl(&revocable->lock);
	err = span_check_revoked(&cursor->span, cursor->cause) ?:
	      copy_in(cursor, position, payload, length, split);
	read_sequnlock_excl(&revocable->lock);
	return err;
}

static int scatter(const struct srn_buffers *buffers, u32 offset,
		   struct srn_payload *payload, u32 length,
		   struct srn_partial_word *split, struct srn_cause *cause)
{
	struct srn_cursor cursor __uninitialized;
	int err = srn_cursor_open(&cursor, buffers, offset, length, cause);

	while (length && !err)
		err = write_piece(&cursor, payload, &length, split);
	srn_cursor_close(&cursor);
	return err;
}

/* A run's payload, behind the bytes that the run before it left unstored. */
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

int srn_memory_place(const struct srn_buffers *buffers, u32 offset,
		     const struct srn_run *run, bool last,
		     struct srn_partial_word *split, struct srn_cause *cause)
{
	struct srn_continuation joined = { { read_continuation }, *split, run->payload };
	u32 earlier = offset ? split->length : 0;
	struct srn_partial_word later = {};
	int err;

	/* The keys are checked for the earlier bytes again, since they may have changed. */
	err = scatter(buffers, offset - earlier, earlier ? &joined.payload : run->payload,
		      earlier + run->length, last ? NULL : &later, cause);
	if (!err)
		*split = later;
	return err;
}

int srn_memory_put(const struct srn_buffers *buffers, const void *data,
		   u32 length, struct srn_cause *cause)
{
	struct srn_cursor source = {
		.payload.read = cursor_read,
		.span = { .position = (uintptr_t)data, .length = length },
	};

	return scatter(buffers, 0, &source.payload, length, NULL, cause);
}

/* An atomic is a write whose payload looks at what it replaces. */
struct srn_atomic {
	struct srn_payload payload;
	const struct srn_header *request;
	u64 *original;
};

static int apply_atomic(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	struct srn_atomic *atomic = container_of(payload, struct srn_atomic, payload);
	const struct srn_header *request = atomic->request;
	void *word = sink->to;

	/* A window or an iova can shift an address that looks aligned. */
	if (!IS_ALIGNED((uintptr_t)word, sizeof(u64)))
		return -EINVAL;

	if (request->operation == SRN_FETCH_ADD)
		*atomic->original = atomic64_fetch_add(request->operand, word);
	else
		*atomic->original = atomic64_cmpxchg(word, request->compare,
						     request->operand);
	return 0;
}

int srn_memory_atomic(const struct srn_buffers *buffers,
		      const struct srn_header *request, u64 *original,
		      struct srn_cause *cause)
{
	struct srn_atomic atomic = { { apply_atomic }, request, original };
	int err = -EINVAL;

	/* A misaligned request is invalid whatever its key is. */
	if (IS_ALIGNED(request->address, sizeof(u64)))
		err = scatter(buffers, 0, &atomic.payload, sizeof(u64), NULL, cause);
	if (err != -EINVAL)
		return err;
	return srn_blame(cause, err, SRN_REASON_ATOMIC_MISALIGNED,
			 "address %#llx under key %#x is not aligned to 8 bytes",
			 srn_public_address(request->address), request->key);
}
