// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The classic mistakes that depend on timing. A "wrong" case requires its mistake
 * to bite, and its "right" twin must never fail. A "finds" comment marks a line
 * that the sanitizer has to name.
 */
#include "firmware.h"
#include "mlx5_ring.h"

#define RUNS		10
#define ROUNDS		100
#define HALF		(128 * KIB)
#define READS		16

static struct mistake {
	bool (*round)(void);	/* returns whether the mistake bit */
	enum ibv_qp_type type;
	enum ibv_wr_opcode op;
	u32 len;
	bool wrong;
} m;

static struct end a, b, second_a, second_b;
static struct ibv_xrcd *domain;
static struct ibv_mr *strict;
static u8 stamp;

static u32 header(void)
{
	return m.type == IBV_QPT_UD ? GRH_SIZE : 0;
}

static void prepare_receive(enum ibv_wr_opcode op, size_t offset)
{
	if (consumes_receive(op))
		post_recv(&b, 0, offset, is_send(op) ? header() + m.len : 0);
}

static void await(struct ibv_cq *cq)
{
	CHECK_EQ(next_wc(cq).status, IBV_WC_SUCCESS);
}

static void await_both(enum ibv_wr_opcode op)
{
	await(a.send_cq);
	if (consumes_receive(op))
		await(b.recv_cq);
}

static u8 load(const u8 *byte)
{
	return __atomic_load_n(byte, __ATOMIC_ACQUIRE);
}

static void await_byte(const u8 *byte)
{
	struct wait wait = {};

	while (load(byte) != stamp)
		keep_waiting(&wait, "a byte to arrive");
}

static bool lacks_stamp(const u8 *bytes, u32 len)
{
	for (u32 at = 0; at < len; at += 256)
		if (load(bytes + at) != stamp)
			return true;
	return load(bytes + len - 1) != stamp;
}

static bool reuse(void)
{
	prepare_receive(m.op, 0);
	memset(a.buf, stamp, m.len);
	post(&a, m.op, 0, 0, m.len);	/* finds buffer_changed */
	if (!m.wrong)
		await(a.send_cq);
	a.buf[m.len - 1] = 0;
	if (m.wrong)
		await(a.send_cq);
	if (consumes_receive(m.op))
		await(b.recv_cq);
	return lacks_stamp(b.buf + header(), m.len);
}

static bool early_read(void)
{
	bool bit;

	memset(b.buf, stamp, m.len);
	post(&a, m.op, 0, 0, m.len);
	if (!m.wrong)
		await(a.send_cq);
	bit = lacks_stamp(a.buf, m.len);
	if (m.wrong)
		await(a.send_cq);
	return bit;
}

static bool poll_once(void)
{
	struct ibv_wc wc;
	bool bit = false;

	prepare_receive(m.op, 0);
	post(&a, m.op, 0, 0, m.len);
	if (m.wrong)
		bit = !ibv_poll_cq(a.send_cq, 1, &wc);
	if (!m.wrong || bit)
		await(a.send_cq);
	if (consumes_receive(m.op))
		await(b.recv_cq);
	return bit;
}

static bool dereg(void)
{
	struct ibv_mr *mr = MUST(ibv_reg_mr(a.pd, a.buf, m.len, FULL_ACCESS));
	struct ibv_wc wc;
	struct work work;

	prepare_receive(m.op, 0);
	work_init(&work, &a, m.op, 0, 0, m.len);
	work.sge[0].lkey = mr->lkey;
	work_post(&work);	/* finds deregistered_in_flight */
	if (m.wrong)
		CHECK_OK(ibv_dereg_mr(mr));	/* finds deregistered_in_flight */
	wc = next_wc(a.send_cq);
	if (!m.wrong)
		CHECK_OK(ibv_dereg_mr(mr));
	if (!wc.status && consumes_receive(m.op))
		await(b.recv_cq);
	return wc.status;
}

