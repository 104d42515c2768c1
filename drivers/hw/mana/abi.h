/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The vendor's parts of libmana's commands, in host byte order. */
#ifndef SRN_MANA_ABI_H
#define SRN_MANA_ABI_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>

#define MANA_ABI_VERSION	1
/* Older kernels have no name for this driver id, and no kernel checks the id's range. */
#define MANA_DRIVER_ID		20
#define MANA_RDMA_CQ		BIT(0)

struct mana_create_cq_request {
	u64 ring;
	u16 flags;
	u8 reserved[6];
};

struct mana_create_cq_reply {
	u32 cqn;
	u32 reserved;
};

enum mana_ring_kind {
	MANA_SENDS,
	MANA_RESPONSES,		/* internal to the card; the back end does not use it */
	MANA_READS,		/* the scatter lists of READs */
	MANA_RECEIVES,
	MANA_RINGS
};

struct mana_create_qp_request {
	u64 rings[MANA_RINGS];
	u32 sizes[MANA_RINGS];
};

static_assert(sizeof(struct mana_create_qp_request) == 48);

#endif
