// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that concern no object: the capability pages, and the table of GIDs. */
#include <linux/if_vlan.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>

#include "devx.h"

#define MLX5_PAGE_BIT 0x80	/* where a page starts in the reply */

enum mlx5_cap_page { MLX5_CAP_GENERAL, MLX5_CAP_ODP = 2, MLX5_CAP_ATOMIC, MLX5_CAP_ROCE };

struct mlx5_cap {
	u16 bit;
	u8 width;
	u64 value;
};

static void put_caps(void *reply, const struct mlx5_cap *caps, u32 count)
{
	for (; count; count--, caps++)
		srn_mlx5_put_bits(reply, MLX5_PAGE_BIT + caps->bit, caps->width, caps->value);
}

static noinline_for_stack void put_limits(void *reply, const struct srn_caps *caps)
{
	bool srq = caps->features & SRN_FEATURE_SRQ, dc = caps->features & SRN_FEATURE_DC;
	u32 reads = ilog2(caps->max_rd_atomic), srqs = srq ? ilog2(caps->max_srq) : 0;
	const struct mlx5_cap limits[] = {
		{ 0x80, 8, srq ? ilog2(caps->max_srq_wr + 1) : 0 },	/* log_max_srq_sz */
		{ 0x88, 8, ilog2(caps->max_qp_wr) },	/* log_max_qp_sz */
		{ 0x9b, 5, ilog2(caps->max_qp) },	/* log_max_qp */
		{ 0xab, 5, srqs },			/* log_max_srq */
		{ 0xc8, 8, ilog2(caps->max_cqe + 1) },	/* log_max_cq_sz */
		{ 0xdb, 5, ilog2(caps->max_cq) },	/* log_max_cq */
		{ 0xea, 6, ilog2(caps->max_mr) },	/* log_max_mkey */
		{ 0x100, 8, SRN_MAX_INDIRECTION },	/* max_indirection */
		{ 0x109, 7, fls64(caps->max_mr_size - 1) },	/* log_max_mrw_sz */
		{ 0x11a, 6, MLX5_LOG_MAX_ENTRIES },	/* log_max_klm_list_size */
		{ 0x12a, 6, dc ? reads : 0 },		/* log_max_ra_req_dc */
		{ 0x13a, 6, dc ? reads : 0 },		/* log_max_ra_res_dc */
		{ 0x14a, 6, reads },			/* log_max_ra_req_qp */
		{ 0x15a, 6, reads },			/* log_max_ra_res_qp */
		{ 0x1c3, 5, ilog2(caps->max_message) },	/* log_max_msg */
		{ 0x258, 8, ilog2(SZ_4K) },		/* log_pg_sz */
		{ 0x26b, 5, 9 },			/* log_bf_reg_size */
		{ 0x290, 16, MLX5_MAX_SEND_WQE },	/* max_wqe_sz_sq */
		{ 0x2b0, 16, CX_MAX_RECV_WQE },		/* max_wqe_sz_rq */
		{ 0x2d0, 16, dc ? MLX5_MAX_SEND_WQE : 0 },	/* max_wqe_sz_sq_dc */
		{ 0x32b, 5, ilog2(caps->max_pd) },	/* log_max_pd */
		{ 0x383, 5, srqs },			/* log_max_rmp */
		{ 0x3db, 5, ilog2(CX_MAX_RING) },	/* log_max_wq_sz */
	};

	put_caps(reply, limits, ARRAY_SIZE(limits));
}

static noinline_for_stack void put_features(void *reply, u32 features)
{
	static const struct {
		u16 bit;
		u32 needs;
	} flags[] = {
		{ 0x20 },			/* hca_cap_2 */
		/* UCX cannot make such keys on a card without atomics. */
		{ 0x108, SRN_FEATURE_ATOMICS },	/* fixed_buffer_size */
		{ 0x151 },			/* rts2rts_qp_udp_sport */
		{ 0x1b7 },			/* port_type is Ethernet */
		{ 0x1bf },			/* num_ports is 1 */
		{ 0x1ff },			/* cqe_version is 1 */
		{ 0x20f },			/* drain_sigerr */
		{ 0x212 },			/* sigerr_cqe */
		{ 0x217 },			/* sho, for signatures */
		{ 0x21a, SRN_FEATURE_DC },	/* dct */
		{ 0x21d },			/* roce */
		{ 0x21e, SRN_FEATURE_ATOMICS },	/* atomic */
		{ 0x220 },			/* cq_oi */
		{ 0x227, SRN_FEATURE_ODP },	/* pg */
		{ 0x23c, SRN_FEATURE_XRC },	/* xrc */
		{ 0x23d, SRN_FEATURE_UD },	/* ud */
		{ 0x23e, SRN_FEATURE_UC },	/* uc */
		{ 0x23f },			/* rc */
		{ 0x260 },			/* bf */
		{ 0x413 },			/* general_obj_types has reserved QPNs */
		{ 0x480 },			/* sigerr_domain_and_sig_type */
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(flags); i++)
		srn_mlx5_put_bits(reply, MLX5_PAGE_BIT + flags[i].bit, 1,
				  !(flags[i].needs & ~features));
}

