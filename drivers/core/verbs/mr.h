/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory regions. */
#ifndef SRN_VERBS_MR_H
#define SRN_VERBS_MR_H

#include "verbs/key.h"

#define SRN_MAX_FAST_REG_PAGES 65536

struct ib_mr *srn_reg_user_mr(struct ib_pd *ibpd, u64 address, u64 length,
			      u64 iova, int access, struct ib_udata *udata);
struct ib_mr *srn_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 address,
				u64 length, u64 iova, int access,
				struct ib_pd *ibpd, struct ib_udata *udata);
struct ib_mr *srn_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *srn_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type,
			   u32 max_pages);
int srn_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int sg_count,
		  unsigned int *sg_offset);
int srn_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

/* Carries out a fast registration request. */
int srn_mr_fast_register(const struct srn_accessor *who,
			 const struct srn_send *send, struct srn_cause *cause);

#endif
