// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Providers ring a doorbell by storing to a mapped page, with no system call.
 * That page is never present, so each store causes a page fault, and the fault
 * handler emulates the store. Loads from the page of the clock work the same way.
 *
 * A mapping can outlive its context and its device. It therefore holds an
 * anonymous file, which pins this module and owns an srn_ref to the context.
 * The context unpublishes that srn_ref when it is closed.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/sched/signal.h>

#include "compat/compat.h"
#include "device/log.h"
#include "device/trace.h"
#include "doorbell/emulate.h"
#include "doorbell/page.h"

static void ring(struct srn_context *context, const struct srn_store *store)
{
	struct srn_device *sdev = to_srn_device(context->ibcontext.device);
	struct srn_error_info errinfo __uninitialized;

	trace_srn_doorbell(&sdev->ibdev, store);
	if (sdev->backend->ops.doorbell(context, store, &errinfo))
		srn_report(sdev, errinfo.reason,
			   "pid %d stored %*phN at doorbell offset %#x: %s",
			   task_pid_nr(current), min_t(int, store->width, 8), store->bytes,
			   store->offset, errinfo.text);
}

static void report_refusal(struct srn_context *context, const struct srn_trap *trap, bool clock)
{
	srn_report(to_srn_device(context->ibcontext.device),
		   SRN_REASON_DOORBELL_INSTRUCTION,
		   "pid %d gets SIGBUS at %s offset %#lx: instruction %*ph is no aligned %s",
		   task_pid_nr(current), clock ? "clock" : "doorbell",
		   offset_in_page(trap->address), trap->code_size, trap->code,
		   clock ? "load of 4 or 8 bytes" :
			   "store of 4 or 8 bytes, or of a vector register of up to 32");
}

static bool emulate_clock_load(struct srn_trap *trap)
{
	__be64 now = cpu_to_be64(ktime_get_ns());

	return srn_emulate_load(trap, (const u8 *)&now);
}

static __always_inline vm_fault_t handle_trap(struct vm_fault *vmf, bool clock)
{
	const unsigned int needed = FAULT_FLAG_USER | FAULT_FLAG_ALLOW_RETRY;
	struct srn_trap trap = { .address = vmf->real_address };
	struct srn_context *context;
	struct file *file;
	unsigned int i;
	bool supported;

	if ((vmf->flags & needed) != needed)
		return VM_FAULT_SIGBUS;

	/*
	 * Drop the fault lock, since fetching the instruction may itself fault
	 * and the doorbell's work may take long. From here on the VMA must not
	 * be touched, and the handler must return VM_FAULT_COMPLETED, or its
	 * caller would unlock a second time.
	 */
	file = get_file(vmf->vma->vm_file);
	release_fault_lock(vmf);

	supported = clock ? emulate_clock_load(&trap) : srn_emulate_store(&trap);
	context = srn_ref_get(file->private_data);
	if (context) {
		for (i = 0; i < trap.count; i++)
			ring(context, &trap.stores[i]);
		if (!supported)
			report_refusal(context, &trap, clock);
		srn_ref_put(file->private_data);
	}
	if (!supported)
		force_sig(SIGBUS);
	fput(file);
	return VM_FAULT_COMPLETED | VM_FAULT_NOPAGE;
}

static vm_fault_t srn_doorbell_fault(struct vm_fault *vmf)
{
	return handle_trap(vmf, false);
}

static vm_fault_t srn_clock_fault(struct vm_fault *vmf)
{
	return handle_trap(vmf, true);
}

/* This operation only has to exist for page faults to run under the per-VMA lock. */
static vm_fault_t srn_doorbell_map_pages(struct vm_fault *vmf, pgoff_t first,
					 pgoff_t last)
{
	return 0;
}

static const struct vm_operations_struct srn_doorbell_vm_ops = {
	.fault = srn_doorbell_fault,
	.map_pages = srn_doorbell_map_pages,
};

static const struct vm_operations_struct srn_clock_vm_ops = {
	.fault = srn_clock_fault,
	.map_pages = srn_doorbell_map_pages,
};

static void map_trap(struct srn_call *call, struct vm_area_struct *vma,
		     const struct vm_operations_struct *ops)
{
	vm_flags_set(vma, VM_IO | VM_PFNMAP | VM_DONTDUMP);
	vma->vm_ops = ops;
	vma_set_file(vma, call->context->doorbell);
}

int srn_map_doorbell(struct srn_call *call, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_SHARED) || vma_pages(vma) != 1)
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "a doorbell mapping must be writable and one page long");
	map_trap(call, vma, &srn_doorbell_vm_ops);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_map_doorbell);

int srn_map_clock(struct srn_call *call, struct vm_area_struct *vma)
{
	if (!(call->context->caps->features & SRN_FEATURE_TIMESTAMPS) || vma_pages(vma) != 1)
		return srn_map_nothing(call, vma);
	if (vma->vm_flags & VM_WRITE)
		return srn_set_error(&call->errinfo, -EPERM, SRN_REASON_VERB_INVALID,
				     "the clock can only be read");
	vm_flags_clear(vma, VM_MAYWRITE);
	map_trap(call, vma, &srn_clock_vm_ops);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_map_clock);

static int srn_doorbell_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static const struct file_operations srn_doorbell_fops = {
	.owner = THIS_MODULE,
	.release = srn_doorbell_release,
};

int srn_doorbell_open(struct srn_call *call)
{
	struct srn_ref *ref = kmalloc(sizeof(*ref), GFP_KERNEL_ACCOUNT);
	struct file *file;

	if (!ref)
		return srn_no_memory(&call->errinfo);

	srn_ref_init(ref, call->context);
	file = anon_inode_getfile("[softrnic-doorbell]", &srn_doorbell_fops,
				  ref, O_RDWR);
	if (IS_ERR(file)) {
		kfree(ref);
		return srn_set_error(&call->errinfo, PTR_ERR(file),
				     SRN_REASON_NO_MEMORY,
				     "cannot make the doorbell file");
	}
	call->context->doorbell = file;
	srn_ref_publish(ref);
	return 0;
}

void srn_doorbell_close(struct srn_context *context)
{
	srn_ref_unpublish(context->doorbell->private_data);
	fput(context->doorbell);
}
