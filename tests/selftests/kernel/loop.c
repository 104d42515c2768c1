// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An RC QP that is its own peer. */
#include <rdma/ib_cache.h>

#include "consumer.h"

#define WAIT	(10 * HZ)

struct ib_qp_init_attr loop_qp_attr(const struct loop *loop, enum ib_qp_type type)
{
	return (struct ib_qp_init_attr) {
		.qp_type = type,
		.send_cq = loop->cq,
		.recv_cq = loop->cq,
		.srq = loop->srq,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		/* Draining takes one more entry of each queue. */
		.cap.max_send_wr = DEPTH + 1,
		.cap.max_recv_wr = loop->srq ? 0 : DEPTH + 1,
		.cap.max_send_sge = 2,
		.cap.max_recv_sge = loop->srq ? 0 : 1,
		.cap.max_inline_data = INLINE_SIZE,
	};
}

static int path_to_self(struct ib_device *device, int gid_index, struct rdma_ah_attr *path)
{
	const struct ib_gid_attr *gid = rdma_get_gid_attr(device, PORT, gid_index);
	union ib_gid address;
	int err;

	if (IS_ERR(gid))
		return PTR_ERR(gid);
	address = gid->gid;
	path->type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_port_num(path, PORT);
	rdma_ah_set_grh(path, &address, 0, gid_index, 64, 0);
	err = rdma_read_gid_l2_fields(gid, NULL, path->roce.dmac);
	rdma_put_gid_attr(gid);
	return err;
}

static int move(struct ib_qp *qp, struct ib_qp_attr *attr, enum ib_qp_state state, int mask)
{
	attr->qp_state = state;
	return CHECK(!ib_modify_qp(qp, attr, IB_QP_STATE | mask));
}

static int connect_to_self(struct ib_qp *qp, int gid_index)
{
	struct ib_qp_attr attr = {
		.port_num = PORT,
		.qp_access_flags = IB_ACCESS_REMOTE_ATOMIC,
		.path_mtu = IB_MTU_256,
		.dest_qp_num = qp->qp_num,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.min_rnr_timer = 14,
		.timeout = 17,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	return CHECK(!path_to_self(qp->device, gid_index, &attr.ah_attr)) ?:
	       move(qp, &attr, IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS) ?:
	       move(qp, &attr, IB_QPS_RTR,
		    IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
		    IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER) ?:
	       move(qp, &attr, IB_QPS_RTS,
		    IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
		    IB_QP_MAX_QP_RD_ATOMIC);
}

int loop_open(struct loop *loop, struct ib_device *device, int gid_index, bool with_srq)
{
	struct ib_srq_init_attr srq_attr = { .attr = { .max_wr = DEPTH, .max_sge = 1 } };
	struct ib_qp_init_attr qp_attr;

	loop->pd = ib_alloc_pd(device, 0);
	if (CHECK(!IS_ERR(loop->pd)))
		return PTR_ERR(loop->pd);
	loop->page = (u8 *)get_zeroed_page(GFP_KERNEL);
	if (!loop->page)
		return -ENOMEM;
	loop->dma = ib_dma_map_single(device, loop->page, PAGE_SIZE, DMA_BIDIRECTIONAL);
	loop->cq = ib_alloc_cq(device, NULL, 4 * DEPTH, 0, IB_POLL_WORKQUEUE);
	if (CHECK(!IS_ERR(loop->cq)))
		return PTR_ERR(loop->cq);
	if (with_srq)
		loop->srq = ib_create_srq(loop->pd, &srq_attr);
	if (CHECK(!IS_ERR(loop->srq)))
		return PTR_ERR(loop->srq);
	qp_attr = loop_qp_attr(loop, IB_QPT_RC);
	loop->qp = ib_create_qp(loop->pd, &qp_attr);
	return CHECK(!IS_ERR(loop->qp)) ?: connect_to_self(loop->qp, gid_index);
}

void loop_close(struct loop *loop)
{
	if (!IS_ERR_OR_NULL(loop->qp))
		ib_destroy_qp(loop->qp);
	if (!IS_ERR_OR_NULL(loop->mr))
		ib_dereg_mr(loop->mr);
	if (!IS_ERR_OR_NULL(loop->srq))
		ib_destroy_srq(loop->srq);
	if (!IS_ERR_OR_NULL(loop->cq))
		ib_free_cq(loop->cq);
	if (loop->page) {
		ib_dma_unmap_single(loop->pd->device, loop->dma, PAGE_SIZE, DMA_BIDIRECTIONAL);
		free_page((unsigned long)loop->page);
	}
	if (!IS_ERR_OR_NULL(loop->pd))
		ib_dealloc_pd(loop->pd);
}

struct ib_sge loop_sge(const struct loop *loop, size_t offset, u32 length)
{
	return (struct ib_sge) { loop->dma + offset, length, loop->pd->local_dma_lkey };
}

static void request_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct request *request = container_of(wc->wr_cqe, struct request, cqe);

	request->wc = *wc;
	complete(&request->done);
}

static struct ib_cqe *request_start(struct request *request)
{
	request->cqe.done = request_done;
	init_completion(&request->done);
	return &request->cqe;
}

int loop_post_recv(struct loop *loop, int index, size_t offset, u32 length)
{
	struct ib_sge sge = loop_sge(loop, offset, length);
	struct ib_recv_wr wr = {
		.wr_cqe = request_start(&loop->receives[index]),
		.sg_list = &sge,
		.num_sge = 1,
	};

	return loop->srq ? ib_post_srq_recv(loop->srq, &wr, NULL) :
			   ib_post_recv(loop->qp, &wr, NULL);
}

int loop_post_send(struct loop *loop, int index, struct ib_send_wr *wr)
{
	wr->wr_cqe = request_start(&loop->sends[index]);
	return ib_post_send(loop->qp, wr, NULL);
}

int expect_status(struct request *request, enum ib_wc_status status)
{
	if (CHECK(wait_for_completion_timeout(&request->done, WAIT)))
		return -ETIMEDOUT;
	if (request->wc.status != status)
		pr_info("completed with \"%s\"\n", ib_wc_status_msg(request->wc.status));
	return CHECK(request->wc.status == status);
}
