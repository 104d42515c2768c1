/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A backlog entry: a burst with its own copy of the payload, kept for later delivery. */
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
	u16 vlan_id;		/* set only for a datagram */
	u8 data[] __aligned(8);
};

static inline u32 srn_backlog_size(const struct srn_burst *burst)
{
	return sizeof(struct srn_backlog_entry) + burst->length;
}

/*
 * Returns a copy of @burst, which the caller frees with kfree(). Fails with
 * -ENODATA if the source aborted the payload, or with -ENOMEM and @errinfo.
 */
struct srn_backlog_entry *srn_backlog_copy(const struct srn_burst *burst, gfp_t gfp,
					   struct srn_error_info *errinfo);
/* Returns the entry's burst, with the payload rewound to its first byte. */
struct srn_burst srn_backlog_burst(struct srn_backlog_entry *entry);
/* Returns whether @entry is a REQ or a SIDR_REQ of the connection manager. */
bool srn_is_connection_request(const struct srn_backlog_entry *entry);

#endif
