/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What surrounds the transport headers: IP and UDP, or RoCEv1's GRH. */
#ifndef SRN_PROTO_NET_HEADER_H
#define SRN_PROTO_NET_HEADER_H

#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/udp.h>
#include <softrnic/work.h>

#define SRN_UDP_PORT		4791
#define SRN_GRH_NEXT_HEADER	0x1b
#define SRN_GRH_SIZE		40

struct srn_envelope {
	union ib_gid source;
	union ib_gid destination;
	u32 flow_label;
	u16 udp_source_port;
	u16 ip_id;
	u8 framing;		/* enum srn_framing */
	u8 hop_limit;
	u8 traffic_class;
};

/* An envelope as it goes on the wire. A GRH is v6.ip with no UDP header. */
union srn_network_header {
	struct {
		struct iphdr ip;
		struct udphdr udp;
	} v4;
	struct {
		struct ipv6hdr ip;
		struct udphdr udp;
	} v6;
};

static inline u32 srn_envelope_size(enum srn_framing framing)
{
	if (framing == SRN_FRAMING_GRH)
		return SRN_GRH_SIZE;
	return sizeof(struct udphdr) + (framing == SRN_FRAMING_IPV4 ?
					sizeof(struct iphdr) :
					sizeof(struct ipv6hdr));
}

/* Each @size and result counts the bytes from the BTH through the ICRC. */
void srn_envelope_encode(const struct srn_envelope *envelope, u32 size,
			 union srn_network_header *to);
void srn_envelope_set_size(union srn_network_header *header,
			   enum srn_framing framing, u32 size);
/* Returns -EMSGSIZE if the lengths in @from disagree. */
int srn_envelope_decode(struct srn_envelope *envelope, enum srn_framing framing,
			const union srn_network_header *from);

/* The bytes that precede a datagram in its receive buffer. */
void srn_envelope_to_grh(const struct srn_envelope *envelope, u32 size,
			 u8 grh[SRN_GRH_SIZE]);

#endif
