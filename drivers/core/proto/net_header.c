// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/errno.h>
#include <linux/in.h>
#include <linux/string.h>
#include <net/checksum.h>

#include "proto/net_header.h"

#define DONT_FRAGMENT	0x4000
#define GID_IPV4_OFFSET	12

static struct udphdr *udp_of(union srn_network_header *header,
			     enum srn_framing framing)
{
	return framing == SRN_FRAMING_IPV4 ? &header->v4.udp : &header->v6.udp;
}

void srn_envelope_set_size(union srn_network_header *header,
			   enum srn_framing framing, u32 size)
{
	if (framing != SRN_FRAMING_GRH) {
		size += sizeof(struct udphdr);
		udp_of(header, framing)->len = cpu_to_be16(size);
	}
	if (framing == SRN_FRAMING_IPV4)
		header->v4.ip.tot_len = cpu_to_be16(size + sizeof(struct iphdr));
	else
		header->v6.ip.payload_len = cpu_to_be16(size);
}

static void encode_ipv4(const struct srn_envelope *envelope, struct iphdr *ip)
{
	ip->version = 4;
	ip->ihl = sizeof(*ip) / 4;
	ip->tos = envelope->traffic_class;
	ip->id = cpu_to_be16(envelope->ip_id);
	ip->frag_off = cpu_to_be16(DONT_FRAGMENT);
	ip->ttl = envelope->hop_limit;
	ip->protocol = IPPROTO_UDP;
	memcpy(&ip->saddr, envelope->source.raw + GID_IPV4_OFFSET, 4);
	memcpy(&ip->daddr, envelope->destination.raw + GID_IPV4_OFFSET, 4);
}

static void encode_ipv6(const struct srn_envelope *envelope, struct ipv6hdr *ip)
{
	ip->version = 6;
	ip->priority = envelope->traffic_class >> 4;
	ip->flow_lbl[0] = envelope->traffic_class << 4 |
			  (envelope->flow_label >> 16 & 0xf);
	ip->flow_lbl[1] = envelope->flow_label >> 8;
	ip->flow_lbl[2] = envelope->flow_label;
	ip->nexthdr = envelope->framing == SRN_FRAMING_GRH ?
		      SRN_GRH_NEXT_HEADER : IPPROTO_UDP;
	ip->hop_limit = envelope->hop_limit;
	memcpy(&ip->saddr, &envelope->source, sizeof(ip->saddr));
	memcpy(&ip->daddr, &envelope->destination, sizeof(ip->daddr));
}

/* The IP stack fills in IPv4's checksum; RoCE leaves UDP's at zero. */
void srn_envelope_encode(const struct srn_envelope *envelope, u32 size,
			 union srn_network_header *to)
{
	struct udphdr *udp = udp_of(to, envelope->framing);

	memset(to, 0, sizeof(*to));
	if (envelope->framing == SRN_FRAMING_IPV4)
		encode_ipv4(envelope, &to->v4.ip);
	else
		encode_ipv6(envelope, &to->v6.ip);
	udp->source = cpu_to_be16(envelope->udp_source_port);
	udp->dest = cpu_to_be16(SRN_UDP_PORT);
	srn_envelope_set_size(to, envelope->framing, size);
}

static void map_ipv4(union ib_gid *gid, __be32 address)
{
	memset(gid->raw + GID_IPV4_OFFSET - 2, 0xff, 2);
	memcpy(gid->raw + GID_IPV4_OFFSET, &address, sizeof(address));
}

/* These two return the length of what follows the header. */
static int decode_ipv4(struct srn_envelope *envelope, const struct iphdr *ip)
{
	map_ipv4(&envelope->source, ip->saddr);
	map_ipv4(&envelope->destination, ip->daddr);
	envelope->ip_id = be16_to_cpu(ip->id);
	envelope->hop_limit = ip->ttl;
	envelope->traffic_class = ip->tos;
	return be16_to_cpu(ip->tot_len) - (int)sizeof(*ip);
}

static int decode_ipv6(struct srn_envelope *envelope, const struct ipv6hdr *ip)
{
	memcpy(&envelope->source, &ip->saddr, sizeof(ip->saddr));
	memcpy(&envelope->destination, &ip->daddr, sizeof(ip->daddr));
	envelope->flow_label = (ip->flow_lbl[0] & 0xf) << 16 |
			       ip->flow_lbl[1] << 8 | ip->flow_lbl[2];
	envelope->hop_limit = ip->hop_limit;
	envelope->traffic_class = ip->priority << 4 | ip->flow_lbl[0] >> 4;
	return be16_to_cpu(ip->payload_len);
}

int srn_envelope_decode(struct srn_envelope *envelope, enum srn_framing framing,
			const union srn_network_header *from)
{
	bool ipv4 = framing == SRN_FRAMING_IPV4;
	const struct udphdr *udp = ipv4 ? &from->v4.udp : &from->v6.udp;
	int size;

	memset(envelope, 0, sizeof(*envelope));
	envelope->framing = framing;
	size = ipv4 ? decode_ipv4(envelope, &from->v4.ip) :
		      decode_ipv6(envelope, &from->v6.ip);
	if (framing == SRN_FRAMING_GRH)
		return size;

	envelope->udp_source_port = be16_to_cpu(udp->source);
	if (size < (int)sizeof(*udp) || size != be16_to_cpu(udp->len))
		return -EMSGSIZE;
	return size - sizeof(*udp);
}

void srn_envelope_to_grh(const struct srn_envelope *envelope, u32 size,
			 u8 grh[SRN_GRH_SIZE])
{
	union srn_network_header header;
	struct iphdr *ip = &header.v4.ip;

	srn_envelope_encode(envelope, size, &header);
	if (envelope->framing != SRN_FRAMING_IPV4) {
		memcpy(grh, &header.v6.ip, SRN_GRH_SIZE);
		return;
	}
	/* libibverbs tells IPv4 from IPv6 by this checksum. */
	ip->check = ip_fast_csum(ip, ip->ihl);
	memset(grh, 0, SRN_GRH_SIZE - sizeof(*ip));
	memcpy(grh + SRN_GRH_SIZE - sizeof(*ip), ip, sizeof(*ip));
}
