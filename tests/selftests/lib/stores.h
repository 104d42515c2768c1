/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The ways in which this architecture can access a doorbell register. */
#ifndef SELFTEST_STORES_H
#define SELFTEST_STORES_H

#include "selftest.h"

typedef void access_fn(void *reg, u64 value);

struct access {
	access_fn *run;
	const char *logged;	/* a pattern for the instruction in the reason of a refusal */
};

/* An empty entry ends each. A supported store leaves the value in the first 8 bytes. */
extern const struct access supported_stores[], refused_accesses[];
enum { WHOLE, IN_HALVES };	/* the first two of the supported stores */

/* Its one store lies between the two labels, and another instruction follows. */
access_fn store_between_labels;
extern const char before_store[], after_store[];

/* Copies 64 bytes as UCX does for BlueFlame, and then stores the same vectors to @copy. */
void store_vectors(void *reg, const void *from, void *copy);

/* Runs code that ends at the end of a page, with nothing mapped behind it. */
void run_code(const void *code, size_t len, void *reg, u64 value);

#endif
