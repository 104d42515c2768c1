/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's parent in sysfs, where topology code expects the card's PCI function. */
#ifndef SRN_CONTROL_PARENT_H
#define SRN_CONTROL_PARENT_H

#include "device/device.h"

/*
 * parent.c. If srn_parent_create() succeeds, srn_parent_ready() must follow once the
 * device has been registered, or has failed to. Neither may be called under RTNL.
 * srn_parent_destroy() also removes what a failed srn_parent_create() made.
 */
int srn_parent_create(struct srn_device *sdev);
void srn_parent_ready(struct srn_device *sdev);
/* These need RTNL. The first makes or renews the link to the netdev. */
int srn_parent_link(struct srn_device *sdev);
void srn_parent_destroy(struct srn_device *sdev);

/* pci.c. On success, the caller holds the PCI core's lock against rescans and removals. */
struct srn_pci_function *srn_pci_create(struct srn_device *sdev, struct device **dev);
/* Removes the function a little later. The device must have left sysfs. */
void srn_pci_destroy(struct srn_pci_function *function);
int srn_pci_init(void);
void srn_pci_exit(void);

#endif
