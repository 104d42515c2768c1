/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Decodes the arm64 instruction that faulted on a doorbell page or on the clock's page. */
#ifndef SRN_DOORBELL_DECODE_ARM64_H
#define SRN_DOORBELL_DECODE_ARM64_H

#include <linux/ptrace.h>
#include <linux/types.h>

/* This number means the stack pointer as a base, and zero as any other general register. */
#define SRN_SP_OR_ZERO	31
#define SRN_VECTOR_SIZE	16

/* An access to @count * @width bytes. */
struct srn_arm64_access {
	u64 address;		/* with the tag that the program gave it */
	u64 next_base;		/* what the register @base holds afterwards */
	u8 base;
	bool is_load;
	bool is_vector;
	u8 width;		/* of each register: 4 or 8, and also 16 if @is_vector */
	/* Memory takes this many bytes from each register in turn. */
	u8 element;
	u8 count;
	u8 registers[4];
};

/* Returns false unless @insn is a plain store, or a plain load of one general register. */
bool srn_decode_arm64(u32 insn, const struct user_pt_regs *regs, struct srn_arm64_access *access);

/* Returns the byte at @offset of what @store stores. @vectors holds the vector registers. */
u8 srn_arm64_stored_byte(const struct srn_arm64_access *store, const struct user_pt_regs *regs,
			 const u8 *vectors, u32 offset);

#endif
