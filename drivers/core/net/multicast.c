// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hashtable.h>
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "net/multicast.h"

static DEFINE_HASHTABLE(srn_groups, 10);

static struct hlist_head *bucket_of(const union ib_gid *mgid)
{
	return &srn_groups[hash_32(ipv6_addr_hash((const struct in6_addr *)mgid),
				   HASH_BITS(srn_groups))];
}

struct srn_group *srn_group_next(const union ib_gid *mgid, struct srn_group *group)
{
	struct hlist_node *node;

	do {
		node = rcu_dereference_rtnl(*(group ? &hlist_next_rcu(&group->link) :
						      &hlist_first_rcu(bucket_of(mgid))));
		group = hlist_entry_safe(node, struct srn_group, link);
	} while (group && memcmp(&group->mgid, mgid, sizeof(*mgid)));
	return group;
}

void srn_groups_visit(const struct srn_device *sdev,
		      void (*visit)(const struct srn_group *group, void *data),
		      void *data)
{
	const struct srn_group *group;
	int bucket;

	ASSERT_RTNL();
	hash_for_each(srn_groups, bucket, group, link)
		if (group->sdev == sdev)
			visit(group, data);
}

static struct srn_group *find_group(const struct srn_device *sdev,
				    const union ib_gid *mgid)
{
	struct srn_group *group = NULL;

	while ((group = srn_group_next(mgid, group)))
		if (group->sdev == sdev)
			break;
	return group;
}

static struct srn_member *find_member(struct srn_group *group, u32 qpn)
{
	struct srn_member *member;

	ASSERT_RTNL();
	list_for_each_entry(member, &group->members, link)
		if (srn_member_qpn(member) == qpn)
			return member;
	return NULL;
}

/*
 * Joins the group through IGMP or MLD, so that the netdev's filter and the IP
 * stack accept the group's packets. If the netdev lacks that IP version, the
 * members still receive on the loopback path.
 */
static void join(struct srn_group *group)
{
	const struct in6_addr *address = (struct in6_addr *)&group->mgid;
	struct net_device *ndev = group->sdev->ndev;
	struct in_device *ipv4 = __in_dev_get_rtnl(ndev);

	if (!ipv6_addr_v4mapped(address)) {
		group->joined = !ipv6_dev_mc_inc(ndev, address);
	} else if (ipv4) {
		ip_mc_inc_group(ipv4, address->s6_addr32[3]);
		group->joined = true;
	}
}

static void leave(struct srn_group *group)
{
	const struct in6_addr *address = (struct in6_addr *)&group->mgid;
	struct net_device *ndev = group->sdev->ndev;
	struct in_device *ipv4 = __in_dev_get_rtnl(ndev);

	/* A netdev that is being removed has lost all its groups. */
	if (!group->joined || group->sdev->netdev_gone)
		return;
	if (!ipv6_addr_v4mapped(address))
		ipv6_dev_mc_dec(ndev, address);
	else if (ipv4)
		ip_mc_dec_group(ipv4, address->s6_addr32[3]);
}

void srn_groups_rejoin(const struct srn_device *sdev)
{
	struct srn_group *group;
	int bucket;

	ASSERT_RTNL();
	hash_for_each(srn_groups, bucket, group, link) {
		if (group->sdev != sdev)
			continue;
		group->joined = false;
		join(group);
	}
}

static struct srn_group *add_group(struct srn_device *sdev,
				   const union ib_gid *mgid,
				   struct srn_error_info *errinfo)
{
	struct srn_group *group;

	if (sdev->group_count == sdev->caps->max_groups)
		return ERR_PTR(srn_set_error(errinfo, -ENOMEM, SRN_REASON_LIMIT_EXCEEDED,
					     "the adapter's %u groups are all in use",
					     sdev->group_count));

	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(srn_no_memory(errinfo));
	group->mgid = *mgid;
	group->sdev = sdev;
	INIT_LIST_HEAD(&group->members);
	hlist_add_head_rcu(&group->link, bucket_of(mgid));
	sdev->group_count++;
	join(group);
	return group;
}

static void remove_if_empty(struct srn_group *group)
{
	if (group->member_count)
		return;
	leave(group);
	group->sdev->group_count--;
	hlist_del_rcu(&group->link);
	kfree_rcu(group, rcu);
}

static int add_member(struct srn_group *group, u32 qpn, bool blocks_loopback,
		      struct srn_error_info *errinfo)
{
	struct srn_member *member = find_member(group, qpn);

	if (member) {
		member->attachments++;
		return 0;
	}
	if (group->member_count == group->sdev->caps->max_group_members)
		return srn_set_error(errinfo, -ENOMEM, SRN_REASON_LIMIT_EXCEEDED,
				     "group %pI6c is full with %u QPs", &group->mgid,
				     group->member_count);

	member = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
	if (!member)
		return srn_no_memory(errinfo);
	member->entry = qpn | (blocks_loopback ? SRN_MEMBER_BLOCKS_LOOPBACK : 0);
	member->attachments = 1;
	list_add_tail_rcu(&member->link, &group->members);
	group->member_count++;
	return 0;
}

int srn_group_attach(struct srn_device *sdev, const union ib_gid *mgid, u32 qpn,
		     bool blocks_loopback, struct srn_error_info *errinfo)
{
	struct srn_group *group;
	int err;

	rtnl_lock();
	group = find_group(sdev, mgid) ?: add_group(sdev, mgid, errinfo);
	err = PTR_ERR_OR_ZERO(group);
	if (!err) {
		err = add_member(group, qpn, blocks_loopback, errinfo);
		remove_if_empty(group);
	}
	rtnl_unlock();
	return err;
}

int srn_group_detach(struct srn_device *sdev, const union ib_gid *mgid, u32 qpn,
		     struct srn_error_info *errinfo)
{
	struct srn_member *member;
	struct srn_group *group;

	rtnl_lock();
	group = find_group(sdev, mgid);
	member = group ? find_member(group, qpn) : NULL;
	if (member && !--member->attachments) {
		list_del_rcu(&member->link);
		kfree_rcu(member, rcu);
		group->member_count--;
		remove_if_empty(group);
	}
	rtnl_unlock();
	if (member)
		return 0;
	return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
			     "qp %#x is not in group %pI6c", qpn, mgid);
}
