/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Carries out the access that faulted on a register page: fetches the instruction of
 * the current task, decodes it and steps the task past it. Each architecture has its
 * own file for that, and the rest of the doorbell's code knows none.
 */
#ifndef SRN_DOORBELL_EMULATE_H
#define SRN_DOORBELL_EMULATE_H

#include <softrnic/backend.h>

#define SRN_MAX_STORES 4

struct srn_trap {
	unsigned long address;
	/* What was fetched, for the message that refuses it. */
	u8 code[15];
	unsigned int code_size;
	unsigned int count;
	struct srn_store stores[SRN_MAX_STORES];
};

/*
 * Adds the instruction's stores to @trap. Returns false if the instruction is not
 * supported. If @trap has no store afterwards, the task has to run the instruction
 * again. Fetching may fault, so the caller holds no lock of the address space.
 */
bool srn_emulate_store(struct srn_trap *trap);

/*
 * The same for a load, which gets its value from @contents. Those are the 8 bytes at
 * the start of the page, and the rest of the page is zero.
 */
bool srn_emulate_load(struct srn_trap *trap, const u8 contents[8]);

#endif
