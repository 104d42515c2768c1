/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The completion queue entry. All of it is big-endian. */
#ifndef SRN_MLX5_CQE_H
#define SRN_MLX5_CQE_H

#include <softrnic/work.h>

enum mlx5_cqe_opcode {
	MLX5_CQE_SEND,
	MLX5_CQE_RECV_WRITE_IMM,
	MLX5_CQE_RECV,
	MLX5_CQE_RECV_IMM,
	MLX5_CQE_RECV_INV,
	MLX5_CQE_RESIZE,
	MLX5_CQE_SIGNATURE_ERROR = 12,
	MLX5_CQE_SEND_ERROR,
	MLX5_CQE_RECV_ERROR,
};

#define MLX5_CQE_OPCODE_SHIFT	4
#define MLX5_CQE_SCATTER_64	0x8	/* the data is in the first half of a slot of 128 bytes */
#define MLX5_CQE_SCATTER_32	0x4	/* the data replaces the first half of the CQE */
#define MLX5_CQE_SOLICITED	0x2
#define MLX5_CQE_OWNER		0x1

#define MLX5_SCATTERED_IN_CQE	32

struct mlx5_cqe {
	u8 reserved0[24];
	__be32 source;		/* header flags, header type and QP number */
	u8 reserved1;
	u8 has_vlan;
	__be16 vlan;
	__be32 user_index;
	__be32 immediate;	/* or the invalidated key */
	u8 reserved2[4];
	__be32 length;
	union {
		__be64 timestamp;
		struct {
			u8 reserved3[6];
			u8 vendor_syndrome;
			u8 syndrome;
		};
	};
	__be32 opcode_and_qpn;
	__be16 wqe_counter;
	u8 signature;
	u8 op_own;
};

static_assert(offsetof(struct mlx5_cqe, user_index) == 32);
static_assert(offsetof(struct mlx5_cqe, syndrome) == 55);
static_assert(sizeof(struct mlx5_cqe) == 64);

/* Both fill in everything but the owner bit. */
void srn_mlx5_build_signature_cqe(struct mlx5_cqe *cqe, const struct srn_completion *wc);
void srn_mlx5_build_cqe(struct mlx5_cqe *cqe, const struct srn_completion *wc,
			u32 user_index);

#endif
