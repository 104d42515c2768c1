// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fetches WQEs from the send ring, and validates each WQE just before it is executed. */
#include <linux/irqflags.h>
#include <linux/local_lock.h>

#include "compat/compat.h"
#include "device/log.h"
#include "memory/indirect.h"
#include "queue/ah.h"
#include "transport/transport.h"

#define SRN_NO_MEMORY_PAUSE_US 1000

#define UD_OPCODES (BIT(SRN_OP_SEND) | BIT(SRN_OP_SEND_IMM) | BIT(SRN_OP_NOP) | \
		    BIT(SRN_OP_CONFIGURE_KEY))
#define UC_OPCODES (UD_OPCODES | BIT(SRN_OP_WRITE) | BIT(SRN_OP_WRITE_IMM) | \
		    BIT(SRN_OP_BIND_MW) | BIT(SRN_OP_LOCAL_INV) | \
		    BIT(SRN_OP_REG_MR))
#define RC_OPCODES (UC_OPCODES | BIT(SRN_OP_SEND_INV) | BIT(SRN_OP_READ))
#define ATOMIC_OPCODES (BIT(SRN_OP_COMPARE_SWAP) | BIT(SRN_OP_FETCH_ADD))

/* A parsed WQE is too large for a softirq's stack. */
struct srn_scratch {
	local_lock_t lock;
	struct srn_parsed_wqe parsed;
};

static DEFINE_PER_CPU(struct srn_scratch, srn_scratch) = {
	.lock = INIT_LOCAL_LOCK(lock),
};

static const char * const opcode_names[] = {
	[SRN_OP_SEND] = "SEND",
	[SRN_OP_SEND_IMM] = "SEND_WITH_IMM",
	[SRN_OP_SEND_INV] = "SEND_WITH_INV",
	[SRN_OP_WRITE] = "RDMA_WRITE",
	[SRN_OP_WRITE_IMM] = "RDMA_WRITE_WITH_IMM",
	[SRN_OP_READ] = "RDMA_READ",
	[SRN_OP_COMPARE_SWAP] = "COMPARE_SWAP",
	[SRN_OP_FETCH_ADD] = "FETCH_ADD",
	[SRN_OP_NOP] = "NOP",
	[SRN_OP_BIND_MW] = "BIND_MW",
	[SRN_OP_LOCAL_INV] = "LOCAL_INV",
	[SRN_OP_REG_MR] = "REG_MR",
	[SRN_OP_CONFIGURE_KEY] = "MKEY_CONFIGURE",
	[SRN_OP_MALFORMED] = "unreadable",
};

void srn_wqe_report(struct srn_qp *qp, const struct srn_wqe *wqe,
		    enum ib_wc_status status, const struct srn_error_info *errinfo)
{
	const struct srn_send *send = &wqe->send;
	struct srn_error_wqe error_wqe = {
		SRN_ERROR_IN_SEND, status, opcode_names[send->opcode], send->index,
		wqe->first_psn, { .length = wqe->length },
	};
	char target[64] = "";

	if (send->opcode >= SRN_OP_WRITE && send->opcode <= SRN_OP_FETCH_ADD) {
		error_wqe.remote.address = srn_public_address(send->remote.address);
		error_wqe.remote.key = send->remote.key;
		snprintf(target, sizeof(target), " (%u bytes at %#llx, rkey %#x)",
			 wqe->length, error_wqe.remote.address, send->remote.key);
	}
	srn_qp_note_error(qp, &error_wqe, errinfo);
	if (wqe->checked)
		srn_sanitize_failure(wqe->checked, status, errinfo);
	srn_report(qp->sdev, errinfo->reason, "qp %#x wqe %u %s: %s: %s%s",
		   qp->qpn, send->index, error_wqe.operation,
		   ib_wc_status_msg(status), errinfo->text, target);
}

void srn_wqe_free(struct srn_wqe *wqe)
{
	if (unlikely(wqe->checked))
		srn_sanitize_forget(wqe->checked);
	kfree(wqe);
}

