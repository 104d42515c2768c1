/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Who is working on one side of a QP. */
#ifndef SRN_ROCE_RUNNER_H
#define SRN_ROCE_RUNNER_H

#include <linux/types.h>

/* In a stream of small WRITEs, one in this many asks for an ACK. */
#define SRN_ACK_INTERVAL 16

/* Packets for one peer that are to share an skb. */
struct srn_batch {
	struct sk_buff *skb;	/* NULL if there are none */
	const struct srn_gid *from;
	u32 stride;		/* the size of each but the last */
	u16 packets;
	u16 room;		/* for this many more */
};

struct srn_runner {
	/* Guarded by the QP's lock. */
	bool running;
	bool flushed;		/* its last turn, in ERR, left nothing to do */
	/*
	 * The runner's own. It is sent before the turn ends, so bottom halves
	 * stay off, and its GID and netdev stay, for as long as it waits.
	 */
	struct srn_batch batch;
};

#endif
