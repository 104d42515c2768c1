// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the responder executes, and how it answers. Packet n carries the nth MTU. */
#include "rig.h"

/* The header of a request at packet @n that names @packets MTUs of the memory. */
static struct srn_header request_at(const struct rig *rig, enum srn_operation operation, u32 n,
				    u32 packets)
{
	return (struct srn_header) {
		.operation = operation,
		.flags = SRN_ONLY,
		.ack_request = true,
		.psn = PSN(n),
		.address = IOVA + n * MTU,
		.key = rig->lkey,
		.length = packets * MTU,
	};
}

/* A whole SEND, WRITE or READ. */
static void peer_request(struct rig *rig, enum srn_operation operation, u32 n, u32 packets)
{
	struct srn_header header = request_at(rig, operation, n, packets);

	peer_send(rig, &header, n * MTU, operation == SRN_READ ? 0 : packets * MTU);
}

/* The QP sends this ACK or NAK, and nothing after it. */
static void expect_answer(struct rig *rig, u8 syndrome, u32 n, u32 msn)
{
	const struct srn_header *header = &expect_packet(rig, SRN_ACK, PSN(n))->header;

	KUNIT_ASSERT_EQ_MSG(rig->test, header->syndrome, syndrome, "for packet %u", n);
	KUNIT_ASSERT_EQ_MSG(rig->test, header->msn, msn, "for packet %u", n);
	expect_no_packet(rig);
}

static void expect_responses(struct rig *rig, u32 first, u32 end)
{
	u32 n;

	for (n = first; n < end; n++) {
		const struct packet *packet = expect_packet(rig, SRN_READ_RESPONSE, PSN(n));

		KUNIT_EXPECT_EQ(rig->test, packet->header.flags,
				(n == first ? SRN_FIRST : 0) | (n == end - 1 ? SRN_LAST : 0));
		expect_payload(rig, n * MTU, MTU);
	}
	expect_no_packet(rig);
}

/* Receive n has the id n, and room for packet n. */
static void post_receives(struct rig *rig, u32 count)
{
	u32 n;

	for (n = 0; n < count; n++)
		post_receive(rig, n, n * MTU, MTU);
}

/* The receives from @first up to @end are filled, and nothing else has changed. */
static void expect_received(struct rig *rig, u32 first, u32 end)
{
	for (; first < end; first++) {
		struct srn_completion wc = expect_completion(rig, first, IB_WC_SUCCESS);

		KUNIT_EXPECT_TRUE(rig->test, wc.receive);
		KUNIT_EXPECT_EQ(rig->test, wc.length, MTU);
		model_arrival(rig, first * MTU, MTU);
	}
	expect_no_completion(rig);
	expect_memory(rig);
}

static void psn_wraps_packet_by_packet(struct kunit *test)
{
	static const u8 flags[] = { SRN_FIRST, 0, 0, SRN_LAST };
	struct rig *rig = connect_qp(test, CONNECTION());
	struct srn_header header = request_at(rig, SRN_WRITE, 0, ARRAY_SIZE(flags));
	u32 n;

	for (n = 0; n < ARRAY_SIZE(flags); n++) {
		header.psn = PSN(n);
		header.flags = flags[n];
		peer_send(rig, &header, n * MTU, MTU);
		expect_answer(rig, SRN_SYNDROME_ACK, n, flags[n] == SRN_LAST);
	}
	model_arrival(rig, 0, n * MTU);
	expect_memory(rig);
}

static void psn_wraps_within_responses(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	peer_request(rig, SRN_READ, 0, 4);
	expect_responses(rig, 0, 4);
	peer_request(rig, SRN_WRITE, 4, 1);
	expect_answer(rig, SRN_SYNDROME_ACK, 4, 2);
}

static void early_requests_get_one_nak(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	post_receives(rig, 4);
	peer_request(rig, SRN_SEND, 0, 1);
	expect_answer(rig, SRN_SYNDROME_ACK, 0, 1);
	peer_request(rig, SRN_SEND, 2, 1);
	peer_request(rig, SRN_SEND, 3, 1);
	expect_answer(rig, SRN_NAK_SEQUENCE, 1, 1);
	expect_received(rig, 0, 1);
	expect_reason(rig, SRN_REASON_OUT_OF_SEQUENCE);

	/* The early requests were dropped, so the next gap gets a NAK of its own. */
	peer_request(rig, SRN_SEND, 1, 1);
	expect_answer(rig, SRN_SYNDROME_ACK, 1, 2);
	peer_request(rig, SRN_SEND, 3, 1);
	expect_answer(rig, SRN_NAK_SEQUENCE, 2, 2);
	expect_received(rig, 1, 2);
}

