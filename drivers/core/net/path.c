// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Chooses the loopback or the network path for a burst, and delivers incoming bursts. */
#include <net/inet_ecn.h>
#include <net/ipv6.h>

#include "compat/compat.h"
#include "device/trace.h"
#include "net/multicast.h"
#include "net/net.h"

#define SRN_DEFAULT_HOP_LIMIT 64

int srn_check_link_mtu(const struct srn_burst *burst, u32 link_mtu,
		       struct srn_error_info *errinfo)
{
	u32 net_size = srn_net_header_size(burst->net_header.network_type);
	struct srn_header header;
	u32 payload, size;

	payload = round_up(min(burst->length, burst->mtu), 4);
	if (link_mtu >= net_size + max_t(u32, SRN_MAX_HEADER, SRN_MAX_DATA_HEADER + payload) +
			SRN_ICRC_SIZE)
		return 0;

	/* Only the first and the last packet have extra headers. */
	payload = srn_burst_packet(burst, 0, &header);
	size = srn_packet_size(&header, payload);
	payload = srn_burst_packet(burst, burst->packets - 1, &header);
	size = net_size + max(size, srn_packet_size(&header, payload));
	if (size <= link_mtu)
		return 0;
	return srn_set_error(errinfo, -EMSGSIZE, SRN_REASON_LINK_MTU,
			     "path MTU %u gives a packet of %u bytes, the link MTU is %u",
			     burst->mtu, size, link_mtu);
}

static int check_port(const struct srn_gid *gid, struct srn_error_info *errinfo)
{
	if (srn_port_active(gid->sdev))
		return 0;
	return srn_set_error(errinfo, -ENETDOWN, SRN_REASON_PORT_DOWN,
			     "the port is down");
}

static int check_source(const struct srn_gid *from,
			const struct srn_address *address,
			struct srn_error_info *errinfo)
{
	bool ipv4 = ipv6_addr_v4mapped((const struct in6_addr *)&address->dgid);

	if (!from)
		return srn_set_error(errinfo, -ENOENT, SRN_REASON_GID_INVALID,
				     "GID index %u has no address",
				     address->gid_index);
	if (from->network_type == (ipv4 ? SRN_NETWORK_IPV6 : SRN_NETWORK_IPV4))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_GID_INVALID,
				     "GID index %u is %pI6c, of the other IP version",
				     address->gid_index, &from->gid);
	return check_port(from, errinfo);
}

/*
 * Packets are not ECN-capable by default: a queue would mark them where it now
 * drops them, and a peer such as rxe never reports a mark.
 */
static u8 traffic_class_for(const struct srn_gid *from, const struct srn_address *address)
{
	if (from->sdev->firmware.ecn && from->network_type != SRN_NETWORK_ROCE_V1 &&
	    INET_ECN_is_not_ect(address->traffic_class))
		return address->traffic_class | INET_ECN_ECT_0;
	return address->traffic_class;
}

static void count_and_hand_over(const struct srn_gid *to, struct srn_burst *burst, u32 overhead,
				bool loopback)
{
	trace_srn_receive(to->sdev, burst);
	srn_count(to->sdev, SRN_RECEIVED_PACKETS, burst->packets);
	srn_count(to->sdev, SRN_RECEIVED_BYTES, burst->length);
	srn_count(to->sdev, SRN_RECEIVED_OVERHEAD, overhead);
	srn_count(to->sdev, srn_is_multicast(&burst->net_header.destination) ?
		  SRN_RECEIVED_MULTICAST : SRN_RECEIVED_UNICAST, burst->packets);
	srn_hand_over(to, burst, loopback);
}

static int choose_path(const struct srn_gid *from, const struct srn_address *address,
		       struct srn_burst *burst, struct srn_batch *open,
		       struct srn_error_info *errinfo)
{
	bool multicast = srn_is_multicast(&address->dgid);
	const struct srn_gid *to;
	u32 overhead;
	int err;

