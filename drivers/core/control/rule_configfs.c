// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/rtnetlink.h>

#include "control/control.h"
#include "lib/profile_text.h"

#define SRN_MAX_RULE_TEXT	512
#define SRN_MAX_RULE_NAME	32
/* The data path walks them all. */
#define SRN_MAX_RULES		256

/* Guarded by RTNL, as enabling is. */
struct srn_rule_folder {
	struct config_item item;
	struct srn_rule rule;
	bool enabled;
	bool removed;
	char adapter_name[IB_DEVICE_NAME_MAX];
	char text[SRN_MAX_RULE_TEXT + 1];
	char error[SRN_RULE_ERROR_SIZE];
};

static struct srn_rule_folder *to_folder(struct config_item *item)
{
	return container_of(item, struct srn_rule_folder, item);
}

static int refuse(struct srn_rule_folder *folder, int err, const char *why)
{
	strscpy(folder->error, why, sizeof(folder->error));
	return err;
}

static ssize_t show_text(char *page, const char *text)
{
	ssize_t length;

	rtnl_lock();
	length = scnprintf(page, PAGE_SIZE, "%s", text);
	rtnl_unlock();
	if (length && page[length - 1] != '\n')
		page[length++] = '\n';
	return length;
}

static ssize_t srn_rule_rule_show(struct config_item *item, char *page)
{
	return show_text(page, to_folder(item)->text);
}

/* A refused write leaves no rule, so that no part of one can be enabled. */
static int store_text(struct srn_rule_folder *folder, const char *page, size_t count)
{
	char *copy;
	int err;

	ASSERT_RTNL();
	if (folder->enabled)
		return refuse(folder, -EBUSY, "the rule is enabled; write 0 to enable first");
	*folder->text = '\0';
	if (count > SRN_MAX_RULE_TEXT || memchr(page, '\0', count))
		return refuse(folder, -EINVAL, "a rule is text of at most 512 bytes");
	copy = kstrndup(page, count, GFP_KERNEL);
	if (!copy)
		return refuse(folder, -ENOMEM, "out of kernel memory");
	/* Shells write each line by itself, so they need a way to do with one. */
	strreplace(copy, ';', '\n');
	err = srn_rule_parse(copy, &folder->rule.spec, folder->error);
	kfree(copy);
	if (!err)
		strscpy(folder->text, page, count + 1);
	return err;
}

static ssize_t srn_rule_rule_store(struct config_item *item, const char *page, size_t count)
{
	int err;

	rtnl_lock();
	err = store_text(to_folder(item), page, count);
	rtnl_unlock();
	return err ?: count;
}
CONFIGFS_ATTR(srn_rule_, rule);

static int set_enabled(struct srn_rule_folder *folder, bool on)
{
	ASSERT_RTNL();
	if (on && (!*folder->text || folder->removed))
		return *folder->error ? -EINVAL : refuse(folder, -EINVAL, "no rule is written");
	if (on && !folder->enabled)
		srn_rule_enable(&folder->rule);
	else if (!on && folder->enabled)
		srn_rule_disable(&folder->rule);
	WRITE_ONCE(folder->enabled, on);
	return 0;
}

static ssize_t srn_rule_enable_show(struct config_item *item, char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(to_folder(item)->enabled));
}

static ssize_t srn_rule_enable_store(struct config_item *item, const char *page, size_t count)
{
	char word[16], *rest = word;
	struct srn_setting setting;
	bool on;
	int err;

	rtnl_lock();
	if (strscpy(word, page, sizeof(word)) < 0 || !srn_next_setting(&rest, &setting) ||
	    srn_parse_switch(setting.key, &on))
		err = refuse(to_folder(item), -EINVAL, "enable takes 1 or 0, on or off");
	else
		err = set_enabled(to_folder(item), on);
	rtnl_unlock();
	return err ?: count;
}
CONFIGFS_ATTR(srn_rule_, enable);

static ssize_t srn_rule_error_show(struct config_item *item, char *page)
{
	return show_text(page, to_folder(item)->error);
}
CONFIGFS_ATTR_RO(srn_rule_, error);

static ssize_t srn_rule_matches_show(struct config_item *item, char *page)
{
	return sysfs_emit(page, "%lld\n", atomic64_read(&to_folder(item)->rule.matches));
}
CONFIGFS_ATTR_RO(srn_rule_, matches);

static ssize_t srn_rule_hits_show(struct config_item *item, char *page)
{
	return sysfs_emit(page, "%lld\n", atomic64_read(&to_folder(item)->rule.hits));
}
CONFIGFS_ATTR_RO(srn_rule_, hits);

/* A rule stays with an adapter that is renamed, and so its path may not tell. */
static ssize_t srn_rule_adapter_show(struct config_item *item, char *page)
{
	const struct srn_adapter *adapter;
	ssize_t length = 0;

	rtnl_lock();
	adapter = to_folder(item)->rule.adapter;
	if (adapter)
		length = sysfs_emit(page, "%.*s\n", IB_DEVICE_NAME_MAX, adapter->ibdev.name);
	rtnl_unlock();
	return length;
}
CONFIGFS_ATTR_RO(srn_rule_, adapter);

static struct configfs_attribute *rule_attrs[] = {
	&srn_rule_attr_rule,
	&srn_rule_attr_enable,
	&srn_rule_attr_error,
	&srn_rule_attr_matches,
	&srn_rule_attr_hits,
	&srn_rule_attr_adapter,
	NULL
};

static void release_rule(struct config_item *item)
{
	kfree(to_folder(item));
}

static struct configfs_item_operations rule_ops = {
	.release = release_rule,
};

static const struct config_item_type rule_type = {
	.ct_owner = THIS_MODULE,
	.ct_item_ops = &rule_ops,
	.ct_attrs = rule_attrs,
};

/* configfs holds the subsystem's mutex, which guards the list of children. */
static struct config_item *make_rule(struct config_group *group, const char *name)
{
	struct srn_rule_folder *folder;
	unsigned int count = 0;
	struct list_head *each;

	if (strlen(name) > SRN_MAX_RULE_NAME)
		return ERR_PTR(-ENAMETOOLONG);
	list_for_each(each, &group->cg_children)
		count++;
	if (count == SRN_MAX_RULES)
		return ERR_PTR(-ENOSPC);
	folder = kzalloc(sizeof(*folder), GFP_KERNEL);
	if (!folder)
		return ERR_PTR(-ENOMEM);
	config_item_init_type_name(&folder->item, name, &rule_type);
	strscpy(folder->adapter_name, config_item_name(group->cg_item.ci_parent),
		sizeof(folder->adapter_name));
	folder->rule.name = config_item_name(&folder->item);
	folder->rule.adapter_name = folder->adapter_name;
	return &folder->item;
}

static void drop_rule(struct config_group *group, struct config_item *item)
{
	rtnl_lock();
	to_folder(item)->removed = true;
	set_enabled(to_folder(item), false);
	rtnl_unlock();
	config_item_put(item);
}

static struct configfs_group_operations faults_ops = {
	.make_item = make_rule,
	.drop_item = drop_rule,
};

const struct config_item_type srn_faults_type = {
	.ct_owner = THIS_MODULE,
	.ct_group_ops = &faults_ops,
};
