// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An unprivileged user reaches for memory that is not theirs. */
#include <sys/resource.h>

#include "steady.h"

#define LOCKED_LIMIT	(2 * MIB)

/* What the user aims at, on the near and on the far adapter. */
static struct ibv_sge near_target, far_target;

static void refuse_local(enum ibv_wr_opcode op)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.size = PAGE));
	work_init(&work, &a, op, 1, 0, near_target.length);
	work.sge[0] = near_target;
	work_post(&work);
	expect_send_error(&a, 1, IBV_WC_LOC_PROT_ERR);
	check_memory(&b);
}

static void refuse_remote(enum ibv_wr_opcode op)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.size = PAGE));
	work_init(&work, &a, op, 1, 0, far_target.length);
	work_aim(&work, far_target.addr - (uintptr_t)b.buf, far_target.lkey);
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
}

static void refuse_receive(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.size = PAGE));
	post_recv_list(&b, 1, &far_target, 1);
	post(&a, IBV_WR_SEND, 2, 0, far_target.length);
	expect_send_error(&a, 2, IBV_WC_REM_OP_ERR);
	CHECK(next_wc(b.recv_cq).status != IBV_WC_SUCCESS);
}

static void trespass(void)
{
	refuse_remote(IBV_WR_RDMA_WRITE);
	refuse_remote(IBV_WR_RDMA_READ);
	refuse_remote(add_or_read());
	refuse_receive();
	if (!library_has(LIB_ALL_STATUSES))
		return;
	refuse_local(IBV_WR_RDMA_WRITE);
	refuse_local(IBV_WR_RDMA_READ);
}

/* The counter shows that the key exists, and whose it is decided the matter. */
static void expect_trespass_refused(void)
{
	u64 before = read_counter(&far, "key_wrong_domain");

	need_library(LIB_ERRORS);
	has_finished(start_as_user(SECOND_USER, trespass), true);
	expect_counter_above(&far, "key_wrong_domain", before + 3);
}

static void anothers_keys(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	near_target = sge_at(&a, 0, 8);
	far_target = sge_at(&b, 0, 8);
	expect_trespass_refused();
	check_memory(&a);
	check_memory(&b);
	transfer_each(&a);
}

/* Root can see the key of QP 1's domain, and where the kernel lies. */
static struct ibv_sge kernel_memory(const struct node *node)
{
	char *pds = command_output(node, "rdma resource show pd dev $ADAPTER | grep ib_core");
	char *symbol = command_output(node, "grep -m 1 -w _stext /proc/kallsyms");

	return (struct ibv_sge){ strtoull(symbol, NULL, 16), 8,
				 number_after(pds, "local_dma_lkey") };
}

static void kernel_key(void)
{
	near_target = kernel_memory(&near);
	far_target = kernel_memory(&far);
	CHECK(near_target.addr && near_target.lkey);
	expect_trespass_refused();
}

static u64 pinned_bytes(void)
{
	return number_after(MUST(read_text("/proc/self/status")), "VmPin:") * KIB;
}

static void locked_memory_limit(void)
{
	void *memory = map_memory(2 * LOCKED_LIMIT);
	struct ibv_mr *mr;
	int count = 0;

	CHECK_OK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ LOCKED_LIMIT, LOCKED_LIMIT }));
	become_user(FIRST_USER);
	CHECK_REFUSED(ibv_reg_mr(near.pd, memory, 2 * LOCKED_LIMIT, FULL_ACCESS), ENOMEM);
	CHECK_EQ(pinned_bytes(), 0);

	/* The same pages count again for each region, and rings count too. */
	mr = MUST(ibv_reg_mr(near.pd, memory, LOCKED_LIMIT * 3 / 4, FULL_ACCESS));
	CHECK_REFUSED(ibv_reg_mr(far.pd, memory, LOCKED_LIMIT / 2, FULL_ACCESS), ENOMEM);
	while (ibv_create_cq(near.ctx, 1000, NULL, NULL, 0))
		CHECK(++count < 100);
	CHECK(count && pinned_bytes() <= LOCKED_LIMIT);

	CHECK_OK(ibv_dereg_mr(mr));
	MUST(ibv_reg_mr(far.pd, memory, LOCKED_LIMIT / 2, FULL_ACCESS));
}

const struct test_case test_cases[] = {
	CASE(anothers_keys),
	CASE(kernel_key),
	CASE(locked_memory_limit),
	{}
};
