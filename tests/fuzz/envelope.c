// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An envelope that is accepted reaches the receive buffer as it was on the wire. */
#include "fuzz.h"
#include "proto/net_header.h"

static void check_ipv4(const u8 *grh, const struct iphdr *wire)
{
	struct iphdr ip;

	memcpy(&ip, grh + SRN_GRH_SIZE - sizeof(ip), sizeof(ip));
	assert(ip.version == 4 && ip.ihl == 5 && !ip_fast_csum(&ip, ip.ihl));
	assert(ip.saddr == wire->saddr && ip.daddr == wire->daddr);
	assert(ip.tos == wire->tos && ip.ttl == wire->ttl);
	assert(ip.id == wire->id && ip.tot_len == wire->tot_len);
	/* Anything else there could pass for an IPv6 header. */
	for (u32 i = 0; i < SRN_GRH_SIZE - sizeof(ip); i++)
		assert(!grh[i]);
}

static void check_ipv6(const u8 *grh, struct ipv6hdr wire, enum srn_network_type network_type)
{
	/* The receive path has looked at these two already. */
	wire.version = 6;
	wire.nexthdr = network_type == SRN_NETWORK_ROCE_V1 ? SRN_GRH_NEXT_HEADER : 17;
	assert(!memcmp(grh, &wire, SRN_GRH_SIZE));
}

bool fuzz(struct input *input)
{
	enum srn_network_type network_type = take_byte(input) % (SRN_NETWORK_IPV4 + 1);
	union srn_raw_net_header wire, encoded;
	struct srn_net_header net_header, again;
	u8 grh[SRN_GRH_SIZE];
	int size;

	take(input, &wire, sizeof(wire));
	size = srn_net_header_decode(&net_header, network_type, &wire);
	if (size < 0) {
		assert(size == -EMSGSIZE && network_type != SRN_NETWORK_ROCE_V1);
		return false;
	}

	srn_net_header_encode(&net_header, size, &encoded);
	assert(srn_net_header_decode(&again, network_type, &encoded) == size);
	assert(!memcmp(&again, &net_header, sizeof(again)));

	memset(grh, 0x60, sizeof(grh));
	srn_net_header_to_grh(&net_header, size, grh);
	if (network_type == SRN_NETWORK_IPV4) {
		assert(encoded.v4.udp.len == wire.v4.udp.len);
		check_ipv4(grh, &wire.v4.ip);
	} else {
		assert(network_type == SRN_NETWORK_ROCE_V1 ||
		       encoded.v6.udp.len == wire.v6.udp.len);
		check_ipv6(grh, wire.v6.ip, network_type);
	}
	return true;
}
