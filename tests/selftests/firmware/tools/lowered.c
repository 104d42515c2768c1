// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each limit of the caps file must govern both the query and the verb. The
 * limits have to be low, and the two devices different adapters.
 */
#include "firmware.h"

static u64 limit(const char *key, u64 reported)
{
	u64 value = current_cap(&near, key);

	step("%s is %lu", key, value);
	CHECK_EQ(reported, value);
	return value;
}

static struct ibv_qp *try_qp(enum ibv_qp_type type, struct ibv_qp_cap cap)
{
	static struct ibv_cq *cq;
	struct ibv_qp_init_attr attr = { .qp_type = type, .cap = cap };

	cq = cq ?: MUST(ibv_create_cq(near.ctx, 1, NULL, NULL, 0));
	attr.send_cq = cq;
	attr.recv_cq = cq;
	return ibv_create_qp(near.pd, &attr);
}

static void *new_qp(void)
{
	return try_qp(near.attr.max_mcast_grp ? IBV_QPT_UD : IBV_QPT_RC,
		      (struct ibv_qp_cap){ 1, 1, 1, 1 });
}

static struct ibv_cq *try_cq(int entries)
{
	return ibv_create_cq(near.ctx, entries, NULL, NULL, 0);
}

static struct ibv_srq *try_srq(u32 depth, u32 sges)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = depth, .max_sge = sges } };

	return ibv_create_srq(near.pd, &attr);
}

static void *new_pd(void)
{
	return ibv_alloc_pd(near.ctx);
}

static void *new_cq(void)
{
	return try_cq(1);
}

static void *new_srq(void)
{
	return try_srq(1, 1);
}

static void *new_mr(void)
{
	return ibv_reg_mr(near.pd, map_memory(PAGE), PAGE, 0);
}

/* Exactly @count can be made. Returns the last. */
static void *exhaust(u64 count, void *(*create)(void))
{
	void *last = NULL;

	while (count--)
		last = MUST(create());
	CHECK_REFUSED(create(), ENOMEM);
	return last;
}

/* Destroying one makes room again. The node has a PD, and the QPs share a CQ. */
static void numbers_of_objects(void)
{
	/* On one adapter, both nodes' PDs count. */
	CHECK_OK(ibv_dealloc_pd(far.pd));
	CHECK_OK(ibv_dealloc_pd(exhaust(limit("max_pd", near.attr.max_pd) - 1, new_pd)));
	exhaust(1, new_pd);
	CHECK_OK(ibv_destroy_qp(exhaust(limit("max_qp", near.attr.max_qp), new_qp)));
	exhaust(1, new_qp);
	CHECK_OK(ibv_destroy_cq(exhaust(limit("max_cq", near.attr.max_cq) - 1, new_cq)));
	exhaust(1, new_cq);
	if (near.attr.max_srq) {
		CHECK_OK(ibv_destroy_srq(exhaust(limit("max_srq", near.attr.max_srq), new_srq)));
		exhaust(1, new_srq);
	}
	CHECK_OK(ibv_dereg_mr(exhaust(limit("max_mr", near.attr.max_mr), new_mr)));
	exhaust(1, new_mr);
}

/* A UD request with one SGE takes more than one of the blocks that libmlx5 counts. */
static void sizes_of_a_qp(void)
{
	u32 depth = limit("max_qp_wr", near.attr.max_qp_wr);
	u32 sges = limit("max_sge", near.attr.max_sge);

	MUST(try_qp(IBV_QPT_UD, (struct ibv_qp_cap){ depth / 2, depth, 1, 1 }));
	MUST(try_qp(IBV_QPT_UD, (struct ibv_qp_cap){ 1, 1, sges, sges }));
	CHECK_REFUSED(try_qp(IBV_QPT_UD, (struct ibv_qp_cap){ depth + 1, 1, 1, 1 }), EINVAL);
	CHECK_REFUSED(try_qp(IBV_QPT_UD, (struct ibv_qp_cap){ 1, depth + 1, 1, 1 }), EINVAL);
	CHECK_REFUSED(try_qp(IBV_QPT_UD, (struct ibv_qp_cap){ 1, 1, sges + 1, 1 }), EINVAL);
	CHECK_REFUSED(try_qp(IBV_QPT_UD, (struct ibv_qp_cap){ 1, 1, 1, sges + 1 }), EINVAL);
}

static void sizes_of_a_cq_and_an_srq(void)
{
	u32 entries = limit("max_cqe", near.attr.max_cqe);
	u32 depth = limit("max_srq_wr", near.attr.max_srq_wr);
	u32 sges = limit("max_srq_sge", near.attr.max_srq_sge);

	CHECK_EQ(ibv_resize_cq(MUST(try_cq(entries)), entries + 1), EINVAL);
	CHECK_REFUSED(try_cq(entries + 1), EINVAL);
	MUST(try_srq(depth, sges));
	CHECK_REFUSED(try_srq(depth + 1, 1), EINVAL);
	CHECK_REFUSED(try_srq(1, sges + 1), EINVAL);
}

