// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* UC: connected, unacknowledged, and silent about what it drops. */
#include "selftest.h"

#define UC(...)	CONFIG(.type = IBV_QPT_UC, __VA_ARGS__)

static void edge_sizes(int wr_api)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
	};
	static const u32 sizes[] = { 0, 1, 1023, 1024, 1025, 2048, 3073, 60000 };
	struct end a, b;

	connect_pair(&a, &b, UC(.wr_api = wr_api, .psn = PSN_MASK - 20));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (int j = 0; j < ARRAY_SIZE(ops); j++) {
			step("opcode %d, %u bytes", ops[j], sizes[i]);
			transfer(&a, ops[j], i, sizes[i]);
		}
	}
	transfer_each(&b);
}

static void dropped_without_a_receive(void)
{
	struct end a, b;

	connect_pair(&a, &b, UC());
	post(&a, IBV_WR_SEND, 1, 0, 3000);
	expect_done(&a, IBV_WR_SEND, 1, 3000);
	/* Arrives behind the send, which has then been dropped. */
	transfer(&a, IBV_WR_RDMA_WRITE, 8 * KIB, 8);
	transfer(&a, IBV_WR_SEND, 0, 2000);
}

static void bad_rkey_is_dropped(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, UC());
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 32 * KIB, 3000);
	work.wr.wr.rdma.rkey ^= OTHER_TAG;
	work_post(&work);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 3000);
	transfer_each(&a);
	CHECK_EQ(end_state(&b), IBV_QPS_RTS);
}

/* As after lost packets: the first packet of a message sets the sequence. */
static void any_psn_starts_a_message(void)
{
	struct end a, b;

	connect_pair(&a, &b, UC());
	end_move(&a, IBV_QPS_RESET);
	a.cfg.psn += 1000;
	end_move(&a, IBV_QPS_INIT);
	end_move(&a, IBV_QPS_RTR);
	end_move(&a, IBV_QPS_RTS);
	transfer_each(&a);
}

static void read_is_not_an_operation(void)
{
	struct ibv_send_wr *bad;
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, UC());
	work_init(&work, &a, IBV_WR_RDMA_READ, 1, 0, 8);
	rxe_defect("flushes a request that the QP's type does not allow");
	if (!ibv_post_send(a.qp, &work.wr, &bad))
		expect_send_error(&a, 1, IBV_WC_LOC_QP_OP_ERR);
	check_memory(&a);
}

const struct test_case test_cases[] = {
	CASE_WITH(edge_sizes, "classic", false),
	CASE_WITH(edge_sizes, "wr_api", true),
	CASE(dropped_without_a_receive),
	CASE(bad_rkey_is_dropped),
	CASE(any_psn_starts_a_message),
	CASE(read_is_not_an_operation),
	{}
};
