// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Building the CQEs that libbnxt_re polls. */
#include <linux/string.h>

#include "cqe.h"

#define BNXT_STATUS_OTHER	0xff	/* the provider reports IBV_WC_GENERAL_ERR */

#define BNXT_RECV_IMMEDIATE	0x02
#define BNXT_RECV_WRITE		0x08
#define BNXT_RECV_IPV4		0x20
#define BNXT_RECV_IPV6		0x30

static const u8 send_statuses[IB_WC_GENERAL_ERR + 1] = {
	[IB_WC_BAD_RESP_ERR] = 1,
	[IB_WC_LOC_LEN_ERR] = 2,
	[IB_WC_LOC_QP_OP_ERR] = 3,
	[IB_WC_LOC_PROT_ERR] = 4,
	[IB_WC_MW_BIND_ERR] = 5,
	[IB_WC_REM_INV_REQ_ERR] = 6,
	[IB_WC_REM_ACCESS_ERR] = 7,
	[IB_WC_REM_OP_ERR] = 8,
	[IB_WC_RNR_RETRY_EXC_ERR] = 9,
	[IB_WC_RETRY_EXC_ERR] = 10,
	[IB_WC_WR_FLUSH_ERR] = 11,
};

/* Status 8 also means a flush, but the provider drops such a CQE without a completion. */
static const u8 recv_statuses[IB_WC_GENERAL_ERR + 1] = {
	[IB_WC_LOC_ACCESS_ERR] = 1,
	[IB_WC_LOC_LEN_ERR] = 2,
	[IB_WC_LOC_PROT_ERR] = 3,
	[IB_WC_LOC_QP_OP_ERR] = 4,
	[IB_WC_MW_BIND_ERR] = 5,
	[IB_WC_REM_INV_REQ_ERR] = 6,
	[IB_WC_WR_FLUSH_ERR] = 7,
};

static u8 status_of(const u8 *statuses, enum ib_wc_status status)
{
	return status == IB_WC_SUCCESS ? 0 : statuses[status] ?: BNXT_STATUS_OTHER;
}

void srn_bnxt_build_marker(struct bnxt_cqe *cqe, enum bnxt_cqe_type type,
			   u64 handle)
{
	memset(cqe, 0, sizeof(*cqe));
	cqe->type = type << BNXT_CQE_TYPE_SHIFT;
	cqe->send.handle = cpu_to_le64(handle);
}

void srn_bnxt_build_send(struct bnxt_cqe *cqe, u64 handle, u32 index,
			 enum ib_wc_status status)
{
	srn_bnxt_build_marker(cqe, BNXT_CQE_SEND, handle);
	cqe->send.index = cpu_to_le32(index);
	cqe->status = status_of(send_statuses, status);
}

void srn_bnxt_build_recv(struct bnxt_cqe *cqe, u64 handle, bool datagram,
			 const struct srn_completion *wc)
{
	static const u8 network_flags[] = {
		[SRN_NETWORK_ROCE_V1] = 0,
		[SRN_NETWORK_IPV6] = BNXT_RECV_IPV6,
		[SRN_NETWORK_IPV4] = BNXT_RECV_IPV4,
	};
	u32 tag = wc->cookie;
	u16 flags = 0;

	srn_bnxt_build_marker(cqe, datagram ? BNXT_CQE_DATAGRAM : BNXT_CQE_RECV, 0);
	cqe->recv.handle = cpu_to_le64(handle);
	cqe->recv.length = cpu_to_le32(wc->length);
	cqe->status = status_of(recv_statuses, wc->status);
	if (wc->opcode == SRN_OP_SEND_IMM || wc->opcode == SRN_OP_WRITE_IMM) {
		cqe->recv.immediate = cpu_to_le32(be32_to_cpu(wc->immediate));
		flags = BNXT_RECV_IMMEDIATE;
	}
	if (wc->opcode == SRN_OP_WRITE_IMM)
		flags |= BNXT_RECV_WRITE;
	if (datagram) {
		cqe->recv.source_qpn = cpu_to_le16(wc->source_qpn);
		tag |= wc->source_qpn >> 16 << 24;
		flags |= network_flags[wc->network_type];
	}
	cqe->flags = cpu_to_le16(flags);
	cqe->tag = cpu_to_le32(tag);
}
