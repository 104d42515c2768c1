// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* mlx5's indirect keys, the signatures that they can carry, and masked atomics. */
#include "devx.h"

#define MAX_DEPTH	4
#define BLOCK		512
#define KSM		3

static struct end a, b;

static u32 key_over(const struct end *end, const struct ibv_sge *entries, int count)
{
	u32 index;

	devx_create(end->node, devx_key_command(end->pd, entries, count), &index);
	return index << 8;
}

static void connect_plain(void)
{
	need_devx();
	connect_pair(&a, &b, CONFIG());
}

/* A request of a's, whose remote range starts at @address of @key. */
static struct work *aimed_at(enum ibv_wr_opcode op, u32 key, u64 address, u32 len)
{
	static struct work work;

	work_init(&work, &a, op, 1, 0, len);
	work_aim(&work, address - (uintptr_t)b.buf, key);
	return &work;
}

static void run_aimed_at(enum ibv_wr_opcode op, u32 key, u64 address, u32 len)
{
	work_post(aimed_at(op, key, address, len));
	expect_done(&a, op, 1, len);
}

static void list_scatters_and_gathers(void)
{
	struct ibv_sge entries[3];
	u32 key;

	connect_plain();
	entries[0] = sge_at(&b, 9000, 3);
	entries[1] = sge_at(&b, 100, 5000);
	entries[2] = sge_at(&b, 20001, 2000);
	key = key_over(&b, entries, ARRAY_SIZE(entries));
	run_aimed_at(IBV_WR_RDMA_WRITE, key, 1, 7000);
	memcpy(b.model + 9001, a.model, 2);
	memcpy(b.model + 100, a.model + 2, 5000);
	memcpy(b.model + 20001, a.model + 5002, 1998);
	check_memory(&b);

	memset(a.buf, 0, 7000);
	run_aimed_at(IBV_WR_RDMA_READ, key, 1, 7000);
	check_memory(&a);
	expect_refusal(aimed_at(IBV_WR_RDMA_WRITE, key, 4, 7000), IBV_WC_REM_ACCESS_ERR);
}

/* This is how UCX makes its key for atomics. */
static void fixed_size_entries_take_atomics(void)
{
	struct ibv_sge entries[2];
	struct mailbox in;
	struct work *work;
	u32 index;

	connect_plain();
	entries[0] = sge_at(&b, 3 * PAGE, PAGE);
	entries[1] = sge_at(&b, PAGE, PAGE);
	in = devx_key_command(b.pd, entries, ARRAY_SIZE(entries));
	put_field(&in, F_KEY_MODE, KSM);
	put_field(&in, F_KEY_LOG_ENTITY, __builtin_ctzl(PAGE));
	devx_create(&far, in, &index);
	work = aimed_at(IBV_WR_ATOMIC_FETCH_AND_ADD, index << 8, PAGE + 16, 8);
	work->remote_offset = PAGE + 16;
	work_run(work);
}

static void nesting_has_a_limit(void)
{
	struct ibv_sge entry;
	char *mark;

	connect_plain();
	entry = sge_at(&b, 0, 100);
	for (int depth = 0; depth < MAX_DEPTH; depth++)
		entry = (struct ibv_sge){ 0, 100, key_over(&b, &entry, 1) };
	run_aimed_at(IBV_WR_RDMA_WRITE, entry.lkey, 0, 100);
	memcpy(b.model, a.model, 100);
	check_memory(&b);

	mark = log_mark(&far);
	scramble(&a, 0, 100);
	expect_refusal(aimed_at(IBV_WR_RDMA_WRITE, key_over(&b, &entry, 1), 0, 100),
		       IBV_WC_REM_ACCESS_ERR);
	expect_log(&far, mark, "key_.* %d ", MAX_DEPTH);
}

enum { OTHER_PD, READ_ONLY, DEREGISTERED, TOO_SHORT };

static void entries_are_checked(int flaw)
{
	struct ibv_mr *mr;
	u32 key;

	connect_plain();
	mr = MUST(ibv_reg_mr(flaw == OTHER_PD ? MUST(ibv_alloc_pd(far.ctx)) : b.pd, b.buf,
			     flaw == TOO_SHORT ? 99 : 100,
			     flaw == READ_ONLY ? 0 : IBV_ACCESS_LOCAL_WRITE));
	key = key_over(&b, &(struct ibv_sge){ (uintptr_t)b.buf, 100, mr->lkey }, 1);
	if (flaw == DEREGISTERED)
		CHECK_OK(ibv_dereg_mr(mr));
	expect_refusal(aimed_at(IBV_WR_RDMA_WRITE, key, 0, 100), IBV_WC_REM_ACCESS_ERR);
}

