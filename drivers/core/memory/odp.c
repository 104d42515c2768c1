// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hmm.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "device/counters.h"
#include "memory/odp.h"

#define SRN_ODP_CHUNK		64UL	/* pages in one walk */
/* A table entry is a page frame number, shifted left to make room for this flag. */
#define SRN_ODP_WRITABLE	1UL

static struct page *page_of(void *entry)
{
	return pfn_to_page(xa_to_value(entry) >> 1);
}

static bool is_writable(void *entry)
{
	return entry && xa_to_value(entry) & SRN_ODP_WRITABLE;
}

/* Counting from the region's start keeps the table shallow. */
static unsigned long index_of(const struct srn_odp *odp, u64 address)
{
	return (address - odp->notifier.interval_tree.start) >> PAGE_SHIFT;
}

static void count_pages(struct srn_odp *odp, enum srn_odp_counter counter,
			u64 pages)
{
	atomic64_add(pages, &odp->counts[counter]);
	srn_count(odp->sdev, SRN_FIRST_ODP_COUNTER + counter, pages);
}

void *srn_odp_for_writing(struct srn_odp *odp, u64 address)
{
	void *entry = xa_load(&odp->pages, index_of(odp, address));

	/* A page reference would not be enough, since it does not prevent copy-on-write. */
	lockdep_assert_held(&odp->pages.xa_lock);
	if (!is_writable(entry))
		return NULL;
	return page_address(page_of(entry)) + offset_in_page(address);
}

const void *srn_odp_for_reading(struct srn_odp *odp, u64 address,
				struct folio **held)
{
	XA_STATE(walk, &odp->pages, index_of(odp, address));
	struct folio *folio;
	void *entry;

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "the walk needs RCU");
	do {
		entry = xas_load(&walk);
	} while (xas_retry(&walk, entry));
	if (!entry)
		return NULL;

	/* As in fast GUP: take a reference, then check that the entry has not changed. */
	folio = page_folio(page_of(entry));
	if (!folio_try_get(folio))
		return NULL;
	if (page_folio(page_of(entry)) != folio || xas_reload(&walk) != entry) {
		folio_put(folio);
		return NULL;
	}
	*held = folio;
	return page_address(page_of(entry)) + offset_in_page(address);
}

static bool forget_page(struct srn_odp *odp, unsigned long index)
{
	struct folio *written = NULL;
	void *entry;

	lockdep_assert_held(&odp->unmap_lock);
	xa_lock_bh(&odp->pages);
	entry = __xa_erase(&odp->pages, index);
	if (is_writable(entry)) {
		written = page_folio(page_of(entry));
		folio_get(written);
	}
	xa_unlock_bh(&odp->pages);

	/* Our writes bypass the process's page table and its dirty bit. */
	if (written) {
		folio_mark_dirty(written);
		folio_put(written);
	}
	return entry;
}

static u64 forget_range(struct srn_odp *odp, unsigned long first,
			unsigned long last, bool may_sleep)
{
	unsigned long index;
	u64 pages = 0;
	void *entry;

	xa_for_each_range(&odp->pages, index, entry, first, last) {
		pages += forget_page(odp, index);
		if (may_sleep)
			cond_resched();
	}
	return pages;
}

static bool srn_odp_invalidate(struct mmu_interval_notifier *notifier,
			       const struct mmu_notifier_range *range,
			       unsigned long sequence)
{
	struct srn_odp *odp = container_of(notifier, struct srn_odp, notifier);
	unsigned long start = max(range->start, notifier->interval_tree.start);
	bool may_sleep = mmu_notifier_range_blockable(range);

	if (may_sleep)
		mutex_lock(&odp->unmap_lock);
	else if (!mutex_trylock(&odp->unmap_lock))
		return false;

	xa_lock_bh(&odp->pages);
	mmu_interval_set_seq(notifier, sequence);
	xa_unlock_bh(&odp->pages);

	count_pages(odp, SRN_ODP_INVALIDATIONS,
		    forget_range(odp, index_of(odp, start), index_of(odp, range->end - 1),
				 may_sleep));
	mutex_unlock(&odp->unmap_lock);
	return true;
}

static const struct mmu_interval_notifier_ops srn_odp_ops = {
	.invalidate = srn_odp_invalidate,
};

struct srn_odp *srn_odp_create(struct srn_call *call, u64 address, u64 length)
{
	struct srn_odp *odp;
	int err;

	if (!length || address >= TASK_SIZE_MAX || length > TASK_SIZE_MAX - address)
		return ERR_PTR(srn_set_error(&call->errinfo, -EINVAL,
					     SRN_REASON_VERB_INVALID,
					     "%#llx+%llu is no range of a process",
					     address, length));

	odp = kzalloc(sizeof(*odp), GFP_KERNEL_ACCOUNT);
	if (!odp)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	odp->sdev = srn_call_device(call);
	mutex_init(&odp->unmap_lock);
	xa_init_flags(&odp->pages, XA_FLAGS_LOCK_BH | XA_FLAGS_ACCOUNT);

	err = mmu_interval_notifier_insert(&odp->notifier, current->mm,
					   address & PAGE_MASK,
					   PAGE_ALIGN(offset_in_page(address) + length),
					   &srn_odp_ops);
	if (err) {
		kfree(odp);
		return ERR_PTR(srn_set_error(&call->errinfo, err, SRN_REASON_NO_MEMORY,
					     "cannot follow the process's mappings"));
	}
	return odp;
}

