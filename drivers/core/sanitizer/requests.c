// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Follows each send request from its post to its completion. A request counts as
 * in flight only until its last burst, because from then on the application can
 * learn of its effect without a completion.
 */
#include "sanitizer/session.h"

/* A longer buffer is hashed only at its two ends, which bounds the time in a softirq. */
#define SRN_MAX_HASHED		SZ_1M
#define SRN_MAX_COMPARISONS	256	/* for each range of a new request */

void srn_sanitize_doorbell(struct srn_checked_qp *qp)
{
	struct srn_stack *stack = srn_stack_capture(qp->origin.checker, SRN_MAX_STACKS);

	spin_lock_bh(&srn_session_of(qp)->lock);
	swap(qp->doorbell, stack);
	spin_unlock_bh(&srn_session_of(qp)->lock);
	srn_stack_put(stack);
}

bool srn_request_is_live(const struct srn_checked_request *request)
{
	enum ib_qp_state state = READ_ONCE(*request->qp->view.state);

	return state == IB_QPS_RTS || state == IB_QPS_SQD;
}

static struct srn_evidence about_request(enum srn_finding_kind kind,
					 const struct srn_checked_request *request,
					 const struct srn_used_range *range)
{
	return (struct srn_evidence) {
		kind, request->qp->origin.checker, request,
		.address = range ? range->node.start : 0,
		.length = range ? range->node.last - range->node.start + 1 : 0,
	};
}

static bool is_same_memory(const struct srn_used_range *a, const struct srn_used_range *b)
{
	if (a->use <= SRN_WRITES_LOCAL)
		return a->request->qp->view.owner->mm == b->request->qp->view.owner->mm;
	return a->key == b->key &&
	       !memcmp(&a->request->peer, &b->request->peer, sizeof(a->request->peer));
}

/*
 * Returns a range in flight that overlaps @range and is put to @use, by the same
 * QP or else by another. Returns ERR_PTR(-E2BIG) if there are too many to tell.
 */
static const struct srn_used_range *find_overlap(const struct srn_used_range *range,
						 enum srn_use use, bool same_qp)
{
	const struct srn_checked_qp *qp = range->request->qp;
	unsigned long first = range->node.start, last = range->node.last;
	const struct srn_used_range *other, *found = NULL;
	struct interval_tree_node *node;
	u32 comparisons = 0;
	bool is_own;

	for (node = interval_tree_iter_first(&srn_session_of(qp)->in_flight[use], first, last);
	     node; node = interval_tree_iter_next(node, first, last)) {
		if (comparisons++ == SRN_MAX_COMPARISONS)
			return found ?: ERR_PTR(-E2BIG);
		other = container_of(node, struct srn_used_range, node);
		/* Of a QP's own READs, the newest is the least likely to be behind a fence. */
		is_own = other->request->qp == qp;
		if (is_own == same_qp && is_same_memory(range, other) &&
		    srn_request_is_live(other->request) &&
		    (!found || (s32)(other->request->reads - found->request->reads) > 0))
			found = other;
	}
	return found;
}

static struct srn_evidence about_overlap(enum srn_finding_kind kind,
					 const struct srn_used_range *range,
					 const struct srn_used_range *other, const char *label)
{
	struct srn_evidence evidence = about_request(kind, range->request, NULL);

	evidence.address = max(range->node.start, other->node.start);
	evidence.length = min(range->node.last, other->node.last) - evidence.address + 1;
	evidence.stacks[0] = (struct srn_labelled_stack) { label, other->request->stack };
	return evidence;
}

/* Returns false if an earlier READ or atomic of the QP, which puts it to @use, may touch @range. */
static bool check_fence(const struct srn_used_range *range, enum srn_use use, u8 max_rd_atomic)
{
	const struct srn_used_range *read = find_overlap(range, use, true);
	const struct srn_checked_request *request = range->request;
	struct srn_evidence evidence;

	if (IS_ERR_OR_NULL(read))
		return !read;
	/* A later READ that had to wait for the earlier one acts as a fence too. */
	if (request->fences != read->request->fences ||
	    request->reads - read->request->reads >= max_rd_atomic)
		return false;

	evidence = about_overlap(SRN_FOUND_MISSING_FENCE, range, read,
				 "The earlier request was posted");
	srn_finding_add(&evidence, "it %s that the unfinished %s in wqe %u %s, and has no fence",
			use == SRN_WRITES_LOCAL ? "sends local bytes" : "changes remote bytes",
			read->request->operation, read->request->index,
			use == SRN_WRITES_LOCAL ? "writes" : "reads");
	return false;
}

static void check_race(const struct srn_used_range *range)
{
	const struct srn_used_range *other = find_overlap(range, range->use, false);
	struct srn_evidence evidence;

	if (IS_ERR_OR_NULL(other))
		return;
	evidence = about_overlap(SRN_FOUND_WRITE_RACE, range, other,
				 "The other request was posted");
	srn_finding_add(&evidence,
			"it writes %s bytes that the unfinished %s in wqe %u of qp %#x writes too",
			range->use == SRN_WRITES_LOCAL ? "local" : "remote",
			other->request->operation, other->request->index,
			other->request->qp->view.qpn);
}

