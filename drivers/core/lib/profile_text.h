/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Parsing the KEY=VALUE lines of profiles and rules, as people type and editors save them. */
#ifndef SRN_LIB_PROFILE_TEXT_H
#define SRN_LIB_PROFILE_TEXT_H

#include <linux/types.h>

struct srn_setting {
	char *key;		/* in lower case, with _ for - */
	char *value;		/* in lower case; NULL if the line has no = */
};

/*
 * Cuts the next setting out of *@text, passing over blank lines and comments.
 * Returns false at the end.
 */
bool srn_next_setting(char **text, struct srn_setting *setting);

/* Both parse a setting's value, and return -EINVAL if it is malformed. */
int srn_parse_switch(const char *value, bool *on);
/* Returns -ERANGE for a number that does not fit. */
int srn_parse_number(const char *value, u64 *number);

#endif
