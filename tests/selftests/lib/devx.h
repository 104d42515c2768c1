/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* mlx5's firmware commands, and queues that are made with them, as NVSHMEM makes its own. */
#ifndef SELFTEST_DEVX_H
#define SELFTEST_DEVX_H

#include "mlx5_ring.h"

#define DC_KEY		0x0123456789abcdef
#define DEVX_LOG_DEPTH	6

enum devx_opcode {
	QUERY_HCA_CAP = 0x100, CREATE_MKEY = 0x200, CREATE_DEVX_CQ = 0x400, QUERY_DEVX_CQ = 0x402,
	CREATE_DEVX_QP = 0x500, RST2INIT = 0x502, INIT2RTR, RTR2RTS, RTS2RTS, SQERR2RTS, TO_ERR,
	TO_RST = 0x50a, QUERY_DEVX_QP, SQD2RTS, INIT2INIT = 0x50e, CREATE_PSV = 0x600,
	CREATE_DCT = 0x710, QUERY_DCT = 0x713, QUERY_ROCE_ADDRESS = 0x760, CREATE_RMP = 0x90c,
	MODIFY_RMP, QUERY_RMP = 0x90f, CREATE_GENERAL_OBJECT = 0xa00,
};

enum devx_service { DEVX_RC, DEVX_DCI = 5 };

/* Each field is its first bit in the mailbox, and its width. */
struct field {
	u16 bit;
	u8 width;
};

#define FIELD(bit, width)	((struct field){ bit, width })
#define F_OPCODE		FIELD(0, 16)
#define F_STATUS		FIELD(0, 8)
#define F_SYNDROME		FIELD(0x20, 32)
#define F_NUMBER		FIELD(0x48, 24)
#define F_CQ_COLLAPSED		FIELD(0x8b, 1)
#define F_CQ_LOG_SIZE		FIELD(0xe3, 5)
#define F_CQ_UAR		FIELD(0xe8, 24)
#define F_CQ_OFFSET		FIELD(0x280, 64)
#define F_CQ_UMEM		FIELD(0x2c0, 32)
#define F_QP_STATE		FIELD(0xc0, 4)
#define F_QP_SERVICE		FIELD(0xc8, 8)
#define F_QP_PD			FIELD(0xe8, 24)
#define F_QP_MTU		FIELD(0x100, 3)
#define F_QP_PEER		FIELD(0x168, 24)
#define F_QP_GID_INDEX		FIELD(0x1c8, 8)
#define F_QP_SEND_CQ		FIELD(0x4a8, 24)
#define F_QP_SEND_PSN		FIELD(0x488, 24)
#define F_DCT_SRQ		FIELD(0x128, 24)
#define F_DCT_VIOLATIONS	FIELD(0x200, 32)
#define F_KEY_MODE		FIELD(0x96, 2)
#define F_KEY_PD		FIELD(0xe8, 24)
#define F_KEY_LOG_ENTITY	FIELD(0x25b, 5)
#define F_KEY_ENTRIES		FIELD(0x300, 32)

struct mailbox {
	u8 bytes[512];
	u32 size;
};

/* An end whose send queue and CQ are DEVX objects. */
struct devx_end {
	struct end end;
	struct ring ring;
	struct ibv_qp number_only;	/* lets the usual helpers name the QP */
	struct mlx5dv_devx_umem *umem;
	struct mlx5dv_devx_uar *uar;
	struct mlx5dv_devx_obj *cq, *qp;
	u32 pdn;
};

/* devx.c */

void need_devx(void);
void put_field(struct mailbox *mailbox, struct field field, u64 value);
u64 get_field(const struct mailbox *mailbox, struct field field);
u32 pd_number(struct ibv_pd *pd);
struct mlx5_wqe_av address_vector(const struct end *from, const struct end *to);
struct mlx5_wqe_av dc_address_vector(const struct end *from, const struct end *target);

/* These build commands that succeed. */
struct mailbox devx_command(enum devx_opcode opcode, u32 number);
struct mailbox devx_cq_command(const struct devx_end *devx);
struct mailbox devx_qp_command(const struct devx_end *devx, enum devx_service service);
/* Needs the end's peer. */
struct mailbox devx_transition_command(const struct devx_end *devx, enum devx_opcode opcode);
struct mailbox devx_rmp_command(const struct devx_end *devx);
struct mailbox devx_dct_command(const struct devx_end *devx, u32 srqn);
/* A key with all rights, which starts at address 0. */
struct mailbox devx_key_command(struct ibv_pd *pd, const struct ibv_sge *entries, int count);

/* @number may be NULL. */
struct mlx5dv_devx_obj *devx_create(const struct node *node, struct mailbox request, u32 *number);
struct mailbox devx_query(struct mlx5dv_devx_obj *object, enum devx_opcode opcode, u32 number);
void devx_modify(struct mlx5dv_devx_obj *object, struct mailbox request);

/* Everything but the CQ and the QP. */
void devx_prepare(struct devx_end *devx, struct node *node, const struct config *cfg);
void devx_open(struct devx_end *devx, enum devx_service service, bool collapsed);
void devx_start(struct devx_end *devx, struct end *peer);
/* Also opens @target on the far device: a DC target, or an RC QP that only responds. */
void devx_start_to_target(struct devx_end *devx, struct end *target, bool dc);
/* An RC QP on the near device, and @peer with verbs on the far one. */
void devx_connect(struct devx_end *devx, struct end *peer);
/* A QP or region that is gone already must be NULL. */
void devx_close(struct devx_end *devx);

/* dc.c: DC through the direct verbs. The usual helpers post on an initiator. */

void dc_open_target(struct end *end, struct node *node, const struct config *cfg);
void dc_open_initiator(struct end *end, struct node *node, const struct config *cfg);
/* Takes the initiator from any state to RTS. */
void dc_start(struct end *initiator);
/* Later requests go to @target. */
void dc_aim(struct end *initiator, struct end *target);

/* umr.c: indirect keys that a QP configures */

void connect_configuring(struct end *a, struct end *b);
struct mlx5dv_mkey *create_key(const struct end *end, u32 flags);
/* Grants all rights. The caller makes @setters further calls, and then finishes. */
struct mlx5dv_qp_ex *begin_configuring(struct end *end, struct mlx5dv_mkey *key, int setters);
void finish_configuring(struct end *end);
/* A key over the first @len bytes of the end's buffer. */
struct mlx5dv_mkey *sign_blocks(struct end *end, u32 len, const struct mlx5dv_sig_block_attr *attr);
/* One request between the start of the local @key and the start of the peer's buffer. */
void run_through_key(struct end *end, enum ibv_wr_opcode op, u32 key, u32 len);

#endif
