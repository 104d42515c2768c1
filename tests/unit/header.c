// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The expected bytes are spelled out from the InfiniBand header layouts. The
 * opcode numbers are libibverbs', where it has them.
 */
#include <infiniband/opcode.h>

#include "proto/header.h"
#include "unit.h"

#define BTH		"40 8001 00123456 00abcdef"
#define DETH		"80010000 00654321"
#define XRCETH		"00fedcba"
#define RETH		"0102030405060708 a1a2a3a4 b1b2b3b4"
#define ATOMIC_ETH	"0102030405060708 a1a2a3a4 c1c2c3c4c5c6c7c8 d1d2d3d4d5d6d7d8"
#define AETH		"62 e1e2e3"
#define ATOMIC_ACK_ETH	"c1c2c3c4c5c6c7c8"
#define IMMDT		"f1f2f3f4"
#define IETH		"91929394"
/* These three formats are softrnic's own. */
#define DC_REQUEST	"818283848586 654321 717273 6162636465666768"
#define DC_RESPONSE	"818283848586 0000"
#define MASKED_ETH	ATOMIC_ETH "4142434445464748 5152535455565758 b1b2b3b4"

#define OPCODE_XRC	0xa0
#define OPCODE_DC	0xc0
#define OPCODE_CNP	0x81
#define OP(name)	IBV_OPCODE_##name

/* What sets a kind of packet apart, beside being a request on RC, XRC and DC. */
enum { UC = 1, UD = 2, RESPONSE = 4, EMPTY = 8 };

static const struct kind {
	u8 opcode, operation, flags, traits;
	const char *extensions;
} kinds[] = {
	{ OP(SEND_FIRST), SRN_SEND, SRN_FIRST, UC, "" },
	{ OP(SEND_MIDDLE), SRN_SEND, 0, UC, "" },
	{ OP(SEND_LAST), SRN_SEND, SRN_LAST, UC, "" },
	{ OP(SEND_LAST_WITH_IMMEDIATE), SRN_SEND, SRN_LAST | SRN_IMMEDIATE, UC, IMMDT },
	{ OP(SEND_ONLY), SRN_SEND, SRN_ONLY, UC | UD, "" },
	{ OP(SEND_ONLY_WITH_IMMEDIATE), SRN_SEND, SRN_ONLY | SRN_IMMEDIATE, UC | UD, IMMDT },
	{ OP(RDMA_WRITE_FIRST), SRN_WRITE, SRN_FIRST, UC, RETH },
	{ OP(RDMA_WRITE_MIDDLE), SRN_WRITE, 0, UC, "" },
	{ OP(RDMA_WRITE_LAST), SRN_WRITE, SRN_LAST, UC, "" },
	{ OP(RDMA_WRITE_LAST_WITH_IMMEDIATE), SRN_WRITE, SRN_LAST | SRN_IMMEDIATE, UC, IMMDT },
	{ OP(RDMA_WRITE_ONLY), SRN_WRITE, SRN_ONLY, UC, RETH },
	{ OP(RDMA_WRITE_ONLY_WITH_IMMEDIATE), SRN_WRITE, SRN_ONLY | SRN_IMMEDIATE, UC, RETH IMMDT },
	{ OP(RDMA_READ_REQUEST), SRN_READ, SRN_ONLY, EMPTY, RETH },
	{ OP(RDMA_READ_RESPONSE_FIRST), SRN_READ_RESPONSE, SRN_FIRST, RESPONSE, AETH },
	{ OP(RDMA_READ_RESPONSE_MIDDLE), SRN_READ_RESPONSE, 0, RESPONSE, "" },
	{ OP(RDMA_READ_RESPONSE_LAST), SRN_READ_RESPONSE, SRN_LAST, RESPONSE, AETH },
	{ OP(RDMA_READ_RESPONSE_ONLY), SRN_READ_RESPONSE, SRN_ONLY, RESPONSE, AETH },
	{ OP(ACKNOWLEDGE), SRN_ACK, SRN_ONLY, RESPONSE | EMPTY, AETH },
	{ OP(ATOMIC_ACKNOWLEDGE), SRN_ATOMIC_ACK, SRN_ONLY, RESPONSE | EMPTY, AETH ATOMIC_ACK_ETH },
	{ OP(COMPARE_SWAP), SRN_COMPARE_SWAP, SRN_ONLY, EMPTY, ATOMIC_ETH },
	{ OP(FETCH_ADD), SRN_FETCH_ADD, SRN_ONLY, EMPTY, ATOMIC_ETH },
	{ 0x16, SRN_SEND, SRN_LAST | SRN_INVALIDATE, 0, IETH },
	{ 0x17, SRN_SEND, SRN_ONLY | SRN_INVALIDATE, 0, IETH },
	{ 0x1e, SRN_COMPARE_SWAP, SRN_ONLY | SRN_MASKED, EMPTY, MASKED_ETH },
	{ 0x1f, SRN_FETCH_ADD, SRN_ONLY | SRN_MASKED, EMPTY, MASKED_ETH },
};

