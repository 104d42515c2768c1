// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Prints what a device reports and does, as "# KEY = VALUE" lines, for the
 * record that "make check" writes. It expects nothing, so it skips no defect.
 */
#include <stdio.h>

#include "selftest.h"

#define LEN		3000
#define MAX_ITEMS	8

#define NUMBER(from, field)	note(#field " = %llu", (unsigned long long)(from).field)
#define BITS(from, field)	note(#field " = %#llx", (unsigned long long)(from).field)

static struct end a, b;

static void print_node(const char *side, const struct node *node)
{
	struct host host = describe_host(node);

	if (node->port.state != IBV_PORT_ACTIVE)
		FAIL("the port of %s is in the state %s", node->name,
		     ibv_port_state_str(node->port.state));
	note("%s.adapter = %04x:%04x%s", side, node->attr.vendor_id, node->attr.vendor_part_id,
	     host.softrnic ? " softrnic" : is_rxe(node) ? " rxe" : "");
	note("%s.firmware = %s", side, node->attr.fw_ver);
	note("%s.kernel = %s", side, host.kernel);
	note("%s.rdma_core = %d", side, host.rdma_core);
	note("%s.gid_index = %u", side, node->gid.gid_index);
}

static void setup(void)
{
	print_node("device", &near);
	print_node("peer", &far);
	note("mtu = %d", 128 << link_mtu());
	note("reads = %d", MIN(near.attr.max_qp_init_rd_atom, far.attr.max_qp_rd_atom));
	note("atomics = %s", has_atomics() ? "yes" : "no");

	/* Or each test would wait in vain: rxe takes 7 retries as endless. */
	connect_pair(&a, &b, CONFIG(.retry_cnt = 3));
	step("a first WRITE to the peer, which needs a route and UDP port 4791 open");
	transfer(&a, IBV_WR_RDMA_WRITE, 0, 8);
}

static void device(void)
{
	BITS(near.attr, vendor_id);
	NUMBER(near.attr, vendor_part_id);
	BITS(near.attr, device_cap_flags);
	BITS(near.attr, page_size_cap);
	BITS(near.attr, max_mr_size);
	NUMBER(near.attr, max_qp);
	NUMBER(near.attr, max_qp_wr);
	NUMBER(near.attr, max_sge);
	NUMBER(near.attr, max_sge_rd);
	NUMBER(near.attr, max_cq);
	NUMBER(near.attr, max_cqe);
	NUMBER(near.attr, max_mr);
	NUMBER(near.attr, max_mw);
	NUMBER(near.attr, max_pd);
	NUMBER(near.attr, max_ah);
	NUMBER(near.attr, max_qp_rd_atom);
	NUMBER(near.attr, max_qp_init_rd_atom);
	NUMBER(near.attr, max_res_rd_atom);
	NUMBER(near.attr, atomic_cap);
	NUMBER(near.attr, max_mcast_grp);
	NUMBER(near.attr, max_mcast_qp_attach);
	NUMBER(near.attr, max_srq);
	NUMBER(near.attr, max_srq_wr);
	NUMBER(near.attr, max_srq_sge);
	NUMBER(near.attr, max_pkeys);
	NUMBER(near.attr, local_ca_ack_delay);
}

static void extended(void)
{
	struct ibv_device_attr_ex attr = {};

	CHECK_OK(ibv_query_device_ex(near.ctx, NULL, &attr));
	BITS(attr, device_cap_flags_ex);
	BITS(attr, odp_caps.general_caps);
	BITS(attr, odp_caps.per_transport_caps.rc_odp_caps);
	BITS(attr, odp_caps.per_transport_caps.uc_odp_caps);
	BITS(attr, odp_caps.per_transport_caps.ud_odp_caps);
	BITS(attr, xrc_odp_caps);
	BITS(attr, completion_timestamp_mask);
	BITS(attr, raw_packet_caps);
	NUMBER(attr, hca_core_clock);
	NUMBER(attr, max_dm_size);
	NUMBER(attr, tm_caps.max_num_tags);
	NUMBER(attr, cq_mod_caps.max_cq_count);
}

static void port(void)
{
	BITS(near.port, port_cap_flags);
	BITS(near.port, flags);
	NUMBER(near.port, link_layer);
	NUMBER(near.port, max_mtu);
	NUMBER(near.port, max_msg_sz);
	NUMBER(near.port, gid_tbl_len);
	NUMBER(near.port, pkey_tbl_len);
	NUMBER(near.port, active_width);
	NUMBER(near.port, active_speed);
}

