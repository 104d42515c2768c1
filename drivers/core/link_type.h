/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The loaded back ends, by the name of their link type. */
#ifndef SRN_LINK_TYPE_H
#define SRN_LINK_TYPE_H

struct srn_profile;

/* Loads the module of the link type @name, if there is one. */
void srn_link_type_load(const char *name);
/* Has the back end that @text names read it into the zeroed @profile. */
int srn_link_type_check_profile(struct srn_profile *profile, const char *text);

#endif
