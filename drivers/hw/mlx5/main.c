// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The description of a ConnectX-5, as libmlx5 sees the card. */
#include "qp.h"

static const struct srn_dump_segment mlx5_segments[] = {
	{ .dumps = SRN_IN_HISTORY, .rows = srn_history_segments },
	{ .dumps = SRN_IN_ALL_DUMPS, .rows = srn_present_segments },
	{}
};

static const struct srn_backend srn_mlx5 = {
	.driver_id = RDMA_DRIVER_MLX5,
	.abi_version = MLX5_ABI_VERSION,
	.ioctls = srn_mlx5_ioctls,
	.context_size = sizeof(struct mlx5_context),
	.identity = {
		.model = "ConnectX-5",
		.hca_type = "MT4119",
		.firmware = "16.35.0000",
		.firmware_version = 16ULL << 32 | 35 << 16,
		.vendor_oui = 0x02c9,
		.pci_vendor = 0x15b3,
		.pci_device = 0x1017,
		.link_width = IB_WIDTH_4X,
		.link_speed = IB_SPEED_EDR,
		.link_gbps = 100,
		.pcie_generation = 3,
		.pcie_width = 16,
		.gids = 256,
	},
	.device_flags = IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
			IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_MEM_MGT_EXTENSIONS |
			IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR,
	.has_null_key = true,
	.has_masked_atomics = true,
	.has_port_counters = true,
	.has_qp_counters = true,
	.refuses_sqd = true,
	.max_cq_period = 4095,
	.timestamp_mask = S64_MAX,
	.default_profile = "min_ack_timeout=16",
	.caps = {
		.features = SRN_FEATURE_ATOMICS | SRN_FEATURE_TIMESTAMPS |
			    SRN_FEATURE_ROCE_V1 | SRN_FEATURE_UC | SRN_FEATURE_UD |
			    SRN_FEATURE_SRQ | SRN_FEATURE_XRC | SRN_FEATURE_WINDOWS |
			    SRN_FEATURE_ODP | SRN_FEATURE_ODP_IMPLICIT |
			    MLX5_ODP_SRQ_RECEIVE | SRN_FEATURE_ECE |
			    SRN_FEATURE_DEVICE_MEMORY | SRN_FEATURE_DEVX | SRN_FEATURE_DC |
			    SRN_FEATURE_MULTICAST | SRN_FEATURE_BLOCK_LOOPBACK |
			    SRN_FEATURE_CQ_MODERATION | SRN_FEATURE_SCATTER,
		.max_mr_size = U64_MAX,
		.max_message = SZ_1G,
		.max_mtu = 4096,
		.max_qp = SZ_256K,
		.max_qp_wr = CX_MAX_RING,
		.max_sge = 30,
		.max_rd_atomic = 16,
		.max_cq = SZ_16M,
		.max_cqe = SZ_4M - 1,
		.max_srq = SZ_8M,
		.max_srq_wr = CX_MAX_RING - 1,
		.max_srq_sge = 31,
		.max_pd = SZ_8M,
		.max_ah = SZ_8M,
		.max_mr = SZ_16M,
		.max_dm_size = SZ_128K,
		.max_groups = SZ_8K,
		.max_group_members = 240,
	},
	/*
	 * The ECE option bit for selective retransmission is softrnic's own, so
	 * a real card is offered that bit only if a profile asks for it.
	 */
	.optional_features = SRN_FEATURE_SELECTIVE | SRN_FEATURE_DMABUF,
	.features_on_request = MLX5_ODP_SRQ_RECEIVE,
	.counters = srn_mlx5_counters,
	.segments = mlx5_segments,
	.ops = {
		.check_caps = cx_check_caps,
		.negotiate = srn_mlx5_negotiate,
		.open = srn_mlx5_open,
		.close = srn_mlx5_close,
		.query_context = srn_mlx5_query_context,
		.mmap = srn_mlx5_mmap,
		.doorbell = srn_mlx5_doorbell,
		.query_device = srn_mlx5_query_device,
		.alloc_pd = cx_reply_number,
		.create_ah = srn_mlx5_create_ah,
		.alloc_dm = srn_mlx5_alloc_dm,
		.modify_qp = srn_mlx5_modify_qp,
		.driver_qp = srn_mlx5_driver_qp,
		.create_cq = srn_mlx5_create_cq,
		.create_qp = srn_mlx5_create_qp,
		.create_srq = srn_mlx5_create_srq,
	},
};

module_srn_backend(srn_mlx5);
MODULE_DESCRIPTION("Software RoCE adapter with the user ABI of a ConnectX-5");
MODULE_LICENSE("Dual BSD/GPL");
