// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* WQEs are built with the layouts and constants of rdma-core's mlx5dv.h. */
#include <infiniband/mlx5dv.h>

#include "hw/mlx5/wqe.h"
#include "unit.h"

#define IMMEDIATE	0xf1f2f3f4
#define ADDRESS		0x0102030405060708
#define KEY		0xa1a2a3a4
#define UMR_MASK(name)	MLX5_WQE_UMR_CTRL_MKEY_MASK_##name
#define ACCESS(name)	MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_##name

static union {
	struct mlx5_wqe_ctrl_seg control;
	u8 bytes[1024];
	u64 aligned;
} wqe;
static u32 used;
static struct srn_parsed_wqe parsed;
static const struct srn_send * const sent = &parsed.send;
static struct srn_error_info errinfo;

static void *append(u32 size)
{
	void *segment = wqe.bytes + used;

	used += round_up(size, 16);
	return segment;
}

/* The ring is not cleared between WQEs, so unused fields hold anything. */
static void start(u8 opcode, u8 flags)
{
	random_fill(&wqe, sizeof(wqe));
	mlx5dv_set_ctrl_seg(&wqe.control, 7, opcode, 0, 0x123456, flags, 0, 0, htobe32(IMMEDIATE));
	used = sizeof(wqe.control);
}

static void add_data(u32 length, u32 key, u64 address)
{
	mlx5dv_set_data_seg(append(16), length, key, address);
}

static void add_inline(const void *bytes, u32 length)
{
	struct mlx5_wqe_inl_data_seg *segment = append(sizeof(*segment) + length);

	segment->byte_count = htobe32(MLX5_INLINE_SEG | length);
	memcpy(segment + 1, bytes, length);
}

static void add_remote(void)
{
	struct mlx5_wqe_raddr_seg *remote = append(sizeof(*remote));

	remote->raddr = htobe64(ADDRESS);
	remote->rkey = htobe32(KEY);
}

/* Reads a copy that ends where the WQE says it does, and returns its opcode. */
static int read_wqe(enum ib_qp_type type)
{
	void *copy;

	wqe.control.qpn_ds = htobe32(0x123456 << 8 | used / 16);
	copy = exact_copy(&wqe, used ?: sizeof(wqe.control));
	memset(&parsed.send, 0, sizeof(parsed.send));
	memset(&errinfo, 0, sizeof(errinfo));
	srn_mlx5_read_send(copy, type, &parsed, &errinfo);
	free(copy);
	return sent->opcode;
}

static void check_refused(enum ib_qp_type type, enum srn_reason reason, const char *words)
{
	CHECK_EQ(read_wqe(type), SRN_OP_MALFORMED);
	step("%s", errinfo.text);
	CHECK_EQ(errinfo.reason, reason);
	CHECK(strstr(errinfo.text, words));
}

static void check_segment(const struct srn_sge *segment, u32 length, u32 key, u64 address)
{
	CHECK_EQ(segment->length, length);
	CHECK_EQ(segment->key, key);
	CHECK_EQ(segment->address, address);
}

static const struct operation {
	u8 theirs, ours;
	enum { PLAIN, REMOTE, ATOMIC } kind;
} operations[] = {
	{ MLX5_OPCODE_SEND, SRN_OP_SEND },
	{ MLX5_OPCODE_SEND_IMM, SRN_OP_SEND_IMM },
	{ MLX5_OPCODE_SEND_INVAL, SRN_OP_SEND_INV },
	{ MLX5_OPCODE_RDMA_WRITE, SRN_OP_WRITE, REMOTE },
	{ MLX5_OPCODE_RDMA_WRITE_IMM, SRN_OP_WRITE_IMM, REMOTE },
	{ MLX5_OPCODE_RDMA_READ, SRN_OP_READ, REMOTE },
	{ MLX5_OPCODE_ATOMIC_CS, SRN_OP_COMPARE_SWAP, ATOMIC },
	{ MLX5_OPCODE_ATOMIC_FA, SRN_OP_FETCH_ADD, ATOMIC },
};

