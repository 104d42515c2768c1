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
	__le32 type;		/* the CQE type, below the error code */
	__le32 length;
	__le32 psn;
	__le32 immediate;
	__le32 position;	/* of a receive's WQE */
	u8 reserved[40];
	__le32 queue;
};

static_assert(offsetof(struct mana_cqe, queue) == 60);

/* These functions fill in all but the owner bits. @queue is the number of the work queue. */
void srn_mana_build_recv(struct mana_cqe *cqe, u32 queue,
			 const struct srn_completion *wc);
/* A progress CQE completes every send whose last packet is at or before @psn. */
void srn_mana_build_progress(struct mana_cqe *cqe, u32 queue, u32 psn);
/* Some providers also complete the sends up to @psn when they poll an error CQE. */
void srn_mana_build_error(struct mana_cqe *cqe, u32 queue, u32 psn,
			  const struct srn_completion *wc);

#endif
