// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The core module, which implements every vendor-independent part of a device. */
#include <linux/module.h>

#include "control/control.h"
#include "net/net.h"
#include "transport/transport.h"
#include "verbs/uverbs/file.h"

static int __init srn_init(void)
{
	int err;

	err = srn_workqueues_init();
	if (err)
		return err;
	err = srn_odp_workqueue_init();
	if (err)
		goto err_workqueues;
	err = srn_network_init();
	if (err)
		goto err_odp;
	err = srn_netdev_init();
	if (err)
		goto err_network;
	err = srn_devices_init();
	if (err)
		goto err_netdev;
	err = srn_sanitizer_init();
	if (err)
		goto err_devices;
	err = srn_configfs_init();
	if (err)
		goto err_sanitizer;
	srn_debugfs_init();
	return 0;

err_sanitizer:
	srn_sanitizer_exit();
err_devices:
	srn_devices_exit();
err_netdev:
	srn_netdev_exit();
err_network:
	srn_network_exit();
err_odp:
	srn_odp_workqueue_exit();
err_workqueues:
	srn_workqueues_exit();
	return err;
}

static void __exit srn_exit(void)
{
	srn_uverbs_exit();
	srn_debugfs_exit();
	srn_configfs_exit();
	srn_sanitizer_exit();
	srn_devices_exit();
	srn_netdev_exit();
	srn_network_exit();
	srn_odp_workqueue_exit();
	srn_workqueues_exit();
}

module_init(srn_init);
module_exit(srn_exit);

MODULE_DESCRIPTION("Software RoCE adapter that speaks vendors' user ABIs: core");
MODULE_VERSION(SRN_VERSION);
MODULE_LICENSE("Dual BSD/GPL");
/* Applications need uverbs, and srn_client must register after the uverbs client. */
MODULE_SOFTDEP("pre: ib_uverbs");