static void start_operation(const struct operation *op, enum ib_qp_type type)
{
	step("opcode %#x, QP type %d", op->theirs, type);
	start(op->theirs, 0);
	if (type == IB_QPT_XRC_INI)
		*(__be32 *)append(16) = htobe32(0xfedcba);
	if (op->kind != PLAIN)
		add_remote();
	if (op->kind == ATOMIC)
		*(struct mlx5_wqe_atomic_seg *)append(16) = (struct mlx5_wqe_atomic_seg) {
			.swap_add = htobe64(0xc1c2c3c4c5c6c7c8),
			.compare = htobe64(0xd1d2d3d4d5d6d7d8),
		};
}

static void check_operation(const struct operation *op, enum ib_qp_type type)
{
	start_operation(op, type);
	add_data(8, 0x1a07, 0x7f0011223344);
	CHECK_EQ(read_wqe(type), op->ours);
	CHECK_EQ(sent->immediate, htobe32(IMMEDIATE));
	CHECK_EQ(sent->key, IMMEDIATE);
	CHECK_EQ(sent->srqn, type == IB_QPT_XRC_INI ? 0xfedcba : 0);
	CHECK_EQ(sent->remote.address, op->kind == PLAIN ? 0 : ADDRESS);
	CHECK_EQ(sent->remote.key, op->kind == PLAIN ? 0 : KEY);
	CHECK_EQ(sent->remote.operand, op->kind == ATOMIC ? 0xc1c2c3c4c5c6c7c8 : 0);
	CHECK_EQ(sent->remote.compare, op->ours == SRN_OP_COMPARE_SWAP ? 0xd1d2d3d4d5d6d7d8 : 0);
	CHECK_EQ(sent->num_sge, 1);
	check_segment(parsed.sges, 8, 0x1a07, 0x7f0011223344);
}

TEST(every_operation)
{
	for (int i = 0; i < ARRAY_SIZE(operations); i++) {
		check_operation(&operations[i], IB_QPT_RC);
		check_operation(&operations[i], IB_QPT_XRC_INI);
	}
}

TEST(missing_segments_are_refused)
{
	for (int i = 0; i < ARRAY_SIZE(operations); i++) {
		start_operation(&operations[i], IB_QPT_XRC_INI);
		CHECK_EQ(read_wqe(IB_QPT_XRC_INI), operations[i].ours);
		CHECK_EQ(sent->num_sge, 0);
		while (used) {
			used -= 16;
			check_refused(IB_QPT_XRC_INI, SRN_REASON_WQE_MALFORMED, "needs 16 bytes");
		}
	}
}

TEST(other_opcodes_are_refused)
{
	bool offered[256] = {
		[MLX5_OPCODE_NOP] = true, [MLX5_OPCODE_UMR] = true, [MLX5_OPCODE_SET_PSV] = true,
		[MLX5_OPCODE_ATOMIC_MASKED_CS] = true, [MLX5_OPCODE_ATOMIC_MASKED_FA] = true,
		[MLX5_OP_DUMP] = true,
	};

	for (int i = 0; i < ARRAY_SIZE(operations); i++)
		offered[operations[i].theirs] = true;
	for (int opcode = 0; opcode < 256; opcode++) {
		start(opcode, 0);
		if (!offered[opcode])
			check_refused(IB_QPT_RC, SRN_REASON_WQE_UNSUPPORTED, "not offered");
	}
}

