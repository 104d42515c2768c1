/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A run: consecutive packets of one message, as one header and a source of
 * payload. Requesters, responders and carriers exchange nothing else.
 */
#ifndef SRN_PROTO_BURST_H
#define SRN_PROTO_BURST_H

#include <linux/sizes.h>

#include "lib/copy.h"
#include "proto/header.h"
#include "proto/net_header.h"
#include "proto/psn.h"

#define SRN_BURST_PACKETS	64U
#define SRN_BURST_BYTES	SZ_64K

struct srn_payload {
	/*
	 * Writes the next @length bytes to @sink, or skips them if it is NULL. If
	 * that fails, the sender knows why, and the rest of the run is not sent.
	 */
	int (*read)(struct srn_payload *payload, struct srn_sink *sink, u32 length);
};

/* Copies the next @length bytes into a buffer of the driver's. */
static inline int srn_payload_copy(struct srn_payload *payload, void *to, u32 length)
{
	struct srn_sink sink = { to };
	int err = length ? payload->read(payload, &sink, length) : 0;

	srn_sink_flush(&sink);
	return err;
}

struct srn_burst {
	/* The first packet's, plus the flags and fields of the last. */
	struct srn_header header;
	struct srn_net_header net_header;
	u32 packets;
	u32 mtu;		/* the payload of each packet but the last */
	u32 length;		/* of all the payload */
	struct srn_payload *payload;
	u32 departed;		/* packets on the wire when the payload failed */
	u32 copies;		/* that members of a multicast group were given */
	/* For fault rules. */
	bool corrupt;		/* its ICRC is to be wrong */
	bool passed_rules;	/* those of the receiving side */
};

static inline u32 srn_burst_max_packets(u32 mtu)
{
	return SRN_BURST_BYTES / mtu < SRN_BURST_PACKETS ? SRN_BURST_BYTES / mtu :
						       SRN_BURST_PACKETS;
}

/* The PSN after the run's last. */
static inline u32 srn_burst_end(const struct srn_burst *burst)
{
	return srn_psn_add(burst->header.psn, burst->packets);
}

/* Gives the header of packet @index, and returns its payload's length. */
u32 srn_burst_packet(const struct srn_burst *burst, u32 index,
		     struct srn_header *header);
/* Appends a packet if it continues the run. */
bool srn_burst_extend(struct srn_burst *burst, const struct srn_header *header,
		      u32 payload);
/* Drops the first @packets, which must be fewer than all. */
int srn_burst_trim(struct srn_burst *burst, u32 packets);
/* Whether the sender cut the message as a path MTU of @mtu demands. */
bool srn_burst_fits_mtu(const struct srn_burst *burst, u32 mtu);

#endif
