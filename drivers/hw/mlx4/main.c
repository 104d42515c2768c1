// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The description of a ConnectX-3 Pro, as libmlx4 sees the card. */
#include "mlx4.h"

static const struct srn_dump_segment mlx4_segments[] = {
	{ .dumps = SRN_IN_HISTORY, .rows = srn_history_segments },
	{ SRN_SEGMENT_GROUPS, SRN_IN_ALL_DUMPS, srn_dump_groups },
	{ .dumps = SRN_IN_ALL_DUMPS, .rows = srn_present_segments },
	{}
};

static const struct srn_backend srn_mlx4 = {
	.driver_id = RDMA_DRIVER_MLX4,
	.abi_version = MLX4_ABI_VERSION,
	.identity = {
		.model = "ConnectX-3 Pro",
		.hca_type = "MT4103",
		.firmware = "2.42.5000",
		.firmware_version = 2ULL << 32 | 42 << 16 | 5000,
		.vendor_oui = 0x02c9,
		.pci_vendor = 0x15b3,
		.pci_device = 0x1007,
		.link_width = IB_WIDTH_4X,
		.link_speed = IB_SPEED_QDR,
		.pcie_generation = 3,
		.pcie_width = 8,
		.gids = 128,
	},
	.numbering = {
		.last_qp = MLX4_TABLE_SIZE - 1,
		.last_srq = MLX4_TABLE_SIZE - 1,
		.xrc_target_flag = MLX4_XRC_TARGET,
	},
	.device_flags = IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
			IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_MEM_MGT_EXTENSIONS |
			IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR,
	.has_port_counters = true,
	.max_read_sge = 30,
	.max_cq_period = U16_MAX,
	.timestamp_mask = GENMASK_ULL(47, 0),
	.default_profile = "min_ack_timeout=16",
	.caps = {
		.features = SRN_FEATURE_ATOMICS | SRN_FEATURE_ROCE_V1 |
			    SRN_FEATURE_UC | SRN_FEATURE_UD | SRN_FEATURE_SRQ |
			    SRN_FEATURE_XRC | SRN_FEATURE_WINDOWS |
			    SRN_FEATURE_MULTICAST | SRN_FEATURE_BLOCK_LOOPBACK |
			    SRN_FEATURE_TIMESTAMPS | SRN_FEATURE_CQ_MODERATION,
		.max_mr_size = U64_MAX,
		.max_message = SZ_1G,
		.max_mtu = 4096,
		.max_qp = 393144,
		.max_qp_wr = 16351,
		.max_sge = 32,
		.max_rd_atomic = 16,
		.max_cq = 65408,
		.max_cqe = SZ_4M - 1,
		.max_srq = 65472,
		.max_srq_wr = SZ_16K - 1,
		.max_srq_sge = 31,
		.max_pd = 32764,
		.max_mr = 524032,
		.max_groups = SZ_8K,
		.max_group_members = 244,
	},
	.counters = srn_mlx4_counters,
	.segments = mlx4_segments,
	.ops = {
		.check_caps = cx_check_caps,
		.open = srn_mlx4_open,
		.mmap = srn_mlx4_mmap,
		.doorbell = srn_mlx4_doorbell,
		.query_device = srn_mlx4_query_device,
		.alloc_pd = cx_reply_number,
		.create_cq = srn_mlx4_create_cq,
		.create_qp = srn_mlx4_create_qp,
		.create_srq = srn_mlx4_create_srq,
	},
};

module_srn_backend(srn_mlx4);
MODULE_DESCRIPTION("Software RoCE adapter with the user ABI of a ConnectX-3 Pro");
MODULE_LICENSE("Dual BSD/GPL");
