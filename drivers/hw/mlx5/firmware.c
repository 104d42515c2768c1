// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the mlx5 driver asks of the firmware. */
#include "mlx5.h"

/*
 * The driver sends the command only if the firmware offers a capability to turn
 * on. Firmware that lacks these capabilities regards their bits as reserved,
 * and may fail the command.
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
