// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fault rules that fail requests and verbs, and the events that they raise. */
#include <sys/prctl.h>
#include <unistd.h>

#include "selftest.h"

#define ALL		0
#define NOT(vendor)	(1 << (vendor))

/* With the vendors whose CQE has no such status, where it reads as GENERAL_ERR. */
static const struct status {
	const char *name;
	enum ibv_wc_status status;
	unsigned int on_send, on_receive;
} statuses[] = {
	{ "loc_len_err", IBV_WC_LOC_LEN_ERR, ALL, ALL },
	{ "loc_qp_op_err", IBV_WC_LOC_QP_OP_ERR, ALL, ALL },
	{ "loc_prot_err", IBV_WC_LOC_PROT_ERR, ALL, ALL },
	{ "wr_flush_err", IBV_WC_WR_FLUSH_ERR, ALL, ALL },
	{ "mw_bind_err", IBV_WC_MW_BIND_ERR, NOT(MANA), NOT(MANA) },
	{ "bad_resp_err", IBV_WC_BAD_RESP_ERR, NOT(MANA), NOT(MANA) | NOT(BNXT) },
	{ "loc_access_err", IBV_WC_LOC_ACCESS_ERR, NOT(BNXT), ALL },
	{ "retry_exc_err", IBV_WC_RETRY_EXC_ERR, ALL, NOT(BNXT) },
	{ "rnr_retry_exc_err", IBV_WC_RNR_RETRY_EXC_ERR, ALL, NOT(BNXT) },
	{ "rem_abort_err", IBV_WC_REM_ABORT_ERR, NOT(MANA) | NOT(BNXT), NOT(MANA) | NOT(BNXT) },
	{ "fatal_err", IBV_WC_FATAL_ERR, ~NOT(MANA), ~NOT(MANA) },
	{ "general_err", IBV_WC_GENERAL_ERR, ALL, ALL },
}, remote_statuses[] = {
	{ "rem_access_err", IBV_WC_REM_ACCESS_ERR },
	{ "rem_inv_req_err", IBV_WC_REM_INV_REQ_ERR },
	{ "rem_op_err", IBV_WC_REM_OP_ERR },
};

static struct end a, b;

static enum ibv_wc_status as_carried(const struct status *status, unsigned int lacking)
{
	return lacking & NOT(vendor_of(&near)) ? IBV_WC_GENERAL_ERR : status->status;
}

/* Posted as one list, since libmana refuses a post once it has seen an error. */
static void post_writes(int count, int good)
{
	struct work works[16];

	for (int id = 0; id < count; id++) {
		scramble(&a, id * 3000, 3000);
		work_init(&works[id], &a, IBV_WR_RDMA_WRITE, id, id * 3000, 3000);
		if (id < good)
			work_apply(&works[id]);
	}
	work_chain(works, count);
	work_post(works);
	for (int id = 0; id < good; id++)
		expect_done(&a, IBV_WR_RDMA_WRITE, id, 3000);
}

static void tenth_request_exceeds_its_retries(void)
{
	char *rule, *mark = log_mark(&near);
	struct end c, d;

	connect_pair(&a, &b, CONFIG());
	connect_pair(&c, &d, CONFIG());
	rule = add_rule(&near, "action=error; status=retry_exc_err; qp=%u; nth=10", a.qp->qp_num);
	transfer_each(&c);
	post_writes(14, 9);
	expect_send_error(&a, 9, IBV_WC_RETRY_EXC_ERR);
	for (int id = 10; id < 14; id++)
		expect_send_error(&a, id, IBV_WC_WR_FLUSH_ERR);
	expect_state(&a, IBV_QPS_ERR);
	CHECK_EQ(end_state(&b), IBV_QPS_RTS);
	check_memory(&b);
	transfer_each(&c);
	CHECK_EQ(rule_count(rule, "matches"), 10);
	CHECK_EQ(rule_count(rule, "hits"), 1);
	expect_log(&near, mark, "fault_injected: qp %#x wqe 9 RDMA_WRITE: .*rule %s ",
		   a.qp->qp_num, basename(rule));
}

