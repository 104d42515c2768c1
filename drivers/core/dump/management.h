/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The management netdev. ethtool talks only to netdevs, and the one that
 * carries an adapter's traffic belongs to another driver.
 */
#ifndef SRN_DUMP_MANAGEMENT_H
#define SRN_DUMP_MANAGEMENT_H

struct srn_adapter;

/* All need RTNL. The netdev goes by itself if its namespace does. */
int srn_management_create(struct srn_adapter *adapter, const char *name);
void srn_management_rename(struct srn_adapter *adapter);
void srn_management_destroy(struct srn_adapter *adapter);

#endif
