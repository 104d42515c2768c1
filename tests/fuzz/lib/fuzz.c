// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fuzz.h"

static u64 accepted;

/* A fuzzer that never gets past the parser's first check has tested nothing. */
static __attribute((destructor)) void report(void)
{
	fprintf(stderr, "stat::accepted_inputs: %llu\n", accepted);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input input = { data, size };

	accepted += fuzz(&input);
	return 0;
}

void take(struct input *input, void *to, size_t size)
{
	size_t present = MIN(size, input->left);

	memcpy(to, input->next, present);
	memset(to + present, 0, size - present);
	input->next += present;
	input->left -= present;
}

u8 take_byte(struct input *input)
{
	u8 byte;

	take(input, &byte, 1);
	return byte;
}

char *take_text(struct input *input)
{
	return strndup((const char *)input->next, input->left);
}

void *exact_copy(const void *from, size_t size)
{
	return memcpy(malloc(size), from, size);
}
