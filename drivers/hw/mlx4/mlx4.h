/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The vendor's parts of libmlx4's commands, and what this back end's files share. */
#ifndef SRN_MLX4_MLX4_H
#define SRN_MLX4_MLX4_H

#include "../connectx/queue.h"

#define MLX4_ABI_VERSION	4
/* The library finds QPs and XRC SRQs by their number modulo this. */
#define MLX4_TABLE_SIZE		SZ_512K
#define MLX4_XRC_TARGET		BIT(23)

struct mlx4_open_reply {
	u32 flags;
	u32 table_size;
	u16 blueflame_size;
	u16 blueflames_per_page;
	u32 cqe_size;
};

static_assert(sizeof(struct mlx4_open_reply) == 16);

struct mlx4_query_device_reply {
	u32 comp_mask;
	u32 length;
	/* The clock page, inline receives, RSS and TSO: none is offered. */
	u8 offloads[40];
};

/* For create_cq and create_srq; resize_cq has only the ring. */
struct mlx4_queue_request {
	u64 ring;
	u64 record;
};

struct mlx4_create_qp_request {
	u64 ring;
	u64 record;
	u8 send_entries_shift;
	u8 send_stride_shift;
	u8 no_prefetch;
	u8 reserved;
	u32 inline_recv_size;
};

static_assert(offsetof(struct mlx4_create_qp_request, inline_recv_size) == 20);

/* context.c */
int srn_mlx4_open(struct srn_call *call);
int srn_mlx4_mmap(struct srn_call *call, struct vm_area_struct *vma);
int srn_mlx4_doorbell(struct srn_context *context, const struct srn_store *store,
		      struct srn_cause *cause);
int srn_mlx4_query_device(struct srn_call *call);

/* cq.c and qp.c */
struct srn_cq_ring *srn_mlx4_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr);
struct srn_wq *srn_mlx4_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr);
struct srn_srq_ring *srn_mlx4_create_srq(struct srn_call *call, u32 srqn,
					 struct ib_srq_init_attr *attr);

#endif