/* Forwards what a READ or an atomic brings. */
static bool nofence(void)
{
	enum ibv_wr_opcode first = m.len == sizeof(u64) ? m.op : IBV_WR_RDMA_READ;
	enum ibv_wr_opcode second = m.len == sizeof(u64) ? IBV_WR_SEND : m.op;
	struct work works[2];

	memset(b.buf, stamp, m.len);
	prepare_receive(second, HALF);
	work_init(&works[0], &a, first, 0, 0, m.len);
	work_init(&works[1], &a, second, 0, 0, m.len);
	work_aim(&works[1], HALF, b.mr->rkey);
	works[0].wr.send_flags = 0;
	works[1].wr.send_flags |= m.wrong ? 0 : IBV_SEND_FENCE;
	work_post(&works[0]);	/* finds missing_fence */
	work_post(&works[1]);	/* finds missing_fence */
	await_both(second);
	return lacks_stamp(b.buf + HALF, m.len);
}

/* Overwrites what a READ has yet to fetch. */
static bool overwrite(void)
{
	struct work works[2];

	memset(b.buf, stamp, m.len);
	work_init(&works[0], &a, IBV_WR_RDMA_READ, 0, 0, m.len);
	work_init(&works[1], &a, m.op, 0, HALF, m.len);
	work_aim(&works[1], 0, b.mr->rkey);
	works[0].wr.send_flags = 0;
	works[1].wr.send_flags |= m.wrong ? 0 : IBV_SEND_FENCE;
	work_chain(works, 2);
	work_post(works);	/* finds missing_fence */
	await(a.send_cq);
	return lacks_stamp(a.buf, m.len);
}

static bool cross_qp(void)
{
	struct end *messenger = m.wrong ? &second_a : &a;
	bool bit;

	memset(a.buf, stamp, m.len);
	post_recv(messenger->peer, 0, HALF, 8);
	post(&a, m.op, 0, 0, m.len);
	post(messenger, IBV_WR_SEND, 0, HALF, 8);
	await(messenger->peer->recv_cq);
	bit = lacks_stamp(b.buf, m.len);
	await(a.send_cq);
	await(messenger->send_cq);
	await_byte(b.buf + m.len - 1);
	return bit;
}

static bool rd_atomic(void)
{
	/* A part of a long READ must not count as a READ of its own. */
	int count = m.len > 64 * KIB ? 1 : m.wrong ? READS : 2;
	struct work works[READS];
	struct ibv_wc wc;

	for (int i = 0; i < count; i++) {
		work_init(&works[i], &a, m.op, 0, 0, m.len);
		works[i].wr.send_flags = i == count - 1 ? IBV_SEND_SIGNALED : 0;
	}
	work_chain(works, count);
	work_post(works);	/* finds too_many_reads */
	wc = next_wc(a.send_cq);
	CHECK(!wc.status || wc.status == IBV_WC_REM_INV_REQ_ERR);
	return wc.status;
}

static bool last_byte(void)
{
	bool reads = m.op == IBV_WR_RDMA_READ;
	const u8 *target = reads ? a.buf : b.buf + header();
	struct ibv_cq *cq = consumes_receive(m.op) ? b.recv_cq : a.send_cq;
	bool bit;

	prepare_receive(m.op, 0);
	memset(reads ? b.buf : a.buf, stamp, m.len);
	post(&a, m.op, 0, 0, m.len);
	if (m.wrong)
		await_byte(target + m.len - 1);
	else
		await(cq);
	bit = lacks_stamp(target, m.len);
	if (m.wrong)
		await(cq);
	if (cq != a.send_cq)
		await(a.send_cq);
	return bit;
}

/* With relaxed ordering, a flag can overtake its data, unless its own region is strict. */
static bool flag(void)
{
	struct work works[2];
	bool bit;

	memset(a.buf, stamp, m.len);
	a.buf[HALF] = stamp;
	work_init(&works[0], &a, m.op, 0, 0, m.len);
	work_init(&works[1], &a, m.op, 0, HALF, 1);
	work_aim(&works[1], HALF, m.wrong ? b.mr->rkey : strict->rkey);
	works[0].wr.send_flags = 0;
	work_chain(works, 2);
	work_post(works);
	await_byte(b.buf + HALF);
	bit = lacks_stamp(b.buf, m.len);
	await(a.send_cq);
	return bit;
}

static void relax(struct end *end)
{
	CHECK_OK(ibv_dereg_mr(end->mr));
	end->mr = MUST(ibv_reg_mr(end->pd, end->buf, end->cfg.size,
				  FULL_ACCESS | IBV_ACCESS_RELAXED_ORDERING));
}

