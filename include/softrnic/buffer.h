/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Pinned user memory: the rings of back ends, and registered regions. */
#ifndef SRN_BUFFER_H
#define SRN_BUFFER_H

#include <linux/mm.h>
#include <linux/types.h>

struct ib_umem;
struct srn_call;

struct srn_buffer {
	struct ib_umem *umem;	/* NULL while nothing is pinned */
	void **pages;		/* their kernel addresses */
	u32 offset;		/* of the first byte in the first page */
};

/*
 * Pins a ring or record for reading and writing, against RLIMIT_MEMLOCK.
 * @what names it in the cause of a refusal.
 */
int srn_buffer_pin(struct srn_buffer *buffer, struct srn_call *call,
		   const char *what, u64 address, u64 length, u32 alignment);
/* Accepts a zeroed buffer that was never pinned. */
void srn_buffer_unpin(struct srn_buffer *buffer);
void srn_buffer_read(const struct srn_buffer *buffer, u64 offset, void *to,
		     u32 length);

/* The result is good up to the end of its page. */
static inline void *srn_buffer_at(const struct srn_buffer *buffer, u64 offset)
{
	offset += buffer->offset;
	return buffer->pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

#endif
