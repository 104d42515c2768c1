// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/icrc.h"
#include "unit.h"

#define LRH		8
#define BTH		12
#define ICRC		4
#define MAX_PACKET	200

/* The bits of the network headers that may change on the way. */
#define GID		"00000000 00000000 00000000 00000000"
#define IPV4		"00ff0000 00000000 ff00ffff 00000000 00000000"
#define IPV6		"0fffffff 000000ff" GID GID
#define UDP		"00000000 0000ffff"

static const char * const variant_bits[] = {
	[SRN_NETWORK_IPV4] = IPV4 UDP,
	[SRN_NETWORK_IPV6] = IPV6 UDP,
	[SRN_NETWORK_ROCE_V1] = IPV6,
};

/* The definition: CRC-32 of an LRH of ones and the masked packet. */
static u32 defined_icrc(enum srn_network_type network_type, const u8 *packet, u32 size)
{
	u8 masked[LRH + MAX_PACKET] = {};
	u32 bth = LRH + unhex(masked + LRH, variant_bits[network_type]);

	memset(masked, 0xff, LRH);
	masked[bth + 4] = 0xff;
	for (u32 i = 0; i < size - ICRC; i++)
		masked[LRH + i] |= packet[i];
	return ~crc32_le(~0, masked, LRH + size - ICRC);
}

static u32 our_icrc(const void *network, enum srn_network_type network_type, u32 segment,
		    const u8 *packet, u32 size)
{
	u32 skip = srn_net_header_size(network_type), crc;

	crc = srn_icrc_start(network, network_type, segment, size - skip, packet + skip);
	crc = srn_icrc_add(crc, packet + skip + BTH, size - skip - BTH - ICRC);
	return le32toh(srn_icrc_finish(crc));
}

/* A SEND and a NAK with the ICRC that scapy gives them. It has no IPv6. */
TEST(agrees_with_scapy)
{
	static const char * const packets[] = {
		"456a0034123440003f113ce4c0000201c6336402 c12312b700200000 04f0ffff0012345680abcdef 68656c6c6f000000 fca07d91",
		"450000300001000040117cba7f0000017f000001 c12312b7001c0000 1140ffff0012345600abcdef 62010203 0d8c1f71",
	};

	for (int i = 0; i < ARRAY_SIZE(packets); i++) {
		u32 words[MAX_PACKET / 4] = {};
		u32 size = unhex(words, packets[i]), want = le32toh(words[size / 4 - 1]);

		CHECK_EQ(our_icrc(words, SRN_NETWORK_IPV4, 0, (u8 *)words, size), want);
		CHECK_EQ(defined_icrc(SRN_NETWORK_IPV4, (u8 *)words, size), want);
	}
}

/* Each packet is a segment of a batch, whose header has another length and id. */
TEST(random_packets_agree_with_the_definition)
{
	union srn_raw_net_header batch;
	union {
		union srn_raw_net_header network;
		u8 bytes[MAX_PACKET];
	} packet;

	for (int i = 0; i < ROUNDS; i++) {
		enum srn_network_type network_type = i % 3;
		u32 inner = BTH + ICRC + 4 * random_below(32);
		u32 size = srn_net_header_size(network_type) + inner;
		u32 segment = random_below(64);

		step("framing %d, segment %u", network_type, segment);
		random_fill(&packet, sizeof(packet));
		srn_net_header_set_size(&packet.network, network_type, inner);
		batch = packet.network;
		srn_net_header_set_size(&batch, network_type, 64 * inner);
		if (network_type == SRN_NETWORK_IPV4)
			batch.v4.ip.id = htobe16(be16toh(batch.v4.ip.id) - segment);
		CHECK_EQ(our_icrc(&batch, network_type, segment, packet.bytes, size),
			 defined_icrc(network_type, packet.bytes, size));
	}
}
