// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The back end's side of the rig: its queues, its objects and its memory. */
#include <linux/delay.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/random.h>

#include "rig.h"

#define WAIT_ROUNDS	1000
#define ROUND_MS	5

static char *device_name = "";
module_param_named(device, device_name, charp, 0444);
MODULE_PARM_DESC(device, "An idle softrnic adapter");

static u8 gid_index;
module_param(gid_index, byte, 0444);
MODULE_PARM_DESC(gid_index, "The GID that the QP and its peer share");

/* Guards @device. Nothing nests inside it. */
static DEFINE_MUTEX(tested_lock);
static struct ib_device *device;

static struct srn_sge sge_of(const struct rig *rig, const struct request *request)
{
	return (struct srn_sge) {
		.address = IOVA + request->offset,
		.length = request->length,
		.key = rig->lkey ^ (request->bad_key ? OTHER_TAG : 0),
	};
}

static int peek_send(struct srn_wq *wq, struct srn_parsed_wqe *parsed,
		     struct srn_error_info *errinfo)
{
	struct rig *rig = container_of(wq, struct rig, wq);
	struct request request;

	if (!kfifo_peek(&rig->sends, &request))
		return -EAGAIN;
	parsed->send.cookie = request.id;
	parsed->send.opcode = request.opcode;
	parsed->send.flags = SRN_SEND_SIGNALED;
	parsed->send.remote.address = PEER_IOVA + request.offset;
	parsed->send.remote.key = PEER_KEY;
	parsed->send.num_sge = 1;
	parsed->sges[0] = sge_of(rig, &request);
	return 0;
}

static void pop_send(struct srn_wq *wq)
{
	kfifo_skip(&container_of(wq, struct rig, wq)->sends);
}

static int take_recv(struct srn_wq *wq, struct srn_recv *recv, struct srn_error_info *errinfo)
{
	struct rig *rig = container_of(wq, struct rig, wq);
	struct request request;

	if (!kfifo_get(&rig->receives, &request))
		return -EAGAIN;
	recv->cookie = request.id;
	recv->num_sge = 1;
	recv->sges[0] = sge_of(rig, &request);
	return 0;
}

static void reset_wq(struct srn_wq *wq)
{
	struct rig *rig = container_of(wq, struct rig, wq);

	kfifo_reset_out(&rig->sends);
	kfifo_reset_out(&rig->receives);
}

static void destroy_wq(struct srn_wq *wq)
{
	container_of(wq, struct rig, wq)->rings--;
}

static const struct srn_wq_ops wq_ops = {
	.peek_send = peek_send,
	.pop_send = pop_send,
	.take_recv = take_recv,
	.reset = reset_wq,
	.destroy = destroy_wq,
};

static int write_completion(struct srn_cq_ring *ring, const struct srn_completion *wc,
			    struct srn_wq *wq, struct srn_srq_ring *srq)
{
	struct rig *rig = container_of(ring, struct rig, cq_ring);

	return kfifo_put(&rig->completions, *wc) ? 1 : -ENOSPC;
}

static void destroy_cq_ring(struct srn_cq_ring *ring)
{
	container_of(ring, struct rig, cq_ring)->rings--;
}

static const struct srn_cq_ops cq_ops = {
	.write = write_completion,
	.destroy = destroy_cq_ring,
};

static void destroy_srq_ring(struct srn_srq_ring *ring)
{
	container_of(ring, struct rig, srq_ring)->rings--;
}

/* No case sends a packet to a QP that has an SRQ. */
static const struct srn_srq_ops srq_ops = {
	.destroy = destroy_srq_ring,
};

static void note_event(void *owner, enum ib_event_type type)
{
	struct rig *rig = owner;

	set_bit(type, &rig->events);
}

static u64 read_counter(const struct rig *rig, unsigned int counter)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += per_cpu_ptr(rig->sdev->counters, cpu)->value[counter];
	return sum;
}

