/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reference-counted sets of pages. A buffer is a view of part of a umem. */
#ifndef SRN_MEMORY_UMEM_H
#define SRN_MEMORY_UMEM_H

#include <linux/kref.h>
#include <softrnic/backend.h>

struct srn_umem {
	struct kref ref;
	/* Without either of these two, the pages are the kernel's. */
	struct ib_umem *pinned;
	struct dma_buf *dmabuf;
	u64 length;
	u32 offset;		/* of the first byte in the first page */
	void *pages[];		/* the kernel address of each page */
};

/* Gives @buffer an empty list of @count pages. The caller fills it and keeps the pages alive. */
int srn_buffer_alloc_list(struct srn_buffer *buffer, struct srn_call *call, u32 count);
/* Pins memory as srn_umem_pin() does, and makes @buffer a view of all of it. */
int srn_buffer_pin_access(struct srn_buffer *buffer, struct srn_call *call,
			  const char *what, u64 address, u64 length, int access);
/* dmabuf.c. Makes @buffer a view of a range of the dma-buf @fd. */
int srn_buffer_import(struct srn_buffer *buffer, struct srn_call *call, int fd, u64 offset,
		      u64 length, int access);

#endif
