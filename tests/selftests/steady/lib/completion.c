// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <unistd.h>

#include "steady.h"

/* Only the loss of its adapter excuses a request that never completes. */
bool may_still_complete(const struct node *node, int polls, double deadline)
{
	struct ibv_port_attr port;

	usleep(MIN(polls, 50) * 1000);
	if (polls % 16 == 0)
		CHECK_OK(ibv_query_port(node->ctx, PORT, &port));
	return now() < deadline;
}
