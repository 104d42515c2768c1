// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The work queues of a kernel consumer's QP. A post only wakes a worker. */
#include <rdma/ib_mad.h>

#include "transport/transport.h"
#include "verbs/cm_mtu.h"
#include "verbs/kernel.h"
#include "verbs/verbs.h"

struct srn_kernel_send {
	struct srn_send send;
	struct srn_sge sges[];	/* inline data follows the first SGE */
};

struct srn_kernel_wq {
	struct srn_wq wq;
	struct ib_qp *ibqp;
	struct srn_kernel_ring sends;
	struct srn_kernel_ring receives;
	u32 max_inline;
	/* Only on QP 1 of a device whose max_mtu is lowered. */
	struct srn_cm_mtus *cm_mtus;
	void *mad;		/* in the current receive WQE; guarded by the QP's lock */
};

static struct srn_kernel_wq *to_kernel_wq(struct srn_wq *wq)
{
	return container_of(wq, struct srn_kernel_wq, wq);
}

struct ib_qp *srn_kernel_wq_owner(struct srn_wq *wq)
{
	return to_kernel_wq(wq)->ibqp;
}

static int kernel_peek_send(struct srn_wq *wq, struct srn_parsed_wqe *parsed,
			    struct srn_error_info *errinfo)
{
	struct srn_kernel_ring *ring = &to_kernel_wq(wq)->sends;
	const struct srn_kernel_send *slot;
	unsigned long flags;
	int err = -EAGAIN;

	spin_lock_irqsave(&ring->lock, flags);
	if (ring->taken != ring->posted) {
		slot = srn_kernel_slot(ring, ring->taken);
		parsed->send = slot->send;
		memcpy(parsed->sges, slot->sges,
		       slot->send.num_sge * sizeof(*slot->sges));
		memcpy(parsed->inline_data, slot->sges + 1, slot->send.inline_length);
		err = 0;
	}
	spin_unlock_irqrestore(&ring->lock, flags);
	return err;
}

static void kernel_pop_send(struct srn_wq *wq)
{
	struct srn_kernel_ring *ring = &to_kernel_wq(wq)->sends;
	unsigned long flags;

	spin_lock_irqsave(&ring->lock, flags);
	ring->taken++;
	spin_unlock_irqrestore(&ring->lock, flags);
}

static int kernel_take_recv(struct srn_wq *wq, struct srn_recv *recv,
			    struct srn_error_info *errinfo)
{
	struct srn_kernel_wq *kwq = to_kernel_wq(wq);
	int left = srn_kernel_recv_take(&kwq->receives, recv);

	/* The MAD layer posts one buffer, and its DMA address is a pointer. */
	if (kwq->cm_mtus && left >= 0)
		kwq->mad = recv->num_sge != 1 ? NULL :
			   (void *)(uintptr_t)recv->sges[0].address + SRN_GRH_SIZE;
	return left;
}

void srn_kernel_wq_received(struct srn_wq *wq, u32 length)
{
	struct srn_kernel_wq *kwq = to_kernel_wq(wq);

	if (kwq->mad && length == SRN_GRH_SIZE + IB_MGMT_MAD_SIZE)
		srn_cm_mtu_incoming(kwq->cm_mtus, kwq->mad);
}

static void empty_ring(struct srn_kernel_ring *ring)
{
	unsigned long flags;

	spin_lock_irqsave(&ring->lock, flags);
	ring->taken = ring->posted;
	spin_unlock_irqrestore(&ring->lock, flags);
}

static void kernel_wq_reset(struct srn_wq *wq)
{
	struct srn_kernel_wq *kwq = to_kernel_wq(wq);

	empty_ring(&kwq->sends);
	empty_ring(&kwq->receives);
	if (kwq->ibqp->send_cq)
		srn_kernel_cq_purge(kwq->ibqp->send_cq, kwq->ibqp);
	if (kwq->ibqp->recv_cq)
		srn_kernel_cq_purge(kwq->ibqp->recv_cq, kwq->ibqp);
}

static void kernel_wq_destroy(struct srn_wq *wq)
{
	struct srn_kernel_wq *kwq = to_kernel_wq(wq);

	kvfree(kwq->receives.slots);
	kvfree(kwq->sends.slots);
	kfree(kwq);
}

static const struct srn_wq_ops kernel_wq_ops = {
	.peek_send = kernel_peek_send,
	.pop_send = kernel_pop_send,
	.take_recv = kernel_take_recv,
	.reset = kernel_wq_reset,
	.destroy = kernel_wq_destroy,
};

