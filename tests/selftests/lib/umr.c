// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Indirect keys that a QP configures, through the direct verbs. */
#include "devx.h"

void connect_configuring(struct end *a, struct end *b)
{
	struct mlx5dv_qp_init_attr vendor = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_SEND_OPS_FLAGS,
		.send_ops_flags = MLX5DV_QP_EX_WITH_MKEY_CONFIGURE,
	};
	struct ibv_qp_init_attr_ex attr;

	need_devx();
	end_prepare(a, &near, CONFIG(.wr_api = true, .inline_size = 256));
	attr = end_qp_attr(a);
	a->qp = MUST(mlx5dv_create_qp(near.ctx, &attr, &vendor));
	end_open(b, &far, CONFIG());
	connect_ends(a, b);
}

struct mlx5dv_qp_ex *begin_configuring(struct end *end, struct mlx5dv_mkey *key, int setters)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(end->qp);
	struct mlx5dv_qp_ex *vendor = mlx5dv_qp_ex_from_ibv_qp_ex(qp);

	ibv_wr_start(qp);
	qp->wr_id = 0;
	qp->wr_flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE;
	mlx5dv_wr_mkey_configure(vendor, key, setters + 1, &(struct mlx5dv_mkey_conf_attr){});
	mlx5dv_wr_set_mkey_access_flags(vendor, FULL_ACCESS);
	return vendor;
}

void finish_configuring(struct end *end)
{
	struct ibv_wc wc;

	CHECK_OK(ibv_wr_complete(ibv_qp_to_qp_ex(end->qp)));
	wc = next_wc(end->send_cq);
	check_wc(&wc, end, 0, IBV_WC_SUCCESS);
}

struct mlx5dv_mkey *create_key(const struct end *end, u32 flags)
{
	return MUST(mlx5dv_create_mkey(&(struct mlx5dv_mkey_init_attr){
		end->pd, MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT | flags, 8,
	}));
}

struct mlx5dv_mkey *sign_blocks(struct end *end, u32 len, const struct mlx5dv_sig_block_attr *attr)
{
	struct mlx5dv_mkey *key = create_key(end, MLX5DV_MKEY_INIT_ATTR_FLAGS_BLOCK_SIGNATURE);
	struct mlx5dv_qp_ex *qp = begin_configuring(end, key, 2);
	struct ibv_sge memory = sge_at(end, 0, len);

	mlx5dv_wr_set_mkey_layout_list(qp, 1, &memory);
	mlx5dv_wr_set_mkey_sig_block(qp, attr);
	finish_configuring(end);
	return key;
}

void run_through_key(struct end *end, enum ibv_wr_opcode op, u32 key, u32 len)
{
	struct work work;

	work_init(&work, end, op, 1, 0, len);
	work.sge[0] = (struct ibv_sge){ 0, len, key };
	work_post(&work);
	expect_done(end, op, 1, len);
}
