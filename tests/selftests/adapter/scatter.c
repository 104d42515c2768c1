// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Scatter to CQE: on mlx5, a small message reaches its buffer only when it is polled. */
#include <infiniband/mlx5dv.h>

#include "selftest.h"

static struct end a, b;

static void expect_arrival_at_poll(u32 length, bool scattered)
{
	struct work work;

	step("%u bytes", length);
	scramble(&a, 0, length);
	post_recv(&b, 1, 0, PAGE);
	work_init(&work, &a, IBV_WR_SEND, 1, 0, length);
	work_post(&work);
	expect_done(&a, IBV_WR_SEND, 1, length);
	if (scattered) {
		settle();
		check_memory(&b);
	}
	work_apply(&work);
	if (!scattered)
		expect_memory(&b);
	expect_recv(&b, IBV_WR_SEND, 1, length);
	check_memory(&b);
}

static void receive(int type)
{
	connect_pair(&a, &b, CONFIG(.type = type));
	expect_arrival_at_poll(8, vendor_of(&far) == MLX5);
	expect_arrival_at_poll(32, vendor_of(&far) == MLX5);
	expect_arrival_at_poll(33, false);
}

static void receive_with_long_cqes(void)
{
	struct mlx5dv_cq_init_attr vendor = { MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE, .cqe_size = 128 };
	struct ibv_cq_init_attr_ex attr = { .cqe = 16 };
	struct ibv_cq_ex *cq;

	need_mlx5();
	cq = MUST(mlx5dv_create_cq(far.ctx, &attr, &vendor));
	end_open(&a, &near, CONFIG());
	end_open(&b, &far, CONFIG(.recv_cq = ibv_cq_ex_to_cq(cq)));
	connect_ends(&a, &b);
	for (int lap = 0; lap < 2; lap++) {
		expect_arrival_at_poll(32, true);
		expect_arrival_at_poll(64, true);
		expect_arrival_at_poll(65, false);
	}
}

static void environment_turns_it_off(void)
{
	need_mlx5();
	CHECK_OK(setenv("MLX5_SCATTER_TO_CQE", "0", true));
	connect_pair(&a, &b, CONFIG());
	expect_arrival_at_poll(8, false);
}

/* The vendor's driver scatters responses only on a QP that signals every request. */
static void read_response(int signal_all)
{
	struct work work;

	need_mlx5();
	connect_pair(&a, &b, CONFIG(.signal_all = signal_all, .events = true));
	CHECK_OK(ibv_req_notify_cq(a.send_cq, 0));
	work_init(&work, &a, IBV_WR_RDMA_READ, 1, 0, 32);
	work_post(&work);
	expect_cq_event(&a, a.send_cq);
	if (!signal_all)
		work_apply(&work);
	check_memory(&a);
	expect_done(&a, IBV_WR_RDMA_READ, 1, 32);
	work_apply(&work);
	check_memory(&a);
}

/* The completions that wait in a CQ hold data, which a resize must keep. */
static void resize_keeps_the_data(void)
{
	need_mlx5();
	connect_pair(&a, &b, CONFIG());
	for (int id = 0; id < 4; id++) {
		post_recv(&b, id, 32 * id, 32);
		post_applied(&a, IBV_WR_SEND, id, 32 * id, 32);
		expect_done(&a, IBV_WR_SEND, id, 32);
	}
	CHECK_OK(ibv_resize_cq(b.recv_cq, 1000));
	for (int id = 0; id < 4; id++)
		expect_recv(&b, IBV_WR_SEND, id, 32);
	check_memory(&b);
}

const struct test_case test_cases[] = {
	CASE_WITH(receive, "rc", IBV_QPT_RC),
	CASE_WITH(receive, "uc", IBV_QPT_UC),
	CASE(receive_with_long_cqes),
	CASE(environment_turns_it_off),
	CASE_WITH(read_response, "all_signalled", true),
	CASE_WITH(read_response, "some_signalled", false),
	CASE(resize_keeps_the_data),
	{}
};
