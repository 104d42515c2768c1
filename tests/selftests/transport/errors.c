// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Bad requests: the status at each end, the event, the flush, and no byte changed. */
#include "selftest.h"

#define LEN	3000
#define FLUSHED	99

enum flaw { WRONG_TAG, DEREGISTERED, OTHER_PD, NO_RIGHT, BEFORE_START, PAST_END, WRAPS, FLAWS };

static const char * const flaw_names[] = {
	"wrong tag", "deregistered", "other PD", "no right", "before the start", "past the end",
	"address wraps",
};

static const char * const flaw_reasons[] = {
	"key_unknown", "key_unknown", "key_wrong_domain", "key_lacks_rights", "key_out_of_range",
	"key_out_of_range", "key_out_of_range",
};

/* @len bytes that lack only one thing. @right is what the access needs. */
static struct ibv_sge flawed(struct end *end, enum flaw flaw, u32 len, unsigned int right,
			     bool remote)
{
	struct ibv_pd *pd = flaw == OTHER_PD ? MUST(ibv_alloc_pd(end->node->ctx)) : end->pd;
	unsigned int access = FULL_ACCESS;
	struct ibv_sge sge;
	struct ibv_mr *mr;

	step("%s", flaw_names[flaw]);
	if (flaw == NO_RIGHT)
		access = right == IBV_ACCESS_LOCAL_WRITE ? IBV_ACCESS_REMOTE_READ : access & ~right;
	/* The region lies inside the buffer, so that an overrun would show. */
	mr = MUST(ibv_reg_mr(pd, end->buf + PAGE + 8 + (flaw == BEFORE_START),
			     len - (flaw == PAST_END), access));
	sge = sge_at(end, PAGE + 8, len);
	sge.lkey = (remote ? mr->rkey : mr->lkey) ^ (flaw == WRONG_TAG ? OTHER_TAG : 0);
	if (flaw == WRAPS)
		sge.addr = -8UL;
	if (flaw == DEREGISTERED)
		CHECK_OK(ibv_dereg_mr(mr));
	return sge;
}

static void expect_flushes(struct end *end)
{
	expect_recv_error(end, FLUSHED, IBV_WC_WR_FLUSH_ERR);
	if (library_has(LIB_POST_IN_ERROR)) {
		post(end, IBV_WR_RDMA_WRITE, FLUSHED, 0, 8);
		expect_send_error(end, FLUSHED, IBV_WC_WR_FLUSH_ERR);
	}
	expect_empty(end->send_cq);
	expect_empty(end->recv_cq);
}

static unsigned int remote_right(enum ibv_wr_opcode op)
{
	if (is_atomic(op))
		return IBV_ACCESS_REMOTE_ATOMIC;
	return op == IBV_WR_RDMA_READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
}

static void bad_lkey(int op)
{
	bool inbound = op == IBV_WR_RDMA_READ || is_atomic(op);
	u32 len = is_atomic(op) ? 8 : LEN;
	struct work work;
	struct end a, b;
	char *mark;

	if (!inbound)
		rxe_defect(LOSES_LOCAL_ERRORS);
	open_pair(&a, &b, CONFIG(.size = 4 * PAGE));
	for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
		if (flaw == NO_RIGHT && !inbound)
			continue;
		reconnect_ends(&a, &b);
		post_recv(&a, FLUSHED, 0, 8);
		post_recv(&b, 1, 0, LEN);
		work_init(&work, &a, op, 1, 0, len);
		work.sge[0] = flawed(&a, flaw, len, IBV_ACCESS_LOCAL_WRITE, false);
		/* Errors are reported whether or not they were asked for. */
		work.wr.send_flags = 0;
		mark = log_mark(&near);
		work_post(&work);
		expect_send_error(&a, 1, IBV_WC_LOC_PROT_ERR);
		expect_state(&a, IBV_QPS_ERR);
		expect_flushes(&a);
		/* The flaw may be found late, when the part before it has moved. */
		if (flaw == PAST_END && inbound)
			accept_bytes(&a, PAGE + 8, len - 1);
		check_memory(&a);
		CHECK_EQ(end_state(&b), IBV_QPS_RTS);
		expect_empty(b.recv_cq);
		expect_log(&near, mark, "%s: qp %#x", flaw_reasons[flaw], a.qp->qp_num);
	}
}

/* Its own keys are first used for the response, so the peer has executed it. */
static void bad_lkey_reaches_the_peer(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	work_init(&work, &a, IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 0, 8);
	*(u64 *)b.model += work.wr.wr.atomic.compare_add;
	work.sge[0].lkey ^= OTHER_TAG;
	work_post(&work);
	expect_send_error(&a, 1, IBV_WC_LOC_PROT_ERR);
	check_memory(&a);
	check_memory(&b);
}

