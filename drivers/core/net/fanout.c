// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Delivers multicast datagrams, once to each member of the group. The sender
 * delivers directly to the members on its own device and in its own network
 * namespace, so those members ignore any copy that the IP stack or the network
 * sends back.
 */
#include "device/log.h"
#include "net/backlog.h"
#include "net/multicast.h"
#include "net/net.h"

/*
 * @sender is the number of the sending QP if that QP is on the group's device,
 * and 0 otherwise. Returns how many members were given a copy.
 */
static u32 serve_members(const struct srn_group *group, const struct srn_gid *to,
			 struct srn_backlog_entry *entry, u32 sender)
{
	const struct srn_member *member;
	struct srn_burst burst;
	u32 copies = 0;

	list_for_each_entry_rcu(member, &group->members, link) {
		if (member->entry == (sender | SRN_MEMBER_BLOCKS_LOOPBACK))
			continue;
		burst = srn_backlog_burst(entry);
		burst.header.qpn = srn_member_qpn(member);
		/* The port receives the packet once, however many members it has. */
		if (copies++)
			srn_hand_over(to, &burst, true);
		else
			srn_deliver(to, &burst, true);
	}
	return copies;
}

static int check_datagram(const struct srn_burst *burst, struct srn_error_info *errinfo)
{
	if (burst->header.service == SRN_SERVICE_UD &&
	    burst->header.qpn == SRN_MULTICAST_QPN)
		return 0;
	return srn_set_error(errinfo, -EINVAL, SRN_REASON_QP_UNKNOWN,
			     "a group takes only datagrams for qp %#x, not %#x",
			     SRN_MULTICAST_QPN, burst->header.qpn);
}

int srn_fanout_send(const struct srn_gid *from, const u8 *dmac,
		    struct srn_burst *burst, struct srn_error_info *errinfo)
{
	struct srn_group *group = NULL;
	struct srn_backlog_entry *entry;
	struct srn_burst copy;
	int err;

	err = check_datagram(burst, errinfo);
	if (err)
		return err;
	entry = srn_backlog_copy(burst, GFP_ATOMIC, errinfo);
	if (IS_ERR(entry))
		return PTR_ERR(entry) == -ENODATA ? 0 : PTR_ERR(entry);

	while ((group = srn_group_next(&burst->net_header.destination, group))) {
		bool own = group->sdev == from->sdev;
		const struct srn_gid *to = own ? from :
					   srn_gid_beside(group->sdev, from);

		if (to)
			burst->copies += serve_members(group, to, entry,
						       own ? burst->header.source_qpn : 0);
	}

	copy = srn_backlog_burst(entry);
	err = srn_network_send(from, dmac, &copy, NULL, errinfo);
	kfree(entry);
	return err;
}

const struct srn_gid *srn_fanout_port(const struct net_device *ndev,
				      const struct srn_net_header *net_header)
{
	const struct srn_gid *to;
	struct srn_group *group = NULL;

	while ((group = srn_group_next(&net_header->destination, group))) {
		/*
		 * A macvlan only gets copies of packets that its lower netdev
		 * has received.
		 */
		if (ndev != group->sdev->ndev && !is_vlan_dev(ndev))
			continue;
		to = srn_gid_any(group->sdev, ndev, net_header->network_type);
		if (to)
			return to;
	}
	return NULL;
}

void srn_fanout_receive(const struct srn_gid *to, const struct srn_burst *burst)
{
	const struct srn_net_header *net_header = &burst->net_header;
	struct srn_group *group = NULL;
	struct srn_error_info errinfo;
	struct srn_backlog_entry *entry;

	if (srn_gid_nearby(to, &net_header->source) ||
	    srn_gid_is_own(to->sdev, &net_header->source))
		return;

	entry = check_datagram(burst, &errinfo) ? ERR_PTR(-EINVAL) :
		srn_backlog_copy(burst, GFP_ATOMIC, &errinfo);
	if (IS_ERR(entry)) {
		if (PTR_ERR(entry) != -ENODATA)
			srn_report(to->sdev, errinfo.reason,
				   "dropped a packet from %pI6c for group %pI6c: %s",
				   &net_header->source, &net_header->destination,
				   errinfo.text);
		return;
	}

	while ((group = srn_group_next(&net_header->destination, group)))
		if (group->sdev == to->sdev)
			serve_members(group, to, entry, 0);
	kfree(entry);
}
