/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the mlx5 back end share. */
#ifndef SRN_MLX5_MLX5_H
#define SRN_MLX5_MLX5_H

#include "../connectx/queue.h"
#include "abi.h"

#define MLX5_ODP_SRQ_RECEIVE \
	(SRN_FEATURE_ODP_RC_SRQ | SRN_FEATURE_ODP_UD_SRQ | SRN_FEATURE_ODP_XRC_SRQ)

struct mlx5_context {
	/* A CQE of version 1 identifies its queue by user index, and of version 0 by number. */
	u8 cqe_version;
	/* The first word of an arming doorbell that comes as two 4-byte stores. */
	u32 arm_word;
};

static inline struct mlx5_context *to_mlx5_context(struct srn_context *context)
{
	return (struct mlx5_context *)context->private;
}

/* Returns the user index that CQEs carry, or @number if the provider uses no user index. */
static inline u32 srn_mlx5_cqe_name(const struct srn_call *call, u32 user_index,
				    u32 number)
{
	if (!to_mlx5_context(call->context)->cqe_version)
		return number;
	return user_index & CX_INDEX_MASK;
}

/* context.c */
int srn_mlx5_open(struct srn_call *call);
int srn_mlx5_query_context(struct srn_context *context,
			   struct uverbs_attr_bundle *attrs);
int srn_mlx5_mmap(struct srn_call *call, struct vm_area_struct *vma);
int srn_mlx5_query_device(struct srn_call *call);
int srn_mlx5_create_ah(struct srn_call *call, const struct srn_address *address,
		       u32 number);

/* firmware.c */
int srn_mlx5_negotiate(struct srn_firmware *firmware, struct srn_error_info *errinfo);

/* ece.c */
u32 srn_mlx5_ece_offer(const struct srn_caps *caps);
int srn_mlx5_modify_qp(struct srn_call *call, u32 *options);

/* ioctl.c */
extern const struct uapi_definition srn_mlx5_ioctls[];

/* dm.c */
extern const struct uapi_definition srn_mlx5_dm_ioctls[];
int srn_mlx5_alloc_dm(struct srn_call *call, struct uverbs_attr_bundle *attrs,
		      u16 number);

/* doorbell.c */
int srn_mlx5_doorbell(struct srn_context *context, const struct srn_store *store,
		      struct srn_error_info *errinfo);

/* cq.c, qp.c and srq.c */
struct srn_cq_ring *srn_mlx5_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr);
struct srn_wq *srn_mlx5_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr);
struct srn_srq_ring *srn_mlx5_create_srq(struct srn_call *call, u32 srqn,
					 struct ib_srq_init_attr *attr);
/* These functions return the value that identifies a queue to the provider in a CQE. */
u32 srn_mlx5_qp_name(struct srn_wq *wq, struct srn_srq_ring *srq);
u32 srn_mlx5_srq_name(struct srn_srq_ring *ring);

#endif
