/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Dumps: the file format, which Documentation/dumps.md describes, and the table
 * in which a back end lists the segments of its dumps.
 *
 * The record of one object in a dump is called its context, as on a card. All
 * fields are little-endian. Within a format version, a field never moves or
 * changes its meaning.
 */
#ifndef SRN_DUMP_H
#define SRN_DUMP_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>

#define SRN_VERSION		"0.2.0"
#define SRN_DUMP_FORMAT		"format 1"

/* A device keeps the contexts of this many failed objects of each kind. */
#define SRN_FAILED_OBJECTS	1024

/**
 * enum srn_dump_flag - the dump that "ethtool -W" selects
 * @SRN_DUMP_LIVE: the capabilities and the live objects
 * @SRN_DUMP_CRASH: the snapshot that was taken at the device's last fatal error
 * @SRN_DUMP_DRIVER: the live dump, the event log and the failed objects
 */
enum srn_dump_flag {
	SRN_DUMP_LIVE,
	SRN_DUMP_CRASH,
	SRN_DUMP_DRIVER,
};

/**
 * enum srn_segment_id - the id in the header of a dump segment
 * @SRN_SEGMENT_LOG: the event log, as text
 * @SRN_SEGMENT_FAILED_QPS: a &struct srn_dump_qp for each failed QP
 * @SRN_SEGMENT_FAILED_SRQS: a &struct srn_dump_srq for each failed SRQ
 * @SRN_SEGMENT_FAILED_CQS: a &struct srn_dump_cq for each failed CQ
 * @SRN_SEGMENT_FAILED_MRS: a &struct srn_dump_mr for each failed key
 * @SRN_SEGMENT_ABOUT: text about the dump itself, and the device's profile; the
 *   core appends this segment to every dump
 * @SRN_SEGMENT_CAPS: the capabilities, as text
 * @SRN_SEGMENT_GROUPS: a &struct srn_dump_group for each multicast group
 * @SRN_SEGMENT_QPS: a &struct srn_dump_qp for each live QP
 * @SRN_SEGMENT_SRQS: a &struct srn_dump_srq for each live SRQ
 * @SRN_SEGMENT_CQS: a &struct srn_dump_cq for each live CQ
 * @SRN_SEGMENT_MRS: a &struct srn_dump_mr for each live key
 */
enum srn_segment_id {
	SRN_SEGMENT_LOG = 255,
	SRN_SEGMENT_FAILED_QPS,
	SRN_SEGMENT_FAILED_SRQS,
	SRN_SEGMENT_FAILED_CQS,
	SRN_SEGMENT_FAILED_MRS = 270,
	SRN_SEGMENT_ABOUT = 0x5300,
	SRN_SEGMENT_CAPS,
	SRN_SEGMENT_GROUPS,
	SRN_SEGMENT_QPS = 0x5310,
	SRN_SEGMENT_SRQS,
	SRN_SEGMENT_CQS,
	SRN_SEGMENT_MRS,
};

/**
 * enum srn_object_kind - the kinds of object that have a context in dumps
 * @SRN_OBJECT_QP: a QP
 * @SRN_OBJECT_SRQ: an SRQ
 * @SRN_OBJECT_CQ: a CQ
 * @SRN_OBJECT_MR: an MR or a memory window
 * @SRN_OBJECT_KINDS: the number of kinds
 */
enum srn_object_kind {
	SRN_OBJECT_QP,
	SRN_OBJECT_SRQ,
	SRN_OBJECT_CQ,
	SRN_OBJECT_MR,
	SRN_OBJECT_KINDS
};

/**
 * struct srn_dump_object - the start of every context
 * @size: the size of the whole context, in bytes
 * @failed: 1 if the object has failed, otherwise 0
 * @number: the number of the queue, or the value of the key
 * @time: when the context was recorded, in ns of CLOCK_MONOTONIC
 * @pid: the process that created the object, or 0 for a kernel consumer
 * @command: the name of that process
 * @reason: the counter name of the reason for the object's failure
 *
 * The size of a context is a multiple of 64 bytes, and so is the size of any
 * zero fill between contexts.
 */
struct srn_dump_object {
	__le16 size;
	__le16 failed;
	__le32 number;
	__le64 time;
	__le32 pid;
	char command[16];
	char reason[28];
};

/**
 * struct srn_dump_error - the last error of a QP
 * @side: what failed: 0 no particular request, 1 a send, 2 a receive, 3 a
 *   peer's request
 * @status: an &enum ib_wc_status
 * @reserved: zero
 * @index: the position of the work request in its queue
 * @psn: the PSN of the request
 * @length: the length of the request, in bytes
 * @address: the remote address in the request
 * @key: the remote key in the request
 * @operation: the name of the request's operation
 * @text: the message of the error information
 */
