// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Carries datagrams to a multicast group, once to each member. The sender
 * serves the members on its own adapter and in its own namespace directly, so
 * those ignore whatever copy the IP stack or the network sends back.
 */
#include "device/log.h"
#include "net/backlog.h"
#include "net/multicast.h"
#include "net/net.h"

/*
 * @sender is the QP number of a sender on the same adapter, or 0. Returns how
 * many members were given a copy.
 */
static u32 serve_members(const struct srn_group *group, const struct srn_gid *to,
			 struct srn_held *held, u32 sender)
{
	const struct srn_member *member;
	struct srn_run run;
	u32 copies = 0;

	list_for_each_entry_rcu(member, &group->members, link) {
		if (member->entry == (sender | SRN_MEMBER_BLOCKS_LOOPBACK))
			continue;
		run = srn_held_run(held);
		run.header.qpn = srn_member_qpn(member);
		srn_deliver(to, &run, true);
		copies++;
	}
	return copies;
}

static int check_datagram(const struct srn_run *run, struct srn_cause *cause)
{
	if (run->header.service == SRN_SERVICE_UD &&
	    run->header.qpn == SRN_MULTICAST_QPN)
		return 0;
	return srn_blame(cause, -EINVAL, SRN_REASON_QP_UNKNOWN,
			 "a group takes only datagrams for qp %#x, not %#x",
			 SRN_MULTICAST_QPN, run->header.qpn);
}

int srn_fanout_send(const struct srn_gid *from, const u8 *dmac,
		    struct srn_run *run, struct srn_cause *cause)
{
	struct srn_group *group = NULL;
	struct srn_held *held;
	struct srn_run copy;
	int err;

	err = check_datagram(run, cause);
	if (err)
		return err;
	held = srn_hold(run, GFP_ATOMIC, cause);
	if (IS_ERR(held))
		return PTR_ERR(held) == -ENODATA ? 0 : PTR_ERR(held);

	while ((group = srn_group_next(&run->envelope.destination, group))) {
		bool own = group->adapter == from->adapter;
		const struct srn_gid *to = own ? from :
					   srn_gid_beside(group->adapter, from);

		if (to)
			run->copies += serve_members(group, to, held,
						     own ? run->header.source_qpn : 0);
	}

	copy = srn_held_run(held);
	err = srn_wire_send(from, dmac, &copy, NULL, cause);
	kfree(held);
	return err;
}

const struct srn_gid *srn_fanout_port(const struct net_device *ndev,
				      const struct srn_envelope *envelope)
{
	const struct srn_gid *to;
	struct srn_group *group = NULL;

	while ((group = srn_group_next(&envelope->destination, group))) {
		/* A macvlan gets a copy of what the netdev below it has had. */
		if (ndev != group->adapter->ndev && !is_vlan_dev(ndev))
			continue;
		to = srn_gid_any(group->adapter, ndev, envelope->framing);
		if (to)
			return to;
	}
	return NULL;
}

void srn_fanout_receive(const struct srn_gid *to, const struct srn_run *run)
{
	const struct srn_envelope *envelope = &run->envelope;
	struct srn_group *group = NULL;
	struct srn_cause cause;
	struct srn_held *held;

	if (srn_gid_nearby(to, &envelope->source) ||
	    srn_gid_is_own(to->adapter, &envelope->source))
		return;

	held = check_datagram(run, &cause) ? ERR_PTR(-EINVAL) :
					     srn_hold(run, GFP_ATOMIC, &cause);
	if (IS_ERR(held)) {
		if (PTR_ERR(held) != -ENODATA)
			srn_report(to->adapter, cause.reason,
				   "dropped a packet from %pI6c for group %pI6c: %s",
				   &envelope->source, &envelope->destination,
				   cause.text);
		return;
	}

	while ((group = srn_group_next(&envelope->destination, group)))
		if (group->adapter == to->adapter)
			serve_members(group, to, held, 0);
	kfree(held);
}
