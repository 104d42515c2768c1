// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each error counter of a vendor, or of the port, rises by its cause and by no other. */
#include <stdio.h>

#include "causes.h"

enum event {
	/* At the requester. */
	SEND_FAILED, SEND_FLUSHED, TIMED_OUT, PROBED, GOT_SEQUENCE_NAK, LOST_RESPONSE, GOT_RNR_NAK,
	RETRIES_EXCEEDED, RNR_RETRIES_EXCEEDED, GOT_INVALID_NAK, GOT_ACCESS_NAK, GOT_OPERATION_NAK,
	BAD_RESPONSE, SEND_LENGTH, SEND_OPERATION, SEND_PROTECTION, BIND_FAILED,
	/* At the responder. */
	RECV_FAILED, RECV_FLUSHED, RECV_LENGTH, RECV_OPERATION, RECV_PROTECTION, EARLY, DUPLICATE,
	NO_RECEIVE, INVALID, ACCESS, WRITE_KEY, WRITE_DOMAIN, WRITE_RIGHTS, WRITE_RANGE, READ_KEY,
	READ_DOMAIN, READ_RIGHTS, READ_RANGE, MISALIGNED, WRONG_ORDER, WRONG_LENGTH, EXCESS_READ,
	/* At the port. */
	BAD_ICRC, MALFORMED, UNKNOWN_OPCODE, BAD_PKEY, NO_QP, DISCARDED, LINK_DOWN, OVERRUN,
};

#define E(event)	(1ULL << (event))
/* A busy machine can delay an ACK so long that a request is sent again. */
#define BY_RESENDS	(E(TIMED_OUT) | E(PROBED) | E(DUPLICATE) | E(EARLY))

