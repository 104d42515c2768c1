// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/export.h>
#include <linux/kernel.h>
#include <softrnic/reasons.h>

int srn_blame(struct srn_cause *cause, int err, enum srn_reason reason,
	      const char *fmt, ...)
{
	va_list args;

	cause->reason = reason;
	va_start(args, fmt);
	vsnprintf(cause->text, sizeof(cause->text), fmt, args);
	va_end(args);
	return err;
}
EXPORT_SYMBOL_GPL(srn_blame);
