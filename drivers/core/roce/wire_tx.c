// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns runs into skbs: one packet each, or a UDP GSO batch of several. */
#include <linux/moduleparam.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "diag/counters.h"
#include "roce/carrier.h"
#include "roce/icrc.h"
#include "roce/wire.h"

/* With the headers and the skb's own needs, this fits a 64 KiB allocation. */
#define SRN_MAX_BATCH_BYTES (63 * SZ_1K)

static bool batching = true;
module_param(batching, bool, 0644);
MODULE_PARM_DESC(batching, "Send runs of packets as UDP GSO batches (default: Y)");

/* Consecutive packets of a run that share an skb. */
struct srn_batch {
	u32 first;
	u32 packets;
	u32 stride;		/* the size of each but the last */
	u32 size;
};

static u32 size_of_packet(const struct srn_run *run, u32 index)
{
	struct srn_header header;
	u32 payload = srn_run_packet(run, index, &header);

	return srn_packet_size(&header, payload);
}

/* Segments are equal in size, and only the last may be shorter. */
static void plan_batch(const struct srn_run *run, struct srn_batch *batch,
		       u32 max_bytes)
{
	u32 size = size_of_packet(run, batch->first);

	batch->packets = 1;
	batch->stride = size;
	batch->size = size;
	while (size == batch->stride && batch->size < max_bytes &&
	       batch->first + batch->packets < run->packets) {
		size = size_of_packet(run, batch->first + batch->packets);
		if (size > batch->stride || batch->size + size > max_bytes)
			break;
		batch->packets++;
		batch->size += size;
	}
}

/* Plans a batch for which there is memory: smaller ones need less in a row. */
static struct sk_buff *alloc_batch(const struct srn_gid *from,
				   const struct srn_run *run,
				   struct srn_batch *batch)
{
	u32 headroom = LL_RESERVED_SPACE(from->ndev);
	u32 overhead = headroom + srn_envelope_size(from->framing) +
		       from->ndev->needed_tailroom;
	u32 max_bytes = SRN_MAX_BATCH_BYTES;
	struct sk_buff *skb;

	if (!READ_ONCE(batching) || from->framing == SRN_FRAMING_GRH)
		max_bytes = 0;
	do {
		plan_batch(run, batch, max_bytes);
		skb = alloc_skb(overhead + batch->size, GFP_ATOMIC | __GFP_NOWARN);
		max_bytes = batch->size / 2;
	} while (!skb && batch->packets > 1);

	if (skb)
		skb_reserve(skb, headroom);
	return skb;
}

static int put_packet(struct sk_buff *skb, const struct srn_run *run,
		      const union srn_network_header *network, u32 index,
		      u32 segment)
{
	struct srn_header header;
	u32 payload = srn_run_packet(run, index, &header);
	u32 size = srn_packet_size(&header, payload);
	u32 covered = size - SRN_ICRC_SIZE;
	u8 *packet = skb_put(skb, size);
	u8 *data = packet + srn_header_size(&header);
	__le32 icrc;
	u32 crc;

	srn_header_encode(&header, payload, packet);
	if (payload && run->payload->read(run->payload, data, payload))
		return -ENODATA;
	memset(data + payload, 0, srn_padding(payload));

	crc = srn_icrc_start(network, run->envelope.framing, segment, size, packet);
	crc = srn_icrc_add(crc, packet + SRN_BTH_SIZE, covered - SRN_BTH_SIZE);
	icrc = srn_icrc_finish(crc ^ run->corrupt);
	memcpy(packet + covered, &icrc, sizeof(icrc));
	return 0;
}

/* Segmentation insists on a UDP checksum, which receivers may ignore. */
static void mark_as_batch(struct sk_buff *skb, enum srn_framing framing,
			  const struct srn_batch *batch)
{
	u32 length = sizeof(struct udphdr) + batch->size;

	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = batch->stride;
	skb_shinfo(skb)->gso_segs = batch->packets;
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);

	if (framing == SRN_FRAMING_IPV4)
		udp_hdr(skb)->check = ~csum_tcpudp_magic(ip_hdr(skb)->saddr,
							 ip_hdr(skb)->daddr,
							 length, IPPROTO_UDP, 0);
	else
		udp_hdr(skb)->check = ~csum_ipv6_magic(&ipv6_hdr(skb)->saddr,
						       &ipv6_hdr(skb)->daddr,
						       length, IPPROTO_UDP, 0);
}