static void open_device(struct rig *rig)
{
	const struct srn_gid *gid;
	struct ib_device *ibdev;
	unsigned int i;

	mutex_lock(&tested_lock);
	ibdev = device && ib_device_try_get(device) ? device : NULL;
	mutex_unlock(&tested_lock);
	KUNIT_ASSERT_NOT_NULL(rig->test, ibdev);
	rig->sdev = to_srn_device(ibdev);
	peer_attach(rig);

	rcu_read_lock();
	gid = srn_gid_at(rig->sdev, gid_index);
	if (gid)
		rig->gid = *gid;
	rcu_read_unlock();
	KUNIT_ASSERT_NOT_NULL(rig->test, rig->gid.sdev);

	for (i = 0; i < SRN_COUNTER_COUNT; i++)
		rig->counters[i] = read_counter(rig, i);
	srn_call_begin(&rig->call, ibdev, NULL);
}

static void map_memory(struct rig *rig)
{
	unsigned long address = kunit_vm_mmap(rig->test, NULL, 0, MEMORY_SIZE,
					      PROT_READ | PROT_WRITE,
					      MAP_PRIVATE | MAP_ANONYMOUS, 0);

	KUNIT_ASSERT_TRUE(rig->test, address && !IS_ERR_VALUE(address));
	rig->memory = (u8 __user *)address;
	get_random_bytes(rig->peer_memory, MEMORY_SIZE);
	get_random_bytes(rig->model, MEMORY_SIZE);
	KUNIT_ASSERT_EQ(rig->test, copy_to_user(rig->memory, rig->model, MEMORY_SIZE), 0);
}

int rig_init(struct kunit *test)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	if (!rig)
		return -ENOMEM;
	test->priv = rig;
	rig->test = test;
	rig->wq.ops = &wq_ops;
	rig->cq_ring = (struct srn_cq_ring) { .ops = &cq_ops, .capacity = DEPTH };
	rig->srq_ring.ops = &srq_ops;
	INIT_KFIFO(rig->sends);
	INIT_KFIFO(rig->receives);
	INIT_KFIFO(rig->completions);
	open_device(rig);
	map_memory(rig);
	return 0;
}

void rig_exit(struct kunit *test)
{
	struct rig *rig = test->priv;

	if (!rig || !rig->sdev)
		return;
	srn_buffer_release(&rig->buffer);
	if (rig->qp)
		srn_qp_destroy(rig->qp);
	if (rig->srq)
		KUNIT_EXPECT_EQ(test, srn_srq_destroy(rig->srq), 0);
	if (rig->cq)
		KUNIT_EXPECT_EQ(test, srn_cq_destroy(rig->cq), 0);
	if (rig->key)
		srn_key_destroy(rig->key);
	if (rig->pd)
		KUNIT_EXPECT_EQ(test, srn_pd_destroy(rig->pd), 0);
	KUNIT_EXPECT_EQ(test, rig->rings, 0);
	peer_detach(rig);
	ib_device_put(&rig->sdev->ibdev);
}

void need_feature(struct rig *rig, u32 feature, const char *name)
{
	if (!(rig->sdev->caps->features & feature))
		kunit_skip(rig->test, "the adapter has no %s", name);
}

static void *created(struct rig *rig, void *object)
{
	KUNIT_ASSERT_FALSE_MSG(rig->test, IS_ERR(object), "%s", rig->call.errinfo.text);
	return object;
}

void create_pd(struct rig *rig)
{
	rig->pd = created(rig, srn_pd_create(&rig->call));
}

void create_key(struct rig *rig)
{
	struct srn_region region = { (uintptr_t)rig->memory, MEMORY_SIZE, IOVA, FULL_ACCESS };

	rig->key = created(rig, srn_key_create_region(&rig->call, rig->pd, &region));
	rig->lkey = srn_key_number(rig->key);
}

void create_cq(struct rig *rig)
{
	struct srn_event_handler handler = { .event = note_event, .owner = rig };
	struct ib_cq_init_attr attr = { .cqe = DEPTH };

	rig->cq = created(rig, srn_cq_create(&rig->call, &attr, &handler));
	rig->rings++;
	srn_cq_publish(rig->cq, &rig->cq_ring);
}

