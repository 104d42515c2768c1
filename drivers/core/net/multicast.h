/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Multicast groups, and which QPs are in them. */
#ifndef SRN_NET_MULTICAST_H
#define SRN_NET_MULTICAST_H

#include <rdma/ib_addr.h>

#include "device/device.h"

#define SRN_MULTICAST_QPN 0xffffff

/* This flag shares a member's entry with the QP number, as it does in hardware. */
#define SRN_MEMBER_BLOCKS_LOOPBACK BIT(30)

struct srn_member {
	struct list_head link;
	u32 entry;
	u32 attachments;	/* the RDMA core wants a detach for each */
	struct rcu_head rcu;
};

/* One device's membership of a group. It is changed under RTNL and read under RCU. */
struct srn_group {
	struct hlist_node link;
	union ib_gid mgid;
	struct srn_device *sdev;
	struct list_head members;
	u32 member_count;
	bool joined;		/* the netdev has joined through IGMP or MLD */
	struct rcu_head rcu;
};

static inline u32 srn_member_qpn(const struct srn_member *member)
{
	return member->entry & SRN_MULTICAST_QPN;
}

static inline bool srn_is_multicast(const union ib_gid *gid)
{
	return rdma_is_multicast_addr((struct in6_addr *)gid);
}

/*
 * Iterates over the devices' memberships of @mgid. Returns the membership after
 * @group, or the first membership if @group is NULL.
 */
struct srn_group *srn_group_next(const union ib_gid *mgid,
				 struct srn_group *group);

/* Calls @visit for each group of @sdev. The caller holds RTNL. */
void srn_groups_visit(const struct srn_device *sdev,
		      void (*visit)(const struct srn_group *group, void *data),
		      void *data);

/* Joins the groups of @sdev again, after its netdev has lost them. The caller holds RTNL. */
void srn_groups_rejoin(const struct srn_device *sdev);

int srn_group_attach(struct srn_device *sdev, const union ib_gid *mgid, u32 qpn,
		     bool blocks_loopback, struct srn_error_info *errinfo);
int srn_group_detach(struct srn_device *sdev, const union ib_gid *mgid, u32 qpn,
		     struct srn_error_info *errinfo);

#endif
