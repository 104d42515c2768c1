// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Filling in the error information that travels with an errno. */
#include <linux/export.h>
#include <linux/kernel.h>
#include <softrnic/reasons.h>

int srn_set_error(struct srn_error_info *errinfo, int err, enum srn_reason reason,
		  const char *fmt, ...)
{
	va_list args;

	errinfo->reason = reason;
	va_start(args, fmt);
	vsnprintf(errinfo->text, sizeof(errinfo->text), fmt, args);
	va_end(args);
	return err;
}
EXPORT_SYMBOL_GPL(srn_set_error);
