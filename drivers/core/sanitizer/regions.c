// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Regions that go away under a request, and regions whose addresses map other pages. */
#include <linux/mmu_notifier.h>

#include "device/gid.h"
#include "sanitizer/session.h"

/* Beyond this many pages of a range, only munmap() and mremap() are noticed. */
#define SRN_MAX_EXAMINED_PAGES 256

struct srn_watch {
	struct srn_origin origin;
	struct mmu_interval_notifier notifier;
	u64 address;
	u64 start;		/* the address that requests use for that byte */
	u64 length;
	u32 key;
	bool pinned;
	/* The session's lock guards the rest. */
	bool exited;
	struct srn_stack *unmapping;	/* the latest */
	unsigned long unmapped[];	/* a bit for each page, if they are pinned */
};

static unsigned long page_number(const struct srn_watch *watch, u64 address)
{
	return PFN_DOWN(address) - PFN_DOWN(watch->address);
}

static bool uses_region(const struct srn_used_range *range, const struct srn_watch *watch)
{
	const struct srn_checked_request *request = range->request;
	struct srn_device *sdev = watch->origin.checker->sdev;

	if (range->key != watch->key || request->explained || !srn_request_is_live(request))
		return false;
	if (range->use <= SRN_WRITES_LOCAL)
		return request->qp->origin.checker->sdev == sdev;
	return srn_gid_is_own(sdev, &request->peer);
}

/* Returns a range in flight that uses @length bytes of the region from @offset on. */
static struct srn_used_range *find_range_in(const struct srn_watch *watch, u64 offset, u64 length)
{
	struct srn_session *session = watch->origin.checker->session;
	struct srn_used_range *range, *found = NULL;
	struct interval_tree_node *node;
	enum srn_use use;

	lockdep_assert_held(&session->lock);
	rcu_read_lock();
	for (use = 0; use < SRN_USES && !found; use++) {
		u64 first = offset + (use <= SRN_WRITES_LOCAL ? watch->address : watch->start);
		u64 last = first + length - 1;

		for (node = interval_tree_iter_first(&session->in_flight[use], first, last);
		     node && !found; node = interval_tree_iter_next(node, first, last)) {
			range = container_of(node, struct srn_used_range, node);
			found = uses_region(range, watch) ? range : NULL;
		}
	}
	rcu_read_unlock();
	return found;
}

static void report_range(const struct srn_watch *watch, enum srn_finding_kind kind,
			 struct srn_used_range *range, struct srn_stack *stack)
{
	bool deregistered = kind == SRN_FOUND_DEREGISTERED;
	struct srn_evidence evidence = {
		kind, watch->origin.checker, range->request, .address = range->node.start,
		.length = range->node.last - range->node.start + 1,
		.stacks = { {
			deregistered ? "The region was deregistered" : "The memory was unmapped",
			stack,
		} },
	};

	range->request->explained = true;
	srn_finding_add(&evidence,
			"its %s region, with key %#x, was %s before the request had finished",
			range->use <= SRN_WRITES_LOCAL ? "local" : "remote", watch->key,
			deregistered ? "deregistered" : "unmapped");
}

static void note_unmapping(struct srn_watch *watch, u64 first, u64 end, struct srn_stack *stack)
{
	struct srn_used_range *range = find_range_in(watch, first - watch->address, end - first);

	if (range)
		report_range(watch, SRN_FOUND_UNMAPPED, range, stack);
	if (!watch->pinned)
		return;
	bitmap_set(watch->unmapped, page_number(watch, first), PFN_UP(end) - PFN_DOWN(first));
	srn_stack_put(watch->unmapping);
	watch->unmapping = srn_stack_get(stack);
}

static bool srn_watch_invalidate(struct mmu_interval_notifier *notifier,
				 const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct srn_watch *watch = container_of(notifier, struct srn_watch, notifier);
	struct srn_checker *checker = watch->origin.checker;
	bool unmaps = range->event == MMU_NOTIFY_UNMAP;
	struct srn_stack *stack = NULL;

	if (unmaps && current->mm == notifier->mm)
		stack = srn_stack_capture_atomic(checker);
	spin_lock_bh(&checker->session->lock);
	mmu_interval_set_seq(notifier, sequence);
	watch->exited |= range->event == MMU_NOTIFY_RELEASE;
	if (unmaps && !watch->exited)
		note_unmapping(watch, max_t(u64, range->start, watch->address),
			       min_t(u64, range->end, watch->address + watch->length), stack);
	spin_unlock_bh(&checker->session->lock);
	srn_stack_put(stack);
	return true;
}

static const struct mmu_interval_notifier_ops srn_watch_ops = {
	.invalidate = srn_watch_invalidate,
};

