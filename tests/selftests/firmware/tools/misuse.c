// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Mistakes that only the sanitizer names, each with a corrected twin. A "finds"
 * comment marks a line that its report has to show.
 */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "devx.h"
#include "firmware.h"

#define LEN	1024
#define DEPTH	16

static struct end a, b;
static bool wrong;

static void replace_memory(struct end *end)
{
	CHECK(mmap(end->buf, end->cfg.size, PROT_READ | PROT_WRITE,
		   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == end->buf);
}

/* What a registration cache does when it learns of the change. */
static void register_again(struct end *end)
{
	CHECK_OK(ibv_dereg_mr(end->mr));
	end->mr = MUST(ibv_reg_mr(end->pd, end->buf, end->cfg.size, FULL_ACCESS));
}

static void await_write(struct end *end)
{
	expect_done(end, IBV_WR_RDMA_WRITE, 1, LEN);
}

static void unmap_source(void)
{
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, LEN);	/* finds unmapped_in_flight */
	if (!wrong)
		await_write(&a);
	CHECK_OK(munmap(a.buf, PAGE));	/* finds unmapped_in_flight */
	if (wrong)
		await_write(&a);
}

static void deregister_target(void)
{
	need_library(LIB_ERRORS);
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, LEN);	/* finds deregistered_in_flight */
	if (!wrong)
		await_write(&a);
	CHECK_OK(ibv_dereg_mr(b.mr));	/* finds deregistered_in_flight */
	b.mr = NULL;
	if (wrong)
		expect_send_error(&a, 1, IBV_WC_REM_ACCESS_ERR);
}

static void abandon(void)
{
	post(&a, IBV_WR_RDMA_READ, 1, 0, LEN);	/* finds deregistered_in_flight */
	if (!wrong)
		end_move(&a, IBV_QPS_ERR);
	CHECK_OK(ibv_dereg_mr(a.mr));
	a.mr = NULL;
}

static void stale_target(void)
{
	replace_memory(&b);	/* finds stale_region */
	if (!wrong)
		register_again(&b);
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, LEN);	/* finds stale_region */
	await_write(&a);
	CHECK_EQ(!memcmp(a.buf, b.buf, LEN), !wrong);
}

static void stale_source(void)
{
	CHECK_OK(madvise(a.buf, a.cfg.size, MADV_DONTNEED));
	if (!wrong)
		register_again(&a);
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, LEN);	/* finds stale_region */
	await_write(&a);
}

static void stale_receive(void)
{
	replace_memory(&b);
	if (!wrong)
		register_again(&b);
	post_recv(&b, 1, 0, LEN);
	post(&a, IBV_WR_SEND, 1, 0, LEN);	/* finds stale_region */
	expect_done(&a, IBV_WR_SEND, 1, LEN);
}

static void race(enum ibv_wr_opcode op)
{
	struct end second_a, second_b;
	struct work work;

	connect_pair(&second_a, &second_b, CONFIG());
	work_init(&work, &a, op, 1, LEN / 2, LEN);
	work.end = &second_a;
	post(&a, op, 1, 0, LEN);
	if (!wrong)
		expect_done(&a, op, 1, LEN);
	work_post(&work);
	if (wrong)
		expect_done(&a, op, 1, LEN);
	expect_done(&second_a, op, 1, LEN);
	end_close(&second_a);
	end_close(&second_b);
}

static void writes_race(void)
{
	race(IBV_WR_RDMA_WRITE);	/* finds write_race */
}

static void reads_race(void)
{
	race(IBV_WR_RDMA_READ);	/* finds write_race */
}

static void overlapping_receives(void)
{
	post_recv(&b, 1, 0, LEN);
	if (wrong)
		post_recv(&b, 2, LEN - 1, LEN);
	post(&a, IBV_WR_SEND, 1, 0, LEN);
	expect_recv(&b, IBV_WR_SEND, 1, LEN);
	if (!wrong)
		post_recv(&b, 2, LEN - 1, LEN);
	post(&a, IBV_WR_SEND, 2, 0, LEN);	/* finds receive_overlap */
	expect_recv(&b, IBV_WR_SEND, 2, LEN);
}

/* The providers count for themselves, so only a program that writes WQEs can do this. */
static void ring_overrun(void)
{
	struct write_wqe wqe;
	struct ring ring;
	u64 doorbell;

	need_mlx5();
	ring_attach(&ring, &a);
	for (int i = 0; i < ring.qp.sq.wqe_cnt + 1; i++) {
		wqe = ring_write_wqe(&ring, 0, LEN);
		if (wrong)
			wqe.ctrl.fm_ce_se = 0;
		doorbell = ring_queue(&ring, &wqe, 1);
		ring_doorbell(&ring, doorbell);	/* finds send_queue_overrun */
		if (!wrong)
			ring_next(&ring);
	}
}

static void never_signal(void)
{
	struct work work;

	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, LEN);
	for (int i = 1; i <= DEPTH; i++) {
		work.wr.send_flags = !wrong && i == DEPTH ? IBV_SEND_SIGNALED : 0;
		work_post(&work);	/* finds send_queue_full */
	}
}

