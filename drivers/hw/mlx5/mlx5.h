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
	struct xarray uars;	/* by index; only the presence of an entry matters */

	bool devx;		/* the application has asked for DEVX */
	struct xarray umems;	/* of struct srn_umem, by id */
	atomic_t psvs;		/* handed out so far */
	/*
	 * Guards the lists of subscriptions, with bottom halves off. The lock of an
	 * event channel nests inside it.
	 */
	spinlock_t subscriptions_lock;
	struct list_head port_subscriptions;
	struct ib_event_handler port_handler;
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

/* Stores @entry in one of a context's tables, under a number from 1 to @limit. */
static inline int srn_mlx5_alloc_number(struct srn_call *call, struct xarray *table,
					const char *noun, u32 limit, void *entry, u32 *number)
{
	int err = xa_alloc(table, number, entry, XA_LIMIT(1, limit), GFP_KERNEL);

	if (err == -EBUSY)
		return srn_set_error(&call->errinfo, -ENOMEM, SRN_REASON_LIMIT_EXCEEDED,
				     "the context's %u %s are all in use", limit, noun);
	return err ? srn_no_memory(&call->errinfo) : 0;
}

/* context.c */
int srn_mlx5_open(struct srn_call *call);
void srn_mlx5_close(struct srn_context *context);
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
int srn_mlx5_modify_qp(struct srn_call *call, u32 qpn, u32 *options);

/* ioctl.c */
extern const struct uapi_definition srn_mlx5_ioctls[];
/* Begins a call for a method of the vendor's, which need not have an object. */
int srn_mlx5_begin_method(struct srn_call *call, struct uverbs_attr_bundle *attrs);

/* dm.c */
extern const struct uapi_definition srn_mlx5_dm_ioctls[];
int srn_mlx5_alloc_dm(struct srn_call *call, struct uverbs_attr_bundle *attrs,
		      u16 number);

/* doorbell.c */
int srn_mlx5_doorbell(struct srn_context *context, const struct srn_store *store,
		      struct srn_error_info *errinfo);

/* cq.c and srq.c */
struct cx_cq *srn_mlx5_alloc_cq(struct srn_call *call, u32 capacity, u32 slot_size);
/* Returns the bytes of a message that a slot of @cq can hold, up to @wanted. */
u8 srn_mlx5_max_scattered(struct srn_cq *cq, u32 wanted);
struct srn_cq_ring *srn_mlx5_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr);
struct srn_srq_ring *srn_mlx5_create_srq(struct srn_call *call, u32 srqn,
					 struct ib_srq_init_attr *attr);
/* Returns the value that identifies an SRQ to the provider in a CQE. */
u32 srn_mlx5_srq_name(struct srn_srq_ring *ring);

/* counters.c */
extern const struct srn_named_counter srn_mlx5_counters[];

#endif
