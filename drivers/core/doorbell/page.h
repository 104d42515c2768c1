/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A context's doorbell pages. */
#ifndef SRN_DOORBELL_PAGE_H
#define SRN_DOORBELL_PAGE_H

#include <softrnic/backend.h>

int srn_doorbell_open(struct srn_call *call);
/* Waits for doorbells in progress. Later stores do nothing. */
void srn_doorbell_close(struct srn_context *context);

#endif
