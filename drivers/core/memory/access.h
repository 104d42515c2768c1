/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Access to registered memory through keys. Each burst looks its keys up again
 * and holds them until it ends, so deregistration waits only for the bursts in
 * progress.
 */
#ifndef SRN_MEMORY_ACCESS_H
#define SRN_MEMORY_ACCESS_H

#include "memory/key.h"
#include "proto/burst.h"

/* A page fault: the on-demand page that was not present, and how much to fault in from there. */
struct srn_page_fault {
	u64 address;		/* a user address */
	u32 length;
	u32 index;		/* of the region's key */
	bool write;
};

/*
 * The first bytes of a message for a region with relaxed ordering, which are to
 * reach memory after the rest. The reference to @region delays its deregistration.
 */
struct srn_held_bytes {
	struct srn_key *region;	/* NULL while nothing is held */
	void *to;
	u32 length;
	u8 data[512] __aligned(8);
};

/* An SG list, and the access rights that its keys must grant. */
struct srn_sg_list {
	struct srn_access_context ctx;
	const struct srn_sge *sges;
	u32 count;
	u32 access;
	u64 inline_mask;
	const u8 *inline_data;
	const char *no_paging;	/* why on-demand regions are refused, or NULL */
	bool oversized;		/* the message may be shorter than the SGEs */
	struct srn_page_fault *page_fault;	/* filled in along with -EAGAIN */
	struct srn_held_bytes *hold;	/* if set, srn_memory_place() may fill it */
	const struct srn_key *within;	/* if set, an SGE has an offset in its memory, and no key */
};

/* What remains of the part of an SGE that lies in one region, and whose keys have been checked. */
struct srn_mapped_range {
	struct srn_key *region;
	struct srn_key *outer;		/* the window or indirect key that the SGE names */
	struct srn_key *revocable;	/* one of those two if a request can revoke it, or NULL */
	bool has_signature;		/* @position is an offset in @outer, with no @region */
	unsigned int stamp;
	/* Without @pages and @odp, @position is a pointer, and 0 stands for the null key. */
	void **pages;
	struct srn_odp *odp;
	unsigned int page_shift;
	u64 position;
	u32 length;
};

/* An iterator over part of an SG list, which also serves as the payload of a burst. */
struct srn_sg_iter {
	struct srn_payload payload;
	struct srn_sg_list sgl;
	struct srn_mapped_range map;
	struct srn_source_word last_word;
	u32 index;
	u32 offset;		/* of the next range, from the start of SGE @index */
	u32 left;		/* bytes that remain after @map */
	int error;
	struct srn_error_info *errinfo;
};

/*
 * The SG list must hold @offset + @length bytes. Starting checks the first key.
 * The first error, then or later, is kept in ->error: -EACCES with @errinfo, or
 * -EAGAIN for a page that is not present.
 */
int srn_sg_iter_start(struct srn_sg_iter *iter, const struct srn_sg_list *sgl,
		      u32 offset, u32 length, struct srn_error_info *errinfo);
void srn_sg_iter_stop(struct srn_sg_iter *iter);

/* Checks the key of every SGE without touching the memory. */
int srn_memory_check(const struct srn_sg_list *sgl, struct srn_error_info *errinfo);
/*
 * Checks the keys of the first @length bytes. *@foreign becomes NULL, or an SGE whose
 * address does not lead the application's CPU to the memory that its key stands for.
 */
int srn_memory_check_addresses(const struct srn_sg_list *sgl, u32 length,
			       const struct srn_sge **foreign, struct srn_error_info *errinfo);

/*
 * These return -EACCES, with @errinfo, if a key refuses the access, -EAGAIN if
 * a page is not present, and -ENODATA if the sender could not supply the
 * payload.
 *
 * Unless a burst is the @last of its message, it may end within an aligned
 * word. The start of that word is then kept in @split, and stored with the
 * burst at the next @offset.
 */
int srn_memory_place(const struct srn_sg_list *sgl, u32 offset,
		     const struct srn_burst *burst, bool last,
		     struct srn_partial_word *split, struct srn_error_info *errinfo);
int srn_memory_put(const struct srn_sg_list *sgl, const void *data,
		   u32 length, struct srn_error_info *errinfo);
int srn_memory_scatter(const struct srn_sg_list *sgl, struct srn_payload *payload, u32 length,
		       struct srn_error_info *errinfo);

/* Stores the held bytes, if there are any. */
void srn_memory_release(struct srn_held_bytes *held);

/*
 * Adds @length bytes of the SG list, from @offset on, to *@hash. Returns false if
 * a key refuses the access or a page is not present.
 */
bool srn_memory_hash(const struct srn_sg_list *sgl, u32 offset, u32 length, u64 *hash);

/* map.c. Maps the first part of @range that lies in one region, which is usually all of it. */
int srn_map_range(struct srn_mapped_range *map, const struct srn_sg_list *sgl,
		  struct srn_sge range, struct srn_error_info *errinfo);

static inline void srn_unmap_range(struct srn_mapped_range *map)
{
	if (map->region)
		srn_key_put(map->region);
	if (map->outer)
		srn_key_put(map->outer);
	*map = (struct srn_mapped_range) {};
}

/* atomic.c. Also returns -EINVAL if the memory behind the address is misaligned. */
int srn_memory_atomic(const struct srn_sg_list *sgl,
		      const struct srn_header *request, u64 *original,
		      struct srn_error_info *errinfo);

#endif
