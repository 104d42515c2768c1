// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The mistakes that show at the responder. If the requester belongs to the
 * session too, the finding names its request and the stack of its post.
 */
#include "device/gid.h"
#include "sanitizer/session.h"

#define SRN_MAX_SEARCHED 1024

/* Needs the session's lock, as do the next three functions. */
static struct srn_checked_qp *find_qp(struct srn_session *session, const union ib_gid *gid,
				      u32 qpn)
{
	struct srn_checked_qp *qp;

	lockdep_assert_held(&session->lock);
	rcu_read_lock();
	hash_for_each_possible(session->qps, qp, node, qpn)
		if (qp->view.qpn == qpn && srn_gid_is_own(qp->origin.checker->sdev, gid))
			break;
	rcu_read_unlock();
	return qp;
}

static struct srn_checked_request *find_request(struct srn_checked_qp *qp, u32 psn)
{
	struct srn_checked_request *request;
	u32 searched = 0;

	/* The requests that have started are the oldest, so the search need not go far. */
	list_for_each_entry(request, &qp->requests, link) {
		if (((psn - request->psn) & SRN_PSN_MASK) < request->packets)
			return request;
		if (searched++ == SRN_MAX_SEARCHED)
			break;
	}
	return NULL;
}

static struct srn_checked_request *find_post(struct srn_checked_qp *qp,
					     const struct srn_arrival *arrival)
{
	struct srn_checked_qp *peer = find_qp(srn_session_of(qp), arrival->source,
					      arrival->source_qpn);

	return peer ? find_request(peer, arrival->request->psn) : NULL;
}

static struct srn_evidence about_arrival(enum srn_finding_kind kind, struct srn_checked_qp *qp,
					 const struct srn_arrival *arrival)
{
	return (struct srn_evidence) {
		kind, qp->origin.checker, find_post(qp, arrival), qp->view.qpn,
		srn_header_name(arrival->request),
		.stacks = { { "The receiving QP was created", qp->origin.stack } },
	};
}

void srn_sanitize_target(struct srn_checked_qp *qp, const struct srn_arrival *arrival)
{
	const struct srn_header *request = arrival->request;
	bool atomic = request->operation != SRN_WRITE && request->operation != SRN_READ;
	struct srn_sge range = {
		request->address, atomic ? srn_atomic_size(request) : request->length, request->key,
	};
	struct srn_evidence context;
	u64 address;

	spin_lock(&srn_session_of(qp)->lock);
	context = about_arrival(SRN_FOUND_STALE_REGION, qp, arrival);
	/* A request that was in flight when its target was unmapped has been reported. */
	if (!context.request || !context.request->explained)
		srn_region_check(&context, &range, &address);
	spin_unlock(&srn_session_of(qp)->lock);
}

/* A buffer may be posted again after its completion, so the two must have been posted together. */
static bool overlaps_posted(const struct srn_recent_receive *earlier,
			    const struct srn_recent_receive *later)
{
	return earlier->length && earlier->srqn == later->srqn &&
	       later->position - earlier->position - 1 < earlier->behind &&
	       earlier->address < later->address + later->length &&
	       later->address < earlier->address + earlier->length;
}

static void check_overlap(struct srn_checked_qp *qp, const struct srn_evidence *context,
			  const struct srn_recent_receive *new)
{
	const struct srn_recent_receive *old;
	struct srn_evidence evidence;

	for (old = qp->recent; old < qp->recent + SRN_RECENT_RECEIVES; old++) {
		if (!overlaps_posted(old, new))
			continue;
		evidence = *context;
		evidence.address = max(old->address, new->address);
		evidence.length = min(old->address + old->length, new->address + new->length) -
				  evidence.address;
		srn_finding_add(&evidence,
				"its message overwrote an earlier one: receives %u and %u of %s %#x were posted at the same time with overlapping buffers",
				old->position, new->position, new->srqn ? "srq" : "qp",
				new->srqn ?: qp->view.qpn);
		break;
	}
	qp->recent[qp->receives++ % SRN_RECENT_RECEIVES] = *new;
}

