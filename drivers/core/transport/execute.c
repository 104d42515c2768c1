// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Carries out the request at the expected PSN. The message's state changes
 * only once a run is done, so a run that is refused or lost can come again.
 */
#include "compat/compat.h"
#include "transport/transport.h"

static enum srn_verdict check_run(struct srn_qp *qp, const struct srn_run *run,
				  struct srn_cause *cause)
{
	const struct srn_header *request = &run->header;
	struct srn_responder *resp = &qp->responder;

	if (resp->operation != (request->flags & SRN_FIRST ? 0 : request->operation))
		return srn_blame(cause, SRN_INVALID, SRN_REASON_OPCODE_SEQUENCE,
				 "it %s", resp->operation ?
				 "interrupts another message" :
				 "continues a message that never began");
	if (!srn_run_fits_mtu(run, qp->attr.mtu))
		return srn_blame(cause, SRN_INVALID, SRN_REASON_PACKET_LENGTH,
				 "%u packets hold %u bytes, which does not fit path MTU %u",
				 run->packets, run->length, qp->attr.mtu);
	if (!qp->xrcd)
		return SRN_DONE;

	if ((resp->operation || resp->holding) && request->srqn != resp->srqn)
		return srn_blame(cause, SRN_INVALID, SRN_REASON_SRQ_UNKNOWN,
				 "it names srq %#x within a message for srq %#x",
				 request->srqn, resp->srqn);
	resp->srqn = request->srqn;
	if (!srn_receive_use_srq(qp))
		return srn_blame(cause, SRN_INVALID, SRN_REASON_SRQ_UNKNOWN,
				 "the QP's XRC domain has no srq %#x",
				 request->srqn);
	return SRN_DONE;
}

/* Describes the memory that a request names, if the QP allows @access. */
static enum srn_verdict name_target(struct srn_qp *qp,
				    const struct srn_segment *target, u32 access,
				    struct srn_buffers *buffers,
				    struct srn_miss *miss, struct srn_cause *cause)
{
	*buffers = (struct srn_buffers) {
		.who = srn_responder_accessor(qp),
		.segments = target,
		.count = 1,
		.access = access,
		.no_paging = srn_fault_forbidden(qp, false),
		.miss = miss,
	};
	if (access == IB_ACCESS_REMOTE_ATOMIC &&
	    !(qp->adapter->caps->features & SRN_FEATURE_ATOMICS))
		return srn_blame(cause, SRN_INVALID, SRN_REASON_QP_RIGHTS,
				 "this adapter has no atomics");
	if (!(qp->attr.access & access))
		return srn_blame(cause, SRN_INVALID, SRN_REASON_QP_RIGHTS,
				 "qp_access_flags is %#x and lacks %#x",
				 qp->attr.access, access);
	/* The vendors' drivers take both rights away from such a QP. */
	if (access != IB_ACCESS_REMOTE_WRITE && !qp->attr.max_dest_rd_atomic)
		return srn_blame(cause, SRN_INVALID, SRN_REASON_QP_RIGHTS,
				 "max_dest_rd_atomic is 0, which allows no READ or atomic");
	if (target->length > qp->adapter->caps->max_message)
		return srn_blame(cause, SRN_INVALID, SRN_REASON_MESSAGE_LENGTH,
				 "the message has %u bytes, the limit is %llu",
				 target->length, qp->adapter->caps->max_message);
	return SRN_DONE;
}

/* What it means that writing to the target returned @err. */
static enum srn_verdict judge_write(struct srn_qp *qp, int err,
				    const struct srn_miss *miss,
				    struct srn_cause *cause)
{
	switch (srn_fault_handle(qp, err, miss, SRN_PEER_WAITS, cause)) {
	case 0:
		return SRN_DONE;
	case -ENODATA:
		return SRN_LOST;
	case -EAGAIN:
		return SRN_COLD;
	case -EINVAL:
		return SRN_INVALID;
	default:
		return SRN_DENIED;
	}
}

