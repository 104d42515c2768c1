// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Adds a device on each netdev that a back end's netdev= parameter names, as it appears. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/nsproxy.h>
#include <linux/rtnetlink.h>

#include "control/control.h"

#define SRN_MAX_NAME_TRIES 256

struct srn_autolink {
	struct srn_link_type *type;
	struct notifier_block notifier;
	struct work_struct work;
	/* The namespace that loaded the module. A reference would keep it alive. */
	u64 net_cookie;
	int err;
	/* Netdevs that wait for the work item, each with a reference. Guarded by RTNL. */
	struct net_device *found[SRN_MAX_AUTOLINKS];
};

/* Entry n of the netdev= list is called sim<n>, or gets the first free name after that. */
static int add_numbered(struct srn_link_type *type, struct net_device *ndev,
			unsigned int number)
{
	char name[IB_DEVICE_NAME_MAX];
	int err;

	for (; number < SRN_MAX_NAME_TRIES; number++) {
		snprintf(name, sizeof(name), "sim%u", number);
		err = srn_device_add(type, name, ndev);
		if (err != -ENFILE)
			return err;
	}
	pr_err("cannot add an adapter on %s: no name up to %s is free\n",
	       ndev->name, name);
	return -ENFILE;
}

/* Registering a device takes RTNL, which the notifier holds, so a work item does it. */
static void srn_autolink_work(struct work_struct *work)
{
	struct srn_autolink *autolink;
	struct net_device *ndev;
	unsigned int i;
	int err;

	autolink = container_of(work, struct srn_autolink, work);
	for (i = 0; i < autolink->type->netdev_count; i++) {
		rtnl_lock();
		ndev = autolink->found[i];
		autolink->found[i] = NULL;
		rtnl_unlock();
		if (!ndev)
			continue;

		err = add_numbered(autolink->type, ndev, i);
		if (err)
			WRITE_ONCE(autolink->err, err);
		dev_put(ndev);
	}
}

/* A netdev that returns from another network namespace still has its device. */
static bool has_device(const struct net_device *ndev, const struct srn_link_type *type)
{
	const struct srn_device *sdev;

	ASSERT_RTNL();
	list_for_each_entry(sdev, &srn_devices, link)
		if (sdev->ndev == ndev && sdev->type == type)
			return true;
	return false;
}

static int srn_autolink_event(struct notifier_block *block, unsigned long event,
			      void *info)
{
	struct net_device *ndev = netdev_notifier_info_to_dev(info);
	struct srn_autolink *autolink;
	unsigned int i;

	autolink = container_of(block, struct srn_autolink, notifier);
	if (event != NETDEV_REGISTER && event != NETDEV_CHANGENAME)
		return NOTIFY_DONE;
	if (dev_net(ndev)->net_cookie != autolink->net_cookie || has_device(ndev, autolink->type))
		return NOTIFY_DONE;

	for (i = 0; i < autolink->type->netdev_count; i++) {
		if (strcmp(autolink->type->netdevs[i], ndev->name))
			continue;
		dev_hold(ndev);
		dev_put(autolink->found[i]);
		autolink->found[i] = ndev;
		queue_work(system_long_wq, &autolink->work);
	}
	return NOTIFY_DONE;
}

static int check_names(const struct srn_link_type *type)
{
	unsigned int i, j;

	for (i = 0; i < type->netdev_count; i++) {
		const char *name = type->netdevs[i];

		if (!dev_valid_name(name)) {
			pr_err("netdev=: \"%*pE\" cannot be a netdev's name\n",
			       (int)strlen(name), name);
			return -EINVAL;
		}
		for (j = 0; j < i; j++) {
			if (!strcmp(name, type->netdevs[j])) {
				pr_err("netdev=: %s is listed twice\n", name);
				return -EINVAL;
			}
		}
	}
	return 0;
}

int srn_autolink_start(struct srn_link_type *type)
{
	struct srn_autolink *autolink;
	int err = check_names(type);

	if (err)
		return err;

	autolink = kzalloc(sizeof(*autolink), GFP_KERNEL);
	if (!autolink)
		return -ENOMEM;
	autolink->type = type;
	autolink->net_cookie = current->nsproxy->net_ns->net_cookie;
	autolink->notifier.notifier_call = srn_autolink_event;
	INIT_WORK(&autolink->work, srn_autolink_work);

	/* Registering the notifier replays NETDEV_REGISTER for the existing netdevs. */
	err = register_netdevice_notifier(&autolink->notifier);
	flush_work(&autolink->work);
	if (err) {
		kfree(autolink);
		return err;
	}

	type->autolink = autolink;
	err = READ_ONCE(autolink->err);
	if (err)
		srn_autolink_stop(type);
	return err;
}

void srn_autolink_stop(struct srn_link_type *type)
{
	unregister_netdevice_notifier(&type->autolink->notifier);
	flush_work(&type->autolink->work);
	kfree(type->autolink);
}