struct srn_wq *srn_kernel_wq_create(struct srn_call *call, struct ib_qp *ibqp,
				    struct ib_qp_init_attr *attr)
{
	struct srn_kernel_wq *kwq = kzalloc(sizeof(*kwq), GFP_KERNEL);
	struct ib_qp_cap *cap = &attr->cap;
	struct srn_kernel_send *slot;
	size_t slot_size;
	int err;

	if (!kwq)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	kwq->wq.ops = &kernel_wq_ops;
	kwq->ibqp = ibqp;
	if (attr->qp_type == IB_QPT_GSI)
		kwq->cm_mtus = to_srn_device(ibqp->device)->cm_mtus;
	kwq->max_inline = max_t(u32, cap->max_inline_data,
				kwq->cm_mtus ? IB_MGMT_MAD_SIZE : 0);

	slot_size = max(struct_size(slot, sges, cap->max_send_sge),
			struct_size(slot, sges, 1) + kwq->max_inline);
	err = srn_kernel_ring_init(&kwq->sends, &cap->max_send_wr,
				   cap->max_send_sge, slot_size, &call->errinfo) ?:
	      srn_kernel_recv_init(&kwq->receives, &cap->max_recv_wr,
				   cap->max_recv_sge, &call->errinfo);
	if (err) {
		kernel_wq_destroy(&kwq->wq);
		return ERR_PTR(err);
	}
	return &kwq->wq;
}

static int convert_opcode(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_SEND:
		return SRN_OP_SEND;
	case IB_WR_SEND_WITH_IMM:
		return SRN_OP_SEND_IMM;
	case IB_WR_SEND_WITH_INV:
		return SRN_OP_SEND_INV;
	case IB_WR_RDMA_WRITE:
		return SRN_OP_WRITE;
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return SRN_OP_WRITE_IMM;
	case IB_WR_RDMA_READ:
		return SRN_OP_READ;
	case IB_WR_ATOMIC_CMP_AND_SWP:
		return SRN_OP_COMPARE_SWAP;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return SRN_OP_FETCH_ADD;
	case IB_WR_LOCAL_INV:
		return SRN_OP_LOCAL_INV;
	case IB_WR_REG_MR:
		return SRN_OP_REG_MR;
	default:
		return -EINVAL;
	}
}

static void convert_operands(struct srn_send *send, const struct ib_send_wr *wr,
			     bool datagram)
{
	bool swap = send->opcode == SRN_OP_COMPARE_SWAP;

	send->immediate = wr->ex.imm_data;
	send->key = wr->ex.invalidate_rkey;

	switch (send->opcode) {
	case SRN_OP_SEND:
	case SRN_OP_SEND_IMM:
		if (!datagram)
			break;
		send->datagram.address = to_verbs_ah(ud_wr(wr)->ah)->address;
		send->datagram.qpn = ud_wr(wr)->remote_qpn;
		send->datagram.qkey = ud_wr(wr)->remote_qkey;
		break;
	case SRN_OP_WRITE:
	case SRN_OP_WRITE_IMM:
	case SRN_OP_READ:
		send->remote.address = rdma_wr(wr)->remote_addr;
		send->remote.key = rdma_wr(wr)->rkey;
		break;
	case SRN_OP_COMPARE_SWAP:
	case SRN_OP_FETCH_ADD:
		send->remote.address = atomic_wr(wr)->remote_addr;
		send->remote.key = atomic_wr(wr)->rkey;
		send->remote.compare = swap ? atomic_wr(wr)->compare_add : 0;
		send->remote.operand = swap ? atomic_wr(wr)->swap :
					      atomic_wr(wr)->compare_add;
		break;
	case SRN_OP_REG_MR:
		send->key = reg_wr(wr)->key;
		send->fast_reg.start = reg_wr(wr)->mr->iova;
		send->fast_reg.length = reg_wr(wr)->mr->length;
		send->fast_reg.page_size = reg_wr(wr)->mr->page_size;
		send->fast_reg.access = reg_wr(wr)->access & ~IB_ACCESS_MW_BIND;
		break;
	}
}