static void set_up(void)
{
	const struct config *cfg = CONFIG(.type = m.type, .size = MAX(2 * HALF, m.len),
					  .depth = 2 * READS, .rd_atomic = READS,
					  .mtu = link_mtu());

	if (m.type == IBV_QPT_XRC_SEND) {
		need_capability(IBV_DEVICE_XRC, "XRC");
		domain = open_xrc_target(&b, cfg);
		end_open(&a, &near, cfg);
	} else {
		open_pair(&a, &b, cfg);
	}
	if (m.round == rd_atomic) {
		b.cfg.rd_atomic = 1;
		a.cfg.rd_atomic = m.wrong || m.len > 64 * KIB ? READS : 1;
	}
	connect_ends(&a, &b);
	memset(a.buf, 0, cfg->size);
	memset(b.buf, 0, cfg->size);

	if (m.round == cross_qp)
		connect_pair(&second_a, &second_b, cfg);
	if (m.round == last_byte || m.round == flag) {
		relax(&a);
		relax(&b);
		strict = MUST(ibv_reg_mr(b.pd, b.buf, cfg->size, FULL_ACCESS));
	}
}

static void tear_down(void)
{
	if (strict)
		CHECK_OK(ibv_dereg_mr(strict));
	if (m.round == cross_qp) {
		end_close(&second_a);
		end_close(&second_b);
	}
	if (domain) {
		CHECK_OK(ibv_destroy_qp(b.qp));
		CHECK_OK(ibv_destroy_srq(b.cfg.srq));
		CHECK_OK(ibv_close_xrcd(domain));
		b.qp = NULL;
	}
	end_close(&a);
	end_close(&b);
}

/* Returns the round in which the mistake bit, or 0. */
static unsigned int run(unsigned int count)
{
	unsigned int round;

	set_up();
	for (round = 1; round <= count; round++) {
		stamp = round % 255 + 1;
		if (m.round())
			break;
	}
	tear_down();
	return round <= count ? round : 0;
}

/* The sanitizer reports what is left at exit, even by a case that skips half way. */
static void close_devices(void)
{
	CHECK_OK(ibv_close_device(near.ctx));
	CHECK_OK(ibv_close_device(far.ctx));
}

/* mckey does this. A card has sent such a message long before it has destroyed the QP. */
static void destroying_sends_what_is_late(void)
{
	struct end sender, receiver;
	struct work work;

	for (int round = 0; round < 10; round++) {
		connect_pair(&sender, &receiver, CONFIG(.size = PAGE));
		post_recv(&receiver, 1, 0, 64);
		work_init(&work, &sender, IBV_WR_SEND, 1, 0, 64);
		work_post(&work);
		CHECK_OK(ibv_destroy_qp(sender.qp));
		expect_recv(&receiver, IBV_WR_SEND, 1, 64);
	}
}

/* A busy machine only lengthens the time that a request takes, so the least time counts. */
static double least_time_to_connect(struct cm_end *server, bool after_late_post)
{
	/* The request is never accepted, so any QP's number will do. */
	struct rdma_conn_param request = { .qp_num = a.qp->qp_num };
	struct cm_end client;
	double least = 1;

	for (int round = 0; round < 15; round++) {
		double start;

		cm_resolve(&client, &near, server);
		start = now();
		if (after_late_post) {
			post(&b, IBV_WR_RDMA_WRITE, 0, 0, 64);
			await(b.send_cq);
		}
		CHECK_OK(rdma_connect(client.id, &request));
		cm_take_request(server);
		least = MIN(least, now() - start);
		CHECK_OK(rdma_destroy_id(server->id));
	}
	return least;
}

/* perftest's server listens only when its last message has completed. */
static void connections_wait_for_late_posts(void)
{
	const double wait = 0.0048;
	struct cm_end server;
	double idle, busy;

	connect_pair(&a, &b, CONFIG(.size = PAGE));
	cm_listen(&server, &far);
	idle = least_time_to_connect(&server, false);
	busy = least_time_to_connect(&server, true);
	note("%.2f ms when idle, and %.2f ms after a late post", idle * 1e3, busy * 1e3);
	CHECK(idle < wait * patience());
	CHECK(busy >= wait);
}

