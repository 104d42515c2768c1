// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Repeats a verb while its first allocation fails, then its second, and so on. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "devx.h"
#include "steady.h"

#define MAX_ALLOCATIONS	2000

static struct end a, b;
static struct ibv_xrcd *xrcd;
static struct mailbox command, reply;
static int control, nth;
static bool reached, made;

static void start_failing(void)
{
	CHECK(dprintf(control, "%d", nth) > 0);
}

/* The file counts down, and reads 0 once the failure has happened. */
static void stop_failing(void)
{
	char left[16] = "";

	CHECK(pread(control, left, sizeof(left) - 1, 0) > 0);
	CHECK_EQ(write(control, "0", 1), 1);
	reached = !atoi(left);
}

/* Defines a step that notes whether the object was made. */
#define MAKER(name, create, destroy)			\
static void name(void)					\
{							\
	typeof(create) object;				\
							\
	start_failing();				\
	object = create;				\
	stop_failing();					\
	made = object;					\
	CHECK(!object || !(destroy)(object));		\
}

static struct ibv_qp *create_qp(enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex attr = end_qp_attr(&a);

	attr.qp_type = type;
	if (type == IBV_QPT_XRC_RECV)
		attr = (struct ibv_qp_init_attr_ex){
			.qp_type = type, .comp_mask = IBV_QP_INIT_ATTR_XRCD, .xrcd = xrcd,
		};
	return ibv_create_qp_ex(near.ctx, &attr);
}

static struct ibv_xrcd *open_xrcd(void)
{
	return ibv_open_xrcd(near.ctx, &(struct ibv_xrcd_init_attr){
		IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT });
}

static struct ibv_srq *create_srq(bool xrc)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { 16, 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC, .pd = near.pd, .xrcd = xrcd, .cq = a.recv_cq,
	};

	if (xrc)
		return ibv_create_srq_ex(near.ctx, &attr);
	return ibv_create_srq(near.pd, &(struct ibv_srq_init_attr){ .attr = attr.attr });
}

static struct ibv_ah *create_address_handle(void)
{
	struct ibv_ah_attr path = path_between(&near, &far);

	return ibv_create_ah(near.pd, &path);
}

static struct mlx5dv_devx_umem *register_umem(void)
{
	return mlx5dv_devx_umem_reg(near.ctx, a.buf, a.cfg.size, IBV_ACCESS_LOCAL_WRITE);
}

static struct mlx5dv_devx_obj *create_by_command(void)
{
	return mlx5dv_devx_obj_create(near.ctx, command.bytes, command.size, reply.bytes, 32);
}

static struct mlx5dv_mkey *create_configurable_key(void)
{
	return mlx5dv_create_mkey(&(struct mlx5dv_mkey_init_attr){
		near.pd, MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT, 8 });
}

MAKER(context, ibv_open_device(near.device), ibv_close_device)
MAKER(pd, ibv_alloc_pd(near.ctx), ibv_dealloc_pd)
MAKER(mr, ibv_reg_mr(near.pd, a.buf, a.cfg.size, FULL_ACCESS), ibv_dereg_mr)
MAKER(odp_mr, ibv_reg_mr(near.pd, a.buf, a.cfg.size, ODP_ACCESS), ibv_dereg_mr)
MAKER(mw, ibv_alloc_mw(near.pd, IBV_MW_TYPE_2), ibv_dealloc_mw)
MAKER(dm, ibv_alloc_dm(near.ctx, &(struct ibv_alloc_dm_attr){ .length = 64 }), ibv_free_dm)
MAKER(ah, create_address_handle(), ibv_destroy_ah)
MAKER(cq, ibv_create_cq(near.ctx, 100, NULL, NULL, 0), ibv_destroy_cq)
MAKER(srq, create_srq(false), ibv_destroy_srq)
MAKER(rc_qp, create_qp(IBV_QPT_RC), ibv_destroy_qp)
MAKER(ud_qp, create_qp(IBV_QPT_UD), ibv_destroy_qp)
MAKER(xrc_domain, open_xrcd(), ibv_close_xrcd)
MAKER(xrc_srq, create_srq(true), ibv_destroy_srq)
MAKER(xrc_qp, create_qp(IBV_QPT_XRC_RECV), ibv_destroy_qp)
MAKER(umem, register_umem(), mlx5dv_devx_umem_dereg)
MAKER(by_command, create_by_command(), mlx5dv_devx_obj_destroy)
MAKER(configurable_key, create_configurable_key(), mlx5dv_destroy_mkey)

