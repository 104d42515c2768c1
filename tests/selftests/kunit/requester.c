// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What the requester sends, and what it makes of the answers. Packet n carries
 * the nth MTU of the memory. At most four packets are in flight, and the peer
 * answers each packet that is sent again, so the size of a retry does not matter.
 */
#include "rig.h"

static void peer_ack(struct rig *rig, u32 n)
{
	peer_acknowledge(rig, SRN_SYNDROME_ACK, PSN(n), 0);
}

/* Takes the packets from @first up to @end, and answers none. */
static void take(struct rig *rig, enum srn_operation operation, u32 first, u32 end)
{
	for (; first < end; first++) {
		expect_packet(rig, operation, PSN(first));
		expect_payload(rig, first * MTU, MTU);
	}
}

static void take_and_ack(struct rig *rig, enum srn_operation operation, u32 first, u32 end)
{
	for (; first < end; first++) {
		take(rig, operation, first, first + 1);
		peer_ack(rig, first);
	}
}

/* Takes a READ request that starts at packet @first, and returns where it ends. */
static u32 take_read(struct rig *rig, u32 first)
{
	const struct srn_header *header = &expect_packet(rig, SRN_READ, PSN(first))->header;

	KUNIT_ASSERT_EQ(rig->test, header->address, PEER_IOVA + first * MTU);
	KUNIT_ASSERT_EQ(rig->test, header->key, PEER_KEY);
	KUNIT_ASSERT_TRUE(rig->test, header->length && IS_ALIGNED(header->length, MTU));
	return first + header->length / MTU;
}

static void respond(struct rig *rig, u32 n, u8 flags)
{
	struct srn_header header = {
		.operation = SRN_READ_RESPONSE,
		.flags = flags,
		.syndrome = SRN_SYNDROME_ACK,
		.psn = PSN(n),
	};

	peer_send(rig, &header, n * MTU, MTU);
}

/* Answers as many READ requests as it takes to cover the packets up to @end. */
static void serve_reads(struct rig *rig, u32 first, u32 end)
{
	u32 n, stop;

	for (; first < end; first = stop) {
		stop = take_read(rig, first);
		KUNIT_ASSERT_LE(rig->test, stop, end);
		for (n = first; n < stop; n++)
			respond(rig, n,
				(n == first ? SRN_FIRST : 0) | (n == stop - 1 ? SRN_LAST : 0));
		model_arrival(rig, first * MTU, (stop - first) * MTU);
	}
}

/* Posts @count SENDs of one packet, whose ids are their packets' numbers, and takes them. */
static void start_sends(struct rig *rig, u32 count)
{
	u32 n;

	for (n = 0; n < count; n++)
		post_send(rig, n, SRN_OP_SEND, n * MTU, MTU);
	take(rig, SRN_SEND, 0, count);
}

/* The requests from @first up to @end succeed, and then the QP is idle. */
static void expect_done(struct rig *rig, u32 first, u32 end)
{
	for (; first < end; first++)
		expect_completion(rig, first, IB_WC_SUCCESS);
	expect_no_completion(rig);
	expect_no_packet(rig);
	expect_state(rig, IB_QPS_RTS);
	expect_memory(rig);
}

static void psn_wraps_within_a_write(struct kunit *test)
{
	static const u8 flags[] = { SRN_FIRST, 0, 0, SRN_LAST };
	struct rig *rig = connect_qp(test, CONNECTION());
	u32 n;

	post_send(rig, 0, SRN_OP_WRITE, 0, ARRAY_SIZE(flags) * MTU);
	for (n = 0; n < ARRAY_SIZE(flags); n++) {
		take(rig, SRN_WRITE, n, n + 1);
		KUNIT_EXPECT_EQ(test, rig->packet.header.flags, flags[n]);
	}
	KUNIT_EXPECT_EQ(test, rig->packet.header.psn, 1);
	KUNIT_EXPECT_TRUE(test, rig->packet.header.ack_request);

	/* The highest PSN is a larger number than the message's last, but an earlier PSN. */
	peer_acknowledge(rig, SRN_SYNDROME_ACK, SRN_PSN_MASK, 0);
	expect_no_completion(rig);
	peer_ack(rig, 3);
	expect_done(rig, 0, 1);
}

static void psn_wraps_within_a_read(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	post_send(rig, 0, SRN_OP_READ, 0, 4 * MTU);
	serve_reads(rig, 0, 4);
	post_send(rig, 1, SRN_OP_SEND, 4 * MTU, MTU);
	take_and_ack(rig, SRN_SEND, 4, 5);
	expect_done(rig, 0, 2);
}