static struct srn_segment target_of(const struct srn_header *request, u32 length)
{
	return (struct srn_segment) {
		.address = request->address,
		.length = length,
		.key = request->key,
	};
}

static enum srn_verdict invalidate(struct srn_qp *qp, u32 key,
				   struct srn_cause *cause)
{
	struct srn_accessor who = srn_responder_accessor(qp);

	return srn_key_invalidate(&who, key, cause) ? SRN_INVALID : SRN_DONE;
}

static enum srn_verdict execute_send(struct srn_qp *qp, const struct srn_run *run,
				     u32 offset, struct srn_cause *cause)
{
	struct srn_completion wc = { .length = offset + run->length };
	const struct srn_header *request = &run->header;
	enum srn_verdict verdict;

	verdict = srn_receive_claim(qp, request, cause) ?:
		  srn_receive_fill(qp, run, NULL, offset, cause);
	if (!verdict && request->flags & SRN_INVALIDATE)
		verdict = invalidate(qp, request->invalidate_key, cause);
	if (!verdict && request->flags & SRN_LAST)
		srn_receive_complete(qp, request, &wc);
	return verdict;
}

/*
 * The packet that brings the immediate data takes a receive, so a bad key in
 * that packet is reported in the receive's completion and not by an event.
 */
static enum srn_verdict deny_immediate(struct srn_qp *qp, const struct srn_run *run,
				       struct srn_cause *cause)
{
	if (!srn_qp_is_reliable(qp) || run->packets > 1)
		return SRN_DENIED;
	srn_receive_blame(qp, IB_WC_LOC_ACCESS_ERR, cause);
	return SRN_RECEIVE_DENIED;
}

static enum srn_verdict place_write(struct srn_qp *qp, const struct srn_run *run,
				    const struct srn_buffers *buffers, u32 offset,
				    struct srn_cause *cause)
{
	const struct srn_header *request = &run->header;
	bool immediate = request->flags & SRN_IMMEDIATE;
	enum srn_verdict verdict;
	int err;

	verdict = immediate ? srn_receive_claim(qp, request, cause) : SRN_DONE;
	if (verdict)
		return verdict;

	err = srn_memory_place(buffers, offset, run, request->flags & SRN_LAST,
			       &qp->responder.split_word, cause);
	verdict = judge_write(qp, err, buffers->miss, cause);
	if (immediate && verdict == SRN_DENIED)
		return deny_immediate(qp, run, cause);
	if (immediate && !verdict)
		srn_receive_complete(qp, request,
				     &(struct srn_completion) { .length = offset + run->length });
	return verdict;
}

static enum srn_verdict execute_write(struct srn_qp *qp,
				      const struct srn_run *run, u32 offset,
				      struct srn_cause *cause)
{
	struct srn_segment *target = &qp->responder.target;
	const struct srn_header *request = &run->header;
	u32 end = offset + run->length;
	struct srn_buffers buffers __uninitialized;
	enum srn_verdict verdict;
	struct srn_miss miss;

	if (request->flags & SRN_FIRST)
		*target = target_of(request, request->length);
	verdict = name_target(qp, target, IB_ACCESS_REMOTE_WRITE, &buffers, &miss, cause);
	if (verdict)
		return verdict;
	if (request->flags & SRN_LAST ? end != target->length : end >= target->length)
		return srn_blame(cause, SRN_INVALID, SRN_REASON_PACKET_LENGTH,
				 "the message announced %u bytes and has brought %u",
				 target->length, end);

	/*
	 * The first packet fails if the message overruns its region or lacks a
	 * key, before any byte changes and before the last packet takes a receive.
	 * Placing a run checks the key for all of that run anyway.
	 */
	if (request->flags & SRN_FIRST && request->flags != SRN_ONLY &&
	    target->length > qp->attr.mtu && srn_memory_check(&buffers, cause))
		return SRN_DENIED;
	return place_write(qp, run, &buffers, offset, cause);
}

