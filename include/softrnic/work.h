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
#define SRN_MAX_SCATTERED	64	/* the bytes of a message that a CQE can hold */
#define SRN_NO_VLAN		0xffff

/*
 * On a device that offers the null key, this local key is valid in every PD.
 * Reads through it give zeros, and writes through it are discarded.
 */
#define SRN_NULL_KEY		0x700

/*
 * The two ends of the dynamically connected (DC) service. An initiator names its
 * target in each work request, and a target takes requests from any initiator.
 */
#define SRN_QPT_DCI		IB_QPT_RESERVED3
#define SRN_QPT_DCT		IB_QPT_RESERVED4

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
 * @SRN_OP_NOP: no operation, except that the keys of any SGEs are checked
 * @SRN_OP_BIND_MW: bind a memory window, or configure an indirect key
 * @SRN_OP_LOCAL_INV: invalidate a local key
 * @SRN_OP_REG_MR: fast registration of an MR
 * @SRN_OP_CONFIGURE_KEY: what the core makes of a bind that names an indirect key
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
	SRN_OP_CONFIGURE_KEY,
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
 * struct srn_key_entry - one piece of an indirect key
 * @address: the address of the piece in the first round, as @key sees it
 * @length: the number of bytes
 * @key: an MR or another indirect key, which is looked up at each access
 * @stride: how far @address advances from round to round
 */
struct srn_key_entry {
	u64 address;
	u32 length;
	u32 key;
	u32 stride;
};

/**
 * enum srn_guard - how the integrity field of a block is computed
 * @SRN_GUARD_NONE: the blocks have no integrity field
 * @SRN_GUARD_T10_CRC: 8 bytes of T10-DIF, which start with a CRC
 * @SRN_GUARD_T10_CHECKSUM: 8 bytes of T10-DIF, which start with an IP checksum
 * @SRN_GUARD_CRC32: 4 bytes of CRC32
 */
enum srn_guard {
	SRN_GUARD_NONE,
	SRN_GUARD_T10_CRC,
	SRN_GUARD_T10_CHECKSUM,
	SRN_GUARD_CRC32,
};

/**
 * struct srn_signature_domain - the blocks of data in memory or on the wire
 * @ref_tag: the T10-DIF reference tag of the first block
 * @app_tag: the T10-DIF application tag
 * @block_size: the bytes of data in a block; not 0 unless @guard is
 * @guard: an &enum srn_guard
 * @seeded: the seed of the guard is all ones, and not 0
 * @remaps: the reference tag rises by one with each block
 * @app_escape: a block is not checked if its application tag is all ones
 * @app_ref_escape: a block is not checked if both its tags are all ones
 */
struct srn_signature_domain {
	u32 ref_tag;
	u16 app_tag;
	u16 block_size;
	u8 guard;
	bool seeded;
	bool remaps;
	bool app_escape;
	bool app_ref_escape;
};

/**
 * struct srn_signature - the integrity fields that a key adds, checks and strips
 * @memory: the blocks in the key's memory
 * @wire: the blocks in the packets
 * @check_mask: the bytes of an incoming field that are checked; bit 7 stands for
 *   the first byte
 * @copy_mask: the bytes of an outgoing field that are copied from the incoming
 *   field; 0 unless both domains have the same kind of block
 */
struct srn_signature {
	struct srn_signature_domain memory;
	struct srn_signature_domain wire;
	u8 check_mask;
	u8 copy_mask;
};

/**
 * enum srn_bind_flags - what a bind changes in an indirect key, and what it requires
 * @SRN_BIND_STATE: the key becomes valid, or invalid with @SRN_BIND_FREES
 * @SRN_BIND_FREES: see @SRN_BIND_STATE
 * @SRN_BIND_TAG: the low byte of the key's value changes
 * @SRN_BIND_START: the start changes
 * @SRN_BIND_LENGTH: the length changes
 * @SRN_BIND_LAYOUT: the SGEs of the work request become the key's entries
 * @SRN_BIND_SIGNATURE: the signature changes to that in the inline data
 * @SRN_BIND_NEEDS_FREE: the request fails if the key is valid
 * @SRN_BIND_NEEDS_VALID: the request fails unless the key is valid
 */