static void both_keys_are_bad(int op)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	work_init(&work, &a, op, 1, 0, 8);
	work.sge[0].lkey ^= OTHER_TAG;
	work_aim(&work, 0, b.mr->rkey ^ OTHER_TAG);
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
}

/* Only the packet with the immediate data takes a receive, which can then report the error. */
static void immediate_with_bad_rkey(int len)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	post_recv(&b, 1, 0, 8);
	post_recv(&b, FLUSHED, 0, 8);
	work_init(&work, &a, IBV_WR_RDMA_WRITE_WITH_IMM, 1, 0, len);
	work_aim(&work, 0, b.mr->rkey ^ OTHER_TAG);
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
	if (len > KIB) {
		expect_recv_error(&b, 1, IBV_WC_WR_FLUSH_ERR);
		old_rxe_defect("raises no event for an access error");
		expect_async(&far, IBV_EVENT_QP_ACCESS_ERR, b.qp);
	} else {
		rxe_defect("gives the receive the requester's status, REM_ACCESS_ERR");
		expect_recv_error(&b, 1, IBV_WC_LOC_ACCESS_ERR);
	}
	expect_flushes(&b);
}

static void bad_rkey(int op)
{
	u32 len = is_atomic(op) ? 8 : LEN;
	struct ibv_sge target;
	struct work work;
	struct end a, b;
	char *mark;

	open_pair(&a, &b, CONFIG(.size = 4 * PAGE));
	for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
		reconnect_ends(&a, &b);
		post_recv(&a, FLUSHED, 0, 8);
		post_recv(&b, FLUSHED, 0, 8);
		target = flawed(&b, flaw, len, remote_right(op), true);
		work_init(&work, &a, op, 1, 0, len);
		work_aim(&work, target.addr - (uintptr_t)b.buf, target.lkey);
		mark = log_mark(&far);
		expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
		expect_flushes(&a);
		expect_flushes(&b);
		old_rxe_defect("raises no event for an access error");
		expect_async(&far, IBV_EVENT_QP_ACCESS_ERR, b.qp);
		if (vendor_of(&near) == MANA)
			expect_async(&near, IBV_EVENT_QP_FATAL, a.qp);
		expect_log(&far, mark, "%s: qp %#x", flaw_reasons[flaw], b.qp->qp_num);
	}
	expect_no_async(&near);
	expect_no_async(&far);
}

static void bad_receive_lkey(void)
{
	struct ibv_sge sge;
	struct end a, b;

	open_pair(&a, &b, CONFIG(.size = 4 * PAGE));
	for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
		reconnect_ends(&a, &b);
		sge = flawed(&b, flaw, LEN, IBV_ACCESS_LOCAL_WRITE, false);
		post_recv_list(&b, 1, &sge, 1);
		post_recv(&b, FLUSHED, 0, 8);
		post(&a, IBV_WR_SEND, 1, 0, LEN);
		expect_send_error(&a, 1, IBV_WC_REM_OP_ERR);
		rxe_defect("completes a receive that has a bad key with LOC_QP_OP_ERR");
		expect_recv_error(&b, 1, IBV_WC_LOC_PROT_ERR);
		expect_flushes(&b);
		if (flaw == PAST_END)
			accept_bytes(&b, PAGE + 8, LEN - 1);
		check_memory(&b);
	}
}

static void receive_one_byte_short(int len)
{
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	post_recv(&a, FLUSHED, 0, 8);
	post_recv(&b, 1, 0, len - 1);
	post_recv(&b, FLUSHED, 0, len);
	rxe_defect("reports a short receive as REM_OP_ERR and LOC_QP_OP_ERR");
	post(&a, IBV_WR_SEND, 1, 0, len);
	expect_send_error(&a, 1, IBV_WC_REM_INV_REQ_ERR);
	expect_recv_error(&b, 1, IBV_WC_LOC_LEN_ERR);
	expect_flushes(&a);
	expect_flushes(&b);
	accept_bytes(&b, 0, len - 1);
	check_memory(&b);
}

static void expect_invalid_request(struct work *work, const char *reason)
{
	char *mark = log_mark(&far);

	expect_refusal(work, IBV_WC_REM_INV_REQ_ERR);
	expect_log(&far, mark, "%s", reason);
	rxe_defect("raises no event for an invalid request");
	expect_async(&far, IBV_EVENT_QP_REQ_ERR, work->end->peer->qp);
}

static void qp_lacks_the_right(int op)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.access = REMOTE_ACCESS & ~remote_right(op)));
	work_init(&work, &a, op, 1, 0, 8);
	expect_invalid_request(&work, "qp_lacks_rights");
}

static void no_responder_resources(int op)
{
	struct work work;
	struct end a, b;

	open_pair(&a, &b, CONFIG());
	b.cfg.rd_atomic = 0;
	connect_ends(&a, &b);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, 8);
	work_init(&work, &a, op, 1, 0, 8);
	expect_invalid_request(&work, "qp_lacks_rights: .*max_dest_rd_atomic is 0");
}

