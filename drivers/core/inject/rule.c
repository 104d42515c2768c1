// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/jhash.h>

#include "device/log.h"
#include "device/statistics.h"
#include "inject/rule.h"

static bool is_owner(const struct srn_rule_spec *spec, const struct srn_owner *owner)
{
	return (!spec->pid || spec->pid == owner->pid) &&
	       (!*spec->command || !strcasecmp(spec->command, owner->command));
}

/* Only applications' QPs are counted, so that nth_qp selects the same QP in every test run. */
void srn_rules_see_qp(struct srn_device *sdev, const struct srn_owner *owner, u32 qpn)
{
	struct srn_rule *rule;

	rcu_read_lock();
	list_for_each_entry_rcu(rule, &sdev->rules, link)
		if (rule->spec.nth_qp && owner->pid && is_owner(&rule->spec, owner) &&
		    atomic64_inc_return(&rule->qps_seen) == rule->spec.nth_qp)
			WRITE_ONCE(rule->chosen_qpn, qpn);
	rcu_read_unlock();
}

static bool is_operation(const struct srn_rule_spec *spec, const struct srn_match_key *match_key)
{
	if (!spec->both_ways && spec->incoming != match_key->incoming)
		return false;
	if (spec->trigger == SRN_ON_CONNECT)
		return match_key->connects;
	return !spec->trigger || spec->trigger == match_key->trigger;
}

static bool is_with_peer(const struct srn_rule_spec *spec, const union ib_gid *peer)
{
	return !spec->has_peer || (peer && !memcmp(&spec->peer, peer, sizeof(*peer)));
}

bool srn_rule_concerns(const struct srn_rule *rule, const struct srn_match_key *match_key)
{
	const struct srn_rule_spec *spec = &rule->spec;
	u64 now = get_jiffies_64();

	if (now < rule->starts_at || now >= rule->ends_at || !is_operation(spec, match_key) ||
	    !is_owner(spec, match_key->owner) || !is_with_peer(spec, match_key->peer))
		return false;
	if (spec->qpn || spec->nth_qp)
		return match_key->qpn == (spec->qpn ?: READ_ONCE(rule->chosen_qpn));
	/*
	 * A broad rule would hit the CM's traffic on QP 1 first, so it leaves that
	 * QP alone. A rule for the packets of a peer stands for the link to that
	 * peer, which the CM uses too.
	 */
	return match_key->qpn != SRN_GSI_QPN || spec->trigger == SRN_ON_CONNECT ||
	       (spec->has_peer && BIT(spec->action) & SRN_PACKET_ACTIONS);
}

/* Depends only on the rule and the number of the match, so that a test can be repeated. */
static bool is_hit(const struct srn_rule_spec *spec, u64 match)
{
	u64 first = spec->nth ?: spec->every;

	if (spec->probability)
		return reciprocal_scale(jhash_2words(match, match >> 32, spec->seed),
					SRN_CERTAIN) < spec->probability;
	if (spec->every)
		return match >= first && (match - first) % spec->every == 0;
	return !first || match == first;
}

bool srn_rule_fires(struct srn_rule *rule, struct srn_error_info *errinfo)
{
	u64 match = atomic64_inc_return(&rule->matches);

	if (!is_hit(&rule->spec, match) ||
	    !atomic64_add_unless(&rule->hits, 1, rule->spec.times ?: S64_MAX))
		return false;
	srn_set_error(errinfo, 0, SRN_REASON_INJECTED,
		      "fault rule %*pE (%s) fired at its match %llu",
		      (int)strlen(rule->name), rule->name, srn_action_names[rule->spec.action],
		      match);
	return true;
}

struct srn_rule *srn_rules_ask(struct srn_device *sdev, u32 actions,
			       const struct srn_match_key *match_key,
			       struct srn_error_info *errinfo)
{
	struct srn_rule *rule;

	list_for_each_entry_rcu(rule, &sdev->rules, link)
		if (actions & BIT(rule->spec.action) && !srn_rule_is_immediate(&rule->spec) &&
		    srn_rule_concerns(rule, match_key) && srn_rule_fires(rule, errinfo))
			return rule;
	return NULL;
}

void srn_inject_count(struct srn_device *sdev, const struct srn_rule_spec *spec)
{
	struct srn_statistic *statistic = srn_statistic_find(sdev, spec->counter);

	if (statistic)
		atomic64_add(spec->amount ?: 1, &statistic->injected);
	else
		srn_report(sdev, SRN_REASON_VERB_INVALID, "fault rule: " SRN_NO_SUCH_COUNTER,
			   spec->counter);
}

enum srn_trigger srn_packet_trigger(const struct srn_header *header)
{
	static const u8 triggers[] = {
		[SRN_SEND] = SRN_ON_SEND,
		[SRN_WRITE] = SRN_ON_WRITE,
		[SRN_READ] = SRN_ON_READ,
		[SRN_COMPARE_SWAP] = SRN_ON_ATOMIC,
		[SRN_FETCH_ADD] = SRN_ON_ATOMIC,
		[SRN_READ_RESPONSE] = SRN_ON_RESPONSE,
		[SRN_ATOMIC_ACK] = SRN_ON_RESPONSE,
		[SRN_ACK] = SRN_ON_ACK,
	};

	return triggers[header->operation];
}

int srn_inject_verb(struct srn_call *call, enum srn_trigger verb, u32 qpn)
{
	struct srn_match_key match_key = { .qpn = qpn, .trigger = verb };
	struct srn_device *sdev = srn_call_device(call);
	struct srn_owner caller;
	struct srn_rule *rule;
	int err;

	if (!call->context)
		return 0;
	if (call->context->resets != READ_ONCE(sdev->resets))
		return srn_set_error(&call->errinfo, -EIO, SRN_REASON_DEVICE_RESET,
				     "the adapter has had a fatal error; close it and open it again");
	if (!srn_has_rules(sdev))
		return 0;

	srn_owner_init(&caller, call);
	match_key.owner = &caller;
	rcu_read_lock();
	rule = srn_rules_ask(sdev, BIT(SRN_DO_REFUSE), &match_key, &call->errinfo);
	err = rule ? rule->spec.error : 0;
	rcu_read_unlock();
	return err;
}