static void ack_covers_earlier_requests(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	start_sends(rig, 4);
	peer_ack(rig, 2);
	expect_done(rig, 0, 3);
	peer_ack(rig, 3);
	expect_done(rig, 3, 4);
}

static void stale_answers_are_ignored(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	start_sends(rig, 3);
	peer_ack(rig, 1);
	expect_done(rig, 0, 2);

	peer_ack(rig, 1);
	peer_ack(rig, 3);
	peer_acknowledge(rig, SRN_NAK_SEQUENCE, PSN(1), 0);
	peer_acknowledge(rig, SRN_NAK_ACCESS, PSN(0), 0);
	expect_done(rig, 2, 2);
	expect_reason(rig, SRN_REASON_RESPONSE_STALE);
	peer_ack(rig, 2);
	expect_done(rig, 2, 3);
}

/* Without selective retransmission, the NAK's MSN is no length of a gap. */
static void sequence_nak_goes_back(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	post_send(rig, 0, SRN_OP_SEND, 0, 4 * MTU);
	take(rig, SRN_SEND, 0, 4);
	peer_acknowledge(rig, SRN_NAK_SEQUENCE, PSN(1), 1);
	take_and_ack(rig, SRN_SEND, 1, 4);
	expect_done(rig, 0, 1);
	expect_reason(rig, SRN_REASON_SEQUENCE_NAK);
}

static void repeated_sequence_nak_costs_one_retry(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.retry_cnt = 1));

	start_sends(rig, 3);
	peer_acknowledge(rig, SRN_NAK_SEQUENCE, PSN(1), 0);
	expect_completion(rig, 0, IB_WC_SUCCESS);
	peer_acknowledge(rig, SRN_NAK_SEQUENCE, PSN(1), 0);
	take_and_ack(rig, SRN_SEND, 1, 3);
	expect_done(rig, 1, 3);
}

static void selective_nak_resends_only_the_gap(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.selective = true));

	start_sends(rig, 4);
	peer_acknowledge(rig, SRN_NAK_SEQUENCE, PSN(1), 2);
	take_and_ack(rig, SRN_SEND, 1, 2);
	take(rig, SRN_SEND, 2, 3);
	peer_ack(rig, 3);
	expect_done(rig, 0, 4);
}

static void rnr_nak_pauses(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.rnr_retry = 1, .retry_cnt = 0));
	ktime_t start;

	start_sends(rig, 3);
	start = ktime_get();
	peer_acknowledge(rig, SRN_KIND_RNR | RNR_TIMER, PSN(1), 0);
	take_and_ack(rig, SRN_SEND, 1, 2);
	KUNIT_EXPECT_GE(test, ktime_us_delta(ktime_get(), start), RNR_TIMER_US);
	take_and_ack(rig, SRN_SEND, 2, 3);
	expect_done(rig, 0, 3);
	expect_reason(rig, SRN_REASON_RNR_NAK);
}

/* Refuses packet 0 @count times, and takes it again each time. */
static void stay_not_ready(struct rig *rig, u32 count)
{
	while (count--) {
		peer_acknowledge(rig, SRN_KIND_RNR | 1, PSN(0), 0);
		take(rig, SRN_SEND, 0, 1);
	}
}

static void rnr_retries_run_out(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.rnr_retry = 2));

	start_sends(rig, 1);
	stay_not_ready(rig, 2);
	peer_acknowledge(rig, SRN_KIND_RNR | 1, PSN(0), 0);
	expect_completion(rig, 0, IB_WC_RNR_RETRY_EXC_ERR);
	expect_state(rig, IB_QPS_ERR);
	expect_no_packet(rig);
	expect_reason(rig, SRN_REASON_RNR_RETRY_EXCEEDED);
}

static void seven_rnr_retries_are_endless(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.rnr_retry = 7));

	start_sends(rig, 1);
	stay_not_ready(rig, 10);
	peer_ack(rig, 0);
	expect_done(rig, 0, 1);
}

static const struct fatal_nak {
	const char *name;
	u8 syndrome;
	enum ib_wc_status status;
	enum srn_reason reason;
} fatal_naks[] = {
	{ "invalid", SRN_NAK_INVALID, IB_WC_REM_INV_REQ_ERR, SRN_REASON_REMOTE_INVALID },
	{ "access", SRN_NAK_ACCESS, IB_WC_REM_ACCESS_ERR, SRN_REASON_REMOTE_ACCESS },
	{ "operation", SRN_NAK_OPERATION, IB_WC_REM_OP_ERR, SRN_REASON_REMOTE_OPERATION },
	{ "reserved", SRN_KIND_NAK | 0x1f, IB_WC_BAD_RESP_ERR, SRN_REASON_RESPONSE_INVALID },
};

