/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Packet sequence numbers: 24 bits that wrap. */
#ifndef SRN_PROTO_PSN_H
#define SRN_PROTO_PSN_H

#include <linux/types.h>

#define SRN_PSN_MASK 0xffffff

static inline u32 srn_psn_add(u32 psn, s32 count)
{
	return (psn + count) & SRN_PSN_MASK;
}

/*
 * Returns how far @a is ahead of @b, which is negative if @a lies in the half
 * of the PSN space behind @b.
 */
static inline s32 srn_psn_diff(u32 a, u32 b)
{
	return (s32)((a - b) << 8) >> 8;
}

/* Returns how many packets, and so PSNs, a message takes. An empty message takes one. */
static inline u32 srn_packet_count(u32 length, u32 mtu)
{
	return length ? (length - 1) / mtu + 1 : 1;
}

#endif
