// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The QP state machine, and what a QP does in each state. */
#include "selftest.h"

#define ALL_ATTRIBUTES	((IBV_QP_DEST_QPN << 1) - 1)

static void query_returns_what_was_set(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct end a, b;

	need_library(LIB_QUERY_QP);
	open_pair(&a, &b, CONFIG(.mtu = IBV_MTU_512, .timeout = 19, .retry_cnt = 5, .rnr_retry = 6,
				 .min_rnr_timer = 9, .rd_atomic = 8, .signal_all = true,
				 .access = IBV_ACCESS_REMOTE_READ));
	b.cfg.psn = 0x654321;
	connect_ends(&a, &b);
	CHECK_OK(ibv_query_qp(a.qp, &attr, ALL_ATTRIBUTES, &init));
	CHECK_EQ(attr.qp_state, IBV_QPS_RTS);
	CHECK_EQ(attr.path_mtu, IBV_MTU_512);
	CHECK_EQ(attr.sq_psn, a.cfg.psn);
	CHECK_EQ(attr.rq_psn, b.cfg.psn);
	CHECK_EQ(attr.dest_qp_num, b.qp->qp_num);
	CHECK_EQ(attr.qp_access_flags & REMOTE_ACCESS, IBV_ACCESS_REMOTE_READ);
	CHECK_EQ(attr.timeout, 19);
	CHECK_EQ(attr.retry_cnt, 5);
	CHECK_EQ(attr.rnr_retry, 6);
	CHECK_EQ(attr.min_rnr_timer, 9);
	CHECK_EQ(attr.max_rd_atomic, 8);
	CHECK_EQ(attr.max_dest_rd_atomic, 8);
	CHECK_EQ(attr.port_num, PORT);
	CHECK_EQ(attr.pkey_index, 0);
	CHECK_EQ(attr.ah_attr.is_global, 1);
	CHECK_EQ(attr.ah_attr.grh.sgid_index, near.gid.gid_index);
	CHECK(!memcmp(&attr.ah_attr.grh.dgid, &far.gid.gid, sizeof(far.gid.gid)));
	CHECK_EQ(init.qp_type, IBV_QPT_RC);
	old_rxe_defect("may report other queue depths than at creation");
	CHECK_EQ(init.cap.max_send_wr, a.cap.max_send_wr);
	CHECK_EQ(init.cap.max_recv_wr, a.cap.max_recv_wr);
	CHECK_EQ(init.cap.max_recv_sge, a.cap.max_recv_sge);
	CHECK_EQ(init.sq_sig_all, 1);
}

static void query_returns_the_path(void)
{
	struct ibv_qp_attr attr, found;
	struct ibv_qp_init_attr init;
	struct end a, b;
	int mask;

	need_softrnic();
	need_library(LIB_QUERY_QP);
	open_pair(&a, &b, CONFIG(.service_level = 3, .traffic_class = 0x68));
	end_move(&a, IBV_QPS_INIT);
	mask = end_transition(&a, IBV_QPS_RTR, &attr);
	attr.ah_attr.static_rate = IBV_RATE_10_GBPS;
	attr.ah_attr.grh.flow_label = 0x12345;
	CHECK_OK(ibv_modify_qp(a.qp, &attr, mask));
	mask = end_transition(&a, IBV_QPS_RTS, &attr);
	attr.path_mig_state = IBV_MIG_REARM;
	CHECK_OK(ibv_modify_qp(a.qp, &attr, mask | IBV_QP_PATH_MIG_STATE));

	CHECK_OK(ibv_query_qp(a.qp, &found, ALL_ATTRIBUTES, &init));
	CHECK_EQ(found.ah_attr.sl, 3);
	CHECK_EQ(found.ah_attr.static_rate, IBV_RATE_10_GBPS);
	CHECK_EQ(found.ah_attr.grh.traffic_class, 0x68);
	CHECK_EQ(found.ah_attr.grh.flow_label, 0x12345);
	CHECK_EQ(found.ah_attr.grh.hop_limit, HOP_LIMIT);
	CHECK_EQ(found.path_mig_state, IBV_MIG_REARM);
}

static void climb(struct end *end, enum ibv_qp_state top)
{
	for (enum ibv_qp_state state = IBV_QPS_RESET; state <= top; state++) {
		end_move(end, state);
		CHECK_EQ(end_state(end), state);
	}
}

