// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RoCEv2 packets that are made by hand, from the far address to the near adapter. */
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

#include "forge.h"

#define ROCE_PORT	4791
#define SOURCE_PORT	49999

static u32 crc_table[256];
static struct sockaddr_in6 destination = { .sin6_family = AF_INET6 };
static int sender;

u8 *put(u8 *to, int bytes, u64 value)
{
	while (bytes--)
		*to++ = value >> 8 * bytes;
	return to;
}

static u32 crc_add(u32 crc, const void *data, size_t len)
{
	for (const u8 *byte = data; len--; byte++)
		crc = crc_table[(u8)crc ^ *byte] ^ crc >> 8;
	return crc;
}

/* A socket without a peer numbers its packets from 0, since they forbid fragments. */
static u8 *put_masked_ip(u8 *to, int segment, u32 udp_size)
{
	int skipped = uses_ipv4(&near) ? 12 : 0;

	if (skipped) {
		to = put(to, 4, 0x45ff0000 | (sizeof(struct iphdr) + udp_size));
		to = put(to, 4, segment << 16 | IP_DF);
		to = put(to, 4, 0xff00ffff | IPPROTO_UDP << 16);
	} else {
		to = put(to, 4, 0x6fffffff);
		to = put(to, 4, udp_size << 16 | IPPROTO_UDP << 8 | 0xff);
	}
	to = mempcpy(to, far.gid.gid.raw + skipped, 16 - skipped);
	return mempcpy(to, near.gid.gid.raw + skipped, 16 - skipped);
}

void seal(u8 *packet, u32 size, int segment)
{
	u32 udp_size = sizeof(struct udphdr) + size, crc;
	u8 masked[80], *to;

	to = put_masked_ip(put(masked, 8, -1), segment, udp_size);
	to = put(to, 4, (u32)SOURCE_PORT << 16 | ROCE_PORT);
	to = put(to, 4, udp_size << 16 | 0xffff);
	memcpy(to, packet, BTH);
	to[4] = 0xff;
	crc = crc_add(-1, masked, to + BTH - masked);
	crc = htole32(~crc_add(crc, packet + BTH, size - BTH - ICRC));
	memcpy(packet + size - ICRC, &crc, ICRC);
}

void open_sender(void)
{
	struct sockaddr_in6 source = { AF_INET6, htons(SOURCE_PORT) };
	int whole = IP_PMTUDISC_DO;

	for (u32 byte = 0; byte < ARRAY_SIZE(crc_table); byte++) {
		crc_table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			crc_table[byte] = crc_table[byte] >> 1 ^ (crc_table[byte] & 1) * 0xedb88320;
	}
	memcpy(&source.sin6_addr, &far.gid.gid, sizeof(source.sin6_addr));
	memcpy(&destination.sin6_addr, &near.gid.gid, sizeof(destination.sin6_addr));
	destination.sin6_port = htons(ROCE_PORT);
	enter_namespace(&far);
	sender = socket(AF_INET6, SOCK_DGRAM, 0);
	CHECK_OK(setsockopt(sender, SOL_IP, IP_MTU_DISCOVER, &whole, sizeof(whole)));
	CHECK_OK(bind(sender, &source, sizeof(source)));
}

void send_forged(const u8 *packets, int size, int count)
{
	CHECK_OK(setsockopt(sender, SOL_UDP, UDP_SEGMENT, &size, sizeof(size)));
	CHECK_EQ(sendto(sender, packets, count * size, 0, &destination, sizeof(destination)),
		 count * size);
}
