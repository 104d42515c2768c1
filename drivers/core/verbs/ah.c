// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "verbs/ah.h"
#include "verbs/context.h"
#include "verbs/pd.h"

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

int srn_ah_resolve(const struct srn_accessor *who, u32 number,
		   struct srn_address *address, struct srn_cause *cause)
{
	struct srn_ah *ah = srn_table_get(&who->adapter->ahs, number);
	bool found = ah && srn_domain_of(ah->ibah.pd) == who->domain;

	if (found)
		*address = ah->address;
	if (ah)
		srn_handle_put(ah->handle);
	return found ? 0 : srn_blame(cause, -ENOENT, SRN_REASON_WQE_MALFORMED,
				     "the QP's PD has no address handle %#x",
				     number);
}

static int create_user_ah(struct srn_ah *ah, struct srn_call *call)
{
	struct srn_adapter *adapter = to_srn_adapter(ah->ibah.device);
	const struct srn_backend *backend = adapter->backend;
	int err;

	if (!backend->ops.create_ah)
		return srn_blame(&call->cause, -EOPNOTSUPP,
				 SRN_REASON_VERB_UNSUPPORTED,
				 "this card's kernel driver makes no AHs for programs");
	if (!backend->numbering.last_ah)
		return backend->ops.create_ah(call, &ah->address, 0);

	ah->handle = srn_table_add(&adapter->ahs, ah, call);
	if (IS_ERR(ah->handle))
		return PTR_ERR(ah->handle);
	err = backend->ops.create_ah(call, &ah->address, ah->handle->id);
	if (err)
		srn_table_remove(&adapter->ahs, ah->handle);
	else
		srn_handle_open(ah->handle);
	return err;
}

int srn_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *attr,
		  struct ib_udata *udata)
{
	struct srn_ah *ah = to_srn_ah(ibah);
	struct srn_call call;

	srn_address_from_attr(&ah->address, attr->ah_attr, 0, 0);
	if (!udata)
		return 0;

	srn_call_begin(&call, ibah->device, udata);
	return srn_call_end(ibah->device, "create_ah", &call,
			    srn_inject_verb(&call, SRN_ON_CREATE_AH, NULL) ?:
			    create_user_ah(ah, &call));
}

/* Requests in flight have a copy. Only a program's AH has a handle to await. */
int srn_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct srn_handle *handle = to_srn_ah(ibah)->handle;

	if (handle) {
		srn_handle_close(handle);
		srn_table_remove(&to_srn_adapter(ibah->device)->ahs, handle);
	}
	return 0;
}
