// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Validates and executes the request at the expected PSN (IBA 9.7.4.1). The
 * state of the message changes only after a burst has succeeded, so a burst
 * that is refused or aborted can be sent again.
 */
#include "compat/compat.h"
#include "transport/transport.h"

static enum srn_verdict check_burst(struct srn_qp *qp, const struct srn_burst *burst,
				    struct srn_error_info *errinfo)
{
	const struct srn_header *request = &burst->header;
	struct srn_responder *resp = &qp->responder;

	if (resp->operation != (request->flags & SRN_FIRST ? 0 : request->operation))
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_OPCODE_SEQUENCE,
				     "it %s", resp->operation ?
				     "interrupts another message" :
				     "continues a message that never began");
	if (!srn_burst_fits_mtu(burst, qp->attr.mtu))
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_PACKET_LENGTH,
				     "%u packets hold %u bytes, which does not fit path MTU %u",
				     burst->packets, burst->length, qp->attr.mtu);
	if (!qp->xrcd)
		return SRN_DONE;

	if ((resp->operation || resp->has_recv_wqe) && request->srqn != resp->srqn)
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_SRQ_UNKNOWN,
				     "it names srq %#x within a message for srq %#x",
				     request->srqn, resp->srqn);
	resp->srqn = request->srqn;
	if (!srn_receive_use_srq(qp))
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_SRQ_UNKNOWN,
				     "the QP's XRC domain has no srq %#x",
				     request->srqn);
	return SRN_DONE;
}

/*
 * Fills in @sgl for the memory that a request names, and checks that the QP
 * allows @access.
 */
static enum srn_verdict init_target(struct srn_qp *qp,
				    const struct srn_sge *target, u32 access,
				    struct srn_sg_list *sgl,
				    struct srn_page_fault *page_fault,
				    struct srn_error_info *errinfo)
{
	*sgl = (struct srn_sg_list) {
		.ctx = srn_responder_access_context(qp),
		.sges = target,
		.count = 1,
		.access = access,
		.no_paging = srn_odp_forbidden(qp, false),
		.page_fault = page_fault,
	};
	if (access == IB_ACCESS_REMOTE_ATOMIC &&
	    !(qp->sdev->caps->features & SRN_FEATURE_ATOMICS))
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_QP_RIGHTS,
				     "this adapter has no atomics");
	if (!(qp->attr.access & access))
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_QP_RIGHTS,
				     "qp_access_flags is %#x and lacks %#x",
				     qp->attr.access, access);
	/* The vendors' drivers disable remote READs and atomics on such a QP. */
	if (access != IB_ACCESS_REMOTE_WRITE && !qp->attr.max_dest_rd_atomic)
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_QP_RIGHTS,
				     "max_dest_rd_atomic is 0, which allows no READ or atomic");
	if (target->length > qp->sdev->caps->max_message)
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_MESSAGE_LENGTH,
				     "the message has %u bytes, the limit is %llu",
				     target->length, qp->sdev->caps->max_message);
	return SRN_DONE;
}

/* Converts @err, the result of a write to the request's target, into a verdict. */
static enum srn_verdict verdict_for(struct srn_qp *qp, int err,
				    const struct srn_page_fault *page_fault,
				    struct srn_error_info *errinfo)
{
	switch (srn_odp_fault_handle(qp, err, page_fault, SRN_PEER_WAITS, errinfo)) {
	case 0:
		return SRN_DONE;
	case -ENODATA:
		return SRN_SOURCE_ABORTED;
	case -EAGAIN:
		return SRN_PAGE_FAULT;
	case -EINVAL:
		return SRN_INVALID;
	default:
		return SRN_ACCESS_ERROR;
	}
}

static struct srn_sge target_of(const struct srn_header *request, u32 length)
{
	return (struct srn_sge) {
		.address = request->address,
		.length = length,
		.key = request->key,
	};
}

static enum srn_verdict invalidate_remotely(struct srn_qp *qp, u32 key,
					    struct srn_error_info *errinfo)
{
	struct srn_access_context ctx = srn_responder_access_context(qp);

	return srn_key_invalidate(&ctx, key, true, errinfo) ? SRN_INVALID : SRN_DONE;
}

static enum srn_verdict execute_send(struct srn_qp *qp, const struct srn_burst *burst,
				     u32 offset, struct srn_error_info *errinfo)
{
	u64 room[SRN_MAX_SCATTERED / sizeof(u64)] __uninitialized;
	void *scattered = srn_receive_scatters(qp, burst) ? room : NULL;
	struct srn_completion wc = { .data = scattered, .length = offset + burst->length };
	const struct srn_header *request = &burst->header;
	enum srn_verdict verdict;

	verdict = srn_receive_claim(qp, burst, errinfo) ?:
		  srn_receive_fill(qp, burst, NULL, offset, scattered, errinfo);
	if (!verdict && request->flags & SRN_INVALIDATE)
		verdict = invalidate_remotely(qp, request->invalidate_key, errinfo);
	if (!verdict && request->flags & SRN_LAST)
		srn_receive_complete(qp, request, &wc);
	return verdict;
}

