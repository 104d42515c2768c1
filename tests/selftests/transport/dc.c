// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* DC: initiators that turn from target to target, and targets that serve many initiators. */
#include "devx.h"

#define TARGETS		3
#define INITIATORS	8
#define BATCH		12
#define LEN		(3 * KIB + 5)

static struct end a, b;

static void connect_dc(const struct config *cfg)
{
	dc_open_initiator(&a, &near, cfg);
	dc_open_target(&b, &far, cfg);
	dc_aim(&a, &b);
}

static void every_operation(void)
{
	connect_dc(CONFIG(.size = MIB));
	transfer_each(&a);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, MIB);
	transfer(&a, IBV_WR_RDMA_READ, 0, MIB);
	transfer(&a, IBV_WR_SEND, 0, MIB);
}

/* A fetch-and-add that ran twice, or a request that reached the wrong target, shows in memory. */
static void run_batch(struct end *targets)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_SEND,
	};
	struct end *chosen[BATCH];
	int op[BATCH];

	scramble(&a, 0, a.cfg.size);
	for (int i = 0; i < BATCH; i++) {
		chosen[i] = &targets[random_below(TARGETS)];
		op[i] = ops[random_below(ARRAY_SIZE(ops))];
		dc_aim(&a, chosen[i]);
		if (op[i] == IBV_WR_SEND)
			post_recv(chosen[i], i, i * 4 * KIB, LEN);
		post_applied(&a, op[i], i, i * 4 * KIB, is_atomic(op[i]) ? 8 : LEN);
	}
	for (int i = 0; i < BATCH; i++) {
		expect_done(&a, op[i], i, is_atomic(op[i]) ? 8 : LEN);
		if (op[i] == IBV_WR_SEND)
			expect_recv(chosen[i], op[i], i, LEN);
	}
	check_memory(&a);
	for (int i = 0; i < TARGETS; i++)
		check_memory(&targets[i]);
}

static const char * const disturbances[] = {
	NULL, "action=drop; probability=1%", "action=duplicate; probability=10%",
	"action=delay; delay=3ms; probability=5%",
};

static void turns_between_targets(int disturbance)
{
	struct end targets[TARGETS];
	char *rule = NULL;

	dc_open_initiator(&a, &near, CONFIG(.timeout = 14));
	for (int i = 0; i < TARGETS; i++)
		dc_open_target(&targets[i], i ? &far : &near, CONFIG());
	if (disturbance)
		rule = add_rule(&near, "%s; direction=both; seed=1", disturbances[disturbance]);
	for (int round = 0; round < rounds(15, 150); round++) {
		step("round %d", round);
		run_batch(targets);
	}
	CHECK(!rule || rule_count(rule, "hits"));
}

/* The messages interleave, so each is found by the receive that it took. */
static void serves_many_initiators(void)
{
	const size_t len = 32 * KIB;
	struct end senders[INITIATORS];
	u32 seen = 0;

	dc_open_target(&b, &far, CONFIG(.size = INITIATORS * len));
	for (int i = 0; i < INITIATORS; i++) {
		dc_open_initiator(&senders[i], &near, CONFIG());
		dc_aim(&senders[i], &b);
		post_recv(&b, i, i * len, len);
	}
	for (int i = 0; i < INITIATORS; i++)
		post(&senders[i], IBV_WR_SEND_WITH_IMM, i, 0, len);
	for (int i = 0; i < INITIATORS; i++) {
		struct ibv_wc wc = next_wc(b.recv_cq);
		u32 sender = be32toh(wc.imm_data ^ immediate_of(0));

		check_wc(&wc, &b, wc.wr_id, IBV_WC_SUCCESS);
		CHECK(sender < INITIATORS);
		seen |= 1 << sender;
		memcpy(b.model + wc.wr_id * len, senders[sender].model, len);
		expect_done(&senders[sender], IBV_WR_SEND, sender, len);
	}
	CHECK_EQ(seen, (1 << INITIATORS) - 1);
	check_memory(&b);
}

static void waits_for_a_receive(void)
{
	u64 naks;

	connect_dc(CONFIG());
	naks = read_counter(&near, "rnr_nak_received");
	post_applied(&a, IBV_WR_SEND, 1, 0, LEN);
	expect_counter_above(&near, "rnr_nak_received", naks);
	post_recv(&b, 1, 0, LEN);
	expect_done(&a, IBV_WR_SEND, 1, LEN);
	expect_recv(&b, IBV_WR_SEND, 1, LEN);
	check_memory(&b);
}

static void wrong_access_key(void)
{
	struct mailbox in, out = {};

	connect_dc(CONFIG(.timeout = 14, .retry_cnt = 1));
	a.dc_key ^= 1ULL << 63;
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	expect_send_error(&a, 1, IBV_WC_RETRY_EXC_ERR);
	check_memory(&b);
	in = devx_command(QUERY_DCT, b.qp->qp_num);
	CHECK_OK(mlx5dv_devx_qp_query(b.qp, in.bytes, 16, out.bytes, sizeof(out.bytes)));
	CHECK(get_field(&out, F_DCT_VIOLATIONS));
}

/* The target goes on serving others, and the same initiator after a reset. */
static void an_error_ends_only_the_initiator(int injected)
{
	struct work work;
	struct end other;

	connect_dc(CONFIG());
	dc_open_initiator(&other, &near, CONFIG());
	dc_aim(&other, &b);
	transfer_each(&other);

	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, LEN);
	if (injected)
		add_rule(&far, "action=error; status=rem_access_err; direction=receive; nth=1");
	else
		work_aim(&work, 0, b.mr->rkey ^ OTHER_TAG);
	work_post(&work);
	post(&a, IBV_WR_RDMA_WRITE, 2, 0, LEN);
	expect_send_error(&a, 1, IBV_WC_REM_ACCESS_ERR);
	expect_send_error(&a, 2, IBV_WC_WR_FLUSH_ERR);
	check_memory(&b);

	transfer_each(&other);
	dc_start(&a);
	transfer_each(&a);
}

static void target_is_destroyed(void)
{
	struct ibv_qp gone;

	connect_dc(CONFIG(.timeout = 14, .retry_cnt = 1));
	transfer(&a, IBV_WR_RDMA_WRITE, 0, LEN);
	gone = *b.qp;
	CHECK_OK(ibv_destroy_qp(b.qp));
	b.qp = &gone;
	post(&a, IBV_WR_RDMA_WRITE, 1, PAGE, LEN);
	expect_send_error(&a, 1, IBV_WC_RETRY_EXC_ERR);
	check_memory(&b);
}

const struct test_case test_cases[] = {
	CASE(every_operation),
	CASE_WITH(turns_between_targets, "clean", 0),
	CASE_WITH(turns_between_targets, "loss", 1),
	CASE_WITH(turns_between_targets, "duplicates", 2),
	CASE_WITH(turns_between_targets, "delays", 3),
	CASE(serves_many_initiators),
	CASE(waits_for_a_receive),
	CASE(wrong_access_key),
	CASE_WITH(an_error_ends_only_the_initiator, "bad_key", false),
	CASE_WITH(an_error_ends_only_the_initiator, "injected", true),
	CASE(target_is_destroyed),
	{}
};
