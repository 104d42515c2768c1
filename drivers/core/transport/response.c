// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The responder's task, which sends READ and atomic responses, ACKs and NAKs in
 * PSN order.
 */
#include "compat/compat.h"
#include "transport/transport.h"

void srn_responder_acknowledge(struct srn_qp *qp, u8 syndrome, u32 psn)
{
	struct srn_responder *resp = &qp->responder;

	lockdep_assert_held(&qp->lock);
	resp->ack_due = true;
	resp->ack_syndrome = syndrome;
	resp->ack_psn = psn;
}

/* A responder resource that is in use only to answer a duplicate may be reused. */
bool srn_resource_available(const struct srn_qp *qp)
{
	const struct srn_responder *resp = &qp->responder;

	return !(resp->resources_due & BIT(resp->oldest_resource)) ||
	       resp->resources[resp->oldest_resource].answered;
}

u32 srn_resources_unanswered(const struct srn_qp *qp)
{
	const struct srn_responder *resp = &qp->responder;
	u32 age, count = 0;

	for (age = 0; age < SRN_MAX_RD_ATOMIC; age++) {
		u32 slot = (resp->oldest_resource + age) % SRN_MAX_RD_ATOMIC;
		const struct srn_resp_resource *res = &resp->resources[slot];

		if (resp->resources_due & BIT(slot) && !res->answered)
			count += !res->continues || !count;
	}
	return count;
}

static const struct srn_resp_resource *newest_resource(const struct srn_responder *resp)
{
	return &resp->resources[(resp->oldest_resource + SRN_MAX_RD_ATOMIC - 1) %
				SRN_MAX_RD_ATOMIC];
}

/*
 * The ACK of a duplicate normally has the newest PSN. If that is the PSN of a READ
 * or an atomic, rxe completes that request without its result, so the duplicate's
 * own PSN is acknowledged instead.
 */
void srn_responder_acknowledge_duplicate(struct srn_qp *qp, const struct srn_burst *burst)
{
	const struct srn_resp_resource *newest = newest_resource(&qp->responder);
	u32 end = qp->responder.psn;

	if (newest->packets && srn_psn_add(newest->first_psn, newest->packets) == end)
		end = srn_burst_end(burst);
	srn_responder_acknowledge(qp, SRN_SYNDROME_ACK, srn_psn_add(end, -1));
}

/*
 * A card sends a long READ as one request, which takes one resource. A softrnic
 * requester cuts it into adjacent parts of at least a burst, which must not count
 * against max_dest_rd_atomic one by one.
 */
bool srn_resource_continued_by(const struct srn_qp *qp, const struct srn_header *request)
{
	const struct srn_resp_resource *newest = newest_resource(&qp->responder);

	return request->operation == SRN_READ && request->key == newest->range.key &&
	       request->address == newest->range.address + newest->range.length &&
	       newest->packets >= srn_burst_max_packets(qp->attr.mtu);
}

struct srn_resp_resource *srn_resource_add(struct srn_qp *qp, u32 packets)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_resp_resource *res = &resp->resources[resp->oldest_resource];

	lockdep_assert_held(&qp->lock);
	*res = (struct srn_resp_resource) {
		.first_psn = resp->psn,
		.packets = packets,
		.msn = ++resp->msn,
		.psn = resp->psn,
	};
	resp->psn = srn_psn_add(resp->psn, packets);
	resp->resources_due |= BIT(resp->oldest_resource);
	resp->oldest_resource = (resp->oldest_resource + 1) % SRN_MAX_RD_ATOMIC;
	/* This response acknowledges all earlier requests (IBA 9.7.5.1.2). */
	resp->ack_due = false;
	return res;
}

static bool is_repeat_of(const struct srn_resp_resource *res,
			 const struct srn_header *request, u32 mtu)
{
	s32 skipped = srn_psn_diff(request->psn, res->first_psn);

	if (skipped < 0 || skipped >= res->packets)
		return false;
	if (request->operation != SRN_READ)
		return res->atomic;
	return !res->atomic &&
	       srn_packet_count(request->length, mtu) <= res->packets - skipped;
}

/*
 * Schedules the response to a duplicate READ or atomic (IBA 9.7.5.1.4). If the
 * responder resource has been reused, the requester no longer waits for that
 * response, and the duplicate is dropped.
 */
