// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The events that fault rules raise, and what comes with them on a card. */
#include <linux/rtnetlink.h>

#include "diag/report.h"
#include "inject/packets.h"
#include "netdev.h"
#include "roce/engine.h"
#include "verbs/cq.h"

static struct srn_adapter *adapter_of(struct srn_injection *injection)
{
	return container_of(injection, struct srn_adapter, injection);
}

static void announce_port(struct srn_adapter *adapter)
{
	if (ib_device_try_get(&adapter->ibdev)) {
		srn_netdev_follow(adapter);
		ib_device_put(&adapter->ibdev);
	}
}

void srn_inject_port(struct srn_adapter *adapter, bool down)
{
	WRITE_ONCE(adapter->injection.port_down, down);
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
	struct srn_injection *injection = &adapter->injection;
	unsigned long place = 0;
	struct srn_cause cause;
	struct srn_qp *qp;

	ASSERT_RTNL();
	if (!ib_device_try_get(&adapter->ibdev))
		return;
	srn_dump_freeze(adapter);
	WRITE_ONCE(injection->resets, injection->resets + 1);
	srn_blame(&cause, 0, SRN_REASON_DEVICE_RESET, "the adapter had a fatal error");
	while ((qp = srn_table_next(&adapter->qps, &place))) {
		srn_qp_lock(qp);
		if (qp->ibqp.qp_type != IB_QPT_GSI &&
		    (!qp->context || qp->context->resets != injection->resets))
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
	struct srn_injection *injection = container_of(work, struct srn_injection, events);

	rtnl_lock();
	announce_port(adapter_of(injection));
	if (test_and_clear_bit(SRN_DO_DEVICE_FATAL, &injection->due))
		reset_device(adapter_of(injection));
	rtnl_unlock();
}

void srn_inject_event(struct srn_qp *qp, const struct srn_rule *rule,
		      const struct srn_cause *cause)
{
	struct srn_injection *injection = &qp->adapter->injection;
	struct ib_cq *ibcq = rule->spec.incoming ? qp->ibqp.recv_cq : qp->ibqp.send_cq;
	enum srn_action action = rule->spec.action;

	lockdep_assert_held(&qp->lock);
	srn_report(qp->adapter, cause->reason, "qp %#x: %s", qp->ibqp.qp_num, cause->text);
	if (action == SRN_DO_CQ_ERROR && ibcq) {
		srn_cq_break(to_srn_cq(ibcq), cause->reason);
		qp->completed = true;
	}
	if (action == SRN_DO_CQ_ERROR || action == SRN_DO_QP_FATAL)
		return srn_qp_fatal(qp, cause);

	if (action == SRN_DO_DEVICE_FATAL)
		set_bit(SRN_DO_DEVICE_FATAL, &injection->due);
	else
		WRITE_ONCE(injection->port_down, action == SRN_DO_PORT_DOWN);
	queue_work(system_long_wq, &injection->events);
}

static void inject_into_qps(struct srn_rule *rule)
{
	unsigned long place = 0;
	struct srn_cause cause;
	struct srn_qp *qp;

	while ((qp = srn_table_next(&rule->adapter->qps, &place))) {
		struct srn_subject subject = {
			&qp->owner, qp->ibqp.qp_num, .incoming = rule->spec.incoming,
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

void srn_inject_at_once(struct srn_rule *rule)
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

void srn_injection_init(struct srn_injection *injection)
{
	INIT_LIST_HEAD(&injection->rules);
	INIT_WORK(&injection->events, raise_due_events);
	srn_delays_init(injection);
}

void srn_injection_stop(struct srn_injection *injection)
{
	cancel_work_sync(&injection->events);
	srn_delays_stop(injection);
}
