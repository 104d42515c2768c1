// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Contexts and domains: teardown, threads, parent domains and importing. */
#include <pthread.h>
#include <unistd.h>

#include "selftest.h"

static void objects_go_in_order(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UD, .events = true));
	transfer_each(&a);
	CHECK_OK(ibv_destroy_qp(a.qp));
	CHECK_OK(ibv_destroy_cq(a.send_cq));
	CHECK_OK(ibv_destroy_cq(a.recv_cq));
	CHECK_OK(ibv_destroy_comp_channel(a.channel));
	CHECK_OK(ibv_destroy_ah(a.ah));
	CHECK_EQ(ibv_dealloc_pd(a.pd), EBUSY);
	CHECK_OK(ibv_dereg_mr(a.mr));
	CHECK_OK(ibv_dealloc_pd(a.pd));
	CHECK_OK(ibv_close_device(near.ctx));
}

/* The peer's CM still holds the old number in time-wait. */
static void qp_numbers_are_not_reused_at_once(void)
{
	struct ibv_qp_init_attr_ex attr;
	u32 numbers[64];
	struct end end;

	end_prepare(&end, &near, CONFIG(.depth = 1));
	for (int i = 0; i < ARRAY_SIZE(numbers); i++) {
		attr = end_qp_attr(&end);
		end.qp = MUST(ibv_create_qp_ex(near.ctx, &attr));
		numbers[i] = end.qp->qp_num;
		CHECK_OK(ibv_destroy_qp(end.qp));
		for (int j = 0; j < i; j++)
			CHECK(numbers[j] != numbers[i]);
	}
}

static struct ibv_pd *parent_domain(struct ibv_parent_domain_init_attr attr)
{
	struct ibv_pd *pd;

	attr.pd = near.pd;
	pd = ibv_alloc_parent_domain(near.ctx, &attr);
	skip_if_unsupported(!pd, "parent domains");
	CHECK(pd);
	return pd;
}

static void *write_and_read(void *end)
{
	for (int id = 0; id < 200; id++) {
		enum ibv_wr_opcode op = id % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;

		post_applied(end, op, id, id * 100, 100);
		expect_done(end, op, id, 100);
	}
	return NULL;
}

/* Without thread domains, all of the threads ring one doorbell register. */
static void threads_post_at_once(int thread_domains)
{
	struct end a[3], b[3];
	pthread_t threads[3];

	for (int i = 0; i < ARRAY_SIZE(threads); i++) {
		struct ibv_parent_domain_init_attr attr = {};
		struct ibv_pd *pd = NULL;

		if (thread_domains) {
			attr.td = ibv_alloc_td(near.ctx, &(struct ibv_td_init_attr){});
			skip_if_unsupported(!attr.td, "thread domains");
			pd = parent_domain(attr);
			CHECK(attr.td);
		}
		end_open(&a[i], &near, CONFIG(.pd = pd));
		end_open(&b[i], &far, CONFIG());
		connect_ends(&a[i], &b[i]);
	}
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK_OK(pthread_create(&threads[i], NULL, write_and_read, &a[i]));
	for (int i = 0; i < ARRAY_SIZE(threads); i++) {
		CHECK_OK(pthread_join(threads[i], NULL));
		check_memory(&a[i]);
		check_memory(&b[i]);
	}
}

static void *allocate(struct ibv_pd *pd, void *count, size_t size, size_t alignment, u64 type)
{
	++*(int *)count;
	return memset(MUST(aligned_alloc(alignment, size)), 0, size);
}

static void release(struct ibv_pd *pd, void *count, void *memory, u64 type)
{
	--*(int *)count;
	free(memory);
}

static void rings_in_the_programs_own_memory(void)
{
	int allocations = 0;
	struct ibv_parent_domain_init_attr attr = {
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			     IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
		.alloc = allocate,
		.free = release,
		.pd_context = &allocations,
	};
	struct end a, b;

	end_open(&a, &near, CONFIG(.pd = parent_domain(attr)));
	end_open(&b, &far, CONFIG());
	connect_ends(&a, &b);
	CHECK(allocations > 0);
	transfer_each(&a);
	transfer_each(&b);
	CHECK_OK(ibv_destroy_qp(a.qp));
	CHECK_EQ(allocations, 0);
}

static void imported_context_shares_pd_and_mr(void)
{
	struct node imported = near;
	struct end owner, a, b;

	end_prepare(&owner, &near, CONFIG());
	imported.ctx = ibv_import_device(dup(near.ctx->cmd_fd));
	skip_if_unsupported(!imported.ctx, "context import");
	CHECK(imported.ctx);
	imported.pd = MUST(ibv_import_pd(imported.ctx, near.pd->handle));

	end_open(&a, &imported, CONFIG(.events = true));
	a.buf = owner.buf;
	a.model = owner.model;
	a.mr = MUST(ibv_import_mr(imported.pd, owner.mr->handle));
	CHECK_EQ(a.mr->lkey, owner.mr->lkey);
	CHECK_EQ(a.mr->length, owner.mr->length);
	end_open(&b, &far, CONFIG());
	connect_ends(&a, &b);
	CHECK_OK(ibv_req_notify_cq(a.send_cq, 0));
	transfer_each(&a);
	transfer_each(&b);
	expect_cq_event(&a, a.send_cq);
}

const struct test_case test_cases[] = {
	CASE(objects_go_in_order),
	CASE(qp_numbers_are_not_reused_at_once),
	CASE_WITH(threads_post_at_once, "shared_doorbell", false),
	CASE_WITH(threads_post_at_once, "thread_domains", true),
	CASE(rings_in_the_programs_own_memory),
	CASE(imported_context_shares_pd_and_mr),
	{}
};
