// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The lines and numbers of a profile, against a second reading of their grammar. */
#include <regex.h>

#include "fuzz.h"
#include "lib/profile_text.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define SPACES		" \t\v\f"

/* Whether @word is the text from @start to @end, in lower case and without its margins. */
static bool reads_as(const char *start, const char *end, const char *word, char for_dash)
{
	while (start < end && strchr(SPACES, *start))
		start++;
	while (start < end && strchr(SPACES, end[-1]))
		end--;
	for (; start < end; start++, word++)
		if ((u8)*word != (*start == '-' ? for_dash : tolower((u8)*start)))
			return false;
	return !*word;
}

/* Returns -EINVAL, -ERANGE or 0. */
static int expected_number(const char *text, u64 *number)
{
	static regex_t grammar;
	static bool compiled;
	char *unit;

	if (!compiled)
		compiled = !regcomp(&grammar, "^(0x[0-9a-f]+|[0-9]+[" SPACES "]*([kmgt](i?b)?)?)$",
				    REG_EXTENDED | REG_NOSUB);
	if (regexec(&grammar, text, 0, NULL, 0))
		return -EINVAL;
	errno = 0;
	*number = strtoull(text, &unit, text[1] == 'x' ? 16 : 10);
	unit += strspn(unit, SPACES);
	for (const char *letter = "kmgt"; *unit && strchr(letter, *unit); letter++)
		if (__builtin_mul_overflow(*number, 1024, number))
			return -ERANGE;
	return -errno;
}

static bool check_value(const char *value)
{
	char *copy = strdup(value);
	u64 number, expected;
	int err, want;
	bool on;

	err = srn_parse_number(copy, &number);
	want = expected_number(copy, &expected);
	/* Text that is both too large and ill-formed may be refused as either. */
	assert(want == -EINVAL ? err < 0 : err == want);
	assert(err || number == expected);
	if (!srn_parse_switch(copy, &on))
		assert(on == !!strchr("1yt", *copy) || !strcmp(copy, "on"));
	free(copy);
	return !err;
}

bool fuzz(struct input *input)
{
	char *typed = take_text(input), *text = strdup(typed), *lines = typed, *rest = text;
	struct srn_setting setting;
	bool has_number = false;

	for (char *line; (line = strsep(&lines, "\r\n"));) {
		const char *end, *equals;

		if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			line += strlen(BYTE_ORDER_MARK);
		end = strchrnul(line, '#');
		if (reads_as(line, end, "", '-'))
			continue;
		equals = memchr(line, '=', end - line);
		assert(srn_next_setting(&rest, &setting));
		assert(reads_as(line, equals ?: end, setting.key, '_'));
		assert(!equals == !setting.value);
		if (!equals)
			continue;
		assert(reads_as(equals + 1, end, setting.value, '-'));
		has_number |= check_value(setting.value);
	}
	assert(!srn_next_setting(&rest, &setting));
	free(text);
	free(typed);
	return has_number;
}
