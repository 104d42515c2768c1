/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The life of adapters, and how users configure them. */
#ifndef SRN_CONTROL_CONTROL_H
#define SRN_CONTROL_CONTROL_H

#include <linux/configfs.h>

#include "control/profile.h"
#include "inject/rule.h"

/* device.c */
/* Every adapter, registered or about to be. Guarded by RTNL. */
extern struct list_head srn_devices;

/* Returns -ENFILE, and logs nothing, if an RDMA device has that name. */
int srn_device_add(const struct srn_link_type *type, const char *name,
		   struct net_device *ndev);
void srn_device_remove_all(const struct srn_link_type *type);

int srn_devices_init(void);
void srn_devices_exit(void);

/* autolink.c: adapters for the netdevs in a back end's netdev= parameter. */
/* Fails if a name is bad, or if a netdev that exists now is refused. */
int srn_autolink_start(struct srn_link_type *type);
void srn_autolink_stop(struct srn_link_type *type);

/* link_type.c: the loaded back ends, by the name of their link type. */
/* Loads the module of the link type @name, if there is one. */
void srn_link_type_load(const char *name);
/* Has the back end that @text names read it into the zeroed @profile. */
int srn_link_type_check_profile(struct srn_profile *profile, const char *text);

/* netdev.c: the netdev under an adapter. */
/* Says in the kernel log why @ndev cannot carry the adapter @name. */
int srn_netdev_check(struct net_device *ndev, const char *name);
/* Brings a registered adapter in line with its netdev. */
void srn_netdev_follow(struct srn_device *sdev);

int srn_netdev_init(void);
void srn_netdev_exit(void);

/* conflict.c: vendors' own drivers that cannot be loaded beside an adapter on old kernels. */
/* Says in the kernel log why the adapter @name cannot be added now. */
int srn_conflict_check(const struct srn_backend *backend, const char *name);
int srn_conflicts_init(void);
void srn_conflicts_exit(void);

/* firmware.c: bringing an adapter's firmware up. */
/* Powers on with @profile, and lets the back end's driver half negotiate. */
int srn_firmware_start(struct srn_firmware *firmware,
		       const struct srn_backend *backend,
		       const struct srn_profile *profile,
		       struct srn_error_info *errinfo);

/* configfs.c: softrnic/<adapter>/ in configfs: what a user sets for an adapter of that name. */
/* Returns a copy of the profile's text, empty if there is none, or NULL. */
char *srn_configfs_profile(const char *name);
/* Leaves the cause of a refusal, or "", in the folder's error attribute. */
void srn_configfs_explain(const char *name, const char *error);

int srn_configfs_init(void);
void srn_configfs_exit(void);

/* rule_configfs.c: softrnic/<adapter>/faults/ in configfs: a folder for each fault rule. */
/* The type of a default group of the adapter's folder. */
extern const struct config_item_type srn_inject_rules_type;

/* debugfs.c: softrnic/<adapter>/ in debugfs: the event log and the capabilities. */
/* The first two need a name that holds still, as it does in a client's callbacks. */
void srn_debugfs_add(struct srn_device *sdev);
void srn_debugfs_rename(struct srn_device *sdev);
void srn_debugfs_remove(struct srn_device *sdev);

void srn_debugfs_init(void);
void srn_debugfs_exit(void);

/* rules.c. The first four need RTNL. Enabling starts the counts anew. */
void srn_rule_enable(struct srn_rule *rule);
void srn_rule_disable(struct srn_rule *rule);
void srn_rules_attach(struct srn_device *sdev);
void srn_rules_detach(struct srn_device *sdev);
void srn_rules_init(struct srn_device *sdev);
/* Waits for whatever the adapter's rules have started. */
void srn_rules_stop(struct srn_device *sdev);

#endif
