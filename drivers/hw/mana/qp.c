// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The rings of a QP: its sends, its receives and the scatter lists of its READs. */
#include "mana.h"

/* The provider keeps rollback data for the card's firmware after the send ring. */
#define MANA_ROLLBACK_SIZE	16
#define MANA_MAX_RING		SZ_16M
/* Every READ searches the ring of scatter lists, so that ring must stay small. */
#define MANA_READ_RING		SZ_4K

/* A WQE can wrap at the end of the ring, but a unit cannot, so the copy goes unit by unit. */
static void copy_units(const struct mana_ring *ring, u32 position, void *wqe,
		       u32 from, u32 end)
{
	for (; from < end; from += MANA_UNIT)
		memcpy(wqe + from,
		       srn_buffer_at(&ring->buffer, (position + from) & (ring->size - 1)),
		       MANA_UNIT);
}

/*
 * Copies up to @room bytes of the WQE at @position. Returns the WQE's size,
 * -EAGAIN if no WQE is posted there, or -EINVAL if a doorbell's position is
 * invalid.
 */
static int copy_wqe(const struct mana_ring *ring, u32 position, void *wqe, u32 room,
		    u32 (*size_of)(const struct mana_header *header),
		    struct srn_error_info *errinfo)
{
	u32 posted = smp_load_acquire(&ring->producer) - position; /* pairs with the doorbell */
	u32 size;

	if (!posted)
		return -EAGAIN;
	copy_units(ring, position, wqe, 0, MANA_UNIT);
	size = size_of(wqe);
	if (posted > ring->size || size > posted)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_QUEUE_CORRUPT,
				     "a doorbell gave %u bytes in a ring of %u, for a WQE of %u",
				     posted, ring->size, size);
	copy_units(ring, position, wqe, MANA_UNIT, min(size, room));
	return size;
}

/*
 * Finds the scatter list of the READ that starts at @psn, and moves *@position
 * past that list. A READ that found the send ring full has left a stale list
 * behind, so the last list whose PSN is not ahead of @psn is the one to use.
 */
static bool find_scatter_list(const struct mana_ring *ring, u32 *position, u32 psn,
			      struct mana_recv_wqe *list)
{
	struct srn_error_info ignored;
	struct mana_recv_wqe next;
	u32 start = *position;
	bool found = false;
	int size;

	/* Doorbells can keep coming, so stop after one lap. */
	while (*position - start < ring->size &&
	       (size = copy_wqe(ring, *position, &next, sizeof(next),
				srn_mana_recv_size, &ignored)) > 0) {
		u32 behind = (psn - srn_mana_read_psn(&next)) & MANA_PSN_MASK;

		if (behind > MANA_PSN_MASK / 2)
			break;
		found = !behind;
		memcpy(list, &next, min_t(u32, size, sizeof(next)));
		*position += size;
	}
	return found;
}

/*
 * The provider assigns PSNs itself, and CQEs identify sends by those PSNs, so
 * the cookie records them.
 */
static void note_psns(struct mana_qp *qp, u32 first_psn, struct srn_send *send,
		      struct srn_error_info *errinfo)
{
	const struct mana_position *popped = &qp->progress.popped;
	u32 before = (first_psn - 1) & MANA_PSN_MASK;

	if (send->index && before != popped->last_psn &&
	    send->opcode != SRN_OP_MALFORMED) {
		send->opcode = SRN_OP_MALFORMED;
		srn_set_error(errinfo, 0, SRN_REASON_WQE_MALFORMED,
			      "it starts at psn %#x, and the one before ended at %#x; libmana 53 to 60 may build lists wrongly",
			      first_psn, popped->last_psn);
	}
	send->cookie = qp->progress.peeked.last_psn |
		       FIELD_PREP(MANA_COOKIE_PSN_BEFORE, before) |
		       (popped->unsignaled ? MANA_COOKIE_AFTER_UNSIGNALED : 0);
}

/*
 * Many releases of rdma-core 53 to 60 fill an SG list with copies of its first SGE,
 * which would move the wrong data. Such a list is refused, unless an earlier list
 * has shown that the provider has no such fault.
 */