static void interleaved_gathers(void)
{
	struct mlx5dv_mr_interleaved columns[2];
	struct mlx5dv_mkey *key;

	connect_configuring(&a, &b);
	key = create_key(&a, 0);
	columns[0] = (struct mlx5dv_mr_interleaved){ (uintptr_t)a.buf, 700, 24, a.mr->lkey };
	columns[1] = (struct mlx5dv_mr_interleaved){ (uintptr_t)a.buf + 9000, 8, 0, a.mr->lkey };
	mlx5dv_wr_set_mkey_layout_interleaved(begin_configuring(&a, key, 1), 10, 2, columns);
	finish_configuring(&a);

	run_through_key(&a, IBV_WR_RDMA_WRITE, key->lkey, 10 * 708);
	for (int row = 0; row < 10; row++) {
		memcpy(b.model + row * 708, a.model + row * 724, 700);
		memcpy(b.model + row * 708 + 700, a.model + 9000 + row * 8, 8);
	}
	check_memory(&b);
}

static void a_key_that_names_itself_fails(void)
{
	struct mlx5dv_mkey *key;
	struct work work;

	connect_configuring(&a, &b);
	key = create_key(&a, 0);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, 1, 0, 100);
	work.sge[0] = (struct ibv_sge){ 0, 100, key->lkey };
	mlx5dv_wr_set_mkey_layout_list(begin_configuring(&a, key, 1), 1, work.sge);
	finish_configuring(&a);
	work_post(&work);
	expect_send_error(&a, 1, IBV_WC_LOC_PROT_ERR);
	check_memory(&b);
}

#define T10DIF(seed) { MLX5DV_SIG_TYPE_T10DIF, .sig.dif = &(const struct mlx5dv_sig_t10dif){ \
	MLX5DV_SIG_T10DIF_CRC, seed, 0x5678, 0xf0debc9a, MLX5DV_SIG_T10DIF_FLAG_REF_REMAP } }

/* The fields of two blocks of 0xa5. The guards are those in the vendor's ibverbs-tests. */
static const struct signature {
	struct mlx5dv_sig_block_domain domain;
	u32 size;
	const char *fields[2];
} signatures[] = {
	{ T10DIF(0xffff), 8,
	  { "\xec\x7d\x56\x78\xf0\xde\xbc\x9a", "\xec\x7d\x56\x78\xf0\xde\xbc\x9b" } },
	{ T10DIF(0), 8,
	  { "\x9e\xc6\x56\x78\xf0\xde\xbc\x9a", "\x9e\xc6\x56\x78\xf0\xde\xbc\x9b" } },
	{ { MLX5DV_SIG_TYPE_CRC, .sig.crc = &(const struct mlx5dv_sig_crc){
		MLX5DV_SIG_CRC_TYPE_CRC32, 0xffffffff } }, 4,
	  { "\x69\x9a\xca\x21", "\x69\x9a\xca\x21" } },
};

static struct mlx5dv_mkey_err signature_error(struct mlx5dv_mkey *key)
{
	struct mlx5dv_mkey_err error;

	CHECK_OK(mlx5dv_mkey_check(key, &error));
	return error;
}

static void signature_is_added_checked_and_stripped(int index)
{
	const struct signature *signature = &signatures[index];
	u32 step = BLOCK + signature->size;
	struct mlx5dv_mkey *key;

	connect_configuring(&a, &b);
	memset(a.model, 0xa5, 2 * BLOCK);
	memset(a.buf, 0xa5, 2 * BLOCK);
	key = sign_blocks(&a, 2 * BLOCK, &(struct mlx5dv_sig_block_attr){
		.wire = &signature->domain, .check_mask = 0xff });
	run_through_key(&a, IBV_WR_RDMA_WRITE, key->lkey, 2 * step);
	for (int i = 0; i < 2; i++) {
		memset(b.model + i * step, 0xa5, BLOCK);
		memcpy(b.model + i * step + BLOCK, signature->fields[i], signature->size);
	}
	check_memory(&b);

	memset(a.buf, 0, 2 * BLOCK);
	run_through_key(&a, IBV_WR_RDMA_READ, key->lkey, 2 * step);
	check_memory(&a);
	CHECK_EQ(signature_error(key).err_type, MLX5DV_MKEY_NO_ERR);

	b.buf[step + 7] ^= 1;
	run_through_key(&a, IBV_WR_RDMA_READ, key->lkey, 2 * step);
	CHECK_EQ(signature_error(key).err_type, MLX5DV_MKEY_SIG_BLOCK_BAD_GUARD);
}

