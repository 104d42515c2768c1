// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The emulated firmware, which holds a device's maximum, requested and active capabilities. */
#include "control/control.h"

static const struct {
	u32 features;
	u32 need;
} dependencies[] = {
	{ SRN_FEATURE_XRC, SRN_FEATURE_SRQ },
	{ SRN_FEATURE_DC, SRN_FEATURE_SRQ },
	{ SRN_FEATURE_ODP_IMPLICIT, SRN_FEATURE_ODP },
	{ SRN_FEATURE_ODP_RC_SRQ, SRN_FEATURE_ODP | SRN_FEATURE_SRQ },
	{ SRN_FEATURE_ODP_UD_SRQ, SRN_FEATURE_ODP | SRN_FEATURE_SRQ | SRN_FEATURE_UD },
	{ SRN_FEATURE_ODP_XRC_SRQ, SRN_FEATURE_ODP | SRN_FEATURE_XRC },
	{ SRN_FEATURE_SELECTIVE, SRN_FEATURE_ECE },
	{ SRN_FEATURE_MULTICAST, SRN_FEATURE_UD },
	{ SRN_FEATURE_BLOCK_LOOPBACK, SRN_FEATURE_MULTICAST },
};

/* Makes @caps the active capabilities, less the features whose prerequisites are missing. */
static void activate(struct srn_firmware *firmware, const struct srn_caps *caps)
{
	struct srn_caps *active = &firmware->active;
	unsigned int i;

	*active = *caps;
	for (i = 0; i < ARRAY_SIZE(dependencies); i++)
		if (dependencies[i].need & ~active->features)
			active->features &= ~dependencies[i].features;
}

int srn_firmware_set(struct srn_firmware *firmware,
		     const struct srn_caps *request, struct srn_error_info *errinfo)
{
	u32 reserved = request->features & ~firmware->maximum.features;

	firmware->requested = *request;
	firmware->asked = true;
	if (firmware->set_fails)
		return srn_set_error(errinfo, -EIO, SRN_REASON_VERB_INVALID,
				     "the firmware failed the command that sets capabilities (set_caps_fails=on)");
	if (reserved)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "the driver asked for features %#x, which the firmware lacks",
				     reserved);
	activate(firmware, request);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_firmware_set);

int srn_firmware_start(struct srn_firmware *firmware,
		       const struct srn_backend *backend,
		       const struct srn_profile *profile, struct srn_error_info *errinfo)
{
	struct srn_caps initial = profile->caps;

	firmware->maximum = profile->caps;
	firmware->set_fails = profile->set_caps_fails;
	firmware->min_ack_timeout = profile->min_ack_timeout;
	firmware->ecn = profile->ecn;
	firmware->timing = profile->timing;
	firmware->timing_seed = profile->timing_seed;
	firmware->pci = profile->pci;
	firmware->numa_node = profile->numa_node;
	firmware->own_counters = profile->own_counters;
	initial.features &= ~backend->features_on_request;
	activate(firmware, &initial);

	if (!profile->driver_asks || !backend->ops.negotiate)
		return 0;
	return backend->ops.negotiate(firmware, errinfo);
}
