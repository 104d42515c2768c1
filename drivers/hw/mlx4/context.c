// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opening the device, and its doorbell page. */
#include "cqe.h"
#include "mlx4.h"

#define MLX4_UAR_SEND		0x14	/* the QP's number, above a zero byte */
#define MLX4_UAR_ARM		0x20	/* the command and the CQ's number, then the index */
#define MLX4_ARM_SOLICITED	BIT(24)
#define MLX4_PAGE_CLOCK		3

/* Without BlueFlame, each doorbell is a single store. */
int srn_mlx4_open(struct srn_call *call)
{
	struct mlx4_open_reply reply = {
		.table_size = MLX4_TABLE_SIZE,
		.cqe_size = sizeof(struct mlx4_cqe),
	};

	return srn_call_reply(call, &reply, sizeof(reply));
}

/* The provider does not initialise its reply buffer, so all of the reply is written. */
int srn_mlx4_query_device(struct srn_call *call)
{
	struct mlx4_query_device_reply reply = {
		.comp_mask = call->caps->features & SRN_FEATURE_TIMESTAMPS ?
			     MLX4_QUERY_HAS_CLOCK : 0,
		.length = min(sizeof(reply), call->udata->outlen),
	};

	return srn_call_reply(call, &reply, sizeof(reply));
}

int srn_mlx4_mmap(struct srn_call *call, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff == MLX4_PAGE_CLOCK)
		return srn_map_clock(call, vma);
	return vma->vm_pgoff ? srn_map_nothing(call, vma) :
			       srn_map_doorbell(call, vma);
}

int srn_mlx4_doorbell(struct srn_context *context, const struct srn_store *store,
		      struct srn_error_info *errinfo)
{
	__be32 words[2];
	u32 first;

	memcpy(words, store->bytes, sizeof(words));
	first = be32_to_cpu(words[0]);
	if (store->offset == MLX4_UAR_SEND)
		return srn_ring_qp(context, first >> 8, 0, errinfo);
	if (store->offset == MLX4_UAR_ARM && store->width == sizeof(words))
		return srn_ring_arm(context, first & CX_INDEX_MASK,
				    first & MLX4_ARM_SOLICITED,
				    be32_to_cpu(words[1]), errinfo);
	return srn_ring_nothing(errinfo);
}
