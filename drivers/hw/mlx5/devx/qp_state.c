// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that move a QP from state to state, and that query it. */
#include <linux/etherdevice.h>
#include <rdma/ib_cache.h>

#include "../qp.h"
#include "devx.h"

/* The bits of opt_param_mask, which names the fields that a transition sets besides its own. */
#define MLX5_OPT_RRE		BIT(1)
#define MLX5_OPT_RAE		BIT(2)
#define MLX5_OPT_RWE		BIT(3)
#define MLX5_OPT_Q_KEY		BIT(5)
#define MLX5_OPT_MIN_RNR_NAK	BIT(6)
#define MLX5_OPT_DRAIN_SIGERR	BIT(11)
#define MLX5_OPT_RIGHTS		(MLX5_OPT_RRE | MLX5_OPT_RAE | MLX5_OPT_RWE)
#define MLX5_OPT_95_32_UDP_SPORT BIT(2)

#define MLX5_PLAIN_ATOMICS	1
#define MLX5_MASKED_ATOMICS	3
#define MLX5_STATE_DRAINING	9

#define MLX5_PEER_MASK (IB_QP_AV | IB_QP_DEST_QPN | IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC)

static const struct mlx5_transition {
	u16 opcode;
	enum ib_qp_state from, to;
	int mask;		/* what it always sets */
	u32 implied;		/* the bits of opt_param_mask that count as set */
} transitions[] = {
	{ MLX5_RST2INIT_QP, IB_QPS_RESET, IB_QPS_INIT, 0, MLX5_OPT_RIGHTS | MLX5_OPT_Q_KEY },
	{ MLX5_INIT2INIT_QP, IB_QPS_INIT, IB_QPS_INIT },
	{ MLX5_INIT2RTR_QP, IB_QPS_INIT, IB_QPS_RTR, IB_QP_PATH_MTU | MLX5_PEER_MASK,
	  MLX5_OPT_MIN_RNR_NAK },
	{ MLX5_RTR2RTS_QP, IB_QPS_RTR, IB_QPS_RTS,
	  IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
	  IB_QP_MAX_QP_RD_ATOMIC },
	{ MLX5_RTS2RTS_QP, IB_QPS_RTS, IB_QPS_RTS },
	{ MLX5_SQERR2RTS_QP, IB_QPS_SQE, IB_QPS_RTS },
	{ MLX5_SQD2RTS_QP, IB_QPS_SQD, IB_QPS_RTS },
};

static int convert_rights(u32 bits)
{
	return (bits & MLX5_OPT_RRE ? IB_ACCESS_REMOTE_READ : 0) |
	       (bits & MLX5_OPT_RWE ? IB_ACCESS_REMOTE_WRITE : 0) |
	       (bits & MLX5_OPT_RAE ? IB_ACCESS_REMOTE_ATOMIC : 0);
}

/* Programs give the traffic class of RoCEv2 as a DSCP, and leave tclass 0. */
static void convert_path(const struct mlx5_qpc *qpc, struct rdma_ah_attr *path)
{
	union ib_gid peer = {
		.global = { cpu_to_be64(qpc->rgid_rip_high), cpu_to_be64(qpc->rgid_rip_low) },
	};

	rdma_ah_set_grh(path, &peer, qpc->flow_label, qpc->src_addr_index, qpc->hop_limit,
			qpc->dscp << 2 ?: qpc->tclass);
	rdma_ah_set_sl(path, qpc->eth_prio);
	u64_to_ether_addr(qpc->rmac, path->roce.dmac);
}

/* Of the present attributes in @attr, only the rights that @options leaves alone are kept. */
static void convert_qp_context(const struct mlx5_qpc *qpc, u32 options, struct ib_qp_attr *attr)
{
	u32 granted = (qpc->rre ? MLX5_OPT_RRE : 0) | (qpc->rwe ? MLX5_OPT_RWE : 0) |
		      (qpc->rae ? MLX5_OPT_RAE : 0);

	attr->qp_access_flags &= ~convert_rights(options);
	attr->qp_access_flags |= convert_rights(options & granted);
	attr->qkey = qpc->q_key;
	attr->path_mtu = qpc->mtu;
	attr->dest_qp_num = qpc->remote_qpn;
	attr->rq_psn = qpc->next_rcv_psn;
	attr->sq_psn = qpc->next_send_psn;
	attr->max_dest_rd_atomic = BIT(qpc->log_rra_max);
	attr->max_rd_atomic = BIT(qpc->log_sra_max);
	attr->min_rnr_timer = qpc->min_rnr_nak;
	attr->timeout = qpc->ack_timeout;
	attr->retry_cnt = qpc->retry_count;
	attr->rnr_retry = qpc->rnr_retry;
	convert_path(qpc, &attr->ah_attr);
}