/* On a NOP, which has no address vector even on a UD QP. */
TEST(flags)
{
	static const u8 pairs[][2] = {
		{ MLX5_WQE_CTRL_CQ_UPDATE, SRN_SEND_SIGNALED },
		{ MLX5_WQE_CTRL_SOLICITED, SRN_SEND_SOLICITED },
		{ MLX5_WQE_CTRL_FENCE, SRN_SEND_FENCE },
		{ MLX5_WQE_CTRL_INITIATOR_SMALL_FENCE, 0 },
	};

	for (int i = 0; i < ARRAY_SIZE(pairs); i++) {
		start(MLX5_OPCODE_NOP, pairs[i][0]);
		CHECK_EQ(read_wqe(IB_QPT_UD), SRN_OP_NOP);
		CHECK_EQ(sent->flags, pairs[i][1]);
	}
}

TEST(datagram)
{
	const struct srn_address *to = &sent->datagram.address;
	struct mlx5_wqe_av *av;

	start(MLX5_OPCODE_SEND, 0);
	av = append(sizeof(*av));
	av->key.qkey.qkey = htobe32(0x80010000);
	av->dqp_dct = htobe32(MLX5_EXTENDED_UD_AV | 0x654321);
	av->rlid = htobe16(0xc123);
	av->grh_gid_fl = htobe32(0x83 << 20 | 0xbcdef);
	add_data(5, KEY, ADDRESS);
	CHECK_EQ(read_wqe(IB_QPT_UD), SRN_OP_SEND);
	CHECK_EQ(sent->datagram.qkey, 0x80010000);
	CHECK_EQ(sent->datagram.qpn, 0x654321);
	CHECK_EQ(to->udp_source_port, 0xc123);
	CHECK_EQ(to->gid_index, 0x83);
	CHECK_EQ(to->flow_label, 0xbcdef);
	CHECK_EQ(to->hop_limit, av->hop_limit);
	CHECK_EQ(to->traffic_class, av->tclass);
	CHECK_BYTES(to->dmac, av->rmac, 6);
	CHECK_BYTES(&to->dgid, av->rgid, 16);
	check_segment(parsed.sges, 5, KEY, ADDRESS);

	av->dqp_dct = htobe32(0x654321);
	check_refused(IB_QPT_UD, SRN_REASON_WQE_MALFORMED, "short form");
	used = 48;
	check_refused(IB_QPT_UD, SRN_REASON_WQE_MALFORMED, "address vector needs 48");
}

TEST(a_length_of_zero_means_2_gib)
{
	start(MLX5_OPCODE_SEND, 0);
	add_data(0, KEY, ADDRESS);
	CHECK_EQ(read_wqe(IB_QPT_RC), SRN_OP_SEND);
	check_segment(parsed.sges, 1U << 31, KEY, ADDRESS);
}

TEST(inline_data_must_fit)
{
	static const u32 too_long[] = { 989, 1024, 0x7ffffffc, 0x7fffffff };
	u8 bytes[988];

	random_fill(bytes, sizeof(bytes));
	start(MLX5_OPCODE_SEND, 0);
	add_inline(bytes, sizeof(bytes));
	CHECK_EQ(read_wqe(IB_QPT_RC), SRN_OP_SEND);
	CHECK_BYTES(parsed.inline_data, bytes, sizeof(bytes));
	for (int i = 0; i < ARRAY_SIZE(too_long); i++) {
		*(__be32 *)(wqe.bytes + 16) = htobe32(MLX5_INLINE_SEG | too_long[i]);
		check_refused(IB_QPT_RC, SRN_REASON_WQE_MALFORMED, "inline data");
	}
}

