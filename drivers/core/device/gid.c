// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hashtable.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "device/gid.h"

static DEFINE_HASHTABLE(srn_gids, 8);
/* Guards changes to srn_gids; readers use RCU. Nothing nests inside it. */
static DEFINE_SPINLOCK(srn_gids_lock);

static u32 gid_hash(const union ib_gid *gid)
{
	return ipv6_addr_hash((const struct in6_addr *)gid);
}

static enum srn_network_type network_type_of(const struct ib_gid_attr *attr)
{
	if (attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP)
		return SRN_NETWORK_ROCE_V1;
	if (ipv6_addr_v4mapped((const struct in6_addr *)&attr->gid))
		return SRN_NETWORK_IPV4;
	return SRN_NETWORK_IPV6;
}

int srn_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct srn_gid *entry = kzalloc(sizeof(*entry), GFP_KERNEL);
	int err;

	if (!entry)
		return -ENOMEM;
	err = rdma_read_gid_l2_fields(attr, &entry->vlan_id, NULL);
	if (err) {
		kfree(entry);
		return err;
	}

	entry->gid = attr->gid;
	entry->index = attr->index;
	entry->network_type = network_type_of(attr);
	entry->sdev = to_srn_device(attr->device);
	/* The RDMA core holds the netdev until a grace period after srn_del_gid(). */
	entry->ndev = rcu_dereference_protected(attr->ndev, true);
	*context = entry;

	spin_lock(&srn_gids_lock);
	hash_add_rcu(srn_gids, &entry->link, gid_hash(&entry->gid));
	spin_unlock(&srn_gids_lock);
	rcu_assign_pointer(entry->sdev->gids[attr->index], entry);
	return 0;
}

int srn_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct srn_gid *entry = *context;

	RCU_INIT_POINTER(entry->sdev->gids[attr->index], NULL);
	spin_lock(&srn_gids_lock);
	hash_del_rcu(&entry->link);
	spin_unlock(&srn_gids_lock);
	kfree_rcu(entry, rcu);
	return 0;
}

static bool matches(const struct srn_gid *entry, const union ib_gid *gid,
		    enum srn_network_type network_type)
{
	return entry->network_type == network_type &&
	       !memcmp(&entry->gid, gid, sizeof(*gid));
}

const struct srn_gid *srn_gid_on_netdev(const struct net_device *ndev,
					const union ib_gid *gid,
					enum srn_network_type network_type)
{
	const struct srn_gid *entry;

	hash_for_each_possible_rcu(srn_gids, entry, link, gid_hash(gid))
		if (entry->ndev == ndev && matches(entry, gid, network_type))
			return entry;
	return NULL;
}

const struct srn_gid *srn_gid_nearby(const struct srn_gid *from,
				     const union ib_gid *gid)
{
	const struct srn_gid *entry, *found = NULL;

	hash_for_each_possible_rcu(srn_gids, entry, link, gid_hash(gid)) {
		if (!matches(entry, gid, from->network_type) ||
		    !net_eq(dev_net(entry->ndev), dev_net(from->ndev)))
			continue;
		if (entry->ndev == from->ndev)
			return entry;
		/* All VLANs of a netdev share its link-local address, so the VLAN must match. */
		if (entry->vlan_id == from->vlan_id ||
		    !rdma_link_local_addr((struct in6_addr *)gid))
			found = entry;
	}
	return found;
}

const struct srn_gid *srn_gid_any(struct srn_device *sdev,
				  const struct net_device *ndev,
				  enum srn_network_type network_type)
{
	const struct srn_gid *entry;
	unsigned int i;

	for (i = 0; i < SRN_MAX_GIDS; i++) {
		entry = srn_gid_at(sdev, i);
		if (entry && entry->ndev == ndev && entry->network_type == network_type)
			return entry;
	}
	return NULL;
}

const struct srn_gid *srn_gid_beside(struct srn_device *sdev,
				     const struct srn_gid *from)
{
	const struct srn_gid *entry;
	unsigned int i;

	for (i = 0; i < SRN_MAX_GIDS; i++) {
		entry = srn_gid_at(sdev, i);
		if (entry && entry->network_type == from->network_type &&
		    entry->vlan_id == from->vlan_id &&
		    net_eq(dev_net(entry->ndev), dev_net(from->ndev)))
			return entry;
	}
	return NULL;
}

bool srn_gid_is_own(struct srn_device *sdev, const union ib_gid *gid)
{
	const struct srn_gid *entry;

	hash_for_each_possible_rcu(srn_gids, entry, link, gid_hash(gid))
		if (entry->sdev == sdev && matches(entry, gid, entry->network_type))
			return true;
	return false;
}
