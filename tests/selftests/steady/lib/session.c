// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <unistd.h>

#include "steady.h"

#define MAX_BATCHES	8

void run_sessions(const struct session_ops *ops, void *session)
{
	for (int round = 0; round < rounds(8, 8); round++) {
		int batches = random_below(MAX_BATCHES);

		set_time_limit(60);
		ops->open(session);
		for (int i = 0; i < batches; i++)
			ops->run_batch(session, 0);
		note("exact %d", batches * ops->batch_size);
		ops->run_batch(session, random_below(ops->wrecks));
		ops->close(session);
	}
}

/* Only the loss of its adapter excuses a request that never completes. */
bool may_still_complete(const struct node *node, int polls, double deadline)
{
	struct ibv_port_attr port;

	usleep(MIN(polls, 50) * 1000);
	if (polls % 16 == 0)
		CHECK_OK(ibv_query_port(node->ctx, PORT, &port));
	return now() < deadline;
}
