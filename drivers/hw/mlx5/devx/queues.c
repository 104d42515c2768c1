// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that create CQs, RMPs, QPs and DC targets. An RMP is what the verbs call an SRQ. */
#include "../../connectx/cq.h"
#include "../../connectx/srq.h"
#include "../qp.h"
#include "devx.h"

#define PLACE(field, umem_id, offset) ((struct mlx5_place) { field, umem_id, offset })

static int check_uar(struct mlx5_exchange *exchange, u32 index)
{
	if (xa_load(&to_mlx5_context(exchange->call.context)->uars, index))
		return 0;
	return srn_mlx5_unknown(exchange, "uar_page", "UAR", index);
}

static struct srn_cq_ring *create_cq_ring(struct mlx5_exchange *exchange, u32 capacity)
{
	const struct mlx5_cqc *cqc = &exchange->command.cqc;
	struct cx_cq *cq = srn_mlx5_alloc_cq(&exchange->call, capacity, cqc->cqe_sz ? 128 : 64);
	int err;

	if (IS_ERR(cq))
		return ERR_CAST(cq);
	cq->ignore_overrun = cqc->oi;
	cq->collapsed = cqc->cc;
	err = srn_mlx5_view_queue(exchange, &cq->queue,
				  PLACE("cq_umem_id", cqc->cq_umem_id, cqc->cq_umem_offset),
				  cqc->cc ? cq->slot_size : cx_cq_size(cq),
				  PLACE("dbr_umem_id", cqc->dbr_umem_id, cqc->dbr_addr));
	if (!err && !srn_umem_is_writable(cq->queue.ring.umem))
		err = srn_set_error(&exchange->call.errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				    "cq_umem_id is %#llx, a umem without LOCAL_WRITE",
				    cqc->cq_umem_id);
	return cx_cq_finish(cq, err);
}

int srn_mlx5_devx_create_cq(struct mlx5_exchange *exchange, struct mlx5_object *object)
{
	const struct mlx5_cqc *cqc = &exchange->command.cqc;
	struct srn_event_handler handler = srn_mlx5_event_handler(object);
	struct ib_cq_init_attr attr = { .cqe = BIT(cqc->log_cq_size) - 1 };
	struct srn_call *call = &exchange->call;
	struct srn_cq_ring *ring;
	int err;

	if (cqc->c_eqn >= call->ibdev->num_comp_vectors)
		return srn_mlx5_unknown(exchange, "c_eqn", "event queue", cqc->c_eqn);
	err = check_uar(exchange, cqc->uar_page) ?:
	      srn_check_limit(&call->errinfo, "log_cq_size", cqc->log_cq_size,
			      ilog2(call->caps->max_cqe + 1));
	if (err)
		return err;
	if (call->caps->features & SRN_FEATURE_TIMESTAMPS)
		attr.flags = IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;

	object->cq = srn_cq_create(call, &attr, &handler);
	if (IS_ERR(object->cq))
		return PTR_ERR(object->cq);
	ring = create_cq_ring(exchange, attr.cqe);
	if (IS_ERR(ring)) {
		srn_cq_destroy(object->cq);
		return PTR_ERR(ring);
	}
	/* The field cannot hold a period that is too long. */
	if (call->caps->features & SRN_FEATURE_CQ_MODERATION)
		srn_cq_moderate(object->cq, cqc->cq_max_count, cqc->cq_period, &call->errinfo);
	object->number = srn_cq_number(object->cq);
	srn_cq_publish(object->cq, ring);
	return 0;
}

void srn_mlx5_query_cq(struct srn_cq *core_cq, struct mlx5_cqc *cqc)
{
	const struct cx_cq *cq = to_cx_cq(srn_cq_ring(core_cq));

	cqc->cqe_sz = READ_ONCE(cq->slot_size) == 128;
	cqc->cc = cq->collapsed;
	cqc->oi = cq->ignore_overrun;
	cqc->log_cq_size = ilog2(READ_ONCE(cq->ring.capacity) + 1);
	cqc->producer_counter = READ_ONCE(cq->produced);
}