void srn_resource_replay(struct srn_qp *qp, const struct srn_header *request)
{
	struct srn_responder *resp = &qp->responder;
	unsigned int age, slot;

	lockdep_assert_held(&qp->lock);
	/*
	 * Search newest first: after the PSN wraps, an old resource can have
	 * the same PSN.
	 */
	for (age = SRN_MAX_RD_ATOMIC; age--;) {
		struct srn_resp_resource *res;

		slot = (resp->oldest_resource + age) % SRN_MAX_RD_ATOMIC;
		res = &resp->resources[slot];
		if (!is_repeat_of(res, request, qp->attr.mtu))
			continue;

		res->psn = request->psn;
		res->started = false;
		res->range.address = request->address;
		res->range.length = request->length;
		res->range.key = request->key;
		resp->resources_due |= BIT(slot);
		return;
	}
}

/*
 * Drops the unsent READ and atomic responses. The pending ACK is dropped too,
 * since it would imply responses that the requester will never receive.
 */
void srn_responder_abandon_reads(struct srn_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->responder.resources_due && qp->state != IB_QPS_ERR) {
		qp->responder.resources_due = 0;
		qp->responder.ack_due = false;
	}
}

static int send_response(struct srn_qp *qp, struct srn_burst *burst)
{
	burst->header.qpn = qp->attr.dest_qpn;
	return srn_qp_transmit(qp, &qp->attr.address, burst);
}

static int send_ack(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	struct srn_burst burst = {
		.header = {
			.operation = SRN_ACK,
			.flags = SRN_ONLY,
			.syndrome = resp->ack_syndrome,
			.psn = resp->ack_psn,
			.msn = resp->msn,
		},
		.packets = 1,
	};
	u32 expected = resp->psn;
	int cost;

	if (srn_qp_is_selective(qp) && resp->ack_syndrome == SRN_NAK_SEQUENCE)
		burst.header.msn = srn_reorder_gap(qp);
	resp->ack_due = false;
	cost = send_response(qp, &burst);
	/* If no newer ACK has become due, the fields still describe the dropped one. */
	if (resp->task.batch.dropped && resp->psn == expected)
		resp->ack_due = true;
	return cost;
}

static void advance_resource(struct srn_resp_resource *res, u32 packets, u32 length)
{
	res->started |= packets > 0;
	res->psn = srn_psn_add(res->psn, packets);
	res->range.address += length;
	res->range.length -= length;
}

/* Takes the next burst from @res, before the lock is dropped to send the burst. */
static void cut_burst(struct srn_qp *qp, struct srn_resp_resource *res,
		      struct srn_burst *burst)
{
	struct srn_responder *resp = &qp->responder;
	u32 length = res->atomic ? 0 : res->range.length;
	u32 left = srn_packet_count(length, qp->attr.mtu);

	burst->mtu = qp->attr.mtu;
	burst->packets = min(left, srn_qp_burst_limit(qp, &resp->task));
	burst->length = min(length, burst->packets * burst->mtu);
	burst->header.operation = res->atomic ? SRN_ATOMIC_ACK : SRN_READ_RESPONSE;
	burst->header.flags = res->started ? 0 : SRN_FIRST;
	burst->header.syndrome = SRN_SYNDROME_ACK;
	burst->header.psn = res->psn;
	burst->header.msn = res->msn;

	advance_resource(res, burst->packets, burst->length);
	if (burst->packets == left) {
		burst->header.flags |= SRN_LAST;
		res->answered = true;
		resp->resources_due &= ~BIT(res - resp->resources);
	}
}

/* Rewinds @res to @rest, which is the part of the response that remains to be sent. */
static void rewind_resource(struct srn_qp *qp, struct srn_resp_resource *res,
			    const struct srn_resp_resource *rest)
{
	/* While the lock was dropped, a duplicate may have restarted the response. */
	if (res->first_psn != rest->first_psn || !res->started)
		return;
	*res = *rest;
	qp->responder.resources_due |= BIT(res - qp->responder.resources);
}

static int send_atomic_ack(struct srn_qp *qp, struct srn_resp_resource *res)
{
	struct srn_burst burst = { .header.operand = res->original };
	struct srn_resp_resource before = *res;
	int cost;

	cut_burst(qp, res, &burst);
	cost = send_response(qp, &burst);
	if (qp->responder.task.batch.dropped)
		rewind_resource(qp, res, &before);
	return cost;
}

