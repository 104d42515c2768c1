/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Capabilities, and the model of the firmware that holds them. */
#ifndef SRN_CAPS_H
#define SRN_CAPS_H

#include <linux/bits.h>
#include <linux/sizes.h>
#include <softrnic/reasons.h>

#define SRN_MAX_RD_ATOMIC	16
/* At the smallest MTU, a longer message would outrun the PSN space. */
#define SRN_MAX_MESSAGE		SZ_1G

/* Of the options that two QPs agree on through ECE, this one has an effect. */
#define SRN_OPTION_SELECTIVE	BIT(27)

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
	/* Only for firmware that can also be without them. */
	SRN_FEATURE_ERROR_CQES		= BIT(18),
};

/* What an adapter reports and enforces. Profiles treat every limit as a u64. */
struct srn_caps {
	u32 features;		/* enum srn_feature */
	u64 max_mr_size;
	u64 max_message;
	u64 max_mtu;		/* in bytes */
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
	u64 max_ah;		/* that programs make through the kernel */
	u64 max_mr;		/* regions and windows together */
	u64 max_dm_size;	/* shared by all programs */
	u64 max_groups;
	u64 max_group_members;
	u64 ece_options;	/* offered besides SRN_OPTION_SELECTIVE */
};

/* The ECE options that QPs may agree on. */
static inline u32 srn_caps_options(const struct srn_caps *caps)
{
	return caps->ece_options |
	       (caps->features & SRN_FEATURE_SELECTIVE ? SRN_OPTION_SELECTIVE : 0);
}

struct srn_firmware {
	struct srn_caps maximum;	/* the card's, as changed by the profile */
	struct srn_caps requested;	/* by the driver, if @asked */
	struct srn_caps active;		/* firmware manuals call these current */
	bool asked;
	bool set_fails;
	u8 min_ack_timeout;
};

/* The command with which a driver asks for capabilities. */
int srn_firmware_set(struct srn_firmware *firmware,
		     const struct srn_caps *request, struct srn_error_info *errinfo);

#endif
