/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A run that outlives the call that brought it, with a copy of its payload. */
#ifndef SRN_NET_BACKLOG_H
#define SRN_NET_BACKLOG_H

#include <linux/list.h>
#include <softrnic/reasons.h>

#include "proto/burst.h"

struct srn_backlog_entry {
	struct list_head link;
	struct srn_burst burst;
	struct srn_payload payload;
	u32 position;
	u16 vlan_id;		/* of a datagram */
	u8 data[] __aligned(8);
};

static inline u32 srn_backlog_size(const struct srn_burst *burst)
{
	return sizeof(struct srn_backlog_entry) + burst->length;
}

/*
 * Returns a copy for kfree(). Fails with -ENODATA if the sender withdrew the
 * payload, and otherwise with a @errinfo.
 */
struct srn_backlog_entry *srn_backlog_copy(const struct srn_burst *burst, gfp_t gfp, struct srn_error_info *errinfo);
/* Gives the run with all of its payload still to be read. */
struct srn_burst srn_backlog_burst(struct srn_backlog_entry *entry);

#endif
