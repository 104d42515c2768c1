// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "memory/odp.h"
#include "transport/transport.h"

#define SRN_RNR_SHORTEST 1

static struct workqueue_struct *srn_fault_workqueue;

const char *srn_fault_forbidden(const struct srn_qp *qp, bool shared_receive)
{
	u32 features = qp->adapter->caps->features;

	if (qp->service == SRN_SERVICE_UC)
		return "UC has no on-demand paging";
	if (!shared_receive)
		return NULL;

	if (qp->service == SRN_SERVICE_RC && !(features & SRN_FEATURE_ODP_RC_SRQ))
		return "srq_receive was not negotiated for RC";
	if (qp->service == SRN_SERVICE_UD && !(features & SRN_FEATURE_ODP_UD_SRQ))
		return "srq_receive was not negotiated for UD";
	if (qp->service == SRN_SERVICE_XRC && !(features & SRN_FEATURE_ODP_XRC_SRQ))
		return "srq_receive was not negotiated for XRC";
	return NULL;
}

static bool same_page(const struct srn_miss *a, const struct srn_miss *b)
{
	return a->index == b->index && a->write == b->write &&
	       a->address >> PAGE_SHIFT == b->address >> PAGE_SHIFT;
}

void srn_fault_queue_work(struct work_struct *work)
{
	queue_work(srn_fault_workqueue, work);
}

int srn_fault_handle(struct srn_qp *qp, int err, const struct srn_miss *miss,
		     enum srn_waiter waiter, struct srn_cause *cause)
{
	struct srn_fault *fault = &qp->fault;
	int failure = fault->error;

	lockdep_assert_held(&qp->lock);
	if (err != -EAGAIN)
		return err;

	fault->error = 0;
	if (failure && same_page(miss, &fault->miss))
		return srn_blame(cause, -EACCES, SRN_REASON_ODP_UNMAPPED,
				 "the process has no %s page at %#llx (%pe)",
				 miss->write ? "writable" : "readable",
				 miss->address, ERR_PTR(failure));

	/* Behind another fault, the waiter finds its page still cold and asks again. */
	fault->waiters |= waiter;
	if (!fault->busy) {
		fault->busy = true;
		fault->miss = *miss;
		srn_fault_queue_work(&fault->work);
	}
	return -EAGAIN;
}

/* A region that has gone is no fault's failure: the next try finds no key. */
static int serve(struct srn_adapter *adapter, const struct srn_miss *miss)
{
	struct srn_key *key = srn_table_get(&adapter->keys, miss->index);
	s64 covered = 0;

	if (!key)
		return 0;
	if (key->odp)
		covered = srn_odp_fault(key->odp, miss->address, miss->length,
					miss->write ? SRN_ODP_WRITE : SRN_ODP_READ,
					SRN_ODP_FAULTS);
	srn_key_put(key);
	return covered < 0 && covered != -EBUSY ? covered : 0;
}

static void srn_fault_work(struct work_struct *work)
{
	struct srn_qp *qp = container_of(work, struct srn_qp, fault.work);
	struct srn_fault *fault = &qp->fault;
	/* While the fault is busy, nobody writes ->miss. */
	int err = serve(qp->adapter, &fault->miss);

	srn_qp_lock(qp);
	if (fault->waiters & SRN_PEER_WAITS && qp->state != IB_QPS_ERR)
		srn_reply_acknowledge(qp, SRN_KIND_RNR | SRN_RNR_SHORTEST,
				      qp->responder.psn);
	fault->waiters = 0;
	fault->busy = false;
	fault->error = err;
	srn_qp_run(qp);
	srn_qp_unlock(qp);
}

void srn_fault_init(struct srn_qp *qp)
{
	INIT_WORK(&qp->fault.work, srn_fault_work);
}

/* For a QP in RESET, which starts no fault. */
void srn_fault_cancel(struct srn_qp *qp)
{
	cancel_work_sync(&qp->fault.work);

	srn_qp_lock(qp);
	qp->fault.waiters = 0;
	qp->fault.busy = false;
	qp->fault.error = 0;
	srn_qp_unlock(qp);
}

int srn_faults_init(void)
{
	/* Faults allocate and wait for I/O, which the transport's queue cannot. */
	srn_fault_workqueue = alloc_workqueue(KBUILD_MODNAME "_fault", WQ_UNBOUND, 0);
	return srn_fault_workqueue ? 0 : -ENOMEM;
}

void srn_faults_exit(void)
{
	destroy_workqueue(srn_fault_workqueue);
}
