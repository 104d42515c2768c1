// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The description of a Broadcom BCM57508, as libbnxt_re sees the card. */
#include "bnxt.h"

/* Doorbells and WQEs have 20 bits for the number of a queue or an AH. */
#define BNXT_LAST_ID (SZ_1M - 1)

static int bnxt_check_caps(const struct srn_caps *caps, struct srn_error_info *errinfo)
{
	if (caps->max_sge != BNXT_MAX_SGE)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "max_sge cannot be %llu; libbnxt_re works only with %u",
				     caps->max_sge, BNXT_MAX_SGE);
	/*
	 * With any other limit, the provider would cut its ring to the limit,
	 * while the back end would round the ring up.
	 */
	return srn_check_ring_limit("max_cqe", caps->max_cqe, 1, errinfo);
}

#define BNXT_CONTEXTS(id, kind, entry_size) \
	{ id, BIT(SRN_DUMP_DRIVER), srn_dump_failed, kind, SRN_FAILED_OBJECTS * (entry_size) }

/*
 * The driver dump has the card's segment order and sizes. The crash dump stays
 * in memory, so its segments are sized to their content.
 */
static const struct srn_dump_segment bnxt_segments[] = {
	BNXT_CONTEXTS(SRN_SEGMENT_FAILED_QPS, SRN_OBJECT_QP, 1088),
	BNXT_CONTEXTS(SRN_SEGMENT_FAILED_CQS, SRN_OBJECT_CQ, 128),
	BNXT_CONTEXTS(SRN_SEGMENT_FAILED_MRS, SRN_OBJECT_MR, 128),
	BNXT_CONTEXTS(SRN_SEGMENT_FAILED_SRQS, SRN_OBJECT_SRQ, 192),
	{ SRN_SEGMENT_LOG, BIT(SRN_DUMP_DRIVER), srn_dump_log, .size = SZ_32M },
	{ .dumps = BIT(SRN_DUMP_CRASH), .rows = srn_history_segments },
	{ .dumps = SRN_IN_ALL_DUMPS, .rows = srn_present_segments },
	{}
};

static const struct srn_backend srn_bnxt = {
	.driver_id = RDMA_DRIVER_BNXT_RE,
	.conflicting_driver = __is_defined(SRN_BNXT_RE_UNREGISTERS_BY_ID) ? "bnxt_re" : NULL,
	.abi_version = BNXT_ABI_VERSION,
	.context_size = sizeof(struct bnxt_context),
	.identity = {
		.model = "BCM57508",
		.hca_type = "0x1750",
		.firmware = "229.0.141.0",
		.firmware_version = 229 | 141 << 16,
		.vendor_oui = 0x14e4,
		.pci_vendor = 0x14e4,
		.pci_device = BNXT_CHIP,
		.link_width = IB_WIDTH_4X,
		.link_speed = IB_SPEED_EDR,
		.pcie_generation = 4,
		.pcie_width = 16,
		.gids = 256,
	},
	.numbering = {
		/* The provider misreads the high byte of a datagram's source QPN. */
		.last_qp = U16_MAX,
		.last_cq = BNXT_LAST_ID,
		.last_srq = BNXT_LAST_ID,
		.last_ah = BNXT_LAST_ID,
	},
	/* The card also reports MEM_MGT_EXTENSIONS, but the provider posts no invalidation. */
	.device_flags = IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
			IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_CURR_QP_STATE_MOD,
	.has_global_atomics = true,
	.has_port_counters = true,
	.caps = {
		.features = SRN_FEATURE_ATOMICS | SRN_FEATURE_ROCE_V1 |
			    SRN_FEATURE_UD | SRN_FEATURE_SRQ,
		.max_mr_size = BIT_ULL(40),
		.max_message = SZ_1G,
		.max_mtu = 4096,
		.max_qp = 65472,
		/* A send CQE has 16 bits for the index. */
		.max_qp_wr = SZ_64K - BNXT_SEND_SPARE,
		.max_sge = BNXT_MAX_SGE,
		.max_rd_atomic = 16,
		.max_cq = SZ_128K,
		.max_cqe = SZ_1M - 1,
		.max_srq = SZ_8K,
		.max_srq_wr = SZ_64K - 1,
		.max_srq_sge = BNXT_MAX_SGE,
		.max_pd = SZ_64K,
		.max_ah = BNXT_LAST_ID,
		.max_mr = SZ_256K,
	},
	.optional_features = SRN_FEATURE_DMABUF,
	.counters = srn_bnxt_counters,
	.segments = bnxt_segments,
	.ops = {
		.check_caps = bnxt_check_caps,
		.open = srn_bnxt_open,
		.close = srn_bnxt_close,
		.mmap = srn_bnxt_mmap,
		.doorbell = srn_bnxt_doorbell,
		.alloc_pd = srn_bnxt_alloc_pd,
		.create_ah = srn_bnxt_create_ah,
		.create_cq = srn_bnxt_create_cq,
		.create_qp = srn_bnxt_create_qp,
		.create_srq = srn_bnxt_create_srq,
	},
};

module_srn_backend(srn_bnxt);
MODULE_DESCRIPTION("Software RoCE adapter with the user ABI of a Broadcom BCM57508");
MODULE_LICENSE("Dual BSD/GPL");
