// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The rings of kernel consumers, and receiving through them. */
#include "verbs/kernel.h"
#include "verbs/verbs.h"

struct srn_kernel_recv {
	u64 cookie;
	u32 num_sge;
	struct srn_sge sges[];
};

struct srn_kernel_srq {
	struct srn_srq_ring ring;
	struct srn_kernel_ring receives;
};

int srn_kernel_ring_init(struct srn_kernel_ring *ring, u32 *depth, u32 max_sge,
			 size_t slot_size, struct srn_error_info *errinfo)
{
	spin_lock_init(&ring->lock);
	ring->size = *depth ? roundup_pow_of_two(*depth) : 0;
	ring->max_sge = max_sge;
	ring->slot_size = ALIGN(slot_size, sizeof(u64));
	ring->slots = kvcalloc(ring->size, ring->slot_size, GFP_KERNEL | __GFP_NOWARN);
	*depth = ring->size;
	return ring->slots ? 0 : srn_no_memory(errinfo);
}

int srn_kernel_ring_check(const struct srn_kernel_ring *ring, int sge_count,
			  struct srn_error_info *errinfo)
{
	lockdep_assert_held(&ring->lock);
	if (ring->posted - ring->taken == ring->size)
		return srn_set_error(errinfo, -ENOMEM, SRN_REASON_LIMIT_EXCEEDED,
				     "the queue's %u entries are in use", ring->size);
	return srn_check_limit(errinfo, "num_sge", sge_count, ring->max_sge);
}

void srn_kernel_copy_sges(struct srn_sge *to, const struct ib_sge *from,
			  int count)
{
	for (; count > 0; count--, from++, to++) {
		to->address = from->addr;
		to->length = from->length;
		to->key = from->lkey;
	}
}

int srn_kernel_recv_init(struct srn_kernel_ring *ring, u32 *depth, u32 max_sge,
			 struct srn_error_info *errinfo)
{
	struct srn_kernel_recv *slot;

	return srn_kernel_ring_init(ring, depth, max_sge,
				    struct_size(slot, sges, max_sge), errinfo);
}

int srn_kernel_recv_post(struct srn_kernel_ring *ring, struct ib_device *ibdev,
			 const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	struct srn_kernel_recv *slot;
	struct srn_error_info errinfo;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&ring->lock, flags);
	for (; wr; wr = wr->next) {
		err = srn_kernel_ring_check(ring, wr->num_sge, &errinfo);
		if (err)
			break;
		slot = srn_kernel_slot(ring, ring->posted++);
		slot->cookie = wr->wr_id;
		slot->num_sge = wr->num_sge;
		srn_kernel_copy_sges(slot->sges, wr->sg_list, wr->num_sge);
	}
	spin_unlock_irqrestore(&ring->lock, flags);
	if (!err)
		return 0;

	*bad_wr = wr;
	return srn_refuse(ibdev, "post_recv", &errinfo, err);
}

int srn_kernel_recv_take(struct srn_kernel_ring *ring, struct srn_recv *recv)
{
	const struct srn_kernel_recv *slot;
	unsigned long flags;
	int left = -EAGAIN;

	spin_lock_irqsave(&ring->lock, flags);
	if (ring->taken != ring->posted) {
		recv->index = ring->taken;
		slot = srn_kernel_slot(ring, ring->taken++);
		recv->cookie = slot->cookie;
		recv->num_sge = slot->num_sge;
		memcpy(recv->sges, slot->sges, slot->num_sge * sizeof(*slot->sges));
		left = ring->posted - ring->taken;
	}
	spin_unlock_irqrestore(&ring->lock, flags);
	return left;
}

static struct srn_kernel_srq *to_kernel_srq(struct srn_srq_ring *ring)
{
	return container_of(ring, struct srn_kernel_srq, ring);
}

static int kernel_srq_take(struct srn_srq_ring *ring, struct srn_recv *recv,
			   struct srn_error_info *errinfo)
{
	return srn_kernel_recv_take(&to_kernel_srq(ring)->receives, recv);
}

static void kernel_srq_destroy(struct srn_srq_ring *ring)
{
	struct srn_kernel_srq *ksrq = to_kernel_srq(ring);

	kvfree(ksrq->receives.slots);
	kfree(ksrq);
}

static const struct srn_srq_ops kernel_srq_ops = {
	.take = kernel_srq_take,
	.destroy = kernel_srq_destroy,
};

struct srn_srq_ring *srn_kernel_srq_create(struct srn_call *call,
					   struct ib_srq_attr *attr)
{
	struct srn_kernel_srq *ksrq = kzalloc(sizeof(*ksrq), GFP_KERNEL);
	int err;

	if (!ksrq)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	err = srn_kernel_recv_init(&ksrq->receives, &attr->max_wr,
				   attr->max_sge, &call->errinfo);
	if (err) {
		kfree(ksrq);
		return ERR_PTR(err);
	}
	ksrq->ring.ops = &kernel_srq_ops;
	return &ksrq->ring;
}

int srn_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr)
{
	struct srn_kernel_srq *ksrq = to_kernel_srq(to_srn_srq(ibsrq)->ring);

	return srn_kernel_recv_post(&ksrq->receives, ibsrq->device, wr, bad_wr);
}
