// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "draft.h"

/* Each piece must occur in the WQE, behind the piece before it. */
static void find_next(struct input *rest, const void *piece, size_t size)
{
	const u8 *found = memmem(rest->next, rest->left, piece, size);

	assert(found);
	rest->left -= found + size - rest->next;
	rest->next = found + size;
}

static void find_sge(struct input *rest, enum layout layout, const struct srn_sge *segment)
{
	struct {
		u32 length, key;
		u64 address;
	} big = { htobe32(segment->length), htobe32(segment->key), htobe64(segment->address) };
	struct {
		u64 address;
		u32 key, length;
	} little = { htole64(segment->address), htole32(segment->key), htole32(segment->length) };

	find_next(rest, layout == CONNECTX_SGES ? (void *)&big : &little, sizeof(big));
}

static void check_segments(const struct wqe_reader *reader, const struct srn_parsed_wqe *parsed)
{
	const struct srn_send *send = &parsed->send;
	struct input rest = { reader->bytes, reader->size };
	u32 inline_length = 0;

	for (u32 n = 0; n < send->num_sge; n++) {
		struct srn_sge segment = parsed->sges[n];

		if (send->inline_mask & BIT_ULL(n)) {
			assert(segment.address == inline_length);
			assert(segment.length <= send->inline_length - inline_length);
			find_next(&rest, parsed->inline_data + inline_length, segment.length);
			inline_length += segment.length;
			continue;
		}
		/* A ConnectX spells 2 GiB as 0. */
		if (reader->layout == CONNECTX_SGES) {
			assert(segment.length && segment.length <= BIT(31));
			segment.length %= BIT(31);
		}
		find_sge(&rest, reader->layout, &segment);
	}
	assert(inline_length == send->inline_length);
}

static void read_over(const struct wqe_reader *reader, struct srn_parsed_wqe *parsed, u8 dirt)
{
	struct srn_error_info errinfo = { SRN_REASON_COUNT };

	memset(parsed, dirt, sizeof(*parsed));
	memset(&parsed->send, 0, sizeof(parsed->send));
	reader->read(parsed, &errinfo);

	/* The core copies this much of a malformed request, too. */
	assert(parsed->send.num_sge <= reader->max_segments);
	assert(parsed->send.inline_length <= SRN_MAX_INLINE);
	assert(!(parsed->send.inline_mask >> parsed->send.num_sge));
	assert(parsed->send.opcode <= SRN_OP_MALFORMED);
	/* That one carries a pointer, and is for kernel consumers alone. */
	assert(parsed->send.opcode != SRN_OP_REG_MR);
	if (parsed->send.opcode == SRN_OP_MALFORMED)
		assert(errinfo.reason < SRN_REASON_COUNT && *errinfo.text);
}

const struct srn_parsed_wqe *check_send(const struct wqe_reader *reader)
{
	static struct srn_parsed_wqe parsed, again;

	/* A draft last held another user's request, of which nothing may show. */
	read_over(reader, &parsed, 0x5a);
	read_over(reader, &again, 0xa5);
	assert(!memcmp(&parsed.send, &again.send, sizeof(parsed.send)));
	if (parsed.send.opcode == SRN_OP_MALFORMED)
		return NULL;
	/* The SGEs and inline data of a bind describe an indirect key, and are no payload. */
	if (parsed.send.opcode == SRN_OP_BIND_MW) {
		assert(!parsed.send.num_sge || parsed.send.inline_length ==
		       offsetof(struct srn_bind_data, strides[parsed.send.num_sge]));
		assert(!memcmp(parsed.sges, again.sges,
			       parsed.send.num_sge * sizeof(*parsed.sges)));
		assert(!memcmp(parsed.inline_data, again.inline_data, parsed.send.inline_length));
		return &parsed;
	}
	check_segments(reader, &parsed);
	check_segments(reader, &again);
	return &parsed;
}

void check_recv(const struct wqe_reader *reader, void (*read)(struct srn_recv *recv))
{
	struct input rest = { reader->bytes, reader->size };
	struct srn_recv recv = {
		.num_sge = ~0U,
		.sges = malloc(reader->max_segments * sizeof(*recv.sges)),
	};

	read(&recv);
	assert(recv.num_sge <= reader->max_segments);
	for (u32 n = 0; n < recv.num_sge; n++)
		find_sge(&rest, reader->layout, &recv.sges[n]);
	free(recv.sges);
}
