/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Fault rules: which are in force on an adapter, and when they fire. */
#ifndef SRN_INJECT_RULE_H
#define SRN_INJECT_RULE_H

#include <linux/workqueue.h>

#include "inject/rule_text.h"
#include "owner.h"

struct srn_adapter;
struct srn_qp;

/* While it is enabled, only the counts and the links change. */
struct srn_rule {
	struct srn_rule_spec spec;
	const char *name;
	const char *adapter_name;
	atomic64_t matches;
	atomic64_t hits;
	atomic64_t qps_seen;
	u32 chosen_qpn;		/* the nth QP's number, once it exists */

	/* Guarded by RTNL. The data path walks an adapter's list under RCU. */
	struct list_head enabled_link;
	struct list_head link;
	struct srn_adapter *adapter;
};

/* An adapter's rules, and what they have set in motion. */
struct srn_injection {
	struct list_head rules;
	bool port_down;
	u32 resets;		/* one for each fatal error */
	unsigned long due;	/* BIT(enum srn_action), for @events */
	struct work_struct events;
	/* Guards @delayed, with bottom halves off. Nothing nests inside it. */
	spinlock_t lock;
	struct list_head delayed;	/* the first is due first */
	struct delayed_work release;
	atomic_t delayed_bytes;
};

/* Something that rules may apply to. */
struct srn_subject {
	const struct srn_owner *owner;
	u32 qpn;		/* 0 if it concerns no QP */
	enum srn_occasion occasion;
	bool incoming;
};

/* All that the data path pays while an adapter has no rule. */
static inline bool srn_has_rules(const struct srn_injection *injection)
{
	return unlikely(!list_empty(&injection->rules));
}

/* rule.c. These need RTNL. Enabling starts the counts anew. */
void srn_rule_enable(struct srn_rule *rule);
void srn_rule_disable(struct srn_rule *rule);
void srn_rules_attach(struct srn_adapter *adapter);
void srn_rules_detach(struct srn_adapter *adapter);

void srn_rules_see_qp(struct srn_qp *qp);
bool srn_rule_concerns(const struct srn_rule *rule, const struct srn_subject *subject);
/* Counts a match, and returns whether it is a hit, which @cause then names. */
bool srn_rule_fires(struct srn_rule *rule, struct srn_cause *cause);
/*
 * Offers @subject to the rules whose action is among @actions, in the order in
 * which they were enabled, and returns the first to fire. Needs the RCU lock.
 */
struct srn_rule *srn_rules_ask(struct srn_adapter *adapter, u32 actions,
			       const struct srn_subject *subject,
			       struct srn_cause *cause);

/* events.c */
void srn_injection_init(struct srn_injection *injection);
/* Waits for whatever the adapter's rules have started. */
void srn_injection_stop(struct srn_injection *injection);
/* Needs the QP's lock. */
void srn_inject_event(struct srn_qp *qp, const struct srn_rule *rule,
		      const struct srn_cause *cause);
/* These need RTNL. */
void srn_inject_at_once(struct srn_rule *rule);
void srn_inject_port(struct srn_adapter *adapter, bool down);

#endif
