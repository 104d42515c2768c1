/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A burst is a series of consecutive packets of one message, described by one
 * header and one source of payload. Requesters, responders and both paths
 * (loopback and network) exchange packets only as bursts.
 */
#ifndef SRN_PROTO_BURST_H
#define SRN_PROTO_BURST_H

#include <linux/sizes.h>

#include "lib/copy.h"
#include "proto/header.h"
#include "proto/net_header.h"
#include "proto/psn.h"

#define SRN_BURST_PACKETS	64U
#define SRN_BURST_BYTES		SZ_64K

struct srn_payload {
	/*
	 * Writes the next @length bytes to @sink, or skips them if @sink is
	 * NULL. On failure the source has recorded the error for the sender to
	 * report, and the rest of the burst is not sent.
	 */
	int (*read)(struct srn_payload *payload, struct srn_sink *sink, u32 length);
};

/* Copies the next @length bytes of @payload into a kernel buffer. */
static inline int srn_payload_copy(struct srn_payload *payload, void *to, u32 length)
{
	struct srn_sink sink = { to };
	int err = length ? payload->read(payload, &sink, length) : 0;

	srn_sink_flush(&sink);
	return err;
}

struct srn_burst {
	/* The first packet's header, plus the flags and fields of the last packet. */
	struct srn_header header;
	struct srn_net_header net_header;
	u32 packets;
	u32 mtu;		/* the payload of each packet but the last */
	u32 length;		/* the payload of all packets together */
	struct srn_payload *payload;
	u32 departed;		/* packets already sent when reading the payload failed */
	u32 copies;		/* copies delivered to members of a multicast group */
	bool late;		/* on the loopback path, the request is a late one */
	/* These two fields serve injection rules. */
	bool corrupt;		/* the packets are to have a wrong ICRC */
	bool passed_rules;	/* the receiving device's rules have been applied */
};

static inline u32 srn_burst_max_packets(u32 mtu)
{
	return SRN_BURST_BYTES / mtu < SRN_BURST_PACKETS ?
	       SRN_BURST_BYTES / mtu : SRN_BURST_PACKETS;
}

/* Returns the PSN that follows the burst's last packet. */
static inline u32 srn_burst_end(const struct srn_burst *burst)
{
	return srn_psn_add(burst->header.psn, burst->packets);
}

/* Fills in the header of packet @index, and returns that packet's payload length. */
u32 srn_burst_packet(const struct srn_burst *burst, u32 index,
		     struct srn_header *header);
/* Returns the bytes of the burst's Ethernet frames that are not payload, without VLAN tags. */
u32 srn_burst_overhead(const struct srn_burst *burst);
/* Appends a packet and returns true, if the packet continues the burst. */
bool srn_burst_extend(struct srn_burst *burst, const struct srn_header *header,
		      u32 payload);
/* Drops the first @packets packets, which must be fewer than the burst has. */
int srn_burst_trim(struct srn_burst *burst, u32 packets);
/*
 * Whether each packet's payload has a length that a path MTU of @mtu allows at
 * that position in the message (IBA 9.7.4.1.6).
 */
bool srn_burst_fits_mtu(const struct srn_burst *burst, u32 mtu);

#endif
