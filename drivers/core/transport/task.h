/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Who is working on one side of a QP. */
#ifndef SRN_TRANSPORT_TASK_H
#define SRN_TRANSPORT_TASK_H

#include "net/net.h"

struct srn_task {
	/* Guarded by the QP's lock. */
	bool running;
	bool flushed;		/* its last turn, in ERR, left nothing to do */
	/*
	 * The runner's own. It is sent before the turn ends, so bottom halves
	 * stay off, and its GID and netdev stay, for as long as it waits.
	 */
	struct srn_batch batch;
};

#endif
