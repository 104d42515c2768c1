// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "proto/header.h"

#define BTH_SERVICE_SHIFT	5
#define BTH_SOLICITED		0x80
#define BTH_MIGRATED		0x40
#define BTH_PAD_SHIFT		4
#define BTH_VERSION		0x0f
#define BTH_BECN		0x40
#define BTH_ACK_REQUEST		0x80
#define BTH_OPCODE_CNP		0x81

/* This table is indexed by the low five bits of the opcode. */
static const struct {
	u8 operation;
	u8 flags;
} opcodes[1 << BTH_SERVICE_SHIFT] = {
	[0x00] = { SRN_SEND, SRN_FIRST },
	[0x01] = { SRN_SEND, 0 },
	[0x02] = { SRN_SEND, SRN_LAST },
	[0x03] = { SRN_SEND, SRN_LAST | SRN_IMMEDIATE },
	[0x04] = { SRN_SEND, SRN_ONLY },
	[0x05] = { SRN_SEND, SRN_ONLY | SRN_IMMEDIATE },
	[0x06] = { SRN_WRITE, SRN_FIRST },
	[0x07] = { SRN_WRITE, 0 },
	[0x08] = { SRN_WRITE, SRN_LAST },
	[0x09] = { SRN_WRITE, SRN_LAST | SRN_IMMEDIATE },
	[0x0a] = { SRN_WRITE, SRN_ONLY },
	[0x0b] = { SRN_WRITE, SRN_ONLY | SRN_IMMEDIATE },
	[0x0c] = { SRN_READ, SRN_ONLY },
	[0x0d] = { SRN_READ_RESPONSE, SRN_FIRST },
	[0x0e] = { SRN_READ_RESPONSE, 0 },
	[0x0f] = { SRN_READ_RESPONSE, SRN_LAST },
	[0x10] = { SRN_READ_RESPONSE, SRN_ONLY },
	[0x11] = { SRN_ACK, SRN_ONLY },
	[0x12] = { SRN_ATOMIC_ACK, SRN_ONLY },
	[0x13] = { SRN_COMPARE_SWAP, SRN_ONLY },
	[0x14] = { SRN_FETCH_ADD, SRN_ONLY },
	[0x16] = { SRN_SEND, SRN_LAST | SRN_INVALIDATE },
	[0x17] = { SRN_SEND, SRN_ONLY | SRN_INVALIDATE },
	/* No public format exists for masked atomics, so they take two reserved opcodes. */
	[0x1e] = { SRN_COMPARE_SWAP, SRN_ONLY | SRN_MASKED },
	[0x1f] = { SRN_FETCH_ADD, SRN_ONLY | SRN_MASKED },
};

const char *srn_header_name(const struct srn_header *header)
{
	static const char * const names[] = {
		[SRN_SEND] = "SEND",
		[SRN_WRITE] = "RDMA_WRITE",
		[SRN_READ] = "RDMA_READ",
		[SRN_COMPARE_SWAP] = "COMPARE_SWAP",
		[SRN_FETCH_ADD] = "FETCH_ADD",
		[SRN_READ_RESPONSE] = "READ_RESPONSE",
		[SRN_ACK] = "ACK",
		[SRN_ATOMIC_ACK] = "ATOMIC_ACK",
		[SRN_CNP] = "CNP",
	};

	return names[header->operation];
}

static bool has_deth(const struct srn_header *h)
{
	return h->service == SRN_SERVICE_UD;
}

static bool has_xrceth(const struct srn_header *h)
{
	return h->service == SRN_SERVICE_XRC && !srn_header_is_response(h);
}

static u32 dc_header_size(const struct srn_header *h)
{
	if (h->service != SRN_SERVICE_DC)
		return 0;
	return srn_header_is_response(h) ? 8 : 20;
}

static bool has_reth(const struct srn_header *h)
{
	return h->operation == SRN_READ ||
	       (h->operation == SRN_WRITE && h->flags & SRN_FIRST);
}

static bool has_atomic_eth(const struct srn_header *h)
{
	return h->operation == SRN_COMPARE_SWAP || h->operation == SRN_FETCH_ADD;
}

