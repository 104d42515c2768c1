/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The send WQE that libmlx4 writes. All of it is big-endian. */
#ifndef SRN_MLX4_WQE_H
#define SRN_MLX4_WQE_H

#include "../connectx/wqe.h"

#define MLX4_MIN_SEND_WQE	64
#define MLX4_MAX_SEND_WQE	1024

#define MLX4_OP_BIND_MW		0x18
#define MLX4_OP_LOCAL_INV	0x1b

#define MLX4_CONTROL_OWNER	0x80
#define MLX4_CONTROL_OPCODE	0x1f
#define MLX4_CONTROL_FENCE	0x40
#define MLX4_CONTROL_UNITS	0x3f
#define MLX4_CONTROL_SIGNALED	0x0c
#define MLX4_CONTROL_SOLICITED	0x02

struct mlx4_control {
	u8 owner;
	u8 reserved0[2];
	u8 opcode;
	u8 reserved1[3];
	u8 fence_and_units;
	__be32 srqn_and_flags;
	__be32 immediate;	/* or a key */
};

static_assert(sizeof(struct mlx4_control) == CX_UNIT);

/* For a WQE of 64 units, the provider's count overflows the field into the fence bit. */
static inline u32 srn_mlx4_wqe_size(const struct mlx4_control *control, u32 stride)
{
	u32 size = (control->fence_and_units & MLX4_CONTROL_UNITS) * CX_UNIT;

	return !size && stride == MLX4_MAX_SEND_WQE ? stride : size;
}

/*
 * Parses a private, 8-byte aligned copy of a send WQE. The copy holds the
 * control segment and as many bytes as that segment declares, up to @stride. An
 * invalid WQE gets the opcode SRN_OP_MALFORMED, and @errinfo says why.
 */
void srn_mlx4_read_send(const void *wqe, u32 stride, enum ib_qp_type type,
			struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo);

#endif