static void check_mistake(const struct test_case *row)
{
	unsigned int runs = options.count ?: RUNS, bitten = 0;

	m = *(const struct mistake *)row->data;
	atexit(close_devices);
	if (m.round == dereg || m.round == rd_atomic)
		need_library(LIB_ERRORS);
	if (m.wrong) {
		/* On a debug kernel a post outlasts most delays, so QPs seldom overtake. */
		for (unsigned int i = 0; i < runs; i++)
			bitten += !!run(ROUNDS * (m.round == cross_qp ? patience() : 1));
		if (bitten < runs - runs / 10)
			FAIL("it bit in only %u of %u runs", bitten, runs);
	} else {
		set_time_limit(300);
		CHECK_EQ(run(rounds(ROUNDS / 2, 10000)), 0);
	}
}

/* Returns the share of requests that had not completed when their post returned. */
static double share_of_late_requests(double seconds)
{
	unsigned int requests = 0, late = 0;

	m = (struct mistake){ poll_once, IBV_QPT_RC, IBV_WR_RDMA_WRITE, 64, true };
	set_up();
	for (int i = 0; i < ROUNDS; i++)
		late += poll_once();
	if (!seconds)
		return (double)late / ROUNDS;

	late = 0;
	for (double end = now() + seconds; now() < end; requests++)
		late += poll_once();
	note("%u of %u requests were late", late, requests);
	return (double)late / requests;
}

static void nothing_is_late(void)
{
	CHECK(!share_of_late_requests(0));
}

static void a_few_stay_late(void)
{
	double share = share_of_late_requests(1);

	CHECK(share > 0 && share < 0.05);
}

static void most_stay_late(void)
{
	CHECK(share_of_late_requests(0.3) > 0.5);
}

/* The earlier WRITE's timer and ACK, and the peer's request, all run the QP. */
static void unrung_wqe_waits(void)
{
	struct write_wqe wqe;
	struct ring ring;
	u64 doorbell;

	need_mlx5();
	connect_pair(&a, &b, CONFIG());
	ring_attach(&ring, &a);
	wqe = ring_write_wqe(&ring, 0, 64);
	ring_doorbell(&ring, ring_queue(&ring, &wqe, 1));
	wqe = ring_write_wqe(&ring, 0, 64);
	doorbell = ring_queue(&ring, &wqe, 1);
	ring_expect_done(&ring, MLX5_OPCODE_RDMA_WRITE, 0);
	post(&b, IBV_WR_RDMA_READ, 0, 0, 64);
	await(b.send_cq);
	settle();
	CHECK(!ring_peek(&ring));
	ring_doorbell(&ring, doorbell);
	ring_expect_done(&ring, MLX5_OPCODE_RDMA_WRITE, 1);
}

