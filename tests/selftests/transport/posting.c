// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Order, fences, signalling and the rings behind a QP. */
#include "selftest.h"

/* Without the fence, the WRITE would send what the buffer held before the READ. */
static void fence_waits_for(int op)
{
	u32 len = is_atomic(op) ? 8 : 32 * KIB;
	struct work works[2];
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	for (int round = 0; round < rounds(4, 32); round++) {
		scramble(&b, 0, len);
		work_init(&works[0], &a, op, 1, 0, len);
		work_init(&works[1], &a, IBV_WR_RDMA_WRITE, 2, len - 8, 8);
		work_aim(&works[1], 40 * KIB, b.mr->rkey);
		works[1].wr.send_flags |= IBV_SEND_FENCE;
		work_apply(&works[0]);
		work_apply(&works[1]);
		work_chain(works, 2);
		work_post(works);
		expect_done(&a, op, 1, len);
		expect_done(&a, IBV_WR_RDMA_WRITE, 2, 8);
		check_memory(&a);
		check_memory(&b);
	}
}

static void read_sees_earlier_write(void)
{
	struct work works[2];
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	work_init(&works[0], &a, IBV_WR_RDMA_WRITE, 1, 0, 20000);
	work_init(&works[1], &a, IBV_WR_RDMA_READ, 2, 32 * KIB, 20000);
	work_aim(&works[1], 0, b.mr->rkey);
	work_apply(&works[0]);
	work_apply(&works[1]);
	work_chain(works, 2);
	work_post(works);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 20000);
	expect_done(&a, IBV_WR_RDMA_READ, 2, 20000);
	check_memory(&a);
}

static void unsignalled(int signal_all)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.depth = 16, .signal_all = signal_all));
	for (int id = 0; id < 128; id++) {
		bool last = id % 16 == 15;

		work_init(&work, &a, IBV_WR_RDMA_WRITE, id, id * 100, 100);
		work.wr.send_flags = last ? IBV_SEND_SIGNALED : 0;
		work_apply(&work);
		work_post(&work);
		if (last || signal_all)
			expect_done(&a, IBV_WR_RDMA_WRITE, id, 100);
	}
	expect_empty(a.send_cq);
	check_memory(&b);
}

/* Entries of every length, so that the ring's end falls into every part of one. */
static void rings_wrap(int wr_api)
{
	unsigned int sges = sges_up_to(12);
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.depth = 2, .sges = sges, .size = 2 * PAGE, .wr_api = wr_api,
				    .inline_size = vendor_of(&near) == MANA ? 0 : 16 * sges));
	for (int id = 0; id < rounds(150, 1000); id++) {
		step("request %d", id);
		work_init(&work, &a, random_below(2) ? IBV_WR_SEND : IBV_WR_RDMA_WRITE, id,
			  random_below(PAGE), 0);
		work.wr.num_sge = 1 + random_below(sges);
		for (int i = 0; i < work.wr.num_sge; i++)
			work.sge[i] = sge_at(&a, random_below(PAGE), 1 + random_below(16));
		if (random_below(2) && a.cap.max_inline_data && library_has(LIB_INLINE_LISTS))
			work.wr.send_flags |= IBV_SEND_INLINE;
		work_run(&work);
	}
}

/* A full queue behind one doorbell, with more READs than may be outstanding. */
static void full_queue_in_one_post(int rd_atomic)
{
	const enum ibv_wr_opcode ops[] = {
		IBV_WR_RDMA_READ, IBV_WR_RDMA_READ, add_or_read(),
		library_has(LIB_MANY_READS) ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
		IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE,
	};
	static struct work works[256];
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.depth = ARRAY_SIZE(works), .size = 2 * KIB * ARRAY_SIZE(works),
				    .rd_atomic = rd_atomic));
	for (int id = 0; id < ARRAY_SIZE(works); id++) {
		enum ibv_wr_opcode op = ops[(id / 8 + 3) % ARRAY_SIZE(ops)];

		work_init(&works[id], &a, op, id, id * 2 * KIB,
			  is_atomic(op) ? 8 : 1 + random_below(2 * KIB));
		work_apply(&works[id]);
		if (is_send(op))
			post_recv(&b, id, id * 2 * KIB, 2 * KIB);
	}
	work_chain(works, ARRAY_SIZE(works));
	work_post(works);
	for (int id = 0; id < ARRAY_SIZE(works); id++) {
		enum ibv_wr_opcode op = works[id].wr.opcode;

		expect_done(&a, op, id, works[id].sge[0].length);
		if (is_send(op))
			expect_recv(&b, op, id, works[id].sge[0].length);
	}
	check_memory(&a);
	check_memory(&b);
}

const struct test_case test_cases[] = {
	CASE_WITH(fence_waits_for, "read", IBV_WR_RDMA_READ),
	CASE_WITH(fence_waits_for, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE(read_sees_earlier_write),
	CASE_WITH(unsignalled, "silent", false),
	CASE_WITH(unsignalled, "sq_sig_all", true),
	CASE_WITH(rings_wrap, "classic", false),
	CASE_WITH(rings_wrap, "wr_api", true),
	CASE_WITH(full_queue_in_one_post, "rd_atomic_1", 1),
	CASE_WITH(full_queue_in_one_post, "rd_atomic_16", 16),
	{}
};
