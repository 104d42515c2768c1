// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Receiving on a UD QP. */
#include "net/backlog.h"
#include "transport/transport.h"

#define SRN_MAX_HELD_DATAGRAMS 1024

static enum srn_verdict claim(struct srn_qp *qp, const struct srn_run *run,
			      struct srn_cause *cause)
{
	enum srn_verdict verdict = SRN_DONE;

	/* One that has a receive in hand is back from a page fault. */
	if (srn_has_rules(qp->adapter) && !qp->responder.holding)
		verdict = srn_inject_request(qp, &run->header, cause);
	verdict = verdict ?: srn_receive_claim(qp, &run->header, cause);

	/* Any host can reach QP 1, and none may break it. */
	if (!verdict && qp->type == IB_QPT_GSI &&
	    SRN_GRH_SIZE + run->length > qp->responder.capacity)
		return srn_blame(cause, SRN_INVALID, SRN_REASON_PACKET_MALFORMED,
				 "%u bytes are too many for a MAD", run->length);
	return verdict;
}

static enum srn_verdict place(struct srn_qp *qp, const struct srn_run *run,
			      u16 vlan_id)
{
	struct srn_completion wc = {
		.length = SRN_GRH_SIZE + run->length,
		.datagram = true,
		.framing = run->envelope.framing,
		.vlan_id = vlan_id,
	};
	enum srn_verdict verdict;
	struct srn_cause cause;
	u8 grh[SRN_GRH_SIZE];

	srn_envelope_to_grh(&run->envelope,
			    srn_packet_size(&run->header, run->length), grh);
	verdict = claim(qp, run, &cause) ?:
		  srn_receive_fill(qp, run, grh, sizeof(grh), &cause);
	if (verdict == SRN_DONE)
		srn_receive_complete(qp, &run->header, &wc);
	else if (verdict != SRN_LOST && verdict != SRN_COLD)
		srn_responder_refuse(qp, &run->header, verdict, &cause);
	return verdict;
}

int srn_datagram_place_held(struct srn_qp *qp)
{
	struct srn_held *held = list_first_entry(&qp->responder.held,
						 struct srn_held, link);
	struct srn_run run = srn_held_run(held);

	lockdep_assert_held(&qp->lock);
	if (place(qp, &run, held->vlan_id) != SRN_COLD)
		srn_responder_forget(qp, held);
	return SRN_MIN_COST;
}

static int hold(struct srn_qp *qp, const struct srn_run *run, u16 vlan_id,
		struct srn_cause *cause)
{
	struct srn_held *held;

	if (qp->responder.held_count == SRN_MAX_HELD_DATAGRAMS)
		return srn_blame(cause, -ENOMEM, SRN_REASON_HOLD_FULL,
				 "%u datagrams already wait for a page fault",
				 SRN_MAX_HELD_DATAGRAMS);

	held = srn_responder_keep(qp, run, qp->responder.held.prev, cause);
	if (IS_ERR(held))
		return PTR_ERR(held) == -ENODATA ? 0 : PTR_ERR(held);
	held->vlan_id = vlan_id;
	return 0;
}

void srn_datagram_receive(struct srn_qp *qp, const struct srn_gid *to,
			  const struct srn_run *run)
{
	struct srn_pd *pd = qp->srq ? qp->srq->pd : qp->pd;
	struct srn_cause cause;
	int err = 0;

	lockdep_assert_held(&qp->lock);
	if (run->header.qkey != qp->attr.qkey)
		err = srn_blame(&cause, -EPERM, SRN_REASON_QKEY,
				"its Q_Key is %#x, the QP's is %#x",
				run->header.qkey, qp->attr.qkey);
	/* Nobody sends a datagram twice, so one that may meet a cold page is copied. */
	else if (qp->responder.held_count || atomic_read(&pd->odp_regions))
		err = hold(qp, run, to->vlan_id, &cause);
	else
		place(qp, run, to->vlan_id);

	if (err)
		srn_responder_refuse(qp, &run->header, SRN_INVALID, &cause);
}
