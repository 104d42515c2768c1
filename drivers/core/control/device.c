// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Creating and removing devices. Removal can start in the RDMA core, in the
 * netdev notifier or at module exit, and always ends in srn_device_dealloc().
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/rtnetlink.h>
#include <net/addrconf.h>

#include "control/control.h"
#include "control/dump/dump.h"
#include "control/parent.h"
#include "device/gid.h"
#include "device/log.h"
#include "device/statistics.h"
#include "transport/transport.h"
#include "verbs/cm_mtu.h"
#include "verbs/verbs.h"

/* Vendor ABIs and the InfiniBand specification reserve small object numbers. */
#define SRN_FIRST_ID 0x40

LIST_HEAD(srn_devices);

static bool guid_in_use(__be64 guid)
{
	struct srn_device *sdev;

	ASSERT_RTNL();
	list_for_each_entry(sdev, &srn_devices, link)
		if (sdev->ibdev.node_guid == guid)
			return true;
	return false;
}

/*
 * Derives the GUID from the MAC address. VLANs and netdevs in other namespaces
 * can share that address, so the GUID is stepped until it is unique.
 */
static __be64 choose_guid(const struct net_device *ndev)
{
	__be64 guid;

	addrconf_addr_eui48((u8 *)&guid, ndev->dev_addr);
	while (guid_in_use(guid))
		be64_add_cpu(&guid, BIT_ULL(24));
	return guid;
}

static int claim_netdev(struct srn_device *sdev, const char *name)
{
	int err;

	rtnl_lock();
	err = srn_netdev_check(sdev->ndev, name) ?:
	      srn_conflict_check(sdev->backend, name);
	if (!err) {
		sdev->ibdev.node_guid = choose_guid(sdev->ndev);
		sdev->port_active = srn_port_active(sdev);
		list_add_tail(&sdev->link, &srn_devices);
	}
	rtnl_unlock();
	return err;
}

static int negotiate(struct srn_firmware *firmware, struct srn_profile *profile,
		     const struct srn_link_type *type, const char *text)
{
	struct srn_error_info errinfo;
	int err = srn_profile_read(profile, type, text);

	if (err)
		return err;
	err = srn_firmware_start(firmware, type->backend, profile, &errinfo);
	if (err)
		srn_profile_refuse(profile, "%s", errinfo.text);
	return err;
}

static int start_firmware(struct srn_firmware *firmware,
			  const struct srn_link_type *type, const char *name,
			  const char *text)
{
	struct srn_profile *profile = kmalloc(sizeof(*profile), GFP_KERNEL);
	int err = -ENOMEM;

	if (profile && text) {
		err = negotiate(firmware, profile, type, text);
		srn_configfs_explain(name, profile->error);
		if (err)
			pr_err("cannot add %*pE: %s\n", (int)strlen(name), name,
			       profile->error);
	}
	kfree(profile);
	return err;
}

static void init_tables(struct srn_device *sdev)
{
	const struct srn_numbering *ids = &sdev->backend->numbering;
	const struct srn_caps *caps = sdev->caps;

	srn_table_init(&sdev->pds, "PDs", 1, 0, caps->max_pd);
	srn_table_init(&sdev->keys, "keys", SRN_FIRST_ID, 0, caps->max_mr);
	srn_table_init(&sdev->cqs, "CQs", SRN_FIRST_ID, ids->last_cq,
		       caps->max_cq);
	srn_table_init(&sdev->srqs, "SRQs", SRN_FIRST_ID, ids->last_srq,
		       caps->max_srq);
	srn_table_init(&sdev->qps, "QPs", SRN_FIRST_ID, ids->last_qp,
		       caps->max_qp);
	srn_table_space(&sdev->qps, ids->qp_shift);
	sdev->xrc_targets.ids = XA_LIMIT(ids->xrc_target_flag | SRN_FIRST_ID,
					 ids->xrc_target_flag | ids->last_qp);
	srn_table_init(&sdev->ahs, "AHs", 1, ids->last_ah, caps->max_ah);
	srn_table_init(&sdev->dms, "device memories", 0, U16_MAX, U16_MAX);
}

