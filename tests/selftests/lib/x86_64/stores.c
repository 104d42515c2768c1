// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <emmintrin.h>

#include "stores.h"

static void store_indirect(void *reg, u64 value)
{
	asm volatile("movq %1, (%0)" : : "D"(reg), "S"(value) : "memory");
}

static void store_disp8(void *reg, u64 value)
{
	asm volatile("movq %1, -8(%0)" : : "a"(reg + 8), "d"(value) : "memory");
}

static void store_disp32(void *reg, u64 value)
{
	asm volatile("movq %1, 0x12345(%0)" : : "b"(reg - 0x12345), "c"(value) : "memory");
}

/* r13 as a base needs a displacement, and r12 as an index looks like "no index". */
static void store_indexed_rex(void *reg, u64 value)
{
	asm volatile("movq %0, %%r13; movq $5, %%r12; movq %1, %%r9; movq %%r9, (%%r13, %%r12, 8)"
		     : : "D"(reg - 40), "S"(value) : "r9", "r12", "r13", "memory");
}

static void store_prefixed(void *reg, u64 value)
{
	asm volatile(".byte 0x3e; movq %1, (%0)" : : "D"(reg), "S"(value) : "memory");
}

static void store_halves(void *reg, u64 value)
{
	asm volatile("movl %k1, (%0); movl %k2, 4(%0)"
		     : : "D"(reg), "S"(value), "d"(value >> 32) : "memory");
}

static void store_movbe(void *reg, u64 value)
{
	if (!__builtin_cpu_supports("movbe"))
		skip("the CPU has no movbe");
	asm volatile("movbeq %1, (%0)" : : "D"(reg), "S"(be64toh(value)) : "memory");
}

static void store_movnti(void *reg, u64 value)
{
	asm volatile("movntiq %1, (%0); sfence" : : "D"(reg), "S"(value) : "memory");
}

static void store_xchg(void *reg, u64 value)
{
	asm volatile("xchgq %0, (%1)" : "+S"(value) : "D"(reg) : "memory");
}

static void store_at_page_end(void *reg, u64 value)
{
	static const u8 code[] = { 0x48, 0x89, 0x37, 0xc3 };	/* mov %rsi, (%rdi); ret */

	run_code(code, sizeof(code), reg, value);
}

static void store_immediates(void *reg, u64 value)
{
	/* movl $low, (%rdi); movl $high, 4(%rdi); ret */
	u8 code[] = { 0xc7, 0x07, [6] = 0xc7, 0x47, 0x04, [13] = 0xc3 };

	memcpy(code + 2, &value, 4);
	memcpy(code + 9, (u8 *)&value + 4, 4);
	run_code(code, sizeof(code), reg, value);
}

static void load(void *reg, u64 value)
{
	asm volatile("movq (%1), %0" : "=a"(value) : "D"(reg) : "memory");
}

static void add_to_memory(void *reg, u64 value)
{
	asm volatile("addq %1, (%0)" : : "D"(reg), "S"(value) : "memory", "cc");
}

static void store_byte(void *reg, u64 value)
{
	asm volatile("movb %%al, (%0)" : : "D"(reg), "a"(value) : "memory");
}

static void store_vector(void *reg, u64 value)
{
	asm volatile("movq %1, %%xmm0; movups %%xmm0, (%0)"
		     : : "D"(reg), "S"(value) : "xmm0", "memory");
}

static void store_low_half(void *reg, u64 value)
{
	asm volatile("movq %1, %%xmm9; movq %%xmm9, (%0)"
		     : : "D"(reg), "S"(value) : "xmm9", "memory");
}

static void store_high_half(void *reg, u64 value)
{
	asm volatile("movhps %%xmm0, (%0)" : : "D"(reg) : "memory");
}

static void store_string(void *reg, u64 value)
{
	asm volatile("stosq" : "+D"(reg) : "a"(value) : "memory");
}

static void store_unaligned(void *reg, u64 value)
{
	asm volatile("movl %%esi, 1(%0)" : : "D"(reg), "S"(value) : "memory");
}

const struct access supported_stores[] = {
	{ store_indirect }, { store_halves }, { store_disp8 }, { store_disp32 },
	{ store_indexed_rex }, { store_prefixed }, { store_movnti }, { store_xchg },
	{ store_at_page_end }, { store_immediates }, { store_movbe }, { store_vector },
	{ store_low_half }, {}
};

const struct access refused_accesses[] = {
	{ load, "48 8b 07" },
	{ add_to_memory, "48 01 37" },
	{ store_byte, "88 07" },
	{ store_high_half, "0f 17 07" },
	{ store_string, "48 ab" },
	{ store_unaligned, "89 77 01" },
	{}
};

void store_between_labels(void *reg, u64 value)
{
	asm volatile(".globl before_store, after_store;"
		     "before_store: movq %1, (%0); after_store: nop"
		     : : "r"(reg), "r"(value) : "memory");
}

void store_vectors(void *reg, const void *from, void *copy)
{
	__m128i parts[4], *to = reg;

	for (int i = 0; i < 4; i++) {
		parts[i] = _mm_load_si128((const __m128i *)from + i);
		asm volatile("movups %1, %0" : "=m"(to[i]), "+x"(parts[i]) : : "memory");
	}
	memcpy(copy, parts, sizeof(parts));
}