static bool has_aeth(const struct srn_header *h)
{
	return srn_header_is_response(h) && h->flags & SRN_ONLY;
}

static bool has_payload(const struct srn_header *h)
{
	return h->operation == SRN_SEND || h->operation == SRN_WRITE ||
	       h->operation == SRN_READ_RESPONSE;
}

u32 srn_header_size(const struct srn_header *h)
{
	return SRN_BTH_SIZE + 8 * has_deth(h) + 4 * has_xrceth(h) +
	       16 * has_reth(h) + 28 * has_atomic_eth(h) + 4 * has_aeth(h) +
	       8 * (h->operation == SRN_ATOMIC_ACK) + dc_header_size(h) +
	       (h->flags & SRN_MASKED ? 20 : 0) +
	       SRN_CNP_RESERVED * (h->operation == SRN_CNP) +
	       (h->flags & (SRN_IMMEDIATE | SRN_INVALIDATE) ? 4 : 0);
}

/* put() and get() access big-endian fields of any width and alignment. */
static void put(u8 **to, unsigned int bytes, u64 value)
{
	while (bytes--)
		*(*to)++ = value >> 8 * bytes;
}

static u64 get(const u8 **from, unsigned int bytes)
{
	u64 value = 0;

	while (bytes--)
		value = value << 8 | *(*from)++;
	return value;
}

static u8 opcode_of(const struct srn_header *h)
{
	u8 low = 0;

	if (h->operation == SRN_CNP)
		return BTH_OPCODE_CNP;
	while (low < ARRAY_SIZE(opcodes) - 1 &&
	       (opcodes[low].operation != h->operation ||
		opcodes[low].flags != h->flags))
		low++;
	return h->service << BTH_SERVICE_SHIFT | low;
}

static void encode_dc(const struct srn_header *h, u8 **to)
{
	put(to, 6, h->connection);
	if (srn_header_is_response(h))
		return put(to, 2, 0);
	put(to, 3, h->source_qpn);
	put(to, 3, h->unacked_psn);
	put(to, 8, h->dc_key);
}

static void encode_atomic(const struct srn_header *h, u8 **to)
{
	put(to, 8, h->operand);
	put(to, 8, h->compare);
	if (!(h->flags & SRN_MASKED))
		return;
	put(to, 8, h->operand_mask);
	put(to, 8, h->compare_mask);
	put(to, 4, h->length);
}

void srn_header_encode(const struct srn_header *h, u32 payload, u8 *to)
{
	put(&to, 1, opcode_of(h));
	put(&to, 1, (h->solicited ? BTH_SOLICITED : 0) | BTH_MIGRATED |
	    srn_padding(payload) << BTH_PAD_SHIFT);
	put(&to, 2, h->pkey);
	put(&to, 1, h->operation == SRN_CNP ? BTH_BECN : 0);
	put(&to, 3, h->qpn);
	put(&to, 1, h->ack_request ? BTH_ACK_REQUEST : 0);
	put(&to, 3, h->psn);

	if (h->operation == SRN_CNP)
		memset(to, 0, SRN_CNP_RESERVED);
	if (has_deth(h)) {
		put(&to, 4, h->qkey);
		put(&to, 4, h->source_qpn & SRN_QPN_MASK);
	}
	if (has_xrceth(h))
		put(&to, 4, h->srqn & SRN_QPN_MASK);
	if (h->service == SRN_SERVICE_DC)
		encode_dc(h, &to);
	if (has_reth(h) || has_atomic_eth(h)) {
		put(&to, 8, h->address);
		put(&to, 4, h->key);
	}
	if (has_reth(h))
		put(&to, 4, h->length);
	if (has_atomic_eth(h))
		encode_atomic(h, &to);
	if (has_aeth(h)) {
		put(&to, 1, h->syndrome);
		put(&to, 3, h->msn);
	}
	if (h->operation == SRN_ATOMIC_ACK)
		put(&to, 8, h->operand);
	if (h->flags & SRN_IMMEDIATE)
		put(&to, 4, be32_to_cpu(h->immediate));
	if (h->flags & SRN_INVALIDATE)
		put(&to, 4, h->invalidate_key);
}

