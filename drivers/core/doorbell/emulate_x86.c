// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <asm/fpu/api.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "doorbell/decode_x86.h"
#include "doorbell/emulate.h"

struct srn_vector {
	u8 bytes[16];
};

/* Runs @instruction on the register that the operand "number" names. */
#define FOR_VECTOR(instruction) \
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n" \
	"cmpb $\\n, %[number]; jne 1f; " instruction "\n1:\n.endr"

/* The kernel's own code uses no vector register, so they still hold the task's values. */
static void read_vector(u8 number, struct srn_vector *value)
{
	asm volatile(FOR_VECTOR("movups %%xmm\\n, %0")
		     : "+m" (*value) : [number] "q" (number) : "cc");
}

static void write_vector(u8 number, const struct srn_vector *value)
{
	asm volatile(FOR_VECTOR("movups %0, %%xmm\\n")
		     : : "m" (*value), [number] "q" (number) : "cc");
}

/* A short read is fine: the code may end just before an unmapped page. */
static bool fetch_instruction(struct srn_trap *trap, struct pt_regs *regs)
{
	static_assert(sizeof(trap->code) == SRN_MAX_INSTRUCTION);
	trap->code_size = sizeof(trap->code) -
		copy_from_user(trap->code, (void __user *)regs->ip, sizeof(trap->code));
	return user_64bit_mode(regs);
}

/*
 * The CPU raises its single-step trap only after an instruction that it has run
 * itself. No exported function forces a signal with a code, which debuggers read.
 */
static void report_single_step(struct pt_regs *regs)
{
	kernel_siginfo_t info;
	sigset_t trap;

	clear_siginfo(&info);
	info.si_signo = SIGTRAP;
	info.si_code = TRAP_TRACE;
	info.si_addr = (void __user *)regs->ip;
	siginitset(&trap, sigmask(SIGTRAP));
	sigprocmask(SIG_UNBLOCK, &trap, NULL);
	send_sig_info(SIGTRAP, &info, current);
}

static void step_over(struct pt_regs *regs, const struct srn_decoded *decoded)
{
	regs->ip += decoded->length;
	/* The fault has set this flag, which would hide a breakpoint on the next instruction. */
	regs->flags &= ~X86_EFLAGS_RF;
	if (unlikely(regs->flags & X86_EFLAGS_TF))
		report_single_step(regs);
}

static void add_store(struct srn_trap *trap, struct pt_regs *regs,
		      const struct srn_decoded *decoded)
{
	struct srn_store *store = &trap->stores[trap->count++];
	struct srn_vector value = {};

	if (decoded->is_vector)
		read_vector(decoded->vector, &value);
	memcpy(store->bytes, decoded->is_vector ? value.bytes : decoded->bytes,
	       sizeof(store->bytes));
	store->offset = offset_in_page(decoded->address);
	store->width = decoded->width;
	if (decoded->loaded)
		*decoded->loaded = 0;
	step_over(regs, decoded);
}

static bool is_plain(const struct srn_decoded *decoded)
{
	return !decoded->segment_relative && IS_ALIGNED(decoded->address, decoded->width);
}

/* Carries out the next instruction if it loads a vector, or stores one to the trap's page. */
static bool follow_copy(struct srn_trap *trap, struct pt_regs *regs, const u8 *code, u32 size)
{
	struct srn_decoded next;
	struct srn_vector value;

	if (srn_decode_store(code, size, regs, &next)) {
		if (!next.is_vector || !is_plain(&next) ||
		    (next.address ^ trap->address) & PAGE_MASK)
			return false;
		add_store(trap, regs, &next);
		return true;
	}
	if (!srn_decode_vector_load(code, size, regs, &next) || !is_plain(&next) ||
	    copy_from_user_nofault(&value, u64_to_user_ptr(next.address), sizeof(value)))
		return false;
	write_vector(next.vector, &value);
	step_over(regs, &next);
	return true;
}

/*
 * A program that copies a WQE to the page does so with several vector loads and
 * stores in a row. Carrying them out here saves a page fault for each store.
 */
static void follow_copies(struct srn_trap *trap, struct pt_regs *regs)
{
	unsigned long start = regs->ip, done = 0;
	u8 code[48];

	if (regs->flags & X86_EFLAGS_TF ||
	    copy_from_user_nofault(code, (void __user *)start, sizeof(code)))
		return;
	while (trap->count < SRN_MAX_STORES &&
	       follow_copy(trap, regs, code + done, sizeof(code) - done))
		done = regs->ip - start;
}

bool srn_emulate_store(struct srn_trap *trap)
{
	struct pt_regs *regs = current_pt_regs();
	struct srn_decoded decoded;

	if (!fetch_instruction(trap, regs) ||
	    !srn_decode_store(trap->code, trap->code_size, regs, &decoded))
		return false;
	if (decoded.segment_relative)
		decoded.address = trap->address;
	/* Another thread may have rewritten the instruction, or the store straddles two pages. */
	if (decoded.address != trap->address || !IS_ALIGNED(trap->address, decoded.width))
		return false;
	if (!decoded.is_vector) {
		add_store(trap, regs, &decoded);
		return true;
	}

	/*
	 * If the kernel has put the task's vectors aside since the fault, no exported
	 * function reaches them. The return to user mode loads them again.
	 */
	fpregs_lock();
	if (!test_thread_flag(TIF_NEED_FPU_LOAD)) {
		add_store(trap, regs, &decoded);
		follow_copies(trap, regs);
	}
	fpregs_unlock();
	return true;
}

bool srn_emulate_load(struct srn_trap *trap, const u8 contents[8])
{
	u32 offset = offset_in_page(trap->address), i;
	struct pt_regs *regs = current_pt_regs();
	struct srn_decoded load;
	u64 value = 0;

	if (!fetch_instruction(trap, regs) ||
	    !srn_decode_load(trap->code, trap->code_size, regs, &load) ||
	    !is_plain(&load) || load.address != trap->address)
		return false;
	for (i = 0; offset < 8 && i < load.width; i++)
		value |= (u64)contents[offset + i] << 8 * (load.swapped ? load.width - 1 - i : i);
	*load.loaded = value;
	step_over(regs, &load);
	return true;
}