KUNIT_ARRAY_PARAM_DESC(fatal_nak, fatal_naks, name);

static void fatal_nak_fails_its_request(struct kunit *test)
{
	const struct fatal_nak *nak = test->param_value;
	struct rig *rig = connect_qp(test, CONNECTION());

	start_sends(rig, 4);
	peer_acknowledge(rig, nak->syndrome, PSN(2), 0);
	expect_completion(rig, 0, IB_WC_SUCCESS);
	expect_completion(rig, 1, IB_WC_SUCCESS);
	expect_completion(rig, 2, nak->status);
	expect_completion(rig, 3, IB_WC_WR_FLUSH_ERR);
	expect_state(rig, IB_QPS_ERR);
	expect_no_packet(rig);
	expect_reason(rig, nak->reason);
}

/* Further timeouts may pass on a slow machine, so this does not look at later packets. */
static void timeout_resends_the_oldest_packet(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.timeout = 17));

	start_sends(rig, 3);
	peer_ack(rig, 0);
	expect_completion(rig, 0, IB_WC_SUCCESS);
	take(rig, SRN_SEND, 1, 2);
	peer_ack(rig, 2);
	expect_completion(rig, 1, IB_WC_SUCCESS);
	expect_completion(rig, 2, IB_WC_SUCCESS);
	expect_reason(rig, SRN_REASON_ACK_TIMEOUT);
}

static void retries_run_out(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.timeout = 15, .retry_cnt = 2));
	/* A minimum of 16 gives two early resends, and one after the first timeout. */
	u32 resends = rig->sdev->firmware.min_ack_timeout ? 3 : 2;

	start_sends(rig, 1);
	while (resends--)
		take(rig, SRN_SEND, 0, 1);
	expect_completion(rig, 0, IB_WC_RETRY_EXC_ERR);
	expect_state(rig, IB_QPS_ERR);
	expect_no_packet(rig);
	expect_reason(rig, SRN_REASON_RETRY_EXCEEDED);
}

/* The worker is held up for about twice the timeout, as in a paused machine. */
static void late_timer_costs_no_retry(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.timeout = 16, .retry_cnt = 0));

	disable_work_sync(&rig->qp->work);
	start_sends(rig, 1);
	msleep(1100);
	enable_work(&rig->qp->work);
	schedule_work(&rig->qp->work);
	expect_no_completion(rig);
	peer_ack(rig, 0);
	expect_done(rig, 0, 1);
}

static void early_response_asks_for_the_rest(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	post_send(rig, 0, SRN_OP_READ, 0, 4 * MTU);
	KUNIT_ASSERT_EQ(test, take_read(rig, 0), 4);
	respond(rig, 0, SRN_FIRST);
	respond(rig, 2, 0);
	respond(rig, 3, SRN_LAST);
	model_arrival(rig, 0, MTU);
	expect_no_completion(rig);
	serve_reads(rig, 1, 4);
	expect_done(rig, 0, 1);
	expect_reason(rig, SRN_REASON_RESPONSE_MISSING);
}

static void ack_does_not_replace_a_response(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	post_send(rig, 0, SRN_OP_READ, 0, MTU);
	post_send(rig, 1, SRN_OP_SEND, MTU, MTU);
	take_read(rig, 0);
	take(rig, SRN_SEND, 1, 2);
	peer_ack(rig, 1);
	expect_no_completion(rig);
	serve_reads(rig, 0, 1);
	take_and_ack(rig, SRN_SEND, 1, 2);
	expect_done(rig, 0, 2);
}

static void duplicate_response_is_not_placed(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	post_send(rig, 0, SRN_OP_READ, 0, 2 * MTU);
	KUNIT_ASSERT_EQ(test, take_read(rig, 0), 2);
	model_arrival(rig, 0, 2 * MTU);
	respond(rig, 0, SRN_FIRST);
	rig->peer_memory[0]++;
	respond(rig, 0, SRN_FIRST);
	respond(rig, 1, SRN_LAST);
	expect_done(rig, 0, 1);
}