static int check_list(struct mana_qp *qp, const struct srn_sge *sges, u32 count,
		      struct srn_error_info *errinfo)
{
	if (count < 2 || READ_ONCE(qp->context->lists_work))
		return 0;
	if (!memcmp(sges, sges + 1, (count - 1) * sizeof(*sges)))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
				     "its %u SGEs are all alike; libmana 53 to 60 may repeat a list's first SGE",
				     count);
	WRITE_ONCE(qp->context->lists_work, true);
	return 0;
}

static int mana_peek_send(struct srn_wq *wq, struct srn_parsed_wqe *parsed,
			  struct srn_error_info *errinfo)
{
	struct mana_qp *qp = to_mana_qp(wq);
	struct mana_position *peeked = &qp->progress.peeked;
	struct mana_recv_wqe *list = (void *)parsed->wqe;
	struct mana_send_wqe *wqe = (void *)(list + 1);
	int size;

	BUILD_BUG_ON(sizeof(*list) + sizeof(*wqe) > sizeof(parsed->wqe));
	*peeked = qp->progress.popped;
	size = copy_wqe(&qp->rings[MANA_SENDS], peeked->sends, wqe, sizeof(*wqe),
			srn_mana_send_size, errinfo);
	if (size < 0)
		return size;
	if (!srn_mana_is_read(wqe) ||
	    !find_scatter_list(&qp->rings[MANA_READS], &peeked->reads,
			       srn_mana_first_psn(wqe), list))
		list = NULL;

	peeked->sends += size;
	peeked->last_psn = srn_mana_read_send(wqe, list, qp->max_send_sge, parsed, errinfo);
	if (parsed->send.opcode != SRN_OP_MALFORMED &&
	    check_list(qp, parsed->sges, parsed->send.num_sge, errinfo))
		parsed->send.opcode = SRN_OP_MALFORMED;
	peeked->unsignaled = !(parsed->send.flags & SRN_SEND_SIGNALED);
	parsed->send.index = qp->progress.send_count;
	parsed->send.ring_bytes = size;
	note_psns(qp, srn_mana_first_psn(wqe), &parsed->send, errinfo);
	return 0;
}

static void mana_pop_send(struct srn_wq *wq)
{
	struct mana_progress *progress = &to_mana_qp(wq)->progress;

	progress->popped = progress->peeked;
	progress->send_count++;
}

/* The doorbell gives bytes, so this takes each of the remaining WQEs to be of the largest size. */
static int receives_left(const struct mana_qp *qp)
{
	const struct mana_ring *ring = &qp->rings[MANA_RECEIVES];
	struct mana_header largest = { .sges = qp->max_recv_sge };

	return min(READ_ONCE(ring->producer) - qp->progress.receives, ring->size) /
	       srn_mana_recv_size(&largest);
}

/* The provider does not check the number of SGEs. */
static int read_recv(struct mana_qp *qp, const struct mana_recv_wqe *wqe, struct srn_recv *recv,
		     struct srn_error_info *errinfo)
{
	if (wqe->header.sges > qp->max_recv_sge)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
				     "receive wqe %u has %u SGEs, and max_recv_sge is %u",
				     qp->progress.recv_count, wqe->header.sges, qp->max_recv_sge);
	srn_mana_read_recv(wqe, recv);
	return check_list(qp, recv->sges, recv->num_sge, errinfo);
}

static int mana_take_recv(struct srn_wq *wq, struct srn_recv *recv,
			  struct srn_error_info *errinfo)
{
	struct mana_qp *qp = to_mana_qp(wq);
	struct mana_progress *progress = &qp->progress;
	struct mana_recv_wqe wqe;
	int size;

	size = copy_wqe(&qp->rings[MANA_RECEIVES], progress->receives, &wqe,
			sizeof(wqe), srn_mana_recv_size, errinfo);
	if (size < 0)
		return size;
	/* The first attempt to take a bad receive fails the QP, and the second lets it flush. */
	if (read_recv(qp, &wqe, recv, errinfo)) {
		if (!progress->refused_recv) {
			progress->refused_recv = true;
			return -EINVAL;
		}
		recv->num_sge = 0;
	}
	/* The provider drops a CQE that does not repeat all bits of the WQE's position. */
	recv->cookie = progress->receives;
	recv->index = progress->recv_count++;
	progress->receives += size;
	return receives_left(qp);
}

