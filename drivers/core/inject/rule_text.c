// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/inet.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "inject/rule_text.h"
#include "lib/profile_text.h"

#define SRN_MAX_QUOTE	48
#define SRN_LAST_ERRNO	133
#define SRN_MIN_PERIOD_MS 20

const char * const srn_action_names[SRN_ACTIONS] = {
	"error", "delay_completion", "rnr", "refuse", "drop", "duplicate", "delay", "corrupt",
	"reject", "qp_fatal", "cq_error", "port_down", "port_up", "device_fatal", "count",
};

static const char * const trigger_names[SRN_TRIGGERS] = {
	"any", "send", "write", "read", "atomic", "local", "response", "ack", "connect",
	"open_device", "alloc_pd", "reg_mr", "rereg_mr", "alloc_mw", "alloc_dm",
	"create_ah", "create_cq", "resize_cq", "create_srq", "create_qp", "modify_qp",
};

static const char * const statuses[] = {
	[IB_WC_LOC_LEN_ERR] = "loc_len_err",
	[IB_WC_LOC_QP_OP_ERR] = "loc_qp_op_err",
	[IB_WC_LOC_PROT_ERR] = "loc_prot_err",
	[IB_WC_WR_FLUSH_ERR] = "wr_flush_err",
	[IB_WC_MW_BIND_ERR] = "mw_bind_err",
	[IB_WC_BAD_RESP_ERR] = "bad_resp_err",
	[IB_WC_LOC_ACCESS_ERR] = "loc_access_err",
	[IB_WC_REM_INV_REQ_ERR] = "rem_inv_req_err",
	[IB_WC_REM_ACCESS_ERR] = "rem_access_err",
	[IB_WC_REM_OP_ERR] = "rem_op_err",
	[IB_WC_RETRY_EXC_ERR] = "retry_exc_err",
	[IB_WC_RNR_RETRY_EXC_ERR] = "rnr_retry_exc_err",
	[IB_WC_REM_ABORT_ERR] = "rem_abort_err",
	[IB_WC_FATAL_ERR] = "fatal_err",
	[IB_WC_GENERAL_ERR] = "general_err",
};

static const char * const errnos[] = {
	[EPERM] = "eperm", [ENOENT] = "enoent", [EINTR] = "eintr", [EIO] = "eio",
	[EAGAIN] = "eagain", [ENOMEM] = "enomem", [EACCES] = "eacces",
	[EFAULT] = "efault", [EBUSY] = "ebusy", [ENODEV] = "enodev",
	[EINVAL] = "einval", [EOPNOTSUPP] = "eopnotsupp",
	[ENETUNREACH] = "enetunreach", [ETIMEDOUT] = "etimedout",
	[EHOSTUNREACH] = "ehostunreach",
};

static const char * const directions[] = { "send", "receive", "both" };

enum rule_key {
	ACTION, STATUS, ERRNO, DELAY, OP, DIRECTION, QP, NTH_QP, PID, COMM, NTH, EVERY,
	PROBABILITY, SEED, TIMES, START, DURATION, PEER, DELIVERED, COUNTER, AMOUNT, PERIOD, KEYS
};

static const char * const keys[KEYS] = {
	"action", "status", "errno", "delay", "op", "direction", "qp", "nth_qp", "pid",
	"comm", "nth", "every", "probability", "seed", "times", "start", "duration", "peer",
	"delivered", "counter", "amount", "period",
};

struct parser {
	struct srn_rule_spec *spec;
	char *error;
	u32 given;		/* BIT(enum rule_key) */
};

/* Appends to the error message, and returns -EINVAL. */
__printf(2, 3)
static int refuse_rule(struct parser *p, const char *fmt, ...)
{
	size_t used = strlen(p->error);
	va_list args;

	va_start(args, fmt);
	vsnprintf(p->error + used, SRN_RULE_ERROR_SIZE - used, fmt, args);
	va_end(args);
	return -EINVAL;
}

static int refuse_value(struct parser *p, const char *what, const char *value)
{
	refuse_rule(p, "%s cannot be \"", what);
	/* Escape the user's text, so that the message stays one printable line. */
	for (int n = 0; n < SRN_MAX_QUOTE && value[n]; n++)
		refuse_rule(p, isascii(value[n]) && isprint(value[n]) ? "%c" : "\\x%02x",
			    (u8)value[n]);
	return refuse_rule(p, "\"; it takes ");
}

/* Returns the index of @value in @names, which may have gaps, or -EINVAL. */
static int choose(struct parser *p, const char *what, const char *value,
		  const char * const *names, int count)
{
	const char *separator = "";
	int i;

	for (i = 0; i < count; i++)
		if (names[i] && !strcmp(names[i], value))
			return i;
	refuse_value(p, what, value);
	for (i = 0; i < count; i++) {
		if (names[i]) {
			refuse_rule(p, "%s%s", separator, names[i]);
			separator = ", ";
		}
	}
	return -EINVAL;
}

