/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The adapter as the RDMA core sees it. */
#ifndef SRN_VERBS_DEVICE_H
#define SRN_VERBS_DEVICE_H

struct srn_adapter;

/* Fills in the ib_device ahead of its registration. */
void srn_device_setup(struct srn_adapter *adapter);

#endif
