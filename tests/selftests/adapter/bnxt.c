// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Where libbnxt_re would crash or mislead a program, if the adapter let it. */
#include "selftest.h"

static struct end a, b;

/* The library leaves the SGE of the lap before in the slot. */
static void empty_receive_has_no_stale_sge(void)
{
	need_back_end("bnxt");
	connect_pair(&a, &b, CONFIG(.depth = 1));
	for (int lap = 0; lap < 4; lap++)
		transfer(&a, IBV_WR_SEND, 0, 100);
	post_recv(&b, 1, 0, 0);
	scramble(&a, 0, 100);
	post(&a, IBV_WR_SEND, 1, 0, 100);
	expect_recv_error(&b, 1, IBV_WC_LOC_LEN_ERR);
	check_memory(&b);
}

/* A terminal CQE or an error event would have it follow a NULL receive queue. */
static void qp_on_an_srq_fails_without_a_crash(int by_peer)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct work work;

	need_back_end("bnxt");
	end_open(&a, &near, CONFIG());
	end_open(&b, &far, CONFIG(.srq = MUST(ibv_create_srq(far.pd, &attr))));
	connect_ends(&a, &b);
	post(&b, IBV_WR_SEND, 1, 0, 8);
	post(&b, IBV_WR_SEND, 2, 0, 8);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	work.wr.wr.rdma.rkey ^= OTHER_TAG;
	if (by_peer)
		expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
	else
		end_move(&b, IBV_QPS_ERR);
	expect_async(&far, IBV_EVENT_QP_LAST_WQE_REACHED, b.qp);
	expect_no_async(&far);
	expect_send_error(&b, 1, IBV_WC_WR_FLUSH_ERR);
	expect_send_error(&b, 2, IBV_WC_WR_FLUSH_ERR);
	expect_empty(b.send_cq);
	expect_empty(b.recv_cq);
}

/* Polling one CQ must do, although a terminal CQE speaks for both. */
static void each_cq_flushes_alone(int receive)
{
	need_back_end("bnxt");
	connect_pair(&a, &b, CONFIG());
	for (int id = 0; id < 3; id++) {
		post(&a, IBV_WR_SEND, id, 0, 8);
		post_recv(&a, id, 0, 8);
	}
	end_move(&a, IBV_QPS_ERR);
	for (int i = 0; i < 6; i++)
		(i / 3 == receive ? expect_send_error : expect_recv_error)(&a, i % 3,
									   IBV_WC_WR_FLUSH_ERR);
	settle();
	expect_empty(a.send_cq);
	expect_empty(a.recv_cq);
}

/* Reading the event has the library flush whatever no CQE has retired. */
static void event_flushes_no_finished_request(void)
{
	struct work work;

	need_back_end("bnxt");
	connect_pair(&a, &b, CONFIG());
	work_init(&work, &b, IBV_WR_RDMA_READ, 1, 0, 8);
	work.wr.send_flags = 0;
	work_apply(&work);
	work_post(&work);
	expect_memory(&b);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	work.wr.wr.rdma.rkey ^= OTHER_TAG;
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
	expect_async(&far, IBV_EVENT_QP_ACCESS_ERR, b.qp);
	expect_empty(b.send_cq);
}

/* Newer libraries post it as type 0xff. */
static void send_with_invalidate_is_an_error(void)
{
	struct ibv_send_wr *bad;
	struct work work;

	need_back_end("bnxt");
	connect_pair(&a, &b, CONFIG());
	post_recv(&b, 1, 0, 8);
	work_init(&work, &a, IBV_WR_SEND_WITH_INV, 1, 0, 8);
	if (!ibv_post_send(a.qp, &work.wr, &bad))
		expect_send_error(&a, 1, IBV_WC_LOC_QP_OP_ERR);
	expect_empty(b.recv_cq);
}

static void address_handle_of_another_pd(void)
{
	struct ibv_ah_attr path = path_between(&near, &far);
	char *mark = log_mark(&near);

	need_back_end("bnxt");
	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UD));
	a.ah = MUST(ibv_create_ah(MUST(ibv_alloc_pd(near.ctx)), &path));
	post(&a, IBV_WR_SEND, 1, 0, 8);
	expect_send_error(&a, 1, IBV_WC_LOC_QP_OP_ERR);
	expect_log(&near, mark, "has no address handle");
}

/* The library maps the doorbell with its first PD, and keeps it. */
static void doorbell_outlives_the_first_pd(void)
{
	struct ibv_pd *first = near.pd;

	need_back_end("bnxt");
	near.pd = MUST(ibv_alloc_pd(near.ctx));
	CHECK_OK(ibv_dealloc_pd(first));
	connect_pair(&a, &b, CONFIG());
	transfer_each(&a);
}

const struct test_case test_cases[] = {
	CASE(empty_receive_has_no_stale_sge),
	CASE_WITH(qp_on_an_srq_fails_without_a_crash, "by_its_owner", false),
	CASE_WITH(qp_on_an_srq_fails_without_a_crash, "by_its_peer", true),
	CASE_WITH(each_cq_flushes_alone, "sends_first", 0),
	CASE_WITH(each_cq_flushes_alone, "receives_first", 1),
	CASE(event_flushes_no_finished_request),
	CASE(send_with_invalidate_is_an_error),
	CASE(address_handle_of_another_pd),
	CASE(doorbell_outlives_the_first_pd),
	{}
};
