// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory windows and invalidation. The far end owns the window, the near end uses it. */
#include "selftest.h"

#define START	(PAGE + 8)
#define LEN	5000
#define BIND_ID	7

static struct end a, b;
static struct ibv_mr *region;	/* grants no remote access itself */
static struct ibv_mw *window;
static u32 rkey;

static void set_up(enum ibv_mw_type type)
{
	need_capability(IBV_DEVICE_MEM_WINDOW, "memory windows");
	if (type == IBV_MW_TYPE_2)
		need_capability(IBV_DEVICE_MEM_WINDOW_TYPE_2B, "type 2B windows");
	connect_pair(&a, &b, CONFIG(.size = 4 * PAGE));
	region = MUST(ibv_reg_mr(b.pd, b.buf, 3 * PAGE,
				 IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND));
	window = MUST(ibv_alloc_mw(b.pd, type));
	rkey = window->rkey;
}

static void post_bind(size_t offset, size_t len, unsigned int access)
{
	struct ibv_mw_bind_info info = { region, (uintptr_t)b.buf + offset, len, access };
	struct ibv_mw_bind bind = { BIND_ID, IBV_SEND_SIGNALED, info };
	struct work work;

	if (window->type == IBV_MW_TYPE_1) {
		CHECK_OK(ibv_bind_mw(b.qp, window, &bind));
		rkey = window->rkey;
		return;
	}
	/* mlx5 finds a window by its index, but rxe wants the current key. */
	if (is_rxe(&far))
		window->rkey = rkey;
	rkey = ibv_inc_rkey(rkey);
	work_init(&work, &b, IBV_WR_BIND_MW, BIND_ID, 0, 0);
	work.wr.bind_mw.mw = window;
	work.wr.bind_mw.rkey = rkey;
	work.wr.bind_mw.bind_info = info;
	work_post(&work);
}

static void bind_window(size_t offset, size_t len, unsigned int access)
{
	post_bind(offset, len, access);
	expect_done(&b, IBV_WR_BIND_MW, BIND_ID, 0);
}

static struct work *through_window(enum ibv_wr_opcode op, size_t offset, u32 len)
{
	static struct work work;

	scramble(&a, offset, len);
	work_init(&work, &a, op, 1, offset, len);
	work_aim(&work, offset, rkey);
	return &work;
}

static void expect_closed(void)
{
	expect_refusal(through_window(IBV_WR_RDMA_WRITE, START, 8), IBV_WC_REM_ACCESS_ERR);
}

static void post_local_invalidate(u32 key)
{
	struct work work;

	work_init(&work, &b, IBV_WR_LOCAL_INV, 2, 0, 0);
	work.wr.invalidate_rkey = key;
	work_post(&work);
}

static void invalidate_locally(void)
{
	post_local_invalidate(rkey);
	expect_done(&b, IBV_WR_LOCAL_INV, 2, 0);
}

static void grants_exactly_its_range(int type)
{
	set_up(type);
	bind_window(START, LEN, REMOTE_ACCESS);
	work_run(through_window(IBV_WR_RDMA_WRITE, START, LEN));
	work_run(through_window(IBV_WR_RDMA_READ, START, LEN));
	work_run(through_window(IBV_WR_ATOMIC_FETCH_AND_ADD, START, 8));
	rxe_defect("checks an access against the region, not the window");
	expect_refusal(through_window(IBV_WR_RDMA_WRITE, START + 1, LEN), IBV_WC_REM_ACCESS_ERR);
}

static void grants_only_its_rights(int type)
{
	set_up(type);
	bind_window(START, LEN, IBV_ACCESS_REMOTE_READ);
	work_run(through_window(IBV_WR_RDMA_READ, START, LEN));
	expect_closed();
}

static void closed_before_binding(int type)
{
	set_up(type);
	expect_closed();
}

