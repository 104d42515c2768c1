// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/burst.h"

u32 srn_burst_packet(const struct srn_burst *burst, u32 index,
		     struct srn_header *header)
{
	*header = burst->header;
	header->psn = srn_psn_add(burst->header.psn, index);
	if (index)
		header->flags &= ~SRN_FIRST;
	if (index == burst->packets - 1)
		return burst->length - index * burst->mtu;

	header->flags &= SRN_FIRST;
	header->solicited = false;
	header->ack_request = false;
	return burst->mtu;
}

static u32 packet_overhead(const struct srn_burst *burst, u32 index)
{
	struct srn_header header;
	u32 payload = srn_burst_packet(burst, index, &header);

	return srn_packet_size(&header, payload) - payload;
}

/* Only the first and the last packet differ from the others. */
u32 srn_burst_overhead(const struct srn_burst *burst)
{
	u32 framing = ETH_HLEN + srn_net_header_size(burst->net_header.network_type) + ETH_FCS_LEN;
	u32 packets = burst->packets;

	if (packets == 1)
		return framing + srn_packet_size(&burst->header, burst->length) - burst->length;
	return packets * framing + packet_overhead(burst, 0) + packet_overhead(burst, packets - 1) +
	       (packets - 2) * packet_overhead(burst, 1);
}

bool srn_burst_extend(struct srn_burst *burst, const struct srn_header *header,
		      u32 payload)
{
	struct srn_header *own = &burst->header;

	if (own->flags & SRN_LAST || header->flags & SRN_FIRST ||
	    header->service != own->service ||
	    header->operation != own->operation || header->qpn != own->qpn ||
	    header->pkey != own->pkey || header->srqn != own->srqn ||
	    header->source_qpn != own->source_qpn || header->connection != own->connection ||
	    header->dc_key != own->dc_key || header->psn != srn_burst_end(burst))
		return false;
	if (burst->length != burst->packets * burst->mtu || !payload ||
	    payload > burst->mtu)
		return false;

	own->flags |= header->flags;
	own->solicited = header->solicited;
	own->ack_request |= header->ack_request;
	own->immediate = header->immediate;
	own->invalidate_key = header->invalidate_key;
	burst->packets++;
	burst->length += payload;
	return true;
}

int srn_burst_trim(struct srn_burst *burst, u32 packets)
{
	burst->header.flags &= ~SRN_FIRST;
	burst->header.psn = srn_psn_add(burst->header.psn, packets);
	burst->packets -= packets;
	burst->length -= packets * burst->mtu;
	return burst->payload->read(burst->payload, NULL, packets * burst->mtu);
}

bool srn_burst_fits_mtu(const struct srn_burst *burst, u32 mtu)
{
	u8 position = burst->header.flags & SRN_ONLY;

	if (burst->packets > 1 && burst->mtu != mtu)
		return false;
	if (!(position & SRN_LAST))
		return burst->length == burst->packets * mtu;
	return srn_packet_count(burst->length, mtu) == burst->packets &&
	       (burst->length || position == SRN_ONLY);
}
