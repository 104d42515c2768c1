// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The doorbell page: which accesses ring it, and how the others fail. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "mlx5_ring.h"

typedef void access_fn(void *reg, u64 value);

static struct end a, b;
static struct ring ring;

static void store_indirect(void *reg, u64 value)
{
	asm volatile("movq %1, (%0)" : : "D"(reg), "S"(value) : "memory");
}

static void store_disp8(void *reg, u64 value)
{
	asm volatile("movq %1, -8(%0)" : : "a"(reg + 8), "d"(value) : "memory");
}

static void store_disp32(void *reg, u64 value)
{
	asm volatile("movq %1, 0x12345(%0)" : : "b"(reg - 0x12345), "c"(value) : "memory");
}

/* r13 as a base needs a displacement, and r12 as an index looks like "no index". */
static void store_indexed_rex(void *reg, u64 value)
{
	asm volatile("movq %0, %%r13; movq $5, %%r12; movq %1, %%r9; movq %%r9, (%%r13, %%r12, 8)"
		     : : "D"(reg - 40), "S"(value) : "r9", "r12", "r13", "memory");
}

static void store_prefixed(void *reg, u64 value)
{
	asm volatile(".byte 0x3e; movq %1, (%0)" : : "D"(reg), "S"(value) : "memory");
}

static void store_halves(void *reg, u64 value)
{
	asm volatile("movl %k1, (%0); movl %k2, 4(%0)"
		     : : "D"(reg), "S"(value), "d"(value >> 32) : "memory");
}

static void store_movbe(void *reg, u64 value)
{
	if (!__builtin_cpu_supports("movbe"))
		skip("the CPU has no movbe");
	asm volatile("movbeq %1, (%0)" : : "D"(reg), "S"(be64toh(value)) : "memory");
}

static void store_movnti(void *reg, u64 value)
{
	asm volatile("movntiq %1, (%0); sfence" : : "D"(reg), "S"(value) : "memory");
}

static void store_xchg(void *reg, u64 value)
{
	asm volatile("xchgq %0, (%1)" : "+S"(value) : "D"(reg) : "memory");
}

/* Runs code that ends at the end of a page, with nothing mapped behind it. */
static void run_code(const void *code, size_t len, void *reg, u64 value)
{
	void *page = map_memory(2 * PAGE);
	access_fn *function = memcpy(page + PAGE - len, code, len);

	CHECK_OK(mprotect(page, PAGE, PROT_READ | PROT_EXEC));
	CHECK_OK(munmap(page + PAGE, PAGE));
	function(reg, value);
}

static void store_at_page_end(void *reg, u64 value)
{
	static const u8 code[] = { 0x48, 0x89, 0x37, 0xc3 };	/* mov %rsi, (%rdi); ret */

	run_code(code, sizeof(code), reg, value);
}

static void store_immediates(void *reg, u64 value)
{
	/* movl $low, (%rdi); movl $high, 4(%rdi); ret */
	u8 code[] = { 0xc7, 0x07, [6] = 0xc7, 0x47, 0x04, [13] = 0xc3 };

	memcpy(code + 2, &value, 4);
	memcpy(code + 9, (u8 *)&value + 4, 4);
	run_code(code, sizeof(code), reg, value);
}

static void load(void *reg, u64 value)
{
	asm volatile("movq (%1), %0" : "=a"(value) : "D"(reg) : "memory");
}

static void add_to_memory(void *reg, u64 value)
{
	asm volatile("addq %1, (%0)" : : "D"(reg), "S"(value) : "memory", "cc");
}

static void store_byte(void *reg, u64 value)
{
	asm volatile("movb %%al, (%0)" : : "D"(reg), "a"(value) : "memory");
}

static void store_vector(void *reg, u64 value)
{
	asm volatile("movq %1, %%xmm0; movups %%xmm0, (%0)"
		     : : "D"(reg), "S"(value) : "xmm0", "memory");
}

static void store_low_half(void *reg, u64 value)
{
	asm volatile("movq %1, %%xmm9; movq %%xmm9, (%0)"
		     : : "D"(reg), "S"(value) : "xmm9", "memory");
}

static void store_high_half(void *reg, u64 value)
{
	asm volatile("movhps %%xmm0, (%0)" : : "D"(reg) : "memory");
}

static void set_up(void)
{
	need_mlx5();
	connect_pair(&a, &b, CONFIG(.size = PAGE));
	ring_attach(&ring, &a);
}

static u64 queue_write(void)
{
	struct write_wqe wqe = ring_write_wqe(&ring, 0, 100);

	scramble(&a, 0, 100);
	return ring_queue(&ring, &wqe, 1);
}

static void expect_written(void)
{
	ring_expect_done(&ring, MLX5_OPCODE_RDMA_WRITE, ring.producer - 1);
	memcpy(b.model, a.model, 100);
	check_memory(&b);
}