static void check_random_mix(u32 longest)
{
	u32 lengths[62], count, offset = 0;
	u64 inlined = random_u64();
	u8 bytes[1024];

	random_fill(bytes, sizeof(bytes));
	start(MLX5_OPCODE_SEND, 0);
	for (count = 0; used + 4 + longest <= 63 * 16; count++) {
		lengths[count] = 1 + random_below(longest);
		if (inlined & BIT_ULL(count)) {
			add_inline(bytes + offset, lengths[count]);
			offset += lengths[count];
		} else {
			add_data(++lengths[count], KEY + count, ADDRESS + count);
		}
	}

	CHECK_EQ(read_wqe(IB_QPT_RC), SRN_OP_SEND);
	CHECK_EQ(sent->num_sge, count);
	CHECK_EQ(sent->inline_mask, inlined & (BIT_ULL(count) - 1));
	CHECK_EQ(sent->inline_length, offset);
	CHECK_BYTES(parsed.inline_data, bytes, offset);
	for (u32 n = 0, at = 0; n < count; n++) {
		if (inlined & BIT_ULL(n)) {
			CHECK_EQ(parsed.sges[n].length, lengths[n]);
			CHECK_EQ(parsed.sges[n].address, at);
			at += lengths[n];
		} else {
			check_segment(&parsed.sges[n], lengths[n], KEY + n, ADDRESS + n);
		}
	}
}

TEST(inline_and_data_segments_in_any_mix)
{
	for (int i = 0; i < ROUNDS / 10; i++)
		check_random_mix(i % 2 ? 12 : 200);
}

TEST(empty_inline_segment_is_no_segment)
{
	start(MLX5_OPCODE_SEND, 0);
	add_inline("", 0);
	add_data(8, KEY, ADDRESS);
	CHECK_EQ(read_wqe(IB_QPT_RC), SRN_OP_SEND);
	CHECK_EQ(sent->num_sge, 1);
	CHECK_EQ(sent->inline_mask, 0);
}

static struct mlx5_wqe_umr_ctrl_seg *start_umr(u64 mask, bool unbind, u8 access)
{
	struct mlx5_wqe_umr_ctrl_seg *umr;
	struct mlx5_wqe_mkey_context_seg *key;
	struct mlx5_wqe_umr_klm_seg *region;

	start(MLX5_OPCODE_UMR, 0);
	umr = append(sizeof(*umr));
	umr->flags = MLX5_WQE_UMR_CTRL_FLAG_INLINE | MLX5_WQE_UMR_CTRL_FLAG_TRNSLATION_OFFSET;
	umr->klm_octowords = htobe16(unbind ? 0 : 4);
	umr->translation_offset = 0;
	umr->mkey_mask = htobe64(UMR_MASK(FREE) | UMR_MASK(MKEY) | mask);
	key = append(sizeof(*key));
	key->free = unbind ? MLX5_WQE_MKEY_CONTEXT_FREE : 0;
	key->qpn_mkey = htobe32(0xffffff5a);
	if (unbind)
		return umr;
	key->access_flags = access;
	key->start_addr = htobe64(0x7000);
	key->len = htobe64(0x100000001);
	region = memset(append(64), 0, 64);
	region->mkey = htobe32(KEY);
	region->address = htobe64(ADDRESS);
	return umr;
}

TEST(bind)
{
	static const u8 rights[][2] = {
		{ ACCESS(REMOTE_READ), IB_ACCESS_REMOTE_READ },
		{ ACCESS(REMOTE_WRITE), IB_ACCESS_REMOTE_WRITE },
		{ ACCESS(ATOMIC), IB_ACCESS_REMOTE_ATOMIC },
		{ 0xff & ~(ACCESS(REMOTE_READ) | ACCESS(REMOTE_WRITE) | ACCESS(ATOMIC)),
		  IB_ACCESS_LOCAL_WRITE },
	};

	for (int i = 0; i < ARRAY_SIZE(rights); i++) {
		start_umr(i % 2 ? UMR_MASK(QPN) : 0, false, rights[i][0]);
		/* A UMR has no XRC segment. */
		CHECK_EQ(read_wqe(i < 2 ? IB_QPT_RC : IB_QPT_XRC_INI), SRN_OP_BIND_MW);
		CHECK_EQ(sent->bind.type, i % 2 ? IB_MW_TYPE_2 : IB_MW_TYPE_1);
		CHECK_EQ(sent->bind.access, rights[i][1]);
		CHECK_EQ(sent->key, 0xf1f2f35a);
		CHECK_EQ(sent->bind.start, 0x7000);
		CHECK_EQ(sent->bind.length, 0x100000001);
		CHECK_EQ(sent->bind.region_key, KEY);
		CHECK_EQ(sent->bind.region_address, ADDRESS);
	}
	used -= 64;
	check_refused(IB_QPT_RC, SRN_REASON_WQE_MALFORMED, "list of entries");
	used -= 16;
	check_refused(IB_QPT_RC, SRN_REASON_WQE_MALFORMED, "key context");
}

