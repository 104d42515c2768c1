// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The management netdev, through which ethtool reads a device's counters and dumps. */
#include <linux/ethtool.h>
#include <linux/if_arp.h>
#include <net/rtnetlink.h>

#include "control/dump/dump.h"
#include "device/counters.h"
#include "device/log.h"

static struct srn_device *device_of_netdev(const struct net_device *ndev)
{
	return *(struct srn_device **)netdev_priv(ndev);
}

static void srn_get_drvinfo(struct net_device *ndev, struct ethtool_drvinfo *info)
{
	const struct srn_device *sdev = device_of_netdev(ndev);

	strscpy(info->driver, sdev->type->link_ops.type, sizeof(info->driver));
	strscpy(info->version, SRN_VERSION, sizeof(info->version));
	strscpy(info->fw_version, sdev->backend->identity.firmware,
		sizeof(info->fw_version));
	strscpy(info->bus_info, sdev->ibdev.name, sizeof(info->bus_info));
}

static int srn_get_sset_count(struct net_device *ndev, int set)
{
	return set == ETH_SS_STATS ? SRN_OWN_COUNTERS : -EOPNOTSUPP;
}

static void srn_get_strings(struct net_device *ndev, u32 set, u8 *strings)
{
	unsigned int i;

	for (i = 0; i < SRN_OWN_COUNTERS; i++)
		strscpy(strings + i * ETH_GSTRING_LEN, srn_own_counters[i].name, ETH_GSTRING_LEN);
}

static void srn_get_ethtool_stats(struct net_device *ndev,
				  struct ethtool_stats *stats, u64 *values)
{
	unsigned int i;

	for (i = 0; i < SRN_OWN_COUNTERS; i++)
		values[i] = srn_counter_read(device_of_netdev(ndev), SRN_FIRST_OWN_COUNTER + i);
}

/* ethtool shows only the errno, so the explanation goes to the event log. */
static int refuse_ethtool(struct srn_device *sdev, int err, const char *why)
{
	srn_report(sdev, SRN_REASON_VERB_INVALID, "ethtool: %s (%pe)", why,
		   ERR_PTR(err));
	return err;
}

static int srn_set_dump(struct net_device *ndev, struct ethtool_dump *request)
{
	struct srn_device *sdev = device_of_netdev(ndev);

	if (request->flag > SRN_DUMP_DRIVER)
		return refuse_ethtool(sdev, -EINVAL,
				      "the dump flags are 0 (live), 1 (snapshot) and 2 (driver)");
	sdev->dumps.flag = request->flag;
	sdev->dumps.announced = 0;
	return 0;
}

/*
 * The ethtool command asks for the length, and the kernel asks again before it
 * fetches the data. The reported length never shrinks, so that the command gets
 * as many bytes as it was promised.
 */
static int srn_get_dump_flag(struct net_device *ndev, struct ethtool_dump *reply)
{
	struct srn_device *sdev = device_of_netdev(ndev);
	struct srn_dumps *dumps = &sdev->dumps;
	u32 length = dumps->snapshot_size;

	if (dumps->flag != SRN_DUMP_CRASH)
		length = srn_dump_estimate(sdev, dumps->flag);
	else if (!dumps->snapshot)
		return refuse_ethtool(sdev, -ENODATA,
				      "there is no snapshot, since the adapter has had no fatal error");
	dumps->announced = max(dumps->announced, length);
	reply->flag = dumps->flag;
	reply->len = dumps->announced;
	return 0;
}

static int srn_get_dump_data(struct net_device *ndev, struct ethtool_dump *request,
			     void *buffer)
{
	struct srn_device *sdev = device_of_netdev(ndev);
	const struct srn_dumps *dumps = &sdev->dumps;
	bool frozen = dumps->flag == SRN_DUMP_CRASH;

	if (request->len < (frozen ? dumps->snapshot_size : SRN_SMALLEST_DUMP))
		return refuse_ethtool(sdev, -ENOSPC, "the buffer is too small for the dump");
	request->flag = dumps->flag;
	if (frozen)
		memcpy(buffer, dumps->snapshot, dumps->snapshot_size);
	else
		srn_dump_write(sdev, dumps->flag, buffer, request->len);
	return 0;
}

