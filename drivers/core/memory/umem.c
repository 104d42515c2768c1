// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/dma-buf.h>
#include <linux/sched/signal.h>

#include "compat/compat.h"
#include "memory/umem.h"

static int pin_failed(struct srn_call *call, int err, const char *what,
		      u64 address, u64 length)
{
	if (err == -ENOMEM && !capable(CAP_IPC_LOCK))
		return srn_set_error(&call->errinfo, err, SRN_REASON_PIN_FAILED,
				     "cannot pin the %s at %#llx+%llu; RLIMIT_MEMLOCK is %lu",
				     what, address, length, rlimit(RLIMIT_MEMLOCK));
	return srn_set_error(&call->errinfo, err, SRN_REASON_PIN_FAILED,
			     "cannot pin the %s at %#llx+%llu", what, address,
			     length);
}

static struct srn_umem *alloc_umem(struct srn_call *call, u64 length, u32 offset)
{
	gfp_t gfp = call->context ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;
	struct srn_umem *umem;

	umem = kvzalloc(struct_size(umem, pages, PFN_UP(offset + length)), gfp | __GFP_NOWARN);
	if (!umem)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	kref_init(&umem->ref);
	umem->length = length;
	umem->offset = offset;
	return umem;
}

struct srn_umem *srn_umem_pin(struct srn_call *call, const char *what, u64 address,
			      u64 length, int access)
{
	struct sg_page_iter iter;
	struct ib_umem *pinned;
	struct srn_umem *umem;
	size_t n = 0;

	if (!length)
		return ERR_PTR(srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
					     "the %s is empty", what));

	pinned = ib_umem_get_va(call->ibdev, address, length, access);
	if (IS_ERR(pinned))
		return ERR_PTR(pin_failed(call, PTR_ERR(pinned), what, address, length));

	umem = alloc_umem(call, length, offset_in_page(address));
	if (IS_ERR(umem)) {
		ib_umem_release(pinned);
		return umem;
	}
	umem->pinned = pinned;
	for_each_sgtable_page(&pinned->sgt_append.sgt, &iter, 0)
		umem->pages[n++] = page_address(sg_page_iter_page(&iter));
	return umem;
}
EXPORT_SYMBOL_GPL(srn_umem_pin);

bool srn_umem_is_writable(const struct srn_umem *umem)
{
	return umem->pinned->writable;
}
EXPORT_SYMBOL_GPL(srn_umem_is_writable);

static void free_umem(struct kref *ref)
{
	struct srn_umem *umem = container_of(ref, struct srn_umem, ref);

	ib_umem_release(umem->pinned);
	if (umem->dmabuf)
		dma_buf_put(umem->dmabuf);
	kvfree(umem);
}

void srn_umem_put(struct srn_umem *umem)
{
	if (umem)
		kref_put(&umem->ref, free_umem);
}
EXPORT_SYMBOL_GPL(srn_umem_put);

int srn_buffer_view(struct srn_buffer *buffer, struct srn_umem *umem, const char *what,
		    u64 offset, u64 length, u32 alignment, struct srn_error_info *errinfo)
{
	if (offset > umem->length || length > umem->length - offset ||
	    !IS_ALIGNED(umem->offset + offset, alignment))
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "the %s at offset %llu+%llu must be aligned to %u and within %llu bytes",
				     what, offset, length, alignment, umem->length);

	offset += umem->offset;
	kref_get(&umem->ref);
	buffer->umem = umem;
	buffer->pages = umem->pages + (offset >> PAGE_SHIFT);
	buffer->offset = offset_in_page(offset);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_buffer_view);

/*
 * Makes @buffer a view of all of @umem, which may be an ERR_PTR. Consumes the
 * caller's reference.
 */
static int view_all(struct srn_buffer *buffer, struct srn_umem *umem, const char *what,
		    struct srn_error_info *errinfo)
{
	int err;

	if (IS_ERR(umem))
		return PTR_ERR(umem);
	err = srn_buffer_view(buffer, umem, what, 0, umem->length, 1, errinfo);
	srn_umem_put(umem);
	return err;
}

int srn_buffer_alloc_list(struct srn_buffer *buffer, struct srn_call *call, u32 count)
{
	return view_all(buffer, alloc_umem(call, PFN_PHYS(count), 0), "page list", &call->errinfo);
}

int srn_buffer_pin_access(struct srn_buffer *buffer, struct srn_call *call,
			  const char *what, u64 address, u64 length, int access)
{
	return view_all(buffer, srn_umem_pin(call, what, address, length, access), what,
			&call->errinfo);
}

int srn_buffer_pin(struct srn_buffer *buffer, struct srn_call *call,
		   const char *what, u64 address, u64 length, u32 alignment)
{
	if (!IS_ALIGNED(address, alignment))
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "the %s at %#llx is not aligned to %u bytes",
				     what, address, alignment);

	/* Pin for writing, or copy-on-write could give the application a different page. */
	return srn_buffer_pin_access(buffer, call, what, address, length,
				     IB_ACCESS_LOCAL_WRITE);
}
EXPORT_SYMBOL_GPL(srn_buffer_pin);

void srn_buffer_release(struct srn_buffer *buffer)
{
	srn_umem_put(buffer->umem);
}
EXPORT_SYMBOL_GPL(srn_buffer_release);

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
