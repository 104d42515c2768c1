/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The work queue entries that libmlx5 and UCX write. All are big-endian. */
#ifndef SRN_MLX5_WQE_H
#define SRN_MLX5_WQE_H

#include "../connectx/wqe.h"

#define MLX5_BLOCK		64	/* send WQE sizes are multiples of this */
#define MLX5_MAX_UNITS		64
#define MLX5_MAX_SEND_WQE	(MLX5_MAX_UNITS * CX_UNIT)

/* The opcodes that earlier generations lack. */
enum mlx5_opcode {
	MLX5_OP_MASKED_COMPARE_SWAP	= 0x14,
	MLX5_OP_MASKED_FETCH_ADD	= 0x15,
	MLX5_OP_SET_PSV			= 0x20,
	MLX5_OP_DUMP			= 0x23,
	MLX5_OP_UMR			= 0x25,
};

#define MLX5_CONTROL_SOLICITED	0x02
#define MLX5_CONTROL_SIGNALED	0x08
#define MLX5_CONTROL_FENCE	0x80

struct mlx5_control {
	u8 modifier;
	u8 index[2];
	u8 opcode;
	u8 qpn[3];
	u8 units;		/* in the low six bits, except for the largest size */
	u8 signature;
	u8 reserved[2];
	u8 flags;
	__be32 immediate;	/* or a key */
};

static_assert(sizeof(struct mlx5_control) == CX_UNIT);

static inline u32 srn_mlx5_wqe_size(const struct mlx5_control *control)
{
	if (control->units == MLX5_MAX_UNITS)
		return MLX5_MAX_SEND_WQE;
	return control->units % MLX5_MAX_UNITS * CX_UNIT;
}

/*
 * Parses a private, 8-byte aligned copy of a send WQE. The copy holds the
 * control segment and as many bytes as that segment declares. An invalid WQE
 * gets the opcode SRN_OP_MALFORMED, and @errinfo says why.
 */
void srn_mlx5_read_send(const void *wqe, enum ib_qp_type type,
			struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo);

#endif
