// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The store decoder must agree with the Zydis disassembler on every string of bytes. */
#include <Zydis/Zydis.h>

#include "doorbell/decode.h"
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

static bool disassembles_as_a_store(const u8 *code, size_t size)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands)))
		return false;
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
		return false;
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

static void check_store(const struct srn_decoded *store)
{
	u64 address = value_of(target->mem.base) + target->mem.disp.value +
		      value_of(target->mem.index) * target->mem.scale;
	u64 value = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? source->imm.value.u :
								   value_of(source->reg.value);

	assert(store->length == instruction.length);
	assert(store->width == target->size / 8);
	assert(store->address == (instruction.address_width == 32 ? (u32)address : address));
	assert(store->segment_relative == (target->mem.segment == ZYDIS_REGISTER_FS ||
					   target->mem.segment == ZYDIS_REGISTER_GS));
	if (instruction.mnemonic == ZYDIS_MNEMONIC_MOVBE)
		value = store->width == 8 ? htobe64(value) : htobe32(value);
	assert(!memcmp(store->bytes, &value, store->width));
	assert(store->loaded == (instruction.mnemonic == ZYDIS_MNEMONIC_XCHG ?
				 registers[ZydisRegisterGetId(source->reg.value)] : NULL));
}

bool fuzz(struct input *input)
{
	struct srn_decoded store;
	struct pt_regs before;
	bool accepted;

	/* All differ in every byte that an address or a store could take from them. */
	for (int i = 0; i < ARRAY_SIZE(registers); i++)
		*registers[i] = 0x9e3779b97f4a7c15 * (i + 1);
	regs.ip = 0x7ffffffffff8;
	before = regs;

	accepted = srn_decode_store(input->next, input->left, &regs, &store);
	assert(!memcmp(&regs, &before, sizeof(regs)));
	assert(accepted == disassembles_as_a_store(input->next, input->left));
	if (accepted)
		check_store(&store);
	return accepted;
}
