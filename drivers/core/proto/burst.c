// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/burst.h"

u32 srn_run_packet(const struct srn_run *run, u32 index,
		   struct srn_header *header)
{
	*header = run->header;
	header->psn = srn_psn_add(run->header.psn, index);
	if (index)
		header->flags &= ~SRN_FIRST;
	if (index == run->packets - 1)
		return run->length - index * run->mtu;

	header->flags &= SRN_FIRST;
	header->solicited = false;
	header->ack_request = false;
	return run->mtu;
}

bool srn_run_extend(struct srn_run *run, const struct srn_header *header,
		    u32 payload)
{
	struct srn_header *own = &run->header;

	if (own->flags & SRN_LAST || header->flags & SRN_FIRST ||
	    header->service != own->service ||
	    header->operation != own->operation || header->qpn != own->qpn ||
	    header->pkey != own->pkey || header->srqn != own->srqn ||
	    header->psn != srn_run_end(run))
		return false;
	if (run->length != run->packets * run->mtu || !payload ||
	    payload > run->mtu)
		return false;

	own->flags |= header->flags;
	own->solicited = header->solicited;
	own->ack_request |= header->ack_request;
	own->immediate = header->immediate;
	own->invalidate_key = header->invalidate_key;
	run->packets++;
	run->length += payload;
	return true;
}

int srn_run_trim(struct srn_run *run, u32 packets)
{
	run->header.flags &= ~SRN_FIRST;
	run->header.psn = srn_psn_add(run->header.psn, packets);
	run->packets -= packets;
	run->length -= packets * run->mtu;
	return run->payload->read(run->payload, NULL, packets * run->mtu);
}

bool srn_run_fits_mtu(const struct srn_run *run, u32 mtu)
{
	u8 position = run->header.flags & SRN_ONLY;

	if (run->packets > 1 && run->mtu != mtu)
		return false;
	if (!(position & SRN_LAST))
		return run->length == run->packets * mtu;
	return srn_packet_count(run->length, mtu) == run->packets &&
	       (run->length || position == SRN_ONLY);
}
