// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The receiving end of the network path, which turns skbs into bursts.
 *
 * RoCEv2 packets are taken in a netfilter hook and not from a UDP socket,
 * because rxe's socket would keep a second socket from binding the port. The
 * hook runs after the firewall, and sees a GSO batch before the batch is split.
 */
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>

#include "device/log.h"
#include "net/multicast.h"
#include "net/net.h"
#include "proto/icrc.h"

/* An incoming skb, and the burst that is being gathered from its packets. */
struct srn_arrival {
	struct sk_buff *skb;
	const struct srn_gid *to;
	union srn_raw_net_header network;
	struct srn_net_header net_header;
	u32 stride;

	struct srn_burst burst;
	u32 header_size;
	struct srn_payload payload;
	u32 position;		/* of the next payload byte in the skb */
	u32 left;		/* payload bytes left in the current packet */
};

static void copy_from_skb(struct sk_buff *skb, u32 offset, struct srn_sink *sink,
			  u32 length)
{
	struct skb_seq_state walk;
	u32 done = 0, piece;
	const u8 *data;

	skb_prepare_seq_read(skb, offset, offset + length, &walk);
	while ((piece = skb_seq_read(done, &data, &walk))) {
		piece = min(piece, length - done);
		srn_sink_write_stable(sink, data, piece);
		done += piece;
	}
}

/* The ICRC check has already found all of the payload in the skb. */
static int read_payload(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	struct srn_arrival *in = container_of(payload, struct srn_arrival, payload);
	u32 piece;

	for (; length; length -= piece) {
		if (!in->left) {
			in->position += in->stride - in->burst.mtu;
			in->left = in->burst.mtu;
		}
		piece = min(length, in->left);
		if (sink)
			copy_from_skb(in->skb, in->position, sink, piece);
		in->position += piece;
		in->left -= piece;
	}
	return 0;
}

static void end_burst(struct srn_arrival *in)
{
	if (!in->burst.packets)
		return;
	if (srn_is_multicast(&in->net_header.destination))
		srn_fanout_receive(in->to, &in->burst);
	else
		srn_deliver(in->to, &in->burst, false);
	in->burst.packets = 0;
}

static void add_packet(struct srn_arrival *in, const struct srn_header *header,
		       u32 offset, u32 payload)
{
	u32 header_size = srn_header_size(header);

	/* If the headers are equal in size, the payloads lie one stride apart. */
	if (in->burst.packets && header_size == in->header_size &&
	    srn_burst_extend(&in->burst, header, payload))
		return;

	end_burst(in);
	in->burst = (struct srn_burst) {
		.header = *header,
		.net_header = in->net_header,
		.packets = 1,
		.mtu = payload,
		.length = payload,
		.payload = &in->payload,
	};
	in->header_size = header_size;
	in->position = offset + header_size;
	in->left = payload;
}

static bool icrc_matches(struct srn_arrival *in, u32 segment, u32 offset,
			 u32 size, const u8 *bth)
{
	u32 length = size - SRN_BTH_SIZE - SRN_ICRC_SIZE;
	u32 start = offset + SRN_BTH_SIZE, done = 0, piece, crc;
	struct skb_seq_state walk;
	const u8 *data;
	__le32 icrc;

	crc = srn_icrc_start(&in->network, in->net_header.network_type, segment, size, bth);
	skb_prepare_seq_read(in->skb, start, start + length, &walk);
	while ((piece = skb_seq_read(done, &data, &walk))) {
		piece = min(piece, length - done);
		crc = srn_icrc_add(crc, data, piece);
		done += piece;
	}
	return !skb_copy_bits(in->skb, start + length, &icrc, sizeof(icrc)) &&
	       icrc == srn_icrc_finish(crc);
}

static void drop(struct srn_arrival *in, enum srn_reason reason, u32 size,
		 const u8 *start, const char *why)
{
	end_burst(in);
	srn_report(in->to->sdev, reason,
		   "dropped %u bytes from %pI6c, starting %*phN: %s", size,
		   &in->net_header.source, min_t(int, size, SRN_BTH_SIZE), start,
		   why);
}

/* The UDP checksum is not verified, since the ICRC covers every invariant field. */
static void receive_packet(struct srn_arrival *in, u32 segment, u32 offset,
			   u32 size)
{
	u8 start[SRN_MAX_HEADER];
	struct srn_header header;
	int payload = -EMSGSIZE;

	if (!skb_copy_bits(in->skb, offset, start, min_t(u32, size, sizeof(start))))
		payload = srn_header_decode(&header, start, size);
	if (payload == -EMSGSIZE)
		drop(in, SRN_REASON_PACKET_MALFORMED, size, start,
		     "the size does not fit the opcode");
	else if (!icrc_matches(in, segment, offset, size, start))
		drop(in, SRN_REASON_ICRC, size, start, "the ICRC is wrong");
	else if (payload < 0)
		drop(in, SRN_REASON_OPCODE_UNKNOWN, size, start,
		     "the opcode or header version is unknown");
	else
		add_packet(in, &header, offset, payload);
}

