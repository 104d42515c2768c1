// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Putting injection rules in force, and the events of the adapter that they raise. */
#include <linux/rtnetlink.h>

#include "control/control.h"
#include "control/dump/dump.h"
#include "device/log.h"
#include "net/net.h"
#include "transport/transport.h"

static void announce_port(struct srn_adapter *adapter)
{
	if (ib_device_try_get(&adapter->ibdev)) {
		srn_netdev_follow(adapter);
		ib_device_put(&adapter->ibdev);
	}
}

static void srn_inject_port(struct srn_adapter *adapter, bool down)
{
	WRITE_ONCE(adapter->port_down, down);
	announce_port(adapter);
}

/*
 * As after a card's reset, all QPs are gone but the connection manager's, and
 * programs can only close what they have. Whoever opens the device anew finds
 * it working.
 */
static void reset_device(struct srn_adapter *adapter)
{
	struct ib_event event = { .device = &adapter->ibdev, .event = IB_EVENT_DEVICE_FATAL };
	unsigned long place = 0;
	struct srn_cause cause;
	struct srn_qp *qp;

	ASSERT_RTNL();
	if (!ib_device_try_get(&adapter->ibdev))
		return;
	srn_dump_freeze(adapter);
	WRITE_ONCE(adapter->resets, adapter->resets + 1);
	srn_blame(&cause, 0, SRN_REASON_DEVICE_RESET, "the adapter had a fatal error");
	while ((qp = srn_table_next(&adapter->qps, &place))) {
		srn_qp_lock(qp);
		if (qp->type != IB_QPT_GSI &&
		    (!qp->context || qp->context->resets != adapter->resets))
			srn_qp_fatal(qp, &cause);
		srn_qp_unlock(qp);
		srn_handle_put(qp->handle);
		cond_resched();
	}
	ib_dispatch_event(&event);
	ib_device_put(&adapter->ibdev);
}

/* The data path cannot take RTNL, or sleep. */
static void raise_due_events(struct work_struct *work)
{
	struct srn_adapter *adapter = container_of(work, struct srn_adapter, event_work);

	rtnl_lock();
	announce_port(adapter);
	if (xchg(&adapter->reset_due, false))
		reset_device(adapter);
	rtnl_unlock();
}

static void inject_into_qps(struct srn_rule *rule)
{
	unsigned long place = 0;
	struct srn_cause cause;
	struct srn_qp *qp;

	while ((qp = srn_table_next(&rule->adapter->qps, &place))) {
		struct srn_subject subject = {
			&qp->owner, qp->qpn, .incoming = rule->spec.incoming,
		};

		srn_qp_lock(qp);
		if (qp->state != IB_QPS_RESET && qp->state != IB_QPS_ERR &&
		    srn_rule_concerns(rule, &subject) && srn_rule_fires(rule, &cause))
			srn_inject_event(qp, rule, &cause);
		srn_qp_unlock(qp);
		srn_handle_put(qp->handle);
		cond_resched();
	}
}

static void srn_inject_at_once(struct srn_rule *rule)
{
	enum srn_action action = rule->spec.action;
	struct srn_cause cause;

	ASSERT_RTNL();
	if (action == SRN_DO_QP_FATAL || action == SRN_DO_CQ_ERROR)
		return inject_into_qps(rule);
	if (!srn_rule_fires(rule, &cause))
		return;
	srn_report(rule->adapter, cause.reason, "%s", cause.text);
	if (action == SRN_DO_DEVICE_FATAL)
		reset_device(rule->adapter);
	else
		srn_inject_port(rule->adapter, action == SRN_DO_PORT_DOWN);
}

/* Also those whose adapter does not exist yet. Guarded by RTNL. */
static LIST_HEAD(srn_enabled_rules);

static void attach(struct srn_rule *rule, struct srn_adapter *adapter)
{
	if (rule->adapter || strcmp(rule->adapter_name, adapter->ibdev.name))
		return;
	rule->adapter = adapter;
	atomic64_set(&rule->qps_seen, 0);
	rule->chosen_qpn = 0;
	/* It is on the list too, so that the adapter finds it when it goes. */
	list_add_tail_rcu(&rule->link, &adapter->rules);
	if (srn_rule_is_immediate(&rule->spec) && !atomic64_read(&rule->hits))
		srn_inject_at_once(rule);
}

static void detach(struct srn_rule *rule)
{
	list_del_rcu(&rule->link);
	rule->adapter = NULL;
	synchronize_net();
}

void srn_rule_enable(struct srn_rule *rule)
{
	struct srn_adapter *adapter;

	ASSERT_RTNL();
	atomic64_set(&rule->matches, 0);
	atomic64_set(&rule->hits, 0);
	list_add_tail(&rule->enabled_link, &srn_enabled_rules);
	list_for_each_entry(adapter, &srn_adapters, link) {
		if (ib_device_try_get(&adapter->ibdev)) {
			attach(rule, adapter);
			ib_device_put(&adapter->ibdev);
		}
	}
}

void srn_rule_disable(struct srn_rule *rule)
{
	struct srn_adapter *adapter = rule->adapter;

	ASSERT_RTNL();
	list_del(&rule->enabled_link);
	if (!adapter)
		return;
	detach(rule);
	if (rule->spec.action == SRN_DO_PORT_DOWN && atomic64_read(&rule->hits))
		srn_inject_port(adapter, false);
}

void srn_rules_attach(struct srn_adapter *adapter)
{
	struct srn_rule *rule;

	ASSERT_RTNL();
	list_for_each_entry(rule, &srn_enabled_rules, enabled_link)
		attach(rule, adapter);
}

void srn_rules_detach(struct srn_adapter *adapter)
{
	struct srn_rule *rule, *later;

	ASSERT_RTNL();
	list_for_each_entry_safe(rule, later, &adapter->rules, link)
		detach(rule);
}

void srn_rules_init(struct srn_adapter *adapter)
{
	INIT_LIST_HEAD(&adapter->rules);
	INIT_WORK(&adapter->event_work, raise_due_events);
	srn_delays_init(&adapter->delayed);
}

void srn_rules_stop(struct srn_adapter *adapter)
{
	cancel_work_sync(&adapter->event_work);
	srn_delays_stop(&adapter->delayed);
}
