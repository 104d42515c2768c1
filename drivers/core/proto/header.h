/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The InfiniBand transport headers, from the BTH to the payload. */
#ifndef SRN_PROTO_HEADER_H
#define SRN_PROTO_HEADER_H

#include <linux/bits.h>
#include <linux/types.h>

#define SRN_QPN_MASK	0xffffff
#define SRN_MAX_MTU	4096
#define SRN_BTH_SIZE	12
#define SRN_MAX_HEADER	44	/* an atomic request on XRC */
#define SRN_CNP_RESERVED	16	/* the bytes between the BTH and the ICRC of a CNP */
#define SRN_ICRC_SIZE	4
#define SRN_PKEY	0xffff
#define SRN_PKEY_BASE	0x7fff

/* The top three bits of an opcode. */
enum srn_service {
	SRN_SERVICE_RC	= 0,
	SRN_SERVICE_UC	= 1,
	SRN_SERVICE_UD	= 3,
	SRN_SERVICE_CNP	= 4,
	SRN_SERVICE_XRC	= 5,
};

enum srn_operation {
	SRN_SEND = 1,
	SRN_WRITE,
	SRN_READ,
	SRN_COMPARE_SWAP,
	SRN_FETCH_ADD,
	/* Responses. */
	SRN_READ_RESPONSE,
	SRN_ACK,
	SRN_ATOMIC_ACK,
	/* A congestion notification packet (IBA A17.9.3), which is for the sending side too. */
	SRN_CNP,
};

/* The operation and these flags determine the low five bits of an opcode. */
enum srn_header_flags {
	SRN_FIRST	= BIT(0),
	SRN_LAST	= BIT(1),
	SRN_ONLY	= SRN_FIRST | SRN_LAST,
	SRN_IMMEDIATE	= BIT(2),
	SRN_INVALIDATE	= BIT(3),
};

/* The syndrome field of an AETH (IBA 9.7.5.2). */
#define SRN_SYNDROME_KIND	0x60
#define SRN_SYNDROME_VALUE	0x1f
#define SRN_KIND_ACK		0x00
#define SRN_KIND_RNR		0x20
#define SRN_KIND_NAK		0x60
#define SRN_SYNDROME_ACK	0x1f	/* with no credit count */
#define SRN_NAK_SEQUENCE	0x60
#define SRN_NAK_INVALID		0x61
#define SRN_NAK_ACCESS		0x62
#define SRN_NAK_OPERATION	0x63

struct srn_header {
	u8 service;		/* enum srn_service */
	u8 operation;		/* enum srn_operation */
	u8 flags;		/* enum srn_header_flags */
	u8 syndrome;
	bool solicited;
	bool ack_request;
	u16 pkey;
	u32 qpn;
	u32 psn;
	u32 msn;
	u32 qkey;
	u32 source_qpn;
	u32 srqn;
	u32 key;
	u32 length;		/* of the whole WRITE or READ */
	__be32 immediate;
	u32 invalidate_key;
	u64 address;
	u64 operand;		/* in an ATOMIC_ACK, the original value */
	u64 compare;
};

static inline bool srn_header_is_response(const struct srn_header *header)
{
	return header->operation >= SRN_READ_RESPONSE;
}

/* A payload is padded to a multiple of four bytes. */
static inline u32 srn_padding(u32 payload)
{
	return -payload & 3;
}

const char *srn_header_name(const struct srn_header *header);
u32 srn_header_size(const struct srn_header *header);

/* Returns the size of a packet from the BTH through the ICRC. */
static inline u32 srn_packet_size(const struct srn_header *header, u32 payload)
{
	return srn_header_size(header) + payload + srn_padding(payload) +
	       SRN_ICRC_SIZE;
}

void srn_header_encode(const struct srn_header *header, u32 payload, u8 *to);
/*
 * Decodes the headers of a packet of @size bytes. @from must hold the first
 * SRN_MAX_HEADER bytes, or the whole packet if the packet is shorter. Returns
 * the payload length, -EOPNOTSUPP for an unknown opcode or version, or
 * -EMSGSIZE if the size does not fit the opcode.
 */
int srn_header_decode(struct srn_header *header, const u8 *from, u32 size);

#endif
