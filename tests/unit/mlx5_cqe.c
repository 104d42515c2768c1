// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The expected CQEs use the layouts and constants of rdma-core's mlx5dv.h. */
#include <infiniband/mlx5dv.h>

#include "hw/mlx5/cqe.h"
#include "hw/mlx5/wqe.h"
#include "unit.h"

#define USER_INDEX	0xabcdef
#define SYNDROME(name)	MLX5_CQE_SYNDROME_##name

static struct srn_completion wc = {
	.cookie = 0xfedc, .qpn = 0x123456, .length = 0x80000000,
	.timestamp = 0x0102030405060708,
};

static struct mlx5_cqe64 good_cqe(u8 opcode)
{
	return (struct mlx5_cqe64) {
		.srqn_uidx = htobe32(USER_INDEX), .byte_cnt = htobe32(0x80000000),
		.timestamp = htobe64(0x0102030405060708),
		.sop_drop_qpn = htobe32(0x123456), .wqe_counter = htobe16(0xfedc),
		.op_own = opcode << 4,
	};
}

/* All 64 bytes: libraries give meanings to those that we leave at zero. */
static void check_cqe(const void *want)
{
	struct mlx5_cqe got;

	memset(&got, 0xff, sizeof(got));
	srn_mlx5_build_cqe(&got, &wc, USER_INDEX);
	CHECK_BYTES(&got, want, 64);
}

TEST(a_send_repeats_its_opcode)
{
	struct mlx5_cqe64 want = good_cqe(MLX5_CQE_REQ);

	wc.cookie |= MLX5_OPCODE_RDMA_READ << CX_COOKIE_OPCODE_SHIFT;
	want.sop_drop_qpn |= htobe32(MLX5_OPCODE_RDMA_READ << 24);
	check_cqe(&want);
}

TEST(every_receive)
{
	static const u32 cases[][3] = {
		{ SRN_OP_SEND, MLX5_CQE_RESP_SEND, 0 },
		{ SRN_OP_SEND_IMM, MLX5_CQE_RESP_SEND_IMM, 0xf1f2f3f4 },
		{ SRN_OP_WRITE_IMM, MLX5_CQE_RESP_WR_IMM, 0xf1f2f3f4 },
		{ SRN_OP_SEND_INV, MLX5_CQE_RESP_SEND_INV, 0x91929394 },
	};

	wc.receive = true;
	wc.immediate = htobe32(0xf1f2f3f4);
	wc.invalidated_key = 0x91929394;
	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct mlx5_cqe64 want = good_cqe(cases[i][1]);

		step("case %d", i);
		wc.opcode = cases[i][0];
		wc.solicited = i % 2;
		want.imm_inval_pkey = htobe32(cases[i][2]);
		want.op_own |= i % 2 << 1;
		CHECK_EQ(mlx5dv_get_cqe_se(&want), wc.solicited);
		check_cqe(&want);
	}
}

TEST(a_datagram_names_its_source_framing_and_vlan)
{
	static const u32 cases[][3] = {
		{ SRN_NETWORK_ROCE_V1, 0x10654321, 0 },
		{ SRN_NETWORK_IPV6, 0x11654321, 0x123 },
		{ SRN_NETWORK_IPV4, 0x12654321, SRN_NO_VLAN },
	};

	wc.receive = true;
	wc.datagram = true;
	wc.source_qpn = 0x654321;
	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct mlx5_cqe64 want = good_cqe(MLX5_CQE_RESP_SEND);

		step("case %d", i);
		wc.network_type = cases[i][0];
		wc.vlan_id = cases[i][2];
		want.flags_rqpn = htobe32(cases[i][1]);
		if (wc.vlan_id != SRN_NO_VLAN) {
			want.l4_hdr_type_etc = 1;
			want.vlan_info = htobe16(wc.vlan_id);
		}
		check_cqe(&want);
	}
}

/* By libibverbs' numbers, which are the kernel's. */
static const struct {
	u8 syndrome, vendor_send, vendor_receive;
} errors[IBV_WC_GENERAL_ERR + 1] = {
	[IBV_WC_LOC_LEN_ERR] = { SYNDROME(LOCAL_LENGTH_ERR), 0x69, 0xd7 },
	[IBV_WC_LOC_QP_OP_ERR] = { SYNDROME(LOCAL_QP_OP_ERR), 0x68, 0x68 },
	[IBV_WC_LOC_PROT_ERR] = { SYNDROME(LOCAL_PROT_ERR), 0x52, 0x32 },
	[IBV_WC_WR_FLUSH_ERR] = { SYNDROME(WR_FLUSH_ERR), 0xf9, 0xf9 },
	[IBV_WC_MW_BIND_ERR] = { SYNDROME(MW_BIND_ERR), 0x78, 0x78 },
	[IBV_WC_BAD_RESP_ERR] = { SYNDROME(BAD_RESP_ERR) },
	[IBV_WC_LOC_ACCESS_ERR] = { SYNDROME(LOCAL_ACCESS_ERR) },
	[IBV_WC_REM_INV_REQ_ERR] = { SYNDROME(REMOTE_INVAL_REQ_ERR), 0x8a, 0x8a },
	[IBV_WC_REM_ACCESS_ERR] = { SYNDROME(REMOTE_ACCESS_ERR), 0x88, 0x88 },
	[IBV_WC_REM_OP_ERR] = { SYNDROME(REMOTE_OP_ERR), 0x89, 0x89 },
	[IBV_WC_RETRY_EXC_ERR] = { SYNDROME(TRANSPORT_RETRY_EXC_ERR), 0x81, 0x81 },
	[IBV_WC_RNR_RETRY_EXC_ERR] = { SYNDROME(RNR_RETRY_EXC_ERR), 0x87, 0x87 },
	[IBV_WC_REM_ABORT_ERR] = { SYNDROME(REMOTE_ABORTED_ERR), 0, 0x99 },
};

static void check_error(int status, bool receive)
{
	struct mlx5_err_cqe want = {
		.srqn = htobe32(USER_INDEX),
		.syndrome = errors[status].syndrome ?: 0xff,
		.vendor_err_synd = receive ? errors[status].vendor_receive :
					     errors[status].vendor_send,
		.s_wqe_opcode_qpn = htobe32(0x123456), .wqe_counter = htobe16(0xfedc),
		.op_own = (receive ? MLX5_CQE_RESP_ERR : MLX5_CQE_REQ_ERR) << 4,
	};

	step("status %d, receive %d", status, receive);
	wc.status = status;
	wc.receive = receive;
	check_cqe(&want);
}

TEST(every_error)
{
	for (int status = 1; status < ARRAY_SIZE(errors); status++) {
		check_error(status, false);
		check_error(status, true);
	}
}
