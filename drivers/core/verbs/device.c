// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ib_device: its attributes, its port and its tables of operations. */
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "compat/verbs.h"
#include "device/gid.h"
#include "device/statistics.h"
#include "net/net.h"
#include "verbs/kernel.h"
#include "verbs/verbs.h"

/* 4.096 us << 16 is about a quarter of a second, since ACKs are sent by software. */
#define SRN_ACK_DELAY		16
#define SRN_MAX_COMP_VECTORS	64U

static u64 device_flags(const struct srn_device *sdev)
{
	const struct srn_caps *caps = sdev->caps;
	u64 flags = sdev->backend->device_flags;

	/*
	 * The RDMA core caches the flags that it queries during registration,
	 * and shows them to kernel consumers. Their work requests pass through
	 * no provider, so they can always use fast registration.
	 */
	if (READ_ONCE(sdev->registering_task) == current)
		flags |= IB_DEVICE_MEM_MGT_EXTENSIONS;
	if (caps->features & SRN_FEATURE_WINDOWS)
		flags |= IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B;
	if (caps->features & SRN_FEATURE_XRC)
		flags |= IB_DEVICE_XRC;
	return flags;
}

static void report_limits(const struct srn_backend *backend, const struct srn_caps *caps,
			  struct ib_device_attr *attr)
{
	attr->max_mr_size = caps->max_mr_size;
	attr->page_size_cap = ~(u64)(SZ_4K - 1);
	attr->max_qp = caps->max_qp;
	attr->max_qp_wr = caps->max_qp_wr;
	attr->max_send_sge = caps->max_sge;
	attr->max_recv_sge = caps->max_sge;
	attr->max_sge_rd = min_not_zero((u64)backend->max_read_sge, caps->max_sge);
	attr->max_cq = caps->max_cq;
	attr->max_cqe = caps->max_cqe;
	attr->max_mr = caps->max_mr;
	attr->max_pd = caps->max_pd;
	attr->max_qp_rd_atom = caps->max_rd_atomic;
	attr->max_qp_init_rd_atom = caps->max_rd_atomic;
	attr->max_res_rd_atom = caps->max_rd_atomic * caps->max_qp;
	attr->max_fast_reg_page_list_len = SRN_MAX_FAST_REG_PAGES;
	attr->max_pkeys = 1;

	if (caps->features & SRN_FEATURE_WINDOWS)
		attr->max_mw = caps->max_mr;
	if (caps->features & SRN_FEATURE_CQ_MODERATION) {
		attr->cq_caps.max_cq_moderation_count = U16_MAX;
		attr->cq_caps.max_cq_moderation_period = backend->max_cq_period;
	}
	if (caps->features & SRN_FEATURE_DEVICE_MEMORY && !backend->hides_dm_size)
		attr->max_dm_size = caps->max_dm_size;
	if (caps->features & SRN_FEATURE_SRQ) {
		attr->max_srq = caps->max_srq;
		attr->max_srq_wr = caps->max_srq_wr;
		attr->max_srq_sge = caps->max_srq_sge;
	}
	if (caps->features & SRN_FEATURE_MULTICAST) {
		attr->max_mcast_grp = caps->max_groups;
		attr->max_mcast_qp_attach = caps->max_group_members;
		attr->max_total_mcast_qp_attach = caps->max_groups *
						  caps->max_group_members;
	}
}

static void report_paging(u32 features, struct ib_odp_caps *odp)
{
	u32 datagram = IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV;
	u32 reliable = datagram | IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ |
		       (features & SRN_FEATURE_ATOMICS ? IB_ODP_SUPPORT_ATOMIC : 0);

	odp->general_caps = IB_ODP_SUPPORT;
	if (features & SRN_FEATURE_ODP_IMPLICIT)
		odp->general_caps |= IB_ODP_SUPPORT_IMPLICIT;

	odp->per_transport_caps.rc_odp_caps = reliable |
		(features & SRN_FEATURE_ODP_RC_SRQ ? IB_ODP_SUPPORT_SRQ_RECV : 0);
	if (features & SRN_FEATURE_UD)
		odp->per_transport_caps.ud_odp_caps = datagram |
			(features & SRN_FEATURE_ODP_UD_SRQ ? IB_ODP_SUPPORT_SRQ_RECV : 0);
	if (features & SRN_FEATURE_XRC)
		odp->per_transport_caps.xrc_odp_caps = reliable |
			(features & SRN_FEATURE_ODP_XRC_SRQ ? IB_ODP_SUPPORT_SRQ_RECV : 0);
}

