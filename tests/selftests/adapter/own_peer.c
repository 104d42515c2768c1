// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP that is connected to itself. */
#include "selftest.h"

static void connect_to_itself(struct end *end, const struct config *cfg)
{
	end_open(end, &near, cfg);
	connect_ends(end, end);
}

static void every_operation(int type)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_RDMA_READ, IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	u32 len = type == IBV_QPT_UD ? 1000 : 20000;
	struct work work;
	struct end end;

	connect_to_itself(&end, CONFIG(.type = type));
	for (int i = 0; i < ARRAY_SIZE(ops) && (type == IBV_QPT_RC || is_send(ops[i])); i++) {
		if (is_atomic(ops[i]) && !has_atomics())
			continue;
		step("opcode %d", ops[i]);
		scramble(&end, 0, end.cfg.size);
		work_init(&work, &end, ops[i], i, 1, is_atomic(ops[i]) ? 8 : len);
		work_aim(&work, 32 * KIB, end.mr->rkey);
		work_run(&work);
	}
}

/*
 * Hardware gives no order to the reads and writes of an overlapping transfer,
 * so the result is defined only when source and destination coincide. The
 * request must still succeed, and stay inside its destination.
 */
static void overlapping_buffers(int op)
{
	static const int shifts[] = { 0, 1, -1, 1024, -1024, 5000, -5000 };
	const u32 len = 20000, base = 16 * KIB;
	struct work work;
	struct end end;

	connect_to_itself(&end, CONFIG());
	for (int i = 0; i < ARRAY_SIZE(shifts); i++) {
		size_t destination = op == IBV_WR_RDMA_READ ? base : base + shifts[i];

		step("shift %d", shifts[i]);
		work_init(&work, &end, op, i, base, len);
		work_aim(&work, base + shifts[i], end.mr->rkey);
		if (is_send(op))
			post_recv(&end, i, destination, len);
		work_post(&work);
		expect_done(&end, op, i, len);
		if (is_send(op))
			expect_recv(&end, op, i, len);
		if (shifts[i])
			accept_bytes(&end, destination, len);
		check_memory(&end);
	}
}

static void late_receive(void)
{
	struct end end;

	connect_to_itself(&end, CONFIG(.min_rnr_timer = 1));
	post(&end, IBV_WR_SEND, 1, 0, 5000);
	settle();
	expect_empty(end.send_cq);
	post_recv(&end, 1, 32 * KIB, 5000);
	expect_recv(&end, IBV_WR_SEND, 1, 5000);
	expect_done(&end, IBV_WR_SEND, 1, 5000);
	memcpy(end.model + 32 * KIB, end.model, 5000);
	check_memory(&end);
}

static void rnr_limit(void)
{
	struct end end;

	connect_to_itself(&end, CONFIG(.rnr_retry = 2, .min_rnr_timer = 1));
	post(&end, IBV_WR_SEND, 1, 0, 8);
	expect_send_error(&end, 1, IBV_WC_RNR_RETRY_EXC_ERR);
	expect_state(&end, IBV_QPS_ERR);
}

/* The responder fails the QP before the requester hears why, so a flush is right too. */
static void bad_rkey(int op)
{
	struct work work;
	struct ibv_wc wc;
	struct end end;

	need_library(LIB_ERRORS);
	connect_to_itself(&end, CONFIG());
	post_recv(&end, 2, 0, 8);
	work_init(&work, &end, op, 1, 0, 8);
	work_aim(&work, 64, end.mr->rkey ^ OTHER_TAG);
	work_post(&work);
	wc = next_wc(end.send_cq);
	check_wc(&wc, &end, 1,
		 wc.status == IBV_WC_WR_FLUSH_ERR ? IBV_WC_WR_FLUSH_ERR : IBV_WC_REM_ACCESS_ERR);
	expect_recv_error(&end, 2, IBV_WC_WR_FLUSH_ERR);
	old_rxe_defect("raises no event for an access error");
	expect_async(&near, IBV_EVENT_QP_ACCESS_ERR, end.qp);
	expect_empty(end.send_cq);
	check_memory(&end);
	CHECK_OK(ibv_destroy_qp(end.qp));
}

const struct test_case test_cases[] = {
	CASE_WITH(every_operation, "rc", IBV_QPT_RC),
	CASE_WITH(every_operation, "ud", IBV_QPT_UD),
	CASE_WITH(overlapping_buffers, "send", IBV_WR_SEND),
	CASE_WITH(overlapping_buffers, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(overlapping_buffers, "read", IBV_WR_RDMA_READ),
	CASE(late_receive),
	CASE(rnr_limit),
	CASE_WITH(bad_rkey, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(bad_rkey, "read", IBV_WR_RDMA_READ),
	CASE_WITH(bad_rkey, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	{}
};
