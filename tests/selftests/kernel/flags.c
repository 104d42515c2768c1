// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The flags of ib_create_qp(). */
#include "consumer.h"

#define BLOCK	IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK
#define UNKNOWN	BIT(20)

/* The flags that ib_query_qp() reports for such a QP, or an errno. */
static int reported_flags(struct loop *loop, enum ib_qp_type type, u32 flags)
{
	struct ib_qp_init_attr init = loop_qp_attr(loop, type), reported = {};
	struct ib_qp_attr attr;
	struct ib_qp *qp;
	int err;

	init.create_flags = flags;
	qp = ib_create_qp(loop->pd, &init);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	err = CHECK(!ib_query_qp(qp, &attr, IB_QP_STATE, &reported));
	ib_destroy_qp(qp);
	return err ?: reported.create_flags;
}

static bool offers(struct loop *loop, u64 capability)
{
	return loop->pd->device->attrs.kernel_cap_flags & capability;
}

int test_blocking_is_offered(struct loop *loop)
{
	return CHECK(offers(loop, IBK_BLOCK_MULTICAST_LOOPBACK)) ?:
	       CHECK(reported_flags(loop, IB_QPT_UD, BLOCK) == BLOCK) ?:
	       CHECK(reported_flags(loop, IB_QPT_UD, 0) == 0);
}

int test_blocking_is_not_offered(struct loop *loop)
{
	return CHECK(!offers(loop, IBK_BLOCK_MULTICAST_LOOPBACK)) ?:
	       CHECK(reported_flags(loop, IB_QPT_UD, BLOCK) == -EOPNOTSUPP);
}

int test_bad_create_flags(struct loop *loop)
{
	int lso = reported_flags(loop, IB_QPT_UD, IB_QP_CREATE_IPOIB_UD_LSO);

	return CHECK(reported_flags(loop, IB_QPT_RC, BLOCK) == -EINVAL) ?:
	       CHECK(reported_flags(loop, IB_QPT_UD, UNKNOWN) == -EINVAL) ?:
	       CHECK(!offers(loop, IBK_UD_TSO)) ?:
	       CHECK(lso == -EINVAL || lso == -EOPNOTSUPP);
}
