// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A peer that is not ready, or not there: retries, their limits and their timing. */
#include "selftest.h"

#define RNR_TIMER_20MS	22
#define RNR_SECONDS	0.02048
#define RNR_FOREVER	7

/* The first packets of a WRITE land before its last one finds no receive. */
static void late_receive(int op)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.rnr_retry = RNR_FOREVER, .min_rnr_timer = 12, .retry_cnt = 1));
	post_applied(&a, op, 1, 0, 5000);
	post_applied(&a, add_or_read(), 2, 8 * KIB, 8);
	/* Room for many more than seven retries. */
	settle();
	settle();
	expect_empty(a.send_cq);

	post_recv(&b, 1, 0, 5000);
	post_recv(&b, 2, 0, 5000);
	expect_recv(&b, op, 1, 5000);
	expect_done(&a, op, 1, 5000);
	expect_done(&a, add_or_read(), 2, 8);
	expect_empty(b.recv_cq);
	check_memory(&a);
	check_memory(&b);
}

static void rnr_limit(int retries)
{
	struct end a, b;
	double start;

	connect_pair(&a, &b, CONFIG(.rnr_retry = retries, .min_rnr_timer = RNR_TIMER_20MS));
	start = now();
	post(&a, IBV_WR_SEND, 1, 0, 100);
	post(&a, IBV_WR_RDMA_WRITE, 2, 0, 100);
	expect_send_error(&a, 1, IBV_WC_RNR_RETRY_EXC_ERR);
	step("the error came after %.3f s", now() - start);
	CHECK(now() - start >= retries * RNR_SECONDS);
	expect_send_error(&a, 2, IBV_WC_WR_FLUSH_ERR);
	expect_state(&a, IBV_QPS_ERR);
	CHECK_EQ(end_state(&b), IBV_QPS_RTS);
	check_memory(&b);
}

/* Each message uses one of its two retries, or at worst both. */
static void rnr_limit_is_per_message(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.rnr_retry = 2, .min_rnr_timer = 27));
	for (int id = 0; id < 4; id++) {
		post(&a, IBV_WR_SEND, id, 0, 8);
		settle();
		post_recv(&b, id, 0, 8);
		expect_done(&a, IBV_WR_SEND, id, 8);
	}
}

static void peer_destroyed(int op)
{
	struct end a, b;
	struct work work;

	connect_pair(&a, &b, CONFIG(.timeout = 13, .retry_cnt = 2));
	work_init(&work, &a, op, 1, 0, 8);
	CHECK_OK(ibv_destroy_qp(b.qp));
	expect_retries_exceeded(&work);
	check_memory(&a);
	check_memory(&b);
}

static void peer_in_error(void)
{
	struct end a, b;
	struct work work;

	connect_pair(&a, &b, CONFIG(.timeout = 13, .retry_cnt = 0));
	end_move(&b, IBV_QPS_ERR);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	expect_retries_exceeded(&work);
	check_memory(&b);
}

/* The responder is connected to the right QP number, but at its own address. */
static void stranger_is_ignored(void)
{
	struct end a, b, impostor;
	struct work work;

	if (!memcmp(&near.gid.gid, &far.gid.gid, sizeof(far.gid.gid)))
		skip("needs two addresses");
	open_pair(&a, &b, CONFIG(.timeout = 13, .retry_cnt = 0));
	impostor = a;
	impostor.node = &far;
	b.peer = &impostor;
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		end_move(&a, state);
		end_move(&b, state);
	}
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	expect_retries_exceeded(&work);
	check_memory(&b);
}

static void timeout_zero_waits_forever(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.timeout = 0, .retry_cnt = 0));
	end_move(&b, IBV_QPS_ERR);
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	settle();
	settle();
	expect_empty(a.send_cq);
	end_move(&a, IBV_QPS_ERR);
	expect_send_error(&a, 1, IBV_WC_WR_FLUSH_ERR);
}

/* A timer that outlives its QP shows up as a kernel warning. */
static void destroyed_while_retrying(void)
{
	struct end a, b;

	for (int round = 0; round < rounds(6, 60); round++) {
		connect_pair(&a, &b, CONFIG(.size = PAGE, .timeout = 8, .min_rnr_timer = 1));
		if (round % 2)
			end_move(&b, IBV_QPS_ERR);
		post(&a, IBV_WR_SEND, 1, 0, 3000);
		CHECK_OK(ibv_destroy_qp(a.qp));
		CHECK_OK(ibv_destroy_cq(a.send_cq));
		CHECK_OK(ibv_dereg_mr(a.mr));
		check_memory(&b);
	}
}

const struct test_case test_cases[] = {
	CASE_WITH(late_receive, "send", IBV_WR_SEND),
	CASE_WITH(late_receive, "write_imm", IBV_WR_RDMA_WRITE_WITH_IMM),
	CASE_WITH(rnr_limit, "0", 0),
	CASE_WITH(rnr_limit, "3", 3),
	CASE(rnr_limit_is_per_message),
	CASE_WITH(peer_destroyed, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(peer_destroyed, "read", IBV_WR_RDMA_READ),
	CASE(peer_in_error),
	CASE(stranger_is_ignored),
	CASE(timeout_zero_waits_forever),
	CASE(destroyed_while_retrying),
	{}
};
