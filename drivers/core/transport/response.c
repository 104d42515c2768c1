// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The responder's runner: sends what is owed to the peer, in PSN order. */
#include "compat/compat.h"
#include "transport/transport.h"

void srn_reply_acknowledge(struct srn_qp *qp, u8 syndrome, u32 psn)
{
	struct srn_responder *resp = &qp->responder;

	lockdep_assert_held(&qp->lock);
	resp->ack_due = true;
	resp->ack_syndrome = syndrome;
	resp->ack_psn = psn;
}

/* A reply that is due only for a duplicate may make way. */
bool srn_reply_has_room(const struct srn_qp *qp)
{
	const struct srn_responder *resp = &qp->responder;

	return !(resp->replies_due & BIT(resp->oldest_reply)) ||
	       resp->replies[resp->oldest_reply].answered;
}

struct srn_reply *srn_reply_add(struct srn_qp *qp, u32 packets)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_reply *reply = &resp->replies[resp->oldest_reply];

	lockdep_assert_held(&qp->lock);
	*reply = (struct srn_reply) {
		.first_psn = resp->psn,
		.packets = packets,
		.msn = ++resp->msn,
		.psn = resp->psn,
	};
	resp->psn = srn_psn_add(resp->psn, packets);
	resp->replies_due |= BIT(resp->oldest_reply);
	resp->oldest_reply = (resp->oldest_reply + 1) % SRN_MAX_RD_ATOMIC;
	/* The reply acknowledges everything before it. */
	resp->ack_due = false;
	return reply;
}

static bool is_repeat_of(const struct srn_reply *reply,
			 const struct srn_header *request, u32 mtu)
{
	s32 skipped = srn_psn_diff(request->psn, reply->first_psn);

	if (skipped < 0 || skipped >= reply->packets)
		return false;
	if (request->operation != SRN_READ)
		return reply->atomic;
	return !reply->atomic &&
	       srn_packet_count(request->length, mtu) <= reply->packets - skipped;
}

/* A duplicate that is too old to be remembered is one that nobody waits for. */
void srn_reply_repeat(struct srn_qp *qp, const struct srn_header *request)
{
	struct srn_responder *resp = &qp->responder;
	unsigned int age, slot;

	lockdep_assert_held(&qp->lock);
	/* Newest first: after a wrap, an old reply can have the same PSN. */
	for (age = SRN_MAX_RD_ATOMIC; age--;) {
		struct srn_reply *reply;

		slot = (resp->oldest_reply + age) % SRN_MAX_RD_ATOMIC;
		reply = &resp->replies[slot];
		if (!is_repeat_of(reply, request, qp->attr.mtu))
			continue;

		reply->psn = request->psn;
		reply->started = false;
		reply->range.address = request->address;
		reply->range.length = request->length;
		reply->range.key = request->key;
		resp->replies_due |= BIT(slot);
		return;
	}
}

/* An ACK behind them would tell of responses that never come. */
void srn_responder_abandon_reads(struct srn_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->responder.replies_due && qp->state != IB_QPS_ERR) {
		qp->responder.replies_due = 0;
		qp->responder.ack_due = false;
	}
}

static int send_response(struct srn_qp *qp, struct srn_run *run)
{
	run->header.qpn = qp->attr.dest_qpn;
	return srn_qp_transmit(qp, &qp->attr.address, run);
}

static int send_ack(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_run run = {
		.header = {
			.operation = SRN_ACK,
			.flags = SRN_ONLY,
			.syndrome = resp->ack_syndrome,
			.psn = resp->ack_psn,
			.msn = resp->msn,
		},
		.packets = 1,
	};

	if (srn_qp_is_selective(qp) && resp->ack_syndrome == SRN_NAK_SEQUENCE)
		run.header.msn = srn_reorder_gap(qp);
	resp->ack_due = false;
	return send_response(qp, &run);
}

static void advance(struct srn_reply *reply, u32 packets, u32 length)
{
	reply->started |= packets > 0;
	reply->psn = srn_psn_add(reply->psn, packets);
	reply->range.address += length;
	reply->range.length -= length;
}

/* Takes the next run off @reply, before the lock is dropped to send it. */
static void cut_run(struct srn_qp *qp, struct srn_reply *reply,
		    struct srn_run *run)
{
	struct srn_responder *resp = &qp->responder;
	u32 length = reply->atomic ? 0 : reply->range.length;
	u32 left = srn_packet_count(length, qp->attr.mtu);

