/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Who is working on one side of a QP. Guarded by the QP's lock. */
#ifndef SRN_ROCE_RUNNER_H
#define SRN_ROCE_RUNNER_H

#include <linux/types.h>

struct srn_runner {
	bool running;
	bool flushed;		/* its last turn, in ERR, left nothing to do */
};

#endif
