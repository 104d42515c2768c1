/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The commands of programs that an adapter answers in the RDMA core's place. */
#ifndef SRN_VERBS_UVERBS_H
#define SRN_VERBS_UVERBS_H

struct srn_adapter;

/* Gives the ib_device these commands and the back end's, ahead of its registration. */
void srn_uverbs_setup(struct srn_adapter *adapter);

#endif
