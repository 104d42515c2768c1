// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* On-demand paging while the address space changes under the adapter. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "firmware.h"

#define SIZE		(16 * PAGE)
#define READ_WRITE	(PROT_READ | PROT_WRITE)
#define STREAM		8

enum change { DISCARD, PROTECT, FORK };

static struct end a, b;
static atomic_bool stop;
static atomic_uint changes;

/* Shared memory keeps its contents when it loses its pages. Returns a second view. */
static u8 *share_buffer(struct end *end)
{
	int fd = memfd_create("buffer", 0);

	CHECK(fd >= 0);
	CHECK_OK(ftruncate(fd, SIZE));
	MUST(mmap(end->buf, SIZE, READ_WRITE, MAP_SHARED | MAP_FIXED, fd, 0));
	return MUST(mmap(NULL, SIZE, READ_WRITE, MAP_SHARED, fd, 0));
}

static pid_t start_child(void)
{
	pid_t pid = fork();

	CHECK(pid >= 0);
	if (!pid)
		CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

static int child_status(pid_t pid)
{
	int status;

	CHECK_EQ(waitpid(pid, &status, 0), pid);
	return status;
}

/* Each of these invalidates pages, and none changes contents or takes a right away. */
static void change_once(enum change change)
{
	u8 *page = (changes % 2 ? a.buf : b.buf) + changes / 2 % 2 * PAGE;
	pid_t pid;

	if (change == DISCARD) {
		CHECK_OK(madvise(page, 4 * PAGE, MADV_DONTNEED));
	} else if (change == PROTECT) {
		CHECK_OK(mprotect(page, 4 * PAGE, READ_WRITE | PROT_EXEC));
		CHECK_OK(mprotect(page, 4 * PAGE, READ_WRITE));
	} else {
		pid = start_child();
		if (!pid)
			_exit(0);
		CHECK_OK(child_status(pid));
	}
}

static void *keep_changing(void *change)
{
	for (; !stop; changes++) {
		change_once((uintptr_t)change);
		/* A fault must be able to win. */
		usleep((uintptr_t)change == FORK ? 10000 : 2000);
	}
	return NULL;
}

static void exact_data_during(int change)
{
	pthread_t thread;

	connect_cold(&a, &b, RC_SRQ, SIZE);
	if (change == DISCARD) {
		share_buffer(&a);
		share_buffer(&b);
	}
	CHECK_OK(pthread_create(&thread, NULL, keep_changing, (void *)(uintptr_t)change));
	while (changes < (change == FORK ? rounds(8, 50) : rounds(50, 400)))
		transfer_each(&a);
	stop = true;
	CHECK_OK(pthread_join(thread, NULL));
}

static void child_keeps_its_copy(void)
{
	int gate[2];
	char byte;
	pid_t pid;

	connect_cold(&a, &b, RC, SIZE);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, SIZE);
	CHECK_OK(pipe(gate));
	pid = start_child();
	if (!pid)
		_exit(read(gate[0], &byte, 1) != 1 || memcmp(b.buf, b.model, SIZE));
	transfer(&a, IBV_WR_RDMA_WRITE, 0, SIZE);
	CHECK_EQ(write(gate[1], "", 1), 1);
	CHECK_OK(child_status(pid));
}

static void new_mapping_replaces_the_old(void)
{
	u8 *old, snapshot[SIZE];

	connect_cold(&a, &b, RC, SIZE);
	old = share_buffer(&b);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, SIZE);
	memcpy(snapshot, old, SIZE);
	CHECK_OK(munmap(b.buf, SIZE));
	share_buffer(&b);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, SIZE);
	CHECK(!memcmp(old, snapshot, SIZE));
}

static void read_only_pages_refuse_writes(int op)
{
	struct work work;

	connect_cold(&a, &b, RC, SIZE);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, SIZE);
	CHECK_OK(mprotect(b.buf, SIZE, PROT_READ));
	work_init(&work, &a, IBV_WR_RDMA_READ, 1, 0, SIZE);
	work_run(&work);
	scramble(&a, 0, 8);
	work_init(&work, &a, op, 2, 0, 8);
	rxe_defect("reports a page that it cannot get with another status");
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
}

/* Unmaps the last page, once the adapter has used it. Returns its offset. */
static size_t unmap_warm_page(struct end *end)
{
	transfer(&a, IBV_WR_SEND, SIZE - PAGE, 100);
	end->cfg.size -= PAGE;
	CHECK_OK(munmap(end->buf + end->cfg.size, PAGE));
	rxe_defect("reports a page that it cannot get with another status");
	return end->cfg.size;
}

static void unmapped_at_the_requester(int op)
{
	char *mark = log_mark(&near);

	connect_cold(&a, &b, RC, SIZE);
	post(&a, op, 1, unmap_warm_page(&a), 8);
	expect_send_error(&a, 1, IBV_WC_LOC_PROT_ERR);
	expect_state(&a, IBV_QPS_ERR);
	expect_log(&near, mark, "odp_unmapped");
}

static void unmapped_at_the_responder(int op)
{
	char *mark = log_mark(&far);
	struct work work;

	connect_cold(&a, &b, RC, SIZE);
	work_init(&work, &a, op, 1, unmap_warm_page(&b), 8);
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
	expect_log(&far, mark, "odp_unmapped");
}

static void unmapped_receive_buffer(int transport)
{
	char *mark = log_mark(&far);

	connect_cold(&a, &b, transport, SIZE);
	post_recv(&b, 1, unmap_warm_page(&b), PAGE);
	post(&a, IBV_WR_SEND, 2, 0, 100);
	expect_recv_error(&b, 1, IBV_WC_LOC_PROT_ERR);
	expect_send_error(&a, 2, is_datagram(transport) ? IBV_WC_SUCCESS : IBV_WC_REM_OP_ERR);
	expect_log(&far, mark, "odp_unmapped");
}

