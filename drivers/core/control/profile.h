/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Profiles, which say how a device's emulated firmware differs from the real card's. */
#ifndef SRN_CONTROL_PROFILE_H
#define SRN_CONTROL_PROFILE_H

#include <softrnic/backend.h>

/* An error message must be able to list every key. */
#define SRN_PROFILE_ERROR_SIZE 1024

struct seq_file;

struct srn_profile {
	struct srn_caps caps;
	u8 min_ack_timeout;
	bool ecn;
	enum srn_timing_mode timing;
	u32 timing_seed;
	bool pci;
	int numa_node;
	bool own_counters;
	bool driver_asks;
	bool set_caps_fails;
	char error[SRN_PROFILE_ERROR_SIZE];
};

/* Appends to @profile->error, and returns -EINVAL. */
__printf(2, 3)
int srn_profile_refuse(struct srn_profile *profile, const char *fmt, ...);

/*
 * Stores the link type of the last backend= setting in @type, such as
 * "softrnic_x" for "X". Returns -ENOENT if @text names no back end, and
 * -ENODATA if it has no setting at all.
 */
int srn_profile_link_type(const char *text, char type[MODULE_NAME_LEN]);
/* Parses @text for the back end of @type. On failure, @profile->error says why. */
int srn_profile_read(struct srn_profile *profile,
		     const struct srn_link_type *type, const char *text);
/* Prints the maximum, requested and current value of each capability. */
void srn_profile_show(struct seq_file *file, const struct srn_backend *backend,
		      const struct srn_firmware *firmware);

#endif