static void try_qp(const char *name, enum ibv_qp_type type, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr_ex attr = end_qp_attr(&a);

	attr.qp_type = type;
	attr.cap = cap;
	errno = 0;
	if (!ibv_create_qp_ex(near.ctx, &attr))
		return note("%s = %s", name, errno ? strerror(errno) : "refused with no errno");
	note("%s = %u sends of %u SGEs or %u bytes, %u receives of %u SGEs", name,
	     attr.cap.max_send_wr, attr.cap.max_send_sge, attr.cap.max_inline_data,
	     attr.cap.max_recv_wr, attr.cap.max_recv_sge);
}

/* How requests for queues are rounded or refused. */
static void granted(void)
{
	struct ibv_cq *cq = MUST(ibv_create_cq(near.ctx, 100, NULL, NULL, 0));

	note("cq_of_100 = %d", cq->cqe);
	end_prepare(&a, &near, CONFIG(.send_cq = cq, .recv_cq = cq));
	try_qp("rc_of_100", IBV_QPT_RC, (struct ibv_qp_cap){ 100, 100, 1, 1 });
	try_qp("uc_of_100", IBV_QPT_UC, (struct ibv_qp_cap){ 100, 100, 1, 1 });
	try_qp("ud_of_100", IBV_QPT_UD, (struct ibv_qp_cap){ 100, 100, 1, 1 });
	try_qp("5_sges", IBV_QPT_RC, (struct ibv_qp_cap){ 1, 1, 5, 5 });
	try_qp("90_inline", IBV_QPT_RC, (struct ibv_qp_cap){ 1, 1, 1, 1, 90 });
	try_qp("900_inline", IBV_QPT_RC, (struct ibv_qp_cap){ 1, 1, 1, 1, 900 });
	try_qp("too_deep", IBV_QPT_RC, (struct ibv_qp_cap){ near.attr.max_qp_wr + 1, 1, 1, 1 });
}

static void print_completions(const char *queue, struct ibv_cq *cq)
{
	struct ibv_wc wc;

	for (int n = 0; n < MAX_ITEMS && ibv_poll_cq(cq, 1, &wc) > 0; n++) {
		note("%s.%lu.status = %s", queue, wc.wr_id, ibv_wc_status_str(wc.status));
		if (wc.status)
			note("%s.%lu.vendor_err = %#x", queue, wc.wr_id, wc.vendor_err);
		else
			note("%s.%lu.fields = opcode %d, flags %#x, %u bytes", queue, wc.wr_id,
			     wc.opcode, wc.wc_flags, wc.byte_len);
	}
}

static void print_state_and_events(const char *side, const struct end *end)
{
	static const char * const states[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };
	enum ibv_qp_state state = end_state(end);
	struct ibv_async_event event;
	int n;

	note("%s.state = %s", side, state < ARRAY_SIZE(states) ? states[state] : "unknown");
	printf("# %s.events =", side);
	for (n = 0; n < MAX_ITEMS && is_readable(end->node, end->node->ctx->async_fd, 0); n++) {
		CHECK_OK(ibv_get_async_event(end->node->ctx, &event));
		printf("%s %s", n ? "," : "", ibv_event_type_str(event.event_type));
		ibv_ack_async_event(&event);
	}
	puts(n ? "" : " none");
}

/* What does not happen is part of the outcome, so there is no condition to wait for. */
static void print_outcome(void)
{
	for (int i = 0; i < 15 * patience(); i++)
		settle();
	print_completions("requester.send", a.send_cq);
	print_completions("requester.receive", a.recv_cq);
	print_completions("responder.receive", b.recv_cq);
	print_state_and_events("requester", &a);
	print_state_and_events("responder", &b);
}

/* Each end has a receive of its own waiting, to show whether it is flushed. */
static void print_outcome_of(struct work *work)
{
	struct ibv_send_wr *bad;
	int err;

	post_recv(&a, 2, 0, PAGE);
	post_recv(&b, 2, 0, PAGE);
	err = ibv_post_send(a.qp, &work->wr, &bad);
	note("post = %s", err ? strerror(abs(err)) : "accepted");
	print_outcome();
}

static struct work *request(enum ibv_wr_opcode op, u32 len)
{
	static struct work work;

	work_init(&work, &a, op, 1, 0, is_atomic(op) ? 8 : len);
	return &work;
}

static void success(int op)
{
	connect_pair(&a, &b, CONFIG());
	print_outcome_of(request(op, LEN));
}

static void bad_lkey(int op)
{
	struct work *work;

	connect_pair(&a, &b, CONFIG());
	work = request(op, LEN);
	work->sge[0].lkey ^= OTHER_TAG;
	print_outcome_of(work);
}

static void bad_rkey(int op)
{
	struct work *work;

	connect_pair(&a, &b, CONFIG());
	work = request(op, LEN);
	work_aim(work, 0, b.mr->rkey ^ OTHER_TAG);
	print_outcome_of(work);
}

