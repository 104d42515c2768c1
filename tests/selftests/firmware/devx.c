// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* mlx5's DEVX: queues that are made by command, refusals, events, and the life of objects. */
#include <sys/eventfd.h>
#include <unistd.h>

#include "devx.h"
#include "stores.h"
#include "firmware.h"

#define LEN		3000
#define OPCODE_DUMP	0x23
#define COOKIE		0xc00c1e
#define DUMP_FILE	"/tmp/st_devx.dump"

enum { BAD_OPCODE = 2, BAD_PARAMETER, BAD_RESOURCE = 5, BAD_STATE = 0x10, SHORT_REQUEST = 0x50 };
enum { COMPLETION_EVENT, ACCESS_ERROR_EVENT = 0x11 };

static struct devx_end a;
static struct end b;

static u64 queue_write(size_t offset)
{
	struct write_wqe wqe = ring_write_wqe(&a.ring, offset, LEN);

	scramble(&a.end, offset, LEN);
	memcpy(b.model + offset, a.end.model + offset, LEN);
	return ring_queue(&a.ring, &wqe, 1);
}

static void write_once(void)
{
	ring_doorbell(&a.ring, queue_write(0));
	ring_expect_done(&a.ring, MLX5_OPCODE_RDMA_WRITE, a.ring.producer - 1);
	check_memory(&b);
}

static void talks_to_a_verbs_qp(void)
{
	struct mailbox qp;

	devx_connect(&a, &b);
	for (int i = 0; i < 3 << DEVX_LOG_DEPTH; i++)
		write_once();
	transfer(&b, IBV_WR_RDMA_WRITE, 0, LEN);
	transfer(&b, IBV_WR_RDMA_READ, 0, LEN);
	transfer(&b, IBV_WR_ATOMIC_FETCH_AND_ADD, 8, 8);

	qp = devx_query(a.qp, QUERY_DEVX_QP, a.end.qp->qp_num);
	CHECK_EQ(get_field(&qp, F_QP_STATE), IBV_QPS_RTS);
	CHECK_EQ(get_field(&qp, F_QP_PD), a.pdn);
	CHECK_EQ(get_field(&qp, F_QP_PEER), b.qp->qp_num);
	CHECK_EQ(get_field(&qp, F_QP_SEND_CQ), a.ring.cq.cqn);
	CHECK_EQ(get_field(&qp, F_QP_SEND_PSN), a.end.cfg.psn + (3 * 3 << DEVX_LOG_DEPTH));
}

/* UCX copies the whole WQE to the register, and each store must leave its source as it was. */
static void blueflame_copy_rings(void)
{
	u8 *wqe, parts[MLX5_SEND_WQE_BB];

	devx_connect(&a, &b);
	for (int i = 0; i < 4; i++) {
		wqe = a.ring.qp.sq.buf + i * MLX5_SEND_WQE_BB;
		queue_write(0);
		store_vectors(a.ring.qp.bf.reg + i % 2 * 0x100, wqe, parts);
		CHECK(!memcmp(parts, wqe, sizeof(parts)));
		ring_expect_done(&a.ring, MLX5_OPCODE_RDMA_WRITE, i);
		check_memory(&b);
	}
}

/* A GPU's doorbell has only the index and the QP's number, and its CQ is one entry. */
static void ring_and_wait_as_a_gpu(u16 last)
{
	struct mlx5_cqe64 *cqe = a.ring.cq.buf;
	struct wait wait = {};

	ring_doorbell(&a.ring, htobe64((u64)a.ring.producer << 40 | a.end.qp->qp_num << 8));
	while (be16toh(__atomic_load_n(&cqe->wqe_counter, __ATOMIC_ACQUIRE)) != last)
		keep_waiting(&wait, "the collapsed CQ");
	CHECK_EQ(mlx5dv_get_cqe_opcode(cqe), MLX5_CQE_REQ);
	CHECK_EQ(mlx5dv_get_cqe_opcode(cqe + 1), MLX5_CQE_INVALID);
}

static void queue_as_a_gpu(int opcode, size_t offset, const struct mlx5_wqe_av *av)
{
	struct write_wqe wqe = ring_write_wqe(&a.ring, offset, LEN);

	ring_queue_request(&a.ring, &wqe, opcode, av);
}

