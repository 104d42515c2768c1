/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What scripts and topology code read about an adapter in sysfs. */
#ifndef SRN_VERBS_SYSFS_H
#define SRN_VERBS_SYSFS_H

#include <linux/sysfs.h>

struct srn_adapter;

extern const struct attribute_group srn_device_group;

/* The stand-in for a card's PCI function. All three need RTNL. */
int srn_parent_create(struct srn_adapter *adapter);
void srn_parent_relink(struct srn_adapter *adapter);
void srn_parent_destroy(struct srn_adapter *adapter);

#endif