static void error_and_reset_from_anywhere(int type)
{
	struct end a, b;

	open_pair(&a, &b, CONFIG(.type = type));
	for (enum ibv_qp_state top = IBV_QPS_INIT; top <= IBV_QPS_RTS; top++) {
		step("from state %d", top);
		climb(&a, top);
		climb(&a, top);
		end_move(&a, IBV_QPS_ERR);
		CHECK_EQ(end_state(&a), IBV_QPS_ERR);
	}
	reconnect_ends(&a, &b);
	transfer_each(&a);
}

static void expect_refused(struct end *end, struct ibv_qp_attr *attr, int mask)
{
	enum ibv_qp_state before = end_state(end);

	CHECK_EQ(ibv_modify_qp(end->qp, attr, mask), EINVAL);
	CHECK_EQ(end_state(end), before);
}

static void illegal_transitions(void)
{
	static const enum ibv_qp_state moves[][2] = {
		{ IBV_QPS_RESET, IBV_QPS_RTR }, { IBV_QPS_RESET, IBV_QPS_RTS },
		{ IBV_QPS_INIT, IBV_QPS_RTS }, { IBV_QPS_INIT, IBV_QPS_SQD },
		{ IBV_QPS_RTR, IBV_QPS_INIT }, { IBV_QPS_RTR, IBV_QPS_RTR },
		{ IBV_QPS_RTS, IBV_QPS_INIT }, { IBV_QPS_RTS, IBV_QPS_RTR },
		{ IBV_QPS_RTS, IBV_QPS_SQE },
	};
	struct ibv_qp_attr attr;
	struct end a, b;

	open_pair(&a, &b, CONFIG());
	for (int i = 0; i < ARRAY_SIZE(moves); i++) {
		step("state %d to %d", moves[i][0], moves[i][1]);
		climb(&a, moves[i][0]);
		expect_refused(&a, &attr, end_transition(&a, moves[i][1], &attr));
	}
	end_move(&a, IBV_QPS_ERR);
	expect_refused(&a, &attr, end_transition(&a, IBV_QPS_INIT, &attr));
}

static void each_required_attribute(void)
{
	struct ibv_qp_attr attr;
	struct end a, b;

	open_pair(&a, &b, CONFIG());
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		int mask = end_transition(&a, state, &attr);

		for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1) {
			step("to state %d without attribute %#x", state, bit);
			if (mask & bit)
				expect_refused(&a, &attr, mask & ~bit);
		}
		end_move(&a, state);
	}
}

static void values_out_of_range(void)
{
	struct ibv_qp_attr attr;
	struct end a, b;

	open_pair(&a, &b, CONFIG());
	climb(&a, IBV_QPS_INIT);
	a.cfg.mtu = IBV_MTU_4096 + 1;
	expect_refused(&a, &attr, end_transition(&a, IBV_QPS_RTR, &attr));
	a.cfg = b.cfg;
	end_move(&a, IBV_QPS_RTR);

	step("max_rd_atomic");
	a.cfg.rd_atomic = near.attr.max_qp_init_rd_atom + 1;
	expect_refused(&a, &attr, end_transition(&a, IBV_QPS_RTS, &attr));
	step("timeout");
	a.cfg = *CONFIG(.timeout = 32);
	expect_refused(&a, &attr, end_transition(&a, IBV_QPS_RTS, &attr));
	rxe_defect("accepts retry counts above 7");
	step("retry_cnt");
	a.cfg = *CONFIG(.retry_cnt = 20);
	expect_refused(&a, &attr, end_transition(&a, IBV_QPS_RTS, &attr));
	step("rnr_retry");
	a.cfg = *CONFIG(.rnr_retry = 8);
	expect_refused(&a, &attr, end_transition(&a, IBV_QPS_RTS, &attr));
}

static void rd_atomic_accepted(int depth)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.rd_atomic = depth));
	transfer(&a, depth ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, 0, 100);
}

static void rtr_receives_into_buffers_posted_in_init(void)
{
	struct end a, b;

	open_pair(&a, &b, CONFIG());
	climb(&a, IBV_QPS_RTS);
	climb(&b, IBV_QPS_INIT);
	post_recv(&b, 1, 0, 100);
	end_move(&b, IBV_QPS_RTR);
	post_applied(&a, IBV_WR_SEND, 1, 0, 100);
	expect_recv(&b, IBV_WR_SEND, 1, 100);
	expect_done(&a, IBV_WR_SEND, 1, 100);
	transfer(&a, IBV_WR_RDMA_READ, 0, 3000);
	/* The CM completes a connection on this event when its last message is lost. */
	rxe_defect("never raises COMM_EST");
	expect_async(&far, IBV_EVENT_COMM_EST, b.qp);
	expect_no_async(&far);
}

