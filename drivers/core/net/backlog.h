/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A run that outlives the call that brought it, with a copy of its payload. */
#ifndef SRN_NET_BACKLOG_H
#define SRN_NET_BACKLOG_H

#include <linux/list.h>
#include <softrnic/reasons.h>

#include "proto/burst.h"

struct srn_held {
	struct list_head link;
	struct srn_run run;
	struct srn_payload payload;
	u32 position;
	u16 vlan_id;		/* of a datagram */
	u8 data[] __aligned(8);
};

static inline u32 srn_held_size(const struct srn_run *run)
{
	return sizeof(struct srn_held) + run->length;
}

/*
 * Returns a copy for kfree(). Fails with -ENODATA if the sender withdrew the
 * payload, and otherwise with a @cause.
 */
struct srn_held *srn_hold(const struct srn_run *run, gfp_t gfp, struct srn_cause *cause);
/* Gives the run with all of its payload still to be read. */
struct srn_run srn_held_run(struct srn_held *held);

#endif
