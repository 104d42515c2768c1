/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The completion queue entry. All of it is little-endian. */
#ifndef SRN_BNXT_RE_CQE_H
#define SRN_BNXT_RE_CQE_H

#include <softrnic/work.h>

enum bnxt_cqe_type {
	BNXT_CQE_SEND,
	BNXT_CQE_RECV,
	BNXT_CQE_DATAGRAM,
	BNXT_CQE_TERMINAL = 14,
	BNXT_CQE_CUT_OFF,
};

#define BNXT_CQE_PHASE		0x01
#define BNXT_CQE_TYPE_SHIFT	1

struct bnxt_cqe {
	union {
		struct {
			__le64 handle;
			__le32 index;	/* of the WQE after the last completed WQE */
		} send;
		struct {
			__le32 length;
			__le32 immediate;
			__le64 handle;
			u8 source_mac[ETH_ALEN];
			__le16 source_qpn;
		} recv;
	};
	u8 type;		/* the CQE type, above the phase bit */
	u8 status;
	__le16 flags;
	__le32 tag;		/* the receive's tag; the top byte extends source_qpn */
};

static_assert(offsetof(struct bnxt_cqe, recv.source_qpn) == 22);
static_assert(offsetof(struct bnxt_cqe, type) == 24);
static_assert(sizeof(struct bnxt_cqe) == 32);

/*
 * These functions fill in all but the phase bit. The provider skips a CQE whose
 * @handle is 0.
 */
void srn_bnxt_build_marker(struct bnxt_cqe *cqe, enum bnxt_cqe_type type,
			   u64 handle);
void srn_bnxt_build_send(struct bnxt_cqe *cqe, u64 handle, u32 index,
			 enum ib_wc_status status);
void srn_bnxt_build_recv(struct bnxt_cqe *cqe, u64 handle, bool datagram,
			 const struct srn_completion *wc);

#endif
