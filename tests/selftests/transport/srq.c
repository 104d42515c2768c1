// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */
#include "selftest.h"

/* Two connections, whose far ends share an SRQ. */
static struct end a[2], b[2];
static struct ibv_srq *srq;

static void set_up(const struct config *cfg, unsigned int depth)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = depth, .max_sge = 3 } };
	struct config shared = *cfg;

	if (!far.attr.max_srq)
		skip("the device reports no SRQs");
	srq = MUST(ibv_create_srq(far.pd, &attr));
	shared.srq = srq;
	for (int i = 0; i < 2; i++) {
		end_open(&a[i], &near, cfg);
		end_open(&b[i], &far, &shared);
		connect_ends(&a[i], &b[i]);
	}
}

/* Many laps of a small queue. */
static void qps_take_turns(int type)
{
	set_up(CONFIG(.type = type, .size = 2 * PAGE), 4);
	for (int i = 0; i < 12; i++)
		transfer_each(&a[random_below(2)]);
}

static void send_into(int qp, u64 id, u32 len)
{
	post(&a[qp], IBV_WR_SEND, id, 0, len);
	expect_done(&a[qp], IBV_WR_SEND, id, len);
}

/* libmlx5 links entries again in the order in which they are polled. */
static void polled_out_of_order(void)
{
	set_up(CONFIG(.size = 8 * KIB), 8);
	for (int base = 0; base < 64; base += 8) {
		for (int i = 0; i < 8; i++)
			post_recv(&b[0], base + i, i * KIB, KIB);
		for (int i = 0; i < 8; i++) {
			scramble(&a[i % 2], 0, 100);
			memcpy(b[0].model + i * KIB, a[i % 2].model, 100);
			send_into(i % 2, base + i, 100);
		}
		for (int qp = 1; qp >= 0; qp--)
			for (int i = qp; i < 8; i += 2)
				expect_recv(&b[qp], IBV_WR_SEND, base + i, 100);
		check_memory(&b[0]);
	}
}

static void several_sges(void)
{
	struct ibv_sge sges[3];

	set_up(CONFIG(), 4);
	sges[0] = sge_at(&b[0], 8000, 1500);
	sges[1] = sge_at(&b[0], 4000, 0);
	sges[2] = sge_at(&b[0], 0, 2000);
	post_recv_list(&b[0], 1, sges, 3);
	send_into(0, 1, 3000);
	expect_recv(&b[0], IBV_WR_SEND, 1, 3000);
	memcpy(b[0].model + 8000, a[0].model, 1500);
	memcpy(b[0].model, a[0].model + 1500, 1500);
	check_memory(&b[0]);
}

static void empty_queue_answers_rnr(void)
{
	set_up(CONFIG(), 4);
	post_applied(&a[0], IBV_WR_SEND, 1, 0, 3000);
	settle();
	expect_empty(a[0].send_cq);
	post_recv(&b[0], 1, 0, 3000);
	expect_recv(&b[0], IBV_WR_SEND, 1, 3000);
	check_memory(&b[0]);
}

static u32 queried_limit(void)
{
	struct ibv_srq_attr attr;

	CHECK_OK(ibv_query_srq(srq, &attr));
	return attr.srq_limit;
}

static void limit_fires_once_below_it(void)
{
	set_up(CONFIG(), 16);
	for (int id = 0; id < 8; id++)
		post_recv(&b[0], id, 0, 8);
	CHECK_OK(ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = 4 }, IBV_SRQ_LIMIT));
	CHECK_EQ(queried_limit(), 4);
	for (int id = 0; id < 4; id++)
		send_into(id % 2, id, 8);
	expect_no_async(&far);

	send_into(0, 4, 8);
	expect_async(&far, IBV_EVENT_SRQ_LIMIT_REACHED, srq);
	CHECK_EQ(queried_limit(), 0);
	send_into(1, 5, 8);
	expect_no_async(&far);
	CHECK_EQ(ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = 1000 }, IBV_SRQ_LIMIT),
		 EINVAL);
}

static void idle_qp_fails(void)
{
	set_up(CONFIG(), 4);
	for (int id = 0; id < 4; id++)
		post_recv(&b[1], id, 0, 8);
	end_move(&b[0], IBV_QPS_ERR);
	old_rxe_defect("may not raise LAST_WQE_REACHED");
	expect_async(&far, IBV_EVENT_QP_LAST_WQE_REACHED, b[0].qp);
	for (int id = 0; id < 4; id++) {
		send_into(1, id, 8);
		expect_recv(&b[1], IBV_WR_SEND, id, 8);
	}
	expect_empty(b[0].recv_cq);
	expect_no_async(&far);
	CHECK_EQ(ibv_destroy_srq(srq), EBUSY);
}

/* Returns whether the QP failed before the message was complete. */
static bool fail_during_a_message(u32 len)
{
	struct wait wait = {};
	struct ibv_wc wc;

	b[0].buf[0] = ~a[0].buf[0];
	post_recv(&b[0], 1, 0, len);
	post_recv(&b[1], 2, 0, 8);
	post(&a[0], IBV_WR_SEND, 1, 0, len);
	while (__atomic_load_n(b[0].buf, __ATOMIC_ACQUIRE) != a[0].buf[0])
		keep_waiting(&wait, "the message to start");
	end_move(&b[0], IBV_QPS_ERR);

	expect_async(&far, IBV_EVENT_QP_LAST_WQE_REACHED, b[0].qp);
	/* The event promises that the buffer has been given back. */
	CHECK_EQ(ibv_poll_cq(b[0].recv_cq, 1, &wc), 1);
	check_wc(&wc, &b[0], 1, wc.status ? IBV_WC_WR_FLUSH_ERR : IBV_WC_SUCCESS);
	send_into(1, 2, 8);
	expect_recv(&b[1], IBV_WR_SEND, 2, 8);
	expect_empty(b[0].recv_cq);
	expect_no_async(&far);
	return wc.status;
}

static void qp_fails_in_mid_message(void)
{
	const u32 len = 4 * MIB;

	need_one_machine("polling memory");
	rxe_defect("loses the buffer of a message that was under way");
	set_up(CONFIG(.size = len, .mtu = IBV_MTU_256), 4);
	for (int attempt = 0; attempt < 20; attempt++) {
		if (fail_during_a_message(len))
			return;
		reconnect_ends(&a[0], &b[0]);
	}
	skip("every message was complete before its QP could be failed");
}

const struct test_case test_cases[] = {
	CASE_WITH(qps_take_turns, "rc", IBV_QPT_RC),
	CASE_WITH(qps_take_turns, "ud", IBV_QPT_UD),
	CASE(polled_out_of_order),
	CASE(several_sges),
	CASE(empty_queue_answers_rnr),
	CASE(limit_fires_once_below_it),
	CASE(idle_qp_fails),
	CASE(qp_fails_in_mid_message),
	{}
};
