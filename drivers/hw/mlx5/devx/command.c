// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "command.h"

#define MLX5_RESERVED_QPN_TYPE	0x2c
#define MLX5_MKEY_LIST		272	/* the offset of the entries of CREATE_MKEY */

struct mlx5_field {
	const char *name;
	u16 bit;		/* from the start of the mailbox */
	u8 width;
	u16 member;		/* the offset in struct mlx5_command, or 0 to keep nothing */
	u32 min;
	u64 max;
};

#define RANGE(context, name, bit, width, min, max) \
	{ #name, bit, width, offsetof(struct mlx5_command, context.name), min, max }
#define FIELD(context, name, bit, width) RANGE(context, name, bit, width, 0, ~0ULL)
#define SINGLE(name, bit, width, min, max) \
	{ #name, bit, width, offsetof(struct mlx5_command, name), min, max }
/* A field that asks for something that is not offered. Fields that are not listed are ignored. */
#define ZERO(name, bit, width) { name, bit, width }

/* Where the contexts start, in requests and in replies alike. */
#define CQC	0x80
#define RMPC	0x100
#define WQ	(RMPC + 0x180)
#define QPC	0xc0
#define PATH	(QPC + 0xc0)
#define DCTC	0x80
#define MKC	0x80

static const struct mlx5_field cap_fields[] = { SINGLE(op_mod, 0x30, 16, 0, 0xffff), {} };
static const struct mlx5_field gid_fields[] = { SINGLE(roce_address_index, 0x40, 16, 0, 255), {} };

static const struct mlx5_field general_object_fields[] = {
	SINGLE(obj_type, 0x30, 16, MLX5_RESERVED_QPN_TYPE, MLX5_RESERVED_QPN_TYPE),
	ZERO("log_obj_range", 0x63, 5),
	{}
};

static const struct mlx5_field psv_fields[] = {
	RANGE(psv, num_psv, 0x40, 4, 1, 4),
	FIELD(psv, pd, 0x48, 24),
	{}
};

static const struct mlx5_field cq_fields[] = {
	ZERO("as_notify", CQC + 0x4, 1),
	RANGE(cqc, cqe_sz, CQC + 0x8, 3, 0, 2),
	FIELD(cqc, cc, CQC + 0xb, 1),
	FIELD(cqc, oi, CQC + 0xe, 1),
	ZERO("cqe_comp_layout", CQC + 0x19, 7),
	FIELD(cqc, dbr_umem_id, CQC + 0x20, 32),
	RANGE(cqc, log_cq_size, CQC + 0x63, 5, 0, 24),
	FIELD(cqc, uar_page, CQC + 0x68, 24),
	FIELD(cqc, cq_period, CQC + 0x84, 12),
	FIELD(cqc, cq_max_count, CQC + 0x90, 16),
	FIELD(cqc, c_eqn, CQC + 0xa0, 32),
	FIELD(cqc, producer_counter, CQC + 0x168, 24),
	FIELD(cqc, dbr_addr, CQC + 0x1c0, 64),
	FIELD(cqc, cq_umem_offset, 0x280, 64),
	FIELD(cqc, cq_umem_id, 0x2c0, 32),
	{}
};

static const struct mlx5_field rmp_fields[] = {
	RANGE(rmpc, state, RMPC + 0x8, 4, 1, 1),
	ZERO("basic_cyclic_rcv_wqe", RMPC + 0x20, 1),
	RANGE(rmpc, wq_type, WQ, 4, 0, 1),
	ZERO("wq_signature", WQ + 0x4, 1),
	FIELD(rmpc, lwm, WQ + 0x30, 16),
	FIELD(rmpc, pd, WQ + 0x48, 24),
	FIELD(rmpc, dbr_addr, WQ + 0x80, 64),
	RANGE(rmpc, log_wq_stride, WQ + 0x10c, 4, 5, 9),
	RANGE(rmpc, log_wq_sz, WQ + 0x11b, 5, 0, 15),
	FIELD(rmpc, dbr_umem_id, WQ + 0x140, 32),
	FIELD(rmpc, wq_umem_id, WQ + 0x160, 32),
	FIELD(rmpc, wq_umem_offset, WQ + 0x180, 64),
	{}
};

static const struct mlx5_field rmp_change_fields[] = {
	FIELD(rmpc, modifies_lwm, 0xbf, 1),
	RANGE(rmpc, state, RMPC + 0x8, 4, 1, 1),
	FIELD(rmpc, lwm, WQ + 0x30, 16),
	{}
};

static const struct mlx5_field qp_fields[] = {
	RANGE(qpc, st, QPC + 0x8, 8, MLX5_RC, MLX5_DCI),
	ZERO("offload_type", QPC + 0x18, 4),
	ZERO("wq_signature", QPC + 0x20, 1),
	FIELD(qpc, pd, QPC + 0x28, 24),
	FIELD(qpc, log_rq_size, QPC + 0x49, 4),
	RANGE(qpc, log_rq_stride, QPC + 0x4d, 3, 0, 5),
	FIELD(qpc, no_sq, QPC + 0x50, 1),
	FIELD(qpc, log_sq_size, QPC + 0x51, 4),
	FIELD(qpc, uar_page, QPC + 0x68, 24),
	ZERO("send_dbr_mode", QPC + 0x80, 2),
	FIELD(qpc, user_index, QPC + 0x88, 24),
	ZERO("log_num_dci_stream_channels", QPC + 0x3e4, 4),
	FIELD(qpc, cqn_snd, QPC + 0x3e8, 24),
	ZERO("cd_slave_receive, cd_slave_send or cd_master", QPC + 0x49d, 3),
	FIELD(qpc, cqn_rcv, QPC + 0x4e8, 24),
	FIELD(qpc, dbr_addr, QPC + 0x500, 64),
	RANGE(qpc, rq_type, QPC + 0x565, 3, MLX5_OWN_RQ, MLX5_NO_RQ),
	FIELD(qpc, srqn_rmpn_xrqn, QPC + 0x568, 24),
	FIELD(qpc, cs_req, QPC + 0x630, 8),
	FIELD(qpc, cs_res, QPC + 0x638, 8),
	FIELD(qpc, dbr_umem_id, QPC + 0x720, 32),
	FIELD(qpc, wq_umem_offset, 0x800, 64),
	FIELD(qpc, wq_umem_id, 0x840, 32),
	{}
};

/* A transition takes those of these fields that it needs, and those that its mask names. */
static const struct mlx5_field qp_state_fields[] = {
	FIELD(qpc, opt_param_mask, 0x80, 32),
	FIELD(qpc, state, QPC, 4),
	FIELD(qpc, drain_sigerr, QPC + 0x25, 1),
	RANGE(qpc, mtu, QPC + 0x40, 3, 0, 5),
	RANGE(qpc, log_msg_max, QPC + 0x43, 5, 0, 30),
	FIELD(qpc, remote_qpn, QPC + 0xa8, 24),
	FIELD(qpc, log_sra_max, QPC + 0x388, 3),
	FIELD(qpc, retry_count, QPC + 0x38d, 3),
	FIELD(qpc, rnr_retry, QPC + 0x390, 3),
	FIELD(qpc, next_send_psn, QPC + 0x3c8, 24),
	FIELD(qpc, log_rra_max, QPC + 0x488, 3),
	FIELD(qpc, atomic_mode, QPC + 0x48c, 4),
	FIELD(qpc, rre, QPC + 0x490, 1),
	FIELD(qpc, rwe, QPC + 0x491, 1),
	FIELD(qpc, rae, QPC + 0x492, 1),
	FIELD(qpc, min_rnr_nak, QPC + 0x4a3, 5),
	FIELD(qpc, next_rcv_psn, QPC + 0x4a8, 24),
	/* A Q_Key with its top bit set is for privileged programs. */
	RANGE(qpc, q_key, QPC + 0x540, 32, 0, 0x7fffffff),
	FIELD(qpc, hw_sq_wqebb_counter, QPC + 0x5a0, 16),
	FIELD(qpc, hw_rq_counter, QPC + 0x5c0, 32),
	FIELD(qpc, opt_param_mask_95_32, 0x840, 64),

	ZERO("pkey_index", PATH + 0x10, 16),
	FIELD(qpc, ack_timeout, PATH + 0x40, 5),
	FIELD(qpc, src_addr_index, PATH + 0x48, 8),
	FIELD(qpc, hop_limit, PATH + 0x58, 8),
	FIELD(qpc, tclass, PATH + 0x64, 8),
	FIELD(qpc, flow_label, PATH + 0x6c, 20),
	FIELD(qpc, rgid_rip_high, PATH + 0x80, 64),
	FIELD(qpc, rgid_rip_low, PATH + 0xc0, 64),
	FIELD(qpc, dscp, PATH + 0x10a, 6),
	FIELD(qpc, udp_sport, PATH + 0x110, 16),
	FIELD(qpc, eth_prio, PATH + 0x121, 3),
	RANGE(qpc, vhca_port_num, PATH + 0x128, 8, 0, 1),
	FIELD(qpc, rmac, PATH + 0x130, 48),
	{}
};

#define DCT_FIELD(name, member, bit, width) \
	{ name, DCTC + (bit), width, offsetof(struct mlx5_command, qpc.member), 0, ~0ULL }

static const struct mlx5_field dct_fields[] = {
	FIELD(qpc, state, DCTC + 0x4, 4),
	ZERO("offload_type", DCTC + 0x18, 4),
	FIELD(qpc, user_index, DCTC + 0x28, 24),
	DCT_FIELD("cqn", cqn_rcv, 0x48, 24),
	FIELD(qpc, atomic_mode, DCTC + 0x68, 4),
	FIELD(qpc, rre, DCTC + 0x6c, 1),
	FIELD(qpc, rwe, DCTC + 0x6d, 1),
	FIELD(qpc, rae, DCTC + 0x6e, 1),
	FIELD(qpc, cs_res, DCTC + 0x88, 8),
	FIELD(qpc, min_rnr_nak, DCTC + 0x93, 5),
	DCT_FIELD("srqn_xrqn", srqn_rmpn_xrqn, 0xa8, 24),
	FIELD(qpc, pd, DCTC + 0xc8, 24),
	FIELD(qpc, tclass, DCTC + 0xe0, 8),
	FIELD(qpc, flow_label, DCTC + 0xec, 20),
	FIELD(qpc, dc_access_key, DCTC + 0x100, 64),
	RANGE(qpc, mtu, DCTC + 0x145, 3, 1, 5),
	DCT_FIELD("port", vhca_port_num, 0x148, 8),
	ZERO("pkey_index", DCTC + 0x150, 16),
	DCT_FIELD("my_addr_index", src_addr_index, 0x168, 8),
	FIELD(qpc, hop_limit, DCTC + 0x178, 8),
	FIELD(qpc, dc_access_key_violation_count, DCTC + 0x180, 32),
	FIELD(qpc, eth_prio, DCTC + 0x1b5, 3),
	FIELD(qpc, dscp, DCTC + 0x1ba, 6),
	{}
};

/* The other access modes would take physical addresses or a umem. */
static const struct mlx5_field mkey_fields[] = {
	ZERO("input_mkey_index", 0x48, 24),
	FIELD(mkc, free, MKC + 0x1, 1),
	ZERO("access_mode_4_2", MKC + 0x3, 3),
	FIELD(mkc, umr_en, MKC + 0x10, 1),
	FIELD(mkc, a, MKC + 0x11, 1),
	FIELD(mkc, rw, MKC + 0x12, 1),
	FIELD(mkc, rr, MKC + 0x13, 1),
	FIELD(mkc, lw, MKC + 0x14, 1),
	RANGE(mkc, access_mode, MKC + 0x16, 2, MLX5_KLM, MLX5_KSM),
	FIELD(mkc, mkey_7_0, MKC + 0x38, 8),
	ZERO("length64", MKC + 0x60, 1),
	FIELD(mkc, bsf_en, MKC + 0x61, 1),
	FIELD(mkc, en_rinval, MKC + 0x67, 1),
	FIELD(mkc, pd, MKC + 0x68, 24),
	FIELD(mkc, start_addr, MKC + 0x80, 64),
	FIELD(mkc, len, MKC + 0xc0, 64),
	RANGE(mkc, translations_octword_size, MKC + 0x1a0, 32, 0, BIT(MLX5_LOG_MAX_ENTRIES)),
	FIELD(mkc, log_entity_size, MKC + 0x1db, 5),
	FIELD(mkc, translations_octword_actual_size, 0x300, 32),
	{}
};

struct mlx5_command_form {
	u16 opcode;
	const char *name;
	enum mlx5_command_class class;
	enum mlx5_object_kind kind;
	u16 size;		/* the least that the request must have */
	u16 reply_size;
	const struct mlx5_field *fields[2];	/* of the request, or of the reply to a query */
};

#define FORM(name, ...) { MLX5_##name, #name, __VA_ARGS__ }
#define TRANSITION(name) FORM(name, MLX5_MODIFIES, MLX5_QP, 256, 16, { qp_state_fields })

static const struct mlx5_command_form forms[] = {
	FORM(QUERY_HCA_CAP, MLX5_GENERAL, MLX5_NO_OBJECT, 16, 16, { cap_fields }),
	FORM(QUERY_LAG, MLX5_GENERAL, MLX5_NO_OBJECT, 16, 16),
	FORM(QUERY_ROCE_ADDRESS, MLX5_GENERAL, MLX5_NO_OBJECT, 16, 48, { gid_fields }),
	FORM(CREATE_CQ, MLX5_CREATES, MLX5_CQ, 272, 16, { cq_fields }),
	FORM(QUERY_CQ, MLX5_QUERIES, MLX5_CQ, 16, 80, { cq_fields }),
	FORM(CREATE_RMP, MLX5_CREATES, MLX5_RMP, 272, 16, { rmp_fields }),
	FORM(MODIFY_RMP, MLX5_MODIFIES, MLX5_RMP, 272, 16, { rmp_change_fields }),
	FORM(QUERY_RMP, MLX5_QUERIES, MLX5_RMP, 16, 272, { rmp_fields }),
	FORM(CREATE_QP, MLX5_CREATES, MLX5_QP, 272, 16, { qp_fields }),
	TRANSITION(RST2INIT_QP),
	TRANSITION(INIT2INIT_QP),
	TRANSITION(INIT2RTR_QP),
	TRANSITION(RTR2RTS_QP),
	TRANSITION(RTS2RTS_QP),
	TRANSITION(SQERR2RTS_QP),
	TRANSITION(SQD2RTS_QP),
	FORM(2ERR_QP, MLX5_MODIFIES, MLX5_QP, 16, 16),
	FORM(2RST_QP, MLX5_MODIFIES, MLX5_QP, 16, 16),
	FORM(QUERY_QP, MLX5_QUERIES, MLX5_QP, 16, 256, { qp_fields, qp_state_fields }),
	FORM(CREATE_DCT, MLX5_CREATES, MLX5_DCT, 80, 16, { dct_fields }),
	FORM(QUERY_DCT, MLX5_QUERIES, MLX5_DCT, 16, 80, { dct_fields }),
	FORM(CREATE_MKEY, MLX5_CREATES, MLX5_MKEY, MLX5_MKEY_LIST, 16, { mkey_fields }),
	FORM(CREATE_PSV, MLX5_CREATES, MLX5_PSV, 16, 32, { psv_fields }),
	FORM(CREATE_GENERAL_OBJECT, MLX5_CREATES, MLX5_RESERVED_QPN, 16, 16,
	     { general_object_fields }),
};

u64 srn_mlx5_get_bits(const void *mailbox, u32 bit, u32 width)
{
	const u8 *bytes = mailbox;
	u64 value = 0;

	for (; width; width--, bit++)
		value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
	return value;
}

void srn_mlx5_put_bits(void *mailbox, u32 bit, u32 width, u64 value)
{
	u8 *bytes = mailbox;

	for (; width--; bit++)
		bytes[bit / 8] |= (value >> width & 1) << (7 - bit % 8);
}

static const struct mlx5_command_form *find_form(u16 opcode)
{
	const struct mlx5_command_form *form;

	for (form = forms; form < forms + ARRAY_SIZE(forms); form++)
		if (form->opcode == opcode)
			return form;
	return NULL;
}

static int refuse_value(const char *name, u64 value, struct srn_error_info *errinfo)
{
	return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_UNSUPPORTED,
			     "%s is %llu, which is not offered", name, value);
}

/* A field beyond the end of the mailbox is optional, and stays zero. */
static int parse_fields(struct mlx5_command *command, const struct mlx5_field *field,
			const void *mailbox, u32 size, struct srn_error_info *errinfo)
{
	u64 value;

	for (; field && field->name; field++) {
		if (field->bit + field->width > size * 8)
			continue;
		value = srn_mlx5_get_bits(mailbox, field->bit, field->width);
		if (field->min == field->max && value != field->min)
			return refuse_value(field->name, value, errinfo);
		if (value < field->min || value > field->max)
			return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
					     "%s is %llu, the range is %u to %llu", field->name,
					     value, field->min, field->max);
		if (field->member)
			*(u64 *)((void *)command + field->member) = value;
	}
	return 0;
}

