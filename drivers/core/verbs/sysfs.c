// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What scripts and topology code read about a device in sysfs. */
#include <linux/device.h>
#include <linux/rtnetlink.h>

#include "verbs/verbs.h"

struct srn_parent {
	struct device *dev;
	struct kobject *net;
	char linked[IFNAMSIZ];	/* the name of the link in net/ */
	int number;
};

static DEFINE_IDA(srn_parent_numbers);

static struct srn_device *device_of_sysfs(struct device *dev)
{
	return rdma_device_to_drv_device(dev, struct srn_device, ibdev);
}

static ssize_t board_id_show(struct device *dev, struct device_attribute *attr,
			     char *buf)
{
	return sysfs_emit(buf, "%s\n", device_of_sysfs(dev)->type->link_ops.type);
}
static DEVICE_ATTR_RO(board_id);

static ssize_t hca_type_show(struct device *dev, struct device_attribute *attr,
			     char *buf)
{
	return sysfs_emit(buf, "%s\n",
			  device_of_sysfs(dev)->backend->identity.hca_type);
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t hw_rev_show(struct device *dev, struct device_attribute *attr,
			   char *buf)
{
	return sysfs_emit(buf, "0x%x\n", device_of_sysfs(dev)->ibdev.attrs.hw_ver);
}
static DEVICE_ATTR_RO(hw_rev);

static ssize_t parent_show(struct device *dev, struct device_attribute *attr,
			   char *buf)
{
	return sysfs_emit(buf, "%s\n", device_of_sysfs(dev)->ndev->name);
}
static DEVICE_ATTR_RO(parent);

/* Shows the management netdev's name and namespace inode, or nothing if it has gone. */
static ssize_t management_show(struct device *dev, struct device_attribute *attr,
			       char *buf)
{
	struct net_device *ndev;
	ssize_t length = 0;

	rcu_read_lock();
	ndev = rcu_dereference(device_of_sysfs(dev)->management);
	if (ndev)
		length = sysfs_emit(buf, "%s net:[%u]\n", ndev->name,
				    dev_net(ndev)->ns.inum);
	rcu_read_unlock();
	return length;
}
static DEVICE_ATTR_RO(management);

static struct attribute *device_attrs[] = {
	&dev_attr_management.attr,
	&dev_attr_board_id.attr,
	&dev_attr_hca_type.attr,
	&dev_attr_hw_rev.attr,
	&dev_attr_parent.attr,
	NULL
};

const struct attribute_group srn_device_group = { .attrs = device_attrs };

static const struct srn_identity *identity_of(struct device *parent)
{
	const struct srn_device *sdev = dev_get_drvdata(parent);

	return &sdev->backend->identity;
}

static ssize_t vendor_show(struct device *dev, struct device_attribute *attr,
			   char *buf)
{
	return sysfs_emit(buf, "0x%04x\n", identity_of(dev)->pci_vendor);
}
static DEVICE_ATTR_RO(vendor);

static ssize_t device_show(struct device *dev, struct device_attribute *attr,
			   char *buf)
{
	return sysfs_emit(buf, "0x%04x\n", identity_of(dev)->pci_device);
}
static DEVICE_ATTR_RO(device);

/* The parent is on no bus and sends no uevent, so this loads no driver. */
static ssize_t modalias_show(struct device *dev, struct device_attribute *attr,
			     char *buf)
{
	const struct srn_identity *identity = identity_of(dev);

	return sysfs_emit(buf, "pci:v%08Xd%08Xsv%08Xsd00000000bc02sc00i00\n",
			  identity->pci_vendor, identity->pci_device,
			  identity->pci_vendor);
}
static DEVICE_ATTR_RO(modalias);

/* Work runs on the CPU that posts it, so no NUMA node is closer than another. */
static ssize_t numa_node_show(struct device *dev, struct device_attribute *attr,
			      char *buf)
{
	return sysfs_emit(buf, "%d\n", NUMA_NO_NODE);
}
static DEVICE_ATTR_RO(numa_node);

static ssize_t local_cpus_show(struct device *dev,
			       struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%*pb\n", cpumask_pr_args(cpu_online_mask));
}
static DEVICE_ATTR_RO(local_cpus);

static ssize_t local_cpulist_show(struct device *dev,
				  struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(cpu_online_mask));
}
static DEVICE_ATTR_RO(local_cpulist);

static struct attribute *parent_attrs[] = {
	&dev_attr_vendor.attr,
	&dev_attr_device.attr,
	&dev_attr_modalias.attr,
	&dev_attr_numa_node.attr,
	&dev_attr_local_cpus.attr,
	&dev_attr_local_cpulist.attr,
	NULL
};

static const struct attribute_group parent_group = { .attrs = parent_attrs };

static int link_netdev(struct srn_parent *parent, struct net_device *ndev)
{
	strscpy(parent->linked, ndev->name, sizeof(parent->linked));
	return sysfs_create_link(parent->net, &ndev->dev.kobj, parent->linked);
}

/* On failure, srn_parent_destroy() removes what was made. */
int srn_parent_create(struct srn_device *sdev)
{
	char name[sizeof(KBUILD_MODNAME) + 12];
	struct srn_parent *parent;
	struct device *dev;
	int err;

	ASSERT_RTNL();
	if (sdev->netdev_gone)
		return -ENODEV;
	parent = kzalloc(sizeof(*parent), GFP_KERNEL);
	if (!parent)
		return -ENOMEM;
	sdev->parent = parent;

	parent->number = ida_alloc(&srn_parent_numbers, GFP_KERNEL);
	if (parent->number < 0)
		return parent->number;
	snprintf(name, sizeof(name), KBUILD_MODNAME "%d", parent->number);

	/* The driver core owns a root device's release function, so it can outlive this module. */
	dev = root_device_register(name);
	if (IS_ERR(dev))
		return PTR_ERR(dev);
	parent->dev = dev;
	sdev->ibdev.dev.parent = dev;
	dev_set_drvdata(dev, sdev);

	err = sysfs_create_group(&dev->kobj, &parent_group);
	if (err)
		return err;
	parent->net = kobject_create_and_add("net", &dev->kobj);
	if (!parent->net)
		return -ENOMEM;
	return link_netdev(parent, sdev->ndev);
}

void srn_parent_relink(struct srn_device *sdev)
{
	struct srn_parent *parent = sdev->parent;

	ASSERT_RTNL();
	if (!parent || !parent->net)
		return;
	sysfs_remove_link(parent->net, parent->linked);
	if (link_netdev(parent, sdev->ndev))
		dev_warn(parent->dev, "cannot link to the renamed netdev\n");
}

void srn_parent_destroy(struct srn_device *sdev)
{
	struct srn_parent *parent = sdev->parent;

	ASSERT_RTNL();
	if (!parent)
		return;
	/* Removing a directory removes its files and waits for their readers. */
	kobject_put(parent->net);
	if (parent->dev)
		root_device_unregister(parent->dev);
	if (parent->number >= 0)
		ida_free(&srn_parent_numbers, parent->number);
	kfree(parent);
}
