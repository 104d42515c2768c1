// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* mlx5's direct verbs: rings that the library makes and the program drives. */
#include "mlx5_ring.h"

static void query_device(void)
{
	struct mlx5dv_context attr = { .comp_mask = MLX5DV_CONTEXT_MASK_CQE_COMPRESION };

	need_mlx5();
	CHECK_OK(mlx5dv_query_device(near.ctx, &attr));
	CHECK(attr.flags & MLX5DV_CONTEXT_FLAGS_CQE_V1);
	CHECK_EQ(attr.cqe_comp_caps.max_num, 64);
}

static void init_obj_describes_the_rings(void)
{
	struct ring ring, other;
	struct mlx5dv_pd pd[2];
	struct end a, b;

	need_mlx5();
	open_pair(&a, &b, CONFIG(.depth = 32, .sges = 2));
	ring_attach(&ring, &a);
	ring_attach(&other, &b);
	CHECK_EQ(ring.qp.rq.wqe_cnt, 32);
	CHECK_EQ(ring.qp.rq.stride, 32);
	CHECK_EQ(ring.qp.sq.stride, MLX5_SEND_WQE_BB);
	CHECK(ring.qp.bf.size == 0 || ring.qp.bf.size == 256);
	CHECK_EQ(ring.cq.cqe_cnt, a.send_cq->cqe + 1);
	CHECK(ring.cq.cqn != other.cq.cqn);

	CHECK_OK(mlx5dv_init_obj(&(struct mlx5dv_obj){ .pd = { a.pd, &pd[0] } }, MLX5DV_OBJ_PD));
	CHECK_OK(mlx5dv_init_obj(&(struct mlx5dv_obj){ .pd = { b.pd, &pd[1] } }, MLX5DV_OBJ_PD));
	CHECK(pd[0].pdn != pd[1].pdn);
}

static struct ibv_cq *create_cq(int cqe_size)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = 7, .wc_flags = IBV_WC_STANDARD_FLAGS };
	struct mlx5dv_cq_init_attr vendor = {
		.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
		.cqe_size = cqe_size,
	};

	return ibv_cq_ex_to_cq(MUST(mlx5dv_create_cq(near.ctx, &attr, &vendor)));
}

static void connect_direct(struct end *a, struct end *b, int cqe_size, u32 flags)
{
	struct mlx5dv_qp_init_attr vendor = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = flags,
	};
	struct ibv_qp_init_attr_ex attr;

	need_mlx5();
	end_prepare(a, &near, CONFIG(.depth = 4, .send_cq = create_cq(cqe_size),
				     .recv_cq = create_cq(cqe_size)));
	attr = end_qp_attr(a);
	a->qp = MUST(mlx5dv_create_qp(near.ctx, &attr, &vendor));
	end_open(b, &far, CONFIG());
	connect_ends(a, b);
}

/* Several laps of the CQs, for the owner bit; then the same in a resized one. */
static void created_cq_and_qp_carry_traffic(int cqe_size)
{
	struct end a, b;

	connect_direct(&a, &b, cqe_size, cqe_size == 64 ? MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE :
							  MLX5DV_QP_CREATE_ALLOW_SCATTER_TO_CQE);
	for (int lap = 0; lap < 8; lap++) {
		if (lap == 4)
			CHECK_OK(ibv_resize_cq(a.send_cq, 15));
		transfer_each(&a);
		transfer_each(&b);
	}
}

/* One block or two, so that some WQEs straddle the end of the ring. */
static void hand_built_writes(int cqe_size)
{
	struct ring ring;
	struct end a, b;

	connect_direct(&a, &b, cqe_size, 0);
	ring_attach(&ring, &a);
	for (int i = 0; i < 64; i++) {
		struct write_wqe wqe = ring_write_wqe(&ring, i * KIB, 100);
		int sges = 1 + i % 5;
		u16 index = ring.producer;

		for (int j = 1; j < sges; j++)
			mlx5dv_set_data_seg(&wqe.data[j], 100, a.mr->lkey,
					    (uintptr_t)a.buf + i * KIB + j * 100);
		ring_set_control(&ring, &wqe, MLX5_OPCODE_RDMA_WRITE, 2 + sges);
		ring_doorbell(&ring, ring_queue(&ring, &wqe, sges > 2 ? 2 : 1));
		ring_expect_done(&ring, MLX5_OPCODE_RDMA_WRITE, index);
		memcpy(b.model + i * KIB, a.model + i * KIB, sges * 100);
	}
	check_memory(&b);
}

