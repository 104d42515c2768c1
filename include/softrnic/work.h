/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Work requests and completions in the form that all back ends share. Nothing
 * here needs a running kernel, so the code that fills these in is also built
 * and tested in user space.
 */
#ifndef SRN_WORK_H
#define SRN_WORK_H

#include <linux/bits.h>
#include <linux/if_ether.h>
#include <linux/types.h>
#include <rdma/ib_verbs.h>

#define SRN_MAX_SEND_SGE	64
#define SRN_MAX_RECV_SGE	32
#define SRN_MAX_INLINE		1024
#define SRN_MAX_WQE		1024
#define SRN_NO_VLAN		0xffff

/* Where offered, a local key of every PD: reads give zeros, writes vanish. */
#define SRN_NULL_KEY		0x700

enum srn_opcode {
	SRN_OP_SEND,
	SRN_OP_SEND_IMM,
	SRN_OP_SEND_INV,
	SRN_OP_WRITE,
	SRN_OP_WRITE_IMM,
	SRN_OP_READ,
	SRN_OP_COMPARE_SWAP,
	SRN_OP_FETCH_ADD,
	/* These send no packet. */
	SRN_OP_NOP,
	SRN_OP_BIND_MW,
	SRN_OP_LOCAL_INV,
	SRN_OP_REG_MR,
	/* The back end could not read the WQE, and its cause says why. */
	SRN_OP_MALFORMED,
};

enum srn_send_flags {
	SRN_SEND_SIGNALED	= BIT(0),
	SRN_SEND_SOLICITED	= BIT(1),
	SRN_SEND_FENCE		= BIT(2),
	SRN_SEND_BY_AH_NUMBER	= BIT(3),	/* a datagram names its AH */
};

enum srn_network_type {
	SRN_NETWORK_ROCE_V1,	/* RoCEv1 */
	SRN_NETWORK_IPV6,
	SRN_NETWORK_IPV4,
};

struct srn_sge {
	u64 address;
	u32 length;
	u32 key;
};

/* Where packets go. The source and the framing follow from @gid_index. */
struct srn_address {
	union ib_gid dgid;
	u32 flow_label;
	u16 udp_source_port;	/* 0 in a request leaves it to the core */
	u8 dmac[ETH_ALEN];
	u8 gid_index;
	u8 hop_limit;
	u8 traffic_class;
};

struct srn_bind {
	u64 start;		/* the window's first address, as peers see it */
	u64 region_address;	/* the same byte, as the region sees it */
	u64 length;		/* 0 unbinds a window of type 1 */
	u32 region_key;
	u32 access;		/* IB_ACCESS_* */
	enum ib_mw_type type;
};

struct srn_send {
	u64 cookie;		/* the queue's own; returned in the completion */
	u64 inline_mask;	/* segments whose address is an inline offset */
	u32 index;		/* the request's place in its queue, for the log */
	u16 ring_bytes;		/* that its WQE takes in a program's ring */
	u16 inline_length;
	u8 num_sge;
	u8 opcode;		/* enum srn_opcode */
	u8 flags;		/* enum srn_send_flags */
	__be32 immediate;
	u32 key;		/* to invalidate, or to give a window or region */
	u32 srqn;		/* XRC */
	union {
		struct {
			u64 address;
			u64 operand;	/* to swap in or to add */
			u64 compare;
			u32 key;
		} remote;
		struct {
			struct srn_address address;
			u32 qpn;
			u32 qkey;
			u32 ah_number;
		} datagram;
		struct srn_bind bind;
		struct {
			u64 start;
			u64 length;
			u32 page_size;
			u32 access;
		} fast_reg;
	};
};

/* Room for the largest request. The core keeps only the part in use. */
struct srn_parsed_wqe {
	struct srn_send send;
	struct srn_sge sges[SRN_MAX_SEND_SGE];
	u8 inline_data[SRN_MAX_INLINE];
	u64 wqe[SRN_MAX_WQE / sizeof(u64)];	/* for the back end's private copy */
};

struct srn_recv {
	u64 cookie;
	u32 index;
	u32 num_sge;
	struct srn_sge *sges;	/* room for the queue's max_recv_sge */
};

struct srn_completion {
	u64 cookie;
	u64 timestamp;		/* CLOCK_MONOTONIC in ns, if the CQ asked */
	enum ib_wc_status status;
	u32 qpn;
	u32 length;
	u32 acked_psn;		/* sends that end with it or before succeeded */
	u8 opcode;		/* of a receive: what the peer posted */
	bool receive;
	/* The rest describes a successful receive. */
	bool solicited;
	bool datagram;		/* 40 bytes of network header precede the data */
	__be32 immediate;
	u32 invalidated_key;
	u32 source_qpn;
	u16 vlan_id;
	u8 network_type;		/* enum srn_network_type */
};

#endif
