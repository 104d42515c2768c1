// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Building the CQEs that libmana polls. */
#include "cqe.h"

enum mana_cqe_type {
	MANA_CQE_RECV = 3,
	MANA_CQE_RECV_IMM,
	MANA_CQE_RECV_INV,
	MANA_CQE_RECV_WRITE_IMM,
	MANA_CQE_PROGRESS,
	MANA_CQE_ERROR = 34,
};

#define MANA_ERROR_SHIFT	8
#define MANA_ERROR_RECV_RANGE	0x1c3
/* The provider reports this code as IBV_WC_GENERAL_ERR. A code of 0 would be a success. */
#define MANA_ERROR_OTHER	0x3ff

static u32 error_code(const struct srn_completion *wc)
{
	static const u16 codes[IB_WC_GENERAL_ERR + 1] = {
		[IB_WC_LOC_LEN_ERR] = 0x102,
		[IB_WC_LOC_QP_OP_ERR] = 0x211,
		[IB_WC_LOC_PROT_ERR] = 0x207,
		[IB_WC_WR_FLUSH_ERR] = 0x1c7,
		[IB_WC_LOC_ACCESS_ERR] = 0x183,
		[IB_WC_REM_INV_REQ_ERR] = 0x003,
		[IB_WC_REM_ACCESS_ERR] = 0x162,
		[IB_WC_REM_OP_ERR] = 0x163,
		[IB_WC_RETRY_EXC_ERR] = 0x1c6,
		[IB_WC_RNR_RETRY_EXC_ERR] = 0x164,
		[IB_WC_FATAL_ERR] = 0x212,
	};

	if (wc->receive && wc->status == IB_WC_LOC_PROT_ERR)
		return MANA_ERROR_RECV_RANGE;
	return codes[wc->status] ?: MANA_ERROR_OTHER;
}

void srn_mana_build_recv(struct mana_cqe *cqe, u32 queue,
			 const struct srn_completion *wc)
{
	u32 type = MANA_CQE_RECV, immediate = 0;

	if (wc->opcode == SRN_OP_SEND_INV) {
		type = MANA_CQE_RECV_INV;
		/* The provider swaps the key's bytes, as it does for immediate data. */
		immediate = swab32(wc->invalidated_key);
	} else if (wc->opcode != SRN_OP_SEND) {
		type = wc->opcode == SRN_OP_SEND_IMM ? MANA_CQE_RECV_IMM :
						       MANA_CQE_RECV_WRITE_IMM;
		immediate = be32_to_cpu(wc->immediate);
	}
	*cqe = (struct mana_cqe) {
		.type = cpu_to_le32(type),
		.length = cpu_to_le32(wc->length),
		.immediate = cpu_to_le32(immediate),
		.position = cpu_to_le32(wc->cookie),
		.queue = cpu_to_le32(queue),
	};
}

void srn_mana_build_progress(struct mana_cqe *cqe, u32 queue, u32 psn)
{
	*cqe = (struct mana_cqe) {
		.type = cpu_to_le32(MANA_CQE_PROGRESS),
		.psn = cpu_to_le32(psn),
		.queue = cpu_to_le32(queue),
	};
}

/*
 * An error CQE is always marked as a send queue's, because rdma-core 56 drops
 * such a CQE, and would take any other CQE for a success.
 */
void srn_mana_build_error(struct mana_cqe *cqe, u32 queue, u32 psn,
			  const struct srn_completion *wc)
{
	*cqe = (struct mana_cqe) {
		.type = cpu_to_le32(MANA_CQE_ERROR | error_code(wc) << MANA_ERROR_SHIFT),
		.psn = cpu_to_le32(psn),
		.queue = cpu_to_le32(queue | MANA_CQE_IS_SEND_QUEUE),
	};
}
