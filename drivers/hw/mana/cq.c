// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The CQ's ring. The provider never reports how far it has polled, so only the
 * provider can detect an overrun. The provider also flushes work requests by
 * itself: each work queue of a QP gets a single error CQE, and only when that
 * queue has a request for the CQE to apply to.
 */
#include "cqe.h"
#include "mana.h"

struct mana_cq {
	struct srn_cq_ring ring;
	struct srn_buffer buffer;
	u32 next;		/* starts at the capacity, like the provider's index */
};

static struct mana_cq *to_mana_cq(struct srn_cq_ring *ring)
{
	return container_of(ring, struct mana_cq, ring);
}

static struct mana_cqe *slot_at(struct mana_cq *cq, u32 index)
{
	return srn_buffer_at(&cq->buffer, (index & (cq->ring.capacity - 1)) *
			     sizeof(struct mana_cqe));
}

static int publish(struct mana_cq *cq, const struct mana_cqe *cqe)
{
	u32 index = cq->next++, lap = index >> ilog2(cq->ring.capacity);
	struct mana_cqe *slot = slot_at(cq, index);

	memcpy(slot, cqe, offsetof(struct mana_cqe, reserved));
	/*
	 * The application polls this word, so the payload and the rest of the
	 * CQE must be visible first.
	 */
	smp_store_release((__force u32 *)&slot->queue,
			  (__force u32)(cqe->queue | cpu_to_le32(lap << MANA_CQE_OWNER_SHIFT)));
	return 1;
}

static int write_progress(struct mana_cq *cq, struct mana_qp *qp, u32 psn)
{
	struct mana_cqe cqe;

	srn_mana_build_progress(&cqe, qp->qpn | MANA_QUEUE_TAG, psn);
	return publish(cq, &cqe);
}

static int write_error(struct mana_cq *cq, struct mana_qp *qp,
		       const struct srn_completion *wc)
{
	bool *reported = wc->receive ? &qp->progress.recv_failed :
				       &qp->progress.send_failed;
	u32 psn = FIELD_GET(MANA_COOKIE_PSN_BEFORE, wc->cookie);
	struct mana_cqe cqe;
	int count = 0;

	/*
	 * From rdma-core 62 on, a second error CQE for a queue would corrupt a
	 * list in the provider.
	 */
	if (!qp->error_cqes || *reported)
		return 0;
	*reported = true;
	if (wc->receive) {
		srn_mana_build_error(&cqe, qp->qpn | MANA_QUEUE_TAG, wc->acked_psn, wc);
	} else {
		/*
		 * The provider applies an error CQE to its oldest outstanding
		 * request, so earlier unsignalled sends must be completed first.
		 */
		if (wc->cookie & MANA_COOKIE_AFTER_UNSIGNALED)
			count = write_progress(cq, qp, psn);
		srn_mana_build_error(&cqe, qp->qpn, psn, wc);
	}
	return count + publish(cq, &cqe);
}

static int mana_cq_write(struct srn_cq_ring *ring,
			 const struct srn_completion *wc, struct srn_wq *wq,
			 struct srn_srq_ring *srq)
{
	struct mana_cq *cq = to_mana_cq(ring);
	struct mana_qp *qp = to_mana_qp(wq);
	struct mana_cqe cqe;

	if (wc->status != IB_WC_SUCCESS)
		return write_error(cq, qp, wc);
	if (!wc->receive)
		return write_progress(cq, qp, wc->cookie & MANA_PSN_MASK);
	srn_mana_build_recv(&cqe, qp->qpn, wc);
	return publish(cq, &cqe);
}

/*
 * The provider leaves a reset QP's CQEs in the ring, and would apply them to
 * the requests that follow the reset. Clearing the queue number makes the
 * provider skip such a CQE, because no queue has the number 0.
 */
static void mana_cq_forget(struct srn_cq_ring *ring, struct srn_wq *wq)
{
	u32 index;

	for (index = 0; index < ring->capacity; index++) {
		__le32 *word = &slot_at(to_mana_cq(ring), index)->queue;
		__le32 old = READ_ONCE(*word);

		/* A CQE of another QP may be overwriting the slot at this moment. */
		if ((le32_to_cpu(old) & MANA_QPN_MASK) == to_mana_qp(wq)->qpn)
			cmpxchg((__force u32 *)word, (__force u32)old,
				(__force u32)(old & ~cpu_to_le32(MANA_CQE_QUEUE)));
		if (!(index % SZ_4K))
			cond_resched();
	}
}

/* Arming again without polling gives an index that is ahead of the ring. */
static u32 mana_cq_unpolled(struct srn_cq_ring *ring, u32 index)
{
	u32 behind = (to_mana_cq(ring)->next - index) &
		     (MANA_CQE_LAPS * ring->capacity - 1);

	return behind > ring->capacity ? 0 : behind;
}

static void mana_cq_destroy(struct srn_cq_ring *ring)
{
	srn_buffer_release(&to_mana_cq(ring)->buffer);
	kfree(to_mana_cq(ring));
}

static const struct srn_cq_ops mana_cq_ops = {
	.write = mana_cq_write,
	.forget = mana_cq_forget,
	.unpolled = mana_cq_unpolled,
	.destroy = mana_cq_destroy,
};

static int pin_cq_ring(struct mana_cq *cq, struct srn_call *call, u32 entries)
{
	struct mana_create_cq_request request;
	int err = srn_call_request(call, &request, sizeof(request));

	if (err)
		return err;
	/*
	 * Providers before rdma-core 53 create only CQs for raw packets, and
	 * pass no buffer for a reply. Later providers round up the size of an
	 * RDMA CQ, but may omit MANA_RDMA_CQ.
	 */
	if (!call->udata->outlen ||
	    (!(request.flags & MANA_RDMA_CQ) && !is_power_of_2(entries)))
		return srn_set_error(&call->errinfo, -EOPNOTSUPP,
				     SRN_REASON_VERB_UNSUPPORTED,
				     "CQs for raw packets are not offered; RDMA needs rdma-core 53");
	return srn_check_ring(call, "CQ", entries, call->caps->max_cqe) ?:
	       srn_buffer_pin(&cq->buffer, call, "ring", request.ring,
			      entries * sizeof(struct mana_cqe),
			      sizeof(struct mana_cqe));
}

struct srn_cq_ring *srn_mana_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr)
{
	struct mana_cq *cq = kzalloc(sizeof(*cq), GFP_KERNEL_ACCOUNT);
	struct mana_create_cq_reply reply = { .cqn = cqn };
	int err;

	if (!cq)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	cq->ring.ops = &mana_cq_ops;
	cq->ring.capacity = attr->cqe;
	cq->next = attr->cqe;
	err = pin_cq_ring(cq, call, attr->cqe) ?:
	      srn_call_reply(call, &reply, sizeof(reply));
	if (err) {
		mana_cq_destroy(&cq->ring);
		return ERR_PTR(err);
	}
	return &cq->ring;
}
