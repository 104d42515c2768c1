// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * rdma_cm takes the path MTU from the netdev and never asks the port. It puts
 * that MTU into its REQ, and both ends then move their QPs to RTR with it.
 *
 * The MTU in an outgoing REQ is therefore lowered to max_mtu, and so is the
 * path MTU of the QP that the REQ names. An incoming REQ that asks for more
 * than max_mtu is honoured, because a REP has no field for the MTU and the two
 * ends must agree.
 */
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>
#include <rdma/ibta_vol1_c12.h>

#include "verbs/cm_mtu.h"

#define SRN_MAX_PENDING_REQS 4096

/* A REQ above max_mtu whose QP has not reached RTR. */
struct srn_pending_req {
	union ib_gid peer;
	u32 qpn;		/* the QP of the side that sent the REQ */
	u8 mtu;			/* enum ib_mtu, as asked for; 0 in a free entry */
	bool outgoing;
};

struct srn_cm_mtus {
	enum ib_mtu max_mtu;
	/* Guards the ring below. Innermost, and taken with interrupts off. */
	spinlock_t lock;
	u32 added;
	struct srn_pending_req reqs[SRN_MAX_PENDING_REQS];
};

static bool asks_too_much(const struct srn_cm_mtus *mtus, const struct cm_req_msg *req)
{
	u8 mtu = IBA_GET(CM_REQ_PATH_PACKET_PAYLOAD_MTU, req);

	return req->hdr.mgmt_class == IB_MGMT_CLASS_CM && req->hdr.attr_id == CM_REQ_ATTR_ID &&
	       mtu > mtus->max_mtu && mtu <= IB_MTU_4096;
}

static void remember(struct srn_cm_mtus *mtus, struct cm_req_msg *req, bool outgoing)
{
	struct srn_pending_req pending = {
		.qpn = IBA_GET(CM_REQ_LOCAL_QPN, req),
		.mtu = IBA_GET(CM_REQ_PATH_PACKET_PAYLOAD_MTU, req),
		.outgoing = outgoing,
	};
	unsigned long flags;

	memcpy(&pending.peer,
	       outgoing ? IBA_GET_MEM_PTR(CM_REQ_PRIMARY_REMOTE_PORT_GID, req) :
			  IBA_GET_MEM_PTR(CM_REQ_PRIMARY_LOCAL_PORT_GID, req),
	       sizeof(pending.peer));

	spin_lock_irqsave(&mtus->lock, flags);
	mtus->reqs[mtus->added++ % SRN_MAX_PENDING_REQS] = pending;
	spin_unlock_irqrestore(&mtus->lock, flags);
}

void srn_cm_mtu_outgoing(struct srn_cm_mtus *mtus, void *mad)
{
	struct cm_req_msg *req = mad;

	if (!asks_too_much(mtus, req))
		return;
	remember(mtus, req, true);
	IBA_SET(CM_REQ_PATH_PACKET_PAYLOAD_MTU, req, mtus->max_mtu);
}

void srn_cm_mtu_incoming(struct srn_cm_mtus *mtus, void *mad)
{
	if (asks_too_much(mtus, mad))
		remember(mtus, mad, false);
}

static bool leads_to(const struct srn_pending_req *pending, const struct ib_qp *ibqp,
		     const struct ib_qp_attr *attr)
{
	return pending->mtu == attr->path_mtu &&
	       pending->qpn == (pending->outgoing ? ibqp->qp_num : attr->dest_qp_num) &&
	       !memcmp(&pending->peer, &attr->ah_attr.grh.dgid, sizeof(pending->peer));
}

u32 srn_cm_mtu_find(const struct ib_qp *ibqp, const struct ib_qp_attr *attr, int mask)
{
	const int needed = IB_QP_PATH_MTU | IB_QP_AV | IB_QP_DEST_QPN;
	struct srn_cm_mtus *mtus = to_srn_device(ibqp->device)->cm_mtus;
	const struct srn_pending_req *pending;
	u32 age, mtu = 0;

	if (!mtus || (mask & needed) != needed || attr->path_mtu <= mtus->max_mtu)
		return 0;

	spin_lock_irq(&mtus->lock);
	for (age = 1; !mtu && age <= SRN_MAX_PENDING_REQS; age++) {
		pending = &mtus->reqs[(mtus->added - age) % SRN_MAX_PENDING_REQS];
		if (leads_to(pending, ibqp, attr))
			mtu = ib_mtu_enum_to_int(pending->outgoing ? mtus->max_mtu :
								     attr->path_mtu);
	}
	spin_unlock_irq(&mtus->lock);
	return mtu;
}

/* A retransmitted REQ has several entries, so the whole ring is searched. */
void srn_cm_mtu_forget(const struct ib_qp *ibqp, const struct ib_qp_attr *attr)
{
	struct srn_cm_mtus *mtus = to_srn_device(ibqp->device)->cm_mtus;
	u32 i;

	spin_lock_irq(&mtus->lock);
	for (i = 0; i < SRN_MAX_PENDING_REQS; i++)
		if (leads_to(&mtus->reqs[i], ibqp, attr))
			mtus->reqs[i].mtu = 0;
	spin_unlock_irq(&mtus->lock);
}

int srn_cm_mtus_create(struct srn_device *sdev)
{
	enum ib_mtu max_mtu = ib_mtu_int_to_enum(sdev->caps->max_mtu);
	struct srn_cm_mtus *mtus;

	if (max_mtu == IB_MTU_4096)
		return 0;

	mtus = kvzalloc(sizeof(*mtus), GFP_KERNEL | __GFP_NOWARN);
	if (!mtus)
		return -ENOMEM;
	mtus->max_mtu = max_mtu;
	spin_lock_init(&mtus->lock);
	sdev->cm_mtus = mtus;
	return 0;
}

void srn_cm_mtus_destroy(struct srn_device *sdev)
{
	kvfree(sdev->cm_mtus);
}
