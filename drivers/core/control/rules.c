// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Attaching injection rules to devices, and raising the device events that they inject. */
#include <linux/rtnetlink.h>

#include "control/control.h"
#include "control/dump/dump.h"
#include "device/log.h"
#include "device/statistics.h"
#include "net/net.h"
#include "transport/transport.h"

static void announce_port(struct srn_device *sdev)
{
	if (ib_device_try_get(&sdev->ibdev)) {
		srn_netdev_follow(sdev);
		ib_device_put(&sdev->ibdev);
	}
}

static void srn_inject_port(struct srn_device *sdev, bool down)
{
	WRITE_ONCE(sdev->port_down, down);
	announce_port(sdev);
}

/*
 * Emulates a card's reset. Every QP except QP 1 fails, and applications can
 * only destroy their objects. An application that opens the device again finds
 * it working.
 */
static void reset_device(struct srn_device *sdev)
{
	struct ib_event event = { .device = &sdev->ibdev, .event = IB_EVENT_DEVICE_FATAL };
	unsigned long place = 0;
	struct srn_error_info errinfo;
	struct srn_qp *qp;

	ASSERT_RTNL();
	if (!ib_device_try_get(&sdev->ibdev))
		return;
	srn_dump_freeze(sdev);
	WRITE_ONCE(sdev->resets, sdev->resets + 1);
	srn_set_error(&errinfo, 0, SRN_REASON_DEVICE_RESET, "the adapter had a fatal error");
	while ((qp = srn_table_next(&sdev->qps, &place))) {
		srn_qp_lock(qp);
		if (qp->type != IB_QPT_GSI &&
		    (!qp->context || qp->context->resets != sdev->resets))
			srn_qp_fatal(qp, &errinfo);
		srn_qp_unlock_notify(qp);
		srn_ref_put(qp->ref);
		cond_resched();
	}
	ib_dispatch_event(&event);
	ib_device_put(&sdev->ibdev);
}

/* Raises the events that rules triggered on the data path, which cannot sleep or take RTNL. */
static void raise_due_events(struct work_struct *work)
{
	struct srn_device *sdev = container_of(work, struct srn_device, event_work);

	rtnl_lock();
	announce_port(sdev);
	if (xchg(&sdev->reset_due, false))
		reset_device(sdev);
	rtnl_unlock();
}

static void inject_into_qps(struct srn_rule *rule)
{
	unsigned long place = 0;
	struct srn_error_info errinfo;
	struct srn_qp *qp;

	while ((qp = srn_table_next(&rule->sdev->qps, &place))) {
		struct srn_match_key match_key = {
			&qp->owner, qp->qpn, .incoming = rule->spec.incoming,
			.peer = &qp->attr.address.dgid,
		};

		srn_qp_lock(qp);
		if (qp->state != IB_QPS_RESET && qp->state != IB_QPS_ERR &&
		    srn_rule_concerns(rule, &match_key) && srn_rule_fires(rule, &errinfo))
			srn_inject_event(qp, rule, &errinfo);
		srn_qp_unlock_notify(qp);
		srn_ref_put(qp->ref);
		cond_resched();
	}
}

static void srn_inject_at_once(struct srn_rule *rule)
{
	enum srn_action action = rule->spec.action;
	struct srn_error_info errinfo;

	ASSERT_RTNL();
	if (action == SRN_DO_QP_FATAL || action == SRN_DO_CQ_ERROR)
		return inject_into_qps(rule);
	if (!srn_rule_fires(rule, &errinfo))
		return;
	srn_report(rule->sdev, errinfo.reason, "%s", errinfo.text);
	if (action == SRN_DO_DEVICE_FATAL)
		reset_device(rule->sdev);
	else if (action == SRN_DO_COUNT)
		srn_inject_count(rule->sdev, &rule->spec);
	else
		srn_inject_port(rule->sdev, action == SRN_DO_PORT_DOWN);
}

static void set_start(struct srn_rule *rule, u64 start)
{
	rule->ended = false;
	rule->starts_at = start;
	rule->ends_at = rule->spec.duration_ms ? start + msecs_to_jiffies(rule->spec.duration_ms) :
						 U64_MAX;
}

/* A port that a rule has taken down comes back when the rule ends. */
static void end_rule(struct srn_rule *rule, struct srn_device *sdev)
{
	if (!rule->ended && !rule->start_due && rule->spec.action == SRN_DO_PORT_DOWN &&
	    atomic64_read(&rule->hits))
		srn_inject_port(sdev, false);
	rule->ended = true;
}

