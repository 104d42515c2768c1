// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The command that creates a shared receive queue. */
#include "../connectx/srq.h"
#include "mlx5.h"

u32 srn_mlx5_srq_name(struct srn_srq_ring *ring)
{
	return to_cx_srq(ring)->name;
}

struct srn_srq_ring *srn_mlx5_create_srq(struct srn_call *call, u32 srqn,
					 struct ib_srq_init_attr *attr)
{
	struct mlx5_create_srq_request request;
	int err;

	err = srn_call_request(call, &request, sizeof(request)) ?:
	      srn_check_flags(call, request.flags, MLX5_SRQ_SIGNATURE);
	if (err)
		return ERR_PTR(err);
	return cx_srq_create(call, request.ring, request.dbrec, srqn,
			     srn_mlx5_cqe_name(call, request.user_index, srqn),
			     &attr->attr);
}
