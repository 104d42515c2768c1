// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* On-board memory: traffic through it, its bounds, and sharing it out. */
#include "selftest.h"

#define DM_ACCESS (FULL_ACCESS | IBV_ACCESS_ZERO_BASED)

static size_t device_memory_size(void)
{
	struct ibv_device_attr_ex attr = {};

	CHECK_OK(ibv_query_device_ex(near.ctx, NULL, &attr));
	if (!attr.max_dm_size)
		skip("the device has no on-board memory");
	return attr.max_dm_size;
}

static struct ibv_dm *allocate(struct node *node, size_t length)
{
	struct ibv_alloc_dm_attr attr = { .length = length };

	return ibv_alloc_dm(node->ctx, &attr);
}

static void aim_at(struct work *work, u64 offset, const struct ibv_mr *mr)
{
	work->wr.wr.rdma.remote_addr = offset;
	work->wr.wr.rdma.rkey = mr->rkey;
}

static void region_starts_at_its_offset(void)
{
	static u8 expected[3 * 4096], found[sizeof(expected)];
	struct ibv_dm *dm;
	struct ibv_mr *mr;
	struct work work;
	struct end a, b;

	device_memory_size();
	connect_pair(&a, &b, CONFIG());
	dm = MUST(allocate(&far, sizeof(expected)));
	mr = MUST(ibv_reg_dm_mr(b.pd, dm, 4000, 5000, DM_ACCESS));
	CHECK_OK(ibv_memcpy_to_dm(dm, 0, expected, sizeof(expected)));

	scramble(&a, 0, 5000);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 4992);
	aim_at(&work, 8, mr);
	work_post(&work);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 4992);
	memcpy(expected + 4008, a.buf, 4992);

	work_init(&work, &a, IBV_WR_RDMA_WRITE, 2, 0, 4993);
	aim_at(&work, 8, mr);
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);

	CHECK_OK(ibv_memcpy_from_dm(found, dm, 0, sizeof(found)));
	CHECK_EQ(memcmp(found, expected, sizeof(found)), 0);
	CHECK_EQ(ibv_free_dm(dm), EBUSY);
	CHECK_OK(ibv_dereg_mr(mr));
	CHECK_OK(ibv_free_dm(dm));
}

static void contexts_share_one_supply(void)
{
	size_t size = device_memory_size();
	struct ibv_dm *all;

	need_softrnic();
	all = MUST(allocate(&near, size));
	CHECK_EQ(!allocate(&far, 64), true);
	CHECK_OK(ibv_free_dm(all));
	MUST(allocate(&far, size));
}

/* The library splits the number of an allocation over two bytes of the offset. */
static void many_allocations_stay_apart(void)
{
	struct ibv_dm *dms[300];
	u32 i, found;

	device_memory_size();
	for (i = 0; i < ARRAY_SIZE(dms); i++) {
		dms[i] = MUST(allocate(&near, sizeof(i)));
		CHECK_OK(ibv_memcpy_to_dm(dms[i], 0, &i, sizeof(i)));
	}
	for (i = 0; i < ARRAY_SIZE(dms); i++) {
		CHECK_OK(ibv_memcpy_from_dm(&found, dms[i], 0, sizeof(found)));
		CHECK_EQ(found, i);
	}
}

const struct test_case test_cases[] = {
	CASE(region_starts_at_its_offset),
	CASE(contexts_share_one_supply),
	CASE(many_allocations_stay_apart),
	{}
};