void create_srq(struct rig *rig)
{
	struct srn_srq_init init = {
		.type = IB_SRQT_BASIC,
		.pd = rig->pd,
		.attr = { .max_wr = DEPTH, .max_sge = 1 },
	};

	if (!rig->sdev->caps->max_srq_wr)
		kunit_skip(rig->test, "the adapter has no SRQs");
	rig->srq = created(rig, srn_srq_create(&rig->call, &init));
	rig->rings++;
	srn_srq_publish(rig->srq, &rig->srq_ring, &init.attr);
}

void create_qp(struct rig *rig, enum ib_qp_type type)
{
	struct srn_qp_init init = {
		.type = type,
		.pd = rig->pd,
		.send_cq = rig->cq,
		.recv_cq = rig->cq,
		.srq = rig->srq,
		.cap = { DEPTH, DEPTH, 1, 1 },
		.handler = { .event = note_event, .owner = rig },
	};

	/* Other calls have no context, or the adapter's back end would look for its command. */
	rig->call.context = rig->context;
	rig->call.for_application = true;
	rig->qp = created(rig, srn_qp_create(&rig->call, &init));
	rig->rings++;
	KUNIT_ASSERT_EQ(rig->test, srn_qp_publish(rig->qp, &rig->call, &rig->wq, &init.cap), 0);
	rig->call.context = NULL;
}

static void modify_qp(struct rig *rig, struct ib_qp_attr *attr, enum ib_qp_state state, int mask)
{
	attr->qp_state = state;
	KUNIT_ASSERT_EQ_MSG(rig->test, srn_qp_modify(rig->qp, &rig->call, attr, IB_QP_STATE | mask),
			    0, "%s", rig->call.errinfo.text);
}

void move_qp(struct rig *rig, enum ib_qp_state state)
{
	modify_qp(rig, &(struct ib_qp_attr) {}, state, 0);
}

void move_to_rts(struct rig *rig, const struct connection *connection)
{
	int rtr = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN, rts = IB_QP_SQ_PSN;
	struct ib_qp_attr attr = {
		.port_num = SRN_PORT,
		.qp_access_flags = SRN_REMOTE_ACCESS,
		.path_mtu = ib_mtu_int_to_enum(MTU),
		.dest_qp_num = PEER_QPN,
		.rq_psn = PSN(0),
		.sq_psn = PSN(0),
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = RNR_TIMER,
		.timeout = connection->timeout,
		.retry_cnt = connection->retry_cnt,
		.rnr_retry = connection->rnr_retry,
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE,
	};

	if (connection->type == IB_QPT_RC) {
		rtr |= IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
		rts |= IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC;
	}
	rdma_ah_set_grh(&attr.ah_attr, &rig->gid.gid, 0, gid_index, 64, 0);
	modify_qp(rig, &attr, IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS);
	modify_qp(rig, &attr, IB_QPS_RTR, rtr);
	modify_qp(rig, &attr, IB_QPS_RTS, rts);
}

struct rig *connect_qp(struct kunit *test, const struct connection *connection)
{
	struct rig *rig = test->priv;

	if (connection->type == IB_QPT_UC)
		need_feature(rig, SRN_FEATURE_UC, "UC");
	rig->context = kunit_kzalloc(test, sizeof(*rig->context), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, rig->context);
	rig->context->ibcontext.device = &rig->sdev->ibdev;
	rig->context->caps = rig->sdev->caps;
	rig->context->resets = rig->sdev->resets;

	create_pd(rig);
	create_key(rig);
	create_cq(rig);
	create_qp(rig, connection->type);
	/* A program would get this option from its back end, through ECE. */
	rig->qp->attr.options = connection->selective ? SRN_OPTION_SELECTIVE : 0;
	move_to_rts(rig, connection);
	return rig;
}

void queue_send(struct rig *rig, const struct request *request)
{
	KUNIT_ASSERT_TRUE(rig->test, kfifo_put(&rig->sends, *request));
}

void ring_doorbell(struct rig *rig)
{
	int err = srn_ring_qp(rig->context, srn_qp_number(rig->qp), 0, &rig->call.errinfo);

	KUNIT_ASSERT_EQ(rig->test, err, 0);
}