/* The MSN of a selective NAK is the length of the gap. */
static void selective_holds_early_requests(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION(.selective = true));

	post_receives(rig, 7);
	peer_request(rig, SRN_SEND, 2, 1);
	expect_answer(rig, SRN_NAK_SEQUENCE, 0, 2);
	peer_request(rig, SRN_SEND, 5, 1);
	peer_request(rig, SRN_SEND, 4, 1);
	peer_request(rig, SRN_SEND, 5, 1);
	expect_no_packet(rig);
	expect_received(rig, 0, 0);

	peer_request(rig, SRN_SEND, 0, 1);
	expect_answer(rig, SRN_SYNDROME_ACK, 0, 1);
	peer_request(rig, SRN_SEND, 1, 1);
	expect_answer(rig, SRN_NAK_SEQUENCE, 3, 1);
	expect_received(rig, 0, 3);

	peer_request(rig, SRN_SEND, 3, 1);
	expect_answer(rig, SRN_SYNDROME_ACK, 5, 6);
	expect_received(rig, 3, 6);
}

static void missing_receive_gets_rnr_nak(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	peer_request(rig, SRN_SEND, 0, 1);
	peer_request(rig, SRN_SEND, 1, 1);
	expect_answer(rig, SRN_KIND_RNR | RNR_TIMER, 0, 0);
	expect_reason(rig, SRN_REASON_NO_RECEIVE);

	post_receives(rig, 2);
	peer_request(rig, SRN_SEND, 0, 1);
	expect_answer(rig, SRN_SYNDROME_ACK, 0, 1);
	expect_received(rig, 0, 1);
}

/* The QP refuses packet 0 and fails. Only an error that no completion reports is an event. */
static void expect_refusal(struct rig *rig, u8 syndrome, enum srn_reason reason,
			   unsigned long events)
{
	expect_answer(rig, syndrome, 0, 0);
	expect_state(rig, IB_QPS_ERR);
	expect_reason(rig, reason);
	KUNIT_EXPECT_EQ(rig->test, READ_ONCE(rig->events), events);
	expect_memory(rig);
}

static void headless_message_gets_invalid_nak(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());
	struct srn_header header = request_at(rig, SRN_SEND, 0, 1);

	post_receives(rig, 1);
	header.flags = SRN_LAST;
	peer_send(rig, &header, 0, MTU);
	expect_completion(rig, 0, IB_WC_WR_FLUSH_ERR);
	expect_refusal(rig, SRN_NAK_INVALID, SRN_REASON_OPCODE_SEQUENCE, BIT(IB_EVENT_QP_REQ_ERR));
}

static void short_receive_gets_invalid_nak(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	post_receive(rig, 0, 0, MTU - 1);
	peer_request(rig, SRN_SEND, 0, 1);
	expect_completion(rig, 0, IB_WC_LOC_LEN_ERR);
	expect_refusal(rig, SRN_NAK_INVALID, SRN_REASON_RECEIVE_TOO_SHORT, 0);
}

static void bad_rkey_gets_access_nak(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());
	struct srn_header header = request_at(rig, SRN_WRITE, 0, 1);

	header.key ^= OTHER_TAG;
	peer_send(rig, &header, 0, MTU);
	expect_refusal(rig, SRN_NAK_ACCESS, SRN_REASON_KEY_UNKNOWN, BIT(IB_EVENT_QP_ACCESS_ERR));
}

static void bad_receive_gets_operation_nak(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	post_receive(rig, 0, MEMORY_SIZE, MTU);
	peer_request(rig, SRN_SEND, 0, 1);
	expect_completion(rig, 0, IB_WC_LOC_PROT_ERR);
	expect_refusal(rig, SRN_NAK_OPERATION, SRN_REASON_KEY_RANGE, 0);
}

/* A duplicate is answered with the newest PSN, which here lies beyond the wrap. */
static void duplicate_send_takes_no_receive(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());
	u32 n;

	post_receives(rig, 4);
	for (n = 0; n < 3; n++) {
		peer_request(rig, SRN_SEND, n, 1);
		expect_answer(rig, SRN_SYNDROME_ACK, n, n + 1);
	}
	peer_request(rig, SRN_SEND, 1, 1);
	expect_answer(rig, SRN_SYNDROME_ACK, 2, 3);
	expect_received(rig, 0, 3);
	expect_reason(rig, SRN_REASON_DUPLICATE);
}

