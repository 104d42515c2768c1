/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An adapter's bounded event log. */
#ifndef SRN_DIAG_LOG_H
#define SRN_DIAG_LOG_H

#include <softrnic/reasons.h>

#define SRN_LOG_TEXT 236

struct seq_file;
struct srn_log;

struct srn_log *srn_log_create(void);
void srn_log_destroy(struct srn_log *log);
/* Works in any context. */
void srn_log_add(struct srn_log *log, enum srn_reason reason, const char *text);
/* The @verbose view adds the libraries' probes. */
void srn_log_show(struct seq_file *file, struct srn_log *log, bool verbose);

#endif
