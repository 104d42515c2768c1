// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sys/mman.h>

#include "devx.h"

/* What is where in an end's umem. */
#define PART (4 * KIB)

enum { SEND_RING, CQ_RING = PART, RMP_RING = 2 * PART, QP_RECORD = 3 * PART,
	CQ_RECORD = QP_RECORD + 64, RMP_RECORD = CQ_RECORD + 64, UMEM_SIZE = 4 * PART };

#define CONTEXT_SIZE	272
#define NO_RQ		3
#define KLM		2

void need_devx(void)
{
	need_mlx5();
	need_one_machine("DEVX");
}

void put_field(struct mailbox *mailbox, struct field field, u64 value)
{
	for (int bit = field.bit + field.width - 1; bit >= field.bit; bit--, value >>= 1) {
		mailbox->bytes[bit / 8] &= ~(0x80 >> bit % 8);
		mailbox->bytes[bit / 8] |= (value & 1) << (7 - bit % 8);
	}
}

u64 get_field(const struct mailbox *mailbox, struct field field)
{
	u64 value = 0;

	for (int bit = field.bit; bit < field.bit + field.width; bit++)
		value = value << 1 | !!(mailbox->bytes[bit / 8] & 0x80 >> bit % 8);
	return value;
}

u32 pd_number(struct ibv_pd *pd)
{
	struct mlx5dv_pd out;

	CHECK_OK(mlx5dv_init_obj(&(struct mlx5dv_obj){ .pd = { pd, &out } }, MLX5DV_OBJ_PD));
	return out.pdn;
}

struct mlx5_wqe_av address_vector(const struct end *from, const struct end *to)
{
	struct ibv_ah_attr path = path_between(from->node, to->node);
	struct ibv_ah *ah = MUST(ibv_create_ah(from->pd, &path));
	struct mlx5_wqe_av av;
	struct mlx5dv_ah out;

	CHECK_OK(mlx5dv_init_obj(&(struct mlx5dv_obj){ .ah = { ah, &out } }, MLX5DV_OBJ_AH));
	av = *out.av;
	CHECK_OK(ibv_destroy_ah(ah));
	return av;
}

struct mlx5_wqe_av dc_address_vector(const struct end *from, const struct end *target)
{
	struct mlx5_wqe_av av = address_vector(from, target);

	av.key.dc_key = htobe64(DC_KEY);
	av.dqp_dct = htobe32(MLX5_EXTENDED_UD_AV | target->qp->qp_num);
	return av;
}

struct mailbox devx_command(enum devx_opcode opcode, u32 number)
{
	struct mailbox mailbox = { .size = CONTEXT_SIZE };

	put_field(&mailbox, F_OPCODE, opcode);
	put_field(&mailbox, F_NUMBER, number);
	return mailbox;
}

struct mailbox devx_cq_command(const struct devx_end *devx)
{
	struct mailbox in = devx_command(CREATE_DEVX_CQ, 0);
	u32 eqn;

	CHECK_OK(mlx5dv_devx_query_eqn(devx->end.node->ctx, 0, &eqn));
	put_field(&in, FIELD(0xa0, 32), devx->umem->umem_id);	/* dbr_umem_id */
	put_field(&in, F_CQ_LOG_SIZE, DEVX_LOG_DEPTH);
	put_field(&in, F_CQ_UAR, devx->uar->page_id);
	put_field(&in, FIELD(0x120, 32), eqn);
	put_field(&in, FIELD(0x240, 64), CQ_RECORD);
	put_field(&in, F_CQ_OFFSET, CQ_RING);
	put_field(&in, F_CQ_UMEM, devx->umem->umem_id);
	return in;
}

struct mailbox devx_qp_command(const struct devx_end *devx, enum devx_service service)
{
	struct mailbox in = devx_command(CREATE_DEVX_QP, 0);

	put_field(&in, F_QP_SERVICE, service);
	put_field(&in, F_QP_PD, devx->pdn);
	put_field(&in, FIELD(0x111, 4), DEVX_LOG_DEPTH);	/* log_sq_size */
	put_field(&in, FIELD(0x128, 24), devx->uar->page_id);
	put_field(&in, F_QP_SEND_CQ, devx->ring.cq.cqn);
	put_field(&in, FIELD(0x5c0, 64), QP_RECORD);
	put_field(&in, FIELD(0x625, 3), NO_RQ);
	put_field(&in, FIELD(0x7e0, 32), devx->umem->umem_id);	/* dbr_umem_id */
	put_field(&in, FIELD(0x840, 32), devx->umem->umem_id);	/* wq_umem_id */
	return in;
}