static void receive_packets(struct srn_arrival *in, u32 offset, u32 size)
{
	u32 segment = 0, end = offset + size;

	in->payload.read = read_payload;
	in->stride = skb_shinfo(in->skb)->gso_size ?: size;
	do {
		receive_packet(in, segment++, offset, min(in->stride, end - offset));
		offset += in->stride;
	} while (offset < end);
	end_burst(in);
}

static bool is_roce(const union srn_raw_net_header *network,
		    enum srn_network_type network_type)
{
	switch (network_type) {
	case SRN_NETWORK_IPV4:
		/*
		 * RoCEv2 allows no IPv4 options, and the ICRC calculation
		 * assumes none.
		 */
		return network->v4.ip.ihl == sizeof(struct iphdr) / 4 &&
		       network->v4.udp.dest == htons(SRN_UDP_PORT);
	case SRN_NETWORK_IPV6:
		return network->v6.udp.dest == htons(SRN_UDP_PORT);
	default:
		return network->v6.ip.nexthdr == SRN_GRH_NEXT_HEADER;
	}
}

/* Consumes @skb and returns true if @skb is a RoCE packet for a softrnic port. */
static bool receive_skb(struct sk_buff *skb, enum srn_network_type network_type)
{
	struct srn_arrival in = { .skb = skb };
	u32 offset = srn_net_header_size(network_type);
	int size;

	if (skb_copy_bits(skb, 0, &in.network, offset) ||
	    !is_roce(&in.network, network_type))
		return false;

	size = srn_net_header_decode(&in.net_header, network_type, &in.network);
	in.to = srn_is_multicast(&in.net_header.destination) ?
		srn_fanout_port(skb->dev, &in.net_header) :
		srn_gid_on_netdev(skb->dev, &in.net_header.destination, network_type);
	if (!in.to)
		return false;

	/* A packet that comes back from nfqueue has bottom halves on. */
	local_bh_disable();
	if (size < 0 || size > skb->len - offset)
		srn_report(in.to->sdev, SRN_REASON_PACKET_MALFORMED,
			   "dropped %u bytes from %pI6c: the length fields disagree",
			   skb->len, &in.net_header.source);
	else
		receive_packets(&in, offset, size);
	local_bh_enable();

	consume_skb(skb);
	return true;
}

static unsigned int srn_ipv4_hook(void *priv, struct sk_buff *skb,
				  const struct nf_hook_state *state)
{
	return ip_hdr(skb)->protocol == IPPROTO_UDP &&
	       receive_skb(skb, SRN_NETWORK_IPV4) ? NF_STOLEN : NF_ACCEPT;
}

static unsigned int srn_ipv6_hook(void *priv, struct sk_buff *skb,
				  const struct nf_hook_state *state)
{
	return ipv6_hdr(skb)->nexthdr == IPPROTO_UDP &&
	       receive_skb(skb, SRN_NETWORK_IPV6) ? NF_STOLEN : NF_ACCEPT;
}

static int srn_grh_receive(struct sk_buff *skb, struct net_device *ndev,
			   struct packet_type *type, struct net_device *original)
{
	if (skb->pkt_type != PACKET_OTHERHOST && receive_skb(skb, SRN_NETWORK_ROCE_V1))
		return NET_RX_SUCCESS;
	kfree_skb(skb);
	return NET_RX_DROP;
}

static const struct nf_hook_ops srn_hooks[] = {
	{
		.hook = srn_ipv4_hook,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP_PRI_LAST,
	},
	{
		.hook = srn_ipv6_hook,
		.pf = NFPROTO_IPV6,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP6_PRI_LAST,
	},
};

static struct packet_type srn_grh_type __read_mostly = {
	.type = cpu_to_be16(ETH_P_IBOE),
	.func = srn_grh_receive,
};

/* Every namespace has the hooks, because an upper netdev can move into any namespace. */
static int __net_init srn_net_init(struct net *net)
{
	return nf_register_net_hooks(net, srn_hooks, ARRAY_SIZE(srn_hooks));
}

static void __net_exit srn_net_exit(struct net *net)
{
	nf_unregister_net_hooks(net, srn_hooks, ARRAY_SIZE(srn_hooks));
}

static struct pernet_operations srn_net_ops = {
	.init = srn_net_init,
	.exit = srn_net_exit,
};

int srn_network_init(void)
{
	int err = register_pernet_subsys(&srn_net_ops);

	if (!err)
		dev_add_pack(&srn_grh_type);
	return err;
}

void srn_network_exit(void)
{
	unregister_pernet_subsys(&srn_net_ops);
	/* This also waits for packets that are still in the hooks. */
	dev_remove_pack(&srn_grh_type);
}