static int publish_rmp(struct mlx5_exchange *exchange, struct mlx5_object *object,
		       const struct ib_srq_attr *attr)
{
	const struct mlx5_rmpc *rmpc = &exchange->command.rmpc;
	struct cx_srq *srq;
	int err;

	object->number = srn_srq_number(object->srq);
	srq = cx_srq_alloc(&exchange->call, object->number, BIT(rmpc->log_wq_sz),
			   BIT(rmpc->log_wq_stride));
	if (IS_ERR(srq))
		return PTR_ERR(srq);
	srq->cyclic = rmpc->wq_type;
	err = srn_mlx5_view_queue(exchange, &srq->queue,
				  PLACE("wq_umem_id", rmpc->wq_umem_id, rmpc->wq_umem_offset),
				  srq->entries * srq->stride,
				  PLACE("dbr_umem_id", rmpc->dbr_umem_id, rmpc->dbr_addr));
	if (err) {
		cx_srq_destroy(&srq->ring);
		return err;
	}
	srn_srq_publish(object->srq, &srq->ring, attr);
	return srn_srq_set_limit(object->srq, rmpc->lwm, &exchange->call.errinfo);
}

int srn_mlx5_devx_create_rmp(struct mlx5_exchange *exchange, struct mlx5_object *object)
{
	const struct mlx5_rmpc *rmpc = &exchange->command.rmpc;
	struct srn_call *call = &exchange->call;
	struct srn_srq_init init = {
		.type = IB_SRQT_BASIC,
		.attr.max_wr = BIT(rmpc->log_wq_sz) - 1,
		.attr.max_sge = BIT(rmpc->log_wq_stride) / CX_UNIT - 1,
		.handler = srn_mlx5_event_handler(object),
	};
	int err;

	if (!(call->caps->features & SRN_FEATURE_SRQ))
		return srn_set_error(&call->errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				     "SRQs are not offered");
	err = srn_check_limit(&call->errinfo, "lwm", rmpc->lwm, init.attr.max_wr);
	if (err)
		return err;
	init.pd = srn_pd_get(call, rmpc->pd);
	if (!init.pd)
		return srn_mlx5_unknown(exchange, "pd", "PD", rmpc->pd);
	object->srq = srn_srq_create(call, &init);
	srn_pd_put(init.pd);
	if (IS_ERR(object->srq))
		return PTR_ERR(object->srq);

	err = publish_rmp(exchange, object, &init.attr);
	if (err)
		srn_srq_destroy(object->srq);
	return err;
}

void srn_mlx5_query_rmp(struct srn_srq *srq, struct mlx5_rmpc *rmpc)
{
	struct ib_srq_attr attr;

	srn_srq_query(srq, &attr);
	rmpc->state = 1;
	rmpc->wq_type = to_cx_srq(srn_srq_ring(srq))->cyclic;
	rmpc->lwm = attr.srq_limit;
	rmpc->log_wq_stride = ilog2((attr.max_sge + 1) * CX_UNIT);
	rmpc->log_wq_sz = ilog2(attr.max_wr + 1);
}

/* Fills in the objects that the QP builds on. The caller puts them, on failure too. */
static int get_parts(struct mlx5_exchange *exchange, struct srn_qp_init *init)
{
	const struct mlx5_qpc *qpc = &exchange->command.qpc;
	bool dct = init->type == SRN_QPT_DCT;
	struct srn_call *call = &exchange->call;
	/* A side that the QP lacks need not have a CQ. */
	u32 send_cqn = qpc->no_sq && !qpc->cqn_snd ? qpc->cqn_rcv : qpc->cqn_snd;
	u32 recv_cqn = qpc->rq_type == MLX5_NO_RQ && !qpc->cqn_rcv ? send_cqn : qpc->cqn_rcv;

	init->pd = srn_pd_get(call, qpc->pd);
	if (!init->pd)
		return srn_mlx5_unknown(exchange, "pd", "PD", qpc->pd);
	init->send_cq = srn_cq_get(call, send_cqn);
	if (!init->send_cq)
		return srn_mlx5_unknown(exchange, dct ? "cqn" : "cqn_snd", "CQ", send_cqn);
	init->recv_cq = srn_cq_get(call, recv_cqn);
	if (!init->recv_cq)
		return srn_mlx5_unknown(exchange, "cqn_rcv", "CQ", recv_cqn);
	if (qpc->rq_type != MLX5_SHARED_RQ)
		return 0;
	init->srq = srn_srq_get(call, qpc->srqn_rmpn_xrqn);
	if (!init->srq)
		return srn_mlx5_unknown(exchange, dct ? "srqn_xrqn" : "srqn_rmpn_xrqn", "SRQ",
					qpc->srqn_rmpn_xrqn);
	return 0;
}

