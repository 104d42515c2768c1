/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's bounded event log. */
#ifndef SRN_DEVICE_LOG_H
#define SRN_DEVICE_LOG_H

#include "device/device.h"

#define SRN_LOG_TEXT 236

struct seq_file;
struct srn_log;

/* Unless @timing is NULL, the log opens with a line that has it and its @seed. */
struct srn_log *srn_log_create(const char *timing, u32 seed);
void srn_log_destroy(struct srn_log *log);
/* The @verbose view also shows the commands with which providers probe for features. */
void srn_log_show(struct seq_file *file, struct srn_log *log, bool verbose);

/* Counts @reason, fires the tracepoint and adds a log entry. May be called in any context. */
__printf(3, 4)
void srn_report(struct srn_device *sdev, enum srn_reason reason,
		const char *fmt, ...);

/* Reports @errinfo as the explanation of a failed @verb, and returns @err. */
int srn_refuse(struct ib_device *ibdev, const char *verb,
	       const struct srn_error_info *errinfo, int err);

/*
 * Detects whether the current task calls srn_refuse() between the begin and the
 * end of the watch, so that a failed command is not reported twice.
 */
struct srn_refusal_watch {
	struct hlist_node link;
	const struct task_struct *task;
	bool refused;
};

void srn_refusal_watch_begin(struct srn_refusal_watch *watch);
bool srn_refusal_watch_end(struct srn_refusal_watch *watch);

#endif
