// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hashtable.h>
#include <linux/ktime.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "device/counters.h"
#include "device/log.h"

#define CREATE_TRACE_POINTS
#include "device/trace.h"

#define SRN_LOG_ENTRIES 256	/* in each ring */

struct srn_log_entry {
	u64 sequence;		/* among all events */
	u64 plain_sequence;	/* among the events that are not probes */
	u64 time;
	enum srn_reason reason;
	char text[SRN_LOG_TEXT];
};

struct srn_log_ring {
	u64 added;
	struct srn_log_entry entries[SRN_LOG_ENTRIES];
};

/*
 * Each class of event has its own ring, so that a flood of packet events cannot
 * evict the errors. Only the verbose view shows the probe ring.
 */
enum { SRN_ERROR_RING, SRN_PACKET_RING, SRN_PROBE_RING, SRN_LOG_RINGS };

struct srn_log {
	/* The first line, if its sequence is 1. It never changes, and is never evicted. */
	struct srn_log_entry timing;
	/* Guards the rings. Innermost, and taken with interrupts off. */
	spinlock_t lock;
	struct srn_log_ring rings[SRN_LOG_RINGS];
};

static const u8 ring_of[SRN_REASON_COUNT] = {
#define SRN_ERROR(id, ...) \
	[SRN_REASON_##id] = SRN_ERROR_RING,
#define SRN_PACKET_EVENT(id, ...) \
	[SRN_REASON_##id] = SRN_PACKET_RING,
#include <softrnic/reason_table.h>
};

static u64 plain_events_so_far(const struct srn_log *log)
{
	lockdep_assert_held(&log->lock);
	return log->timing.sequence + log->rings[SRN_ERROR_RING].added +
	       log->rings[SRN_PACKET_RING].added;
}

static void srn_log_add(struct srn_log *log, enum srn_reason reason, const char *text)
{
	bool probe = reason == SRN_REASON_PROBE;
	struct srn_log_ring *ring = &log->rings[probe ? SRN_PROBE_RING : ring_of[reason]];
	struct srn_log_entry *entry;
	unsigned long flags;

	spin_lock_irqsave(&log->lock, flags);
	entry = &ring->entries[ring->added++ % SRN_LOG_ENTRIES];
	entry->plain_sequence = plain_events_so_far(log);
	entry->sequence = entry->plain_sequence + log->rings[SRN_PROBE_RING].added;
	entry->time = ktime_get_ns();
	entry->reason = reason;
	strscpy(entry->text, text, sizeof(entry->text));
	spin_unlock_irqrestore(&log->lock, flags);
}

/* Overwrites @entry with the next newer entry of the first @rings rings, if there is one. */
static bool next_entry(struct srn_log *log, unsigned int rings,
		       struct srn_log_entry *entry)
{
	const struct srn_log_entry *best = NULL, *e;
	unsigned int r, i;

	spin_lock_irq(&log->lock);
	for (r = 0; r < rings; r++) {
		for (i = 0; i < SRN_LOG_ENTRIES; i++) {
			e = &log->rings[r].entries[i];
			if (e->sequence > entry->sequence &&
			    (!best || e->sequence < best->sequence))
				best = e;
		}
	}
	if (best)
		*entry = *best;
	spin_unlock_irq(&log->lock);
	return best;
}

static void show_entry(struct seq_file *file, u64 sequence, const char *label,
		       const struct srn_log_entry *entry)
{
	seq_printf(file, "%llu [%llu.%06llu] %s: %s\n", sequence, entry->time / NSEC_PER_SEC,
		   entry->time % NSEC_PER_SEC / NSEC_PER_USEC, label, entry->text);
}

/* Each view has its own sequence numbers, because readers interpret a gap as lost events. */
void srn_log_show(struct seq_file *file, struct srn_log *log, bool verbose)
{
	unsigned int rings = verbose ? SRN_LOG_RINGS : SRN_PROBE_RING;
	unsigned int left = rings * SRN_LOG_ENTRIES;
	struct srn_log_entry entry = {};

	if (log->timing.sequence)
		show_entry(file, log->timing.sequence, "timing", &log->timing);
	while (left-- && next_entry(log, rings, &entry))
		show_entry(file, verbose ? entry.sequence : entry.plain_sequence,
			   srn_reason_name(entry.reason), &entry);
}

struct srn_log *srn_log_create(const char *timing, u32 seed)
{
	struct srn_log *log = kvzalloc(sizeof(*log), GFP_KERNEL | __GFP_NOWARN);

	if (!log)
		return NULL;
	spin_lock_init(&log->lock);
	if (timing) {
		log->timing.sequence = 1;
		log->timing.time = ktime_get_ns();
		snprintf(log->timing.text, sizeof(log->timing.text),
			 "requests can run late, with timing=%s timing_seed=%u", timing, seed);
	}
	return log;
}

void srn_log_destroy(struct srn_log *log)
{
	kvfree(log);
}

/* Guards the watches. Innermost, and taken with interrupts off. */
static DEFINE_SPINLOCK(srn_watches_lock);
static DEFINE_HASHTABLE(srn_watches, 6);

void srn_refusal_watch_begin(struct srn_refusal_watch *watch)
{
	*watch = (struct srn_refusal_watch) { .task = current };
	spin_lock_irq(&srn_watches_lock);
	hash_add(srn_watches, &watch->link, (unsigned long)current);
	spin_unlock_irq(&srn_watches_lock);
}

bool srn_refusal_watch_end(struct srn_refusal_watch *watch)
{
	spin_lock_irq(&srn_watches_lock);
	hash_del(&watch->link);
	spin_unlock_irq(&srn_watches_lock);
	return watch->refused;
}

static void tell_watch(void)
{
	struct srn_refusal_watch *watch;
	unsigned long flags;

	spin_lock_irqsave(&srn_watches_lock, flags);
	hash_for_each_possible(srn_watches, watch, link, (unsigned long)current)
		if (watch->task == current)
			watch->refused = true;
	spin_unlock_irqrestore(&srn_watches_lock, flags);
}

void srn_report(struct srn_device *sdev, enum srn_reason reason,
		const char *fmt, ...)
{
	char text[SRN_LOG_TEXT];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);

	srn_log_add(sdev->log, reason, text);
	trace_srn_reason(sdev, reason, text);
	srn_count(sdev, SRN_FIRST_REASON + reason, 1);
}

int srn_refuse(struct ib_device *ibdev, const char *verb,
	       const struct srn_error_info *errinfo, int err)
{
	srn_report(to_srn_device(ibdev), errinfo->reason, "%s: %s (%pe)", verb,
		   errinfo->text, ERR_PTR(err));
	if (in_task())
		tell_watch();
	return err;
}

int srn_call_end(struct srn_call *call, const char *verb, int err)
{
	return err ? srn_refuse(call->ibdev, verb, &call->errinfo, err) : 0;
}
EXPORT_SYMBOL_GPL(srn_call_end);
