/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Dumps: the file format, which Documentation/dumps.md describes, and the
 * table in which a back end says what its dumps hold. All is little-endian.
 * Within a format version, a field never moves or changes its meaning.
 */
#ifndef SRN_DUMP_H
#define SRN_DUMP_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/stddef.h>
#include <linux/types.h>

#define SRN_VERSION		"0.1.0"
#define SRN_DUMP_FORMAT		"format 1"
#define SRN_FAILED_OBJECTS	1024	/* that are kept of each kind */

/* What "ethtool -W" selects. */
enum srn_dump_flag {
	SRN_DUMP_LIVE,
	SRN_DUMP_CRASH,
	SRN_DUMP_DRIVER,
};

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

enum srn_object_kind {
	SRN_OBJECT_QP,
	SRN_OBJECT_SRQ,
	SRN_OBJECT_CQ,
	SRN_OBJECT_MR,
	SRN_OBJECT_KINDS
};

/* Contexts are multiples of 64 bytes, and so is any zero fill between them. */
struct srn_dump_object {
	__le16 size;
	__le16 failed;
	__le32 number;
	__le64 time;		/* of the context, in ns since boot */
	__le32 pid;		/* of its creator; 0 for the kernel */
	char command[16];
	char reason[28];	/* of its failure */
};

/* The last error of a QP. */
struct srn_dump_error {
	u8 side;		/* 0 none, 1 a send, 2 a receive, 3 a peer's request */
	u8 status;		/* enum ib_wc_status */
	u8 reserved[2];
	__le32 index;
	__le32 psn;
	__le32 length;
	__le64 address;		/* remote, as is the key */
	__le32 key;
	char operation[28];
	char text[136];
};

struct srn_dump_qp {
	struct srn_dump_object object;
	u8 type;		/* enum ib_qp_type */
	u8 state;		/* enum ib_qp_state */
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

struct srn_dump_srq {
	struct srn_dump_object object;
	__le32 pd;
	__le32 max_wr;
	__le32 max_sge;
	__le32 limit;
	__le64 taken;
	u8 reserved[104];
};

struct srn_dump_cq {
	struct srn_dump_object object;
	__le64 written;
	__le32 entries;
	u8 arming;		/* 0 none, 1 solicited, 2 any */
	u8 broken;
	u8 reserved[50];
};

/* Windows too. A kernel address is given as 0. */
struct srn_dump_mr {
	struct srn_dump_object object;
	__le64 start;
	__le64 length;
	__le32 access;
	u8 kind;		/* user, DMA, fast, window of type 1, of type 2 */
	u8 valid;
	u8 reserved0[2];
	__le64 refused_address;
	__le32 refused_length;
	__le32 refused_key;
	__le32 refused_qpn;
	u8 reserved1[20];
};

/* Then the members: a QP's number, with bit 30 if it blocks loopback. */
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

/* A dump that is being written. */
struct srn_dump;

/* A back end's table ends with an empty row. What does not fit is left out from the end. */
struct srn_dump_segment {
	u32 id;
	u32 dumps;		/* BIT(enum srn_dump_flag) of those that have it */
	/* Supplies the data. If @size is set, the rest of that is zero fill. */
	void (*fill)(struct srn_dump *dump, const struct srn_dump_segment *segment);
	enum srn_object_kind kind;
	u32 size;
	/* In place of all but @dumps: a further table. */
	const struct srn_dump_segment *rows;
};

/* With a size, unused entries come first, and each context is padded. */
void srn_dump_failed(struct srn_dump *dump, const struct srn_dump_segment *segment);
void srn_dump_log(struct srn_dump *dump, const struct srn_dump_segment *segment);
void srn_dump_groups(struct srn_dump *dump, const struct srn_dump_segment *segment);

#define SRN_IN_ALL_DUMPS	GENMASK(SRN_DUMP_DRIVER, 0)
#define SRN_IN_HISTORY		(BIT(SRN_DUMP_CRASH) | BIT(SRN_DUMP_DRIVER))

/* Failed objects and the log; capabilities and live objects. Sized to their content. */
extern const struct srn_dump_segment srn_history_segments[];
extern const struct srn_dump_segment srn_present_segments[];

#endif