/* After a READ, NVSHMEM makes the adapter read a byte of local memory, to flush the bus. */
static void queue_dump(void)
{
	struct write_wqe wqe = {};

	ring_set_control(&a.ring, &wqe, OPCODE_DUMP, 2);
	mlx5dv_set_data_seg((void *)&wqe.remote, 1, a.end.mr->lkey, (uintptr_t)a.end.buf);
	ring_queue(&a.ring, &wqe, 1);
}

static void queues_as_nvshmem_drives_them(int service)
{
	struct mlx5_wqe_av av;

	devx_prepare(&a, &near, CONFIG());
	devx_open(&a, service, true);
	devx_start_to_target(&a, &b, service == DEVX_DCI);
	av = dc_address_vector(&a.end, &b);

	for (int round = 0; round < 50; round++) {
		step("round %d", round);
		scramble(&a.end, 0, LEN);
		scramble(&b, PAGE, LEN);
		queue_as_a_gpu(MLX5_OPCODE_RDMA_WRITE, 0, service == DEVX_DCI ? &av : NULL);
		queue_as_a_gpu(MLX5_OPCODE_RDMA_READ, PAGE, service == DEVX_DCI ? &av : NULL);
		queue_dump();
		ring_and_wait_as_a_gpu(a.ring.producer - 1);
		memcpy(b.model, a.end.model, LEN);
		memcpy(a.end.model + PAGE, b.model + PAGE, LEN);
		check_memory(&a.end);
		check_memory(&b);
	}
}

static void roce_address_is_the_gid(void)
{
	struct mailbox in = devx_command(QUERY_ROCE_ADDRESS, 0), out;
	struct mlx5_wqe_av av;

	devx_prepare(&a, &near, CONFIG());
	av = address_vector(&a.end, &a.end);
	put_field(&in, FIELD(0x40, 16), near.gid.gid_index);
	CHECK_OK(mlx5dv_devx_general_cmd(near.ctx, in.bytes, 16, out.bytes, 48));
	CHECK(!memcmp(out.bytes + 16, &near.gid.gid, 16));
	CHECK(!memcmp(out.bytes + 34, av.rmac, sizeof(av.rmac)));
	CHECK_EQ(get_field(&out, FIELD(0x158, 8)), 2);
}

/* With an @object the command modifies it, and without one it creates. */
static void expect_status(struct mlx5dv_devx_obj *object, struct mailbox in, int status,
			  const char *logged)
{
	char *mark = log_mark(&near);
	struct mailbox out = {};

	step("%s", logged);
	if (object)
		CHECK_EQ(mlx5dv_devx_obj_modify(object, in.bytes, in.size, out.bytes, 16),
			 EREMOTEIO);
	else
		CHECK_REFUSED(mlx5dv_devx_obj_create(near.ctx, in.bytes, in.size, out.bytes, 16),
			      EREMOTEIO);
	CHECK_EQ(get_field(&out, F_STATUS), status);
	expect_log(&near, mark, "status %#x, syndrome %#lx", status, get_field(&out, F_SYNDROME));
	expect_log(&near, mark, "%s", logged);
}

static struct mailbox with(struct mailbox in, struct field field, u64 value)
{
	put_field(&in, field, value);
	return in;
}

