/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Creating and removing devices, and the interfaces through which users configure them. */
#ifndef SRN_CONTROL_CONTROL_H
#define SRN_CONTROL_CONTROL_H

#include <linux/configfs.h>

#include "control/profile.h"
#include "inject/rule.h"

/* device.c */
/* Every device, registered or about to be. Guarded by RTNL. */
extern struct list_head srn_devices;

/* Returns -ENFILE, and logs nothing, if an RDMA device called @name exists already. */
int srn_device_add(const struct srn_link_type *type, const char *name,
		   struct net_device *ndev);
void srn_device_remove_all(const struct srn_link_type *type);

int srn_devices_init(void);
void srn_devices_exit(void);

/* autolink.c: creates devices on the netdevs in a back end's netdev= parameter. */
/* Fails if a name is invalid, or if no device can be added on a listed netdev that exists. */
int srn_autolink_start(struct srn_link_type *type);
void srn_autolink_stop(struct srn_link_type *type);

/* link_type.c: the loaded back ends, by the name of their link type. */
/* Loads the module of the link type @name, if there is one. */
void srn_link_type_load(const char *name);
/* Parses @text into the zeroed @profile, for the back end that @text names. */
int srn_link_type_check_profile(struct srn_profile *profile, const char *text);

/* netdev.c: the netdev under a device. */
/* Fails, and says why in the kernel log, if the device @name cannot be added on @ndev. */
int srn_netdev_check(struct net_device *ndev, const char *name);
/* Announces a change of port state, or unregisters the device if its netdev has gone. */
void srn_netdev_follow(struct srn_device *sdev);

int srn_netdev_init(void);
void srn_netdev_exit(void);

/* conflict.c: the vendor drivers that cannot be loaded beside a device on old kernels. */
/* Fails, and says why in the kernel log, if a conflicting driver is loaded. */
int srn_conflict_check(const struct srn_backend *backend, const char *name);
int srn_conflicts_init(void);
void srn_conflicts_exit(void);

/* firmware.c: starting a device's emulated firmware. */
/* Starts the firmware with @profile, then lets the back end negotiate as its driver would. */
int srn_firmware_start(struct srn_firmware *firmware,
		       const struct srn_backend *backend,
		       const struct srn_profile *profile,
		       struct srn_error_info *errinfo);

/* configfs.c: softrnic/<device>/ in configfs, the settings for a device of that name. */
/* Returns a copy of the profile's text, which is empty if none is set, or NULL without memory. */
char *srn_configfs_profile(const char *name);
/* Sets the directory's error attribute to @error, which is "" after a success. */
void srn_configfs_explain(const char *name, const char *error);

int srn_configfs_init(void);
void srn_configfs_exit(void);

/* rule_configfs.c: softrnic/<device>/faults/ in configfs, one directory per injection rule. */
/* The type of faults/, which is a default group of the device's directory. */
extern const struct config_item_type srn_inject_rules_type;

/* debugfs.c: softrnic/<device>/ in debugfs: the event log and the capabilities. */
/* Adding and renaming need a stable device name, which an ib_client's callbacks have. */
void srn_debugfs_add(struct srn_device *sdev);
void srn_debugfs_rename(struct srn_device *sdev);
void srn_debugfs_remove(struct srn_device *sdev);

void srn_debugfs_init(void);
void srn_debugfs_exit(void);

/*
 * rules.c: injection rules. Enabling, disabling, attaching and detaching need
 * RTNL. Enabling a rule resets its match and hit counts.
 */
/* Whether the rule's device exists, and has no counter of the name that the rule is to raise. */
bool srn_rule_lacks_counter(const struct srn_rule *rule);
void srn_rule_enable(struct srn_rule *rule);
void srn_rule_disable(struct srn_rule *rule);
void srn_rules_attach(struct srn_device *sdev);
void srn_rules_detach(struct srn_device *sdev);
void srn_rules_init(struct srn_device *sdev);
/* Cancels the pending events and the delayed packets of the device's rules. */
void srn_rules_stop(struct srn_device *sdev);

#endif
