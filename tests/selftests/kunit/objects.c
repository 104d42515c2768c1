// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The core's objects as a back end uses them, with no ib_* object and no
 * context. rig_exit() checks that what is left can be destroyed, with its rings.
 */
#include "rig.h"

static void destroy_qp(struct rig *rig)
{
	srn_qp_destroy(rig->qp);
	rig->qp = NULL;
}

static void qp_is_created_modified_and_destroyed(struct kunit *test)
{
	struct rig *rig = test->priv;
	u32 qps = rig->sdev->qps.count;
	struct ib_qp_attr attr;

	create_pd(rig);
	create_cq(rig);
	create_qp(rig, IB_QPT_RC);
	KUNIT_EXPECT_EQ(test, rig->sdev->qps.count, qps + 1);
	expect_state(rig, IB_QPS_RESET);

	move_to_rts(rig, CONNECTION(.retry_cnt = 3));
	srn_qp_query(rig->qp, &attr);
	KUNIT_EXPECT_EQ(test, attr.qp_state, IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, attr.dest_qp_num, PEER_QPN);
	KUNIT_EXPECT_EQ(test, attr.retry_cnt, 3);

	attr.qp_state = IB_QPS_RTR;
	KUNIT_EXPECT_EQ(test, srn_qp_modify(rig->qp, &rig->call, &attr, IB_QP_STATE), -EINVAL);
	KUNIT_EXPECT_EQ(test, rig->call.errinfo.reason, SRN_REASON_VERB_INVALID);

	post_receive(rig, 7, 0, MTU);
	move_qp(rig, IB_QPS_ERR);
	expect_completion(rig, 7, IB_WC_WR_FLUSH_ERR);
	destroy_qp(rig);
	KUNIT_EXPECT_EQ(test, rig->sdev->qps.count, qps);
}

static void srq_takes_a_limit(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_srq_attr attr;

	create_pd(rig);
	create_srq(rig);
	KUNIT_EXPECT_EQ(test, srn_srq_set_limit(rig->srq, 5, &rig->call.errinfo), 0);
	KUNIT_EXPECT_NE(test, srn_srq_set_limit(rig->srq, DEPTH + 1, &rig->call.errinfo), 0);
	srn_srq_query(rig->srq, &attr);
	KUNIT_EXPECT_EQ(test, attr.max_wr, DEPTH);
	KUNIT_EXPECT_EQ(test, attr.srq_limit, 5);
}

static void modified_key_keeps_its_number(struct kunit *test)
{
	struct rig *rig = connect_qp(test, CONNECTION());
	struct srn_region region = { (uintptr_t)rig->memory + MTU, MTU, IOVA, FULL_ACCESS };

	KUNIT_ASSERT_EQ(test, 0,
			srn_key_modify_region(rig->key, &rig->call, rig->pd, &region, true));
	KUNIT_EXPECT_EQ(test, srn_key_number(rig->key), rig->lkey);
	post_send(rig, 0, SRN_OP_SEND, 0, MTU);
	expect_packet(rig, SRN_SEND, PSN(0));
	expect_payload(rig, MTU, MTU);
}

static void unpublished_queues_can_be_destroyed(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct srn_qp_init init = { .type = IB_QPT_RC };
	struct srn_qp *qp;
	struct srn_cq *cq;

	create_pd(rig);
	cq = srn_cq_create(&rig->call, &(struct ib_cq_init_attr) { .cqe = 1 },
			   &(struct srn_event_handler) {});
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	rig->cq = cq;
	init.pd = rig->pd;
	init.send_cq = cq;
	init.recv_cq = cq;
	qp = srn_qp_create(&rig->call, &init);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	rig->qp = qp;
	KUNIT_ASSERT_EQ(test, srn_cq_destroy(rig->cq), -EBUSY);
}

static void qp_keeps_its_pd_and_cq_busy(struct kunit *test)
{
	struct rig *rig = test->priv;

	create_pd(rig);
	create_cq(rig);
	create_qp(rig, IB_QPT_RC);
	KUNIT_ASSERT_EQ(test, srn_pd_destroy(rig->pd), -EBUSY);
	KUNIT_ASSERT_EQ(test, srn_cq_destroy(rig->cq), -EBUSY);

	/* The refusals have changed nothing, so the CQ still takes completions. */
	move_to_rts(rig, CONNECTION());
	post_receive(rig, 7, 0, MTU);
	move_qp(rig, IB_QPS_ERR);
	expect_completion(rig, 7, IB_WC_WR_FLUSH_ERR);
}

static void qp_keeps_its_srq_busy(struct kunit *test)
{
	struct rig *rig = test->priv;

	create_pd(rig);
	create_cq(rig);
	create_srq(rig);
	create_qp(rig, IB_QPT_RC);
	KUNIT_ASSERT_EQ(test, srn_srq_destroy(rig->srq), -EBUSY);
}

static void srq_keeps_its_pd_busy(struct kunit *test)
{
	struct rig *rig = test->priv;

	create_pd(rig);
	create_srq(rig);
	KUNIT_ASSERT_EQ(test, srn_pd_destroy(rig->pd), -EBUSY);
}

static void key_keeps_its_pd_busy(struct kunit *test)
{
	struct rig *rig = test->priv;

	create_pd(rig);
	create_key(rig);
	KUNIT_ASSERT_EQ(test, srn_pd_destroy(rig->pd), -EBUSY);
}

static s64 pinned_pages(void)
{
	return atomic64_read(&current->mm->pinned_vm);
}

static void buffer_keeps_its_umem_alive(struct kunit *test)
{
	struct rig *rig = test->priv;
	const u32 offset = PAGE_SIZE - 8;
	struct srn_umem *umem;
	u8 bytes[16];
	int err;

	umem = srn_umem_pin(&rig->call, "memory", (uintptr_t)rig->memory, MEMORY_SIZE, FULL_ACCESS);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, umem);
	err = srn_buffer_view(&rig->buffer, umem, "view", offset, sizeof(bytes), 8,
			      &rig->call.errinfo);
	srn_umem_put(umem);
	KUNIT_ASSERT_EQ(test, err, 0);
	KUNIT_ASSERT_EQ(test, vm_munmap((uintptr_t)rig->memory, MEMORY_SIZE), 0);

	KUNIT_ASSERT_EQ(test, pinned_pages(), MEMORY_SIZE / PAGE_SIZE);
	srn_buffer_read(&rig->buffer, 0, bytes, sizeof(bytes));
	KUNIT_EXPECT_MEMEQ(test, bytes, rig->model + offset, sizeof(bytes));

	srn_buffer_release(&rig->buffer);
	rig->buffer = (struct srn_buffer) {};
	KUNIT_EXPECT_EQ(test, pinned_pages(), 0);
}

static struct kunit_case object_cases[] = {
	KUNIT_CASE(qp_is_created_modified_and_destroyed),
	KUNIT_CASE(srq_takes_a_limit),
	KUNIT_CASE(modified_key_keeps_its_number),
	KUNIT_CASE(unpublished_queues_can_be_destroyed),
	KUNIT_CASE(qp_keeps_its_pd_and_cq_busy),
	KUNIT_CASE(qp_keeps_its_srq_busy),
	KUNIT_CASE(srq_keeps_its_pd_busy),
	KUNIT_CASE(key_keeps_its_pd_busy),
	KUNIT_CASE(buffer_keeps_its_umem_alive),
	{}
};

static struct kunit_suite object_suite = {
	.name = "srn_objects",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = object_cases,
};

kunit_test_suite(object_suite);
