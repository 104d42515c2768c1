// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/errno.h>
#include <linux/in.h>
#include <linux/string.h>
#include <net/checksum.h>

#include "proto/net_header.h"

#define DONT_FRAGMENT	0x4000
#define GID_IPV4_OFFSET	12

static struct udphdr *udp_of(union srn_raw_net_header *header,
			     enum srn_network_type network_type)
{
	return network_type == SRN_NETWORK_IPV4 ? &header->v4.udp : &header->v6.udp;
}

void srn_net_header_set_size(union srn_raw_net_header *header,
			     enum srn_network_type network_type, u32 size)
{
	if (network_type != SRN_NETWORK_ROCE_V1) {
		size += sizeof(struct udphdr);
		udp_of(header, network_type)->len = cpu_to_be16(size);
	}
	if (network_type == SRN_NETWORK_IPV4)
		header->v4.ip.tot_len = cpu_to_be16(size + sizeof(struct iphdr));
	else
		header->v6.ip.payload_len = cpu_to_be16(size);
}

static void encode_ipv4(const struct srn_net_header *net_header, struct iphdr *ip)
{
	ip->version = 4;
	ip->ihl = sizeof(*ip) / 4;
	ip->tos = net_header->traffic_class;
	ip->id = cpu_to_be16(net_header->ip_id);
	ip->frag_off = cpu_to_be16(DONT_FRAGMENT);
	ip->ttl = net_header->hop_limit;
	ip->protocol = IPPROTO_UDP;
	memcpy(&ip->saddr, net_header->source.raw + GID_IPV4_OFFSET, 4);
	memcpy(&ip->daddr, net_header->destination.raw + GID_IPV4_OFFSET, 4);
}

static void encode_ipv6(const struct srn_net_header *net_header, struct ipv6hdr *ip)
{
	ip->version = 6;
	ip->priority = net_header->traffic_class >> 4;
	ip->flow_lbl[0] = net_header->traffic_class << 4 |
			  (net_header->flow_label >> 16 & 0xf);
	ip->flow_lbl[1] = net_header->flow_label >> 8;
	ip->flow_lbl[2] = net_header->flow_label;
	ip->nexthdr = net_header->network_type == SRN_NETWORK_ROCE_V1 ?
		      SRN_GRH_NEXT_HEADER : IPPROTO_UDP;
	ip->hop_limit = net_header->hop_limit;
	memcpy(&ip->saddr, &net_header->source, sizeof(ip->saddr));
	memcpy(&ip->daddr, &net_header->destination, sizeof(ip->daddr));
}

/* The IP stack fills in the IPv4 checksum. The UDP checksum is 0 (IBA A17.3.2.4). */
void srn_net_header_encode(const struct srn_net_header *net_header, u32 size,
			   union srn_raw_net_header *to)
{
	struct udphdr *udp = udp_of(to, net_header->network_type);

	memset(to, 0, sizeof(*to));
	if (net_header->network_type == SRN_NETWORK_IPV4)
		encode_ipv4(net_header, &to->v4.ip);
	else
		encode_ipv6(net_header, &to->v6.ip);
	udp->source = cpu_to_be16(net_header->udp_source_port);
	udp->dest = cpu_to_be16(SRN_UDP_PORT);
	srn_net_header_set_size(to, net_header->network_type, size);
}

static void map_ipv4(union ib_gid *gid, __be32 address)
{
	memset(gid->raw + GID_IPV4_OFFSET - 2, 0xff, 2);
	memcpy(gid->raw + GID_IPV4_OFFSET, &address, sizeof(address));
}

/* decode_ipv4() and decode_ipv6() return the length of the IP payload. */
static int decode_ipv4(struct srn_net_header *net_header, const struct iphdr *ip)
{
	map_ipv4(&net_header->source, ip->saddr);
	map_ipv4(&net_header->destination, ip->daddr);
	net_header->ip_id = be16_to_cpu(ip->id);
	net_header->hop_limit = ip->ttl;
	net_header->traffic_class = ip->tos;
	return be16_to_cpu(ip->tot_len) - (int)sizeof(*ip);
}

static int decode_ipv6(struct srn_net_header *net_header, const struct ipv6hdr *ip)
{
	memcpy(&net_header->source, &ip->saddr, sizeof(ip->saddr));
	memcpy(&net_header->destination, &ip->daddr, sizeof(ip->daddr));
	net_header->flow_label = (ip->flow_lbl[0] & 0xf) << 16 |
			       ip->flow_lbl[1] << 8 | ip->flow_lbl[2];
	net_header->hop_limit = ip->hop_limit;
	net_header->traffic_class = ip->priority << 4 | ip->flow_lbl[0] >> 4;
	return be16_to_cpu(ip->payload_len);
}

int srn_net_header_decode(struct srn_net_header *net_header,
			  enum srn_network_type network_type,
			  const union srn_raw_net_header *from)
{
	bool ipv4 = network_type == SRN_NETWORK_IPV4;
	const struct udphdr *udp = ipv4 ? &from->v4.udp : &from->v6.udp;
	int size;

	memset(net_header, 0, sizeof(*net_header));
	net_header->network_type = network_type;
	size = ipv4 ? decode_ipv4(net_header, &from->v4.ip) :
		      decode_ipv6(net_header, &from->v6.ip);
	if (network_type == SRN_NETWORK_ROCE_V1)
		return size;

	net_header->udp_source_port = be16_to_cpu(udp->source);
	if (size < (int)sizeof(*udp) || size != be16_to_cpu(udp->len))
		return -EMSGSIZE;
	return size - sizeof(*udp);
}

void srn_net_header_to_grh(const struct srn_net_header *net_header, u32 size,
			   u8 grh[SRN_GRH_SIZE])
{
	union srn_raw_net_header header;
	struct iphdr *ip = &header.v4.ip;

	srn_net_header_encode(net_header, size, &header);
	if (net_header->network_type != SRN_NETWORK_IPV4) {
		memcpy(grh, &header.v6.ip, SRN_GRH_SIZE);
		return;
	}
	/* libibverbs tells IPv4 from IPv6 by this checksum. */
	ip->check = ip_fast_csum(ip, ip->ihl);
	memset(grh, 0, SRN_GRH_SIZE - sizeof(*ip));
	memcpy(grh + SRN_GRH_SIZE - sizeof(*ip), ip, sizeof(*ip));
}
