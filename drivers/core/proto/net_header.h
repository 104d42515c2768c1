/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The network headers, which precede the BTH: IP and UDP, or RoCEv1's GRH. */
#ifndef SRN_PROTO_NET_HEADER_H
#define SRN_PROTO_NET_HEADER_H

#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/udp.h>
#include <softrnic/work.h>

#define SRN_UDP_PORT		4791
#define SRN_GRH_NEXT_HEADER	0x1b
#define SRN_GRH_SIZE		40

struct srn_net_header {
	union ib_gid source;
	union ib_gid destination;
	u32 flow_label;
	u16 udp_source_port;
	u16 ip_id;
	u8 network_type;	/* enum srn_network_type */
	u8 hop_limit;
	u8 traffic_class;
	u8 service_level;	/* only when sending; it reaches the wire in a VLAN tag */
	u8 source_mac[ETH_ALEN];	/* only of a RoCEv1 packet from the wire */
};

/* The network headers in wire format. A GRH is v6.ip with no UDP header. */
union srn_raw_net_header {
	struct {
		struct iphdr ip;
		struct udphdr udp;
	} v4;
	struct {
		struct ipv6hdr ip;
		struct udphdr udp;
	} v6;
};

static inline u32 srn_net_header_size(enum srn_network_type network_type)
{
	if (network_type == SRN_NETWORK_ROCE_V1)
		return SRN_GRH_SIZE;
	return sizeof(struct udphdr) + (network_type == SRN_NETWORK_IPV4 ?
					sizeof(struct iphdr) :
					sizeof(struct ipv6hdr));
}

/*
 * Each @size below, and the result of srn_net_header_decode(), counts the bytes
 * from the BTH through the ICRC.
 */
void srn_net_header_encode(const struct srn_net_header *net_header, u32 size,
			   union srn_raw_net_header *to);
void srn_net_header_set_size(union srn_raw_net_header *header,
			     enum srn_network_type network_type, u32 size);
/* Returns -EMSGSIZE if the lengths in @from disagree. */
int srn_net_header_decode(struct srn_net_header *net_header,
			  enum srn_network_type network_type,
			  const union srn_raw_net_header *from);

/*
 * Builds the 40 bytes that precede a datagram in its receive buffer. An IPv4
 * header takes the last 20 of them (IBA A17.4.5.2).
 */
void srn_net_header_to_grh(const struct srn_net_header *net_header, u32 size,
			   u8 grh[SRN_GRH_SIZE]);

#endif
