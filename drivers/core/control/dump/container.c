// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The container format of a dump, which is that of Broadcom's bnxt_en driver. */
#include <linux/devcoredump.h>
#include <linux/rtnetlink.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include "control/dump/dump.h"
#include "device/log.h"

#define SRN_COMPONENT_VERSION	2
#define SRN_COMPONENT_DRIVER	0xd

struct srn_segment_header {
	char signature[4] __nonstring;
	__le32 component;
	__le32 id;
	u8 reserved0[12];
	__le32 length;
	u8 reserved1[8];
	__le32 data_offset;
	u8 reserved2[24];
};

/* Where a card names its firmware, @product to @link_type identify a softrnic dump. */
struct srn_version_segment {
	u8 reserved0[32];
	char product[16];
	char version[16];
	char format[16];
	char link_type[16];
	u8 reserved1[16];
	__le16 chip;
	u8 reserved2[61];
	u8 valid;
};

struct srn_record_time {
	__le16 year, month, day, hour, minute, second, bias;
} __packed;

struct srn_record {
	char signature[4] __nonstring;
	u8 reserved0[5];
	u8 high_version;
	u8 reserved1[6];
	char host[32];
	struct srn_record_time start;
	u8 reserved2[2];
	char command[256];
	__le32 segments;
	__le32 kernel_major;
	__le32 kernel_minor;
	u8 reserved3[4];
	char system[32];
	struct srn_record_time end;
	u8 reserved4[2];
	__le32 chip;
	u8 reserved5[636];
} __packed;

static_assert(offsetof(struct srn_segment_header, data_offset) == 36);
static_assert(sizeof(struct srn_segment_header) == 64);
static_assert(sizeof(struct srn_version_segment) == 176);
static_assert(offsetof(struct srn_record, segments) == 320);
static_assert(offsetof(struct srn_record, chip) == 384);
static_assert(sizeof(struct srn_record) == 1024);

/* Room for the last segment, whose profile is shorter than 4 KiB, and for the final record. */
#define SRN_ABOUT_SIZE	(SZ_4K + SZ_1K)
#define SRN_TAIL_SIZE	(sizeof(struct srn_segment_header) + SRN_ABOUT_SIZE + \
			 sizeof(struct srn_record))

bool srn_dump_put(struct srn_dump *dump, const void *data, u32 size)
{
	if (size > dump->room - dump->used)
		return false;
	if (dump->data && data)
		memcpy(dump->data + dump->used, data, size);
	dump->used += size;
	return true;
}

/* Fills in the header that was reserved at @start, now that the segment's length is known. */
static void end_segment(struct srn_dump *dump, u32 start, u32 component, u32 id)
{
	struct srn_segment_header header = {
		.signature = { 's', 'E', 'g', 'M' },
		.component = cpu_to_le32(component),
		.id = cpu_to_le32(id),
		.length = cpu_to_le32(dump->used - start - sizeof(header)),
		.data_offset = cpu_to_le32(sizeof(header)),
	};

	if (dump->data)
		memcpy(dump->data + start, &header, sizeof(header));
	dump->segments++;
}

static void add_version(struct srn_dump *dump)
{
	struct srn_version_segment version = {
		.product = KBUILD_MODNAME,
		.version = SRN_VERSION,
		.format = SRN_DUMP_FORMAT,
		.chip = cpu_to_le16(dump->sdev->backend->identity.pci_device),
		.valid = 1,
	};

	strscpy(version.link_type, dump->sdev->type->link_ops.type,
		sizeof(version.link_type));
	srn_dump_put(dump, NULL, sizeof(struct srn_segment_header));
	srn_dump_put(dump, &version, sizeof(version));
	end_segment(dump, 0, SRN_COMPONENT_VERSION, 0);
}

static void add_segment(struct srn_dump *dump, const struct srn_dump_segment *segment)
{
	u32 start = dump->used, room = dump->room;

	if (!srn_dump_put(dump, NULL, sizeof(struct srn_segment_header) + segment->size)) {
		dump->omitted++;
		return;
	}
	if (segment->size) {
		dump->room = dump->used;
		dump->used -= segment->size;
	}
	segment->fill(dump, segment);
	if (segment->size)
		dump->used = dump->room;
	else
		dump->growing += dump->used - start;
	dump->room = room;
	end_segment(dump, start, SRN_COMPONENT_DRIVER, segment->id);
}