/* This also cleans up after an srn_device_add() that failed half way. */
static void srn_device_dealloc(struct ib_device *ibdev)
{
	struct srn_device *sdev = to_srn_device(ibdev);
	int kind;

	cancel_work_sync(&sdev->gid_rescan);
	rtnl_lock();
	srn_management_destroy(sdev);
	srn_rules_detach(sdev);
	srn_vlan_hook_remove(sdev);
	rtnl_unlock();
	/* The GIDs are deleted, but a packet may have looked one up just before that. */
	synchronize_net();
	srn_rules_stop(sdev);
	srn_tx_queues_destroy(sdev);
	kvfree(sdev->dumps.snapshot);
	for (kind = 0; kind < SRN_OBJECT_KINDS; kind++)
		srn_failures_destroy(&sdev->failures[kind]);
	kfree(sdev->profile);
	srn_debugfs_remove(sdev);
	srn_cm_mtus_destroy(sdev);
	srn_log_destroy(sdev->log);
	xa_destroy(&sdev->counter_sets);
	srn_statistics_destroy(sdev);
	free_percpu(sdev->counters);
	srn_table_destroy(&sdev->dms);
	srn_table_destroy(&sdev->ahs);
	srn_table_destroy(&sdev->qps);
	srn_table_destroy(&sdev->srqs);
	srn_table_destroy(&sdev->cqs);
	srn_table_destroy(&sdev->keys);
	srn_table_destroy(&sdev->pds);

	rtnl_lock();
	srn_parent_destroy(sdev);
	list_del(&sdev->link);
	dev_put(sdev->ndev);
	rtnl_unlock();
}

/* On success, the device owns @profile. */
static struct srn_device *alloc_device(const struct srn_link_type *type,
				       const struct srn_firmware *firmware,
				       const char *profile,
				       struct net_device *ndev)
{
	struct srn_device *sdev = ib_alloc_device(srn_device, ibdev);
	int kind;

	if (!sdev)
		return NULL;

	sdev->type = type;
	sdev->backend = type->backend;
	sdev->firmware = *firmware;
	sdev->caps = &sdev->firmware.active;
	sdev->profile = profile;
	sdev->ndev = ndev;
	dev_hold(ndev);
	INIT_LIST_HEAD(&sdev->link);
	INIT_WORK(&sdev->gid_rescan, srn_gid_rescan);
	init_tables(sdev);
	srn_rules_init(sdev);
	sdev->receive = srn_transport_receive;
	for (kind = 0; kind < SRN_OBJECT_KINDS; kind++)
		srn_failures_init(&sdev->failures[kind]);
	xa_init_flags(&sdev->counter_sets, XA_FLAGS_ALLOC1);
	sdev->ibdev.ops.dealloc_driver = srn_device_dealloc;
	return sdev;
}

static int prepare_device(struct srn_device *sdev)
{
	enum srn_timing_mode timing = sdev->firmware.timing;
	int err;

	sdev->counters = alloc_percpu(struct srn_counters);
	sdev->log = srn_log_create(timing == SRN_TIMING_IMMEDIATE ? NULL : srn_timing_names[timing],
				   sdev->firmware.timing_seed);
	if (!sdev->counters || !sdev->log)
		return -ENOMEM;
	err = srn_statistics_create(sdev) ?: srn_cm_mtus_create(sdev);
	if (!err)
		srn_verbs_setup(sdev);
	return err;
}

static int attach_to_netdev(struct srn_device *sdev, const char *name)
{
	int err;

	rtnl_lock();
	err = sdev->netdev_gone ? -ENODEV : srn_parent_link(sdev);
	sdev->parent_linked = !err;
	err = err ?: srn_management_create(sdev, name);
	rtnl_unlock();
	return err;
}

