/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The invariant CRC that ends every packet. */
#ifndef SRN_PROTO_ICRC_H
#define SRN_PROTO_ICRC_H

#include <linux/crc32.h>

#include "proto/net_header.h"

/*
 * Covers a packet through its BTH. @network may head a batch: the packet is
 * its segment number @segment and has @size bytes from the BTH on.
 */
u32 srn_icrc_start(const union srn_raw_net_header *network,
		   enum srn_network_type network_type, u32 segment, u32 size,
		   const u8 *bth);

static inline u32 srn_icrc_add(u32 crc, const void *data, u32 length)
{
	return crc32_le(crc, data, length);
}

static inline __le32 srn_icrc_finish(u32 crc)
{
	return cpu_to_le32(~crc);
}

#endif