struct vector {
	const struct kind *kind;
	struct srn_header header;	/* with every field set, used or not */
	u8 bytes[SRN_MAX_HEADER];
	u32 size;
};

static const char *service_header(u8 service, u8 traits)
{
	switch (service) {
	case IBV_OPCODE_RC:
		return "";
	case IBV_OPCODE_UC:
		return traits & UC ? "" : NULL;
	case IBV_OPCODE_UD:
		return traits & UD ? DETH : NULL;
	case OPCODE_XRC:
		return traits & RESPONSE ? "" : XRCETH;
	case OPCODE_DC:
		return traits & RESPONSE ? DC_RESPONSE : DC_REQUEST;
	default:
		return NULL;
	}
}

/* Returns false if no such opcode is offered. */
static bool make_vector(struct vector *v, u8 opcode)
{
	const char *first = NULL;

	step("opcode %#x", opcode);
	for (int i = 0; i < ARRAY_SIZE(kinds) && !first; i++) {
		v->kind = &kinds[i];
		if (v->kind->opcode == (opcode & 0x1f))
			first = service_header(opcode & 0xe0, v->kind->traits);
	}
	if (!first)
		return false;

	v->bytes[0] = opcode;
	v->size = 1 + unhex(v->bytes + 1, BTH);
	v->size += unhex(v->bytes + v->size, first);
	v->size += unhex(v->bytes + v->size, v->kind->extensions);
	v->header = (struct srn_header) {
		.service = opcode >> 5, .operation = v->kind->operation,
		.flags = v->kind->flags, .pkey = 0x8001, .qpn = 0x123456,
		.psn = 0xabcdef, .qkey = 0x80010000, .source_qpn = 0x654321,
		.srqn = 0xfedcba, .address = 0x0102030405060708,
		.key = 0xa1a2a3a4, .length = 0xb1b2b3b4,
		.operand = 0xc1c2c3c4c5c6c7c8, .compare = 0xd1d2d3d4d5d6d7d8,
		.syndrome = 0x62, .msn = 0xe1e2e3,
		.immediate = htobe32(0xf1f2f3f4), .invalidate_key = 0x91929394,
		.operand_mask = 0x4142434445464748, .compare_mask = 0x5152535455565758,
		.connection = 0x818283848586, .unacked_psn = 0x717273,
		.dc_key = 0x6162636465666768,
	};
	return true;
}

static void check_encoding(const struct srn_header *header, u32 payload,
			   const u8 *want, u32 size)
{
	u8 *got = malloc(size);

	CHECK_EQ(srn_header_size(header), size);
	srn_header_encode(header, payload, got);
	CHECK_BYTES(got, want, size);
	free(got);
}

/* Gives the decoder no more bytes than its callers promise. */
static int decode(struct srn_header *header, const u8 *bytes, u32 size)
{
	u8 *copy = exact_copy(bytes, size < SRN_MAX_HEADER ? size : SRN_MAX_HEADER);
	int payload = srn_header_decode(header, copy, size);

	free(copy);
	return payload;
}

TEST(every_opcode_is_encoded)
{
	struct vector v;
	int offered = 0;

	for (int opcode = 0; opcode < 256; opcode++) {
		if (!make_vector(&v, opcode))
			continue;
		check_encoding(&v.header, 0, v.bytes, v.size);
		CHECK_EQ(srn_header_is_response(&v.header), !!(v.kind->traits & RESPONSE));
		offered++;
	}
	CHECK_EQ(offered, 25 + 12 + 2 + 25 + 25);
}

