// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A connection through rdma_cm, where either adapter's max_mtu may be lowered. */
#include "firmware.h"

/* Its REQ has been used, so the same attributes are now above the limit. */
static void expect_refused_by_hand(struct cm_end *cm)
{
	struct end *end = &cm->end;
	struct ibv_qp_attr attr;
	int mask;

	if (cm->node.port.max_mtu == IBV_MTU_4096)
		return;
	end_move(end, IBV_QPS_RESET);
	end_move(end, IBV_QPS_INIT);
	mask = end_transition(end, IBV_QPS_RTR, &attr);
	attr.path_mtu = IBV_MTU_4096;
	CHECK_EQ(ibv_modify_qp(end->qp, &attr, mask), EINVAL);
}

static void takes_the_clients_mtu(void)
{
	struct cm_end client, server;

	cm_prepare(&client, &near, &server, &far);
	cm_connect(&client, &server, CONFIG());
	CHECK_EQ(query_in_kernel(client.end.qp).path_mtu, near.port.max_mtu);
	CHECK_EQ(query_in_kernel(server.end.qp).path_mtu, near.port.max_mtu);
	transfer(&client.end, IBV_WR_SEND, 0, 3 * PAGE + 1);
	transfer(&server.end, IBV_WR_SEND, 0, 3 * PAGE + 1);
	expect_refused_by_hand(&client);
	expect_refused_by_hand(&server);
}

const struct test_case test_cases[] = {
	CASE(takes_the_clients_mtu),
	{}
};
