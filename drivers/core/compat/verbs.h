/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The device operations whose name or signature depends on the kernel. Each
 * macro defines the operation FUNCTION_op, which calls @function.
 */
#ifndef SRN_COMPAT_VERBS_H
#define SRN_COMPAT_VERBS_H

#include "compat/compat.h"

#ifdef SRN_HAVE_CREATE_CQ_BUNDLE
#define SRN_CREATE_CQ_CALL	struct uverbs_attr_bundle *attrs
#define SRN_CREATE_CQ_UDATA	(attrs ? &attrs->driver_udata : NULL)
#else
#define SRN_CREATE_CQ_CALL	struct ib_udata *udata
#define SRN_CREATE_CQ_UDATA	udata
#endif

#define SRN_DEFINE_CREATE_CQ(function)						\
static int function##_op(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, \
			 SRN_CREATE_CQ_CALL)					\
{										\
	return function(ibcq, attr, SRN_CREATE_CQ_UDATA);			\
}

#ifdef SRN_HAVE_RESIZE_USER_CQ
#define SRN_CQ_ENTRIES		unsigned int
#else
#define SRN_CQ_ENTRIES		int
#define resize_user_cq		resize_cq
#endif

/* Older kernels let kernel consumers resize too, with no udata. */
#define SRN_DEFINE_RESIZE_USER_CQ(function)					\
static int function##_op(struct ib_cq *ibcq, SRN_CQ_ENTRIES entries,		\
			 struct ib_udata *udata)				\
{										\
	return udata ? function(ibcq, entries, udata) : -EOPNOTSUPP;		\
}

/* Without the alloc_dmah operation, no caller can have a DMA handle. */
#ifdef SRN_HAVE_REG_MR_DMAH
#define SRN_REG_MR_DMAH(next)	struct ib_dmah *dmah, next
#else
#define SRN_REG_MR_DMAH(next)	next
#endif

#define SRN_DEFINE_REG_USER_MR(function)					\
static struct ib_mr *function##_op(struct ib_pd *ibpd, u64 address, u64 length,	\
				   u64 iova, int access,			\
				   SRN_REG_MR_DMAH(struct ib_udata *udata)) \
{										\
	return function(ibpd, address, length, iova, access, udata);		\
}

#ifdef SRN_HAVE_DMABUF_MR_UDATA
#define SRN_DMABUF_CALL		struct ib_udata *udata
#define SRN_DMABUF_UDATA	udata
#else
#define SRN_DMABUF_CALL		SRN_REG_MR_DMAH(struct uverbs_attr_bundle *attrs)
#define SRN_DMABUF_UDATA	(&attrs->driver_udata)
#endif

#define SRN_DEFINE_REG_DMABUF_MR(function)					\
static struct ib_mr *function##_op(struct ib_pd *ibpd, u64 offset, u64 length,	\
				   u64 iova, int fd, int access, SRN_DMABUF_CALL) \
{										\
	return function(ibpd, offset, length, iova, fd, access, SRN_DMABUF_UDATA); \
}

#ifdef SRN_HAVE_COUNTER_PORT
#define SRN_COUNTER_PORT(before)	before, u32 port
#else
#define SRN_COUNTER_PORT(before)	before
#endif

#define SRN_DEFINE_COUNTER_BINDING(bind, unbind)				\
static int bind##_op(struct rdma_counter *counter, SRN_COUNTER_PORT(struct ib_qp *ibqp)) \
{										\
	return bind(counter, ibqp);						\
}										\
static int unbind##_op(SRN_COUNTER_PORT(struct ib_qp *ibqp))			\
{										\
	return unbind(ibqp);							\
}

#ifdef SRN_HAVE_COUNTER_INIT
static inline void srn_counter_init(struct rdma_counter *counter)
{
}
#endif

/* Newer kernels let a driver extend struct rdma_counter, and need to be told if it does not. */
static inline void srn_set_counter_object(struct ib_device *ibdev)
{
#ifdef SRN_HAVE_COUNTER_INIT
	ibdev->ops.counter_init = srn_counter_init;
	ibdev->ops.size_rdma_counter = sizeof(struct rdma_counter);
#endif
}

static inline void srn_set_port_speed_op(struct ib_device *ibdev,
					 int (*query)(struct ib_device *, u32, u64 *))
{
#ifdef SRN_HAVE_QUERY_PORT_SPEED
	ibdev->ops.query_port_speed = query;
#endif
}

#endif