void post_send(struct rig *rig, u32 id, enum srn_opcode opcode, u32 offset, u32 length)
{
	queue_send(rig, &(struct request) { id, opcode, offset, length });
	ring_doorbell(rig);
}

void post_receive(struct rig *rig, u32 id, u32 offset, u32 length)
{
	struct request request = { .id = id, .offset = offset, .length = length };

	KUNIT_ASSERT_TRUE(rig->test, kfifo_put(&rig->receives, request));
}

void settle(struct rig *rig)
{
	while (flush_work(&rig->qp->work))
		continue;
}

void keep_waiting(struct rig *rig, unsigned int *rounds, const char *what)
{
	KUNIT_ASSERT_LT_MSG(rig->test, ++*rounds, WAIT_ROUNDS, "timed out waiting for %s", what);
	msleep(ROUND_MS);
}

struct srn_completion next_completion(struct rig *rig)
{
	struct srn_completion wc;
	unsigned int rounds = 0;

	while (!kfifo_get(&rig->completions, &wc))
		keep_waiting(rig, &rounds, "a completion");
	return wc;
}

struct srn_completion expect_completion(struct rig *rig, u32 id, enum ib_wc_status status)
{
	struct srn_completion wc = next_completion(rig);

	KUNIT_ASSERT_EQ(rig->test, wc.cookie, id);
	KUNIT_ASSERT_EQ_MSG(rig->test, wc.status, status, "for request %u", id);
	return wc;
}

void expect_no_completion(struct rig *rig)
{
	struct srn_completion wc = {};
	bool completed;

	settle(rig);
	completed = kfifo_get(&rig->completions, &wc);
	KUNIT_ASSERT_FALSE_MSG(rig->test, completed, "request %llu completed with \"%s\"",
			       wc.cookie, ib_wc_status_msg(wc.status));
}

void expect_state(struct rig *rig, enum ib_qp_state state)
{
	struct ib_qp_attr attr;

	srn_qp_query(rig->qp, &attr);
	KUNIT_ASSERT_EQ(rig->test, attr.qp_state, state);
}

void expect_reason(struct rig *rig, enum srn_reason reason)
{
	unsigned int counter = SRN_FIRST_REASON + reason;

	KUNIT_EXPECT_GT_MSG(rig->test, read_counter(rig, counter), rig->counters[counter],
			    "reason %d was not given", reason);
}

void set_memory(struct rig *rig, u32 offset, const void *bytes, u32 length)
{
	memcpy(rig->model + offset, bytes, length);
	KUNIT_ASSERT_EQ(rig->test, copy_to_user(rig->memory + offset, bytes, length), 0);
}

void model_arrival(struct rig *rig, u32 offset, u32 length)
{
	memcpy(rig->model + offset, rig->peer_memory + offset, length);
}

void expect_memory(struct rig *rig)
{
	u8 *copy = kunit_kmalloc(rig->test, MEMORY_SIZE, GFP_KERNEL);
	u32 same = 0;

	KUNIT_ASSERT_NOT_NULL(rig->test, copy);
	KUNIT_ASSERT_EQ(rig->test, copy_from_user(copy, rig->memory, MEMORY_SIZE), 0);
	while (same < MEMORY_SIZE && copy[same] == rig->model[same])
		same++;
	KUNIT_ASSERT_EQ_MSG(rig->test, same, MEMORY_SIZE, "the memory differs from its model");
}

static void set_device(struct ib_device *new)
{
	mutex_lock(&tested_lock);
	device = new;
	mutex_unlock(&tested_lock);
}

static int add_device(struct ib_device *new)
{
	if (strcmp(dev_name(&new->dev), device_name))
		return -EOPNOTSUPP;
	set_device(new);
	return 0;
}

static void remove_device(struct ib_device *old, void *data)
{
	set_device(NULL);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

/* KUnit runs the suites once this has found the adapter. */
module_driver(client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("KUnit tests of softrnic's transport and objects");
MODULE_LICENSE("Dual BSD/GPL");
