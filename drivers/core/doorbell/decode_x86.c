// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The stores that compilers emit on x86-64: mov, movnti, movbe, xchg, and those of SSE and AVX. */
#include <linux/string.h>

#include "doorbell/decode_x86.h"

#define REX_B	0x1
#define REX_X	0x2
#define REX_R	0x4
#define REX_W	0x8

#define MOD_REGISTER	3
#define RM_SIB		4
#define RM_NO_BASE	5
#define INDEX_NONE	4

/* Escape bytes are kept above the opcode byte. */
enum {
	OP_XCHG		= 0x87,
	OP_MOV		= 0x89,
	OP_MOV_LOAD	= 0x8b,
	OP_MOV_ABSOLUTE	= 0xa3,
	OP_MOV_IMMEDIATE = 0xc7,
	OP_ESCAPE	= 0x0f,
	OP_ESCAPE_38	= 0x0f38,
	OP_MOVNTI	= 0x0fc3,
	OP_MOVBE_LOAD	= 0x0f38f0,
	OP_MOVBE	= 0x0f38f1,
	OP_VEX2		= 0xc5,
	OP_VEX3		= 0xc4,
	/* These have a vector register as their other operand. */
	OP_MOVUPS_LOAD	= 0x0f10,
	OP_MOVUPS	= 0x0f11,
	OP_MOVLPS	= 0x0f13,
	OP_MOVAPS_LOAD	= 0x0f28,
	OP_MOVAPS	= 0x0f29,
	OP_MOVNTPS	= 0x0f2b,
	OP_MOVDQ_LOAD	= 0x0f6f,
	OP_MOVD		= 0x0f7e,
	OP_MOVDQ	= 0x0f7f,
	OP_MOVQ		= 0x0fd6,
	OP_MOVNTDQ	= 0x0fe7,
};

struct decoder {
	const u8 *code;
	unsigned int size;
	unsigned int used;	/* may exceed @size, which is checked at the end */
	struct pt_regs *regs;
	u8 rex;
	u8 repeat;		/* the last repeat prefix, or 0 */
	bool lock, short_operand, short_address, segment;
	bool ip_relative;
	bool vex, wide_vector;
};

static u64 take(struct decoder *d, unsigned int bytes)
{
	u64 value = 0;
	unsigned int i;

	for (i = 0; i < bytes; i++, d->used++)
		if (d->used < d->size)
			value |= (u64)d->code[d->used] << 8 * i;
	return value;
}

static unsigned long *gpr(struct decoder *d, unsigned int number, u8 rex_bit)
{
	static const u16 offsets[] = {
		offsetof(struct pt_regs, ax), offsetof(struct pt_regs, cx),
		offsetof(struct pt_regs, dx), offsetof(struct pt_regs, bx),
		offsetof(struct pt_regs, sp), offsetof(struct pt_regs, bp),
		offsetof(struct pt_regs, si), offsetof(struct pt_regs, di),
		offsetof(struct pt_regs, r8), offsetof(struct pt_regs, r9),
		offsetof(struct pt_regs, r10), offsetof(struct pt_regs, r11),
		offsetof(struct pt_regs, r12), offsetof(struct pt_regs, r13),
		offsetof(struct pt_regs, r14), offsetof(struct pt_regs, r15),
	};

	return (void *)d->regs + offsets[number + (d->rex & rex_bit ? 8 : 0)];
}

static bool note_legacy_prefix(struct decoder *d, u8 byte)
{
	switch (byte) {
	case 0xf0:
		d->lock = true;
		return true;
	case 0xf2:
	case 0xf3:
		d->repeat = byte;
		return true;
	case 0x66:
		d->short_operand = true;
		return true;
	case 0x67:
		d->short_address = true;
		return true;
	case 0x64:
	case 0x65:
		d->segment = true;
		return true;
	case 0x26:
	case 0x2e:
	case 0x36:
	case 0x3e:
		/* These segments have no base in 64-bit mode. */
		return true;
	default:
		return false;
	}
}