static void refusals_name_the_opcode_and_field(void)
{
	struct mailbox cq, qp, key;

	devx_connect(&a, &b);
	cq = devx_cq_command(&a);
	qp = devx_qp_command(&a, DEVX_RC);
	key = devx_key_command(a.end.pd, NULL, 0);
	expect_status(NULL, devx_command(0x930, 0), BAD_OPCODE, "opcode 0x930");
	expect_status(NULL, with(cq, F_CQ_LOG_SIZE, 31), BAD_PARAMETER,
		      "CREATE_CQ.*log_cq_size is 31");
	expect_status(NULL, with(cq, F_CQ_OFFSET, 12 * KIB + 64), BAD_PARAMETER, "CREATE_CQ.*ring");
	expect_status(NULL, with(cq, F_CQ_OFFSET, -64), BAD_PARAMETER, "CREATE_CQ.*ring");
	expect_status(NULL, with(cq, F_CQ_UMEM, 0), BAD_RESOURCE, "CREATE_CQ.*cq_umem_id");
	expect_status(NULL, with(cq, F_CQ_UAR, 999), BAD_RESOURCE, "CREATE_CQ.*uar_page");
	expect_status(NULL, with(qp, F_QP_SERVICE, 4), BAD_PARAMETER, "CREATE_QP.*st is 4");
	/* The modes 0 and 1 take physical addresses. */
	expect_status(NULL, with(key, F_KEY_MODE, 0), BAD_PARAMETER, "CREATE_MKEY.*access_mode");
	expect_status(NULL, with(key, F_KEY_MODE, 1), BAD_PARAMETER, "CREATE_MKEY.*access_mode");
	expect_status(a.qp, devx_transition_command(&a, INIT2RTR), BAD_STATE, "INIT2RTR_QP.*RTS");
	qp.size = 100;
	expect_status(NULL, qp, SHORT_REQUEST, "CREATE_QP.*100 bytes");
	write_once();
}

static void numbers_reach_only_the_own_context(void)
{
	struct devx_end other;
	struct mailbox in;
	u32 srqn;

	devx_connect(&a, &b);
	node_open(&near);
	devx_prepare(&other, &near, CONFIG());
	devx_open(&other, DEVX_RC, false);
	devx_create(&(struct node){ .ctx = a.end.pd->context }, devx_rmp_command(&a), &srqn);
	in = devx_qp_command(&other, DEVX_RC);
	expect_status(NULL, with(in, F_QP_PD, a.pdn), BAD_RESOURCE, "CREATE_QP.*pd is");
	expect_status(NULL, with(in, F_QP_SEND_CQ, a.ring.cq.cqn), BAD_RESOURCE, "cqn_snd");
	expect_status(NULL, devx_dct_command(&other, srqn), BAD_RESOURCE, "CREATE_DCT.*srqn");
	expect_status(NULL, devx_key_command(a.end.pd, NULL, 0), BAD_RESOURCE,
		      "CREATE_MKEY.*pd is");
	in = devx_command(TO_ERR, a.end.qp->qp_num);
	CHECK_EQ(mlx5dv_devx_obj_modify(other.qp, in.bytes, 16, in.bytes, 16), EINVAL);
	write_once();
}

static void objects_go_in_any_order(void)
{
	struct ibv_pd *pd = MUST(ibv_alloc_pd(near.ctx));
	struct mlx5dv_devx_obj *key;

	devx_connect(&a, &b);
	key = devx_create(&near, devx_key_command(pd, NULL, 0), NULL);
	CHECK_EQ(ibv_dealloc_pd(pd), EBUSY);
	CHECK_OK(mlx5dv_devx_obj_destroy(key));
	CHECK_OK(ibv_dealloc_pd(pd));
	CHECK_EQ(mlx5dv_devx_obj_destroy(a.cq), EBUSY);
	CHECK_OK(mlx5dv_devx_umem_dereg(a.umem));
	write_once();

	/* Closing the device takes the rest, with a request under way. */
	ring_doorbell(&a.ring, queue_write(0));
	CHECK_OK(ibv_close_device(near.ctx));
}

static void arm_cq(void)
{
	u32 word = a.ring.consumer & 0xffffff;

	a.ring.cq.dbrec[1] = htobe32(word);
	__atomic_store_n((u64 *)(a.uar->base_addr + MLX5_CQ_DOORBELL),
			 htobe64((u64)word << 32 | a.ring.cq.cqn), __ATOMIC_RELEASE);
}

static void expect_event(struct mlx5dv_devx_event_channel *channel, int type, u32 number)
{
	struct {
		u64 cookie;
		u8 bytes[64];
	} event;

	CHECK(is_readable(&near, channel->fd, wait_seconds()));
	CHECK_EQ(mlx5dv_devx_get_event(channel, (void *)&event, sizeof(event)), sizeof(event));
	CHECK_EQ(event.cookie, COOKIE);
	CHECK_EQ(event.bytes[1], type);
	CHECK_EQ(be32toh(*(u32 *)(event.bytes + 56)), number);
	CHECK(!is_readable(&near, channel->fd, 0));
}

