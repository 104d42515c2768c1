// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The configfs directories through which users write and enable injection rules. */
#include <linux/rtnetlink.h>

#include "control/control.h"
#include "lib/profile_text.h"

#define SRN_MAX_RULE_TEXT	512
#define SRN_MAX_RULE_NAME	32
/* The limit for one device, since the data path walks all of its enabled rules. */
#define SRN_MAX_RULES		256

/* Guarded by RTNL, which enabling a rule needs anyway. */
struct srn_rule_dir {
	struct config_item item;
	struct srn_rule rule;
	bool enabled;
	bool removed;
	char device_name[IB_DEVICE_NAME_MAX];
	char text[SRN_MAX_RULE_TEXT + 1];
	char error[SRN_RULE_ERROR_SIZE];
};

static struct srn_rule_dir *to_rule_dir(struct config_item *item)
{
	return container_of(item, struct srn_rule_dir, item);
}

static int refuse_rule_write(struct srn_rule_dir *dir, int err, const char *why)
{
	strscpy(dir->error, why, sizeof(dir->error));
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
	return show_text(page, to_rule_dir(item)->text);
}

/* A refused write clears the rule, so that a half-parsed rule cannot be enabled. */
static int store_text(struct srn_rule_dir *dir, const char *page, size_t count)
{
	char *copy;
	int err;

	ASSERT_RTNL();
	if (dir->enabled)
		return refuse_rule_write(dir, -EBUSY,
					 "the rule is enabled; write 0 to enable first");
	*dir->text = '\0';
	if (count > SRN_MAX_RULE_TEXT || memchr(page, '\0', count))
		return refuse_rule_write(dir, -EINVAL, "a rule is text of at most 512 bytes");
	copy = kstrndup(page, count, GFP_KERNEL);
	if (!copy)
		return refuse_rule_write(dir, -ENOMEM, "out of kernel memory");
	/*
	 * A rule must come in one write, but shells write each line separately,
	 * so a semicolon also separates settings.
	 */
	strreplace(copy, ';', '\n');
	err = srn_rule_parse(copy, &dir->rule.spec, dir->error);
	kfree(copy);
	if (!err)
		strscpy(dir->text, page, count + 1);
	return err;
}

static ssize_t srn_rule_rule_store(struct config_item *item, const char *page, size_t count)
{
	int err;

	rtnl_lock();
	err = store_text(to_rule_dir(item), page, count);
	rtnl_unlock();
	return err ?: count;
}
CONFIGFS_ATTR(srn_rule_, rule);

static int set_enabled(struct srn_rule_dir *dir, bool on)
{
	ASSERT_RTNL();
	if (on && (!*dir->text || dir->removed))
		return *dir->error ? -EINVAL :
		       refuse_rule_write(dir, -EINVAL, "no rule is written");
	if (on && srn_rule_lacks_counter(&dir->rule)) {
		snprintf(dir->error, sizeof(dir->error), SRN_NO_SUCH_COUNTER,
			 dir->rule.spec.counter);
		return -EINVAL;
	}
	if (on && !dir->enabled)
		srn_rule_enable(&dir->rule);
	else if (!on && dir->enabled)
		srn_rule_disable(&dir->rule);
	WRITE_ONCE(dir->enabled, on);
	return 0;
}

static ssize_t srn_rule_enable_show(struct config_item *item, char *page)
{
	return sysfs_emit(page, "%d\n", READ_ONCE(to_rule_dir(item)->enabled));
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
		err = refuse_rule_write(to_rule_dir(item), -EINVAL,
					"enable takes 1 or 0, on or off");
	else
		err = set_enabled(to_rule_dir(item), on);
	rtnl_unlock();
	return err ?: count;
}
CONFIGFS_ATTR(srn_rule_, enable);

static ssize_t srn_rule_error_show(struct config_item *item, char *page)
{
	return show_text(page, to_rule_dir(item)->error);
}
CONFIGFS_ATTR_RO(srn_rule_, error);

static ssize_t srn_rule_matches_show(struct config_item *item, char *page)
{
	return sysfs_emit(page, "%lld\n", atomic64_read(&to_rule_dir(item)->rule.matches));
}
CONFIGFS_ATTR_RO(srn_rule_, matches);

static ssize_t srn_rule_hits_show(struct config_item *item, char *page)
{
	return sysfs_emit(page, "%lld\n", atomic64_read(&to_rule_dir(item)->rule.hits));
}
CONFIGFS_ATTR_RO(srn_rule_, hits);

/* A rule stays attached to a renamed device, so its path may show an old name. */
static ssize_t srn_rule_adapter_show(struct config_item *item, char *page)
{
	const struct srn_device *sdev;
	ssize_t length = 0;

	rtnl_lock();
	sdev = to_rule_dir(item)->rule.sdev;
	if (sdev)
		length = sysfs_emit(page, "%.*s\n", IB_DEVICE_NAME_MAX, sdev->ibdev.name);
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
	kfree(to_rule_dir(item));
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
	struct srn_rule_dir *dir;
	unsigned int count = 0;
	struct list_head *each;

	if (strlen(name) > SRN_MAX_RULE_NAME)
		return ERR_PTR(-ENAMETOOLONG);
	list_for_each(each, &group->cg_children)
		count++;
	if (count == SRN_MAX_RULES)
		return ERR_PTR(-ENOSPC);
	dir = kzalloc(sizeof(*dir), GFP_KERNEL);
	if (!dir)
		return ERR_PTR(-ENOMEM);
	config_item_init_type_name(&dir->item, name, &rule_type);
	strscpy(dir->device_name, config_item_name(group->cg_item.ci_parent),
		sizeof(dir->device_name));
	dir->rule.name = config_item_name(&dir->item);
	dir->rule.device_name = dir->device_name;
	return &dir->item;
}

static void drop_rule(struct config_group *group, struct config_item *item)
{
	rtnl_lock();
	to_rule_dir(item)->removed = true;
	set_enabled(to_rule_dir(item), false);
	rtnl_unlock();
	config_item_put(item);
}

static struct configfs_group_operations rules_ops = {
	.make_item = make_rule,
	.drop_item = drop_rule,
};

const struct config_item_type srn_inject_rules_type = {
	.ct_owner = THIS_MODULE,
	.ct_group_ops = &rules_ops,
};
