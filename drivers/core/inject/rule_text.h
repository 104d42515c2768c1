/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The specification of an injection rule, and its parser for KEY=VALUE text. */
#ifndef SRN_INJECT_RULE_TEXT_H
#define SRN_INJECT_RULE_TEXT_H

#include <softrnic/work.h>

#define SRN_RULE_ERROR_SIZE	512
#define SRN_MAX_DELAY_MS	60000
#define SRN_MAX_TIME_MS		86400000	/* for start, duration and period */
#define SRN_CERTAIN		1000000		/* probabilities are millionths */

enum srn_action {
	SRN_DO_ERROR,
	SRN_DO_DELAY_COMPLETION,
	SRN_DO_RNR,
	SRN_DO_REFUSE,
	/* Actions on packets. */
	SRN_DO_DROP,
	SRN_DO_DUPLICATE,
	SRN_DO_DELAY,
	SRN_DO_CORRUPT,
	SRN_DO_REJECT,
	/* Events. */
	SRN_DO_QP_FATAL,
	SRN_DO_CQ_ERROR,
	SRN_DO_PORT_DOWN,
	SRN_DO_PORT_UP,
	SRN_DO_DEVICE_FATAL,
	SRN_DO_COUNT,
	SRN_ACTIONS
};

#define SRN_PACKET_ACTIONS	(BIT(SRN_DO_QP_FATAL) - BIT(SRN_DO_DROP))
#define SRN_EVENT_ACTIONS	(BIT(SRN_ACTIONS) - BIT(SRN_DO_QP_FATAL))

/* The trigger: the kind of operation that a rule matches. */
enum srn_trigger {
	SRN_ON_ANY,
	/* Requests, and their packets. */
	SRN_ON_SEND,
	SRN_ON_WRITE,
	SRN_ON_READ,
	SRN_ON_ATOMIC,
	/* Only requests. */
	SRN_ON_LOCAL,
	/* Only packets. */
	SRN_ON_RESPONSE,
	SRN_ON_ACK,
	SRN_ON_CONNECT,
	/* Verbs. */
	SRN_ON_OPEN_DEVICE,
	SRN_ON_ALLOC_PD,
	SRN_ON_REG_MR,
	SRN_ON_REREG_MR,
	SRN_ON_ALLOC_MW,
	SRN_ON_ALLOC_DM,
	SRN_ON_CREATE_AH,
	SRN_ON_CREATE_CQ,
	SRN_ON_RESIZE_CQ,
	SRN_ON_CREATE_SRQ,
	SRN_ON_CREATE_QP,
	SRN_ON_MODIFY_QP,
	SRN_TRIGGERS
};

/* A numeric field is 0 if the rule does not set it. */
struct srn_rule_spec {
	enum srn_action action;
	enum ib_wc_status status;
	int error;		/* negative */
	u64 delay_ms;
	bool delivered;
	char counter[40];
	u64 amount;

	enum srn_trigger trigger;
	bool incoming;
	bool both_ways;
	bool has_peer;
	union ib_gid peer;
	u64 qpn;
	u64 nth_qp;
	u64 pid;
	char command[16];	/* in lower case, and truncated like a task's comm */

	u64 nth;
	u64 every;
	u32 probability;
	u64 seed;
	u64 times;
	u64 start_ms;
	u64 duration_ms;
	u64 period_ms;
};

extern const char * const srn_action_names[SRN_ACTIONS];

/* An event rule without nth, every or probability fires as soon as it starts. */
static inline bool srn_rule_is_immediate(const struct srn_rule_spec *spec)
{
	return BIT(spec->action) & SRN_EVENT_ACTIONS && !spec->nth && !spec->every &&
	       !spec->probability;
}

/*
 * Parses @text, and modifies it in doing so. On failure, returns -EINVAL with a
 * message in @error.
 */
int srn_rule_parse(char *text, struct srn_rule_spec *spec,
		   char error[SRN_RULE_ERROR_SIZE]);

#endif
