// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ring of WQEs, which send queues, receive queues and SRQs have in common. */
#include "bnxt.h"

/* No command carries a ring's depth. The provider and the back end round the same number up. */
int srn_bnxt_ring_pin(struct bnxt_ring *ring, struct srn_call *call,
		      const char *what, u64 address, u32 entries)
{
	ring->entries = roundup_pow_of_two(entries);
	return srn_buffer_pin(&ring->buffer, call, what, address,
			      ring->entries * sizeof(struct bnxt_wqe),
			      sizeof(struct bnxt_wqe));
}

void srn_bnxt_ring_doorbell(struct bnxt_ring *ring, u64 value)
{
	/* The provider wrote the WQEs first, and srn_bnxt_ring_peek() relies on that order. */
	smp_store_release(&ring->producer, FIELD_GET(BNXT_DOORBELL_INDEX, value));
}

static struct bnxt_wqe *oldest(const struct bnxt_ring *ring)
{
	return srn_buffer_at(&ring->buffer, (ring->taken & (ring->entries - 1)) *
			     sizeof(struct bnxt_wqe));
}

int srn_bnxt_ring_peek(const struct bnxt_ring *ring, struct bnxt_wqe *wqe,
		       struct srn_error_info *errinfo)
{
	u32 producer = smp_load_acquire(&ring->producer);	/* pairs with the doorbell */
	u32 posted = (producer - ring->taken) & (ring->entries - 1);

	if (producer && producer >= ring->entries)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_QUEUE_CORRUPT,
				     "a doorbell gave index %u in a ring of %u",
				     producer, ring->entries);
	if (!posted)
		return -EAGAIN;
	memcpy(wqe, oldest(ring), sizeof(*wqe));
	return posted;
}

/*
 * A consumed WQE is zeroed, because the provider leaves unused fields as they
 * are, such as the SGE of an empty receive, and ORs some other fields into
 * place.
 */
void srn_bnxt_ring_pop(struct bnxt_ring *ring)
{
	memset(oldest(ring), 0, sizeof(struct bnxt_wqe));
	ring->taken++;
}

/* Unread WQEs are zeroed too, so that their fields do not show through in later WQEs. */
void srn_bnxt_ring_reset(struct bnxt_ring *ring)
{
	u32 unread = (READ_ONCE(ring->producer) - ring->taken) & (ring->entries - 1);

	/*
	 * A QP that uses an SRQ has no receive ring, but a doorbell can still
	 * name that ring.
	 */
	while (ring->entries && unread--)
		srn_bnxt_ring_pop(ring);
	ring->producer = 0;
	ring->taken = 0;
}

int srn_bnxt_ring_take_recv(struct bnxt_ring *ring, struct srn_recv *recv,
			    struct srn_error_info *errinfo)
{
	struct bnxt_wqe wqe;
	int posted = srn_bnxt_ring_peek(ring, &wqe, errinfo);

	if (posted < 0)
		return posted;
	srn_bnxt_read_recv(&wqe, recv);
	recv->index = ring->taken;
	srn_bnxt_ring_pop(ring);
	return posted - 1;
}
