// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/string.h>

#include "cqe.h"
#include "wqe.h"

#define MLX5_CQE_HAS_GRH	BIT(28)
#define MLX5_CQE_HEADER_SHIFT	24
#define MLX5_SYNDROME_OTHER	0xff	/* the library says GENERAL_ERR */

static u8 syndrome_of(enum ib_wc_status status)
{
	static const u8 syndromes[IB_WC_GENERAL_ERR + 1] = {
		[IB_WC_LOC_LEN_ERR] = 0x01,
		[IB_WC_LOC_QP_OP_ERR] = 0x02,
		[IB_WC_LOC_PROT_ERR] = 0x04,
		[IB_WC_WR_FLUSH_ERR] = 0x05,
		[IB_WC_MW_BIND_ERR] = 0x06,
		[IB_WC_BAD_RESP_ERR] = 0x10,
		[IB_WC_LOC_ACCESS_ERR] = 0x11,
		[IB_WC_REM_INV_REQ_ERR] = 0x12,
		[IB_WC_REM_ACCESS_ERR] = 0x13,
		[IB_WC_REM_OP_ERR] = 0x14,
		[IB_WC_RETRY_EXC_ERR] = 0x15,
		[IB_WC_RNR_RETRY_EXC_ERR] = 0x16,
		[IB_WC_REM_ABORT_ERR] = 0x22,
	};

	return syndromes[status] ?: MLX5_SYNDROME_OTHER;
}

/* The bytes that owners of real cards have reported; 0 where none is known. */
static u8 vendor_syndrome_of(const struct srn_completion *wc)
{
	switch (wc->status) {
	case IB_WC_LOC_PROT_ERR:
		return wc->receive ? 0x32 : 0x52;
	case IB_WC_WR_FLUSH_ERR:
		return 0xf9;
	case IB_WC_REM_INV_REQ_ERR:
		return 0x8a;
	case IB_WC_REM_ACCESS_ERR:
		return 0x88;
	default:
		return 0;
	}
}

static enum mlx5_cqe_opcode describe_receive(struct mlx5_cqe *cqe,
					     const struct srn_completion *wc)
{
	/* Programs see this as wc.sl, and UCX takes the IP version from it. */
	static const u8 header_types[] = {
		[SRN_FRAMING_GRH] = 0,
		[SRN_FRAMING_IPV6] = 1,
		[SRN_FRAMING_IPV4] = 2,
	};
	u32 source = wc->source_qpn;

	if (wc->datagram) {
		source |= MLX5_CQE_HAS_GRH |
			  header_types[wc->framing] << MLX5_CQE_HEADER_SHIFT;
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
	u32 wqe_opcode = (u8)(wc->cookie >> MLX5_COOKIE_OPCODE_SHIFT);
	enum mlx5_cqe_opcode opcode;

	memset(cqe, 0, sizeof(*cqe));
	cqe->user_index = cpu_to_be32(user_index);
	cqe->opcode_and_qpn = cpu_to_be32(wqe_opcode << 24 | wc->qpn);
	cqe->wqe_counter = cpu_to_be16(wc->cookie);

	if (wc->status != IB_WC_SUCCESS) {
		cqe->syndrome = syndrome_of(wc->status);
		cqe->vendor_syndrome = vendor_syndrome_of(wc);
		opcode = wc->receive ? MLX5_CQE_RECV_ERROR : MLX5_CQE_SEND_ERROR;
	} else {
		cqe->length = cpu_to_be32(wc->length);
		cqe->timestamp = cpu_to_be64(wc->timestamp);
		opcode = wc->receive ? describe_receive(cqe, wc) : MLX5_CQE_SEND;
	}
	cqe->op_own = opcode << MLX5_CQE_OPCODE_SHIFT |
		      (wc->solicited ? MLX5_CQE_SOLICITED : 0);
}
