// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Adapts the device operations that changed between kernels. */

#include "compat/compat.h"
#include "verbs/cq.h"
#include "verbs/mr.h"

#ifdef SRN_HAVE_CREATE_CQ_BUNDLE
static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *attrs)
{
	return srn_create_cq(ibcq, attr, attrs ? &attrs->driver_udata : NULL);
}
#endif

#ifndef SRN_HAVE_RESIZE_USER_CQ
static int resize_cq(struct ib_cq *ibcq, int entries, struct ib_udata *udata)
{
	return udata ? srn_resize_cq(ibcq, entries, udata) : -EOPNOTSUPP;
}
#endif

#ifdef SRN_HAVE_REG_MR_DMAH
static struct ib_mr *reg_user_mr(struct ib_pd *ibpd, u64 address, u64 length,
				 u64 iova, int access, struct ib_dmah *dmah,
				 struct ib_udata *udata)
{
	/* Without the alloc_dmah operation, no caller can have a handle. */
	return srn_reg_user_mr(ibpd, address, length, iova, access, udata);
}
#endif

const struct ib_device_ops srn_compat_ops = {
#ifdef SRN_HAVE_CREATE_CQ_BUNDLE
	.create_cq = create_cq,
#else
	.create_cq = srn_create_cq,
#endif
#ifdef SRN_HAVE_RESIZE_USER_CQ
	.resize_user_cq = srn_resize_cq,
#else
	.resize_cq = resize_cq,
#endif
#ifdef SRN_HAVE_REG_MR_DMAH
	.reg_user_mr = reg_user_mr,
#else
	.reg_user_mr = srn_reg_user_mr,
#endif
};
