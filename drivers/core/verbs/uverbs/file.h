/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Watching a context's uverbs file for the commands that the RDMA core refuses. */
#ifndef SRN_VERBS_UVERBS_FILE_H
#define SRN_VERBS_UVERBS_FILE_H

#include <softrnic/backend.h>

/* Both may be called repeatedly. Once it is watched, @file holds a reference to this module. */
void srn_uverbs_watch(struct srn_context *context, struct file *file);
void srn_uverbs_unwatch(struct srn_context *context);

void srn_uverbs_exit(void);

#endif
