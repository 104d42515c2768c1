// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * On older kernels, a vendor's own driver may call ib_unregister_driver() when
 * it is unloaded, which removes every device with its driver id, including
 * ours. On those kernels the conflicting driver and a softrnic device therefore
 * exclude each other, and whichever comes second is refused.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/rtnetlink.h>

#include "control/control.h"

int srn_conflict_check(const struct srn_backend *backend, const char *name)
{
	const char *driver = backend->conflicting_driver;
	struct kobject *loaded;

	ASSERT_RTNL();
	loaded = driver ? kset_find_obj(THIS_MODULE->mkobj.kobj.kset, driver) : NULL;
	if (!loaded)
		return 0;
	kobject_put(loaded);
	pr_err("cannot add %*pE: this kernel's %s would remove it when unloaded; run 'rmmod %s' first\n",
	       (int)strlen(name), name, driver, driver);
	return -EBUSY;
}

static int module_event(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;
	struct srn_device *sdev;
	int err = 0;

	if (state != MODULE_STATE_COMING)
		return NOTIFY_DONE;
	rtnl_lock();
	list_for_each_entry(sdev, &srn_devices, link) {
		if (strcmp(sdev->backend->conflicting_driver ?: "", module->name))
			continue;
		pr_err("cannot load %s: on this kernel it would remove %s when unloaded; delete that adapter first\n",
		       module->name, sdev->ibdev.name);
		err = -EBUSY;
	}
	rtnl_unlock();
	return notifier_from_errno(err);
}

static struct notifier_block srn_module_notifier = {
	.notifier_call = module_event,
};

int srn_conflicts_init(void)
{
	return register_module_notifier(&srn_module_notifier);
}

void srn_conflicts_exit(void)
{
	unregister_module_notifier(&srn_module_notifier);
}
