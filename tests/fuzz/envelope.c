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

static void check_ipv6(const u8 *grh, struct ipv6hdr wire, enum srn_framing framing)
{
	/* The receive path has looked at these two already. */
	wire.version = 6;
	wire.nexthdr = framing == SRN_FRAMING_GRH ? SRN_GRH_NEXT_HEADER : 17;
	assert(!memcmp(grh, &wire, SRN_GRH_SIZE));
}

bool fuzz(struct input *input)
{
	enum srn_framing framing = take_byte(input) % (SRN_FRAMING_IPV4 + 1);
	union srn_network_header wire, encoded;
	struct srn_envelope envelope, again;
	u8 grh[SRN_GRH_SIZE];
	int size;

	take(input, &wire, sizeof(wire));
	size = srn_envelope_decode(&envelope, framing, &wire);
	if (size < 0) {
		assert(size == -EMSGSIZE && framing != SRN_FRAMING_GRH);
		return false;
	}

	srn_envelope_encode(&envelope, size, &encoded);
	assert(srn_envelope_decode(&again, framing, &encoded) == size);
	assert(!memcmp(&again, &envelope, sizeof(again)));

	memset(grh, 0x60, sizeof(grh));
	srn_envelope_to_grh(&envelope, size, grh);
	if (framing == SRN_FRAMING_IPV4) {
		assert(encoded.v4.udp.len == wire.v4.udp.len);
		check_ipv4(grh, &wire.v4.ip);
	} else {
		assert(framing == SRN_FRAMING_GRH || encoded.v6.udp.len == wire.v6.udp.len);
		check_ipv6(grh, wire.v6.ip, framing);
	}
	return true;
}
