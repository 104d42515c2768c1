/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Decodes the x86-64 instruction that faulted on a doorbell page or on the clock's page. */
#ifndef SRN_DOORBELL_DECODE_X86_H
#define SRN_DOORBELL_DECODE_X86_H

#include <linux/ptrace.h>
#include <linux/types.h>

#define SRN_MAX_INSTRUCTION 15

struct srn_decoded {
	u64 address;
	u8 bytes[8];		/* as memory would hold them; unset if @is_vector */
	u8 width;		/* 4 or 8, and also 16 or 32 if @is_vector */
	u8 length;		/* of the instruction */
	/* @address is relative to a base that @regs does not hold. */
	bool segment_relative;
	/* The other operand is the vector register @vector, which @regs does not hold. */
	bool is_vector;
	u8 vector;
	/* The register that a load or an exchange changes, or NULL for a plain store. */
	unsigned long *loaded;
	bool swapped;		/* a load reverses the bytes */
};

/* Returns false unless @code starts with a plain store of a register or a constant. */
bool srn_decode_store(const u8 *code, unsigned int size, struct pt_regs *regs,
		      struct srn_decoded *store);
/* Returns false unless @code starts with a plain load of a general register. */
bool srn_decode_load(const u8 *code, unsigned int size, struct pt_regs *regs,
		     struct srn_decoded *load);
/* Returns false unless @code starts with a load of 16 bytes that changes one vector register. */
bool srn_decode_vector_load(const u8 *code, unsigned int size, struct pt_regs *regs,
			    struct srn_decoded *load);

#endif
