/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Address handles. */
#ifndef SRN_VERBS_AH_H
#define SRN_VERBS_AH_H

#include <softrnic/work.h>

struct srn_ah {
	struct ib_ah ibah;
	struct srn_address address;
};

static inline struct srn_ah *to_srn_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct srn_ah, ibah);
}

/* The QP numbers pick the UDP port when the attributes have no flow label. */
void srn_address_from_attr(struct srn_address *address,
			   const struct rdma_ah_attr *attr, u32 qpn,
			   u32 peer_qpn);

int srn_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *attr,
		  struct ib_udata *udata);
int srn_destroy_ah(struct ib_ah *ibah, u32 flags);

#endif