static const struct counters {
	u64 events;
	const char *names[MANA + 1];	/* by vendor, and the port's for OTHER_VENDOR */
} counters[] = {
	{ E(SEND_FAILED), { "", "req_cqe_error", "", "req_cqe_error" } },
	{ E(SEND_FLUSHED), { "", "req_cqe_flush_error", "sq_num_wrfe" } },
	{ E(TIMED_OUT), { "", "local_ack_timeout_err", "sq_num_to",
			  "local_ack_timeout_err to_retransmits", "requester_timeout" } },
	{ E(PROBED), { "", "roce_adp_retrans" } },
	{ E(GOT_SEQUENCE_NAK), { "", "packet_seq_err", "sq_num_oos",
				 "packet_seq_err seq_err_naks_rcvd", "requester_oos_nak" } },
	{ E(LOST_RESPONSE), { "", "implied_nak_seq_err", "", "implied_nak_seq_err missing_resp",
			      "requester_implicit_nak" } },
	{ E(GOT_RNR_NAK), { "", "rnr_nak_retry_err", "sq_num_rnr",
			    "rnr_nak_retry_err rnr_naks_rcvd", "requester_rnr_nak" } },
	{ E(RETRIES_EXCEEDED), { "", "req_transport_retries_exceeded", "sq_num_tree", "",
				 "requester_retries_exceeded" } },
	{ E(RNR_RETRIES_EXCEEDED), { "", "req_rnr_retries_exceeded", "sq_num_rree", "",
				     "requester_rnr_nak_retries_exceeded" } },
	{ E(RETRIES_EXCEEDED) | E(RNR_RETRIES_EXCEEDED), { [BNXT] = "max_retry_exceeded" } },
	{ E(GOT_INVALID_NAK), { "", "req_remote_invalid_request", "sq_num_rire",
				"req_remote_invalid_request remote_invalid_req_err",
				"nak_inv_req" } },
	{ E(GOT_ACCESS_NAK), { "", "req_remote_access_errors", "sq_num_rae",
			       "req_remote_access_errors remote_access_err", "nak_access_error" } },
	{ E(GOT_OPERATION_NAK), { [MLX4] = "sq_num_roe", "remote_op_err", "nak_opp_error" } },
	{ E(BAD_RESPONSE), { [MLX4] = "sq_num_bre", "bad_resp_err" } },
	{ E(SEND_LENGTH), { [MLX4] = "sq_num_lle" } },
	{ E(SEND_OPERATION), { [MLX4] = "sq_num_lqpoe", "local_qp_op_err" } },
	{ E(SEND_PROTECTION), { [MLX4] = "sq_num_lpe", "local_protection_err",
				"requestor_local_prot_error" } },
	{ E(BIND_FAILED), { [MLX4] = "sq_num_mwbe", "mem_mgmt_op_err" } },

	{ E(RECV_FAILED), { "", "resp_cqe_error", "", "resp_cqe_error" } },
	{ E(RECV_FLUSHED), { "", "resp_cqe_flush_error", "rq_num_wrfe" } },
	{ E(RECV_LENGTH), { "", "resp_local_length_error", "rq_num_lle", "res_exceeds_wqe",
			    "responder_local_len_error" } },
	{ E(RECV_OPERATION), { [MLX4] = "rq_num_lqpoe", "", "responder_local_qp_error" } },
	{ E(RECV_PROTECTION), { [MLX4] = "rq_num_lpe", "res_mem_err" } },
	{ E(EARLY), { "", "out_of_sequence", "rq_num_oos", "out_of_sequence oos_drop_count",
		      "responder_oos" } },
	{ E(DUPLICATE), { "", "duplicate_request", "rq_num_dup", "duplicate_request dup_req",
			  "responder_dup_request dup_rx_requests" } },
	{ E(NO_RECEIVE), { "", "out_of_buffer", "rq_num_rnr", "out_of_buffer rx_out_of_buffer",
			   "responder_rnr_nak" } },
	{ E(INVALID), { [MLX4] = "rq_num_rire" } },
	{ E(ACCESS), { "", "resp_remote_access_errors", "rq_num_rae", "resp_remote_access_errors",
		       "responder_rem_access_error" } },
	{ E(WRITE_KEY), { [BNXT] = "res_rx_invalid_rkey" } },
	{ E(WRITE_DOMAIN), { [BNXT] = "res_rx_domain_err" } },
	{ E(WRITE_RIGHTS), { [BNXT] = "res_rx_no_perm" } },
	{ E(WRITE_RANGE), { [BNXT] = "res_rx_range_err" } },
	{ E(READ_KEY), { [BNXT] = "res_tx_invalid_rkey" } },
	{ E(READ_DOMAIN), { [BNXT] = "res_tx_domain_err" } },
	{ E(READ_RIGHTS), { [BNXT] = "res_tx_no_perm" } },
	{ E(READ_RANGE), { [BNXT] = "res_tx_range_err" } },
	{ E(MISALIGNED), { [BNXT] = "res_unaligned_atomic" } },
	{ E(WRONG_ORDER), { [BNXT] = "res_opcode_err" } },
	{ E(WRONG_LENGTH), { [BNXT] = "resp_local_length_error res_length_mismatch" } },
	{ E(EXCESS_READ), { [BNXT] = "res_irrq_oflow" } },

	{ E(BAD_ICRC), { "", "rx_icrc_encapsulated" } },
	{ E(BAD_ICRC) | E(MALFORMED), { [BNXT] = "rx_roce_errors" } },
	{ E(BAD_ICRC) | E(MALFORMED) | E(UNKNOWN_OPCODE), { "../counters/port_rcv_errors" } },
	{ E(UNKNOWN_OPCODE), { [BNXT] = "res_unsup_opcode" } },
	{ E(BAD_PKEY), { "../counters/port_rcv_constraint_errors" } },
	{ E(NO_QP), { [BNXT] = "rx_roce_discards" } },
	{ E(DISCARDED), { "../counters/port_xmit_discards", [BNXT] = "tx_roce_discards" } },
	{ E(LINK_DOWN), { "../counters/link_downed" } },
	{ E(OVERRUN), { [MLX4] = "../../../hw_counters/num_cqovf" } },
};

/* The events that must happen at each adapter, and those that may happen at either. */
struct cause {
	void (*provoke)(void);
	u64 near, far, possible;
};

struct reading {
	const struct node *node;
	const char *name;
	u64 events;
	u64 before;
};

static struct reading readings[200];
static int reading_count;

