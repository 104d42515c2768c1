/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Work requests and completions, in the form that all back ends share. Nothing
 * here needs a running kernel, so the code that fills these structures in is
 * also built and tested in user space.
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

/*
 * On a device that offers the null key, this local key is valid in every PD.
 * Reads through it give zeros, and writes through it are discarded.
 */
#define SRN_NULL_KEY		0x700

/**
 * enum srn_opcode - the operation of a send work request
 * @SRN_OP_SEND: SEND
 * @SRN_OP_SEND_IMM: SEND with immediate data
 * @SRN_OP_SEND_INV: SEND with invalidate
 * @SRN_OP_WRITE: RDMA WRITE
 * @SRN_OP_WRITE_IMM: RDMA WRITE with immediate data
 * @SRN_OP_READ: RDMA READ
 * @SRN_OP_COMPARE_SWAP: atomic compare-and-swap
 * @SRN_OP_FETCH_ADD: atomic fetch-and-add
 * @SRN_OP_NOP: no operation
 * @SRN_OP_BIND_MW: bind a memory window
 * @SRN_OP_LOCAL_INV: invalidate a local key
 * @SRN_OP_REG_MR: fast registration of an MR
 * @SRN_OP_MALFORMED: the back end could not parse the WQE, and has filled in
 *   the error information
 *
 * The core relies on the order. The opcodes from @SRN_OP_WRITE to
 * @SRN_OP_FETCH_ADD access remote memory, and those from @SRN_OP_NOP on send no
 * packet.
 */
enum srn_opcode {
	SRN_OP_SEND,
	SRN_OP_SEND_IMM,
	SRN_OP_SEND_INV,
	SRN_OP_WRITE,
	SRN_OP_WRITE_IMM,
	SRN_OP_READ,
	SRN_OP_COMPARE_SWAP,
	SRN_OP_FETCH_ADD,
	SRN_OP_NOP,
	SRN_OP_BIND_MW,
	SRN_OP_LOCAL_INV,
	SRN_OP_REG_MR,
	SRN_OP_MALFORMED,
};

/**
 * enum srn_send_flags - the flags of a send work request
 * @SRN_SEND_SIGNALED: write a completion on success too
 * @SRN_SEND_SOLICITED: set the solicited event bit in the last packet
 * @SRN_SEND_FENCE: wait for all earlier RDMA READs and atomics
 * @SRN_SEND_BY_AH_NUMBER: the datagram gives the number of an AH in place of an
 *   address
 */
enum srn_send_flags {
	SRN_SEND_SIGNALED	= BIT(0),
	SRN_SEND_SOLICITED	= BIT(1),
	SRN_SEND_FENCE		= BIT(2),
	SRN_SEND_BY_AH_NUMBER	= BIT(3),
};

/**
 * enum srn_network_type - the network headers that precede the BTH
 * @SRN_NETWORK_ROCE_V1: a GRH (RoCEv1)
 * @SRN_NETWORK_IPV6: IPv6 and UDP (RoCEv2)
 * @SRN_NETWORK_IPV4: IPv4 and UDP (RoCEv2)
 */
enum srn_network_type {
	SRN_NETWORK_ROCE_V1,
	SRN_NETWORK_IPV6,
	SRN_NETWORK_IPV4,
};

/**
 * struct srn_sge - a scatter/gather element
 * @address: the address of the first byte as @key sees it, or an offset into
 *   the inline data
 * @length: the number of bytes
 * @key: the memory key
 */
struct srn_sge {
	u64 address;
	u32 length;
	u32 key;
};

/**
 * struct srn_address - an address vector
 * @dgid: the destination GID
 * @flow_label: the flow label
 * @udp_source_port: the UDP source port; if a work request has 0 here, the core
 *   chooses the port
 * @dmac: the destination MAC address
 * @gid_index: the index of the source GID, which also decides the network type
 * @hop_limit: the hop limit, or the TTL for IPv4
 * @traffic_class: the traffic class, or the TOS for IPv4
 * @service_level: the service level, whose low three bits are the packets' priority
 */
struct srn_address {
	union ib_gid dgid;
	u32 flow_label;
	u16 udp_source_port;
	u8 dmac[ETH_ALEN];
	u8 gid_index;
	u8 hop_limit;
	u8 traffic_class;
	u8 service_level;
};

/**
 * struct srn_bind - the parameters for binding a memory window
 * @start: the address of the window's first byte, as peers see it
 * @region_address: the address of the same byte, as the MR sees it
 * @length: the number of bytes; 0 unbinds a window of type 1
 * @region_key: the key of the MR
 * @access: the IB_ACCESS_REMOTE_* flags that the window grants
 * @type: the type that the window must have
 */
