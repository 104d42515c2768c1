// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* By default the parent is on no bus, and only has the files of a PCI function. */
#include <linux/pci.h>
#include <linux/rtnetlink.h>

#include "control/parent.h"

struct srn_parent {
	struct device *dev;
	struct srn_pci_function *function;	/* NULL unless @dev is one */
	int number;				/* in the name of any other @dev */
	/* Guarded by RTNL. */
	struct kobject *net;
	char linked[IFNAMSIZ];			/* the name of the link in net/ */
};

static DEFINE_IDA(srn_parent_numbers);

static const struct srn_identity *identity_of(struct device *parent)
{
	const struct srn_device *sdev = dev_get_drvdata(parent);

	return &sdev->backend->identity;
}

static ssize_t vendor_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "0x%04x\n", identity_of(dev)->pci_vendor);
}
static DEVICE_ATTR_RO(vendor);

static ssize_t device_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "0x%04x\n", identity_of(dev)->pci_device);
}
static DEVICE_ATTR_RO(device);

/* The parent is on no bus and sends no uevent, so this loads no driver. */
static ssize_t modalias_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct srn_identity *identity = identity_of(dev);

	return sysfs_emit(buf, "pci:v%08Xd%08Xsv%08Xsd00000000bc02sc00i00\n",
			  identity->pci_vendor, identity->pci_device,
			  identity->pci_vendor);
}
static DEVICE_ATTR_RO(modalias);

static ssize_t max_link_speed_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	static const char * const speeds[] = { "2.5", "5.0", "8.0", "16.0", "32.0" };

	return sysfs_emit(buf, "%s GT/s PCIe\n", speeds[identity_of(dev)->pcie_generation - 1]);
}
static DEVICE_ATTR_RO(max_link_speed);

static ssize_t max_link_width_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", identity_of(dev)->pcie_width);
}
static DEVICE_ATTR_RO(max_link_width);

static struct device_attribute dev_attr_current_link_speed =
	__ATTR(current_link_speed, 0444, max_link_speed_show, NULL);
static struct device_attribute dev_attr_current_link_width =
	__ATTR(current_link_width, 0444, max_link_width_show, NULL);

static ssize_t numa_node_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", dev_to_node(dev));
}
static DEVICE_ATTR_RO(numa_node);

static const struct cpumask *local_cpus_of(struct device *dev)
{
	return dev_to_node(dev) == NUMA_NO_NODE ? cpu_online_mask :
						  cpumask_of_node(dev_to_node(dev));
}

static ssize_t local_cpus_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%*pb\n", cpumask_pr_args(local_cpus_of(dev)));
}
static DEVICE_ATTR_RO(local_cpus);

static ssize_t local_cpulist_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(local_cpus_of(dev)));
}
static DEVICE_ATTR_RO(local_cpulist);

static struct attribute *parent_attrs[] = {
	&dev_attr_vendor.attr,
	&dev_attr_device.attr,
	&dev_attr_modalias.attr,
	&dev_attr_current_link_speed.attr,
	&dev_attr_current_link_width.attr,
	&dev_attr_max_link_speed.attr,
	&dev_attr_max_link_width.attr,
	&dev_attr_numa_node.attr,
	&dev_attr_local_cpus.attr,
	&dev_attr_local_cpulist.attr,
	NULL
};

static const struct attribute_group parent_group = { .attrs = parent_attrs };

static int create_root_device(struct srn_device *sdev, struct srn_parent *parent)
{
	char name[sizeof(KBUILD_MODNAME) + 20];
	struct device *dev;

	parent->number = ida_alloc(&srn_parent_numbers, GFP_KERNEL);
	if (parent->number < 0)
		return parent->number;
	/* NCCL takes parents that differ only in their last four characters for one card. */
	snprintf(name, sizeof(name), KBUILD_MODNAME "%d.card", parent->number);

	/* The driver core owns a root device's release function, so it can outlive this module. */
	dev = root_device_register(name);
	if (IS_ERR(dev))
		return PTR_ERR(dev);
	parent->dev = dev;
	dev_set_drvdata(dev, sdev);
	set_dev_node(dev, sdev->firmware.numa_node);
	return sysfs_create_group(&dev->kobj, &parent_group);
}

int srn_parent_create(struct srn_device *sdev)
{
	struct srn_parent *parent = kzalloc(sizeof(*parent), GFP_KERNEL);
	int err;

	if (!parent)
		return -ENOMEM;
	sdev->parent = parent;
	parent->number = -1;
	if (sdev->firmware.pci) {
		parent->function = srn_pci_create(sdev, &parent->dev);
		err = PTR_ERR_OR_ZERO(parent->function);
	} else {
		err = create_root_device(sdev, parent);
	}
	sdev->ibdev.dev.parent = parent->dev;
	return err;
}

void srn_parent_ready(struct srn_device *sdev)
{
	if (sdev->firmware.pci)
		pci_unlock_rescan_remove();
}

int srn_parent_link(struct srn_device *sdev)
{
	struct srn_parent *parent = sdev->parent;

	ASSERT_RTNL();
	if (parent->net)
		sysfs_remove_link(parent->net, parent->linked);
	else
		parent->net = kobject_create_and_add("net", &parent->dev->kobj);
	if (!parent->net)
		return -ENOMEM;
	strscpy(parent->linked, sdev->ndev->name, sizeof(parent->linked));
	return sysfs_create_link(parent->net, &sdev->ndev->dev.kobj, parent->linked);
}

void srn_parent_destroy(struct srn_device *sdev)
{
	struct srn_parent *parent = sdev->parent;

	ASSERT_RTNL();
	if (!parent)
		return;
	/* Removing a directory removes its files and waits for their readers. */
	kobject_put(parent->net);
	if (!IS_ERR_OR_NULL(parent->function))
		srn_pci_destroy(parent->function);
	else if (parent->dev)
		root_device_unregister(parent->dev);
	if (parent->number >= 0)
		ida_free(&srn_parent_numbers, parent->number);
	kfree(parent);
}
