// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The RDMA core refuses many commands without calling the driver, and has no
 * hook or tracepoint for that. The uverbs file of each softrnic context
 * therefore gets a copy of the uverbs file operations, which passes every
 * command on unchanged and looks at the result. The files of other drivers'
 * devices are never touched.
 */
#include <linux/fs.h>
#include <linux/hashtable.h>

#include "device/log.h"
#include "verbs/uverbs/command.h"
#include "verbs/uverbs/file.h"

/*
 * Guards the variables below, and keeps a watched context, and so its device,
 * from being freed. Nests inside mmap_lock, so the holder must not touch user
 * memory.
 */
static DEFINE_MUTEX(srn_uverbs_lock);
static DEFINE_HASHTABLE(srn_watched_contexts, 8);
/* Both are set once, before the first file is switched to srn_watching_fops. */
static const struct file_operations *srn_uverbs_fops;
static struct file_operations srn_watching_fops __read_mostly;

static void report(const struct file *file, const struct srn_command *command, int err)
{
	const void *ufile = file->private_data;
	struct srn_context *context;

	/* After the device's removal the context is not found, and there is no log to write to. */
	mutex_lock(&srn_uverbs_lock);
	hash_for_each_possible(srn_watched_contexts, context, watched, (unsigned long)ufile)
		if (context->ibcontext.ufile == ufile)
			srn_command_explain(context->ibcontext.device, command, err);
	mutex_unlock(&srn_uverbs_lock);
}

static ssize_t srn_uverbs_write(struct file *file, const char __user *buffer, size_t size,
				loff_t *position)
{
	struct srn_refusal_watch watch;
	struct srn_command command;
	ssize_t result;

	srn_refusal_watch_begin(&watch);
	result = srn_uverbs_fops->write(file, buffer, size, position);
	if (!srn_refusal_watch_end(&watch) && result < 0) {
		srn_command_from_write(&command, buffer, size);
		report(file, &command, result);
	}
	return result;
}

static long srn_uverbs_ioctl(struct file *file, unsigned int number, unsigned long argument)
{
	struct srn_refusal_watch watch;
	struct srn_command command;
	long result;

	srn_refusal_watch_begin(&watch);
	result = srn_uverbs_fops->unlocked_ioctl(file, number, argument);
	if (!srn_refusal_watch_end(&watch) && result < 0 && number == RDMA_VERBS_IOCTL) {
		srn_command_from_ioctl(&command, (void __user *)argument);
		report(file, &command, result);
	}
	return result;
}

static void copy_operations(const struct file_operations *fops)
{
	lockdep_assert_held(&srn_uverbs_lock);
	__module_get(fops->owner);
	srn_uverbs_fops = fops;
	srn_watching_fops = *fops;
	srn_watching_fops.owner = THIS_MODULE;
	if (fops->write)
		srn_watching_fops.write = srn_uverbs_write;
	if (fops->unlocked_ioctl)
		srn_watching_fops.unlocked_ioctl = srn_uverbs_ioctl;
}

void srn_uverbs_watch(struct srn_context *context, struct file *file)
{
	mutex_lock(&srn_uverbs_lock);
	if (!srn_uverbs_fops)
		copy_operations(file->f_op);
	if (file->f_op == srn_uverbs_fops) {
		hash_add(srn_watched_contexts, &context->watched,
			 (unsigned long)context->ibcontext.ufile);
		/* A file holds a reference to the owner of its operations. */
		__module_get(THIS_MODULE);
		/* Other threads read the pointer with no lock, and either value works. */
		smp_store_release(&file->f_op, &srn_watching_fops);
		module_put(srn_uverbs_fops->owner);
	}
	mutex_unlock(&srn_uverbs_lock);
}

void srn_uverbs_unwatch(struct srn_context *context)
{
	mutex_lock(&srn_uverbs_lock);
	hash_del(&context->watched);
	mutex_unlock(&srn_uverbs_lock);
}

void srn_uverbs_exit(void)
{
	if (srn_uverbs_fops)
		module_put(srn_uverbs_fops->owner);
}