static void read_before(const struct node *node, const char *names, u64 events)
{
	for (char *name = strtok(strdup(names ?: ""), " "); name; name = strtok(NULL, " ")) {
		CHECK(reading_count < ARRAY_SIZE(readings));
		readings[reading_count++] =
			(struct reading){ node, name, events, read_counter(node, name) };
	}
}

static void read_all_before(const struct node *node)
{
	for (const struct counters *row = counters; row < counters + ARRAY_SIZE(counters); row++) {
		read_before(node, row->names[vendor_of(node)], row->events);
		if (vendor_of(node) != MANA)
			read_before(node, row->names[OTHER_VENDOR], row->events);
	}
}

static void check_cause(const struct test_case *row)
{
	const struct cause *cause = row->data;
	u64 resent, possible = cause->possible;
	struct reading *each;

	need_softrnic();
	need_library(LIB_ERRORS);
	if (!strcmp(near.name, far.name))
		skip("one adapter cannot show which end has counted");
	resent = read_counter(&near, "resent_packets");
	read_all_before(&near);
	read_all_before(&far);
	cause->provoke();
	for (each = readings; each < readings + reading_count; each++)
		if (each->events & (each->node == &near ? cause->near : cause->far)) {
			expect_counter_above(each->node, each->name, each->before);
			each->events = -1;
		}
	settle();
	possible |= read_counter(&near, "resent_packets") != resent ? BY_RESENDS : 0;
	for (each = readings; each < readings + reading_count; each++)
		if (each->events != -1 && !(each->events & possible) &&
		    read_counter(each->node, each->name) != each->before)
			FAIL("%s of %s has risen", each->name, each->node->name);
}

static void good_traffic(void)
{
	connect_pair(&a, &b, CONFIG());
	transfer_each(&a);
}

static void flush_receive(void)
{
	connect_pair(&a, &b, CONFIG());
	post_recv(&b, 1, 0, 8);
	end_move(&b, IBV_QPS_ERR);
}

static void flush_send(void)
{
	prepare(CONFIG(.timeout = 0), IBV_WR_RDMA_WRITE, 8);
	add_rule(&far, "action=drop; direction=receive");
	work_post(&work);
	end_move(&a, IBV_QPS_ERR);
}

static void bad_response(void)
{
	if (vendor_of(&near) == MANA)
		skip("mana has no status and no counter for a bad response");
	nak_with_reserved_code();
}

static void overrun_cq(void)
{
	need_library(LIB_OVERRUN_EVENT);
	if (vendor_of(&near) == BNXT)
		skip("the smallest CQ has a page of entries, and no counter tells of an overrun");
	never_poll();
}

static void read_from_region(struct ibv_pd *pd, size_t size, int access, u32 tag)
{
	struct ibv_mr *mr;

	prepare(CONFIG(), IBV_WR_RDMA_READ, 8);
	mr = MUST(ibv_reg_mr(pd, b.buf, size, access));
	work_aim(&work, 0, mr->rkey ^ tag);
	post_and_expect(IBV_WC_REM_ACCESS_ERR);
}

static void read_with_wrong_rkey(void)
{
	read_from_region(far.pd, 8, FULL_ACCESS, OTHER_TAG);
}

static void read_from_other_pd(void)
{
	read_from_region(MUST(ibv_alloc_pd(far.ctx)), 8, FULL_ACCESS, 0);
}

static void read_without_rights(void)
{
	read_from_region(far.pd, 8, IBV_ACCESS_LOCAL_WRITE, 0);
}

static void read_past_region(void)
{
	read_from_region(far.pd, 7, FULL_ACCESS, 0);
}

static void send_failing_by(const struct node *node, const char *status)
{
	prepare(CONFIG(), IBV_WR_SEND, 8);
	post_recv(&b, 1, 0, 8);
	add_rule(node, "action=error; status=%s; direction=%s", status,
		 node == &near ? "send" : "receive");
	work_post(&work);
}

static void send_length_error(void)
{
	send_failing_by(&near, "loc_len_err");
}

static void send_operation_error(void)
{
	send_failing_by(&near, "loc_qp_op_err");
}

static void send_protection_error(void)
{
	send_failing_by(&near, "loc_prot_err");
}

static void bind_error(void)
{
	send_failing_by(&near, "mw_bind_err");
}

