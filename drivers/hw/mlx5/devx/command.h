/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The firmware's commands. A mailbox is a string of big-endian bit fields. The
 * structures here hold those that the back end uses, each in a u64 and under the
 * name that the vendor's headers give it.
 */
#ifndef SRN_MLX5_DEVX_COMMAND_H
#define SRN_MLX5_DEVX_COMMAND_H

#include "../umr.h"

#define MLX5_MIN_MAILBOX	16
#define MLX5_MAX_REPLY		272	/* the bytes that may be other than zero */
#define MLX5_LOG_MAX_ENTRIES	16	/* of an indirect key; an ioctl carries only 4078 */

enum mlx5_command_opcode {
	MLX5_QUERY_HCA_CAP	= 0x100,
	MLX5_CREATE_MKEY	= 0x200,
	MLX5_CREATE_CQ		= 0x400,
	MLX5_QUERY_CQ		= 0x402,
	MLX5_CREATE_QP		= 0x500,
	MLX5_RST2INIT_QP	= 0x502,
	MLX5_INIT2RTR_QP,
	MLX5_RTR2RTS_QP,
	MLX5_RTS2RTS_QP,
	MLX5_SQERR2RTS_QP,
	MLX5_2ERR_QP,
	MLX5_2RST_QP		= 0x50a,
	MLX5_QUERY_QP,
	MLX5_SQD2RTS_QP,
	MLX5_INIT2INIT_QP	= 0x50e,
	MLX5_CREATE_PSV		= 0x600,
	MLX5_CREATE_DCT		= 0x710,
	MLX5_QUERY_DCT		= 0x713,
	MLX5_QUERY_ROCE_ADDRESS	= 0x760,
	MLX5_QUERY_LAG		= 0x842,
	MLX5_CREATE_RMP		= 0x90c,
	MLX5_MODIFY_RMP,
	MLX5_QUERY_RMP		= 0x90f,
	MLX5_CREATE_GENERAL_OBJECT = 0xa00,
};

enum mlx5_status {
	MLX5_STATUS_OK,
	MLX5_STATUS_BAD_OPCODE		= 0x02,
	MLX5_STATUS_BAD_PARAMETER,
	MLX5_STATUS_BAD_RESOURCE	= 0x05,
	MLX5_STATUS_LIMIT		= 0x08,
	MLX5_STATUS_BAD_QP_STATE	= 0x10,
	MLX5_STATUS_INPUT_LENGTH	= 0x50,
	MLX5_STATUS_OUTPUT_LENGTH,
};

/* The ioctl method that carries a command. */
enum mlx5_command_class { MLX5_GENERAL, MLX5_CREATES, MLX5_MODIFIES, MLX5_QUERIES };

enum mlx5_object_kind {
	MLX5_NO_OBJECT,
	MLX5_CQ,
	MLX5_RMP,
	MLX5_QP,
	MLX5_DCT,
	MLX5_MKEY,
	MLX5_PSV,
	MLX5_RESERVED_QPN,
};

struct mlx5_cqc {
	u64 cqe_sz, cc, oi, log_cq_size, uar_page, c_eqn, cq_period, cq_max_count;
	u64 dbr_umem_id, dbr_addr, cq_umem_id, cq_umem_offset;
	u64 producer_counter;
};

struct mlx5_rmpc {
	u64 state, wq_type, lwm, pd, log_wq_stride, log_wq_sz;
	u64 dbr_umem_id, dbr_addr, wq_umem_id, wq_umem_offset;
	u64 modifies_lwm;
};

enum mlx5_service { MLX5_RC, MLX5_UC, MLX5_UD, MLX5_XRC, MLX5_DCI = 5 };
enum mlx5_rq_type { MLX5_OWN_RQ, MLX5_SHARED_RQ, MLX5_NO_RQ = 3 };

/* The context of a DC target is a part of that of a QP, but at other places. */
struct mlx5_qpc {
	u64 state, st, pd, uar_page, user_index, cqn_snd, cqn_rcv, srqn_rmpn_xrqn;
	u64 rq_type, log_rq_size, log_rq_stride, no_sq, log_sq_size, cs_req, cs_res;
	u64 dbr_umem_id, dbr_addr, wq_umem_id, wq_umem_offset;

	u64 opt_param_mask, opt_param_mask_95_32;
	u64 rre, rwe, rae, atomic_mode, q_key, drain_sigerr;
	u64 mtu, log_msg_max, remote_qpn, log_rra_max, min_rnr_nak, next_rcv_psn;
	u64 log_sra_max, retry_count, rnr_retry, next_send_psn, ack_timeout;

	u64 vhca_port_num, src_addr_index, hop_limit, tclass, dscp, flow_label, eth_prio;
	u64 udp_sport, rgid_rip_high, rgid_rip_low, rmac;

	u64 hw_sq_wqebb_counter, hw_rq_counter;
	u64 dc_access_key, dc_access_key_violation_count;
};

enum mlx5_access_mode { MLX5_KLM = 2, MLX5_KSM };

struct mlx5_mkc {
	u64 free, umr_en, a, rw, rr, lw, access_mode, mkey_7_0, bsf_en, en_rinval, pd;
	u64 start_addr, len, translations_octword_size, log_entity_size;
	u64 translations_octword_actual_size;
	struct mlx5_key_list list;	/* points into the mailbox */
};

struct mlx5_command {
	const char *name;	/* NULL for an unknown opcode */
	u16 opcode;
	enum mlx5_object_kind kind;
	u32 number;		/* of the object that is modified or queried */
	enum mlx5_status status;
	union {
		u64 op_mod;
		u64 roce_address_index;
		struct {
			u64 num_psv, pd;
		} psv;
		u64 obj_type;
		struct mlx5_cqc cqc;
		struct mlx5_rmpc rmpc;
		struct mlx5_qpc qpc;
		struct mlx5_mkc mkc;
	};
};

u64 srn_mlx5_get_bits(const void *mailbox, u32 bit, u32 width);
/* The field must be zero so far. */
void srn_mlx5_put_bits(void *mailbox, u32 bit, u32 width, u64 value);

/*
 * Parses and validates a private, 8-byte aligned copy of a mailbox that has at least
 * MLX5_MIN_MAILBOX bytes. Returns 0, or -EINVAL with @errinfo. After an error,
 * @command has the firmware's status, or 0 if the command came by the wrong method.
 */
int srn_mlx5_parse_command(struct mlx5_command *command, enum mlx5_command_class class,
			   const void *mailbox, u32 size, u32 reply_size,
			   struct srn_error_info *errinfo);
/* Writes the context in the query @command to a zeroed @reply of MLX5_MAX_REPLY bytes. */
void srn_mlx5_build_reply(const struct mlx5_command *command, void *reply);

#endif
