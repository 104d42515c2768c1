/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's capabilities, and the model of the firmware that holds them. */
#ifndef SRN_CAPS_H
#define SRN_CAPS_H

#include <linux/bits.h>
#include <linux/sizes.h>
#include <softrnic/reasons.h>

/*
 * The most RDMA READs and atomics that a QP can have in flight in each
 * direction.
 */
#define SRN_MAX_RD_ATOMIC	16

/* At the smallest MTU, a longer message would need too much of the PSN space. */
#define SRN_MAX_MESSAGE		SZ_1G

/* The most indirect keys that an access may pass on its way to an MR. */
#define SRN_MAX_INDIRECTION	4

/*
 * The ECE option for selective retransmission. Two QPs can agree on other
 * options too, but only this option changes how the transport behaves.
 */
#define SRN_OPTION_SELECTIVE	BIT(27)

/**
 * enum srn_feature - the optional features of a device
 * @SRN_FEATURE_ATOMICS: compare-and-swap and fetch-and-add
 * @SRN_FEATURE_TIMESTAMPS: completion timestamps, and the clock that they come from
 * @SRN_FEATURE_ROCE_V1: RoCEv1, in addition to RoCEv2
 * @SRN_FEATURE_UC: UC QPs
 * @SRN_FEATURE_UD: UD QPs; the GSI QP exists without this feature too
 * @SRN_FEATURE_SRQ: shared receive queues
 * @SRN_FEATURE_XRC: XRC domains, QPs and SRQs; needs SRQs
 * @SRN_FEATURE_WINDOWS: memory windows of types 1 and 2B
 * @SRN_FEATURE_ODP: on-demand paging
 * @SRN_FEATURE_ODP_IMPLICIT: ODP MRs that cover the whole address space
 * @SRN_FEATURE_ODP_RC_SRQ: ODP for the receives that an RC QP takes from an SRQ
 * @SRN_FEATURE_ODP_UD_SRQ: ODP for the receives that a UD QP takes from an SRQ
 * @SRN_FEATURE_ODP_XRC_SRQ: ODP for the receives of an XRC SRQ
 * @SRN_FEATURE_ECE: enhanced connection establishment
 * @SRN_FEATURE_SELECTIVE: selective retransmission; needs ECE
 * @SRN_FEATURE_MULTICAST: multicast groups; needs UD
 * @SRN_FEATURE_BLOCK_LOOPBACK: a QP can opt out of receiving its own multicast
 *   packets; needs multicast
 * @SRN_FEATURE_DEVICE_MEMORY: device memory
 * @SRN_FEATURE_ERROR_CQES: failed work requests get a CQE. Only a back end
 *   whose card can also work without error CQEs uses this flag.
 * @SRN_FEATURE_DEVX: applications can send commands to the firmware, and so make
 *   queues and indirect keys without the verbs
 * @SRN_FEATURE_DC: DC initiators and targets; needs SRQs
 * @SRN_FEATURE_CQ_MODERATION: a CQ can delay its completion events
 * @SRN_FEATURE_SCATTER: a QP can ask for its small messages to go into their CQEs
 * @SRN_FEATURE_DMABUF: MRs of dma-bufs that are in system memory
 *
 * The core turns a feature off if another feature that it needs is off.
 */
enum srn_feature {
	SRN_FEATURE_ATOMICS		= BIT(0),
	SRN_FEATURE_TIMESTAMPS		= BIT(1),
	SRN_FEATURE_ROCE_V1		= BIT(2),
	SRN_FEATURE_UC			= BIT(3),
	SRN_FEATURE_UD			= BIT(4),
	SRN_FEATURE_SRQ			= BIT(5),
	SRN_FEATURE_XRC			= BIT(6),
	SRN_FEATURE_WINDOWS		= BIT(7),
	SRN_FEATURE_ODP			= BIT(8),
	SRN_FEATURE_ODP_IMPLICIT	= BIT(9),
	SRN_FEATURE_ODP_RC_SRQ		= BIT(10),
	SRN_FEATURE_ODP_UD_SRQ		= BIT(11),
	SRN_FEATURE_ODP_XRC_SRQ		= BIT(12),
	SRN_FEATURE_ECE			= BIT(13),
	SRN_FEATURE_SELECTIVE		= BIT(14),
	SRN_FEATURE_MULTICAST		= BIT(15),
	SRN_FEATURE_BLOCK_LOOPBACK	= BIT(16),
	SRN_FEATURE_DEVICE_MEMORY	= BIT(17),
	SRN_FEATURE_ERROR_CQES		= BIT(18),
	SRN_FEATURE_DEVX		= BIT(19),
	SRN_FEATURE_DC			= BIT(20),
	SRN_FEATURE_CQ_MODERATION	= BIT(21),
	SRN_FEATURE_SCATTER		= BIT(22),
	SRN_FEATURE_DMABUF		= BIT(23),
};

