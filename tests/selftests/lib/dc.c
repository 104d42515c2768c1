// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "devx.h"

static void create_dc_qp(struct end *end, struct ibv_qp_init_attr_ex *attr,
			 enum mlx5dv_dc_type type)
{
	struct mlx5dv_qp_init_attr vendor = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC,
		.dc_init_attr = { .dc_type = type, .dct_access_key = DC_KEY },
	};

	attr->qp_type = IBV_QPT_DRIVER;
	end->cfg.type = IBV_QPT_DRIVER;
	end->qp = MUST(mlx5dv_create_qp(end->node->ctx, attr, &vendor));
}

static void move_dc_qp(struct end *end, enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr;

	end_transition(end, IBV_QPS_INIT, &attr);
	attr.qp_state = state;
	attr.ah_attr = path_between(end->node, end->node);
	CHECK_OK(ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | mask));
}

void dc_open_target(struct end *end, struct node *node, const struct config *cfg)
{
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = cfg->depth, .max_sge = cfg->sges } };
	struct ibv_qp_init_attr_ex attr;

	need_devx();
	end_prepare(end, node, cfg);
	end->cfg.srq = MUST(ibv_create_srq(end->pd, &srq));
	attr = end_qp_attr(end);
	attr.cap = (struct ibv_qp_cap){};
	create_dc_qp(end, &attr, MLX5DV_DCTYPE_DCT);
	move_dc_qp(end, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	move_dc_qp(end, IBV_QPS_RTR, IBV_QP_PATH_MTU | IBV_QP_AV | IBV_QP_MIN_RNR_TIMER);
}

void dc_start(struct end *initiator)
{
	move_dc_qp(initiator, IBV_QPS_RESET, 0);
	move_dc_qp(initiator, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT);
	move_dc_qp(initiator, IBV_QPS_RTR, IBV_QP_PATH_MTU);
	move_dc_qp(initiator, IBV_QPS_RTS, IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
					   IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_SQ_PSN);
}

void dc_open_initiator(struct end *end, struct node *node, const struct config *cfg)
{
	struct ibv_qp_init_attr_ex attr;

	need_devx();
	end_prepare(end, node, cfg);
	end->cfg.wr_api = true;
	end->dc_key = DC_KEY;
	attr = end_qp_attr(end);
	attr.cap.max_recv_wr = 0;
	attr.cap.max_recv_sge = 0;
	create_dc_qp(end, &attr, MLX5DV_DCTYPE_DCI);
	dc_start(end);
}

/* libmlx5 copies the address into each WQE, so the handle may go while requests wait. */
void dc_aim(struct end *initiator, struct end *target)
{
	struct ibv_ah_attr path = path_between(initiator->node, target->node);
	bool same_node = initiator->peer && initiator->peer->node == target->node;

	initiator->peer = target;
	if (same_node)
		return;
	if (initiator->ah)
		CHECK_OK(ibv_destroy_ah(initiator->ah));
	initiator->ah = MUST(create_ah(initiator, &path));
}
