// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Receiving on a UD QP. */
#include "diag/report.h"
#include "roce/engine.h"
#include "verbs/gid.h"

static enum srn_verdict admit(struct srn_qp *qp, const struct srn_run *run,
			      struct srn_cause *cause)
{
	enum srn_verdict verdict;

	if (run->header.qkey != qp->attr.qkey)
		return srn_blame(cause, SRN_INVALID, SRN_REASON_QKEY,
				 "its Q_Key is %#x, the QP's is %#x",
				 run->header.qkey, qp->attr.qkey);

	verdict = srn_receive_claim(qp, cause);
	if (verdict)
		return verdict;

	/* Any host can reach QP 1, and none may break it. */
	if (qp->ibqp.qp_type == IB_QPT_GSI &&
	    SRN_GRH_SIZE + run->length > qp->responder.capacity)
		return srn_blame(cause, SRN_INVALID, SRN_REASON_PACKET_MALFORMED,
				 "%u bytes are too many for a MAD", run->length);
	return SRN_DONE;
}

void srn_datagram_receive(struct srn_qp *qp, const struct srn_gid *to,
			  const struct srn_run *run)
{
	struct srn_completion wc = {
		.length = SRN_GRH_SIZE + run->length,
		.datagram = true,
		.framing = run->envelope.framing,
		.vlan_id = to->vlan_id,
	};
	enum srn_verdict verdict;
	struct srn_cause cause;
	u8 grh[SRN_GRH_SIZE];

	lockdep_assert_held(&qp->lock);
	srn_envelope_to_grh(&run->envelope,
			    srn_packet_size(&run->header, run->length), grh);
	verdict = admit(qp, run, &cause) ?:
		  srn_receive_fill(qp, run, grh, sizeof(grh), &cause);
	if (verdict == SRN_DONE)
		srn_receive_complete(qp, &run->header, &wc);
	else if (verdict != SRN_LOST)
		srn_responder_refuse(qp, &run->header, verdict, &cause);
}
