// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* XRC: one target QP that feeds the SRQs of several contexts. */
#include <fcntl.h>
#include <sys/mman.h>

#include "selftest.h"

static struct end sender, target;
static struct ibv_xrcd *xrcd;
static int domain_file;

static struct ibv_xrcd *open_domain(struct node *node, int fd)
{
	struct ibv_xrcd_init_attr attr = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = fd,
		.oflags = O_CREAT,
	};

	return MUST(ibv_open_xrcd(node->ctx, &attr));
}

/* An SRQ with its own PD, CQ and buffer. */
static void open_receiver(struct end *end, struct node *node, struct ibv_xrcd *domain)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { .max_wr = 4, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.xrcd = domain,
	};

	end_prepare(end, node, CONFIG(.type = IBV_QPT_XRC_RECV,
				      .pd = MUST(ibv_alloc_pd(node->ctx))));
	attr.pd = end->pd;
	attr.cq = end->recv_cq;
	end->cfg.srq = MUST(ibv_create_srq_ex(node->ctx, &attr));
	end->qp = target.qp;
}

static void set_up(bool wr_api)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
	};

	need_capability(IBV_DEVICE_XRC, "XRC");
	need_one_machine("sharing an XRC domain");
	domain_file = memfd_create("xrcd", 0);
	CHECK(domain_file >= 0);
	xrcd = open_domain(&far, domain_file);
	open_receiver(&target, &far, xrcd);
	attr.xrcd = xrcd;
	target.qp = MUST(ibv_create_qp_ex(far.ctx, &attr));
	end_open(&sender, &near, CONFIG(.type = IBV_QPT_XRC_SEND, .wr_api = wr_api));
	connect_ends(&sender, &target);
}

static void every_operation(int wr_api)
{
	set_up(wr_api);
	for (int lap = 0; lap < 4; lap++)
		transfer_each(&sender);
	transfer(&sender, IBV_WR_SEND, 0, 0);
	transfer(&sender, IBV_WR_SEND, 0, 64 * KIB);
}

static void each_request_names_its_srq(void)
{
	struct end second;

	set_up(false);
	open_receiver(&second, &far, xrcd);
	for (int i = 0; i < 4; i++) {
		sender.peer = i % 2 ? &target : &second;
		transfer_each(&sender);
		check_memory(i % 2 ? &second : &target);
	}
}

/* libibverbs passes the attribute on, although it means nothing for a target. */
static void target_does_not_hold_an_srq(void)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
	};

	set_up(false);
	attr.xrcd = xrcd;
	attr.srq = target.cfg.srq;
	MUST(ibv_create_qp_ex(far.ctx, &attr));
	CHECK_OK(ibv_destroy_srq(target.cfg.srq));
}

static void target_outlives_its_creator(void)
{
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_type = IBV_QPT_XRC_RECV,
	};
	struct node other = far, third = far;
	struct end heir;

	set_up(false);
	node_open(&other);
	attr.xrcd = open_domain(&other, domain_file);
	attr.qp_num = target.qp->qp_num;
	open_receiver(&heir, &other, attr.xrcd);
	heir.qp = MUST(ibv_open_qp(other.ctx, &attr));
	CHECK_OK(ibv_destroy_qp(target.qp));
	CHECK_OK(ibv_close_device(far.ctx));

	sender.peer = &heir;
	transfer_each(&sender);

	/* libmlx5 crashes in ibv_destroy_qp() on an opened QP, so close its context. */
	node_open(&third);
	attr.xrcd = open_domain(&third, domain_file);
	CHECK_OK(ibv_close_device(other.ctx));
	CHECK_REFUSED(ibv_open_qp(third.ctx, &attr), EINVAL);
}

static void srq_of_another_domain(void)
{
	struct end stranger;
	struct work work;

	set_up(false);
	open_receiver(&stranger, &far, open_domain(&far, -1));
	post_recv(&stranger, 1, 0, 8);
	sender.peer = &stranger;
	work_init(&work, &sender, IBV_WR_SEND, 1, 0, 8);
	expect_refusal(&work, IBV_WC_REM_INV_REQ_ERR);
	expect_empty(stranger.recv_cq);
}

/* The PD is that of the SRQ which the request names. */
static void rkey_of_another_srq(void)
{
	struct end second;
	struct work work;

	set_up(false);
	open_receiver(&second, &far, xrcd);
	work_init(&work, &sender, IBV_WR_RDMA_WRITE, 1, 0, 8);
	CHECK_OK(ibv_get_srq_num(second.cfg.srq, &work.wr.qp_type.xrc.remote_srqn));
	expect_refusal(&work, IBV_WC_REM_ACCESS_ERR);
}

static void empty_srq_answers_rnr(void)
{
	set_up(false);
	post_applied(&sender, IBV_WR_SEND, 1, 0, 3000);
	settle();
	expect_empty(sender.send_cq);
	post_recv(&target, 1, 0, 3000);
	expect_recv(&target, IBV_WR_SEND, 1, 3000);
	check_memory(&target);
}

const struct test_case test_cases[] = {
	CASE_WITH(every_operation, "classic", false),
	CASE_WITH(every_operation, "wr_api", true),
	CASE(each_request_names_its_srq),
	CASE(target_does_not_hold_an_srq),
	CASE(target_outlives_its_creator),
	CASE(srq_of_another_domain),
	CASE(rkey_of_another_srq),
	CASE(empty_srq_answers_rnr),
	{}
};
