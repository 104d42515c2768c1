/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the bnxt_re back end share. */
#ifndef SRN_BNXT_RE_BNXT_H
#define SRN_BNXT_RE_BNXT_H

#include <linux/bitfield.h>
#include <softrnic/backend.h>

#include "abi.h"
#include "wqe.h"

/* The provider keeps this many entries of a send ring free. */
#define BNXT_SEND_SPARE 129

/* The releases of rdma-core that the request to open the device can tell apart. */
enum bnxt_release {
	BNXT_UP_TO_49,
	BNXT_50_TO_53,
	BNXT_FROM_54,
};

struct bnxt_context {
	void *shared_page;
	enum bnxt_release release;
};

static inline struct bnxt_context *to_bnxt_context(struct srn_context *context)
{
	return (struct bnxt_context *)context->private;
}

/* A ring of WQEs. Only doorbells report how far the provider has filled the ring. */
struct bnxt_ring {
	struct srn_buffer buffer;
	u32 entries;
	u32 producer;		/* the index in the last doorbell */
	u32 taken;		/* the WQEs consumed; free-running */
};

/* What the provider has been told about the failure of one work queue of a QP. */
struct bnxt_failure {
	bool on_flush_list;	/* a CQE has made the provider flush this queue */
	bool flush_pending;	/* requests need flushing, and no CQE has said so */
};

struct bnxt_qp {
	struct srn_wq wq;
	struct bnxt_ring send;
	struct bnxt_ring recv;
	u64 handle;		/* the provider's pointer to its QP, which CQEs repeat */
	bool datagram;
	bool either_addend;	/* see srn_bnxt_read_send() */
	bool has_srq;

	/* What cq.c has reported to the provider. A move to RESET zeroes this state. */
	struct bnxt_progress {
		struct bnxt_failure send;
		struct bnxt_failure recv;
		u32 completed;		/* the number of sends that CQEs have covered */
		bool sends_ended;	/* no send CQE may follow */
		bool terminated;	/* no receive CQE may follow either */
	} reported;
};

static inline struct bnxt_qp *to_bnxt_qp(struct srn_wq *wq)
{
	return container_of(wq, struct bnxt_qp, wq);
}

/* ring.c */
void srn_bnxt_ring_doorbell(struct bnxt_ring *ring, u64 value);
int srn_bnxt_ring_pin(struct bnxt_ring *ring, struct srn_call *call,
		      const char *what, u64 address, u32 entries);
/*
 * Copies the oldest WQE and leaves it in the ring. Returns the number of posted
 * WQEs, -EAGAIN if the ring is empty, or -EINVAL if a doorbell's index is
 * invalid.
 */
int srn_bnxt_ring_peek(const struct bnxt_ring *ring, struct bnxt_wqe *wqe,
		       struct srn_error_info *errinfo);
void srn_bnxt_ring_pop(struct bnxt_ring *ring);
void srn_bnxt_ring_reset(struct bnxt_ring *ring);
/*
 * Takes the oldest receive. Returns the number of receives that remain, -EAGAIN
 * if the ring is empty, or -EINVAL if a doorbell's index is invalid.
 */
int srn_bnxt_ring_take_recv(struct bnxt_ring *ring, struct srn_recv *recv,
			    struct srn_error_info *errinfo);

/* context.c */
int srn_bnxt_open(struct srn_call *call);
void srn_bnxt_close(struct srn_context *context);
int srn_bnxt_mmap(struct srn_call *call, struct vm_area_struct *vma);
int srn_bnxt_doorbell(struct srn_context *context, const struct srn_store *store,
		      struct srn_error_info *errinfo);
int srn_bnxt_alloc_pd(struct srn_call *call, u32 pdn);
int srn_bnxt_create_ah(struct srn_call *call, const struct srn_address *address,
		       u32 number);

/* cq.c, qp.c and srq.c */
struct srn_cq_ring *srn_bnxt_create_cq(struct srn_call *call, u32 cqn,
				       const struct ib_cq_init_attr *attr);
struct srn_wq *srn_bnxt_create_qp(struct srn_call *call, u32 qpn,
				  struct ib_qp_init_attr *attr);
struct srn_srq_ring *srn_bnxt_create_srq(struct srn_call *call, u32 srqn,
					 struct ib_srq_init_attr *attr);

/* counters.c */
extern const struct srn_named_counter srn_bnxt_counters[];

#endif
