// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reading a parameter measures the kernel's own function, in MiB/s. */
#include <linux/crc32.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#define ROUNDS	1024
#define SIZE	SZ_64K

static bool of_crc = true, of_memcpy;

static int measure(char *text, const struct kernel_param *param)
{
	u8 *buffer = kzalloc(2 * SIZE, GFP_KERNEL);
	u64 start = ktime_get_ns(), ns;
	const bool *crc = param->arg;

	if (!buffer)
		return -ENOMEM;
	/* A page at a time, as the transport does. */
	for (int i = 0; i < ROUNDS * (SIZE / PAGE_SIZE); i++) {
		u8 *page = buffer + i * PAGE_SIZE % SIZE;

		if (*crc)
			page[SIZE] = crc32_le(~0, page, PAGE_SIZE);
		else
			memcpy(page + SIZE, page, PAGE_SIZE);
		barrier_data(page);
	}
	ns = ktime_get_ns() - start;
	kfree(buffer);
	return sysfs_emit(text, "%llu\n", ROUNDS * SIZE / SZ_1M * (u64)NSEC_PER_SEC / ns);
}

static const struct kernel_param_ops measure_ops = { .get = measure };
module_param_cb(crc32_le, &measure_ops, &of_crc, 0400);
module_param_cb(memcpy, &measure_ops, &of_memcpy, 0400);

MODULE_DESCRIPTION("The rates of memcpy and CRC-32, for benchmarks");
MODULE_LICENSE("Dual BSD/GPL");
