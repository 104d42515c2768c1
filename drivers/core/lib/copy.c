// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <asm/barrier.h>
#include <linux/compiler.h>
#include <linux/kernel.h>

#include "lib/copy.h"

#define WORD 8U
#define LINE 64U

/* The compiler may neither split nor merge these accesses. */
static __always_inline u64 load_word(const u8 *from)
{
	return le64_to_cpu(READ_ONCE(*(const __le64 *)from));
}

static __always_inline void store_word(u8 *to, u64 bits)
{
	WRITE_ONCE(*(__le64 *)to, cpu_to_le64(bits));
}

static u32 offset_in_word(const u8 *address)
{
	return (uintptr_t)address % WORD;
}

/* Stores up to a word in the largest aligned pieces, each ordered after all earlier stores. */
static void store_in_order(u8 *to, u64 bits, u32 length)
{
	while (length) {
		u32 size = WORD;

		while (size > length || (uintptr_t)to & (size - 1))
			size /= 2;
		/* This may be the piece that the application polls. */
		smp_wmb();
		if (size == WORD)
			return store_word(to, bits);
		if (size == sizeof(__le32))
			WRITE_ONCE(*(__le32 *)to, cpu_to_le32(bits));
		else if (size == sizeof(__le16))
			WRITE_ONCE(*(__le16 *)to, cpu_to_le16(bits));
		else
			WRITE_ONCE(*to, bits);
		bits >>= 8 * size;
		to += size;
		length -= size;
	}
}

/* Appends the lowest @length bytes of @bits, whose other bytes are zero. */
static void append_bits(struct srn_sink *sink, u64 bits, u32 length)
{
	struct srn_partial_word *pending = &sink->pending;
	u32 room = WORD - offset_in_word(sink->to);

	pending->bits |= bits << 8 * pending->length;
	if (length < room) {
		pending->length += length;
	} else {
		store_in_order(sink->to - pending->length, pending->bits,
			       pending->length + room);
		pending->bits = room < WORD ? bits >> 8 * room : 0;
		pending->length = length - room;
	}
	sink->to += length;
}

/* READ_ONCE_NOCHECK() passes the value through an integer, which loses its byte order. */
static u64 load_word_unchecked(const u8 *from)
{
	return le64_to_cpu((__force __le64)READ_ONCE_NOCHECK(*(const u64 *)from));
}

/* Appends bytes from a single source word, and returns their number. */
static u32 append_word(struct srn_sink *sink, const u8 *from, u32 length,
		       struct srn_source_word *last)
{
	u32 offset = offset_in_word(from);
	u64 bits;

	/* The word may reach beyond the source, but never into another page. */
	if (!offset || last->next != from)
		last->bits = load_word_unchecked(from - offset);
	if (length > WORD - offset)
		length = WORD - offset;
	last->next = from + length;

	bits = last->bits >> 8 * offset;
	append_bits(sink, length < WORD ? bits & (BIT_ULL(8 * length) - 1) : bits, length);
	return length;
}

/*
 * A load that follows a store waits if their offsets in their pages are close, as
 * those of two buffers usually are. So a cache line is loaded before it is stored.
 */
static __always_inline void copy_line(u8 *to, const u8 *from)
{
	u64 a = load_word(from), b = load_word(from + WORD);
	u64 c = load_word(from + 2 * WORD), d = load_word(from + 3 * WORD);
	u64 e = load_word(from + 4 * WORD), f = load_word(from + 5 * WORD);
	u64 g = load_word(from + 6 * WORD), h = load_word(from + 7 * WORD);

	store_word(to, a);
	store_word(to + WORD, b);
	store_word(to + 2 * WORD, c);
	store_word(to + 3 * WORD, d);
	store_word(to + 4 * WORD, e);
	store_word(to + 5 * WORD, f);
	store_word(to + 6 * WORD, g);
	store_word(to + 7 * WORD, h);
}

static __always_inline void copy_aligned(u8 *to, const u8 *from, u32 length)
{
	const u8 *end = from + length;

	for (; end - from >= LINE; from += LINE, to += LINE)
		copy_line(to, from);
	for (; from < end; from += WORD, to += WORD)
		store_word(to, load_word(from));
}

/* Each destination word takes the end of one source word and the start of the next. */
static void copy_shifted(struct srn_sink *sink, const u8 *from, u32 length)
{
	u32 shift = 8 * sink->pending.length, done;
	u8 *to = sink->to - sink->pending.length;
	u64 rest = sink->pending.bits;

	for (done = 0; done < length; done += WORD) {
		u64 bits = load_word(from + done);

		store_word(to + done, rest | bits << shift);
		rest = bits >> (64 - shift);
	}
	sink->pending.bits = rest;
}

/* Appends whole source words without barriers, and returns the number of bytes. */
static u32 append_words(struct srn_sink *sink, const u8 *from, u32 length)
{
	/* Leave the last word to append_word(), because its store needs the barrier. */
	u32 bulk = (length - WORD) / WORD * WORD;

	if (sink->pending.length)
		copy_shifted(sink, from, bulk);
	else
		copy_aligned(sink->to, from, bulk);
	sink->to += bulk;
	return bulk;
}

/* This is the usual case, in which nothing is pending and no word is split. */
static void append_aligned(struct srn_sink *sink, const u8 *from, u32 length)
{
	copy_aligned(sink->to, from, length - WORD);
	sink->to += length;
	/* The last word may be the one that the application polls. */
	smp_wmb();
	store_word(sink->to - WORD, load_word(from + length - WORD));
}

void srn_sink_write(struct srn_sink *sink, const void *from, u32 length,
		    struct srn_source_word *last)
{
	bool aligned = !sink->pending.length &&
		       !(offset_in_word(sink->to) | offset_in_word(from) | length % WORD);

	if (aligned && length)
		return append_aligned(sink, from, length);
	while (length) {
		bool whole_words = length >= 2 * WORD && !offset_in_word(from) &&
				   sink->pending.length == offset_in_word(sink->to);
		u32 done = whole_words ? append_words(sink, from, length) :
					 append_word(sink, from, length, last);

		from += done;
		length -= done;
	}
}

void srn_sink_flush(struct srn_sink *sink)
{
	store_in_order(sink->to - sink->pending.length, sink->pending.bits,
		       sink->pending.length);
	sink->pending = (struct srn_partial_word) {};
	/* On a weakly ordered CPU, the stores of the next message could overtake these. */
	smp_wmb();
	/* Its loads could too, so that a fenced READ would see older data than the one before. */
	smp_rmb();
}
