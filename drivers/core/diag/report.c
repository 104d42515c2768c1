// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hashtable.h>

#include "diag/counters.h"
#include "diag/log.h"
#include "diag/report.h"

#define CREATE_TRACE_POINTS
#include "diag/trace.h"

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

void srn_report(struct srn_adapter *adapter, enum srn_reason reason,
		const char *fmt, ...)
{
	char text[SRN_LOG_TEXT];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);

	srn_log_add(adapter->log, reason, text);
	trace_srn_reason(adapter, reason, text);
	srn_count(adapter, SRN_FIRST_REASON + reason, 1);
}

int srn_refuse(struct ib_device *ibdev, const char *verb,
	       const struct srn_cause *cause, int err)
{
	srn_report(to_srn_adapter(ibdev), cause->reason, "%s: %s (%pe)", verb,
		   cause->text, ERR_PTR(err));
	if (in_task())
		tell_watch();
	return err;
}
