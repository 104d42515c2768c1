// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The files that scripts read in a device's own sysfs directory. */
#include <linux/device.h>

#include "verbs/verbs.h"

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
