// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The debugfs directory of a device, which shows the event log and the capabilities. */
#include <linux/debugfs.h>

#include "compat/debugfs.h"
#include "control/control.h"
#include "device/log.h"

static struct dentry *srn_debugfs;

static int log_show(struct seq_file *file, void *unused)
{
	struct srn_device *sdev = file->private;

	srn_log_show(file, sdev->log, false);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(log);

static int verbose_log_show(struct seq_file *file, void *unused)
{
	struct srn_device *sdev = file->private;

	srn_log_show(file, sdev->log, true);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(verbose_log);

static int caps_show(struct seq_file *file, void *unused)
{
	struct srn_device *sdev = file->private;

	srn_profile_show(file, sdev->backend, &sdev->firmware);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(caps);

void srn_debugfs_add(struct srn_device *sdev)
{
	struct dentry *dir = debugfs_create_dir(dev_name(&sdev->ibdev.dev),
						srn_debugfs);

	debugfs_create_file("log", 0400, dir, sdev, &log_fops);
	debugfs_create_file("verbose_log", 0400, dir, sdev, &verbose_log_fops);
	debugfs_create_file("caps", 0444, dir, sdev, &caps_fops);
	sdev->debugfs = dir;
}

void srn_debugfs_rename(struct srn_device *sdev)
{
	if (!IS_ERR_OR_NULL(sdev->debugfs) &&
	    !debugfs_change_name(sdev->debugfs, "%s", dev_name(&sdev->ibdev.dev)))
		return;

	/* The old name must become free, even if debugfs cannot accept the new name. */
	srn_debugfs_remove(sdev);
	srn_debugfs_add(sdev);
}

void srn_debugfs_remove(struct srn_device *sdev)
{
	debugfs_remove(sdev->debugfs);
}

void srn_debugfs_init(void)
{
	srn_debugfs = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void srn_debugfs_exit(void)
{
	debugfs_remove(srn_debugfs);
}
