// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writing a case's name to the parameter "run" runs it. Failures go to the kernel log. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "consumer.h"

#define CASE(name, ...)	{ #name, test_##name, __VA_ARGS__ }

static const struct test_case {
	const char *name;
	int (*run)(struct loop *loop);
	bool with_srq;
} cases[] = {
	CASE(shared_receive_queue, .with_srq = true),
	CASE(inline_data),
	CASE(atomics),
	CASE(drain),
	CASE(dma_region_has_no_remote_rights),
	CASE(blocking_is_offered),
	CASE(blocking_is_not_offered),
	CASE(bad_create_flags),
};

static char *device_name = "";
module_param_named(device, device_name, charp, 0444);
MODULE_PARM_DESC(device, "The RDMA device to test");

static int gid_index;
module_param(gid_index, int, 0444);
MODULE_PARM_DESC(gid_index, "The GID that the QPs use");

/* Keeps the device from going while a case runs. */
static DEFINE_MUTEX(tested_lock);
static struct ib_device *device;

int check_at(const char *file, int line, const char *what, bool holds)
{
	if (!holds)
		pr_info("%s:%d: not true: %s\n", kbasename(file), line, what);
	return holds ? 0 : -EIO;
}

static int run_case(const struct test_case *test)
{
	struct loop *loop = kzalloc(sizeof(*loop), GFP_KERNEL);
	int err;

	if (!loop)
		return -ENOMEM;
	mutex_lock(&tested_lock);
	err = CHECK(device) ?: loop_open(loop, device, gid_index, test->with_srq) ?:
	      test->run(loop);
	loop_close(loop);
	mutex_unlock(&tested_lock);
	kfree(loop);
	return err;
}

static int set_run(const char *name, const struct kernel_param *param)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++)
		if (sysfs_streq(name, cases[i].name))
			return run_case(&cases[i]);
	return -ENOENT;
}

static const struct kernel_param_ops run_ops = { .set = set_run };
module_param_cb(run, &run_ops, NULL, 0200);
MODULE_PARM_DESC(run, "Write the name of a case to run it");

static void set_device(struct ib_device *new)
{
	mutex_lock(&tested_lock);
	device = new;
	mutex_unlock(&tested_lock);
}

static int add_device(struct ib_device *new)
{
	if (strcmp(dev_name(&new->dev), device_name))
		return -EOPNOTSUPP;
	set_device(new);
	return 0;
}

static void remove_device(struct ib_device *old, void *data)
{
	set_device(NULL);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

module_driver(client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("Tests of the verbs that only kernel consumers have");
MODULE_LICENSE("Dual BSD/GPL");
