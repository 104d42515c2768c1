// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* For an adapter with min_ack_timeout=16. */
#include "selftest.h"

static void raised_timeout(void)
{
	struct work work;
	struct end a, b;

	need_library(LIB_ERRORS);
	connect_pair(&a, &b, CONFIG(.timeout = 8, .retry_cnt = 1));
	end_move(&b, IBV_QPS_RESET);
	a.cfg.timeout = 16;
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 8);
	expect_retries_exceeded(&work);
}

const struct test_case test_cases[] = {
	CASE(raised_timeout),
	{}
};
