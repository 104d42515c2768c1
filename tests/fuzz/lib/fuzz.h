/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the fuzzers share. They state their properties with assert(). */
#ifndef FUZZ_H
#define FUZZ_H

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

struct input {
	const u8 *next;
	size_t left;
};

/* Each fuzzer defines this. It returns whether the parser accepted the input. */
bool fuzz(struct input *input);

/* Past the end of the input, these read zeros. */
void take(struct input *input, void *to, size_t size);
u8 take_byte(struct input *input);
/* The rest of the input up to its first NUL, for free(). */
char *take_text(struct input *input);

/* A copy for free() with no byte to spare, so that ASan sees any overrun. */
void *exact_copy(const void *from, size_t size);

#endif