static void rebinding_retires_the_old_key(int type)
{
	u32 old;

	set_up(type);
	bind_window(START, LEN, REMOTE_ACCESS);
	old = rkey;
	if (type == IBV_MW_TYPE_2)
		invalidate_locally();
	bind_window(0, 3 * PAGE, REMOTE_ACCESS);
	work_run(through_window(IBV_WR_RDMA_WRITE, 0, 3 * PAGE));
	rkey = old;
	expect_closed();
}

/* The specification lets a device either refuse, or leave the window an orphan. */
static void never_outlives_its_region(int type)
{
	set_up(type);
	bind_window(START, LEN, REMOTE_ACCESS);
	if (ibv_dereg_mr(region)) {
		work_run(through_window(IBV_WR_RDMA_WRITE, START, LEN));
		CHECK_OK(ibv_dealloc_mw(window));
		CHECK_OK(ibv_dereg_mr(region));
	}
	expect_closed();
}

static void closed_when_freed(int type)
{
	set_up(type);
	bind_window(START, LEN, REMOTE_ACCESS);
	CHECK_OK(ibv_dealloc_mw(window));
	expect_closed();
}

static void type_1_unbinds_with_length_zero(void)
{
	set_up(IBV_MW_TYPE_1);
	bind_window(START, LEN, REMOTE_ACCESS);
	bind_window(START, 0, REMOTE_ACCESS);
	expect_closed();
}

static void only_type_1_serves_other_qps(int type)
{
	struct end c, d;
	struct work *work;

	set_up(type);
	bind_window(START, LEN, REMOTE_ACCESS);
	connect_pair(&c, &d, CONFIG(.size = PAGE));
	a.qp = c.qp;
	a.send_cq = c.send_cq;
	b.qp = d.qp;
	work = through_window(IBV_WR_RDMA_WRITE, START, LEN);
	if (type == IBV_MW_TYPE_1)
		work_run(work);
	else
		expect_refusal(work, IBV_WC_REM_ACCESS_ERR);
}

static void zero_based(void)
{
	struct work *work;

	set_up(IBV_MW_TYPE_2);
	bind_window(START, LEN, REMOTE_ACCESS | IBV_ACCESS_ZERO_BASED);
	work = through_window(IBV_WR_RDMA_WRITE, START + 16, LEN - 16);
	work->wr.wr.rdma.remote_addr = 16;
	work_run(work);
}

/* Address 0 looks aligned, but the memory behind it is not. */
static void zero_based_misaligned_atomic(void)
{
	struct work *work;

	set_up(IBV_MW_TYPE_2);
	bind_window(START + 4, LEN, REMOTE_ACCESS | IBV_ACCESS_ZERO_BASED);
	work = through_window(IBV_WR_ATOMIC_FETCH_AND_ADD, START, 8);
	work->wr.wr.atomic.remote_addr = 0;
	expect_refusal(work, IBV_WC_REM_INV_REQ_ERR);
}

static void local_invalidate(void)
{
	set_up(IBV_MW_TYPE_2);
	bind_window(START, LEN, REMOTE_ACCESS);
	invalidate_locally();
	CHECK_OK(ibv_dereg_mr(region));
	expect_closed();
}

static void send_with_invalidate(int len)
{
	struct work work;

	set_up(IBV_MW_TYPE_2);
	bind_window(START, LEN, REMOTE_ACCESS);
	post_recv(&b, 1, 0, len);
	work_init(&work, &a, IBV_WR_SEND_WITH_INV, 1, 0, len);
	work.wr.invalidate_rkey = rkey;
	work_apply(&work);
	work_post(&work);
	expect_done(&a, IBV_WR_SEND_WITH_INV, 1, len);
	if (is_rxe(&far))
		rxe_defect("passes the kernel's value of WITH_INV to user space");
	CHECK_EQ(expect_recv(&b, IBV_WR_SEND_WITH_INV, 1, len).invalidated_rkey, rkey);
	expect_closed();
}