/* UCX sends an inline header followed by a pointer, and flushes with a NOP. */
static void inline_then_pointer_then_nop(void)
{
	struct write_wqe wqe;
	struct ring ring;
	struct end a, b;

	connect_direct(&a, &b, 64, 0);
	ring_attach(&ring, &a);
	wqe = ring_write_wqe(&ring, 0, 5000);
	wqe.data[1] = wqe.data[0];
	wqe.data[0].byte_count = htobe32(MLX5_INLINE_SEG | 7);
	memcpy((u8 *)wqe.data + 4, "header:", 7);
	ring_set_control(&ring, &wqe, MLX5_OPCODE_RDMA_WRITE, 4);
	wqe.ctrl.fm_ce_se = 0;
	ring_queue(&ring, &wqe, 1);
	ring_set_control(&ring, &wqe, MLX5_OPCODE_NOP, 1);
	ring_doorbell(&ring, ring_queue(&ring, &wqe, 1));

	ring_expect_done(&ring, MLX5_OPCODE_NOP, 1);
	memcpy(b.model, "header:", 7);
	memcpy(b.model + 7, a.model, 5000);
	check_memory(&b);
}

enum { NO_SEGMENTS, UNKNOWN_OPCODE, NO_ADDRESS, SHORT_ATOMIC, PAST_RECORD, LONG_INLINE };

static void malformed_wqe(int flaw)
{
	struct mlx5_err_cqe *cqe;
	struct write_wqe wqe;
	struct ring ring;
	struct end a, b;

	connect_direct(&a, &b, 64, 0);
	ring_attach(&ring, &a);
	wqe = ring_write_wqe(&ring, 0, 8);
	if (flaw == NO_SEGMENTS)
		ring_set_control(&ring, &wqe, MLX5_OPCODE_RDMA_WRITE, 0);
	else if (flaw == UNKNOWN_OPCODE)
		ring_set_control(&ring, &wqe, 0x7f, 3);
	else if (flaw == NO_ADDRESS)
		ring_set_control(&ring, &wqe, MLX5_OPCODE_RDMA_WRITE, 1);
	else if (flaw == SHORT_ATOMIC)
		ring_set_control(&ring, &wqe, MLX5_OPCODE_ATOMIC_FA, 2);
	else if (flaw == PAST_RECORD)
		ring_set_control(&ring, &wqe, MLX5_OPCODE_RDMA_WRITE, 40);
	else
		wqe.data[0].byte_count = htobe32(MLX5_INLINE_SEG | 900);
	ring_doorbell(&ring, ring_queue(&ring, &wqe, 1));

	cqe = (struct mlx5_err_cqe *)ring_next(&ring);
	CHECK_EQ(cqe->op_own >> 4, MLX5_CQE_REQ_ERR);
	CHECK_EQ(cqe->syndrome, MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR);
	CHECK_EQ(be16toh(cqe->wqe_counter), 0);
	CHECK_EQ(be32toh(cqe->s_wqe_opcode_qpn) & 0xffffff, a.qp->qp_num);
	expect_state(&a, IBV_QPS_ERR);
	settle();
	CHECK(!ring_peek(&ring));
	check_memory(&b);
}

