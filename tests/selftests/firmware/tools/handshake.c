// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ECE handshake. The setting OFFER has the option bits of each adapter. */
#include "firmware.h"

#define MELLANOX		0x15b3
#define REJECT_VENDOR_OPTION	35

static u32 offer_of(const struct node *node)
{
	return strtoul(node_setting(node, "OFFER") ?: "0", NULL, 0);
}

static u32 common_options(void)
{
	return offer_of(&near) & offer_of(&far);
}

static void expect_common(const struct end *end)
{
	CHECK_EQ(query_ece(end).options & ~ECE_VERSION, common_options());
	expect_agreed(end, common_options());
}

static void connect_by_cm(int from_far)
{
	struct cm_end client, server;

	cm_prepare(&client, from_far ? &far : &near, &server, from_far ? &near : &far);
	cm_connect(&client, &server, CONFIG(.size = 2 * PAGE));
	transfer_each(&client.end);
	transfer_each(&server.end);

	if (is_softrnic(&client.node))
		expect_common(&client.end);
	if (!is_softrnic(&server.node))
		return;
	/* librdmacm sets nothing for a client that names no vendor: a query gives the offer. */
	if (is_rxe(&client.node))
		expect_agreed(&server.end, 0);
	else
		expect_common(&server.end);
}

static void open_and_query(struct end *a, struct end *b, struct ibv_ece offers[2])
{
	need_mlx5();
	open_pair(a, b, CONFIG(.size = 2 * PAGE));
	offers[0] = query_ece(a);
	offers[1] = query_ece(b);
	CHECK_EQ(offers[0].vendor_id, MELLANOX);
	CHECK_EQ(offers[0].options, ECE_VERSION | offer_of(&near));
	CHECK_EQ(offers[1].options, ECE_VERSION | offer_of(&far));
}

static void query_alone_agrees_nothing(void)
{
	struct ibv_ece offers[2];
	struct end a, b;

	open_and_query(&a, &b, offers);
	connect_ends(&a, &b);
	transfer_each(&a);
	expect_agreed(&a, 0);
	expect_agreed(&b, 0);
}

static void set_agrees_the_common_options(void)
{
	struct ibv_ece offers[2];
	struct end a, b;

	open_and_query(&a, &b, offers);
	CHECK_OK(ibv_set_ece(a.qp, &offers[1]));
	CHECK_OK(ibv_set_ece(b.qp, &offers[0]));
	connect_ends(&a, &b);
	transfer_each(&a);
	expect_common(&a);
	expect_common(&b);
}

/* Real cards offer higher versions, such as 3 in 0x30000002. */
static void later_version_is_answered_with_ours(int version)
{
	struct ibv_ece offers[2];
	struct end a, b;

	open_and_query(&a, &b, offers);
	offers[1].options = (u32)version * ECE_VERSION | offer_of(&far);
	CHECK_OK(ibv_set_ece(a.qp, &offers[1]));
	connect_ends(&a, &b);
	CHECK_EQ(query_ece(&a).options, ECE_VERSION | common_options());
	expect_agreed(&a, common_options());
}

static void expect_remote(struct cm_end *cm, u32 vendor, u32 bits)
{
	struct ibv_ece ece;

	CHECK_OK(rdma_get_remote_ece(cm->id, &ece));
	CHECK_EQ(ece.vendor_id, vendor);
	CHECK_EQ(ece.options, bits);
}

/* These calls are for ids whose QP the program manages itself. */
static void send_request(struct cm_end *client, struct cm_end *server, struct ibv_ece *ece)
{
	struct rdma_conn_param param = {};

	cm_prepare(client, &near, server, &far);
	end_open(&client->end, &near, CONFIG(.size = PAGE));
	param.qp_num = client->end.qp->qp_num;
	CHECK_OK(rdma_set_local_ece(client->id, ece));
	CHECK_OK(rdma_connect(client->id, &param));
	cm_take_request(server);
	expect_remote(server, ece->vendor_id, ece->options);
}

static void both_fields_travel_both_ways(void)
{
	struct ibv_ece request = { 0xa1b2c3, 0x89abcdef }, answer = { 0xa1b2c3, 0xf1e2d3c4 };
	struct rdma_conn_param param = {};
	struct cm_end client, server;

	send_request(&client, &server, &request);
	end_open(&server.end, &far, CONFIG(.size = PAGE));
	param.qp_num = server.end.qp->qp_num;
	CHECK_OK(rdma_set_local_ece(server.id, &answer));
	CHECK_OK(rdma_accept(server.id, &param));
	cm_expect(&client, RDMA_CM_EVENT_CONNECT_RESPONSE);
	expect_remote(&client, answer.vendor_id, answer.options);
	CHECK_OK(rdma_establish(client.id));
	cm_expect(&server, RDMA_CM_EVENT_ESTABLISHED);
}

static void rejection_reaches_the_client(void)
{
	static const char why[] = "no such option";
	struct ibv_ece request = { MELLANOX, 1 };
	struct cm_end client, server;
	struct rdma_cm_event *event;

	send_request(&client, &server, &request);
	CHECK_OK(rdma_reject_ece(server.id, why, sizeof(why)));
	event = cm_expect(&client, RDMA_CM_EVENT_REJECTED);
	CHECK_EQ(event->status, REJECT_VENDOR_OPTION);
	CHECK(!memcmp(event->param.conn.private_data, why, sizeof(why)));
}

const struct test_case test_cases[] = {
	CASE_WITH(connect_by_cm, "from_near", false),
	CASE_WITH(connect_by_cm, "from_far", true),
	CASE(query_alone_agrees_nothing),
	CASE(set_agrees_the_common_options),
	CASE_WITH(later_version_is_answered_with_ours, "2", 2),
	CASE_WITH(later_version_is_answered_with_ours, "3", 3),
	CASE_WITH(later_version_is_answered_with_ours, "8", 8),
	CASE(both_fields_travel_both_ways),
	CASE(rejection_reaches_the_client),
	{}
};
