// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checked traffic for the shell tests, which decide what the link does to it. */
#include "selftest.h"

#define BATCH	32
#define SLOT	(16 * KIB)

/* 67 ms, so that losses that only a timeout repairs do not dominate the run. */
#define LOSSY(...) CONFIG(.timeout = 14, __VA_ARGS__)

static void one_of_each(void)
{
	struct end a, b;

	connect_pair(&a, &b, LOSSY());
	transfer_each(&a);
	transfer_each(&b);
}

static void datagrams(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UD));
	transfer_each(&a);
	transfer_each(&b);
}

/* All additions go to one word, so a lost or repeated one changes every later result. */
static void post_random(struct work *work, struct end *end, int slot, bool atomics)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_SEND_WITH_IMM,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	enum ibv_wr_opcode op = ops[random_below(ARRAY_SIZE(ops) - !atomics)];
	u32 len = is_atomic(op) ? 8 : 1 + random_below(SLOT);

	scramble(op == IBV_WR_RDMA_READ ? end->peer : end, slot * SLOT, len);
	work_init(work, end, op, slot, slot * SLOT, len);
	if (is_atomic(op))
		work_aim(work, BATCH * SLOT, end->peer->mr->rkey);
	if (is_send(op))
		post_recv(end->peer, slot, slot * SLOT, len);
	work_apply(work);
	work_post(work);
}

static void run_mix(bool atomics)
{
	static struct work works[BATCH];
	struct end a, b;

	connect_pair(&a, &b, LOSSY(.depth = BATCH, .size = (BATCH + 1) * SLOT, .rd_atomic = 16,
				   .psn = PSN_MASK - 500));
	for (int round = 0; round < rounds(8, 32); round++) {
		step("round %d, seed %lu", round, options.seed);
		for (int slot = 0; slot < BATCH; slot++)
			post_random(&works[slot], &a, slot, atomics);
		for (int slot = 0; slot < BATCH; slot++) {
			const struct work *work = &works[slot];

			expect_done(&a, work->wr.opcode, slot, work->sge[0].length);
			if (is_send(work->wr.opcode))
				expect_recv(&b, work->wr.opcode, slot, work->sge[0].length);
		}
		check_memory(&a);
		check_memory(&b);
	}
}

static void random_mix(void)
{
	run_mix(has_atomics());
}

/* For the control: after a loss, rxe may complete an atomic without its result. */
static void mix_without_atomics(void)
{
	run_mix(false);
}

/* Unsignalled WRITEs share batches. Their targets overlap, so their order shows. */
static void quiet_streams(void)
{
	struct work work;
	struct end a, b;
	u32 len = 64;

	connect_pair(&a, &b, LOSSY(.depth = 128));
	for (int round = 0; round < rounds(4, 16); round++) {
		for (int id = 0; id < 120; id++) {
			if (!random_below(24))
				len = random_below(random_below(8) ? 200 : 3000);
			work_init(&work, &a, IBV_WR_RDMA_WRITE, id, random_below(SLOT), len);
			work_aim(&work, random_below(PAGE), b.mr->rkey);
			work.wr.send_flags = 0;
			work_apply(&work);
			work_post(&work);
		}
		transfer(&a, round % 2 ? IBV_WR_RDMA_READ : IBV_WR_SEND, 2 * SLOT, 64);
	}
}

/* The READ has 16 responses. The second WRITE's ACK must not complete it. */
static void write_read_write(void)
{
	struct end a, b;

	connect_pair(&a, &b, LOSSY());
	post_applied(&a, IBV_WR_RDMA_WRITE, 1, 0, 3000);
	post_applied(&a, IBV_WR_RDMA_READ, 2, 16 * KIB, 16 * KIB);
	post_applied(&a, IBV_WR_RDMA_WRITE, 3, 48 * KIB, 3000);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 3000);
	expect_done(&a, IBV_WR_RDMA_READ, 2, 16 * KIB);
	check_memory(&a);
	expect_done(&a, IBV_WR_RDMA_WRITE, 3, 3000);
	check_memory(&b);
}

/* The first message loses a packet. Its receive must go to the second. */
static void uc_loses_a_whole_message(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UC));
	post_recv(&b, 2, 0, 5000);
	post(&a, IBV_WR_SEND_WITH_IMM, 1, 8 * KIB, 4000);
	post_applied(&a, IBV_WR_SEND_WITH_IMM, 2, 0, 5000);
	rxe_defect("also drops the message that follows an incomplete one");
	expect_recv(&b, IBV_WR_SEND_WITH_IMM, 2, 5000);
	check_memory(&b);
}

static void dead_link(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.timeout = 15, .retry_cnt = 3));
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 3000);
	expect_retries_exceeded(&work);
	check_memory(&b);
}

/* The local stack drops every packet, which at first costs no retry. */
static void dead_link_that_says_so(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.timeout = 14, .retry_cnt = 1));
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 3000);
	expect_send_error(&a, 1, IBV_WC_RETRY_EXC_ERR);
	check_memory(&b);
}

/* For a link with an MTU of 1500. */
static void path_mtu_above_the_links(void)
{
	u64 dropped = read_counter(&near, "link_mtu_exceeded");
	char *mark = log_mark(&near);
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.mtu = IBV_MTU_4096, .timeout = 14, .retry_cnt = 1));
	transfer(&a, IBV_WR_SEND, 0, 1024);
	transfer(&a, IBV_WR_RDMA_READ, 0, 1024);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8 * KIB);
	expect_retries_exceeded(&work);
	check_memory(&b);
	expect_counter_above(&near, "link_mtu_exceeded", dropped);
	expect_log(&near, mark, "4096.*1500|1500.*4096");
}

static void write_past_the_region(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.size = PAGE));
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 16);
	work_aim(&work, PAGE - 8, b.mr->rkey);
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
	note("rkey %#x", b.mr->rkey);
}

const struct test_case test_cases[] = {
	CASE(one_of_each),
	CASE(datagrams),
	CASE(random_mix),
	CASE(mix_without_atomics),
	CASE(quiet_streams),
	CASE(write_read_write),
	CASE(uc_loses_a_whole_message),
	CASE(dead_link),
	CASE(dead_link_that_says_so),
	CASE(path_mtu_above_the_links),
	CASE(write_past_the_region),
	{}
};
