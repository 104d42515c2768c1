// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What an adapter shows outside verbs: sysfs, counters, its log and the kernel's. */
#include <fcntl.h>
#include <limits.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "selftest.h"

char *read_text(const char *path_fmt, ...)
{
	char path[PATH_MAX], *text = NULL;
	size_t size = 0;
	va_list args;
	ssize_t len;
	FILE *file;

	va_start(args, path_fmt);
	vsnprintf(path, sizeof(path), path_fmt, args);
	va_end(args);

	file = fopen(path, "r");
	if (!file)
		return NULL;
	len = getdelim(&text, &size, '\0', file);
	fclose(file);
	if (len <= 0) {
		free(text);
		return strdup("");
	}
	if (text[len - 1] == '\n')
		text[len - 1] = '\0';
	return text;
}

static const char *sysfs_folder(const struct node *node)
{
	if (node->remote)
		need_one_machine("reading sysfs");
	return node->device->ibdev_path;
}

char *read_sysfs(const struct node *node, const char *attribute)
{
	return read_text("%s/%s", sysfs_folder(node), attribute);
}

u64 read_counter(const struct node *node, const char *name)
{
	char *text = read_text("%s/ports/%d/hw_counters/%s", sysfs_folder(node), PORT, name);
	u64 value;

	if (!text)
		FAIL("%s has no counter '%s'", node->name, name);
	value = strtoull(text, NULL, 10);
	free(text);
	return value;
}

void expect_counter_above(const struct node *node, const char *name, u64 value)
{
	struct wait wait = {};

	while (read_counter(node, name) <= value)
		keep_waiting(&wait, name);
}

bool has_debugfs(void)
{
	return !options.hands_off || !access(DEBUGFS, X_OK);
}

static char *read_log(const struct node *node)
{
	return MUST(read_text(DEBUGFS "/%s/log", node->name));
}

char *log_mark(const struct node *node)
{
	char *log, *newline;

	if (node->remote || !is_softrnic(node) || !has_debugfs())
		return NULL;
	log = read_log(node);
	newline = strrchr(log, '\n');
	return newline ? newline + 1 : log;
}

static bool logged_since(const struct node *node, const char *mark, const regex_t *regex)
{
	char *log = read_log(node), *start = strstr(log, mark);
	bool found;

	/* The log is bounded, so the mark may have gone. */
	start = start ? start + strlen(mark) : log;
	found = !regexec(regex, start, 0, NULL, 0);
	if (!found)
		step("reading the new lines \"%s\"", start + (*start == '\n'));
	free(log);
	return found;
}

void expect_log(const struct node *node, const char *mark, const char *pattern_fmt, ...)
{
	struct wait wait = {};
	char pattern[256];
	regex_t regex;
	va_list args;

	if (!mark)
		return;
	va_start(args, pattern_fmt);
	vsnprintf(pattern, sizeof(pattern), pattern_fmt, args);
	va_end(args);

	CHECK_OK(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB | REG_NEWLINE));
	while (!logged_since(node, mark, &regex))
		keep_waiting(&wait, pattern);
	regfree(&regex);
}

int kernel_log_open(void)
{
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);

	if (fd < 0 && options.hands_off)
		skip("cannot read the kernel's log: %s", strerror(errno));
	CHECK(fd >= 0);
	CHECK(lseek(fd, 0, SEEK_END) >= 0);
	return fd;
}

/* An emulated machine logs about its clocks at any time, so look only for RDMA's lines. */
void expect_kernel_log_silent(int fd)
{
	char record[8192];
	ssize_t len;

	while ((len = read(fd, record, sizeof(record) - 1)) > 0) {
		record[len] = '\0';
		record[strcspn(record, "\n")] = '\0';
		if (strstr(record, near.name) || strstr(record, "softrnic"))
			FAIL("the kernel logged \"%s\"", record);
	}
	CHECK_EQ(errno, EAGAIN);
}
