// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Where libmana would mislead a program, if the adapter let it; with any profile. */
#include "selftest.h"

static struct end a, b;

static bool error_cqes_are_on(void)
{
	char *line;

	if (!has_debugfs())
		skip("only root can read the adapter's capabilities");
	line = MUST(strstr(MUST(read_text(DEBUGFS "/%s/caps", near.name)), "\nerror_cqe "));
	return !strncmp(strchr(line + 1, '\n') - 3, " on", 3);
}

/* Up to rdma-core 61, the library may flush by itself, without knowing the cause. */
static void expect_no_news(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	while (!error_cqes_are_on() && rdma_core_release() < 62 && ibv_poll_cq(cq, 1, &wc) > 0)
		CHECK_EQ(wc.status, IBV_WC_WR_FLUSH_ERR);
	expect_empty(cq);
}

/* With error CQEs and a library that reads them, @status; or else no news. */
static void expect_failure(struct end *end, struct ibv_cq *cq, u64 id, enum ibv_wc_status status)
{
	struct ibv_wc wc;

	if (error_cqes_are_on() && library_has(LIB_ERRORS)) {
		wc = next_wc(cq);
		check_wc(&wc, end, id, status);
	} else {
		expect_state(end, IBV_QPS_ERR);
		settle();
		expect_no_news(cq);
	}
}

static void failure_is_never_a_success(void)
{
	struct work works[3];

	need_back_end("mana");
	connect_pair(&a, &b, CONFIG());
	/* A receive at position 0 is what rdma-core 56 would match with a careless CQE. */
	post_recv(&a, 7, 0, 8);
	post_recv(&b, 7, 0, 8);
	for (int id = 0; id < ARRAY_SIZE(works); id++)
		work_init(&works[id], &a, IBV_WR_RDMA_WRITE, id, 0, 3000);
	work_chain(works, ARRAY_SIZE(works));
	works[1].wr.wr.rdma.rkey ^= OTHER_TAG;
	work_post(works);

	expect_done(&a, IBV_WR_RDMA_WRITE, 0, 3000);
	expect_failure(&a, a.send_cq, 1, IBV_WC_REM_ACCESS_ERR);
	expect_failure(&a, a.send_cq, 2, IBV_WC_WR_FLUSH_ERR);
	expect_failure(&a, a.recv_cq, 7, IBV_WC_WR_FLUSH_ERR);
	expect_failure(&b, b.recv_cq, 7, IBV_WC_WR_FLUSH_ERR);
	expect_async(&near, IBV_EVENT_QP_FATAL, a.qp);
	expect_async(&far, IBV_EVENT_QP_FATAL, b.qp);
	expect_no_async(&near);
	expect_no_news(a.send_cq);
}

static void owner_gets_no_event_for_its_own_move(void)
{
	need_back_end("mana");
	connect_pair(&a, &b, CONFIG());
	post_recv(&a, 1, 0, 8);
	end_move(&a, IBV_QPS_ERR);
	end_move(&a, IBV_QPS_ERR);
	expect_failure(&a, a.recv_cq, 1, IBV_WC_WR_FLUSH_ERR);
	expect_no_async(&near);
	expect_empty(a.recv_cq);
}

/* The library matches CQEs by QP number and PSN alone, and a reset leaves them. */
static void old_cqe_completes_nothing_after_a_reset(void)
{
	need_back_end("mana");
	connect_pair(&a, &b, CONFIG());
	post_recv(&b, 1, 0, 8);
	post_applied(&a, IBV_WR_SEND, 1, 0, 8);
	expect_memory(&b);
	settle();
	end_move(&a, IBV_QPS_RESET);
	end_move(&b, IBV_QPS_RESET);
	connect_ends(&a, &b);
	post_recv(&a, 2, 0, 8);
	post(&a, IBV_WR_SEND, 2, 0, 8);
	expect_empty(a.send_cq);
	post_recv(&b, 3, 0, 8);
	expect_recv(&b, IBV_WR_SEND, 3, 8);
	expect_done(&a, IBV_WR_SEND, 2, 8);
}

/* From rdma-core 62 on, the low bits tell which of a QP's rings is meant. */
static void qp_numbers_are_multiples_of_four(void)
{
	need_back_end("mana");
	for (int i = 0; i < 5; i++) {
		end_open(&a, &near, CONFIG(.size = PAGE));
		CHECK_EQ(a.qp->qp_num % 4, 0);
	}
}

/* It would send from the program's buffer, later and under its key. */
static void no_inline_data_is_granted(void)
{
	need_back_end("mana");
	end_open(&a, &near, CONFIG(.inline_size = 64));
	CHECK_EQ(a.cap.max_inline_data, 0);
}

/* The library does not check the limit, and many releases repeat a list's first SGE. */
static void list_arrives_whole_or_fails(int second_length)
{
	struct work work;

	need_back_end("mana");
	connect_pair(&a, &b, CONFIG(.sges = near.attr.max_sge));
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 100);
	work.sge[1] = sge_at(&a, PAGE, second_length);
	work.wr.num_sge = 2;
	if (near.attr.max_sge > 1 && library_has(LIB_SGE_LISTS))
		return work_run(&work);
	work_post(&work);
	expect_failure(&a, a.send_cq, 1, IBV_WC_LOC_QP_OP_ERR);
	check_memory(&b);
}

