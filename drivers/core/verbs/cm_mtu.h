/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The path MTU of the CM's connections, on an adapter whose max_mtu is lowered. */
#ifndef SRN_VERBS_CM_MTU_H
#define SRN_VERBS_CM_MTU_H

#include "device/device.h"

int srn_cm_mtus_create(struct srn_device *sdev);
void srn_cm_mtus_destroy(struct srn_device *sdev);

/* Both take any whole MAD, in any context. The first may change it. */
void srn_cm_mtu_outgoing(struct srn_cm_mtus *mtus, void *mad);
void srn_cm_mtu_incoming(struct srn_cm_mtus *mtus, void *mad);

/* The MTU in bytes, if a REQ has settled it for this move to RTR, or else 0. */
u32 srn_cm_mtu_find(const struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask);
/* Follows the move for which srn_cm_mtu_find() gave an MTU. */
void srn_cm_mtu_forget(const struct ib_qp *ibqp, const struct ib_qp_attr *attr);

#endif
