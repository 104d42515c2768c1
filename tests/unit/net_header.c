// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The IPv4 and IPv6 vectors are scapy's; a GRH is IPv6 with next header 0x1b. */
#include "proto/net_header.h"
#include "unit.h"

#define SIZE		24
#define GID_A4		"00000000000000000000ffffc0000201"
#define GID_B4		"00000000000000000000ffffc6336402"
#define GID_A6		"20010db8000000000000000000000001"
#define GID_B6		"20010db8000100000000000000000002"
#define IPV4(checksum)	"456a0034123440003f11" checksum "c0000201c6336402"
#define IPV6		"66abcdef0020113f" GID_A6 GID_B6
#define GRH		"66abcdef00181b3f" GID_A6 GID_B6
#define UDP		"c12312b700200000"

static void check_framing(enum srn_network_type network_type, const char *wire, const char *grh)
{
	bool ipv4 = network_type == SRN_NETWORK_IPV4;
	union srn_raw_net_header got, want = {};
	static struct srn_net_header net_header;
	struct srn_net_header decoded;
	u8 got_grh[SRN_GRH_SIZE];
	u32 size = unhex(&want, wire);

	net_header.network_type = network_type;
	net_header.traffic_class = 0x6a;
	net_header.hop_limit = 63;
	net_header.ip_id = ipv4 ? 0x1234 : 0;
	net_header.flow_label = ipv4 ? 0 : 0xbcdef;
	net_header.udp_source_port = network_type == SRN_NETWORK_ROCE_V1 ? 0 : 0xc123;
	unhex(&net_header.source, ipv4 ? GID_A4 : GID_A6);
	unhex(&net_header.destination, ipv4 ? GID_B4 : GID_B6);

	CHECK_EQ(srn_net_header_size(network_type), size);
	memset(&got, 0xff, sizeof(got));
	srn_net_header_encode(&net_header, SIZE, &got);
	CHECK_BYTES(&got, &want, size);

	CHECK_EQ(srn_net_header_decode(&decoded, network_type, &want), SIZE);
	CHECK_BYTES(&decoded, &net_header, sizeof(net_header));

	memset(got_grh, 0xff, sizeof(got_grh));
	srn_net_header_to_grh(&net_header, SIZE, got_grh);
	CHECK_EQ(unhex(&want, grh), SRN_GRH_SIZE);
	CHECK_BYTES(got_grh, &want, SRN_GRH_SIZE);
}

TEST(ipv4)
{
	check_framing(SRN_NETWORK_IPV4, IPV4("0000") UDP,
		      "00000000 00000000 00000000 00000000 00000000" IPV4("3ce4"));
}

TEST(ipv6)
{
	check_framing(SRN_NETWORK_IPV6, IPV6 UDP, IPV6);
}

TEST(roce_v1)
{
	check_framing(SRN_NETWORK_ROCE_V1, GRH, GRH);
}

TEST(ip_and_udp_lengths_must_agree)
{
	union srn_raw_net_header v4 = {}, v6 = {};
	struct srn_net_header net_header;

	for (int ip = 0; ip < 64; ip++) {
		for (int udp = 0; udp < 64; udp++) {
			step("IP length %d, UDP length %d", ip, udp);
			v4.v4.ip.tot_len = htobe16(ip);
			v4.v4.udp.len = htobe16(udp);
			CHECK_EQ(srn_net_header_decode(&net_header, SRN_NETWORK_IPV4, &v4),
				 udp >= 8 && ip == udp + 20 ? udp - 8 : -EMSGSIZE);
			v6.v6.ip.payload_len = htobe16(ip);
			v6.v6.udp.len = htobe16(udp);
			CHECK_EQ(srn_net_header_decode(&net_header, SRN_NETWORK_IPV6, &v6),
				 udp >= 8 && ip == udp ? udp - 8 : -EMSGSIZE);
		}
	}
}

TEST(random_headers_survive_a_round_trip)
{
	struct srn_net_header first, second;
	union srn_raw_net_header header;

	for (int i = 0; i < ROUNDS; i++) {
		enum srn_network_type network_type = i % 3;
		u32 size = random_below(0xffff - 28);

		random_fill(&header, sizeof(header));
		srn_net_header_set_size(&header, network_type, size);
		CHECK_EQ(srn_net_header_decode(&first, network_type, &header), size);
		srn_net_header_encode(&first, size, &header);
		CHECK_EQ(srn_net_header_decode(&second, network_type, &header), size);
		CHECK_BYTES(&second, &first, sizeof(first));
	}
}