void srn_odp_destroy(struct srn_odp *odp)
{
	if (!odp)
		return;
	/* The entries are valid only while the notifier is registered, so drop them first. */
	mutex_lock(&odp->unmap_lock);
	forget_range(odp, 0, ULONG_MAX, true);
	mutex_unlock(&odp->unmap_lock);
	mmu_interval_notifier_remove(&odp->notifier);
	mutex_destroy(&odp->unmap_lock);
	xa_destroy(&odp->pages);
	kfree(odp);
}

/*
 * Reserves the table's slots in advance. An allocation under the table's lock
 * could enter reclaim, whose invalidation takes the same lock.
 */
static int prepare_entries(struct srn_odp *odp, const struct hmm_range *range)
{
	unsigned long first = index_of(odp, range->start), i;
	u8 probe;
	int err;

	for (i = 0; i < (range->end - range->start) >> PAGE_SHIFT; i++) {
		unsigned long pfn = range->hmm_pfns[i];

		if (!(pfn & HMM_PFN_VALID))
			continue;
		/* memfd_secret() removes its pages from the kernel's direct map. */
		if (copy_from_kernel_nofault(&probe,
					     page_address(hmm_pfn_to_page(pfn)), 1))
			return mmu_interval_check_retry(range->notifier,
							range->notifier_seq) ?
			       -EBUSY : -EFAULT;
		err = xa_reserve_bh(&odp->pages, first + i, GFP_KERNEL);
		if (err)
			return err;
	}
	return 0;
}

/* Returns how many entries are new or have become writable. */
static int store_entries(struct srn_odp *odp, const struct hmm_range *range)
{
	unsigned long first = index_of(odp, range->start), i;
	int added = 0;

	lockdep_assert_held(&odp->pages.xa_lock);
	if (mmu_interval_read_retry(range->notifier, range->notifier_seq))
		return -EBUSY;

	for (i = 0; i < (range->end - range->start) >> PAGE_SHIFT; i++) {
		unsigned long pfn = range->hmm_pfns[i];
		void *entry;

		if (!(pfn & HMM_PFN_VALID))
			continue;
		entry = xa_mk_value(page_to_pfn(hmm_pfn_to_page(pfn)) << 1 |
				    (pfn & HMM_PFN_WRITE ? SRN_ODP_WRITABLE : 0));
		added += __xa_store(&odp->pages, first + i, entry, GFP_NOWAIT) != entry;
	}
	return added;
}

static int fault_once(struct srn_odp *odp, struct hmm_range *range)
{
	struct mm_struct *mm = odp->notifier.mm;
	int result;

	range->notifier_seq = mmu_interval_read_begin(&odp->notifier);
	mmap_read_lock(mm);
	result = hmm_range_fault(range);
	mmap_read_unlock(mm);

	result = result ?: prepare_entries(odp, range);
	if (result)
		return result;

	xa_lock_bh(&odp->pages);
	result = store_entries(odp, range);
	xa_unlock_bh(&odp->pages);
	return result;
}

/* Charges the application for the page tables and xarray nodes that a worker allocates. */
static int fault_once_charged(struct srn_odp *odp, struct hmm_range *range)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(odp->notifier.mm);
	struct mem_cgroup *old = set_active_memcg(memcg);
	int result = fault_once(odp, range);

	set_active_memcg(old);
	mem_cgroup_put(memcg);
	return result;
}

static int fault_chunk(struct srn_odp *odp, unsigned long start,
		       unsigned long pages, enum srn_odp_need need)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(HMM_RANGE_DEFAULT_TIMEOUT);
	unsigned long pfns[SRN_ODP_CHUNK] = {};
	struct hmm_range range = {
		.notifier = &odp->notifier,
		.start = start,
		.end = start + (pages << PAGE_SHIFT),
		.hmm_pfns = pfns,
	};
	int result;

	if (need != SRN_ODP_PRESENT)
		range.default_flags = HMM_PFN_REQ_FAULT;
	if (need == SRN_ODP_WRITE)
		range.default_flags |= HMM_PFN_REQ_WRITE;

	do {
		result = fault_once_charged(odp, &range);
		cond_resched();
	} while (result == -EBUSY && time_before(jiffies, deadline));
	return result;
}

s64 srn_odp_map_pages(struct srn_odp *odp, u64 address, u32 length,
		      enum srn_odp_need need, enum srn_odp_counter counter)
{
	const struct interval_tree_node *covered = &odp->notifier.interval_tree;
	unsigned long at = address & PAGE_MASK, end, chunk = SRN_ODP_CHUNK, pages;
	int result = 0;

	if (at < covered->start || at > covered->last)
		return -EFAULT;
	end = min_t(unsigned long, PAGE_ALIGN(address + length), covered->last + 1);
	if (!mmget_not_zero(odp->notifier.mm))
		return -ESRCH;

	while (at < end && !fatal_signal_pending(current)) {
		pages = min(chunk, (end - at) >> PAGE_SHIFT);
		result = fault_chunk(odp, at, pages, need);
		if (result >= 0) {
			count_pages(odp, counter, result);
			at += pages << PAGE_SHIFT;
		} else if (pages > 1 && result != -EBUSY) {
			/* One bad page fails a whole walk, so halve the chunk to find that page. */
			chunk = pages / 2;
		} else {
			break;
		}
	}
	mmput(odp->notifier.mm);

	if (at <= address)
		return result < 0 ? result : -EINTR;
	return min_t(u64, at - address, length);
}