struct srn_dump_error {
	u8 side;
	u8 status;
	u8 reserved[2];
	__le32 index;
	__le32 psn;
	__le32 length;
	__le64 address;
	__le32 key;
	char operation[28];
	char text[136];
};

/* The types of the QPs for which &enum ib_qp_type has no value of 8 bits. */
#define SRN_DUMP_DCI		0xf0
#define SRN_DUMP_DCT		0xf1

/**
 * struct srn_dump_qp - the context of a QP
 * @object: the fields that all contexts have
 * @type: an &enum ib_qp_type, %SRN_DUMP_DCI or %SRN_DUMP_DCT
 * @state: an &enum ib_qp_state
 * @timeout: the ACK timeout attribute
 * @retry_count: the retries that are allowed after a timeout or a sequence
 *   error
 * @rnr_retry: the retries that are allowed after an RNR NAK
 * @min_rnr_timer: the timer value in the QP's RNR NAKs
 * @max_rd_atomic: the limit on RDMA READs and atomics as requester
 * @max_dest_rd_atomic: the limit on RDMA READs and atomics as responder
 * @peer_gid: the destination GID
 * @gid_index: the index of the source GID
 * @retries_used: the retries since the requester last made progress
 * @rnr_retries_used: the RNR retries since the requester last made progress
 * @reads_in_flight: the RDMA READs and atomics that await their response
 * @dest_qpn: the number of the peer's QP
 * @path_mtu: the path MTU, in bytes
 * @access: the QP's IB_ACCESS_* flags
 * @qkey: the Q_Key
 * @pd: the number of the PD, or 0 if the QP has none
 * @send_cq: the number of the send CQ, or 0 if the QP has none
 * @recv_cq: the number of the receive CQ, or 0 if the QP has none
 * @srq: the number of the SRQ, or 0 if the QP has none
 * @max_send_wr: the size of the send queue
 * @max_recv_wr: the size of the receive queue
 * @sends_taken: the sends that the requester has started since the last reset
 * @sends_completed: how many of those sends have completed
 * @recvs_taken: the receives that the responder has taken since the last reset
 * @sq_psn: the first PSN that is not yet assigned to a work request
 * @next_psn: the next PSN to transmit, which a retry moves back
 * @unacked_psn: the oldest PSN that is not yet acknowledged
 * @rq_psn: the PSN that the responder expects
 * @msn: the responder's message sequence number
 * @reserved: zero
 * @error: the last error, or zeros if there was none since the last reset
 */
struct srn_dump_qp {
	struct srn_dump_object object;
	u8 type;
	u8 state;
	u8 timeout;
	u8 retry_count;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	u8 peer_gid[16];
	u8 gid_index;
	u8 retries_used;
	u8 rnr_retries_used;
	u8 reads_in_flight;
	__le32 dest_qpn;
	__le32 path_mtu;
	__le32 access;
	__le32 qkey;
	__le32 pd;
	__le32 send_cq;
	__le32 recv_cq;
	__le32 srq;
	__le32 max_send_wr;
	__le32 max_recv_wr;
	__le32 sends_taken;
	__le32 sends_completed;
	__le32 recvs_taken;
	__le32 sq_psn;
	__le32 next_psn;
	__le32 unacked_psn;
	__le32 rq_psn;
	__le32 msn;
	u8 reserved[28];
	struct srn_dump_error error;
};

/**
 * struct srn_dump_srq - the context of an SRQ
 * @object: the fields that all contexts have
 * @pd: the number of the PD
 * @max_wr: the size of the SRQ
 * @max_sge: the most SGEs in a receive
 * @limit: the threshold of the limit event, or 0 if the event is not armed
 * @taken: the receives that QPs have taken from the SRQ
 * @reserved: zero
 */
struct srn_dump_srq {
	struct srn_dump_object object;
	__le32 pd;
	__le32 max_wr;
	__le32 max_sge;
	__le32 limit;
	__le64 taken;
	u8 reserved[104];
};

/**
 * struct srn_dump_cq - the context of a CQ
 * @object: the fields that all contexts have
 * @written: the CQEs written since the CQ was created
 * @entries: the size of the CQ
 * @arming: 0 not armed, 1 armed for solicited completions, 2 armed for any
 * @broken: 1 if the CQ is in the error state, otherwise 0
 * @reserved: zero
 */
struct srn_dump_cq {
	struct srn_dump_object object;
	__le64 written;
	__le32 entries;
	u8 arming;
	u8 broken;
	u8 reserved[50];
};

