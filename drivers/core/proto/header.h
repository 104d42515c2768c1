/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The InfiniBand transport headers, from the BTH to the payload. */
#ifndef SRN_PROTO_HEADER_H
#define SRN_PROTO_HEADER_H

#include <linux/bits.h>
#include <linux/types.h>

#define SRN_QPN_MASK	0xffffff
#define SRN_MAX_MTU	4096
#define SRN_BTH_SIZE	12
#define SRN_MAX_HEADER	80	/* a masked atomic on DC */
#define SRN_MAX_DATA_HEADER 52	/* before a payload: a WRITE with immediate data on DC */
#define SRN_CNP_RESERVED	16	/* the bytes between the BTH and the ICRC of a CNP */
#define SRN_ICRC_SIZE	4
#define SRN_PKEY	0xffff
#define SRN_PKEY_BASE	0x7fff
#define SRN_CONNECTION_MASK 0xffffffffffffULL

/* The top three bits of an opcode. */
enum srn_service {
	SRN_SERVICE_RC	= 0,
	SRN_SERVICE_UC	= 1,
	SRN_SERVICE_UD	= 3,
	SRN_SERVICE_CNP	= 4,
	SRN_SERVICE_XRC	= 5,
	/* The specification leaves these opcodes to manufacturers, and the format is our own. */
	SRN_SERVICE_DC	= 6,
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
	SRN_MASKED	= BIT(4),	/* an atomic with masks, and of 4 or 8 bytes */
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
	u32 length;		/* of the whole WRITE or READ, or of a masked atomic's word */
	__be32 immediate;
	u32 invalidate_key;
	u64 address;
	u64 operand;		/* in an ATOMIC_ACK, the original value */
	u64 compare;
	u64 operand_mask;
	u64 compare_mask;
	/* A DC response has only @connection, and a DC request has @source_qpn too. */
	u64 connection;
	u64 dc_key;
	u32 unacked_psn;	/* the oldest PSN that the initiator may still send */
};

static inline bool srn_service_is_reliable(enum srn_service service)
{
	return BIT(service) & (BIT(SRN_SERVICE_RC) | BIT(SRN_SERVICE_XRC) | BIT(SRN_SERVICE_DC));
}

/* Returns how far the DC connection number @a is ahead of @b. The numbers wrap. */
static inline s64 srn_connection_diff(u64 a, u64 b)
{
	return (s64)((a - b) << 16) >> 16;
}

static inline u32 srn_atomic_size(const struct srn_header *request)
{
	return request->flags & SRN_MASKED ? request->length : sizeof(u64);
}

/* Returns what a masked atomic makes of the word @old. */
static inline u64 srn_masked_atomic(const struct srn_header *request, u64 old)
{
	u64 mask = request->operand_mask, operand = request->operand;

	/* The masked bits are left out of the sum, so that a carry stops in them. */
	if (request->operation == SRN_FETCH_ADD)
		return ((old & ~mask) + (operand & ~mask)) ^ ((old ^ operand) & mask);
	if ((old ^ request->compare) & request->compare_mask)
		return old;
	return (old & ~mask) | (operand & mask);
}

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
