/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Pinned user memory: the rings of back ends, and registered regions. */
#ifndef SRN_BUFFER_H
#define SRN_BUFFER_H

#include <linux/mm.h>
#include <linux/types.h>

struct srn_call;
struct srn_error_info;
struct srn_umem;

/* A view of part of a umem, which it holds a reference to. */
struct srn_buffer {
	struct srn_umem *umem;	/* NULL while the buffer views nothing */
	void **pages;		/* their kernel addresses */
	u32 offset;		/* of the first byte in the first page */
};

/*
 * Pins memory of the calling process against RLIMIT_MEMLOCK. @access decides
 * whether the pages must be writable, and @what names them in a refusal.
 */
struct srn_umem *srn_umem_pin(struct srn_call *call, const char *what, u64 address,
			      u64 length, int access);
/* The pages stay pinned until the last buffer is released too. Accepts NULL. */
void srn_umem_put(struct srn_umem *umem);

/* Makes @buffer a view of @length bytes from @offset in @umem. */
int srn_buffer_view(struct srn_buffer *buffer, struct srn_umem *umem, const char *what,
		    u64 offset, u64 length, u32 alignment, struct srn_error_info *errinfo);
/* Pins a ring or record for reading and writing, and views all of it. */
int srn_buffer_pin(struct srn_buffer *buffer, struct srn_call *call,
		   const char *what, u64 address, u64 length, u32 alignment);
/* Accepts a zeroed buffer. */
void srn_buffer_release(struct srn_buffer *buffer);
void srn_buffer_read(const struct srn_buffer *buffer, u64 offset, void *to,
		     u32 length);

/* The result is good up to the end of its page. */
static inline void *srn_buffer_at(const struct srn_buffer *buffer, u64 offset)
{
	offset += buffer->offset;
	return buffer->pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

#endif
