// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Waiting for completions and events, and checking them. */
#include <poll.h>

#include "remote.h"

#define SLACK_SECONDS	0.5

struct ibv_wc next_wc(struct ibv_cq *cq)
{
	struct wait wait = {};
	struct ibv_wc wc;
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &wc)))
		keep_waiting(&wait, "a completion");
	CHECK_EQ(count, 1);
	return wc;
}

void check_wc(const struct ibv_wc *wc, const struct end *end, u64 id,
	      enum ibv_wc_status status)
{
	bool exceeded = status == IBV_WC_RETRY_EXC_ERR || status == IBV_WC_RNR_RETRY_EXC_ERR;

	if (wc->wr_id == id &&
	    ((exceeded && wc->status == IBV_WC_GENERAL_ERR) ||
	     (status == IBV_WC_LOC_PROT_ERR && wc->status == IBV_WC_LOC_ACCESS_ERR)))
		need_library(LIB_ALL_STATUSES);
	if (wc->wr_id != id || wc->status != status)
		FAIL("%s end completed %#lx with \"%s\", expected %#lx with \"%s\"",
		     end->node == &near ? "near" : "far", wc->wr_id, ibv_wc_status_str(wc->status),
		     id, ibv_wc_status_str(status));
	CHECK_EQ(wc->qp_num, end->qp->qp_num);
}

void expect_done(struct end *end, enum ibv_wr_opcode op, u64 id, u32 len)
{
	static const enum ibv_wc_opcode opcodes[] = {
		[IBV_WR_SEND] = IBV_WC_SEND,
		[IBV_WR_SEND_WITH_IMM] = IBV_WC_SEND,
		[IBV_WR_SEND_WITH_INV] = IBV_WC_SEND,
		[IBV_WR_RDMA_WRITE] = IBV_WC_RDMA_WRITE,
		[IBV_WR_RDMA_WRITE_WITH_IMM] = IBV_WC_RDMA_WRITE,
		[IBV_WR_RDMA_READ] = IBV_WC_RDMA_READ,
		[IBV_WR_ATOMIC_CMP_AND_SWP] = IBV_WC_COMP_SWAP,
		[IBV_WR_ATOMIC_FETCH_AND_ADD] = IBV_WC_FETCH_ADD,
		[IBV_WR_LOCAL_INV] = IBV_WC_LOCAL_INV,
		[IBV_WR_BIND_MW] = IBV_WC_BIND_MW,
	};
	struct ibv_wc wc = next_wc(end->send_cq);

	check_wc(&wc, end, id, IBV_WC_SUCCESS);
	CHECK_EQ(wc.opcode, opcodes[op]);
	/* Verbs define the length only for requests that bring data back. */
	if ((op == IBV_WR_RDMA_READ || is_atomic(op)) && library_has(LIB_READ_LENGTH))
		CHECK_EQ(wc.byte_len, len);
}

struct ibv_wc expect_recv(struct end *end, enum ibv_wr_opcode op, u64 id, u32 len)
{
	struct ibv_wc wc = next_wc(end->recv_cq);
	unsigned int flags = 0;

	check_wc(&wc, end, id, IBV_WC_SUCCESS);
	CHECK_EQ(wc.opcode, is_send(op) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM);
	if (op == IBV_WR_SEND_WITH_INV) {
		flags = IBV_WC_WITH_INV;
	} else if (op != IBV_WR_SEND) {
		flags = IBV_WC_WITH_IMM;
		CHECK_EQ(wc.imm_data, immediate_of(id));
	}

	if (end->cfg.type == IBV_QPT_UD) {
		CHECK_EQ(wc.byte_len, GRH_SIZE + len);
		CHECK_EQ(wc.src_qp, end->peer->qp->qp_num);
		/* Whether the IP checksum was verified is the device's choice. */
		CHECK_EQ(wc.wc_flags & ~IBV_WC_IP_CSUM_OK, flags | IBV_WC_GRH);
	} else {
		CHECK_EQ(wc.byte_len, len);
		/* IBV_WC_GRH means something only for datagrams. */
		CHECK_EQ(wc.wc_flags & ~IBV_WC_GRH, flags);
	}
	return wc;
}

static struct ibv_wc expect_error(struct end *end, struct ibv_cq *cq, u64 id,
				  enum ibv_wc_status status)
{
	struct ibv_wc wc;

	need_library(LIB_ERRORS);
	wc = next_wc(cq);
	check_wc(&wc, end, id, status);
	return wc;
}

struct ibv_wc expect_send_error(struct end *end, u64 id, enum ibv_wc_status status)
{
	return expect_error(end, end->send_cq, id, status);
}

struct ibv_wc expect_recv_error(struct end *end, u64 id, enum ibv_wc_status status)
{
	return expect_error(end, end->recv_cq, id, status);
}

int default_min_ack_timeout(const struct node *node)
{
	return vendor_of(node) == MLX5 || vendor_of(node) == MLX4 ? 16 : 0;
}

