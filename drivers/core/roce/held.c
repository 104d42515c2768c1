// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "roce/held.h"

/* Peers decide what is held, and nobody is charged for it. */
#define SRN_MAX_HELD_BYTES SZ_32M

static int read_held(struct srn_payload *payload, void *to, u32 length)
{
	struct srn_held *held = container_of(payload, struct srn_held, payload);

	if (to)
		memcpy(to, held->data + held->position, length);
	held->position += length;
	return 0;
}

struct srn_held *srn_hold(struct srn_adapter *adapter, const struct srn_run *run,
			  struct srn_cause *cause)
{
	struct srn_held *held;
	u32 size = struct_size(held, data, run->length);
	bool full = atomic_add_return(size, &adapter->held_bytes) > SRN_MAX_HELD_BYTES;

	held = full ? NULL : kmalloc(size, GFP_ATOMIC | __GFP_NOWARN);
	if (!held) {
		atomic_sub(size, &adapter->held_bytes);
		return ERR_PTR(!full ? srn_no_memory(cause) :
			       srn_blame(cause, -ENOMEM, SRN_REASON_HOLD_FULL,
					 "the adapter already holds %u MiB of packets",
					 SRN_MAX_HELD_BYTES / SZ_1M));
	}

	*held = (struct srn_held) {
		.link = LIST_HEAD_INIT(held->link),
		.run = *run,
		.payload.read = read_held,
		.size = size,
	};
	held->run.payload = &held->payload;
	if (run->length && run->payload->read(run->payload, held->data, run->length)) {
		srn_held_free(adapter, held);
		return ERR_PTR(-ENODATA);
	}
	return held;
}

struct srn_run srn_held_run(struct srn_held *held)
{
	held->position = 0;
	return held->run;
}

void srn_held_free(struct srn_adapter *adapter, struct srn_held *held)
{
	list_del(&held->link);
	atomic_sub(held->size, &adapter->held_bytes);
	kfree(held);
}
