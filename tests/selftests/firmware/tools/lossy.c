// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checked traffic with selective retransmission. The shell test spoils the link. */
#include "firmware.h"

#define BATCH	16
#define SLOT	(48 * KIB)

enum setters { NEITHER, REQUESTER, RESPONDER, BOTH };

static void connect_with_ece(struct end *a, struct end *b, enum setters setters, size_t size)
{
	struct ibv_ece offer;

	/* 67 ms: losses that only a timeout repairs must not dominate the run. */
	open_pair(a, b, CONFIG(.size = size, .timeout = 14, .rd_atomic = 16,
			       .psn = PSN_MASK - 500));
	offer = query_ece(a);
	CHECK(offer.options & ECE_SELECTIVE);
	if (setters & REQUESTER)
		CHECK_OK(ibv_set_ece(a->qp, &offer));
	if (setters & RESPONDER)
		CHECK_OK(ibv_set_ece(b->qp, &offer));
	connect_ends(a, b);
}

static u64 resent_for_writes(enum setters setters)
{
	u64 before = read_counter(&near, "resent_packets");
	struct end a, b;

	connect_with_ece(&a, &b, setters, MIB);
	for (int i = 0; i < rounds(4, 16); i++)
		transfer(&a, IBV_WR_RDMA_WRITE, 0, MIB);
	settle();
	return read_counter(&near, "resent_packets") - before;
}

static void resends_at_most_a_third(void)
{
	u64 plain = resent_for_writes(NEITHER), selective = resent_for_writes(BOTH);

	note("resent_packets for %u writes of 1 MiB: %lu with go-back-N, %lu selective",
	     rounds(4, 16), plain, selective);
	CHECK(selective > 0);
	CHECK(3 * selective <= plain);
}

/* All additions go to one word, so a lost, repeated or early one changes later results. */
static void post_random(struct work *work, struct end *end, int slot)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
		IBV_WR_SEND_WITH_IMM, IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	enum ibv_wr_opcode op = ops[random_below(ARRAY_SIZE(ops))];
	u32 len = is_atomic(op) ? 8 : 1 + random_below(SLOT);

	scramble(op == IBV_WR_RDMA_READ ? end->peer : end, slot * SLOT, len);
	work_init(work, end, op, slot, slot * SLOT, len);
	if (is_atomic(op))
		work_aim(work, BATCH * SLOT, end->peer->mr->rkey);
	/* Writes overlap, so one that is applied out of order leaves the wrong bytes. */
	if (op == IBV_WR_RDMA_WRITE)
		work_aim(work, (BATCH + 1) * SLOT, end->peer->mr->rkey);
	if (consumes_receive(op))
		post_recv(end->peer, slot, slot * SLOT, len);
	work_apply(work);
	work_post(work);
}

static void mix(int setters)
{
	static struct work works[BATCH];
	struct end a, b;

	connect_with_ece(&a, &b, setters, (BATCH + 2) * SLOT);
	for (int round = 0; round < rounds(2, 12); round++) {
		step("round %d, seed %lu", round, options.seed);
		for (int slot = 0; slot < BATCH; slot++)
			post_random(&works[slot], &a, slot);
		for (int slot = 0; slot < BATCH; slot++) {
			const struct work *work = &works[slot];

			expect_done(&a, work->wr.opcode, slot, work->sge[0].length);
			if (consumes_receive(work->wr.opcode))
				expect_recv(&b, work->wr.opcode, slot, work->sge[0].length);
		}
		check_memory(&a);
		check_memory(&b);
	}
}

/* The requests behind the gap are executed together, and each for the SRQ that it names. */
static void xrc_requests_keep_their_srqs(int op)
{
	struct end a, targets[2];
	struct ibv_xrcd *domain = open_xrc_target(&targets[0], CONFIG());
	struct work works[4];
	struct ibv_ece offer;

	open_xrc_receiver(&targets[1], domain, CONFIG(.pd = MUST(ibv_alloc_pd(far.ctx))));
	targets[1].qp = targets[0].qp;
	end_open(&a, &near, CONFIG(.type = IBV_QPT_XRC_SEND));
	offer = query_ece(&a);
	CHECK_OK(ibv_set_ece(a.qp, &offer));
	CHECK_OK(ibv_set_ece(targets[0].qp, &offer));
	connect_ends(&a, &targets[0]);
	expect_agreed(&targets[0], ECE_SELECTIVE);
	add_rule(&near, "action=drop; nth=1; qp=%u", a.qp->qp_num);

	for (int id = 0; id < ARRAY_SIZE(works); id++) {
		a.peer = &targets[id % 2];
		post_recv(a.peer, id, id * KIB, KIB);
		work_init(&works[id], &a, op, id, id * KIB, 100);
		work_apply(&works[id]);
	}
	work_chain(works, ARRAY_SIZE(works));
	work_post(works);
	for (int id = 0; id < ARRAY_SIZE(works); id++) {
		expect_done(&a, op, id, 100);
		expect_recv(&targets[id % 2], op, id, 100);
	}
	check_memory(&targets[0]);
	check_memory(&targets[1]);
}

const struct test_case test_cases[] = {
	CASE_WITH(xrc_requests_keep_their_srqs, "send", IBV_WR_SEND),
	CASE_WITH(xrc_requests_keep_their_srqs, "write", IBV_WR_RDMA_WRITE_WITH_IMM),
	CASE(resends_at_most_a_third),
	CASE_WITH(mix, "both", BOTH),
	CASE_WITH(mix, "requester", REQUESTER),
	CASE_WITH(mix, "responder", RESPONDER),
	{}
};
