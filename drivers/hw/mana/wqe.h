/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The work queue entries that libmana writes. All are little-endian. */
#ifndef SRN_MANA_WQE_H
#define SRN_MANA_WQE_H

#include <linux/kernel.h>
#include <softrnic/reasons.h>
#include <softrnic/work.h>

#define MANA_UNIT	32	/* WQE sizes are multiples of this */
#define MANA_MAX_SGE	15
#define MANA_PSN_MASK	0xffffff

struct mana_sge {
	__le64 address;
	__le32 key;
	__le32 length;
};

/* The start of every WQE. Only a send and a READ's scatter list have a PSN. */
struct mana_header {
	u8 padding_sges;
	u8 reserved[3];
	u8 sges;		/* in a send, includes the padding SGEs */
	u8 oob_size;
	__le16 mtu;
	__le32 flags_and_psn;
	__le32 sequence;
};

#define MANA_OOB_MASK		7
#define MANA_OOB_WITH_IMMEDIATE	7

struct mana_send_wqe {
	struct mana_header header;
	union {
		__le32 immediate;
		struct {
			__le32 address_high;
			__le32 address_low;
			__le32 key;
			__le32 length;
		} rdma;
	};
	/* A WRITE's immediate data takes the place of one SGE, and padding that of another. */
	struct mana_sge sges[MANA_MAX_SGE + 3];
};

struct mana_recv_wqe {
	struct mana_header header;
	struct mana_sge sges[MANA_MAX_SGE];
};

static_assert(offsetof(struct mana_send_wqe, sges) == MANA_UNIT);
static_assert(sizeof(struct mana_send_wqe) % MANA_UNIT == 0);
static_assert(sizeof(struct mana_recv_wqe) % MANA_UNIT == 0);

static inline bool srn_mana_has_immediate_block(const struct mana_header *header)
{
	return (header->oob_size & MANA_OOB_MASK) == MANA_OOB_WITH_IMMEDIATE;
}

static inline u32 srn_mana_send_size(const struct mana_header *header)
{
	u32 blocks = header->sges + srn_mana_has_immediate_block(header);

	return round_up(MANA_UNIT + blocks * sizeof(struct mana_sge), MANA_UNIT);
}

static inline u32 srn_mana_recv_size(const struct mana_header *header)
{
	return round_up(sizeof(*header) + header->sges * sizeof(struct mana_sge),
			MANA_UNIT);
}

static inline u32 srn_mana_first_psn(const struct mana_send_wqe *wqe)
{
	return le32_to_cpu(wqe->header.flags_and_psn) >> 8;
}

static inline u32 srn_mana_read_psn(const struct mana_recv_wqe *wqe)
{
	return le32_to_cpu(wqe->header.flags_and_psn) & MANA_PSN_MASK;
}

bool srn_mana_is_read(const struct mana_send_wqe *wqe);
/*
 * Parses a private copy of a send WQE, or of as much of the WQE as fits, and
 * returns the send's last PSN as the provider counts PSNs. A READ takes its
 * SGEs from @scatter. An invalid WQE gets the opcode SRN_OP_MALFORMED, and
 * @errinfo says why.
 */
u32 srn_mana_read_send(const struct mana_send_wqe *wqe,
		       const struct mana_recv_wqe *scatter, u32 max_sge,
		       struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo);
/* The caller has checked the number of SGEs. */
void srn_mana_read_recv(const struct mana_recv_wqe *wqe, struct srn_recv *recv);

#endif
