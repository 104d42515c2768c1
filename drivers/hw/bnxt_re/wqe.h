/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The work queue entry of the static WQE mode. All of it is little-endian. */
#ifndef SRN_BNXT_RE_WQE_H
#define SRN_BNXT_RE_WQE_H

#include <softrnic/reasons.h>
#include <softrnic/work.h>

#define BNXT_MAX_SGE	6
#define BNXT_MAX_INLINE	96

struct bnxt_sge {
	__le64 address;
	__le32 key;
	__le32 length;
};

struct bnxt_wqe {
	u8 type;
	u8 flags;
	u8 slots;		/* in use, of 16 bytes each */
	u8 reserved;
	__le32 immediate;	/* in an atomic, the remote key */
	union {
		struct {
			__le32 length;
			__le32 qkey;
			__le32 qpn;
			__le32 ah;
		} send;
		struct {
			__le64 length;
			__le64 address;
			__le32 key;
		} rdma;
		struct {
			__le64 address;
			__le64 swap;
			__le64 compare;
		} atomic;
		__le32 tag;	/* of a receive */
	};
	union {
		struct bnxt_sge sges[BNXT_MAX_SGE];
		u8 inline_data[BNXT_MAX_INLINE];
	};
};

static_assert(offsetof(struct bnxt_wqe, rdma.key) == 24);
static_assert(offsetof(struct bnxt_wqe, sges) == 32);
static_assert(sizeof(struct bnxt_wqe) == 128);

/*
 * Both functions parse a private copy of a WQE. An invalid send gets the opcode
 * SRN_OP_MALFORMED, and @errinfo says why.
 *
 * The addend of a fetch-and-add moved from the compare field to the swap field
 * in rdma-core 47 and in stable releases of 39 to 46, and no command shows that
 * change. With @either_addend the two fields are ORed, which relies on a zeroed
 * slot. @either_addend must be false for later providers, because their
 * ibv_wr_abort() leaves stale fields in a slot.
 */
void srn_bnxt_read_send(const struct bnxt_wqe *wqe, bool datagram, bool either_addend,
			struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo);
void srn_bnxt_read_recv(const struct bnxt_wqe *wqe, struct srn_recv *recv);

#endif