static void duplicate_atomic_ack_is_not_placed(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());
	struct srn_header ack = {
		.operation = SRN_ATOMIC_ACK,
		.flags = SRN_ONLY,
		.syndrome = SRN_SYNDROME_ACK,
		.psn = PSN(0),
		.operand = 41,
	};

	need_feature(rig, SRN_FEATURE_ATOMICS, "atomics");
	post_send(rig, 0, SRN_OP_FETCH_ADD, 0, sizeof(u64));
	post_send(rig, 1, SRN_OP_FETCH_ADD, sizeof(u64), sizeof(u64));
	expect_packet(rig, SRN_FETCH_ADD, PSN(0));
	expect_packet(rig, SRN_FETCH_ADD, PSN(1));
	memcpy(rig->model, &ack.operand, sizeof(u64));
	peer_send(rig, &ack, 0, 0);
	ack.operand++;
	peer_send(rig, &ack, 0, 0);
	expect_done(rig, 0, 1);
}

/* Queues a SEND that fails, with id 0, and then @count good ones. */
static void queue_behind_an_error(struct rig *rig, u32 count)
{
	u32 id;

	for (id = 0; id <= count; id++)
		queue_send(rig, &(struct request) { id, SRN_OP_SEND, id, 8, .bad_key = !id });
}

static void expect_sent(struct rig *rig, u32 id)
{
	KUNIT_ASSERT_EQ(rig->test, next_packet(rig)->header.operation, SRN_SEND);
	expect_payload(rig, id, 8);
}

static void sqe_flushes_until_rts(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.type = IB_QPT_UC));

	queue_behind_an_error(rig, 1);
	ring_doorbell(rig);
	expect_completion(rig, 0, IB_WC_LOC_PROT_ERR);
	expect_completion(rig, 1, IB_WC_WR_FLUSH_ERR);
	expect_state(rig, IB_QPS_SQE);
	post_send(rig, 2, SRN_OP_SEND, 2, 8);
	expect_completion(rig, 2, IB_WC_WR_FLUSH_ERR);
	expect_no_packet(rig);

	move_qp(rig, IB_QPS_RTS);
	post_send(rig, 3, SRN_OP_SEND, 3, 8);
	expect_sent(rig, 3);
	expect_done(rig, 3, 4);
}

/*
 * The doorbell's pass runs out of budget, and the QP is back in RTS before the
 * worker takes over. Each request must be either flushed, or validated and sent.
 */
static void sqe_to_rts_in_mid_flush(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.type = IB_QPT_UC));
	const u32 count = SRN_BUDGET / SRN_MIN_COST + 8;
	u32 completed, id;

	queue_behind_an_error(rig, count);
	disable_work_sync(&rig->qp->work);
	ring_doorbell(rig);
	completed = kfifo_len(&rig->completions);
	expect_state(rig, IB_QPS_SQE);
	move_qp(rig, IB_QPS_RTS);
	enable_work(&rig->qp->work);
	ring_doorbell(rig);

	KUNIT_ASSERT_GT(test, completed, 1);
	KUNIT_ASSERT_LT_MSG(test, completed, count, "the pass did not end in mid-flush");
	expect_completion(rig, 0, IB_WC_LOC_PROT_ERR);
	for (id = 1; id < completed; id++)
		expect_completion(rig, id, IB_WC_WR_FLUSH_ERR);
	for (; id <= count; id++)
		expect_sent(rig, id);
	expect_done(rig, completed, count + 1);
}

static struct kunit_case requester_cases[] = {
	KUNIT_CASE(psn_wraps_within_a_write),
	KUNIT_CASE(psn_wraps_within_a_read),
	KUNIT_CASE(ack_covers_earlier_requests),
	KUNIT_CASE(stale_answers_are_ignored),
	KUNIT_CASE(sequence_nak_goes_back),
	KUNIT_CASE(repeated_sequence_nak_costs_one_retry),
	KUNIT_CASE(selective_nak_resends_only_the_gap),
	KUNIT_CASE(rnr_nak_pauses),
	KUNIT_CASE(rnr_retries_run_out),
	KUNIT_CASE(seven_rnr_retries_are_endless),
	KUNIT_CASE_PARAM(fatal_nak_fails_its_request, fatal_nak_gen_params),
	KUNIT_CASE(timeout_resends_the_oldest_packet),
	KUNIT_CASE(retries_run_out),
	KUNIT_CASE(late_timer_costs_no_retry),
	KUNIT_CASE(early_response_asks_for_the_rest),
	KUNIT_CASE(ack_does_not_replace_a_response),
	KUNIT_CASE(duplicate_response_is_not_placed),
	KUNIT_CASE(duplicate_atomic_ack_is_not_placed),
	KUNIT_CASE(sqe_flushes_until_rts),
	KUNIT_CASE(sqe_to_rts_in_mid_flush),
	{}
};

static struct kunit_suite requester_suite = {
	.name = "srn_requester",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = requester_cases,
};

kunit_test_suite(requester_suite);
