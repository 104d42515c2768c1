// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The limits that an adapter reports, and that it honours them. */
#include <sys/mman.h>
#include <unistd.h>

#include "selftest.h"

#define WIDTH_4X	2
#define SPEED_EDR	32
#define PHYS_LINK_UP	5
#define CHUNK		(4 * MIB)

static void connectx5_values(void)
{
	need_mlx5();
	CHECK_EQ(near.attr.vendor_id, 0x02c9);
	CHECK_EQ(near.attr.vendor_part_id, 4119);
	CHECK_EQ(near.attr.max_qp, 262144);
	CHECK_EQ(near.attr.max_qp_wr, 32768);
	CHECK_EQ(near.attr.max_sge, 30);
	CHECK_EQ(near.attr.max_qp_rd_atom, 16);
	CHECK_EQ(near.attr.max_qp_init_rd_atom, 16);
	CHECK_EQ(near.attr.max_mr_size, UINT64_MAX);
	CHECK_EQ(near.attr.atomic_cap, IBV_ATOMIC_HCA);
	CHECK_EQ(near.port.active_width, WIDTH_4X);
	CHECK_EQ(near.port.active_speed, SPEED_EDR);
	CHECK_EQ(near.port.max_msg_sz, 1UL << 30);
}

static void active_ethernet_port(void)
{
	__be16 pkey;

	need_ethernet();
	if (is_softrnic(&near))
		CHECK_EQ(near.attr.phys_port_cnt, 1);
	CHECK_EQ(near.port.state, IBV_PORT_ACTIVE);
	CHECK_EQ(near.port.phys_state, PHYS_LINK_UP);
	CHECK_EQ(near.port.link_layer, IBV_LINK_LAYER_ETHERNET);
	CHECK_EQ(near.port.max_mtu, IBV_MTU_4096);
	CHECK(near.ctx->num_comp_vectors >= 1);
	CHECK_OK(ibv_query_pkey(near.ctx, PORT, 0, &pkey));
	CHECK_EQ(pkey, 0xffff);
}

static void guids_are_distinct(void)
{
	struct ibv_device **devices = MUST(ibv_get_device_list(NULL));

	CHECK(near.attr.node_guid && near.attr.sys_image_guid);
	for (; *devices; devices++)
		CHECK_EQ(ibv_get_device_guid(*devices) == near.attr.node_guid,
			 *devices == near.device);
}

static struct ibv_qp *try_qp(struct end *end, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr_ex attr = end_qp_attr(end);

	attr.cap = cap;
	return ibv_create_qp_ex(near.ctx, &attr);
}

/* libmlx5 counts a send queue in 64-byte blocks: only the smallest requests reach the limit. */
static void deepest_queues(void)
{
	const unsigned int depth = MIN(near.attr.max_qp_wr, 32768);
	struct ibv_qp_init_attr_ex attr;
	struct end a, b;

	end_prepare(&a, &near, CONFIG(.wr_api = vendor_of(&near) == MLX5));
	attr = end_qp_attr(&a);
	attr.send_ops_flags = IBV_QP_EX_WITH_SEND;
	attr.cap.max_send_wr = depth;
	attr.cap.max_recv_wr = depth;
	a.qp = MUST(ibv_create_qp_ex(near.ctx, &attr));
	end_open(&b, &far, CONFIG());
	connect_ends(&a, &b);
	transfer(&a, IBV_WR_SEND, 0, 100);
	transfer(&b, IBV_WR_SEND, 0, 100);
}

static void beyond_the_limits(void)
{
	unsigned int depth = near.attr.max_qp_wr, sges = 2 * near.attr.max_sge;
	struct end end;

	end_prepare(&end, &near, CONFIG());
	CHECK_REFUSED(try_qp(&end, (struct ibv_qp_cap){ depth + 1, 1, 1, 1 }), EINVAL);
	CHECK_REFUSED(try_qp(&end, (struct ibv_qp_cap){ 1, depth + 1, 1, 1 }), EINVAL);
	CHECK_REFUSED(try_qp(&end, (struct ibv_qp_cap){ 1, 1, sges, 1 }), EINVAL);
	CHECK_REFUSED(try_qp(&end, (struct ibv_qp_cap){ 1, 1, 1, sges }), EINVAL);
	CHECK_REFUSED(ibv_create_cq(near.ctx, 1, NULL, NULL, near.ctx->num_comp_vectors), EINVAL);
	CHECK_REFUSED(ibv_reg_mr(near.pd, end.buf, PAGE, IBV_ACCESS_REMOTE_WRITE), EINVAL);
}

static void inline_limit_found_by_probing(void)
{
	struct ibv_qp_cap cap = { 1, 1, 1, 1 };
	int log = kernel_log_open();
	struct ibv_qp *qp;
	struct work work;
	struct end a, b;

	inline_up_to(1);
	end_prepare(&a, &near, CONFIG());
	for (unsigned int stride = 1024; stride; stride /= 2) {
		cap.max_inline_data += stride;
		qp = try_qp(&a, cap);
		if (qp) {
			CHECK_OK(ibv_destroy_qp(qp));
		} else {
			CHECK_REFUSED(qp, EINVAL);
			cap.max_inline_data -= stride;
		}
	}
	step("the limit is %u bytes", cap.max_inline_data);
	CHECK(cap.max_inline_data >= (vendor_of(&near) == BNXT ? 96 : 220) &&
	      cap.max_inline_data < 2047);

	connect_pair(&a, &b, CONFIG(.inline_size = cap.max_inline_data, .mtu = IBV_MTU_256));
	work_init(&work, &a, IBV_WR_SEND, 1, 0, cap.max_inline_data);
	work.wr.send_flags |= IBV_SEND_INLINE;
	work_run(&work);
	rxe_defect("logs every refused QP");
	expect_kernel_log_silent(log);
}