static int check_qp_context(const struct mlx5_qpc *qpc, struct srn_error_info *errinfo)
{
	if (qpc->st > MLX5_UD && qpc->st != MLX5_DCI)
		return refuse_value("st", qpc->st, errinfo);
	if (qpc->rq_type > MLX5_SHARED_RQ && qpc->rq_type != MLX5_NO_RQ)
		return refuse_value("rq_type", qpc->rq_type, errinfo);
	return 0;
}

static int parse_key_list(struct mlx5_command *command, const void *mailbox, u32 size,
			  struct srn_error_info *errinfo)
{
	struct mlx5_mkc *mkc = &command->mkc;
	u64 units = mkc->translations_octword_actual_size;

	if (units > mkc->translations_octword_size)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "translations_octword_actual_size is %llu, and translations_octword_size only %llu",
				     units, mkc->translations_octword_size);
	if (units > (size - MLX5_MKEY_LIST) / CX_UNIT) {
		command->status = MLX5_STATUS_INPUT_LENGTH;
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "translations_octword_actual_size is %llu, and the request has %u entries",
				     units, (size - MLX5_MKEY_LIST) / CX_UNIT);
	}
	if (!srn_mlx5_read_key_list(&mkc->list, mailbox + MLX5_MKEY_LIST, units, errinfo))
		return 0;
	errinfo->reason = SRN_REASON_VERB_INVALID;
	return -EINVAL;
}