/* The RDMA core checks the source GID for the verbs, but it never sees a command. */
static int check_gid_index(struct mlx5_exchange *exchange, const char *field)
{
	u32 index = exchange->command.qpc.src_addr_index;
	const struct ib_gid_attr *gid = rdma_get_gid_attr(exchange->call.ibdev, 1, index);

	if (IS_ERR(gid))
		return srn_set_error(&exchange->call.errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "%s is %u, an index that has no GID", field, index);
	rdma_put_gid_attr(gid);
	return 0;
}

/* The core checks the same limits, but under the names that the verbs have for them. */
static int check_fields(struct mlx5_exchange *exchange, int mask, const char *gid_field)
{
	const struct mlx5_qpc *qpc = &exchange->command.qpc;
	struct srn_error_info *errinfo = &exchange->call.errinfo;
	const struct srn_caps *caps = exchange->call.caps;
	u32 mtu = ib_mtu_int_to_enum(caps->max_mtu);

	if (mask & IB_QP_PATH_MTU && (!qpc->mtu || qpc->mtu > mtu))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "mtu is %llu, the range is 1 to %u", qpc->mtu, mtu);
	return srn_check_limit(errinfo, "log_rra_max",
			       mask & IB_QP_MAX_DEST_RD_ATOMIC ? qpc->log_rra_max : 0,
			       ilog2(caps->max_rd_atomic)) ?:
	       srn_check_limit(errinfo, "log_sra_max",
			       mask & IB_QP_MAX_QP_RD_ATOMIC ? qpc->log_sra_max : 0,
			       ilog2(caps->max_rd_atomic)) ?:
	       (mask & IB_QP_AV ? check_gid_index(exchange, gid_field) : 0);
}

static int mask_for(const struct mlx5_transition *transition, u32 options, struct srn_qp *qp)
{
	int mask = IB_QP_STATE | IB_QP_CUR_STATE | transition->mask |
		   (options & MLX5_OPT_RIGHTS ? IB_QP_ACCESS_FLAGS : 0) |
		   (options & MLX5_OPT_Q_KEY ? IB_QP_QKEY : 0) |
		   (options & MLX5_OPT_MIN_RNR_NAK ? IB_QP_MIN_RNR_TIMER : 0);
	struct srn_qp_details details;

	srn_qp_query_details(qp, &details);
	if (details.type == IB_QPT_UD)
		return mask & ~(MLX5_PEER_MASK | IB_QP_PATH_MTU);
	return details.type == SRN_QPT_DCI ? mask & ~MLX5_PEER_MASK : mask;
}

static void apply_settings(struct srn_qp *qp, const struct mlx5_qpc *qpc, bool sets_path)
{
	if ((sets_path || qpc->opt_param_mask_95_32 & MLX5_OPT_95_32_UDP_SPORT) && qpc->udp_sport)
		srn_qp_set(qp, SRN_QP_UDP_SOURCE_PORT, qpc->udp_sport);
	if (qpc->atomic_mode)
		srn_qp_set(qp, SRN_QP_REFUSES_MASKED_ATOMICS,
			   qpc->atomic_mode == MLX5_PLAIN_ATOMICS);
	if (qpc->opt_param_mask & MLX5_OPT_DRAIN_SIGERR)
		srn_qp_set(qp, SRN_QP_DRAINS_ON_SIGNATURE_ERROR, qpc->drain_sigerr);
}

int srn_mlx5_transition(struct mlx5_exchange *exchange, struct srn_qp *qp)
{
	const struct mlx5_transition *transition = transitions;
	const struct mlx5_qpc *qpc = &exchange->command.qpc;
	u16 opcode = exchange->command.opcode;
	struct ib_qp_attr attr;
	int mask, err;
	u32 options;

	srn_qp_query(qp, &attr);
	if (opcode == MLX5_2ERR_QP || opcode == MLX5_2RST_QP) {
		attr.qp_state = opcode == MLX5_2ERR_QP ? IB_QPS_ERR : IB_QPS_RESET;
		return srn_qp_transition(qp, &exchange->call, &attr, IB_QP_STATE);
	}

	while (transition->opcode != opcode)
		transition++;
	options = qpc->opt_param_mask | transition->implied;
	mask = mask_for(transition, options, qp);
	/* A wrong state is the graver mistake, so the fields are checked only in the right one. */
	if (attr.qp_state != transition->from)
		mask = IB_QP_CUR_STATE;
	convert_qp_context(qpc, options, &attr);
	attr.cur_qp_state = transition->from;
	attr.qp_state = transition->to;
	err = check_fields(exchange, mask, "src_addr_index") ?:
	      srn_qp_transition(qp, &exchange->call, &attr, mask);
	if (!err)
		apply_settings(qp, qpc, mask & IB_QP_AV);
	return err;
}

int srn_mlx5_start_dct(struct mlx5_exchange *exchange, struct srn_qp *qp)
{
	const int mask = IB_QP_STATE | IB_QP_PATH_MTU | IB_QP_AV | IB_QP_MIN_RNR_TIMER;
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT };
	int err;

	convert_qp_context(&exchange->command.qpc, MLX5_OPT_RIGHTS, &attr);
	err = check_fields(exchange, mask, "my_addr_index") ?:
	      srn_qp_transition(qp, &exchange->call, &attr,
				IB_QP_STATE | IB_QP_CUR_STATE | IB_QP_ACCESS_FLAGS);
	if (err)
		return err;
	apply_settings(qp, &exchange->command.qpc, false);
	attr.cur_qp_state = IB_QPS_INIT;
	attr.qp_state = IB_QPS_RTR;
	return srn_qp_transition(qp, &exchange->call, &attr, mask | IB_QP_CUR_STATE);
}

