// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Building the CQEs that libmlx4 polls. */
#include "../connectx/syndrome.h"
#include "../connectx/wqe.h"
#include "cqe.h"

#define MLX4_CQE_HAS_GRH BIT(31)

/*
 * An unused immediate field stays 0, because the provider reads the P_Key index
 * from that field.
 */
static enum mlx4_cqe_opcode describe_receive(struct mlx4_cqe *cqe,
					     const struct srn_completion *wc)
{
	cqe->source = cpu_to_be32(wc->source_qpn |
				  (wc->datagram ? MLX4_CQE_HAS_GRH : 0));
	switch (wc->opcode) {
	case SRN_OP_WRITE_IMM:
		cqe->immediate = wc->immediate;
		return MLX4_CQE_RECV_WRITE_IMM;
	case SRN_OP_SEND_IMM:
		cqe->immediate = wc->immediate;
		return MLX4_CQE_RECV_IMM;
	case SRN_OP_SEND_INV:
		cqe->immediate = cpu_to_be32(wc->invalidated_key);
		return MLX4_CQE_RECV_INV;
	default:
		return MLX4_CQE_RECV;
	}
}

void srn_mlx4_build_cqe(struct mlx4_cqe *cqe, const struct srn_completion *wc,
			u32 xrc_srqn)
{
	memset(cqe, 0, sizeof(*cqe));
	cqe->qpn = cpu_to_be32(wc->qpn);
	cqe->wqe_index = cpu_to_be16(wc->cookie);
	if (wc->status != IB_WC_SUCCESS) {
		cqe->syndrome = cx_syndrome(wc->status);
		cqe->vendor_syndrome = cx_vendor_syndrome(wc);
		cqe->opcode = MLX4_CQE_ERROR;
	} else {
		cqe->length = cpu_to_be32(wc->length);
		cqe->timestamp_high = cpu_to_be32(wc->timestamp >> 16);
		cqe->timestamp_low[0] = wc->timestamp >> 8;
		cqe->timestamp_low[1] = wc->timestamp;
		cqe->opcode = wc->receive ? describe_receive(cqe, wc) :
					    wc->cookie >> CX_COOKIE_OPCODE_SHIFT;
	}
	if (!wc->receive)
		cqe->opcode |= MLX4_CQE_IS_SEND;
	if (xrc_srqn)
		cqe->source = cpu_to_be32(xrc_srqn);
}
