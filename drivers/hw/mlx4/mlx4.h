/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the mlx4 back end share. */
#ifndef SRN_MLX4_MLX4_H
#define SRN_MLX4_MLX4_H

#include "../connectx/queue.h"
#include "abi.h"

/* The provider looks up QPs and XRC SRQs by their number modulo this size. */
#define MLX4_TABLE_SIZE		SZ_512K
#define MLX4_XRC_TARGET		BIT(23)

/* context.c */
int srn_mlx4_open(struct srn_call *call);
int srn_mlx4_mmap(struct srn_call *call, struct vm_area_struct *vma);
int srn_mlx4_doorbell(struct srn_context *context, const struct srn_store *store,
		      struct srn_error_info *errinfo);
int srn_mlx4_query_device(struct srn_call *call);

/* cq.c and qp.c */
struct srn_cq_ring *srn_mlx4_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr);
struct srn_wq *srn_mlx4_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr);
struct srn_srq_ring *srn_mlx4_create_srq(struct srn_call *call, u32 srqn,
					 struct ib_srq_init_attr *attr);

/* counters.c */
extern const struct srn_named_counter srn_mlx4_counters[];

#endif
