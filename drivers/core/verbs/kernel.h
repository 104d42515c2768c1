/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The queue format of kernel consumers, such as the CM on QP 1 and nvme-rdma.
 * They have no vendor-specific rings, and they may post with interrupts off.
 */
#ifndef SRN_VERBS_KERNEL_H
#define SRN_VERBS_KERNEL_H

#include <softrnic/backend.h>

/* A ring of equal slots, filled by posts and emptied by the transport. */
struct srn_kernel_ring {
	/* Guards the ring. Nests inside a QP's or SRQ's lock; interrupts off. */
	spinlock_t lock;
	void *slots;
	u32 slot_size;
	u32 size;		/* a power of two, or 0 */
	u32 max_sge;
	u32 posted;
	u32 taken;
};

static inline void *srn_kernel_slot(const struct srn_kernel_ring *ring, u32 n)
{
	lockdep_assert_held(&ring->lock);
	return ring->slots + (size_t)(n & (ring->size - 1)) * ring->slot_size;
}

/* Rounds *@depth up to the size of the ring. The owner frees ->slots with kvfree(). */
int srn_kernel_ring_init(struct srn_kernel_ring *ring, u32 *depth, u32 max_sge,
			 size_t slot_size, struct srn_error_info *errinfo);
int srn_kernel_ring_check(const struct srn_kernel_ring *ring, int sge_count,
			  struct srn_error_info *errinfo);
void srn_kernel_copy_sges(struct srn_sge *to, const struct ib_sge *from,
			  int count);

int srn_kernel_recv_init(struct srn_kernel_ring *ring, u32 *depth, u32 max_sge,
			 struct srn_error_info *errinfo);
int srn_kernel_recv_post(struct srn_kernel_ring *ring, struct ib_device *ibdev,
			 const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr);
/* Returns how many receives remain, or -EAGAIN. */
int srn_kernel_recv_take(struct srn_kernel_ring *ring, struct srn_recv *recv);

struct srn_srq_ring *srn_kernel_srq_create(struct srn_call *call,
					   struct ib_srq_attr *attr);
int srn_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr);

struct srn_wq *srn_kernel_wq_create(struct srn_call *call, struct ib_qp *ibqp,
				    struct ib_qp_init_attr *attr);
struct ib_qp *srn_kernel_wq_owner(struct srn_wq *wq);
/* Called before the completion of a successful receive is written. Needs the QP's lock. */
void srn_kernel_wq_received(struct srn_wq *wq, u32 length);
int srn_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad_wr);
int srn_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		  const struct ib_recv_wr **bad_wr);

struct srn_cq_ring *srn_kernel_cq_create(struct srn_call *call, u32 entries);
/* Removes the completions of @ibqp, which would otherwise outlive it. */
void srn_kernel_cq_purge(struct ib_cq *ibcq, const struct ib_qp *ibqp);
int srn_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);
int srn_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);

#endif
