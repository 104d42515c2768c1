/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the mana back end share. */
#ifndef SRN_MANA_MANA_H
#define SRN_MANA_MANA_H

#include <linux/bitfield.h>
#include <softrnic/backend.h>

#include "abi.h"
#include "wqe.h"

/*
 * Send and receive queues are numbered apart. A QP's number is that of its
 * sends and of its receives, and the other two rings have it with this tag.
 */
#define MANA_QUEUE_TAG		1
#define MANA_TAG_BITS		2
#define MANA_QPN_MASK		GENMASK(23, MANA_TAG_BITS)

/* A doorbell's value. srn_ring_qp() gets the ring's kind for the number. */
#define MANA_DOORBELL_QUEUE	GENMASK_ULL(23, 0)
#define MANA_DOORBELL_POSITION	GENMASK_ULL(63, 32)

/* WQEs lie end to end. Positions count bytes, and run freely. */
struct mana_ring {
	struct srn_buffer buffer;
	u32 size;
	u32 producer;		/* as last rung */
};

/* A send's cookie, beside its last PSN. */
#define MANA_COOKIE_PSN_BEFORE		GENMASK_ULL(47, 24)
#define MANA_COOKIE_AFTER_SILENT	BIT_ULL(48)

struct mana_qp {
	struct srn_wq wq;
	struct mana_ring rings[MANA_RINGS];
	u32 qpn;
	u32 max_sge;
	bool error_cqes;

	/* Zeroed in RESET. */
	struct mana_progress {
		/* Up to the last send that was popped, and that was peeked. */
		struct mana_position {
			u32 sends;
			u32 reads;
			u32 last_psn;
			bool silent;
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

#endif
