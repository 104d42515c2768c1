// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns runs into skbs: one packet each, or a UDP GSO batch of several. */
#include <linux/moduleparam.h>
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "device/counters.h"
#include "net/net.h"
#include "proto/icrc.h"

/* With the headers and the skb's own needs, this fits a 64 KiB allocation. */
#define SRN_MAX_BATCH_BYTES (63 * SZ_1K)
/* Room for messages that may never come must be cheap: this fits a page. */
#define SRN_OPEN_BATCH_BYTES (3 * SZ_1K)

static bool batching = true;
module_param(batching, bool, 0644);
MODULE_PARM_DESC(batching, "Send runs of packets as UDP GSO batches (default: Y)");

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

/* RoCEv1 needs none, and gets NULL. */
static struct dst_entry *find_route(const struct srn_gid *from, const struct srn_run *run,
				    struct srn_cause *cause)
{
	struct dst_entry *route;
	int err;

	if (from->framing == SRN_FRAMING_GRH)
		return NULL;

	route = from->framing == SRN_FRAMING_IPV4 ?
		route_ipv4(from, &run->envelope) : route_ipv6(from, &run->envelope);
	if (IS_ERR(route)) {
		srn_blame(cause, 0, SRN_REASON_NO_ROUTE, "no route from %pI6c (%pe)",
			  &from->gid, route);
		return route;
	}

	err = srn_check_link_mtu(run, dst_mtu(route), cause);
	if (!err)
		return route;
	dst_release(route);
	return ERR_PTR(err);
}

static u32 size_of_packet(const struct srn_run *run, u32 index)
{
	struct srn_header header;
	u32 payload = srn_run_packet(run, index, &header);

	return srn_packet_size(&header, payload);
}

static union srn_network_header *network_header(const struct srn_batch *batch)
{
	return (union srn_network_header *)skb_network_header(batch->skb);
}

/* How many packets a batch can hope for, if it starts with @run's packet @first. */
static u32 plan_batch(const struct srn_run *run, u32 first, u32 stride, bool more)
{
	if (!READ_ONCE(batching) || run->envelope.framing == SRN_FRAMING_GRH)
		return 1;
	if (more)
		return clamp(SRN_OPEN_BATCH_BYTES / stride, 1U, (u32)SRN_ACK_INTERVAL);
	if (run->packets - first > 2 && size_of_packet(run, first + 1) != stride)
		return 2;
	return min(run->packets - first, SRN_MAX_BATCH_BYTES / stride);
}

/* Settles for less room if it must: a smaller batch needs less memory in a row. */
static struct sk_buff *alloc_batch(struct srn_batch *batch)
{
	const struct net_device *ndev = batch->from->ndev;
	u32 headroom = LL_RESERVED_SPACE(ndev);
	u32 overhead = headroom + sizeof(union srn_network_header) + ndev->needed_tailroom;
	struct sk_buff *skb;

	do {
		skb = alloc_skb(overhead + batch->room * batch->stride,
				GFP_ATOMIC | __GFP_NOWARN);
	} while (!skb && (batch->room /= 2));

	if (skb)
		skb_reserve(skb, headroom);
	return skb;
}

static int open_batch(struct srn_batch *batch, const struct srn_gid *from,
		      const struct srn_run *run, u32 first, bool more,
		      struct srn_cause *cause)
{
	struct dst_entry *route = find_route(from, run, cause);
	struct srn_envelope envelope = run->envelope;

	if (IS_ERR(route))
		return PTR_ERR(route);

	*batch = (struct srn_batch) { .from = from, .stride = size_of_packet(run, first) };
	batch->room = plan_batch(run, first, batch->stride, more);
	batch->skb = alloc_batch(batch);
	if (!batch->skb) {
		dst_release(route);
		return srn_no_memory(cause);
	}

	skb_dst_set(batch->skb, route);
	skb_reset_network_header(batch->skb);
	skb_put(batch->skb, srn_envelope_size(from->framing));
	skb_set_transport_header(batch->skb, from->framing == SRN_FRAMING_IPV4 ?
				 sizeof(struct iphdr) : sizeof(struct ipv6hdr));
	envelope.ip_id += first;
	srn_envelope_encode(&envelope, 0, network_header(batch));
	return 0;
}

