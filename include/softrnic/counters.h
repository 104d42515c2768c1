/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the core counts, and how a back end gives those counts its vendor's names.
 * Documentation/counters.md lists the names.
 */
#ifndef SRN_COUNTERS_H
#define SRN_COUNTERS_H

#include <rdma/ib_verbs.h>
#include <softrnic/reasons.h>

#define SRN_STATUSES		(IB_WC_GENERAL_ERR + 1)
#define SRN_KEY_REASONS		(SRN_REASON_KEY_STATE - SRN_REASON_KEY_UNKNOWN + 1)
#define SRN_MAX_SOURCES		3

/**
 * enum srn_counter - the events that a device counts
 * @SRN_NOTHING: is never counted
 * @SRN_SENT_PACKETS: packets on the loopback and the network path
 * @SRN_SENT_BYTES: their payload
 * @SRN_RECEIVED_PACKETS: packets on the loopback and the network path
 * @SRN_RECEIVED_BYTES: their payload
 * @SRN_LOOPBACK_PACKETS: sent packets that took the loopback path
 * @SRN_SENT_BATCHES: GSO batches of two or more packets
 * @SRN_RESENT_PACKETS: request packets that were sent again
 * @SRN_ECN_MARKED_PACKETS: received packets with an ECN mark
 * @SRN_SENT_CNP_PACKETS: congestion notification packets
 * @SRN_RECEIVED_CNP_PACKETS: congestion notification packets
 * @SRN_LATE_REQUESTS: posted requests that ran late
 * @SRN_PAGE_FAULTS: on-demand pages that were faulted in
 * @SRN_PAGE_INVALIDATIONS: on-demand pages that were taken away
 * @SRN_PAGE_PREFETCHES: on-demand pages that were prefetched
 * @SRN_FIRST_REASON: one counter for each &enum srn_reason; see SRN_REASON()
 * @SRN_SENT_OVERHEAD: the bytes of the sent frames that are not payload
 * @SRN_RECEIVED_OVERHEAD: the bytes of the received frames that are not payload
 * @SRN_SENT_UNICAST: sent packets for one port
 * @SRN_SENT_MULTICAST: sent packets for a group
 * @SRN_RECEIVED_UNICAST: received packets for one port
 * @SRN_RECEIVED_MULTICAST: received packets for a group
 * @SRN_SEND_DISCARDS: packets that could not be sent
 * @SRN_LINK_DOWNS: the times that the port went down
 * @SRN_SENT_SENDS: SENDs that a QP has started
 * @SRN_SENT_WRITES: RDMA WRITEs that a QP has started
 * @SRN_SENT_READS: RDMA READs that a QP has started
 * @SRN_SENT_ATOMICS: atomics that a QP has started
 * @SRN_RECEIVED_SENDS: SENDs that a QP has executed
 * @SRN_RECEIVED_WRITES: RDMA WRITEs that a QP has executed
 * @SRN_RECEIVED_READS: RDMA READ requests that a QP has accepted
 * @SRN_RECEIVED_ATOMICS: atomics that a QP has executed
 * @SRN_RECEIVED_READ_RESPONSES: RDMA READs whose whole response has arrived
 * @SRN_DC_CONNECTS: connections that DC targets have accepted
 * @SRN_EARLY_RESENDS: resends before the ACK timeout, which cost no retry
 * @SRN_ACK_TIMEOUTS: ACK timeouts
 * @SRN_SEQUENCE_NAKS: PSN sequence error NAKs that caused a retry
 * @SRN_IMPLIED_NAKS: retries for a lost READ or atomic response
 * @SRN_RNR_NAKS: RNR NAKs that were received
 * @SRN_EARLY_REQUESTS: bursts that arrived beyond a PSN gap
 * @SRN_DUPLICATES: bursts that arrived again
 * @SRN_OUT_OF_BUFFER: requests that found no receive WQE
 * @SRN_INVALID_REQUESTS: requests that a responder refused as invalid
 * @SRN_ACCESS_ERRORS: requests that a responder refused for their key
 * @SRN_MISALIGNED_ATOMICS: atomics that a responder refused for their address
 * @SRN_EXCESS_READS: READs and atomics beyond max_dest_rd_atomic
 * @SRN_FIRST_REFUSED_WRITE: access errors of requests other than READs, one counter for
 *   each reason of a key; see SRN_REFUSED_WRITE()
 * @SRN_FIRST_REFUSED_READ: the same for READs; see SRN_REFUSED_READ()
 * @SRN_SEND_ERRORS: sends that completed in error, flushes included
 * @SRN_RECV_ERRORS: receives that completed in error, flushes included
 * @SRN_FIRST_SEND_STATUS: the sends by their status; see SRN_SEND_STATUS()
 * @SRN_FIRST_RECV_STATUS: the receives by their status; see SRN_RECV_STATUS()
 * @SRN_COUNTER_COUNT: the number of counters
 * @SRN_ACTIVE_PDS: no counter, but the number of PDs that exist
 * @SRN_ACTIVE_AHS: likewise for AHs
 * @SRN_ACTIVE_QPS: likewise for QPs
 * @SRN_ACTIVE_SRQS: likewise for SRQs
 * @SRN_ACTIVE_CQS: likewise for CQs
 * @SRN_ACTIVE_MRS: likewise for keys
 *
 * The counters up to the last reason have names of softrnic's own. Those from
 * @SRN_SENT_SENDS on are events of one QP, and go to the counter set of that QP.
 */
