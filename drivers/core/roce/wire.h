/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The wire carrier: RoCEv2 through the IP stack, RoCEv1 straight to the netdev. */
#ifndef SRN_ROCE_WIRE_H
#define SRN_ROCE_WIRE_H

#include "roce/run.h"
#include "roce/runner.h"
#include "verbs/gid.h"

/*
 * Both need the RCU read lock. Only RoCEv1 uses @dmac; IP finds its own. With
 * @open, a packet that asks for no ACK may stay there, for later ones to join.
 */
int srn_wire_send(const struct srn_gid *from, const u8 *dmac, struct srn_run *run,
		  struct srn_batch *open, struct srn_cause *cause);
int srn_wire_flush(struct srn_batch *batch, const u8 *dmac, struct srn_cause *cause);

int srn_wire_init(void);
void srn_wire_exit(void);

#endif
