// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Parsing the send WQEs that libmlx5 and UCX write. */
#include "wqe.h"

struct mlx5_xrc {
	__be32 srqn;
	u8 reserved[12];
};

#define MLX5_AV_FULL		BIT(31)
#define MLX5_AV_LEVEL_MASK	0xf	/* on Ethernet, the priority and a 0 bit */
#define MLX5_AV_GID_SHIFT	20
#define MLX5_AV_FLOW_LABEL	0xfffff

struct mlx5_av {
	__be32 qkey;
	__be32 reserved0;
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

#define MLX5_UMR_INLINE		0x80
#define MLX5_UMR_SETS_QPN	BIT(14)
#define MLX5_UMR_SETS_STATE	BIT(29)
#define MLX5_KEY_FREE		0x40
#define MLX5_KEY_REMOTE_READ	0x10
#define MLX5_KEY_REMOTE_WRITE	0x20
#define MLX5_KEY_ATOMIC		0x40

/* The control part of a UMR, and the key context that follows it. */
struct mlx5_umr {
	u8 flags;
	u8 reserved0[7];
	__be64 mask;
	u8 reserved1[32];

	u8 state;
	u8 reserved2;
	u8 access;
	u8 reserved3[4];
	u8 tag;
	u8 reserved4[8];
	__be64 start;
	__be64 length;
	u8 reserved5[32];
};

static_assert(offsetof(struct mlx5_umr, state) == 48);
static_assert(offsetof(struct mlx5_umr, start) == 64);
static_assert(sizeof(struct mlx5_umr) == 112);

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

	if (type == IB_QPT_UD)
		return read_address(r, send);
	if (type != IB_QPT_XRC_INI)
		return 0;

	xrc = cx_take(r, sizeof(*xrc), "XRC segment");
	if (!xrc)
		return -EINVAL;
	send->srqn = be32_to_cpu(xrc->srqn);
	return 0;
}

static u32 window_access(u8 bits)
{
	return (bits & MLX5_KEY_REMOTE_READ ? IB_ACCESS_REMOTE_READ : 0) |
	       (bits & MLX5_KEY_REMOTE_WRITE ? IB_ACCESS_REMOTE_WRITE : 0) |
	       (bits & MLX5_KEY_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0);
}

/* A UMR edits a key. The provider posts UMRs to bind, unbind and invalidate windows. */
static int read_umr(struct cx_reader *r, struct srn_send *send)
{
	const struct mlx5_umr *umr = cx_take(r, sizeof(*umr), "key context");
	const struct cx_data *region;
	u64 mask;

	if (!umr)
		return -EINVAL;
	mask = be64_to_cpu(umr->mask);
	if (!(umr->flags & MLX5_UMR_INLINE) || !(mask & MLX5_UMR_SETS_STATE))
		return srn_set_error(r->errinfo, -EINVAL, SRN_REASON_WQE_UNSUPPORTED,
				     "a UMR with flags %#x and mask %#llx is neither a bind nor an invalidation",
				     umr->flags, mask);
	if (umr->state & MLX5_KEY_FREE && mask & MLX5_UMR_SETS_QPN) {
		send->opcode = SRN_OP_LOCAL_INV;
		return 0;
	}

	send->key = (send->key & ~0xff) | umr->tag;
	send->bind.type = mask & MLX5_UMR_SETS_QPN ? IB_MW_TYPE_2 : IB_MW_TYPE_1;
	if (umr->state & MLX5_KEY_FREE)
		return 0;

	region = cx_take(r, sizeof(*region), "region");
	if (!region)
		return -EINVAL;
	send->bind.start = be64_to_cpu(umr->start);
	send->bind.length = be64_to_cpu(umr->length);
	send->bind.access = window_access(umr->access);
	send->bind.region_key = be32_to_cpu(region->key);
	send->bind.region_address = be64_to_cpu(region->address);
	return 0;
}

static int read_send(struct cx_reader *r, const struct mlx5_control *control,
		     enum ib_qp_type type, struct srn_parsed_wqe *parsed)
{
	struct srn_send *send = &parsed->send;

	if (!cx_take(r, sizeof(*control), "control segment"))
		return -EINVAL;

	switch (send->opcode) {
	case SRN_OP_MALFORMED:
		return srn_set_error(r->errinfo, -EINVAL, SRN_REASON_WQE_UNSUPPORTED,
				     "opcode %#x is not offered", control->opcode);
	case SRN_OP_NOP:
		return 0;
	case SRN_OP_BIND_MW:
		return read_umr(r, send);
	case SRN_OP_SEND:
	case SRN_OP_SEND_IMM:
	case SRN_OP_SEND_INV:
		return read_transport(r, type, send) ?: cx_read_payload(r, parsed);
	default:
		return read_transport(r, type, send) ?: cx_read_remote(r, send) ?:
		       cx_read_payload(r, parsed);
	}
}

void srn_mlx5_read_send(const void *wqe, enum ib_qp_type type,
			struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	const struct mlx5_control *control = wqe;
	struct cx_reader r = { wqe, srn_mlx5_wqe_size(control), errinfo };
	struct srn_send *send = &parsed->send;

	send->opcode = control->opcode == MLX5_OP_UMR ?
		       SRN_OP_BIND_MW : cx_convert_opcode(control->opcode);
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