static int fill_batch(struct sk_buff *skb, const struct srn_run *run,
		      const struct srn_batch *batch)
{
	struct srn_envelope envelope = run->envelope;
	u32 envelope_size = srn_envelope_size(envelope.framing);
	union srn_network_header network;
	u32 i;

	envelope.ip_id += batch->first;
	srn_envelope_encode(&envelope, batch->size, &network);
	skb_reset_network_header(skb);
	skb_put_data(skb, &network, envelope_size);
	skb_set_transport_header(skb, envelope.framing == SRN_FRAMING_IPV4 ?
				 sizeof(struct iphdr) : sizeof(struct ipv6hdr));

	for (i = 0; i < batch->packets; i++)
		if (put_packet(skb, run, &network, batch->first + i, i))
			return -ENODATA;
	if (batch->packets > 1)
		mark_as_batch(skb, envelope.framing, batch);
	return 0;
}

static struct dst_entry *route_ipv4(const struct srn_gid *from,
				    const struct srn_envelope *envelope)
{
	struct flowi4 flow = {
		.flowi4_oif = from->ndev->ifindex,
		.flowi4_proto = IPPROTO_UDP,
		.saddr = ((const struct in6_addr *)&envelope->source)->s6_addr32[3],
		.daddr = ((const struct in6_addr *)&envelope->destination)->s6_addr32[3],
		.fl4_sport = htons(envelope->udp_source_port),
		.fl4_dport = htons(SRN_UDP_PORT),
	};
	struct rtable *route = ip_route_output_key(dev_net(from->ndev), &flow);

	return IS_ERR(route) ? ERR_CAST(route) : &route->dst;
}

static struct dst_entry *route_ipv6(const struct srn_gid *from,
				    const struct srn_envelope *envelope)
{
	struct flowi6 flow = {
		.flowi6_oif = from->ndev->ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.saddr = *(const struct in6_addr *)&envelope->source,
		.daddr = *(const struct in6_addr *)&envelope->destination,
		.fl6_sport = htons(envelope->udp_source_port),
		.fl6_dport = htons(SRN_UDP_PORT),
	};

	return ip6_dst_lookup_flow(dev_net(from->ndev), NULL, &flow, NULL);
}

/* Consumes @skb. */
static int output(const struct srn_gid *from, struct dst_entry *route,
		  const u8 *dmac, struct sk_buff *skb)
{
	struct net_device *ndev = from->ndev;

	switch (from->framing) {
	case SRN_FRAMING_IPV4:
		skb_dst_set(skb, dst_clone(route));
		return ip_local_out(dev_net(ndev), NULL, skb);
	case SRN_FRAMING_IPV6:
		skb_dst_set(skb, dst_clone(route));
		return ip6_local_out(dev_net(ndev), NULL, skb);
	default:
		skb->dev = ndev;
		skb->protocol = htons(ETH_P_IBOE);
		dev_hard_header(skb, ndev, ETH_P_IBOE, dmac, NULL, skb->len);
		return dev_queue_xmit(skb);
	}
}

static int send_batches(const struct srn_gid *from, struct dst_entry *route,
			const u8 *dmac, struct srn_run *run,
			struct srn_cause *cause)
{
	struct srn_batch batch = {};
	struct sk_buff *skb;
	int err = 0, result;

	for (; batch.first < run->packets; batch.first += batch.packets) {
		skb = alloc_batch(from, run, &batch);
		if (!skb)
			return srn_no_memory(cause);
		/* The sender reports why it withdrew the payload. */
		if (fill_batch(skb, run, &batch)) {
			kfree_skb(skb);
			run->departed = batch.first;
			break;
		}
		if (batch.packets > 1)
			srn_count(from->adapter, SRN_SENT_BATCHES, 1);

		/* Go on after a drop: what follows tells the peer of the loss. */
		result = output(from, route, dmac, skb);
		if (net_xmit_eval(result))
			err = srn_blame(cause, -EIO, SRN_REASON_TRANSMIT_DROPPED,
					"the network stack dropped it (status %d)",
					result);
	}
	return err;
}

int srn_wire_send(const struct srn_gid *from, const u8 *dmac,
		  struct srn_run *run, struct srn_cause *cause)
{
	struct dst_entry *route;
	int err;

	if (from->framing == SRN_FRAMING_GRH)
		return send_batches(from, NULL, dmac, run, cause);

	route = from->framing == SRN_FRAMING_IPV4 ?
		route_ipv4(from, &run->envelope) : route_ipv6(from, &run->envelope);
	if (IS_ERR(route))
		return srn_blame(cause, PTR_ERR(route), SRN_REASON_NO_ROUTE,
				 "no route from %pI6c (%pe)", &from->gid, route);

	err = srn_check_link_mtu(run, dst_mtu(route), cause) ?:
	      send_batches(from, route, dmac, run, cause);
	dst_release(route);
	return err;
}
