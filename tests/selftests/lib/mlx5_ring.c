// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mlx5_ring.h"

void ring_attach(struct ring *ring, struct end *end)
{
	struct mlx5dv_obj objects = {
		.qp = { end->qp, &ring->qp },
		.cq = { end->send_cq, &ring->cq },
	};

	*ring = (struct ring){ .end = end };
	CHECK_OK(mlx5dv_init_obj(&objects, MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ));
}

void ring_set_control(const struct ring *ring, struct write_wqe *wqe, int opcode, int segments)
{
	mlx5dv_set_ctrl_seg(&wqe->ctrl, ring->producer, opcode, 0, ring->end->qp->qp_num,
			    MLX5_WQE_CTRL_CQ_UPDATE, segments, 0, 0);
}

struct write_wqe ring_write_wqe(const struct ring *ring, size_t offset, u32 len)
{
	const struct end *end = ring->end;
	struct write_wqe wqe = {
		.remote.raddr = htobe64((uintptr_t)end->peer->buf + offset),
		.remote.rkey = htobe32(end->peer->mr->rkey),
	};

	ring_set_control(ring, &wqe, MLX5_OPCODE_RDMA_WRITE, 3);
	mlx5dv_set_data_seg(wqe.data, len, end->mr->lkey, (uintptr_t)end->buf + offset);
	return wqe;
}

u64 ring_queue(struct ring *ring, const struct write_wqe *wqe, int blocks)
{
	u64 doorbell;

	for (int i = 0; i < blocks; i++) {
		size_t slot = ring->producer++ % ring->qp.sq.wqe_cnt;

		memcpy(ring->qp.sq.buf + slot * MLX5_SEND_WQE_BB,
		       (const void *)wqe + i * MLX5_SEND_WQE_BB, MLX5_SEND_WQE_BB);
	}
	__atomic_store_n(&ring->qp.dbrec[MLX5_SND_DBR], htobe32(ring->producer), __ATOMIC_SEQ_CST);
	memcpy(&doorbell, wqe, sizeof(doorbell));
	return doorbell;
}

u64 ring_queue_request(struct ring *ring, struct write_wqe *wqe, int opcode,
		       const struct mlx5_wqe_av *av)
{
	ring_set_control(ring, wqe, opcode, av ? 6 : 3);
	if (av) {
		memmove(&wqe->data[2], &wqe->remote, 32);
		memcpy(&wqe->remote, av, sizeof(*av));
	}
	return ring_queue(ring, wqe, av ? 2 : 1);
}

void ring_doorbell(const struct ring *ring, u64 value)
{
	__atomic_store_n((u64 *)ring->qp.bf.reg, value, __ATOMIC_RELEASE);
}

struct mlx5_cqe64 *ring_peek(const struct ring *ring)
{
	size_t slot = ring->consumer % ring->cq.cqe_cnt;
	/* Of a 128-byte slot, the second half is the entry. */
	struct mlx5_cqe64 *cqe = ring->cq.buf + (slot + 1) * ring->cq.cqe_size - sizeof(*cqe);
	u8 op_own = __atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE);

	if (op_own >> 4 == MLX5_CQE_INVALID ||
	    (op_own & MLX5_CQE_OWNER_MASK) != ring->consumer / ring->cq.cqe_cnt % 2)
		return NULL;
	return cqe;
}

struct mlx5_cqe64 *ring_next(struct ring *ring)
{
	struct mlx5_cqe64 *cqe;
	struct wait wait = {};

	while (!(cqe = ring_peek(ring)))
		keep_waiting(&wait, "a CQE");
	ring->cq.dbrec[0] = htobe32(++ring->consumer);
	return cqe;
}

void ring_expect_done(struct ring *ring, int opcode, u16 index)
{
	struct mlx5_cqe64 *cqe = ring_next(ring);

	CHECK_EQ(mlx5dv_get_cqe_opcode(cqe), MLX5_CQE_REQ);
	CHECK_EQ(be32toh(cqe->sop_drop_qpn), opcode << 24 | ring->end->qp->qp_num);
	CHECK_EQ(be16toh(cqe->wqe_counter), index);
}
