// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The receiving end of the network path, which turns skbs into bursts.
 *
 * RoCEv2 packets are taken in a netfilter hook and not from a UDP socket,
 * because rxe's socket would keep a second socket from binding the port. The
 * hook runs after the firewall, and sees a GSO batch before the batch is split.
 */
#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/addrconf.h>
#include <net/ip.h>

#include "compat/compat.h"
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
	struct skb_seq_state walk __uninitialized;
	u32 done = 0, piece;
	const u8 *data;

	if (offset + length <= skb_headlen(skb))
		return srn_sink_write_stable(sink, skb->data + offset, length);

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

static u32 add_to_icrc(u32 crc, struct sk_buff *skb, u32 offset, u32 length)
{
	struct skb_seq_state walk __uninitialized;
	u32 done = 0, piece;
	const u8 *data;

	if (offset + length <= skb_headlen(skb))
		return srn_icrc_add(crc, skb->data + offset, length);

	skb_prepare_seq_read(skb, offset, offset + length, &walk);
	while ((piece = skb_seq_read(done, &data, &walk))) {
		piece = min(piece, length - done);
		crc = srn_icrc_add(crc, data, piece);
		done += piece;
	}
	return crc;
}

static bool icrc_matches(struct srn_arrival *in, u32 segment, u32 offset,
			 u32 size, const u8 *bth)
{
	u32 crc = srn_icrc_start(&in->network, in->net_header.network_type, segment, size, bth);
	u32 covered = size - SRN_ICRC_SIZE;
	const void *found;
	__le32 icrc, copy;

	icrc = srn_icrc_finish(add_to_icrc(crc, in->skb, offset + SRN_BTH_SIZE,
					   covered - SRN_BTH_SIZE));
	found = skb_header_pointer(in->skb, offset + covered, sizeof(copy), &copy);
	return found && !memcmp(found, &icrc, sizeof(icrc));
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
	u8 copy[SRN_MAX_HEADER] = {};
	const u8 *start = skb_header_pointer(in->skb, offset, min_t(u32, size, sizeof(copy)), copy);
	struct srn_header header;
	int payload = start ? srn_header_decode(&header, start, size) : -EMSGSIZE;

	if (payload == -EMSGSIZE)
		drop(in, SRN_REASON_PACKET_MALFORMED, size, start ?: copy,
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

static bool has_address(struct net_device *ndev, const union ib_gid *gid)
{
	const struct in6_addr *address = (const struct in6_addr *)gid;
	struct in_device *ipv4 = __in_dev_get_rcu(ndev);
	const struct in_ifaddr *ifa;

	if (!ipv6_addr_v4mapped(address))
		return ipv6_chk_addr(dev_net(ndev), address, ndev, true);
	if (ipv4)
		in_dev_for_each_ifa_rcu(ifa, ipv4)
			if (ifa->ifa_local == address->s6_addr32[3])
				return true;
	return false;
}

/* Reports a packet that no port takes from @ndev, if it is addressed to a softrnic GID. */
static void report_stray(const struct srn_net_header *net_header, struct net_device *ndev)
{
	const union ib_gid *gid = &net_header->destination;
	bool ipv4 = ipv6_addr_v4mapped((const struct in6_addr *)gid);
	const struct srn_gid *to;

	if (net_header->network_type == SRN_NETWORK_ROCE_V1) {
		to = srn_gid_on_netdev(ndev, gid, ipv4 ? SRN_NETWORK_IPV4 : SRN_NETWORK_IPV6);
		if (to) {
			srn_report(to->sdev, SRN_REASON_PACKET_MALFORMED,
				   "dropped a packet from %pI6c: %pI6c has no RoCEv1 GID",
				   &net_header->source, gid);
			return;
		}
	}

	/* If @ndev has the address too, the packet may be for another driver's device. */
	to = srn_gid_in_domain(ndev, gid);
	if (to && !has_address(ndev, gid))
		srn_report(to->sdev, SRN_REASON_WRONG_NETDEV,
			   "ignored a packet from %pI6c: it arrived on %s, but %pI6c is on %s",
			   &net_header->source, ndev->name, gid, to->ndev->name);
}

/*
 * Consumes the RoCE packet @skb and returns true if a softrnic port takes it
 * from @ndev. @flaw says why the packet is malformed, if the caller knows that.
 */
static bool receive_skb(struct sk_buff *skb, struct net_device *ndev,
			enum srn_network_type network_type, const char *flaw)
{
	struct srn_arrival in = { .skb = skb };
	u32 offset = srn_net_header_size(network_type);
	int size;

	if (!ndev || skb_copy_bits(skb, 0, &in.network, min(offset, skb->len)))
		return false;

	size = srn_net_header_decode(&in.net_header, network_type, &in.network);
	if (!flaw && (size < 0 || offset + size > skb->len))
		flaw = "the length fields disagree";
	if (network_type == SRN_NETWORK_ROCE_V1)
		memcpy(in.net_header.source_mac, eth_hdr(skb)->h_source, ETH_ALEN);
	in.to = srn_is_multicast(&in.net_header.destination) ?
		srn_fanout_port(ndev, &in.net_header) :
		srn_gid_on_netdev(ndev, &in.net_header.destination, network_type);

	/* A packet that comes back from nfqueue has bottom halves on. */
	local_bh_disable();
	if (!in.to)
		report_stray(&in.net_header, ndev);
	else if (flaw)
		srn_report(in.to->sdev, SRN_REASON_PACKET_MALFORMED,
			   "dropped %u bytes from %pI6c: %s", skb->len,
			   &in.net_header.source, flaw);
	else
		receive_packets(&in, offset, size);
	local_bh_enable();

	if (in.to)
		consume_skb(skb);
	return in.to;
}

static bool has_roce_port(const struct sk_buff *skb, u32 udp_offset)
{
	const __be16 *port;
	__be16 copy;

	port = skb_header_pointer(skb, udp_offset + offsetof(struct udphdr, dest),
				  sizeof(copy), &copy);
	return port && *port == htons(SRN_UDP_PORT);
}

/* In a VRF, skb->dev is the VRF, and @sdif is the index of the member that got the packet. */
static struct net_device *ingress_netdev(const struct sk_buff *skb, int sdif)
{
	return sdif ? dev_get_by_index_rcu(dev_net(skb->dev), sdif) : skb->dev;
}

/* RoCEv2 allows no IP options, extension headers or fragments, and the ICRC assumes none. */
static unsigned int srn_ipv4_hook(void *priv, struct sk_buff *skb,
				  const struct nf_hook_state *state)
{
	const char *flaw = NULL;

	if (ip_hdr(skb)->protocol != IPPROTO_UDP || !has_roce_port(skb, ip_hdrlen(skb)))
		return NF_ACCEPT;
	if (ip_hdrlen(skb) != sizeof(struct iphdr))
		flaw = "the packet has IP options";
	else if (IPCB(skb)->frag_max_size)
		flaw = "the packet came in fragments";
	return receive_skb(skb, ingress_netdev(skb, inet_sdif(skb)), SRN_NETWORK_IPV4, flaw) ?
	       NF_STOLEN : NF_ACCEPT;
}

static unsigned int srn_ipv6_hook(void *priv, struct sk_buff *skb,
				  const struct nf_hook_state *state)
{
	/* The search stops at IPsec's headers: the packet returns here without them. */
	int flags = IP6_FH_F_AUTH;
	unsigned short fragment_offset;
	unsigned int udp_offset = 0;
	const char *flaw = NULL;

	if (ipv6_find_hdr(skb, &udp_offset, -1, &fragment_offset, &flags) != IPPROTO_UDP ||
	    fragment_offset || !has_roce_port(skb, udp_offset))
		return NF_ACCEPT;
	/* Fragments arrive one by one, unless connection tracking has reassembled them. */
	if (flags & IP6_FH_F_FRAG || IP6CB(skb)->frag_max_size)
		flaw = "the packet came in fragments";
	else if (udp_offset != sizeof(struct ipv6hdr))
		flaw = "the packet has an IPv6 extension header";
	return receive_skb(skb, ingress_netdev(skb, inet6_sdif(skb)), SRN_NETWORK_IPV6, flaw) ?
	       NF_STOLEN : NF_ACCEPT;
}

static int srn_grh_receive(struct sk_buff *skb, struct net_device *ndev,
			   struct packet_type *type, struct net_device *original)
{
	const struct ipv6hdr *grh;
	const char *flaw = NULL;
	struct ipv6hdr copy;

	grh = skb_header_pointer(skb, 0, sizeof(copy), &copy);
	if (grh && grh->nexthdr != SRN_GRH_NEXT_HEADER)
		flaw = "the GRH's next header is not a BTH";
	if (grh && skb->pkt_type != PACKET_OTHERHOST && ndev->type == ARPHRD_ETHER &&
	    receive_skb(skb, skb->dev, SRN_NETWORK_ROCE_V1, flaw))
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
