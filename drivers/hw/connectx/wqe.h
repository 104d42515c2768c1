/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The WQE segments that every generation of ConnectX has. All are big-endian.
 * This directory is not a module: each back end of the family includes its
 * headers.
 */
#ifndef SRN_CONNECTX_WQE_H
#define SRN_CONNECTX_WQE_H

#include <linux/kernel.h>
#include <linux/string.h>
#include <softrnic/reasons.h>
#include <softrnic/work.h>

#define CX_UNIT			16	/* WQE segments are multiples of this size */
#define CX_MAX_RECV_WQE		512
#define CX_INLINE		BIT(31)
#define CX_END_OF_LIST		0x100

/*
 * A send's cookie holds what its CQE must repeat: the WQE's index, and above
 * that its opcode.
 */
#define CX_COOKIE_OPCODE_SHIFT	16

enum cx_opcode {
	CX_OP_NOP		= 0x00,
	CX_OP_SEND_INV		= 0x01,
	CX_OP_WRITE		= 0x08,
	CX_OP_WRITE_IMM		= 0x09,
	CX_OP_SEND		= 0x0a,
	CX_OP_SEND_IMM		= 0x0b,
	CX_OP_READ		= 0x10,
	CX_OP_COMPARE_SWAP	= 0x11,
	CX_OP_FETCH_ADD		= 0x12,
};

struct cx_data {
	__be32 length;
	__be32 key;
	__be64 address;
};

struct cx_remote {
	__be64 address;
	__be32 key;
	__be32 reserved;
};

struct cx_atomic {
	__be64 operand;
	__be64 compare;
};

/* Walks a private, 8-byte aligned copy of a WQE. */
struct cx_reader {
	const u8 *next;
	u32 left;
	struct srn_error_info *errinfo;
};

static inline const void *cx_take(struct cx_reader *r, u32 size, const char *what)
{
	const void *segment = r->next;

	if (size > r->left) {
		srn_set_error(r->errinfo, 0, SRN_REASON_WQE_MALFORMED,
			      "its %s needs %u bytes, and the WQE has %u left", what,
			      size, r->left);
		return NULL;
	}
	r->next += size;
	r->left -= size;
	return segment;
}

static inline enum srn_opcode cx_convert_opcode(u8 opcode)
{
	switch (opcode) {
	case CX_OP_NOP:
		return SRN_OP_NOP;
	case CX_OP_SEND:
		return SRN_OP_SEND;
	case CX_OP_SEND_IMM:
		return SRN_OP_SEND_IMM;
	case CX_OP_SEND_INV:
		return SRN_OP_SEND_INV;
	case CX_OP_WRITE:
		return SRN_OP_WRITE;
	case CX_OP_WRITE_IMM:
		return SRN_OP_WRITE_IMM;
	case CX_OP_READ:
		return SRN_OP_READ;
	case CX_OP_COMPARE_SWAP:
		return SRN_OP_COMPARE_SWAP;
	case CX_OP_FETCH_ADD:
		return SRN_OP_FETCH_ADD;
	default:
		return SRN_OP_MALFORMED;
	}
}

static inline void cx_convert_data(const struct cx_data *data,
				   struct srn_sge *to)
{
	to->address = be64_to_cpu(data->address);
	to->length = be32_to_cpu(data->length);
	to->key = be32_to_cpu(data->key);
}

/*
 * Parses data segments and inline segments, in any mix. A WQE has at most 63
 * units after its control segment, and those always fit in a parsed WQE.
 */
static inline int cx_read_payload(struct cx_reader *r, struct srn_parsed_wqe *parsed)
{
	struct srn_send *send = &parsed->send;

	while (r->left) {
		struct srn_sge *sge = &parsed->sges[send->num_sge];
		const u8 *bytes;
		u32 length;

		cx_convert_data((const void *)r->next, sge);
		length = sge->length & ~CX_INLINE;
		if (!(sge->length & CX_INLINE)) {
			cx_take(r, sizeof(struct cx_data), "data segment");
			/* The cards read a length of 0 as 2 GiB. */
			sge->length = length ?: 1U << 31;
			send->num_sge++;
			continue;
		}
		bytes = cx_take(r, round_up(sizeof(__be32) + length, CX_UNIT),
				"inline data");
		if (!bytes)
			return -EINVAL;
		/*
		 * For that reason, libmlx4 writes an empty SGE as empty inline
		 * data, even in a READ.
		 */
		if (!length)
			continue;
		memcpy(parsed->inline_data + send->inline_length,
		       bytes + sizeof(__be32), length);
		sge->address = send->inline_length;
		sge->length = length;
		send->inline_length += length;
		send->inline_mask |= BIT_ULL(send->num_sge++);
	}
	return 0;
}

static inline int cx_read_remote_address(struct cx_reader *r, struct srn_send *send)
{
	const struct cx_remote *remote = cx_take(r, sizeof(*remote), "remote address");

	if (!remote)
		return -EINVAL;
	send->remote.address = be64_to_cpu(remote->address);
	send->remote.key = be32_to_cpu(remote->key);
	return 0;
}

/* Parses the remote address, and the operands of a plain atomic. */
static inline int cx_read_remote(struct cx_reader *r, struct srn_send *send)
{
	const struct cx_atomic *atomic;

	if (cx_read_remote_address(r, send))
		return -EINVAL;
	if (send->opcode != SRN_OP_COMPARE_SWAP && send->opcode != SRN_OP_FETCH_ADD)
		return 0;

	atomic = cx_take(r, sizeof(*atomic), "atomic segment");
	if (!atomic)
		return -EINVAL;
	send->remote.operand = be64_to_cpu(atomic->operand);
	if (send->opcode == SRN_OP_COMPARE_SWAP)
		send->remote.compare = be64_to_cpu(atomic->compare);
	return 0;
}

/* Parses a copy of a receive WQE's data segments, at most @count of them. */
static inline void cx_read_recv(const void *sges, u32 count,
				struct srn_recv *recv)
{
	const struct cx_data *data = sges;
	u32 n;

	for (n = 0; n < count && be32_to_cpu(data[n].key) != CX_END_OF_LIST; n++)
		cx_convert_data(&data[n], &recv->sges[n]);
	recv->num_sge = n;
}

#endif