int srn_sanitize_region(struct srn_call *call, struct srn_key *key)
{
	/* An implicit on-demand region is longer than any address space. */
	u64 length = min_t(u64, key->attr.length, TASK_SIZE_MAX);
	u64 pages = key->odp ? 0 : PFN_UP(offset_in_page(key->address) + length);
	struct srn_watch *watch;

	if (!call->context->checker)
		return 0;
	watch = kvzalloc(struct_size(watch, unmapped, BITS_TO_LONGS(pages)),
			 GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!watch)
		return srn_no_memory(&call->errinfo);
	watch->address = key->address;
	watch->start = key->attr.start;
	watch->length = length;
	watch->key = key->attr.key;
	watch->pinned = !key->odp;
	srn_origin_begin(&watch->origin, call->context->checker, "MR", watch->key);

	if (mmu_interval_notifier_insert(&watch->notifier, current->mm, watch->address, length,
					 &srn_watch_ops)) {
		srn_origin_end(&watch->origin);
		kvfree(watch);
		return srn_no_memory(&call->errinfo);
	}
	/* The key is already published. Pairs with srn_region_check(). */
	smp_store_release(&key->watch, watch);
	return 0;
}

void srn_sanitize_deregister(struct srn_watch *watch)
{
	struct srn_used_range *range;
	struct srn_checker *checker;
	struct srn_stack *stack;

	/* At exit, the RDMA core destroys regions and QPs in any order. */
	if (!watch || current->flags & PF_EXITING)
		return;
	checker = watch->origin.checker;
	stack = srn_stack_capture(checker, SRN_MAX_STACKS);

	spin_lock_bh(&checker->session->lock);
	range = find_range_in(watch, 0, watch->length);
	if (range)
		report_range(watch, SRN_FOUND_DEREGISTERED, range, stack);
	spin_unlock_bh(&checker->session->lock);
	srn_stack_put(stack);
}

void srn_sanitize_unwatch(struct srn_watch *watch)
{
	if (!watch)
		return;
	mmu_interval_notifier_remove(&watch->notifier);
	srn_stack_put(watch->unmapping);
	srn_origin_end(&watch->origin);
	kvfree(watch);
}

/*
 * MADV_DONTNEED leaves the mapping and drops its pages. Migration and reclaim
 * unmap a page only for a while, and hold its lock or put it in the swap cache.
 */
static bool is_discarded(struct folio *folio)
{
	if (folio_mapped(folio))
		return false;
	/* Whoever has unmapped the folio for a while has locked it first. */
	smp_rmb();
	if (folio_test_locked(folio) || folio_test_swapcache(folio))
		return false;
	/* Whoever has unlocked the folio since has mapped it again first. */
	smp_rmb();
	return !folio_mapped(folio);
}

/* A page of a file can be mapped again, or by another process, so only anonymous pages count. */
static bool is_stale(const struct srn_key *key, const struct srn_watch *watch, u64 address,
		     u32 length)
{
	unsigned long page = page_number(watch, address), examined = 0;
	unsigned long end = page_number(watch, address + length - 1) + 1;
	unsigned long unmapped = find_next_bit(watch->unmapped, end, page);

	if (unmapped < end && folio_test_anon(virt_to_folio(key->buffer.pages[unmapped])))
		return true;
	for (; page < end && examined < SRN_MAX_EXAMINED_PAGES; page++, examined++) {
		struct folio *folio = virt_to_folio(key->buffer.pages[page]);

		if (folio_test_anon(folio) && is_discarded(folio))
			return true;
	}
	return false;
}

static void report_stale(const struct srn_evidence *context, const struct srn_watch *watch,
			 u64 address, u32 length)
{
	struct srn_evidence evidence = *context;

	evidence.kind = SRN_FOUND_STALE_REGION;
	evidence.address = address;
	evidence.length = length;
	evidence.stacks[0] = (struct srn_labelled_stack) {
		"The memory was unmapped", watch->unmapping,
	};
	evidence.stacks[1] = (struct srn_labelled_stack) {
		"The region was registered", watch->origin.stack,
	};
	srn_finding_add(&evidence,
			"key %#x has pinned pages that these addresses no longer map, so the adapter and the program see different memory",
			watch->key);
}

bool srn_region_check(const struct srn_evidence *context, const struct srn_sge *range,
		      u64 *address)
{
	const struct srn_checker *checker = context->checker;
	struct srn_key *key = srn_table_get(&checker->sdev->keys, range->key >> SRN_KEY_TAG_BITS);
	const struct srn_watch *watch;
	bool watched;
	u64 offset;

	lockdep_assert_held(&checker->session->lock);
	if (!key)
		return false;
	watch = smp_load_acquire(&key->watch);	/* pairs with srn_sanitize_region() */
	offset = watch ? range->address - watch->start : 0;
	watched = watch && watch->origin.checker->session == checker->session &&
		  watch->key == range->key && range->length && offset < watch->length &&
		  range->length <= watch->length - offset;
	if (watched) {
		*address = watch->address + offset;
		if (watch->pinned && !watch->exited &&
		    is_stale(key, watch, *address, range->length))
			report_stale(context, watch, *address, range->length);
	}
	srn_key_put(key);
	return watched;
}
