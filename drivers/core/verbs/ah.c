// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "verbs/ah.h"
#include "verbs/context.h"

/* The RDMA core has checked the port, the GRH and the source GID. */
void srn_address_from_attr(struct srn_address *address,
			   const struct rdma_ah_attr *attr, u32 qpn,
			   u32 peer_qpn)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	address->dgid = grh->dgid;
	address->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	address->udp_source_port = rdma_get_udp_sport(address->flow_label, qpn,
						      peer_qpn);
	address->gid_index = grh->sgid_attr->index;
	address->hop_limit = grh->hop_limit;
	address->traffic_class = grh->traffic_class;
	memcpy(address->dmac, attr->roce.dmac, ETH_ALEN);
}

int srn_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *attr,
		  struct ib_udata *udata)
{
	const struct srn_backend *backend = to_srn_adapter(ibah->device)->backend;
	struct srn_ah *ah = to_srn_ah(ibah);
	struct srn_call call;

	srn_address_from_attr(&ah->address, attr->ah_attr, 0, 0);
	if (!udata)
		return 0;

	srn_call_begin(&call, ibah->device, udata);
	return srn_call_end(ibah->device, "create_ah", &call,
			    backend->ops.create_ah(&call, &ah->address));
}

/* Requests carry a copy of the address, so nothing can still be using it. */
int srn_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}
