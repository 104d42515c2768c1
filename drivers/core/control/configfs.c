// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The configfs directory of a device name, which holds the profile and the last error. */
#include <linux/configfs.h>

#include "control/control.h"

/*
 * configfs silently truncates a write to SZ_4K - 1 bytes. This limit is one
 * byte lower, so that a truncated profile is refused.
 */
#define SRN_MAX_PROFILE (SZ_4K - 2)

struct srn_device_dir {
	struct config_group group;
	struct config_group rules;
	/* Guards @profile and @error. Taken before srn_link_types_lock. */
	struct mutex lock;
	char profile[SRN_MAX_PROFILE + 1];
	char error[SRN_PROFILE_ERROR_SIZE];
};

static struct srn_device_dir *to_device_dir(struct config_item *item)
{
	return container_of(item, struct srn_device_dir, group.cg_item);
}

static ssize_t srn_dir_profile_show(struct config_item *item, char *page)
{
	struct srn_device_dir *dir = to_device_dir(item);
	ssize_t length;

	mutex_lock(&dir->lock);
	length = scnprintf(page, PAGE_SIZE, "%s", dir->profile);
	mutex_unlock(&dir->lock);
	return length;
}

/* Makes @text the profile, if its back end accepts it. */
static int replace_profile(struct srn_device_dir *dir, const char *text)
{
	struct srn_profile *checked;
	int err;

	lockdep_assert_held(&dir->lock);
	checked = kzalloc(sizeof(*checked), GFP_KERNEL);
	if (!checked)
		return -ENOMEM;

	err = srn_link_type_check_profile(checked, text);
	if (!err)
		strscpy(dir->profile, text, sizeof(dir->profile));
	strscpy(dir->error, checked->error, sizeof(dir->error));
	kfree(checked);
	return err;
}

static int store_profile(struct srn_device_dir *dir, const char *page,
			 size_t count, bool adding)
{
	const char *old = adding ? dir->profile : "";
	bool unended = *old && old[strlen(old) - 1] != '\n';
	char *text;
	int err;

	lockdep_assert_held(&dir->lock);
	if (memchr(page, '\0', count)) {
		strscpy(dir->error,
			"the profile has a NUL byte; it must be ASCII or UTF-8 text",
			sizeof(dir->error));
		return -EINVAL;
	}
	if (strlen(old) + unended + count > SRN_MAX_PROFILE) {
		snprintf(dir->error, sizeof(dir->error),
			 "a profile has at most %d bytes", SRN_MAX_PROFILE);
		return -EINVAL;
	}

	text = kasprintf(GFP_KERNEL, "%s%s%s", old, unended ? "\n" : "", page);
	if (!text)
		return -ENOMEM;
	err = replace_profile(dir, text);
	kfree(text);
	return err;
}

/*
 * A write that names the back end starts a new profile. Any other write appends
 * to the profile, because shells write their output one line at a time.
 */
static ssize_t srn_dir_profile_store(struct config_item *item,
				     const char *page, size_t count)
{
	struct srn_device_dir *dir = to_device_dir(item);
	char type[MODULE_NAME_LEN];
	int err = srn_profile_link_type(page, type);

	if (err == -ENOMEM)
		return err;
	/* Load before locking: the back end may add this device, which takes the lock. */
	if (!err)
		srn_link_type_load(type);

	mutex_lock(&dir->lock);
	err = store_profile(dir, page, count, err);
	mutex_unlock(&dir->lock);
	return err ?: count;
}
CONFIGFS_ATTR(srn_dir_, profile);

static ssize_t srn_dir_error_show(struct config_item *item, char *page)
{
	struct srn_device_dir *dir = to_device_dir(item);
	ssize_t length = 0;

	mutex_lock(&dir->lock);
	if (*dir->error)
		length = scnprintf(page, PAGE_SIZE, "%s\n", dir->error);
	mutex_unlock(&dir->lock);
	return length;
}
CONFIGFS_ATTR_RO(srn_dir_, error);

static struct configfs_attribute *device_dir_attrs[] = {
	&srn_dir_attr_profile,
	&srn_dir_attr_error,
	NULL
};

static void release_device_dir(struct config_item *item)
{
	mutex_destroy(&to_device_dir(item)->lock);
	kfree(to_device_dir(item));
}

static struct configfs_item_operations device_dir_ops = {
	.release = release_device_dir,
};

static const struct config_item_type device_dir_type = {
	.ct_owner = THIS_MODULE,
	.ct_item_ops = &device_dir_ops,
	.ct_attrs = device_dir_attrs,
};

static struct config_group *make_device_dir(struct config_group *group,
					    const char *name)
{
	struct srn_device_dir *dir;

	if (strlen(name) >= IB_DEVICE_NAME_MAX)
		return ERR_PTR(-ENAMETOOLONG);
	dir = kzalloc(sizeof(*dir), GFP_KERNEL);
	if (!dir)
		return ERR_PTR(-ENOMEM);
	mutex_init(&dir->lock);
	config_group_init_type_name(&dir->group, name, &device_dir_type);
	config_group_init_type_name(&dir->rules, "faults", &srn_inject_rules_type);
	configfs_add_default_group(&dir->rules, &dir->group);
	return &dir->group;
}

static struct configfs_group_operations root_ops = {
	.make_group = make_device_dir,
};

static const struct config_item_type root_type = {
	.ct_owner = THIS_MODULE,
	.ct_group_ops = &root_ops,
};

static struct configfs_subsystem srn_configfs = {
	.su_group.cg_item = {
		.ci_namebuf = KBUILD_MODNAME,
		.ci_type = &root_type,
	},
};

/* Returns the directory locked and with a reference, or NULL if there is none. */
static struct srn_device_dir *lock_device_dir(const char *name)
{
	struct config_item *item;

	mutex_lock(&srn_configfs.su_mutex);
	item = config_group_find_item(&srn_configfs.su_group, name);
	mutex_unlock(&srn_configfs.su_mutex);
	if (!item)
		return NULL;
	mutex_lock(&to_device_dir(item)->lock);
	return to_device_dir(item);
}

static void unlock_device_dir(struct srn_device_dir *dir)
{
	mutex_unlock(&dir->lock);
	config_group_put(&dir->group);
}

char *srn_configfs_profile(const char *name)
{
	struct srn_device_dir *dir = lock_device_dir(name);
	char *text = kstrdup(dir ? dir->profile : "", GFP_KERNEL);

	if (dir)
		unlock_device_dir(dir);
	return text;
}

void srn_configfs_explain(const char *name, const char *error)
{
	struct srn_device_dir *dir = lock_device_dir(name);

	if (dir) {
		strscpy(dir->error, error, sizeof(dir->error));
		unlock_device_dir(dir);
	}
}

int srn_configfs_init(void)
{
	config_group_init(&srn_configfs.su_group);
	mutex_init(&srn_configfs.su_mutex);
	return configfs_register_subsystem(&srn_configfs);
}

void srn_configfs_exit(void)
{
	configfs_unregister_subsystem(&srn_configfs);
}