/* The bits of a service are, from the top: send, receive, write, read, atomic and srq_receive. */
static void put_paging(void *reply, u32 features)
{
	u32 reliable = 0x3c | (features & SRN_FEATURE_ATOMICS ? 0x2 : 0);
	u32 rc = reliable | (features & SRN_FEATURE_ODP_RC_SRQ ? 0x1 : 0);
	const struct mlx5_cap services[] = {
		{ 0x80, 6, rc },
		{ 0xc0, 6, features & SRN_FEATURE_UD ?
			   0x30 | (features & SRN_FEATURE_ODP_UD_SRQ ? 0x1 : 0) : 0 },
		{ 0xe0, 6, features & SRN_FEATURE_XRC ?
			   reliable | (features & SRN_FEATURE_ODP_XRC_SRQ ? 0x1 : 0) : 0 },
		{ 0x100, 6, features & SRN_FEATURE_DC ? rc : 0 },
	};

	put_caps(reply, services, ARRAY_SIZE(services));
}

static void put_atomics(void *reply, u32 features)
{
	const u32 sizes = sizeof(u32) | sizeof(u64);
	const struct mlx5_cap atomics[] = {
		{ 0x40, 2, 1 },		/* results of 8 bytes are in host order */
		{ 0x46, 1, 1 },		/* and that order is supported */
		{ 0x90, 16, 0xf },	/* both operations, plain and masked */
		{ 0xb0, 16, sizes },
		{ 0xd0, 16, features & SRN_FEATURE_DC ? sizes : 0 },
	};

	put_caps(reply, atomics, ARRAY_SIZE(atomics));
}

/* A page that is not known is all zeros, which offers nothing. */
static void query_caps(const struct srn_caps *caps, enum mlx5_cap_page page, void *reply)
{
	static const struct mlx5_cap roce[] = {
		{ 0x4, 1, 1 },		/* sw_r_roce_src_udp_port */
		{ 0xc0, 16, IB_ROCE_UDP_ENCAP_VALID_PORT_MAX },
		{ 0xd0, 16, IB_ROCE_UDP_ENCAP_VALID_PORT_MIN },
		{ 0xf0, 16, SRN_MAX_GIDS },
	};

	if (page == MLX5_CAP_GENERAL) {
		put_limits(reply, caps);
		put_features(reply, caps->features);
	}
	if (page == MLX5_CAP_ODP && caps->features & SRN_FEATURE_ODP)
		put_paging(reply, caps->features);
	if (page == MLX5_CAP_ATOMIC && caps->features & SRN_FEATURE_ATOMICS)
		put_atomics(reply, caps->features);
	if (page == MLX5_CAP_ROCE)
		put_caps(reply, roce, ARRAY_SIZE(roce));
}

/* As on the card, an unused entry reads as zeros. */
static void query_roce_address(struct ib_device *ibdev, u32 index, void *reply)
{
	const struct ib_gid_attr *gid = rdma_get_gid_attr(ibdev, 1, index);
	bool ipv4;
	u16 vlan_id;

	if (IS_ERR(gid))
		return;
	memcpy(reply + MLX5_PAGE_BIT / 8, &gid->gid, sizeof(gid->gid));
	if (!rdma_read_gid_l2_fields(gid, &vlan_id, reply + (MLX5_PAGE_BIT + 0x90) / 8) &&
	    vlan_id < VLAN_N_VID)
		srn_mlx5_put_bits(reply, MLX5_PAGE_BIT + 0x83, 13, VLAN_N_VID | vlan_id);
	if (gid->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP) {
		ipv4 = ipv6_addr_v4mapped((const struct in6_addr *)&gid->gid);
		srn_mlx5_put_bits(reply, MLX5_PAGE_BIT + 0xd4, 4, !ipv4);	/* roce_l3_type */
		srn_mlx5_put_bits(reply, MLX5_PAGE_BIT + 0xd8, 8, 2);		/* roce_version */
	}
	rdma_put_gid_attr(gid);
}

/* The reply to QUERY_LAG is all zeros, which says that the ports are not bonded. */
void srn_mlx5_execute_general(struct mlx5_exchange *exchange)
{
	const struct mlx5_command *command = &exchange->command;

	/* The low bit asks for the current values, which are the maximum for an application. */
	if (command->opcode == MLX5_QUERY_HCA_CAP)
		query_caps(exchange->call.caps, command->op_mod >> 1, exchange->reply);
	else if (command->opcode == MLX5_QUERY_ROCE_ADDRESS)
		query_roce_address(exchange->call.ibdev, command->roce_address_index,
				   exchange->reply);
}