/* A VEX prefix packs REX, the escape and one legacy prefix. Returns 0 unless it suits a move. */
static u32 take_vex_opcode(struct decoder *d, u8 first)
{
	static const u8 prefixes[] = { 0, 0x66, 0xf3, 0xf2 };
	u8 byte = take(d, 1);

	if (d->rex || d->repeat || d->short_operand)
		return 0;
	d->vex = true;
	d->rex = (u8)~byte >> 5 & (first == OP_VEX3 ? REX_R | REX_X | REX_B : REX_R);
	if (first == OP_VEX3) {
		if ((byte & 0x1f) != 1)
			return 0;
		byte = take(d, 1);
		d->rex |= byte & 0x80 ? REX_W : 0;
	}
	d->wide_vector = byte & 4;
	note_legacy_prefix(d, prefixes[byte & 3]);
	/* A move names no third register. */
	return (byte & 0x78) == 0x78 ? OP_ESCAPE << 8 | take(d, 1) : 0;
}

static u32 take_opcode(struct decoder *d)
{
	u32 opcode;

	for (;;) {
		/* Past the end this reads 0, which is no prefix. */
		opcode = take(d, 1);
		if ((opcode & 0xf0) == 0x40)
			d->rex = opcode;
		else if (note_legacy_prefix(d, opcode))
			d->rex = 0;	/* REX counts only as the last prefix */
		else
			break;
	}
	if (opcode == OP_VEX2 || opcode == OP_VEX3)
		return take_vex_opcode(d, opcode);
	while (opcode == OP_ESCAPE || opcode == OP_ESCAPE_38)
		opcode = opcode << 8 | take(d, 1);
	return opcode;
}

static u64 take_address(struct decoder *d, u8 modrm)
{
	unsigned int mod = modrm >> 6, base = modrm & 7;
	u64 address = 0;

	if (base == RM_SIB) {
		u8 sib = take(d, 1), index = sib >> 3 & 7;

		if (index != INDEX_NONE || d->rex & REX_X)
			address = (u64)*gpr(d, index, REX_X) << (sib >> 6);
		base = sib & 7;
	} else if (base == RM_NO_BASE && !mod) {
		d->ip_relative = true;
	}

	if (base == RM_NO_BASE && !mod)
		return address + (s32)take(d, 4);

	address += *gpr(d, base, REX_B);
	if (mod == 1)
		address += (s8)take(d, 1);
	else if (mod == 2)
		address += (s32)take(d, 4);
	return address;
}

static bool take_operands(struct decoder *d, u32 opcode,
			  struct srn_decoded *store, u64 *value)
{
	unsigned long *source;
	u8 modrm;

	if (opcode == OP_MOV_ABSOLUTE) {
		store->address = take(d, d->short_address ? 4 : 8);
		*value = d->regs->ax;
		return true;
	}

	modrm = take(d, 1);
	if (modrm >> 6 == MOD_REGISTER)
		return false;
	store->address = take_address(d, modrm);
	source = gpr(d, modrm >> 3 & 7, REX_R);
	*value = *source;

	switch (opcode) {
	case OP_MOV:
		return true;
	case OP_XCHG:
		store->loaded = source;
		return true;
	case OP_MOV_IMMEDIATE:
		*value = (s32)take(d, 4);
		return !(modrm >> 3 & 7);
	case OP_MOVNTI:
		return !d->repeat && !d->short_operand;
	case OP_MOVBE:
		/* With a repeat prefix, these bytes are crc32. */
		return !d->repeat;
	default:
		return false;
	}
}

