// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/sched/signal.h>

#include "compat/compat.h"
#include "verbs/buffer.h"

static int pin_failed(struct srn_call *call, int err, const char *what,
		      u64 address, u64 length)
{
	if (err == -ENOMEM && !capable(CAP_IPC_LOCK))
		return srn_blame(&call->cause, err, SRN_REASON_PIN_FAILED,
				 "cannot pin the %s at %#llx+%llu; RLIMIT_MEMLOCK is %lu",
				 what, address, length, rlimit(RLIMIT_MEMLOCK));
	return srn_blame(&call->cause, err, SRN_REASON_PIN_FAILED,
			 "cannot pin the %s at %#llx+%llu", what, address,
			 length);
}

int srn_buffer_pin_access(struct srn_buffer *buffer, struct srn_call *call,
			  const char *what, u64 address, u64 length, int access)
{
	struct sg_page_iter iter;
	struct ib_umem *umem;
	void **pages;
	size_t n = 0;

	if (!length)
		return srn_blame(&call->cause, -EINVAL, SRN_REASON_VERB_INVALID,
				 "the %s is empty", what);

	umem = ib_umem_get_va(call->context->ibcontext.device, address, length,
			      access);
	if (IS_ERR(umem))
		return pin_failed(call, PTR_ERR(umem), what, address, length);

	pages = kvmalloc_array(DIV_ROUND_UP(offset_in_page(address) + length,
					    PAGE_SIZE),
			       sizeof(*pages), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!pages) {
		ib_umem_release(umem);
		return srn_no_memory(&call->cause);
	}
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		pages[n++] = page_address(sg_page_iter_page(&iter));

	buffer->umem = umem;
	buffer->pages = pages;
	buffer->offset = offset_in_page(address);
	return 0;
}

int srn_buffer_pin(struct srn_buffer *buffer, struct srn_call *call,
		   const char *what, u64 address, u64 length, u32 alignment)
{
	if (!IS_ALIGNED(address, alignment))
		return srn_blame(&call->cause, -EINVAL, SRN_REASON_VERB_INVALID,
				 "the %s at %#llx is not aligned to %u bytes",
				 what, address, alignment);

	/* A page pinned for reading would part from the program's on a write. */
	return srn_buffer_pin_access(buffer, call, what, address, length,
				     IB_ACCESS_LOCAL_WRITE);
}
EXPORT_SYMBOL_GPL(srn_buffer_pin);

void srn_buffer_unpin(struct srn_buffer *buffer)
{
	kvfree(buffer->pages);
	ib_umem_release(buffer->umem);
}
EXPORT_SYMBOL_GPL(srn_buffer_unpin);

void srn_buffer_read(const struct srn_buffer *buffer, u64 offset, void *to,
		     u32 length)
{
	while (length) {
		const void *from = srn_buffer_at(buffer, offset);
		u32 piece = min_t(u32, length, PAGE_SIZE - offset_in_page(from));

		memcpy(to, from, piece);
		to += piece;
		offset += piece;
		length -= piece;
	}
}
EXPORT_SYMBOL_GPL(srn_buffer_read);
