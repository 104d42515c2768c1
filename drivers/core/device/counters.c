// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "device/counters.h"

#define OWN(counter, name) [(counter) - SRN_FIRST_OWN_COUNTER] = { name, { counter } }

const struct srn_named_counter srn_own_counters[SRN_OWN_COUNTERS + 1] = {
	OWN(SRN_SENT_PACKETS, "sent_packets"),
	OWN(SRN_SENT_BYTES, "sent_bytes"),
	OWN(SRN_RECEIVED_PACKETS, "received_packets"),
	OWN(SRN_RECEIVED_BYTES, "received_bytes"),
	OWN(SRN_LOOPBACK_PACKETS, "local_packets"),
	OWN(SRN_SENT_BATCHES, "sent_batches"),
	OWN(SRN_RESENT_PACKETS, "resent_packets"),
	OWN(SRN_ECN_MARKED_PACKETS, "ecn_marked_packets"),
	OWN(SRN_SENT_CNP_PACKETS, "sent_cnp_packets"),
	OWN(SRN_RECEIVED_CNP_PACKETS, "received_cnp_packets"),
	OWN(SRN_LATE_REQUESTS, "late_requests"),
	OWN(SRN_PAGE_FAULTS, "page_faults"),
	OWN(SRN_PAGE_INVALIDATIONS, "page_invalidations"),
	OWN(SRN_PAGE_PREFETCHES, "page_prefetches"),
#define SRN_ERROR(id, text) OWN(SRN_FIRST_REASON + SRN_REASON_##id, #text),
#define SRN_PACKET_EVENT SRN_ERROR
#include <softrnic/reason_table.h>
};

u64 srn_counter_set_read(const struct srn_counters __percpu *set, unsigned int counter)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += per_cpu_ptr(set, cpu)->value[counter];
	return sum;
}

u64 srn_counter_read(struct srn_device *sdev, unsigned int counter)
{
	const struct srn_table *tables[] = {
		&sdev->pds, &sdev->ahs, &sdev->qps, &sdev->srqs, &sdev->cqs, &sdev->keys,
	};

	if (counter >= SRN_ACTIVE_PDS)
		return READ_ONCE(tables[counter - SRN_ACTIVE_PDS]->count);
	return srn_counter_set_read(sdev->counters, counter);
}
