// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Parsing the WQEs that libbnxt_re writes. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "wqe.h"

#define BNXT_HEADER_SLOTS	2
#define BNXT_ID_MASK		0xfffff

#define BNXT_WQE_SIGNALED	0x01
#define BNXT_WQE_FENCES		0x06
#define BNXT_WQE_SOLICITED	0x08
#define BNXT_WQE_INLINE		0x10

enum bnxt_wqe_type {
	BNXT_SEND,
	BNXT_SEND_IMM,
	BNXT_WRITE = 4,
	BNXT_WRITE_IMM,
	BNXT_READ,
	BNXT_COMPARE_SWAP = 8,
	BNXT_FETCH_ADD = 11,
};

static enum srn_opcode convert_opcode(u8 type)
{
	switch (type) {
	case BNXT_SEND:
		return SRN_OP_SEND;
	case BNXT_SEND_IMM:
		return SRN_OP_SEND_IMM;
	case BNXT_WRITE:
		return SRN_OP_WRITE;
	case BNXT_WRITE_IMM:
		return SRN_OP_WRITE_IMM;
	case BNXT_READ:
		return SRN_OP_READ;
	case BNXT_COMPARE_SWAP:
		return SRN_OP_COMPARE_SWAP;
	case BNXT_FETCH_ADD:
		return SRN_OP_FETCH_ADD;
	default:
		return SRN_OP_MALFORMED;
	}
}

static void convert_sges(const struct bnxt_wqe *wqe, u32 count,
			 struct srn_sge *to)
{
	u32 n;

	for (n = 0; n < count; n++) {
		to[n].address = le64_to_cpu(wqe->sges[n].address);
		to[n].key = le32_to_cpu(wqe->sges[n].key);
		to[n].length = le32_to_cpu(wqe->sges[n].length);
	}
}

static int read_payload(const struct bnxt_wqe *wqe, struct srn_parsed_wqe *parsed,
			struct srn_error_info *errinfo)
{
	u32 count = wqe->slots - BNXT_HEADER_SLOTS;
	u32 length = le32_to_cpu(wqe->send.length);
	struct srn_send *send = &parsed->send;

	if (!(wqe->flags & BNXT_WQE_INLINE)) {
		if (count > BNXT_MAX_SGE)
			return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
					     "it has %u slots, not 2 to 8", wqe->slots);
		convert_sges(wqe, count, parsed->sges);
		send->num_sge = count;
		return 0;
	}
	if (length > BNXT_MAX_INLINE)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
				     "it has %u inline bytes, the limit is %u",
				     length, BNXT_MAX_INLINE);
	memcpy(parsed->inline_data, wqe->inline_data, length);
	parsed->sges[0] = (struct srn_sge) { .length = length };
	send->num_sge = 1;
	send->inline_mask = 1;
	send->inline_length = length;
	return 0;
}

static void read_remote(const struct bnxt_wqe *wqe, bool either_addend,
			struct srn_send *send)
{
	if (send->opcode != SRN_OP_COMPARE_SWAP && send->opcode != SRN_OP_FETCH_ADD) {
		send->remote.address = le64_to_cpu(wqe->rdma.address);
		send->remote.key = le32_to_cpu(wqe->rdma.key);
		return;
	}
	send->remote.address = le64_to_cpu(wqe->atomic.address);
	send->remote.key = le32_to_cpu(wqe->immediate);
	send->remote.operand = le64_to_cpu(wqe->atomic.swap);
	if (send->opcode == SRN_OP_COMPARE_SWAP)
		send->remote.compare = le64_to_cpu(wqe->atomic.compare);
	else if (either_addend)
		send->remote.operand |= le64_to_cpu(wqe->atomic.compare);
}

void srn_bnxt_read_send(const struct bnxt_wqe *wqe, bool datagram, bool either_addend,
			struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	struct srn_send *send = &parsed->send;

	send->opcode = convert_opcode(wqe->type);
	send->immediate = cpu_to_be32(le32_to_cpu(wqe->immediate));
	if (wqe->flags & BNXT_WQE_SIGNALED)
		send->flags |= SRN_SEND_SIGNALED;
	if (wqe->flags & BNXT_WQE_SOLICITED)
		send->flags |= SRN_SEND_SOLICITED;
	if (wqe->flags & BNXT_WQE_FENCES)
		send->flags |= SRN_SEND_FENCE;

	if (datagram) {
		send->flags |= SRN_SEND_BY_AH_NUMBER;
		send->datagram.qkey = le32_to_cpu(wqe->send.qkey);
		send->datagram.qpn = le32_to_cpu(wqe->send.qpn) & 0xffffff;
		send->datagram.ah_number = le32_to_cpu(wqe->send.ah) & BNXT_ID_MASK;
	} else {
		read_remote(wqe, either_addend, send);
	}

	/* The provider posts an opcode that it does not know as type 0xff. */
	if (send->opcode == SRN_OP_MALFORMED)
		srn_set_error(errinfo, 0, SRN_REASON_WQE_UNSUPPORTED,
			      "WQE type %#x is not offered", wqe->type);
	else if (read_payload(wqe, parsed, errinfo))
		send->opcode = SRN_OP_MALFORMED;
}

void srn_bnxt_read_recv(const struct bnxt_wqe *wqe, struct srn_recv *recv)
{
	u32 count = wqe->slots - BNXT_HEADER_SLOTS;

	/* An invalid slot count gives a receive without SGEs, which no payload fits into. */
	recv->num_sge = count > BNXT_MAX_SGE ? 0 : count;
	recv->cookie = le32_to_cpu(wqe->tag) & BNXT_ID_MASK;
	convert_sges(wqe, recv->num_sge, recv->sges);
}