/**
 * struct srn_caps - the capabilities that a device reports and enforces
 * @features: a mask of &enum srn_feature
 * @max_mr_size: the length of an MR, in bytes
 * @max_message: the length of a message, in bytes; at most %SRN_MAX_MESSAGE
 * @max_mtu: the path MTU, in bytes
 * @max_qp: the number of QPs
 * @max_qp_wr: the work requests in a send queue or a receive queue
 * @max_sge: the SGEs in a QP's work request; at most %SRN_MAX_RECV_SGE
 * @max_rd_atomic: the RDMA READs and atomics that a QP has in flight, as
 *   requester or as responder; at most %SRN_MAX_RD_ATOMIC
 * @max_cq: the number of CQs
 * @max_cqe: the entries in a CQ
 * @max_srq: the number of SRQs
 * @max_srq_wr: the work requests in an SRQ
 * @max_srq_sge: the SGEs in an SRQ's work request; at most %SRN_MAX_RECV_SGE
 * @max_pd: the number of PDs
 * @max_ah: the number of AHs that applications create through the kernel; 0 if
 *   the back end creates none
 * @max_mr: the number of MRs and memory windows together
 * @max_dm_size: the bytes of device memory, which all applications share
 * @max_groups: the number of multicast groups
 * @max_group_members: the QPs attached to one multicast group
 * @ece_options: the ECE options that are offered besides %SRN_OPTION_SELECTIVE
 *
 * Every limit is a u64, so that the profile parser can treat all limits alike.
 */
struct srn_caps {
	u32 features;
	u64 max_mr_size;
	u64 max_message;
	u64 max_mtu;
	u64 max_qp;
	u64 max_qp_wr;
	u64 max_sge;
	u64 max_rd_atomic;
	u64 max_cq;
	u64 max_cqe;
	u64 max_srq;
	u64 max_srq_wr;
	u64 max_srq_sge;
	u64 max_pd;
	u64 max_ah;
	u64 max_mr;
	u64 max_dm_size;
	u64 max_groups;
	u64 max_group_members;
	u64 ece_options;
};

/**
 * srn_caps_options() - get the ECE options that a device offers
 * @caps: the device's capabilities
 *
 * Context: Any context.
 * Return: a mask of the options that two QPs may agree on.
 */
static inline u32 srn_caps_options(const struct srn_caps *caps)
{
	return caps->ece_options |
	       (caps->features & SRN_FEATURE_SELECTIVE ? SRN_OPTION_SELECTIVE : 0);
}

/**
 * enum srn_timing_mode - when a device executes requests
 * @SRN_TIMING_IMMEDIATE: as soon as it can, which is usually within the post
 * @SRN_TIMING_SAMPLED: late for the first requests of each application's QP and
 *   for a sample of the others, and otherwise immediately
 * @SRN_TIMING_LATE: always after the poster has had time to run on
 */
enum srn_timing_mode {
	SRN_TIMING_IMMEDIATE,
	SRN_TIMING_SAMPLED,
	SRN_TIMING_LATE,
};

/**
 * struct srn_firmware - the state of a device's emulated firmware
 * @maximum: the card's capabilities, as changed by the profile
 * @requested: the capabilities that the driver asked for; valid if @asked
 * @active: the capabilities in effect, which firmware manuals call "current"
 * @asked: the driver has called srn_firmware_set()
 * @set_fails: the profile makes srn_firmware_set() fail
 * @min_ack_timeout: the lower bound on a QP's ACK timeout, encoded like the
 *   QP's timeout attribute; 0 if there is none
 * @ecn: every RoCEv2 packet is sent as ECN-capable, whatever its traffic class
 * @timing: when requests are executed
 * @timing_seed: decides the delays of late requests
 * @pci: the device's parent is a function on a virtual PCI bus
 * @numa_node: the NUMA node of the parent, or NUMA_NO_NODE
 * @own_counters: hw_counters has softrnic's own names beside the vendor's
 */
struct srn_firmware {
	struct srn_caps maximum;
	struct srn_caps requested;
	struct srn_caps active;
	bool asked;
	bool set_fails;
	u8 min_ack_timeout;
	bool ecn;
	enum srn_timing_mode timing;
	u32 timing_seed;
	bool pci;
	int numa_node;
	bool own_counters;
};

/**
 * srn_firmware_set() - ask the firmware for capabilities, as a driver would
 * @firmware: the firmware of the device that is being added
 * @request: the capabilities that are to become active
 * @errinfo: receives the error information on failure
 *
 * Context: Process context, in the back end's negotiate operation.
 * Return: 0, -EIO if the profile makes this command fail, or -EINVAL if
 * @request has a feature that the firmware lacks. On failure, the active
 * capabilities are unchanged.
 */
int srn_firmware_set(struct srn_firmware *firmware,
		     const struct srn_caps *request, struct srn_error_info *errinfo);

#endif
