/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Writing dumps. Everything here needs RTNL, which ethtool holds anyway. */
#ifndef SRN_CONTROL_DUMP_DUMP_H
#define SRN_CONTROL_DUMP_DUMP_H

#include <linux/sizes.h>

#include "device/device.h"

/* Room for the parts that every dump has, however little else fits. */
#define SRN_SMALLEST_DUMP SZ_8K

struct srn_dump {
	struct srn_device *sdev;
	u8 *data;		/* zeroed; NULL while a dump is only measured */
	u32 used;
	u32 room;
	u32 segments;
	u32 omitted;		/* objects and texts that did not fit */
	u32 growing;		/* bytes of @used in variable-size segments */
};

/* container.c */
/* Appends all @size bytes to the current segment, or none. A NULL @data appends zeros. */
bool srn_dump_put(struct srn_dump *dump, const void *data, u32 size);
/* Returns a size that is likely to hold a dump, even one that is taken a little later. */
u32 srn_dump_estimate(struct srn_device *sdev, enum srn_dump_flag flag);
/* Fills a zeroed buffer of at least SRN_SMALLEST_DUMP bytes, and returns the length used. */
u32 srn_dump_write(struct srn_device *sdev, enum srn_dump_flag flag,
		   void *buffer, u32 size);
/* Takes a crash dump as the device's snapshot, and hands a copy to devcoredump. */
void srn_dump_freeze(struct srn_device *sdev);

/*
 * management.c: the management netdev. ethtool talks only to netdevs, and the
 * netdev that carries a device's traffic belongs to another driver.
 */
/* All three need RTNL. The management netdev is also destroyed along with its namespace. */
int srn_management_create(struct srn_device *sdev, const char *name);
/* Recreates the management netdev in the namespace that the device's netdev is in now. */
void srn_management_replace(struct srn_device *sdev);
void srn_management_rename(struct srn_device *sdev);
void srn_management_destroy(struct srn_device *sdev);

#endif
