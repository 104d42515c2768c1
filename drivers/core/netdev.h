/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The netdev under an adapter. */
#ifndef SRN_NETDEV_H
#define SRN_NETDEV_H

struct net_device;
struct srn_adapter;

/* Says in the kernel log why @ndev cannot carry the adapter @name. */
int srn_netdev_check(struct net_device *ndev, const char *name);
/* Brings a registered adapter in line with its netdev. */
void srn_netdev_follow(struct srn_adapter *adapter);

int srn_netdev_init(void);
void srn_netdev_exit(void);

#endif
