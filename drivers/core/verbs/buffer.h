/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The part of <softrnic/buffer.h> that only the core needs. */
#ifndef SRN_VERBS_BUFFER_H
#define SRN_VERBS_BUFFER_H

#include <softrnic/backend.h>

/* @access decides whether the pages must be writable. */
int srn_buffer_pin_access(struct srn_buffer *buffer, struct srn_call *call,
			  const char *what, u64 address, u64 length,
			  int access);

#endif
