// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A failing QP completes every request once and in order, whatever its peer is doing. */
#include <pthread.h>

#include "selftest.h"

#define OUTSTANDING	128

/* Successes, then flushes, and nothing else. */
static void expect_drained(struct end *end, struct ibv_cq *cq, int most_successes)
{
	bool flushing = false;

	for (int id = 0; id < OUTSTANDING; id++) {
		struct ibv_wc wc = next_wc(cq);

		flushing |= id >= most_successes || wc.status == IBV_WC_WR_FLUSH_ERR;
		check_wc(&wc, end, id, flushing ? IBV_WC_WR_FLUSH_ERR : IBV_WC_SUCCESS);
	}
	expect_empty(cq);
}

static void discard(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	while (ibv_poll_cq(cq, 1, &wc) > 0)
		;
}

/* Some of each queue can succeed, and is doing so as the QP fails. */
static void error_with_full_queues(void)
{
	struct end a, b;

	need_library(LIB_ERRORS);
	open_pair(&a, &b, CONFIG(.depth = OUTSTANDING, .size = PAGE));
	for (int round = 0; round < rounds(20, 1000); round++) {
		int accepted = random_below(16), incoming = random_below(16);

		step("round %d", round);
		reconnect_ends(&a, &b);
		discard(b.send_cq);
		discard(b.recv_cq);
		for (int id = 0; id < OUTSTANDING; id++) {
			post_recv(&a, id, 0, 64);
			post(&a, IBV_WR_SEND, id, 64, 64);
		}
		for (int id = 0; id < accepted; id++)
			post_recv(&b, id, 0, 64);
		for (int id = 0; id < incoming; id++)
			post(&b, IBV_WR_SEND, id, 64, 64);
		end_move(&a, IBV_QPS_ERR);
		expect_drained(&a, a.send_cq, accepted);
		expect_drained(&a, a.recv_cq, incoming);
		set_time_limit(60);
	}
}

/* The pause lets a timer that looks for late receives back off. */
static void late_posts_wake_a_waiter(int type)
{
	struct end a, b;

	need_library(LIB_POST_IN_ERROR);
	connect_pair(&a, &b, CONFIG(.type = type, .events = true));
	end_move(&a, IBV_QPS_ERR);
	for (int id = 0; id < 3; id++) {
		settle();
		CHECK_OK(ibv_req_notify_cq(a.send_cq, 0));
		post(&a, IBV_WR_SEND, id, 0, 8);
		expect_cq_event(&a, a.send_cq);
		expect_send_error(&a, id, IBV_WC_WR_FLUSH_ERR);

		rxe_defect("does not notice a receive that is posted in the error state");
		CHECK_OK(ibv_req_notify_cq(a.recv_cq, 0));
		post_recv(&a, id, 0, 8);
		expect_cq_event(&a, a.recv_cq);
		expect_recv_error(&a, id, IBV_WC_WR_FLUSH_ERR);
	}
}

static void unsignalled_work_flushes_too(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	for (int id = 0; id < 8; id++) {
		work_init(&work, &a, IBV_WR_SEND, id, 0, 8);
		work.wr.send_flags = 0;
		work_post(&work);
	}
	end_move(&a, IBV_QPS_ERR);
	for (int id = 0; id < 8; id++)
		expect_send_error(&a, id, IBV_WC_WR_FLUSH_ERR);
	expect_empty(a.send_cq);
}

static pthread_barrier_t start;

static void *post_together(void *work)
{
	pthread_barrier_wait(&start);
	work_post(work);
	return NULL;
}

static void post_at_once(struct work *first, struct work *second)
{
	pthread_t thread;

	CHECK_OK(pthread_barrier_init(&start, NULL, 2));
	CHECK_OK(pthread_create(&thread, NULL, post_together, first));
	post_together(second);
	CHECK_OK(pthread_join(thread, NULL));
}

/* A request is refused, or flushed because its QP has just refused the other. */
static void two_qps_fail_each_other(int op)
{
	struct work works[2];
	struct end ends[2];

	need_library(LIB_ERRORS);
	open_pair(&ends[0], &ends[1], CONFIG(.size = 2 * PAGE));
	for (int round = 0; round < rounds(10, 100); round++) {
		step("round %d", round);
		reconnect_ends(&ends[0], &ends[1]);
		for (int i = 0; i < 2; i++) {
			work_init(&works[i], &ends[i], op, i, 0, is_atomic(op) ? 8 : 5000);
			work_aim(&works[i], 0, ends[!i].mr->rkey ^ OTHER_TAG);
		}
		post_at_once(&works[0], &works[1]);
		for (int i = 0; i < 2; i++) {
			struct ibv_wc wc = next_wc(ends[i].send_cq);

			check_wc(&wc, &ends[i], i, wc.status == IBV_WC_WR_FLUSH_ERR ?
				 IBV_WC_WR_FLUSH_ERR : IBV_WC_REM_ACCESS_ERR);
			expect_state(&ends[i], IBV_QPS_ERR);
			check_memory(&ends[i]);
		}
	}
}

/* Opposite runs at once would deadlock a carrier that locks both QPs. */
static void two_qps_serve_each_other(int op)
{
	u32 len = is_atomic(op) ? 8 : 16 * KIB;
	struct work works[2];
	struct end ends[2];

	connect_pair(&ends[0], &ends[1], CONFIG(.min_rnr_timer = 1));
	for (int round = 0; round < rounds(10, 100); round++) {
		step("round %d", round);
		for (int i = 0; i < 2; i++) {
			scramble(&ends[i], 0, ends[i].cfg.size);
			work_init(&works[i], &ends[i], op, round, i * 32 * KIB, len);
		}
		work_apply(&works[0]);
		work_apply(&works[1]);
		post_at_once(&works[0], &works[1]);
		/* The receives come late, so that both sends meet RNR first. */
		for (int i = 0; is_send(op) && i < 2; i++)
			post_recv(&ends[i], round, !i * 32 * KIB, len);
		for (int i = 0; i < 2; i++) {
			expect_done(&ends[i], op, round, len);
			if (is_send(op))
				expect_recv(&ends[!i], op, round, len);
		}
		check_memory(&ends[0]);
		check_memory(&ends[1]);
	}
}

const struct test_case test_cases[] = {
	CASE(error_with_full_queues),
	CASE_WITH(late_posts_wake_a_waiter, "rc", IBV_QPT_RC),
	CASE_WITH(late_posts_wake_a_waiter, "ud", IBV_QPT_UD),
	CASE(unsignalled_work_flushes_too),
	CASE_WITH(two_qps_fail_each_other, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(two_qps_fail_each_other, "read", IBV_WR_RDMA_READ),
	CASE_WITH(two_qps_fail_each_other, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE_WITH(two_qps_serve_each_other, "send", IBV_WR_SEND),
	CASE_WITH(two_qps_serve_each_other, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(two_qps_serve_each_other, "read", IBV_WR_RDMA_READ),
	CASE_WITH(two_qps_serve_each_other, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	{}
};