static int try_transition(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr;
	int mask = end_transition(end, state, &attr);

	return ibv_modify_qp(end->qp, &attr, mask);
}

static void reads_in_flight(void)
{
	u8 most = limit("max_rd_atomic", near.attr.max_qp_rd_atom);
	struct end a, b;

	CHECK_EQ(near.attr.max_qp_init_rd_atom, most);
	open_pair(&a, &b, CONFIG(.size = PAGE, .depth = 4));
	end_move(&a, IBV_QPS_INIT);
	for (enum ibv_qp_state state = IBV_QPS_RTR; state <= IBV_QPS_RTS; state++) {
		a.cfg.rd_atomic = most + 1;
		CHECK_EQ(try_transition(&a, state), EINVAL);
		a.cfg.rd_atomic = most;
		end_move(&a, state);
	}
}

static void size_of_a_message(void)
{
	u32 most = limit("max_msg_size", near.port.max_msg_sz);
	struct end a, b;

	connect_pair(&a, &b, CONFIG(.size = most + PAGE, .depth = 4));
	transfer(&a, IBV_WR_RDMA_WRITE, 0, most);
	post(&a, IBV_WR_RDMA_WRITE, 1, 1, most + 1);
	expect_send_error(&a, 1, IBV_WC_LOC_LEN_ERR);
	check_memory(&b);
}

static void size_of_a_packet(void)
{
	u32 most = limit("max_mtu", 128 << near.port.max_mtu);
	struct end a, b;

	CHECK_EQ(near.port.active_mtu, near.port.max_mtu);
	open_pair(&a, &b, CONFIG(.size = PAGE, .depth = 4, .mtu = near.port.max_mtu + 1));
	end_move(&a, IBV_QPS_INIT);
	CHECK_EQ(try_transition(&a, IBV_QPS_RTR), EINVAL);

	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UD, .size = 2 * PAGE, .depth = 4));
	transfer(&a, IBV_WR_SEND, 0, most);
	post(&a, IBV_WR_SEND, 1, 0, most + 1);
	expect_send_error(&a, 1, IBV_WC_LOC_LEN_ERR);
}

/* The region is as large as it may be, and the memory goes on behind it. */
static void size_of_a_region(void)
{
	size_t most = limit("max_mr_size", near.attr.max_mr_size);
	u8 *memory = map_untouched(most + PAGE);
	struct ibv_mr *mr;
	struct work work;
	struct end a, b;

	CHECK_REFUSED(ibv_reg_mr(near.pd, memory, most + 1, FULL_ACCESS), EINVAL);
	CHECK_REFUSED(ibv_reg_mr(near.pd, memory, most + 1, ODP_ACCESS), EINVAL);
	mr = MUST(ibv_reg_mr(near.pd, memory, most, FULL_ACCESS));

	connect_pair(&a, &b, CONFIG(.size = 2 * PAGE, .depth = 4));
	a.buf = memory + most - PAGE;
	a.mr = mr;
	scramble(&a, 0, 2 * PAGE);
	transfer(&b, IBV_WR_RDMA_WRITE, PAGE - 4 * KIB, 4 * KIB);
	work_init(&work, &b, IBV_WR_RDMA_WRITE, 1, PAGE - 100, 101);
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
}

static int attach(struct ibv_qp *qp, u8 number)
{
	const union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = number } };

	return ibv_attach_mcast(qp, &group, 0);
}

static void multicast_groups(void)
{
	u32 groups = limit("max_mcast_groups", near.attr.max_mcast_grp);
	u32 members = limit("max_mcast_qp_attach", near.attr.max_mcast_qp_attach);
	struct ibv_qp *qp = MUST(new_qp());

	for (int i = 1; i <= groups; i++)
		CHECK_OK(attach(qp, i));
	CHECK_EQ(attach(qp, groups + 1), ENOMEM);
	for (int i = 1; i < members; i++)
		CHECK_OK(attach(MUST(new_qp()), 1));
	CHECK_EQ(attach(MUST(new_qp()), 1), ENOMEM);
}

/* The connection manager's own QP, CQ and PD do not count, and its messages pass. */
static void rdma_cm_with_one_of_each(void)
{
	struct cm_end client, server;

	CHECK_OK(ibv_dealloc_pd(near.pd));
	CHECK_OK(ibv_dealloc_pd(far.pd));
	cm_prepare(&client, &near, &server, &far);
	cm_connect(&client, &server, CONFIG(.size = 4 * KIB, .depth = 1));
	transfer(&client.end, IBV_WR_SEND, 0, near.port.max_msg_sz);
	transfer(&server.end, IBV_WR_RDMA_READ, 0, near.port.max_msg_sz);
}

const struct test_case test_cases[] = {
	CASE(numbers_of_objects),
	CASE(sizes_of_a_qp),
	CASE(sizes_of_a_cq_and_an_srq),
	CASE(reads_in_flight),
	CASE(size_of_a_message),
	CASE(size_of_a_packet),
	CASE(size_of_a_region),
	CASE(multicast_groups),
	CASE(rdma_cm_with_one_of_each),
	{}
};
