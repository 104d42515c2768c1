// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A doorbell from another process than the queue's is named, and no other is. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftest.h"

#define REASON "doorbell_wrong_process"

static struct end a, b;

static pid_t in_child(void (*function)(void))
{
	pid_t pid = fork();
	int status;

	CHECK(pid >= 0);
	if (!pid) {
		function();
		_exit(EXIT_SUCCESS);
	}
	CHECK_EQ(waitpid(pid, &status, 0), pid);
	CHECK_EQ(status, 0);
	return pid;
}

static void post_write(void)
{
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 64);
}

static void arm_cq(void)
{
	CHECK_OK(ibv_req_notify_cq(a.send_cq, 0));
}

static void child_rings(int cq)
{
	char *mark;
	u64 before;
	pid_t pid;

	need_softrnic();
	connect_pair(&a, &b, CONFIG(.events = true));
	mark = log_mark(&near);
	before = read_counter(&near, REASON);
	pid = in_child(cq ? arm_cq : post_write);
	expect_counter_above(&near, REASON, before);
	expect_log(&near, mark, REASON ": pid %d rang for %s 0x[0-9a-f]+ of pid %d; after fork",
		   pid, cq ? "cq" : "qp", getpid());
}

static void use_own_queues(void)
{
	connect_pair(&a, &b, CONFIG());
	transfer_each(&a);
}

static void import_and_use_own_queues(void)
{
	near.ctx = MUST(ibv_import_device(dup(near.ctx->cmd_fd)));
	near.pd = MUST(ibv_import_pd(near.ctx, near.pd->handle));
	use_own_queues();
}

static void child_with_its_own_queues(int import)
{
	u64 before;

	need_softrnic();
	if (import)
		skip_if_unsupported(!ibv_import_device(dup(near.ctx->cmd_fd)), "context import");
	before = read_counter(&near, REASON);
	in_child(import ? import_and_use_own_queues : use_own_queues);
	settle();
	CHECK_EQ(read_counter(&near, REASON), before);
}

static void *transfer_in_thread(void *unused)
{
	transfer_each(&a);
	return NULL;
}

static void nothing(void)
{
}

static void thread_of_a_parent(void)
{
	pthread_t thread;
	u64 before;

	need_softrnic();
	connect_pair(&a, &b, CONFIG());
	before = read_counter(&near, REASON);
	in_child(nothing);
	CHECK_OK(pthread_create(&thread, NULL, transfer_in_thread, NULL));
	CHECK_OK(pthread_join(thread, NULL));
	settle();
	CHECK_EQ(read_counter(&near, REASON), before);
}

const struct test_case test_cases[] = {
	CASE_WITH(child_rings, "post", false),
	CASE_WITH(child_rings, "arm", true),
	CASE_WITH(child_with_its_own_queues, "inherited_context", false),
	CASE_WITH(child_with_its_own_queues, "imported_context", true),
	CASE(thread_of_a_parent),
	{}
};
