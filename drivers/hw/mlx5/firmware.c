// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the mlx5 driver asks of the firmware, and which limits its rings allow. */
#include "mlx5.h"

/*
 * Only where there is something to raise is a command sent: firmware that
 * lacks these bits regards them as reserved, and may fail it.
 */
int srn_mlx5_negotiate(struct srn_firmware *firmware, struct srn_cause *cause)
{
	u32 offered = firmware->maximum.features & MLX5_ODP_SRQ_RECEIVE;
	struct srn_caps request = firmware->active;

	if (!(firmware->active.features & SRN_FEATURE_ODP) || !offered)
		return 0;

	request.features |= offered;
	return srn_firmware_set(firmware, &request, cause);
}

/* The library rounds these up to one below a power of two before we see them. */
static int check_ring_limit(const char *key, u64 limit, struct srn_cause *cause)
{
	if (is_power_of_2(limit + 1))
		return 0;
	return srn_blame(cause, -EINVAL, SRN_REASON_VERB_INVALID,
			 "%s cannot be %llu; it takes one less than a power of two, such as %lu or %lu",
			 key, limit, rounddown_pow_of_two(limit + 1) - 1,
			 roundup_pow_of_two(limit + 1) - 1);
}

int srn_mlx5_check_caps(const struct srn_caps *caps, struct srn_cause *cause)
{
	return check_ring_limit("max_cqe", caps->max_cqe, cause) ?:
	       check_ring_limit("max_srq_wr", caps->max_srq_wr, cause) ?:
	       check_ring_limit("max_srq_sge", caps->max_srq_sge, cause);
}