/* Returns the bytes that @opcode and its prefixes store from a vector register, or 0. */
static u8 vector_store_width(const struct decoder *d, u32 opcode)
{
	u8 prefix = d->repeat ?: d->short_operand ? 0x66 : 0, whole = d->wide_vector ? 32 : 16;

	switch (opcode) {
	case OP_MOVUPS:
		return prefix == 0xf3 ? 4 : prefix == 0xf2 ? 8 : whole;
	case OP_MOVAPS:
	case OP_MOVNTPS:
		return d->repeat ? 0 : whole;
	case OP_MOVDQ:
		return prefix == 0x66 || prefix == 0xf3 ? whole : 0;
	case OP_MOVNTDQ:
		return prefix == 0x66 ? whole : 0;
	case OP_MOVLPS:
		return d->repeat || d->wide_vector ? 0 : 8;
	case OP_MOVQ:
		return prefix == 0x66 && !d->wide_vector ? 8 : 0;
	case OP_MOVD:
		return prefix != 0x66 || d->wide_vector ? 0 : d->rex & REX_W ? 8 : 4;
	default:
		return 0;
	}
}

static bool finish_decoding(const struct decoder *d, struct srn_decoded *access)
{
	access->length = d->used;
	access->segment_relative = d->segment;
	if (d->ip_relative)
		access->address += d->regs->ip + d->used;
	if (d->short_address)
		access->address = (u32)access->address;
	return d->used <= d->size && d->used <= SRN_MAX_INSTRUCTION;
}

static bool take_vector_operands(struct decoder *d, u8 width, struct srn_decoded *access)
{
	u8 modrm = take(d, 1);

	if (modrm >> 6 == MOD_REGISTER || d->lock)
		return false;
	access->address = take_address(d, modrm);
	access->width = width;
	access->is_vector = true;
	access->vector = (modrm >> 3 & 7) + (d->rex & REX_R ? 8 : 0);
	return finish_decoding(d, access);
}

bool srn_decode_store(const u8 *code, unsigned int size, struct pt_regs *regs,
		      struct srn_decoded *store)
{
	struct decoder d = { .code = code, .size = size, .regs = regs };
	u32 opcode = take_opcode(&d);
	u8 width = vector_store_width(&d, opcode);
	unsigned int i;
	u64 value;

	memset(store, 0, sizeof(*store));
	if (width)
		return take_vector_operands(&d, width, store);
	if (d.vex || !take_operands(&d, opcode, store, &value))
		return false;
	if (d.lock && opcode != OP_XCHG)
		return false;
	if (d.short_operand && !(d.rex & REX_W))
		return false;

	store->width = d.rex & REX_W ? 8 : 4;
	for (i = 0; i < store->width; i++)
		store->bytes[opcode == OP_MOVBE ? store->width - 1 - i : i] =
			value >> 8 * i;
	return finish_decoding(&d, store);
}

bool srn_decode_load(const u8 *code, unsigned int size, struct pt_regs *regs,
		     struct srn_decoded *load)
{
	struct decoder d = { .code = code, .size = size, .regs = regs };
	u32 opcode = take_opcode(&d);
	u8 modrm = take(&d, 1);

	memset(load, 0, sizeof(*load));
	load->swapped = opcode == OP_MOVBE_LOAD && !d.repeat;
	if ((opcode != OP_MOV_LOAD && !load->swapped) || d.vex || d.lock ||
	    modrm >> 6 == MOD_REGISTER || (d.short_operand && !(d.rex & REX_W)))
		return false;
	load->address = take_address(&d, modrm);
	load->loaded = gpr(&d, modrm >> 3 & 7, REX_R);
	load->width = d.rex & REX_W ? 8 : 4;
	return finish_decoding(&d, load);
}

/* A load with a VEX prefix would clear the upper half of a wider register too. */
bool srn_decode_vector_load(const u8 *code, unsigned int size, struct pt_regs *regs,
			    struct srn_decoded *load)
{
	struct decoder d = { .code = code, .size = size, .regs = regs };
	u32 opcode = take_opcode(&d);
	bool is_load = opcode == OP_MOVDQ_LOAD ?
		       d.repeat == 0xf3 || (!d.repeat && d.short_operand) :
		       (opcode == OP_MOVUPS_LOAD || opcode == OP_MOVAPS_LOAD) && !d.repeat;

	memset(load, 0, sizeof(*load));
	return is_load && !d.vex && take_vector_operands(&d, 16, load);
}
