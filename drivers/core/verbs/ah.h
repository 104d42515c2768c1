/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Address handles. */
#ifndef SRN_VERBS_AH_H
#define SRN_VERBS_AH_H

#include "verbs/key.h"

struct srn_ah {
	struct ib_ah ibah;
	struct srn_address address;
	struct srn_handle *handle;	/* if requests name it by number */
};

static inline struct srn_ah *to_srn_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct srn_ah, ibah);
}

/* The QP numbers pick the UDP port when the attributes have no flow label. */
void srn_address_from_attr(struct srn_address *address,
			   const struct rdma_ah_attr *attr, u32 qpn,
			   u32 peer_qpn);

/* Copies the address of an AH in @who's PD. */
int srn_ah_resolve(const struct srn_accessor *who, u32 number,
		   struct srn_address *address, struct srn_cause *cause);

int srn_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *attr,
		  struct ib_udata *udata);
int srn_destroy_ah(struct ib_ah *ibah, u32 flags);

#endif
