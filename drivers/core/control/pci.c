// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A PCI function for a device, alone on a virtual host bridge. It has only a
 * configuration space, with no BAR and no interrupt.
 *
 * The function has the card's ids, so the vendor's driver would take it. It is
 * therefore reserved for the driver in this file before it is announced, and cannot
 * be unbound. Once it has been removed, its configuration space is gone, so that no
 * rescan finds it again without that reservation.
 */
#include "compat/pci.h"
#include "control/parent.h"

/* Firmware numbers its domains from 0, and some programs read only 16 bits. */
#define SRN_FIRST_DOMAIN	0x5200
#define SRN_LAST_DOMAIN		0xffff
#define SRN_EXPRESS		0x40	/* the offset of the PCI Express capability */

struct srn_pci_function {
	struct srn_pci_sysdata sysdata;
	struct pci_host_bridge *bridge;
	struct ib_device *ibdev;	/* with a reference */
	bool removed;			/* guarded by the lock against rescans */
	struct work_struct destroy_work;
	u8 config[PCI_CFG_SPACE_SIZE];
};

/* A device is freed in contexts that cannot take the lock against rescans. */
static struct workqueue_struct *srn_pci_workqueue;

static struct srn_pci_function *function_of_bus(const struct pci_bus *bus)
{
	return container_of(bus->sysdata, struct srn_pci_function, sysdata);
}

static int srn_pci_read(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
	const struct srn_pci_function *function = function_of_bus(bus);
	__le32 bytes = 0;

	if (devfn || READ_ONCE(function->removed)) {
		PCI_SET_ERROR_RESPONSE(value);
		return PCIBIOS_DEVICE_NOT_FOUND;
	}
	if (where + size <= sizeof(function->config))
		memcpy(&bytes, function->config + where, size);
	*value = le32_to_cpu(bytes);
	return PCIBIOS_SUCCESSFUL;
}

static int srn_pci_write(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops srn_pci_ops = {
	.read = srn_pci_read,
	.write = srn_pci_write,
};

static void fill_config(u8 *config, const struct srn_identity *identity)
{
	u16 link = identity->pcie_width << PCI_EXP_LNKSTA_NLW_SHIFT | identity->pcie_generation;
	const u16 words[][2] = {
		{ PCI_VENDOR_ID, identity->pci_vendor },
		{ PCI_DEVICE_ID, identity->pci_device },
		{ PCI_COMMAND, PCI_COMMAND_MASTER },
		{ PCI_STATUS, PCI_STATUS_CAP_LIST },
		{ PCI_CLASS_DEVICE, PCI_CLASS_NETWORK_ETHERNET },
		{ PCI_SUBSYSTEM_VENDOR_ID, identity->pci_vendor },
		{ PCI_CAPABILITY_LIST, SRN_EXPRESS },
		{ SRN_EXPRESS + PCI_CAP_LIST_ID, PCI_CAP_ID_EXP },
		{ SRN_EXPRESS + PCI_EXP_FLAGS, 2 },	/* an endpoint of version 2 */
		{ SRN_EXPRESS + PCI_EXP_LNKCAP, link },
		{ SRN_EXPRESS + PCI_EXP_LNKSTA, link },
		{ SRN_EXPRESS + PCI_EXP_LNKCAP2, GENMASK(identity->pcie_generation, 1) },
		{ SRN_EXPRESS + PCI_EXP_LNKCTL2, identity->pcie_generation },
	};
	u32 i;

	for (i = 0; i < ARRAY_SIZE(words); i++)
		*(__le16 *)(config + words[i][0]) = cpu_to_le16(words[i][1]);
}

/* A user can offer the driver any function, through new_id or driver_override. */
static int srn_pci_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	return pdev->bus->ops == &srn_pci_ops ? 0 : -ENODEV;
}

/* If a user removes the function, the device goes with it, like a card that is unplugged. */
static void srn_pci_remove(struct pci_dev *pdev)
{
	struct srn_pci_function *function = function_of_bus(pdev->bus);

	WRITE_ONCE(function->removed, true);
	ib_unregister_device(function->ibdev);
}

