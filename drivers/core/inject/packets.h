/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Fault rules that drop, duplicate, delay or corrupt packets, on either carrier. */
#ifndef SRN_INJECT_PACKETS_H
#define SRN_INJECT_PACKETS_H

#include "roce/run.h"

struct srn_gid;
struct srn_injection;
struct srn_qp;

/*
 * Each returns false, having done nothing, unless a rule concerns the run. If
 * one does, it carries the run itself, packet by packet. The rest is as for
 * srn_transmit() and srn_deliver().
 */
bool srn_inject_transmit(struct srn_qp *qp, const struct srn_address *address,
			 struct srn_run *run);
bool srn_inject_deliver(struct srn_qp *qp, const struct srn_gid *to,
			struct srn_run *run, bool local);

void srn_delays_init(struct srn_injection *injection);
void srn_delays_stop(struct srn_injection *injection);

#endif
