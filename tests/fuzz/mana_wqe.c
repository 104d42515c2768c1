// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "draft.h"
#include "hw/mana/wqe.h"

static struct mana_send_wqe *wqe;
static struct mana_recv_wqe *list;
static u32 max_sge, last_psn;

static void read_send(struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	last_psn = srn_mana_read_send(wqe, list, max_sge, parsed, errinfo);
}

static void read_recv(struct srn_recv *recv)
{
	srn_mana_read_recv(list, recv);
}

/* The library finds a completion's request by this count. */
static u64 packets_of(const struct srn_parsed_wqe *parsed)
{
	u32 mtu = le16toh(wqe->header.mtu) & 0x3fff;
	u64 length = 0;

	for (u32 n = 0; n < parsed->send.num_sge; n++)
		length += parsed->sges[n].length;
	return MAX((length + mtu - 1) / mtu, 1);
}

/* As the driver does, these copy only the bytes that the header declares. */
static struct mana_send_wqe *take_send(struct input *input)
{
	struct mana_send_wqe whole;
	size_t size;

	take(input, &whole.header, sizeof(whole.header));
	size = MIN(srn_mana_send_size(&whole.header), sizeof(whole));
	take(input, (void *)&whole + sizeof(whole.header), size - sizeof(whole.header));
	return exact_copy(&whole, size);
}

static struct mana_recv_wqe *take_list(struct input *input)
{
	struct mana_recv_wqe whole;

	take(input, &whole, sizeof(whole));
	return exact_copy(&whole, MIN(srn_mana_recv_size(&whole.header), sizeof(whole)));
}

bool fuzz(struct input *input)
{
	struct wqe_reader reader = { read_send, .layout = LITTLE_ENDIAN_SGES };
	const struct srn_parsed_wqe *parsed;
	u8 choices = take_byte(input);

	max_sge = 1 + choices / 2 % MANA_MAX_SGE;
	wqe = take_send(input);
	list = choices % 2 ? take_list(input) : NULL;
	reader.max_segments = max_sge;
	if (list) {
		reader.bytes = list->sges;
		reader.size = MIN(list->header.sges, MANA_MAX_SGE) * sizeof(struct mana_sge);
		if (list->header.sges <= max_sge)
			check_recv(&reader, read_recv);
	}
	if (!srn_mana_is_read(wqe)) {
		reader.bytes = wqe;
		reader.size = MIN(srn_mana_send_size(&wqe->header), sizeof(*wqe));
	}

	parsed = check_send(&reader);
	assert(last_psn == (srn_mana_first_psn(wqe) + (parsed ? packets_of(parsed) : 1) - 1) %
	       (MANA_PSN_MASK + 1));
	free(wqe);
	free(list);
	return parsed;
}
