// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Where libmlx4 would crash or mislead a program, if the adapter let it. */
#include <fcntl.h>

#include "selftest.h"

#define XRC_TARGET	0x800000

static struct end a, b;

/* The library zeroes the ring, and zeros are valid entries. */
static void new_cq_is_empty(void)
{
	struct ibv_cq *cq;

	need_back_end("mlx4");
	cq = MUST(ibv_create_cq(near.ctx, 100, NULL, NULL, 0));
	CHECK_EQ(cq->cqe, 127);
	expect_empty(cq);
	for (int size = 1000; size; size /= 10) {
		CHECK_OK(ibv_resize_cq(cq, size));
		expect_empty(cq);
	}
}

/* The library takes its ring's mask from the reply. */
static void receive_ring_is_reported_exactly(void)
{
	need_back_end("mlx4");
	connect_pair(&a, &b, CONFIG(.depth = 5, .sges = 3));
	CHECK_EQ(b.cap.max_recv_wr, 8);
	CHECK_EQ(b.cap.max_recv_sge, 4);
	for (int lap = 0; lap < 8; lap++)
		transfer_each(&a);
}

/* With WQEs larger than the send queue's, the receive queue comes first. */
static void receive_queue_first_in_the_buffer(void)
{
	struct ibv_qp_init_attr_ex attr;

	need_back_end("mlx4");
	end_prepare(&a, &near, CONFIG());
	attr = end_qp_attr(&a);
	attr.cap.max_recv_sge = 32;
	a.qp = MUST(ibv_create_qp_ex(near.ctx, &attr));
	end_open(&b, &far, CONFIG());
	connect_ends(&a, &b);
	transfer_each(&a);
	transfer_each(&b);
}

/* The library looks up a completion by its SRQ if, and only if, that bit is set. */
static void only_xrc_targets_have_bit_23(void)
{
	struct ibv_xrcd_init_attr domain = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
	};
	struct ibv_qp *target;

	need_back_end("mlx4");
	attr.xrcd = MUST(ibv_open_xrcd(near.ctx, &domain));
	target = MUST(ibv_create_qp_ex(near.ctx, &attr));
	CHECK(target->qp_num & XRC_TARGET);
	end_open(&a, &near, CONFIG(.type = IBV_QPT_XRC_SEND));
	CHECK(!(a.qp->qp_num & XRC_TARGET));
}

/* The largest of these fill 64 units, which the size field cannot hold. */
static void wqes_up_to_a_whole_slot(void)
{
	struct work work;

	need_back_end("mlx4");
	connect_pair(&a, &b, CONFIG(.inline_size = inline_up_to(1024), .depth = 2));
	CHECK(a.cfg.inline_size > 900);
	for (u32 len = 880; len <= a.cap.max_inline_data; len++) {
		step("%u bytes", len);
		work_init(&work, &a, IBV_WR_RDMA_WRITE, len, len, len);
		work.wr.send_flags |= IBV_SEND_INLINE;
		work_run(&work);
	}
}

/* The library posts whatever it is given. */
static void inline_read_is_an_error(void)
{
	struct work work;

	need_back_end("mlx4");
	connect_pair(&a, &b, CONFIG(.inline_size = 64));
	work_init(&work, &a, IBV_WR_RDMA_READ, 1, 0, 8);
	work.wr.send_flags |= IBV_SEND_INLINE;
	work_post(&work);
	expect_send_error(&a, 1, IBV_WC_LOC_QP_OP_ERR);
}

/* The library reads it from the field of the immediate. */
static void pkey_index_is_zero(void)
{
	need_back_end("mlx4");
	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UD));
	post_recv(&b, 1, 0, PAGE);
	post(&a, IBV_WR_SEND, 1, 0, 8);
	CHECK_EQ(expect_recv(&b, IBV_WR_SEND, 1, 8).pkey_index, 0);
}

const struct test_case test_cases[] = {
	CASE(new_cq_is_empty),
	CASE(receive_ring_is_reported_exactly),
	CASE(receive_queue_first_in_the_buffer),
	CASE(only_xrc_targets_have_bit_23),
	CASE(wqes_up_to_a_whole_slot),
	CASE(inline_read_is_an_error),
	CASE(pkey_index_is_zero),
	{}
};
