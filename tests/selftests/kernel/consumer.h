/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A kernel consumer that tests one device. Each case returns 0 or an errno. */
#ifndef CONSUMER_H
#define CONSUMER_H

#include <linux/completion.h>
#include <rdma/ib_verbs.h>

#define PORT		1
#define DEPTH		8
#define INLINE_SIZE	64

/* Says which condition is false. Chain these with "?:". */
#define CHECK(cond)	check_at(__FILE__, __LINE__, #cond, cond)
int check_at(const char *file, int line, const char *what, bool holds);

struct request {
	struct ib_cqe cqe;
	struct completion done;
	struct ib_wc wc;
};

/* An RC QP that is its own peer, and one page of memory. */
struct loop {
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	struct ib_mr *mr;
	u8 *page;
	u64 dma;
	/* Here, so that they outlive every completion. */
	struct request sends[DEPTH];
	struct request receives[DEPTH];
};

/* loop.c. Close a loop even if opening it failed. */
int loop_open(struct loop *loop, struct ib_device *device, int gid_index, bool with_srq);
void loop_close(struct loop *loop);
struct ib_qp_init_attr loop_qp_attr(const struct loop *loop, enum ib_qp_type type);
struct ib_sge loop_sge(const struct loop *loop, size_t offset, u32 length);
int loop_post_recv(struct loop *loop, int index, size_t offset, u32 length);
int loop_post_send(struct loop *loop, int index, struct ib_send_wr *wr);
int expect_status(struct request *request, enum ib_wc_status status);

/* queues.c */
int test_shared_receive_queue(struct loop *loop);
int test_inline_data(struct loop *loop);
int test_atomics(struct loop *loop);
int test_drain(struct loop *loop);
int test_dma_region_has_no_remote_rights(struct loop *loop);

/* flags.c */
int test_blocking_is_offered(struct loop *loop);
int test_blocking_is_not_offered(struct loop *loop);
int test_bad_create_flags(struct loop *loop);

#endif
