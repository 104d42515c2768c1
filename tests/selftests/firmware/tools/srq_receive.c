// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Receives through an SRQ into on-demand pages follow the negotiated bit. */
#include "firmware.h"

#define SIZE	(4 * PAGE)

static void served(int transport)
{
	struct end a, b;

	CHECK(odp_caps(&far, transport) & IBV_ODP_SUPPORT_SRQ_RECV);
	connect_transport(&a, &b, transport, CONFIG(.size = SIZE));
	page_on_demand(&b, SIZE);
	transfer(&a, IBV_WR_SEND, PAGE - 300, 900);
}

static void expect_protection_error(struct end *a, struct end *b)
{
	u64 before = read_counter(&far, "odp_not_negotiated");
	char *mark = log_mark(&far);

	post_recv(b, 1, 0, PAGE);
	post(a, IBV_WR_SEND, 2, 0, 900);
	expect_recv_error(b, 1, IBV_WC_LOC_PROT_ERR);
	expect_send_error(a, 2, a->cfg.type == IBV_QPT_UD ? IBV_WC_SUCCESS : IBV_WC_REM_OP_ERR);
	check_memory(b);
	expect_counter_above(&far, "odp_not_negotiated", before);
	expect_log(&far, mark, "odp_not_negotiated");
}

static void refused(int transport)
{
	struct ibv_sge sge;
	struct end a, b;

	CHECK(!(odp_caps(&far, transport) & IBV_ODP_SUPPORT_SRQ_RECV));
	connect_transport(&a, &b, transport, CONFIG(.size = SIZE));
	step("a pinned buffer");
	transfer(&a, IBV_WR_SEND, 0, 900);
	step("a cold page");
	page_on_demand(&b, SIZE);
	expect_protection_error(&a, &b);

	step("a prefetched page");
	connect_transport(&a, &b, transport, CONFIG(.size = SIZE));
	page_on_demand(&b, SIZE);
	sge = sge_at(&b, 0, SIZE);
	CHECK_OK(ibv_advise_mr(b.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, IBV_ADVISE_MR_FLAG_FLUSH,
			       &sge, 1));
	expect_protection_error(&a, &b);
}

static void own_queue_is_served(int transport)
{
	struct end a, b;

	connect_transport(&a, &b, transport, CONFIG(.size = PAGE));
	page_on_demand(&a, SIZE);
	page_on_demand(&b, SIZE);
	transfer_each(&a);
}

const struct test_case test_cases[] = {
	CASE_WITH(served, "rc_srq", RC_SRQ),
	CASE_WITH(served, "xrc", XRC),
	CASE_WITH(served, "ud_srq", UD_SRQ),
	CASE_WITH(refused, "rc_srq", RC_SRQ),
	CASE_WITH(refused, "xrc", XRC),
	CASE_WITH(refused, "ud_srq", UD_SRQ),
	CASE_WITH(own_queue_is_served, "rc", RC),
	CASE_WITH(own_queue_is_served, "ud", UD),
	{}
};
