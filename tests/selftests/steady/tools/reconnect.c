// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Short connections through rdma_cm, one after the other. */
#include "firmware.h"

static void against_one_listener(void)
{
	struct cm_end client, server;
	unsigned int count = rounds(40, 5000);

	cm_listen(&server, &far);
	for (unsigned int round = 0; round < count; round++) {
		step("round %u", round);
		set_time_limit(60);
		cm_resolve(&client, &near, &server);
		cm_connect(&client, &server, CONFIG(.size = PAGE, .depth = 2));
		transfer(&client.end, IBV_WR_RDMA_WRITE, 0, PAGE);
		cm_disconnect(&client, &server);
	}
	note("%u connections", count);
}

const struct test_case test_cases[] = {
	CASE(against_one_listener),
	{}
};
