/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Copying payload as a card's DMA does. Applications poll flags and counters in
 * registered memory, so each aligned word of 2, 4 or 8 bytes is loaded once and
 * stored whole, and the last word becomes visible after all earlier bytes.
 * memcpy() promises none of that, and on x86 it sometimes copies backwards.
 */
#ifndef SRN_LIB_COPY_H
#define SRN_LIB_COPY_H

#include <linux/types.h>

/* The first bytes of an aligned word, which wait for the rest of that word. */
struct srn_partial_word {
	u64 bits;		/* the first byte is the lowest */
	u32 length;		/* less than 8 */
};

/* A contiguous destination, which is filled from any number of source pieces. */
struct srn_sink {
	u8 *to;			/* where the next byte belongs */
	struct srn_partial_word pending;	/* belongs just before @to */
};

/* The source word in which a piece ended, kept so that the next piece does not load it again. */
struct srn_source_word {
	const u8 *next;		/* the first byte that has not been copied */
	u64 bits;
};

/* Appends @length bytes. @last must start zeroed, and belongs to a single source. */
void srn_sink_write(struct srn_sink *sink, const void *from, u32 length,
		    struct srn_source_word *last);
/* Stores the pending bytes. Call this when no more bytes of their word will follow. */
void srn_sink_flush(struct srn_sink *sink);

/* Appends bytes from a source that cannot change during the copy. */
static inline void srn_sink_write_stable(struct srn_sink *sink, const void *from,
					 u32 length)
{
	srn_sink_write(sink, from, length, &(struct srn_source_word) {});
}

#endif
