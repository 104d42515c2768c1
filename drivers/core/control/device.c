// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The life of an adapter. Removal can start in the RDMA core, in the netdev
 * notifier or at module exit; each way ends in srn_adapter_dealloc().
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/rtnetlink.h>
#include <net/addrconf.h>

#include "control/control.h"
#include "control/dump/dump.h"
#include "device/counters.h"
#include "device/log.h"
#include "transport/transport.h"
#include "verbs/cm_mtu.h"
#include "verbs/verbs.h"

/* ABIs and the specification give small numbers meanings of their own. */
#define SRN_FIRST_ID 0x40

LIST_HEAD(srn_adapters);

static bool guid_in_use(__be64 guid)
{
	struct srn_adapter *adapter;

	ASSERT_RTNL();
	list_for_each_entry(adapter, &srn_adapters, link)
		if (adapter->ibdev.node_guid == guid)
			return true;
	return false;
}

/* From the MAC address, which VLANs and namespaces let netdevs share. */
static __be64 choose_guid(const struct net_device *ndev)
{
	__be64 guid;

	addrconf_addr_eui48((u8 *)&guid, ndev->dev_addr);
	while (guid_in_use(guid))
		be64_add_cpu(&guid, BIT_ULL(24));
	return guid;
}

static int claim_netdev(struct srn_adapter *adapter, const char *name)
{
	int err;

	rtnl_lock();
	err = srn_netdev_check(adapter->ndev, name) ?:
	      srn_rival_check(adapter->backend, name);
	if (!err) {
		adapter->ibdev.node_guid = choose_guid(adapter->ndev);
		adapter->port_active = srn_port_active(adapter);
		list_add_tail(&adapter->link, &srn_adapters);
	}
	rtnl_unlock();
	return err;
}

