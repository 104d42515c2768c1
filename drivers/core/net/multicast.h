/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Multicast groups, and which QPs are in them. */
#ifndef SRN_NET_MULTICAST_H
#define SRN_NET_MULTICAST_H

#include <rdma/ib_addr.h>

#include "device/device.h"

#define SRN_MULTICAST_QPN 0xffffff

/* Beside the QP's number in a member's entry, as cards keep it. */
#define SRN_MEMBER_BLOCKS_LOOPBACK BIT(30)

struct srn_member {
	struct list_head link;
	u32 entry;
	u32 attachments;	/* the RDMA core wants a detach for each */
	struct rcu_head rcu;
};

/* One adapter's part in a group. Changed under RTNL, and read under RCU. */
struct srn_group {
	struct hlist_node link;
	union ib_gid mgid;
	struct srn_device *sdev;
	struct list_head members;
	u32 member_count;
	bool joined;		/* at the IP level */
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

/* Walks the adapters in a group, from @group or, given NULL, from the start. */
struct srn_group *srn_group_next(const union ib_gid *mgid,
				 struct srn_group *group);

/* Needs RTNL. */
void srn_groups_visit(const struct srn_device *sdev,
		      void (*visit)(const struct srn_group *group, void *data),
		      void *data);

int srn_group_attach(struct srn_device *sdev, const union ib_gid *mgid, u32 qpn,
		     bool blocks_loopback, struct srn_error_info *errinfo);
int srn_group_detach(struct srn_device *sdev, const union ib_gid *mgid, u32 qpn,
		     struct srn_error_info *errinfo);

#endif
