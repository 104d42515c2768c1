// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The WQE readers and CQE writers of mlx4, bnxt_re and mana, on what no library
 * would write. Their own libraries judge the rest, in the selftests.
 */
#include "hw/bnxt_re/cqe.h"
#include "hw/bnxt_re/wqe.h"
#include "hw/mana/cqe.h"
#include "hw/mana/wqe.h"
#include "hw/mlx4/cqe.h"
#include "hw/mlx4/wqe.h"
#include "unit.h"

static struct srn_parsed_wqe parsed;
static struct srn_error_info errinfo;
static unsigned int accepted;

static void start_draft(void)
{
	memset(&parsed.send, 0, sizeof(parsed.send));
	errinfo.text[0] = '\0';
}

/* What the core relies on. */
static void check_draft(u32 max_segments)
{
	const struct srn_send *send = &parsed.send;

	if (send->opcode == SRN_OP_MALFORMED) {
		CHECK(errinfo.text[0]);
		return;
	}
	accepted++;
	CHECK(send->num_sge <= max_segments);
	CHECK(send->inline_length <= SRN_MAX_INLINE);
	for (u32 n = 0; n < send->num_sge; n++)
		if (send->inline_mask & BIT_ULL(n))
			CHECK(parsed.sges[n].address + parsed.sges[n].length <=
			      send->inline_length);
}

TEST(mlx4_reads_only_its_slot)
{
	static const enum ib_qp_type types[] = { IB_QPT_RC, IB_QPT_UD, IB_QPT_XRC_INI };
	u8 bytes[MLX4_MAX_SEND_WQE];

	for (int round = 0; round < ROUNDS; round++) {
		u32 stride = MLX4_MIN_SEND_WQE << random_below(5);
		void *wqe;

		random_fill(bytes, stride);
		/* Short lengths, or hardly any inline segment would fit. */
		for (u32 at = CX_UNIT; at < stride; at += CX_UNIT)
			*(__be32 *)(bytes + at) &= htobe32(CX_INLINE | 0x1f);
		wqe = exact_copy(bytes, stride);
		start_draft();
		srn_mlx4_read_send(wqe, stride, types[round % 3], &parsed, &errinfo);
		check_draft(SRN_MAX_SEND_SGE - 1);
		free(wqe);
	}
	CHECK(accepted > ROUNDS / 50);
}

/* The core takes the SGEs and inline data of a bind for the layout of an indirect key. */
TEST(mlx4_bind_has_no_payload)
{
	static const enum ib_qp_type types[] = { IB_QPT_RC, IB_QPT_UC, IB_QPT_UD, IB_QPT_XRC_INI };
	struct {
		struct mlx4_control control;
		u64 address_vector[6];
		__be32 inline_segment[4];
	} wqe = {
		.control = { .opcode = MLX4_OP_BIND_MW, .fence_and_units = sizeof(wqe) / CX_UNIT },
		.inline_segment = { htobe32(CX_INLINE | 8) },
	};

	/* This sets the flag for a GRH. */
	memset(wqe.address_vector, 0xff, sizeof(wqe.address_vector));
	for (u32 n = 0; n < ARRAY_SIZE(types); n++) {
		start_draft();
		srn_mlx4_read_send(&wqe, 2 * MLX4_MIN_SEND_WQE, types[n], &parsed, &errinfo);
		CHECK_EQ(parsed.send.opcode, SRN_OP_BIND_MW);
		CHECK_EQ(parsed.send.num_sge, 0);
		CHECK_EQ(parsed.send.inline_length, 0);
	}
}

TEST(bnxt_reads_only_its_slot)
{
	struct srn_sge *sges = calloc(BNXT_MAX_SGE, sizeof(*sges));
	struct srn_recv recv = { .sges = sges };
	struct bnxt_wqe wqe;

	for (int round = 0; round < ROUNDS; round++) {
		random_fill(&wqe, sizeof(wqe));
		wqe.type = random_below(13);
		wqe.slots = random_below(11);
		wqe.send.length = htole32(random_below(2 * BNXT_MAX_INLINE));
		start_draft();
		srn_bnxt_read_send(&wqe, round & 1, round & 2, &parsed, &errinfo);
		check_draft(BNXT_MAX_SGE);
		srn_bnxt_read_recv(&wqe, &recv);
		CHECK(recv.num_sge <= BNXT_MAX_SGE);
	}
	CHECK(accepted > ROUNDS / 10);
	free(sges);
}

static u64 bnxt_addend(const char *swap_and_compare, bool either_addend)
{
	struct bnxt_wqe wqe = {};

	unhex(&wqe, "0b000200");
	unhex((u8 *)&wqe + 16, swap_and_compare);
	start_draft();
	srn_bnxt_read_send(&wqe, false, either_addend, &parsed, &errinfo);
	CHECK_EQ(parsed.send.opcode, SRN_OP_FETCH_ADD);
	return parsed.send.remote.operand;
}

TEST(bnxt_addend_is_found_for_every_release)
{
	/* As 44.0 writes it, as 44.3 and 48 do, and as 56 does after ibv_wr_abort(). */
	CHECK_EQ(bnxt_addend("0000000000000000 0500000000000000", true), 5);
	CHECK_EQ(bnxt_addend("0500000000000000 0000000000000000", true), 5);
	CHECK_EQ(bnxt_addend("0500000000000000 0a00000000000000", false), 5);
}

TEST(mana_reads_only_its_copy)
{
	struct mana_recv_wqe list;
	struct mana_send_wqe wqe;

	for (int round = 0; round < ROUNDS; round++) {
		u32 max_sge = 1 + random_below(MANA_MAX_SGE);

		random_fill(&wqe, sizeof(wqe));
		random_fill(&list, sizeof(list));
		wqe.header.sges = random_below(20);
		wqe.header.padding_sges = random_below(3);
		wqe.header.flags_and_psn &= ~htole32(0x18);
		list.header.sges = random_below(20);
		start_draft();
		CHECK(srn_mana_read_send(&wqe, round & 1 ? &list : NULL, max_sge, &parsed,
					 &errinfo) <= MANA_PSN_MASK);
		check_draft(max_sge);
	}
	CHECK(accepted > ROUNDS / 50);
}

/* bnxt_re's status 0 and mana's code 0 are successes, and bnxt_re drops receive status 8. */
TEST(no_error_reads_as_a_success)
{
	for (int i = 2; i < 2 * (IB_WC_GENERAL_ERR + 1); i++) {
		struct srn_completion wc = { .status = i / 2, .receive = i % 2 };
		struct mlx4_cqe mlx4;
		struct bnxt_cqe bnxt;
		struct mana_cqe mana;

		step("status %d", wc.status);
		srn_mlx4_build_cqe(&mlx4, &wc, 0);
		CHECK_EQ(mlx4.opcode, wc.receive ? 0x1e : 0x5e);
		CHECK(mlx4.syndrome);
		srn_bnxt_build_send(&bnxt, 1, 0, wc.status);
		CHECK(bnxt.status);
		srn_bnxt_build_recv(&bnxt, 1, false, &wc);
		CHECK(bnxt.status && bnxt.status != 8);
		srn_mana_build_error(&mana, 4, 0, &wc);
		CHECK_EQ(le32toh(mana.type) & 0xff, 34);
		CHECK(le32toh(mana.type) >> 8 & 0x3ff);
		CHECK(le32toh(mana.queue) & MANA_CQE_IS_SEND_QUEUE);
	}
}
