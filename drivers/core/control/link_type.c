// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The registry of back ends, each of which is a link type for "rdma link add". */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/kmod.h>

#include "control/control.h"

static LIST_HEAD(srn_link_types);
/* Guards srn_link_types, and so keeps the listed back ends loaded. Nothing nests inside it. */
static DEFINE_MUTEX(srn_link_types_lock);

static struct srn_link_type *find_type(const char *name)
{
	struct srn_link_type *type;

	lockdep_assert_held(&srn_link_types_lock);
	list_for_each_entry(type, &srn_link_types, link)
		if (!strcmp(type->link_ops.type, name))
			return type;
	return NULL;
}

void srn_link_type_load(const char *name)
{
	const char *c;
	bool loaded;

	for (c = name; *c; c++)
		if (!isalnum(*c) && *c != '_')
			return;

	mutex_lock(&srn_link_types_lock);
	loaded = find_type(name);
	mutex_unlock(&srn_link_types_lock);
	if (!loaded)
		request_module("rdma-link-%s", name);
}

int srn_link_type_check_profile(struct srn_profile *profile, const char *text)
{
	char name[MODULE_NAME_LEN];
	struct srn_link_type *type;
	int err = srn_profile_link_type(text, name);

	if (err == -ENODATA)
		return 0;
	if (err == -ENOENT)
		return srn_profile_refuse(profile, "a profile needs a backend=NAME line");
	if (err)
		return err;

	mutex_lock(&srn_link_types_lock);
	type = find_type(name);
	if (type) {
		err = srn_profile_read(profile, type, text);
	} else {
		err = srn_profile_refuse(profile, "no back end %*pE is installed; loaded are:",
					 (int)strlen(name), name);
		list_for_each_entry(type, &srn_link_types, link)
			srn_profile_refuse(profile, " %s", type->link_ops.type);
		if (list_empty(&srn_link_types))
			srn_profile_refuse(profile, " none");
	}
	mutex_unlock(&srn_link_types_lock);
	return err;
}

int srn_link_add(struct srn_link_type *type, const char *name,
		 struct net_device *ndev)
{
	int err = srn_device_add(type, name, ndev);

	if (err != -ENFILE)
		return err;

	/* The RDMA core's -ENFILE would be printed as "Too many open files in system". */
	pr_err("cannot add %*pE on %s: an RDMA device of that name exists\n",
	       (int)strlen(name), name, ndev->name);
	return -EEXIST;
}
EXPORT_SYMBOL_GPL(srn_link_add);

int srn_link_type_register(struct srn_link_type *type)
{
	const struct srn_caps *caps = &type->backend->caps;
	int err;

	if (WARN_ON(caps->max_rd_atomic > SRN_MAX_RD_ATOMIC ||
		    caps->max_message > SRN_MAX_MESSAGE ||
		    caps->max_sge > SRN_MAX_RECV_SGE ||
		    caps->max_srq_sge > SRN_MAX_RECV_SGE))
		return -EINVAL;

	err = srn_autolink_start(type);
	if (err) {
		srn_device_remove_all(type);
		return err;
	}
	rdma_link_register(&type->link_ops);

	mutex_lock(&srn_link_types_lock);
	list_add_tail(&type->link, &srn_link_types);
	mutex_unlock(&srn_link_types_lock);
	return 0;
}
EXPORT_SYMBOL_GPL(srn_link_type_register);

void srn_link_type_unregister(struct srn_link_type *type)
{
	mutex_lock(&srn_link_types_lock);
	list_del(&type->link);
	mutex_unlock(&srn_link_types_lock);

	rdma_link_unregister(&type->link_ops);
	srn_autolink_stop(type);
	srn_device_remove_all(type);
}
EXPORT_SYMBOL_GPL(srn_link_type_unregister);
