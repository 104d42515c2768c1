// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion events: one per arming, for the completions that were asked for. */
#include "selftest.h"

enum { ANY, SOLICITED };

static void send_one(struct end *from, enum ibv_wr_opcode op, unsigned int flags)
{
	struct work work;

	work_init(&work, from, op, 1, 0, from->cfg.type == IBV_QPT_UD ? 100 : 3000);
	work.wr.send_flags |= flags;
	work_run(&work);
}

/* More rounds than the two-bit sequence number of an mlx5 arming counts. */
static void one_event_per_arming(void)
{
	struct end a, b;

	need_library(LIB_EXACT_ARMING);
	connect_pair(&a, &b, CONFIG(.events = true));
	for (int round = 0; round < 10; round++) {
		step("round %d", round);
		CHECK_OK(ibv_req_notify_cq(a.send_cq, ANY));
		CHECK_OK(ibv_req_notify_cq(b.recv_cq, ANY));
		send_one(&a, IBV_WR_SEND, 0);
		expect_cq_event(&a, a.send_cq);
		expect_cq_event(&b, b.recv_cq);
		send_one(&a, IBV_WR_SEND, 0);
	}
	expect_no_cq_event(&a);
	expect_no_cq_event(&b);
}

static void arming_an_idle_cq_is_silent(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.events = true));
	send_one(&a, IBV_WR_SEND, 0);
	for (int i = 0; i < 3; i++)
		CHECK_OK(ibv_req_notify_cq(b.recv_cq, ANY));
	expect_no_cq_event(&b);
	send_one(&a, IBV_WR_SEND, 0);
	expect_cq_event(&b, b.recv_cq);
	need_library(LIB_EXACT_ARMING);
	send_one(&a, IBV_WR_SEND, 0);
	expect_no_cq_event(&b);
}

static void solicited_only(enum ibv_qp_type type, enum ibv_wr_opcode op)
{
	struct end a, b;

	need_library(LIB_SOLICITED);
	connect_pair(&a, &b, CONFIG(.type = type, .events = true));
	CHECK_OK(ibv_req_notify_cq(b.recv_cq, SOLICITED));
	send_one(&a, op, 0);
	expect_no_cq_event(&b);
	send_one(&a, op, IBV_SEND_SOLICITED);
	expect_cq_event(&b, b.recv_cq);
}

static void solicited_rc(int op)
{
	solicited_only(IBV_QPT_RC, op);
}

static void solicited_datagram(void)
{
	solicited_only(IBV_QPT_UD, IBV_WR_SEND);
}

static void errors_count_as_solicited(void)
{
	struct end a, b;

	need_library(LIB_SOLICITED);
	connect_pair(&a, &b, CONFIG(.events = true));
	post_recv(&b, 1, 0, 8);
	CHECK_OK(ibv_req_notify_cq(b.recv_cq, SOLICITED));
	end_move(&b, IBV_QPS_ERR);
	expect_recv_error(&b, 1, IBV_WC_WR_FLUSH_ERR);
	rxe_defect("raises no solicited event for an error completion");
	expect_cq_event(&b, b.recv_cq);
}

static void wider_arming_wins(int first)
{
	struct end a, b;

	need_library(LIB_SOLICITED);
	connect_pair(&a, &b, CONFIG(.events = true));
	CHECK_OK(ibv_req_notify_cq(b.recv_cq, first));
	CHECK_OK(ibv_req_notify_cq(b.recv_cq, !first));
	send_one(&a, IBV_WR_SEND, 0);
	expect_cq_event(&b, b.recv_cq);
}

/* The usual loop, arm then poll then sleep, while the completion races with it. */
static void no_wakeup_is_lost(void)
{
	struct ibv_wc wc;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.events = true));
	for (int id = 0; id < rounds(200, 2000); id++) {
		post(&a, IBV_WR_RDMA_READ, id, 0, random_below(8 * KIB));
		for (;;) {
			CHECK_OK(ibv_req_notify_cq(a.send_cq, ANY));
			if (ibv_poll_cq(a.send_cq, 1, &wc))
				break;
			expect_cq_event(&a, a.send_cq);
		}
		check_wc(&wc, &a, id, IBV_WC_SUCCESS);
	}
}

