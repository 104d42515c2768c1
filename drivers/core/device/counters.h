/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Counting events. statistics.h shows the counts under their names. */
#ifndef SRN_DEVICE_COUNTERS_H
#define SRN_DEVICE_COUNTERS_H

#include <linux/percpu.h>
#include <softrnic/counters.h>

#include "device/device.h"

#define SRN_FIRST_OWN_COUNTER	SRN_SENT_PACKETS
#define SRN_OWN_COUNTERS	(SRN_SENT_OVERHEAD - SRN_FIRST_OWN_COUNTER)
#define SRN_FIRST_QP_COUNTER	SRN_SENT_SENDS

enum srn_odp_counter {
	SRN_ODP_FAULTS,
	SRN_ODP_INVALIDATIONS,
	SRN_ODP_PREFETCHES,
	SRN_ODP_COUNTERS
};

#define SRN_FIRST_ODP_COUNTER	SRN_PAGE_FAULTS

/* A counter set. The device has one, and "rdma statistic qp" can give QPs others. */
struct srn_counters {
	u64 value[SRN_COUNTER_COUNT];
};

static inline void srn_count(struct srn_device *sdev, unsigned int counter, u64 amount)
{
	this_cpu_add(sdev->counters->value[counter], amount);
}

u64 srn_counter_set_read(const struct srn_counters __percpu *set, unsigned int counter);
/* Reads the device's own set, or one of the SRN_ACTIVE_* numbers. */
u64 srn_counter_read(struct srn_device *sdev, unsigned int counter);

/* The counters with names of softrnic's own, from SRN_FIRST_OWN_COUNTER on. */
extern const struct srn_named_counter srn_own_counters[SRN_OWN_COUNTERS + 1];

static inline const char *srn_counter_name(unsigned int counter)
{
	return srn_own_counters[counter - SRN_FIRST_OWN_COUNTER].name;
}

static inline const char *srn_reason_name(enum srn_reason reason)
{
	return srn_counter_name(SRN_FIRST_REASON + reason);
}

#endif
