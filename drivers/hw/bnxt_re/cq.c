// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The CQ's ring, and how a QP's failure is reported through it.
 *
 * The provider itself flushes the work queues that are on a CQ's flush list. An
 * error CQE puts its own work queue on that list. A terminal CQE or an error
 * event puts both work queues of the QP there. A further completion for a queue
 * that may be on the flush list would corrupt the provider's indices.
 */
#include "bnxt.h"
#include "cqe.h"

struct bnxt_cq {
	struct srn_cq_ring ring;
	struct srn_buffer buffer;
	u32 entries;
	u32 produced;		/* the CQEs written to @buffer */
	u32 consumer;		/* the index in the last doorbell */
	bool cut_off;		/* doorbells still refer to the ring before a resize */
	bool abandoned;		/* the provider has left @buffer for an unpinned ring */
	u64 unpinned;		/* the user address of the unpinned ring */
};

static struct bnxt_cq *to_bnxt_cq(struct srn_cq_ring *ring)
{
	return container_of(ring, struct bnxt_cq, ring);
}

static u32 used(const struct bnxt_cq *cq)
{
	return (cq->produced - cq->consumer) & (cq->entries - 1);
}

static void publish(struct bnxt_cq *cq, const struct bnxt_cqe *cqe)
{
	u32 index = cq->produced++;
	struct bnxt_cqe *slot = srn_buffer_at(&cq->buffer,
					      (index & (cq->entries - 1)) * sizeof(*cqe));

	memcpy(slot, cqe, offsetof(struct bnxt_cqe, type));
	slot->status = cqe->status;
	slot->flags = cqe->flags;
	slot->tag = cqe->tag;
	/*
	 * The application polls this byte, so the payload and the rest of the
	 * CQE must be visible first.
	 */
	smp_store_release(&slot->type,
			  cqe->type | (index & cq->entries ? 0 : BNXT_CQE_PHASE));
}

/* One entry stays free for the cut-off CQE, which ends the old ring in a resize. */
static int publish_all(struct bnxt_cq *cq, const struct bnxt_cqe *cqes, int count)
{
	int n;

	if (used(cq) + count >= cq->entries)
		return -ENOSPC;
	for (n = 0; n < count; n++)
		publish(cq, &cqes[n]);
	return count;
}

/*
 * Builds a CQE that completes all sends before number @end, and returns the
 * number of CQEs built. A CQE that repeated the previous index would make the
 * provider complete a whole lap of the send ring.
 */
static int complete_sends(struct bnxt_qp *qp, u32 end, struct bnxt_cqe *cqe)
{
	if (qp->reported.sends_ended || qp->reported.completed == end)
		return 0;
	qp->reported.completed = end;
	srn_bnxt_build_send(cqe, qp->handle, end & (qp->send.entries - 1),
			    IB_WC_SUCCESS);
	return 1;
}

static int describe_send(struct bnxt_qp *qp, const struct srn_completion *wc,
			 struct bnxt_cqe *cqes)
{
	struct bnxt_progress *reported = &qp->reported;
	int count;

	if (wc->status == IB_WC_SUCCESS)
		return complete_sends(qp, wc->cookie + 1, cqes);

	/*
	 * The provider applies an error CQE to its oldest outstanding request,
	 * so the earlier sends must be completed first.
	 */
	count = complete_sends(qp, wc->cookie, cqes);
	reported->sends_ended = true;
	/* A terminal CQE crashes the provider up to rdma-core 56 if the QP has an SRQ. */
	if (reported->send.on_flush_list || (wc->status == IB_WC_WR_FLUSH_ERR && !qp->has_srq)) {
		reported->send.flush_pending = true;
		return count;
	}
	reported->send.on_flush_list = true;
	srn_bnxt_build_send(&cqes[count], qp->handle, 0, wc->status);
	return count + 1;
}

/*
 * Where possible, the first flushed receive gets an error CQE, so that the
 * receive CQ needs no terminal CQE. With a terminal CQE in each of a QP's CQs,
 * two polling threads of rdma-core 64 can deadlock.
 */
