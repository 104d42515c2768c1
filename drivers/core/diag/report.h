/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reporting a reason: to its counter, the tracepoint and the event log. */
#ifndef SRN_DIAG_REPORT_H
#define SRN_DIAG_REPORT_H

#include "adapter.h"

__printf(3, 4)
void srn_report(struct srn_adapter *adapter, enum srn_reason reason,
		const char *fmt, ...);

/* Reports the cause of a refused @verb and returns @err. */
int srn_refuse(struct ib_device *ibdev, const char *verb,
	       const struct srn_cause *cause, int err);

/* Finds out whether the calling task passes srn_refuse() between two points. */
struct srn_refusal_watch {
	struct hlist_node link;
	const struct task_struct *task;
	bool refused;
};

void srn_refusal_watch_begin(struct srn_refusal_watch *watch);
bool srn_refusal_watch_end(struct srn_refusal_watch *watch);

#endif
