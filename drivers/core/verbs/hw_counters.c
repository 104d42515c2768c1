// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The hw_counters of the port and of the device, and the counter sets of "rdma statistic qp". */
#include "device/statistics.h"
#include "transport/transport.h"
#include "verbs/verbs.h"

struct srn_counter_set {
	struct srn_counters __percpu *counters;
};

static const struct srn_statistic *statistic_at(const struct rdma_hw_stats *stats, int index)
{
	return stats->descs[index].priv;
}

static struct rdma_hw_stats *alloc_stats(const struct srn_stat_list *list)
{
	/* The lifespan is 0, so that the RDMA core caches a reading for at most one tick. */
	return rdma_alloc_hw_stats_struct(list->descs, list->count, 0);
}

/* Netlink leaves out a disabled counter, and sysfs does not. */
struct rdma_hw_stats *srn_alloc_port_stats(struct ib_device *ibdev, u32 port)
{
	struct rdma_hw_stats *stats = alloc_stats(&to_srn_device(ibdev)->statistics->port);
	int i;

	for (i = 0; stats && i < stats->num_counters; i++)
		if (stats->descs[i].flags & IB_STAT_FLAG_OPTIONAL ||
		    statistic_at(stats, i)->only_in_sysfs)
			set_bit(i, stats->is_disabled);
	return stats;
}

struct rdma_hw_stats *srn_alloc_device_stats(struct ib_device *ibdev)
{
	return alloc_stats(&to_srn_device(ibdev)->statistics->device);
}

/* The RDMA core adds what the counter sets of QPs have counted. */
int srn_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	int i;

	for (i = 0; i < stats->num_counters; i++)
		stats->value[i] = srn_statistic_read(to_srn_device(ibdev), statistic_at(stats, i));
	return stats->num_counters;
}

/* An optional counter always counts, and the RDMA core decides whether it is shown. */
int srn_modify_hw_stat(struct ib_device *ibdev, u32 port, unsigned int index, bool enable)
{
	return 0;
}

/* The RDMA core needs a set to have all the port's counters, so those of no QP are only hidden. */
struct rdma_hw_stats *srn_counter_alloc_stats(struct rdma_counter *counter)
{
	const struct srn_stat_list *list = &to_srn_device(counter->device)->statistics->port;
	struct rdma_hw_stats *stats = alloc_stats(list);
	int i;

	for (i = 0; stats && i < stats->num_counters; i++) {
		u16 source = statistic_at(stats, i)->counter->sources[0];

		if (source != SRN_NOTHING && source < SRN_FIRST_QP_COUNTER)
			set_bit(i, stats->is_disabled);
	}
	return stats;
}

int srn_counter_update_stats(struct rdma_counter *counter)
{
	struct srn_counter_set *set = xa_load(&to_srn_device(counter->device)->counter_sets,
					      counter->id);
	struct rdma_hw_stats *stats = counter->stats;
	int i, n;

	for (i = 0; i < stats->num_counters; i++) {
		const u16 *sources = statistic_at(stats, i)->counter->sources;
		u64 sum = 0;

		for (n = 0; n < SRN_MAX_SOURCES && sources[n] < SRN_COUNTER_COUNT; n++)
			sum += srn_counter_set_read(set->counters, sources[n]);
		stats->value[i] = sum;
	}
	return 0;
}

static int alloc_counter_set(struct rdma_counter *counter)
{
	struct srn_counter_set *set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);
	int err = -ENOMEM;

	if (!set)
		return err;
	set->counters = alloc_percpu_gfp(struct srn_counters, GFP_KERNEL_ACCOUNT);
	if (set->counters)
		err = xa_alloc(&to_srn_device(counter->device)->counter_sets, &counter->id, set,
			       xa_limit_31b, GFP_KERNEL);
	if (err) {
		free_percpu(set->counters);
		kfree(set);
	}
	return err;
}

int srn_counter_dealloc(struct rdma_counter *counter)
{
	struct srn_counter_set *set = xa_erase(&to_srn_device(counter->device)->counter_sets,
					       counter->id);

	free_percpu(set->counters);
	kfree(set);
	return 0;
}

/* Events are counted under the QP's lock, so none reaches the old set after this. */
static int switch_counter(struct ib_qp *ibqp, struct rdma_counter *counter)
{
	struct srn_device *sdev = to_srn_device(ibqp->device);
	struct srn_counter_set *set = counter ? xa_load(&sdev->counter_sets, counter->id) : NULL;
	struct srn_qp *qp = srn_qp_get_tracked(ibqp);
	int err = -EINVAL;

	if (!qp)
		return -ENOENT;
	srn_qp_lock(qp);
	if (!ibqp->counter != !counter) {
		ibqp->counter = counter;
		qp->counters = set ? set->counters : sdev->counters;
		err = 0;
	}
	srn_qp_unlock_notify(qp);
	srn_ref_put(qp->ref);
	return err;
}

/* If the first bind of a counter fails, the RDMA core does not ask to free the counter. */
int srn_counter_bind_qp(struct rdma_counter *counter, struct ib_qp *ibqp)
{
	bool first = !counter->id;
	int err = first ? alloc_counter_set(counter) : 0;

	if (err)
		return err;
	err = switch_counter(ibqp, counter);
	if (err && first)
		srn_counter_dealloc(counter);
	return err;
}

int srn_counter_unbind_qp(struct ib_qp *ibqp)
{
	return switch_counter(ibqp, NULL);
}
