// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <asm/debug-monitors.h>
#include <linux/elf.h>
#include <linux/regset.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "compat/compat.h"
#include "doorbell/decode_arm64.h"
#include "doorbell/emulate.h"

static bool fetch_and_decode(struct srn_trap *trap, struct pt_regs *regs,
			     struct srn_arm64_access *access)
{
	unsigned long size;
	__le32 insn;

	if (compat_user_mode(regs) || get_user(insn, (__le32 __user *)regs->pc))
		return false;
	memcpy(trap->code, &insn, sizeof(insn));
	trap->code_size = sizeof(insn);
	if (!srn_decode_arm64(le32_to_cpu(insn), &regs->user_regs, access))
		return false;

	/* The CPU may report any byte of the access. Another thread may have changed the code. */
	access->address = untagged_addr(access->address);
	size = access->count * access->width;
	return trap->address - access->address < size &&
	       IS_ALIGNED(access->address, access->width) &&
	       offset_in_page(access->address) + size <= PAGE_SIZE;
}

/* The kernel's own function for this is not exported. */
static void step_past(struct pt_regs *regs, const struct srn_arm64_access *access)
{
	if (access->base == SRN_SP_OR_ZERO)
		regs->sp = access->next_base;
	else
		regs->regs[access->base] = access->next_base;
	regs->pc += AARCH64_INSN_SIZE;
	/* The next instruction is no branch target, and a debugger's single step is over. */
	regs->pstate &= ~(u64)(PSR_BTYPE_MASK | DBG_SPSR_SS);
}

/* The regset finds the values wherever they are: in the CPU, or saved with or without SVE. */
static bool read_vectors(struct user_fpsimd_state *state)
{
	const struct user_regset_view *view = task_user_regset_view(current);
	const struct user_regset *set;

	for (set = view->regsets; set < view->regsets + view->n; set++)
		if (set->core_note_type == NT_PRFPREG)
			return regset_get(current, set, sizeof(*state), state) == sizeof(*state);
	return false;
}

static void add_stores(struct srn_trap *trap, struct pt_regs *regs,
		       const struct srn_arm64_access *access, const void *vectors)
{
	u32 done, i;

	for (done = 0; trap->count < access->count; done += access->width) {
		struct srn_store *store = &trap->stores[trap->count++];

		store->offset = offset_in_page(access->address) + done;
		store->width = access->width;
		for (i = 0; i < min_t(u32, store->width, sizeof(store->bytes)); i++)
			store->bytes[i] = srn_arm64_stored_byte(access, &regs->user_regs, vectors,
								done + i);
	}
}

bool srn_emulate_store(struct srn_trap *trap)
{
	struct user_fpsimd_state state __uninitialized;
	struct pt_regs *regs = current_pt_regs();
	struct srn_arm64_access access;

	if (!fetch_and_decode(trap, regs, &access) || access.is_load ||
	    (access.is_vector && !read_vectors(&state)))
		return false;
	add_stores(trap, regs, &access, state.vregs);
	step_past(regs, &access);
	return true;
}

bool srn_emulate_load(struct srn_trap *trap, const u8 contents[8])
{
	struct pt_regs *regs = current_pt_regs();
	struct srn_arm64_access access;
	__le64 value = 0;

	if (!fetch_and_decode(trap, regs, &access) || !access.is_load)
		return false;
	if (offset_in_page(access.address) < sizeof(value))
		memcpy(&value, contents + offset_in_page(access.address), access.width);
	step_past(regs, &access);
	pt_regs_write_reg(regs, access.registers[0], le64_to_cpu(value));
	return true;
}
