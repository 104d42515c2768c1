// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Usage: gather DEVICE
 *
 * Fetches eight blocks with RDMA READs, from a second QP of the same process. It
 * has a bug that soft-RoCE forgives and the specification does not: the reader
 * allows itself eight READs at a time, and the other side has resources for one.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

#define BLOCKS	8
#define ACCESS	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ)

static struct {
	char from[BLOCKS][512];
	char to[BLOCKS][512];
} memory;

static void *must(void *object, const char *what)
{
	if (!object)
		err(1, "cannot %s", what);
	return object;
}

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **list = must(ibv_get_device_list(NULL), "list the devices");

	while (*list && strcmp(ibv_get_device_name(*list), name))
		list++;
	if (!*list)
		errx(1, "there is no device %s", name);
	return must(ibv_open_device(*list), "open the device");
}

static struct ibv_gid_entry find_ipv4_gid(struct ibv_context *context)
{
	struct ibv_gid_entry entry;

	for (int index = 0; index < 256; index++)
		if (!ibv_query_gid_ex(context, 1, index, &entry, 0) &&
		    entry.gid_type == IBV_GID_TYPE_ROCE_V2 &&
		    IN6_IS_ADDR_V4MAPPED((struct in6_addr *)&entry.gid))
			return entry;
	errx(1, "the device has no IPv4 address");
}

static struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 2 * BLOCKS, .max_recv_wr = 1, .max_send_sge = 1 },
	};

	return must(ibv_create_qp(pd, &attr), "create a QP");
}

static void move(struct ibv_qp *qp, struct ibv_qp_attr *attr, enum ibv_qp_state state, int mask)
{
	attr->qp_state = state;
	if (ibv_modify_qp(qp, attr, IBV_QP_STATE | mask))
		errx(1, "cannot connect the QPs");
}

static void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer)
{
	struct ibv_gid_entry gid = find_ipv4_gid(qp->context);
	struct ibv_qp_attr attr = {
		.port_num = 1, .qp_access_flags = ACCESS, .path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num, .timeout = 18, .retry_cnt = 7,
		.max_rd_atomic = BLOCKS, .max_dest_rd_atomic = 1,
		.ah_attr = { .is_global = 1, .port_num = 1, .grh = {
			.dgid = gid.gid, .sgid_index = gid.gid_index, .hop_limit = 64 } },
	};

	move(qp, &attr, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	move(qp, &attr, IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
	     IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	move(qp, &attr, IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
	     IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

static enum ibv_wc_status gather(struct ibv_qp *qp, const struct ibv_mr *mr)
{
	struct ibv_send_wr *bad;
	struct ibv_wc wc;

	for (int i = 0; i < BLOCKS; i++) {
		struct ibv_sge sge = { (uintptr_t)memory.to[i], sizeof(memory.to[i]), mr->lkey };
		struct ibv_send_wr wr = {
			.opcode = IBV_WR_RDMA_READ, .sg_list = &sge, .num_sge = 1,
			.send_flags = i == BLOCKS - 1 ? IBV_SEND_SIGNALED : 0,
			.wr.rdma = { (uintptr_t)memory.from[i], mr->rkey },
		};

		if (ibv_post_send(qp, &wr, &bad))
			errx(1, "cannot post a READ");
	}
	while (!ibv_poll_cq(qp->send_cq, 1, &wc))
		continue;
	return wc.status;
}

int main(int argc, char **argv)
{
	struct ibv_context *context = open_device(argc > 1 ? argv[1] : "sim0");
	struct ibv_pd *pd = must(ibv_alloc_pd(context), "allocate a PD");
	struct ibv_cq *cq = must(ibv_create_cq(context, 2 * BLOCKS, NULL, NULL, 0), "create a CQ");
	struct ibv_mr *mr = must(ibv_reg_mr(pd, &memory, sizeof(memory), ACCESS), "register");
	struct ibv_qp *reader = create_qp(pd, cq), *server = create_qp(pd, cq);
	enum ibv_wc_status status;

	connect_qp(reader, server);
	connect_qp(server, reader);
	memset(memory.from, 'x', sizeof(memory.from));
	status = gather(reader, mr);
	printf("gather: %s\n", ibv_wc_status_str(status));

	ibv_destroy_qp(server);
	ibv_destroy_qp(reader);
	ibv_dereg_mr(mr);
	ibv_destroy_cq(cq);
	ibv_dealloc_pd(pd);
	ibv_close_device(context);
	return status || memcmp(memory.from, memory.to, sizeof(memory.to));
}