static int read_number(struct parser *p, enum rule_key key, const char *value, u64 *to,
		       u64 low, u64 high)
{
	if (!srn_parse_number(value, to) && *to >= low && *to <= high)
		return 0;
	refuse_value(p, keys[key], value);
	return refuse_rule(p, "%llu to %llu", low, high);
}

/* Reads up to six decimals, as millionths, and returns what follows, or NULL. */
static const char *read_decimal(const char *text, u64 *millionths)
{
	const char *start = text;
	u32 weight = SRN_CERTAIN;

	for (*millionths = 0; isdigit(*text) && text - start < 9; text++)
		*millionths = *millionths * 10 + (u64)(*text - '0') * SRN_CERTAIN;
	if (*text == '.')
		for (text++; isdigit(*text) && weight > 1; text++)
			*millionths += (*text - '0') * (weight /= 10);
	return text == start ? NULL : skip_spaces(text);
}

static int read_probability(struct parser *p, const char *value)
{
	u64 number;
	const char *unit = read_decimal(value, &number);

	if (unit && !strcmp(unit, "%"))
		number /= 100;
	else if (!unit || *unit)
		number = 0;
	p->spec->probability = number;
	if (number && number <= SRN_CERTAIN)
		return 0;
	refuse_value(p, "probability", value);
	return refuse_rule(p, "0.000001 to 1, or a percentage such as 2.5%%");
}

static int read_time(struct parser *p, enum rule_key key, const char *value, u64 *ms,
		     u32 low, u32 high)
{
	u64 number;
	const char *unit = read_decimal(value, &number);
	bool seconds = unit && !strcmp(unit, "s");

	if (seconds)
		number *= 1000;
	*ms = number / SRN_CERTAIN;
	if ((seconds || (unit && !strcmp(unit, "ms"))) && *ms >= low && *ms <= high &&
	    !(number % SRN_CERTAIN))
		return 0;
	refuse_value(p, keys[key], value);
	return refuse_rule(p, "%ums to %us in whole milliseconds, with its unit", low, high / 1000);
}

/* An IPv4 address becomes the GID that RoCE maps it to. */
static int read_peer(struct parser *p, const char *value)
{
	u8 *gid = p->spec->peer.raw;
	const char *end;

	p->spec->has_peer = true;
	if (in4_pton(value, -1, gid + 12, -1, &end) && !*end) {
		memset(gid + 10, 0xff, 2);
		return 0;
	}
	if (in6_pton(value, -1, gid, -1, &end) && !*end)
		return 0;
	refuse_value(p, "peer", value);
	return refuse_rule(p, "an IPv4 or IPv6 address");
}

static int read_delivered(struct parser *p, const char *value)
{
	if (!srn_parse_switch(value, &p->spec->delivered))
		return 0;
	refuse_value(p, "delivered", value);
	return refuse_rule(p, "yes or no");
}

/* Only the device knows its counters, so this checks no more than the form of the name. */
static int read_counter(struct parser *p, char *value)
{
	size_t length = strlen(value);

	strreplace(value, '-', '_');
	if (length && length < sizeof(p->spec->counter) &&
	    strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789_") == length) {
		memcpy(p->spec->counter, value, length);
		return 0;
	}
	refuse_value(p, "counter", value);
	return refuse_rule(p, "the name of a file in counters or hw_counters");
}

static int read_errno(struct parser *p, const char *value)
{
	u64 number;

	/* On ENOTTY or EPROTONOSUPPORT, libibverbs would retry with another command. */
	if (!srn_parse_number(value, &number) && number && number <= SRN_LAST_ERRNO &&
	    number != ENOTTY && number != EPROTONOSUPPORT)
		return number;
	return choose(p, "errno", value, errnos, ARRAY_SIZE(errnos));
}

