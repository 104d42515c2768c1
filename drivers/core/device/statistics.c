// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/netlink.h>

#include "device/statistics.h"

/* The RDMA core puts a port's counters into one message, after the device's name and numbers. */
#define SRN_NETLINK_ROOM	(NLMSG_DEFAULT_SIZE - IB_DEVICE_NAME_MAX - 32)

/* These are the names of the files in sysfs. The traffic counters need no table. */
static const struct srn_named_counter port_counters[SRN_PORT_COUNTERS] = {
	[SRN_SYMBOL_ERROR] = { "symbol_error" },
	[SRN_LINK_ERROR_RECOVERY] = { "link_error_recovery" },
	[SRN_LINK_DOWNED] = { "link_downed", { SRN_LINK_DOWNS } },
	[SRN_PORT_RCV_ERRORS] = {
		"port_rcv_errors",
		{ SRN_REASON(ICRC), SRN_REASON(PACKET_MALFORMED), SRN_REASON(OPCODE_UNKNOWN) },
	},
	[SRN_PORT_RCV_REMOTE_PHYSICAL_ERRORS] = { "port_rcv_remote_physical_errors" },
	[SRN_PORT_RCV_SWITCH_RELAY_ERRORS] = { "port_rcv_switch_relay_errors" },
	[SRN_PORT_XMIT_DISCARDS] = { "port_xmit_discards", { SRN_SEND_DISCARDS } },
	[SRN_PORT_XMIT_CONSTRAINT_ERRORS] = { "port_xmit_constraint_errors" },
	[SRN_PORT_RCV_CONSTRAINT_ERRORS] = { "port_rcv_constraint_errors", { SRN_REASON(PKEY) } },
	[SRN_LOCAL_LINK_INTEGRITY_ERRORS] = { "local_link_integrity_errors" },
	[SRN_EXCESSIVE_BUFFER_OVERRUN_ERRORS] = { "excessive_buffer_overrun_errors" },
	[SRN_VL15_DROPPED] = { "VL15_dropped" },
	[SRN_PORT_XMIT_WAIT] = { "port_xmit_wait" },
};

struct srn_statistic *srn_statistic_find(struct srn_device *sdev, const char *name)
{
	struct srn_statistics *statistics = sdev->statistics;
	u32 i = sdev->backend->has_port_counters ? 0 : SRN_PORT_COUNTERS;

	for (; i < statistics->injectable; i++)
		if (!strcasecmp(statistics->all[i].counter->name, name))
			return &statistics->all[i];
	return NULL;
}

static void add_to_list(struct srn_stat_list *list, struct srn_statistics *statistics, u32 count,
			u32 places)
{
	struct srn_statistic *each;

	for (each = statistics->all + SRN_PORT_COUNTERS; each < statistics->all + count; each++)
		if (places & BIT(each->counter->place))
			list->descs[list->count++] = (struct rdma_stat_desc) {
				.name = each->counter->name,
				.flags = places & BIT(SRN_OPTIONAL) ? IB_STAT_FLAG_OPTIONAL : 0,
				.priv = each,
			};
}

static bool is_own(const struct srn_statistic *statistic)
{
	const struct srn_named_counter *counter;

	for (counter = srn_own_counters; counter->name; counter++)
		if (!strcmp(counter->name, statistic->counter->name))
			return true;
	return false;
}

/* Gives room in the message to softrnic's own counters or to the others, and returns the rest. */
static int fit_into_netlink(const struct srn_stat_list *list, bool own, int room)
{
	u32 i;

	for (i = 0; i < list->count; i++) {
		struct srn_statistic *statistic = (void *)list->descs[i].priv;

		if (is_own(statistic) != own)
			continue;
		room -= nla_total_size(nla_total_size(strlen(list->descs[i].name) + 1) +
				       nla_total_size_64bit(sizeof(u64)));
		statistic->only_in_sysfs = room < 0;
	}
	return room;
}

static void make_lists(struct srn_statistics *statistics, u32 count, bool own_counters)
{
	struct srn_stat_list *port = &statistics->port;

	add_to_list(&statistics->device, statistics, count, BIT(SRN_IN_DEVICE) | BIT(SRN_IN_BOTH));
	add_to_list(port, statistics, count, BIT(SRN_IN_PORT) | BIT(SRN_IN_BOTH));
	/*
	 * Optional counters must come last. The message that enables them names every
	 * counter, hidden or not, so it has no room for softrnic's own.
	 */
	if (!own_counters)
		add_to_list(port, statistics, count, BIT(SRN_OPTIONAL));
	fit_into_netlink(port, false, fit_into_netlink(port, true, SRN_NETLINK_ROOM));
}

int srn_statistics_create(struct srn_device *sdev)
{
	const struct srn_named_counter *counter, *vendors = sdev->backend->counters;
	struct srn_statistics *statistics;
	u32 n, room = SRN_PORT_COUNTERS + SRN_OWN_COUNTERS;

	for (counter = vendors; counter && counter->name; counter++)
		room++;
	statistics = kzalloc(struct_size(statistics, all, room), GFP_KERNEL);
	if (!statistics)
		return -ENOMEM;
	sdev->statistics = statistics;
	statistics->port.descs = kcalloc(room, sizeof(struct rdma_stat_desc), GFP_KERNEL);
	statistics->device.descs = kcalloc(room, sizeof(struct rdma_stat_desc), GFP_KERNEL);
	if (!statistics->port.descs || !statistics->device.descs)
		return -ENOMEM;

	for (n = 0; n < SRN_PORT_COUNTERS; n++)
		statistics->all[n].counter = &port_counters[n];
	for (counter = vendors; counter && counter->name; counter++)
		statistics->all[n++].counter = counter;
	statistics->injectable = n;
	for (counter = srn_own_counters; sdev->firmware.own_counters && counter->name; counter++)
		if (!srn_statistic_find(sdev, counter->name))
			statistics->all[n++].counter = counter;
	make_lists(statistics, n, sdev->firmware.own_counters);
	return 0;
}

void srn_statistics_destroy(struct srn_device *sdev)
{
	if (!sdev->statistics)
		return;
	kfree(sdev->statistics->device.descs);
	kfree(sdev->statistics->port.descs);
	kfree(sdev->statistics);
}

u64 srn_statistic_read(struct srn_device *sdev, const struct srn_statistic *statistic)
{
	const u16 *sources = statistic->counter->sources;
	u64 sum = atomic64_read(&statistic->injected);
	u32 i;

	for (i = 0; i < SRN_MAX_SOURCES && sources[i]; i++)
		sum += srn_counter_read(sdev, sources[i]);
	return sum;
}
