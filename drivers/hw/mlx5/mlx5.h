/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the mlx5 back end share. */
#ifndef SRN_MLX5_MLX5_H
#define SRN_MLX5_MLX5_H

#include <softrnic/backend.h>

#include "abi.h"

#define MLX5_INDEX_MASK 0xffffff	/* CQ indices, queue numbers, user indices */
#define MLX5_MAX_RING SZ_32K		/* the rings' counters have 16 bits */

#define MLX5_ODP_SRQ_RECEIVE \
	(SRN_FEATURE_ODP_RC_SRQ | SRN_FEATURE_ODP_UD_SRQ | SRN_FEATURE_ODP_XRC_SRQ)

struct mlx5_context {
	/* Version 1 names a CQE's queue by user index, version 0 by number. */
	u8 cqe_version;
	/* The first half of a doorbell that comes as two 4-byte stores. */
	u32 arm_word;
};

static inline struct mlx5_context *to_mlx5_context(struct srn_context *context)
{
	return (struct mlx5_context *)context->private;
}

/* The user index that CQEs carry, or @number for a library that uses none. */
static inline u32 srn_mlx5_cqe_name(const struct srn_call *call, u32 user_index,
				    u32 number)
{
	if (!to_mlx5_context(call->context)->cqe_version)
		return number;
	return user_index & MLX5_INDEX_MASK;
}

/* A ring and its doorbell record, in which the library keeps its indices. */
struct mlx5_queue {
	struct srn_buffer ring;
	struct srn_buffer record;
};

enum mlx5_record_word {
	MLX5_RECORD_RECV = 0,
	MLX5_RECORD_CQ_CONSUMED = 0,
	MLX5_RECORD_SEND = 1,
};

static inline __be32 *srn_mlx5_record(const struct mlx5_queue *queue,
				      enum mlx5_record_word word)
{
	return srn_buffer_at(&queue->record, word * sizeof(__be32));
}

/* queue.c */
int srn_mlx5_queue_pin(struct mlx5_queue *queue, struct srn_call *call,
		       u64 ring, u64 size, u64 record);
void srn_mlx5_queue_unpin(struct mlx5_queue *queue);
/*
 * How far the record is ahead of @taken. Returns -EAGAIN for not at all, and
 * -EINVAL for more than the ring's @entries.
 */
int srn_mlx5_queue_posted(const struct mlx5_queue *queue,
			  enum mlx5_record_word word, u16 taken, u32 entries,
			  struct srn_cause *cause);
int srn_mlx5_check_ring_size(struct srn_call *call, const char *what,
			     u32 entries, u32 limit);
int srn_mlx5_check_flags(struct srn_call *call, u32 flags, u32 offered);
int srn_mlx5_reply_number(struct srn_call *call, u32 number);

/* context.c */
int srn_mlx5_open(struct srn_call *call);
int srn_mlx5_query_context(struct srn_context *context,
			   struct uverbs_attr_bundle *attrs);
int srn_mlx5_mmap(struct srn_call *call, struct vm_area_struct *vma);
int srn_mlx5_query_device(struct srn_call *call);
int srn_mlx5_create_ah(struct srn_call *call, const struct srn_address *address);

/* firmware.c */
int srn_mlx5_check_caps(const struct srn_caps *caps, struct srn_cause *cause);
int srn_mlx5_negotiate(struct srn_firmware *firmware, struct srn_cause *cause);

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
		      struct srn_cause *cause);

/* cq.c, qp.c and srq.c */
struct srn_cq_ring *srn_mlx5_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr);
struct srn_wq *srn_mlx5_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr);
struct srn_srq_ring *srn_mlx5_create_srq(struct srn_call *call, u32 srqn,
					 struct ib_srq_init_attr *attr);
/* What tells the library whose completion it is. */
u32 srn_mlx5_qp_name(struct srn_wq *wq, struct srn_srq_ring *srq);
u32 srn_mlx5_srq_name(struct srn_srq_ring *ring);

#endif
