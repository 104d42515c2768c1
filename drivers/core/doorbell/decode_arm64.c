// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The accesses that compilers and libraries emit on arm64: STR, STUR, STLR and STLUR
 * with their loads, STP and STNP, and ST1, ST2 and ST4 of whole vectors. The fields
 * have the names that the Arm Architecture Reference Manual gives them in C4.1.
 */
#include <linux/bits.h>

#include "doorbell/decode_arm64.h"

static u32 field(u32 insn, unsigned int first, unsigned int bits)
{
	return insn >> first & (BIT(bits) - 1);
}

static s64 signed_field(u32 insn, unsigned int first, unsigned int bits)
{
	return (s32)(insn << (32 - first - bits)) >> (32 - bits);
}

static u64 general_register(const struct user_pt_regs *regs, u32 number)
{
	return number == SRN_SP_OR_ZERO ? 0 : regs->regs[number];
}

/* Takes the fields size, V and opc. A load that extends its sign is not supported. */
static bool take_single(u32 insn, struct srn_arm64_access *access)
{
	u32 size = field(insn, 30, 2), opc = field(insn, 22, 2);

	if (access->is_vector && !size && opc == 2) {
		access->width = SRN_VECTOR_SIZE;
		return true;
	}
	access->width = 1 << size;
	access->is_load = opc == 1;
	return size >= 2 && opc <= !access->is_vector;
}

/* Bit 0 of @mode writes the sum back, and mode 1 accesses the address as it was before. */
static void apply_offset(struct srn_arm64_access *access, s64 offset, u32 mode)
{
	if (mode & 1)
		access->next_base += offset;
	if (mode != 1)
		access->address += offset;
}

static bool take_index(u32 insn, const struct user_pt_regs *regs, struct srn_arm64_access *access)
{
	u64 index = general_register(regs, field(insn, 16, 5));
	u32 option = field(insn, 13, 3);

	if (!(option & 1))
		index = option & 4 ? (u64)(s32)index : (u32)index;
	access->address += field(insn, 12, 1) ? index * access->width : index;
	return option & 2;
}

static bool take_pair(u32 insn, struct srn_arm64_access *access)
{
	u32 opc = field(insn, 30, 2);

	access->width = 4 << (access->is_vector ? opc : opc / 2);
	access->count = 2;
	access->registers[1] = field(insn, 10, 5);
	apply_offset(access, signed_field(insn, 15, 7) * access->width, field(insn, 23, 2));
	return access->is_vector ? opc != 3 : !(opc & 1);
}

static bool take_structures(u32 insn, const struct user_pt_regs *regs,
			    struct srn_arm64_access *access)
{
	/* By opcode. 0 is ST4 and 8 is ST2, which interleave their registers. The rest are ST1. */
	static const u8 counts[16] = { [0] = 4, [2] = 4, [6] = 3, [7] = 1, [8] = 2, [10] = 2 };
	u32 opcode = field(insn, 12, 4), rm = field(insn, 16, 5), i;

	access->width = field(insn, 30, 1) ? 16 : 8;
	access->count = counts[opcode];
	for (i = 1; i < access->count; i++)
		access->registers[i] = (access->registers[0] + i) % 32;
	if (opcode % 8 == 0)
		access->element = 1 << field(insn, 10, 2);
	if (field(insn, 23, 1))
		access->next_base += rm == SRN_SP_OR_ZERO ? access->count * access->width :
							    regs->regs[rm];
	else if (rm)
		return false;
	return access->count && access->element != access->width;
}

static bool take_by_class(u32 insn, const struct user_pt_regs *regs,
			  struct srn_arm64_access *access)
{
	u32 mode = field(insn, 10, 2);

	if ((insn & 0x3a400000) == 0x28000000)
		return take_pair(insn, access);
	if ((insn & 0xbf600000) == 0x0c000000)
		return take_structures(insn, regs, access);
	if ((insn & 0x3fbffc00) == 0x089ffc00) {	/* STLR and LDAR */
		access->width = 1 << field(insn, 30, 2);
		access->is_load = field(insn, 22, 1);
		return access->width >= 4;
	}

	if (!take_single(insn, access))
		return false;
	if ((insn & 0x3b200c00) == 0x38200800)
		return take_index(insn, regs, access);
	if ((insn & 0x3b000000) == 0x39000000)
		access->address += field(insn, 10, 12) * access->width;
	else if (((insn & 0x3b200000) == 0x38000000 && mode != 2) ||
		 (insn & 0x3f200c00) == 0x19000000)	/* the second is STLUR or LDAPUR */
		apply_offset(access, signed_field(insn, 12, 9), mode);
	else
		return false;
	return true;
}

bool srn_decode_arm64(u32 insn, const struct user_pt_regs *regs, struct srn_arm64_access *access)
{
	u32 base = field(insn, 5, 5);
	u64 address = base == SRN_SP_OR_ZERO ? regs->sp : regs->regs[base];

	*access = (struct srn_arm64_access) {
		.address = address,
		.next_base = address,
		.base = base,
		.is_vector = field(insn, 26, 1),
		.count = 1,
		.registers = { field(insn, 0, 5) },
	};
	if (!take_by_class(insn, regs, access))
		return false;
	access->element = access->element ?: access->width;
	return true;
}

u8 srn_arm64_stored_byte(const struct srn_arm64_access *store, const struct user_pt_regs *regs,
			 const u8 *vectors, u32 offset)
{
	u32 turn = offset / store->element, number = store->registers[turn % store->count];
	u32 byte = turn / store->count * store->element + offset % store->element;

	if (store->is_vector)
		return vectors[number * SRN_VECTOR_SIZE + byte];
	return general_register(regs, number) >> 8 * byte;
}
