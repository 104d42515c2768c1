/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The vendor's parts of libbnxt_re's commands, in host byte order. */
#ifndef SRN_BNXT_RE_ABI_H
#define SRN_BNXT_RE_ABI_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>

#define BNXT_ABI_VERSION	1
#define BNXT_CHIP		0x1750
#define BNXT_OPEN_HAS_CHIP	BIT(0)

/* The page offsets for mmap, and the byte offset of a new AH's number in the shared page. */
#define BNXT_PAGE_SHARED	0
#define BNXT_PAGE_DOORBELL	1
#define BNXT_SHARED_AH		0x10

/* Providers send the open request from rdma-core 50 on, and set this bit from 54 on. */
#define BNXT_OPEN_VARIABLE_WQES	BIT(1)

struct bnxt_open_request {
	u64 comp_mask;
};

struct bnxt_open_reply {
	u32 device;
	u32 max_qp;
	u32 page_size;
	u32 cqe_size;
	u32 max_cqe;
	u32 reserved0;
	u64 comp_mask;
	u32 chip;
	u32 reserved1[3];	/* includes the WQE mode, where 0 means static */
};

static_assert(offsetof(struct bnxt_open_reply, chip) == 32);
static_assert(sizeof(struct bnxt_open_reply) == 48);

struct bnxt_alloc_pd_reply {
	u32 pdn;
	u32 doorbell_index;
	u64 doorbell_offset;
};

/* The requests of create_cq, resize_cq and create_srq start with the ring's address. */
struct bnxt_queue_request {
	u64 ring;
};

struct bnxt_create_cq_reply {
	u32 cqn;
	u32 tail;
	u32 phase;
	u32 reserved;
	u64 comp_mask;
};

/* rdma-core 56 leaves the fields that follow these three uninitialised. */
struct bnxt_create_qp_request {
	u64 send_ring;
	u64 recv_ring;
	u64 handle;
};

/* The reply to create_qp and create_srq. */
struct bnxt_number_reply {
	u32 number;
	u32 reserved;
	u64 comp_mask;
};

/* Every doorbell is one little-endian store to the start of the page. */
#define BNXT_DOORBELL_INDEX	GENMASK_ULL(23, 0)
#define BNXT_DOORBELL_QUEUE	GENMASK_ULL(51, 32)
#define BNXT_DOORBELL_TYPE	GENMASK_ULL(63, 60)

enum bnxt_doorbell_type {
	BNXT_RING_SQ,
	BNXT_RING_RQ,
	BNXT_RING_SRQ,
	BNXT_RING_SRQ_ARM,
	BNXT_RING_CQ,
	BNXT_RING_ARM_SOLICITED,
	BNXT_RING_ARM,
	BNXT_RING_CUT_OFF_SEEN = 9,
};

#endif
