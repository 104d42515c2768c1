// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "inject/rule.h"
#include "queue/ah.h"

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
	address->gid_index = grh->sgid_index;
	address->hop_limit = grh->hop_limit;
	address->traffic_class = grh->traffic_class;
	address->service_level = rdma_ah_get_sl(attr);
	memcpy(address->dmac, attr->roce.dmac, ETH_ALEN);
}

struct srn_ah *srn_ah_create(struct srn_call *call, struct srn_pd *pd,
			     const struct srn_address *address)
{
	int err = srn_inject_verb(call, SRN_ON_CREATE_AH, 0);
	struct srn_ref *ref;
	struct srn_ah *ah;

	if (err)
		return ERR_PTR(err);
	ref = srn_table_alloc(&pd->sdev->ahs, sizeof(*ah), call);
	if (IS_ERR(ref))
		return ERR_CAST(ref);

	ah = ref->object;
	*ah = (struct srn_ah) { ref, pd, *address };
	atomic_inc(&pd->users);
	srn_ref_publish(ref);
	return ah;
}

/* Requests in flight have their own copy of the address, so they do not hold the AH. */
void srn_ah_destroy(struct srn_ah *ah)
{
	struct srn_pd *pd = ah->pd;

	srn_ref_unpublish(ah->ref);
	srn_table_free(&pd->sdev->ahs, ah->ref);
	atomic_dec(&pd->users);
}

int srn_ah_resolve(const struct srn_access_context *ctx, u32 number,
		   struct srn_address *address, struct srn_error_info *errinfo)
{
	struct srn_ah *ah = srn_table_get(&ctx->sdev->ahs, number);
	bool found = ah && ah->pd->pd_id == ctx->pd_id;

	if (found)
		*address = ah->address;
	if (ah)
		srn_ref_put(ah->ref);
	return found ? 0 : srn_set_error(errinfo, -ENOENT, SRN_REASON_WQE_MALFORMED,
					 "the QP's PD has no address handle %#x",
					 number);
}
