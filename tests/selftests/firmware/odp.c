// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* On-demand paging: every operation into and out of cold pages. */
#include <sys/mman.h>

#include "firmware.h"

#define SIZE		(16 * PAGE)
#define MESSAGES	12
#define TIB		(MIB * MIB)

static u64 pinned_kib(void)
{
	return number_after(MUST(read_text("/proc/self/status")), "VmPin:");
}

static void cold_transfer(struct end *a, enum ibv_wr_opcode op, size_t offset, u32 len)
{
	struct work work;

	step("opcode %d with %u bytes", op, len);
	discard_pages(a);
	discard_pages(a->peer);
	if (op != IBV_WR_ATOMIC_CMP_AND_SWP) {
		transfer(a, op, offset, len);
		return;
	}
	/* It must match what an untouched page holds, or nothing is written. */
	work_init(&work, a, op, 1, offset, len);
	work.wr.wr.atomic.compare_add = 0;
	work_run(&work);
}

/* Every message crosses a page boundary. */
static void each_cold_operation(struct end *a)
{
	cold_transfer(a, IBV_WR_SEND, PAGE - 300, 900);
	cold_transfer(a, IBV_WR_SEND_WITH_IMM, 2 * PAGE - 20, 200);
	if (a->cfg.type == IBV_QPT_UD)
		return;
	cold_transfer(a, IBV_WR_SEND, 1, 9 * PAGE);
	cold_transfer(a, IBV_WR_RDMA_WRITE, 2, 9 * PAGE);
	cold_transfer(a, IBV_WR_RDMA_WRITE_WITH_IMM, 3, 9 * PAGE);
	cold_transfer(a, IBV_WR_RDMA_READ, 4, 9 * PAGE);
	cold_transfer(a, IBV_WR_ATOMIC_FETCH_AND_ADD, 3 * PAGE, 8);
	cold_transfer(a, IBV_WR_ATOMIC_CMP_AND_SWP, SIZE - 8, 8);
}

static void nothing_is_pinned(enum transport transport, void (*page)(struct end *, size_t))
{
	struct end a, b;
	u64 rings;

	need_odp(transport);
	connect_transport(&a, &b, transport, CONFIG(.size = PAGE));
	rings = pinned_kib() - 2 * PAGE / KIB;
	page(&a, SIZE);
	page(&b, SIZE);
	each_cold_operation(&a);
	transfer_each(&a);
	CHECK_EQ(pinned_kib(), rings);
}

static void explicit_region(int transport)
{
	nothing_is_pinned(transport, page_on_demand);
}

static void implicit_region(int transport)
{
	need_implicit_odp();
	nothing_is_pinned(transport, page_implicitly);
}

/* Reading gives the adapter the shared zero page, which a write must not reach. */
static void write_after_read_of_untouched_pages(void)
{
	struct work work;
	struct end a, b;

	connect_cold(&a, &b, RC, SIZE);
	scramble(&a, 0, SIZE);
	work_init(&work, &a, IBV_WR_RDMA_READ, 1, 0, SIZE);
	work_run(&work);
	transfer(&a, IBV_WR_RDMA_WRITE, PAGE, PAGE);
}

/* With all buffers posted ahead, one that a fault used up would shift the ids. */
static void one_srq_buffer_per_message(int transport)
{
	const u32 header = is_datagram(transport) ? GRH_SIZE : 0, len = header ? 1000 : 3 * PAGE;
	const size_t slot = 4 * PAGE, start = PAGE - 500;
	struct end a, b;

	connect_cold(&a, &b, transport, (MESSAGES + 1) * slot);
	for (int i = 0; i <= MESSAGES; i++)
		post_recv(&b, i, start + i * slot, header + len);
	for (int i = 0; i < MESSAGES; i++) {
		size_t offset = start + i * slot;

		step("message %d", i);
		discard_pages(&b);
		scramble(&a, offset, len);
		post_applied(&a, IBV_WR_SEND_WITH_IMM, i, offset, len);
		expect_recv(&b, IBV_WR_SEND_WITH_IMM, i, len);
		expect_done(&a, IBV_WR_SEND, i, len);
		memcpy(b.model + offset, b.buf + offset, header);
		check_memory(&b);
	}
	settle();
	expect_empty(b.recv_cq);
}

/* Later messages arrive during a fault. Not even a datagram may be lost or overtake. */
static void burst_into_cold_pages(int transport)
{
	const u32 header = is_datagram(transport) ? GRH_SIZE : 0, len = 1000;
	struct end a, b;

	connect_cold(&a, &b, transport, SIZE);
	scramble(&a, 0, SIZE);
	for (int i = 0; i < MESSAGES; i++)
		post_recv(&b, i, i * PAGE, header + len);
	for (int i = 0; i < MESSAGES; i++)
		post_applied(&a, IBV_WR_SEND_WITH_IMM, i, i * PAGE, len);
	for (int i = 0; i < MESSAGES; i++) {
		expect_recv(&b, IBV_WR_SEND_WITH_IMM, i, len);
		expect_done(&a, IBV_WR_SEND, i, len);
		memcpy(b.model + i * PAGE, b.buf + i * PAGE, header);
	}
	check_memory(&b);
}

