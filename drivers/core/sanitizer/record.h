/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What one read() of /dev/softrnic-sanitizer returns: a finding, followed by its
 * stacks. Only the softrnic command of the same release reads these records.
 */
#ifndef SRN_SANITIZER_RECORD_H
#define SRN_SANITIZER_RECORD_H

#include <linux/types.h>

#define SRN_RECORD_VERSION 1

struct srn_finding_record {
	u32 version;
	u32 id;			/* a later record with this id only updates @count */
	u64 count;
	u64 address;
	u64 length;
	u32 pid;		/* in the reader's namespace */
	u32 qpn;		/* 0 if the finding concerns no QP */
	s64 wqe;		/* -1 if it concerns no send WQE */
	u8 stacks;
	u8 is_warning;
	u8 stopped;		/* the process was sent SIGSTOP */
	u8 reserved[5];
	char kind[24];
	char operation[24];
	char command[16];
	char device[64];
	char text[256];
};

/* The registers, the memory from @pointer upwards, and the mappings follow in that order. */
struct srn_stack_record {
	char label[56];
	u64 pointer;
	u32 pid;
	u32 registers_size;	/* of a struct pt_regs */
	u32 memory_size;
	u32 mappings_size;	/* "START END OFFSET PATH\0" for each executable mapping */
};

#endif