TEST(unbind_and_invalidate)
{
	start_umr(0, true, 0);
	CHECK_EQ(read_wqe(IB_QPT_RC), SRN_OP_BIND_MW);
	CHECK_EQ(sent->bind.type, IB_MW_TYPE_1);
	CHECK_EQ(sent->bind.length, 0);
	CHECK_EQ(sent->key, 0xf1f2f35a);

	start_umr(UMR_MASK(QPN), true, 0);
	CHECK_EQ(read_wqe(IB_QPT_RC), SRN_OP_LOCAL_INV);
	CHECK_EQ(sent->key, IMMEDIATE);
}

TEST(other_umrs_are_refused)
{
	start_umr(0, false, 0)->flags &= ~MLX5_WQE_UMR_CTRL_FLAG_INLINE;
	check_refused(IB_QPT_RC, SRN_REASON_WQE_UNSUPPORTED, "UMR");
	/* This bit would change the page size. */
	start_umr(BIT(1), false, 0);
	check_refused(IB_QPT_RC, SRN_REASON_WQE_UNSUPPORTED, "UMR");
}

static void check_in_bounds(void)
{
	CHECK(sent->num_sge <= SRN_MAX_SEND_SGE);
	CHECK(sent->inline_length <= SRN_MAX_INLINE);
	CHECK_EQ(sent->inline_mask >> sent->num_sge, 0);
	for (u32 n = 0; n < sent->num_sge; n++)
		if (sent->inline_mask & BIT_ULL(n))
			CHECK(parsed.sges[n].address + parsed.sges[n].length <=
			      sent->inline_length);
}

TEST(random_wqes_stay_in_bounds)
{
	static const u8 types[] = { IB_QPT_RC, IB_QPT_UC, IB_QPT_UD, IB_QPT_XRC_INI };
	int accepted = 0;

	for (int i = 0; i < ROUNDS; i++) {
		start(i % 8 ? operations[random_below(8)].theirs : MLX5_OPCODE_UMR, random_u64());
		/* A random length would almost never fit. */
		for (u32 at = 16; at < sizeof(wqe); at += 16)
			if (random_below(16))
				*(__be32 *)(wqe.bytes + at) &= htobe32(MLX5_INLINE_SEG | 0x3f);
		used = 16 * random_below(64);
		if (read_wqe(types[random_below(4)]) == SRN_OP_MALFORMED)
			CHECK(*errinfo.text);
		else
			accepted++;
		check_in_bounds();
	}
	CHECK(accepted > ROUNDS / 10);
}

TEST(a_receive_ends_at_its_stride_or_at_the_invalid_key)
{
	struct mlx5_wqe_data_seg data[3];
	struct srn_sge sges[3];
	struct srn_recv recv = { .sges = sges };

	for (int n = 0; n < 3; n++)
		mlx5dv_set_data_seg(&data[n], n, KEY + n, ADDRESS + n);
	for (int count = 3; count >= 0; count--) {
		if (count < 3)
			mlx5dv_set_data_seg(&data[count], 0, MLX5_INVALID_LKEY, 0);
		cx_read_recv(data, 3, &recv);
		CHECK_EQ(recv.num_sge, count);
		for (int n = 0; n < count; n++)
			check_segment(&sges[n], n, KEY + n, ADDRESS + n);
	}
}
