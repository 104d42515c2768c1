/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The GIDs of all devices, indexed for the lookups of the data path. */
#ifndef SRN_DEVICE_GID_H
#define SRN_DEVICE_GID_H

#include "device/device.h"

int srn_add_gid(const struct ib_gid_attr *attr, void **context);
int srn_del_gid(const struct ib_gid_attr *attr, void **context);
/* The function of a device's @gid_rescan. */
void srn_gid_rescan(struct work_struct *work);

/* All of the following lookups need the RCU read lock. */

/* Returns the GID that was added at @index, even if it has since moved to another index. */
static inline const struct srn_gid *srn_gid_at(struct srn_device *sdev, u8 index)
{
	return rcu_dereference(sdev->gids[index]);
}

/* Finds the destination GID of a packet that arrived on @ndev. */
const struct srn_gid *srn_gid_on_netdev(struct net_device *ndev, const union ib_gid *gid,
					enum srn_network_type network_type);
/* Finds a GID of any network type in the network namespace and VRF of @ndev. */
const struct srn_gid *srn_gid_in_domain(const struct net_device *ndev, const union ib_gid *gid);
/* Finds a destination GID that @from can reach by loopback, within its namespace and VRF. */
const struct srn_gid *srn_gid_nearby(const struct srn_gid *from,
				     const union ib_gid *gid);

/*
 * A multicast GID has no entry, so another entry of @sdev stands in as the
 * destination. srn_gid_any() picks an entry on @ndev, and srn_gid_beside()
 * picks one with the network type, VLAN, namespace and VRF of @from.
 */
const struct srn_gid *srn_gid_any(struct srn_device *sdev,
				  const struct net_device *ndev,
				  enum srn_network_type network_type);
const struct srn_gid *srn_gid_beside(struct srn_device *sdev,
				     const struct srn_gid *from);
bool srn_gid_is_own(struct srn_device *sdev, const union ib_gid *gid);

#endif
