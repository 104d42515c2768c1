// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The arm64 decoder must agree with the Capstone disassembler on every instruction. */
#include <capstone/capstone.h>
#include <fnmatch.h>

#include "doorbell/decode_arm64.h"
#include "fuzz.h"

static struct user_pt_regs regs;
static const cs_arm64 *details;
static cs_insn *instruction;
static csh capstone;

static bool disassembles(u32 insn)
{
	const u8 *code = (const u8 *)&insn;
	size_t size = sizeof(insn);
	uint64_t address = 0;

	if (!capstone) {
		assert(!cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &capstone));
		cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
		instruction = cs_malloc(capstone);
		details = &instruction->detail->arm64;
	}
	return cs_disasm_iter(capstone, &code, &size, &address, instruction);
}

static bool is(const char *mnemonic, const char *operands)
{
	return !fnmatch(mnemonic, instruction->mnemonic, FNM_EXTMATCH) &&
	       !fnmatch(operands, instruction->op_str, FNM_EXTMATCH);
}

static bool is_supported(void)
{
	return is("@(st?(l)?(u)r|st?(n)p)", "[wxsdq]+([0-9zr]), *\\[*") ||
	       is("ld?(u|a|apu)r", "[wx]+([0-9zr]), \\[*") || is("st[124]", "{*}, \\[*");
}

/* Register 31 has names of its own, and Capstone calls 29 and 30 by their use. */
static int number_of(unsigned int reg)
{
	const char *name = cs_reg_name(capstone, reg);

	if (reg == ARM64_REG_FP || reg == ARM64_REG_LR)
		return reg == ARM64_REG_FP ? 29 : 30;
	return isdigit(name[1]) ? atoi(name + 1) : 31;
}

static u64 value_of(unsigned int reg)
{
	if (reg == ARM64_REG_SP)
		return regs.sp;
	return reg == ARM64_REG_INVALID || number_of(reg) == 31 ? 0 : regs.regs[number_of(reg)];
}

static void check_registers(const struct srn_arm64_access *access)
{
	static const char letters[] = "bhsdq";
	const char *text = instruction->op_str;
	char letter = *text == 'w' ? 's' : *text == 'x' ? 'd' : *text;
	int lanes = 1, size;

	if (*text == '{')
		assert(sscanf(text, "{v%*d.%d%c", &lanes, &letter) == 2);
	size = 1 << (strchr(letters, letter) - letters);
	assert(access->width == lanes * size);
	assert(access->element == (is("st[24]", "*") ? size : access->width));
	assert(access->is_vector == !strchr("wx", *text));
	assert(access->is_load == is("ld*", "*"));
	for (int i = 0; i < access->count; i++)
		assert(access->registers[i] == number_of(details->operands[i].reg));
}

static void check_address(const struct srn_arm64_access *access)
{
	const cs_arm64_op *memory = &details->operands[access->count];
	const char *post = strstr(instruction->op_str, "], ");
	u64 base = value_of(memory->mem.base), index = value_of(memory->mem.index), next;

	assert(memory->type == ARM64_OP_MEM && access->base == number_of(memory->mem.base));
	if (memory->ext == ARM64_EXT_UXTW || memory->ext == ARM64_EXT_SXTW)
		index = memory->ext == ARM64_EXT_UXTW ? (u32)index : (u64)(s32)index;
	assert(access->address == base + (index << memory->shift.value) + memory->mem.disp);

	next = is("*", "*!") ? access->address : base;
	/* For a list of vectors, only the text has what is added afterwards. */
	if (post)
		next += post[3] == '#' ? strtoul(post + 4, NULL, 0) : regs.regs[atoi(post + 4)];
	assert(access->next_base == next);
}

/* In STLR and LDAR, the fields Rs and Rt2 should be ones. Capstone takes any value. */
static bool is_unpredictable(u32 insn)
{
	return is("@(stlr|ldar)", "*") && ~insn & 0x1f7c00;
}

/* If the base is written back and is also data, a CPU may do either, and Capstone refuses. */
static bool overlaps(const struct srn_arm64_access *access)
{
	return !access->is_vector && access->base != SRN_SP_OR_ZERO &&
	       memchr(access->registers, access->base, access->count);
}

bool fuzz(struct input *input)
{
	struct srn_arm64_access access;
	bool accepted, valid;
	u32 insn;

	take(input, &insn, sizeof(insn));
	for (int i = 0; i < ARRAY_SIZE(regs.regs); i++)
		regs.regs[i] = 0x9e3779b97f4a7c15 * (i + 1);
	regs.sp = 0x7ffffffffff0;

	accepted = srn_decode_arm64(insn, &regs, &access);
	valid = disassembles(insn);
	if (accepted && !valid && overlaps(&access))
		return false;
	assert(accepted == (valid && is_supported() && !is_unpredictable(insn)));
	if (accepted) {
		check_registers(&access);
		check_address(&access);
	}
	return accepted;
}
