/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Device memory: a card's small on-board RAM, played by kernel pages. */
#ifndef SRN_VERBS_DM_H
#define SRN_VERBS_DM_H

#include "adapter.h"

struct ib_dm *srn_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
			   struct ib_dm_alloc_attr *attr,
			   struct uverbs_attr_bundle *attrs);
int srn_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs);
struct ib_mr *srn_reg_dm_mr(struct ib_pd *ibpd, struct ib_dm *ibdm,
			    struct ib_dm_mr_attr *attr,
			    struct uverbs_attr_bundle *attrs);

#endif