static int negotiate(struct srn_firmware *firmware, struct srn_profile *profile,
		     const struct srn_link_type *type, const char *text)
{
	struct srn_cause cause;
	int err = srn_profile_read(profile, type, text);

	if (err)
		return err;
	err = srn_firmware_start(firmware, type->backend, profile, &cause);
	if (err)
		srn_profile_refuse(profile, "%s", cause.text);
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

static void init_tables(struct srn_adapter *adapter)
{
	const struct srn_numbering *ids = &adapter->backend->numbering;
	const struct srn_caps *caps = adapter->caps;

	srn_table_init(&adapter->pds, "PDs", 1, 0, caps->max_pd);
	srn_table_init(&adapter->keys, "keys", SRN_FIRST_ID, 0, caps->max_mr);
	srn_table_init(&adapter->cqs, "CQs", SRN_FIRST_ID, ids->last_cq,
		       caps->max_cq);
	srn_table_init(&adapter->srqs, "SRQs", SRN_FIRST_ID, ids->last_srq,
		       caps->max_srq);
	srn_table_init(&adapter->qps, "QPs", SRN_FIRST_ID, ids->last_qp,
		       caps->max_qp);
	srn_table_space(&adapter->qps, ids->qp_shift);
	adapter->xrc_targets.ids = XA_LIMIT(ids->xrc_target_flag | SRN_FIRST_ID,
					    ids->xrc_target_flag | ids->last_qp);
	srn_table_init(&adapter->ahs, "AHs", 1, ids->last_ah, caps->max_ah);
	srn_table_init(&adapter->dms, "device memories", 0, U16_MAX, U16_MAX);
}

/* Also undoes an srn_adapter_add() that failed half way. */
static void srn_adapter_dealloc(struct ib_device *ibdev)
{
	struct srn_adapter *adapter = to_srn_adapter(ibdev);
	int kind;

	rtnl_lock();
	srn_management_destroy(adapter);
	srn_rules_detach(adapter);
	rtnl_unlock();
	/* The GIDs are gone, but a packet may have found one just before. */
	synchronize_net();
	srn_rules_stop(adapter);
	kvfree(adapter->dumps.snapshot);
	for (kind = 0; kind < SRN_OBJECT_KINDS; kind++)
		srn_failures_destroy(&adapter->failures[kind]);
	kfree(adapter->profile);
	srn_debugfs_remove(adapter);
	srn_cm_mtus_destroy(adapter);
	srn_log_destroy(adapter->log);
	free_percpu(adapter->counters);
	srn_table_destroy(&adapter->dms);
	srn_table_destroy(&adapter->ahs);
	srn_table_destroy(&adapter->qps);
	srn_table_destroy(&adapter->srqs);
	srn_table_destroy(&adapter->cqs);
	srn_table_destroy(&adapter->keys);
	srn_table_destroy(&adapter->pds);

	rtnl_lock();
	srn_parent_destroy(adapter);
	list_del(&adapter->link);
	dev_put(adapter->ndev);
	rtnl_unlock();
}

/* Takes @profile over, unless it fails. */
static struct srn_adapter *alloc_adapter(const struct srn_link_type *type,
					 const struct srn_firmware *firmware,
					 const char *profile,
					 struct net_device *ndev)
{
	struct srn_adapter *adapter = ib_alloc_device(srn_adapter, ibdev);
	int kind;

	if (!adapter)
		return NULL;

	adapter->type = type;
	adapter->backend = type->backend;
	adapter->firmware = *firmware;
	adapter->caps = &adapter->firmware.active;
	adapter->profile = profile;
	adapter->ndev = ndev;
	dev_hold(ndev);
	INIT_LIST_HEAD(&adapter->link);
	init_tables(adapter);
	srn_rules_init(adapter);
	adapter->receive = srn_transport_receive;
	for (kind = 0; kind < SRN_OBJECT_KINDS; kind++)
		srn_failures_init(&adapter->failures[kind]);
	srn_device_setup(adapter);
	adapter->ibdev.ops.dealloc_driver = srn_adapter_dealloc;
	return adapter;
}

static int register_adapter(struct srn_adapter *adapter, const char *name)
{
	struct ib_device *ibdev = &adapter->ibdev;
	int err;

	adapter->counters = alloc_percpu(struct srn_counters);
	adapter->log = srn_log_create();
	if (!adapter->counters || !adapter->log)
		return -ENOMEM;
	err = srn_cm_mtus_create(adapter);
	if (err)
		return err;

	rtnl_lock();
	err = srn_parent_create(adapter) ?: srn_management_create(adapter, name);
	rtnl_unlock();
	if (err)
		return err;

	/* Once it is registered, anyone may remove the adapter at once. */
	get_device(&ibdev->dev);
	WRITE_ONCE(adapter->founder, current);
	err = ib_register_device(ibdev, name, NULL);
	WRITE_ONCE(adapter->founder, NULL);
	if (!err && ib_device_try_get(ibdev)) {
		rtnl_lock();
		srn_netdev_follow(adapter);
		srn_rules_attach(adapter);
		rtnl_unlock();
		ib_device_put(ibdev);
	}
	put_device(&ibdev->dev);
	return err;
}

int srn_adapter_add(const struct srn_link_type *type, const char *name,
		    struct net_device *ndev)
{
	char *profile = srn_configfs_profile(name);
	struct srn_firmware firmware = {};
	struct srn_adapter *adapter;
	int err;

	err = start_firmware(&firmware, type, name, profile);
	adapter = err ? NULL : alloc_adapter(type, &firmware, profile, ndev);
	if (!adapter) {
		kfree(profile);
		return err ?: -ENOMEM;
	}

	err = claim_netdev(adapter, name);
	if (err)
		goto err_dealloc;

	err = register_adapter(adapter, name);
	if (!err)
		return 0;
	if (err != -ENFILE)
		pr_err("cannot add %*pE: registration failed: %pe\n",
		       (int)strlen(name), name, ERR_PTR(err));
err_dealloc:
	ib_dealloc_device(&adapter->ibdev);
	return err;
}

static struct ib_device *get_any_of_type(const struct srn_link_type *type)
{
	struct ib_device *found = NULL;
	struct srn_adapter *adapter;

	rtnl_lock();
	list_for_each_entry(adapter, &srn_adapters, link) {
		if (adapter->type == type) {
			found = &adapter->ibdev;
			get_device(&found->dev);
			break;
		}
	}
	rtnl_unlock();
	return found;
}

/*
 * ib_unregister_driver() would take the vendor's real adapters too. Where a
 * removal is already under way, ib_unregister_device() waits for it.
 */
void srn_adapter_remove_all(const struct srn_link_type *type)
{
	struct ib_device *ibdev;

	while ((ibdev = get_any_of_type(type))) {
		ib_unregister_device(ibdev);
		put_device(&ibdev->dev);
	}
}

static int client_add(struct ib_device *ibdev)
{
	if (ibdev->ops.dealloc_driver != srn_adapter_dealloc)
		return -EOPNOTSUPP;
	srn_debugfs_add(to_srn_adapter(ibdev));
	return 0;
}

/* The RDMA core tells its clients of a new name, and not the driver. */
static void client_rename(struct ib_device *ibdev, void *data)
{
	struct srn_adapter *adapter = to_srn_adapter(ibdev);

	srn_debugfs_rename(adapter);
	rtnl_lock();
	srn_management_rename(adapter);
	srn_rules_attach(adapter);
	rtnl_unlock();
}

/*
 * Clients leave in reverse order, so this runs before uverbs tears down the
 * programs' objects: the last chance to tell a thread that only polls.
 */
static void client_remove(struct ib_device *ibdev, void *data)
{
	srn_fail_user_qps(to_srn_adapter(ibdev));
}

static struct ib_client srn_client = {
	.name = KBUILD_MODNAME,
	.add = client_add,
	.rename = client_rename,
	.remove = client_remove,
};

int srn_adapters_init(void)
{
	int err = srn_rivals_init();

	if (err)
		return err;
	err = ib_register_client(&srn_client);
	if (err)
		srn_rivals_exit();
	return err;
}

void srn_adapters_exit(void)
{
	ib_unregister_client(&srn_client);
	srn_rivals_exit();
}
