// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Parsing the WQEs that libmana writes. */
#include "wqe.h"

#define MANA_WQE_TYPE		0x1f
#define MANA_WQE_FENCE		BIT(5)
#define MANA_WQE_SIGNALED	BIT(6)
#define MANA_WQE_SOLICITED	BIT(7)
#define MANA_PADDING_MASK	0x1f
#define MANA_MTU_MASK		0x3fff

enum mana_wqe_type {
	MANA_SEND = 2,
	MANA_SEND_IMM,
	MANA_WRITE = 5,
	MANA_WRITE_IMM,
	MANA_READ,
};

static enum srn_opcode opcode_of(const struct mana_send_wqe *wqe)
{
	switch (le32_to_cpu(wqe->header.flags_and_psn) & MANA_WQE_TYPE) {
	case MANA_SEND:
		return SRN_OP_SEND;
	case MANA_SEND_IMM:
		return SRN_OP_SEND_IMM;
	case MANA_WRITE:
		return SRN_OP_WRITE;
	case MANA_WRITE_IMM:
		return SRN_OP_WRITE_IMM;
	case MANA_READ:
		return SRN_OP_READ;
	default:
		return SRN_OP_MALFORMED;
	}
}

bool srn_mana_is_read(const struct mana_send_wqe *wqe)
{
	return opcode_of(wqe) == SRN_OP_READ;
}

/*
 * Returns the total length. An empty SG list has one SGE of length 0, whose
 * address and key mean nothing.
 */
static u64 convert_sges(const struct mana_sge *sges, u32 count,
			struct srn_sge *to)
{
	u64 length = 0;
	u32 n;

	for (n = 0; n < count; n++) {
		to[n].address = le64_to_cpu(sges[n].address);
		to[n].key = le32_to_cpu(sges[n].key);
		to[n].length = le32_to_cpu(sges[n].length);
		length += to[n].length;
	}
	return length;
}

/* Returns the length of the message, or an error. */
static s64 read_payload(const struct mana_send_wqe *wqe,
			const struct mana_recv_wqe *scatter, u32 max_sge,
			struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	const struct mana_sge *sges = wqe->sges + srn_mana_has_immediate_block(&wqe->header);
	u32 count = wqe->header.sges - (wqe->header.padding_sges & MANA_PADDING_MASK);

	if (parsed->send.opcode == SRN_OP_READ) {
		if (!scatter)
			return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
					     "no scatter list is posted for psn %#x",
					     srn_mana_first_psn(wqe));
		sges = scatter->sges;
		count = scatter->header.sges;
	}
	/* The provider does not check the number of SGEs. */
	if (count > max_sge)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
				     "it has %d SGEs, and max_send_sge is %u", (int)count,
				     max_sge);
	parsed->send.num_sge = count;
	return convert_sges(sges, count, parsed->sges);
}

static int read_remote(const struct mana_send_wqe *wqe, u64 length,
		       struct srn_send *send, struct srn_error_info *errinfo)
{
	if (length != le32_to_cpu(wqe->rdma.length))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
				     "its SGEs hold %llu bytes, not %u; libmana 53 to 60 may build lists wrongly",
				     length, le32_to_cpu(wqe->rdma.length));
	send->remote.address = (u64)le32_to_cpu(wqe->rdma.address_high) << 32 |
			       le32_to_cpu(wqe->rdma.address_low);
	send->remote.key = le32_to_cpu(wqe->rdma.key);
	if (srn_mana_has_immediate_block(&wqe->header))
		send->immediate = cpu_to_be32(le64_to_cpu(wqe->sges[0].address));
	return 0;
}

/* Returns the number of packets, or an error. */
static int read_send(const struct mana_send_wqe *wqe,
		     const struct mana_recv_wqe *scatter, u32 max_sge,
		     struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	u32 mtu = le16_to_cpu(wqe->header.mtu) & MANA_MTU_MASK;
	struct srn_send *send = &parsed->send;
	s64 length;

	if (send->opcode == SRN_OP_MALFORMED || !mtu)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_UNSUPPORTED,
				     "WQE type %u with an MTU of %u is not offered",
				     le32_to_cpu(wqe->header.flags_and_psn) & MANA_WQE_TYPE,
				     mtu);
	length = read_payload(wqe, scatter, max_sge, parsed, errinfo);
	if (length < 0)
		return length;
	if (send->opcode == SRN_OP_SEND || send->opcode == SRN_OP_SEND_IMM)
		send->immediate = cpu_to_be32(le32_to_cpu(wqe->immediate));
	else if (read_remote(wqe, length, send, errinfo))
		return -EINVAL;
	return length ? ((length - 1) / mtu & MANA_PSN_MASK) + 1 : 1;
}

u32 srn_mana_read_send(const struct mana_send_wqe *wqe,
		       const struct mana_recv_wqe *scatter, u32 max_sge,
		       struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	u32 flags = le32_to_cpu(wqe->header.flags_and_psn);
	struct srn_send *send = &parsed->send;
	int packets;

	send->opcode = opcode_of(wqe);
	if (flags & MANA_WQE_SIGNALED)
		send->flags |= SRN_SEND_SIGNALED;
	if (flags & MANA_WQE_SOLICITED)
		send->flags |= SRN_SEND_SOLICITED;
	if (flags & MANA_WQE_FENCE)
		send->flags |= SRN_SEND_FENCE;

	packets = read_send(wqe, scatter, max_sge, parsed, errinfo);
	if (packets < 0) {
		send->opcode = SRN_OP_MALFORMED;
		packets = 1;
	}
	return (srn_mana_first_psn(wqe) + packets - 1) & MANA_PSN_MASK;
}

void srn_mana_read_recv(const struct mana_recv_wqe *wqe, struct srn_recv *recv)
{
	recv->num_sge = wqe->header.sges;
	convert_sges(wqe->sges, recv->num_sge, recv->sges);
}