static double seconds_until_retries_exceeded(const struct config *cfg, int min_ack_timeout)
{
	if (!min_ack_timeout)
		return (cfg->retry_cnt + 1) * (4096UL << cfg->timeout) / 1e9;
	return MAX(cfg->retry_cnt, 1) * 2 * (4096UL << MAX(cfg->timeout, min_ack_timeout)) / 1e9;
}

void expect_retries_exceeded(struct work *work)
{
	expect_retries_exceeded_with(work, default_min_ack_timeout(work->end->node));
}

/*
 * The specification lets each timeout last from one to four times its nominal
 * length. The slack is for an emulator that loses its CPU for a moment.
 */
void expect_retries_exceeded_with(struct work *work, int min_ack_timeout)
{
	double nominal = seconds_until_retries_exceeded(&work->end->cfg, min_ack_timeout);
	double start = now(), elapsed;

	work_post(work);
	expect_send_error(work->end, work->wr.wr_id, IBV_WC_RETRY_EXC_ERR);
	elapsed = now() - start;
	expect_state(work->end, IBV_QPS_ERR);
	if (elapsed < nominal)
		rxe_defect("rounds its timeout down to whole jiffies");
	if (elapsed < nominal || elapsed > 4 * nominal + SLACK_SECONDS * patience())
		FAIL("gave up after %.3f s; the attributes imply %.3f s", elapsed, nominal);
}

void expect_empty(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int count = ibv_poll_cq(cq, 1, &wc);

	if (count > 0)
		FAIL("unexpected completion of %#lx with \"%s\"", wc.wr_id,
		     ibv_wc_status_str(wc.status));
	CHECK_EQ(count, 0);
}

void expect_state(struct end *end, enum ibv_qp_state state)
{
	struct wait wait = {};

	while (end_state(end) != state)
		keep_waiting(&wait, "the QP to change its state");
}

void expect_memory(const struct end *end)
{
	u8 *snapshot = MUST(malloc(end->cfg.size));
	struct wait wait = {};

	/* memcmp() reads a differing byte twice, and says "equal" if it has changed. */
	refresh(end);
	while (memcmp(memcpy(snapshot, end->buf, end->cfg.size), end->model, end->cfg.size)) {
		keep_waiting(&wait, "the buffer to hold the expected data");
		refresh(end);
	}
	free(snapshot);
}

void expect_refusal(struct work *work, enum ibv_wc_status status)
{
	struct end *end = work->end, *peer = end->peer;

	work_post(work);
	expect_send_error(end, work->wr.wr_id, status);
	expect_state(end, IBV_QPS_ERR);
	expect_state(peer, IBV_QPS_ERR);
	check_memory(end);
	check_memory(peer);
}

bool is_readable(const struct node *node, int fd, int seconds)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };
	int count;

	if (node->remote)
		return remote_readable(fd, seconds);
	count = poll(&request, 1, seconds * 1000);
	CHECK(count >= 0);
	return count;
}

void expect_cq_event(struct end *end, struct ibv_cq *cq)
{
	struct ibv_cq *event_cq;
	void *context;

	if (!is_readable(end->node, end->channel->fd, wait_seconds()))
		FAIL("timed out waiting for a CQ event");
	CHECK_OK(ibv_get_cq_event(end->channel, &event_cq, &context));
	CHECK(event_cq == cq);
	CHECK(context == end);
	ibv_ack_cq_events(cq, 1);
}

void expect_no_cq_event(struct end *end)
{
	settle();
	if (is_readable(end->node, end->channel->fd, 0))
		FAIL("unexpected CQ event");
}

void expect_async(struct node *node, enum ibv_event_type type, const void *object)
{
	struct ibv_async_event event;

	if (vendor_of(node) == MANA) {
		if (type == IBV_EVENT_COMM_EST || type == IBV_EVENT_SQ_DRAINED)
			skip("mana raises no event \"%s\"", ibv_event_type_str(type));
		if (type == IBV_EVENT_QP_ACCESS_ERR || type == IBV_EVENT_QP_REQ_ERR)
			type = IBV_EVENT_QP_FATAL;
	}
	if (!is_readable(node, node->ctx->async_fd, wait_seconds()))
		FAIL("timed out waiting for the event \"%s\"", ibv_event_type_str(type));
	CHECK_OK(ibv_get_async_event(node->ctx, &event));
	if (event.event_type != type)
		FAIL("got the event \"%s\", expected \"%s\"", ibv_event_type_str(event.event_type),
		     ibv_event_type_str(type));
	/* The QP, CQ and SRQ pointers share a union. */
	CHECK(!object || object == event.element.qp);
	ibv_ack_async_event(&event);
}

void expect_no_async(struct node *node)
{
	struct ibv_async_event event;

	settle();
	if (!is_readable(node, node->ctx->async_fd, 0))
		return;
	CHECK_OK(ibv_get_async_event(node->ctx, &event));
	FAIL("unexpected event \"%s\"", ibv_event_type_str(event.event_type));
}
