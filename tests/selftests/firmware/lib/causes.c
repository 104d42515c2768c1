// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "causes.h"
#include "forge.h"

struct end a, b;
struct work work;

void prepare(const struct config *cfg, enum ibv_wr_opcode op, u32 len)
{
	connect_pair(&a, &b, cfg);
	work_init(&work, &a, op, 1, 0, len);
}

void post_and_expect(enum ibv_wc_status status)
{
	work_post(&work);
	expect_send_error(&a, 1, status);
}

void never_poll(void)
{
	end_open(&a, &near, CONFIG(.send_cq = MUST(ibv_create_cq(near.ctx, 1, NULL, NULL, 0))));
	end_open(&b, &far, CONFIG());
	connect_ends(&a, &b);
	for (int id = 0; id < 8; id++)
		post(&a, IBV_WR_RDMA_WRITE, id, 0, 8);
	expect_async(&near, IBV_EVENT_CQ_ERR, a.send_cq);
}

void post_in_error_state(void)
{
	prepare(CONFIG(), IBV_WR_RDMA_WRITE, 8);
	end_move(&a, IBV_QPS_ERR);
	post_and_expect(IBV_WC_WR_FLUSH_ERR);
}

void write_with_wrong_rkey(void)
{
	prepare(CONFIG(), IBV_WR_RDMA_WRITE, 8);
	work_aim(&work, 0, b.mr->rkey ^ OTHER_TAG);
	post_and_expect(IBV_WC_REM_ACCESS_ERR);
}

static void write_to_region(struct ibv_pd *pd, size_t size, int access)
{
	prepare(CONFIG(), IBV_WR_RDMA_WRITE, 8);
	work_aim(&work, 0, ((struct ibv_mr *)MUST(ibv_reg_mr(pd, b.buf, size, access)))->rkey);
	post_and_expect(IBV_WC_REM_ACCESS_ERR);
}

void write_to_other_pd(void)
{
	write_to_region(MUST(ibv_alloc_pd(far.ctx)), 8, FULL_ACCESS);
}

void write_to_read_only(void)
{
	write_to_region(far.pd, 8, IBV_ACCESS_REMOTE_READ);
}

void write_past_region(void)
{
	write_to_region(far.pd, 7, FULL_ACCESS);
}

void transfer_despite(struct node *node, const char *rule, enum ibv_wr_opcode op, u32 len)
{
	connect_pair(&a, &b, CONFIG(.timeout = 15));
	add_rule(node, "%s; nth=1", rule);
	transfer(&a, op, 0, len);
}

void lose_only_packet(void)
{
	transfer_despite(&near, "action=drop", IBV_WR_RDMA_WRITE, 8);
}

void lose_first_packet(void)
{
	transfer_despite(&near, "action=drop", IBV_WR_RDMA_WRITE, 2000);
}

void corrupt_first_packet(void)
{
	transfer_despite(&near, "action=corrupt", IBV_WR_RDMA_WRITE, 2000);
}

void lose_first_response(void)
{
	transfer_despite(&far, "action=drop; op=response", IBV_WR_RDMA_READ, 2000);
}

void repeat_request(void)
{
	transfer_despite(&near, "action=duplicate", IBV_WR_RDMA_WRITE, 8);
}

void send_without_receive(void)
{
	prepare(CONFIG(.rnr_retry = 0), IBV_WR_SEND, 8);
	post_and_expect(IBV_WC_RNR_RETRY_EXC_ERR);
}

void write_to_reset_qp(void)
{
	prepare(CONFIG(.timeout = 10, .retry_cnt = 0), IBV_WR_RDMA_WRITE, 8);
	end_move(&b, IBV_QPS_RESET);
	post_and_expect(IBV_WC_RETRY_EXC_ERR);
}

void write_to_closed_qp(void)
{
	prepare(CONFIG(.access = 0), IBV_WR_RDMA_WRITE, 8);
	post_and_expect(IBV_WC_REM_INV_REQ_ERR);
}

void receive_with_wrong_lkey(void)
{
	struct ibv_sge sge;

	prepare(CONFIG(), IBV_WR_SEND, 8);
	sge = sge_at(&b, 0, 8);
	sge.lkey ^= OTHER_TAG;
	post_recv_list(&b, 2, &sge, 1);
	post_and_expect(IBV_WC_REM_OP_ERR);
}

void overfill_receive(void)
{
	prepare(CONFIG(), IBV_WR_SEND, 8);
	post_recv(&b, 2, 0, 7);
	post_and_expect(IBV_WC_REM_INV_REQ_ERR);
}

void atomic_at_odd_address(void)
{
	prepare(CONFIG(), IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	work_aim(&work, 1, b.mr->rkey);
	post_and_expect(IBV_WC_REM_INV_REQ_ERR);
}

void forge(const struct forgery *forgery)
{
	u8 packet[BTH + sizeof(forgery->rest) + ICRC], *to = packet;
	u32 size = BTH + forgery->length + ICRC;

	to = put(to, 4, (u32)forgery->opcode << 24 | forgery->pkey);
	to = put(to, 4, forgery->qpn);
	to = put(to, 4, forgery->psn & PSN_MASK);
	memcpy(to, forgery->rest, forgery->length);
	seal(packet, size, 0);
	send_forged(packet, size, 1);
}

void start_forging(void)
{
	connect_pair(&a, &b, CONFIG(.timeout = 0));
	end_move(&b, IBV_QPS_RESET);
	open_sender();
}

void nak_with_reserved_code(void)
{
	u64 before = read_counter(&near, "sent_packets");

	start_forging();
	post(&a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	expect_counter_above(&near, "sent_packets", before);
	forge(FORGERY(.opcode = ACK, .psn = a.cfg.psn, .rest = { 0x7f }, .length = 4));
	expect_send_error(&a, 1, IBV_WC_BAD_RESP_ERR);
}

void last_without_first(void)
{
	start_forging();
	forge(FORGERY(.opcode = SEND_LAST, .length = 4));
}

void short_first_packet(void)
{
	start_forging();
	forge(FORGERY(.opcode = SEND_FIRST, .length = 4));
}

void ack_without_aeth(void)
{
	start_forging();
	forge(FORGERY(.opcode = ACK));
}

void reserved_opcode(void)
{
	start_forging();
	forge(FORGERY(.opcode = RESERVED));
}

void other_partition(void)
{
	start_forging();
	forge(FORGERY(.pkey = 0x8001));
}

void send_to_absent_qp(void)
{
	start_forging();
	forge(FORGERY(.qpn = a.qp->qp_num ^ 0x800000));
}