static void mana_qp_doorbell(struct srn_wq *wq, u64 value)
{
	/* The provider wrote the WQEs first; copy_wqe() relies on that order. */
	smp_store_release(&to_mana_qp(wq)->rings[value & MANA_DOORBELL_QUEUE].producer,
			  FIELD_GET(MANA_DOORBELL_POSITION, value));
}

/* The card has only one event for a QP, and raises that event even after an error CQE. */
static u32 mana_qp_events(struct srn_wq *wq, u32 due)
{
	return due & SRN_EVENT_FAILED ? BIT(IB_EVENT_QP_FATAL) : 0;
}

static void mana_qp_reset(struct srn_wq *wq)
{
	struct mana_qp *qp = to_mana_qp(wq);
	int kind;

	for (kind = 0; kind < MANA_RINGS; kind++)
		qp->rings[kind].producer = 0;
	memset(&qp->progress, 0, sizeof(qp->progress));
}

static void mana_qp_destroy(struct srn_wq *wq)
{
	struct mana_qp *qp = to_mana_qp(wq);
	int kind;

	for (kind = MANA_RINGS; kind--;)
		srn_buffer_release(&qp->rings[kind].buffer);
	kfree(qp);
}

static const struct srn_wq_ops mana_wq_ops = {
	.peek_send = mana_peek_send,
	.pop_send = mana_pop_send,
	.take_recv = mana_take_recv,
	.doorbell = mana_qp_doorbell,
	.events = mana_qp_events,
	.reset = mana_qp_reset,
	.destroy = mana_qp_destroy,
};

static int pin_ring(struct mana_qp *qp, struct srn_call *call,
		    const struct mana_create_qp_request *request,
		    enum mana_ring_kind kind, const char *what, u32 limit)
{
	struct mana_ring *ring = &qp->rings[kind];

	ring->size = request->sizes[kind] - (kind == MANA_SENDS ? MANA_ROLLBACK_SIZE : 0);
	if (ring->size < SZ_4K || ring->size > limit || !is_power_of_2(ring->size))
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "the %s has %u bytes, not a power of two from 4096 to %u",
				     what, ring->size, limit);
	return srn_buffer_pin(&ring->buffer, call, what, request->rings[kind],
			      ring->size, MANA_UNIT);
}

struct srn_wq *srn_mana_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr)
{
	struct mana_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	struct mana_create_qp_request request;
	u32 reply[MANA_RINGS] = {
		[MANA_SENDS] = qpn,
		[MANA_RESPONSES] = qpn | MANA_QUEUE_TAG,
		[MANA_READS] = qpn | MANA_QUEUE_TAG,
		[MANA_RECEIVES] = qpn,
	};
	int err;

	if (!qp)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	qp->wq.ops = &mana_wq_ops;
	qp->qpn = qpn;
	qp->context = (struct mana_context *)call->context->private;
	qp->max_send_sge = max(attr->cap.max_send_sge, 1U);
	qp->max_recv_sge = max(attr->cap.max_recv_sge, 1U);
	qp->error_cqes = call->caps->features & SRN_FEATURE_ERROR_CQES;
	err = srn_call_request(call, &request, sizeof(request)) ?:
	      pin_ring(qp, call, &request, MANA_SENDS, "send ring", MANA_MAX_RING) ?:
	      pin_ring(qp, call, &request, MANA_READS, "READ ring", MANA_READ_RING) ?:
	      pin_ring(qp, call, &request, MANA_RECEIVES, "receive ring", MANA_MAX_RING) ?:
	      srn_call_reply(call, reply, sizeof(reply));
	if (err) {
		mana_qp_destroy(&qp->wq);
		return ERR_PTR(err);
	}
	qp->wq.send_ring_bytes = qp->rings[MANA_SENDS].size;
	/*
	 * The ring has room for receives even if none were asked for, and the
	 * provider ignores IBV_SEND_INLINE.
	 */
	attr->cap.max_recv_wr = max(attr->cap.max_recv_wr, 1U);
	attr->cap.max_recv_sge = qp->max_recv_sge;
	attr->cap.max_inline_data = 0;
	return &qp->wq;
}
