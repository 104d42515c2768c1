// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The fault rules that a test of fail-over needs. */
#include <unistd.h>

#include "firmware.h"

#define LEN 64

static struct end a, b;

static void need_addresses(void)
{
	if (!near.address || !far.address)
		skip("this needs the devices' addresses");
}

static void delivered_and_then_failed(int op)
{
	connect_pair(&a, &b, CONFIG());
	add_rule(&near, "action=error; status=retry_exc_err; delivered=yes; qp=%u; nth=2",
		 a.qp->qp_num);
	transfer(&a, op, 0, LEN);

	scramble(op == IBV_WR_RDMA_READ ? &b : &a, 0, LEN);
	if (consumes_receive(op))
		post_recv(&b, 7, 0, LEN);
	post_applied(&a, op, 7, 0, LEN);
	expect_send_error(&a, 7, IBV_WC_RETRY_EXC_ERR);
	if (consumes_receive(op))
		expect_recv(&b, op, 7, LEN);
	check_memory(&b);
	expect_state(&a, IBV_QPS_ERR);
	CHECK_EQ(end_state(&b), IBV_QPS_RTS);
}

static void completion_is_delayed(void)
{
	const double delay = 0.3 * patience();
	double start;

	connect_pair(&a, &b, CONFIG());
	add_rule(&near, "action=delay_completion; delay=%.0fms; qp=%u; nth=1", delay * 1000,
		 a.qp->qp_num);
	start = now();
	post_applied(&a, IBV_WR_RDMA_WRITE, 1, 0, LEN);
	post_applied(&a, IBV_WR_RDMA_WRITE, 2, LEN, LEN);
	expect_memory(&b);
	CHECK(now() - start < delay);
	expect_done(&a, IBV_WR_RDMA_WRITE, 1, LEN);
	CHECK(now() - start >= delay);
	expect_done(&a, IBV_WR_RDMA_WRITE, 2, LEN);
}

static void qp_dies_under_a_delayed_completion(void)
{
	connect_pair(&a, &b, CONFIG());
	add_rule(&near, "action=delay_completion; delay=60s; qp=%u", a.qp->qp_num);
	post_applied(&a, IBV_WR_RDMA_WRITE, 1, 0, LEN);
	expect_memory(&b);
	end_close(&a);
}

static void sleep_until(double time)
{
	while (now() < time)
		usleep(1000);
}

static void partition_begins_and_heals(void)
{
	const double period = 0.25 * patience();
	char *rule, *stranger;
	double start;

	need_addresses();
	connect_pair(&a, &b, CONFIG(.timeout = 15 + (patience() > 1) * 3));
	stranger = add_rule(&near, "action=drop; direction=both; peer=198.51.100.1");
	start = now();
	rule = add_rule(&near,
			"action=drop; direction=both; peer=%s; start=%.0fms; duration=%.0fms",
			far.address, period * 1000, period * 1000);
	transfer(&a, IBV_WR_SEND, 0, LEN);
	CHECK_EQ(rule_count(rule, "matches"), 0);

	sleep_until(start + 1.3 * period);
	transfer(&b, IBV_WR_SEND, 0, LEN);
	CHECK(now() - start >= 1.95 * period);
	CHECK(rule_count(rule, "hits"));
	CHECK_EQ(rule_count(stranger, "matches"), 0);
}

static void port_goes_down_for_a_while(void)
{
	double start = now();

	add_rule(&near, "action=port_down; start=200ms; duration=300ms");
	expect_async(&near, IBV_EVENT_PORT_ERR, NULL);
	CHECK(now() - start >= 0.19);
	expect_async(&near, IBV_EVENT_PORT_ACTIVE, NULL);
	CHECK(now() - start >= 0.49);
	connect_pair(&a, &b, CONFIG());
	transfer_each(&a);
}

static void connection_is_rejected(int at_server)
{
	struct cm_end client, server;
	struct rdma_conn_param param = { .qp_num = 0x123456 };
	struct rdma_cm_event *event;
	char *rule;

	need_addresses();
	cm_prepare(&client, &near, &server, &far);
	rule = add_rule(at_server ? &far : &near, "action=reject; nth=1; direction=%s",
			at_server ? "receive" : "send");
	CHECK_OK(rdma_connect(client.id, &param));
	event = cm_expect(&client, RDMA_CM_EVENT_REJECTED);
	/* "Invalid service ID", which is also what a port without a listener gives. */
	CHECK_EQ(event->status, 8);

	cm_resolve(&client, &near, &server);
	cm_connect(&client, &server, CONFIG());
	transfer(&client.end, IBV_WR_SEND, 0, LEN);
	CHECK_EQ(rule_count(rule, "matches"), 2);
}

static void connection_request_is_dropped(void)
{
	struct rdma_conn_param param = { .qp_num = 0x123456 };
	struct cm_end client, server;
	struct wait wait = {};
	char *rule;

	need_addresses();
	connect_pair(&a, &b, CONFIG());
	cm_prepare(&client, &near, &server, &far);
	rule = add_rule(&near, "action=drop; op=connect; peer=%s", far.address);
	CHECK_OK(rdma_connect(client.id, &param));
	while (!rule_count(rule, "hits"))
		keep_waiting(&wait, "the request to be dropped");
	transfer_each(&a);
	settle();
	CHECK(!is_readable(&far, server.channel->fd, 0));
	CHECK(!is_readable(&near, client.channel->fd, 0));
}

const struct test_case test_cases[] = {
	CASE_WITH(delivered_and_then_failed, "send", IBV_WR_SEND),
	CASE_WITH(delivered_and_then_failed, "write", IBV_WR_RDMA_WRITE),
	CASE_WITH(delivered_and_then_failed, "read", IBV_WR_RDMA_READ),
	CASE(completion_is_delayed),
	CASE(qp_dies_under_a_delayed_completion),
	CASE(partition_begins_and_heals),
	CASE(port_goes_down_for_a_while),
	CASE_WITH(connection_is_rejected, "at_the_client", false),
	CASE_WITH(connection_is_rejected, "at_the_server", true),
	CASE(connection_request_is_dropped),
	{}
};