static const char *without(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

/* Reads a value that is a name. Statuses and operations may also be spelled as in verbs.h. */
static int read_name(struct parser *p, enum rule_key key, char *value)
{
	struct srn_rule_spec *spec = p->spec;
	int index;

	strreplace(value, '-', '_');
	if (key == ACTION) {
		index = choose(p, "action", value, srn_action_names, ARRAY_SIZE(srn_action_names));
		spec->action = index;
	} else if (key == STATUS) {
		index = choose(p, "status", without(value, "ibv_wc_"),
			       statuses, ARRAY_SIZE(statuses));
		spec->status = index;
	} else if (key == OP) {
		index = choose(p, "op", without(without(without(value, "ibv_"), "wr_"), "rdma_"),
			       trigger_names, ARRAY_SIZE(trigger_names));
		spec->trigger = index;
	} else if (key == DIRECTION) {
		index = choose(p, "direction", value, directions, ARRAY_SIZE(directions));
		spec->incoming = index == 1;
		spec->both_ways = index == 2;
	} else {
		index = read_errno(p, value);
		spec->error = -index;
	}
	return index < 0 ? index : 0;
}

static int read_value(struct parser *p, enum rule_key key, char *value)
{
	struct srn_rule_spec *spec = p->spec;

	switch (key) {
	case DELAY:
		return read_time(p, key, value, &spec->delay_ms, 1, SRN_MAX_DELAY_MS);
	case START:
		return read_time(p, key, value, &spec->start_ms, 0, SRN_MAX_TIME_MS);
	case DURATION:
		return read_time(p, key, value, &spec->duration_ms, 1, SRN_MAX_TIME_MS);
	case PERIOD:
		return read_time(p, key, value, &spec->period_ms, SRN_MIN_PERIOD_MS,
				 SRN_MAX_TIME_MS);
	case COUNTER:
		return read_counter(p, value);
	case AMOUNT:
		return read_number(p, key, value, &spec->amount, 1, ~0U);
	case PEER:
		return read_peer(p, value);
	case DELIVERED:
		return read_delivered(p, value);
	case PROBABILITY:
		return read_probability(p, value);
	case COMM:
		snprintf(spec->command, sizeof(spec->command), "%s", value);
		return *value ? 0 : refuse_rule(p, "comm is empty");
	case QP:
		return read_number(p, key, value, &spec->qpn, 1, 0xfffffe);
	case PID:
		return read_number(p, key, value, &spec->pid, 1, 1 << 22);
	case NTH_QP:
		return read_number(p, key, value, &spec->nth_qp, 1, ~0U);
	case NTH:
		return read_number(p, key, value, &spec->nth, 1, ~0U);
	case EVERY:
		return read_number(p, key, value, &spec->every, 1, ~0U);
	case TIMES:
		return read_number(p, key, value, &spec->times, 1, ~0U);
	case SEED:
		return read_number(p, key, value, &spec->seed, 0, ~0U);
	default:
		return read_name(p, key, value);
	}
}

static int read_setting(struct parser *p, const struct srn_setting *setting)
{
	int key;

	if (!setting->value) {
		refuse_value(p, "a setting", setting->key);
		return refuse_rule(p, "the form KEY=VALUE");
	}
	key = choose(p, "a key", setting->key, keys, ARRAY_SIZE(keys));
	if (key < 0)
		return key;
	if (p->given & BIT(key))
		return refuse_rule(p, "%s is given twice", keys[key]);
	p->given |= BIT(key);
	return read_value(p, key, setting->value);
}

/* Checks that @key is given if and only if the rule's action is @action. */
static int check_argument(struct parser *p, enum rule_key key, enum srn_action action)
{
	bool given = p->given & BIT(key), needed = p->spec->action == action;

	if (given == needed)
		return 0;
	return refuse_rule(p, given ? "only action=%s takes %s" : "action=%s needs %s",
			   srn_action_names[action], keys[key]);
}

static int check_trigger(struct parser *p)
{
	const struct srn_rule_spec *spec = p->spec;
	u32 allowed = BIT(SRN_ON_LOCAL) - 1;

	if (spec->action == SRN_DO_REFUSE)
		allowed = BIT(SRN_TRIGGERS) - BIT(SRN_ON_OPEN_DEVICE);
	else if (spec->action == SRN_DO_RNR)
		allowed = BIT(SRN_ON_READ) - 1;
	else if (spec->action == SRN_DO_REJECT)
		allowed = BIT(SRN_ON_CONNECT);
	else if (BIT(spec->action) & SRN_PACKET_ACTIONS)
		allowed |= BIT(SRN_ON_RESPONSE) | BIT(SRN_ON_ACK) | BIT(SRN_ON_CONNECT);
	else if (!spec->incoming)
		allowed |= BIT(SRN_ON_LOCAL);
	if (allowed & BIT(spec->trigger))
		return 0;
	refuse_rule(p, "action=%s cannot have op=%s; it takes", srn_action_names[spec->action],
		    trigger_names[spec->trigger]);
	for (int i = 0; i < SRN_TRIGGERS; i++)
		if (allowed & BIT(i))
			refuse_rule(p, " %s", trigger_names[i]);
	return -EINVAL;
}

/* Returns the keys that would have no effect in a rule that fires at once. */
static u32 idle_if_immediate(const struct srn_rule_spec *spec)
{
	u32 idle = BIT(OP) | BIT(NTH_QP) | (spec->period_ms ? 0 : BIT(TIMES));

	if (spec->action != SRN_DO_CQ_ERROR)
		idle |= BIT(DIRECTION);
	if (spec->action != SRN_DO_PORT_DOWN)
		idle |= BIT(DURATION);
	if (spec->action >= SRN_DO_PORT_DOWN)
		idle |= BIT(QP) | BIT(PID) | BIT(COMM) | BIT(PEER);
	return idle;
}

static u32 idle_keys(const struct srn_rule_spec *spec)
{
	u32 qp = BIT(QP) | BIT(NTH_QP), idle = 0;

	if (!spec->probability)
		idle |= BIT(SEED);
	if (spec->nth && !spec->every)
		idle |= spec->times > 1 ? BIT(TIMES) : 0;
	if (spec->action != SRN_DO_ERROR || spec->incoming)
		idle |= BIT(DELIVERED);
	if (spec->action != SRN_DO_COUNT)
		idle |= BIT(AMOUNT);
	if (spec->action == SRN_DO_REFUSE)
		idle |= BIT(DIRECTION) | BIT(PEER) | (spec->trigger == SRN_ON_MODIFY_QP ? 0 : qp);
	if ((spec->action == SRN_DO_RNR && !spec->incoming) ||
	    (spec->action == SRN_DO_DELAY_COMPLETION && spec->incoming))
		idle |= BIT(DIRECTION);
	return idle | (srn_rule_is_immediate(spec) ? idle_if_immediate(spec) : 0);
}

static int check_period(struct parser *p)
{
	const struct srn_rule_spec *spec = p->spec;

	if (!spec->period_ms)
		return 0;
	if (!srn_rule_is_immediate(spec) ||
	    (spec->action != SRN_DO_PORT_DOWN && spec->action != SRN_DO_COUNT))
		return refuse_rule(p,
				   "only port_down and count take period, and not with nth, every or probability");
	if (spec->action == SRN_DO_PORT_DOWN &&
	    (!spec->duration_ms || spec->duration_ms >= spec->period_ms))
		return refuse_rule(p, "port_down with a period needs a shorter duration");
	return 0;
}

/* A setting that would have no effect is a mistake, so it is refused. */
static int check_combination(struct parser *p)
{
	const struct srn_rule_spec *spec = p->spec;
	u32 qp = BIT(QP) | BIT(NTH_QP), idle = idle_keys(spec);

	if ((p->given & qp) == qp)
		return refuse_rule(p, "qp and nth_qp exclude each other");
	if (spec->probability && (spec->nth || spec->every))
		return refuse_rule(p, "probability excludes nth and every");
	if (spec->both_ways && !(BIT(spec->action) & SRN_PACKET_ACTIONS))
		return refuse_rule(p, "only an action on packets takes direction=both");
	if (spec->trigger == SRN_ON_CONNECT && p->given & (qp | BIT(PID) | BIT(COMM)))
		return refuse_rule(p, "the kernel connects for all processes and QPs; use peer");
	if (!(p->given & idle))
		return 0;
	return refuse_rule(p, "%s would have no effect in this rule%s",
			   keys[__builtin_ctz(p->given & idle)],
			   srn_rule_is_immediate(spec) ?
			   ", which fires at once; add nth, every or probability" :
			   p->given & idle & BIT(TIMES) ?
			   "; add every=1 to go on after the nth" : "");
}

int srn_rule_parse(char *text, struct srn_rule_spec *spec,
		   char error[SRN_RULE_ERROR_SIZE])
{
	struct parser p = { spec, error };
	struct srn_setting setting;
	int err = 0;

	memset(spec, 0, sizeof(*spec));
	*error = '\0';
	while (!err && srn_next_setting(&text, &setting))
		err = read_setting(&p, &setting);
	if (!err && !(p.given & BIT(ACTION)))
		err = refuse_rule(&p, "a rule needs an action=NAME line, in the same write");
	if (spec->action == SRN_DO_REJECT && !(p.given & BIT(OP)))
		spec->trigger = SRN_ON_CONNECT;
	err = err ?: check_argument(&p, STATUS, SRN_DO_ERROR) ?:
	      check_argument(&p, ERRNO, SRN_DO_REFUSE) ?:
	      check_argument(&p, DELAY, spec->action == SRN_DO_DELAY_COMPLETION ?
					spec->action : SRN_DO_DELAY) ?:
	      check_argument(&p, COUNTER, SRN_DO_COUNT) ?:
	      check_trigger(&p) ?: check_period(&p) ?: check_combination(&p);
	spec->incoming |= spec->action == SRN_DO_RNR;
	return err;
}
