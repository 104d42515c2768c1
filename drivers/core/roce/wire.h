/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The wire carrier: RoCEv2 through the IP stack, RoCEv1 straight to the netdev. */
#ifndef SRN_ROCE_WIRE_H
#define SRN_ROCE_WIRE_H

#include "roce/run.h"
#include "verbs/gid.h"

/* Needs the RCU read lock. Only RoCEv1 uses @dmac; IP finds its own. */
int srn_wire_send(const struct srn_gid *from, const u8 *dmac,
		  struct srn_run *run, struct srn_cause *cause);

int srn_wire_init(void);
void srn_wire_exit(void);

#endif
