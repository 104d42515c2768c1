/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's counters under their names: the specification's, the vendor's and softrnic's own. */
#ifndef SRN_DEVICE_STATISTICS_H
#define SRN_DEVICE_STATISTICS_H

#include "device/counters.h"

/* The counters of the performance management agent (IBA 16.1.3.5 and 16.1.4.11). */
enum srn_port_counter {
	SRN_SYMBOL_ERROR,
	SRN_LINK_ERROR_RECOVERY,
	SRN_LINK_DOWNED,
	SRN_PORT_RCV_ERRORS,
	SRN_PORT_RCV_REMOTE_PHYSICAL_ERRORS,
	SRN_PORT_RCV_SWITCH_RELAY_ERRORS,
	SRN_PORT_XMIT_DISCARDS,
	SRN_PORT_XMIT_CONSTRAINT_ERRORS,
	SRN_PORT_RCV_CONSTRAINT_ERRORS,
	SRN_LOCAL_LINK_INTEGRITY_ERRORS,
	SRN_EXCESSIVE_BUFFER_OVERRUN_ERRORS,
	SRN_VL15_DROPPED,
	SRN_PORT_XMIT_WAIT,
	SRN_PORT_COUNTERS
};

struct srn_statistic {
	const struct srn_named_counter *counter;
	atomic64_t injected;	/* what fault rules have added */
	bool only_in_sysfs;	/* the port's netlink message has no room for it */
};

/* The counters of one hw_counters directory. The ->priv of each is its struct srn_statistic. */
struct srn_stat_list {
	struct rdma_stat_desc *descs;
	u32 count;
};

struct srn_statistics {
	struct srn_stat_list port;
	struct srn_stat_list device;
	u32 injectable;		/* how many of @all come before softrnic's own */
	/* The port counters by their enum, then the vendor's counters, then softrnic's own. */
	struct srn_statistic all[];
};

/* On failure, srn_statistics_destroy() frees what was made. */
int srn_statistics_create(struct srn_device *sdev);
void srn_statistics_destroy(struct srn_device *sdev);

/* Leaves out the events of QPs that have a counter set of their own. */
u64 srn_statistic_read(struct srn_device *sdev, const struct srn_statistic *statistic);
/* Returns the port counter or vendor's counter with that name, in any case, or NULL. */
struct srn_statistic *srn_statistic_find(struct srn_device *sdev, const char *name);

#endif