	burst->net_header = (struct srn_net_header) {
		.source = from->gid,
		.destination = address->dgid,
		.flow_label = address->flow_label,
		.udp_source_port = address->udp_source_port,
		/*
		 * The IP ID rises with the PSN, since GSO and GRO expect
		 * consecutive IDs.
		 */
		.ip_id = burst->header.psn,
		.network_type = from->network_type,
		.hop_limit = address->hop_limit ?: SRN_DEFAULT_HOP_LIMIT,
		.traffic_class = traffic_class_for(from, address),
		.service_level = address->service_level,
	};
	err = srn_check_link_mtu(burst, READ_ONCE(from->ndev->mtu), errinfo);
	if (err)
		return err;

	overhead = srn_burst_overhead(burst);
	trace_srn_transmit(from->sdev, burst);
	srn_count(from->sdev, SRN_SENT_PACKETS, burst->packets);
	srn_count(from->sdev, SRN_SENT_BYTES, burst->length);
	srn_count(from->sdev, SRN_SENT_OVERHEAD, overhead);
	srn_count(from->sdev, multicast ? SRN_SENT_MULTICAST : SRN_SENT_UNICAST, burst->packets);

	if (multicast)
		return srn_fanout_send(from, address->dmac, burst, errinfo);
	to = srn_gid_nearby(from, &address->dgid);
	if (!to)
		return srn_network_send(from, address->dmac, burst, open, errinfo);

	srn_count(from->sdev, SRN_LOOPBACK_PACKETS, burst->packets);
	count_and_hand_over(to, burst, overhead, true);
	return 0;
}

void srn_transmit(struct srn_device *sdev, u32 qpn, const struct srn_address *address,
		  struct srn_burst *burst, struct srn_batch *open)
{
	const struct srn_gid *from;
	struct srn_error_info errinfo __uninitialized;

	rcu_read_lock();
	from = srn_gid_at(sdev, address->gid_index);
	if (check_source(from, address, &errinfo) ||
	    choose_path(from, address, burst, open, &errinfo)) {
		srn_count(sdev, SRN_SEND_DISCARDS, burst->packets);
		srn_report(sdev, errinfo.reason,
			   "qp %#x cannot send %s psn %#x to %pI6c: %s", qpn,
			   srn_header_name(&burst->header), burst->header.psn,
			   &address->dgid, errinfo.text);
	}
	rcu_read_unlock();
}

void srn_transmit_rest(struct srn_device *sdev, u32 qpn, struct srn_batch *open)
{
	struct srn_error_info errinfo __uninitialized;

	rcu_read_lock();
	if (srn_network_flush(open, NULL, &errinfo)) {
		srn_count(sdev, SRN_SEND_DISCARDS, open->packets);
		srn_report(sdev, errinfo.reason, "qp %#x cannot send %u packets: %s", qpn,
			   open->packets, errinfo.text);
	}
	rcu_read_unlock();
}

struct srn_tx_queue *srn_path_tx_queue(struct srn_device *sdev, const struct srn_address *address)
{
	const struct srn_gid *from;
	bool loopback;

	rcu_read_lock();
	from = srn_gid_at(sdev, address->gid_index);
	loopback = from && srn_gid_nearby(from, &address->dgid);
	rcu_read_unlock();
	return loopback ? NULL : srn_tx_queue_get(sdev, &address->dgid, address->service_level);
}

void srn_hand_over(const struct srn_gid *to, struct srn_burst *burst, bool loopback)
{
	struct srn_error_info errinfo __uninitialized;

	if (check_port(to, &errinfo) || to->sdev->receive(to, burst, loopback, &errinfo))
		srn_report(to->sdev, errinfo.reason,
			   "dropped %s psn %#x from %pI6c for qp %#x: %s",
			   srn_header_name(&burst->header), burst->header.psn,
			   &burst->net_header.source, burst->header.qpn, errinfo.text);
}

void srn_deliver(const struct srn_gid *to, struct srn_burst *burst, bool loopback)
{
	count_and_hand_over(to, burst, srn_burst_overhead(burst), loopback);
}
