// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues of kernel consumers: a ring of struct ib_wc. */
#include "verbs/kernel.h"
#include "verbs/verbs.h"

/* Guarded by the CQ's lock. */
struct srn_kernel_cq {
	struct srn_cq_ring ring;
	u32 written;
	u32 polled;
	struct ib_wc entries[];
};

static const u8 send_opcodes[] = {
	[SRN_OP_SEND] = IB_WC_SEND,
	[SRN_OP_SEND_IMM] = IB_WC_SEND,
	[SRN_OP_SEND_INV] = IB_WC_SEND,
	[SRN_OP_WRITE] = IB_WC_RDMA_WRITE,
	[SRN_OP_WRITE_IMM] = IB_WC_RDMA_WRITE,
	[SRN_OP_READ] = IB_WC_RDMA_READ,
	[SRN_OP_COMPARE_SWAP] = IB_WC_COMP_SWAP,
	[SRN_OP_FETCH_ADD] = IB_WC_FETCH_ADD,
	[SRN_OP_LOCAL_INV] = IB_WC_LOCAL_INV,
	[SRN_OP_REG_MR] = IB_WC_REG_MR,
};

static const u8 network_types[] = {
	[SRN_NETWORK_ROCE_V1] = RDMA_NETWORK_ROCE_V1,
	[SRN_NETWORK_IPV6] = RDMA_NETWORK_IPV6,
	[SRN_NETWORK_IPV4] = RDMA_NETWORK_IPV4,
};

static struct srn_kernel_cq *to_kernel_cq(struct srn_cq_ring *ring)
{
	return container_of(ring, struct srn_kernel_cq, ring);
}

static struct ib_wc *entry_at(struct srn_kernel_cq *kcq, u32 n)
{
	return &kcq->entries[n & (kcq->ring.capacity - 1)];
}

static void describe_receive(struct ib_wc *entry,
			     const struct srn_completion *wc)
{
	entry->opcode = wc->opcode == SRN_OP_WRITE_IMM ?
			IB_WC_RECV_RDMA_WITH_IMM : IB_WC_RECV;
	if (wc->opcode == SRN_OP_SEND_IMM || wc->opcode == SRN_OP_WRITE_IMM) {
		entry->wc_flags |= IB_WC_WITH_IMM;
		entry->ex.imm_data = wc->immediate;
	} else if (wc->opcode == SRN_OP_SEND_INV) {
		entry->wc_flags |= IB_WC_WITH_INVALIDATE;
		entry->ex.invalidate_rkey = wc->invalidated_key;
	}
	if (!wc->datagram)
		return;

	entry->wc_flags |= IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE;
	entry->src_qp = wc->source_qpn;
	entry->network_hdr_type = network_types[wc->network_type];
	if (wc->vlan_id != SRN_NO_VLAN) {
		entry->wc_flags |= IB_WC_WITH_VLAN;
		entry->vlan_id = wc->vlan_id;
	}
}

static int kernel_cq_write(struct srn_cq_ring *ring,
			   const struct srn_completion *wc, struct srn_wq *wq,
			   struct srn_srq_ring *srq)
{
	struct srn_kernel_cq *kcq = to_kernel_cq(ring);
	struct ib_wc *entry;

	if (kcq->written - kcq->polled == ring->capacity)
		return -ENOSPC;

	if (wc->receive && wc->status == IB_WC_SUCCESS)
		srn_kernel_wq_received(wq, wc->length);

	entry = entry_at(kcq, kcq->written++);
	*entry = (struct ib_wc) {
		.wr_id = wc->cookie,
		.status = wc->status,
		.byte_len = wc->length,
		.qp = srn_kernel_wq_owner(wq),
		.port_num = SRN_PORT,
	};
	if (wc->receive)
		describe_receive(entry, wc);
	else
		entry->opcode = send_opcodes[wc->opcode];
	return 1;
}

static void kernel_cq_destroy(struct srn_cq_ring *ring)
{
	kvfree(to_kernel_cq(ring));
}

static const struct srn_cq_ops kernel_cq_ops = {
	.write = kernel_cq_write,
	.destroy = kernel_cq_destroy,
};

struct srn_cq_ring *srn_kernel_cq_create(struct srn_call *call, u32 entries)
{
	struct srn_kernel_cq *kcq;

	entries = roundup_pow_of_two(entries ?: 1);
	kcq = kvzalloc(struct_size(kcq, entries, entries), GFP_KERNEL | __GFP_NOWARN);
	if (!kcq)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	kcq->ring.ops = &kernel_cq_ops;
	kcq->ring.capacity = entries;
	return &kcq->ring;
}

void srn_kernel_cq_purge(struct ib_cq *ibcq, const struct ib_qp *ibqp)
{
	struct srn_cq *cq = to_srn_cq(ibcq);
	struct srn_kernel_cq *kcq = to_kernel_cq(cq->ring);
	unsigned long flags;
	u32 n, kept;

	spin_lock_irqsave(&cq->lock, flags);
	for (n = kcq->polled, kept = n; n != kcq->written; n++)
		if (entry_at(kcq, n)->qp != ibqp)
			*entry_at(kcq, kept++) = *entry_at(kcq, n);
	kcq->written = kept;
	spin_unlock_irqrestore(&cq->lock, flags);
}

int srn_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	struct srn_cq *cq = to_srn_cq(ibcq);
	struct srn_kernel_cq *kcq = to_kernel_cq(cq->ring);
	unsigned long flags;
	int n = 0;

	spin_lock_irqsave(&cq->lock, flags);
	while (n < budget && kcq->polled != kcq->written)
		wc[n++] = *entry_at(kcq, kcq->polled++);
	spin_unlock_irqrestore(&cq->lock, flags);
	return n;
}

int srn_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct srn_cq *cq = to_srn_cq(ibcq);
	struct srn_kernel_cq *kcq = to_kernel_cq(cq->ring);
	unsigned long irq_flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, irq_flags);
	srn_cq_arm_locked(cq, (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED);
	missed = kcq->polled != kcq->written;
	spin_unlock_irqrestore(&cq->lock, irq_flags);
	return missed && flags & IB_CQ_REPORT_MISSED_EVENTS;
}