void srn_wqe_fail(struct srn_qp *qp, struct srn_wqe *wqe,
		  enum ib_wc_status status, const struct srn_error_info *errinfo)
{
	lockdep_assert_held(&qp->lock);
	if (wqe->status != IB_WC_SUCCESS)
		return;
	wqe->status = status;
	srn_wqe_report(qp, wqe, status, errinfo);
}

struct srn_sg_list srn_wqe_sg_list(struct srn_qp *qp, const struct srn_wqe *wqe,
				   struct srn_page_fault *page_fault)
{
	return (struct srn_sg_list) {
		.ctx = srn_qp_access_context(qp, qp->pd),
		.sges = wqe->sges,
		.count = wqe->send.num_sge,
		.access = srn_wqe_is_read(wqe) ? IB_ACCESS_LOCAL_WRITE : 0,
		.inline_mask = wqe->send.inline_mask,
		.inline_data = (u8 *)&wqe->sges[wqe->send.num_sge],
		.no_paging = srn_odp_forbidden(qp, false),
		.page_fault = page_fault,
	};
}

struct srn_wqe *srn_send_queue_find(struct srn_qp *qp, u32 psn)
{
	struct srn_wqe *wqe;

	lockdep_assert_held(&qp->lock);
	list_for_each_entry(wqe, &qp->requester.queue, link)
		if (srn_psn_diff(srn_wqe_end(wqe), psn) > 0)
			return wqe;
	return NULL;
}

static int check_opcode(const struct srn_qp *qp, const struct srn_wqe *wqe,
			struct srn_error_info *errinfo)
{
	u32 offered = qp->service == SRN_SERVICE_UD ? UD_OPCODES :
		      qp->service == SRN_SERVICE_UC ? UC_OPCODES : RC_OPCODES;

	if (wqe->send.opcode == SRN_OP_MALFORMED) {
		memcpy(errinfo, wqe->sges, sizeof(*errinfo));
		return -EINVAL;
	}
	if (srn_qp_is_reliable(qp) &&
	    qp->sdev->caps->features & SRN_FEATURE_ATOMICS)
		offered |= ATOMIC_OPCODES;

	if (!(offered & BIT(wqe->send.opcode)))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_UNSUPPORTED,
				     "a QP of this type cannot do that");
	if (srn_wqe_is_read(wqe) && wqe->send.inline_mask)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
				     "its result cannot go into inline data");
	return 0;
}

static int check_length(const struct srn_qp *qp, struct srn_wqe *wqe,
			struct srn_error_info *errinfo)
{
	u32 limit = qp->service == SRN_SERVICE_UD ?
		    srn_qp_mtu(qp) : qp->sdev->caps->max_message;
	u32 atomic_size = wqe->send.remote.masked_size ?: sizeof(u64);
	u64 length = 0;
	u32 i;

	for (i = 0; i < wqe->send.num_sge; i++)
		length += wqe->sges[i].length;

	if (BIT(wqe->send.opcode) & ATOMIC_OPCODES && length != atomic_size)
		return srn_set_error(errinfo, -EMSGSIZE, SRN_REASON_MESSAGE_LENGTH,
				     "the buffer has %llu bytes, an atomic needs %u",
				     length, atomic_size);
	if (length > limit)
		return srn_set_error(errinfo, -EMSGSIZE, SRN_REASON_MESSAGE_LENGTH,
				     "the message has %llu bytes, the limit is %u",
				     length, limit);
	wqe->length = length;
	return 0;
}

/*
 * A bad key stops a SEND or WRITE before any of the message is sent. The local
 * keys of a READ or an atomic are first used for the response, after the peer
 * has executed the request.
 */
static int check_keys(struct srn_qp *qp, const struct srn_wqe *wqe,
		      struct srn_error_info *errinfo)
{
	struct srn_sg_list sgl __uninitialized;

	/* For one packet from one SGE, sending checks the key early enough. */
	if (srn_wqe_is_read(wqe) || (wqe->send.num_sge <= 1 && wqe->packets <= 1))
		return 0;

	sgl = srn_wqe_sg_list(qp, wqe, NULL);
	return srn_memory_check(&sgl, errinfo);
}

static int complete_address(struct srn_qp *qp, struct srn_send *send,
			    struct srn_error_info *errinfo)
{
	struct srn_access_context ctx = srn_qp_access_context(qp, qp->pd);
	struct srn_address *address = &send->datagram.address;

