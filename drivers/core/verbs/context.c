// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* User contexts, and the calls that come through them. */
#include <linux/compat.h>

#include "compat/compat.h"
#include "doorbell/page.h"
#include "inject/rule.h"
#include "verbs/uverbs/file.h"
#include "verbs/verbs.h"

const struct srn_caps *srn_device_caps(struct ib_device *ibdev)
{
	return to_srn_device(ibdev)->caps;
}
EXPORT_SYMBOL_GPL(srn_device_caps);

void srn_call_begin(struct srn_call *call, struct ib_device *ibdev,
		    struct ib_udata *udata)
{
	struct srn_device *sdev = to_srn_device(ibdev);
	/* QP 1 is created during registration, and no profile's limits may break rdma_cm. */
	bool exempt = READ_ONCE(sdev->registering_task) == current;

	*call = (struct srn_call) {
		.ibdev = ibdev,
		.context = rdma_udata_to_drv_context(udata, struct srn_context,
						     ibcontext),
		.udata = udata,
		.caps = exempt ? &sdev->backend->caps : sdev->caps,
		.exempt = exempt,
	};
	call->for_application = call->context;
}
EXPORT_SYMBOL_GPL(srn_call_begin);

int srn_call_request(struct srn_call *call, void *request, size_t size)
{
	memset(request, 0, size);
	if (ib_copy_from_udata(request, call->udata,
			       min(size, call->udata->inlen)))
		return srn_set_error(&call->errinfo, -EFAULT, SRN_REASON_VERB_INVALID,
				     "cannot read the vendor's part of the request");
	return 0;
}
EXPORT_SYMBOL_GPL(srn_call_request);

int srn_call_reply(struct srn_call *call, const void *reply, size_t size)
{
	if (copy_to_user(call->udata->outbuf, reply,
			 min(size, call->udata->outlen)))
		return srn_set_error(&call->errinfo, -EFAULT, SRN_REASON_VERB_INVALID,
				     "cannot write the vendor's part of the reply");
	return 0;
}
EXPORT_SYMBOL_GPL(srn_call_reply);

void srn_signal_eventfd(struct eventfd_ctx *eventfd)
{
	eventfd_signal(eventfd);
}
EXPORT_SYMBOL_GPL(srn_signal_eventfd);

static void close_backend(struct srn_context *context)
{
	const struct srn_backend *backend =
		to_srn_device(context->ibcontext.device)->backend;

	if (backend->ops.close)
		backend->ops.close(context);
}

/* A provider's fall-back belongs to the same ibv_open_device(), so it fails in the same way. */
static int inject_at_open(struct srn_device *sdev, struct srn_call *call)
{
	u64 refused = atomic64_read(&sdev->refused_open);
	int err;

	if (upper_32_bits(refused) == current->pid) {
		atomic64_cmpxchg(&sdev->refused_open, refused, 0);
		if (!call->has_fallback)
			return srn_set_error(&call->errinfo, (int)refused, SRN_REASON_PROBE,
					     "the provider tried again after an injected failure");
	}
	err = srn_inject_verb(call, SRN_ON_OPEN_DEVICE, 0);
	if (err && call->has_fallback)
		atomic64_set(&sdev->refused_open, (u64)current->pid << 32 | (u32)err);
	return err;
}

static int open_context(struct srn_device *sdev, struct srn_call *call)
{
	int err;

	if (in_compat_syscall())
		return srn_set_error(&call->errinfo, -EOPNOTSUPP,
				     SRN_REASON_VERB_UNSUPPORTED,
				     "the doorbell trap decodes 64-bit programs only");

	call->context->caps = call->caps;
	call->context->resets = READ_ONCE(sdev->resets);
	err = sdev->backend->ops.open ? sdev->backend->ops.open(call) : 0;
	if (err)
		return err;
	/* Inject after the back end's checks, or a provider's probe would count as a match. */
	err = inject_at_open(sdev, call) ?: srn_sanitize_open(call) ?: srn_doorbell_open(call);
	if (err) {
		srn_sanitize_close(call->context);
		close_backend(call->context);
	}
	return err;
}

int srn_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct ib_device *ibdev = ibcontext->device;
	struct srn_call call = {
		.ibdev = ibdev,
		.context = to_srn_context(ibcontext),
		.udata = udata,
		.caps = to_srn_device(ibdev)->caps,
		.for_application = true,
	};
	int err = open_context(to_srn_device(ibdev), &call);

	if (err)
		srn_release_opener(ibcontext);
	return srn_call_end(&call, "open_device", err);
}

int srn_query_ucontext(struct ib_ucontext *ibcontext,
		       struct uverbs_attr_bundle *attrs)
{
	const struct srn_backend *backend =
		to_srn_device(ibcontext->device)->backend;

	return backend->ops.query_context(to_srn_context(ibcontext), attrs);
}

void srn_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	srn_uverbs_unwatch(to_srn_context(ibcontext));
	srn_doorbell_close(to_srn_context(ibcontext));
	srn_sanitize_close(to_srn_context(ibcontext));
	close_backend(to_srn_context(ibcontext));
}

/*
 * This operation only has to exist for a device to be removable while
 * applications hold it open. Their mappings are safe to keep, so there is
 * nothing to revoke.
 */
void srn_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}

int srn_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct srn_call call = { .ibdev = ibcontext->device, .context = to_srn_context(ibcontext) };
	struct srn_device *sdev = to_srn_device(ibcontext->device);
	int err;

	/* Only mmap gets to see the uverbs file, and every provider maps a page on open. */
	srn_uverbs_watch(call.context, vma->vm_file);

	vm_flags_clear(vma, VM_MAYEXEC);
	vm_flags_set(vma, VM_DONTEXPAND);
	if (!(vma->vm_flags & VM_MAYSHARE) || vma->vm_flags & VM_EXEC)
		err = srn_set_error(&call.errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				    "a mapping must be shared and not executable");
	else
		err = sdev->backend->ops.mmap(&call, vma);
	return srn_call_end(&call, "mmap", err);
}

int srn_map_pages(struct srn_call *call, struct vm_area_struct *vma,
		  void * const *pages, u32 count)
{
	int err = srn_check_limit(&call->errinfo, "the number of pages",
				  vma_pages(vma), count);
	unsigned long i;

	for (i = 0; !err && i < vma_pages(vma); i++)
		if (vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE,
				   virt_to_page(pages[i])))
			err = srn_no_memory(&call->errinfo);
	return err;
}
EXPORT_SYMBOL_GPL(srn_map_pages);

int srn_map_constant(struct srn_call *call, struct vm_area_struct *vma,
		     const void *contents, size_t size)
{
	void *page;
	int err;

	if (vma->vm_flags & VM_WRITE)
		return srn_set_error(&call->errinfo, -EPERM, SRN_REASON_VERB_INVALID,
				     "this page can only be read");

	page = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!page)
		return srn_no_memory(&call->errinfo);
	memcpy(page, contents, size);

	vm_flags_clear(vma, VM_MAYWRITE);
	err = srn_map_pages(call, vma, &page, 1);
	put_page(virt_to_page(page));
	return err;
}
EXPORT_SYMBOL_GPL(srn_map_constant);
