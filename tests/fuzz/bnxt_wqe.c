// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "draft.h"
#include "hw/bnxt_re/wqe.h"

static struct bnxt_wqe wqe;
static bool datagram, either_addend;

static void read_send(struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	srn_bnxt_read_send(&wqe, datagram, either_addend, parsed, errinfo);
}

static void read_recv(struct srn_recv *recv)
{
	srn_bnxt_read_recv(&wqe, recv);
}

bool fuzz(struct input *input)
{
	const struct wqe_reader reader = {
		read_send, wqe.sges, sizeof(wqe.sges), LITTLE_ENDIAN_SGES, BNXT_MAX_SGE,
	};
	const struct srn_parsed_wqe *parsed;
	u8 choices = take_byte(input);

	datagram = choices & 1;
	either_addend = choices & 2;
	take(input, &wqe, sizeof(wqe));
	check_recv(&reader, read_recv);
	parsed = check_send(&reader);
	/* Without the flag, the core would send to an address that nobody has set. */
	assert(!parsed || datagram == !!(parsed->send.flags & SRN_SEND_BY_AH_NUMBER));
	return parsed;
}
