/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Reaching registered memory through keys. Keys are looked up afresh for each
 * run and held until it ends, which is what deregistration waits for.
 */
#ifndef SRN_MEMORY_ACCESS_H
#define SRN_MEMORY_ACCESS_H

#include "memory/key.h"
#include "proto/burst.h"

/* An on-demand page that an access found cold, and what is worth faulting. */
struct srn_page_fault {
	u64 address;		/* in the process */
	u32 length;
	u32 index;		/* of the region's key */
	bool write;
};

/* A scatter or gather list, and the rights that its keys must give. */
struct srn_sg_list {
	struct srn_access_context ctx;
	const struct srn_sge *sges;
	u32 count;
	u32 access;
	u64 inline_mask;
	const u8 *inline_data;
	const char *no_paging;	/* why on-demand regions are refused, or NULL */
	bool oversized;		/* the message may not fill the segments */
	struct srn_page_fault *page_fault;	/* filled in along with -EAGAIN */
};

/* What is left of one checked segment. */
struct srn_mapped_range {
	struct srn_key *region;
	struct srn_key *window;
	struct srn_key *revocable;	/* one of those two, or NULL */
	unsigned int stamp;
	/* With neither, @position is a pointer; 0 stands for the null key. */
	void **pages;
	struct srn_odp *odp;
	unsigned int page_shift;
	u64 position;
	u32 length;
};

/* Walks part of a list. Serves as the payload of a run. */
struct srn_sg_iter {
	struct srn_payload payload;
	struct srn_sg_list sgl;
	struct srn_mapped_range map;
	struct srn_source_word last_word;
	u32 index;
	u32 offset;		/* of the next span, from segment @index */
	u32 left;		/* beyond the current span */
	int error;
	struct srn_error_info *errinfo;
};

/*
 * The list must hold @offset + @length bytes. Opening checks the first key;
 * whatever fails, then or later, is kept in ->error: -EACCES with @errinfo, or
 * -EAGAIN for a cold page.
 */
int srn_sg_iter_start(struct srn_sg_iter *iter, const struct srn_sg_list *sgl,
		      u32 offset, u32 length, struct srn_error_info *errinfo);
void srn_sg_iter_stop(struct srn_sg_iter *iter);

/* Checks every key without touching the memory. */
int srn_memory_check(const struct srn_sg_list *sgl, struct srn_error_info *errinfo);

/*
 * These return -EACCES, with @errinfo, if a key refuses, -EAGAIN for a cold page,
 * and -ENODATA if the sender could not supply the payload.
 *
 * Unless a run is the @last of its message, it may end within an aligned word.
 * The start of that word then waits in @split, for the run at the next @offset.
 */
int srn_memory_place(const struct srn_sg_list *sgl, u32 offset,
		     const struct srn_burst *burst, bool last,
		     struct srn_partial_word *split, struct srn_error_info *errinfo);
int srn_memory_put(const struct srn_sg_list *sgl, const void *data,
		   u32 length, struct srn_error_info *errinfo);

/* Also returns -EINVAL if the memory behind the address is misaligned. */
int srn_memory_atomic(const struct srn_sg_list *sgl,
		      const struct srn_header *request, u64 *original,
		      struct srn_error_info *errinfo);

#endif