static void events_reach_their_subscribers(void)
{
	struct mlx5dv_devx_event_channel *channel;
	int counter = eventfd(0, 0);
	struct work work;
	eventfd_t count;

	devx_connect(&a, &b);
	channel = MUST(mlx5dv_devx_create_event_channel(near.ctx, 0));
	CHECK_OK(mlx5dv_devx_subscribe_devx_event(channel, a.cq, 2, &(u16){ COMPLETION_EVENT },
						  COOKIE));
	CHECK_OK(mlx5dv_devx_subscribe_devx_event_fd(channel, counter, a.cq, COMPLETION_EVENT));
	CHECK_OK(mlx5dv_devx_subscribe_devx_event(channel, a.qp, 2, &(u16){ ACCESS_ERROR_EVENT },
						  COOKIE));
	write_once();
	CHECK(!is_readable(&near, channel->fd, 0));
	arm_cq();
	write_once();
	expect_event(channel, COMPLETION_EVENT, a.ring.cq.cqn);
	CHECK_OK(eventfd_read(counter, &count));
	CHECK_EQ(count, 1);

	work_init(&work, &b, IBV_WR_RDMA_WRITE, 1, 0, LEN);
	work_aim(&work, 0, a.end.mr->rkey ^ OTHER_TAG);
	work_post(&work);
	expect_event(channel, ACCESS_ERROR_EVENT, a.end.qp->qp_num);
}

static void rules_and_timing_apply(void)
{
	struct mlx5_err_cqe *cqe;
	struct mailbox in;
	u64 late;

	devx_connect(&a, &b);
	late = read_counter(&near, "late_requests");
	write_once();
	if (!strstr(MUST(read_text("/sys/module/softrnic/parameters/timing")), "immediate"))
		expect_counter_above(&near, "late_requests", late);

	add_rule(&near, "action=error; status=retry_exc_err; op=write; qp=%u", a.end.qp->qp_num);
	ring_doorbell(&a.ring, queue_write(0));
	cqe = (struct mlx5_err_cqe *)ring_next(&a.ring);
	CHECK_EQ(cqe->syndrome, MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR);

	add_rule(&near, "action=refuse; op=create_qp; errno=EBUSY");
	in = devx_qp_command(&a, DEVX_RC);
	CHECK_REFUSED(mlx5dv_devx_obj_create(near.ctx, in.bytes, in.size, in.bytes, 16), EBUSY);
}

static void dumps_show_the_objects(void)
{
	u32 srqn;
	char *dump, *line;

	devx_prepare(&a, &near, CONFIG());
	devx_open(&a, DEVX_DCI, false);
	devx_create(&near, devx_rmp_command(&a), &srqn);
	devx_create(&near, devx_dct_command(&a, srqn), NULL);
	devx_create(&near, devx_key_command(a.end.pd, NULL, 0), NULL);
	enter_namespace(&near);
	dump = command_output(&near, "%s && softrnic dump --json " DUMP_FILE " | tr -d ' \\n'",
			      "ethtool -W $ADAPTER 0 && ethtool -w $ADAPTER data " DUMP_FILE);
	CHECK_OK(unlink(DUMP_FILE));
	step("%s", dump);
	CHECK(asprintf(&line, "\"number\":%u,", a.end.qp->qp_num) > 0 && strstr(dump, line));
	CHECK(strstr(dump, "\"type\":\"DCI\""));
	CHECK(strstr(dump, "\"type\":\"DCT\""));
	CHECK(strstr(dump, "\"kind\":\"indirect\""));
}

const struct test_case test_cases[] = {
	CASE(talks_to_a_verbs_qp),
	CASE(blueflame_copy_rings),
	CASE_WITH(queues_as_nvshmem_drives_them, "rc", DEVX_RC),
	CASE_WITH(queues_as_nvshmem_drives_them, "dc", DEVX_DCI),
	CASE(roce_address_is_the_gid),
	CASE(refusals_name_the_opcode_and_field),
	CASE(numbers_reach_only_the_own_context),
	CASE(objects_go_in_any_order),
	CASE(events_reach_their_subscribers),
	CASE(rules_and_timing_apply),
	CASE(dumps_show_the_objects),
	{}
};
