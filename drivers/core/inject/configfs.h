/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* softrnic/<adapter>/faults/ in configfs: a folder for each fault rule. */
#ifndef SRN_INJECT_CONFIGFS_H
#define SRN_INJECT_CONFIGFS_H

#include <linux/configfs.h>

/* The type of a default group of the adapter's folder. */
extern const struct config_item_type srn_faults_type;

#endif
