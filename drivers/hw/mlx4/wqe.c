// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Parsing the send WQEs that libmlx4 writes. */
#include "wqe.h"

#define MLX4_AV_HAS_GRH		0x80
#define MLX4_AV_PRIORITY_SHIFT	29
#define MLX4_AV_CLASS_SHIFT	20
#define MLX4_AV_FLOW_LABEL	0xfffff

/* The kernel never sees an AH. The provider builds the address vector and copies it here. */
struct mlx4_datagram {
	__be32 port_and_pd;
	u8 reserved0;
	u8 flags;
	u8 reserved1[3];
	u8 gid_index;
	u8 rate;
	u8 hop_limit;
	__be32 class_and_flow;
	u8 dgid[16];
	__be32 qpn;
	__be32 qkey;
	__be16 vlan;
	u8 dmac[ETH_ALEN];
};

static_assert(offsetof(struct mlx4_datagram, dgid) == 16);
static_assert(sizeof(struct mlx4_datagram) == 48);

#define MLX4_BIND_ATOMIC	BIT(31)
#define MLX4_BIND_REMOTE_WRITE	BIT(30)
#define MLX4_BIND_REMOTE_READ	BIT(29)
#define MLX4_BIND_TYPE_2	BIT(31)
#define MLX4_BIND_ZERO_BASED	BIT(30)

/* The segment of a local invalidation has the same size, but only its key is used. */
struct mlx4_bind {
	__be32 access;
	__be32 flags;
	__be32 key;
	__be32 region_key;
	__be64 address;
	__be64 length;
};

static_assert(sizeof(struct mlx4_bind) == 32);

static int read_address(struct cx_reader *r, struct srn_send *send)
{
	const struct mlx4_datagram *av = cx_take(r, sizeof(*av), "address vector");
	struct srn_address *address = &send->datagram.address;

	if (!av)
		return -EINVAL;
	if (!(av->flags & MLX4_AV_HAS_GRH))
		return srn_set_error(r->errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
				     "its address has no GRH, which RoCE needs");
	send->datagram.qpn = be32_to_cpu(av->qpn) & 0xffffff;
	send->datagram.qkey = be32_to_cpu(av->qkey);
	address->gid_index = av->gid_index;
	address->hop_limit = av->hop_limit;
	address->traffic_class = be32_to_cpu(av->class_and_flow) >> MLX4_AV_CLASS_SHIFT;
	address->service_level = be32_to_cpu(av->class_and_flow) >> MLX4_AV_PRIORITY_SHIFT;
	address->flow_label = be32_to_cpu(av->class_and_flow) & MLX4_AV_FLOW_LABEL;
	memcpy(address->dmac, av->dmac, sizeof(av->dmac));
	memcpy(address->dgid.raw, av->dgid, sizeof(av->dgid));
	return 0;
}

static int read_key_request(struct cx_reader *r, struct srn_send *send)
{
	const struct mlx4_bind *bind = cx_take(r, sizeof(*bind), "key segment");
	u32 access, flags;

	if (!bind)
		return -EINVAL;
	send->key = be32_to_cpu(bind->key);
	if (send->opcode == SRN_OP_LOCAL_INV)
		return 0;

	access = be32_to_cpu(bind->access);
	flags = be32_to_cpu(bind->flags);
	send->bind = (struct srn_bind) {
		.start = flags & MLX4_BIND_ZERO_BASED ? 0 : be64_to_cpu(bind->address),
		.region_address = be64_to_cpu(bind->address),
		.length = be64_to_cpu(bind->length),
		.region_key = be32_to_cpu(bind->region_key),
		.access = (access & MLX4_BIND_REMOTE_READ ? IB_ACCESS_REMOTE_READ : 0) |
			  (access & MLX4_BIND_REMOTE_WRITE ? IB_ACCESS_REMOTE_WRITE : 0) |
			  (access & MLX4_BIND_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0),
		.type = flags & MLX4_BIND_TYPE_2 ? IB_MW_TYPE_2 : IB_MW_TYPE_1,
	};
	return 0;
}

static enum srn_opcode convert_opcode(u8 opcode)
{
	if (opcode == MLX4_OP_BIND_MW)
		return SRN_OP_BIND_MW;
	return opcode == MLX4_OP_LOCAL_INV ? SRN_OP_LOCAL_INV :
					     cx_convert_opcode(opcode);
}

static int read_send(struct cx_reader *r, const struct mlx4_control *control,
		     enum ib_qp_type type, struct srn_parsed_wqe *parsed)
{
	struct srn_send *send = &parsed->send;

	if (!cx_take(r, sizeof(*control), "control segment"))
		return -EINVAL;
	if (send->opcode == SRN_OP_MALFORMED)
		return srn_set_error(r->errinfo, -EINVAL, SRN_REASON_WQE_UNSUPPORTED,
				     "opcode %#x is not offered",
				     control->opcode & MLX4_CONTROL_OPCODE);
	if (send->opcode == SRN_OP_NOP)
		return 0;
	/*
	 * The provider lays a WQE out by the QP's type, whatever the opcode. But the
	 * payload of a bind would pass for the layout of an indirect key.
	 */
	if (type == IB_QPT_UD && send->opcode != SRN_OP_BIND_MW)
		return read_address(r, send) ?: cx_read_payload(r, parsed);

	switch (send->opcode) {
	case SRN_OP_BIND_MW:
	case SRN_OP_LOCAL_INV:
		return read_key_request(r, send);
	case SRN_OP_SEND:
	case SRN_OP_SEND_IMM:
	case SRN_OP_SEND_INV:
		return cx_read_payload(r, parsed);
	default:
		return cx_read_remote(r, send) ?: cx_read_payload(r, parsed);
	}
}

void srn_mlx4_read_send(const void *wqe, u32 stride, enum ib_qp_type type,
			struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	const struct mlx4_control *control = wqe;
	struct cx_reader r = { wqe, srn_mlx4_wqe_size(control, stride), errinfo };
	u32 flags = be32_to_cpu(control->srqn_and_flags);
	struct srn_send *send = &parsed->send;

	send->opcode = convert_opcode(control->opcode & MLX4_CONTROL_OPCODE);
	send->immediate = control->immediate;
	send->key = be32_to_cpu(control->immediate);
	send->srqn = flags >> 8;
	if (flags & MLX4_CONTROL_SIGNALED)
		send->flags |= SRN_SEND_SIGNALED;
	if (flags & MLX4_CONTROL_SOLICITED)
		send->flags |= SRN_SEND_SOLICITED;
	if (control->fence_and_units & MLX4_CONTROL_FENCE)
		send->flags |= SRN_SEND_FENCE;

	if (r.left > stride)
		srn_set_error(errinfo, 0, SRN_REASON_WQE_MALFORMED,
			      "it has %u bytes, and its slot %u", r.left, stride);
	if (r.left > stride || read_send(&r, control, type, parsed))
		send->opcode = SRN_OP_MALFORMED;
}