static void every_local_status_on_a_send(void)
{
	for (const struct status *s = statuses; s < statuses + ARRAY_SIZE(statuses); s++) {
		step("%s", s->name);
		connect_pair(&a, &b, CONFIG(.size = 4 * PAGE));
		add_rule(&near, "action=error; status=%s; qp=%u; nth=2", s->name, a.qp->qp_num);
		post_writes(3, 1);
		expect_send_error(&a, 1, as_carried(s, s->on_send));
		expect_send_error(&a, 2, IBV_WC_WR_FLUSH_ERR);
		CHECK_EQ(end_state(&b), IBV_QPS_RTS);
		check_memory(&b);
	}
}

static void every_local_status_on_a_receive(void)
{
	for (const struct status *s = statuses; s < statuses + ARRAY_SIZE(statuses); s++) {
		step("%s", s->name);
		connect_pair(&a, &b, CONFIG(.size = PAGE));
		add_rule(&far, "action=error; status=%s; qp=%u; direction=receive; op=send",
			 s->name, b.qp->qp_num);
		transfer(&a, IBV_WR_RDMA_WRITE, 0, 100);
		post_recv(&b, 1, 0, PAGE);
		post_recv(&b, 2, 0, PAGE);
		scramble(&a, 0, 3000);
		post(&a, IBV_WR_SEND, 1, 0, 3000);
		expect_recv_error(&b, 1, as_carried(s, s->on_receive));
		expect_recv_error(&b, 2, IBV_WC_WR_FLUSH_ERR);
		expect_send_error(&a, 1, s->status == IBV_WC_LOC_LEN_ERR ? IBV_WC_REM_INV_REQ_ERR :
									   IBV_WC_REM_OP_ERR);
		check_memory(&b);
	}
}

/* Whichever adapter has the rule, both ends see what a real refusal gives. */
static void remote_status_fails_both_ends(int at_the_peer)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_SEND,
	};
	struct work work;

	for (int i = 0; i < ARRAY_SIZE(remote_statuses) * ARRAY_SIZE(ops); i++) {
		const struct status *s = &remote_statuses[i / ARRAY_SIZE(ops)];

		step("%s, opcode %d", s->name, ops[i % ARRAY_SIZE(ops)]);
		connect_pair(&a, &b, CONFIG(.size = PAGE));
		add_rule(at_the_peer ? &far : &near, "action=error; status=%s; qp=%u; direction=%s",
			 s->name, (at_the_peer ? b : a).qp->qp_num,
			 at_the_peer ? "receive" : "send");
		post_recv(&b, 1, 0, PAGE);
		work_init(&work, &a, ops[i % ARRAY_SIZE(ops)], 1, 0, 3000);
		expect_refusal(&work, s->status);
		expect_recv_error(&b, 1, IBV_WC_WR_FLUSH_ERR);
		expect_async(&far, s->status == IBV_WC_REM_ACCESS_ERR ? IBV_EVENT_QP_ACCESS_ERR :
				   s->status == IBV_WC_REM_OP_ERR && at_the_peer ?
				   IBV_EVENT_QP_FATAL : IBV_EVENT_QP_REQ_ERR, b.qp);
	}
}

static void datagram_error(void)
{
	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UD));
	add_rule(&near, "action=error; status=loc_prot_err; qp=%u; nth=2", a.qp->qp_num);
	transfer(&a, IBV_WR_SEND, 0, 100);
	post(&a, IBV_WR_SEND, 1, 0, 100);
	expect_send_error(&a, 1, IBV_WC_LOC_PROT_ERR);
	expect_state(&a, vendor_of(&near) == BNXT ? IBV_QPS_ERR : IBV_QPS_SQE);
}

