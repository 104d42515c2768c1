// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The doorbell page. Each register takes one little-endian 64-bit store. */
#include "mana.h"

#define MANA_RING_SEND		0x000
#define MANA_RING_RECV		0x400
#define MANA_RING_WANTED_PSN	0x408
#define MANA_RING_CQ		0x800
#define MANA_CQ_ARM		BIT_ULL(63)

int srn_mana_mmap(struct srn_call *call, struct vm_area_struct *vma)
{
	return vma->vm_pgoff ? srn_map_nothing(call, vma) :
			       srn_map_doorbell(call, vma);
}

int srn_mana_doorbell(struct srn_context *context, const struct srn_store *store,
		      struct srn_error_info *errinfo)
{
	u64 value = srn_store_le64(store), position = value & MANA_DOORBELL_POSITION;
	u32 number = FIELD_GET(MANA_DOORBELL_QUEUE, value);

	if (store->width != sizeof(value))
		return srn_ring_nothing(errinfo);

	switch (store->offset) {
	case MANA_RING_SEND:
		return srn_ring_qp(context, number, position | MANA_SENDS, errinfo);
	case MANA_RING_RECV:
		position |= number & MANA_QUEUE_TAG ? MANA_READS : MANA_RECEIVES;
		return srn_ring_qp(context, number & ~MANA_QUEUE_TAG, position, errinfo);
	case MANA_RING_WANTED_PSN:
		/*
		 * The PSN is not needed: every signalled send gets a CQE, which
		 * all providers accept.
		 */
		return 0;
	case MANA_RING_CQ:
		if (!(value & MANA_CQ_ARM))
			return 0;
		return srn_ring_arm(context, number, false, position >> 32, errinfo);
	default:
		return srn_ring_nothing(errinfo);
	}
}