static enum srn_verdict check_room(struct srn_qp *qp, struct srn_cause *cause)
{
	if (srn_reply_has_room(qp))
		return SRN_DONE;
	return srn_blame(cause, SRN_INVALID, SRN_REASON_TOO_MANY_READS,
			 "%d READs and atomics are still unanswered",
			 SRN_MAX_RD_ATOMIC);
}

/* The data is read as its response goes out. */
static enum srn_verdict execute_read(struct srn_qp *qp,
				     const struct srn_header *request,
				     struct srn_cause *cause)
{
	struct srn_segment target = target_of(request, request->length);
	struct srn_buffers buffers __uninitialized;
	enum srn_verdict verdict;
	struct srn_reply *reply;

	verdict = name_target(qp, &target, IB_ACCESS_REMOTE_READ, &buffers, NULL, cause) ?:
		  check_room(qp, cause);
	if (verdict)
		return verdict;
	if (srn_memory_check(&buffers, cause))
		return SRN_DENIED;

	reply = srn_reply_add(qp, srn_packet_count(target.length, qp->attr.mtu));
	reply->range = target;
	reply->domain = buffers.who.domain;
	return SRN_DONE;
}

static enum srn_verdict execute_atomic(struct srn_qp *qp,
				       const struct srn_header *request,
				       struct srn_cause *cause)
{
	struct srn_segment target = target_of(request, sizeof(u64));
	struct srn_buffers buffers __uninitialized;
	enum srn_verdict verdict;
	struct srn_reply *reply;
	struct srn_miss miss;
	u64 original;

	verdict = name_target(qp, &target, IB_ACCESS_REMOTE_ATOMIC, &buffers, &miss, cause) ?:
		  check_room(qp, cause) ?:
		  judge_write(qp, srn_memory_atomic(&buffers, request, &original, cause),
			      &miss, cause);
	if (verdict)
		return verdict;

	reply = srn_reply_add(qp, 1);
	reply->atomic = true;
	reply->original = original;
	return SRN_DONE;
}

static enum srn_verdict execute_data(struct srn_qp *qp, const struct srn_run *run,
				     struct srn_cause *cause)
{
	const struct srn_header *request = &run->header;
	struct srn_responder *resp = &qp->responder;
	u32 offset = request->flags & SRN_FIRST ? 0 : resp->offset;
	bool last = request->flags & SRN_LAST;
	enum srn_verdict verdict;

	verdict = request->operation == SRN_SEND ?
		  execute_send(qp, run, offset, cause) :
		  execute_write(qp, run, offset, cause);
	if (verdict)
		return verdict;

	resp->operation = last ? 0 : request->operation;
	resp->offset = offset + run->length;
	resp->psn = srn_run_end(run);
	resp->msn += last;
	/* An ACK or NAK that has not left yet is overtaken by this one. */
	if (srn_qp_is_reliable(qp) && (request->ack_request || resp->ack_due))
		srn_reply_acknowledge(qp, SRN_SYNDROME_ACK,
				      srn_psn_add(resp->psn, -1));
	return SRN_DONE;
}

enum srn_verdict srn_execute(struct srn_qp *qp, const struct srn_run *run,
			     struct srn_cause *cause)
{
	enum srn_verdict verdict = check_run(qp, run, cause);

	lockdep_assert_held(&qp->lock);
	if (!verdict && srn_has_rules(qp->adapter) &&
	    run->header.flags & SRN_FIRST)
		verdict = srn_inject_request(qp, &run->header, cause);
	if (verdict)
		return verdict;

	switch (run->header.operation) {
	case SRN_SEND:
	case SRN_WRITE:
		return execute_data(qp, run, cause);
	case SRN_READ:
		return execute_read(qp, &run->header, cause);
	default:
		return execute_atomic(qp, &run->header, cause);
	}
}
