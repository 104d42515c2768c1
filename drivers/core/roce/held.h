/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A run that outlives the call that brought it, with a copy of its payload. */
#ifndef SRN_ROCE_HELD_H
#define SRN_ROCE_HELD_H

#include <linux/list.h>

#include "adapter.h"
#include "roce/run.h"

struct srn_held {
	struct list_head link;
	struct srn_run run;
	struct srn_payload payload;
	u32 size;		/* as charged to the adapter */
	u32 position;
	u16 vlan_id;		/* of a datagram */
	u8 data[];
};

/* Gives -ENODATA if the sender withdrew the payload, or else a @cause. */
struct srn_held *srn_hold(struct srn_adapter *adapter, const struct srn_run *run,
			  struct srn_cause *cause);
/* Gives the run with all of its payload still to be read. */
struct srn_run srn_held_run(struct srn_held *held);
/* Takes it off its list too, if it is on one. */
void srn_held_free(struct srn_adapter *adapter, struct srn_held *held);

#endif
