// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "memory/odp.h"
#include "transport/transport.h"

#define SRN_RNR_SHORTEST 1

static struct workqueue_struct *srn_odp_workqueue;

const char *srn_odp_forbidden(const struct srn_qp *qp, bool shared_receive)
{
	u32 features = qp->sdev->caps->features;

	if (qp->service == SRN_SERVICE_UC)
		return "UC has no on-demand paging";
	if (!shared_receive)
		return NULL;

	if (qp->service == SRN_SERVICE_RC && !(features & SRN_FEATURE_ODP_RC_SRQ))
		return "srq_receive was not negotiated for RC";
	if (qp->service == SRN_SERVICE_DC && !(features & SRN_FEATURE_ODP_RC_SRQ))
		return "srq_receive was not negotiated for RC and DC";
	if (qp->service == SRN_SERVICE_UD && !(features & SRN_FEATURE_ODP_UD_SRQ))
		return "srq_receive was not negotiated for UD";
	if (qp->service == SRN_SERVICE_XRC && !(features & SRN_FEATURE_ODP_XRC_SRQ))
		return "srq_receive was not negotiated for XRC";
	return NULL;
}

static bool same_page(const struct srn_page_fault *a, const struct srn_page_fault *b)
{
	return a->index == b->index && a->write == b->write &&
	       a->address >> PAGE_SHIFT == b->address >> PAGE_SHIFT;
}

void srn_odp_queue_work(struct work_struct *work)
{
	queue_work(srn_odp_workqueue, work);
}

int srn_odp_fault_handle(struct srn_qp *qp, int err, const struct srn_page_fault *page_fault,
			 enum srn_waiter waiter, struct srn_error_info *errinfo)
{
	struct srn_odp_fault *fault = &qp->odp_fault;
	int failure = fault->error;

	lockdep_assert_held(&qp->lock);
	if (err != -EAGAIN)
		return err;

	fault->error = 0;
	if (failure && same_page(page_fault, &fault->page_fault))
		return srn_set_error(errinfo, -EACCES, SRN_REASON_ODP_UNMAPPED,
				     "the process has no %s page at %#llx (%pe)",
				     page_fault->write ? "writable" : "readable",
				     page_fault->address, ERR_PTR(failure));

	/*
	 * If another page fault is in progress, the waiter retries when that
	 * one ends, finds its own page still not present, and starts a page
	 * fault then.
	 */
	fault->waiters |= waiter;
	if (!fault->busy) {
		fault->busy = true;
		fault->page_fault = *page_fault;
		srn_odp_queue_work(&fault->work);
	}
	return -EAGAIN;
}

/*
 * Returns 0 if the MR has been deregistered, since the retry then fails its key
 * lookup.
 */
static int resolve_page_fault(struct srn_device *sdev, const struct srn_page_fault *page_fault)
{
	struct srn_key *key = srn_table_get(&sdev->keys, page_fault->index);
	s64 covered = 0;

	if (!key)
		return 0;
	if (key->odp)
		covered = srn_odp_map_pages(key->odp, page_fault->address, page_fault->length,
					    page_fault->write ? SRN_ODP_WRITE : SRN_ODP_READ,
					    SRN_ODP_FAULTS);
	srn_key_put(key);
	return covered < 0 && covered != -EBUSY ? covered : 0;
}

static void srn_odp_fault_work(struct work_struct *work)
{
	struct srn_qp *qp = container_of(work, struct srn_qp, odp_fault.work);
	struct srn_odp_fault *fault = &qp->odp_fault;
	/* No lock is needed, because ->page_fault does not change while ->busy is set. */
	int err = resolve_page_fault(qp->sdev, &fault->page_fault);

	srn_qp_lock(qp);
	if (fault->waiters & SRN_PEER_WAITS && qp->state != IB_QPS_ERR)
		srn_responder_acknowledge(qp, SRN_KIND_RNR | SRN_RNR_SHORTEST,
					  qp->responder.psn);
	fault->waiters = 0;
	fault->busy = false;
	fault->error = err;
	srn_qp_run(qp);
	srn_qp_unlock_notify(qp);
}

void srn_odp_fault_init(struct srn_qp *qp)
{
	INIT_WORK(&qp->odp_fault.work, srn_odp_fault_work);
}

/* The QP must be in RESET, so that no new page fault can start. */
void srn_odp_fault_cancel(struct srn_qp *qp)
{
	cancel_work_sync(&qp->odp_fault.work);

	srn_qp_lock(qp);
	qp->odp_fault.waiters = 0;
	qp->odp_fault.busy = false;
	qp->odp_fault.error = 0;
	srn_qp_unlock_notify(qp);
}

int srn_odp_workqueue_init(void)
{
	/*
	 * Page faults allocate memory and wait for I/O, which work on the
	 * transport's WQ_MEM_RECLAIM workqueues must not do.
	 */
	srn_odp_workqueue = alloc_workqueue(KBUILD_MODNAME "_fault", WQ_UNBOUND, 0);
	return srn_odp_workqueue ? 0 : -ENOMEM;
}

void srn_odp_workqueue_exit(void)
{
	destroy_workqueue(srn_odp_workqueue);
}
