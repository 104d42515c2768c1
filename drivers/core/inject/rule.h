/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Injection rules: which of them apply to an operation, and when they fire. */
#ifndef SRN_INJECT_RULE_H
#define SRN_INJECT_RULE_H

#include "device/device.h"
#include "inject/rule_text.h"

/* While a rule is enabled, @spec and the names do not change. */
struct srn_rule {
	struct srn_rule_spec spec;
	const char *name;
	const char *device_name;
	atomic64_t matches;
	atomic64_t hits;
	atomic64_t qps_seen;
	u32 chosen_qpn;		/* the nth QP's number, once it exists */
	u64 starts_at;		/* in jiffies */
	u64 ends_at;		/* U64_MAX without a duration */

	/* Guarded by RTNL. The data path walks a device's list under RCU. */
	struct list_head enabled_link;
	struct list_head link;
	struct srn_device *sdev;
	bool start_due;		/* it is an immediate rule that has yet to fire */
	bool ended;
};

/* The match key: the request, packet or verb that rules are compared with. */
struct srn_match_key {
	const struct srn_owner *owner;
	u32 qpn;		/* 0 if it concerns no QP */
	enum srn_trigger trigger;
	bool incoming;
	const union ib_gid *peer;	/* NULL for a verb */
	bool connects;		/* the packet is a connection request of the CM */
};

/* This test is the only cost on the data path while a device has no rules. */
static inline bool srn_has_rules(const struct srn_device *sdev)
{
	return unlikely(!list_empty(&sdev->rules));
}

enum srn_trigger srn_packet_trigger(const struct srn_header *header);
void srn_rules_see_qp(struct srn_device *sdev, const struct srn_owner *owner, u32 qpn);
bool srn_rule_concerns(const struct srn_rule *rule, const struct srn_match_key *match_key);
/* Counts a match, and returns whether the rule fires. If so, @errinfo names the rule. */
bool srn_rule_fires(struct srn_rule *rule, struct srn_error_info *errinfo);
/*
 * Compares @match_key with the rules whose action is among @actions, in the
 * order in which they were enabled, and returns the first rule that fires, or
 * NULL. Needs the RCU read lock.
 */
struct srn_rule *srn_rules_ask(struct srn_device *sdev, u32 actions,
			       const struct srn_match_key *match_key,
			       struct srn_error_info *errinfo);

#define SRN_NO_SUCH_COUNTER "the adapter has no port counter or vendor's counter named %s"

/* Carries out action=count. May be called in any context. */
void srn_inject_count(struct srn_device *sdev, const struct srn_rule_spec *spec);

/*
 * Returns the error with which an application's verb must fail, if a rule
 * injects one or if the device has had a fatal error since the application
 * opened it, and otherwise 0. @qpn is 0 for all verbs but modify_qp.
 */
int srn_inject_verb(struct srn_call *call, enum srn_trigger verb, u32 qpn);

#endif
