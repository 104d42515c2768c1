/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef UNIT_STORES_X86_H
#define UNIT_STORES_X86_H

enum { SWAPPED = 1, EXCHANGE = 2, SEGMENT = 4, ADDRESS_32 = 8 };

/* As stores_x86.S lays it out. Registers are places in pt_regs, or -1. */
struct sample {
	u64 offset, value;
	u8 width;
	s8 source, base, index;
	u8 scale, flags, length, size;
	u8 code[];		/* @length bytes, then their source text */
};

enum list { ADDRESSES, SOURCES, PREFIXES, REFUSED };

#endif
