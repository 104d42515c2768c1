// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a QP says about enhanced connection establishment. */
#include "firmware.h"

struct ibv_ece query_ece(const struct end *end)
{
	struct ibv_ece ece = {};

	CHECK_OK(ibv_query_ece(end->qp, &ece));
	return ece;
}

void expect_agreed(const struct end *end, u32 agreed)
{
	char *text = command_output(end->node,
				    "rdma -dd resource show qp link \"$ADAPTER/%d\" lqpn %u", PORT,
				    end->qp->qp_num);

	step("reading \"%s\"", text);
	CHECK_EQ(number_after(text, "ece_options "), agreed);
	CHECK(strstr(text, agreed & ECE_SELECTIVE ? "retransmit selective" :
						    "retransmit go-back-n"));
	free(text);
}
