/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The completion queue entry. All of it is big-endian. */
#ifndef SRN_MLX4_CQE_H
#define SRN_MLX4_CQE_H

#include <softrnic/work.h>

enum mlx4_cqe_opcode {
	/* The CQE of a send repeats the WQE's opcode instead. */
	MLX4_CQE_RECV_WRITE_IMM,
	MLX4_CQE_RECV,
	MLX4_CQE_RECV_IMM,
	MLX4_CQE_RECV_INV,
	MLX4_CQE_RESIZE = 0x16,
	MLX4_CQE_ERROR = 0x1e,
};

#define MLX4_CQE_OWNER		0x80
#define MLX4_CQE_IS_SEND	0x40

struct mlx4_cqe {
	__be32 qpn;
	__be32 immediate;	/* or the invalidated key */
	__be32 source;		/* the source QPN, or the SRQ number for an XRC target */
	__be32 timestamp_high;	/* bits 47 to 16 */
	u8 reserved0[4];
	__be32 length;
	__be16 wqe_index;
	u8 vendor_syndrome;
	u8 syndrome;
	u8 reserved1;
	u8 timestamp_low[2];
	u8 opcode;
};

static_assert(offsetof(struct mlx4_cqe, wqe_index) == 24);
static_assert(sizeof(struct mlx4_cqe) == 32);

/* Fills in all but the owner bit. @xrc_srqn is 0 unless the QP is an XRC target. */
void srn_mlx4_build_cqe(struct mlx4_cqe *cqe, const struct srn_completion *wc,
			u32 xrc_srqn);

#endif
