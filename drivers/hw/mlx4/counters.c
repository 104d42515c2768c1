// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The hw_counters of the mlx4 driver. "sq" stands for the requester, and "rq" for the responder. */
#include "mlx4.h"

const struct srn_named_counter srn_mlx4_counters[] = {
	{ "rq_num_lle", { SRN_RECV_STATUS(LOC_LEN_ERR) }, SRN_IN_BOTH },
	{ "sq_num_lle", { SRN_SEND_STATUS(LOC_LEN_ERR) }, SRN_IN_BOTH },
	{ "rq_num_lqpoe", { SRN_RECV_STATUS(LOC_QP_OP_ERR) }, SRN_IN_BOTH },
	{ "sq_num_lqpoe", { SRN_SEND_STATUS(LOC_QP_OP_ERR) }, SRN_IN_BOTH },
	{ "rq_num_lpe", { SRN_RECV_STATUS(LOC_PROT_ERR) }, SRN_IN_BOTH },
	{ "sq_num_lpe", { SRN_SEND_STATUS(LOC_PROT_ERR) }, SRN_IN_BOTH },
	{ "rq_num_wrfe", { SRN_RECV_STATUS(WR_FLUSH_ERR) }, SRN_IN_BOTH },
	{ "sq_num_wrfe", { SRN_SEND_STATUS(WR_FLUSH_ERR) }, SRN_IN_BOTH },
	{ "sq_num_mwbe", { SRN_SEND_STATUS(MW_BIND_ERR) }, SRN_IN_BOTH },
	{ "sq_num_bre", { SRN_SEND_STATUS(BAD_RESP_ERR) }, SRN_IN_BOTH },
	{ "sq_num_rire", { SRN_SEND_STATUS(REM_INV_REQ_ERR) }, SRN_IN_BOTH },
	{ "rq_num_rire", { SRN_INVALID_REQUESTS }, SRN_IN_BOTH },
	{ "sq_num_rae", { SRN_SEND_STATUS(REM_ACCESS_ERR) }, SRN_IN_BOTH },
	{ "rq_num_rae", { SRN_ACCESS_ERRORS }, SRN_IN_BOTH },
	{ "sq_num_roe", { SRN_SEND_STATUS(REM_OP_ERR) }, SRN_IN_BOTH },
	{ "sq_num_tree", { SRN_SEND_STATUS(RETRY_EXC_ERR) }, SRN_IN_BOTH },
	{ "sq_num_rree", { SRN_SEND_STATUS(RNR_RETRY_EXC_ERR) }, SRN_IN_BOTH },
	{ "rq_num_rnr", { SRN_OUT_OF_BUFFER }, SRN_IN_BOTH },
	{ "sq_num_rnr", { SRN_RNR_NAKS }, SRN_IN_BOTH },
	{ "rq_num_oos", { SRN_EARLY_REQUESTS }, SRN_IN_BOTH },
	{ "sq_num_oos", { SRN_SEQUENCE_NAKS }, SRN_IN_BOTH },
	{ "rq_num_dup", { SRN_DUPLICATES }, SRN_IN_BOTH },
	{ "sq_num_to", { SRN_ACK_TIMEOUTS }, SRN_IN_BOTH },
	{ "num_cqovf", { SRN_REASON(CQ_OVERRUN) }, SRN_IN_DEVICE },
	{ "rq_num_udsdprd", {}, SRN_IN_DEVICE },
	{}
};
