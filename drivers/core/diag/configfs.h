/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* softrnic/<adapter>/ in configfs: what a user sets for an adapter of that name. */
#ifndef SRN_DIAG_CONFIGFS_H
#define SRN_DIAG_CONFIGFS_H

/* Returns a copy of the profile's text, empty if there is none, or NULL. */
char *srn_configfs_profile(const char *name);
/* Leaves the cause of a refusal, or "", in the folder's error attribute. */
void srn_configfs_explain(const char *name, const char *error);

int srn_configfs_init(void);
void srn_configfs_exit(void);

#endif
