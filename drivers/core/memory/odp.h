/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * On-demand paging: a region that pins nothing. A table holds the pages that
 * the adapter may touch. Faults fill it, and the MM empties it before it takes
 * a page away.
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
	 * Held from before a page leaves the table until it is marked dirty, so
	 * that the MM cannot truncate it in between. Taken before the table's lock.
	 */
	struct mutex unmap_lock;
	/*
	 * By the page's number in the region. Its lock also guards writes to
	 * the pages; it nests inside a key's, and never inside another table's.
	 */
	struct xarray pages;
	atomic64_t counts[SRN_ODP_COUNTERS];
};

enum srn_odp_need {
	SRN_ODP_PRESENT,	/* take what the process has, and fault nothing */
	SRN_ODP_READ,
	SRN_ODP_WRITE,
};

/* Follows a range of the calling process. */
struct srn_odp *srn_odp_create(struct srn_call *call, u64 address, u64 length);
/* Accepts NULL. */
void srn_odp_destroy(struct srn_odp *odp);

/*
 * Fills the table from @address on, counting new pages under @counter. Returns
 * how many bytes it covered, or an error if not even the first; -EBUSY means
 * only that the mappings changed too fast.
 */
s64 srn_odp_map_pages(struct srn_odp *odp, u64 address, u32 length,
		      enum srn_odp_need need, enum srn_odp_counter counter);

/* These give the byte at @address, or NULL if its page needs a fault. */
void *srn_odp_for_writing(struct srn_odp *odp, u64 address);
/* Takes no lock, but a reference that the caller drops. */
const void *srn_odp_for_reading(struct srn_odp *odp, u64 address,
				struct folio **held);

#endif
