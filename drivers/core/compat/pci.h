/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SRN_COMPAT_PCI_H
#define SRN_COMPAT_PCI_H

#include <linux/pci.h>

#include "compat/features.h"

/* Lets no driver but @name bind to @pdev. */
static inline int srn_pci_reserve_for(struct pci_dev *pdev, const char *name)
{
#ifdef SRN_HAVE_DEVICE_DRIVER_OVERRIDE
	return device_set_driver_override(&pdev->dev, name);
#else
	return driver_set_override(&pdev->dev, &pdev->driver_override, name, strlen(name));
#endif
}

#endif
