// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>

u32 crc32_le(u32 crc, const void *data, size_t length)
{
	const u8 *byte = data;

	while (length--) {
		crc ^= *byte++;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return crc;
}

__sum16 ip_fast_csum(const void *header, unsigned int words)
{
	const u16 *half = header;
	u32 sum = 0;

	for (unsigned int i = 0; i < 2 * words; i++)
		sum += half[i];
	return ~(sum % 0xffff ?: 0xffff);
}

int in4_pton(const char *text, int length, u8 *address, int delimiter, const char **end)
{
	*end = strchr(text, '\0');
	return inet_pton(AF_INET, text, address);
}

int in6_pton(const char *text, int length, u8 *address, int delimiter, const char **end)
{
	*end = strchr(text, '\0');
	return inet_pton(AF_INET6, text, address);
}

int kstrtou64(const char *text, unsigned int base, u64 *number)
{
	char *end;

	/* strtoull() would pass over spaces and a minus sign. */
	if (!isxdigit(text[*text == '+']))
		return -EINVAL;
	errno = 0;
	*number = strtoull(text, &end, base);
	if (errno)
		return -errno;
	return end == text || end[*end == '\n'] ? -EINVAL : 0;
}

int match_string(const char * const *words, size_t count, const char *text)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(words[i], text))
			return i;
	return -EINVAL;
}

/* The kernel's characters are Latin-1, with a no-break space. */
static bool is_space(u8 c)
{
	return isspace(c) || c == 0xa0;
}

char *skip_spaces(const char *text)
{
	while (is_space(*text))
		text++;
	return (char *)text;
}

char *strreplace(char *text, char old, char new)
{
	for (char *c = text; *c; c++)
		if (*c == old)
			*c = new;
	return text;
}
