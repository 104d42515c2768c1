// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/string.h>

#include "lib/profile_text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS		" \t\v\f"

/* strim() treats 0xa0 as a space, and would cut a UTF-8 character in half. */
static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, BLANKS);
}

bool srn_next_setting(char **text, struct srn_setting *setting)
{
	char *line, *c;

	do {
		line = strsep(text, "\r\n");
		if (!line)
			return false;
		if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			line += strlen(BYTE_ORDER_MARK);
		line = trim(strsep(&line, "#"));
	} while (!*line);

	for (c = line; *c; c++)
		if (isascii(*c))
			*c = tolower(*c);
	setting->key = trim(strsep(&line, "="));
	setting->value = line ? trim(line) : NULL;
	strreplace(setting->key, '-', '_');
	return true;
}

/* kstrtobool() looks only at the first letter, and would accept "never" and "you". */
int srn_parse_switch(const char *value, bool *on)
{
	static const char * const words[] = {
		"off", "on", "no", "yes", "false", "true", "0", "1",
	};
	int index = match_string(words, ARRAY_SIZE(words), value);

	if (index < 0)
		return -EINVAL;
	*on = index % 2;
	return 0;
}

static int parse_unit(const char *text, u64 *unit)
{
	static const char units[] = "kmgt";
	const char *letter;

	*unit = 1;
	text += strspn(text, BLANKS);
	if (!*text)
		return 0;

	letter = strchr(units, *text++);
	if (!letter || (*text && strcmp(text, "b") && strcmp(text, "ib")))
		return -EINVAL;
	*unit <<= 10 * (letter - units + 1);
	return 0;
}

/* memparse() would read 010 as octal, and overflows silently. */
int srn_parse_number(const char *value, u64 *number)
{
	size_t digits = strspn(value, "0123456789");
	char decimal[24];
	u64 unit;
	int err;

	if (!strncmp(value, "0x", 2))
		return kstrtou64(value, 16, number);
	if (!digits || parse_unit(value + digits, &unit))
		return -EINVAL;
	for (; digits > 1 && *value == '0'; digits--)
		value++;
	if (digits >= sizeof(decimal))
		return -ERANGE;

	memcpy(decimal, value, digits);
	decimal[digits] = '\0';
	err = kstrtou64(decimal, 10, number);
	return err ?: check_mul_overflow(*number, unit, number) ? -ERANGE : 0;
}
