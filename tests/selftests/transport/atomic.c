// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Compare-and-swap and fetch-and-add. */
#include "selftest.h"

#define ADDERS	4
#define DEPTH	16

static void set_word(struct end *end, size_t offset, u64 value)
{
	set_bytes(end, offset, &value, sizeof(value));
}

/* The carries show a wrong byte order or a 32-bit addition. */
static void fetch_add_carries(int wr_api)
{
	static const u64 values[] = { 0, 1, 0xff, UINT32_MAX, INT64_MAX, UINT64_MAX };
	struct work work;
	struct end a, b;

	need_atomics();
	connect_pair(&a, &b, CONFIG(.wr_api = wr_api, .size = PAGE));
	for (int i = 0; i < ARRAY_SIZE(values); i++) {
		for (int j = 0; j < ARRAY_SIZE(values); j++) {
			step("%#lx + %#lx", values[i], values[j]);
			set_word(&b, PAGE - 8, values[i]);
			work_init(&work, &a, IBV_WR_ATOMIC_FETCH_AND_ADD, j, PAGE - 8, 8);
			work.wr.wr.atomic.compare_add = values[j];
			work_run(&work);
		}
	}
}

static void swap_needs_all_bits_equal(int wr_api)
{
	static const u64 differences[] = { 0, 1, 1UL << 31, 1UL << 32, 1UL << 63, 0 };
	struct work work;
	struct end a, b;

	need_atomics();
	connect_pair(&a, &b, CONFIG(.wr_api = wr_api, .size = PAGE));
	for (int i = 0; i < ARRAY_SIZE(differences); i++) {
		step("difference %#lx", differences[i]);
		work_init(&work, &a, IBV_WR_ATOMIC_CMP_AND_SWP, i, 8, 8);
		set_word(&b, 8, work.wr.wr.atomic.compare_add ^ differences[i]);
		work_run(&work);
	}
}

/* Only the target must be aligned. */
static void result_straddles_a_page(void)
{
	struct work work;
	struct end a, b;

	need_atomics();
	connect_pair(&a, &b, CONFIG());
	work_init(&work, &a, IBV_WR_ATOMIC_FETCH_AND_ADD, 1, PAGE - 3, 8);
	work_aim(&work, 0, b.mr->rkey);
	work_run(&work);
}

/* Each addition sees a value that no other sees. */
static void several_qps_share_a_counter(void)
{
	unsigned int total = rounds(4, 32) * ADDERS * DEPTH;
	bool *seen = MUST(calloc(total, sizeof(*seen)));
	struct end a[ADDERS], b[ADDERS];
	struct work work;

	need_atomics();
	for (int i = 0; i < ADDERS; i++)
		connect_pair(&a[i], &b[i], CONFIG(.depth = DEPTH, .size = PAGE));
	set_word(&b[0], 0, 0);

	for (unsigned int done = 0; done < total; done += ADDERS * DEPTH) {
		for (int i = 0; i < ADDERS * DEPTH; i++) {
			work_init(&work, &a[i % ADDERS], IBV_WR_ATOMIC_FETCH_AND_ADD, i, 8 * i, 8);
			work.wr.wr.atomic.remote_addr = (uintptr_t)b[0].buf;
			work.wr.wr.atomic.rkey = b[0].mr->rkey;
			work.wr.wr.atomic.compare_add = 1;
			work_post(&work);
		}
		for (int i = 0; i < ADDERS * DEPTH; i++) {
			u64 old;

			expect_done(&a[i % ADDERS], IBV_WR_ATOMIC_FETCH_AND_ADD, i, 8);
			memcpy(&old, a[i % ADDERS].buf + 8 * i, sizeof(old));
			CHECK(old < total && !seen[old]);
			seen[old] = true;
		}
	}
	refresh(&b[0]);
	CHECK_EQ(*(u64 *)b[0].buf, total);
}

const struct test_case test_cases[] = {
	CASE_WITH(fetch_add_carries, "classic", false),
	CASE_WITH(fetch_add_carries, "wr_api", true),
	CASE_WITH(swap_needs_all_bits_equal, "classic", false),
	CASE_WITH(swap_needs_all_bits_equal, "wr_api", true),
	CASE(result_straddles_a_page),
	CASE(several_qps_share_a_counter),
	{}
};
