// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RC moves exactly the bytes asked for, at every awkward size and layout. */
#include "selftest.h"

static const enum ibv_wr_opcode outbound[] = {
	IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
};

/* Around the padding, the path MTU, a page, a 64 KiB batch and a window of 128 packets. */
static void edge_sizes(int op)
{
	static const u32 sizes[] = {
		0, 1, 2, 3, 4, 5, 63, 64, 65, 1023, 1024, 1025, 2047, 2048, 2049, 3072, 4095, 4096,
		4097, 65535, 65536, 65537, 132 * KIB + 1,
	};
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.size = 140 * KIB));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t offset = i % 2 ? PAGE - 1 - random_below(8) : 0;

		step("%u bytes at offset %zu", sizes[i], offset);
		transfer(&a, op, offset, sizes[i]);
	}
}

static void every_path_mtu(void)
{
	struct end a, b;

	open_pair(&a, &b, CONFIG());
	for (enum ibv_mtu mtu = IBV_MTU_256; mtu <= link_mtu(); mtu++) {
		u32 bytes = 128 << mtu;

		a.cfg.mtu = mtu;
		b.cfg.mtu = mtu;
		reconnect_ends(&a, &b);
		for (u32 len = bytes; len <= 3 * bytes + 2; len += bytes + 1) {
			step("path MTU %u, %u bytes", bytes, len);
			transfer(&a, IBV_WR_SEND_WITH_IMM, 1, len);
			transfer(&a, IBV_WR_RDMA_WRITE_WITH_IMM, 2, len);
			transfer(&a, IBV_WR_RDMA_READ, 3, len);
		}
	}
}

static void large_messages(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.size = 2 * MIB, .mtu = link_mtu()));
	transfer(&a, IBV_WR_SEND, 1, MIB + 1);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, 2 * MIB);
	transfer(&a, IBV_WR_RDMA_READ, 3, 2 * MIB - 3);
}

static void both_directions(int wr_api)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.wr_api = wr_api));
	transfer_each(&a);
	transfer_each(&b);
}

/* Pieces of random length, in falling order of address. */
static void scattered(const struct end *end, struct ibv_sge *sges, int count, u32 longest)
{
	for (int i = 0; i < count; i++)
		sges[i] = sge_at(end, (count - i) * 2 * KIB - random_below(64),
				 1 + random_below(longest));
}

static void several_sges(int wr_api)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
	};
	static const int counts[] = { 2, 3, 7, 30 };
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.sges = sges_up_to(30), .wr_api = wr_api));
	for (int i = 0; i < ARRAY_SIZE(ops) * ARRAY_SIZE(counts); i++) {
		work_init(&work, &a, ops[i % ARRAY_SIZE(ops)], i, 5, 0);
		work.wr.num_sge = MIN(counts[i / ARRAY_SIZE(ops)], a.cfg.sges);
		step("opcode %d with %d SGEs", work.wr.opcode, work.wr.num_sge);
		scattered(&a, work.sge, work.wr.num_sge, 1500);
		scramble(&b, 0, b.cfg.size);
		work_run(&work);
	}
}

/* The message ends one byte before the last piece does. */
static void scattered_receive(void)
{
	struct ibv_sge sges[30];
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.sges = sges_up_to(ARRAY_SIZE(sges))));
	for (int count = b.cfg.sges; count > 1; count -= 7) {
		u32 len = 0;

		step("%d SGEs", count);
		scattered(&b, sges, count, 1500);
		for (int i = 0; i < count; i++) {
			u32 part = sges[i].length - (i == count - 1);

			memcpy(b.model + (sges[i].addr - (uintptr_t)b.buf), a.model + len, part);
			len += part;
		}
		post_recv_list(&b, count, sges, count);
		post(&a, IBV_WR_SEND, count, 0, len);
		expect_recv(&b, IBV_WR_SEND, count, len);
		expect_done(&a, IBV_WR_SEND, count, len);
		check_memory(&b);
	}
}

/* libmlx4 writes it as inline data, even in a READ. */
static void empty_sge_in_the_middle(int op)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.sges = sges_up_to(3)));
	work_init(&work, &a, op, 1, 0, 100);
	work.sge[1] = sge_at(&a, 1000, 0);
	work.sge[2] = sge_at(&a, 2000, 100);
	work.wr.num_sge = 3;
	work_run(&work);
}

