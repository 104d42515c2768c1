// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/debugfs.h>

#include "adapter.h"
#include "diag/debugfs.h"
#include "diag/log.h"
#include "diag/profile.h"

static struct dentry *srn_debugfs;

static int log_show(struct seq_file *file, void *unused)
{
	struct srn_adapter *adapter = file->private;

	srn_log_show(file, adapter->log, false);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(log);

static int verbose_log_show(struct seq_file *file, void *unused)
{
	struct srn_adapter *adapter = file->private;

	srn_log_show(file, adapter->log, true);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(verbose_log);

static int caps_show(struct seq_file *file, void *unused)
{
	struct srn_adapter *adapter = file->private;

	srn_profile_show(file, adapter->backend, &adapter->firmware);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(caps);

/*
 * No driver hears of a rename, so a folder keeps the name that its adapter was
 * added with. An adapter that finds its name taken that way uses its parent's.
 */
void srn_debugfs_add(struct srn_adapter *adapter)
{
	const struct device *dev = &adapter->ibdev.dev;
	struct dentry *taken = debugfs_lookup(dev_name(dev), srn_debugfs);

	if (!IS_ERR_OR_NULL(taken)) {
		dput(taken);
		dev = dev->parent;
	}
	adapter->debugfs = debugfs_create_dir(dev_name(dev), srn_debugfs);
	debugfs_create_file("log", 0400, adapter->debugfs, adapter, &log_fops);
	debugfs_create_file("verbose_log", 0400, adapter->debugfs, adapter, &verbose_log_fops);
	debugfs_create_file("caps", 0444, adapter->debugfs, adapter, &caps_fops);
}

void srn_debugfs_remove(struct srn_adapter *adapter)
{
	debugfs_remove(adapter->debugfs);
}

void srn_debugfs_init(void)
{
	srn_debugfs = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void srn_debugfs_exit(void)
{
	debugfs_remove(srn_debugfs);
}