/*
 * Keeps requests in flight until the responder's memory is gone: successes,
 * then one error, then flushes.
 */
static void stream_until_refused(void (*take_away)(void))
{
	u64 posted = 0, done = 0;
	struct ibv_wc wc;

	rxe_defect("reports a page that it cannot get with another status");
	do {
		for (; posted < done + STREAM; posted++)
			post(&a, posted % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, posted, 0,
			     SIZE);
		if (done == STREAM)
			take_away();
		CHECK(done <= 2 * STREAM);
		wc = next_wc(a.send_cq);
		CHECK_EQ(wc.wr_id, done++);
	} while (wc.status == IBV_WC_SUCCESS);

	CHECK(done > STREAM);
	CHECK_EQ(wc.status, IBV_WC_REM_ACCESS_ERR);
	while (done < posted)
		expect_send_error(&a, done++, IBV_WC_WR_FLUSH_ERR);
}

static void unmap_responder(void)
{
	CHECK_OK(munmap(b.buf, SIZE));
}

static void munmap_during_traffic(void)
{
	connect_cold(&a, &b, RC, SIZE);
	stream_until_refused(unmap_responder);
}

static pid_t owner;

static void kill_owner(void)
{
	CHECK_OK(kill(owner, SIGKILL));
	CHECK_EQ(child_status(owner), SIGKILL);
}

/* The child registers its memory in our context, so the region outlives the memory. */
static void owner_exits_during_traffic(void)
{
	struct ibv_mr *mr;
	int keys[2];

	connect_cold(&a, &b, RC, SIZE);
	CHECK_OK(pipe(keys));
	owner = start_child();
	if (!owner) {
		mr = MUST(ibv_reg_mr(b.pd, b.buf, SIZE, ODP_ACCESS));
		CHECK_EQ(write(keys[1], &mr->rkey, sizeof(u32)), sizeof(u32));
		pause();
	}
	close(keys[1]);
	CHECK_EQ(read(keys[0], &b.mr->rkey, sizeof(u32)), sizeof(u32));
	scramble(&a, 0, SIZE);
	stream_until_refused(kill_owner);
	check_memory(&b);
}

/* The runner looks for leftover objects and kernel warnings; the adapter must go on. */
static void exit_with_faults_pending(void)
{
	need_odp(RC);
	for (int round = 0; round < rounds(2, 10); round++) {
		pid_t pid = start_child();

		if (!pid) {
			node_open(&near);
			node_open(&far);
			connect_cold(&a, &b, RC, STREAM * MIB);
			for (int i = 0; i < STREAM; i++)
				post(&a, (i + round) % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, i,
				     i * MIB, MIB);
			usleep(round * 1000);
			_exit(0);
		}
		CHECK_OK(child_status(pid));
	}
	connect_cold(&a, &b, RC, SIZE);
	transfer_each(&a);
}

static void *truncate_file(void *file)
{
	CHECK_OK(ftruncate((uintptr_t)file, 0));
	return NULL;
}

/* Deregistration dirties the written pages while truncation takes them from their file. */
static void truncation_races_deregistration(void)
{
	const size_t size = 256 * PAGE;
	int file = open("/var/tmp", O_TMPFILE | O_RDWR, 0600);
	pthread_t thread;

	CHECK(file >= 0);
	connect_cold(&a, &b, RC, size);
	MUST(mmap(b.buf, size, READ_WRITE, MAP_SHARED | MAP_FIXED, file, 0));
	for (int round = 0; round < rounds(12, 200); round++) {
		CHECK_OK(ftruncate(file, size));
		transfer(&a, IBV_WR_RDMA_WRITE, 0, size);
		CHECK_OK(pthread_create(&thread, NULL, truncate_file, (void *)(uintptr_t)file));
		usleep(random_below(500));
		CHECK_OK(ibv_dereg_mr(b.mr));
		CHECK_OK(pthread_join(thread, NULL));
		CHECK_OK(fsync(file));
		CHECK_EQ(lseek(file, 0, SEEK_END), 0);
		b.mr = MUST(ibv_reg_mr(b.pd, b.buf, size, ODP_ACCESS));
	}
}

const struct test_case test_cases[] = {
	CASE(truncation_races_deregistration),
	CASE_WITH(exact_data_during, "madv_dontneed", DISCARD),
	CASE_WITH(exact_data_during, "mprotect", PROTECT),
	CASE_WITH(exact_data_during, "fork", FORK),
	CASE(child_keeps_its_copy),
	CASE(new_mapping_replaces_the_old),
	CASE_WITH(read_only_pages_refuse_writes, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(read_only_pages_refuse_writes, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE_WITH(unmapped_at_the_requester, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(unmapped_at_the_requester, "read", IBV_WR_RDMA_READ),
	CASE_WITH(unmapped_at_the_requester, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE_WITH(unmapped_at_the_responder, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(unmapped_at_the_responder, "read", IBV_WR_RDMA_READ),
	CASE_WITH(unmapped_at_the_responder, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE_WITH(unmapped_receive_buffer, "rc", RC),
	CASE_WITH(unmapped_receive_buffer, "ud", UD),
	CASE_WITH(unmapped_receive_buffer, "rc_srq", RC_SRQ),
	CASE_WITH(unmapped_receive_buffer, "xrc", XRC),
	CASE_WITH(unmapped_receive_buffer, "ud_srq", UD_SRQ),
	CASE(munmap_during_traffic),
	CASE(owner_exits_during_traffic),
	CASE(exit_with_faults_pending),
	{}
};
