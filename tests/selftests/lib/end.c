// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Making QPs and connecting them. */
#include <sys/mman.h>

#include "remote.h"

void *map_memory(size_t size)
{
	return MUST(mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
}

static struct ibv_cq *create_cq(struct end *end)
{
	/* Queues may be rounded up, and a flush completes all of their entries. */
	return MUST(ibv_create_cq(end->node->ctx, 4 * end->cfg.depth, end, end->channel, 0));
}

void end_prepare(struct end *end, struct node *node, const struct config *cfg)
{
	need_library(LIB_RC);
	if (cfg->wr_api)
		need_library(LIB_WR_API);
	if (cfg->signal_all)
		need_library(LIB_SIGNAL_ALL);
	*end = (struct end){ .node = node, .cfg = *cfg, .pd = cfg->pd ?: node->pd };

	/* An agent posts only lists. */
	end->cfg.wr_api &= !node->remote;
	end->buf = node->remote ? remote_map(cfg->size) : map_memory(cfg->size);
	end->model = map_memory(cfg->size);
	scramble(end, 0, cfg->size);
	end->mr = MUST(ibv_reg_mr(end->pd, end->buf, cfg->size, FULL_ACCESS));
	if (cfg->events)
		end->channel = MUST(ibv_create_comp_channel(node->ctx));
	end->send_cq = cfg->send_cq ?: create_cq(end);
	end->recv_cq = cfg->recv_cq ?: create_cq(end);
}

static u64 send_ops(enum ibv_qp_type type)
{
	u64 ops = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;

	if (type == IBV_QPT_UD)
		return ops;
	ops |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
	if (type == IBV_QPT_UC)
		return ops;
	return ops | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
	       IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
}

struct ibv_qp_init_attr_ex end_qp_attr(const struct end *end)
{
	const struct config *cfg = &end->cfg;
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = cfg->type,
		.send_cq = end->send_cq,
		.recv_cq = end->recv_cq,
		.srq = cfg->srq,
		.cap.max_send_wr = cfg->depth,
		.cap.max_send_sge = cfg->sges,
		.cap.max_inline_data = cfg->inline_size,
		.sq_sig_all = cfg->signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = end->pd,
	};

	if (!cfg->srq && cfg->type != IBV_QPT_XRC_SEND) {
		attr.cap.max_recv_wr = cfg->depth;
		attr.cap.max_recv_sge = cfg->sges;
	}
	if (cfg->wr_api) {
		attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		attr.send_ops_flags = send_ops(cfg->type);
	}
	return attr;
}

void end_open(struct end *end, struct node *node, const struct config *cfg)
{
	struct ibv_qp_init_attr_ex attr;

	end_prepare(end, node, cfg);
	attr = end_qp_attr(end);
	end->qp = ibv_create_qp_ex(node->ctx, &attr);
	skip_if_unsupported(!end->qp && cfg->type != IBV_QPT_RC, "QPs of this type");
	MUST(end->qp);
	end->cap = attr.cap;
}

void end_close(struct end *end)
{
	if (end->ah)
		CHECK_OK(ibv_destroy_ah(end->ah));
	if (end->qp)
		CHECK_OK(ibv_destroy_qp(end->qp));
	if (!end->cfg.recv_cq)
		CHECK_OK(ibv_destroy_cq(end->recv_cq));
	if (!end->cfg.send_cq)
		CHECK_OK(ibv_destroy_cq(end->send_cq));
	if (end->channel)
		CHECK_OK(ibv_destroy_comp_channel(end->channel));
	if (end->mr)
		CHECK_OK(ibv_dereg_mr(end->mr));
	CHECK_OK(munmap(end->model, end->cfg.size));
	CHECK_OK(munmap(end->buf, end->cfg.size));
}

unsigned int inline_up_to(unsigned int wanted)
{
	struct ibv_qp_init_attr_ex attr;
	struct ibv_qp *qp;
	struct end end;

	end_prepare(&end, &near, CONFIG(.size = PAGE, .depth = 1));
	do {
		end.cfg.inline_size = wanted;
		attr = end_qp_attr(&end);
		qp = ibv_create_qp_ex(near.ctx, &attr);
	} while (!qp && wanted--);
	CHECK_OK(ibv_destroy_qp(MUST(qp)));
	if (!attr.cap.max_inline_data)
		skip("the device grants no inline data");
	return wanted;
}

struct ibv_ah_attr path_between(const struct node *from, const struct node *to)
{
	return (struct ibv_ah_attr){
		.is_global = 1,
		.port_num = PORT,
		.dlid = to->port.lid,
		.grh.dgid = to->gid.gid,
		.grh.sgid_index = from->gid.gid_index,
		.grh.hop_limit = HOP_LIMIT,
	};
}