static int describe_recv(struct bnxt_qp *qp, const struct srn_completion *wc,
			 struct bnxt_cqe *cqe)
{
	struct bnxt_progress *reported = &qp->reported;

	if (wc->status != IB_WC_SUCCESS && !qp->has_srq) {
		if (reported->recv.on_flush_list || reported->terminated) {
			reported->recv.flush_pending = true;
			return 0;
		}
		reported->recv.on_flush_list = true;
	}
	srn_bnxt_build_recv(cqe, qp->handle, qp->datagram, wc);
	return 1;
}

static int bnxt_cq_write(struct srn_cq_ring *ring,
			 const struct srn_completion *wc, struct srn_wq *wq,
			 struct srn_srq_ring *srq)
{
	struct bnxt_qp *qp = to_bnxt_qp(wq);
	struct bnxt_cqe cqes[2];

	return publish_all(to_bnxt_cq(ring), cqes,
			   wc->receive ? describe_recv(qp, wc, cqes) :
					 describe_send(qp, wc, cqes));
}

static int bnxt_cq_terminate(struct srn_cq_ring *ring, struct srn_wq *wq,
			     bool receive)
{
	struct bnxt_qp *qp = to_bnxt_qp(wq);
	struct bnxt_failure *side = receive ? &qp->reported.recv : &qp->reported.send;
	struct bnxt_cqe cqes[2];
	int count = 0;

	if (!receive) {
		/*
		 * Without this CQE, the provider would flush unsignalled sends
		 * that succeeded.
		 */
		count = complete_sends(qp, qp->send.taken, cqes);
		qp->reported.sends_ended = true;
	}
	/*
	 * If the queue is on the flush list already, the terminal CQE has the
	 * handle 0. The provider skips that CQE, which serves only to raise the
	 * CQ's event.
	 */
	if (side->flush_pending && (!side->on_flush_list || qp->reported.terminated))
		srn_bnxt_build_marker(&cqes[count++], BNXT_CQE_TERMINAL,
				      side->on_flush_list ? 0 : qp->handle);
	side->on_flush_list |= side->flush_pending;
	side->flush_pending = false;
	qp->reported.terminated |= receive;
	return publish_all(to_bnxt_cq(ring), cqes, count);
}

static void bnxt_cq_doorbell(struct srn_cq_ring *ring, u64 value)
{
	struct bnxt_cq *cq = to_bnxt_cq(ring);

	if (FIELD_GET(BNXT_DOORBELL_TYPE, value) == BNXT_RING_CUT_OFF_SEEN)
		cq->cut_off = false;
	else if (!cq->cut_off)
		cq->consumer = FIELD_GET(BNXT_DOORBELL_INDEX, value);
}

/* An arming doorbell is also one of the few times that the provider reports its index. */
static u32 bnxt_cq_unpolled(struct srn_cq_ring *ring, u32 index)
{
	bnxt_cq_doorbell(ring, index);
	return used(to_bnxt_cq(ring));
}

static void bnxt_cq_destroy(struct srn_cq_ring *ring)
{
	srn_buffer_release(&to_bnxt_cq(ring)->buffer);
	kfree(to_bnxt_cq(ring));
}

/*
 * From rdma-core 51 on, the provider frees the ring in use when a resize fails.
 * From 54 on, the provider gives up cleanly if no cut-off CQE arrives. Releases
 * 50 to 53 may wait for that CQE forever, and no command tells them apart.
 */
static const enum srn_resize_refusal refusals[] = {
	[BNXT_UP_TO_49] = SRN_REFUSAL_FAILS,
	[BNXT_50_TO_53] = SRN_REFUSAL_BREAKS_CQ,
	[BNXT_FROM_54] = SRN_REFUSAL_TIMES_OUT,
};