static void init_ignores_packets(void)
{
	struct end a, b;

	open_pair(&a, &b, CONFIG(.timeout = 15));
	climb(&a, IBV_QPS_RTS);
	climb(&b, IBV_QPS_INIT);
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 100);
	settle();
	expect_empty(a.send_cq);
	check_memory(&b);

	end_move(&b, IBV_QPS_RTR);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 100);
	memcpy(b.model, a.model, 100);
	check_memory(&b);
}

static void reset_forgets_posted_work(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	for (int round = 0; round < 3; round++) {
		step("round %d", round);
		transfer_each(&a);
		transfer_each(&b);
		for (int id = 0; id < 5; id++) {
			post_recv(&a, id, 0, 8);
			post(&a, IBV_WR_SEND, id, 0, 8);
		}
		reconnect_ends(&a, &b);
		expect_empty(a.send_cq);
		expect_empty(a.recv_cq);
	}
	transfer_each(&a);
	transfer_each(&b);
}

static void need_drain(void)
{
	if (vendor_of(&near) == MLX5)
		skip("mlx5's driver moves no QP to SQD");
}

static void mlx5_refuses_to_drain(void)
{
	struct end a, b;

	need_mlx5();
	connect_pair(&a, &b, CONFIG());
	expect_refused(&a, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_SQD }, IBV_QP_STATE);
	transfer_each(&a);
}

/* Work posted in SQD waits for RTS, while the receive side goes on. */
static void send_queue_drain(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct end a, b;

	need_drain();
	need_library(LIB_POST_IN_DRAIN);
	connect_pair(&a, &b, CONFIG());
	post_applied(&a, IBV_WR_RDMA_WRITE, 1, 0, 60 * KIB);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 0);
	CHECK_OK(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	expect_async(&near, IBV_EVENT_SQ_DRAINED, a.qp);
	CHECK_EQ(end_state(&a), IBV_QPS_SQD);

	post(&a, IBV_WR_RDMA_WRITE, 2, 62 * KIB, 100);
	transfer(&b, IBV_WR_SEND, 0, 100);
	settle();
	expect_empty(a.send_cq);
	check_memory(&b);

	attr.qp_state = IBV_QPS_RTS;
	CHECK_OK(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE));
	old_rxe_defect("may not restart the send queue on the way from SQD to RTS");
	expect_done(&a, IBV_WR_RDMA_WRITE, 2, 100);
	memcpy(b.model + 62 * KIB, a.model + 62 * KIB, 100);
	check_memory(&b);
}

/* The READ is answered only once the peer reaches RTR. */
static void drain_waits_for_started_work(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct ibv_qp_init_attr init;
	struct end a, b;

	need_drain();
	need_library(LIB_QUERY_QP);
	open_pair(&a, &b, CONFIG(.timeout = 15));
	climb(&a, IBV_QPS_RTS);
	climb(&b, IBV_QPS_INIT);
	post_applied(&a, IBV_WR_RDMA_READ, 1, 0, 100);
	settle();
	CHECK_OK(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	expect_no_async(&near);
	CHECK_OK(ibv_query_qp(a.qp, &attr, IBV_QP_STATE, &init));
	CHECK_EQ(attr.sq_draining, 1);

	rxe_defect("does not retransmit while it drains");
	end_move(&b, IBV_QPS_RTR);
	expect_done(&a, IBV_WR_RDMA_READ, 1, 100);
	expect_async(&near, IBV_EVENT_SQ_DRAINED, a.qp);
	CHECK_OK(ibv_query_qp(a.qp, &attr, IBV_QP_STATE, &init));
	CHECK_EQ(attr.sq_draining, 0);
	check_memory(&a);
}

const struct test_case test_cases[] = {
	CASE(query_returns_what_was_set),
	CASE(query_returns_the_path),
	CASE_WITH(error_and_reset_from_anywhere, "rc", IBV_QPT_RC),
	CASE_WITH(error_and_reset_from_anywhere, "ud", IBV_QPT_UD),
	CASE(illegal_transitions),
	CASE(each_required_attribute),
	CASE(values_out_of_range),
	CASE_WITH(rd_atomic_accepted, "0", 0),
	CASE_WITH(rd_atomic_accepted, "16", 16),
	CASE(rtr_receives_into_buffers_posted_in_init),
	CASE(init_ignores_packets),
	CASE(reset_forgets_posted_work),
	CASE(mlx5_refuses_to_drain),
	CASE(send_queue_drain),
	CASE(drain_waits_for_started_work),
	{}
};