enum srn_counter {
	SRN_NOTHING,
	SRN_SENT_PACKETS,
	SRN_SENT_BYTES,
	SRN_RECEIVED_PACKETS,
	SRN_RECEIVED_BYTES,
	SRN_LOOPBACK_PACKETS,
	SRN_SENT_BATCHES,
	SRN_RESENT_PACKETS,
	SRN_ECN_MARKED_PACKETS,
	SRN_SENT_CNP_PACKETS,
	SRN_RECEIVED_CNP_PACKETS,
	SRN_LATE_REQUESTS,
	SRN_PAGE_FAULTS,
	SRN_PAGE_INVALIDATIONS,
	SRN_PAGE_PREFETCHES,
	SRN_FIRST_REASON,

	SRN_SENT_OVERHEAD = SRN_FIRST_REASON + SRN_REASON_COUNT,
	SRN_RECEIVED_OVERHEAD,
	SRN_SENT_UNICAST,
	SRN_SENT_MULTICAST,
	SRN_RECEIVED_UNICAST,
	SRN_RECEIVED_MULTICAST,
	SRN_SEND_DISCARDS,
	SRN_LINK_DOWNS,

	SRN_SENT_SENDS,
	SRN_SENT_WRITES,
	SRN_SENT_READS,
	SRN_SENT_ATOMICS,
	SRN_RECEIVED_SENDS,
	SRN_RECEIVED_WRITES,
	SRN_RECEIVED_READS,
	SRN_RECEIVED_ATOMICS,
	SRN_RECEIVED_READ_RESPONSES,
	SRN_DC_CONNECTS,
	SRN_EARLY_RESENDS,
	SRN_ACK_TIMEOUTS,
	SRN_SEQUENCE_NAKS,
	SRN_IMPLIED_NAKS,
	SRN_RNR_NAKS,
	SRN_EARLY_REQUESTS,
	SRN_DUPLICATES,
	SRN_OUT_OF_BUFFER,
	SRN_INVALID_REQUESTS,
	SRN_ACCESS_ERRORS,
	SRN_MISALIGNED_ATOMICS,
	SRN_EXCESS_READS,
	SRN_FIRST_REFUSED_WRITE,
	SRN_FIRST_REFUSED_READ = SRN_FIRST_REFUSED_WRITE + SRN_KEY_REASONS,
	SRN_SEND_ERRORS = SRN_FIRST_REFUSED_READ + SRN_KEY_REASONS,
	SRN_RECV_ERRORS,
	SRN_FIRST_SEND_STATUS,
	SRN_FIRST_RECV_STATUS = SRN_FIRST_SEND_STATUS + SRN_STATUSES,
	SRN_COUNTER_COUNT = SRN_FIRST_RECV_STATUS + SRN_STATUSES,

	SRN_ACTIVE_PDS,
	SRN_ACTIVE_AHS,
	SRN_ACTIVE_QPS,
	SRN_ACTIVE_SRQS,
	SRN_ACTIVE_CQS,
	SRN_ACTIVE_MRS,
};

#define SRN_REASON(id)		(SRN_FIRST_REASON + SRN_REASON_##id)
#define SRN_KEY_REASON(id)	(SRN_REASON_KEY_##id - SRN_REASON_KEY_UNKNOWN)
#define SRN_REFUSED_WRITE(id)	(SRN_FIRST_REFUSED_WRITE + SRN_KEY_REASON(id))
#define SRN_REFUSED_READ(id)	(SRN_FIRST_REFUSED_READ + SRN_KEY_REASON(id))
#define SRN_SEND_STATUS(id)	(SRN_FIRST_SEND_STATUS + IB_WC_##id)
#define SRN_RECV_STATUS(id)	(SRN_FIRST_RECV_STATUS + IB_WC_##id)

/**
 * enum srn_counter_place - where the RDMA core shows a counter
 * @SRN_IN_PORT: in the port's hw_counters
 * @SRN_OPTIONAL: in the port's statistics, once "rdma statistic set" has enabled it
 * @SRN_IN_DEVICE: in the device's hw_counters
 * @SRN_IN_BOTH: in the hw_counters of the port and of the device
 */
enum srn_counter_place {
	SRN_IN_PORT,
	SRN_OPTIONAL,
	SRN_IN_DEVICE,
	SRN_IN_BOTH,
};

/**
 * struct srn_named_counter - a counter as users see it
 * @name: the name; NULL ends a table. It replaces a counter of softrnic's own that
 *   has the same name.
 * @sources: the &enum srn_counter values that are added up. A counter without any
 *   stands for an event that cannot happen here, and only a fault rule raises it.
 * @place: where the counter is shown
 */
struct srn_named_counter {
	const char *name;
	u16 sources[SRN_MAX_SOURCES];
	enum srn_counter_place place;
};

#endif
