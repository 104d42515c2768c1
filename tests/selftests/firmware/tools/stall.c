// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A page fault that lasts as long as the test likes. The page belongs to a FUSE
 * file, because userfaultfd does not wait for faults that a driver makes.
 */
#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "firmware.h"

#define DATAGRAM	(4 * KIB)
#define SLOW_OFFSET	(16 * PAGE)
#define FILLER		0x5a

static int fuse;
/* The server says when the page is asked for, and is told when to deliver it. */
static int gate[2];

static bool hear(int fd, int seconds)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	return poll(&request, 1, seconds * 1000) == 1;
}

static void reply(const struct fuse_in_header *in, int err, void *data, size_t len)
{
	struct fuse_out_header out = { sizeof(out) + len, -err, in->unique };
	struct iovec parts[] = { { &out, sizeof(out) }, { data, len } };

	CHECK_EQ(writev(fuse, parts, ARRAY_SIZE(parts)), out.len);
}

static void serve(const struct fuse_in_header *in)
{
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION };
	struct fuse_attr_out attr = { .attr = { .size = PAGE, .mode = S_IFREG | 0600 } };
	struct fuse_open_out handle = {};
	u8 page[PAGE];

	switch (in->opcode) {
	case FUSE_INIT:
		return reply(in, 0, &init, sizeof(init));
	case FUSE_GETATTR:
		return reply(in, 0, &attr, sizeof(attr));
	case FUSE_OPEN:
		return reply(in, 0, &handle, sizeof(handle));
	case FUSE_READ:
		CHECK_EQ(write(gate[1], "", 1), 1);
		/* A failed test cannot exit while its fault lasts. */
		hear(gate[1], 2 * wait_seconds());
		return reply(in, 0, memset(page, FILLER, PAGE), PAGE);
	default:
		return reply(in, EOPNOTSUPP, NULL, 0);
	}
}

static void start_server(void)
{
	static u64 request[FUSE_MIN_READ_BUFFER];
	pid_t pid = fork();

	CHECK(pid >= 0);
	if (pid)
		return;
	CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
	while (read(fuse, request, sizeof(request)) > 0)
		serve((void *)request);
	_exit(0);
}

/* A file system of one file, mounted where only this process sees it. */
static int open_slow_file(void)
{
	struct stat status;
	char settings[96];

	CHECK_OK(unshare(CLONE_NEWNS));
	CHECK_OK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK_OK(mount("none", "/tmp", "tmpfs", 0, NULL));
	CHECK_OK(mknod("/tmp/slow", S_IFREG, 0));
	fuse = open("/dev/fuse", O_RDWR);
	CHECK(fuse >= 0);
	snprintf(settings, sizeof(settings), "fd=%d,rootmode=%o,user_id=0,group_id=0", fuse,
		 S_IFREG);
	CHECK_OK(mount("none", "/tmp/slow", "fuse", 0, settings));
	CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, gate));
	start_server();
	/* Until someone asks, the kernel takes the file to be empty. */
	CHECK_OK(stat("/tmp/slow", &status));
	return open("/tmp/slow", O_RDONLY);
}

/* A second QP on the pages of the same region that come before the slow one. */
static void share_region(struct end *end, const struct end *owner)
{
	end->mr = owner->mr;
	end->buf = owner->buf;
	end->model = owner->model;
	end->cfg.size = SLOW_OFFSET;
}

static void stall(enum ibv_wr_opcode op, bool at_requester)
{
	struct end a, b, c, d, *slow = at_requester ? &a : &b;
	int file;

	need_softrnic();
	need_odp(RC);
	file = open_slow_file();
	connect_cold(&a, &b, RC, SLOW_OFFSET + PAGE);
	connect_pair(&c, &d, CONFIG(.size = PAGE));
	share_region(&c, &a);
	share_region(&d, &b);
	scramble(slow->peer, SLOW_OFFSET, PAGE);
	MUST(mmap(slow->buf + SLOW_OFFSET, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED,
		  file, 0));
	memset(slow->model + SLOW_OFFSET, FILLER, PAGE);

	post_applied(&a, op, 1, SLOW_OFFSET, 100);
	CHECK(hear(gate[0], wait_seconds()));
	transfer_each(&c);
	transfer_each(&d);
	expect_empty(a.send_cq);

	CHECK_EQ(write(gate[0], "", 1), 1);
	expect_done(&a, op, 1, 100);
	check_memory(&a);
	check_memory(&b);
}

static void at_the_requester(int op)
{
	stall(op, true);
}

static void at_the_responder(int op)
{
	stall(op, false);
}

/* The receive starts in the slow page, and has room for more than a datagram. */
static void open_slow_receiver(struct end *sender, struct end *receiver, const struct ibv_mr *mr)
{
	struct ibv_sge sge = { (uintptr_t)mr->addr, 2 * PAGE, mr->lkey };

	connect_pair(sender, receiver, CONFIG(.type = IBV_QPT_UD, .size = PAGE));
	post_recv_list(receiver, 0, &sge, 1);
}

static void held_datagrams_spare_other_contexts(void)
{
	struct end senders[9], receivers[9], c, d;
	struct ibv_mr *mr;
	u64 refused;

	need_softrnic();
	need_odp(UD);
	mr = MUST(ibv_reg_mr(far.pd, MUST(mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE,
					       MAP_PRIVATE, open_slow_file(), 0)),
			     2 * PAGE, ODP_ACCESS));
	/* Nothing can be mapped while the fault lasts. */
	for (int i = 0; i < ARRAY_SIZE(senders); i++)
		open_slow_receiver(&senders[i], &receivers[i], mr);
	node_open(&far);
	connect_cold(&c, &d, UD, 2 * PAGE);
	transfer(&c, IBV_WR_SEND, 0, DATAGRAM);
	refused = read_counter(&far, "hold_queue_full");

	for (int i = 0; i < 1024 * ARRAY_SIZE(senders); i++) {
		post(&senders[i / 1024], IBV_WR_SEND, i, 0, DATAGRAM);
		expect_done(&senders[i / 1024], IBV_WR_SEND, i, DATAGRAM);
	}
	CHECK(read_counter(&far, "hold_queue_full") > refused);
	transfer(&c, IBV_WR_SEND, 0, DATAGRAM);
	CHECK_EQ(write(gate[0], "", 1), 1);
}

const struct test_case test_cases[] = {
	CASE(held_datagrams_spare_other_contexts),
	CASE_WITH(at_the_requester, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(at_the_requester, "read", IBV_WR_RDMA_READ),
	CASE_WITH(at_the_responder, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(at_the_responder, "read", IBV_WR_RDMA_READ),
	{}
};
