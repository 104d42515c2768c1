// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues: sharing, resizing, overrun, timestamps and their clock. */
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "selftest.h"

static struct end a, b;

static void set_up(struct ibv_cq *cq)
{
	end_open(&a, &near, CONFIG(.depth = 64, .send_cq = cq));
	end_open(&b, &far, CONFIG());
	connect_ends(&a, &b);
}

static struct ibv_cq *create_cq(int entries)
{
	return MUST(ibv_create_cq(near.ctx, entries, NULL, NULL, 0));
}

/* Returns once the data has arrived, with the completions left unpolled. */
static void complete_writes(int first, int count)
{
	for (int id = first; id < first + count; id++) {
		scramble(&a, 0, 8);
		post_applied(&a, IBV_WR_RDMA_WRITE, id, 0, 8);
		expect_memory(&b);
	}
}

static void expect_writes(int first, int count)
{
	for (int id = first; id < first + count; id++)
		expect_done(&a, IBV_WR_RDMA_WRITE, id, 8);
}

static void holds_as_many_as_it_reports(void)
{
	set_up(create_cq(5));
	CHECK(a.send_cq->cqe >= 5);
	need_library(LIB_FULL_CQ);
	for (int lap = 0; lap < 4; lap++) {
		complete_writes(0, a.send_cq->cqe);
		expect_writes(0, a.send_cq->cqe);
	}
	expect_no_async(&near);
}

static void destroying_a_qp_keeps_the_others_entries(void)
{
	struct end c, d;

	set_up(create_cq(64));
	end_open(&c, &near, CONFIG(.send_cq = a.send_cq));
	end_open(&d, &far, CONFIG());
	connect_ends(&c, &d);
	for (int id = 0; id < 4; id++) {
		post(&c, IBV_WR_RDMA_WRITE, 100, 0, 8);
		complete_writes(id, 1);
	}
	CHECK_EQ(ibv_destroy_cq(a.send_cq), EBUSY);
	CHECK_OK(ibv_destroy_qp(c.qp));
	complete_writes(4, 1);
	/* Whether the destroyed QP's entries remain is the library's choice. */
	for (int id = 0; id < 5;) {
		struct ibv_wc wc = next_wc(a.send_cq);

		if (wc.wr_id != 100)
			check_wc(&wc, &a, id++, IBV_WC_SUCCESS);
	}
}

/* At every position in the ring, with entries pending. */
static void resize_keeps_entries(void)
{
	need_library(LIB_RESIZE_CQ);
	set_up(create_cq(7));
	for (int round = 0; round < 24; round++) {
		int size = round % 2 ? 7 : 31, pending = round % 5;

		step("round %d", round);
		complete_writes(0, pending);
		CHECK_OK(ibv_resize_cq(a.send_cq, size));
		CHECK(a.send_cq->cqe >= size);
		complete_writes(pending, 1);
		expect_writes(0, pending + 1);
		complete_writes(0, size);
		expect_writes(0, size);
	}
	expect_no_async(&near);
}

static void resize_below_the_pending_entries(void)
{
	need_library(LIB_RESIZE_CQ);
	set_up(create_cq(31));
	complete_writes(0, 20);
	/* libbnxt_re keeps them itself. */
	CHECK_EQ(ibv_resize_cq(a.send_cq, 7), vendor_of(&near) == BNXT ? 0 : EINVAL);
	CHECK_EQ(abs(ibv_resize_cq(a.send_cq, near.attr.max_cqe + 1)), EINVAL);
	expect_writes(0, 20);
	transfer_each(&a);
}

static int resize_against_a_rule(int entries)
{
	char *rule = add_rule(&near, "action=refuse; op=resize_cq; errno=ENOMEM");
	int err = ibv_resize_cq(a.send_cq, entries);

	remove_rule(rule);
	return err;
}

/* The limit does not bind root, so root resizes as another user. */
static int resize_without_locked_memory(int entries)
{
	struct rlimit limit;
	uid_t user = geteuid();
	int err;

	CHECK_OK(getrlimit(RLIMIT_MEMLOCK, &limit));
	CHECK_OK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ PAGE, limit.rlim_max }));
	CHECK_OK(seteuid(user ?: 65534));
	err = ibv_resize_cq(a.send_cq, entries);
	CHECK_OK(seteuid(user));
	CHECK_OK(setrlimit(RLIMIT_MEMLOCK, &limit));
	return err;
}

static void refused_resize_changes_nothing(int by_rule)
{
	char *mark;
	int size;

	need_softrnic();
	need_library(LIB_RESIZE_CQ);
	need_library(LIB_REFUSED_RESIZE);
	set_up(create_cq(7));
	size = a.send_cq->cqe;
	complete_writes(0, 3);
	mark = log_mark(&near);
	/* libbnxt_re finds out by itself that the resize has not happened. */
	CHECK_EQ(by_rule ? resize_against_a_rule(500) : resize_without_locked_memory(500),
		 vendor_of(&near) == BNXT ? -EIO : ENOMEM);
	expect_log(&near, mark, "resize_cq: .*%s", by_rule ? "ENOMEM" : "RLIMIT_MEMLOCK");
	CHECK_EQ(a.send_cq->cqe, size);
	expect_writes(0, 3);
	for (int lap = 0; lap < 4; lap++) {
		complete_writes(0, size);
		expect_writes(0, size);
	}
	CHECK_OK(ibv_resize_cq(a.send_cq, 500));
	transfer_each(&a);
	expect_no_async(&near);
	CHECK_OK(ibv_destroy_qp(a.qp));
	CHECK_OK(ibv_destroy_cq(a.send_cq));
}

