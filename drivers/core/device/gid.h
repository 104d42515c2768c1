/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The addresses of all adapters, as the data path looks them up. */
#ifndef SRN_DEVICE_GID_H
#define SRN_DEVICE_GID_H

#include "device/device.h"

int srn_add_gid(const struct ib_gid_attr *attr, void **context);
int srn_del_gid(const struct ib_gid_attr *attr, void **context);

/* The lookups need the RCU read lock. */
static inline const struct srn_gid *srn_gid_at(struct srn_adapter *adapter,
					       u8 index)
{
	return rcu_dereference(adapter->gids[index]);
}

/* The entry for a packet that arrived on @ndev. */
const struct srn_gid *srn_gid_on_netdev(const struct net_device *ndev,
					const union ib_gid *gid,
					enum srn_framing framing);
/* The entry that @from reaches without leaving its namespace. */
const struct srn_gid *srn_gid_nearby(const struct srn_gid *from,
				     const union ib_gid *gid);

/* For groups, which have no entry: one of @adapter's that stands in. */
const struct srn_gid *srn_gid_any(struct srn_adapter *adapter,
				  const struct net_device *ndev,
				  enum srn_framing framing);
const struct srn_gid *srn_gid_beside(struct srn_adapter *adapter,
				     const struct srn_gid *from);
bool srn_gid_is_own(struct srn_adapter *adapter, const union ib_gid *gid);

#endif
