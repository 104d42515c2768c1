// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each case needs a device with the min_ack_timeout that its name gives. */
#include "selftest.h"

static void minimum(int min_ack_timeout)
{
	u64 timeouts = read_counter(&near, "ack_timeout");
	struct work work;
	struct end a, b;

	need_library(LIB_ERRORS);
	connect_pair(&a, &b, CONFIG(.timeout = 8, .retry_cnt = 1));
	end_move(&b, IBV_QPS_RESET);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	expect_retries_exceeded_with(&work, min_ack_timeout);
	/* Without a minimum, nothing is sent early. */
	if (!min_ack_timeout)
		CHECK_EQ(read_counter(&near, "ack_timeout") - timeouts, 2);
}

const struct test_case test_cases[] = {
	CASE_WITH(minimum, "0", 0),
	CASE_WITH(minimum, "17", 17),
	{}
};
