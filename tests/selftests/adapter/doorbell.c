// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The doorbell page: which accesses ring it, and how the others fail. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "mlx5_ring.h"
#include "stores.h"

static struct end a, b;
static struct ring ring;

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
	set_up();
	for (int i = 0; supported_stores[i].run; i++) {
		step("encoding %d", i);
		supported_stores[i].run(ring.qp.bf.reg, queue_write());
		expect_written();
	}
}

/* UCX alternates between the two. */
static void second_register_rings(void)
{
	set_up();
	supported_stores[WHOLE].run(ring.qp.bf.reg + 0x100, queue_write());
	expect_written();
}

static const char *step_once(pid_t child)
{
	struct __ptrace_syscall_info state;
	siginfo_t info;
	int status;

	CHECK_OK(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL));
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP);
	CHECK(ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(state), &state) > 0);
	CHECK_OK(ptrace(PTRACE_GETSIGINFO, child, NULL, &info));
	/* With another code, a debugger would take the stop for one of its breakpoints. */
	if (state.instruction_pointer == (uintptr_t)after_store)
		CHECK_EQ(info.si_code, TRAP_TRACE);
	return (const char *)state.instruction_pointer;
}

static void single_step_runs_one_instruction(void)
{
	sigset_t all;
	pid_t child;
	u64 value;

	set_up();
	value = queue_write();
	child = fork();
	if (!child) {
		CHECK_OK(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, NULL);
		raise(SIGSTOP);
		store_between_labels(ring.qp.bf.reg, value);
		_exit(0);
	}
	CHECK_EQ(waitpid(child, NULL, 0), child);
	while (step_once(child) != before_store)
		continue;
	expect_not_written();
	CHECK_EQ(step_once(child) - after_store, 0);
	expect_written();
	CHECK(step_once(child) > after_store);
	CHECK_OK(kill(child, SIGKILL));
}

static sigjmp_buf after_sigbus;

static void on_sigbus(int signal)
{
	siglongjmp(after_sigbus, signal);
}

static void other_accesses_get_sigbus(void)
{
	static u64 value;
	static char *mark;
	static int i;

	set_up();
	value = queue_write();
	signal(SIGBUS, on_sigbus);
	for (i = 0; refused_accesses[i].run; i++) {
		mark = log_mark(&near);
		if (!sigsetjmp(after_sigbus, true)) {
			refused_accesses[i].run(ring.qp.bf.reg, value);
			FAIL("access %d raised no SIGBUS", i);
		}
		expect_log(&near, mark, "doorbell.*instruction %s", refused_accesses[i].logged);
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
		supported_stores[WHOLE].run(page + offset, random_u64());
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
	CASE(single_step_runs_one_instruction),
	CASE(other_accesses_get_sigbus),
	CASE(kernel_accesses_get_efault),
	CASE(reaches_only_its_own_context),
	CASE(random_stores_are_harmless),
	CASE(store_after_the_context_is_gone),
	{}
};
