/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Address handles. */
#ifndef SRN_QUEUE_AH_H
#define SRN_QUEUE_AH_H

#include "memory/key.h"

/* An application's AH. A kernel consumer's work request carries a copy of the address instead. */
struct srn_ah {
	struct srn_ref *ref;
	struct srn_pd *pd;
	struct srn_address address;
};

/* The QP numbers pick the UDP port when the attributes have no flow label. */
void srn_address_from_attr(struct srn_address *address,
			   const struct rdma_ah_attr *attr, u32 qpn,
			   u32 peer_qpn);

/* Copies the address of the AH @number. Returns -ENOENT unless that AH is in the PD of @ctx. */
int srn_ah_resolve(const struct srn_access_context *ctx, u32 number,
		   struct srn_address *address, struct srn_error_info *errinfo);

struct srn_ah *srn_ah_create(struct srn_call *call, struct srn_pd *pd,
			     const struct srn_address *address);
void srn_ah_destroy(struct srn_ah *ah);

#endif
