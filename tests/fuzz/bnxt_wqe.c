// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "draft.h"
#include "hw/bnxt_re/wqe.h"

static struct bnxt_wqe wqe;
static bool datagram, either_addend;

static void read_send(struct srn_send_draft *draft, struct srn_cause *cause)
{
	srn_bnxt_read_send(&wqe, datagram, either_addend, draft, cause);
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
	const struct srn_send_draft *draft;
	u8 choices = take_byte(input);

	datagram = choices & 1;
	either_addend = choices & 2;
	take(input, &wqe, sizeof(wqe));
	check_recv(&reader, read_recv);
	draft = check_send(&reader);
	/* Without the flag, the core would send to an address that nobody has set. */
	assert(!draft || datagram == !!(draft->send.flags & SRN_SEND_BY_HANDLE));
	return draft;
}
