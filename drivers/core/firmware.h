/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Bringing an adapter's firmware up. */
#ifndef SRN_FIRMWARE_H
#define SRN_FIRMWARE_H

#include <softrnic/backend.h>

struct srn_profile;

/* Powers on with @profile, and lets the back end's driver half negotiate. */
int srn_firmware_start(struct srn_firmware *firmware,
		       const struct srn_backend *backend,
		       const struct srn_profile *profile,
		       struct srn_cause *cause);

#endif
