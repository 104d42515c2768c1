// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "device/counters.h"

static const struct rdma_stat_desc descriptions[SRN_COUNTER_COUNT] = {
	[SRN_SENT_PACKETS].name = "sent_packets",
	[SRN_SENT_BYTES].name = "sent_bytes",
	[SRN_RECEIVED_PACKETS].name = "received_packets",
	[SRN_RECEIVED_BYTES].name = "received_bytes",
	[SRN_LOOPBACK_PACKETS].name = "local_packets",
	[SRN_SENT_BATCHES].name = "sent_batches",
	[SRN_RESENT_PACKETS].name = "resent_packets",
	[SRN_ECN_MARKED_PACKETS].name = "ecn_marked_packets",
	[SRN_SENT_CNP_PACKETS].name = "sent_cnp_packets",
	[SRN_RECEIVED_CNP_PACKETS].name = "received_cnp_packets",
	[SRN_LATE_REQUESTS].name = "late_requests",
	[SRN_FIRST_ODP_COUNTER + SRN_ODP_FAULTS].name = "page_faults",
	[SRN_FIRST_ODP_COUNTER + SRN_ODP_INVALIDATIONS].name = "page_invalidations",
	[SRN_FIRST_ODP_COUNTER + SRN_ODP_PREFETCHES].name = "page_prefetches",
#define SRN_ERROR(id, text) \
	[SRN_FIRST_REASON + SRN_REASON_##id].name = #text,
#define SRN_PACKET_EVENT SRN_ERROR
#include <softrnic/reason_table.h>
};

u64 srn_counter_read(struct srn_device *sdev, unsigned int counter)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += per_cpu_ptr(sdev->counters, cpu)->value[counter];
	return sum;
}

const char *srn_counter_name(unsigned int counter)
{
	return descriptions[counter].name;
}

struct rdma_hw_stats *srn_alloc_port_stats(struct ib_device *ibdev, u32 port)
{
	/* The lifespan is 0, so that the RDMA core caches a reading for at most one tick. */
	return rdma_alloc_hw_stats_struct(descriptions, SRN_COUNTER_COUNT, 0);
}

int srn_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
		  u32 port, int index)
{
	unsigned int i;

	for (i = 0; i < SRN_COUNTER_COUNT; i++)
		stats->value[i] = srn_counter_read(to_srn_device(ibdev), i);
	return SRN_COUNTER_COUNT;
}
