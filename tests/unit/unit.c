// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Usage: unit GLOB SEED. Runs the tests that match and prints KTAP. */
#include <fnmatch.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

#define SKIPPED 4	/* the exit status of a test that skips */
#define TIME_LIMIT 120	/* seconds for one test */

static struct test {
	const char *file;
	char name[80];
	void (*run)(void);
} tests[256], *running;

static unsigned int test_count;
static char current_step[160];
static u64 random_state;

void add_test(const char *file, const char *name, void (*run)(void))
{
	struct test *test = &tests[test_count++];

	assert(test_count <= ARRAY_SIZE(tests));
	snprintf(test->name, sizeof(test->name), "%.*s.%s",
		 (int)strcspn(file, "."), file, name);
	test->file = file;
	test->run = run;
}

void step(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(current_step, sizeof(current_step), fmt, args);
	va_end(args);
}

void check_eq(int line, const char *what, s64 got, s64 want)
{
	if (got == want)
		return;
	printf("# %s:%d: %s is %lld (%#llx), expected %lld (%#llx)\n",
	       running->file, line, what, got, got, want, want);
	if (*current_step)
		printf("# at: %s\n", current_step);
	fflush(stdout);
	_exit(1);
}

void check_bytes(int line, const char *what, const void *got, const void *want,
		 size_t size)
{
	const u8 *a = got, *b = want;
	char place[160];

	for (size_t i = 0; i < size; i++) {
		if (a[i] == b[i])
			continue;
		snprintf(place, sizeof(place), "byte %zu of %s", i, what);
		check_eq(line, place, a[i], b[i]);
	}
}

size_t unhex(void *to, const char *hex)
{
	size_t size = 0;
	int used;

	while (sscanf(hex, "%2hhx%n", (u8 *)to + size, &used) == 1) {
		hex += used;
		size++;
	}
	return size;
}

void *exact_copy(const void *from, size_t size)
{
	return memcpy(malloc(size), from, size);
}

/* SplitMix64: any seed will do, and every C library gives the same numbers. */
u64 random_u64(void)
{
	u64 x = random_state += 0x9e3779b97f4a7c15;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

u32 random_below(u32 bound)
{
	return random_u64() % bound;
}

void random_fill(void *to, size_t size)
{
	for (u8 *byte = to; size--; byte++)
		*byte = random_u64();
}

void skip(const char *reason)
{
	printf("ok %td %s # SKIP %s\n", running - tests + 1, running->name, reason);
	fflush(stdout);
	_exit(SKIPPED);
}

/* Returns the status of the test's process. */
static int run_test(struct test *test)
{
	int status = -1;

	fflush(stdout);
	running = test;
	if (!fork()) {
		alarm(TIME_LIMIT);
		test->run();
		_exit(0);
	}
	wait(&status);
	if (WIFSIGNALED(status))
		printf("# %s\n", strsignal(WTERMSIG(status)));
	return status;
}

int main(int argc, char **argv)
{
	unsigned int chosen = 0, failed = 0;

	if (argc != 3) {
		fprintf(stderr, "Usage: %s GLOB SEED\n", argv[0]);
		return 2;
	}
	for (unsigned int i = 0; i < test_count; i++)
		if (!fnmatch(argv[1], tests[i].name, 0))
			tests[chosen++] = tests[i];
	if (!chosen) {
		fprintf(stderr, "No test matches '%s'.\n", argv[1]);
		return 2;
	}

	random_state = strtoull(argv[2], NULL, 0);
	printf("KTAP version 1\n1..%u\n# seed %llu\n", chosen, random_state);
	for (unsigned int i = 0; i < chosen; i++) {
		int status = run_test(&tests[i]);

		if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED)
			continue;
		printf("%sok %u %s\n", status ? "not " : "", i + 1, tests[i].name);
		failed += !!status;
	}
	fflush(stdout);
	/* The leak check at exit needs ptrace, which containers may forbid. */
	_exit(!!failed);
}
