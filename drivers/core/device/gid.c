// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hashtable.h>
#include <linux/if_macvlan.h>
#include <net/l3mdev.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "device/gid.h"

static DEFINE_HASHTABLE(srn_gids, 8);
/*
 * Guards changes to srn_gids and to each device's GID table; readers use RCU.
 * Nothing nests inside it.
 */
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

static bool matches(const struct srn_gid *entry, const union ib_gid *gid,
		    enum srn_network_type network_type)
{
	return entry->network_type == network_type &&
	       !memcmp(&entry->gid, gid, sizeof(*gid));
}

static struct srn_gid *find_by_identity(const struct srn_device *sdev,
					const struct srn_gid_identity *identity)
{
	struct srn_gid *entry;

	lockdep_assert_held(&srn_gids_lock);
	hash_for_each_possible(srn_gids, entry, link, gid_hash(&identity->gid))
		if (entry->sdev == sdev && entry->vlan_id == identity->vlan_id &&
		    matches(entry, &identity->gid, identity->network_type) &&
		    sdev->gid_identities[entry->index].net_cookie == identity->net_cookie)
			return entry;
	return NULL;
}

/*
 * A QP or an AH keeps the index of its GID reserved, so a GID that is deleted
 * and added again, as in a bond's failover, gets another index. To keep those
 * users working, each index that points at @old, which may be NULL, is pointed
 * at the present entry of its GID, if there is one.
 */
static void redirect_indices(struct srn_device *sdev, const struct srn_gid *old)
{
	unsigned int i;

	for (i = 0; i < SRN_MAX_GIDS; i++)
		if (rcu_access_pointer(sdev->gids[i]) == old)
			rcu_assign_pointer(sdev->gids[i],
					   find_by_identity(sdev, &sdev->gid_identities[i]));
}

static void publish_gid(struct srn_gid *entry)
{
	struct srn_device *sdev = entry->sdev;
	struct srn_gid_identity identity = {
		.gid = entry->gid,
		.network_type = entry->network_type,
		.vlan_id = entry->vlan_id,
	};

	rcu_read_lock();
	identity.net_cookie = dev_net(entry->ndev)->net_cookie;
	rcu_read_unlock();

	spin_lock(&srn_gids_lock);
	sdev->gid_identities[entry->index] = identity;
	hash_add_rcu(srn_gids, &entry->link, gid_hash(&entry->gid));
	rcu_assign_pointer(sdev->gids[entry->index], entry);
	redirect_indices(sdev, NULL);
	spin_unlock(&srn_gids_lock);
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
	publish_gid(entry);
	return 0;
}

int srn_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct srn_gid *entry = *context;

	spin_lock(&srn_gids_lock);
	hash_del_rcu(&entry->link);
	redirect_indices(entry->sdev, entry);
	spin_unlock(&srn_gids_lock);

	/*
	 * After a failover, the RDMA core restores the default GIDs, which start
	 * the table, only for devices on the bond's slaves.
	 */
	if (!entry->index && netif_is_bond_master(entry->sdev->ndev))
		schedule_work(&entry->sdev->gid_rescan);
	kfree_rcu(entry, rcu);
	return 0;
}

void srn_gid_rescan(struct work_struct *work)
{
	struct srn_device *sdev = container_of(work, struct srn_device, gid_rescan);

	if (!ib_device_try_get(&sdev->ibdev))
		return;
	rdma_roce_rescan_device(&sdev->ibdev);
	ib_device_put(&sdev->ibdev);
}

/* Whether two netdevs are in the same network namespace and the same VRF. */
static bool same_domain(const struct net_device *a, const struct net_device *b)
{
	return net_eq(dev_net(a), dev_net(b)) &&
	       l3mdev_master_ifindex_rcu(a) == l3mdev_master_ifindex_rcu(b);
}

static const struct net_device *link_of(const struct net_device *ndev)
{
	return netif_is_macvlan(ndev) ? macvlan_dev_real_dev(ndev) : ndev;
}

/* Whether @entry takes packets that arrive on @ndev, which is not its own netdev. */
static bool takes_packets_from(const struct srn_gid *entry, struct net_device *ndev)
{
	struct net_device *port = entry->sdev->ndev;

	if (!same_domain(entry->ndev, ndev))
		return false;
	/* An address of the VRF itself is reached through the VRF's members. */
	if (netif_is_l3_master(entry->ndev))
		return ndev == port || netdev_has_upper_dev_all_rcu(port, ndev);
	/* By default, a macvlan's parent and siblings also answer ARP for its addresses. */
	return link_of(entry->ndev) == link_of(ndev);
}

const struct srn_gid *srn_gid_on_netdev(struct net_device *ndev, const union ib_gid *gid,
					enum srn_network_type network_type)
{
	const struct srn_gid *entry, *found = NULL;

	hash_for_each_possible_rcu(srn_gids, entry, link, gid_hash(gid)) {
		if (!matches(entry, gid, network_type))
			continue;
		if (entry->ndev == ndev)
			return entry;
		if (takes_packets_from(entry, ndev))
			found = entry;
	}
	return found;
}

const struct srn_gid *srn_gid_in_domain(const struct net_device *ndev, const union ib_gid *gid)
{
	const struct srn_gid *entry;

	hash_for_each_possible_rcu(srn_gids, entry, link, gid_hash(gid))
		if (!memcmp(&entry->gid, gid, sizeof(*gid)) && same_domain(entry->ndev, ndev))
			return entry;
	return NULL;
}

const struct srn_gid *srn_gid_nearby(const struct srn_gid *from,
				     const union ib_gid *gid)
{
	const struct srn_gid *entry, *found = NULL;

	hash_for_each_possible_rcu(srn_gids, entry, link, gid_hash(gid)) {
		if (!matches(entry, gid, from->network_type))
			continue;
		if (entry->ndev == from->ndev)
			return entry;
		if (!same_domain(entry->ndev, from->ndev))
			continue;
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
		    entry->vlan_id == from->vlan_id && same_domain(entry->ndev, from->ndev))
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