/* Fails, and leaves the batch as it was, if the sender withdraws the payload. */
static int put_packet(struct srn_batch *batch, const struct srn_run *run,
		      const struct srn_header *header, u32 payload)
{
	u32 size = srn_packet_size(header, payload), covered = size - SRN_ICRC_SIZE;
	u8 *packet = skb_tail_pointer(batch->skb);
	u8 *data = packet + srn_header_size(header);
	__le32 icrc;
	u32 crc;

	srn_header_encode(header, payload, packet);
	if (srn_payload_copy(run->payload, data, payload))
		return -ENODATA;
	memset(data + payload, 0, srn_padding(payload));

	crc = srn_icrc_start(network_header(batch), run->envelope.framing, batch->packets,
			     size, packet);
	crc = srn_icrc_add(crc, packet + SRN_BTH_SIZE, covered - SRN_BTH_SIZE);
	icrc = srn_icrc_finish(crc ^ run->corrupt);
	memcpy(packet + covered, &icrc, sizeof(icrc));

	skb_put(batch->skb, size);
	batch->packets++;
	/* Segments are equal in size, and only the last may be shorter. */
	batch->room = size < batch->stride ? 0 : batch->room - 1;
	return 0;
}

/* Segmentation insists on a UDP checksum, which receivers may ignore. */
static void mark_for_segmentation(const struct srn_batch *batch)
{
	struct sk_buff *skb = batch->skb;
	u32 length = skb->len - skb_transport_offset(skb);

	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = batch->stride;
	skb_shinfo(skb)->gso_segs = batch->packets;
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);

	if (batch->from->framing == SRN_FRAMING_IPV4)
		udp_hdr(skb)->check = ~csum_tcpudp_magic(ip_hdr(skb)->saddr,
							 ip_hdr(skb)->daddr,
							 length, IPPROTO_UDP, 0);
	else
		udp_hdr(skb)->check = ~csum_ipv6_magic(&ipv6_hdr(skb)->saddr,
						       &ipv6_hdr(skb)->daddr,
						       length, IPPROTO_UDP, 0);
	srn_count(batch->from->adapter, SRN_SENT_BATCHES, 1);
}

/* Consumes @skb. */
static int output(const struct srn_gid *from, const u8 *dmac, struct sk_buff *skb)
{
	struct net_device *ndev = from->ndev;

	switch (from->framing) {
	case SRN_FRAMING_IPV4:
		return ip_local_out(dev_net(ndev), NULL, skb);
	case SRN_FRAMING_IPV6:
		return ip6_local_out(dev_net(ndev), NULL, skb);
	default:
		skb->dev = ndev;
		skb->protocol = htons(ETH_P_IBOE);
		dev_hard_header(skb, ndev, ETH_P_IBOE, dmac, NULL, skb->len);
		return dev_queue_xmit(skb);
	}
}

int srn_wire_flush(struct srn_batch *batch, const u8 *dmac, struct srn_cause *cause)
{
	enum srn_framing framing = batch->from->framing;
	int result;

	srn_envelope_set_size(network_header(batch), framing,
			      batch->skb->len - srn_envelope_size(framing));
	if (batch->packets > 1)
		mark_for_segmentation(batch);
	result = output(batch->from, dmac, batch->skb);
	batch->skb = NULL;

	if (!net_xmit_eval(result))
		return 0;
	return srn_blame(cause, -EIO, SRN_REASON_TRANSMIT_DROPPED,
			 "the network stack dropped it (status %d)", result);
}

/* The sender reports why. Earlier messages in the batch are not its to withdraw. */
static void withdraw(struct srn_batch *batch, struct srn_run *run, u32 index)
{
	if (batch->packets > index)
		return;
	run->departed = index - batch->packets;
	kfree_skb(batch->skb);
	batch->skb = NULL;
}

int srn_wire_send(const struct srn_gid *from, const u8 *dmac, struct srn_run *run,
		  struct srn_batch *open, struct srn_cause *cause)
{
	bool more = open && !run->header.ack_request;
	struct srn_batch own = {}, *batch = open ?: &own;
	struct srn_header header;
	u32 payload, i;
	int err = 0;

	/* Go on after a drop: what follows tells the peer of the loss. */
	if (batch->skb && (run->packets > 1 || batch->from != from))
		err = srn_wire_flush(batch, dmac, cause);

	for (i = 0; i < run->packets; i++) {
		payload = srn_run_packet(run, i, &header);
		if (batch->skb && srn_packet_size(&header, payload) > batch->stride)
			err = srn_wire_flush(batch, dmac, cause) ?: err;
		if (!batch->skb && open_batch(batch, from, run, i, more, cause))
			return -EIO;
		if (put_packet(batch, run, &header, payload)) {
			withdraw(batch, run, i);
			break;
		}
		if (!batch->room || (!more && i == run->packets - 1))
			err = srn_wire_flush(batch, dmac, cause) ?: err;
	}
	return err;
}
