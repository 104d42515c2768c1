/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The counters that "rdma statistic" shows: traffic, paging, and one for each reason. */
#ifndef SRN_DEVICE_COUNTERS_H
#define SRN_DEVICE_COUNTERS_H

#include <linux/percpu.h>

#include "device/device.h"

enum srn_odp_counter {
	SRN_ODP_FAULTS,
	SRN_ODP_INVALIDATIONS,
	SRN_ODP_PREFETCHES,
	SRN_ODP_COUNTERS
};

enum srn_counter {
	SRN_SENT_PACKETS,
	SRN_SENT_BYTES,
	SRN_RECEIVED_PACKETS,
	SRN_RECEIVED_BYTES,
	SRN_LOOPBACK_PACKETS,
	SRN_SENT_BATCHES,
	SRN_RESENT_PACKETS,
	SRN_ECN_MARKED_PACKETS,
	SRN_SENT_CNP_PACKETS,
	SRN_RECEIVED_CNP_PACKETS,
	SRN_LATE_REQUESTS,
	SRN_FIRST_ODP_COUNTER,
	SRN_FIRST_REASON = SRN_FIRST_ODP_COUNTER + SRN_ODP_COUNTERS,
	SRN_COUNTER_COUNT = SRN_FIRST_REASON + SRN_REASON_COUNT,
};

struct srn_counters {
	u64 value[SRN_COUNTER_COUNT];
};

static inline void srn_count(struct srn_device *sdev, unsigned int counter, u64 amount)
{
	this_cpu_add(sdev->counters->value[counter], amount);
}

u64 srn_counter_read(struct srn_device *sdev, unsigned int counter);
const char *srn_counter_name(unsigned int counter);

static inline const char *srn_reason_name(enum srn_reason reason)
{
	return srn_counter_name(SRN_FIRST_REASON + reason);
}

struct rdma_hw_stats *srn_alloc_port_stats(struct ib_device *ibdev, u32 port);
int srn_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
		  u32 port, int index);

#endif