static void duplicate_write_changes_nothing(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	peer_request(rig, SRN_WRITE, 0, 3);
	expect_answer(rig, SRN_SYNDROME_ACK, 2, 1);
	model_arrival(rig, 0, 3 * MTU);
	set_memory(rig, MTU, "reused", 6);
	peer_request(rig, SRN_WRITE, 0, 3);
	expect_answer(rig, SRN_SYNDROME_ACK, 2, 1);
	expect_memory(rig);
}

static void half_duplicate_write_is_continued(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());
	struct srn_header header = request_at(rig, SRN_WRITE, 0, 4);

	header.flags = SRN_FIRST;
	peer_send(rig, &header, 0, 2 * MTU);
	expect_answer(rig, SRN_SYNDROME_ACK, 1, 0);
	model_arrival(rig, 0, 4 * MTU);
	rig->peer_memory[0]++;
	peer_request(rig, SRN_WRITE, 0, 4);
	expect_answer(rig, SRN_SYNDROME_ACK, 3, 1);
	expect_memory(rig);
}

static void duplicate_read_is_read_again(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());

	peer_request(rig, SRN_READ, 0, 4);
	expect_responses(rig, 0, 4);
	set_memory(rig, 2 * MTU, "changed", 7);
	peer_request(rig, SRN_READ, 0, 4);
	expect_responses(rig, 0, 4);
	peer_request(rig, SRN_READ, 2, 2);
	expect_responses(rig, 2, 4);

	/* The duplicates have moved neither the expected PSN nor the MSN. */
	peer_request(rig, SRN_WRITE, 4, 1);
	expect_answer(rig, SRN_SYNDROME_ACK, 4, 2);
}

/* An atomic on the memory's first word, which must be answered with @original. */
static void expect_atomic(struct rig *rig, enum srn_operation operation, u32 n, u64 operand,
			  u64 original)
{
	struct srn_header header = request_at(rig, operation, n, 0);

	header.address = IOVA;
	header.operand = operand;
	header.compare = original;
	peer_send(rig, &header, 0, 0);
	expect_packet(rig, SRN_ATOMIC_ACK, PSN(n));
	KUNIT_EXPECT_EQ(rig->test, rig->packet.header.operand, original);
}

/* rxe would complete the atomic on an ACK with its PSN, and leave the result unwritten. */
static void duplicate_is_not_acknowledged_as_an_atomic(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());
	u64 word = 100;

	need_feature(rig, SRN_FEATURE_ATOMICS, "atomics");
	peer_request(rig, SRN_WRITE, 0, 2);
	expect_answer(rig, SRN_SYNDROME_ACK, 1, 1);
	set_memory(rig, 0, &word, sizeof(word));
	expect_atomic(rig, SRN_FETCH_ADD, 2, 1, word);
	peer_request(rig, SRN_WRITE, 0, 2);
	expect_answer(rig, SRN_SYNDROME_ACK, 1, 2);
}

static void duplicate_atomic_repeats_its_result(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());
	u64 word = 100;
	int round;

	need_feature(rig, SRN_FEATURE_ATOMICS, "atomics");
	set_memory(rig, 0, &word, sizeof(word));
	for (round = 0; round < 2; round++) {
		expect_atomic(rig, SRN_FETCH_ADD, 0, 1, 100);
		expect_atomic(rig, SRN_COMPARE_SWAP, 1, 200, 101);
		expect_atomic(rig, SRN_FETCH_ADD, 2, 5, 200);
	}
	word = 205;
	memcpy(rig->model, &word, sizeof(word));
	expect_no_packet(rig);
	expect_memory(rig);
}

static struct kunit_case responder_cases[] = {
	KUNIT_CASE(psn_wraps_packet_by_packet),
	KUNIT_CASE(psn_wraps_within_responses),
	KUNIT_CASE(early_requests_get_one_nak),
	KUNIT_CASE(selective_holds_early_requests),
	KUNIT_CASE(missing_receive_gets_rnr_nak),
	KUNIT_CASE(headless_message_gets_invalid_nak),
	KUNIT_CASE(short_receive_gets_invalid_nak),
	KUNIT_CASE(bad_rkey_gets_access_nak),
	KUNIT_CASE(bad_receive_gets_operation_nak),
	KUNIT_CASE(duplicate_send_takes_no_receive),
	KUNIT_CASE(duplicate_write_changes_nothing),
	KUNIT_CASE(half_duplicate_write_is_continued),
	KUNIT_CASE(duplicate_read_is_read_again),
	KUNIT_CASE(duplicate_is_not_acknowledged_as_an_atomic),
	KUNIT_CASE(duplicate_atomic_repeats_its_result),
	{}
};

static struct kunit_suite responder_suite = {
	.name = "srn_responder",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = responder_cases,
};

kunit_test_suite(responder_suite);
