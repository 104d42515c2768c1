// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/configfs.h>

#include "control/control.h"

/* configfs silently cuts a longer write to one byte more than this. */
#define SRN_MAX_PROFILE (SZ_4K - 2)

struct srn_folder {
	struct config_group group;
	struct config_group faults;
	/* Guards the texts. Taken before the lock of the link types. */
	struct mutex lock;
	char profile[SRN_MAX_PROFILE + 1];
	char error[SRN_PROFILE_ERROR_SIZE];
};

static struct srn_folder *to_folder(struct config_item *item)
{
	return container_of(item, struct srn_folder, group.cg_item);
}

static ssize_t srn_folder_profile_show(struct config_item *item, char *page)
{
	struct srn_folder *folder = to_folder(item);
	ssize_t length;

	mutex_lock(&folder->lock);
	length = scnprintf(page, PAGE_SIZE, "%s", folder->profile);
	mutex_unlock(&folder->lock);
	return length;
}

/* Makes @text the profile, if its back end accepts it. */
static int replace_profile(struct srn_folder *folder, const char *text)
{
	struct srn_profile *checked;
	int err;

	lockdep_assert_held(&folder->lock);
	checked = kzalloc(sizeof(*checked), GFP_KERNEL);
	if (!checked)
		return -ENOMEM;

	err = srn_link_type_check_profile(checked, text);
	if (!err)
		strscpy(folder->profile, text, sizeof(folder->profile));
	strscpy(folder->error, checked->error, sizeof(folder->error));
	kfree(checked);
	return err;
}

static int store_profile(struct srn_folder *folder, const char *page,
			 size_t count, bool adding)
{
	const char *old = adding ? folder->profile : "";
	bool unended = *old && old[strlen(old) - 1] != '\n';
	char *text;
	int err;

	lockdep_assert_held(&folder->lock);
	if (memchr(page, '\0', count)) {
		strscpy(folder->error,
			"the profile has a NUL byte; it must be ASCII or UTF-8 text",
			sizeof(folder->error));
		return -EINVAL;
	}
	if (strlen(old) + unended + count > SRN_MAX_PROFILE) {
		snprintf(folder->error, sizeof(folder->error),
			 "a profile has at most %d bytes", SRN_MAX_PROFILE);
		return -EINVAL;
	}

	text = kasprintf(GFP_KERNEL, "%s%s%s", old, unended ? "\n" : "", page);
	if (!text)
		return -ENOMEM;
	err = replace_profile(folder, text);
	kfree(text);
	return err;
}

/*
 * Naming the back end starts a profile afresh, and any other write adds to it,
 * because shells write what they print a line at a time.
 */
static ssize_t srn_folder_profile_store(struct config_item *item,
					const char *page, size_t count)
{
	struct srn_folder *folder = to_folder(item);
	char type[MODULE_NAME_LEN];
	int err = srn_profile_link_type(page, type);

	if (err == -ENOMEM)
		return err;
	/* Before the lock: a back end that loads may add this very adapter. */
	if (!err)
		srn_link_type_load(type);

	mutex_lock(&folder->lock);
	err = store_profile(folder, page, count, err);
	mutex_unlock(&folder->lock);
	return err ?: count;
}
CONFIGFS_ATTR(srn_folder_, profile);

static ssize_t srn_folder_error_show(struct config_item *item, char *page)
{
	struct srn_folder *folder = to_folder(item);
	ssize_t length = 0;

	mutex_lock(&folder->lock);
	if (*folder->error)
		length = scnprintf(page, PAGE_SIZE, "%s\n", folder->error);
	mutex_unlock(&folder->lock);
	return length;
}
CONFIGFS_ATTR_RO(srn_folder_, error);

static struct configfs_attribute *folder_attrs[] = {
	&srn_folder_attr_profile,
	&srn_folder_attr_error,
	NULL
};

static void release_folder(struct config_item *item)
{
	mutex_destroy(&to_folder(item)->lock);
	kfree(to_folder(item));
}

static struct configfs_item_operations folder_ops = {
	.release = release_folder,
};

static const struct config_item_type folder_type = {
	.ct_owner = THIS_MODULE,
	.ct_item_ops = &folder_ops,
	.ct_attrs = folder_attrs,
};

static struct config_group *make_folder(struct config_group *group,
					const char *name)
{
	struct srn_folder *folder;

	if (strlen(name) >= IB_DEVICE_NAME_MAX)
		return ERR_PTR(-ENAMETOOLONG);
	folder = kzalloc(sizeof(*folder), GFP_KERNEL);
	if (!folder)
		return ERR_PTR(-ENOMEM);
	mutex_init(&folder->lock);
	config_group_init_type_name(&folder->group, name, &folder_type);
	config_group_init_type_name(&folder->faults, "faults", &srn_faults_type);
	configfs_add_default_group(&folder->faults, &folder->group);
	return &folder->group;
}

static struct configfs_group_operations root_ops = {
	.make_group = make_folder,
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

/* Returns the folder held and locked, or NULL. */
static struct srn_folder *enter_folder(const char *name)
{
	struct config_item *item;

	mutex_lock(&srn_configfs.su_mutex);
	item = config_group_find_item(&srn_configfs.su_group, name);
	mutex_unlock(&srn_configfs.su_mutex);
	if (!item)
		return NULL;
	mutex_lock(&to_folder(item)->lock);
	return to_folder(item);
}

static void leave_folder(struct srn_folder *folder)
{
	mutex_unlock(&folder->lock);
	config_group_put(&folder->group);
}

char *srn_configfs_profile(const char *name)
{
	struct srn_folder *folder = enter_folder(name);
	char *text = kstrdup(folder ? folder->profile : "", GFP_KERNEL);

	if (folder)
		leave_folder(folder);
	return text;
}

void srn_configfs_explain(const char *name, const char *error)
{
	struct srn_folder *folder = enter_folder(name);

	if (folder) {
		strscpy(folder->error, error, sizeof(folder->error));
		leave_folder(folder);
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