static const struct ethtool_ops srn_ethtool_ops = {
	.get_drvinfo = srn_get_drvinfo,
	.get_sset_count = srn_get_sset_count,
	.get_strings = srn_get_strings,
	.get_ethtool_stats = srn_get_ethtool_stats,
	.set_dump = srn_set_dump,
	.get_dump_flag = srn_get_dump_flag,
	.get_dump_data = srn_get_dump_data,
};

/* The management netdev stays down, so that it gets no address, route or packet. */
static int srn_management_open(struct net_device *ndev)
{
	return -EOPNOTSUPP;
}

static netdev_tx_t srn_management_xmit(struct sk_buff *skb, struct net_device *ndev)
{
	kfree_skb(skb);
	return NETDEV_TX_OK;
}

static void srn_management_uninit(struct net_device *ndev)
{
	RCU_INIT_POINTER(device_of_netdev(ndev)->management, NULL);
}

static const struct net_device_ops srn_management_ops = {
	.ndo_open = srn_management_open,
	.ndo_start_xmit = srn_management_xmit,
	.ndo_uninit = srn_management_uninit,
};

/*
 * A netdev with link operations is destroyed along with its namespace; any
 * other would move to the initial namespace. The kind is not registered, so
 * users cannot add or delete such a netdev.
 */
static const struct rtnl_link_ops srn_management_kind = { .kind = KBUILD_MODNAME };

/* Network managers leave a netdev of an unknown device type alone. */
static const struct device_type srn_management_type = { .name = KBUILD_MODNAME };

static void setup(struct net_device *ndev)
{
	ndev->type = ARPHRD_VOID;
	ndev->flags = IFF_NOARP;
	ndev->priv_flags |= IFF_NO_QUEUE;
	ndev->needs_free_netdev = true;
	ndev->netdev_ops = &srn_management_ops;
	ndev->ethtool_ops = &srn_ethtool_ops;
	ndev->rtnl_link_ops = &srn_management_kind;
	SET_NETDEV_DEVTYPE(ndev, &srn_management_type);
}

int srn_management_create(struct srn_device *sdev, const char *name)
{
	struct net *net = dev_net(sdev->ndev);
	struct net_device *ndev;
	int err;

	ASSERT_RTNL();
	if (!dev_valid_name(name) || strchr(name, '%') || netdev_name_in_use(net, name) ||
	    !strcmp(name, "all") || !strcmp(name, "default"))
		name = KBUILD_MODNAME "%d";
	ndev = alloc_netdev(sizeof(sdev), name, NET_NAME_PREDICTABLE, setup);
	if (!ndev)
		return -ENOMEM;
	*(struct srn_device **)netdev_priv(ndev) = sdev;
	dev_net_set(ndev, net);
	err = register_netdevice(ndev);
	if (err)
		free_netdev(ndev);
	else
		rcu_assign_pointer(sdev->management, ndev);
	return err;
}

void srn_management_replace(struct srn_device *sdev)
{
	int err;

	if (sdev->netdev_gone || !check_net(dev_net(sdev->ndev)))
		return;

	srn_management_destroy(sdev);
	err = srn_management_create(sdev, sdev->ibdev.name);
	if (err)
		dev_warn(&sdev->ibdev.dev, "cannot make the management netdev anew: %pe\n",
			 ERR_PTR(err));
}

/* A module cannot rename a netdev, so the management netdev is replaced with a new one. */
void srn_management_rename(struct srn_device *sdev)
{
	struct net_device *ndev = rtnl_dereference(sdev->management);

	/* If the user has renamed the netdev itself, keep that name. */
	if (ndev && ndev->name_assign_type != NET_NAME_RENAMED)
		srn_management_replace(sdev);
}

void srn_management_destroy(struct srn_device *sdev)
{
	struct net_device *ndev = rtnl_dereference(sdev->management);

	if (ndev)
		unregister_netdevice(ndev);
}
