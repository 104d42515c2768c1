// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The registers of a UAR. Each takes two big-endian words, in one store or in two.
 * With BlueFlame, a program goes on to copy the rest of its WQE to a send register.
 * The ring has the same WQE, so that copy is ignored.
 */
#include "mlx5.h"

#define MLX5_UAR_ARM		0x20	/* the command and the index, then the CQ's number */
#define MLX5_UAR_SEND		0x800	/* a WQE's first two words; the second has the QPN */
#define MLX5_SEND_REGISTER_SIZE	0x100
#define MLX5_ARM_SOLICITED	BIT(24)

static int store_word(struct srn_context *context, u32 offset, u32 word,
		      u32 arm_word, struct srn_error_info *errinfo)
{
	if (offset == MLX5_UAR_ARM + 4)
		return srn_ring_arm(context, word & CX_INDEX_MASK,
				    arm_word & MLX5_ARM_SOLICITED,
				    arm_word & CX_INDEX_MASK, errinfo);
	if (offset >= MLX5_UAR_SEND && offset % MLX5_SEND_REGISTER_SIZE == 4)
		return srn_ring_qp(context, word >> 8, 0, errinfo);

	if (offset == MLX5_UAR_ARM)
		WRITE_ONCE(to_mlx5_context(context)->arm_word, word);
	else if (offset < MLX5_UAR_SEND)
		return srn_ring_nothing(errinfo);
	return 0;
}

int srn_mlx5_doorbell(struct srn_context *context, const struct srn_store *store,
		      struct srn_error_info *errinfo)
{
	__be32 words[2];

	memcpy(words, store->bytes, sizeof(words));
	if (store->width >= sizeof(words))
		return store_word(context, store->offset + 4, be32_to_cpu(words[1]),
				  be32_to_cpu(words[0]), errinfo);
	return store_word(context, store->offset, be32_to_cpu(words[0]),
			  READ_ONCE(to_mlx5_context(context)->arm_word), errinfo);
}
