/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The completion queue entry. All of it is little-endian. */
#ifndef SRN_MANA_CQE_H
#define SRN_MANA_CQE_H

#include <softrnic/work.h>

#define MANA_CQE_QUEUE		0xffffff
#define MANA_CQE_IS_SEND_QUEUE	BIT(24)
#define MANA_CQE_OWNER_SHIFT	29
#define MANA_CQE_LAPS		8

struct mana_cqe {
	__le32 type;		/* below an error's code */
	__le32 length;
	__le32 psn;
	__le32 immediate;
	__le32 position;	/* of a receive's WQE */
	u8 reserved[40];
	__le32 queue;
};

static_assert(offsetof(struct mana_cqe, queue) == 60);

/* These fill in everything but the owner. Each takes the queue's number. */
void srn_mana_build_recv(struct mana_cqe *cqe, u32 queue,
			 const struct srn_completion *wc);
/* Retires every send whose last packet is @psn or an earlier one. */
void srn_mana_build_progress(struct mana_cqe *cqe, u32 queue, u32 psn);
/* Some libraries take @psn for progress too. */
void srn_mana_build_error(struct mana_cqe *cqe, u32 queue, u32 psn,
			  const struct srn_completion *wc);

#endif