#define ROW(name, fn, type, op, len, wrong) \
	{ name "." #fn "." #type "." #op "." #len, .run_row = check_mistake, \
	  .data = &(const struct mistake){ fn, IBV_QPT_##type, IBV_WR_##op, len, wrong } }
#define WRONG(...) ROW("wrong", __VA_ARGS__, true)
#define RIGHT(...) ROW("right", __VA_ARGS__, false)

const struct test_case test_cases[] = {
	WRONG(reuse, RC, SEND, 64), RIGHT(reuse, RC, SEND, 64),
	WRONG(reuse, RC, SEND, 65536), RIGHT(reuse, RC, SEND, 65536),
	WRONG(reuse, RC, RDMA_WRITE, 64), RIGHT(reuse, RC, RDMA_WRITE, 64),
	WRONG(reuse, UC, RDMA_WRITE_WITH_IMM, 64), RIGHT(reuse, UC, RDMA_WRITE_WITH_IMM, 64),
	WRONG(reuse, UD, SEND, 64), RIGHT(reuse, UD, SEND, 64),
	WRONG(reuse, XRC_SEND, SEND_WITH_IMM, 64), RIGHT(reuse, XRC_SEND, SEND_WITH_IMM, 64),
	WRONG(early_read, RC, RDMA_READ, 64), RIGHT(early_read, RC, RDMA_READ, 64),
	WRONG(early_read, RC, RDMA_READ, 65536), RIGHT(early_read, RC, RDMA_READ, 65536),
	WRONG(early_read, RC, ATOMIC_FETCH_AND_ADD, 8),
	RIGHT(early_read, RC, ATOMIC_FETCH_AND_ADD, 8),
	WRONG(early_read, XRC_SEND, ATOMIC_CMP_AND_SWP, 8),
	RIGHT(early_read, XRC_SEND, ATOMIC_CMP_AND_SWP, 8),
	WRONG(poll_once, RC, RDMA_WRITE, 64), RIGHT(poll_once, RC, RDMA_WRITE, 64),
	WRONG(poll_once, RC, RDMA_WRITE, 65536), RIGHT(poll_once, RC, RDMA_WRITE, 65536),
	WRONG(poll_once, UC, SEND, 64), RIGHT(poll_once, UC, SEND, 64),
	WRONG(poll_once, UD, SEND_WITH_IMM, 64), RIGHT(poll_once, UD, SEND_WITH_IMM, 64),
	WRONG(dereg, RC, RDMA_READ, 64), RIGHT(dereg, RC, RDMA_READ, 64),
	WRONG(dereg, RC, RDMA_READ, 65536), RIGHT(dereg, RC, RDMA_READ, 65536),
	WRONG(dereg, UC, RDMA_WRITE, 64), RIGHT(dereg, UC, RDMA_WRITE, 64),
	WRONG(dereg, UD, SEND, 64), RIGHT(dereg, UD, SEND, 64),
	WRONG(nofence, RC, SEND, 64), RIGHT(nofence, RC, SEND, 64),
	WRONG(nofence, RC, SEND, 65536), RIGHT(nofence, RC, SEND, 65536),
	WRONG(nofence, RC, ATOMIC_FETCH_AND_ADD, 8), RIGHT(nofence, RC, ATOMIC_FETCH_AND_ADD, 8),
	WRONG(nofence, XRC_SEND, RDMA_WRITE, 64), RIGHT(nofence, XRC_SEND, RDMA_WRITE, 64),
	WRONG(overwrite, RC, RDMA_WRITE, 64), RIGHT(overwrite, RC, RDMA_WRITE, 64),
	WRONG(cross_qp, RC, RDMA_WRITE, 64), RIGHT(cross_qp, RC, RDMA_WRITE, 64),
	WRONG(cross_qp, RC, RDMA_WRITE, 65536), RIGHT(cross_qp, RC, RDMA_WRITE, 65536),
	WRONG(cross_qp, UC, RDMA_WRITE, 64), RIGHT(cross_qp, UC, RDMA_WRITE, 64),
	WRONG(rd_atomic, RC, RDMA_READ, 64), RIGHT(rd_atomic, RC, RDMA_READ, 64),
	WRONG(rd_atomic, RC, RDMA_READ, 65536), RIGHT(rd_atomic, RC, RDMA_READ, 65536),
	WRONG(rd_atomic, XRC_SEND, ATOMIC_FETCH_AND_ADD, 8),
	RIGHT(rd_atomic, XRC_SEND, ATOMIC_FETCH_AND_ADD, 8),
	WRONG(last_byte, RC, RDMA_WRITE, 65536), RIGHT(last_byte, RC, RDMA_WRITE, 65536),
	WRONG(last_byte, RC, RDMA_READ, 4096), RIGHT(last_byte, RC, RDMA_READ, 4096),
	WRONG(last_byte, RC, SEND, 4096), RIGHT(last_byte, RC, SEND, 4096),
	WRONG(last_byte, UC, RDMA_WRITE_WITH_IMM, 4096),
	RIGHT(last_byte, UC, RDMA_WRITE_WITH_IMM, 4096),
	WRONG(last_byte, UD, SEND, 1024), RIGHT(last_byte, UD, SEND, 1024),
	WRONG(flag, RC, RDMA_WRITE, 64), RIGHT(flag, RC, RDMA_WRITE, 64),
	ROW("long", rd_atomic, RC, RDMA_READ, 1048576, false),
	CASE(unrung_wqe_waits),
	CASE(destroying_sends_what_is_late),
	CASE(connections_wait_for_late_posts),
	CASE(nothing_is_late),
	CASE(a_few_stay_late),
	CASE(most_stay_late),
	{}
};
