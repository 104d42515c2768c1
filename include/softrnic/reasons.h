/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Why something failed. Every error completion, refused verb and dropped
 * packet has one reason from reason_table.h, which also names its counter.
 */
#ifndef SRN_REASONS_H
#define SRN_REASONS_H

#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/types.h>

enum srn_reason {
#define SRN_ERROR(id, ...) SRN_REASON_##id,
#define SRN_PACKET_EVENT SRN_ERROR
#include <softrnic/reason_table.h>
	SRN_REASON_COUNT
};

/*
 * A reason with the numbers that matter. The code that finds a fault fills
 * this in; a caller that knows the QP and the request reports it. The data path
 * marks its own __uninitialized, or a hardened kernel clears them all each time.
 */
struct srn_error_info {
	enum srn_reason reason;
	char text[124];
};

/* Fills in @errinfo and returns @err, so that one statement does both. */
__printf(4, 5)
int srn_set_error(struct srn_error_info *errinfo, int err, enum srn_reason reason,
		  const char *fmt, ...);

static inline int srn_no_memory(struct srn_error_info *errinfo)
{
	return srn_set_error(errinfo, -ENOMEM, SRN_REASON_NO_MEMORY,
			     "out of kernel memory");
}

#endif
