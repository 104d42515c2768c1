// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the usual commands say about an adapter. */
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "firmware.h"

char *command_output(const struct node *node, const char *fmt, ...)
{
	char command[256], *text = NULL;
	size_t size = 0;
	va_list args;
	FILE *pipe;

	va_start(args, fmt);
	vsnprintf(command, sizeof(command), fmt, args);
	va_end(args);

	CHECK_OK(setenv("ADAPTER", node->name, true));
	pipe = MUST(popen(command, "r"));
	if (getdelim(&text, &size, '\0', pipe) <= 0)
		FAIL("'%s' printed nothing", command);
	CHECK_OK(pclose(pipe));
	return text;
}

u64 number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	if (!found)
		FAIL("no '%s' in \"%s\"", label, text);
	return strtoull(found + strlen(label), NULL, 0);
}

u64 current_cap(const struct node *node, const char *key)
{
	char *rest = MUST(read_text("/sys/kernel/debug/softrnic/%s/caps", node->name));
	char name[64], value[32];

	while (rest) {
		if (sscanf(strsep(&rest, "\n"), "%63s %*s %*s %31s", name, value) != 2)
			FAIL("a line of the caps file lacks a column");
		if (!strcmp(name, key))
			return strcmp(value, "on") ? strtoull(value, NULL, 0) : 1;
	}
	FAIL("%s has no capability '%s'", node->name, key);
}

struct ibv_device_attr_ex query_device(const struct node *node)
{
	struct ibv_device_attr_ex attr;

	CHECK_OK(ibv_query_device_ex(node->ctx, NULL, &attr));
	return attr;
}

char **own_counters(const struct node *node)
{
	static char *names[256];
	int count = 0;
	char *text;

	if (*names)
		return names;
	text = command_output(node, "nsenter --net=%s ethtool -S $ADAPTER | sed -n 's/: .*//p'",
			      node_setting(node, "NETNS") ?: "/proc/self/ns/net");
	while ((names[count] = strtok(count ? NULL : text, "\n ")))
		CHECK(++count < ARRAY_SIZE(names));
	return names;
}
