// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Receiving on a UD QP. */
#include "net/backlog.h"
#include "transport/transport.h"

#define SRN_MAX_BACKLOG_DATAGRAMS 1024

static enum srn_verdict claim(struct srn_qp *qp, const struct srn_burst *burst,
			      struct srn_error_info *errinfo)
{
	enum srn_verdict verdict = SRN_DONE;

	/*
	 * A datagram that already has a receive WQE is being retried after a
	 * page fault, and has been matched against the rules before.
	 */
	if (srn_has_rules(qp->sdev) && !qp->responder.has_recv_wqe)
		verdict = srn_inject_request(qp, burst, errinfo);
	verdict = verdict ?: srn_receive_claim(qp, burst, errinfo);

	/* Any host can send to QP 1, so an oversized datagram must not fail that QP. */
	if (!verdict && qp->type == IB_QPT_GSI &&
	    SRN_GRH_SIZE + burst->length > qp->responder.capacity)
		return srn_set_error(errinfo, SRN_INVALID, SRN_REASON_PACKET_MALFORMED,
				     "%u bytes are too many for a MAD", burst->length);
	return verdict;
}

static enum srn_verdict place(struct srn_qp *qp, const struct srn_burst *burst,
			      u16 vlan_id)
{
	struct srn_completion wc = {
		.length = SRN_GRH_SIZE + burst->length,
		.datagram = true,
		.network_type = burst->net_header.network_type,
		.vlan_id = vlan_id,
	};
	enum srn_verdict verdict;
	struct srn_error_info errinfo;
	u8 grh[SRN_GRH_SIZE];

	srn_net_header_to_grh(&burst->net_header,
			      srn_packet_size(&burst->header, burst->length), grh);
	srn_timing_begin_request(qp, burst);
	verdict = claim(qp, burst, &errinfo) ?:
		  srn_receive_fill(qp, burst, grh, sizeof(grh), NULL, &errinfo);
	if (verdict == SRN_DONE) {
		srn_qp_count(qp, SRN_RECEIVED_SENDS);
		srn_receive_complete(qp, &burst->header, &wc);
	} else if (verdict != SRN_SOURCE_ABORTED && verdict != SRN_PAGE_FAULT) {
		srn_responder_refuse(qp, burst, verdict, &errinfo);
	}
	srn_timing_end_request(qp, burst);
	return verdict;
}

int srn_datagram_place_backlog(struct srn_qp *qp)
{
	struct srn_backlog_entry *entry = list_first_entry(&qp->responder.backlog,
							   struct srn_backlog_entry, link);
	struct srn_burst burst = srn_backlog_burst(entry);

	lockdep_assert_held(&qp->lock);
	if (place(qp, &burst, entry->vlan_id) != SRN_PAGE_FAULT)
		srn_responder_dequeue(qp, entry);
	return SRN_MIN_COST;
}

static int enqueue_datagram(struct srn_qp *qp, const struct srn_burst *burst, u16 vlan_id,
			    struct srn_error_info *errinfo)
{
	struct srn_backlog_entry *entry;

	if (qp->responder.backlog_length == SRN_MAX_BACKLOG_DATAGRAMS)
		return srn_set_error(errinfo, -ENOMEM, SRN_REASON_HOLD_FULL,
				     "%u datagrams already wait for a page fault",
				     SRN_MAX_BACKLOG_DATAGRAMS);

	entry = srn_responder_enqueue(qp, burst, qp->responder.backlog.prev, errinfo);
	if (IS_ERR(entry))
		return PTR_ERR(entry) == -ENODATA ? 0 : PTR_ERR(entry);
	entry->vlan_id = vlan_id;
	srn_timing_delay_mad(qp, entry);
	return 0;
}

void srn_datagram_receive(struct srn_qp *qp, const struct srn_gid *to,
			  const struct srn_burst *burst)
{
	struct srn_pd *pd = qp->srq ? qp->srq->pd : qp->pd;
	struct srn_error_info errinfo;
	int err = 0;

	lockdep_assert_held(&qp->lock);
	/* A datagram with the wrong Q_Key is dropped (IBA 9.6.1.5.1). */
	if (burst->header.qkey != qp->attr.qkey)
		err = srn_set_error(&errinfo, -EPERM, SRN_REASON_QKEY,
				    "its Q_Key is %#x, the QP's is %#x",
				    burst->header.qkey, qp->attr.qkey);
	/*
	 * Datagrams are never retransmitted, so one that may hit a page fault
	 * or be delayed is copied.
	 */
	else if (qp->responder.backlog_length || atomic_read(&pd->odp_regions) ||
		 srn_timing_may_delay_mad(qp))
		err = enqueue_datagram(qp, burst, to->vlan_id, &errinfo);
	else
		place(qp, burst, to->vlan_id);

	if (err)
		srn_responder_refuse(qp, burst, SRN_INVALID, &errinfo);
}
