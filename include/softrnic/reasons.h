/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Why something failed. Every error completion, refused verb and dropped
 * packet has one reason from this table, which also names its counter.
 */
#ifndef SRN_REASONS_H
#define SRN_REASONS_H

#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/types.h>

/*
 * ERROR reasons are logged each time. NOISE can come with every packet, so
 * the log keeps it apart, where it cannot push the errors out.
 */
#define SRN_REASONS(ERROR, NOISE)					\
	/* Verbs */							\
	ERROR(VERB_INVALID, verb_invalid)				\
	ERROR(VERB_UNSUPPORTED, verb_unsupported)			\
	NOISE(PROBE, feature_probed)					\
	ERROR(LIMIT_EXCEEDED, limit_exceeded)				\
	ERROR(PIN_FAILED, pin_failed)					\
	NOISE(NO_MEMORY, no_memory)					\
	/* Doorbells and queues */					\
	ERROR(DOORBELL_INSTRUCTION, doorbell_bad_instruction)		\
	NOISE(DOORBELL_TARGET, doorbell_bad_target)			\
	ERROR(QUEUE_CORRUPT, queue_corrupt)				\
	ERROR(WQE_MALFORMED, wqe_malformed)				\
	ERROR(WQE_UNSUPPORTED, wqe_unsupported)				\
	ERROR(MESSAGE_LENGTH, message_length_invalid)			\
	ERROR(CQ_OVERRUN, cq_overrun)					\
	NOISE(FLUSHED, flushed)						\
	/* Memory keys */						\
	ERROR(KEY_UNKNOWN, key_unknown)					\
	ERROR(KEY_DOMAIN, key_wrong_domain)				\
	ERROR(KEY_RIGHTS, key_lacks_rights)				\
	ERROR(KEY_RANGE, key_out_of_range)				\
	ERROR(KEY_STATE, key_wrong_state)				\
	ERROR(ODP_FORBIDDEN, odp_not_negotiated)			\
	ERROR(ODP_UNMAPPED, odp_unmapped)				\
	/* Requester */							\
	NOISE(ACK_TIMEOUT, ack_timeout)					\
	NOISE(SEQUENCE_NAK, sequence_nak_received)			\
	NOISE(RESPONSE_MISSING, response_missing)			\
	NOISE(RESPONSE_STALE, response_stale)				\
	NOISE(RNR_NAK, rnr_nak_received)				\
	ERROR(RETRY_EXCEEDED, retry_exceeded)				\
	ERROR(RNR_RETRY_EXCEEDED, rnr_retry_exceeded)			\
	ERROR(RESPONSE_INVALID, response_invalid)			\
	ERROR(REMOTE_INVALID, remote_invalid_request)			\
	ERROR(REMOTE_ACCESS, remote_access_error)			\
	ERROR(REMOTE_OPERATION, remote_operation_error)			\
	/* Responder */							\
	NOISE(OUT_OF_SEQUENCE, out_of_sequence)				\
	NOISE(DUPLICATE, duplicate_request)				\
	NOISE(NO_RECEIVE, no_receive_posted)				\
	NOISE(ODP_PENDING, odp_fault_pending)				\
	NOISE(HOLD_FULL, hold_queue_full)				\
	ERROR(RECEIVE_TOO_SHORT, receive_too_short)			\
	ERROR(OPCODE_SEQUENCE, opcode_out_of_order)			\
	ERROR(PACKET_LENGTH, packet_length_invalid)			\
	ERROR(QP_RIGHTS, qp_lacks_rights)				\
	ERROR(TOO_MANY_READS, too_many_reads)				\
	ERROR(ATOMIC_MISALIGNED, atomic_misaligned)			\
	ERROR(SRQ_UNKNOWN, srq_unknown)					\
	/* Packets on their way out */					\
	NOISE(PORT_DOWN, port_down)					\
	NOISE(GID_INVALID, source_gid_invalid)				\
	NOISE(NO_ROUTE, no_route)					\
	NOISE(LINK_MTU, link_mtu_exceeded)				\
	NOISE(TRANSMIT_DROPPED, transmit_dropped)			\
	/* Packets on their way in */					\
	NOISE(PACKET_MALFORMED, packet_malformed)			\
	NOISE(ICRC, icrc_mismatch)					\
	NOISE(OPCODE_UNKNOWN, opcode_unknown)				\
	NOISE(PKEY, pkey_mismatch)					\
	NOISE(QKEY, qkey_mismatch)					\
	NOISE(QP_UNKNOWN, qp_unknown)					\
	NOISE(QP_TYPE, qp_wrong_type)					\
	NOISE(QP_STATE, qp_wrong_state)					\
	NOISE(WRONG_PEER, wrong_peer)

#define SRN_REASON_ENUMERATOR(id, name) SRN_REASON_##id,

enum srn_reason {
	SRN_REASONS(SRN_REASON_ENUMERATOR, SRN_REASON_ENUMERATOR)
	SRN_REASON_COUNT
};

/*
 * A reason with the numbers that matter. The code that finds a fault fills
 * this in; a caller that knows the QP and the request reports it.
 */
struct srn_cause {
	enum srn_reason reason;
	char text[124];
};

/* Fills in @cause and returns @err, so that one statement does both. */
__printf(4, 5)
int srn_blame(struct srn_cause *cause, int err, enum srn_reason reason,
	      const char *fmt, ...);

static inline int srn_no_memory(struct srn_cause *cause)
{
	return srn_blame(cause, -ENOMEM, SRN_REASON_NO_MEMORY,
			 "out of kernel memory");
}

#endif
