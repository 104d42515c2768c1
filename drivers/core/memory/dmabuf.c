// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The pages of a dma-buf. A device with no DMA cannot attach to a dma-buf, so the
 * pages are taken from a kernel mapping. That is safe only for an exporter whose
 * pages are system memory, and stay in place for as long as the dma-buf exists.
 */
#include <linux/iosys-map.h>
#include <linux/vmalloc.h>

#include "compat/dma_buf.h"
#include "memory/umem.h"

SRN_IMPORT_DMA_BUF();

static int check_dmabuf(const struct dma_buf *dmabuf, u64 offset, u64 length, int access,
			struct srn_error_info *errinfo)
{
	static const char * const exporters[] = { "udmabuf", "system" };

	if (match_string(exporters, ARRAY_SIZE(exporters), dmabuf->exp_name) < 0)
		return srn_set_error(errinfo, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
				     "the dma-buf is from %.32s; only udmabuf and the system heap are offered",
				     dmabuf->exp_name);
	if (!length || offset > dmabuf->size || length > dmabuf->size - offset)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "the region at offset %llu+%llu must lie within the dma-buf's %zu bytes",
				     offset, length, dmabuf->size);
	if (!(dmabuf->file->f_mode & FMODE_READ) ||
	    (ib_access_writable(access) && !(dmabuf->file->f_mode & FMODE_WRITE)))
		return srn_set_error(errinfo, -EACCES, SRN_REASON_PIN_FAILED,
				     "the dma-buf is not open for the access %#x", access);
	return 0;
}

static int list_pages(struct dma_buf *dmabuf, u64 offset, void **pages, u32 count,
		      struct srn_error_info *errinfo)
{
	struct iosys_map map;
	int err = dma_buf_vmap_unlocked(dmabuf, &map);
	u32 i;

	if (err)
		return srn_set_error(errinfo, err, SRN_REASON_PIN_FAILED, "cannot map the dma-buf");
	for (i = 0; i < count; i++)
		pages[i] = page_address(vmalloc_to_page(map.vaddr + offset + PFN_PHYS(i)));
	dma_buf_vunmap_unlocked(dmabuf, &map);
	return 0;
}

int srn_buffer_import(struct srn_buffer *buffer, struct srn_call *call, int fd, u64 offset,
		      u64 length, int access)
{
	struct dma_buf *dmabuf = dma_buf_get(fd);
	u32 count = PFN_UP(offset_in_page(offset) + length);
	int err;

	/* Libraries ask with the descriptor -1 whether dma-bufs are offered. */
	if (IS_ERR(dmabuf))
		return srn_set_error(&call->errinfo, PTR_ERR(dmabuf),
				     fd == -1 ? SRN_REASON_PROBE : SRN_REASON_VERB_INVALID,
				     "descriptor %d is not a dma-buf", fd);
	err = check_dmabuf(dmabuf, offset, length, access, &call->errinfo) ?:
	      srn_buffer_alloc_list(buffer, call, count);
	if (err) {
		dma_buf_put(dmabuf);
		return err;
	}

	buffer->umem->dmabuf = dmabuf;
	buffer->offset = offset_in_page(offset);
	err = list_pages(dmabuf, offset & PAGE_MASK, buffer->pages, count, &call->errinfo);
	if (err)
		srn_buffer_release(buffer);
	return err;
}
