// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posting work. Every buffer has a model beside it, to which each request is
 * applied in plain C. Comparing the two whole finds stray bytes as well as
 * missing ones.
 */
#include <endian.h>
#include <infiniband/mlx5dv.h>

#include "selftest.h"

bool is_atomic(enum ibv_wr_opcode op)
{
	return op == IBV_WR_ATOMIC_CMP_AND_SWP || op == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

enum ibv_wr_opcode add_or_read(void)
{
	return has_atomics() ? IBV_WR_ATOMIC_FETCH_AND_ADD : IBV_WR_RDMA_READ;
}

bool is_send(enum ibv_wr_opcode op)
{
	return op == IBV_WR_SEND || op == IBV_WR_SEND_WITH_IMM || op == IBV_WR_SEND_WITH_INV;
}

bool consumes_receive(enum ibv_wr_opcode op)
{
	return is_send(op) || op == IBV_WR_RDMA_WRITE_WITH_IMM;
}

__be32 immediate_of(u64 id)
{
	return htobe32(0xa1b2c3d4 ^ id);
}

struct ibv_sge sge_at(const struct end *end, size_t offset, u32 len)
{
	return (struct ibv_sge){ (uintptr_t)end->buf + offset, len, end->mr->lkey };
}

void work_aim(struct work *work, size_t remote_offset, u32 rkey)
{
	u64 addr = (uintptr_t)work->end->peer->buf + remote_offset;
	struct ibv_send_wr *wr = &work->wr;

	work->remote_offset = remote_offset;
	if (is_atomic(wr->opcode)) {
		wr->wr.atomic.remote_addr = addr;
		wr->wr.atomic.rkey = rkey;
	} else if (!is_send(wr->opcode)) {
		wr->wr.rdma.remote_addr = addr;
		wr->wr.rdma.rkey = rkey;
	}
}

void work_init(struct work *work, struct end *end, enum ibv_wr_opcode op, u64 id,
	       size_t offset, u32 len)
{
	struct ibv_send_wr *wr = &work->wr;
	struct end *peer = end->peer;

	work->end = end;
	work->sge[0] = sge_at(end, offset, len);
	*wr = (struct ibv_send_wr){
		.wr_id = id,
		.opcode = op,
		.sg_list = work->sge,
		.num_sge = !!len,
		.send_flags = IBV_SEND_SIGNALED,
	};
	if (op == IBV_WR_SEND_WITH_IMM || op == IBV_WR_RDMA_WRITE_WITH_IMM)
		wr->imm_data = immediate_of(id);
	work_aim(work, offset, peer->mr->rkey);

	if (is_atomic(op)) {
		need_atomics();
		wr->wr.atomic.compare_add = random_u64();
		wr->wr.atomic.swap = random_u64();
	}
	if (end->cfg.type == IBV_QPT_UD) {
		wr->wr.ud.ah = end->ah;
		wr->wr.ud.remote_qpn = peer->qp->qp_num;
		wr->wr.ud.remote_qkey = QKEY;
	}
	if (end->cfg.type == IBV_QPT_XRC_SEND)
		CHECK_OK(ibv_get_srq_num(peer->cfg.srq, &wr->qp_type.xrc.remote_srqn));
}

void work_chain(struct work *works, int count)
{
	for (int i = 1; i < count; i++)
		works[i - 1].wr.next = &works[i].wr;
}

static void build_operation(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	switch (wr->opcode) {
	case IBV_WR_SEND:
		ibv_wr_send(qp);
		break;
	case IBV_WR_SEND_WITH_IMM:
		ibv_wr_send_imm(qp, wr->imm_data);
		break;
	case IBV_WR_RDMA_WRITE:
		ibv_wr_rdma_write(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		ibv_wr_rdma_write_imm(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr, wr->imm_data);
		break;
	case IBV_WR_RDMA_READ:
		ibv_wr_rdma_read(qp, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		break;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		ibv_wr_atomic_cmp_swp(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
				      wr->wr.atomic.compare_add, wr->wr.atomic.swap);
		break;
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		ibv_wr_atomic_fetch_add(qp, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
					wr->wr.atomic.compare_add);
		break;
	default:
		FAIL("no ibv_wr_*() form of opcode %d here", wr->opcode);
	}
}

static void build_payload(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	struct ibv_data_buf pieces[MAX_SGES];

	if (wr->num_sge > 1 || wr->send_flags & IBV_SEND_INLINE)
		rxe_defect("adds up the lengths of ibv_wr_*() lists wrongly in rdma-core 56");
	if (!(wr->send_flags & IBV_SEND_INLINE)) {
		ibv_wr_set_sge_list(qp, wr->num_sge, wr->sg_list);
		return;
	}
	for (int i = 0; i < wr->num_sge; i++) {
		pieces[i].addr = (void *)wr->sg_list[i].addr;
		pieces[i].length = wr->sg_list[i].length;
	}
	ibv_wr_set_inline_data_list(qp, wr->num_sge, pieces);
}

static void post_with_wr_api(struct end *end, const struct ibv_send_wr *wr)
{
	struct ibv_qp_ex *qp = MUST(ibv_qp_to_qp_ex(end->qp));

	ibv_wr_start(qp);
	for (; wr; wr = wr->next) {
		qp->wr_id = wr->wr_id;
		qp->wr_flags = wr->send_flags;
		build_operation(qp, wr);
		if (end->cfg.type == IBV_QPT_UD)
			ibv_wr_set_ud_addr(qp, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
					   wr->wr.ud.remote_qkey);
		if (end->cfg.type == IBV_QPT_XRC_SEND)
			ibv_wr_set_xrc_srqn(qp, wr->qp_type.xrc.remote_srqn);
		if (end->cfg.type == IBV_QPT_DRIVER)
			mlx5dv_wr_set_dc_addr(mlx5dv_qp_ex_from_ibv_qp_ex(qp), end->ah,
					      end->peer->qp->qp_num, end->dc_key);
		build_payload(qp, wr);
	}
	CHECK_OK(ibv_wr_complete(qp));
}

void work_post(struct work *work)
{
	struct ibv_send_wr *bad;

	if (work->wr.send_flags & IBV_SEND_INLINE && work->wr.num_sge > 1)
		need_library(LIB_INLINE_LISTS);
	if (work->end->cfg.wr_api && is_atomic(work->wr.opcode))
		need_library(LIB_WR_ATOMICS);
	if (work->end->cfg.wr_api)
		post_with_wr_api(work->end, &work->wr);
	else
		CHECK_OK(ibv_post_send(work->end->qp, &work->wr, &bad));
}

static u8 *model_of(const struct end *end, const struct ibv_sge *sge)
{
	return end->model + (sge->addr - (uintptr_t)end->buf);
}

static void apply_atomic(const struct ibv_send_wr *wr, u8 *result, u64 *target)
{
	memcpy(result, target, sizeof(*target));
	if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		*target += wr->wr.atomic.compare_add;
	else if (*target == wr->wr.atomic.compare_add)
		*target = wr->wr.atomic.swap;
}

void work_apply(const struct work *work)
{
	u8 *remote = work->end->peer->model + work->remote_offset;
	const struct ibv_send_wr *wr = &work->wr;

	if (work->end->cfg.type == IBV_QPT_UD)
		remote += GRH_SIZE;
	for (int i = 0; i < wr->num_sge; i++) {
		u8 *local = model_of(work->end, &work->sge[i]);

		if (is_atomic(wr->opcode))
			apply_atomic(wr, local, (u64 *)remote);
		else if (wr->opcode == IBV_WR_RDMA_READ)
			memmove(local, remote, work->sge[i].length);
		else
			memmove(remote, local, work->sge[i].length);
		remote += work->sge[i].length;
	}
}

void work_run(struct work *work)
{
	struct end *end = work->end, *peer = end->peer;
	u32 header = end->cfg.type == IBV_QPT_UD ? GRH_SIZE : 0;
	enum ibv_wr_opcode op = work->wr.opcode;
	u64 id = work->wr.wr_id;
	u32 len = 0;

	for (int i = 0; i < work->wr.num_sge; i++)
		len += work->sge[i].length;
	if (consumes_receive(op))
		post_recv(peer, id, work->remote_offset, is_send(op) ? header + len : 0);
	work_apply(work);
	work_post(work);
	expect_done(end, op, id, len);
	if (consumes_receive(op))
		expect_recv(peer, op, id, len);
	else if (end->cfg.type == IBV_QPT_UC)
		expect_memory(peer);	/* nothing acknowledges it */

	/* The datagram tests look into the header. */
	if (header)
		accept_bytes(peer, work->remote_offset, header);
	check_memory(end);
	check_memory(peer);
}

void post(struct end *end, enum ibv_wr_opcode op, u64 id, size_t offset, u32 len)
{
	struct work work;

	work_init(&work, end, op, id, offset, len);
	work_post(&work);
}

void post_applied(struct end *end, enum ibv_wr_opcode op, u64 id, size_t offset,
		  u32 len)
{
	struct work work;

	work_init(&work, end, op, id, offset, len);
	work_apply(&work);
	work_post(&work);
}

void post_recv_list(struct end *end, u64 id, struct ibv_sge *sges, int count)
{
	struct ibv_recv_wr *bad, wr = { .wr_id = id, .sg_list = sges, .num_sge = count };

	if (end->cfg.srq)
		CHECK_OK(ibv_post_srq_recv(end->cfg.srq, &wr, &bad));
	else
		CHECK_OK(ibv_post_recv(end->qp, &wr, &bad));
}

void post_recv(struct end *end, u64 id, size_t offset, u32 len)
{
	struct ibv_sge sge = sge_at(end, offset, len);

	post_recv_list(end, id, &sge, !!len);
}

void transfer(struct end *end, enum ibv_wr_opcode op, size_t offset, u32 len)
{
	struct work work;

	scramble(op == IBV_WR_RDMA_READ ? end->peer : end, offset, len);
	work_init(&work, end, op, random_u64(), offset, len);
	work_run(&work);
}

void transfer_each(struct end *end)
{
	transfer(end, IBV_WR_SEND, 1, 900);
	transfer(end, IBV_WR_SEND_WITH_IMM, 2, 30);
	if (end->cfg.type == IBV_QPT_UD)
		return;
	transfer(end, IBV_WR_SEND, 3, 5000);
	transfer(end, IBV_WR_RDMA_WRITE, 4, 5000);
	transfer(end, IBV_WR_RDMA_WRITE_WITH_IMM, 5, 5000);
	if (end->cfg.type == IBV_QPT_UC)
		return;
	transfer(end, IBV_WR_RDMA_READ, 6, 5000);
	if (!has_atomics() || (end->cfg.wr_api && !library_has(LIB_WR_ATOMICS)))
		return;
	transfer(end, IBV_WR_ATOMIC_FETCH_AND_ADD, 8, 8);
	transfer(end, IBV_WR_ATOMIC_CMP_AND_SWP, 16, 8);
}

void scramble(struct end *end, size_t offset, size_t len)
{
	random_fill(end->model + offset, len);
	memcpy(end->buf + offset, end->model + offset, len);
	publish(end, offset, len);
}

void set_bytes(struct end *end, size_t offset, const void *bytes, size_t len)
{
	memcpy(end->model + offset, bytes, len);
	memcpy(end->buf + offset, bytes, len);
	publish(end, offset, len);
}

void accept_bytes(struct end *end, size_t offset, size_t len)
{
	refresh(end);
	memcpy(end->model + offset, end->buf + offset, len);
}

void check_memory(const struct end *end)
{
	size_t first = 0, last = end->cfg.size - 1;

	refresh(end);
	if (!memcmp(end->buf, end->model, end->cfg.size))
		return;
	while (first < last && end->buf[first] == end->model[first])
		first++;
	while (last > first && end->buf[last] == end->model[last])
		last--;
	FAIL("%s buffer is wrong from byte %zu (%#x, expected %#x) to byte %zu",
	     end->node == &near ? "near" : "far", first, end->buf[first], end->model[first], last);
}
