/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An adapter: one RDMA device with one port, on one netdev. */
#ifndef SRN_ADAPTER_H
#define SRN_ADAPTER_H

#include <linux/netdevice.h>
#include <softrnic/backend.h>

#include "dump/contexts.h"
#include "dump/dump.h"
#include "inject/rule.h"
#include "table.h"

#define SRN_PORT 1

struct srn_adapter {
	struct ib_device ibdev;
	const struct srn_link_type *type;
	const struct srn_backend *backend;
	struct srn_firmware firmware;
	const struct srn_caps *caps;	/* the firmware's active ones */
	const char *profile;		/* its text when the adapter was added */
	struct net_device *ndev;

	struct srn_table pds;
	struct srn_table keys;
	struct srn_table cqs;
	struct srn_table srqs;
	struct srn_table qps;
	struct srn_range xrc_targets;	/* in @qps, if they are numbered apart */
	struct srn_table ahs;		/* if requests name them by number */
	struct srn_table dms;
	struct srn_gid __rcu *gids[SRN_MAX_GIDS];

	struct srn_counters __percpu *counters;
	struct srn_log *log;
	struct dentry *debugfs;
	struct srn_parent *parent;
	struct srn_cm_mtus *cm_mtus;	/* NULL unless max_mtu is lowered */
	struct srn_injection injection;
	struct srn_failures failures[SRN_OBJECT_KINDS];
	atomic_t held_bytes;		/* of packets that its QPs have put aside */
	atomic_t dm_bytes;
	/* While it registers the adapter, which is when QP 1 is made. */
	struct task_struct *founder;
	/* The core's commands, the back end's, and the end of the list. */
	struct uapi_definition uapi[3];

	/* Guarded by RTNL. */
	struct list_head link;
	struct net_device __rcu *management;
	struct srn_dumps dumps;
	u32 group_count;
	bool port_active;	/* as last announced */
	bool netdev_gone;
};

/* Every adapter, registered or about to be. Guarded by RTNL. */
extern struct list_head srn_adapters;

static inline struct srn_adapter *to_srn_adapter(struct ib_device *ibdev)
{
	return container_of(ibdev, struct srn_adapter, ibdev);
}

static inline bool srn_port_active(const struct srn_adapter *adapter)
{
	return netif_running(adapter->ndev) && netif_carrier_ok(adapter->ndev) &&
	       !READ_ONCE(adapter->injection.port_down);
}

/* Returns -ENFILE, and logs nothing, if an RDMA device has that name. */
int srn_adapter_add(const struct srn_link_type *type, const char *name,
		    struct net_device *ndev);
void srn_adapter_remove_all(const struct srn_link_type *type);
void srn_adapter_dealloc(struct ib_device *ibdev);

int srn_adapters_init(void);
void srn_adapters_exit(void);

#endif
