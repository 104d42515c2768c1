/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The operations of the ib_device. The RDMA core allocates the wrappers here,
 * and each points at the core's own object. An origin is for the sanitizer.
 */
#ifndef SRN_VERBS_VERBS_H
#define SRN_VERBS_VERBS_H

#include "device/log.h"
#include "sanitizer/sanitizer.h"
#include "transport/qp.h"

#define SRN_MAX_FAST_REG_PAGES 65536

struct srn_verbs_pd {
	struct ib_pd ibpd;
	struct srn_pd *pd;
	struct srn_origin *origin;
};

struct srn_verbs_xrcd {
	struct ib_xrcd ibxrcd;
	u64 id;
};

struct srn_verbs_ah {
	struct ib_ah ibah;
	struct srn_address address;
	struct srn_ah *ah;	/* NULL for a kernel consumer, which may not sleep */
};

struct srn_verbs_mw {
	struct ib_mw ibmw;
	struct srn_key *key;
};

struct srn_verbs_cq {
	struct ib_cq ibcq;
	struct srn_cq *cq;
	struct srn_origin *origin;
};

struct srn_verbs_srq {
	struct ib_srq ibsrq;
	struct srn_srq *srq;
	struct srn_origin *origin;
};

struct srn_verbs_qp {
	struct ib_qp ibqp;
	struct srn_qp *qp;
};

static inline struct srn_verbs_ah *to_verbs_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct srn_verbs_ah, ibah);
}

/* srn_xrcd_of(), to_srn_cq() and to_srn_srq() accept NULL, and then return 0 or NULL. */
static inline u64 srn_xrcd_of(struct ib_xrcd *ibxrcd)
{
	return ibxrcd ? container_of(ibxrcd, struct srn_verbs_xrcd, ibxrcd)->id : 0;
}

static inline struct srn_cq *to_srn_cq(struct ib_cq *ibcq)
{
	return ibcq ? container_of(ibcq, struct srn_verbs_cq, ibcq)->cq : NULL;
}

static inline struct srn_srq *to_srn_srq(struct ib_srq *ibsrq)
{
	return ibsrq ? container_of(ibsrq, struct srn_verbs_srq, ibsrq)->srq : NULL;
}

static inline struct srn_qp *to_srn_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct srn_verbs_qp, ibqp)->qp;
}

/* device.c, uverbs/query.c and sysfs.c */
/* Fills in the ib_device ahead of its registration. */
void srn_verbs_setup(struct srn_device *sdev);

/* Gives the ib_device the core's and the back end's uverbs commands, ahead of its registration. */
void srn_uverbs_setup(struct srn_device *sdev);

extern const struct attribute_group srn_device_group;

/* hw_counters.c and pma.c */
struct rdma_hw_stats *srn_alloc_port_stats(struct ib_device *ibdev, u32 port);
struct rdma_hw_stats *srn_alloc_device_stats(struct ib_device *ibdev);
int srn_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index);
int srn_modify_hw_stat(struct ib_device *ibdev, u32 port, unsigned int index, bool enable);
struct rdma_hw_stats *srn_counter_alloc_stats(struct rdma_counter *counter);
int srn_counter_update_stats(struct rdma_counter *counter);
int srn_counter_dealloc(struct rdma_counter *counter);
int srn_counter_bind_qp(struct rdma_counter *counter, struct ib_qp *ibqp);
int srn_counter_unbind_qp(struct ib_qp *ibqp);
int srn_process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
		    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
		    size_t *out_size, u16 *out_pkey_index);

/* context.c */
int srn_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
int srn_query_ucontext(struct ib_ucontext *ibcontext, struct uverbs_attr_bundle *attrs);
void srn_dealloc_ucontext(struct ib_ucontext *ibcontext);
void srn_disassociate_ucontext(struct ib_ucontext *ibcontext);
int srn_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);

/* pd.c */
int srn_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int srn_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int srn_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
int srn_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
int srn_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *attr, struct ib_udata *udata);
int srn_destroy_ah(struct ib_ah *ibah, u32 flags);

/* mr.c, advise.c and dm.c */
/*
 * Wraps @key in an ib_mr, which then owns it. If @key is an ERR_PTR or the
 * wrapper cannot be allocated, this reports the failure of @call and returns an
 * ERR_PTR.
 */
struct ib_mr *srn_wrap_key(struct srn_call *call, struct srn_key *key);
struct ib_mr *srn_reg_user_mr(struct ib_pd *ibpd, u64 address, u64 length,
			      u64 iova, int access, struct ib_udata *udata);
struct ib_mr *srn_reg_dmabuf_mr(struct ib_pd *ibpd, u64 offset, u64 length, u64 iova, int fd,
				int access, struct ib_udata *udata);
struct ib_mr *srn_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address,
				u64 length, u64 iova, int access,
				struct ib_pd *ibpd, struct ib_udata *udata);
struct ib_mr *srn_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *srn_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages);
int srn_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_count,
		  unsigned int *sg_offset);
int srn_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);
int srn_fill_mr_stats(struct sk_buff *msg, struct ib_mr *ibmr);
int srn_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata);
int srn_dealloc_mw(struct ib_mw *ibmw);
int srn_advise_mr(struct ib_pd *ibpd, enum ib_uverbs_advise_mr_advice advice,
		  u32 flags, struct ib_sge *list, u32 count,
		  struct uverbs_attr_bundle *attrs);
struct ib_dm *srn_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
			   struct ib_dm_alloc_attr *attr,
			   struct uverbs_attr_bundle *attrs);
int srn_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs);
struct ib_mr *srn_reg_dm_mr(struct ib_pd *ibpd, struct ib_dm *ibdm,
			    struct ib_dm_mr_attr *attr,
			    struct uverbs_attr_bundle *attrs);

/* cq.c */
int srn_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct ib_udata *udata);
int srn_resize_cq(struct ib_cq *ibcq, unsigned int entries, struct ib_udata *udata);
int srn_modify_cq(struct ib_cq *ibcq, u16 max_count, u16 period_us);
int srn_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);

/* srq.c */
int srn_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *attr,
		   struct ib_udata *udata);
int srn_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		   enum ib_srq_attr_mask mask, struct ib_udata *udata);
int srn_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);
int srn_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);

/* qp.c */
/* Returns the QP with a reference, or NULL if it is being destroyed. For netlink's operations. */
struct srn_qp *srn_qp_get_tracked(struct ib_qp *ibqp);
int srn_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr, struct ib_udata *udata);
int srn_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata);
int srn_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init_attr);
int srn_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
int srn_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 lid);
int srn_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 lid);
int srn_fill_qp_entry(struct sk_buff *msg, struct ib_qp *ibqp);

#endif
