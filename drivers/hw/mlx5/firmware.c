// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the mlx5 driver asks of the firmware. */
#include "mlx5.h"

/*
 * Only where there is something to raise is a command sent: firmware that
 * lacks these bits regards them as reserved, and may fail it.
 */
int srn_mlx5_negotiate(struct srn_firmware *firmware, struct srn_error_info *errinfo)
{
	u32 offered = firmware->maximum.features & MLX5_ODP_SRQ_RECEIVE;
	struct srn_caps request = firmware->active;

	if (!(firmware->active.features & SRN_FEATURE_ODP) || !offered)
		return 0;

	request.features |= offered;
	return srn_firmware_set(firmware, &request, errinfo);
}