static void overrun(void)
{
	need_library(LIB_OVERRUN_EVENT);
	set_up(create_cq(3));
	/* libbnxt_re doubles a ring, and then tells late what it has polled. */
	for (int id = 0; id < a.send_cq->cqe * (vendor_of(&near) == BNXT ? 2 : 1) + 2; id++)
		post(&a, IBV_WR_RDMA_WRITE, id, 0, 8);
	expect_async(&near, IBV_EVENT_CQ_ERR, a.send_cq);
	expect_writes(0, a.send_cq->cqe);
	rxe_defect("repeats CQ_ERR instead of failing the QP");
	expect_async(&near, IBV_EVENT_QP_FATAL, a.qp);
	expect_state(&a, IBV_QPS_ERR);
	expect_no_async(&near);
}

static struct ibv_cq_ex *create_extended(struct ibv_cq_init_attr_ex attr, const char *feature)
{
	struct ibv_cq_ex *cq = ibv_create_cq_ex(near.ctx, &attr);

	if (!is_softrnic(&near) || vendor_of(&near) != MLX5)
		skip("only libmlx5 on softrnic is known to have %s", feature);
	CHECK(cq);
	set_up(ibv_cq_ex_to_cq(cq));
	return cq;
}

static void overrun_ignored_on_request(void)
{
	create_extended((struct ibv_cq_init_attr_ex){
		.cqe = 3,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN,
	}, "IGNORE_OVERRUN");
	complete_writes(0, 20);
	expect_no_async(&near);
	CHECK_EQ(end_state(&a), IBV_QPS_RTS);
}

static u64 wall_clock_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_REALTIME, &ts);
	return ts.tv_sec * 1000000000UL + ts.tv_nsec;
}

static void stamps_lie_between_post_and_poll(void)
{
	const u64 tolerance = 1000000;
	u64 before[2], after[2], ticks[2], wall, ticks_ns;
	struct ibv_device_attr_ex attr;
	struct ibv_cq_ex *cq;

	CHECK_OK(ibv_query_device_ex(near.ctx, NULL, &attr));
	if (!attr.completion_timestamp_mask)
		skip("the device reports no timestamps");
	cq = create_extended((struct ibv_cq_init_attr_ex){
		.cqe = 8,
		.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
	}, "wall-clock stamps");

	for (int i = 0; i < 2; i++) {
		struct wait wait = {};

		settle();
		before[i] = wall_clock_ns();
		post(&a, IBV_WR_RDMA_WRITE, i, 0, 8);
		while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}))
			keep_waiting(&wait, "a completion");
		after[i] = wall_clock_ns();
		CHECK_EQ(cq->status, IBV_WC_SUCCESS);
		CHECK_EQ(cq->wr_id, i);
		ticks[i] = ibv_wc_read_completion_ts(cq);
		wall = ibv_wc_read_completion_wallclock_ns(cq);
		ibv_end_poll(cq);
		step("posted at %lu, stamped %lu, polled at %lu", before[i], wall, after[i]);
		CHECK(wall >= before[i] - tolerance && wall <= after[i] + tolerance);
	}
	CHECK(attr.hca_core_clock);
	/* The clock is given in kHz. */
	ticks_ns = (ticks[1] - ticks[0]) * 1000000 / attr.hca_core_clock;
	CHECK(ticks_ns >= before[1] - after[0] - tolerance);
	CHECK(ticks_ns <= after[1] - before[0] + tolerance);
}

static u64 read_device_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	CHECK_OK(ibv_query_rt_values_ex(near.ctx, &values));
	return values.raw_clock.tv_nsec;
}

static void stamp_lies_between_two_readings_of_the_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	struct ibv_device_attr_ex attr;
	u64 before, after, stamp;
	struct wait wait = {};
	struct ibv_cq_ex *cq;

	CHECK_OK(ibv_query_device_ex(near.ctx, NULL, &attr));
	if (!attr.completion_timestamp_mask) {
		CHECK_EQ(ibv_query_rt_values_ex(near.ctx, &values), EOPNOTSUPP);
		skip("the device has no clock");
	}
	cq = create_extended((struct ibv_cq_init_attr_ex){
		.cqe = 8, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP,
	}, "timestamps");
	before = read_device_clock();
	settle();
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}))
		keep_waiting(&wait, "a completion");
	stamp = ibv_wc_read_completion_ts(cq);
	ibv_end_poll(cq);
	after = read_device_clock();

	step("read %lu, stamped %lu, read %lu", before, stamp, after);
	stamp = (stamp - before) & attr.completion_timestamp_mask;
	/* The clock is given in kHz, and settle() takes 20 ms. */
	CHECK(stamp >= 20 * attr.hca_core_clock && stamp <= after - before);
}

const struct test_case test_cases[] = {
	CASE(holds_as_many_as_it_reports),
	CASE(destroying_a_qp_keeps_the_others_entries),
	CASE(resize_keeps_entries),
	CASE(resize_below_the_pending_entries),
	CASE_WITH(refused_resize_changes_nothing, "by_a_rule", true),
	CASE_WITH(refused_resize_changes_nothing, "by_the_memlock_limit", false),
	CASE(overrun),
	CASE(overrun_ignored_on_request),
	CASE(stamps_lie_between_post_and_poll),
	CASE(stamp_lies_between_two_readings_of_the_clock),
	{}
};