static int register_device(struct srn_device *sdev, const char *name)
{
	struct ib_device *ibdev = &sdev->ibdev;
	int err = srn_parent_create(sdev);

	if (err)
		return err;

	/* Hold a reference, since a registered device can be removed at any moment. */
	get_device(&ibdev->dev);
	WRITE_ONCE(sdev->registering_task, current);
	err = attach_to_netdev(sdev, name) ?: ib_register_device(ibdev, name, NULL);
	WRITE_ONCE(sdev->registering_task, NULL);
	srn_parent_ready(sdev);
	if (!err && ib_device_try_get(ibdev)) {
		rtnl_lock();
		srn_netdev_follow(sdev);
		srn_rules_attach(sdev);
		rtnl_unlock();
		ib_device_put(ibdev);
	}
	put_device(&ibdev->dev);
	return err;
}

int srn_device_add(const struct srn_link_type *type, const char *name,
		   struct net_device *ndev)
{
	char *profile = srn_configfs_profile(name);
	struct srn_firmware firmware = {};
	struct srn_device *sdev;
	int err;

	err = start_firmware(&firmware, type, name, profile);
	sdev = err ? NULL : alloc_device(type, &firmware, profile, ndev);
	if (!sdev) {
		kfree(profile);
		return err ?: -ENOMEM;
	}

	err = prepare_device(sdev) ?: claim_netdev(sdev, name);
	if (err)
		goto err_dealloc;

	err = register_device(sdev, name);
	if (!err)
		return 0;
	if (err != -ENFILE)
		pr_err("cannot add %*pE: registration failed: %pe\n",
		       (int)strlen(name), name, ERR_PTR(err));
err_dealloc:
	ib_dealloc_device(&sdev->ibdev);
	return err;
}

static struct ib_device *get_any_of_type(const struct srn_link_type *type)
{
	struct ib_device *found = NULL;
	struct srn_device *sdev;

	rtnl_lock();
	list_for_each_entry(sdev, &srn_devices, link) {
		if (sdev->type == type) {
			found = &sdev->ibdev;
			get_device(&found->dev);
			break;
		}
	}
	rtnl_unlock();
	return found;
}

/*
 * ib_unregister_driver() cannot be used, because it would also remove the
 * vendor's real devices, which have the same driver id. If a removal is already
 * under way, ib_unregister_device() waits for it.
 */
void srn_device_remove_all(const struct srn_link_type *type)
{
	struct ib_device *ibdev;

	while ((ibdev = get_any_of_type(type))) {
		ib_unregister_device(ibdev);
		put_device(&ibdev->dev);
	}
}

static int client_add(struct ib_device *ibdev)
{
	if (ibdev->ops.dealloc_driver != srn_device_dealloc)
		return -EOPNOTSUPP;
	srn_debugfs_add(to_srn_device(ibdev));
	return 0;
}

/* The RDMA core announces a rename only to its clients, and not to the driver. */
static void client_rename(struct ib_device *ibdev, void *data)
{
	struct srn_device *sdev = to_srn_device(ibdev);

	srn_debugfs_rename(sdev);
	rtnl_lock();
	srn_management_rename(sdev);
	srn_rules_attach(sdev);
	rtnl_unlock();
}

/*
 * Clients are removed in reverse order, so this runs before uverbs destroys the
 * applications' objects. It is the last chance to write flush completions for a
 * thread that only polls its CQ.
 */
static void client_remove(struct ib_device *ibdev, void *data)
{
	srn_fail_user_qps(to_srn_device(ibdev));
}

static struct ib_client srn_client = {
	.name = KBUILD_MODNAME,
	.add = client_add,
	.rename = client_rename,
	.remove = client_remove,
};

int srn_devices_init(void)
{
	int err = srn_conflicts_init();

	if (err)
		return err;
	err = srn_pci_init();
	if (err)
		goto err_conflicts;
	err = ib_register_client(&srn_client);
	if (err)
		goto err_pci;
	return 0;

err_pci:
	srn_pci_exit();
err_conflicts:
	srn_conflicts_exit();
	return err;
}

void srn_devices_exit(void)
{
	ib_unregister_client(&srn_client);
	srn_pci_exit();
	srn_conflicts_exit();
}