static void expect_not_written(void)
{
	settle();
	CHECK(!ring_peek(&ring));
	check_memory(&b);
}

static void every_store_encoding_rings(void)
{
	static access_fn * const stores[] = {
		store_indirect, store_disp8, store_disp32, store_indexed_rex, store_prefixed,
		store_movnti, store_xchg, store_at_page_end, store_halves, store_immediates,
		store_movbe, store_vector, store_low_half,
	};

	set_up();
	for (int i = 0; i < ARRAY_SIZE(stores); i++) {
		step("encoding %d", i);
		stores[i](ring.qp.bf.reg, queue_write());
		expect_written();
	}
}

/* UCX alternates between the two. */
static void second_register_rings(void)
{
	set_up();
	store_indirect(ring.qp.bf.reg + 0x100, queue_write());
	expect_written();
}

static sigjmp_buf after_sigbus;

static void on_sigbus(int signal)
{
	siglongjmp(after_sigbus, signal);
}

static void other_accesses_get_sigbus(void)
{
	static const struct {
		access_fn *access;
		const char *logged;
	} refused[] = {
		{ load, "" },
		{ add_to_memory, ".*48 ?01 ?37" },
		{ store_byte, ".*88 ?07" },
		{ store_high_half, ".*0f ?17 ?07" },
	};
	static u64 value;
	static char *mark;
	static int i;

	set_up();
	value = queue_write();
	signal(SIGBUS, on_sigbus);
	for (i = 0; i < ARRAY_SIZE(refused); i++) {
		mark = log_mark(&near);
		if (!sigsetjmp(after_sigbus, true)) {
			refused[i].access(ring.qp.bf.reg, value);
			FAIL("access %d raised no SIGBUS", i);
		}
		expect_log(&near, mark, "doorbell%s", refused[i].logged);
	}
	expect_not_written();
	ring_doorbell(&ring, value);
	expect_written();
}

static void kernel_accesses_get_efault(void)
{
	struct iovec local, remote;
	u64 value;
	int fds[2];

	set_up();
	value = queue_write();
	CHECK_OK(pipe(fds));
	CHECK_EQ(write(fds[1], &value, sizeof(value)), sizeof(value));
	CHECK_EQ(read(fds[0], ring.qp.bf.reg, sizeof(value)), -1);
	CHECK_EQ(errno, EFAULT);

	local = (struct iovec){ &value, sizeof(value) };
	remote = (struct iovec){ ring.qp.bf.reg, sizeof(value) };
	CHECK_EQ(process_vm_writev(getpid(), &local, 1, &remote, 1, 0), -1);
	CHECK_EQ(errno, EFAULT);
	CHECK_REFUSED(ibv_reg_mr(a.pd, ring.qp.bf.reg, 8, IBV_ACCESS_LOCAL_WRITE), EFAULT);

	expect_not_written();
	ring_doorbell(&ring, value);
	expect_written();
}

static void reaches_only_its_own_context(void)
{
	struct ring other;
	u64 value;

	set_up();
	ring_attach(&other, &b);
	value = queue_write();
	ring_doorbell(&other, value);
	expect_not_written();
	ring_doorbell(&ring, value);
	expect_written();
}

static void random_stores_are_harmless(void)
{
	void *page;

	set_up();
	page = (void *)((uintptr_t)ring.qp.bf.reg & ~(PAGE - 1));
	for (size_t offset = 0; offset < PAGE; offset += 8)
		store_indirect(page + offset, random_u64());
	expect_not_written();
	ring_doorbell(&ring, queue_write());
	expect_written();
}

/* Other mappings of the device, such as its clock page, would keep the context alive. */
static void unmap_all_but_the_doorbell(void)
{
	char *maps = MUST(read_text("/proc/self/maps")), *line, *rest;
	uintptr_t reg = (uintptr_t)ring.qp.bf.reg;

	while ((line = strsep(&maps, "\n"))) {
		uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, NULL, 16);

		if (strstr(line, "/dev/infiniband/") && (reg < start || reg >= end))
			CHECK_OK(munmap((void *)start, end - start));
	}
}

/* Closing the descriptors behind the library's back leaves the page mapped. */
static void store_after_the_context_is_gone(void)
{
	u64 value;

	set_up();
	value = queue_write();
	unmap_all_but_the_doorbell();
	CHECK_OK(close(near.ctx->async_fd));
	CHECK_OK(close(near.ctx->cmd_fd));
	for (int i = 0; i < 100; i++)
		ring_doorbell(&ring, value);
	expect_not_written();
}

const struct test_case test_cases[] = {
	CASE(every_store_encoding_rings),
	CASE(second_register_rings),
	CASE(other_accesses_get_sigbus),
	CASE(kernel_accesses_get_efault),
	CASE(reaches_only_its_own_context),
	CASE(random_stores_are_harmless),
	CASE(store_after_the_context_is_gone),
	{}
};
