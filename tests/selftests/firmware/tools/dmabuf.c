// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Regions of a dma-buf, on adapters with dmabuf=on. */
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "firmware.h"

#define SIZE	(64 * KIB)
/* The region starts neither at the dma-buf's start nor at a page's. */
#define OFFSET	(PAGE + 64)

static struct end a, b;

static int move_to_dmabuf(struct end *end)
{
	int fd = create_dmabuf(SIZE + 2 * PAGE, &end->buf);

	end->buf += OFFSET;
	scramble(end, 0, SIZE);
	CHECK_OK(ibv_dereg_mr(end->mr));
	end->mr = MUST(ibv_reg_dmabuf_mr(end->pd, OFFSET, SIZE, (uintptr_t)end->buf, fd,
					 FULL_ACCESS));
	return fd;
}

static void traffic(int close_first)
{
	struct work work;
	int fds[2];

	/* Otherwise libmlx5 would copy small messages to their addresses by itself. */
	CHECK_OK(setenv("MLX5_SCATTER_TO_CQE", "0", true));
	connect_pair(&a, &b, CONFIG(.size = SIZE));
	fds[0] = move_to_dmabuf(&a);
	fds[1] = move_to_dmabuf(&b);
	for (int i = 0; close_first && i < 2; i++)
		CHECK_OK(close(fds[i]));
	transfer_each(&a);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, SIZE);
	transfer(&a, IBV_WR_RDMA_READ, 0, SIZE);
	transfer(&a, IBV_WR_SEND, 0, SIZE);

	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	work_aim(&work, SIZE - 7, b.mr->rkey);
	work_post(&work);
	expect_state(&b, IBV_QPS_ERR);
	check_memory(&b);
}

static void system_heap(void)
{
	struct dma_heap_allocation_data heap = { .len = SIZE, .fd_flags = O_RDWR };

	connect_pair(&a, &b, CONFIG(.size = SIZE));
	CHECK_OK(ioctl(open("/dev/dma_heap/system", O_RDONLY), DMA_HEAP_IOCTL_ALLOC, &heap));
	b.buf = MUST(mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, heap.fd, 0));
	scramble(&b, 0, SIZE);
	b.mr = MUST(ibv_reg_dmabuf_mr(b.pd, 0, SIZE, (uintptr_t)b.buf, heap.fd, FULL_ACCESS));
	transfer(&a, IBV_WR_RDMA_WRITE, 0, SIZE);
	transfer(&a, IBV_WR_RDMA_READ, 0, SIZE);
}

static u64 size_of_dmabufs(void)
{
	char *total = strstr(MUST(read_text("/sys/kernel/debug/dma_buf/bufinfo")), " objects, ");

	return strtoull((char *)MUST(total) + strlen(" objects, "), NULL, 10);
}

static void region_holds_the_dmabuf(void)
{
	struct wait wait = {};
	u64 size;

	end_open(&a, &near, CONFIG(.size = SIZE));
	CHECK_OK(close(move_to_dmabuf(&a)));
	size = size_of_dmabufs();
	CHECK(size >= SIZE);
	CHECK_OK(ibv_dereg_mr(a.mr));
	while (size_of_dmabufs() >= size)
		keep_waiting(&wait, "the dma-buf's release");
}

static void refusals(void)
{
	char *mark = log_mark(&near);
	u8 *memory;
	int fd = create_dmabuf(SIZE, &memory);

	CHECK_REFUSED(ibv_reg_dmabuf_mr(near.pd, 0, PAGE, 0, -1, 0), EBADF);
	CHECK_REFUSED(ibv_reg_dmabuf_mr(near.pd, 0, PAGE, 0, STDOUT_FILENO, 0), EINVAL);
	expect_log(&near, mark, "descriptor 1 is not a dma-buf");
	CHECK_REFUSED(ibv_reg_dmabuf_mr(near.pd, 0, 0, 0, fd, 0), EINVAL);
	CHECK_REFUSED(ibv_reg_dmabuf_mr(near.pd, 1, SIZE, 1, fd, 0), EINVAL);
	CHECK_REFUSED(ibv_reg_dmabuf_mr(near.pd, -PAGE, 2 * PAGE, 0, fd, 0), EINVAL);
	expect_log(&near, mark, "must lie within the dma-buf's 65536 bytes");
}

static void library(void)
{
	need_library(LIB_DMABUF);
	CHECK_REFUSED(ibv_reg_dmabuf_mr(near.pd, 0, PAGE, 0, -1, 0), EBADF);
}

const struct test_case test_cases[] = {
	CASE(library),
	CASE_WITH(traffic, "while_open", false),
	CASE_WITH(traffic, "after_closing", true),
	CASE(system_heap),
	CASE(region_holds_the_dmabuf),
	CASE(refusals),
	{}
};
