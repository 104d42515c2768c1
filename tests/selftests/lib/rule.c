// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fault rules, through configfs. Those of a case go when its process exits. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "selftest.h"

#define ROOT		"/sys/kernel/config/softrnic"
#define MAX_RULES	64

static char *folders[MAX_RULES];
static int count;

static void remove_folders(void)
{
	while (count--)
		rmdir(folders[count]);
}

static char *make_folder(char *path)
{
	if (mkdir(path, 0755)) {
		CHECK_EQ(errno, EEXIST);
		return path;
	}
	if (!count)
		atexit(remove_folders);
	CHECK(count < MAX_RULES);
	folders[count++] = path;
	return path;
}

static void write_attribute(const char *rule, const char *name, const char *text)
{
	int folder = open(rule, O_DIRECTORY), fd = openat(folder, name, O_WRONLY);

	CHECK(fd >= 0);
	if (write(fd, text, strlen(text)) < 0)
		FAIL("'%s' was refused: %s", text, read_text("%s/error", rule));
	close(fd);
	close(folder);
}

char *add_rule(const struct node *node, const char *fmt, ...)
{
	static int number;
	char *path, *text;
	va_list args;

	if (!is_softrnic(node))
		skip("%s is not a softrnic adapter", node->name);
	if (options.hands_off)
		skip("a fault rule would change the adapter for its other users");
	need_one_machine("a fault rule");
	va_start(args, fmt);
	CHECK(vasprintf(&text, fmt, args) > 0);
	va_end(args);
	CHECK(asprintf(&path, ROOT "/%s", node->name) > 0);
	make_folder(path);
	CHECK(asprintf(&path, ROOT "/%s/faults/%d.%d", node->name, getpid(), ++number) > 0);
	write_attribute(make_folder(path), "rule", text);
	write_attribute(path, "enable", "1");
	return path;
}

void remove_rule(const char *rule)
{
	CHECK_OK(rmdir(rule));
	if (folders[count - 1] == rule)
		folders[count - 1] = "";
	while (count > 1 && !*folders[count - 1])
		count--;
}

u64 rule_count(const char *rule, const char *name)
{
	return strtoull(MUST(read_text("%s/%s", rule, name)), NULL, 10);
}