/* A rule with a period starts again once its turn is over, until it has fired often enough. */
static void repeat_rule(struct srn_rule *rule, u64 now)
{
	const struct srn_rule_spec *spec = &rule->spec;

	if (!spec->period_ms || rule->start_due || (spec->duration_ms && !rule->ended) ||
	    (spec->times && atomic64_read(&rule->hits) == spec->times))
		return;
	set_start(rule, max(rule->starts_at + msecs_to_jiffies(spec->period_ms), now + 1));
	rule->start_due = true;
}

/* Starts and ends the rules whose time has come, and waits for the next such time. */
static void follow_schedule(struct srn_device *sdev)
{
	u64 now = get_jiffies_64(), next = U64_MAX;
	struct srn_rule *rule;

	ASSERT_RTNL();
	list_for_each_entry(rule, &sdev->rules, link) {
		if (rule->start_due && !rule->ended && now >= rule->starts_at) {
			rule->start_due = false;
			srn_inject_at_once(rule);
		}
		if (now >= rule->ends_at)
			end_rule(rule, sdev);
		repeat_rule(rule, now);
		if (!rule->ended)
			next = min(next, rule->start_due ? rule->starts_at : rule->ends_at);
	}
	/* A long timer is coarse and may be an eighth late, so the time is approached in steps. */
	if (next != U64_MAX)
		mod_delayed_work(system_long_wq, &sdev->schedule_work,
				 DIV_ROUND_UP_ULL(next - now, 2));
}

static void schedule_due(struct work_struct *work)
{
	rtnl_lock();
	follow_schedule(container_of(work, struct srn_device, schedule_work.work));
	rtnl_unlock();
}

/* All enabled rules, including those whose device does not exist yet. Guarded by RTNL. */
static LIST_HEAD(srn_enabled_rules);

static void attach(struct srn_rule *rule, struct srn_device *sdev)
{
	if (rule->sdev || strcmp(rule->device_name, sdev->ibdev.name))
		return;
	rule->sdev = sdev;
	atomic64_set(&rule->qps_seen, 0);
	rule->chosen_qpn = 0;
	/* An immediate rule is listed too, so that removing the device detaches it. */
	list_add_tail_rcu(&rule->link, &sdev->rules);
	rule->start_due = srn_rule_is_immediate(&rule->spec) && !atomic64_read(&rule->hits);
	follow_schedule(sdev);
}

static void detach(struct srn_rule *rule)
{
	list_del_rcu(&rule->link);
	rule->sdev = NULL;
	synchronize_net();
}

bool srn_rule_lacks_counter(const struct srn_rule *rule)
{
	struct srn_device *sdev;

	ASSERT_RTNL();
	if (rule->spec.action != SRN_DO_COUNT)
		return false;
	list_for_each_entry(sdev, &srn_devices, link)
		if (!strcmp(rule->device_name, sdev->ibdev.name))
			return !srn_statistic_find(sdev, rule->spec.counter);
	return false;
}

void srn_rule_enable(struct srn_rule *rule)
{
	struct srn_device *sdev;

	ASSERT_RTNL();
	atomic64_set(&rule->matches, 0);
	atomic64_set(&rule->hits, 0);
	set_start(rule, get_jiffies_64() + msecs_to_jiffies(rule->spec.start_ms));
	list_add_tail(&rule->enabled_link, &srn_enabled_rules);
	list_for_each_entry(sdev, &srn_devices, link) {
		if (ib_device_try_get(&sdev->ibdev)) {
			attach(rule, sdev);
			ib_device_put(&sdev->ibdev);
		}
	}
}

void srn_rule_disable(struct srn_rule *rule)
{
	struct srn_device *sdev = rule->sdev;

	ASSERT_RTNL();
	list_del(&rule->enabled_link);
	if (!sdev)
		return;
	detach(rule);
	end_rule(rule, sdev);
}

void srn_rules_attach(struct srn_device *sdev)
{
	struct srn_rule *rule;

	ASSERT_RTNL();
	list_for_each_entry(rule, &srn_enabled_rules, enabled_link)
		attach(rule, sdev);
}

void srn_rules_detach(struct srn_device *sdev)
{
	struct srn_rule *rule, *later;

	ASSERT_RTNL();
	list_for_each_entry_safe(rule, later, &sdev->rules, link)
		detach(rule);
}

void srn_rules_init(struct srn_device *sdev)
{
	INIT_LIST_HEAD(&sdev->rules);
	INIT_WORK(&sdev->event_work, raise_due_events);
	INIT_DELAYED_WORK(&sdev->schedule_work, schedule_due);
	srn_delays_init(&sdev->delayed);
}

void srn_rules_stop(struct srn_device *sdev)
{
	cancel_work_sync(&sdev->event_work);
	cancel_delayed_work_sync(&sdev->schedule_work);
	srn_delays_stop(&sdev->delayed);
}