static bool service_has_opcode(const struct srn_header *h)
{
	switch (h->service) {
	case SRN_SERVICE_RC:
	case SRN_SERVICE_XRC:
	case SRN_SERVICE_DC:
		return h->operation;
	case SRN_SERVICE_UC:
		return (h->operation == SRN_SEND || h->operation == SRN_WRITE) &&
		       !(h->flags & SRN_INVALIDATE);
	case SRN_SERVICE_UD:
		return h->operation == SRN_SEND &&
		       (h->flags & ~SRN_IMMEDIATE) == SRN_ONLY;
	case SRN_SERVICE_CNP:
		return h->operation == SRN_CNP;
	default:
		return false;
	}
}

static void decode_dc(struct srn_header *h, const u8 **from)
{
	h->connection = get(from, 6);
	if (srn_header_is_response(h)) {
		*from += 2;
		return;
	}
	h->source_qpn = get(from, 3);
	h->unacked_psn = get(from, 3);
	h->dc_key = get(from, 8);
}

static void decode_atomic(struct srn_header *h, const u8 **from)
{
	h->operand = get(from, 8);
	h->compare = get(from, 8);
	if (!(h->flags & SRN_MASKED))
		return;
	h->operand_mask = get(from, 8);
	h->compare_mask = get(from, 8);
	h->length = get(from, 4);
}

static void decode_extensions(struct srn_header *h, const u8 *from)
{
	if (has_deth(h)) {
		h->qkey = get(&from, 4);
		h->source_qpn = get(&from, 4) & SRN_QPN_MASK;
	}
	if (has_xrceth(h))
		h->srqn = get(&from, 4) & SRN_QPN_MASK;
	if (h->service == SRN_SERVICE_DC)
		decode_dc(h, &from);
	if (has_reth(h) || has_atomic_eth(h)) {
		h->address = get(&from, 8);
		h->key = get(&from, 4);
	}
	if (has_reth(h))
		h->length = get(&from, 4);
	if (has_atomic_eth(h))
		decode_atomic(h, &from);
	if (has_aeth(h)) {
		h->syndrome = get(&from, 1);
		h->msn = get(&from, 3);
	}
	if (h->operation == SRN_ATOMIC_ACK)
		h->operand = get(&from, 8);
	if (h->flags & SRN_IMMEDIATE)
		h->immediate = cpu_to_be32(get(&from, 4));
	if (h->flags & SRN_INVALIDATE)
		h->invalidate_key = get(&from, 4);
}

int srn_header_decode(struct srn_header *h, const u8 *from, u32 size)
{
	u8 opcode, bits;
	u32 overhead;

	if (size < SRN_BTH_SIZE + SRN_ICRC_SIZE || size % 4)
		return -EMSGSIZE;

	memset(h, 0, sizeof(*h));
	opcode = get(&from, 1);
	h->service = opcode >> BTH_SERVICE_SHIFT;
	h->operation = opcodes[opcode % ARRAY_SIZE(opcodes)].operation;
	h->flags = opcodes[opcode % ARRAY_SIZE(opcodes)].flags;
	if (opcode == BTH_OPCODE_CNP)
		h->operation = SRN_CNP;
	bits = get(&from, 1);
	h->solicited = bits & BTH_SOLICITED;
	h->pkey = get(&from, 2);
	h->qpn = get(&from, 4) & SRN_QPN_MASK;
	h->ack_request = get(&from, 1) & BTH_ACK_REQUEST;
	h->psn = get(&from, 3);
	if (bits & BTH_VERSION || !service_has_opcode(h))
		return -EOPNOTSUPP;

	overhead = srn_header_size(h) + (bits >> BTH_PAD_SHIFT & 3) +
		   SRN_ICRC_SIZE;
	if (size < overhead ||
	    size - overhead > (has_payload(h) ? SRN_MAX_MTU : 0))
		return -EMSGSIZE;

	decode_extensions(h, from);
	return size - overhead;
}