static int copy_inline(struct srn_kernel_send *slot, const struct ib_send_wr *wr,
		       u32 limit, struct srn_error_info *errinfo)
{
	u8 *data = (u8 *)(slot->sges + 1);
	u64 length = 0;
	int i, err;

	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		err = srn_check_limit(errinfo, "the inline length",
				      length + sge->length, limit);
		if (err)
			return err;
		memcpy(data + length, (void *)(uintptr_t)sge->addr, sge->length);
		length += sge->length;
	}
	slot->sges[0] = (struct srn_sge) { .length = length };
	slot->send.num_sge = 1;
	slot->send.inline_mask = BIT(0);
	slot->send.inline_length = length;
	return 0;
}

/*
 * A MAD is copied inline, because its MTU may be lowered and the sender's
 * buffer must not change.
 */
static int copy_mad(struct srn_kernel_wq *kwq, struct srn_kernel_send *slot,
		    const struct ib_send_wr *wr, struct srn_error_info *errinfo)
{
	int err = copy_inline(slot, wr, kwq->max_inline, errinfo);

	if (!err && slot->send.inline_length == IB_MGMT_MAD_SIZE)
		srn_cm_mtu_outgoing(kwq->cm_mtus, slot->sges + 1);
	return err;
}

static int fill_slot(struct srn_qp *qp, struct srn_kernel_send *slot,
		     const struct ib_send_wr *wr, struct srn_error_info *errinfo)
{
	struct srn_kernel_wq *kwq = to_kernel_wq(qp->wq);
	int opcode = convert_opcode(wr->opcode);
	struct srn_send *send = &slot->send;

	if (opcode < 0)
		return srn_set_error(errinfo, opcode, SRN_REASON_WQE_UNSUPPORTED,
				     "opcode %d is not offered", wr->opcode);

	*send = (struct srn_send) {
		.cookie = wr->wr_id,
		.index = kwq->sends.posted,
		.opcode = opcode,
	};
	if (wr->send_flags & IB_SEND_SIGNALED || qp->signal_all)
		send->flags |= SRN_SEND_SIGNALED;
	if (wr->send_flags & IB_SEND_SOLICITED)
		send->flags |= SRN_SEND_SOLICITED;
	if (wr->send_flags & IB_SEND_FENCE)
		send->flags |= SRN_SEND_FENCE;
	convert_operands(send, wr, qp->service == SRN_SERVICE_UD);

	if (kwq->cm_mtus)
		return copy_mad(kwq, slot, wr, errinfo);
	if (wr->send_flags & IB_SEND_INLINE)
		return copy_inline(slot, wr, kwq->max_inline, errinfo);
	send->num_sge = wr->num_sge;
	srn_kernel_copy_sges(slot->sges, wr->sg_list, wr->num_sge);
	return 0;
}

static int queue_send(struct srn_qp *qp, const struct ib_send_wr *wr,
		      struct srn_error_info *errinfo)
{
	struct srn_kernel_ring *ring = &to_kernel_wq(qp->wq)->sends;
	int err;

	if (READ_ONCE(qp->state) < IB_QPS_RTS)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "qp %#x has not reached RTS", qp->qpn);

	err = srn_kernel_ring_check(ring, wr->num_sge, errinfo) ?:
	      fill_slot(qp, srn_kernel_slot(ring, ring->posted), wr, errinfo);
	if (!err)
		ring->posted++;
	return err;
}

int srn_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad_wr)
{
	struct srn_qp *qp = to_srn_qp(ibqp);
	struct srn_kernel_ring *ring = &to_kernel_wq(qp->wq)->sends;
	struct srn_error_info errinfo;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&ring->lock, flags);
	for (; wr; wr = wr->next) {
		err = queue_send(qp, wr, &errinfo);
		if (err)
			break;
	}
	/*
	 * Defer before unlocking, since afterwards a completion may let the
	 * consumer free the QP.
	 */
	srn_send_queue_ring(&qp->requester);
	srn_qp_defer(qp);
	spin_unlock_irqrestore(&ring->lock, flags);
	if (!err)
		return 0;

	*bad_wr = wr;
	return srn_refuse(ibqp->device, "post_send", &errinfo, err);
}

int srn_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		  const struct ib_recv_wr **bad_wr)
{
	struct srn_qp *qp = to_srn_qp(ibqp);
	int err;

	err = srn_kernel_recv_post(&to_kernel_wq(qp->wq)->receives,
				   ibqp->device, wr, bad_wr);
	/*
	 * A flush sets the state before it takes the ring's lock, so if the
	 * flush missed this post, the error state is visible here.
	 */
	if (READ_ONCE(qp->state) == IB_QPS_ERR)
		srn_qp_defer(qp);
	return err;
}
