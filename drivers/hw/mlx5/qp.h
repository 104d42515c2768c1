/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A QP's rings: one buffer, with the receive queue before the send queue. */
#ifndef SRN_MLX5_QP_H
#define SRN_MLX5_QP_H

#include "mlx5.h"

struct mlx5_qp {
	struct srn_wq wq;
	struct cx_queue queue;
	enum ib_qp_type type;
	u32 name;
	bool named_by_srq;
	bool stale_record;	/* no doorbell has rung since the last reset */

	u32 send_offset;
	u32 send_blocks;
	u16 send_taken;		/* in blocks */
	u16 peeked_blocks;
	u32 send_count;		/* in WQEs */

	struct cx_rq rq;
};

static inline struct mlx5_qp *to_mlx5_qp(struct srn_wq *wq)
{
	return container_of(wq, struct mlx5_qp, wq);
}

static inline u32 srn_mlx5_qp_size(const struct mlx5_qp *qp)
{
	return qp->send_offset + qp->wq.send_ring_bytes;
}

/* Lays the rings out as @request says, without pinning them, and updates the sizes in @cap. */
struct mlx5_qp *srn_mlx5_alloc_qp(struct srn_call *call, enum ib_qp_type type,
				  const struct mlx5_create_qp_request *request,
				  struct ib_qp_cap *cap);
int srn_mlx5_driver_qp(struct srn_call *call, struct srn_qp_init *init);
struct srn_wq *srn_mlx5_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr);
/* Returns the value that identifies a QP to the provider in a CQE. */
u32 srn_mlx5_qp_name(struct srn_wq *wq, struct srn_srq_ring *srq);

#endif
