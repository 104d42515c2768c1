/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Protection domains and XRC domains. */
#ifndef SRN_VERBS_PD_H
#define SRN_VERBS_PD_H

#include "adapter.h"

struct srn_pd {
	struct ib_pd ibpd;
	struct srn_handle *handle;
	/* Never reused, so work in flight may remember it and hold nothing. */
	u64 domain;
	atomic_t odp_regions;
};

/* The RDMA core does the sharing; packets only compare its address. */
struct srn_xrcd {
	struct ib_xrcd ibxrcd;
};

static inline struct srn_pd *to_srn_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct srn_pd, ibpd);
}

static inline u64 srn_domain_of(struct ib_pd *ibpd)
{
	return to_srn_pd(ibpd)->domain;
}

int srn_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int srn_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int srn_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
int srn_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);

#endif