static struct srn_cq_ring *alloc_cq(struct srn_call *call, u32 wanted,
				    const struct srn_cq_ops *ops)
{
	enum bnxt_release release = to_bnxt_context(call->context)->release;
	struct bnxt_cq *cq = kzalloc(sizeof(*cq), GFP_KERNEL_ACCOUNT);
	struct bnxt_queue_request request;
	int err;

	if (!cq)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	cq->ring.ops = ops;
	cq->ring.refusal = refusals[release];
	cq->entries = roundup_pow_of_two(wanted + 1);
	cq->ring.capacity = cq->entries - 1;
	/*
	 * From rdma-core 51 on, the provider doubles the size of a small CQ,
	 * and reports its consumer index only twice a lap, so only half of the
	 * ring is usable. Releases 51 to 53 cannot be told from 50, which needs
	 * the whole ring.
	 */
	if (release == BNXT_FROM_54 && wanted <= call->caps->max_cqe / 2)
		cq->ring.capacity = cq->entries / 2;

	err = srn_call_request(call, &request, sizeof(request)) ?:
	      srn_buffer_pin(&cq->buffer, call, "ring", request.ring,
			     cq->entries * sizeof(struct bnxt_cqe),
			     sizeof(struct bnxt_cqe));
	if (err) {
		kfree(cq);
		return ERR_PTR(err);
	}
	return &cq->ring;
}

static struct srn_cq_ring *bnxt_cq_prepare_resize(struct srn_cq_ring *ring,
						  struct srn_call *call,
						  u32 entries)
{
	if (to_bnxt_cq(ring)->abandoned)
		return ERR_PTR(srn_set_error(&call->errinfo, -EIO, SRN_REASON_VERB_INVALID,
					     "an earlier resize has left it with no ring"));
	return alloc_cq(call, entries, ring->ops);
}

/* The provider saves the CQEs before the cut-off CQE, so the new ring can have any size. */
static int bnxt_cq_resize(struct srn_cq_ring *ring, struct srn_cq_ring *other,
			  struct srn_error_info *errinfo)
{
	struct bnxt_cq *cq = to_bnxt_cq(ring), *spare = to_bnxt_cq(other);
	struct bnxt_cqe cqe;

	srn_bnxt_build_marker(&cqe, BNXT_CQE_CUT_OFF, 0);
	publish(cq, &cqe);
	swap(*cq, *spare);
	cq->cut_off = true;
	return 0;
}

/*
 * The provider moves to its new ring at the cut-off CQE. The new ring is not
 * pinned and gets no completions, only the cut-off CQE of a further resize.
 */
static void bnxt_cq_abandon(struct srn_cq_ring *ring, struct srn_call *call)
{
	struct bnxt_cq *cq = to_bnxt_cq(ring);
	struct bnxt_queue_request request;
	struct bnxt_cqe cqe;

	if (srn_call_request(call, &request, sizeof(request)))
		return;
	srn_bnxt_build_marker(&cqe, BNXT_CQE_CUT_OFF, 0);
	if (cq->abandoned) {
		cqe.type |= BNXT_CQE_PHASE;
		if (copy_to_user(u64_to_user_ptr(cq->unpinned), &cqe, sizeof(cqe)))
			return;
	} else {
		publish(cq, &cqe);
	}
	cq->abandoned = true;
	cq->unpinned = request.ring;
}

static const struct srn_cq_ops bnxt_cq_ops = {
	.write = bnxt_cq_write,
	.terminate = bnxt_cq_terminate,
	.doorbell = bnxt_cq_doorbell,
	.unpolled = bnxt_cq_unpolled,
	.prepare_resize = bnxt_cq_prepare_resize,
	.resize = bnxt_cq_resize,
	.abandon = bnxt_cq_abandon,
	.destroy = bnxt_cq_destroy,
};

struct srn_cq_ring *srn_bnxt_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr)
{
	struct bnxt_create_cq_reply reply = { .cqn = cqn, .phase = BNXT_CQE_PHASE };
	int err = srn_call_reply(call, &reply, sizeof(reply));

	return err ? ERR_PTR(err) : alloc_cq(call, attr->cqe, &bnxt_cq_ops);
}
