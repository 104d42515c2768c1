/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The emulated device: an RDMA device with one port, on one netdev. */
#ifndef SRN_DEVICE_DEVICE_H
#define SRN_DEVICE_DEVICE_H

#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <softrnic/backend.h>

#include "device/failures.h"
#include "lib/table.h"
#include "proto/burst.h"

#define SRN_PORT	1
#define SRN_GSI_QPN	1
#define SRN_PRIORITIES	8
#define SRN_TX_QUEUE_HASH_BITS 5

/* Kernel consumers register kernel addresses, which no log or dump may show. */
static inline u64 srn_public_address(u64 address)
{
	return address < TASK_SIZE_MAX ? address : 0;
}

/* The state of a device's ethtool dumps. Guarded by RTNL. */
struct srn_dumps {
	enum srn_dump_flag flag;
	u32 announced;		/* the greatest length reported since @flag was set */
	void *snapshot;
	u32 snapshot_size;
};

/* The packets that injection rules have delayed. */
struct srn_delay_queue {
	/* Guards @packets, with bottom halves off. Nothing nests inside it. */
	spinlock_t lock;
	struct list_head packets;	/* sorted by due time */
	atomic_t bytes;
	struct delayed_work release;
};

/*
 * A GID table entry. The entry and @ndev stay valid for an RCU grace period
 * after the GID is deleted.
 */
struct srn_gid {
	struct hlist_node link;
	union ib_gid gid;
	struct srn_device *sdev;
	struct net_device *ndev;	/* the device's netdev, or an upper of it */
	enum srn_network_type network_type;
	u16 vlan_id;
	u8 index;
	struct rcu_head rcu;
};

/* What makes a GID the same one when the RDMA core deletes it and adds it again. */
struct srn_gid_identity {
	union ib_gid gid;
	u64 net_cookie;
	enum srn_network_type network_type;
	u16 vlan_id;
};

struct srn_device {
	struct ib_device ibdev;
	const struct srn_link_type *type;
	const struct srn_backend *backend;
	struct srn_firmware firmware;
	const struct srn_caps *caps;	/* points at @firmware.active */
	const char *profile;		/* the profile's text when the device was added */
	struct net_device *ndev;
	/* Hands an incoming burst to the transport, like a netdev's rx_handler. */
	int (*receive)(const struct srn_gid *to, struct srn_burst *burst, bool loopback,
		       struct srn_error_info *errinfo);

	struct srn_table pds;
	struct srn_table keys;
	struct srn_table cqs;
	struct srn_table srqs;
	struct srn_table qps;
	struct srn_range xrc_targets;	/* their range in @qps, if they have their own */
	struct srn_table ahs;
	struct srn_table dms;
	struct srn_gid __rcu *gids[SRN_MAX_GIDS];
	struct work_struct gid_rescan;	/* has the RDMA core add missing GIDs */
	/* By priority and by a hash of the destination. Each entry is set only once. */
	struct srn_tx_queue *tx_queues[SRN_PRIORITIES][BIT(SRN_TX_QUEUE_HASH_BITS)];
	struct nf_hook_ops vlan_hook;	/* registered if its ->dev is set */

	struct srn_counters __percpu *counters;
	struct srn_statistics *statistics;
	struct xarray counter_sets;	/* those of QPs, by the id of their rdma_counter */
	struct srn_log *log;
	struct dentry *debugfs;
	struct srn_parent *parent;
	struct srn_cm_mtus *cm_mtus;	/* NULL unless max_mtu is lowered */
	struct srn_failures failures[SRN_OBJECT_KINDS];
	atomic_t backlog_bytes;		/* in the backlogs of all QPs */
	atomic_t dm_bytes;
	/* The jiffy from which a request is sampled again, by requesters and by responders. */
	u64 next_sample[2];
	ktime_t caught_up_at;		/* when the applications' latest late post is well over */
	/* The task that is inside ib_register_device(), which creates QP 1, or NULL. */
	struct task_struct *registering_task;
	/* The core's uverbs commands, the back end's, and the list's terminator. */
	struct uapi_definition uapi[3];

	/* The enabled injection rules. Changed under RTNL, and read under RCU. */
	struct list_head rules;
	struct srn_delay_queue delayed;
	bool port_down;		/* an injection rule has taken the port down */
	u32 reset_due;		/* an injection rule has asked for a fatal error */
	u32 resets;		/* the number of fatal errors so far */
	/* The thread whose provider is about to fall back, above the error that a rule gave it. */
	atomic64_t refused_open;
	/* Announces @port_down and carries out @reset_due, since both need RTNL. */
	struct work_struct event_work;
	struct delayed_work schedule_work;	/* for rules with a start or a duration */

	/* Guarded by RTNL. */
	struct list_head link;
	struct net_device __rcu *management;
	struct srn_dumps dumps;
	u32 group_count;
	bool port_active;	/* the state in the last port event */
	bool parent_linked;	/* the parent's net/ directory exists */
	bool netdev_gone;
	bool netdev_moved;	/* the management netdev has yet to follow it */

	/* The GID that was last added at each index. Guarded by srn_gids_lock. */
	struct srn_gid_identity gid_identities[SRN_MAX_GIDS];
};

static inline struct srn_device *to_srn_device(struct ib_device *ibdev)
{
	return container_of(ibdev, struct srn_device, ibdev);
}

static inline bool srn_port_active(const struct srn_device *sdev)
{
	return netif_running(sdev->ndev) && netif_carrier_ok(sdev->ndev) &&
	       !READ_ONCE(sdev->port_down);
}

static inline struct srn_device *srn_call_device(const struct srn_call *call)
{
	return to_srn_device(call->ibdev);
}

static inline void srn_raise_event(const struct srn_event_handler *handler,
				   enum ib_event_type type)
{
	if (handler->event)
		handler->event(handler->owner, type);
}

#endif
