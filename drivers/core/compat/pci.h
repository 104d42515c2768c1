/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SRN_COMPAT_PCI_H
#define SRN_COMPAT_PCI_H

#include <linux/pci-ecam.h>
#include <linux/pci.h>

#include "compat/features.h"

/* The architecture's PCI code expects its own structure behind a bridge's sysdata. */
#ifdef CONFIG_X86
#define srn_pci_sysdata pci_sysdata

static inline void srn_pci_place(struct pci_host_bridge *bridge, int domain, int node)
{
	*(struct pci_sysdata *)bridge->sysdata = (struct pci_sysdata) {
		.domain = domain,
		.node = node,
	};
}
#else
#define srn_pci_sysdata pci_config_window

static inline void srn_pci_place(struct pci_host_bridge *bridge, int domain, int node)
{
	bridge->domain_nr = domain;
}
#endif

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