static struct pci_driver srn_pci_driver = {
	.name = KBUILD_MODNAME,
	.probe = srn_pci_probe,
	.remove = srn_pci_remove,
	.driver.suppress_bind_attrs = true,
	.driver.probe_type = PROBE_FORCE_SYNCHRONOUS,
};

static void remove_bridge(struct pci_host_bridge *bridge)
{
	pci_stop_root_bus(bridge->bus);
	pci_remove_root_bus(bridge->bus);
}

static void free_function(struct srn_pci_function *function)
{
	pci_free_host_bridge(function->bridge);
	put_device(&function->ibdev->dev);
	kfree(function);
}

static void srn_pci_destroy_work(struct work_struct *work)
{
	struct srn_pci_function *function = container_of(work, struct srn_pci_function,
							 destroy_work);

	pci_lock_rescan_remove();
	remove_bridge(function->bridge);
	pci_unlock_rescan_remove();
	free_function(function);
}

void srn_pci_destroy(struct srn_pci_function *function)
{
	queue_work(srn_pci_workqueue, &function->destroy_work);
}

static struct srn_pci_function *alloc_function(struct srn_device *sdev)
{
	struct srn_pci_function *function = kzalloc(sizeof(*function), GFP_KERNEL);
	struct pci_host_bridge *bridge = function ? pci_alloc_host_bridge(0) : NULL;

	if (!bridge) {
		kfree(function);
		return NULL;
	}
	bridge->sysdata = &function->sysdata;
	bridge->ops = &srn_pci_ops;
	function->bridge = bridge;
	function->ibdev = &sdev->ibdev;
	get_device(&sdev->ibdev.dev);
	INIT_WORK(&function->destroy_work, srn_pci_destroy_work);
	fill_config(function->config, &sdev->backend->identity);
	return function;
}

static int plug_in(struct srn_pci_function *function, int node, struct device **dev)
{
	struct pci_host_bridge *bridge = function->bridge;
	int domain = SRN_FIRST_DOMAIN, err;
	struct pci_dev *pdev;

	while (pci_find_bus(domain, 0))
		if (++domain > SRN_LAST_DOMAIN)
			return -ENOSPC;
	srn_pci_place(bridge, domain, node);
	err = pci_scan_root_bus_bridge(bridge);
	if (err)
		return err;

	pdev = list_first_entry_or_null(&bridge->bus->devices, struct pci_dev, bus_list);
	if (pdev && !srn_pci_reserve_for(pdev, srn_pci_driver.name)) {
		/* Some architectures know a bus's node only from their firmware. */
		set_dev_node(&bridge->bus->dev, node);
		set_dev_node(&pdev->dev, node);
		pci_bus_add_devices(bridge->bus);
	}
	if (!pdev || !pdev->dev.driver) {
		remove_bridge(bridge);
		return -ENOMEM;
	}
	*dev = &pdev->dev;
	return 0;
}

struct srn_pci_function *srn_pci_create(struct srn_device *sdev, struct device **dev)
{
	struct srn_pci_function *function = alloc_function(sdev);
	int err;

	if (!function)
		return ERR_PTR(-ENOMEM);
	/* A device that is deleted and added again should get the same address. */
	flush_workqueue(srn_pci_workqueue);
	pci_lock_rescan_remove();
	err = plug_in(function, sdev->firmware.numa_node, dev);
	if (!err)
		return function;
	pci_unlock_rescan_remove();
	free_function(function);
	return ERR_PTR(err);
}

int srn_pci_init(void)
{
	int err;

	srn_pci_workqueue = alloc_ordered_workqueue(KBUILD_MODNAME "_pci", 0);
	if (!srn_pci_workqueue)
		return -ENOMEM;
	err = pci_register_driver(&srn_pci_driver);
	if (err)
		destroy_workqueue(srn_pci_workqueue);
	return err;
}

void srn_pci_exit(void)
{
	destroy_workqueue(srn_pci_workqueue);
	pci_unregister_driver(&srn_pci_driver);
}
