// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/debugfs.h>

#include "compat/debugfs.h"
#include "control/control.h"
#include "device/log.h"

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

void srn_debugfs_add(struct srn_adapter *adapter)
{
	struct dentry *folder = debugfs_create_dir(dev_name(&adapter->ibdev.dev),
						   srn_debugfs);

	debugfs_create_file("log", 0400, folder, adapter, &log_fops);
	debugfs_create_file("verbose_log", 0400, folder, adapter, &verbose_log_fops);
	debugfs_create_file("caps", 0444, folder, adapter, &caps_fops);
	adapter->debugfs = folder;
}

void srn_debugfs_rename(struct srn_adapter *adapter)
{
	if (!IS_ERR_OR_NULL(adapter->debugfs) &&
	    !debugfs_change_name(adapter->debugfs, "%s", dev_name(&adapter->ibdev.dev)))
		return;

	/* The old name must come free, even if debugfs cannot take the new one. */
	srn_debugfs_remove(adapter);
	srn_debugfs_add(adapter);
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