	if (send->flags & SRN_SEND_BY_AH_NUMBER)
		return srn_ah_resolve(&ctx, send->datagram.ah_number, address, errinfo);
	if (!address->udp_source_port)
		address->udp_source_port = rdma_get_udp_sport(address->flow_label,
							      ctx.qpn,
							      send->datagram.qpn);
	return 0;
}

static enum srn_counter counter_for(enum srn_opcode opcode)
{
	if (opcode <= SRN_OP_SEND_INV)
		return SRN_SENT_SENDS;
	if (opcode <= SRN_OP_WRITE_IMM)
		return SRN_SENT_WRITES;
	return opcode == SRN_OP_READ ? SRN_SENT_READS : SRN_SENT_ATOMICS;
}

static void validate_wqe(struct srn_qp *qp, struct srn_wqe *wqe,
			 struct srn_error_info *errinfo)
{
	struct srn_requester *req = &qp->requester;

	/* The same WQE binds a window and configures an indirect key, so only the key tells. */
	if (wqe->send.opcode == SRN_OP_BIND_MW && wqe->send.inline_length &&
	    srn_key_is_indirect(qp->sdev, wqe->send.key))
		wqe->send.opcode = SRN_OP_CONFIGURE_KEY;
	if (check_opcode(qp, wqe, errinfo))
		return srn_wqe_fail(qp, wqe, IB_WC_LOC_QP_OP_ERR, errinfo);
	if (wqe->send.opcode >= SRN_OP_NOP)
		return;
	if (srn_qp_sends_addresses(qp) && complete_address(qp, &wqe->send, errinfo))
		return srn_wqe_fail(qp, wqe, IB_WC_LOC_QP_OP_ERR, errinfo);
	if (qp->service == SRN_SERVICE_UD)
		qp->tx_queue = srn_path_tx_queue(qp->sdev, &wqe->send.datagram.address);
	if (check_length(qp, wqe, errinfo))
		return srn_wqe_fail(qp, wqe, IB_WC_LOC_LEN_ERR, errinfo);

	wqe->packets = srn_packet_count(wqe->length, srn_qp_mtu(qp));
	req->assigned = srn_wqe_end(wqe);
	if (check_keys(qp, wqe, errinfo))
		return srn_wqe_fail(qp, wqe, IB_WC_LOC_PROT_ERR, errinfo);
	srn_qp_count(qp, counter_for(wqe->send.opcode));
	wqe->scatters &= wqe->length && wqe->length <= qp->wq->max_scattered_read;
}

/*
 * Only kernel consumers get GFP_ATOMIC, which may use the memory reserves and
 * exceed a cgroup's limit.
 */
static struct srn_wqe *alloc_wqe(struct srn_qp *qp, size_t size)
{
	struct srn_wqe *wqe = qp->requester.spare;

	if (!qp->context)
		return kmalloc(size, GFP_ATOMIC | __GFP_NOWARN);
	qp->requester.spare = NULL;
	return wqe ?: srn_qp_alloc(qp, size, GFP_NOWAIT);
}

static struct srn_wqe *copy_parsed_wqe(struct srn_qp *qp, const struct srn_parsed_wqe *parsed)
{
	bool scatters = parsed->send.opcode == SRN_OP_READ && qp->wq->max_scattered_read &&
			parsed->send.flags & SRN_SEND_SIGNALED;
	u32 count = parsed->send.num_sge;
	struct srn_wqe *wqe;

	/*
	 * An application that overruns its ring gets no more WQEs copied than
	 * the ring holds.
	 */
	if (qp->requester.ring_bytes + parsed->send.ring_bytes > qp->wq->send_ring_bytes)
		return ERR_PTR(-ENOSPC);
	wqe = alloc_wqe(qp, struct_size(wqe, sges, count) +
			    max_t(u32, parsed->send.inline_length,
				  scatters ? SRN_MAX_SCATTERED : 0));
	if (!wqe)
		return ERR_PTR(-ENOMEM);

	*wqe = (struct srn_wqe) { .scatters = scatters, .send = parsed->send };
	memcpy(wqe->sges, parsed->sges, count * sizeof(*wqe->sges));
	memcpy(&wqe->sges[count], parsed->inline_data,
	       parsed->send.inline_length);
	return wqe;
}

