// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Programs that stay running while a shell test changes things around them.
 * Each announces a stage as "# STAGE PID", and goes on at SIGUSR1.
 */
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "selftest.h"

#define PAIRS	4
#define DEPTH	8

static sigset_t announce(const char *stage)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	CHECK_OK(sigprocmask(SIG_BLOCK, &signals, NULL));
	note("%s %d", stage, getpid());
	return signals;
}

static void pause_at(const char *stage)
{
	sigset_t signals = announce(stage);
	int received;

	CHECK_OK(sigwait(&signals, &received));
}

static void idle(void)
{
	struct end a[PAIRS], b[PAIRS];

	for (int i = 0; i < PAIRS; i++) {
		bool datagram = !i && vendor_of(&near) != MANA;

		connect_pair(&a[i], &b[i], CONFIG(.type = datagram ? IBV_QPT_UD : IBV_QPT_RC,
						  .events = true));
		transfer_each(&a[i]);
		post_recv(&a[i], 1, 0, PAGE);
		CHECK_OK(ibv_req_notify_cq(a[i].recv_cq, 0));
	}
	pause_at("ready");
	for (int i = 0; i < PAIRS; i++)
		transfer_each(&a[i]);
}

/* Whether an event of this type is pending. Others are passed over. */
static bool got_event(enum ibv_event_type type)
{
	struct pollfd request = { .fd = near.ctx->async_fd, .events = POLLIN };
	struct ibv_async_event event;

	if (poll(&request, 1, 0) != 1)
		return false;
	CHECK_OK(ibv_get_async_event(near.ctx, &event));
	ibv_ack_async_event(&event);
	return event.event_type == type;
}

static void await_event(enum ibv_event_type type)
{
	struct wait wait = {};

	while (!got_event(type))
		keep_waiting(&wait, ibv_event_type_str(type));
}

static void carrier_bounce(int busy)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	pause_at("ready");
	await_event(IBV_EVENT_PORT_ERR);
	if (busy)
		post_applied(&a, IBV_WR_RDMA_WRITE, 1, 0, 5000);
	pause_at("down");
	await_event(IBV_EVENT_PORT_ACTIVE);
	if (busy)
		expect_done(&a, IBV_WR_RDMA_WRITE, 1, 5000);
	transfer_each(&a);
}

/* Checked traffic from the near end, without a pause until the signal comes. */
static void stream(void)
{
	struct timespec no_wait = {};
	sigset_t signals;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	signals = announce("ready");
	while (sigtimedwait(&signals, NULL, &no_wait) < 0)
		transfer_each(&a);
	transfer_each(&a);
	transfer_each(&b);
}

static void multicast_member(void)
{
	union ibv_gid group = { .raw = { [10] = 0xff, 0xff, 239, 1, 0, 1 } };
	struct end end;

	end_open(&end, &near, CONFIG(.type = IBV_QPT_UD));
	CHECK_OK(ibv_attach_mcast(end.qp, &group, 0));
	pause_at("ready");
	CHECK_OK(ibv_detach_mcast(end.qp, &group, 0));
}

/* Results do not matter here: the queue may be full, failed or gone. */
static void push_traffic(struct end *end)
{
	struct ibv_send_wr *bad;
	struct ibv_wc wc[DEPTH];
	struct work work;

	work_init(&work, end, random_below(2) ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ, 1, 0,
		  random_below(end->cfg.size));
	if (ibv_post_send(end->qp, &work.wr, &bad))
		usleep(1000);
	ibv_poll_cq(end->send_cq, DEPTH, wc);
	ibv_req_notify_cq(end->send_cq, 0);
}

/* Keeps ringing doorbells, before, while and after the near adapter goes. */
static void busy_until_removed(void)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.depth = DEPTH));
	transfer_each(&a);
	note("ready %d", getpid());
	while (!got_event(IBV_EVENT_DEVICE_FATAL)) {
		push_traffic(&a);
		push_traffic(&b);
		usleep(200);
	}
	pause_at("removed");
	for (int i = 0; i < 2 * DEPTH; i++)
		push_traffic(&a);
	CHECK_REFUSED(ibv_alloc_pd(near.ctx), EIO);
}

const struct test_case test_cases[] = {
	CASE(idle),
	CASE_WITH(carrier_bounce, "idle", false),
	CASE_WITH(carrier_bounce, "busy", true),
	CASE(stream),
	CASE(multicast_member),
	CASE(busy_until_removed),
	{}
};