static void cq_overrun(void)
{
	struct end sender, receiver;
	struct ibv_cq *cq;

	need_library(LIB_OVERRUN_EVENT);
	cq = MUST(ibv_create_cq(near.ctx, 1, NULL, NULL, 0));
	end_open(&sender, &near, CONFIG(.send_cq = cq, .depth = 4 * cq->cqe + 4));
	end_open(&receiver, &far, CONFIG());
	connect_ends(&sender, &receiver);
	for (int i = 0; i < sender.cfg.depth; i++) {
		post(&sender, IBV_WR_RDMA_WRITE, 1, 0, LEN);	/* finds cq_overrun */
		if (!wrong)
			await_write(&sender);
	}
	if (wrong)
		expect_async(&near, IBV_EVENT_CQ_ERR, cq);
	end_close(&sender);
	end_close(&receiver);
	CHECK_OK(ibv_destroy_cq(cq));
}

static void post_in_child(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		if (wrong)
			post(&a, IBV_WR_RDMA_WRITE, 1, 0, LEN);	/* finds forked_post */
		_exit(EXIT_SUCCESS);
	}
	CHECK_EQ(waitpid(child, &status, 0), child);
	/* A library that keeps its rings from its children has the child crash. */
	if (WIFSIGNALED(status))
		skip("the child has no rings, and got \"%s\"", strsignal(WTERMSIG(status)));
	if (!wrong)
		transfer(&a, IBV_WR_RDMA_WRITE, 0, LEN);
}

static void late_receive(void)
{
	u64 before = read_counter(&far, "no_receive_posted");

	if (!wrong)
		post_recv(&b, 1, 0, LEN);
	post(&a, IBV_WR_SEND, 1, 0, LEN);	/* finds no_receive */
	if (wrong) {
		expect_counter_above(&far, "no_receive_posted", before);
		post_recv(&b, 1, 0, LEN);
	}
	expect_done(&a, IBV_WR_SEND, 1, LEN);
}

static void write_past_region(void)
{
	struct work work;

	need_library(LIB_ERRORS);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, LEN);
	work_aim(&work, b.cfg.size - LEN + wrong, b.mr->rkey);
	work_post(&work);	/* finds failed_request */
	CHECK_EQ(next_wc(a.send_cq).status, wrong ? IBV_WC_REM_ACCESS_ERR : IBV_WC_SUCCESS);
}

static void devx_reuse(void)
{
	struct write_wqe wqe;
	struct devx_end devx;
	struct end peer;

	devx_connect(&devx, &peer);
	wqe = ring_write_wqe(&devx.ring, 0, LEN);
	ring_doorbell(&devx.ring, ring_queue(&devx.ring, &wqe, 1));	/* finds buffer_changed */
	if (wrong)
		scramble(&devx.end, 0, LEN);
	ring_expect_done(&devx.ring, MLX5_OPCODE_RDMA_WRITE, 0);
	devx_close(&devx);
	end_close(&peer);
}

static void leak(void)
{
	struct ibv_cq *cq = MUST(ibv_create_cq(near.ctx, 1, NULL, NULL, 0)); /* finds object_leak */

	if (!wrong)
		CHECK_OK(ibv_destroy_cq(cq));
}

/* What a fault rule causes is no mistake of the program. */
static void injected_error(void)
{
	need_library(LIB_ERRORS);
	add_rule(&far, "action=error; status=rem_access_err; direction=receive; qp=%u",
		 b.qp->qp_num);
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, LEN);
	expect_send_error(&a, 1, IBV_WC_REM_ACCESS_ERR);
}

static void tear_down(void)
{
	end_close(&a);
	end_close(&b);
	CHECK_OK(ibv_dealloc_pd(near.pd));
	CHECK_OK(ibv_dealloc_pd(far.pd));
}

static void run(const struct test_case *row)
{
	wrong = row->arg;
	connect_pair(&a, &b, CONFIG(.depth = DEPTH));
	atexit(tear_down);
	((void (*)(void))row->data)();
}

#define ROW(name, fn, wrong) { name "." #fn, .run_row = run, .data = fn, .arg = wrong }
#define WRONG(...) ROW("wrong", __VA_ARGS__, true)
#define RIGHT(...) ROW("right", __VA_ARGS__, false)

const struct test_case test_cases[] = {
	WRONG(unmap_source), RIGHT(unmap_source),
	WRONG(deregister_target), RIGHT(deregister_target),
	WRONG(abandon), RIGHT(abandon),
	WRONG(stale_target), RIGHT(stale_target),
	WRONG(stale_source), RIGHT(stale_source),
	WRONG(stale_receive), RIGHT(stale_receive),
	WRONG(writes_race), RIGHT(writes_race),
	WRONG(reads_race), RIGHT(reads_race),
	WRONG(overlapping_receives), RIGHT(overlapping_receives),
	WRONG(ring_overrun), RIGHT(ring_overrun),
	WRONG(never_signal), RIGHT(never_signal),
	WRONG(cq_overrun), RIGHT(cq_overrun),
	WRONG(post_in_child), RIGHT(post_in_child),
	WRONG(late_receive), RIGHT(late_receive),
	WRONG(write_past_region), RIGHT(write_past_region),
	WRONG(devx_reuse), RIGHT(devx_reuse),
	WRONG(leak), RIGHT(leak),
	ROW("right", injected_error, false),
	{}
};
