// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Decides which netdevs can carry a device, and tracks the state of those that
 * do. The RDMA core tracks the addresses, and the MTU is read where it is
 * needed.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>

#include "control/control.h"
#include "control/dump/dump.h"
#include "control/parent.h"
#include "device/counters.h"
#include "net/multicast.h"

static int refuse_netdev(const struct net_device *ndev, const char *name, int err,
			 const char *why)
{
	pr_err("cannot add %*pE on %s: %s\n", (int)strlen(name), name,
	       ndev->name, why);
	return err;
}

/* The RDMA core gives a VLAN's addresses only to a device on a netdev below the VLAN. */
static int refuse_vlan(const struct net_device *ndev, const char *name)
{
	const struct net_device *real = vlan_dev_real_dev(ndev);

	pr_err("cannot add %*pE on %s: a VLAN netdev gets no IP GID; use %s%s, whose adapter also has the VLAN's addresses\n",
	       (int)strlen(name), name, ndev->name, real->name,
	       net_eq(dev_net(real), dev_net(ndev)) ? "" : " in its own network namespace");
	return -EINVAL;
}

static int match_rdma_device(struct device *dev, void *found)
{
	return dev->class && !strcmp(dev->class->name, "infiniband");
}

static bool carries_rdma_device(struct net_device *ndev)
{
	struct srn_device *sdev;
	struct ib_device *ibdev;

	list_for_each_entry(sdev, &srn_devices, link)
		if (sdev->ndev == ndev)
			return true;

	ibdev = ib_device_get_by_netdev(ndev, RDMA_DRIVER_UNKNOWN);
	if (ibdev)
		ib_device_put(ibdev);
	return ibdev;
}

/*
 * Some drivers never call ib_device_set_netdev(), so look for an RDMA device
 * that has the same parent as the netdev.
 */
static bool is_port_of_rdma_card(struct net_device *ndev)
{
	return ndev->dev.parent &&
	       device_for_each_child(ndev->dev.parent, NULL, match_rdma_device);
}

static int visit_relative(struct net_device *ndev,
			  struct netdev_nested_priv *priv)
{
	return carries_rdma_device(ndev);
}

/* A device gets GIDs for all uppers of its netdev, so stacked devices would share GIDs. */
static bool relative_carries_rdma_device(struct net_device *ndev)
{
	struct netdev_nested_priv priv = {};
	bool found;

	rcu_read_lock();
	found = netdev_walk_all_upper_dev_rcu(ndev, visit_relative, &priv);
	rcu_read_unlock();
	return found || netdev_walk_all_lower_dev(ndev, visit_relative, &priv);
}

int srn_netdev_check(struct net_device *ndev, const char *name)
{
	ASSERT_RTNL();
	if (ndev->reg_state != NETREG_REGISTERED)
		return refuse_netdev(ndev, name, -ENODEV, "it is being removed");
	if (ndev->type != ARPHRD_ETHER)
		return refuse_netdev(ndev, name, -EINVAL,
				     "it is not an Ethernet device");
	if (carries_rdma_device(ndev) || is_port_of_rdma_card(ndev))
		return refuse_netdev(ndev, name, -EEXIST,
				     "it already carries a RoCE device");
	if (relative_carries_rdma_device(ndev))
		return refuse_netdev(ndev, name, -EEXIST,
				     "a netdev above or below it already carries a RoCE device");
	if (is_vlan_dev(ndev))
		return refuse_vlan(ndev, name);
	return 0;
}

/*
 * The notifier cannot replace the management netdev, because a namespace that
 * ends sends its netdevs home while it walks their list.
 */
static void srn_move_management(struct work_struct *work)
{
	struct srn_device *sdev;

	rtnl_lock();
	list_for_each_entry(sdev, &srn_devices, link) {
		if (!sdev->netdev_moved || !ib_device_try_get(&sdev->ibdev))
			continue;
		sdev->netdev_moved = false;
		srn_management_replace(sdev);
		ib_device_put(&sdev->ibdev);
	}
	rtnl_unlock();
}

static DECLARE_WORK(srn_move_work, srn_move_management);

void srn_netdev_follow(struct srn_device *sdev)
{
	bool active = srn_port_active(sdev);
	struct ib_event event = {
		.device = &sdev->ibdev,
		.element.port_num = SRN_PORT,
		.event = active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	ASSERT_RTNL();
	if (sdev->netdev_moved)
		schedule_work(&srn_move_work);
	if (sdev->netdev_gone) {
		/* Unregistering takes RTNL, which is held here, so it has to be queued. */
		ib_unregister_device_queued(&sdev->ibdev);
	} else if (sdev->port_active != active) {
		sdev->port_active = active;
		srn_count(sdev, SRN_LINK_DOWNS, !active);
		ib_dispatch_event(&event);
	}
}

/* A device that has no link yet gets one with the new name when it registers. */
static void relink_parent(struct srn_device *sdev)
{
	if (sdev->parent_linked && srn_parent_link(sdev))
		pr_warn("cannot link to the renamed netdev %s\n", sdev->ndev->name);
}

/*
 * A netdev that moves to another network namespace is announced as unregistered
 * and registered again, but its reg_state stays. It loses its multicast groups
 * on the way, and may get a new name.
 */
static void note_event(struct srn_device *sdev, unsigned long event)
{
	switch (event) {
	case NETDEV_UNREGISTER:
		if (sdev->ndev->reg_state != NETREG_REGISTERED)
			sdev->netdev_gone = true;
		break;
	case NETDEV_REGISTER:
		sdev->netdev_moved = true;
		srn_groups_rejoin(sdev);
		relink_parent(sdev);
		break;
	case NETDEV_CHANGENAME:
		relink_parent(sdev);
		break;
	}
}

static int srn_netdev_event(struct notifier_block *block, unsigned long event,
			    void *info)
{
	struct net_device *ndev = netdev_notifier_info_to_dev(info);
	struct srn_device *sdev;

	list_for_each_entry(sdev, &srn_devices, link) {
		if (sdev->ndev != ndev)
			continue;
		note_event(sdev, event);
		/* A device that is still registering catches up in register_device(). */
		if (ib_device_try_get(&sdev->ibdev)) {
			srn_netdev_follow(sdev);
			ib_device_put(&sdev->ibdev);
		}
	}
	return NOTIFY_DONE;
}

static struct notifier_block srn_netdev_notifier = {
	.notifier_call = srn_netdev_event,
};

int srn_netdev_init(void)
{
	return register_netdevice_notifier(&srn_netdev_notifier);
}

void srn_netdev_exit(void)
{
	unregister_netdevice_notifier(&srn_netdev_notifier);
	cancel_work_sync(&srn_move_work);
}