static void inline_data(int wr_api)
{
	static const u32 sizes[] = { 1, 11, 12, 13, 28, 29, 44, 45, 64, 219, 220 };
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.inline_size = inline_up_to(220), .sges = 3, .wr_api = wr_api));
	for (int i = 0; i < ARRAY_SIZE(sizes) * ARRAY_SIZE(outbound); i++) {
		u32 len = MIN(sizes[i / ARRAY_SIZE(outbound)], a.cfg.inline_size);

		work_init(&work, &a, outbound[i % ARRAY_SIZE(outbound)], i, i * 256, len - len / 2);
		step("opcode %d, %u bytes", work.wr.opcode, len);
		work.sge[1] = sge_at(&a, 32 * KIB + i, len / 2);
		work.wr.num_sge = len > 1 ? 2 : 1;
		work.wr.send_flags |= IBV_SEND_INLINE;
		/* Inline data needs no key. */
		work.sge[0].lkey = 0;
		work.sge[1].lkey = 0;
		work_run(&work);
	}
}

/* The send waits for its receive, and meanwhile the source changes. */
static void inline_data_is_copied_at_post(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.inline_size = inline_up_to(64)));
	work_init(&work, &a, IBV_WR_SEND, 1, 0, 64);
	work.wr.send_flags |= IBV_SEND_INLINE;
	work_apply(&work);
	work_post(&work);
	scramble(&a, 0, 64);
	post_recv(&b, 1, 0, 64);
	expect_recv(&b, IBV_WR_SEND, 1, 64);
	check_memory(&b);
}

static void zero_bytes_need_no_key(void)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_RDMA_WRITE_WITH_IMM,
	};
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	for (int i = 0; i < ARRAY_SIZE(ops); i++) {
		step("opcode %d", ops[i]);
		work_init(&work, &a, ops[i], i, 0, 0);
		work.wr.sg_list = NULL;
		work.wr.wr.rdma.remote_addr = 0;
		work.wr.wr.rdma.rkey = 0;
		work_run(&work);
	}
	step("a send that must find its own receive");
	transfer(&a, IBV_WR_SEND, 0, 100);
}

static void write_imm_leaves_the_receive_buffer(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	post_recv(&b, 1, 8 * KIB, 16);
	post_applied(&a, IBV_WR_RDMA_WRITE_WITH_IMM, 1, 0, 3000);
	expect_recv(&b, IBV_WR_RDMA_WRITE_WITH_IMM, 1, 3000);
	check_memory(&b);
}

/* Every kind of request crosses the wrap, in each of its packets. */
static void psn_wrap(void)
{
	const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, add_or_read(),
	};
	struct end a, b;

	for (int i = 0; i < 3 * ARRAY_SIZE(ops); i++) {
		enum ibv_wr_opcode op = ops[i % ARRAY_SIZE(ops)];
		u32 psn = PSN_MASK - i / ARRAY_SIZE(ops);

		step("opcode %d from PSN %#x", op, psn);
		connect_pair(&a, &b, CONFIG(.psn = psn, .size = PAGE));
		for (int repeat = 0; repeat < 3; repeat++)
			transfer(&a, op, 0, is_atomic(op) ? 8 : 3000);
	}
}

const struct test_case test_cases[] = {
	CASE_WITH(both_directions, "classic", false),
	CASE_WITH(both_directions, "wr_api", true),
	CASE_WITH(edge_sizes, "send", IBV_WR_SEND),
	CASE_WITH(edge_sizes, "send_imm", IBV_WR_SEND_WITH_IMM),
	CASE_WITH(edge_sizes, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(edge_sizes, "write_imm", IBV_WR_RDMA_WRITE_WITH_IMM),
	CASE_WITH(edge_sizes, "read", IBV_WR_RDMA_READ),
	CASE(every_path_mtu),
	CASE(large_messages),
	CASE_WITH(several_sges, "classic", false),
	CASE_WITH(several_sges, "wr_api", true),
	CASE(scattered_receive),
	CASE_WITH(empty_sge_in_the_middle, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(empty_sge_in_the_middle, "read", IBV_WR_RDMA_READ),
	CASE_WITH(inline_data, "classic", false),
	CASE_WITH(inline_data, "wr_api", true),
	CASE(inline_data_is_copied_at_post),
	CASE(zero_bytes_need_no_key),
	CASE(write_imm_leaves_the_receive_buffer),
	CASE(psn_wrap),
	{}
};
