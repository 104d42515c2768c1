// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "device/counters.h"

/* The order is that of enum srn_counter. */
const struct srn_named_counter srn_own_counters[SRN_OWN_COUNTERS + 1] = {
	{ "sent_packets", { SRN_SENT_PACKETS } },
	{ "sent_bytes", { SRN_SENT_BYTES } },
	{ "received_packets", { SRN_RECEIVED_PACKETS } },
	{ "received_bytes", { SRN_RECEIVED_BYTES } },
	{ "local_packets", { SRN_LOOPBACK_PACKETS } },
	{ "sent_batches", { SRN_SENT_BATCHES } },
	{ "resent_packets", { SRN_RESENT_PACKETS } },
	{ "ecn_marked_packets", { SRN_ECN_MARKED_PACKETS } },
	{ "sent_cnp_packets", { SRN_SENT_CNP_PACKETS } },
	{ "received_cnp_packets", { SRN_RECEIVED_CNP_PACKETS } },
	{ "late_requests", { SRN_LATE_REQUESTS } },
	{ "page_faults", { SRN_PAGE_FAULTS } },
	{ "page_invalidations", { SRN_PAGE_INVALIDATIONS } },
	{ "page_prefetches", { SRN_PAGE_PREFETCHES } },
#define SRN_ERROR(id, text) { #text, { SRN_FIRST_REASON + SRN_REASON_##id } },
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