/* Every library arms with its consumer index. UCX relies on the event, as does libbnxt_re 44. */
static void arming_behind_fires_at_once(void)
{
	struct end a, b;

	need_softrnic();
	connect_pair(&a, &b, CONFIG(.events = true));
	post_recv(&a, 1, 0, 8);
	post(&b, IBV_WR_SEND, 1, 0, 8);
	expect_done(&b, IBV_WR_SEND, 1, 8);
	settle();
	CHECK_OK(ibv_req_notify_cq(a.recv_cq, ANY));
	expect_cq_event(&a, a.recv_cq);
}

static void moderate(struct end *end, u16 count, u16 period_us)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { count, period_us } };
	int err;

	need_one_machine("moderating a CQ");
	err = ibv_modify_cq(end->send_cq, &attr);
	if (vendor_of(&near) != MLX5 && vendor_of(&near) != MLX4) {
		CHECK_EQ(err, EOPNOTSUPP);
		skip("the vendor's driver has no CQ moderation");
	}
	CHECK_OK(err);
}

/* Returns the seconds from the post of @count requests to their one event. */
static double time_to_event(struct end *end, int count)
{
	struct work works[count];
	double start, end_time;

	CHECK_OK(ibv_req_notify_cq(end->send_cq, ANY));
	for (int id = 0; id < count; id++)
		work_init(&works[id], end, IBV_WR_RDMA_WRITE, id, 0, 8);
	work_chain(works, count);
	start = now();
	work_post(works);
	expect_cq_event(end, end->send_cq);
	end_time = now();
	for (int id = 0; id < count; id++)
		expect_done(end, IBV_WR_RDMA_WRITE, id, 8);
	return end_time - start;
}

static void expect_event_within(struct end *end, int count, double seconds)
{
	struct wait wait = {};

	while (time_to_event(end, count) >= seconds)
		keep_waiting(&wait, "an event before the period's end");
}

static void moderation_delays_the_event(void)
{
	const u16 period_us = vendor_of(&near) == MLX4 ? 30000 : 4095;
	const double period = period_us / 1e6;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.events = true));
	moderate(&a, 3, period_us);
	for (int round = 0; round < 10; round++)
		CHECK(time_to_event(&a, 1 + round % 2) >= period);
	expect_no_cq_event(&a);
	if (machine_is_slow())
		skip("a request takes this machine as long as the longest period");
	step("the count is reached");
	expect_event_within(&a, 3, period);
	step("moderation is off again");
	moderate(&a, 0, 0);
	expect_event_within(&a, 1, period);
}

static void cq_is_destroyed_while_its_event_waits(void)
{
	struct end a, b;

	for (int round = 0; round < 10; round++) {
		connect_pair(&a, &b, CONFIG(.events = true, .size = PAGE));
		moderate(&a, 100, 400 * (round + 1));
		CHECK_OK(ibv_req_notify_cq(a.send_cq, ANY));
		transfer(&a, IBV_WR_RDMA_WRITE, 0, 8);
		end_close(&a);
		end_close(&b);
	}
}

const struct test_case test_cases[] = {
	CASE(one_event_per_arming),
	CASE(arming_an_idle_cq_is_silent),
	CASE_WITH(solicited_rc, "send", IBV_WR_SEND),
	CASE_WITH(solicited_rc, "write_imm", IBV_WR_RDMA_WRITE_WITH_IMM),
	CASE(solicited_datagram),
	CASE(errors_count_as_solicited),
	CASE_WITH(wider_arming_wins, "any_first", ANY),
	CASE_WITH(wider_arming_wins, "solicited_first", SOLICITED),
	CASE(no_wakeup_is_lost),
	CASE(arming_behind_fires_at_once),
	CASE(moderation_delays_the_event),
	CASE(cq_is_destroyed_while_its_event_waits),
	{}
};