/* Only the bytes of messages count, because receives often share a buffer for the GRH. */
void srn_sanitize_receive(struct srn_checked_qp *qp, const struct srn_arrival *arrival,
			  const struct srn_filled_recv *filled)
{
	struct srn_recent_receive new = {
		.srqn = filled->srqn, .position = filled->position, .behind = filled->behind,
	};
	struct srn_evidence context;
	u64 offset = 0;
	u32 i;

	spin_lock(&srn_session_of(qp)->lock);
	context = about_arrival(SRN_FOUND_RECEIVE_OVERLAP, qp, arrival);
	for (i = 0; i < filled->recv->num_sge && offset < filled->end; i++) {
		struct srn_sge range = filled->recv->sges[i];
		u64 first = max_t(u64, offset, filled->start);
		u64 end = min_t(u64, offset + range.length, filled->end);

		range.address += first - offset;
		offset += range.length;
		range.length = end > first ? end - first : 0;
		new.length = range.length;
		if (srn_region_check(&context, &range, &new.address))
			check_overlap(qp, &context, &new);
	}
	spin_unlock(&srn_session_of(qp)->lock);
}

/* Returns SRN_FINDING_KINDS for a refusal that is not the application's doing. */
static enum srn_finding_kind kind_of_refusal(enum srn_reason reason)
{
	switch (reason) {
	case SRN_REASON_NO_RECEIVE:
		return SRN_FOUND_NO_RECEIVE;
	case SRN_REASON_TOO_MANY_READS:
		return SRN_FOUND_TOO_MANY_READS;
	case SRN_REASON_INJECTED:
	case SRN_REASON_INJECTED_PACKET:
	case SRN_REASON_ODP_PENDING:
	case SRN_REASON_HOLD_FULL:
	case SRN_REASON_NO_MEMORY:
		return SRN_FINDING_KINDS;
	default:
		return SRN_FOUND_FAILED_REQUEST;
	}
}

void srn_sanitize_refusal(struct srn_checked_qp *qp, const struct srn_arrival *arrival,
			  const struct srn_error_info *errinfo)
{
	const struct srn_header *header = arrival->request;
	enum srn_finding_kind kind = kind_of_refusal(errinfo->reason);
	struct srn_checked_request *request;
	struct srn_evidence evidence;

	spin_lock(&srn_session_of(qp)->lock);
	request = find_post(qp, arrival);
	evidence = about_arrival(kind, qp, arrival);
	if (header->operation != SRN_SEND && header->flags & SRN_FIRST) {
		evidence.address = header->address;
		evidence.length = header->length;
	}
	if (kind != SRN_FINDING_KINDS && !(request && request->explained))
		srn_finding_add(&evidence, "qp %#x refused it: %s", qp->view.qpn, errinfo->text);
	if (request && (kind < SRN_FOUND_NO_RECEIVE || errinfo->reason == SRN_REASON_INJECTED))
		request->explained = true;
	spin_unlock(&srn_session_of(qp)->lock);
}

/* A peer within the session makes the finding itself, and knows whether a page fault is why. */
void srn_sanitize_rnr_nak(struct srn_checked_qp *qp, const union ib_gid *peer, u32 peer_qpn,
			  u32 psn)
{
	struct srn_session *session = srn_session_of(qp);
	struct srn_evidence evidence = { SRN_FOUND_NO_RECEIVE, qp->origin.checker };

	spin_lock(&session->lock);
	evidence.request = find_request(qp, psn);
	if (evidence.request && !find_qp(session, peer, peer_qpn))
		srn_finding_add(&evidence, "qp %#x at %pI6c answered it with an RNR NAK", peer_qpn,
				peer);
	spin_unlock(&session->lock);
}