/* Either QP may get any buffer, so each message starts with its own number. */
static void two_qps_fault_on_one_srq(void)
{
	const size_t slot = 2 * PAGE;
	u32 buffers = 0, messages = 0;
	struct end a[2], b[2];

	connect_cold(&a[0], &b[0], RC_SRQ, MESSAGES * slot);
	end_open(&a[1], &near, CONFIG(.size = MESSAGES * slot));
	end_open(&b[1], &far, CONFIG(.srq = b->cfg.srq, .recv_cq = b->recv_cq));
	connect_ends(&a[1], &b[1]);
	for (int i = 0; i < MESSAGES; i++) {
		scramble(&a[i % 2], i * slot, slot);
		a[i % 2].buf[i * slot] = i;
		post_recv(b, i, i * slot, slot);
	}
	for (int i = 0; i < MESSAGES; i++)
		post(&a[i % 2], IBV_WR_SEND, i, i * slot, slot);
	for (int i = 0; i < MESSAGES; i++) {
		struct ibv_wc wc = next_wc(b->recv_cq);
		const u8 *data = b->buf + wc.wr_id * slot;

		check_wc(&wc, &b[*data % 2], wc.wr_id, IBV_WC_SUCCESS);
		CHECK(!memcmp(data, a[*data % 2].buf + *data * slot, slot));
		buffers |= 1 << wc.wr_id;
		messages |= 1 << *data;
	}
	CHECK_EQ(buffers, (1 << MESSAGES) - 1);
	CHECK_EQ(messages, (1 << MESSAGES) - 1);
}

/* No retry may be spent on the faults. Some source pages stay untouched. */
static void long_read_between_cold_pages(int mib)
{
	const size_t size = mib * MIB;
	struct end a, b;

	need_odp(RC);
	connect_transport(&a, &b, RC, CONFIG(.size = PAGE, .mtu = near.port.active_mtu,
					     .retry_cnt = 1, .rnr_retry = 0));
	page_on_demand(&a, size);
	page_on_demand(&b, size);
	for (size_t offset = PAGE; offset < size; offset += 7 * PAGE)
		random_fill(b.buf + offset - 16, 32);
	post(&a, IBV_WR_RDMA_READ, 1, 0, size);
	expect_done(&a, IBV_WR_RDMA_READ, 1, size);
	CHECK(!memcmp(a.buf, b.buf, size));
}

static void cold_destination_needs_an_rnr_retry(void)
{
	struct end a, b;

	need_softrnic();
	need_odp(RC);
	connect_transport(&a, &b, RC, CONFIG(.rnr_retry = 0));
	page_on_demand(&b, SIZE);
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 100);
	expect_send_error(&a, 1, IBV_WC_RNR_RETRY_EXC_ERR);
	check_memory(&b);
}

static u64 available_kib(void)
{
	return number_after(MUST(read_text("/proc/meminfo")), "MemAvailable:");
}

/* A table with a word for each page would take 2 GiB per region. */
static void sparse_terabyte(void)
{
	const int spots = 64;
	struct end a, b;
	s64 before, used;
	double start;

	need_softrnic();
	connect_cold(&a, &b, RC, PAGE);
	before = available_kib();
	start = now();
	page_on_demand(&a, TIB);
	page_on_demand(&b, TIB);
	CHECK(now() - start < 1);

	for (int i = 1; i <= spots; i++) {
		enum ibv_wr_opcode op = i % 2 ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ;
		size_t offset = i * (TIB / spots) - 2 * PAGE;

		random_fill((i % 2 ? a.buf : b.buf) + offset, 2 * PAGE);
		post(&a, op, i, offset, 2 * PAGE);
		expect_done(&a, op, i, 2 * PAGE);
		CHECK(!memcmp(a.buf + offset, b.buf + offset, 2 * PAGE));
	}
	used = before - available_kib();
	step("the machine lost %ld KiB", used);
	CHECK(used < (s64)(32 * KIB));

	start = now();
	CHECK_OK(munmap(a.buf, TIB));
	CHECK_OK(ibv_dereg_mr(a.mr));
	CHECK_OK(ibv_dereg_mr(b.mr));
	CHECK(now() - start < 1);
}

const struct test_case test_cases[] = {
	CASE_WITH(explicit_region, "rc", RC),
	CASE_WITH(explicit_region, "ud", UD),
	CASE_WITH(explicit_region, "rc_srq", RC_SRQ),
	CASE_WITH(explicit_region, "xrc", XRC),
	CASE_WITH(explicit_region, "ud_srq", UD_SRQ),
	CASE_WITH(implicit_region, "rc", RC),
	CASE_WITH(implicit_region, "ud", UD),
	CASE_WITH(implicit_region, "rc_srq", RC_SRQ),
	CASE_WITH(implicit_region, "xrc", XRC),
	CASE_WITH(implicit_region, "ud_srq", UD_SRQ),
	CASE(write_after_read_of_untouched_pages),
	CASE_WITH(one_srq_buffer_per_message, "rc_srq", RC_SRQ),
	CASE_WITH(one_srq_buffer_per_message, "xrc", XRC),
	CASE_WITH(one_srq_buffer_per_message, "ud_srq", UD_SRQ),
	CASE_WITH(burst_into_cold_pages, "rc", RC),
	CASE_WITH(burst_into_cold_pages, "ud", UD),
	CASE_WITH(burst_into_cold_pages, "rc_srq", RC_SRQ),
	CASE_WITH(burst_into_cold_pages, "xrc", XRC),
	CASE_WITH(burst_into_cold_pages, "ud_srq", UD_SRQ),
	CASE(two_qps_fault_on_one_srq),
	CASE_WITH(long_read_between_cold_pages, "1_mib", 1),
	CASE_WITH(long_read_between_cold_pages, "2_mib", 2),
	CASE_WITH(long_read_between_cold_pages, "64_mib", 64),
	CASE(cold_destination_needs_an_rnr_retry),
	CASE(sparse_terabyte),
	{}
};