/* The specification leaves the status open. */
static void ordinary_region_cannot_be_invalidated(void)
{
	struct work work;

	set_up(IBV_MW_TYPE_2);
	post_recv(&b, 1, 0, 0);
	work_init(&work, &a, IBV_WR_SEND_WITH_INV, 1, 0, 0);
	work.wr.invalidate_rkey = b.mr->rkey;
	work_post(&work);
	CHECK(next_wc(b.recv_cq).status != IBV_WC_SUCCESS);
	rxe_defect("acknowledges a send whose invalidation failed");
	CHECK(next_wc(a.send_cq).status != IBV_WC_SUCCESS);
	reconnect_ends(&a, &b);
	post_local_invalidate(b.mr->rkey);
	CHECK(next_wc(b.send_cq).status != IBV_WC_SUCCESS);
	reconnect_ends(&a, &b);
	transfer_each(&a);
}

enum { OUTSIDE, NO_BIND_RIGHT, READ_ONLY, OTHER_PD, STILL_BOUND };

static void bad_bind(int flaw)
{
	set_up(IBV_MW_TYPE_2);
	if (flaw == NO_BIND_RIGHT)
		region = b.mr;
	else if (flaw == READ_ONLY)
		region = MUST(ibv_reg_mr(b.pd, b.buf, 3 * PAGE, IBV_ACCESS_MW_BIND));
	else if (flaw == OTHER_PD)
		region = MUST(ibv_reg_mr(MUST(ibv_alloc_pd(far.ctx)), b.buf, 3 * PAGE,
					 IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND));
	else if (flaw == STILL_BOUND)
		bind_window(0, 8, REMOTE_ACCESS);

	post_bind(PAGE, 2 * PAGE + (flaw == OUTSIDE), REMOTE_ACCESS);
	rxe_defect("flushes a bind that fails");
	expect_send_error(&b, BIND_ID, IBV_WC_MW_BIND_ERR);
	expect_state(&b, IBV_QPS_ERR);
	reconnect_ends(&a, &b);
	expect_closed();
}

const struct test_case test_cases[] = {
	CASE_WITH(grants_exactly_its_range, "type_1", IBV_MW_TYPE_1),
	CASE_WITH(grants_exactly_its_range, "type_2", IBV_MW_TYPE_2),
	CASE_WITH(grants_only_its_rights, "type_1", IBV_MW_TYPE_1),
	CASE_WITH(grants_only_its_rights, "type_2", IBV_MW_TYPE_2),
	CASE_WITH(closed_before_binding, "type_1", IBV_MW_TYPE_1),
	CASE_WITH(closed_before_binding, "type_2", IBV_MW_TYPE_2),
	CASE_WITH(rebinding_retires_the_old_key, "type_1", IBV_MW_TYPE_1),
	CASE_WITH(rebinding_retires_the_old_key, "type_2", IBV_MW_TYPE_2),
	CASE_WITH(never_outlives_its_region, "type_1", IBV_MW_TYPE_1),
	CASE_WITH(never_outlives_its_region, "type_2", IBV_MW_TYPE_2),
	CASE_WITH(closed_when_freed, "type_1", IBV_MW_TYPE_1),
	CASE_WITH(closed_when_freed, "type_2", IBV_MW_TYPE_2),
	CASE_WITH(only_type_1_serves_other_qps, "type_1", IBV_MW_TYPE_1),
	CASE_WITH(only_type_1_serves_other_qps, "type_2", IBV_MW_TYPE_2),
	CASE(type_1_unbinds_with_length_zero),
	CASE(zero_based),
	CASE(zero_based_misaligned_atomic),
	CASE(local_invalidate),
	CASE_WITH(send_with_invalidate, "empty", 0),
	CASE_WITH(send_with_invalidate, "three_packets", 3000),
	CASE(ordinary_region_cannot_be_invalidated),
	CASE_WITH(bad_bind, "outside_the_region", OUTSIDE),
	CASE_WITH(bad_bind, "no_bind_right", NO_BIND_RIGHT),
	CASE_WITH(bad_bind, "read_only_region", READ_ONLY),
	CASE_WITH(bad_bind, "other_pd", OTHER_PD),
	CASE_WITH(bad_bind, "still_bound", STILL_BOUND),
	{}
};
