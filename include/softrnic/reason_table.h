/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The reasons, each with the name of its counter. The file that includes this
 * table defines SRN_ERROR() and SRN_PACKET_EVENT(). A per-packet event can occur
 * for every packet, so the event log keeps these events in a separate ring,
 * where they cannot push the errors out.
 */

/* Verbs */
SRN_ERROR(VERB_INVALID, verb_invalid)
SRN_ERROR(VERB_UNSUPPORTED, verb_unsupported)
SRN_PACKET_EVENT(PROBE, feature_probed)
SRN_ERROR(LIMIT_EXCEEDED, limit_exceeded)
SRN_ERROR(PIN_FAILED, pin_failed)
SRN_ERROR(PEER_UNRESOLVED, peer_unresolved)
SRN_PACKET_EVENT(NO_MEMORY, no_memory)

/* Doorbells and queues */
SRN_ERROR(DOORBELL_INSTRUCTION, doorbell_bad_instruction)
SRN_PACKET_EVENT(DOORBELL_TARGET, doorbell_bad_target)
SRN_PACKET_EVENT(DOORBELL_PROCESS, doorbell_wrong_process)
SRN_ERROR(QUEUE_CORRUPT, queue_corrupt)
SRN_ERROR(WQE_MALFORMED, wqe_malformed)
SRN_ERROR(WQE_UNSUPPORTED, wqe_unsupported)
SRN_ERROR(MESSAGE_LENGTH, message_length_invalid)
SRN_ERROR(CQ_OVERRUN, cq_overrun)
SRN_PACKET_EVENT(SCATTER_ADDRESS, scatter_bad_address)
SRN_PACKET_EVENT(FLUSHED, flushed)

/* Memory keys */
SRN_ERROR(KEY_UNKNOWN, key_unknown)
SRN_ERROR(KEY_DOMAIN, key_wrong_domain)
SRN_ERROR(KEY_RIGHTS, key_lacks_rights)
SRN_ERROR(KEY_RANGE, key_out_of_range)
SRN_ERROR(KEY_STATE, key_wrong_state)
SRN_ERROR(SIGNATURE, signature_mismatch)
SRN_ERROR(ODP_FORBIDDEN, odp_not_negotiated)
SRN_ERROR(ODP_UNMAPPED, odp_unmapped)

/* Requester */
SRN_PACKET_EVENT(ACK_TIMEOUT, ack_timeout)
SRN_PACKET_EVENT(SEQUENCE_NAK, sequence_nak_received)
SRN_PACKET_EVENT(RESPONSE_MISSING, response_missing)
SRN_PACKET_EVENT(RESPONSE_STALE, response_stale)
SRN_PACKET_EVENT(RNR_NAK, rnr_nak_received)
SRN_ERROR(RETRY_EXCEEDED, retry_exceeded)
SRN_ERROR(RNR_RETRY_EXCEEDED, rnr_retry_exceeded)
SRN_ERROR(RESPONSE_INVALID, response_invalid)
SRN_ERROR(REMOTE_INVALID, remote_invalid_request)
SRN_ERROR(REMOTE_ACCESS, remote_access_error)
SRN_ERROR(REMOTE_OPERATION, remote_operation_error)

/* Responder */
SRN_PACKET_EVENT(OUT_OF_SEQUENCE, out_of_sequence)
SRN_PACKET_EVENT(DUPLICATE, duplicate_request)
SRN_PACKET_EVENT(NO_RECEIVE, no_receive_posted)
SRN_PACKET_EVENT(ODP_PENDING, odp_fault_pending)
SRN_PACKET_EVENT(HOLD_FULL, hold_queue_full)
SRN_ERROR(RECEIVE_TOO_SHORT, receive_too_short)
SRN_ERROR(OPCODE_SEQUENCE, opcode_out_of_order)
SRN_ERROR(PACKET_LENGTH, packet_length_invalid)
SRN_ERROR(QP_RIGHTS, qp_lacks_rights)
SRN_ERROR(TOO_MANY_READS, too_many_reads)
SRN_ERROR(ATOMIC_MISALIGNED, atomic_misaligned)
SRN_ERROR(SRQ_UNKNOWN, srq_unknown)

/* Transmitted packets */
SRN_PACKET_EVENT(PORT_DOWN, port_down)
SRN_PACKET_EVENT(GID_INVALID, source_gid_invalid)
SRN_PACKET_EVENT(NO_ROUTE, no_route)
SRN_PACKET_EVENT(LINK_MTU, link_mtu_exceeded)
SRN_PACKET_EVENT(TRANSMIT_DROPPED, transmit_dropped)

/* Received packets */
SRN_PACKET_EVENT(PACKET_MALFORMED, packet_malformed)
SRN_PACKET_EVENT(ICRC, icrc_mismatch)
SRN_PACKET_EVENT(OPCODE_UNKNOWN, opcode_unknown)
SRN_PACKET_EVENT(PKEY, pkey_mismatch)
SRN_PACKET_EVENT(QKEY, qkey_mismatch)
SRN_PACKET_EVENT(DC_KEY, dc_key_mismatch)
SRN_PACKET_EVENT(QP_UNKNOWN, qp_unknown)
SRN_PACKET_EVENT(QP_TYPE, qp_wrong_type)
SRN_PACKET_EVENT(QP_STATE, qp_wrong_state)
SRN_PACKET_EVENT(WRONG_PEER, wrong_peer)
SRN_PACKET_EVENT(WRONG_NETDEV, wrong_netdev)

/* Injection rules */
SRN_ERROR(INJECTED, fault_injected)
SRN_PACKET_EVENT(INJECTED_PACKET, packet_fault_injected)
SRN_ERROR(DEVICE_RESET, device_was_reset)

#undef SRN_ERROR
#undef SRN_PACKET_EVENT