static int srn_query_device(struct ib_device *ibdev,
			    struct ib_device_attr *attr, struct ib_udata *udata)
{
	struct srn_device *sdev = to_srn_device(ibdev);
	const struct srn_identity *identity = &sdev->backend->identity;
	const struct srn_caps *caps = sdev->caps;
	/* The RDMA core's own query has a udata with no context behind it. */
	struct srn_call call = { .ibdev = ibdev, .udata = udata, .caps = caps };

	memset(attr, 0, sizeof(*attr));
	attr->fw_ver = identity->firmware_version;
	attr->vendor_id = identity->vendor_oui;
	attr->vendor_part_id = identity->part_id ?: identity->pci_device;
	attr->sys_image_guid = ibdev->node_guid;
	attr->device_cap_flags = device_flags(sdev);
	attr->kernel_cap_flags = IBK_ALLOW_USER_UNREG;
	attr->local_ca_ack_delay = SRN_ACK_DELAY;
	if (caps->features & SRN_FEATURE_ATOMICS)
		attr->atomic_cap = sdev->backend->has_global_atomics ? IB_ATOMIC_GLOB :
								       IB_ATOMIC_HCA;
	if (caps->features & SRN_FEATURE_TIMESTAMPS) {
		attr->timestamp_mask = sdev->backend->timestamp_mask;
		attr->hca_core_clock = NSEC_PER_SEC / 1000;	/* kHz */
	}
	if (caps->features & SRN_FEATURE_BLOCK_LOOPBACK)
		attr->kernel_cap_flags |= IBK_BLOCK_MULTICAST_LOOPBACK;
	if (caps->features & SRN_FEATURE_ODP) {
		attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
		report_paging(caps->features, &attr->odp_caps);
	}
	report_limits(sdev->backend, caps, attr);
	attr->max_ah = caps->max_ah ?: INT_MAX;
	if (!udata || !udata->outlen || !sdev->backend->ops.query_device)
		return 0;
	return srn_call_end(&call, "query_device",
			    sdev->backend->ops.query_device(&call));
}

static int srn_query_port(struct ib_device *ibdev, u32 port,
			  struct ib_port_attr *attr)
{
	struct srn_device *sdev = to_srn_device(ibdev);
	const struct srn_identity *identity = &sdev->backend->identity;
	bool active = srn_port_active(sdev);

	attr->state = active ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = active ? IB_PORT_PHYS_STATE_LINK_UP :
				    IB_PORT_PHYS_STATE_DISABLED;
	attr->max_mtu = ib_mtu_int_to_enum(sdev->caps->max_mtu);
	attr->phys_mtu = READ_ONCE(sdev->ndev->mtu);
	attr->active_mtu = clamp_t(int, iboe_get_mtu(attr->phys_mtu), IB_MTU_256,
				   attr->max_mtu);
	attr->active_width = identity->link_width;
	attr->active_speed = identity->link_speed;
	attr->max_msg_sz = sdev->caps->max_message;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->ip_gids = true;
	attr->gid_tbl_len = identity->gids;
	attr->pkey_tbl_len = 1;
	attr->bad_pkey_cntr = srn_counter_read(sdev, SRN_REASON(PKEY));
	attr->qkey_viol_cntr = srn_counter_read(sdev, SRN_REASON(QKEY));
	return 0;
}

/* The unit is 100 Mb/s. */
static int srn_query_port_speed(struct ib_device *ibdev, u32 port, u64 *speed)
{
	const struct srn_identity *identity = &to_srn_device(ibdev)->backend->identity;

	*speed = srn_port_active(to_srn_device(ibdev)) ? identity->link_gbps * 10 : 0;
	return 0;
}

static int srn_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	if (mask & ~IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	if (mask)
		memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	return 0;
}

