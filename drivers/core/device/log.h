/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An adapter's bounded event log. */
#ifndef SRN_DEVICE_LOG_H
#define SRN_DEVICE_LOG_H

#include "device/device.h"

#define SRN_LOG_TEXT 236

struct seq_file;
struct srn_log;

struct srn_log *srn_log_create(void);
void srn_log_destroy(struct srn_log *log);
/* The @verbose view adds the libraries' probes. */
void srn_log_show(struct seq_file *file, struct srn_log *log, bool verbose);

/* Gives a reason to its counter, the tracepoint and the log. Works in any context. */
__printf(3, 4)
void srn_report(struct srn_device *sdev, enum srn_reason reason,
		const char *fmt, ...);

/* Reports the cause of a refused @verb and returns @err. */
int srn_refuse(struct ib_device *ibdev, const char *verb,
	       const struct srn_error_info *errinfo, int err);

/* Finds out whether the calling task passes srn_refuse() between two points. */
struct srn_refusal_watch {
	struct hlist_node link;
	const struct task_struct *task;
	bool refused;
};

void srn_refusal_watch_begin(struct srn_refusal_watch *watch);
bool srn_refusal_watch_end(struct srn_refusal_watch *watch);

#endif
