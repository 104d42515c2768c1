/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Adapters for the netdevs in a back end's netdev= parameter. */
#ifndef SRN_AUTOLINK_H
#define SRN_AUTOLINK_H

struct srn_link_type;

/* Fails if a name is bad, or if a netdev that exists now is refused. */
int srn_autolink_start(struct srn_link_type *type);
void srn_autolink_stop(struct srn_link_type *type);

#endif
