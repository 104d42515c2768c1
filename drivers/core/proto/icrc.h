/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The invariant CRC that ends every packet (IBA 7.8.1, and IBA A17.3.3 for RoCEv2). */
#ifndef SRN_PROTO_ICRC_H
#define SRN_PROTO_ICRC_H

#include <linux/crc32.h>

#include "proto/net_header.h"

/*
 * Returns the CRC state after a packet's network headers and BTH. @network may
 * be the headers of a whole GSO batch, so @segment gives the packet's index in
 * the batch, and @size the packet's size from the BTH through the ICRC.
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
