// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "inject/rule_text.h"
#include "unit.h"

static char error[SRN_RULE_ERROR_SIZE];
static struct srn_rule_spec spec;

/* Spaces stand for line ends here, and underscores in a value for themselves. */
static int parse(const char *text)
{
	char *copy = strdup(text);
	int err;

	step("%s", text);
	strreplace(copy, ' ', '\n');
	err = srn_rule_parse(copy, &spec, error);
	free(copy);
	return err;
}

TEST(a_rule_reads_as_people_write_it)
{
	static const char * const forms[] = {
		"action=error status=rem_op_err op=write qp=65 nth=1024",
		"ACTION=Error Status=IBV_WC_REM_OP_ERR op=IBV_WR_RDMA_WRITE QP=0x41 nth=1K",
		"\xef\xbb\xbfnth=1024\r qp=65\r  #x=y op=rdma-write status=rem-op-err action=error",
	};

	for (int i = 0; i < ARRAY_SIZE(forms); i++) {
		CHECK_EQ(parse(forms[i]), 0);
		CHECK_EQ(spec.action, SRN_DO_ERROR);
		CHECK_EQ(spec.status, IB_WC_REM_OP_ERR);
		CHECK_EQ(spec.trigger, SRN_ON_WRITE);
		CHECK_EQ(spec.qpn, 65);
		CHECK_EQ(spec.nth, 1024);
	}
}

TEST(numbers_with_units)
{
	CHECK_EQ(parse("action=delay delay=1.5s probability=2.5%"), 0);
	CHECK_EQ(spec.delay_ms, 1500);
	CHECK_EQ(spec.probability, 25000);
	CHECK_EQ(parse("action=delay delay=20ms probability=.000001"), 0);
	CHECK_EQ(spec.delay_ms, 20);
	CHECK_EQ(spec.probability, 1);
	CHECK_EQ(parse("action=refuse op=ibv_reg_mr errno=ENOMEM"), 0);
	CHECK_EQ(spec.error, -ENOMEM);
	CHECK_EQ(parse("action=refuse op=create_qp errno=122 comm=A_very_long_command"), 0);
	CHECK_EQ(spec.error, -EDQUOT);
	CHECK(!strcmp(spec.command, "a_very_long_com"));
}

TEST(what_a_test_of_an_alert_needs)
{
	CHECK_EQ(parse("action=count counter=Symbol-Error amount=1K period=1.5s times=3"), 0);
	CHECK(!strcmp(spec.counter, "symbol_error"));
	CHECK_EQ(spec.amount, 1024);
	CHECK_EQ(spec.period_ms, 1500);
	CHECK_EQ(spec.times, 3);
}

TEST(what_a_failover_test_needs)
{
	static const u8 mapped[16] = { [10] = 0xff, 0xff, 192, 0, 2, 2 };

	CHECK_EQ(parse("action=drop peer=192.0.2.2 direction=both start=0s duration=1.5s"), 0);
	CHECK(spec.has_peer && !memcmp(&spec.peer, mapped, sizeof(mapped)));
	CHECK(spec.both_ways);
	CHECK_EQ(spec.duration_ms, 1500);
	CHECK_EQ(parse("action=reject peer=2001:DB8::2 start=3600s"), 0);
	CHECK_EQ(spec.trigger, SRN_ON_CONNECT);
	CHECK_EQ(spec.peer.raw[15], 2);
	CHECK_EQ(spec.start_ms, 3600000);
	CHECK_EQ(parse("action=error status=retry_exc_err delivered=Yes"), 0);
	CHECK(spec.delivered);
	CHECK_EQ(parse("action=delay-completion delay=2s"), 0);
	CHECK_EQ(spec.action, SRN_DO_DELAY_COMPLETION);
}

TEST(each_refusal_has_its_cause)
{
	static const char * const cases[][2] = {
		{ "", "needs an action" },
		{ "drop", "the form KEY=VALUE" },
		{ "action=drop colour=red", "a key cannot be \"colour\"; it takes action, status" },
		{ "action=\x1b[2J", "\"\\x1b[2j\"; it takes error," },
		{ "action=drop nth=1 nth=2", "nth is given twice" },
		{ "action=error", "action=error needs status" },
		{ "action=error status=success", "it takes loc_len_err" },
		{ "action=drop errno=eio", "only action=refuse takes errno" },
		{ "action=refuse errno=eio", "it takes open_device alloc_pd" },
		{ "action=refuse op=create_qp errno=25", "errno cannot be" },
		{ "action=refuse op=create_qp errno=eio qp=7", "qp would have no effect" },
		{ "action=delay delay=10", "with its unit" },
		{ "action=delay delay=61s", "1ms to 60s" },
		{ "action=delay delay=1.5229s", "whole milliseconds" },
		{ "action=delay delay=1.9ms", "whole milliseconds" },
		{ "action=drop probability=5", "or a percentage" },
		{ "action=drop probability=0", "or a percentage" },
		{ "action=drop probability=1% nth=3", "excludes" },
		{ "action=drop seed=1", "seed would have no effect" },
		{ "action=drop nth=0", "1 to 4294967295" },
		{ "action=drop nth=3 times=2", "add every=1" },
		{ "action=drop qp=1 nth_qp=1", "exclude each other" },
		{ "action=drop op=create_qp", "cannot have op=create_qp" },
		{ "action=rnr direction=send", "direction would have no effect" },
		{ "action=port_down comm=x", "fires at once" },
		{ "action=qp_fatal duration=1s", "duration would have no effect" },
		{ "action=drop start=2", "start cannot be \"2\"; it takes 0ms to 86400s" },
		{ "action=drop duration=0s", "it takes 1ms to" },
		{ "action=drop peer=192.0.2.0/24", "an IPv4 or IPv6 address" },
		{ "action=drop delivered=yes", "delivered would have no effect" },
		{ "action=drop op=connect comm=x", "use peer" },
		{ "action=reject op=send", "it takes connect" },
		{ "action=rnr direction=both", "only an action on packets" },
		{ "action=count", "needs counter" },
		{ "action=count counter=../x", "the name of a file" },
		{ "action=drop amount=2", "amount would have no effect" },
		{ "action=count counter=x period=19ms", "it takes 20ms to" },
		{ "action=count counter=x period=1s every=2", "only port_down and count" },
		{ "action=qp_fatal period=1s", "only port_down and count" },
		{ "action=port_down period=1s", "a shorter duration" },
		{ "action=port_down period=1s duration=1s", "a shorter duration" },
		{ "action=delay_completion", "needs delay" },
		{ "action=delay_completion delay=1s direction=receive", "direction would have no" },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_EQ(parse(cases[i][0]), -EINVAL);
		step("%s: %s", cases[i][0], error);
		CHECK(strstr(error, cases[i][1]));
	}
}

TEST(damaged_text_gives_a_rule_or_one_printable_line)
{
	for (int round = 0; round < ROUNDS; round++) {
		char text[] = "action=delay delay=10ms probability=1% seed=3 op=ack comm=x qp=9";
		int err;

		for (int n = random_below(3); n >= 0; n--)
			text[random_below(sizeof(text) - 1)] = random_below(256);
		err = parse(text);
		CHECK_EQ(!err, !*error);
		for (const char *c = error; *c; c++)
			CHECK(isprint(*c));
	}
}
