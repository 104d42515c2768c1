// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/jhash.h>
#include <linux/rtnetlink.h>

#include "verbs/qp.h"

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
	list_add_tail_rcu(&rule->link, &adapter->injection.rules);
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
	list_for_each_entry_safe(rule, later, &adapter->injection.rules, link)
		detach(rule);
}

static bool is_owner(const struct srn_rule_spec *spec, const struct srn_owner *owner)
{
	return (!spec->pid || spec->pid == owner->pid) &&
	       (!*spec->command || !strcasecmp(spec->command, owner->command));
}

/* Only programs' QPs are counted, so that the count repeats from run to run. */
void srn_rules_see_qp(struct srn_qp *qp)
{
	struct srn_rule *rule;

	rcu_read_lock();
	list_for_each_entry_rcu(rule, &qp->adapter->injection.rules, link)
		if (rule->spec.nth_qp && qp->owner.pid && is_owner(&rule->spec, &qp->owner) &&
		    atomic64_inc_return(&rule->qps_seen) == rule->spec.nth_qp)
			WRITE_ONCE(rule->chosen_qpn, qp->ibqp.qp_num);
	rcu_read_unlock();
}

bool srn_rule_concerns(const struct srn_rule *rule, const struct srn_subject *subject)
{
	const struct srn_rule_spec *spec = &rule->spec;

	if (spec->incoming != subject->incoming || !is_owner(spec, subject->owner) ||
	    (spec->occasion && spec->occasion != subject->occasion))
		return false;
	if (spec->qpn || spec->nth_qp)
		return subject->qpn == (spec->qpn ?: READ_ONCE(rule->chosen_qpn));
	/* Or a broad rule would hit the connection manager first. */
	return subject->qpn != SRN_GSI_QPN;
}

/* A function of the match's number alone, so that a run can be repeated. */
static bool triggers(const struct srn_rule_spec *spec, u64 match)
{
	u64 first = spec->nth ?: spec->every;

	if (spec->probability)
		return reciprocal_scale(jhash_2words(match, match >> 32, spec->seed),
					SRN_CERTAIN) < spec->probability;
	if (spec->every)
		return match >= first && (match - first) % spec->every == 0;
	return !first || match == first;
}

bool srn_rule_fires(struct srn_rule *rule, struct srn_cause *cause)
{
	u64 match = atomic64_inc_return(&rule->matches);

	if (!triggers(&rule->spec, match) ||
	    !atomic64_add_unless(&rule->hits, 1, rule->spec.times ?: S64_MAX))
		return false;
	srn_blame(cause, 0, SRN_REASON_INJECTED, "fault rule %*pE (%s) fired at its match %llu",
		  (int)strlen(rule->name), rule->name, srn_action_names[rule->spec.action],
		  match);
	return true;
}

struct srn_rule *srn_rules_ask(struct srn_adapter *adapter, u32 actions,
			       const struct srn_subject *subject,
			       struct srn_cause *cause)
{
	struct srn_rule *rule;

	list_for_each_entry_rcu(rule, &adapter->injection.rules, link)
		if (actions & BIT(rule->spec.action) && !srn_rule_is_immediate(&rule->spec) &&
		    srn_rule_concerns(rule, subject) && srn_rule_fires(rule, cause))
			return rule;
	return NULL;
}
