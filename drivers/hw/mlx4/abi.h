/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The vendor's parts of libmlx4's commands, in host byte order. */
#ifndef SRN_MLX4_ABI_H
#define SRN_MLX4_ABI_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>

#define MLX4_ABI_VERSION	4

struct mlx4_open_reply {
	u32 flags;
	u32 table_size;
	u16 blueflame_size;
	u16 blueflames_per_page;
	u32 cqe_size;
};

static_assert(sizeof(struct mlx4_open_reply) == 16);

#define MLX4_QUERY_HAS_CLOCK	BIT(0)

struct mlx4_query_device_reply {
	u32 comp_mask;
	u32 length;
	u64 clock_offset;
	u8 offloads[32];	/* inline receives, RSS and TSO, of which none is offered */
};

/* The request of create_cq and create_srq. The request of resize_cq has only @ring. */
struct mlx4_queue_request {
	u64 ring;
	u64 dbrec;
};

struct mlx4_create_qp_request {
	u64 ring;
	u64 dbrec;
	u8 send_entries_shift;
	u8 send_stride_shift;
	u8 no_prefetch;
	u8 reserved;
	u32 inline_recv_size;
};

static_assert(offsetof(struct mlx4_create_qp_request, inline_recv_size) == 20);

#endif