/*
 * The packet with the immediate data consumes a receive WQE, so a bad key in
 * that packet is reported in the receive completion and not by an event.
 */
static enum srn_verdict fail_immediate(struct srn_qp *qp, const struct srn_burst *burst,
				       struct srn_error_info *errinfo)
{
	if (!srn_qp_is_reliable(qp) || burst->packets > 1)
		return SRN_ACCESS_ERROR;
	srn_receive_report_error(qp, IB_WC_LOC_ACCESS_ERR, errinfo);
	return SRN_RECEIVE_ACCESS_ERROR;
}

static enum srn_verdict place_write(struct srn_qp *qp, const struct srn_burst *burst,
				    const struct srn_sg_list *sgl, u32 offset,
				    struct srn_error_info *errinfo)
{
	const struct srn_header *request = &burst->header;
	bool immediate = request->flags & SRN_IMMEDIATE;
	enum srn_verdict verdict;
	int err;

	verdict = immediate ? srn_receive_claim(qp, burst, errinfo) : SRN_DONE;
	if (verdict)
		return verdict;

	err = srn_memory_place(sgl, offset, burst, request->flags & SRN_LAST,
			       &qp->responder.split_word, errinfo);
	verdict = verdict_for(qp, err, sgl->page_fault, errinfo);
	if (immediate && verdict == SRN_ACCESS_ERROR)
		return fail_immediate(qp, burst, errinfo);
	if (immediate && !verdict)
		srn_receive_complete(qp, request,
				     &(struct srn_completion) { .length = offset + burst->length });
	return verdict;
}

static enum srn_verdict execute_write(struct srn_qp *qp,
				      const struct srn_burst *burst, u32 offset,
				      struct srn_error_info *errinfo)
{
	struct srn_sge *target = &qp->responder.target;
	const struct srn_header *request = &burst->header;
	u32 end = offset + burst->length;
	struct srn_sg_list sgl __uninitialized;
	enum srn_verdict verdict;
	struct srn_page_fault page_fault;

	if (request->flags & SRN_FIRST)
		*target = target_of(request, request->length);
	verdict = init_target(qp, target, IB_ACCESS_REMOTE_WRITE, &sgl, &page_fault, errinfo);
	if (verdict)
		return verdict;
	sgl.hold = srn_timing_hold(qp->responder.held);
	if (request->flags & SRN_LAST ? end != target->length : end >= target->length)
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_PACKET_LENGTH,
				     "the message announced %u bytes and has brought %u",
				     target->length, end);

	/*
	 * If the key is invalid or the message overruns its MR, the first
	 * packet fails, before any byte changes and before the last packet
	 * consumes a receive WQE. A plain WRITE that arrives as one burst needs
	 * no check here, because placing a burst checks the key for the whole
	 * burst.
	 */
	if (request->flags & SRN_FIRST && request->flags != SRN_ONLY &&
	    target->length > qp->attr.mtu && srn_memory_check(&sgl, errinfo))
		return SRN_ACCESS_ERROR;
	return place_write(qp, burst, &sgl, offset, errinfo);
}

/*
 * With immediate timing, READs overlap only if they are long or the link is slow,
 * so only the adapter's own limit is enforced there.
 */
static enum srn_verdict check_room(struct srn_qp *qp, const struct srn_header *request,
				   struct srn_error_info *errinfo)
{
	bool exact = qp->timing.mode != SRN_TIMING_IMMEDIATE || qp->responder.late;

	if (exact && qp->responder.resources_due && !srn_resource_continued_by(qp, request) &&
	    srn_resources_unanswered(qp) >= qp->attr.max_dest_rd_atomic)
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_TOO_MANY_READS,
				     "max_dest_rd_atomic is %u, and as many READs and atomics are still unanswered",
				     qp->attr.max_dest_rd_atomic);
	if (srn_resource_available(qp))
		return SRN_DONE;
	return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_TOO_MANY_READS,
			     "%d READs and atomics are still unanswered",
			     SRN_MAX_RD_ATOMIC);
}

/* The data is read later, as each burst of the response is sent. */
static enum srn_verdict execute_read(struct srn_qp *qp,
				     const struct srn_header *request,
				     struct srn_error_info *errinfo)
{
	struct srn_sge target = target_of(request, request->length);
	bool continues = srn_resource_continued_by(qp, request);
	struct srn_sg_list sgl __uninitialized;
	enum srn_verdict verdict;
	struct srn_resp_resource *res;