static struct srn_qp *create_core_qp(struct mlx5_exchange *exchange, struct srn_qp_init *init)
{
	int err = get_parts(exchange, init);
	struct srn_qp *qp = err ? ERR_PTR(err) : srn_qp_create(&exchange->call, init);

	srn_srq_put(init->srq);
	srn_cq_put(init->recv_cq);
	srn_cq_put(init->send_cq);
	srn_pd_put(init->pd);
	return qp;
}

/* In both fields, bit 0 asks for up to 32 bytes in the CQE, and bit 1 for up to 64. */
static u8 max_scattered(struct srn_cq *cq, u8 field)
{
	return srn_mlx5_max_scattered(cq, field & 2 ? SRN_MAX_SCATTERED : (field & 1) * 32);
}

static int publish_qp(struct mlx5_exchange *exchange, struct srn_qp *core_qp,
		      struct srn_qp_init *init)
{
	const struct mlx5_qpc *qpc = &exchange->command.qpc;
	const struct mlx5_create_qp_request sizes = {
		.send_blocks = init->cap.max_send_wr,
		.recv_wqes = init->cap.max_recv_wr,
		.recv_wqe_shift = ilog2(CX_UNIT) + qpc->log_rq_stride,
		.user_index = qpc->user_index,
	};
	struct mlx5_qp *qp = srn_mlx5_alloc_qp(&exchange->call, init->type, &sizes, &init->cap);
	int err = 0;

	if (IS_ERR(qp))
		return PTR_ERR(qp);
	if (exchange->call.caps->features & SRN_FEATURE_SCATTER && init->type != IB_QPT_UD) {
		qp->wq.max_scattered_read = max_scattered(init->send_cq, qpc->cs_req);
		qp->wq.max_scattered_recv = max_scattered(init->recv_cq, qpc->cs_res);
	}
	if (srn_mlx5_qp_size(qp))
		err = srn_mlx5_view_queue(exchange, &qp->queue,
					  PLACE("wq_umem_id", qpc->wq_umem_id, qpc->wq_umem_offset),
					  srn_mlx5_qp_size(qp),
					  PLACE("dbr_umem_id", qpc->dbr_umem_id, qpc->dbr_addr));
	if (!err)
		return srn_qp_publish(core_qp, &exchange->call, &qp->wq, &init->cap);
	qp->wq.ops->destroy(&qp->wq);
	return err;
}

int srn_mlx5_devx_create_qp(struct mlx5_exchange *exchange, struct mlx5_object *object)
{
	static const enum ib_qp_type types[] = {
		[MLX5_RC] = IB_QPT_RC, [MLX5_UC] = IB_QPT_UC, [MLX5_UD] = IB_QPT_UD,
		[MLX5_DCI] = SRN_QPT_DCI,
	};
	struct mlx5_qpc *qpc = &exchange->command.qpc;
	bool dct = object->kind == MLX5_DCT;
	struct srn_qp_init init = {
		.type = dct ? SRN_QPT_DCT : types[qpc->st],
		.dc_key = qpc->dc_access_key,
		.handler = srn_mlx5_event_handler(object),
	};
	int err = dct || qpc->no_sq ? 0 : check_uar(exchange, qpc->uar_page);

	if (dct) {
		qpc->no_sq = true;
		qpc->rq_type = MLX5_SHARED_RQ;
	}
	init.cap.max_send_wr = qpc->no_sq ? 0 : BIT(qpc->log_sq_size);
	init.cap.max_recv_wr = qpc->rq_type == MLX5_OWN_RQ ? BIT(qpc->log_rq_size) : 0;
	object->qp = err ? ERR_PTR(err) : create_core_qp(exchange, &init);
	if (IS_ERR(object->qp))
		return PTR_ERR(object->qp);

	object->number = srn_qp_number(object->qp);
	err = publish_qp(exchange, object->qp, &init);
	if (!err && dct)
		err = srn_mlx5_start_dct(exchange, object->qp);
	if (err)
		srn_qp_destroy(object->qp);
	return err;
}
