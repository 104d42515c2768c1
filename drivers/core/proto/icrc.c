// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/string.h>

#include "proto/header.h"
#include "proto/icrc.h"

/* The CRC state after the eight bytes of ones that stand in for an LRH. */
#define ICRC_SEED		0xdebb20e3
#define BTH_VARIANT_BYTE	4

/* Fields that a router may change count as all ones. */
#define MASK(field) memset(&(field), 0xff, sizeof(field))

u32 srn_icrc_start(const union srn_raw_net_header *network,
		   enum srn_network_type network_type, u32 segment, u32 size,
		   const u8 *bth)
{
	u32 used = srn_net_header_size(network_type);
	union {
		union srn_raw_net_header network;
		u8 bytes[sizeof(*network) + SRN_BTH_SIZE];
	} copy = { .network = *network };

	srn_net_header_set_size(&copy.network, network_type, size);
	if (network_type == SRN_NETWORK_IPV4) {
		struct iphdr *ip = &copy.network.v4.ip;

		/* GSO increments the IP ID for each packet of a batch. */
		ip->id = cpu_to_be16(be16_to_cpu(ip->id) + segment);
		MASK(ip->tos);
		MASK(ip->ttl);
		MASK(ip->check);
		MASK(copy.network.v4.udp.check);
	} else {
		struct ipv6hdr *ip = &copy.network.v6.ip;

		ip->priority = 0xf;
		MASK(ip->flow_lbl);
		MASK(ip->hop_limit);
		MASK(copy.network.v6.udp.check);
	}

	memcpy(copy.bytes + used, bth, SRN_BTH_SIZE);
	copy.bytes[used + BTH_VARIANT_BYTE] = 0xff;
	return srn_icrc_add(ICRC_SEED, copy.bytes, used + SRN_BTH_SIZE);
}
