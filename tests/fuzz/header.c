// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A transport header that is accepted is, but for its reserved bits, its own encoding. */
#include "fuzz.h"
#include "proto/header.h"

static void clear_reserved_bits(u8 *bytes, const struct srn_header *header)
{
	bytes[1] &= ~0x40;	/* MigReq */
	bytes[4] = 0;		/* FECN and BECN */
	bytes[8] &= 0x80;
	if (header->service == SRN_SERVICE_UD)
		bytes[SRN_BTH_SIZE + 4] = 0;
	if (header->service == SRN_SERVICE_XRC && !srn_header_is_response(header))
		bytes[SRN_BTH_SIZE] = 0;
	if (header->service == SRN_SERVICE_DC && srn_header_is_response(header))
		memset(bytes + SRN_BTH_SIZE + 6, 0, 2);
	if (header->operation == SRN_CNP)
		memset(bytes + SRN_BTH_SIZE, 0, SRN_CNP_RESERVED);
}

static void check_accepted(const struct srn_header *header, u8 *bytes, u32 size, u32 payload)
{
	u32 used = srn_header_size(header);
	u8 *encoded = malloc(used);

	assert(used <= SRN_MAX_HEADER && payload <= SRN_MAX_MTU);
	assert(srn_packet_size(header, payload) == size);
	assert(srn_header_name(header));
	assert((header->qpn | header->source_qpn | header->srqn | header->psn | header->msn) <=
	       SRN_QPN_MASK);

	srn_header_encode(header, payload, encoded);
	clear_reserved_bits(encoded, header);
	clear_reserved_bits(bytes, header);
	assert(!memcmp(encoded, bytes, used));
	free(encoded);
}

bool fuzz(struct input *input)
{
	u8 start[SRN_MAX_HEADER], *bytes;
	struct srn_header header;
	int payload;
	u16 size;

	take(input, &size, sizeof(size));
	take(input, start, sizeof(start));
	bytes = exact_copy(start, MIN(size, sizeof(start)));
	payload = srn_header_decode(&header, bytes, size);
	if (payload >= 0)
		check_accepted(&header, bytes, size, payload);
	else
		assert(payload == -EMSGSIZE || payload == -EOPNOTSUPP);
	free(bytes);
	return payload >= 0;
}
