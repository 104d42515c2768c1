/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How every generation of ConnectX encodes an error in a CQE. */
#ifndef SRN_CONNECTX_SYNDROME_H
#define SRN_CONNECTX_SYNDROME_H

#include <softrnic/work.h>

#define CX_SYNDROME_OTHER 0xff	/* the providers report IBV_WC_GENERAL_ERR */

static inline u8 cx_syndrome(enum ib_wc_status status)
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

	return syndromes[status] ?: CX_SYNDROME_OTHER;
}

/*
 * Returns the vendor syndrome that owners of the cards have reported, or 0 if
 * none is known.
 */
static inline u8 cx_vendor_syndrome(const struct srn_completion *wc)
{
	switch (wc->status) {
	case IB_WC_LOC_LEN_ERR:
		return wc->receive ? 0xd7 : 0x69;
	case IB_WC_LOC_QP_OP_ERR:
		return 0x68;
	case IB_WC_LOC_PROT_ERR:
		return wc->receive ? 0x32 : 0x52;
	case IB_WC_WR_FLUSH_ERR:
		return 0xf9;
	case IB_WC_MW_BIND_ERR:
		return 0x78;
	case IB_WC_REM_INV_REQ_ERR:
		return 0x8a;
	case IB_WC_REM_ACCESS_ERR:
		return 0x88;
	case IB_WC_REM_OP_ERR:
		return 0x89;
	case IB_WC_RETRY_EXC_ERR:
		return 0x81;
	case IB_WC_RNR_RETRY_EXC_ERR:
		return 0x87;
	case IB_WC_REM_ABORT_ERR:
		return wc->receive ? 0x99 : 0;
	default:
		return 0;
	}
}

#endif