static void describe_path(const struct rdma_ah_attr *path, struct mlx5_qpc *qpc)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(path);

	qpc->vhca_port_num = 1;
	qpc->src_addr_index = grh->sgid_index;
	qpc->hop_limit = grh->hop_limit;
	qpc->tclass = grh->traffic_class;
	qpc->dscp = grh->traffic_class >> 2;
	qpc->flow_label = grh->flow_label;
	qpc->eth_prio = rdma_ah_get_sl(path);
	qpc->rgid_rip_high = be64_to_cpu(grh->dgid.global.subnet_prefix);
	qpc->rgid_rip_low = be64_to_cpu(grh->dgid.global.interface_id);
	qpc->rmac = ether_addr_to_u64(path->roce.dmac);
}

static void describe_state(const struct ib_qp_attr *attr, struct mlx5_qpc *qpc)
{
	/* The firmware has SQE and SQD the other way round. */
	qpc->state = attr->sq_draining ? MLX5_STATE_DRAINING :
		     attr->qp_state == IB_QPS_SQD ? IB_QPS_SQE :
		     attr->qp_state == IB_QPS_SQE ? IB_QPS_SQD : attr->qp_state;
	qpc->rre = !!(attr->qp_access_flags & IB_ACCESS_REMOTE_READ);
	qpc->rwe = !!(attr->qp_access_flags & IB_ACCESS_REMOTE_WRITE);
	qpc->rae = !!(attr->qp_access_flags & IB_ACCESS_REMOTE_ATOMIC);
	qpc->q_key = attr->qkey;
	qpc->mtu = attr->path_mtu;
	qpc->remote_qpn = attr->dest_qp_num;
	qpc->next_rcv_psn = attr->rq_psn;
	qpc->next_send_psn = attr->sq_psn;
	qpc->log_rra_max = order_base_2(attr->max_dest_rd_atomic);
	qpc->log_sra_max = order_base_2(attr->max_rd_atomic);
	qpc->min_rnr_nak = attr->min_rnr_timer;
	qpc->ack_timeout = attr->timeout;
	qpc->retry_count = attr->retry_cnt;
	qpc->rnr_retry = attr->rnr_retry;
	describe_path(&attr->ah_attr, qpc);
}

static void describe_rings(const struct mlx5_qp *qp, struct mlx5_qpc *qpc)
{
	qpc->user_index = qp->name;
	qpc->no_sq = !qp->send_blocks;
	qpc->log_sq_size = order_base_2(qp->send_blocks);
	qpc->log_rq_size = order_base_2(qp->rq.entries);
	qpc->log_rq_stride = order_base_2(qp->rq.stride / CX_UNIT);
	qpc->hw_sq_wqebb_counter = READ_ONCE(qp->send_taken);
	qpc->hw_rq_counter = READ_ONCE(qp->rq.taken);
}

static enum mlx5_service service_for(enum ib_qp_type type)
{
	if (type == IB_QPT_RC)
		return MLX5_RC;
	if (type == IB_QPT_UC)
		return MLX5_UC;
	if (type == IB_QPT_UD)
		return MLX5_UD;
	return type == SRN_QPT_DCI ? MLX5_DCI : MLX5_XRC;
}

void srn_mlx5_query_qp(struct srn_qp *qp, struct mlx5_qpc *qpc)
{
	struct srn_qp_details details;
	struct ib_qp_attr attr;

	srn_qp_query(qp, &attr);
	srn_qp_query_details(qp, &details);
	describe_state(&attr, qpc);
	if (details.wq)
		describe_rings(to_mlx5_qp(details.wq), qpc);
	/* A DC target is either active, which is 0, or drained, which is 2. */
	if (details.type == SRN_QPT_DCT)
		qpc->state = attr.qp_state == IB_QPS_RTR ? 0 : 2;

	qpc->st = service_for(details.type);
	qpc->pd = details.pdn;
	qpc->cqn_snd = details.send_cqn;
	qpc->cqn_rcv = details.recv_cqn;
	qpc->srqn_rmpn_xrqn = details.srqn;
	qpc->rq_type = details.srqn ? MLX5_SHARED_RQ :
		       attr.cap.max_recv_wr ? MLX5_OWN_RQ : MLX5_NO_RQ;
	qpc->atomic_mode = details.masked_atomics ? MLX5_MASKED_ATOMICS : MLX5_PLAIN_ATOMICS;
	qpc->udp_sport = details.udp_source_port;
	qpc->dc_access_key = details.dc_key;
	qpc->dc_access_key_violation_count = details.key_violations;
}