struct mailbox devx_transition_command(const struct devx_end *devx, enum devx_opcode opcode)
{
	const struct end *end = &devx->end, *peer = end->peer;
	struct mailbox in = devx_command(opcode, end->qp->qp_num);
	struct mlx5_wqe_av av = address_vector(end, peer);

	put_field(&in, F_QP_MTU, end->cfg.mtu);
	put_field(&in, F_QP_PEER, peer->qp->qp_num);
	put_field(&in, FIELD(0x1c0, 5), end->cfg.timeout);
	put_field(&in, F_QP_GID_INDEX, end->node->gid.gid_index);
	put_field(&in, FIELD(0x1d8, 8), HOP_LIMIT);
	memcpy(in.bytes + 0x200 / 8, av.rgid, sizeof(av.rgid));
	put_field(&in, FIELD(0x290, 16), be16toh(av.rlid));	/* udp_sport */
	memcpy(in.bytes + 0x2b0 / 8, av.rmac, sizeof(av.rmac));
	put_field(&in, FIELD(0x448, 3), 2);			/* log_sra_max */
	put_field(&in, FIELD(0x44d, 3), end->cfg.retry_cnt);
	put_field(&in, FIELD(0x450, 3), end->cfg.rnr_retry);
	put_field(&in, F_QP_SEND_PSN, end->cfg.psn);
	put_field(&in, FIELD(0x548, 3), 2);			/* log_rra_max */
	put_field(&in, FIELD(0x550, 3), 7);			/* rre, rwe and rae */
	put_field(&in, FIELD(0x568, 24), peer->cfg.psn);
	return in;
}

struct mailbox devx_rmp_command(const struct devx_end *devx)
{
	struct mailbox in = devx_command(CREATE_RMP, 0);

	put_field(&in, FIELD(0x108, 4), 1);			/* ready */
	put_field(&in, FIELD(0x2c8, 24), devx->pdn);
	put_field(&in, FIELD(0x300, 64), RMP_RECORD);
	put_field(&in, FIELD(0x38c, 4), 5);			/* log_wq_stride */
	put_field(&in, FIELD(0x39b, 5), DEVX_LOG_DEPTH);
	put_field(&in, FIELD(0x3c0, 32), devx->umem->umem_id);	/* dbr_umem_id */
	put_field(&in, FIELD(0x3e0, 32), devx->umem->umem_id);	/* wq_umem_id */
	put_field(&in, FIELD(0x400, 64), RMP_RING);
	return in;
}

struct mailbox devx_dct_command(const struct devx_end *devx, u32 srqn)
{
	struct mailbox in = devx_command(CREATE_DCT, 0);

	put_field(&in, FIELD(0xc8, 24), devx->ring.cq.cqn);
	put_field(&in, FIELD(0xec, 3), 7);			/* rre, rwe and rae */
	put_field(&in, F_DCT_SRQ, srqn);
	put_field(&in, FIELD(0x148, 24), devx->pdn);
	put_field(&in, FIELD(0x180, 64), DC_KEY);
	put_field(&in, FIELD(0x1c5, 3), devx->end.cfg.mtu);
	put_field(&in, FIELD(0x1e8, 8), devx->end.node->gid.gid_index);
	put_field(&in, FIELD(0x1f8, 8), HOP_LIMIT);
	return in;
}

struct mailbox devx_key_command(struct ibv_pd *pd, const struct ibv_sge *entries, int count)
{
	struct mailbox in = devx_command(CREATE_MKEY, 0);
	struct mlx5_wqe_data_seg entry;
	u64 length = 0;

	for (int i = 0; i < count; i++, in.size += sizeof(entry)) {
		mlx5dv_set_data_seg(&entry, entries[i].length, entries[i].lkey, entries[i].addr);
		memcpy(in.bytes + in.size, &entry, sizeof(entry));
		length += entries[i].length;
	}
	put_field(&in, FIELD(0x91, 5), 0x1f);			/* a, rw, rr, lw and lr */
	put_field(&in, F_KEY_MODE, KLM);
	put_field(&in, F_KEY_PD, pd_number(pd));
	put_field(&in, FIELD(0x140, 64), length);
	put_field(&in, FIELD(0x220, 32), count);		/* translations_octword_size */
	put_field(&in, F_KEY_ENTRIES, count);
	return in;
}