	run->mtu = qp->attr.mtu;
	run->packets = min(left, srn_run_max_packets(run->mtu));
	run->length = min(length, run->packets * run->mtu);
	run->header.operation = reply->atomic ? SRN_ATOMIC_ACK : SRN_READ_RESPONSE;
	run->header.flags = reply->started ? 0 : SRN_FIRST;
	run->header.syndrome = SRN_SYNDROME_ACK;
	run->header.psn = reply->psn;
	run->header.msn = reply->msn;

	advance(reply, run->packets, run->length);
	if (run->packets == left) {
		run->header.flags |= SRN_LAST;
		reply->answered = true;
		resp->replies_due &= ~BIT(reply - resp->replies);
	}
}

static int send_atomic_ack(struct srn_qp *qp, struct srn_reply *reply)
{
	struct srn_run run = { .header.operand = reply->original };

	cut_run(qp, reply, &run);
	return send_response(qp, &run);
}

/* A run did not go out whole, and @rest is what the reply still owes. */
static void take_back(struct srn_qp *qp, struct srn_reply *reply,
		      const struct srn_reply *rest,
		      const struct srn_cursor *cursor)
{
	struct srn_header request = { .operation = SRN_READ, .psn = rest->psn };
	struct srn_responder *resp = &qp->responder;

	if (srn_fault_handle(qp, cursor->error, cursor->buffers.miss,
			     SRN_RESPONDER_WAITS, cursor->cause) == -EACCES) {
		resp->replies_due = 0;
		srn_responder_refuse(qp, &request, SRN_DENIED, cursor->cause);
	} else if (reply->first_psn == rest->first_psn && reply->started) {
		/* No duplicate has restarted the reply in the meantime. */
		*reply = *rest;
		resp->replies_due |= BIT(reply - resp->replies);
	}
}

static int send_read_response(struct srn_qp *qp, struct srn_reply *reply)
{
	struct srn_reply before = *reply;
	struct srn_miss miss;
	struct srn_buffers buffers = {
		.who = { qp->adapter, reply->domain, qp->qpn },
		.segments = &before.range,
		.count = 1,
		.access = IB_ACCESS_REMOTE_READ,
		.miss = &miss,
	};
	struct srn_cursor cursor __uninitialized;
	struct srn_run run = { .payload = &cursor.payload };
	int cost = SRN_MIN_COST;
	struct srn_cause cause __uninitialized;

	cut_run(qp, reply, &run);
	if (!srn_cursor_open(&cursor, &buffers, 0, run.length, &cause))
		cost = send_response(qp, &run);
	srn_cursor_close(&cursor);
	if (cursor.error) {
		/* The peer would take a NAK for what it already has as stale. */
		advance(&before, run.departed, run.departed * run.mtu);
		take_back(qp, reply, &before, &cursor);
	}
	return cost;
}

static int send_oldest_reply(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	unsigned int slot = resp->oldest_reply;

	while (!(resp->replies_due & BIT(slot)))
		slot = (slot + 1) % SRN_MAX_RD_ATOMIC;
	if (resp->replies[slot].atomic)
		return send_atomic_ack(qp, &resp->replies[slot]);
	return send_read_response(qp, &resp->replies[slot]);
}

/* A QP that a request has failed still answers the ones before it. */
static int step(struct srn_qp *qp)
{
	bool waits = qp->fault.waiters & SRN_RESPONDER_WAITS;
	struct srn_responder *resp = &qp->responder;

	if (qp->state == IB_QPS_RESET)
		return 0;
	if (resp->replies_due && !waits)
		return send_oldest_reply(qp);
	if (resp->ack_due && !resp->replies_due)
		return send_ack(qp);
	if (qp->state == IB_QPS_ERR)
		return srn_receive_flush(qp);
	if (qp->service == SRN_SERVICE_UD && resp->held_count && !waits)
		return srn_datagram_place_held(qp);
	return 0;
}

void srn_responder_run(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;

	if (resp->replies_due || resp->ack_due || resp->held_count || qp->state == IB_QPS_ERR)
		srn_qp_take_turn(qp, &resp->runner, step);
}
