// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The store decoder must agree with the Zydis disassembler on every string of bytes. */
#include <Zydis/Zydis.h>
#include <fnmatch.h>

#include "doorbell/decode_x86.h"
#include "fuzz.h"

static struct pt_regs regs;
/* In Zydis's order, which is the architecture's. */
static unsigned long * const registers[] = {
	&regs.ax, &regs.cx, &regs.dx, &regs.bx, &regs.sp, &regs.bp, &regs.si, &regs.di,
	&regs.r8, &regs.r9, &regs.r10, &regs.r11, &regs.r12, &regs.r13, &regs.r14, &regs.r15,
};

static ZydisDecodedInstruction instruction;
static ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
static const ZydisDecodedOperand *target = &operands[0], *source = &operands[1];

static bool is_vector(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       (ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_XMM ||
		ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_YMM);
}

static bool is_vector_move(void)
{
	const char *name = ZydisMnemonicGetString(instruction.mnemonic);
	bool vex = instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;

	return (vex || instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) &&
	       !fnmatch("mov@([ual]p[sd]|s[sd]|ntp[sd]|ntdq|dq[ua]|d|q)", name + vex, FNM_EXTMATCH);
}

static bool disassembles(const u8 *code, size_t size)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands));
}

static bool is_store(void)
{
	switch (instruction.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVBE:
	case ZYDIS_MNEMONIC_MOVNTI:
	case ZYDIS_MNEMONIC_XCHG:
		/* The rest belong to APX, whose registers the kernel does not save. */
		return instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
		       target->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		       (target->size == 32 || target->size == 64);
	default:
		return is_vector_move() && target->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		       is_vector(source);
	}
}

static u64 value_of(ZydisRegister name)
{
	if (name == ZYDIS_REGISTER_NONE)
		return 0;
	if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_IP)
		return regs.ip + instruction.length;
	return *registers[ZydisRegisterGetId(name)];
}

static void check_operands(const struct srn_decoded *access, const ZydisDecodedOperand *memory,
			   const ZydisDecodedOperand *other)
{
	u64 address = value_of(memory->mem.base) + memory->mem.disp.value +
		      value_of(memory->mem.index) * memory->mem.scale;

	assert(memory->type == ZYDIS_OPERAND_TYPE_MEMORY);
	assert(access->length == instruction.length);
	assert(access->width == memory->size / 8);
	assert(access->address == (instruction.address_width == 32 ? (u32)address : address));
	assert(access->segment_relative == (memory->mem.segment == ZYDIS_REGISTER_FS ||
					    memory->mem.segment == ZYDIS_REGISTER_GS));
	assert(access->is_vector == is_vector(other));
	assert(!access->is_vector || access->vector == ZydisRegisterGetId(other->reg.value));
}

static void check_value(const struct srn_decoded *store)
{
	u64 value = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? source->imm.value.u :
								   value_of(source->reg.value);

	if (instruction.mnemonic == ZYDIS_MNEMONIC_MOVBE)
		value = store->width == 8 ? htobe64(value) : htobe32(value);
	assert(!memcmp(store->bytes, &value, store->width));
	assert(store->loaded == (instruction.mnemonic == ZYDIS_MNEMONIC_XCHG ?
				 registers[ZydisRegisterGetId(source->reg.value)] : NULL));
}

static bool is_load(void)
{
	return (instruction.mnemonic == ZYDIS_MNEMONIC_MOV ||
		instruction.mnemonic == ZYDIS_MNEMONIC_MOVBE) &&
	       source->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

bool fuzz(struct input *input)
{
	struct srn_decoded store, load;
	struct pt_regs before;
	bool accepted, valid;

	/* All differ in every byte that an address or a store could take from them. */
	for (int i = 0; i < ARRAY_SIZE(registers); i++)
		*registers[i] = 0x9e3779b97f4a7c15 * (i + 1);
	regs.ip = 0x7ffffffffff8;
	before = regs;

	accepted = srn_decode_store(input->next, input->left, &regs, &store);
	assert(!memcmp(&regs, &before, sizeof(regs)));
	valid = disassembles(input->next, input->left);
	assert(accepted == (valid && is_store()));
	if (accepted)
		check_operands(&store, target, source);
	if (accepted && !store.is_vector)
		check_value(&store);

	/* A load that is not recognized is merely left to the CPU. */
	if (srn_decode_vector_load(input->next, input->left, &regs, &load)) {
		assert(valid && is_vector_move());
		check_operands(&load, source, target);
	}
	if (srn_decode_load(input->next, input->left, &regs, &load)) {
		assert(valid && is_load());
		check_operands(&load, source, target);
		assert(load.loaded == registers[ZydisRegisterGetId(target->reg.value)]);
		assert(load.swapped == (instruction.mnemonic == ZYDIS_MNEMONIC_MOVBE));
	}
	return accepted;
}
