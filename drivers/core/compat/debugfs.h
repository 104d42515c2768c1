/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The newest kernel's way to rename a debugfs entry. */
#ifndef SRN_COMPAT_DEBUGFS_H
#define SRN_COMPAT_DEBUGFS_H

#include <linux/debugfs.h>

#include "compat/features.h"

#ifndef SRN_HAVE_DEBUGFS_CHANGE_NAME
static inline __printf(2, 3)
int debugfs_change_name(struct dentry *dentry, const char *fmt, ...)
{
	struct dentry *parent = dentry->d_parent;
	char name[NAME_MAX + 1];
	va_list args;

	va_start(args, fmt);
	vsnprintf(name, sizeof(name), fmt, args);
	va_end(args);
	return IS_ERR_OR_NULL(debugfs_rename(parent, dentry, parent, name)) ? -EINVAL : 0;
}
#endif

#endif
