/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An adapter's bounded event log, shown as softrnic/<name>/log in debugfs. */
#ifndef SRN_DIAG_LOG_H
#define SRN_DIAG_LOG_H

#include <softrnic/reasons.h>

#define SRN_LOG_TEXT 200

struct srn_log;

struct srn_log *srn_log_create(void);
void srn_log_publish(struct srn_log *log, const char *name);
void srn_log_destroy(struct srn_log *log);
/* Works in any context. */
void srn_log_add(struct srn_log *log, enum srn_reason reason, const char *text);

void srn_logs_init(void);
void srn_logs_exit(void);

#endif
