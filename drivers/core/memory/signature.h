/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Block signatures. An indirect key with a signature adds, checks and strips an
 * integrity field for each block of data. Work requests address the key's bytes as
 * they are on the wire, so the transport needs to know nothing of the fields.
 *
 * Each field is computed from the key's memory when its turn comes. No state is
 * kept between bursts, so any part of a message can be sent or placed again.
 */
#ifndef SRN_MEMORY_SIGNATURE_H
#define SRN_MEMORY_SIGNATURE_H

#include "memory/access.h"

/* A bad block fails no request. It is added to the list in the access context. */
struct srn_signature_report {
	struct llist_node node;
	struct srn_signature_error error;
	bool by_responder;
};

static inline bool srn_signature_is_set(const struct srn_signature *signature)
{
	return READ_ONCE(signature->memory.guard) || READ_ONCE(signature->wire.guard);
}

/* Returns how many bytes the whole blocks in @length bytes of memory take on the wire. */
u64 srn_signature_wire_length(const struct srn_signature *signature, u64 length);

/*
 * Both take the next bytes from the mapped range of @iter, which is that of a key
 * with a signature. They lower *@length to the number of bytes taken.
 */
int srn_signature_read(struct srn_sg_iter *iter, struct srn_sink *sink, u32 *length);
int srn_signature_write(struct srn_sg_iter *iter, struct srn_payload *payload, u32 *length);

#endif
