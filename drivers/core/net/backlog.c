// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/slab.h>

#include "net/backlog.h"

static int read_held(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	struct srn_held *held = container_of(payload, struct srn_held, payload);

	if (sink)
		srn_sink_write_stable(sink, held->data + held->position, length);
	held->position += length;
	return 0;
}

struct srn_held *srn_hold(const struct srn_run *run, gfp_t gfp, struct srn_cause *cause)
{
	struct srn_held *held = kmalloc(srn_held_size(run), gfp | __GFP_NOWARN);

	if (!held)
		return ERR_PTR(srn_no_memory(cause));

	*held = (struct srn_held) { .run = *run, .payload.read = read_held };
	held->run.payload = &held->payload;
	held->run.copies = 0;
	if (srn_payload_copy(run->payload, held->data, run->length)) {
		kfree(held);
		return ERR_PTR(-ENODATA);
	}
	return held;
}

struct srn_run srn_held_run(struct srn_held *held)
{
	held->position = 0;
	return held->run;
}