/* Returns false if the adapter itself may change the request's source. */
static bool check_conflicts(const struct srn_checked_request *request, u8 max_rd_atomic)
{
	const struct srn_used_range *range;
	bool stable = true;

	for (range = request->ranges; range < request->ranges + request->count; range++) {
		if (range->use == SRN_READS_LOCAL)
			stable &= check_fence(range, SRN_WRITES_LOCAL, max_rd_atomic);
		if (range->use == SRN_WRITES_REMOTE || range->use == SRN_UPDATES_REMOTE)
			check_fence(range, SRN_READS_REMOTE, max_rd_atomic);
		if (range->use == SRN_WRITES_LOCAL || range->use == SRN_WRITES_REMOTE)
			check_race(range);
	}
	return stable;
}

static void use_range(struct srn_checked_request *request, enum srn_use use, u64 address,
		      u32 length, u32 key)
{
	if (!length || address + length < address)
		return;
	request->ranges[request->count++] = (struct srn_used_range) {
		{ .start = address, .last = address + length - 1 }, request, use, key,
	};
}

static bool has_response(const struct srn_send *send)
{
	return send->opcode >= SRN_OP_READ && send->opcode <= SRN_OP_FETCH_ADD;
}

static void collect_ranges(struct srn_checked_request *request, const struct srn_post *post)
{
	struct srn_evidence context = about_request(SRN_FOUND_STALE_REGION, request, NULL);
	const struct srn_send *send = post->send;
	u64 address, length = 0;
	u32 i;

	for (i = 0; i < send->num_sge; i++) {
		const struct srn_sge *sge = &post->sgl.sges[i];

		length += sge->length;
		if (!(send->inline_mask & BIT_ULL(i)) && srn_region_check(&context, sge, &address))
			use_range(request, has_response(send) ? SRN_WRITES_LOCAL : SRN_READS_LOCAL,
				  address, sge->length, sge->key);
	}
	request->length = min_t(u64, length, SRN_MAX_MESSAGE);
	if (send->opcode >= SRN_OP_WRITE)
		use_range(request, send->opcode == SRN_OP_READ ? SRN_READS_REMOTE :
				   has_response(send) ? SRN_UPDATES_REMOTE : SRN_WRITES_REMOTE,
			  send->remote.address, request->length, send->remote.key);
}

static void set_in_flight(struct srn_checked_request *request, bool in_flight)
{
	struct srn_session *session = srn_session_of(request->qp);
	struct srn_used_range *range;

	lockdep_assert_held(&session->lock);
	if (request->in_flight == in_flight)
		return;
	request->in_flight = in_flight;
	for (range = request->ranges; range < request->ranges + request->count; range++)
		if (in_flight)
			interval_tree_insert(&range->node, &session->in_flight[range->use]);
		else
			interval_tree_remove(&range->node, &session->in_flight[range->use]);
}

static bool hash_buffer(const struct srn_sg_list *sgl, u32 length, u64 *hash)
{
	const u32 half = SRN_MAX_HASHED / 2;

	*hash = 0;
	if (length <= SRN_MAX_HASHED)
		return srn_memory_hash(sgl, 0, length, hash);
	return srn_memory_hash(sgl, 0, half, hash) &&
	       srn_memory_hash(sgl, length - half, half, hash);
}

static void report_ring_overrun(struct srn_checked_qp *qp,
				const struct srn_checked_request *request)
{
	struct srn_evidence evidence = {
		SRN_FOUND_SEND_QUEUE_OVERRUN, qp->origin.checker, request, qp->view.qpn,
		.stacks = { { "The doorbell was rung", request ? NULL : qp->doorbell } },
	};

	srn_finding_add(&evidence,
			"a WQE was written over one that no completion had freed, in a send ring of %u bytes",
			qp->view.ring_bytes);
}

static void check_send_queue(const struct srn_checked_request *request)
{
	struct srn_evidence evidence = about_request(SRN_FOUND_SEND_QUEUE_FULL, request, NULL);
	struct srn_checked_qp *qp = request->qp;

	if (qp->posted_bytes - qp->freed_bytes > qp->view.ring_bytes)
		report_ring_overrun(qp, request);
	else if (qp->unsignaled && qp->unsignaled == qp->view.max_send_wr)
		srn_finding_add(&evidence,
				"it is unsignalled request %u in a row, on a QP that was created for %u requests",
				qp->unsignaled, qp->view.max_send_wr);
}

static struct srn_checked_request *count_and_alloc(struct srn_checked_qp *qp,
						   const struct srn_post *post)
{
	const struct srn_send *send = post->send;
	bool signaled = send->flags & SRN_SEND_SIGNALED;
	struct srn_checked_request *request;

	qp->fences += !!(send->flags & SRN_SEND_FENCE);
	qp->reads += has_response(send);
	qp->unsignaled = signaled ? 0 : qp->unsignaled + 1;
	qp->posted_bytes += send->ring_bytes;

	request = srn_session_alloc(srn_session_of(qp),
				    struct_size(request, ranges, send->num_sge + 1));
	if (!request) {
		/* Its completion will go unnoticed, and must not look like an overrun. */
		qp->freed_bytes = qp->posted_bytes;
		return NULL;
	}
	*request = (struct srn_checked_request) {
		.qp = qp, .operation = post->operation, .peer = *post->peer, .index = send->index,
		.fences = qp->fences, .reads = qp->reads, .posted_bytes = qp->posted_bytes,
		.signaled = signaled,
	};
	return request;
}

