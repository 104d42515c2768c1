// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The uverbs commands that softrnic handles itself, in place of the RDMA core. */
#include <rdma/uverbs_ioctl.h>

#include "verbs/verbs.h"

static void describe_device(const struct ib_device *ibdev,
			    const struct ib_device_attr *attr,
			    struct ib_uverbs_query_device_resp *reply)
{
	memset(reply, 0, sizeof(*reply));
	reply->node_guid = ibdev->node_guid;
	reply->phys_port_cnt = ibdev->phys_port_cnt;
	reply->device_cap_flags = lower_32_bits(attr->device_cap_flags);
	reply->max_sge = attr->max_send_sge;
	reply->fw_ver = attr->fw_ver;
	reply->sys_image_guid = attr->sys_image_guid;
	reply->max_mr_size = attr->max_mr_size;
	reply->page_size_cap = attr->page_size_cap;
	reply->vendor_id = attr->vendor_id;
	reply->vendor_part_id = attr->vendor_part_id;
	reply->hw_ver = attr->hw_ver;
	reply->max_qp = attr->max_qp;
	reply->max_qp_wr = attr->max_qp_wr;
	reply->max_sge_rd = attr->max_sge_rd;
	reply->max_cq = attr->max_cq;
	reply->max_cqe = attr->max_cqe;
	reply->max_mr = attr->max_mr;
	reply->max_pd = attr->max_pd;
	reply->max_qp_rd_atom = attr->max_qp_rd_atom;
	reply->max_res_rd_atom = attr->max_res_rd_atom;
	reply->max_qp_init_rd_atom = attr->max_qp_init_rd_atom;
	reply->atomic_cap = attr->atomic_cap;
	reply->max_mw = attr->max_mw;
	reply->max_mcast_grp = attr->max_mcast_grp;
	reply->max_mcast_qp_attach = attr->max_mcast_qp_attach;
	reply->max_total_mcast_qp_attach = attr->max_total_mcast_qp_attach;
	reply->max_ah = attr->max_ah;
	reply->max_srq = attr->max_srq;
	reply->max_srq_wr = attr->max_srq_wr;
	reply->max_srq_sge = attr->max_srq_sge;
	reply->max_pkeys = attr->max_pkeys;
	reply->local_ca_ack_delay = attr->local_ca_ack_delay;
}

/*
 * The RDMA core would answer ibv_query_device() from the attributes that it
 * caches for kernel consumers, whose capability flags differ from an
 * application's. It calls the driver only for ibv_query_device_ex(), so this
 * handler calls the driver for the plain query too.
 */
static int query_device_command(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibcontext = ib_uverbs_get_ucontext(attrs);
	struct ib_uverbs_query_device_resp reply;
	struct ib_device_attr attr;
	int err;

	if (IS_ERR(ibcontext))
		return PTR_ERR(ibcontext);
	err = ibcontext->device->ops.query_device(ibcontext->device, &attr, NULL);
	if (err)
		return err;
	describe_device(ibcontext->device, &attr, &reply);

	/* The command comes either inside an ioctl or through write(). */
	if (uverbs_attr_is_valid(attrs, UVERBS_ATTR_CORE_OUT))
		return uverbs_copy_to_struct_or_zero(attrs, UVERBS_ATTR_CORE_OUT,
						     &reply, sizeof(reply));
	if (copy_to_user(attrs->ucore.outbuf, &reply,
			 min(attrs->ucore.outlen, sizeof(reply))))
		return -EFAULT;
	return 0;
}

static const struct uapi_definition core_commands[] = {
	{ .kind = UAPI_DEF_OBJECT_START, .object_start.object_id = UVERBS_OBJECT_DEVICE },
	{
		.kind = UAPI_DEF_WRITE,
		.scope = UAPI_SCOPE_OBJECT,
		.write = {
			.command_num = IB_USER_VERBS_CMD_QUERY_DEVICE,
			.has_resp = true,
			.req_size = sizeof(struct ib_uverbs_query_device),
			.resp_size = sizeof(struct ib_uverbs_query_device_resp),
		},
		.func_write = query_device_command,
	},
	{}
};

void srn_uverbs_setup(struct srn_device *sdev)
{
	const struct uapi_definition *ioctls = sdev->backend->ioctls;

	sdev->uapi[0] = (struct uapi_definition)UAPI_DEF_CHAIN(core_commands);
	if (ioctls)
		sdev->uapi[1] = (struct uapi_definition)UAPI_DEF_CHAIN(ioctls);
	sdev->ibdev.driver_def = sdev->uapi;
}