/* Operands are big-endian, and so is a result of 4 bytes. The words in memory are not. */
static const struct masked_atomic {
	u8 opcode, size;
	u64 before, operands[4], after;
} masked_atomics[] = {
	{ MLX5_OPCODE_ATOMIC_MASKED_FA, 4, 0xffffffff, { 2 }, 1 },
	{ MLX5_OPCODE_ATOMIC_MASKED_FA, 8, 0x01ff01ff, { 0x00010001, 0x80 }, 0x02000100 },
	/* With no carry from any bit, the sum is an exclusive or. */
	{ MLX5_OPCODE_ATOMIC_MASKED_FA, 8, 0xff00ff, { 0x0ff0f0, ~0ULL }, 0xf0f00f },
	{ MLX5_OPCODE_ATOMIC_MASKED_CS, 4, 0x1234, { 0xabcd, 0x0034, 0xff00, 0x00ff }, 0xab34 },
	{ MLX5_OPCODE_ATOMIC_MASKED_CS, 4, 0x1234, { 0xabcd, 0x0035, 0xff00, 0x00ff }, 0x1234 },
	{ MLX5_OPCODE_ATOMIC_MASKED_CS, 8, 0xfULL << 60, { ~0ULL, 0, 0xff }, 0xf0000000000000ff },
};

static void post_masked_atomic(struct ring *ring, const struct masked_atomic *atomic)
{
	struct write_wqe wqe = ring_write_wqe(ring, atomic->size, atomic->size);
	bool is_long = atomic->opcode == MLX5_OPCODE_ATOMIC_MASKED_CS && atomic->size == 8;
	void *operands = wqe.data;

	wqe.data[1 + is_long] = wqe.data[0];
	for (int i = 0; i < (16 << is_long) / atomic->size; i++) {
		u64 operand = htobe64(atomic->operands[i]);

		memcpy(operands + i * atomic->size, (u8 *)(&operand + 1) - atomic->size,
		       atomic->size);
	}
	mlx5dv_set_ctrl_seg(&wqe.ctrl, ring->producer, atomic->opcode, atomic->size == 4 ? 8 : 9,
			    a.qp->qp_num, MLX5_WQE_CTRL_CQ_UPDATE, 4 + is_long, 0, 0);
	ring_doorbell(ring, ring_queue(ring, &wqe, 1 + is_long));
}

static void masked_atomics_change_only_their_bits(void)
{
	struct ring ring;

	connect_plain();
	ring_attach(&ring, &a);
	for (int i = 0; i < ARRAY_SIZE(masked_atomics); i++) {
		const struct masked_atomic *atomic = &masked_atomics[i];
		u64 result = atomic->size == 4 ? htobe32(atomic->before) : atomic->before;
		u16 index = ring.producer;

		step("atomic %d", i);
		set_bytes(&b, atomic->size, &atomic->before, atomic->size);
		post_masked_atomic(&ring, atomic);
		ring_expect_done(&ring, atomic->opcode, index);
		memcpy(a.model + atomic->size, &result, atomic->size);
		memcpy(b.model + atomic->size, &atomic->after, atomic->size);
		check_memory(&a);
		check_memory(&b);
	}
}

const struct test_case test_cases[] = {
	CASE(list_scatters_and_gathers),
	CASE(fixed_size_entries_take_atomics),
	CASE(nesting_has_a_limit),
	CASE_WITH(entries_are_checked, "other_pd", OTHER_PD),
	CASE_WITH(entries_are_checked, "read_only", READ_ONLY),
	CASE_WITH(entries_are_checked, "deregistered", DEREGISTERED),
	CASE_WITH(entries_are_checked, "too_short", TOO_SHORT),
	CASE(interleaved_gathers),
	CASE(a_key_that_names_itself_fails),
	CASE_WITH(signature_is_added_checked_and_stripped, "t10dif", 0),
	CASE_WITH(signature_is_added_checked_and_stripped, "t10dif_seed_0", 1),
	CASE_WITH(signature_is_added_checked_and_stripped, "crc32", 2),
	CASE(masked_atomics_change_only_their_bits),
	{}
};
