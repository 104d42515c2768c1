// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions: addressing, re-registration, the null MR and dma-buf. */
#include <sys/mman.h>

#include "selftest.h"

static void reregister(struct end *end, int flags, struct ibv_pd *pd, size_t offset, size_t len,
		       int access)
{
	int err = ibv_rereg_mr(end->mr, flags, pd, end->buf + offset, len, access);

	skip_if_unsupported(err, "such re-registration");
	CHECK_OK(err);
}

static void expect_write_refused(struct end *end, size_t offset, u32 len)
{
	struct work work;

	work_init(&work, end, IBV_WR_RDMA_WRITE, 1, offset, len);
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
	reconnect_ends(end, end->peer);
}

static void iova_differs_from_the_address(void)
{
	const u64 iova = 7 * PAGE + 100;
	struct ibv_mr *local, *remote;
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	local = MUST(ibv_reg_mr_iova(a.pd, a.buf + 100, 10000, iova, 0));
	remote = MUST(ibv_reg_mr_iova(b.pd, b.buf + 100, 10000, iova, FULL_ACCESS));
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 101, 9999);
	work_apply(&work);
	work.sge[0].addr = iova + 1;
	work.sge[0].lkey = local->lkey;
	work.wr.wr.rdma.remote_addr = iova + 1;
	work.wr.wr.rdma.rkey = remote->rkey;
	work_post(&work);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 9999);
	check_memory(&b);
}

static void relaxed_ordering_is_tolerated(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	b.mr = MUST(ibv_reg_mr(b.pd, b.buf, b.cfg.size, FULL_ACCESS | IBV_ACCESS_RELAXED_ORDERING));
	transfer_each(&a);
}

static void unusable_memory_is_refused(void)
{
	void *buf = map_memory(2 * PAGE);

	CHECK_OK(munmap(buf + PAGE, PAGE));
	CHECK_REFUSED(ibv_reg_mr(near.pd, buf, PAGE + 1, 0), EFAULT);
	CHECK_OK(mprotect(buf, PAGE, PROT_READ));
	CHECK_REFUSED(ibv_reg_mr(near.pd, buf, PAGE, IBV_ACCESS_LOCAL_WRITE), EFAULT);
}

/* A WRITE that meets the deregistration may fail, but must write nothing after it. */
static void deregistration_stops_a_transfer(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.size = 2 * MIB));
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 2 * MIB);
	CHECK_OK(ibv_dereg_mr(b.mr));
	memset(b.buf, 0, 2 * MIB);
	memset(b.model, 0, 2 * MIB);
	if (library_has(LIB_ERRORS))
		CHECK_EQ(next_wc(a.send_cq).wr_id, 1);
	else
		settle();
	check_memory(&b);
}

static void rereg_access(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	reregister(&b, IBV_REREG_MR_CHANGE_ACCESS, NULL, 0, 0, IBV_ACCESS_REMOTE_READ);
	transfer(&a, IBV_WR_RDMA_READ, 0, 5000);
	expect_write_refused(&a, 0, 8);
	reregister(&b, IBV_REREG_MR_CHANGE_ACCESS, NULL, 0, 0, FULL_ACCESS);
	transfer_each(&a);
}

/* Pages that were pinned for reading may be shared: here, the kernel's page of zeros. */
static void rereg_to_writable_pins_again(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.size = PAGE));
	b.buf = MUST(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	memset(b.model, 0, PAGE);
	b.mr = MUST(ibv_reg_mr(b.pd, b.buf, PAGE, IBV_ACCESS_REMOTE_READ));
	reregister(&b, IBV_REREG_MR_CHANGE_ACCESS, NULL, 0, 0, FULL_ACCESS);
	b.buf[0] = 1;
	b.model[0] = 1;
	transfer(&a, IBV_WR_RDMA_WRITE, 8, 100);
}

static void rereg_translation(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	reregister(&b, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, 5000, 9000, 0);
	transfer(&a, IBV_WR_RDMA_WRITE, 5000, 9000);
	expect_write_refused(&a, 4999, 8);
	expect_write_refused(&a, 5001, 9000);
}

static void rereg_pd(void)
{
	struct ibv_pd *other = MUST(ibv_alloc_pd(far.ctx));
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	reregister(&b, IBV_REREG_MR_CHANGE_PD, other, 0, 0, 0);
	expect_write_refused(&a, 0, 8);
	CHECK_EQ(ibv_dealloc_pd(other), EBUSY);
	reregister(&b, IBV_REREG_MR_CHANGE_PD, b.pd, 0, 0, 0);
	CHECK_OK(ibv_dealloc_pd(other));
	transfer_each(&a);
}

static u32 null_key(struct end *end)
{
	struct ibv_mr *mr = ibv_alloc_null_mr(end->pd);

	skip_if_unsupported(!mr, "null MR");
	CHECK(mr);
	return mr->lkey;
}

static void null_mr_reads_as_zeros(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 9000);
	work.sge[0].lkey = null_key(&a);
	work_post(&work);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 9000);
	memset(b.model, 0, 9000);
	check_memory(&b);
}

static void null_mr_discards(void)
{
	struct ibv_sge sges[2];
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.sges = sges_up_to(2)));
	sges[0] = sge_at(&b, 0, 5000);
	sges[0].lkey = null_key(&b);
	sges[1] = sge_at(&b, 5000, 100);
	post_recv_list(&b, 1, sges, 2);
	post(&a, IBV_WR_SEND, 1, 0, 5100);
	expect_recv(&b, IBV_WR_SEND, 1, 5100);
	memcpy(b.model + 5000, a.model + 5000, 100);
	check_memory(&b);
}

static void null_mr_is_not_remote(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	work_init(&work, &a, IBV_WR_RDMA_READ, 1, 0, 8);
	work.wr.wr.rdma.rkey = null_key(&b);
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
}

/* Probes pass descriptor -1, and read any other errno as support. */
static void dmabuf_is_unsupported(void)
{
	need_softrnic();
	CHECK_REFUSED(ibv_reg_dmabuf_mr(near.pd, 0, 0, 0, -1, 0), EOPNOTSUPP);
	CHECK_REFUSED(ibv_reg_dmabuf_mr(near.pd, 0, PAGE, 0, -1, FULL_ACCESS), EOPNOTSUPP);
	CHECK_REFUSED(ibv_reg_dmabuf_mr(near.pd, 0, PAGE, 0, memfd_create("buf", 0), 0),
		      EOPNOTSUPP);
}

const struct test_case test_cases[] = {
	CASE(iova_differs_from_the_address),
	CASE(relaxed_ordering_is_tolerated),
	CASE(unusable_memory_is_refused),
	CASE(deregistration_stops_a_transfer),
	CASE(rereg_access),
	CASE(rereg_to_writable_pins_again),
	CASE(rereg_translation),
	CASE(rereg_pd),
	CASE(null_mr_reads_as_zeros),
	CASE(null_mr_discards),
	CASE(null_mr_is_not_remote),
	CASE(dmabuf_is_unsupported),
	{}
};