/* The bytes that owners of real cards have reported. */
static void mlx5_vendor_bytes(void)
{
	struct ibv_sge sge;
	struct work work;

	need_mlx5();
	open_pair(&a, &b, CONFIG());
	for (int flaw = 0; flaw < 4; flaw++) {
		static const struct { enum ibv_wc_status status; u32 byte; } want[] = {
			{ IBV_WC_LOC_PROT_ERR, 0x52 }, { IBV_WC_REM_ACCESS_ERR, 0x88 },
			{ IBV_WC_REM_INV_REQ_ERR, 0x8a }, { IBV_WC_REM_OP_ERR, 0x89 },
		};

		reconnect_ends(&a, &b);
		work_init(&work, &a, flaw < 2 ? IBV_WR_RDMA_WRITE : IBV_WR_SEND, 1, 0, 100);
		work.sge[0].lkey ^= flaw == 0 ? OTHER_TAG : 0;
		work.wr.wr.rdma.rkey ^= flaw == 1 ? OTHER_TAG : 0;
		sge = sge_at(&b, 0, flaw == 2 ? 99 : 100);
		sge.lkey ^= flaw == 3 ? OTHER_TAG : 0;
		post_recv_list(&b, 1, &sge, 1);
		work_post(&work);
		post(&a, IBV_WR_SEND, 2, 0, 8);
		CHECK_EQ(expect_send_error(&a, 1, want[flaw].status).vendor_err, want[flaw].byte);
		CHECK_EQ(expect_send_error(&a, 2, IBV_WC_WR_FLUSH_ERR).vendor_err, 0xf9);
	}
	CHECK_EQ(expect_recv_error(&b, 1, IBV_WC_LOC_PROT_ERR).vendor_err, 0x32);

	a.cfg = *CONFIG(.timeout = 10, .retry_cnt = 0);
	reconnect_ends(&a, &b);
	end_move(&b, IBV_QPS_RESET);
	post(&a, IBV_WR_SEND, 3, 0, 8);
	CHECK_EQ(expect_send_error(&a, 3, IBV_WC_RETRY_EXC_ERR).vendor_err, 0x81);
}

/* Set before its QPs exist, a rule finds the second one that this command makes. */
static void matches_by_owner_and_order(void)
{
	struct end c, d;
	char *rule, *others[2];

	CHECK_OK(prctl(PR_SET_NAME, "Chosen one"));
	rule = add_rule(&near,
			"action=error; status=loc_prot_err; comm=Chosen one; nth_qp=2; op=read");
	others[0] = add_rule(&near, "action=error; status=loc_len_err; comm=another");
	others[1] = add_rule(&near, "action=error; status=loc_len_err; pid=%d", getppid());
	end_open(&c, &near, CONFIG());
	end_open(&a, &near, CONFIG());
	end_open(&d, &far, CONFIG());
	end_open(&b, &far, CONFIG());
	connect_ends(&a, &b);
	connect_ends(&c, &d);
	transfer_each(&c);
	transfer_each(&b);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, 100);
	CHECK_EQ(rule_count(rule, "matches"), 0);
	post(&a, IBV_WR_RDMA_READ, 1, 0, 100);
	expect_send_error(&a, 1, IBV_WC_LOC_PROT_ERR);
	CHECK_EQ(rule_count(others[0], "matches") + rule_count(others[1], "matches"), 0);
}

static void third_create_qp_fails_once(void)
{
	char *rule = add_rule(&near, "action=refuse; op=create_qp; errno=ENOMEM; nth=3; pid=%d",
			      getpid());
	struct ibv_qp_init_attr_ex attr;

	end_prepare(&a, &near, CONFIG());
	for (int n = 1; n <= 6; n++) {
		attr = end_qp_attr(&a);
		if (n == 3)
			CHECK_REFUSED(ibv_create_qp_ex(near.ctx, &attr), ENOMEM);
		else
			CHECK_OK(ibv_destroy_qp(MUST(ibv_create_qp_ex(near.ctx, &attr))));
	}
	CHECK_EQ(rule_count(rule, "matches"), 6);
	CHECK_EQ(rule_count(rule, "hits"), 1);
	/* The refused one holds nothing. */
	CHECK_OK(ibv_destroy_cq(a.send_cq));
	CHECK_OK(ibv_destroy_cq(a.recv_cq));
}

