// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Building the CQEs that libmlx5 and UCX poll. */
#include <linux/string.h>

#include "../connectx/syndrome.h"
#include "cqe.h"
#include "wqe.h"

#define MLX5_CQE_HAS_GRH	BIT(28)
#define MLX5_CQE_HEADER_SHIFT	24

static enum mlx5_cqe_opcode describe_receive(struct mlx5_cqe *cqe,
					     const struct srn_completion *wc)
{
	/*
	 * Applications see the header type as wc.sl, and UCX takes the IP
	 * version from that field.
	 */
	static const u8 header_types[] = {
		[SRN_NETWORK_ROCE_V1] = 0,
		[SRN_NETWORK_IPV6] = 1,
		[SRN_NETWORK_IPV4] = 2,
	};
	u32 source = wc->source_qpn;

	if (wc->datagram) {
		source |= MLX5_CQE_HAS_GRH |
			  header_types[wc->network_type] << MLX5_CQE_HEADER_SHIFT;
		cqe->has_vlan = wc->vlan_id != SRN_NO_VLAN;
		cqe->vlan = cpu_to_be16(cqe->has_vlan ? wc->vlan_id : 0);
	}
	cqe->source = cpu_to_be32(source);

	switch (wc->opcode) {
	case SRN_OP_WRITE_IMM:
		cqe->immediate = wc->immediate;
		return MLX5_CQE_RECV_WRITE_IMM;
	case SRN_OP_SEND_IMM:
		cqe->immediate = wc->immediate;
		return MLX5_CQE_RECV_IMM;
	case SRN_OP_SEND_INV:
		cqe->immediate = cpu_to_be32(wc->invalidated_key);
		return MLX5_CQE_RECV_INV;
	default:
		return MLX5_CQE_RECV;
	}
}

void srn_mlx5_build_cqe(struct mlx5_cqe *cqe, const struct srn_completion *wc,
			u32 user_index)
{
	u32 wqe_opcode = (u8)(wc->cookie >> CX_COOKIE_OPCODE_SHIFT);
	enum mlx5_cqe_opcode opcode;

	memset(cqe, 0, sizeof(*cqe));
	cqe->user_index = cpu_to_be32(user_index);
	cqe->opcode_and_qpn = cpu_to_be32(wqe_opcode << 24 | wc->qpn);
	cqe->wqe_counter = cpu_to_be16(wc->cookie);

	if (wc->status != IB_WC_SUCCESS) {
		cqe->syndrome = cx_syndrome(wc->status);
		cqe->vendor_syndrome = cx_vendor_syndrome(wc);
		opcode = wc->receive ? MLX5_CQE_RECV_ERROR : MLX5_CQE_SEND_ERROR;
	} else {
		cqe->length = cpu_to_be32(wc->length);
		cqe->timestamp = cpu_to_be64(wc->timestamp);
		opcode = wc->receive ? describe_receive(cqe, wc) : MLX5_CQE_SEND;
	}
	cqe->op_own = opcode << MLX5_CQE_OPCODE_SHIFT |
		      (wc->solicited ? MLX5_CQE_SOLICITED : 0);
	if (!wc->data || wc->status != IB_WC_SUCCESS)
		return;
	if (wc->length > MLX5_SCATTERED_IN_CQE) {
		cqe->op_own |= MLX5_CQE_SCATTER_64;
	} else {
		cqe->op_own |= MLX5_CQE_SCATTER_32;
		memcpy(cqe, wc->data, wc->length);
	}
}

#define MLX5_BAD_REF_TAG	BIT(11)
#define MLX5_BAD_APP_TAG	BIT(12)
#define MLX5_BAD_GUARD		BIT(13)

/* The start of a CQE that reports a bad block. Each integrity field comes in two halves. */
struct mlx5_signature_cqe {
	u8 reserved[16];
	__be32 expected_high;
	__be32 actual_high;
	__be32 expected_low;
	__be32 actual_low;
	__be16 syndrome;
	u8 type;
	u8 in_memory;
	__be32 key;
	__be64 offset;
};

static u16 signature_syndrome(const struct srn_signature_error *error)
{
	if (error->guard == SRN_GUARD_CRC32)
		return MLX5_BAD_GUARD;
	return (error->bad_bytes & 0xc0 ? MLX5_BAD_GUARD : 0) |
	       (error->bad_bytes & 0x30 ? MLX5_BAD_APP_TAG : 0) |
	       (error->bad_bytes & 0x0f ? MLX5_BAD_REF_TAG : 0);
}

void srn_mlx5_build_signature_cqe(struct mlx5_cqe *cqe, const struct srn_completion *wc)
{
	const struct srn_signature_error *error = wc->signature_error;
	struct mlx5_signature_cqe start = {
		.expected_high = cpu_to_be32(error->expected >> 32),
		.actual_high = cpu_to_be32(error->actual >> 32),
		.expected_low = cpu_to_be32(error->expected),
		.actual_low = cpu_to_be32(error->actual),
		.syndrome = cpu_to_be16(signature_syndrome(error)),
		.in_memory = error->in_memory,
		.key = cpu_to_be32(error->key),
		.offset = cpu_to_be64(error->offset),
	};

	memset(cqe, 0, sizeof(*cqe));
	memcpy(cqe, &start, sizeof(start));
	cqe->opcode_and_qpn = cpu_to_be32(wc->qpn);
	cqe->op_own = MLX5_CQE_SIGNATURE_ERROR << MLX5_CQE_OPCODE_SHIFT;
}
