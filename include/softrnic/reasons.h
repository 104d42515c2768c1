/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Why something failed. Every error completion, refused verb and dropped packet
 * has one reason from reason_table.h, which also names the reason's counter.
 */
#ifndef SRN_REASONS_H
#define SRN_REASONS_H

#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/types.h>

/**
 * enum srn_reason - why a verb, a work request or a packet failed
 * @SRN_REASON_COUNT: the number of reasons
 *
 * Each row of reason_table.h adds one value, which is the row's id with the
 * prefix SRN_REASON_. Documentation/diagnostics.md explains each reason under
 * the name of its counter.
 */
enum srn_reason {
	/* private: kernel-doc cannot expand the table. */
#define SRN_ERROR(id, ...) SRN_REASON_##id,
#define SRN_PACKET_EVENT SRN_ERROR
#include <softrnic/reason_table.h>
	/* public: */
	SRN_REASON_COUNT
};

/**
 * struct srn_error_info - error information: a reason, and a message for the log
 * @reason: selects the counter
 * @text: the message, with the numbers that matter and no final newline
 *
 * The code that detects an error fills this structure in, much like a netlink
 * extack. A caller that knows the QP and the work request then reports it.
 *
 * The data path marks its local variables of this type __uninitialized, because
 * a hardened kernel would otherwise clear them on every call.
 */
struct srn_error_info {
	enum srn_reason reason;
	char text[124];
};

/**
 * srn_set_error() - fill in error information
 * @errinfo: the error information to fill in
 * @err: the value to return
 * @reason: why the operation failed
 * @fmt: printf format of the message, which is truncated if it does not fit
 * @...: arguments for @fmt
 *
 * Nothing is logged or counted until a caller reports @errinfo.
 *
 * Context: Any context.
 * Return: @err, so that one statement can both describe and return an error.
 */
__printf(4, 5)
int srn_set_error(struct srn_error_info *errinfo, int err, enum srn_reason reason,
		  const char *fmt, ...);

/**
 * srn_no_memory() - fill in the error information for a failed allocation
 * @errinfo: the error information to fill in
 *
 * Context: Any context.
 * Return: -ENOMEM.
 */
static inline int srn_no_memory(struct srn_error_info *errinfo)
{
	return srn_set_error(errinfo, -ENOMEM, SRN_REASON_NO_MEMORY,
			     "out of kernel memory");
}

#endif