u32 srn_sanitize_post(struct srn_checked_qp *qp, const struct srn_post *post,
		      struct srn_checked_request **result)
{
	struct srn_checked_request *request = count_and_alloc(qp, post);
	struct srn_session *session = srn_session_of(qp);
	bool stable;

	*result = request;
	if (!request)
		return 0;

	spin_lock(&session->lock);
	request->stack = srn_stack_get(qp->doorbell);
	list_add_tail(&request->link, &qp->requests);
	check_send_queue(request);
	if (post->send->opcode < SRN_OP_NOP)
		collect_ranges(request, post);
	stable = check_conflicts(request, post->max_rd_atomic) && !post->response_pending;
	set_in_flight(request, true);
	spin_unlock(&session->lock);

	if (!stable || !request->count || request->ranges[0].use != SRN_READS_LOCAL)
		return 0;
	request->hashed = hash_buffer(&post->sgl, request->length, &request->hash);
	return min_t(u32, request->length, SRN_MAX_HASHED);
}

void srn_sanitize_start(struct srn_checked_request *request, u32 psn, u32 packets)
{
	spin_lock(&srn_session_of(request->qp)->lock);
	request->psn = psn;
	request->packets = packets;
	spin_unlock(&srn_session_of(request->qp)->lock);
}

void srn_sanitize_last_burst(struct srn_checked_request *request, const struct srn_sg_list *sgl)
{
	struct srn_session *session = srn_session_of(request->qp);
	struct srn_evidence evidence;
	bool changed;
	u64 hash;

	changed = request->hashed && hash_buffer(sgl, request->length, &hash) &&
		  hash != request->hash;
	request->hashed = false;

	spin_lock(&session->lock);
	if (changed) {
		evidence = about_request(SRN_FOUND_BUFFER_CHANGED, request, request->ranges);
		srn_finding_add(&evidence,
				"its buffer changed after the post, before the adapter had read it");
	}
	set_in_flight(request, false);
	spin_unlock(&session->lock);
}

void srn_sanitize_failure(struct srn_checked_request *request, enum ib_wc_status status,
			  const struct srn_error_info *errinfo)
{
	struct srn_evidence evidence = about_request(SRN_FOUND_FAILED_REQUEST, request,
						     request->count ? request->ranges : NULL);
	/* These are the doing of a fault rule, the network or the peer. */
	bool blameless = errinfo->reason == SRN_REASON_INJECTED ||
			 errinfo->reason == SRN_REASON_RETRY_EXCEEDED ||
			 errinfo->reason == SRN_REASON_RESPONSE_INVALID;

	spin_lock(&srn_session_of(request->qp)->lock);
	if (!request->explained && !blameless)
		srn_finding_add(&evidence, "%s: %s", ib_wc_status_msg(status), errinfo->text);
	request->explained = true;
	spin_unlock(&srn_session_of(request->qp)->lock);
}

void srn_sanitize_completion(struct srn_checked_request *request, enum ib_wc_status status)
{
	struct srn_checked_qp *qp = request->qp;

	if (status != IB_WC_SUCCESS)
		qp->unsignaled = 0;
	if ((request->signaled || status != IB_WC_SUCCESS) &&
	    (s32)(request->posted_bytes - qp->freed_bytes) > 0)
		qp->freed_bytes = request->posted_bytes;
}

void srn_sanitize_forget(struct srn_checked_request *request)
{
	spin_lock(&srn_session_of(request->qp)->lock);
	set_in_flight(request, false);
	list_del(&request->link);
	spin_unlock(&srn_session_of(request->qp)->lock);
	srn_stack_put(request->stack);
	kfree(request);
}

void srn_sanitize_reset(struct srn_checked_qp *qp)
{
	qp->unsignaled = 0;
	qp->freed_bytes = qp->posted_bytes;
	memset(qp->recent, 0, sizeof(qp->recent));
}

void srn_sanitize_ring_overrun(struct srn_checked_qp *qp)
{
	spin_lock(&srn_session_of(qp)->lock);
	report_ring_overrun(qp, NULL);
	spin_unlock(&srn_session_of(qp)->lock);
}

void srn_sanitize_cq_overrun(struct srn_checked_qp *qp, const struct srn_checked_request *request,
			     u32 cqn, u32 capacity)
{
	struct srn_evidence evidence = {
		SRN_FOUND_CQ_OVERRUN, qp->origin.checker, request, qp->view.qpn, "RECV",
		.stacks = { { "The QP was created", qp->origin.stack } },
	};

	spin_lock(&srn_session_of(qp)->lock);
	srn_finding_add(&evidence, "cq %#x, of %u entries, had no room for its completion", cqn,
			capacity);
	spin_unlock(&srn_session_of(qp)->lock);
}
