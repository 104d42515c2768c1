// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Objects for dumps to show. Each case prints what verbs say of them, as "# KEY VALUE". */
#include <signal.h>
#include <unistd.h>

#include "selftest.h"

#define PAYLOAD "No dump shows this payload."

static struct end a, b;

static void await_signal(void)
{
	sigset_t signals;
	int received;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	CHECK_OK(sigprocmask(SIG_BLOCK, &signals, NULL));
	note("ready %d", getpid());
	CHECK_OK(sigwait(&signals, &received));
}

/* The keys are those of a decoded dump. libmana has no ibv_query_qp(). */
static void print_qp(const struct end *end)
{
	struct ib_uverbs_query_qp_resp attr = query_in_kernel(end->qp);

	note("qp.number %u\n# qp.sq_psn %u\n# qp.rq_psn %u\n# qp.dest_qp_num %u", end->qp->qp_num,
	     attr.sq_psn, attr.rq_psn, attr.dest_qp_num);
	note("qp.path_mtu %u\n# qp.access %u\n# qp.timeout %u\n# qp.retry_cnt %u",
	     128 << attr.path_mtu, attr.qp_access_flags, attr.timeout, attr.retry_cnt);
	note("qp.rnr_retry %u\n# qp.min_rnr_timer %u\n# qp.max_rd_atomic %u\n# qp.gid_index %u",
	     attr.rnr_retry, attr.min_rnr_timer, attr.max_rd_atomic, attr.dest.sgid_index);
	note("qp.max_send_wr %u\n# qp.max_recv_wr %u\n# qp.pid %d", attr.max_send_wr,
	     attr.max_recv_wr, getpid());
	note("mr.number %u\n# mr.start %lu\n# mr.length %zu", end->mr->lkey,
	     (uintptr_t)end->mr->addr, end->mr->length);
}

static void join_a_group(void)
{
	const union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = 1 } };
	struct ibv_qp_init_attr_ex attr;
	struct end end;

	end_prepare(&end, &near, CONFIG(.type = IBV_QPT_UD));
	for (int blocks = 0; blocks < 2; blocks++) {
		attr = end_qp_attr(&end);
		attr.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
		attr.create_flags = blocks ? IBV_QP_CREATE_BLOCK_SELF_MCAST_LB : 0;
		end.qp = MUST(ibv_create_qp_ex(near.ctx, &attr));
		CHECK_OK(ibv_attach_mcast(end.qp, &group, 0));
		note("member.%d %u", blocks, end.qp->qp_num);
	}
}

static void live(void)
{
	connect_pair(&a, &b, CONFIG(.timeout = 19, .retry_cnt = 5, .rnr_retry = 6,
				    .mtu = IBV_MTU_512, .min_rnr_timer = 9, .rd_atomic = 8));
	for (int i = 0; i < 3; i++)
		transfer(&a, IBV_WR_RDMA_WRITE, 0, 2000);
	transfer(&b, IBV_WR_SEND, 0, 100);
	print_qp(&a);
	if (near.attr.max_mcast_grp)
		join_a_group();
	await_signal();
}

/* The second write ends 8 bytes past the region. Another QP is merely stopped. */
static void failure(void)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct ibv_srq *srq = far.attr.max_srq ? MUST(ibv_create_srq(far.pd, &attr)) : NULL;
	struct end c, d;
	struct work work;

	connect_pair(&c, &d, CONFIG());
	end_move(&c, IBV_QPS_ERR);
	end_open(&a, &near, CONFIG(.size = PAGE));
	end_open(&b, &far, CONFIG(.size = PAGE, .srq = srq));
	connect_ends(&a, &b);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, 100);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, sizeof(PAYLOAD));
	memcpy(a.buf, PAYLOAD, sizeof(PAYLOAD));
	work_aim(&work, PAGE + 8 - sizeof(PAYLOAD), b.mr->rkey);
	work_post(&work);
	expect_state(&a, IBV_QPS_ERR);
	note("sender %u\n# receiver %u\n# rkey %u\n# address %lu\n# srqs %d\n# pid %d",
	     a.qp->qp_num, b.qp->qp_num, b.mr->rkey, work.wr.wr.rdma.remote_addr, !!srq, getpid());
}

/* One QP fails again and again, each time from another PSN. */
static void many_failures(void)
{
	struct work work;

	open_pair(&a, &b, CONFIG(.size = PAGE));
	for (int n = 0; n < 1030; n++) {
		end_move(&a, IBV_QPS_RESET);
		a.cfg.psn = n;
		for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
			end_move(&a, state);
		work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8);
		work.sge[0].lkey = 0x12345;
		work_post(&work);
		expect_state(&a, IBV_QPS_ERR);
		set_time_limit(60);
	}
}

static void overrun(void)
{
	need_library(LIB_OVERRUN_EVENT);
	end_open(&a, &near, CONFIG(.send_cq = MUST(ibv_create_cq(near.ctx, 1, NULL, NULL, 0))));
	end_open(&b, &far, CONFIG());
	connect_ends(&a, &b);
	for (int id = 0; id < 8; id++)
		post(&a, IBV_WR_RDMA_WRITE, id, 0, 8);
	expect_async(&near, IBV_EVENT_CQ_ERR, a.send_cq);
}

static _Atomic bool stopping;

static void stop(int signal)
{
	stopping = true;
}

/* Checked traffic on one pair, while others come and go in their dozens. */
static void churn(void)
{
	struct ibv_qp_init_attr_ex attr;
	struct ibv_qp *qps[48];
	struct end spare;
	int round;

	signal(SIGUSR1, stop);
	connect_pair(&a, &b, CONFIG(.size = 2 * PAGE));
	end_prepare(&spare, &near, CONFIG(.size = PAGE, .depth = 1));
	note("ready %d", getpid());
	for (round = 0; !stopping; round++) {
		int count = random_below(ARRAY_SIZE(qps));

		for (int i = 0; i < count; i++) {
			attr = end_qp_attr(&spare);
			qps[i] = MUST(ibv_create_qp_ex(near.ctx, &attr));
		}
		transfer_each(&a);
		while (count--)
			CHECK_OK(ibv_destroy_qp(qps[count]));
		set_time_limit(60);
	}
	note("rounds %d", round);
}

const struct test_case test_cases[] = {
	CASE(live),
	CASE(failure),
	CASE(many_failures),
	CASE(overrun),
	CASE(churn),
	{}
};
