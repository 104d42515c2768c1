/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * On-demand paging: regions that pin nothing. A table holds the pages that the
 * device may access. Page faults fill the table, and an MMU notifier removes a
 * page before the MM takes it away.
 */
#ifndef SRN_MEMORY_ODP_H
#define SRN_MEMORY_ODP_H

#include <linux/mmu_notifier.h>
#include <linux/xarray.h>

#include "device/counters.h"

struct srn_odp {
	struct mmu_interval_notifier notifier;
	struct srn_device *sdev;
	/*
	 * Held from before a page leaves the table until the page is marked
	 * dirty, so that the MM cannot truncate it in between. Taken before the
	 * table's lock.
	 */
	struct mutex unmap_lock;
	/*
	 * The table, indexed by page number within the region. Its lock also
	 * guards writes to the pages. That lock nests inside a key's lock, and
	 * never inside the lock of another region's table.
	 */
	struct xarray pages;
	atomic64_t counts[SRN_ODP_COUNTERS];
};

enum srn_odp_need {
	SRN_ODP_PRESENT,	/* map only the pages that are already present */
	SRN_ODP_READ,
	SRN_ODP_WRITE,
};

/* Creates an empty table that tracks a range of the calling process. */
struct srn_odp *srn_odp_create(struct srn_call *call, u64 address, u64 length);
/* Accepts NULL. */
void srn_odp_destroy(struct srn_odp *odp);

/*
 * Maps pages from @address on, and counts the new ones under @counter. Returns
 * the number of bytes covered, or an error if not even the first page could be
 * mapped. -EBUSY means only that the mappings kept changing.
 */
s64 srn_odp_map_pages(struct srn_odp *odp, u64 address, u32 length,
		      enum srn_odp_need need, enum srn_odp_counter counter);

/*
 * Both return the kernel address for @address, or NULL if the access needs a
 * page fault. Writing needs the table's lock until the write is done.
 */
void *srn_odp_for_writing(struct srn_odp *odp, u64 address);
/* Reading needs only the RCU read lock, and gets a reference in *@held for the caller to drop. */
const void *srn_odp_for_reading(struct srn_odp *odp, u64 address,
				struct folio **held);

#endif