static int check_form(struct mlx5_command *command, const struct mlx5_command_form *form,
		      u32 size, u32 reply_size, struct srn_error_info *errinfo)
{
	bool is_short = size < form->size;

	if (!is_short && reply_size >= form->reply_size)
		return 0;
	command->status = is_short ? MLX5_STATUS_INPUT_LENGTH : MLX5_STATUS_OUTPUT_LENGTH;
	return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
			     "the %s has %u bytes, and needs %u", is_short ? "request" : "reply",
			     is_short ? size : reply_size,
			     is_short ? form->size : form->reply_size);
}

int srn_mlx5_parse_command(struct mlx5_command *command, enum mlx5_command_class class,
			   const void *mailbox, u32 size, u32 reply_size,
			   struct srn_error_info *errinfo)
{
	const struct mlx5_command_form *form;
	int err;

	memset(command, 0, sizeof(*command));
	command->opcode = srn_mlx5_get_bits(mailbox, 0, 16);
	form = find_form(command->opcode);
	if (!form) {
		command->status = MLX5_STATUS_BAD_OPCODE;
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_UNSUPPORTED,
				     "opcode %#x is not offered", command->opcode);
	}
	command->name = form->name;
	command->kind = form->kind;
	command->number = srn_mlx5_get_bits(mailbox, 0x48, 24);
	if (form->class != class)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "opcode %#x does not belong to this call", command->opcode);

	err = check_form(command, form, size, reply_size, errinfo);
	if (!err && class != MLX5_QUERIES)
		err = parse_fields(command, form->fields[0], mailbox, size, errinfo);
	if (!err && command->opcode == MLX5_CREATE_QP)
		err = check_qp_context(&command->qpc, errinfo);
	if (!err && command->opcode == MLX5_CREATE_MKEY)
		err = parse_key_list(command, mailbox, size, errinfo);
	if (err && !command->status)
		command->status = MLX5_STATUS_BAD_PARAMETER;
	return err;
}

void srn_mlx5_build_reply(const struct mlx5_command *command, void *reply)
{
	const struct mlx5_command_form *form = find_form(command->opcode);
	const struct mlx5_field *field;
	const void *members = command;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(form->fields); i++)
		for (field = form->fields[i]; field && field->name; field++)
			if (field->member)
				srn_mlx5_put_bits(reply, field->bit, field->width,
						  *(const u64 *)(members + field->member));
}
