// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/ipv6.h>

#include "compat/compat.h"
#include "device/trace.h"
#include "net/multicast.h"
#include "net/net.h"

#define SRN_DEFAULT_HOP_LIMIT 64

int srn_check_link_mtu(const struct srn_run *run, u32 link_mtu,
		       struct srn_cause *cause)
{
	u32 envelope = srn_envelope_size(run->envelope.framing);
	struct srn_header header;
	u32 payload, size;

	payload = round_up(min(run->length, run->mtu), 4);
	if (link_mtu >= envelope + SRN_MAX_HEADER + payload + SRN_ICRC_SIZE)
		return 0;

	/* Only the first and the last packet have extra headers. */
	payload = srn_run_packet(run, 0, &header);
	size = srn_packet_size(&header, payload);
	payload = srn_run_packet(run, run->packets - 1, &header);
	size = envelope + max(size, srn_packet_size(&header, payload));
	if (size <= link_mtu)
		return 0;
	return srn_blame(cause, -EMSGSIZE, SRN_REASON_LINK_MTU,
			 "path MTU %u gives a packet of %u bytes, the link MTU is %u",
			 run->mtu, size, link_mtu);
}

static int check_port(const struct srn_gid *gid, struct srn_cause *cause)
{
	if (srn_port_active(gid->adapter))
		return 0;
	return srn_blame(cause, -ENETDOWN, SRN_REASON_PORT_DOWN,
			 "the port is down");
}

static int check_source(const struct srn_gid *from,
			const struct srn_address *address,
			struct srn_cause *cause)
{
	bool ipv4 = ipv6_addr_v4mapped((const struct in6_addr *)&address->dgid);

	if (!from)
		return srn_blame(cause, -ENOENT, SRN_REASON_GID_INVALID,
				 "GID index %u has no address",
				 address->gid_index);
	if (from->framing == (ipv4 ? SRN_FRAMING_IPV6 : SRN_FRAMING_IPV4))
		return srn_blame(cause, -EINVAL, SRN_REASON_GID_INVALID,
				 "GID index %u is %pI6c, of the other IP version",
				 address->gid_index, &from->gid);
	return check_port(from, cause);
}

static int choose_path(const struct srn_gid *from, const struct srn_address *address,
		 struct srn_run *run, struct srn_batch *open, struct srn_cause *cause)
{
	const struct srn_gid *to;
	int err;

	run->envelope = (struct srn_envelope) {
		.source = from->gid,
		.destination = address->dgid,
		.flow_label = address->flow_label,
		.udp_source_port = address->udp_source_port,
		/* IDs rise with the PSN, as segmentation and GRO expect. */
		.ip_id = run->header.psn,
		.framing = from->framing,
		.hop_limit = address->hop_limit ?: SRN_DEFAULT_HOP_LIMIT,
		.traffic_class = address->traffic_class,
	};
	err = srn_check_link_mtu(run, READ_ONCE(from->ndev->mtu), cause);
	if (err)
		return err;

	trace_srn_transmit(from->adapter, run);
	srn_count(from->adapter, SRN_SENT_PACKETS, run->packets);
	srn_count(from->adapter, SRN_SENT_BYTES, run->length);

	if (srn_is_multicast(&address->dgid))
		return srn_fanout_send(from, address->dmac, run, cause);
	to = srn_gid_nearby(from, &address->dgid);
	if (!to)
		return srn_wire_send(from, address->dmac, run, open, cause);

	srn_count(from->adapter, SRN_LOCAL_PACKETS, run->packets);
	srn_deliver(to, run, true);
	return 0;
}

void srn_transmit(struct srn_adapter *adapter, u32 qpn, const struct srn_address *address,
		  struct srn_run *run, struct srn_batch *open)
{
	const struct srn_gid *from;
	struct srn_cause cause __uninitialized;

	rcu_read_lock();
	from = srn_gid_at(adapter, address->gid_index);
	if (check_source(from, address, &cause) ||
	    choose_path(from, address, run, open, &cause))
		srn_report(adapter, cause.reason,
			   "qp %#x cannot send %s psn %#x to %pI6c: %s", qpn,
			   srn_header_name(&run->header), run->header.psn,
			   &address->dgid, cause.text);
	rcu_read_unlock();
}

void srn_transmit_rest(struct srn_adapter *adapter, u32 qpn, struct srn_batch *open)
{
	struct srn_cause cause __uninitialized;

	rcu_read_lock();
	if (srn_wire_flush(open, NULL, &cause))
		srn_report(adapter, cause.reason, "qp %#x cannot send %u packets: %s", qpn,
			   open->packets, cause.text);
	rcu_read_unlock();
}

void srn_hand_over(const struct srn_gid *to, struct srn_run *run, bool local)
{
	struct srn_cause cause __uninitialized;

	if (check_port(to, &cause) || to->adapter->receive(to, run, local, &cause))
		srn_report(to->adapter, cause.reason,
			   "dropped %s psn %#x from %pI6c for qp %#x: %s",
			   srn_header_name(&run->header), run->header.psn,
			   &run->envelope.source, run->header.qpn, cause.text);
}

void srn_deliver(const struct srn_gid *to, struct srn_run *run, bool local)
{
	trace_srn_receive(to->adapter, run);
	srn_count(to->adapter, SRN_RECEIVED_PACKETS, run->packets);
	srn_count(to->adapter, SRN_RECEIVED_BYTES, run->length);
	srn_hand_over(to, run, local);
}