	verdict = init_target(qp, &target, IB_ACCESS_REMOTE_READ, &sgl, NULL, errinfo) ?:
		  check_room(qp, request, errinfo);
	if (verdict)
		return verdict;
	if (srn_memory_check(&sgl, errinfo))
		return SRN_ACCESS_ERROR;

	res = srn_resource_add(qp, srn_packet_count(target.length, qp->attr.mtu));
	srn_qp_count(qp, SRN_RECEIVED_READS);
	res->continues = continues;
	res->range = target;
	res->pd_id = sgl.ctx.pd_id;
	return SRN_DONE;
}

static enum srn_verdict check_masks(const struct srn_qp *qp, const struct srn_header *request,
				    struct srn_error_info *errinfo)
{
	if (!(request->flags & SRN_MASKED))
		return SRN_DONE;
	if (!qp->sdev->backend->has_masked_atomics || qp->attr.refuses_masked_atomics)
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_QP_RIGHTS,
				     "the QP takes no masked atomics");
	if (request->length != sizeof(u32) && request->length != sizeof(u64))
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_MESSAGE_LENGTH,
				     "a masked atomic of %u bytes, not 4 or 8", request->length);
	return SRN_DONE;
}

static enum srn_verdict execute_atomic(struct srn_qp *qp,
				       const struct srn_header *request,
				       struct srn_error_info *errinfo)
{
	struct srn_sge target = target_of(request, srn_atomic_size(request));
	struct srn_sg_list sgl __uninitialized;
	enum srn_verdict verdict;
	struct srn_resp_resource *res;
	struct srn_page_fault page_fault;
	u64 original;

	verdict = check_masks(qp, request, errinfo) ?:
		  init_target(qp, &target, IB_ACCESS_REMOTE_ATOMIC, &sgl, &page_fault, errinfo) ?:
		  check_room(qp, request, errinfo) ?:
		  verdict_for(qp, srn_memory_atomic(&sgl, request, &original, errinfo),
			      &page_fault, errinfo);
	if (verdict)
		return verdict;

	res = srn_resource_add(qp, 1);
	srn_qp_count(qp, SRN_RECEIVED_ATOMICS);
	res->atomic = true;
	res->original = original;
	return SRN_DONE;
}

static enum srn_verdict execute_data(struct srn_qp *qp, const struct srn_burst *burst,
				     struct srn_error_info *errinfo)
{
	const struct srn_header *request = &burst->header;
	struct srn_responder *resp = &qp->responder;
	u32 offset = request->flags & SRN_FIRST ? 0 : resp->offset;
	bool last = request->flags & SRN_LAST;
	enum srn_verdict verdict;

	verdict = request->operation == SRN_SEND ?
		  execute_send(qp, burst, offset, errinfo) :
		  execute_write(qp, burst, offset, errinfo);
	if (verdict)
		return verdict;

	resp->operation = last ? 0 : request->operation;
	resp->offset = offset + burst->length;
	resp->psn = srn_burst_end(burst);
	resp->msn += last;
	if (last)
		srn_qp_count(qp, request->operation == SRN_SEND ? SRN_RECEIVED_SENDS :
								  SRN_RECEIVED_WRITES);
	/* This ACK replaces any ACK or NAK that has not been sent yet. */
	if (srn_qp_is_reliable(qp) && (request->ack_request || resp->ack_due))
		srn_responder_acknowledge(qp, SRN_SYNDROME_ACK,
					  srn_psn_add(resp->psn, -1));
	return SRN_DONE;
}

enum srn_verdict srn_execute(struct srn_qp *qp, const struct srn_burst *burst,
			     struct srn_error_info *errinfo)
{
	enum srn_verdict verdict = check_burst(qp, burst, errinfo);

	lockdep_assert_held(&qp->lock);
	if (!verdict && srn_has_rules(qp->sdev) &&
	    burst->header.flags & SRN_FIRST)
		verdict = srn_inject_request(qp, burst, errinfo);
	if (verdict)
		return verdict;
	if (unlikely(qp->checked) && burst->header.flags & SRN_FIRST &&
	    burst->header.operation != SRN_SEND) {
		struct srn_arrival arrival = srn_responder_arrival(qp, burst);

		srn_sanitize_target(qp->checked, &arrival);
	}

	switch (burst->header.operation) {
	case SRN_SEND:
	case SRN_WRITE:
		return execute_data(qp, burst, errinfo);
	case SRN_READ:
		return execute_read(qp, &burst->header, errinfo);
	default:
		return execute_atomic(qp, &burst->header, errinfo);
	}
}
