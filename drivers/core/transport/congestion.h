/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP's congestion control: a window of packets in the manner of TCP Reno,
 * which needs nothing from the peer, and the CNPs of RoCEv2 (IBA A17.9.3).
 */
#ifndef SRN_TRANSPORT_CONGESTION_H
#define SRN_TRANSPORT_CONGESTION_H

#include <linux/ktime.h>

struct srn_burst;
struct srn_gid;
struct srn_qp;

struct srn_congestion {
	u16 window;		/* the most packets that may be unacknowledged */
	u16 threshold;		/* where slow start ends */
	u16 credit;		/* packets acknowledged since @window last grew */
	bool recovering;	/* @window was cut, and @recover_psn is unacknowledged */
	bool lossy;		/* the latest cut was for a loss, not a mark or a delay */
	bool timing;		/* @timed_psn is unacknowledged */
	bool timed_out;		/* since @timed_psn was sent */
	u32 recover_psn;
	u32 timed_psn;
	u32 rtt;		/* the latest round-trip time, in jiffies */
	unsigned long timed_at;
};

/* These need the QP's lock. */
void srn_congestion_start(struct srn_qp *qp);
/* The packet at @psn is about to be sent for the first time. */
void srn_congestion_sent(struct srn_qp *qp, u32 psn);
/* The oldest @packets have just been acknowledged. */
void srn_congestion_acked(struct srn_qp *qp, u32 packets);
/* Halves the window, at most once for each round trip. */
void srn_congestion_cut(struct srn_qp *qp);
/* The same, for a loss that the peer has revealed. */
void srn_congestion_loss(struct srn_qp *qp);
void srn_congestion_timeout(struct srn_qp *qp);
void srn_congestion_receive_cnp(struct srn_qp *qp);
/* Takes note of a burst that has an ECN mark, and returns whether a CNP is due. */
bool srn_congestion_marked(struct srn_qp *qp, const struct srn_burst *burst);

/* Answers @marked, for the QP @peer_qpn. Needs bottom halves off and no QP's lock held. */
void srn_send_cnp(const struct srn_gid *from, const struct srn_burst *marked, u32 peer_qpn);

#endif
