// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Streams of unsignalled WRITEs, of which only some ask for an ACK. */
#include "selftest.h"

static struct end a, b;

/* With no timeout and no retry, a missing ACK would stop the queue for good. */
static void post_quietly(int count)
{
	struct work work;

	connect_pair(&a, &b, CONFIG(.depth = 128, .timeout = 0, .retry_cnt = 0));
	for (int id = 0; id < count; id++) {
		work_init(&work, &a, IBV_WR_RDMA_WRITE, id, id * 100, 100);
		work.wr.send_flags = 0;
		work_apply(&work);
		work_post(&work);
	}
}

static void needs_few_acks(void)
{
	u64 acks, again;

	need_softrnic();
	acks = read_counter(&near, "received_packets");
	again = read_counter(&near, "resent_packets");
	post_quietly(99);
	transfer(&a, IBV_WR_RDMA_WRITE, 10000, 100);
	acks = read_counter(&near, "received_packets") - acks;
	/* Each time that the program was held up, the requester has asked. */
	acks -= read_counter(&near, "resent_packets") - again;
	if (!strcmp(near.name, far.name))
		acks -= 100 + read_counter(&near, "resent_packets") - again;
	CHECK(acks <= 15);
}

/* The failure is reported once all before it are acknowledged. */
static void ends_in_a_bad_key(int count)
{
	struct work work;

	need_library(LIB_ERRORS);
	rxe_defect(LOSES_LOCAL_ERRORS);
	post_quietly(count);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1000, 0, 8);
	work.sge[0].lkey ^= OTHER_TAG;
	work_post(&work);
	expect_send_error(&a, 1000, IBV_WC_LOC_PROT_ERR);
	expect_memory(&b);
}

static void ends_in_silence(void)
{
	u64 again;

	need_softrnic();
	need_library(LIB_EXACT_FLUSH);
	again = read_counter(&near, "resent_packets");
	post_quietly(9);
	expect_counter_above(&near, "resent_packets", again);
	settle();
	end_move(&a, IBV_QPS_ERR);
	settle();
	expect_empty(a.send_cq);
	expect_memory(&b);
}

/* The program sees its data arrive, and takes the buffer back before any completion. */
static void delivered_buffer_is_not_read_again(void)
{
	need_library(LIB_ERRORS);
	need_softrnic();
	post_quietly(9);
	expect_memory(&b);
	CHECK_OK(ibv_dereg_mr(a.mr));
	a.mr = MUST(ibv_reg_mr(a.pd, a.buf, a.cfg.size, FULL_ACCESS));
	settle();
	settle();
	expect_empty(a.send_cq);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, 100);
}

const struct test_case test_cases[] = {
	CASE(delivered_buffer_is_not_read_again),
	CASE(needs_few_acks),
	CASE_WITH(ends_in_a_bad_key, "12", 12),
	CASE_WITH(ends_in_a_bad_key, "16", 16),
	CASE(ends_in_silence),
	{}
};
