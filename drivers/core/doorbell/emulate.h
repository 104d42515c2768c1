/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Carries out the access that faulted on a register page. Each architecture has its own file. */
#ifndef SRN_DOORBELL_EMULATE_H
#define SRN_DOORBELL_EMULATE_H

#include <softrnic/backend.h>

#include "doorbell/decode.h"

#define SRN_MAX_STORES 4

struct srn_trap {
	unsigned long address;
	u8 code[SRN_MAX_INSTRUCTION];
	unsigned int code_size;
	unsigned int count;
	struct srn_store stores[SRN_MAX_STORES];
};

/*
 * Decodes the instruction in @trap, which belongs to the current task, adds its
 * store to @trap and steps the task past it. Returns false if the instruction is not
 * supported. If @trap has no store afterwards, the task has to run the instruction
 * again.
 */
bool srn_emulate_store(struct srn_trap *trap);

/*
 * The same for a load, which gets its value from @contents. Those are the 8 bytes at
 * the start of the page, and the rest of the page is zero.
 */
bool srn_emulate_load(struct srn_trap *trap, const u8 contents[8]);

#endif
