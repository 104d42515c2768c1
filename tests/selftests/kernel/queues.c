// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The parts of the kernel's queue format that storage drivers do not use. */
#include <linux/random.h>

#include "consumer.h"

#define LENGTH	600
#define TARGET	(PAGE_SIZE / 2)

static int expect_message(struct loop *loop, int index, const void *data, u32 length)
{
	struct request *receive = &loop->receives[index];

	return expect_status(&loop->sends[index], IB_WC_SUCCESS) ?:
	       expect_status(receive, IB_WC_SUCCESS) ?:
	       CHECK(receive->wc.qp == loop->qp) ?:
	       CHECK(receive->wc.byte_len == length) ?:
	       CHECK(!memcmp(loop->page + TARGET, data, length));
}

/* The queue stays full while its ring wraps, and is consumed in order. */
int test_shared_receive_queue(struct loop *loop)
{
	struct ib_sge sge = loop_sge(loop, 0, LENGTH);
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };
	int i, err = 0;

	for (i = 0; i < DEPTH && !err; i++)
		err = CHECK(!loop_post_recv(loop, i, TARGET, LENGTH));
	for (i = 0; i < 5 * DEPTH && !err; i++) {
		get_random_bytes(loop->page, LENGTH);
		err = CHECK(!loop_post_send(loop, i % DEPTH, &wr)) ?:
		      expect_message(loop, i % DEPTH, loop->page, LENGTH) ?:
		      CHECK(!loop_post_recv(loop, i % DEPTH, TARGET, LENGTH));
	}
	return err;
}

/* The bytes are taken at the post: they change before there is a receive for them. */
int test_inline_data(struct loop *loop)
{
	struct ib_sge pieces[] = {
		{ (uintptr_t)loop->page, 5 },
		{ (uintptr_t)loop->page + 5, INLINE_SIZE - 5 },
	};
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_INLINE,
		.sg_list = pieces,
		.num_sge = ARRAY_SIZE(pieces),
	};
	u8 data[INLINE_SIZE];
	int err;

	get_random_bytes(data, sizeof(data));
	memcpy(loop->page, data, sizeof(data));
	err = CHECK(!loop_post_send(loop, 0, &wr));
	memset(loop->page, 0, sizeof(data));
	pieces[1].length = TARGET;
	return err ?: CHECK(!loop_post_recv(loop, 0, TARGET, LENGTH)) ?:
	       expect_message(loop, 0, data, sizeof(data)) ?:
	       CHECK(loop_post_send(loop, 1, &wr) == -EINVAL);
}

static int register_page(struct loop *loop)
{
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_ATOMIC,
	};
	struct scatterlist sg;

	loop->mr = ib_alloc_mr(loop->pd, IB_MR_TYPE_MEM_REG, 1);
	if (CHECK(!IS_ERR(loop->mr)))
		return PTR_ERR(loop->mr);
	sg_init_one(&sg, loop->page, PAGE_SIZE);
	sg_dma_address(&sg) = loop->dma;
	sg_dma_len(&sg) = PAGE_SIZE;
	wr.mr = loop->mr;
	wr.key = loop->mr->rkey;
	return CHECK(ib_map_mr_sg(loop->mr, &sg, 1, NULL, PAGE_SIZE) == 1) ?:
	       CHECK(!loop_post_send(loop, 0, &wr.wr)) ?:
	       expect_status(&loop->sends[0], IB_WC_SUCCESS);
}

static int atomic(struct loop *loop, enum ib_wr_opcode opcode, u64 compare_add, u64 swap,
		  u64 expected)
{
	const u64 *result = (u64 *)loop->page, *target = (u64 *)(loop->page + TARGET);
	struct ib_sge sge = loop_sge(loop, 0, sizeof(u64));
	struct ib_atomic_wr wr = {
		.wr = { .opcode = opcode, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = loop->mr->iova + TARGET,
		.rkey = loop->mr->rkey,
		.compare_add = compare_add,
		.swap = swap,
	};
	u64 before = *target;

	return CHECK(!loop_post_send(loop, 0, &wr.wr)) ?:
	       expect_status(&loop->sends[0], IB_WC_SUCCESS) ?:
	       CHECK(*result == before) ?: CHECK(*target == expected);
}

int test_atomics(struct loop *loop)
{
	const u64 large = 0x0102030405060708;

	return register_page(loop) ?:
	       atomic(loop, IB_WR_ATOMIC_FETCH_AND_ADD, large, 99, large) ?:
	       atomic(loop, IB_WR_ATOMIC_FETCH_AND_ADD, 5, 99, large + 5) ?:
	       atomic(loop, IB_WR_ATOMIC_CMP_AND_SWP, large, 7, large + 5) ?:
	       atomic(loop, IB_WR_ATOMIC_CMP_AND_SWP, large + 5, 7, 7);
}

static int expect_flushed(struct request *request)
{
	return CHECK(completion_done(&request->done)) ?:
	       expect_status(request, IB_WC_WR_FLUSH_ERR);
}

/* The sends wait for receives, which are posted only once the QP has failed. */
int test_drain(struct loop *loop)
{
	struct ib_sge sge = loop_sge(loop, 0, LENGTH);
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };
	int i, err = 0;

	for (i = 0; i < DEPTH && !err; i++)
		err = CHECK(!loop_post_send(loop, i, &wr));
	ib_drain_qp(loop->qp);
	for (i = 0; i < DEPTH && !err; i++)
		err = expect_flushed(&loop->sends[i]) ?:
		      CHECK(!loop_post_recv(loop, i, TARGET, LENGTH));
	ib_drain_qp(loop->qp);
	for (i = 0; i < DEPTH && !err; i++)
		err = expect_flushed(&loop->receives[i]);
	return err;
}

/* Such a key would open all of the kernel's memory to the wire. */
int test_dma_region_has_no_remote_rights(struct loop *loop)
{
	struct ib_pd *pd = ib_alloc_pd(loop->pd->device, IB_PD_UNSAFE_GLOBAL_RKEY);

	if (!IS_ERR(pd))
		ib_dealloc_pd(pd);
	return CHECK(pd == ERR_PTR(-EOPNOTSUPP));
}