static void receive_operation_error(void)
{
	send_failing_by(&far, "loc_qp_op_err");
}

static void write_from_down_port(void)
{
	prepare(CONFIG(.timeout = 0), IBV_WR_RDMA_WRITE, 8);
	add_rule(&near, "action=port_down");
	work_post(&work);
}

#define CAUSE(provoke, ...) \
	{ #provoke, .run_row = check_cause, .data = &(const struct cause){ provoke, __VA_ARGS__ } }
#define FAILS(event)	(E(SEND_FAILED) | E(event))
#define REFUSAL(provoke, event) CAUSE(provoke, FAILS(GOT_ACCESS_NAK), E(ACCESS) | E(event))

const struct test_case test_cases[] = {
	CAUSE(good_traffic),
	CAUSE(flush_send, FAILS(SEND_FLUSHED)),
	CAUSE(flush_receive, 0, E(RECV_FAILED) | E(RECV_FLUSHED)),
	CAUSE(lose_only_packet, E(PROBED)),
	CAUSE(lose_first_packet, E(GOT_SEQUENCE_NAK), E(EARLY)),
	CAUSE(corrupt_first_packet, E(GOT_SEQUENCE_NAK), E(EARLY) | E(BAD_ICRC)),
	CAUSE(lose_first_response, E(LOST_RESPONSE), E(DUPLICATE)),
	CAUSE(repeat_request, 0, E(DUPLICATE)),
	CAUSE(send_without_receive, FAILS(RNR_RETRIES_EXCEEDED) | E(GOT_RNR_NAK), E(NO_RECEIVE)),
	CAUSE(write_to_reset_qp, FAILS(RETRIES_EXCEEDED) | E(TIMED_OUT), E(NO_QP)),
	CAUSE(write_to_closed_qp, FAILS(GOT_INVALID_NAK), E(INVALID)),
	CAUSE(atomic_at_odd_address, FAILS(GOT_INVALID_NAK), E(INVALID) | E(MISALIGNED)),
	CAUSE(overfill_receive, FAILS(GOT_INVALID_NAK), E(RECV_FAILED) | E(RECV_LENGTH)),
	CAUSE(receive_with_wrong_lkey, FAILS(GOT_OPERATION_NAK),
	      E(RECV_FAILED) | E(RECV_PROTECTION)),
	CAUSE(receive_operation_error, FAILS(GOT_OPERATION_NAK),
	      E(RECV_FAILED) | E(RECV_OPERATION)),
	REFUSAL(write_with_wrong_rkey, WRITE_KEY),
	REFUSAL(write_to_other_pd, WRITE_DOMAIN),
	REFUSAL(write_to_read_only, WRITE_RIGHTS),
	REFUSAL(write_past_region, WRITE_RANGE),
	REFUSAL(read_with_wrong_rkey, READ_KEY),
	REFUSAL(read_from_other_pd, READ_DOMAIN),
	REFUSAL(read_without_rights, READ_RIGHTS),
	REFUSAL(read_past_region, READ_RANGE),
	CAUSE(send_length_error, FAILS(SEND_LENGTH)),
	CAUSE(send_operation_error, FAILS(SEND_OPERATION)),
	CAUSE(send_protection_error, FAILS(SEND_PROTECTION)),
	CAUSE(bind_error, FAILS(BIND_FAILED)),
	CAUSE(overrun_cq, E(OVERRUN), 0, FAILS(SEND_FLUSHED)),
	CAUSE(bad_response, FAILS(BAD_RESPONSE), E(NO_QP)),
	CAUSE(last_without_first, E(INVALID) | E(WRONG_ORDER), 0, E(NO_QP)),
	CAUSE(short_first_packet, E(INVALID) | E(WRONG_LENGTH), 0, E(NO_QP)),
	CAUSE(ack_without_aeth, E(MALFORMED)),
	CAUSE(reserved_opcode, E(UNKNOWN_OPCODE)),
	CAUSE(other_partition, E(BAD_PKEY)),
	CAUSE(send_to_absent_qp, E(NO_QP)),
	CAUSE(write_from_down_port, E(LINK_DOWN) | E(DISCARDED)),
	{}
};
