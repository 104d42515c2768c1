// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Parsing the send WQEs that libmlx5 and UCX write. */
#include "umr.h"

struct mlx5_xrc {
	__be32 srqn;
	u8 reserved[12];
};

#define MLX5_AV_FULL		BIT(31)
#define MLX5_AV_LEVEL_MASK	0xf	/* on Ethernet, the priority and a 0 bit */
#define MLX5_AV_GID_SHIFT	20
#define MLX5_AV_FLOW_LABEL	0xfffff

struct mlx5_av {
	union {
		__be32 qkey;
		__be64 dc_key;
	};
	__be32 qpn;
	u8 rate_and_level;
	u8 path_bits;
	__be16 udp_source_port;
	u8 reserved1[4];
	u8 dmac[ETH_ALEN];
	u8 traffic_class;
	u8 hop_limit;
	__be32 gid_index_and_flow;
	u8 dgid[16];
};

static_assert(offsetof(struct mlx5_av, dmac) == 20);
static_assert(sizeof(struct mlx5_av) == 48);

/* The modifier of a masked atomic tells the size of its operands. */
#define MLX5_ATOMIC_4_BYTES	8
#define MLX5_ATOMIC_8_BYTES	9

static int read_address(struct cx_reader *r, struct srn_send *send)
{
	const struct mlx5_av *av = cx_take(r, sizeof(*av), "address vector");
	struct srn_address *address = &send->datagram.address;
	u32 word;

	if (!av)
		return -EINVAL;
	if (!(be32_to_cpu(av->qpn) & MLX5_AV_FULL))
		return srn_set_error(r->errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
				     "its address vector is the short form, which has no GID");

	send->datagram.qpn = be32_to_cpu(av->qpn) & 0xffffff;
	send->datagram.qkey = be32_to_cpu(av->qkey);
	send->datagram.dc_key = be64_to_cpu(av->dc_key);
	word = be32_to_cpu(av->gid_index_and_flow);
	address->gid_index = word >> MLX5_AV_GID_SHIFT;
	address->flow_label = word & MLX5_AV_FLOW_LABEL;
	address->udp_source_port = be16_to_cpu(av->udp_source_port);
	address->hop_limit = av->hop_limit;
	address->traffic_class = av->traffic_class;
	address->service_level = (av->rate_and_level & MLX5_AV_LEVEL_MASK) >> 1;
	memcpy(address->dmac, av->dmac, sizeof(av->dmac));
	memcpy(address->dgid.raw, av->dgid, sizeof(av->dgid));
	return 0;
}

static int read_transport(struct cx_reader *r, enum ib_qp_type type,
			  struct srn_send *send)
{
	const struct mlx5_xrc *xrc;

	if (type == IB_QPT_UD || type == SRN_QPT_DCI)
		return read_address(r, send);
	if (type != IB_QPT_XRC_INI)
		return 0;

	xrc = cx_take(r, sizeof(*xrc), "XRC segment");
	if (!xrc)
		return -EINVAL;
	send->srqn = be32_to_cpu(xrc->srqn);
	return 0;
}

static u64 operand_at(const void *operands, u32 size, u32 n)
{
	return size == sizeof(__be32) ? be32_to_cpu(((const __be32 *)operands)[n]) :
					be64_to_cpu(((const __be64 *)operands)[n]);
}

static int read_masked_atomic(struct cx_reader *r, u8 modifier, struct srn_send *send)
{
	u32 size = modifier == MLX5_ATOMIC_4_BYTES ? sizeof(__be32) : sizeof(__be64);
	bool swaps = send->opcode == SRN_OP_COMPARE_SWAP;
	const void *operands;

	if (modifier != MLX5_ATOMIC_4_BYTES && modifier != MLX5_ATOMIC_8_BYTES)
		return srn_set_error(r->errinfo, -EINVAL, SRN_REASON_WQE_UNSUPPORTED,
				     "a masked atomic with the modifier %u has neither 4 nor 8 bytes",
				     modifier);
	if (cx_read_remote_address(r, send))
		return -EINVAL;
	operands = cx_take(r, swaps ? 4 * size : CX_UNIT, "atomic segment");
	if (!operands)
		return -EINVAL;

	send->remote.masked_size = size;
	send->remote.operand = operand_at(operands, size, 0);
	send->remote.operand_mask = operand_at(operands, size, swaps ? 2 : 1);
	if (swaps) {
		send->remote.compare = operand_at(operands, size, 1);
		send->remote.compare_mask = operand_at(operands, size, 3);
	}
	return 0;
}

static int read_send(struct cx_reader *r, const struct mlx5_control *control,
		     enum ib_qp_type type, struct srn_parsed_wqe *parsed)
{
	struct srn_send *send = &parsed->send;

	if (!cx_take(r, sizeof(*control), "control segment"))
		return -EINVAL;

	switch (control->opcode) {
	/* A signature's seeds and tags are in its UMR as well, and are taken from there. */
	case MLX5_OP_SET_PSV:
	case CX_OP_NOP:
		return 0;
	case MLX5_OP_DUMP:
		return cx_read_payload(r, parsed);
	case MLX5_OP_UMR:
		return srn_mlx5_read_umr(r, parsed);
	case CX_OP_SEND:
	case CX_OP_SEND_IMM:
	case CX_OP_SEND_INV:
		return read_transport(r, type, send) ?: cx_read_payload(r, parsed);
	case MLX5_OP_MASKED_COMPARE_SWAP:
	case MLX5_OP_MASKED_FETCH_ADD:
		return read_transport(r, type, send) ?:
		       read_masked_atomic(r, control->modifier, send) ?: cx_read_payload(r, parsed);
	}
	if (send->opcode == SRN_OP_MALFORMED)
		return srn_set_error(r->errinfo, -EINVAL, SRN_REASON_WQE_UNSUPPORTED,
				     "opcode %#x is not offered", control->opcode);
	return read_transport(r, type, send) ?: cx_read_remote(r, send) ?:
	       cx_read_payload(r, parsed);
}

static enum srn_opcode convert_opcode(u8 opcode)
{
	switch (opcode) {
	case MLX5_OP_MASKED_COMPARE_SWAP:
		return SRN_OP_COMPARE_SWAP;
	case MLX5_OP_MASKED_FETCH_ADD:
		return SRN_OP_FETCH_ADD;
	case MLX5_OP_SET_PSV:
	case MLX5_OP_DUMP:
		return SRN_OP_NOP;
	case MLX5_OP_UMR:
		return SRN_OP_BIND_MW;
	default:
		return cx_convert_opcode(opcode);
	}
}

void srn_mlx5_read_send(const void *wqe, enum ib_qp_type type,
			struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	const struct mlx5_control *control = wqe;
	struct cx_reader r = { wqe, srn_mlx5_wqe_size(control), errinfo };
	struct srn_send *send = &parsed->send;

	send->opcode = convert_opcode(control->opcode);
	send->immediate = control->immediate;
	send->key = be32_to_cpu(control->immediate);
	if (control->flags & MLX5_CONTROL_SIGNALED)
		send->flags |= SRN_SEND_SIGNALED;
	if (control->flags & MLX5_CONTROL_SOLICITED)
		send->flags |= SRN_SEND_SOLICITED;
	if (control->flags & MLX5_CONTROL_FENCE)
		send->flags |= SRN_SEND_FENCE;

	if (read_send(&r, control, type, parsed))
		send->opcode = SRN_OP_MALFORMED;
}
