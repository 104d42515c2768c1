// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "diag/counters.h"
#include "diag/log.h"
#include "diag/report.h"

#define CREATE_TRACE_POINTS
#include "diag/trace.h"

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
	return err;
}