static void resize_cq(void)
{
	start_failing();
	made = !ibv_resize_cq(a.send_cq, a.send_cq->cqe > 200 ? 100 : 400);
	stop_failing();
}

static void attach_to_group(void)
{
	static const union ibv_gid group = { .raw = { 0xff, 0x0e, [15] = 0x42 } };
	struct ibv_qp *qp = create_qp(IBV_QPT_UD);

	made = false;
	if (!qp)
		return;
	start_failing();
	made = !ibv_attach_mcast(qp, &group, 0);
	stop_failing();
	CHECK(!made || !ibv_detach_mcast(qp, &group, 0));
	CHECK_OK(ibv_destroy_qp(qp));
}

/* The data path has nobody to refuse: it must get through all the same. */
static void request(void)
{
	struct work work;

	scramble(&a, 0, 5000);
	work_init(&work, &a, IBV_WR_RDMA_WRITE, nth, 0, 5000);
	work_apply(&work);
	start_failing();
	work_post(&work);
	stop_failing();
	expect_done(&a, IBV_WR_RDMA_WRITE, nth, 5000);
	check_memory(&b);
	made = true;
}

#define STEP(name)	{ #name, name }

static const struct {
	const char *name;
	void (*make)(void);
	bool needs_xrc;
} steps[] = {
	STEP(context), STEP(pd), STEP(mr), STEP(odp_mr), STEP(mw), STEP(dm), STEP(ah), STEP(cq),
	STEP(resize_cq), STEP(srq), STEP(rc_qp), STEP(ud_qp), STEP(attach_to_group),
	STEP(xrc_domain), { "xrc_srq", xrc_srq, true }, STEP(request),
};

static void starve(const char *name, void (*make)(void))
{
	int refused = 0;

	for (nth = 1; nth < MAX_ALLOCATIONS; nth++) {
		step("%s, allocation %d", name, nth);
		set_time_limit(30);
		make();
		if (!reached)
			break;
		refused += !made;
	}
	CHECK(made && !reached);
	note("%s: %d allocations failed in turn, and %d refused it", name, nth - 1, refused);
}

static void set_up(void)
{
	control = open("/proc/self/fail-nth", O_RDWR);
	CHECK(control >= 0);
	connect_pair(&a, &b, CONFIG(.timeout = 15));
	xrcd = open_xrcd();
}

static void xrc_target(void)
{
	set_up();
	skip_if_unsupported(!xrcd, "XRC");
	starve("xrc_qp", xrc_qp);
	CHECK_OK(ibv_close_xrcd(xrcd));
}

static void other_verbs(void)
{
	set_up();
	for (int i = 0; i < ARRAY_SIZE(steps); i++) {
		/* libmlx4 makes its own, and waits forever for a netlink reply that was lost. */
		if (steps[i].make == ah && vendor_of(&near) == MLX4)
			continue;

		/* With no failure, a refusal means that the back end lacks the verb. */
		nth = 0;
		made = false;
		if (xrcd || !steps[i].needs_xrc)
			steps[i].make();
		if (made)
			starve(steps[i].name, steps[i].make);
		else
			CHECK(vendor_of(&near) != MLX5);
	}
	transfer_each(&a);
}

static void starve_command(const char *name, struct mailbox creation)
{
	command = creation;
	starve(name, by_command);
}

static void devx_objects(void)
{
	struct devx_end devx;
	struct ibv_sge entry;
	u32 rmpn;

	set_up();
	devx_prepare(&devx, &near, CONFIG());
	devx_open(&devx, DEVX_RC, false);
	devx_create(&near, devx_rmp_command(&devx), &rmpn);
	entry = sge_at(&a, 0, a.cfg.size);

	starve("umem", umem);
	starve("configurable_key", configurable_key);
	starve_command("key", devx_key_command(near.pd, &entry, 1));
	starve_command("cq", devx_cq_command(&devx));
	starve_command("rc_qp", devx_qp_command(&devx, DEVX_RC));
	starve_command("dci", devx_qp_command(&devx, DEVX_DCI));
	starve_command("rmp", devx_rmp_command(&devx));
	starve_command("dct", devx_dct_command(&devx, rmpn));
}

const struct test_case test_cases[] = {
	CASE(devx_objects),
	CASE(xrc_target),
	CASE(other_verbs),
	{}
};