/* The error is reported only when the WQE's turn comes, so it replaces the WQE's data. */
static void keep_parse_error(struct srn_parsed_wqe *parsed, const struct srn_error_info *errinfo)
{
	static_assert(sizeof(*errinfo) <= SRN_MAX_INLINE);
	parsed->send.num_sge = 0;
	parsed->send.inline_length = sizeof(*errinfo);
	memcpy(parsed->inline_data, errinfo, sizeof(*errinfo));
}

static struct srn_wqe *take_send(struct srn_qp *qp, struct srn_error_info *errinfo)
{
	struct srn_parsed_wqe *parsed;
	struct srn_wq *wq = qp->wq;
	struct srn_wqe *wqe;
	int err;

	local_lock(&srn_scratch.lock);
	parsed = this_cpu_ptr(&srn_scratch.parsed);
	memset(&parsed->send, 0, sizeof(parsed->send));
	err = wq->ops->peek_send(wq, parsed, errinfo);
	if (!err && parsed->send.opcode == SRN_OP_MALFORMED)
		keep_parse_error(parsed, errinfo);
	wqe = err ? ERR_PTR(err) : copy_parsed_wqe(qp, parsed);
	local_unlock(&srn_scratch.lock);

	if (!IS_ERR(wqe))
		wq->ops->pop_send(wq);
	return wqe;
}

static void retry_without_memory(struct srn_qp *qp)
{
	srn_report(qp->sdev, SRN_REASON_NO_MEMORY,
		   "qp %#x waits for memory to copy a request", qp->qpn);
	if (!qp->requester.paused)
		srn_requester_back_off(qp, SRN_NO_MEMORY_PAUSE_US);
}

static noinline_for_stack void fail_without_memory(struct srn_qp *qp)
{
	struct srn_error_info errinfo;

	srn_set_error(&errinfo, 0, SRN_REASON_NO_MEMORY,
		      "its memory cgroup, or the machine, has no room for the copy of a request");
	srn_qp_corrupt(qp, &errinfo);
	/* Flushing the send queue also needs memory for copies of WQEs. */
	retry_without_memory(qp);
}

/*
 * This allocation can sleep, so the cgroup can reclaim memory to satisfy it.
 * __GFP_RETRY_MAYFAIL keeps the OOM killer from being invoked.
 */
void srn_send_queue_alloc_spare(struct work_struct *work)
{
	struct srn_qp *qp = container_of(work, struct srn_qp, spare_work);
	struct srn_wqe *spare;

	spare = srn_qp_alloc(qp, struct_size(spare, sges, SRN_MAX_SEND_SGE) +
			     SRN_MAX_INLINE, GFP_KERNEL | __GFP_RETRY_MAYFAIL);
	srn_qp_lock(qp);
	qp->requester.awaits_spare = false;
	qp->requester.spare = spare;
	if (spare)
		srn_qp_run(qp);
	else if (qp->state != IB_QPS_RESET)
		fail_without_memory(qp);
	srn_qp_unlock_notify(qp);
}

static void wait_for_memory(struct srn_qp *qp)
{
	if (!qp->context)
		return retry_without_memory(qp);
	qp->requester.awaits_spare = true;
	srn_odp_queue_work(&qp->spare_work);
}

/* Returns the cost, which is that of reading the WQE's buffers. */
static noinline_for_stack int check_post(struct srn_qp *qp, struct srn_wqe *wqe)
{
	struct srn_post post = {
		.send = &wqe->send,
		.operation = opcode_names[wqe->send.opcode],
		.sgl = srn_wqe_sg_list(qp, wqe, NULL),
		.peer = &srn_wqe_address(qp, wqe)->dgid,
		.max_rd_atomic = qp->attr.max_rd_atomic ?: 1,
		.response_pending = qp->requester.held,
	};

	return srn_sanitize_post(qp->checked, &post, &wqe->checked);
}