static int srn_get_port_immutable(struct ib_device *ibdev, u32 port,
				  struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	if (to_srn_device(ibdev)->caps->features & SRN_FEATURE_ROCE_V1)
		immutable->core_cap_flags |= RDMA_CORE_PORT_IBA_ROCE;
	immutable->gid_tbl_len = to_srn_device(ibdev)->backend->identity.gids;
	immutable->pkey_tbl_len = 1;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int srn_query_pkey(struct ib_device *ibdev, u32 port, u16 index,
			  u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

static enum rdma_link_layer srn_get_link_layer(struct ib_device *ibdev,
					       u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

/*
 * With ib_device_set_netdev(), the vendor's own driver, which has the same
 * driver id, could find this device by its netdev and mistake it for one of its
 * own.
 */
static struct net_device *srn_get_netdev(struct ib_device *ibdev, u32 port)
{
	struct net_device *ndev = to_srn_device(ibdev)->ndev;

	dev_hold(ndev);
	return ndev;
}

static void srn_get_firmware(struct ib_device *ibdev, char *text)
{
	strscpy(text, to_srn_device(ibdev)->backend->identity.firmware,
		IB_FW_VERSION_NAME_MAX);
}

SRN_DEFINE_CREATE_CQ(srn_create_cq)
SRN_DEFINE_REG_USER_MR(srn_reg_user_mr)
SRN_DEFINE_REG_DMABUF_MR(srn_reg_dmabuf_mr)
SRN_DEFINE_COUNTER_BINDING(srn_counter_bind_qp, srn_counter_unbind_qp)
SRN_DEFINE_RESIZE_USER_CQ(srn_resize_cq)

/* The RDMA core serialises these calls with the mutex of the port's GID table. */
static int srn_ib_add_gid(const struct ib_gid_attr *attr, void **context)
{
	u16 vlan_id;
	int err = rdma_read_gid_l2_fields(attr, &vlan_id, NULL);

	if (!err && vlan_id < VLAN_N_VID)
		err = srn_vlan_hook_add(to_srn_device(attr->device));
	return err ?: srn_add_gid(attr, context);
}

static const struct ib_device_ops srn_device_ops = {
	.device_group = &srn_device_group,

	.add_gid = srn_ib_add_gid,
	.alloc_hw_port_stats = srn_alloc_port_stats,
	.alloc_mr = srn_alloc_mr,
	.alloc_pd = srn_alloc_pd,
	.alloc_ucontext = srn_alloc_ucontext,
	.create_ah = srn_create_ah,
	.create_cq = srn_create_cq_op,
	.create_qp = srn_create_qp,
	.create_user_ah = srn_create_ah,
	.dealloc_pd = srn_dealloc_pd,
	.dealloc_ucontext = srn_dealloc_ucontext,
	.del_gid = srn_del_gid,
	.dereg_mr = srn_dereg_mr,
	.destroy_ah = srn_destroy_ah,
	.destroy_cq = srn_destroy_cq,
	.destroy_qp = srn_destroy_qp,
	.disassociate_ucontext = srn_disassociate_ucontext,
	.fill_res_qp_entry = srn_fill_qp_entry,
	.get_dev_fw_str = srn_get_firmware,
	.get_dma_mr = srn_get_dma_mr,
	.get_hw_stats = srn_get_stats,
	.get_link_layer = srn_get_link_layer,
	.get_netdev = srn_get_netdev,
	.get_port_immutable = srn_get_port_immutable,
	.map_mr_sg = srn_map_mr_sg,
	.mmap = srn_mmap,
	.modify_hw_stat = srn_modify_hw_stat,
	.modify_qp = srn_modify_qp,
	.poll_cq = srn_poll_cq,
	.post_recv = srn_post_recv,
	.post_send = srn_post_send,
	.query_device = srn_query_device,
	.query_pkey = srn_query_pkey,
	.query_port = srn_query_port,
	.query_qp = srn_query_qp,
	.reg_user_mr = srn_reg_user_mr_op,
	.req_notify_cq = srn_req_notify_cq,
	.rereg_user_mr = srn_rereg_user_mr,
	.resize_user_cq = srn_resize_cq_op,

	INIT_RDMA_OBJ_SIZE(ib_ah, srn_verbs_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, srn_verbs_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_pd, srn_verbs_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_qp, srn_verbs_qp, ibqp),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, srn_context, ibcontext),
};

static const struct ib_device_ops srn_srq_ops = {
	.create_srq = srn_create_srq,
	.destroy_srq = srn_destroy_srq,
	.modify_srq = srn_modify_srq,
	.post_srq_recv = srn_post_srq_recv,
	.query_srq = srn_query_srq,

	INIT_RDMA_OBJ_SIZE(ib_srq, srn_verbs_srq, ibsrq),
};

static const struct ib_device_ops srn_mw_ops = {
	.alloc_mw = srn_alloc_mw,
	.dealloc_mw = srn_dealloc_mw,

	INIT_RDMA_OBJ_SIZE(ib_mw, srn_verbs_mw, ibmw),
};

static const struct ib_device_ops srn_xrc_ops = {
	.alloc_xrcd = srn_alloc_xrcd,
	.dealloc_xrcd = srn_dealloc_xrcd,

	INIT_RDMA_OBJ_SIZE(ib_xrcd, srn_verbs_xrcd, ibxrcd),
};

static const struct ib_device_ops srn_dm_ops = {
	.alloc_dm = srn_alloc_dm,
	.dealloc_dm = srn_dealloc_dm,
	.reg_dm_mr = srn_reg_dm_mr,
};

static const struct ib_device_ops srn_odp_ops = {
	.advise_mr = srn_advise_mr,
	.fill_stat_mr_entry = srn_fill_mr_stats,
};

static const struct ib_device_ops srn_multicast_ops = {
	.attach_mcast = srn_attach_mcast,
	.detach_mcast = srn_detach_mcast,
};

static const struct ib_device_ops srn_moderation_ops = {
	.modify_cq = srn_modify_cq,
};

static const struct ib_device_ops srn_dmabuf_ops = {
	.reg_user_mr_dmabuf = srn_reg_dmabuf_mr_op,
};

static const struct ib_device_ops srn_qp_counter_ops = {
	.counter_alloc_stats = srn_counter_alloc_stats,
	.counter_bind_qp = srn_counter_bind_qp_op,
	.counter_dealloc = srn_counter_dealloc,
	.counter_unbind_qp = srn_counter_unbind_qp_op,
	.counter_update_stats = srn_counter_update_stats,
};

/* Optional operations. The RDMA core refuses a feature's verbs if they are not set. */
static const struct {
	enum srn_feature feature;
	const struct ib_device_ops *ops;
} feature_ops[] = {
	{ SRN_FEATURE_SRQ, &srn_srq_ops },
	{ SRN_FEATURE_WINDOWS, &srn_mw_ops },
	{ SRN_FEATURE_XRC, &srn_xrc_ops },
	{ SRN_FEATURE_DEVICE_MEMORY, &srn_dm_ops },
	{ SRN_FEATURE_ODP, &srn_odp_ops },
	{ SRN_FEATURE_MULTICAST, &srn_multicast_ops },
	{ SRN_FEATURE_CQ_MODERATION, &srn_moderation_ops },
	{ SRN_FEATURE_DMABUF, &srn_dmabuf_ops },
};

/* Sets the operations that only some vendors' drivers have. */
static void set_vendor_ops(struct srn_device *sdev)
{
	const struct srn_backend *backend = sdev->backend;
	struct ib_device *ibdev = &sdev->ibdev;

	if (backend->ops.query_context)
		ibdev->ops.query_ucontext = srn_query_ucontext;
	if (backend->has_port_counters)
		ibdev->ops.process_mad = srn_process_mad;
	if (!backend->has_fixed_description)
		ibdev->ops.modify_device = srn_modify_device;
	if (sdev->statistics->device.count)
		ibdev->ops.alloc_hw_device_stats = srn_alloc_device_stats;
	if (backend->identity.link_gbps)
		srn_set_port_speed_op(ibdev, srn_query_port_speed);
	if (backend->has_qp_counters) {
		ib_set_device_ops(ibdev, &srn_qp_counter_ops);
		srn_set_counter_object(ibdev);
	}
}

void srn_verbs_setup(struct srn_device *sdev)
{
	const struct srn_backend *backend = sdev->backend;
	struct ib_device *ibdev = &sdev->ibdev;
	unsigned int i;

	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = min(num_online_cpus(), SRN_MAX_COMP_VECTORS);
	srn_uverbs_setup(sdev);
	snprintf(ibdev->node_desc, sizeof(ibdev->node_desc),
		 "softrnic (emulated %s)", backend->identity.model);

	ib_set_device_ops(ibdev, &srn_device_ops);
	for (i = 0; i < ARRAY_SIZE(feature_ops); i++)
		if (sdev->caps->features & feature_ops[i].feature)
			ib_set_device_ops(ibdev, feature_ops[i].ops);

	set_vendor_ops(sdev);
	ibdev->ops.owner = sdev->type->owner;
	ibdev->ops.driver_id = backend->driver_id;
	ibdev->ops.uverbs_abi_ver = backend->abi_version;
	ibdev->ops.size_ib_ucontext += backend->context_size;
}