struct srn_bind {
	u64 start;
	u64 region_address;
	u64 length;
	u32 region_key;
	u32 access;
	enum ib_mw_type type;
};

/**
 * struct srn_send - a send work request, without its SGEs and inline data
 * @cookie: private to the queue format; the completion returns it
 * @inline_mask: bit n is set if the address of SGE n is an offset into the
 *   inline data
 * @index: the position of the work request in its queue, for the log
 * @ring_bytes: the bytes that the WQE takes in an application's ring
 * @inline_length: the total bytes of inline data
 * @num_sge: the number of SGEs
 * @opcode: an &enum srn_opcode
 * @flags: a mask of &enum srn_send_flags
 * @immediate: the immediate data
 * @key: the key to invalidate, or the new key of the window or MR that is being
 *   bound or registered
 * @srqn: for XRC, the number of the remote SRQ
 * @remote: for RDMA WRITE, RDMA READ and atomics
 * @remote.address: the remote address
 * @remote.operand: the value that an atomic swaps in or adds
 * @remote.compare: the value that a compare-and-swap compares with
 * @remote.key: the remote key
 * @datagram: for a UD QP
 * @datagram.address: the destination, unless %SRN_SEND_BY_AH_NUMBER is set
 * @datagram.qpn: the number of the destination QP
 * @datagram.qkey: the Q_Key
 * @datagram.ah_number: the number of the AH, if %SRN_SEND_BY_AH_NUMBER is set
 * @bind: for %SRN_OP_BIND_MW
 * @fast_reg: for %SRN_OP_REG_MR
 * @fast_reg.start: the iova of the MR's first byte
 * @fast_reg.length: the length of the MR, in bytes
 * @fast_reg.page_size: the bytes that each entry of the MR's page list covers
 * @fast_reg.access: the MR's IB_ACCESS_* flags
 */
struct srn_send {
	u64 cookie;
	u64 inline_mask;
	u32 index;
	u16 ring_bytes;
	u16 inline_length;
	u8 num_sge;
	u8 opcode;
	u8 flags;
	__be32 immediate;
	u32 key;
	u32 srqn;
	union {
		struct {
			u64 address;
			u64 operand;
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

/**
 * struct srn_parsed_wqe - room for the largest send WQE, after parsing
 * @send: the work request
 * @sges: the SG list
 * @inline_data: the bytes that the inline SGEs refer to
 * @wqe: scratch space for the back end's private copy of the raw WQE
 *
 * The core copies only the parts that are in use, and never reads @wqe.
 */
struct srn_parsed_wqe {
	struct srn_send send;
	struct srn_sge sges[SRN_MAX_SEND_SGE];
	u8 inline_data[SRN_MAX_INLINE];
	u64 wqe[SRN_MAX_WQE / sizeof(u64)];
};

/**
 * struct srn_recv - a receive work request
 * @cookie: private to the queue format; the completion returns it
 * @index: the position of the work request in its queue, for the log
 * @num_sge: the number of SGEs
 * @sges: the SG list; the core provides room for as many SGEs as the QP or the
 *   SRQ allows
 */
struct srn_recv {
	u64 cookie;
	u32 index;
	u32 num_sge;
	struct srn_sge *sges;
};

/**
 * struct srn_completion - a work completion, from which a back end builds a CQE
 * @cookie: the cookie of the work request
 * @timestamp: CLOCK_MONOTONIC in ns, if the CQ was created with timestamps
 * @status: the completion status
 * @qpn: the number of the local QP
 * @length: the length of the message, in bytes
 * @acked_psn: the QP's newest acknowledged PSN; the sends that end at or before
 *   this PSN have succeeded
 * @opcode: an &enum srn_opcode; for a receive, the opcode that the peer posted
 * @receive: the work request is a receive
 * @solicited: the message had the solicited event bit set
 * @datagram: 40 bytes of network headers precede the data in the receive buffer
 * @immediate: the immediate data, if @opcode has any
 * @invalidated_key: the key that an %SRN_OP_SEND_INV has invalidated
 * @source_qpn: the number of the QP that sent the message
 * @vlan_id: the VLAN of a datagram, or %SRN_NO_VLAN
 * @network_type: the &enum srn_network_type of a datagram
 *
 * The members from @solicited on are valid only for a successful receive.
 */
struct srn_completion {
	u64 cookie;
	u64 timestamp;
	enum ib_wc_status status;
	u32 qpn;
	u32 length;
	u32 acked_psn;
	u8 opcode;
	bool receive;
	bool solicited;
	bool datagram;
	__be32 immediate;
	u32 invalidated_key;
	u32 source_qpn;
	u16 vlan_id;
	u8 network_type;
};

#endif
