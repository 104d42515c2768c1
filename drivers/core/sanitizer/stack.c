// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/file.h>
#include <linux/jhash.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "sanitizer/session.h"

static void free_mappings(struct kref *ref)
{
	struct srn_mappings *mappings = container_of(ref, struct srn_mappings, ref);

	kvfree_rcu(mappings, rcu);
}

void srn_mappings_put(struct srn_mappings *mappings)
{
	if (mappings)
		kref_put(&mappings->ref, free_mappings);
}

/* A mapping that does not fit is left out, and its frames then have no names. */
static void add_mapping(struct srn_mappings *mappings, const struct vm_area_struct *vma,
			char *scratch)
{
	size_t room = sizeof(mappings->text) - mappings->text_size, size;
	const char *path = file_path(vma->vm_file, scratch, PATH_MAX);

	if (IS_ERR(path) || mappings->count == SRN_MAX_MAPPINGS)
		return;
	size = snprintf(mappings->text + mappings->text_size, room, "%lx %lx %lx %s",
			vma->vm_start, vma->vm_end, vma->vm_pgoff << PAGE_SHIFT, path) + 1;
	if (size > room)
		return;
	mappings->text_size += size;
	mappings->ranges[mappings->count].start = vma->vm_start;
	mappings->ranges[mappings->count++].end = vma->vm_end;
}

static struct srn_mappings *read_mappings(struct mm_struct *mm)
{
	struct srn_mappings *mappings = kvzalloc(sizeof(*mappings),
						 GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	char *scratch = kmalloc(PATH_MAX, GFP_KERNEL_ACCOUNT);
	struct vm_area_struct *vma;

	VMA_ITERATOR(iterator, mm, 0);

	if (!mappings || !scratch || mmap_read_lock_killable(mm)) {
		kfree(scratch);
		kvfree(mappings);
		return NULL;
	}
	kref_init(&mappings->ref);
	mappings->pid = task_tgid_nr(current);
	mappings->executable_pages = mm->exec_vm;
	for_each_vma(iterator, vma)
		if (vma->vm_file && vma->vm_flags & VM_EXEC)
			add_mapping(mappings, vma, scratch);
	mmap_read_unlock(mm);
	kfree(scratch);
	return mappings;
}

static struct srn_mappings *get_last_mappings(struct srn_checker *checker)
{
	struct srn_mappings *mappings;

	spin_lock_bh(&checker->session->lock);
	mappings = checker->mappings;
	if (mappings)
		kref_get(&mappings->ref);
	spin_unlock_bh(&checker->session->lock);
	return mappings;
}

static struct srn_mappings *get_current_mappings(struct srn_checker *checker)
{
	struct srn_mappings *mappings = get_last_mappings(checker), *old;

	if (mappings && mappings->pid == task_tgid_nr(current) &&
	    mappings->executable_pages == READ_ONCE(current->mm->exec_vm))
		return mappings;
	srn_mappings_put(mappings);

	mappings = read_mappings(current->mm);
	if (!mappings)
		return NULL;
	kref_get(&mappings->ref);
	spin_lock_bh(&checker->session->lock);
	old = checker->mappings;
	checker->mappings = mappings;
	spin_unlock_bh(&checker->session->lock);
	srn_mappings_put(old);
	return mappings;
}

/* A page that is absent reads as zeros. It is beyond the stack's end, or was never touched. */
static void copy_stack_memory(struct srn_stack *stack)
{
	unsigned long from = user_stack_pointer(&stack->registers);
	size_t done, piece;

	for (done = 0; done < sizeof(stack->memory); done += piece) {
		void *to = (void *)stack->memory + done;

		piece = min_t(size_t, sizeof(stack->memory) - done,
			      PAGE_SIZE - offset_in_page(from + done));
		if (copy_from_user_nofault(to, (const void __user *)(from + done), piece))
			memset(to, 0, piece);
	}
}

/* Consumes the reference to @mappings. */
static struct srn_stack *copy_stack(struct srn_session *session, struct srn_mappings *mappings,
				    gfp_t gfp)
{
	struct srn_stack *stack;

	static_assert(sizeof(*stack) <= SZ_16K);
	stack = mappings ? kmalloc(sizeof(*stack), gfp | __GFP_ACCOUNT | __GFP_NOWARN) : NULL;
	if (!stack) {
		srn_mappings_put(mappings);
		return NULL;
	}
	kref_init(&stack->ref);
	stack->count = &session->stacks;
	atomic_inc(stack->count);
	stack->mappings = mappings;
	stack->pid = get_task_pid(current, PIDTYPE_TGID);
	get_task_comm(stack->command, current->group_leader);
	stack->fingerprint = 0;
	/* What follows the program's registers is the kernel's own. */
	memcpy_and_pad(&stack->registers, sizeof(stack->registers), current_pt_regs(),
		       MAX_REG_OFFSET + sizeof(long), 0);
	copy_stack_memory(stack);
	return stack;
}

static bool may_capture(struct srn_session *session, int limit)
{
	return !(current->flags & (PF_EXITING | PF_KTHREAD)) &&
	       atomic_read(&session->stacks) < limit && srn_session_has_current(session);
}

struct srn_stack *srn_stack_capture(struct srn_checker *checker, int limit)
{
	if (!may_capture(checker->session, limit))
		return NULL;
	return copy_stack(checker->session, get_current_mappings(checker), GFP_KERNEL);
}

struct srn_stack *srn_stack_capture_atomic(struct srn_checker *checker)
{
	if (!may_capture(checker->session, SRN_MAX_STACKS))
		return NULL;
	return copy_stack(checker->session, get_last_mappings(checker), GFP_NOWAIT);
}

struct srn_stack *srn_stack_get(struct srn_stack *stack)
{
	if (stack)
		kref_get(&stack->ref);
	return stack;
}

static void free_stack(struct kref *ref)
{
	struct srn_stack *stack = container_of(ref, struct srn_stack, ref);

	put_pid(stack->pid);
	srn_mappings_put(stack->mappings);
	atomic_dec(stack->count);
	kfree(stack);
}

void srn_stack_put(struct srn_stack *stack)
{
	if (stack)
		kref_put(&stack->ref, free_stack);
}

static bool is_code(const struct srn_mappings *mappings, unsigned long address)
{
	u32 low = 0, high = mappings->count;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (address < mappings->ranges[middle].start)
			high = middle;
		else if (address >= mappings->ranges[middle].end)
			low = middle + 1;
		else
			return true;
	}
	return false;
}

/*
 * Every return address is among the words that point into code. The other such
 * words can only tell equal chains apart, and user space merges those again.
 */
u32 srn_stack_fingerprint(struct srn_stack *stack)
{
	/* With pointer authentication, a return address has a signature in its upper bits. */
	unsigned long mask = roundup_pow_of_two(TASK_SIZE_MAX) - 1;
	u32 hash, i;

	if (!stack || stack->fingerprint)
		return stack ? stack->fingerprint : 0;
	hash = instruction_pointer(&stack->registers);
	for (i = 0; i < ARRAY_SIZE(stack->memory); i++)
		if (stack->memory[i] && is_code(stack->mappings, stack->memory[i] & mask))
			hash = jhash_2words(stack->memory[i], i, hash);
	stack->fingerprint = hash | 1;
	return stack->fingerprint;
}