static void receive_with_too_many_sges_fails_the_qp(void)
{
	struct ibv_sge sges[MAX_SGES];

	need_back_end("mana");
	connect_pair(&a, &b, CONFIG());
	for (int i = 0; i <= b.cap.max_recv_sge; i++)
		sges[i] = sge_at(&b, 8 * i, 8);
	post_recv_list(&b, 1, sges, b.cap.max_recv_sge + 1);
	post(&a, IBV_WR_SEND, 1, 0, 8);
	expect_failure(&b, b.recv_cq, 1, IBV_WC_WR_FLUSH_ERR);
	expect_async(&far, IBV_EVENT_QP_FATAL, b.qp);
	check_memory(&b);
}

/* The library has posted the READ's scatter list by the time it finds no room. */
static void refused_read_leaves_no_buffer_behind(void)
{
	struct ibv_send_wr *bad;
	struct work work;
	int count = 0;

	need_back_end("mana");
	connect_pair(&a, &b, CONFIG(.depth = 64));
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 0);
	while (!ibv_post_send(a.qp, &work.wr, &bad))
		CHECK(++count < 1000);
	work_init(&work, &a, IBV_WR_RDMA_READ, 2, 0, 100);
	CHECK(ibv_post_send(a.qp, &work.wr, &bad));
	while (count--)
		expect_done(&a, IBV_WR_RDMA_WRITE, 1, 0);
	transfer(&a, IBV_WR_RDMA_READ, PAGE, 100);
}

static void library_sees_an_overrun(void)
{
	struct ibv_wc wc;

	need_back_end("mana");
	end_open(&a, &near, CONFIG(.depth = 128,
				   .send_cq = MUST(ibv_create_cq(near.ctx, 1, NULL, NULL, 0))));
	end_open(&b, &far, CONFIG());
	connect_ends(&a, &b);
	for (int id = 0; id <= a.send_cq->cqe; id++)
		post_applied(&a, IBV_WR_RDMA_WRITE, id, 8 * id, 8);
	expect_memory(&b);
	settle();
	CHECK_EQ(ibv_poll_cq(a.send_cq, 1, &wc), -1);
}

/* A command with no flag, and with @vendor_size bytes of the vendor's request. */
static int create_cq_in_kernel(u32 entries, size_t vendor_size, size_t vendor_reply_size)
{
	struct {
		u64 user_handle;
		u32 entries, vector, channel, reserved;
		u64 ring, flags;
	} request = { .entries = entries, .channel = -1, .ring = (uintptr_t)map_memory(2 * PAGE) };
	u32 reply[4];

	return kernel_command(near.ctx->cmd_fd, IB_USER_VERBS_CMD_CREATE_CQ, &request,
			      offsetof(typeof(request), ring) + vendor_size, reply,
			      sizeof(struct ib_uverbs_create_cq_resp) + vendor_reply_size);
}

/* The kernel's ABI keeps the flag only for old kernels, so a library may drop it. */
static void cq_needs_no_flag(void)
{
	need_back_end("mana");
	CHECK_OK(create_cq_in_kernel(64, 16, 8));
}

/* Up to rdma-core 52, a CQ is for raw packets, and its command has no room for a reply. */
static void old_library_is_told_what_it_needs(int vendor_size)
{
	char *mark;

	need_back_end("mana");
	mark = log_mark(&near);
	CHECK_EQ(create_cq_in_kernel(64, vendor_size, 0), EOPNOTSUPP);
	expect_log(&near, mark, "RDMA needs rdma-core 53");
}

/* The application's CPU cannot reach this memory, and the driver does not tell its size. */
static void device_memory_keeps_what_is_written(void)
{
	struct ibv_alloc_dm_attr attr = { .length = PAGE };
	struct work work;
	struct ibv_mr *mr;

	need_back_end("mana");
	need_library(LIB_DEVICE_MEMORY);
	connect_pair(&a, &b, CONFIG());
	mr = MUST(ibv_reg_dm_mr(b.pd, MUST(ibv_alloc_dm(far.ctx, &attr)), 0, PAGE,
				FULL_ACCESS | IBV_ACCESS_ZERO_BASED));
	for (int id = 0; id < 2; id++) {
		enum ibv_wr_opcode op = id ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;

		work_init(&work, &a, op, id, id * PAGE, 3000);
		work.wr.wr.rdma.remote_addr = 8;
		work.wr.wr.rdma.rkey = mr->rkey;
		work_post(&work);
		expect_done(&a, op, id, 3000);
	}
	memcpy(a.model + PAGE, a.model, 3000);
	check_memory(&a);
}

/* What the kernel's own driver reports. */
static void identity_is_that_of_the_card(void)
{
	need_back_end("mana");
	CHECK_EQ(near.attr.device_cap_flags, IBV_DEVICE_RC_RNR_NAK_GEN);
	CHECK_EQ(near.attr.vendor_part_id, 3);
	CHECK(!strcmp(read_sysfs(&near, "device/device"), "0x00ba"));
}

const struct test_case test_cases[] = {
	CASE(cq_needs_no_flag),
	CASE_WITH(old_library_is_told_what_it_needs, "up_to_51", 8),
	CASE_WITH(old_library_is_told_what_it_needs, "52", 16),
	CASE(identity_is_that_of_the_card),
	CASE(failure_is_never_a_success),
	CASE(owner_gets_no_event_for_its_own_move),
	CASE(old_cqe_completes_nothing_after_a_reset),
	CASE(qp_numbers_are_multiples_of_four),
	CASE(no_inline_data_is_granted),
	CASE_WITH(list_arrives_whole_or_fails, "equal_lengths", 100),
	CASE_WITH(list_arrives_whole_or_fails, "other_lengths", 2000),
	CASE(receive_with_too_many_sges_fails_the_qp),
	CASE(refused_read_leaves_no_buffer_behind),
	CASE(library_sees_an_overrun),
	CASE(device_memory_keeps_what_is_written),
	{}
};