/* ConnectX rings count in 16 bits, and the others' indices have wrapped long before. */
static void ring_counters_wrap(void)
{
	static struct work works[64];
	struct end a, b;

	need_softrnic();
	if (machine_is_slow() && !options.full)
		skip("on a debug kernel, runs with --full");
	connect_pair(&a, &b, CONFIG(.depth = ARRAY_SIZE(works)));
	for (int base = 0; base < 0x10100; base += ARRAY_SIZE(works)) {
		for (int i = 0; i < ARRAY_SIZE(works); i++) {
			post_recv(&b, base + i, i * 8, 8);
			work_init(&works[i], &a, IBV_WR_SEND_WITH_IMM, base + i, i * 8, 8);
		}
		work_chain(works, ARRAY_SIZE(works));
		work_post(works);
		for (int i = 0; i < ARRAY_SIZE(works); i++) {
			expect_done(&a, IBV_WR_SEND, base + i, 8);
			expect_recv(&b, IBV_WR_SEND_WITH_IMM, base + i, 8);
		}
	}
}

/* @size bytes and a page, in which all but the first and last chunks share their memory. */
static u8 *map_aliased(size_t size)
{
	u8 *base = MUST(mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
	int fd = memfd_create("chunk", 0);

	CHECK(fd >= 0);
	CHECK_OK(ftruncate(fd, CHUNK));
	for (size_t offset = CHUNK; offset < size - CHUNK; offset += CHUNK)
		MUST(mmap(base + offset, CHUNK, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
			  fd, 0));
	return base;
}

static void largest_message(void)
{
	const size_t size = near.port.max_msg_sz;
	struct ibv_mr *source, *target;
	struct ibv_send_wr *bad;
	struct ibv_wc wc;
	struct work work;
	struct end a, b;

	if (!options.full)
		skip("runs with --full");
	if (!is_softrnic(&near))
		skip("takes minutes on an emulated CPU without the local carrier");
	set_time_limit(300);
	connect_pair(&a, &b, CONFIG(.mtu = near.port.active_mtu));
	source = MUST(ibv_reg_mr(a.pd, map_aliased(size), size + PAGE, 0));
	target = MUST(ibv_reg_mr(b.pd, map_aliased(size), size + PAGE, FULL_ACCESS));
	random_fill(source->addr, 2 * CHUNK);
	random_fill(source->addr + size - CHUNK, CHUNK);
	memset(source->addr + size, 0xff, PAGE);

	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, size);
	work.sge[0] = (struct ibv_sge){ (uintptr_t)source->addr, size, source->lkey };
	work.wr.wr.rdma.remote_addr = (uintptr_t)target->addr;
	work.wr.wr.rdma.rkey = target->rkey;
	work_post(&work);
	/* This may outlast the usual wait for a completion. */
	while (!ibv_poll_cq(a.send_cq, 1, &wc))
		settle();
	check_wc(&wc, &a, 1, IBV_WC_SUCCESS);
	CHECK(!memcmp(target->addr, source->addr, 2 * CHUNK));
	CHECK(!memcmp(target->addr + size - CHUNK, source->addr + size - CHUNK, CHUNK));

	work.sge[0].length++;
	need_library(LIB_ERRORS);
	if (!ibv_post_send(a.qp, &work.wr, &bad))
		expect_send_error(&a, 1, IBV_WC_LOC_LEN_ERR);
	CHECK_EQ(((u8 *)target->addr)[size], 0);
}

/* A WQE has 1024 bytes, of which a QP keeps room for the headers of what it may post. */
static void connectx5_inline_limits(void)
{
	struct ibv_qp_init_attr_ex attr;
	struct work work;
	struct end a, b;

	need_mlx5();
	CHECK_EQ(inline_up_to(829), 828);
	end_prepare(&a, &near, CONFIG(.wr_api = true, .inline_size = 1005));
	attr = end_qp_attr(&a);
	attr.send_ops_flags = IBV_QP_EX_WITH_SEND;
	CHECK_REFUSED(ibv_create_qp_ex(near.ctx, &attr), EINVAL);
	attr.cap.max_inline_data = 1004;
	a.qp = MUST(ibv_create_qp_ex(near.ctx, &attr));
	end_open(&b, &far, CONFIG());
	connect_ends(&a, &b);
	work_init(&work, &a, IBV_WR_SEND, 1, 0, 1004);
	work.wr.send_flags |= IBV_SEND_INLINE;
	work_run(&work);
}

const struct test_case test_cases[] = {
	CASE(connectx5_values),
	CASE(active_ethernet_port),
	CASE(guids_are_distinct),
	CASE(deepest_queues),
	CASE(beyond_the_limits),
	CASE(inline_limit_found_by_probing),
	CASE(connectx5_inline_limits),
	CASE(ring_counters_wrap),
	CASE(largest_message),
	{}
};