/* Rewinds after a burst of a READ response was cut short by a page fault or a bad key. */
static void take_back_response(struct srn_qp *qp, struct srn_resp_resource *res,
			       const struct srn_resp_resource *rest,
			       const struct srn_sg_iter *iter)
{
	struct srn_burst request = { .header = { .operation = SRN_READ, .psn = rest->psn } };

	/* While the lock was dropped, a new DC connection may have taken the old one's place. */
	if (qp->dct && !res->started)
		return;
	if (srn_odp_fault_handle(qp, iter->error, iter->sgl.page_fault,
				 SRN_RESPONDER_WAITS, iter->errinfo) == -EACCES) {
		qp->responder.resources_due = 0;
		srn_responder_refuse(qp, &request, SRN_ACCESS_ERROR, iter->errinfo);
	} else {
		rewind_resource(qp, res, rest);
	}
}

static int send_read_response(struct srn_qp *qp, struct srn_resp_resource *res)
{
	struct srn_resp_resource before = *res;
	struct srn_page_fault page_fault;
	struct srn_sg_list sgl = {
		.ctx = { qp->sdev, res->pd_id, qp->qpn, &qp->signature_reports },
		.sges = &before.range,
		.count = 1,
		.access = IB_ACCESS_REMOTE_READ,
		.page_fault = &page_fault,
	};
	struct srn_sg_iter iter __uninitialized;
	struct srn_burst burst = { .payload = &iter.payload };
	int cost = SRN_MIN_COST;
	struct srn_error_info errinfo __uninitialized;

	cut_burst(qp, res, &burst);
	if (!srn_sg_iter_start(&iter, &sgl, 0, burst.length, &errinfo))
		cost = send_response(qp, &burst);
	srn_sg_iter_stop(&iter);
	if (iter.error) {
		/*
		 * Skip the packets that were sent. The peer would drop a NAK as
		 * stale if it had already received that PSN.
		 */
		advance_resource(&before, burst.departed, burst.departed * burst.mtu);
		take_back_response(qp, res, &before, &iter);
	} else if (qp->responder.task.batch.dropped) {
		u32 sent = srn_psn_diff(qp->responder.task.batch.psn, before.psn);

		advance_resource(&before, sent, sent * burst.mtu);
		rewind_resource(qp, res, &before);
	}
	return cost;
}

static int send_oldest_response(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;
	unsigned int slot = resp->oldest_resource;

	while (!(resp->resources_due & BIT(slot)))
		slot = (slot + 1) % SRN_MAX_RD_ATOMIC;
	if (resp->resources[slot].atomic)
		return send_atomic_ack(qp, &resp->resources[slot]);
	return send_read_response(qp, &resp->resources[slot]);
}

/* Returns whether the time of late responses has come, and then stores what is held back. */
static bool responses_may_leave(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;

	if (qp->state != IB_QPS_ERR &&
	    ((resp->held && !srn_timing_reached(qp, &resp->held->until)) ||
	     !srn_timing_reached(qp, &resp->respond_at)))
		return false;
	if (resp->held)
		srn_timing_release(qp, &resp->held);
	return true;
}

/* A QP that has failed on a request still responds to the earlier requests. */
static int responder_step(struct srn_qp *qp)
{
	bool waits = qp->odp_fault.waiters & SRN_RESPONDER_WAITS;
	struct srn_responder *resp = &qp->responder;

	if (qp->state == IB_QPS_RESET || !responses_may_leave(qp))
		return 0;
	if (resp->resources_due && !waits && srn_qp_admit(qp, &resp->task))
		return send_oldest_response(qp);
	/* An ACK is small and opens the peer's window, so it waits only after a drop. */
	if (resp->ack_due && !resp->resources_due &&
	    (!resp->task.drops || srn_qp_admit(qp, &resp->task)))
		return send_ack(qp);
	if (qp->state == IB_QPS_ERR)
		return srn_receive_flush(qp);
	if (qp->service == SRN_SERVICE_UD && resp->backlog_length && !waits)
		return srn_datagram_place_backlog(qp);
	return 0;
}

void srn_responder_run(struct srn_qp *qp)
{
	struct srn_responder *resp = &qp->responder;

	if (resp->resources_due || resp->ack_due || resp->backlog_length || resp->held ||
	    resp->task.waiter.queue || qp->state == IB_QPS_ERR)
		srn_qp_run_task(qp, &resp->task, responder_step);
}
