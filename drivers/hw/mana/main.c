// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The description of a Microsoft Azure Network Adapter, as libmana sees the card. */
#include "mana.h"

/* The provider rounds a CQ's size up to a power of two before the kernel sees the size. */
static int mana_check_caps(const struct srn_caps *caps, struct srn_error_info *errinfo)
{
	return srn_check_ring_limit("max_cqe", caps->max_cqe, 0, errinfo);
}

static const struct srn_dump_segment mana_segments[] = {
	{ .dumps = SRN_IN_HISTORY, .rows = srn_history_segments },
	{ .dumps = SRN_IN_ALL_DUMPS, .rows = srn_present_segments },
	{}
};

static const struct srn_backend srn_mana = {
	.driver_id = MANA_DRIVER_ID,
	.abi_version = MANA_ABI_VERSION,
	.context_size = sizeof(struct mana_context),
	.identity = {
		.model = "Azure MANA",
		.hca_type = "MANA",
		.firmware = "0.0.0",
		.vendor_oui = 0x1414,
		.pci_vendor = 0x1414,
		.pci_device = 0x00ba,
		.part_id = 3,		/* the type of the card's RDMA function */
		.link_width = IB_WIDTH_4X,
		.link_speed = IB_SPEED_EDR,
		.pcie_generation = 4,
		.pcie_width = 16,
		.gids = 16,
	},
	.numbering.qp_shift = MANA_TAG_BITS,
	.device_flags = IB_DEVICE_RC_RNR_NAK_GEN,
	.has_fixed_description = true,
	.hides_dm_size = true,
	.caps = {
		.features = SRN_FEATURE_ERROR_CQES | SRN_FEATURE_DEVICE_MEMORY,
		.max_mr_size = U64_MAX,
		.max_message = SZ_16M,
		.max_mtu = 4096,
		.max_qp = SZ_64K,
		.max_qp_wr = SZ_32K,
		.max_sge = MANA_MAX_SGE,
		.max_rd_atomic = 16,
		.max_cq = SZ_64K,
		.max_cqe = SZ_1M,
		.max_pd = SZ_64K,
		.max_mr = SZ_1M,
		.max_dm_size = SZ_128K,
	},
	.optional_features = SRN_FEATURE_DMABUF,
	.features_on_request = SRN_FEATURE_ERROR_CQES,
	.counters = srn_mana_counters,
	.segments = mana_segments,
	.ops = {
		.check_caps = mana_check_caps,
		.negotiate = srn_mana_negotiate,
		.mmap = srn_mana_mmap,
		.doorbell = srn_mana_doorbell,
		.create_cq = srn_mana_create_cq,
		.create_qp = srn_mana_create_qp,
	},
};

module_srn_backend(srn_mana);
MODULE_DESCRIPTION("Software RoCE adapter with the user ABI of an Azure MANA");
MODULE_LICENSE("Dual BSD/GPL");
