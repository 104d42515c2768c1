/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The path MTU of the CM's connections, on a device whose max_mtu is lowered. */
#ifndef SRN_VERBS_CM_MTU_H
#define SRN_VERBS_CM_MTU_H

#include "device/device.h"

int srn_cm_mtus_create(struct srn_device *sdev);
void srn_cm_mtus_destroy(struct srn_device *sdev);

/* Both accept any complete MAD, in any context. An outgoing REQ may be modified. */
void srn_cm_mtu_outgoing(struct srn_cm_mtus *mtus, void *mad);
void srn_cm_mtu_incoming(struct srn_cm_mtus *mtus, void *mad);

/* Returns the MTU in bytes if a REQ has negotiated it for this transition to RTR, or else 0. */
u32 srn_cm_mtu_find(const struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask);
/* Forgets the REQ, after the transition for which srn_cm_mtu_find() returned an MTU. */
void srn_cm_mtu_forget(const struct ib_qp *ibqp, const struct ib_qp_attr *attr);

#endif