struct ibv_ah *create_ah(const struct end *end, struct ibv_ah_attr *path)
{
	enter_namespace(end->node);
	return MUST(ibv_create_ah(end->pd, path));
}

static struct ibv_ah_attr path_to_peer(const struct end *end)
{
	struct ibv_ah_attr path = path_between(end->node, end->peer->node);

	path.sl = end->cfg.service_level;
	path.grh.traffic_class = end->cfg.traffic_class;
	return path;
}

static int rtr_attributes(const struct end *end, struct ibv_qp_attr *attr)
{
	int mask = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;

	if (end->cfg.type == IBV_QPT_UD)
		return 0;
	attr->ah_attr = path_to_peer(end);
	attr->dest_qp_num = end->peer->qp->qp_num;
	attr->rq_psn = end->peer->cfg.psn;
	if (end->cfg.type == IBV_QPT_RC || end->cfg.type == IBV_QPT_XRC_RECV)
		mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	return mask;
}

static int rts_mask(enum ibv_qp_type type)
{
	if (type == IBV_QPT_RC || type == IBV_QPT_XRC_SEND)
		return IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		       IBV_QP_MAX_QP_RD_ATOMIC;
	return IBV_QP_SQ_PSN | (type == IBV_QPT_XRC_RECV ? IBV_QP_TIMEOUT : 0);
}

int end_transition(const struct end *end, enum ibv_qp_state state, struct ibv_qp_attr *attr)
{
	const struct config *cfg = &end->cfg;

	*attr = (struct ibv_qp_attr){
		.qp_state = state,
		.port_num = PORT,
		.qkey = QKEY,
		.qp_access_flags = cfg->access,
		.path_mtu = cfg->mtu,
		.sq_psn = cfg->psn,
		.timeout = cfg->timeout,
		.retry_cnt = cfg->retry_cnt,
		.rnr_retry = cfg->rnr_retry,
		.min_rnr_timer = cfg->min_rnr_timer,
		.max_rd_atomic = cfg->rd_atomic,
		.max_dest_rd_atomic = cfg->rd_atomic,
	};

	switch (state) {
	case IBV_QPS_INIT:
		return IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       (cfg->type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	case IBV_QPS_RTR:
		return IBV_QP_STATE | rtr_attributes(end, attr);
	case IBV_QPS_RTS:
		return IBV_QP_STATE | rts_mask(cfg->type);
	default:
		return IBV_QP_STATE;
	}
}

void end_move(struct end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr;
	int mask = end_transition(end, state, &attr);
	int err = ibv_modify_qp(end->qp, &attr, mask);

	if (err)
		FAIL("moving QP %#x to state %d: %s", end->qp->qp_num, state, strerror(err));
}

enum ibv_qp_state end_state(const struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	if (!library_has(LIB_QUERY_QP))
		return query_in_kernel(end->qp).qp_state;
	CHECK_OK(ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

static void end_connect(struct end *end, struct end *peer)
{
	struct ibv_ah_attr path;

	end->peer = peer;
	path = path_to_peer(end);
	end_move(end, IBV_QPS_INIT);
	end_move(end, IBV_QPS_RTR);
	end_move(end, IBV_QPS_RTS);
	if (end->cfg.type == IBV_QPT_UD)
		end->ah = create_ah(end, &path);
}

void connect_ends(struct end *a, struct end *b)
{
	end_connect(a, b);
	if (b != a)
		end_connect(b, a);
}

static void end_reset(struct end *end)
{
	if (end->qp->state != IBV_QPS_RESET)
		need_library(LIB_REUSE);
	end_move(end, IBV_QPS_RESET);
	/* A task of rxe that is failing the QP can undo the first reset. */
	if (is_rxe(end->node))
		end_move(end, IBV_QPS_RESET);
}

void reconnect_ends(struct end *a, struct end *b)
{
	end_reset(a);
	end_reset(b);
	/* Far from the old numbers, so that packets still under way count as stale. */
	a->cfg.psn = (a->cfg.psn + 0x10000) & PSN_MASK;
	b->cfg.psn = (b->cfg.psn + 0x10000) & PSN_MASK;
	connect_ends(a, b);
}

void open_pair(struct end *a, struct end *b, const struct config *cfg)
{
	end_open(a, &near, cfg);
	end_open(b, &far, cfg);
	a->peer = b;
	b->peer = a;
}

void connect_pair(struct end *a, struct end *b, const struct config *cfg)
{
	open_pair(a, b, cfg);
	connect_ends(a, b);
}
