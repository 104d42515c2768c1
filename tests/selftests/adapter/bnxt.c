// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Where libbnxt_re would crash or mislead a program, if the adapter let it. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "selftest.h"

#define CQE_SIZE	32

static struct end a, b;

/*
 * Opens the near device again with the command of another release of rdma-core,
 * and puts that context under the installed library. From 50 on, the command
 * has a mask of what the library can do, and 54 added a bit to that mask.
 */
static void open_as(int release)
{
	u64 mask = release < 54 ? 1 : 3;
	u32 reply[14];
	char path[128];
	int fd;

	need_back_end("bnxt");
	near.ctx = MUST(ibv_open_device(near.device));
	snprintf(path, sizeof(path), "/dev/infiniband/%s", near.device->dev_name);
	fd = open(path, O_RDWR);
	CHECK_OK(kernel_command(fd, IB_USER_VERBS_CMD_GET_CONTEXT, &mask,
				release < 50 ? 0 : sizeof(mask), reply, sizeof(reply)));
	CHECK(dup2(fd, near.ctx->cmd_fd) >= 0);
	CHECK(dup2(reply[0], near.ctx->async_fd) >= 0);
	near.pd = MUST(ibv_alloc_pd(near.ctx));
}

/* Every slot has held a value to compare by the time the ring has gone round. */
static void fetch_and_add_adds_when_opened_as_48(void)
{
	open_as(48);
	connect_pair(&a, &b, CONFIG());
	for (int i = 0; i < 300; i++)
		transfer(&a, i % 3 ? IBV_WR_ATOMIC_CMP_AND_SWP : IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);
}

static void reset_leaves_no_stale_addend(void)
{
	struct work work;

	open_as(48);
	need_library(LIB_REUSE);
	connect_pair(&a, &b, CONFIG());
	end_move(&a, IBV_QPS_SQD);
	work_init(&work, &a, IBV_WR_ATOMIC_CMP_AND_SWP, 1, 0, 8);
	work.wr.wr.atomic.compare_add = UINT64_MAX;
	work_post(&work);
	reconnect_ends(&a, &b);
	transfer(&a, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);
}

/* The adapter never sees the aborted request, and so cannot clear its slot. */
static void aborted_request_leaves_no_stale_addend(void)
{
	struct ibv_qp_ex *qp;

	need_back_end("bnxt");
	need_library(LIB_WR_API);
	connect_pair(&a, &b, CONFIG(.wr_api = true));
	qp = ibv_qp_to_qp_ex(a.qp);
	ibv_wr_start(qp);
	ibv_wr_atomic_cmp_swp(qp, b.mr->rkey, (uintptr_t)b.buf, UINT64_MAX, UINT64_MAX);
	ibv_wr_abort(qp);
	a.cfg.wr_api = false;
	transfer(&a, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);
}

static u64 map_ring(u32 entries)
{
	return (uintptr_t)map_memory(2 * (entries + 1) * CQE_SIZE);
}

/* Both send @entries as it is, and set it to what the adapter reports. */
static u32 create_in_kernel(u32 *entries)
{
	struct {
		u64 user_handle;
		u32 entries, vector, channel, reserved;
		u64 ring, handle;
	} request = { .entries = *entries, .channel = -1, .ring = map_ring(*entries) };
	u32 reply[8];

	CHECK_OK(kernel_command(near.ctx->cmd_fd, IB_USER_VERBS_CMD_CREATE_CQ, &request,
				sizeof(request), reply, sizeof(reply)));
	*entries = reply[1];
	return reply[0];
}

static int resize_in_kernel(u32 handle, u32 *entries)
{
	struct {
		u32 handle, entries;
		u64 ring;
	} request = { handle, *entries, map_ring(*entries) };
	u32 reply[2] = {};
	int err = kernel_command(near.ctx->cmd_fd, IB_USER_VERBS_CMD_RESIZE_CQ, &request,
				 sizeof(request), reply, sizeof(reply));

	*entries = reply[0];
	return err;
}

/* From 51 on, the library sends twice the size that the program asks for. */
static void cq_is_as_large_as_asked(int release)
{
	static const u32 sizes[] = { 1, 2, 63, 64, 65, 100, 127, 128, 1000 };
	u32 factor = release < 51 ? 1 : 2;

	open_as(release);
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		u32 entries = factor * sizes[i], handle = create_in_kernel(&entries);

		step("created with %u for %u", entries, sizes[i]);
		CHECK(entries >= sizes[i]);
		entries = factor * 3 * sizes[i];
		CHECK_OK(resize_in_kernel(handle, &entries));
		step("resized to %u for %u", entries, 3 * sizes[i]);
		CHECK(entries >= 3 * sizes[i]);
	}
}

/* These libraries take an error well, and most would wait forever for a cut-off. */
static void refused_resize_is_an_error_up_to_49(void)
{
	u32 entries = 10, handle;

	open_as(48);
	handle = create_in_kernel(&entries);
	add_rule(&near, "action=refuse; op=resize_cq; errno=ENOMEM");
	entries = 100;
	CHECK_EQ(resize_in_kernel(handle, &entries), ENOMEM);
	expect_no_async(&near);
}

/* Some of these libraries cannot take an error, and some cannot do without a cut-off. */
static void refused_resize_breaks_the_cq_from_50_to_53(void)
{
	char *mark, *rule;

	open_as(53);
	need_library(LIB_RESIZE_CQ);
	connect_pair(&a, &b, CONFIG());
	post_applied(&a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	expect_memory(&b);
	settle();
	mark = log_mark(&near);
	rule = add_rule(&near, "action=refuse; op=resize_cq; errno=ENOMEM");
	CHECK_OK(ibv_resize_cq(a.send_cq, 500));
	remove_rule(rule);
	expect_async(&near, IBV_EVENT_CQ_ERR, a.send_cq);
	expect_log(&near, mark, "resize_cq: cq .* is broken");
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 8);

	/* The library now waits for cut-offs in rings that the adapter has not pinned. */
	CHECK_OK(ibv_resize_cq(a.send_cq, 50));
	CHECK_OK(ibv_resize_cq(a.send_cq, 500));
	post(&a, IBV_WR_RDMA_WRITE, 2, 0, 8);
	expect_async(&near, IBV_EVENT_QP_FATAL, a.qp);
	CHECK_OK(ibv_destroy_qp(a.qp));
	expect_empty(a.send_cq);
	CHECK_OK(ibv_destroy_cq(a.send_cq));
}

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
	CASE(fetch_and_add_adds_when_opened_as_48),
	CASE(reset_leaves_no_stale_addend),
	CASE(aborted_request_leaves_no_stale_addend),
	CASE_WITH(cq_is_as_large_as_asked, "opened_as_48", 48),
	CASE_WITH(cq_is_as_large_as_asked, "opened_as_50", 50),
	CASE_WITH(cq_is_as_large_as_asked, "opened_as_53", 53),
	CASE_WITH(cq_is_as_large_as_asked, "opened_as_54", 54),
	CASE(refused_resize_is_an_error_up_to_49),
	CASE(refused_resize_breaks_the_cq_from_50_to_53),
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
