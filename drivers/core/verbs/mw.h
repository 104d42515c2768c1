/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory windows. */
#ifndef SRN_VERBS_MW_H
#define SRN_VERBS_MW_H

#include "verbs/key.h"

struct srn_mw {
	struct ib_mw ibmw;
	struct srn_key key;
};

int srn_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata);
int srn_dealloc_mw(struct ib_mw *ibmw);

/* Carries out a bind request. */
int srn_mw_bind(const struct srn_accessor *who, const struct srn_send *send,
		struct srn_cause *cause);

/* The rights that a region needs, under a window that has @access. */
static inline u32 srn_mw_region_rights(u32 access)
{
	if (access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		return IB_ACCESS_MW_BIND | IB_ACCESS_LOCAL_WRITE;
	return IB_ACCESS_MW_BIND;
}

#endif