static void refuse_once(const char *verb)
{
	step("%s", verb);
	add_rule(&near, "action=refuse; op=%s; errno=EBUSY; times=1", verb);
}

static void every_verb_can_fail(void)
{
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct ibv_qp_attr attr;

	refuse_once("open_device");
	CHECK(!ibv_open_device(near.device));
	MUST(ibv_open_device(near.device));
	refuse_once("alloc_pd");
	CHECK_REFUSED(ibv_alloc_pd(near.ctx), EBUSY);
	refuse_once("reg_mr");
	CHECK_REFUSED(ibv_reg_mr(near.pd, map_memory(PAGE), PAGE, 0), EBUSY);
	refuse_once("create_cq");
	CHECK_REFUSED(ibv_create_cq(near.ctx, 1, NULL, NULL, 0), EBUSY);
	open_pair(&a, &b, CONFIG());
	refuse_once("modify_qp");
	CHECK_EQ(ibv_modify_qp(a.qp, &attr, end_transition(&a, IBV_QPS_INIT, &attr)), EBUSY);
	CHECK_EQ(end_state(&a), IBV_QPS_RESET);
	if (near.attr.max_srq) {
		refuse_once("create_srq");
		CHECK_REFUSED(ibv_create_srq(near.pd, &srq), EBUSY);
	}
	if (near.attr.max_mw) {
		refuse_once("alloc_mw");
		CHECK_REFUSED(ibv_alloc_mw(near.pd, IBV_MW_TYPE_1), EBUSY);
	}
	connect_ends(&a, &b);
	transfer_each(&a);
}

/* Which of 60 calls fail, a bit each. */
static u64 pattern_of(const char *trigger)
{
	char *rule = add_rule(&near, "action=refuse; op=alloc_pd; errno=EIO; %s", trigger);
	u64 pattern = 0;

	for (int n = 0; n < 60; n++) {
		struct ibv_pd *pd = ibv_alloc_pd(near.ctx);

		pattern |= (u64)!pd << n;
		if (pd)
			CHECK_OK(ibv_dealloc_pd(pd));
	}
	CHECK_EQ(rule_count(rule, "hits"), __builtin_popcountll(pattern));
	remove_rule(rule);
	return pattern;
}

static void triggers(void)
{
	u64 pattern = pattern_of("probability=25%; seed=7");

	CHECK_EQ(pattern_of("times=3"), 0x7);
	CHECK_EQ(pattern_of("every=16"), 0x800080008000);
	CHECK_EQ(pattern_of("nth=2; every=4; times=3"), 0x222);
	CHECK(__builtin_popcountll(pattern) > 5 && __builtin_popcountll(pattern) < 28);
	CHECK_EQ(pattern_of("probability=0.25; seed=7"), pattern);
	CHECK(pattern_of("probability=25%; seed=8") != pattern);
}

static void qp_dies(int at_once)
{
	connect_pair(&a, &b, CONFIG());
	post_recv(&a, 7, 0, 8);
	add_rule(&near, "action=qp_fatal; qp=%u; %s", a.qp->qp_num, at_once ? "" : "nth=3");
	if (!at_once) {
		transfer(&a, IBV_WR_RDMA_WRITE, 0, 100);
		transfer(&a, IBV_WR_RDMA_READ, 0, 100);
		post(&a, IBV_WR_RDMA_WRITE, 1, PAGE, 100);
		expect_send_error(&a, 1, IBV_WC_WR_FLUSH_ERR);
	}
	expect_async(&near, IBV_EVENT_QP_FATAL, a.qp);
	expect_recv_error(&a, 7, IBV_WC_WR_FLUSH_ERR);
	CHECK_EQ(end_state(&b), IBV_QPS_RTS);
	check_memory(&b);
}

