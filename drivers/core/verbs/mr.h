/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory regions: those of programs in mr.c, of kernel consumers in mr_kernel.c. */
#ifndef SRN_VERBS_MR_H
#define SRN_VERBS_MR_H

#include "verbs/key.h"

#define SRN_MAX_FAST_REG_PAGES 65536

struct srn_mr {
	struct ib_mr ibmr;
	struct srn_key key;
	u64 address;		/* in the process */
	/* Fast registration only. */
	u32 max_pages;
	u32 page_count;
};

static inline struct srn_mr *to_srn_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct srn_mr, ibmr);
}

/* Publishes @mr, or frees it if that or its set-up (@err) failed. */
struct ib_mr *srn_mr_finish(struct srn_mr *mr, struct ib_pd *ibpd,
			    enum srn_key_kind kind, struct srn_call *call,
			    int err);
int srn_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

struct ib_mr *srn_reg_user_mr(struct ib_pd *ibpd, u64 address, u64 length,
			      u64 iova, int access, struct ib_udata *udata);
struct ib_mr *srn_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address,
				u64 length, u64 iova, int access,
				struct ib_pd *ibpd, struct ib_udata *udata);
int srn_fill_mr_stats(struct sk_buff *msg, struct ib_mr *ibmr);

struct ib_mr *srn_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *srn_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type,
			   u32 max_pages);
int srn_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_count,
		  unsigned int *sg_offset);
/* Carries out a fast registration request. */
int srn_mr_fast_register(const struct srn_accessor *who,
			 const struct srn_send *send, struct srn_cause *cause);

#endif
