/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Vendors' own drivers that cannot be loaded beside an adapter on old kernels. */
#ifndef SRN_COMPAT_RIVAL_H
#define SRN_COMPAT_RIVAL_H

struct srn_backend;

/* Says in the kernel log why the adapter @name cannot be added now. */
int srn_rival_check(const struct srn_backend *backend, const char *name);
int srn_rivals_init(void);
void srn_rivals_exit(void);

#endif