struct mlx5dv_devx_obj *devx_create(const struct node *node, struct mailbox request, u32 *number)
{
	struct mailbox out = {};
	struct mlx5dv_devx_obj *object = mlx5dv_devx_obj_create(node->ctx, request.bytes,
								request.size, out.bytes, 32);

	if (!object)
		FAIL("command %#lx: %m, %s", get_field(&request, F_OPCODE), log_mark(node));
	if (number)
		*number = get_field(&out, F_NUMBER);
	return object;
}

struct mailbox devx_query(struct mlx5dv_devx_obj *object, enum devx_opcode opcode, u32 number)
{
	struct mailbox in = devx_command(opcode, number), out = {};

	CHECK_OK(mlx5dv_devx_obj_query(object, in.bytes, 16, out.bytes, CONTEXT_SIZE));
	return out;
}

void devx_modify(struct mlx5dv_devx_obj *object, struct mailbox request)
{
	u8 out[16];

	CHECK_OK(mlx5dv_devx_obj_modify(object, request.bytes, request.size, out, sizeof(out)));
}

void devx_prepare(struct devx_end *devx, struct node *node, const struct config *cfg)
{
	void *memory = map_memory(UMEM_SIZE);

	need_devx();
	*devx = (struct devx_end){};
	end_prepare(&devx->end, node, cfg);
	devx->end.qp = &devx->number_only;
	devx->pdn = pd_number(devx->end.pd);
	memset(memory + CQ_RING, 0xff, PART);
	devx->umem = MUST(mlx5dv_devx_umem_reg(node->ctx, memory, UMEM_SIZE,
					       IBV_ACCESS_LOCAL_WRITE));
	devx->uar = MUST(mlx5dv_devx_alloc_uar(node->ctx, MLX5DV_UAR_ALLOC_TYPE_BF));
	devx->ring = (struct ring){
		.end = &devx->end,
		.qp = { .dbrec = memory + QP_RECORD, .bf.reg = devx->uar->reg_addr,
			.sq = { memory + SEND_RING, 1 << DEVX_LOG_DEPTH, MLX5_SEND_WQE_BB } },
		.cq = { memory + CQ_RING, memory + CQ_RECORD, 1 << DEVX_LOG_DEPTH, 64,
			devx->uar->base_addr },
	};
}

void devx_open(struct devx_end *devx, enum devx_service service, bool collapsed)
{
	struct mailbox cq = devx_cq_command(devx);

	/* The reader of a collapsed CQ keeps no consumer index, so overruns are ignored too. */
	put_field(&cq, F_CQ_COLLAPSED, collapsed);
	put_field(&cq, FIELD(0x8e, 1), collapsed);
	devx->cq = devx_create(devx->end.node, cq, &devx->ring.cq.cqn);
	devx->qp = devx_create(devx->end.node, devx_qp_command(devx, service),
			       &devx->number_only.qp_num);
}

void devx_start(struct devx_end *devx, struct end *peer)
{
	devx->end.peer = peer;
	for (int opcode = RST2INIT; opcode <= RTR2RTS; opcode++)
		devx_modify(devx->qp, devx_transition_command(devx, opcode));
}

void devx_start_to_target(struct devx_end *devx, struct end *target, bool dc)
{
	if (dc) {
		dc_open_target(target, &far, &devx->end.cfg);
	} else {
		end_open(target, &far, &devx->end.cfg);
		target->peer = &devx->end;
		end_move(target, IBV_QPS_INIT);
		end_move(target, IBV_QPS_RTR);
	}
	devx_start(devx, target);
}

void devx_connect(struct devx_end *devx, struct end *peer)
{
	devx_prepare(devx, &near, CONFIG());
	devx_open(devx, DEVX_RC, false);
	end_open(peer, &far, CONFIG());
	devx_start(devx, peer);
	peer->peer = &devx->end;
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		end_move(peer, state);
}

void devx_close(struct devx_end *devx)
{
	if (devx->qp)
		CHECK_OK(mlx5dv_devx_obj_destroy(devx->qp));
	CHECK_OK(mlx5dv_devx_obj_destroy(devx->cq));
	mlx5dv_devx_free_uar(devx->uar);
	CHECK_OK(mlx5dv_devx_umem_dereg(devx->umem));
	CHECK_OK(munmap(devx->ring.qp.sq.buf, UMEM_SIZE));
	devx->end.qp = NULL;
	end_close(&devx->end);
}
