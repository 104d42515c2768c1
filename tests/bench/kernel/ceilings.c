// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reading a parameter measures the kernel's own function, in MiB/s. */
#include <linux/crc32.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#define TOTAL_MIB	256

struct bench_load {
	size_t size;
	bool crc;
};

static int measure(char *text, const struct kernel_param *param)
{
	const struct bench_load *load = param->arg;
	u8 *from = kvzalloc(2 * load->size, GFP_KERNEL), *to;
	u64 start = ktime_get_ns(), ns;

	if (!from)
		return -ENOMEM;
	to = from + load->size;
	for (size_t done = 0; done < TOTAL_MIB * SZ_1M; done += load->size) {
		if (load->crc)
			*to = crc32_le(~0, from, load->size);
		else
			memcpy(to, from, load->size);
		barrier_data(from);
	}
	ns = ktime_get_ns() - start;
	kvfree(from);
	return sysfs_emit(text, "%llu\n", TOTAL_MIB * (u64)NSEC_PER_SEC / ns);
}

static const struct kernel_param_ops measure_ops = { .get = measure };
static struct bench_load crc_4k = { SZ_4K, true }, copy_64k = { SZ_64K }, copy_1m = { SZ_1M };
module_param_cb(crc32_le, &measure_ops, &crc_4k, 0400);
module_param_cb(memcpy_65536, &measure_ops, &copy_64k, 0400);
module_param_cb(memcpy_1048576, &measure_ops, &copy_1m, 0400);

MODULE_DESCRIPTION("The rates of memcpy and CRC-32, for benchmarks");
MODULE_LICENSE("Dual BSD/GPL");