static void bad_receive_lkey(void)
{
	struct ibv_sge sge;

	connect_pair(&a, &b, CONFIG());
	sge = sge_at(&b, 0, LEN);
	sge.lkey ^= OTHER_TAG;
	post_recv_list(&b, 1, &sge, 1);
	print_outcome_of(request(IBV_WR_SEND, LEN));
}

static void short_receive(int type)
{
	connect_pair(&a, &b, CONFIG(.type = type));
	post_recv(&b, 1, 0, 100);
	print_outcome_of(request(IBV_WR_SEND, 200));
}

static void datagram(int excess)
{
	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UD));
	print_outcome_of(request(IBV_WR_SEND, excess ? (128 << near.port.active_mtu) + 1 : 200));
}

static void qp_lacks_the_right(void)
{
	connect_pair(&a, &b, CONFIG(.access = IBV_ACCESS_REMOTE_READ));
	print_outcome_of(request(IBV_WR_RDMA_WRITE, LEN));
}

static void misaligned_atomic(void)
{
	struct work *work;

	connect_pair(&a, &b, CONFIG());
	work = request(IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	work_aim(work, 4, b.mr->rkey);
	print_outcome_of(work);
}

static void no_receive(void)
{
	connect_pair(&a, &b, CONFIG(.rnr_retry = 0));
	work_post(request(IBV_WR_SEND, 8));
	print_outcome();
}

static void silent_peer(void)
{
	struct wait wait = {};

	connect_pair(&a, &b, CONFIG(.timeout = 13, .retry_cnt = 0));
	end_move(&b, IBV_QPS_RESET);
	work_post(request(IBV_WR_RDMA_WRITE, 8));
	/* A card may have a floor of seconds under its timeout. */
	while (end_state(&a) == IBV_QPS_RTS)
		keep_waiting(&wait, "the requester to give up");
	print_outcome();
}

static void moved_to_error(void)
{
	connect_pair(&a, &b, CONFIG());
	post_recv(&a, 2, 0, 8);
	work_post(request(IBV_WR_SEND, 8));
	end_move(&a, IBV_QPS_ERR);
	print_outcome();
}

static void first_packet_in_rtr(void)
{
	open_pair(&a, &b, CONFIG());
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		end_move(&a, state);
		if (state != IBV_QPS_RTS)
			end_move(&b, state);
	}
	print_outcome_of(request(IBV_WR_SEND, 8));
}

static void srq_runs_low_and_its_qp_fails(void)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 4, .max_sge = 1 } };

	if (!far.attr.max_srq)
		skip("the device reports no SRQs");
	end_open(&a, &near, CONFIG());
	end_open(&b, &far, CONFIG(.srq = MUST(ibv_create_srq(far.pd, &attr))));
	connect_ends(&a, &b);
	post_recv(&b, 1, 0, 8);
	post_recv(&b, 2, 0, 8);
	CHECK_OK(ibv_modify_srq(b.cfg.srq, &(struct ibv_srq_attr){ .srq_limit = 2 },
				IBV_SRQ_LIMIT));
	work_post(request(IBV_WR_SEND, 8));
	expect_done(&a, IBV_WR_SEND, 1, 8);
	end_move(&b, IBV_QPS_ERR);
	print_outcome();
}

const struct test_case test_cases[] = {
	CASE(setup),
	CASE(device),
	CASE(extended),
	CASE(port),
	CASE(granted),
	CASE_WITH(success, "send_imm", IBV_WR_SEND_WITH_IMM),
	CASE_WITH(success, "write_imm", IBV_WR_RDMA_WRITE_WITH_IMM),
	CASE_WITH(success, "read", IBV_WR_RDMA_READ),
	CASE_WITH(success, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE_WITH(bad_lkey, "send", IBV_WR_SEND),
	CASE_WITH(bad_lkey, "read", IBV_WR_RDMA_READ),
	CASE_WITH(bad_rkey, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(bad_rkey, "read", IBV_WR_RDMA_READ),
	CASE_WITH(bad_rkey, "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE(bad_receive_lkey),
	CASE_WITH(short_receive, "rc", IBV_QPT_RC),
	CASE_WITH(short_receive, "uc", IBV_QPT_UC),
	CASE_WITH(short_receive, "ud", IBV_QPT_UD),
	CASE_WITH(datagram, "small", false),
	CASE_WITH(datagram, "oversized", true),
	CASE(qp_lacks_the_right),
	CASE(misaligned_atomic),
	CASE(no_receive),
	CASE(silent_peer),
	CASE(moved_to_error),
	CASE(first_packet_in_rtr),
	CASE(srq_runs_low_and_its_qp_fails),
	{}
};