static void misaligned_atomic(int tag)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	work_init(&work, &a, IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 0, 8);
	work_aim(&work, 4, b.mr->rkey ^ tag);
	rxe_defect("fails a misaligned atomic when it is posted");
	expect_invalid_request(&work, "atomic_misaligned");
}

static void peer_has_a_smaller_path_mtu(void)
{
	struct work work;
	struct end a, b;

	if (link_mtu() < IBV_MTU_4096)
		skip("the link cannot carry 4096-byte packets");
	open_pair(&a, &b, CONFIG(.mtu = IBV_MTU_4096));
	b.cfg.mtu = IBV_MTU_1024;
	connect_ends(&a, &b);
	transfer(&a, IBV_WR_RDMA_WRITE, 0, 1024);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8 * KIB);
	expect_refusal(&work, IBV_WC_REM_INV_REQ_ERR);
}

static void earlier_work_completes_first(int status)
{
	struct work works[4];
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	for (int id = 0; id < ARRAY_SIZE(works); id++)
		work_init(&works[id], &a, id ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ, id,
			  id * 16 * KIB, 16 * KIB);
	work_chain(works, ARRAY_SIZE(works));
	if (status == IBV_WC_LOC_PROT_ERR) {
		rxe_defect(LOSES_LOCAL_ERRORS);
		works[2].sge[0].lkey ^= OTHER_TAG;
	} else {
		works[2].wr.wr.rdma.rkey ^= OTHER_TAG;
	}
	work_apply(&works[0]);
	work_apply(&works[1]);
	work_post(works);
	expect_done(&a, IBV_WR_RDMA_READ, 0, 16 * KIB);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, 16 * KIB);
	expect_send_error(&a, 2, status);
	expect_send_error(&a, 3, IBV_WC_WR_FLUSH_ERR);
	check_memory(&a);
	check_memory(&b);
}

/* Some CQEs name no request: their library blames the oldest that it has left. */
static void unsignalled_work_is_not_blamed(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, CONFIG());
	for (int id = 0; id < 4; id++) {
		work_init(&work, &a, IBV_WR_RDMA_WRITE, id, id * 4 * KIB, 3000);
		work.wr.send_flags = 0;
		if (id == 3)
			work.wr.wr.rdma.rkey ^= OTHER_TAG;
		else
			work_apply(&work);
		work_post(&work);
	}
	expect_send_error(&a, 3, IBV_WC_REM_ACCESS_ERR);
	expect_empty(a.send_cq);
	check_memory(&b);
}

static void other_qps_are_untouched(void)
{
	struct end a, b, c, d;
	struct work work;

	connect_pair(&a, &b, CONFIG());
	connect_pair(&c, &d, CONFIG());
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	work.wr.wr.rdma.rkey ^= OTHER_TAG;
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
	transfer_each(&c);
	reconnect_ends(&a, &b);
	transfer_each(&a);
}

const struct test_case test_cases[] = {
	CASE_WITH(bad_lkey, "send", IBV_WR_SEND),
	CASE_WITH(bad_lkey, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(bad_lkey, "read", IBV_WR_RDMA_READ),
	CASE_WITH(bad_lkey, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE_WITH(bad_rkey, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(bad_rkey, "read", IBV_WR_RDMA_READ),
	CASE_WITH(bad_rkey, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE(bad_lkey_reaches_the_peer),
	CASE_WITH(both_keys_are_bad, "read", IBV_WR_RDMA_READ),
	CASE_WITH(both_keys_are_bad, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE_WITH(immediate_with_bad_rkey, "one_packet", 100),
	CASE_WITH(immediate_with_bad_rkey, "three_packets", LEN),
	CASE(bad_receive_lkey),
	CASE_WITH(receive_one_byte_short, "no_sge", 1),
	CASE_WITH(receive_one_byte_short, "one_packet", 100),
	CASE_WITH(receive_one_byte_short, "three_packets", LEN),
	CASE_WITH(qp_lacks_the_right, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(qp_lacks_the_right, "read", IBV_WR_RDMA_READ),
	CASE_WITH(qp_lacks_the_right, "atomic", IBV_WR_ATOMIC_CMP_AND_SWP),
	CASE_WITH(no_responder_resources, "read", IBV_WR_RDMA_READ),
	CASE_WITH(no_responder_resources, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE_WITH(misaligned_atomic, "good_rkey", 0),
	CASE_WITH(misaligned_atomic, "bad_rkey", OTHER_TAG),
	CASE(peer_has_a_smaller_path_mtu),
	CASE_WITH(earlier_work_completes_first, "local", IBV_WC_LOC_PROT_ERR),
	CASE_WITH(earlier_work_completes_first, "remote", IBV_WC_REM_ACCESS_ERR),
	CASE(unsignalled_work_is_not_blamed),
	CASE(other_qps_are_untouched),
	{}
};
