/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Driving an mlx5 send queue and its CQ by hand, as UCX does. */
#ifndef SELFTEST_MLX5_RING_H
#define SELFTEST_MLX5_RING_H

#include <infiniband/mlx5dv.h>

#include "selftest.h"

struct ring {
	struct end *end;
	struct mlx5dv_qp qp;
	struct mlx5dv_cq cq;
	u16 producer;	/* in 64-byte blocks */
	u32 consumer;
};

/* A signalled WRITE with one SGE, and room for a test to add to it. */
struct write_wqe {
	struct mlx5_wqe_ctrl_seg ctrl;
	struct mlx5_wqe_raddr_seg remote;
	struct mlx5_wqe_data_seg data[6];
};

void ring_attach(struct ring *ring, struct end *end);
void ring_set_control(const struct ring *ring, struct write_wqe *wqe, int opcode, int segments);
struct write_wqe ring_write_wqe(const struct ring *ring, size_t offset, u32 len);
/* Queues the WQE and updates the record. Returns what the doorbell is to be given. */
u64 ring_queue(struct ring *ring, const struct write_wqe *wqe, int blocks);
/* The same for a WRITE or READ with one SGE. A DC initiator needs @av, and others give NULL. */
u64 ring_queue_request(struct ring *ring, struct write_wqe *wqe, int opcode,
		       const struct mlx5_wqe_av *av);
void ring_doorbell(const struct ring *ring, u64 value);
struct mlx5_cqe64 *ring_peek(const struct ring *ring);
struct mlx5_cqe64 *ring_next(struct ring *ring);
void ring_expect_done(struct ring *ring, int opcode, u16 index);

#endif
