// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "stores.h"

/* Runs @code with the address in x9, the value in x10 and in d31, and 5 in x11. */
#define ACCESS(code) ({ \
	asm volatile("mov x9, %0; mov x10, %1; mov x11, #5; fmov d31, x10;" code \
		     : : "r"(reg), "r"(value) : "x9", "x10", "x11", "v0", "v31", "memory"); \
})

static void store_plain(void *reg, u64 value)
{
	ACCESS("str x10, [x9]");
}

static void store_unscaled(void *reg, u64 value)
{
	ACCESS("add x9, x9, #3; stur x10, [x9, #-3]");
}

static void store_indexed(void *reg, u64 value)
{
	ACCESS("sub x9, x9, #40; str x10, [x9, w11, uxtw #3]");
}

static void store_release(void *reg, u64 value)
{
	ACCESS("stlr x10, [x9]");
}

static void store_tagged(void *reg, u64 value)
{
	ACCESS("orr x9, x9, #0x0f00000000000000; str x10, [x9]");
}

static void store_halves(void *reg, u64 value)
{
	ACCESS("lsr x11, x10, #32; stp w10, w11, [x9]");
}

/* The second store finds its address only if the first has written the base back. */
static void store_post_indexed(void *reg, u64 value)
{
	ACCESS("str w10, [x9], #4; lsr x10, x10, #32; str w10, [x9]");
}

static void store_low_half(void *reg, u64 value)
{
	ACCESS("str d31, [x9]");
}

static void store_vector(void *reg, u64 value)
{
	ACCESS("str q31, [x9]");
}

/* The list of registers wraps around, and each gives every other word. */
static void store_interleaved(void *reg, u64 value)
{
	ACCESS("ushr d0, d31, #32; st2 {v31.2s, v0.2s}, [x9]");
}

static void store_at_page_end(void *reg, u64 value)
{
	static const u32 code[] = { 0xf9000001, 0xd65f03c0 };	/* str x1, [x0]; ret */

	run_code(code, sizeof(code), reg, value);
}

static void load(void *reg, u64 value)
{
	ACCESS("ldr x10, [x9]");
}

static void store_byte(void *reg, u64 value)
{
	ACCESS("strb w10, [x9]");
}

static void store_lane(void *reg, u64 value)
{
	ACCESS("st1 {v31.d}[0], [x9]");
}

static void store_unaligned(void *reg, u64 value)
{
	ACCESS("stur w10, [x9, #1]");
}

static void zero_block(void *reg, u64 value)
{
	ACCESS("dc zva, x9");
}

const struct access supported_stores[] = {
	{ store_plain }, { store_halves }, { store_unscaled }, { store_indexed },
	{ store_release }, { store_tagged }, { store_post_indexed }, { store_low_half },
	{ store_vector }, { store_interleaved }, { store_at_page_end }, {}
};

const struct access refused_accesses[] = {
	{ load, "2a 01 40 f9" },
	{ store_byte, "2a 01 00 39" },
	{ store_lane, "3f 85 00 0d" },
	{ store_unaligned, "2a 11 00 b8" },
	{ zero_block, "29 74 0b d5" },
	{}
};

void store_between_labels(void *reg, u64 value)
{
	ACCESS(".globl before_store, after_store; before_store: str x10, [x9]; after_store: nop");
}

void store_vectors(void *reg, const void *from, void *copy)
{
	asm volatile("ld4 {v0.2d-v3.2d}, [%1]; st4 {v0.2d-v3.2d}, [%0]; st4 {v0.2d-v3.2d}, [%2]"
		     : : "r"(reg), "r"(from), "r"(copy) : "v0", "v1", "v2", "v3", "memory");
}