static void add_rows(struct srn_dump *dump, const struct srn_dump_segment *row,
		     enum srn_dump_flag flag)
{
	for (; row->dumps; row++) {
		if (!(row->dumps & BIT(flag)))
			continue;
		if (row->rows)
			add_rows(dump, row->rows, flag);
		else
			add_segment(dump, row);
	}
}

static void add_segments(struct srn_dump *dump, enum srn_dump_flag flag)
{
	ASSERT_RTNL();
	add_version(dump);
	add_rows(dump, dump->sdev->backend->segments, flag);
}

/*
 * This segment comes last, because it counts what the others omitted. The
 * profile follows an empty line.
 */
static void add_about(struct srn_dump *dump, enum srn_dump_flag flag)
{
	const struct srn_device *sdev = dump->sdev;
	const char *name = sdev->ibdev.name;
	u32 start = dump->used;

	dump->used += sizeof(struct srn_segment_header);
	dump->used += scnprintf(dump->data + dump->used, SRN_ABOUT_SIZE,
				"adapter=%*pE\nflag=%u\nomitted=%u\nkernel=%s\n\n%s",
				(int)strlen(name), name, flag, dump->omitted,
				init_utsname()->release, sdev->profile);
	end_segment(dump, start, SRN_COMPONENT_DRIVER, SRN_SEGMENT_ABOUT);
}

static struct srn_record_time time_now(void)
{
	struct tm now;

	time64_to_tm(ktime_get_real_seconds(), 0, &now);
	return (struct srn_record_time) {
		cpu_to_le16(now.tm_year + 1900), cpu_to_le16(now.tm_mon + 1),
		cpu_to_le16(now.tm_mday), cpu_to_le16(now.tm_hour),
		cpu_to_le16(now.tm_min), cpu_to_le16(now.tm_sec),
	};
}

/* Segments are not padded, so the record may be unaligned. */
static void add_record(struct srn_dump *dump, struct srn_record_time start)
{
	struct srn_record *record = (void *)(dump->data + dump->used);
	u32 major = 0, minor = 0;

	memcpy(record->signature, "cOrE", sizeof(record->signature));
	record->high_version = 1;
	strscpy(record->host, init_utsname()->nodename, sizeof(record->host));
	record->start = start;
	strscpy(record->command, current->comm, sizeof(current->comm));
	record->segments = cpu_to_le32(dump->segments);
	if (sscanf(init_utsname()->release, "%u.%u", &major, &minor) == 2) {
		record->kernel_major = cpu_to_le32(major);
		record->kernel_minor = cpu_to_le32(minor);
	}
	strscpy(record->system, init_utsname()->sysname, sizeof(record->system));
	record->end = time_now();
	record->chip = cpu_to_le32(dump->sdev->backend->identity.pci_device << 16);
	dump->used += sizeof(*record);
}

u32 srn_dump_estimate(struct srn_device *sdev, enum srn_dump_flag flag)
{
	struct srn_dump dump = { .sdev = sdev, .room = SZ_1G };

	add_segments(&dump, flag);
	return dump.used + dump.growing / 8 + SZ_32K + SRN_TAIL_SIZE;
}

u32 srn_dump_write(struct srn_device *sdev, enum srn_dump_flag flag,
		   void *buffer, u32 size)
{
	struct srn_record_time start = time_now();
	struct srn_dump dump = {
		.sdev = sdev,
		.data = buffer,
		.room = size - SRN_TAIL_SIZE,
	};

	add_segments(&dump, flag);
	add_about(&dump, flag);
	add_record(&dump, start);
	return dump.used;
}

void srn_dump_freeze(struct srn_device *sdev)
{
	u32 size = srn_dump_estimate(sdev, SRN_DUMP_CRASH);
	struct srn_dumps *dumps = &sdev->dumps;
	void *snapshot, *copy;

	snapshot = kvzalloc(size, GFP_KERNEL | __GFP_NOWARN);
	if (!snapshot)
		return srn_report(sdev, SRN_REASON_NO_MEMORY,
				  "no memory for a snapshot of %u bytes", size);
	size = srn_dump_write(sdev, SRN_DUMP_CRASH, snapshot, size);
	kvfree(dumps->snapshot);
	dumps->snapshot = snapshot;
	dumps->snapshot_size = size;

	/* dev_coredumpv() owns the copy, even in a kernel without devcoredump. */
	copy = __vmalloc(size, GFP_KERNEL | __GFP_NOWARN);
	if (copy)
		dev_coredumpv(sdev->ibdev.dev.parent, memcpy(copy, snapshot, size),
			      size, GFP_KERNEL);
}