enum srn_bind_flags {
	SRN_BIND_STATE		= BIT(0),
	SRN_BIND_FREES		= BIT(1),
	SRN_BIND_TAG		= BIT(2),
	SRN_BIND_START		= BIT(3),
	SRN_BIND_LENGTH		= BIT(4),
	SRN_BIND_LAYOUT		= BIT(5),
	SRN_BIND_SIGNATURE	= BIT(6),
	SRN_BIND_NEEDS_FREE	= BIT(7),
	SRN_BIND_NEEDS_VALID	= BIT(8),
};

/**
 * struct srn_bind - the parameters for binding a memory window or an indirect key
 * @start: the address of the first byte, as the key's users see it
 * @region_address: the address of a window's first byte, as the MR sees it
 * @length: the number of bytes; 0 unbinds a window of type 1
 * @region_key: the key of a window's MR
 * @access: the IB_ACCESS_* flags that the key grants
 * @type: the type that a window must have, or 0 if the request suits no window
 * @flags: for an indirect key, a mask of &enum srn_bind_flags
 * @access_mask: for an indirect key, the flags of @access that change
 * @rounds: for an indirect key, how often its entries repeat
 *
 * A work request can name an indirect key only if it has a &struct srn_bind_data
 * as its inline data.
 */
struct srn_bind {
	u64 start;
	u64 region_address;
	u64 length;
	u32 region_key;
	u32 access;
	enum ib_mw_type type;
	u32 flags;
	u32 access_mask;
	u32 rounds;
};

/**
 * struct srn_bind_data - the part of a bind that only an indirect key needs
 * @signature: for %SRN_BIND_SIGNATURE
 * @strides: for each SGE, how far its address advances from round to round
 */
struct srn_bind_data {
	struct srn_signature signature;
	u16 strides[];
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
 * @remote.operand_mask: the bits that a masked compare-and-swap replaces, or the
 *   bits from which no carry leaves in a masked fetch-and-add
 * @remote.compare_mask: the bits that a masked compare-and-swap compares
 * @remote.key: the remote key
 * @remote.masked_size: 4 or 8 for a masked atomic, otherwise 0. The result of an
 *   atomic of 4 bytes is stored big-endian, and any other in host order.
 * @datagram: for a UD QP or a DC initiator
 * @datagram.address: the destination, unless %SRN_SEND_BY_AH_NUMBER is set
 * @datagram.dc_key: the access key of the DC target
 * @datagram.qpn: the number of the destination QP or DC target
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
			struct {
				u64 address;
				u64 operand;
				u64 compare;
				u64 operand_mask;
				u64 compare_mask;
				u32 key;
				u32 masked_size;
			} remote;
			struct {
				struct srn_address address;
				u64 dc_key;
				u32 qpn;
				u32 qkey;
				u32 ah_number;
			} datagram;
		};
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
 * struct srn_signature_error - the first bad block that a signature key has met
 * @expected: the integrity field that the block had, with its first byte on top
 * @actual: the field that was computed for the block
 * @offset: the position of the field's last byte among the blocks of its domain
 * @key: the value of the key
 * @bad_bytes: the checked bytes of the fields that differ; bit 7 is the first
 * @guard: the &enum srn_guard of the domain
 * @in_memory: the block is in the memory domain, and not in the wire domain
 */
struct srn_signature_error {
	u64 expected;
	u64 actual;
	u64 offset;
	u32 key;
	u8 bad_bytes;
	u8 guard;
	bool in_memory;
};

/**
 * struct srn_completion - a work completion, from which a back end builds a CQE
 * @cookie: the cookie of the work request
 * @timestamp: CLOCK_MONOTONIC in ns, if the CQ was created with timestamps
 * @signature_error: if set, the CQE reports this error, and completes no work request
 * @data: on success, if set, the @length bytes of the message, which were not written
 *   to the buffers and belong in the CQE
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
	const struct srn_signature_error *signature_error;
	const void *data;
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