/* Returns the cost, -EAGAIN if the ring is empty, or another negative errno. */
static int fetch_one(struct srn_qp *qp)
{
	struct srn_requester *req = &qp->requester;
	struct srn_error_info errinfo __uninitialized;
	struct srn_wqe *wqe = take_send(qp, &errinfo);
	int err = PTR_ERR_OR_ZERO(wqe);

	if (likely(!err)) {
		list_add_tail(&wqe->link, &req->fetched);
		req->ring_bytes += wqe->send.ring_bytes;
		req->copies++;
		return qp->checked && !srn_qp_sends_flush(qp) ? check_post(qp, wqe) : 0;
	}
	if (err == -EAGAIN)
		return err;

	if (err == -ENOMEM)
		wait_for_memory(qp);
	else if (qp->checked)
		srn_sanitize_ring_overrun(qp->checked);
	if (err != -ENOMEM && err != -ENOSPC)
		srn_qp_corrupt(qp, &errinfo);
	return err;
}

bool srn_send_queue_fetch(struct srn_qp *qp)
{
	struct srn_requester *req = &qp->requester;
	/* The sanitizer must see each WQE at its post, so only the ring bounds its copies. */
	u32 limit = qp->checked ? U32_MAX : SRN_WINDOW, before = req->copies;
	bool flushes = srn_qp_sends_flush(qp);
	int budget = SRN_BUDGET, cost = 0;

	lockdep_assert_held(&qp->lock);
	if (!flushes && (qp->state != IB_QPS_RTS || !READ_ONCE(req->rung)))
		return false;
	/* A doorbell that comes after this barrier sets the flag again. */
	smp_store_mb(req->rung, false);

	while (req->copies < limit && !req->awaits_spare && budget > 0) {
		cost = fetch_one(qp);
		if (cost < 0)
			break;
		budget -= max(cost, SRN_MIN_COST / 4);
	}
	if (cost != -EAGAIN)
		WRITE_ONCE(req->rung, true);
	if (req->copies != before && !flushes)
		srn_timing_stamp(qp, req->copies - before);
	return budget <= 0;
}

void srn_send_queue_unfetch(struct srn_qp *qp)
{
	struct srn_requester *req = &qp->requester;
	struct srn_wqe *wqe, *later;

	lockdep_assert_held(&qp->lock);
	qp->wq->ops->rewind_send(qp->wq, &list_first_entry(&req->fetched, struct srn_wqe,
							   link)->send);
	list_for_each_entry_safe(wqe, later, &req->fetched, link) {
		req->ring_bytes -= wqe->send.ring_bytes;
		req->copies--;
		list_del(&wqe->link);
		srn_wqe_free(wqe);
	}
	if (qp->checked)
		srn_sanitize_reset(qp->checked);
	WRITE_ONCE(req->rung, true);
}

static bool may_start(struct srn_qp *qp, struct srn_wqe *wqe)
{
	if (!srn_timing_reached(qp, &wqe->start_at))
		return false;
	return likely(!qp->attr.drains_on_signature_error) ||
	       !(wqe->send.flags & SRN_SEND_FENCE) || !srn_signature_holds_fence(qp);
}

/* Keys are checked here and not at fetch, since an earlier WQE may register them. */
struct srn_wqe *srn_send_queue_next(struct srn_qp *qp)
{
	struct srn_requester *req = &qp->requester;
	struct srn_error_info errinfo __uninitialized;
	struct srn_wqe *wqe;

	lockdep_assert_held(&qp->lock);
	if (list_empty(&req->fetched))
		srn_send_queue_fetch(qp);
	wqe = list_first_entry_or_null(&req->fetched, struct srn_wqe, link);
	if (!wqe || (!srn_qp_sends_flush(qp) && !may_start(qp, wqe)))
		return NULL;

	wqe->first_psn = req->assigned;
	list_move_tail(&wqe->link, &req->queue);
	req->queued++;
	req->taken++;
	if (srn_qp_sends_flush(qp))
		return wqe;
	validate_wqe(qp, wqe, &errinfo);
	if (unlikely(wqe->checked))
		srn_sanitize_start(wqe->checked, wqe->first_psn, wqe->packets);
	if (srn_has_rules(qp->sdev) && wqe->status == IB_WC_SUCCESS)
		srn_inject_send(qp, wqe);
	return wqe;
}
