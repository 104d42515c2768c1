/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Indirect keys, whose bytes are pieces of other keys. A piece names its key by
 * value, and that key is looked up and checked at each access, so the two can be
 * created and destroyed in any order.
 */
#ifndef SRN_MEMORY_INDIRECT_H
#define SRN_MEMORY_INDIRECT_H

#include "memory/key.h"

struct srn_piece {
	struct srn_key_entry entry;
	u64 end;		/* the offset in a round at which the next piece starts */
};

struct srn_layout {
	/* These fields are fixed at creation. */
	u32 room;		/* the most pieces that a bind may bring */
	u32 entry_length;	/* of every piece, or 0 */
	bool configurable;
	bool remote_invalidation;
	bool takes_signature;
	atomic_t signature_failed;	/* an error has been reported since the last bind */
	/* The key's lock guards the rest. */
	struct srn_signature signature;
	u64 length;		/* in memory; the key's own length counts bytes on the wire */
	u32 rounds;
	u32 count;
	struct srn_piece pieces[];
};

/* Whether @number has the index of an indirect key. */
bool srn_key_is_indirect(struct srn_device *sdev, u32 number);

/*
 * Replaces @range, whose address is an offset in the memory of @key, with its
 * first part that lies within one piece, as the key of that piece sees it.
 */
int srn_indirect_translate(const struct srn_key *key, struct srn_sge *range,
			   struct srn_error_info *errinfo);

/* Carries out a bind request. @data is the request's inline data. */
int srn_indirect_bind(const struct srn_access_context *ctx, const struct srn_send *send,
		      const struct srn_sge *sges, const struct srn_bind_data *data,
		      struct srn_error_info *errinfo);

#endif
