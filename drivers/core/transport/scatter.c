// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Scatter to CQE. A small message goes into its CQE, and the provider copies it
 * from there to the addresses in the SGEs when the application polls.
 */
#include "compat/compat.h"
#include "device/log.h"
#include "transport/transport.h"

int srn_scatter_to_cqe(struct srn_qp *qp, const struct srn_sg_list *sgl,
		       const struct srn_burst *burst, void *to, struct srn_error_info *errinfo)
{
	const struct srn_sge *foreign;
	int err = srn_memory_check_addresses(sgl, burst->length, &foreign, errinfo);

	if (err)
		return err;
	/* The message is scattered all the same, since that is what goes wrong on the card. */
	if (unlikely(foreign))
		srn_report(qp->sdev, SRN_REASON_SCATTER_ADDRESS,
			   "qp %#x: the library will copy %u bytes from the CQE to %#llx, which is not where the process has the memory of key %#x; turn scatter to CQE off for this QP",
			   qp->qpn, burst->length, foreign->address, foreign->key);
	return srn_payload_copy(burst->payload, to, burst->length) ? -ENODATA : 0;
}