/* The test above pins the encoder, so here it can judge the decoder. */
TEST(every_opcode_is_decoded_or_refused)
{
	struct srn_header got;

	for (int opcode = 0; opcode < 256; opcode++) {
		struct vector v = { .bytes = { opcode } };

		if (opcode == OPCODE_CNP)
			continue;
		if (!make_vector(&v, opcode)) {
			CHECK_EQ(decode(&got, v.bytes, 64), -EOPNOTSUPP);
			continue;
		}
		CHECK_EQ(decode(&got, v.bytes, v.size + 4), 0);
		check_encoding(&got, 0, v.bytes, v.size);
		CHECK(strlen(srn_header_name(&got)));
	}
}

/* A BTH with BECN set and PSN 0, and 16 reserved bytes. */
TEST(cnp)
{
	struct srn_header header;
	u8 bytes[SRN_MAX_HEADER] = {};

	unhex(bytes, "8140ffff4012345600000000");
	CHECK_EQ(decode(&header, bytes, 32), 0);
	CHECK_EQ(header.operation, SRN_CNP);
	CHECK_EQ(header.qpn, 0x123456);
	check_encoding(&header, 0, bytes, 28);
	CHECK_EQ(decode(&header, bytes, 28), -EMSGSIZE);
	CHECK_EQ(decode(&header, bytes, 36), -EMSGSIZE);
}

TEST(size_must_fit_the_opcode)
{
	struct srn_header got;
	struct vector v;

	for (int opcode = 0; opcode < 256; opcode++) {
		if (!make_vector(&v, opcode))
			continue;
		for (u32 size = 0; size < v.size + 8; size++)
			if (size != v.size + 4)
				CHECK_EQ(decode(&got, v.bytes, size), -EMSGSIZE);
		CHECK_EQ(decode(&got, v.bytes, v.size + 4096 + 4),
			 v.kind->traits & EMPTY ? -EMSGSIZE : 4096);
		CHECK_EQ(decode(&got, v.bytes, v.size + 4100 + 4), -EMSGSIZE);
		CHECK_EQ(decode(&got, v.bytes, 0xfffffffc), -EMSGSIZE);
		v.bytes[1] |= 0x10;	/* padding, but no payload */
		CHECK_EQ(decode(&got, v.bytes, v.size + 4), -EMSGSIZE);
	}
}

/* The bytes are those of scapy's BTH layer. */
TEST(flags_and_padding)
{
	struct srn_header header;
	u8 bth[SRN_MAX_HEADER] = {};

	unhex(bth, "04f0ffff0012345680abcdef");
	CHECK_EQ(decode(&header, bth, 24), 5);
	CHECK(header.solicited && header.ack_request);
	CHECK_EQ(srn_packet_size(&header, 5), 24);
	check_encoding(&header, 5, bth, SRN_BTH_SIZE);
}

TEST(other_versions_are_refused)
{
	struct srn_header header;

	for (u8 version = 1; version < 16; version++)
		CHECK_EQ(decode(&header, (u8[16]) { 4, version }, 16), -EOPNOTSUPP);
}

/* Switches set the congestion bits beside the QP number. */
TEST(reserved_bits_are_ignored)
{
	struct srn_header header;
	u8 bytes[SRN_MAX_HEADER] = {};

	unhex(bytes, "6400ffff ff123456 7fabcdef 80010000 ff654321");
	CHECK_EQ(decode(&header, bytes, 24), 0);
	CHECK_EQ(header.qpn, 0x123456);
	CHECK_EQ(header.psn, 0xabcdef);
	CHECK_EQ(header.source_qpn, 0x654321);
	CHECK(!header.ack_request && !header.solicited);

	unhex(bytes, "a400ffff 00123456 00abcdef fffedcba");
	CHECK_EQ(decode(&header, bytes, 20), 0);
	CHECK_EQ(header.srqn, 0xfedcba);
}

TEST(random_packets_are_refused_or_survive_a_round_trip)
{
	struct srn_header first, second;
	u8 bytes[SRN_MAX_HEADER];
	int accepted = 0, payload;

	for (int i = 0; i < 5 * ROUNDS; i++) {
		u32 size = 4 * random_below(i % 4 ? 16 : 1100);

		random_fill(bytes, sizeof(bytes));
		bytes[1] &= 0xf0;
		payload = decode(&first, bytes, size);
		if (payload < 0)
			continue;
		accepted++;
		CHECK_EQ(srn_packet_size(&first, payload), size);
		srn_header_encode(&first, payload, bytes);
		CHECK_EQ(decode(&second, bytes, size), payload);
		CHECK_BYTES(&second, &first, sizeof(first));
	}
	CHECK(accepted > ROUNDS / 10);
}
