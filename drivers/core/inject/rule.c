// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/jhash.h>

#include "inject/rule.h"

static bool is_owner(const struct srn_rule_spec *spec, const struct srn_owner *owner)
{
	return (!spec->pid || spec->pid == owner->pid) &&
	       (!*spec->command || !strcasecmp(spec->command, owner->command));
}

/* Only programs' QPs are counted, so that the count repeats from run to run. */
void srn_rules_see_qp(struct srn_adapter *adapter, const struct srn_owner *owner, u32 qpn)
{
	struct srn_rule *rule;

	rcu_read_lock();
	list_for_each_entry_rcu(rule, &adapter->rules, link)
		if (rule->spec.nth_qp && owner->pid && is_owner(&rule->spec, owner) &&
		    atomic64_inc_return(&rule->qps_seen) == rule->spec.nth_qp)
			WRITE_ONCE(rule->chosen_qpn, qpn);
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

	list_for_each_entry_rcu(rule, &adapter->rules, link)
		if (actions & BIT(rule->spec.action) && !srn_rule_is_immediate(&rule->spec) &&
		    srn_rule_concerns(rule, subject) && srn_rule_fires(rule, cause))
			return rule;
	return NULL;
}

enum srn_occasion srn_packet_occasion(const struct srn_header *header)
{
	static const u8 occasions[] = {
		[SRN_SEND] = SRN_ON_SEND,
		[SRN_WRITE] = SRN_ON_WRITE,
		[SRN_READ] = SRN_ON_READ,
		[SRN_COMPARE_SWAP] = SRN_ON_ATOMIC,
		[SRN_FETCH_ADD] = SRN_ON_ATOMIC,
		[SRN_READ_RESPONSE] = SRN_ON_RESPONSE,
		[SRN_ATOMIC_ACK] = SRN_ON_RESPONSE,
		[SRN_ACK] = SRN_ON_ACK,
	};

	return occasions[header->operation];
}

int srn_inject_verb(struct srn_call *call, enum srn_occasion verb, u32 qpn)
{
	struct srn_subject subject = { .qpn = qpn, .occasion = verb };
	struct srn_adapter *adapter = srn_call_adapter(call);
	struct srn_owner caller;
	struct srn_rule *rule;
	int err;

	if (!call->context)
		return 0;
	if (call->context->resets != READ_ONCE(adapter->resets))
		return srn_blame(&call->cause, -EIO, SRN_REASON_DEVICE_RESET,
				 "the adapter has had a fatal error; close it and open it again");
	if (!srn_has_rules(adapter))
		return 0;

	srn_owner_init(&caller, call);
	subject.owner = &caller;
	rcu_read_lock();
	rule = srn_rules_ask(adapter, BIT(SRN_DO_REFUSE), &subject, &call->cause);
	err = rule ? rule->spec.error : 0;
	rcu_read_unlock();
	return err;
}
