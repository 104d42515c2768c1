/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the mana back end share. */
#ifndef SRN_MANA_MANA_H
#define SRN_MANA_MANA_H

#include <linux/bitfield.h>
#include <softrnic/backend.h>

#include "abi.h"
#include "wqe.h"

/*
 * The card numbers its send queues and its receive queues separately. A QP's
 * send ring and receive ring both have the QPN as their number. The QP's other
 * two rings have the QPN with this tag.
 */
#define MANA_QUEUE_TAG		1
#define MANA_TAG_BITS		2
#define MANA_QPN_MASK		GENMASK(23, MANA_TAG_BITS)

/*
 * The fields of a doorbell. In the value that is passed to srn_ring_qp(), the
 * queue field holds an enum mana_ring_kind in place of the queue's number.
 */
#define MANA_DOORBELL_QUEUE	GENMASK_ULL(23, 0)
#define MANA_DOORBELL_POSITION	GENMASK_ULL(63, 32)

/* The WQEs in a ring lie end to end. Positions count bytes, and are free-running. */
struct mana_ring {
	struct srn_buffer buffer;
	u32 size;
	u32 producer;		/* the position in the last doorbell */
};

/*
 * The low bits of a send's cookie hold its last PSN. These fields hold the PSN
 * before the send's first, and whether the previous send was unsignalled.
 */
#define MANA_COOKIE_PSN_BEFORE		GENMASK_ULL(47, 24)
#define MANA_COOKIE_AFTER_UNSIGNALED	BIT_ULL(48)

struct mana_context {
	bool lists_work;	/* the provider has posted an SG list with different entries */
};

struct mana_qp {
	struct srn_wq wq;
	struct mana_ring rings[MANA_RINGS];
	struct mana_context *context;
	u32 qpn;
	u32 max_send_sge;
	u32 max_recv_sge;
	bool error_cqes;

	/* A move to RESET zeroes this state. */
	struct mana_progress {
		/*
		 * The state after the last send that was popped, and after the
		 * last that was peeked.
		 */
		struct mana_position {
			u32 sends;
			u32 reads;
			u32 last_psn;
			bool unsignaled;
		} popped, peeked;
		u32 receives;
		u32 send_count;
		u32 recv_count;
		bool refused_recv;
		bool send_failed;
		bool recv_failed;
	} progress;
};

static inline struct mana_qp *to_mana_qp(struct srn_wq *wq)
{
	return container_of(wq, struct mana_qp, wq);
}

/* context.c */
int srn_mana_mmap(struct srn_call *call, struct vm_area_struct *vma);
int srn_mana_doorbell(struct srn_context *context, const struct srn_store *store,
		      struct srn_error_info *errinfo);

/* firmware.c */
int srn_mana_negotiate(struct srn_firmware *firmware, struct srn_error_info *errinfo);

/* cq.c and qp.c */
struct srn_cq_ring *srn_mana_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr);
struct srn_wq *srn_mana_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr);

/* counters.c */
extern const struct srn_named_counter srn_mana_counters[];

#endif
