/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Each test runs in a process of its own, so a failed check just exits. */
#ifndef UNIT_H
#define UNIT_H

#include <errno.h>
#include <stdlib.h>

#define ROUNDS 20000

#define TEST(name)							\
	static void test_##name(void);					\
	static __attribute((constructor)) void add_##name(void)		\
	{								\
		add_test(__FILE__, #name, test_##name);			\
	}								\
	static void test_##name(void)

/* Defines the array @name, which holds the bytes of a file that the build has made. */
#define EMBED(name, file)						\
	asm(".pushsection .rodata; .balign 8; " #name ": .incbin \"" file "\"; .popsection"); \
	extern const u8 name[]

#define CHECK_EQ(got, want)	check_eq(__LINE__, #got, got, want)
#define CHECK(condition)	check_eq(__LINE__, #condition, !!(condition), 1)
#define CHECK_BYTES(got, want, size) check_bytes(__LINE__, #got, got, want, size)

void add_test(const char *file, const char *name, void (*run)(void));
void check_eq(int line, const char *what, s64 got, s64 want);
void check_bytes(int line, const char *what, const void *got, const void *want,
		 size_t size);
/* Names the current step; printed only if a check fails. */
__printf(1, 2) void step(const char *fmt, ...);
_Noreturn void skip(const char *reason);

/* Stores the bytes that @hex spells, ignoring spaces, and returns how many. */
size_t unhex(void *to, const char *hex);
/* A copy for free() with no byte to spare, so that ASan sees any overrun. */
void *exact_copy(const void *from, size_t size);

u64 random_u64(void);
u32 random_below(u32 bound);
void random_fill(void *to, size_t size);

#endif