/**
 * struct srn_dump_mr - the context of an MR or a memory window
 * @object: the fields that all contexts have
 * @start: the iova of the first byte
 * @length: the number of bytes
 * @access: the IB_ACCESS_* flags
 * @kind: 0 user MR, 1 DMA MR, 2 fast-registration MR, 3 window of type 1, 4
 *   window of type 2, 5 indirect key
 * @valid: 0 if the key is unbound or invalidated, otherwise 1
 * @reserved0: zero
 * @refused_address: the address of the first access that the key refused
 * @refused_length: the length of that access
 * @refused_key: the key value that the access used
 * @refused_qpn: the local QP that made the access
 * @reserved1: zero
 *
 * The refused access is recorded only in the segment of failed MRs. A kernel
 * address is given as 0.
 */
struct srn_dump_mr {
	struct srn_dump_object object;
	__le64 start;
	__le64 length;
	__le32 access;
	u8 kind;
	u8 valid;
	u8 reserved0[2];
	__le64 refused_address;
	__le32 refused_length;
	__le32 refused_key;
	__le32 refused_qpn;
	u8 reserved1[20];
};

/**
 * struct srn_dump_group - the record of a multicast group
 * @gid: the multicast GID
 * @members: the number of attached QPs
 *
 * One __le32 for each member follows. It holds the QPN, with bit 30 set if the
 * QP blocks multicast loopback.
 */
struct srn_dump_group {
	u8 gid[16];
	__le32 members;
};

static_assert(sizeof(struct srn_dump_object) == 64);
static_assert(offsetof(struct srn_dump_qp, error) == 192);
static_assert(sizeof(struct srn_dump_qp) == 384);
static_assert(sizeof(struct srn_dump_srq) == 192);
static_assert(sizeof(struct srn_dump_cq) == 128);
static_assert(sizeof(struct srn_dump_mr) == 128);

/* A dump that is being written. Its members are private to the core. */
struct srn_dump;

/**
 * struct srn_dump_segment - a row in a back end's table of dump segments
 * @id: the id in the segment's header; see &enum srn_segment_id
 * @dumps: the dumps that include this row, as a mask of BIT(&enum
 *   srn_dump_flag)
 * @fill: supplies the segment's data. The core calls it in process context with
 *   the RTNL held, both to measure a dump and to write a dump.
 * @kind: the kind of object, for a segment of contexts
 * @size: the fixed size of the data in bytes, which is padded with zeros; or 0
 *   to size the segment to its content
 * @rows: a further table to include here. If @rows is set, only @dumps of the
 *   other members is used.
 *
 * A table ends with an empty row. The segments are written in the order of the
 * table, so the last rows are the first to be left out of a full dump.
 */
struct srn_dump_segment {
	u32 id;
	u32 dumps;
	void (*fill)(struct srn_dump *dump, const struct srn_dump_segment *segment);
	enum srn_object_kind kind;
	u32 size;
	const struct srn_dump_segment *rows;
};

/**
 * srn_dump_failed() - fill a segment with the contexts of failed objects
 * @dump: the dump that is being written
 * @segment: the row, which selects the kind of object
 *
 * The oldest context comes first. A segment of fixed size is divided into
 * %SRN_FAILED_OBJECTS equal entries: the unused entries come first, and each
 * context is padded to the size of an entry.
 *
 * Context: Process context, as the fill operation of a segment, with the RTNL
 * held.
 */
void srn_dump_failed(struct srn_dump *dump, const struct srn_dump_segment *segment);

/**
 * srn_dump_log() - fill a segment with the event log, as text
 * @dump: the dump that is being written
 * @segment: the row; unused
 *
 * Context: Process context, as the fill operation of a segment, with the RTNL
 * held. May sleep.
 */
void srn_dump_log(struct srn_dump *dump, const struct srn_dump_segment *segment);

/**
 * srn_dump_groups() - fill a segment with the multicast groups and their members
 * @dump: the dump that is being written
 * @segment: the row; unused
 *
 * Context: Process context, as the fill operation of a segment, with the RTNL
 * held.
 */
void srn_dump_groups(struct srn_dump *dump, const struct srn_dump_segment *segment);

/* Masks for the dumps member of struct srn_dump_segment. */
#define SRN_IN_ALL_DUMPS	GENMASK(SRN_DUMP_DRIVER, 0)
#define SRN_IN_HISTORY		(BIT(SRN_DUMP_CRASH) | BIT(SRN_DUMP_DRIVER))

/* The rows for the failed objects and the event log, each sized to its content. */
extern const struct srn_dump_segment srn_history_segments[];

/*
 * The rows for the capabilities and the live objects, each sized to its
 * content.
 */
extern const struct srn_dump_segment srn_present_segments[];

#endif
