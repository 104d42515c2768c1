// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Enhanced connection establishment: the option word in create and modify QP. */
#include "mlx5.h"

u32 srn_mlx5_ece_offer(const struct srn_caps *caps)
{
	if (!(caps->features & SRN_FEATURE_ECE))
		return 0;
	return MLX5_ECE_VERSION_1 | srn_caps_options(caps);
}

/* Two ends agree on the lower of their versions, and on the options that both offer. */
static u32 agree(u32 own, u32 peer)
{
	return min(own & MLX5_ECE_VERSION_MASK, peer & MLX5_ECE_VERSION_MASK) |
	       (own & peer & ~MLX5_ECE_VERSION_MASK);
}

/* The provider takes a DC target's number from the reply to the move to RTR. */
int srn_mlx5_modify_qp(struct srn_call *call, u32 qpn, u32 *options)
{
	struct mlx5_modify_qp_reply reply = { .length = sizeof(reply), .dctn = qpn };
	struct mlx5_modify_qp_request request;
	int err;

	err = srn_call_request(call, &request, sizeof(request)) ?:
	      srn_check_flags(call, request.comp_mask, 0);
	if (err)
		return err;

	/*
	 * The provider passes the peer's options only once, with whichever
	 * transition is next.
	 */
	if (request.ece_options) {
		reply.ece_options = agree(srn_mlx5_ece_offer(call->caps), request.ece_options);
		*options = reply.ece_options & ~MLX5_ECE_VERSION_MASK;
	}
	return srn_call_reply(call, &reply, sizeof(reply));
}
