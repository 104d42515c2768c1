/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where fault rules meet work requests and verbs. */
#ifndef SRN_INJECT_REQUESTS_H
#define SRN_INJECT_REQUESTS_H

#include "inject/rule.h"
#include "roce/requester.h"
#include "roce/responder.h"

enum srn_occasion srn_packet_occasion(const struct srn_header *header);

/* These need the QP's lock, and are for an adapter that has rules. */

/* Offers a request that has just been admitted. It may be doomed then. */
void srn_inject_send(struct srn_qp *qp, struct srn_wqe *wqe);
/* Fails a doomed request, which is the oldest, and returns the cost. */
int srn_inject_doom(struct srn_qp *qp, struct srn_wqe *wqe);
/* Offers the first packet of a peer's request, and returns its fate. */
enum srn_verdict srn_inject_request(struct srn_qp *qp, const struct srn_header *request,
				    struct srn_cause *cause);
/* Offers a request that is about to take a receive. */
enum srn_verdict srn_inject_rnr(struct srn_qp *qp, const struct srn_header *request,
				struct srn_cause *cause);

/*
 * Fails a program's verb if a rule says so, or if the adapter has had a fatal
 * error since the program opened it. @qp is NULL but for modify_qp.
 */
int srn_inject_verb(struct srn_call *call, enum srn_occasion verb, const struct srn_qp *qp);

#endif
