// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The two commands with which the mana driver negotiates error CQEs. */
#include "mana.h"

#define MANA_OFFERS_ERROR_CQES		BIT(4)
#define MANA_REQUESTS_ERROR_CQES	BIT(1)

static u64 query_feature_flags(const struct srn_firmware *firmware)
{
	return firmware->maximum.features & SRN_FEATURE_ERROR_CQES ?
	       MANA_OFFERS_ERROR_CQES : 0;
}

static int create_adapter(struct srn_firmware *firmware, u64 feature_flags,
			  struct srn_error_info *errinfo)
{
	struct srn_caps request = firmware->active;

	if (feature_flags & MANA_REQUESTS_ERROR_CQES)
		request.features |= SRN_FEATURE_ERROR_CQES;
	return srn_firmware_set(firmware, &request, errinfo);
}

int srn_mana_negotiate(struct srn_firmware *firmware, struct srn_error_info *errinfo)
{
	bool offered = query_feature_flags(firmware) & MANA_OFFERS_ERROR_CQES;

	return create_adapter(firmware, offered ? MANA_REQUESTS_ERROR_CQES : 0, errinfo);
}
