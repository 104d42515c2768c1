/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* User contexts, and the calls that come through them. */
#ifndef SRN_VERBS_CONTEXT_H
#define SRN_VERBS_CONTEXT_H

#include "diag/report.h"
#include "inject/requests.h"

/* @udata is NULL for a kernel consumer. */
void srn_call_begin(struct srn_call *call, struct ib_device *ibdev,
		    struct ib_udata *udata);

static inline int srn_call_end(struct ib_device *ibdev, const char *verb,
			       struct srn_call *call, int err)
{
	return err ? srn_refuse(ibdev, verb, &call->cause, err) : 0;
}

int srn_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
int srn_query_ucontext(struct ib_ucontext *ibcontext,
		       struct uverbs_attr_bundle *attrs);
void srn_dealloc_ucontext(struct ib_ucontext *ibcontext);
void srn_disassociate_ucontext(struct ib_ucontext *ibcontext);
int srn_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);

#endif
