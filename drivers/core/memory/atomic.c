// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Atomics on registered memory. Each is a write whose payload operates on the destination word. */
#include "memory/access.h"

struct srn_atomic {
	struct srn_payload payload;
	const struct srn_header *request;
	u64 *original;
};

static u64 apply_masked(const struct srn_header *request, void *word)
{
	s64 wide;
	int narrow;

	if (request->length == sizeof(wide)) {
		wide = atomic64_read(word);
		while (!atomic64_try_cmpxchg(word, &wide, srn_masked_atomic(request, wide)))
			cpu_relax();
		return wide;
	}
	narrow = atomic_read(word);
	while (!atomic_try_cmpxchg(word, &narrow, srn_masked_atomic(request, (u32)narrow)))
		cpu_relax();
	return (u32)narrow;
}

static int apply_atomic(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	struct srn_atomic *atomic = container_of(payload, struct srn_atomic, payload);
	const struct srn_header *request = atomic->request;
	void *word = sink ? sink->to : NULL;

	/* A window, an iova or an indirect key can shift or split a word that looks aligned. */
	if (!word || length != srn_atomic_size(request) || !IS_ALIGNED((uintptr_t)word, length))
		return -EINVAL;

	if (request->flags & SRN_MASKED)
		*atomic->original = apply_masked(request, word);
	else if (request->operation == SRN_FETCH_ADD)
		*atomic->original = atomic64_fetch_add(request->operand, word);
	else
		*atomic->original = atomic64_cmpxchg(word, request->compare, request->operand);
	return 0;
}

int srn_memory_atomic(const struct srn_sg_list *sgl,
		      const struct srn_header *request, u64 *original,
		      struct srn_error_info *errinfo)
{
	struct srn_atomic atomic = { { apply_atomic }, request, original };
	u32 size = srn_atomic_size(request);
	int err = -EINVAL;

	/* A misaligned request is invalid whatever its key is. */
	if (IS_ALIGNED(request->address, size))
		err = srn_memory_scatter(sgl, &atomic.payload, size, errinfo);
	if (err != -EINVAL)
		return err;
	return srn_set_error(errinfo, err, SRN_REASON_ATOMIC_MISALIGNED,
			     "address %#llx under key %#x is not aligned to %u bytes",
			     srn_public_address(request->address), request->key, size);
}
