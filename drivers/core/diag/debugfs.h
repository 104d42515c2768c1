/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* softrnic/<adapter>/ in debugfs: the event log and the capabilities. */
#ifndef SRN_DIAG_DEBUGFS_H
#define SRN_DIAG_DEBUGFS_H

struct srn_adapter;

/* The first two need a name that holds still, as it does in a client's callbacks. */
void srn_debugfs_add(struct srn_adapter *adapter);
void srn_debugfs_rename(struct srn_adapter *adapter);
void srn_debugfs_remove(struct srn_adapter *adapter);

void srn_debugfs_init(void);
void srn_debugfs_exit(void);

#endif