static void cq_breaks(void)
{
	connect_pair(&a, &b, CONFIG());
	add_rule(&near, "action=cq_error; qp=%u", a.qp->qp_num);
	expect_async(&near, IBV_EVENT_CQ_ERR, a.send_cq);
	expect_async(&near, IBV_EVENT_QP_FATAL, a.qp);
	expect_state(&a, IBV_QPS_ERR);
	CHECK_OK(ibv_destroy_qp(a.qp));
	CHECK_OK(ibv_destroy_cq(a.send_cq));
}

/* The write that takes the port down is sent again once it is back. */
static void port_down_and_up(int by_rule)
{
	struct ibv_port_attr port;
	char *rule;

	connect_pair(&a, &b, CONFIG(.timeout = 16));
	rule = add_rule(&near, "action=port_down; qp=%u; nth=1", a.qp->qp_num);
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 100);
	expect_async(&near, IBV_EVENT_PORT_ERR, NULL);
	CHECK_OK(ibv_query_port(near.ctx, PORT, &port));
	CHECK_EQ(port.state, IBV_PORT_DOWN);
	check_memory(&b);
	if (by_rule)
		add_rule(&near, "action=port_up");
	else
		remove_rule(rule);
	expect_async(&near, IBV_EVENT_PORT_ACTIVE, NULL);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 100);
	memcpy(b.model, a.model, 100);
	transfer_each(&a);
}

static void device_fatal_and_recovery(int at_once)
{
	struct ibv_async_event event;

	connect_pair(&a, &b, CONFIG());
	post_recv(&a, 7, 0, 8);
	add_rule(&near, "action=device_fatal; %s", at_once ? "" : "nth=1");
	if (!at_once)
		post(&a, IBV_WR_SEND, 1, 0, 8);
	do {
		CHECK_OK(ibv_get_async_event(near.ctx, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != IBV_EVENT_DEVICE_FATAL);
	if (library_has(LIB_ERRORS))
		expect_recv_error(&a, 7, IBV_WC_WR_FLUSH_ERR);
	CHECK_REFUSED(ibv_alloc_pd(near.ctx), EIO);

	end_move(&a, IBV_QPS_ERR);
	CHECK_OK(ibv_destroy_qp(a.qp));
	CHECK_OK(ibv_destroy_cq(a.send_cq));
	CHECK_OK(ibv_destroy_cq(a.recv_cq));
	CHECK_OK(ibv_dereg_mr(a.mr));
	CHECK_OK(ibv_dealloc_pd(near.pd));
	CHECK_OK(ibv_close_device(near.ctx));
	node_open(&near);
	node_open(&far);
	connect_pair(&a, &b, CONFIG());
	transfer_each(&a);
}

const struct test_case test_cases[] = {
	CASE(tenth_request_exceeds_its_retries),
	CASE(every_local_status_on_a_send),
	CASE(every_local_status_on_a_receive),
	CASE_WITH(remote_status_fails_both_ends, "rule_at_the_sender", false),
	CASE_WITH(remote_status_fails_both_ends, "rule_at_the_peer", true),
	CASE(datagram_error),
	CASE(mlx5_vendor_bytes),
	CASE(matches_by_owner_and_order),
	CASE(third_create_qp_fails_once),
	CASE(every_verb_can_fail),
	CASE(triggers),
	CASE_WITH(qp_dies, "at_once", true),
	CASE_WITH(qp_dies, "at_a_request", false),
	CASE(cq_breaks),
	CASE_WITH(port_down_and_up, "rule_removed", false),
	CASE_WITH(port_down_and_up, "second_rule", true),
	CASE_WITH(device_fatal_and_recovery, "at_once", true),
	CASE_WITH(device_fatal_and_recovery, "at_a_request", false),
	{}
};