/* Both are fetched before the first is executed, and each must keep its own error. */
static void two_malformed_wqes(void)
{
	struct write_wqe wqe;
	struct ring ring;
	struct end a, b;
	char *mark;

	connect_direct(&a, &b, 64, 0);
	ring_attach(&ring, &a);
	mark = log_mark(&near);
	wqe = ring_write_wqe(&ring, 0, 8);
	ring_set_control(&ring, &wqe, 0x7f, 3);
	ring_queue(&ring, &wqe, 1);
	ring_set_control(&ring, &wqe, MLX5_OPCODE_RDMA_WRITE, 1);
	ring_doorbell(&ring, ring_queue(&ring, &wqe, 1));
	expect_state(&a, IBV_QPS_ERR);
	expect_log(&near, mark, "wqe_unsupported.* wqe 0 .*opcode 0x7f");
}

static void record_more_than_a_ring_ahead(void)
{
	struct write_wqe wqe;
	struct ring ring;
	struct end a, b;
	u64 value;

	connect_direct(&a, &b, 64, 0);
	ring_attach(&ring, &a);
	wqe = ring_write_wqe(&ring, 0, 8);
	value = ring_queue(&ring, &wqe, 1);
	ring.qp.dbrec[MLX5_SND_DBR] = htobe32(ring.qp.sq.wqe_cnt + 1);
	ring_doorbell(&ring, value);
	expect_state(&a, IBV_QPS_ERR);
	check_memory(&b);
}

/* Whatever a WQE holds, it completes, and nothing outside its keys changes. */
static void random_wqes_complete(void)
{
	static const u8 opcodes[] = {
		MLX5_OPCODE_NOP, MLX5_OPCODE_RDMA_WRITE, MLX5_OPCODE_RDMA_READ,
		MLX5_OPCODE_ATOMIC_CS, MLX5_OPCODE_UMR, MLX5_OPCODE_SEND_INVAL,
	};
	struct write_wqe wqe;
	struct ring ring;
	struct end a, b;

	connect_direct(&a, &b, 64, 0);
	a.cfg.rnr_retry = 0;
	ring_attach(&ring, &a);
	for (int round = 0; round < rounds(30, 500); round++) {
		step("round %d", round);
		reconnect_ends(&a, &b);
		ring.producer = 0;
		random_fill(&wqe, sizeof(wqe));
		ring_set_control(&ring, &wqe, opcodes[round % ARRAY_SIZE(opcodes)],
				 5 + random_below(4));
		ring_doorbell(&ring, ring_queue(&ring, &wqe, 2));
		CHECK_EQ(be16toh(ring_next(&ring)->wqe_counter), 0);
	}
	check_memory(&a);
	check_memory(&b);
}

static void raw_packet_qp_is_refused(void)
{
	struct ibv_qp_init_attr_ex attr;
	struct end end;

	need_mlx5();
	end_prepare(&end, &near, CONFIG(.type = IBV_QPT_RAW_PACKET));
	attr = end_qp_attr(&end);
	CHECK_REFUSED(ibv_create_qp_ex(near.ctx, &attr), EOPNOTSUPP);
}

const struct test_case test_cases[] = {
	CASE(query_device),
	CASE(init_obj_describes_the_rings),
	CASE_WITH(created_cq_and_qp_carry_traffic, "cqe_64", 64),
	CASE_WITH(created_cq_and_qp_carry_traffic, "cqe_128", 128),
	CASE_WITH(hand_built_writes, "cqe_64", 64),
	CASE_WITH(hand_built_writes, "cqe_128", 128),
	CASE(inline_then_pointer_then_nop),
	CASE_WITH(malformed_wqe, "no_segments", NO_SEGMENTS),
	CASE_WITH(malformed_wqe, "unknown_opcode", UNKNOWN_OPCODE),
	CASE_WITH(malformed_wqe, "no_address", NO_ADDRESS),
	CASE_WITH(malformed_wqe, "short_atomic", SHORT_ATOMIC),
	CASE_WITH(malformed_wqe, "past_the_record", PAST_RECORD),
	CASE_WITH(malformed_wqe, "long_inline", LONG_INLINE),
	CASE(two_malformed_wqes),
	CASE(record_more_than_a_ring_ahead),
	CASE(random_wqes_complete),
	CASE(raw_packet_qp_is_refused),
	{}
};
