// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "device/counters.h"
#include "transport/transport.h"

#define SRN_INITIAL_WINDOW_BYTES	SZ_64K
/* With two packets in flight, the second can reveal the loss of the first. */
#define SRN_MIN_WINDOW			2
/* A shorter delay is the scheduler's as often as a queue's. */
#define SRN_MIN_QUEUE_DELAY		(HZ / 20)
/* The interval of the DCQCN paper, and the class in which ConnectX cards send CNPs. */
#define SRN_CNP_INTERVAL_US		50
#define SRN_CNP_DSCP			48
#define SRN_CNP_SERVICE_LEVEL		6

void srn_congestion_start(struct srn_qp *qp)
{
	bool on_network = srn_qp_is_reliable(qp) && qp->tx_queue;

	lockdep_assert_held(&qp->lock);
	qp->requester.congestion = (struct srn_congestion) {
		.window = on_network ? SRN_INITIAL_WINDOW_BYTES / qp->attr.mtu : SRN_WINDOW,
		.threshold = SRN_WINDOW,
	};
}

void srn_congestion_sent(struct srn_qp *qp, u32 psn)
{
	struct srn_congestion *cc = &qp->requester.congestion;

	if (cc->timing)
		return;
	cc->timing = true;
	cc->timed_out = false;
	cc->timed_psn = psn;
	cc->timed_at = jiffies;
}

static void halve_window(struct srn_qp *qp)
{
	struct srn_congestion *cc = &qp->requester.congestion;

	lockdep_assert_held(&qp->lock);
	if (cc->recovering || !srn_qp_is_reliable(qp))
		return;
	cc->threshold = max(cc->window / 2, SRN_MIN_WINDOW);
	cc->window = min(cc->window, cc->threshold);
	cc->credit = 0;
	cc->recovering = true;
	cc->recover_psn = qp->requester.sent;
}

void srn_congestion_cut(struct srn_qp *qp)
{
	halve_window(qp);
	qp->requester.congestion.lossy = false;
}

void srn_congestion_loss(struct srn_qp *qp)
{
	halve_window(qp);
	qp->requester.congestion.lossy = true;
}

/* A peer that is only slow gets one packet again, and not a second backlog. */
void srn_congestion_timeout(struct srn_qp *qp)
{
	struct srn_congestion *cc = &qp->requester.congestion;

	if (cc->window > 1)
		halve_window(qp);
	cc->window = 1;
	cc->recovering = false;
	cc->timed_out = true;
}

/*
 * A queue that is deep enough drops nothing, and would grow until every QP timed
 * out. So a round trip that comes near the ACK timeout counts as congestion.
 *
 * A packet that was sent twice is timed from its first transmission. That can only
 * overstate the round trip, whereas skipping it would never find a long one.
 */
static void take_rtt_sample(struct srn_qp *qp)
{
	struct srn_congestion *cc = &qp->requester.congestion;

	cc->timing = false;
	cc->rtt = jiffies - cc->timed_at;
	if (!qp->tx_queue)
		return;
	if (READ_ONCE(qp->tx_queue->acked_until) != cc->timed_at)
		WRITE_ONCE(qp->tx_queue->acked_until, cc->timed_at);
	if (cc->rtt > SRN_MIN_QUEUE_DELAY && !cc->timed_out && qp->attr.timeout &&
	    jiffies_to_nsecs(cc->rtt) > srn_ack_timeout_ns(qp) / 4 * 3)
		srn_congestion_cut(qp);
}

static void grow_window(struct srn_congestion *cc, u32 packets)
{
	if (cc->window < cc->threshold) {
		cc->window = min_t(u32, cc->window + packets, cc->threshold);
		return;
	}
	cc->credit += packets;
	if (cc->credit >= cc->window) {
		cc->credit = 0;
		cc->window++;
	}
}

void srn_congestion_acked(struct srn_qp *qp, u32 packets)
{
	struct srn_congestion *cc = &qp->requester.congestion;
	u32 acked = qp->requester.acked;
	unsigned long now = jiffies;

	lockdep_assert_held(&qp->lock);
	/* Many CPUs share the queue, so it is written only when the value changes. */
	if (qp->tx_queue && READ_ONCE(qp->tx_queue->last_ack) != now)
		WRITE_ONCE(qp->tx_queue->last_ack, now);
	if (cc->timing && srn_psn_diff(acked, cc->timed_psn) > 0)
		take_rtt_sample(qp);

	if (cc->recovering)
		cc->recovering = srn_psn_diff(acked, cc->recover_psn) <= 0;
	else if (cc->window < SRN_WINDOW)
		grow_window(cc, packets);
}

void srn_congestion_receive_cnp(struct srn_qp *qp)
{
	srn_count(qp->sdev, SRN_RECEIVED_CNP_PACKETS, 1);
	if (qp->requester.acked != qp->requester.sent)
		srn_congestion_cut(qp);
	/* No window holds back UC, UD or READ responses, so those pause instead. */
	if (qp->tx_queue && (!srn_qp_is_reliable(qp) || qp->responder.resources_due))
		srn_tx_queue_stop(qp->tx_queue);
}

bool srn_congestion_marked(struct srn_qp *qp, const struct srn_burst *burst)
{
	ktime_t now = ktime_get();

	lockdep_assert_held(&qp->lock);
	srn_count(qp->sdev, SRN_ECN_MARKED_PACKETS, burst->packets);
	/* The responses to a READ count against the window of the QP that asked for them. */
	if (burst->header.operation == SRN_READ_RESPONSE)
		srn_congestion_cut(qp);
	if (ktime_us_delta(now, qp->responder.cnp_sent_at) < SRN_CNP_INTERVAL_US)
		return false;
	qp->responder.cnp_sent_at = now;
	return true;
}

noinline_for_stack void srn_send_cnp(const struct srn_gid *from, const struct srn_burst *marked,
				     u32 peer_qpn)
{
	struct srn_address address = {
		.dgid = marked->net_header.source,
		.flow_label = marked->net_header.flow_label,
		.udp_source_port = marked->net_header.udp_source_port,
		.gid_index = from->index,
		.traffic_class = SRN_CNP_DSCP << 2,
		.service_level = SRN_CNP_SERVICE_LEVEL,
	};
	struct srn_burst cnp = {
		.header = {
			.service = SRN_SERVICE_CNP,
			.operation = SRN_CNP,
			.pkey = SRN_PKEY,
			.qpn = peer_qpn,
		},
		.packets = 1,
	};

	srn_count(from->sdev, SRN_SENT_CNP_PACKETS, 1);
	srn_transmit(from->sdev, marked->header.qpn, &address, &cnp, NULL);
}
