/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Reaching registered memory through keys. Keys are looked up afresh for each
 * run and held until it ends, which is what deregistration waits for.
 */
#ifndef SRN_ROCE_MEMORY_H
#define SRN_ROCE_MEMORY_H

#include "roce/run.h"
#include "verbs/key.h"

/* A scatter or gather list, and the rights that its keys must give. */
struct srn_buffers {
	struct srn_accessor who;
	const struct srn_segment *segments;
	u32 count;
	u32 access;
	u64 inline_mask;
	const u8 *inline_data;
};

/* What is left of one checked segment. */
struct srn_span {
	struct srn_key *region;
	struct srn_key *window;
	struct srn_key *revocable;	/* one of those two, or NULL */
	unsigned int stamp;
	/* Without @pages, @position is a pointer; 0 stands for the null key. */
	void **pages;
	unsigned int page_shift;
	u64 position;
	u32 length;
};

/* Walks part of a list. Serves as the payload of a run. */
struct srn_cursor {
	struct srn_payload payload;
	struct srn_buffers buffers;
	struct srn_span span;
	u32 index;
	u32 offset;		/* of the next span, from segment @index */
	u32 left;		/* beyond the current span */
	bool failed;
	struct srn_cause *cause;
};

/*
 * The list must hold @offset + @length bytes. Opening checks the first key;
 * if a later one fails, ->failed is set and @cause says why. Only a cursor
 * that opened needs closing.
 */
int srn_cursor_open(struct srn_cursor *cursor, const struct srn_buffers *buffers,
		    u32 offset, u32 length, struct srn_cause *cause);
void srn_cursor_close(struct srn_cursor *cursor);

/* Checks every key without touching the memory. */
int srn_memory_check(const struct srn_buffers *buffers, struct srn_cause *cause);

/*
 * These return -EACCES, with @cause, if a key refuses, and -ENODATA if the
 * sender could not supply the payload.
 */
int srn_memory_place(const struct srn_buffers *buffers, u32 offset,
		     const struct srn_run *run, struct srn_cause *cause);
int srn_memory_put(const struct srn_buffers *buffers, const void *data,
		   u32 length, struct srn_cause *cause);

/* Returns -EINVAL if the memory behind the address is misaligned. */
int srn_memory_atomic(const struct srn_buffers *buffers,
		      const struct srn_header *request, u64 *original,
		      struct srn_cause *cause);

#endif
