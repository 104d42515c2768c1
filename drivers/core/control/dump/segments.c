// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The data of the segments that back ends list in their tables. */
#include <linux/seq_file.h>

#include "control/dump/dump.h"
#include "control/profile.h"
#include "device/log.h"
#include "net/multicast.h"
#include "transport/transport.h"

/* This is more than the text of a full event log. */
#define SRN_MAX_TEXT SZ_256K

static void put_context(struct srn_dump *dump, const union srn_dump_context *context,
			u32 entry_size)
{
	u32 size = le16_to_cpu(context->object.size);

	if (srn_dump_put(dump, context, size))
		srn_dump_put(dump, NULL, entry_size - size);
	else
		dump->omitted++;
}

void srn_dump_failed(struct srn_dump *dump, const struct srn_dump_segment *segment)
{
	struct srn_failures *failures = &dump->sdev->failures[segment->kind];
	u32 entry_size = segment->size / SRN_FAILED_OBJECTS;
	u32 end = READ_ONCE(failures->count), nth;
	union srn_dump_context context;

	for (nth = end - SRN_FAILED_OBJECTS; nth != end; nth++) {
		if (srn_failures_get(failures, nth, &context))
			put_context(dump, &context,
				    entry_size ?: srn_context_size(segment->kind));
		else
			srn_dump_put(dump, NULL, entry_size);
	}
}
EXPORT_SYMBOL_GPL(srn_dump_failed);

/* Returns the object's reference, for the caller to drop. */
static struct srn_ref *describe_live_object(void *object, enum srn_object_kind kind,
					    union srn_dump_context *context)
{
	struct srn_qp *qp = object;

	switch (kind) {
	case SRN_OBJECT_QP:
		srn_qp_lock(qp);
		srn_qp_describe(qp, &context->qp);
		srn_qp_unlock_notify(qp);
		return qp->ref;
	case SRN_OBJECT_SRQ:
		srn_srq_describe(object, &context->srq);
		return ((struct srn_srq *)object)->ref;
	case SRN_OBJECT_CQ:
		srn_cq_describe(object, &context->cq);
		return ((struct srn_cq *)object)->ref;
	default:
		srn_key_describe(object, &context->mr);
		return ((struct srn_key *)object)->ref;
	}
}

/* Describes the first object at or after *@place, and advances *@place past it. */
static bool describe_next(struct srn_device *sdev, enum srn_object_kind kind,
			  unsigned long *place, union srn_dump_context *context)
{
	struct srn_table *tables[] = {
		[SRN_OBJECT_QP] = &sdev->qps,
		[SRN_OBJECT_SRQ] = &sdev->srqs,
		[SRN_OBJECT_CQ] = &sdev->cqs,
		[SRN_OBJECT_MR] = &sdev->keys,
	};
	void *object = srn_table_next(tables[kind], place);

	if (object)
		srn_ref_put(describe_live_object(object, kind, context));
	cond_resched();
	return object;
}

static void srn_dump_live(struct srn_dump *dump, const struct srn_dump_segment *segment)
{
	union srn_dump_context context;
	unsigned long place = 0;

	while (describe_next(dump->sdev, segment->kind, &place, &context))
		put_context(dump, &context, srn_context_size(segment->kind));
}

/* Appends the text of a debugfs file, using a seq_file that is nothing but a buffer. */
static void put_text(struct srn_dump *dump,
		     void (*show)(struct seq_file *file, struct srn_device *sdev))
{
	struct seq_file text = {
		.buf = kvmalloc(SRN_MAX_TEXT, GFP_KERNEL | __GFP_NOWARN),
		.size = SRN_MAX_TEXT,
	};

	if (text.buf)
		show(&text, dump->sdev);
	if (!text.buf || seq_has_overflowed(&text) ||
	    !srn_dump_put(dump, text.buf, text.count))
		dump->omitted++;
	kvfree(text.buf);
}

static void show_log(struct seq_file *file, struct srn_device *sdev)
{
	srn_log_show(file, sdev->log, false);
}

void srn_dump_log(struct srn_dump *dump, const struct srn_dump_segment *segment)
{
	put_text(dump, show_log);
}
EXPORT_SYMBOL_GPL(srn_dump_log);

static void show_caps(struct seq_file *file, struct srn_device *sdev)
{
	srn_profile_show(file, sdev->backend, &sdev->firmware);
}

static void srn_dump_caps(struct srn_dump *dump, const struct srn_dump_segment *segment)
{
	put_text(dump, show_caps);
}

static void put_group(const struct srn_group *group, void *data)
{
	struct srn_dump_group head = { .members = cpu_to_le32(group->member_count) };
	const struct srn_member *member;
	struct srn_dump *dump = data;

	if (dump->room - dump->used < sizeof(head) + group->member_count * sizeof(u32)) {
		dump->omitted++;
		return;
	}
	memcpy(head.gid, &group->mgid, sizeof(head.gid));
	srn_dump_put(dump, &head, sizeof(head));
	list_for_each_entry(member, &group->members, link) {
		__le32 entry = cpu_to_le32(member->entry);

		srn_dump_put(dump, &entry, sizeof(entry));
	}
}

void srn_dump_groups(struct srn_dump *dump, const struct srn_dump_segment *segment)
{
	srn_groups_visit(dump->sdev, put_group, dump);
}
EXPORT_SYMBOL_GPL(srn_dump_groups);

const struct srn_dump_segment srn_history_segments[] = {
	{ SRN_SEGMENT_FAILED_QPS, SRN_IN_ALL_DUMPS, srn_dump_failed, SRN_OBJECT_QP },
	{ SRN_SEGMENT_FAILED_CQS, SRN_IN_ALL_DUMPS, srn_dump_failed, SRN_OBJECT_CQ },
	{ SRN_SEGMENT_FAILED_MRS, SRN_IN_ALL_DUMPS, srn_dump_failed, SRN_OBJECT_MR },
	{ SRN_SEGMENT_FAILED_SRQS, SRN_IN_ALL_DUMPS, srn_dump_failed, SRN_OBJECT_SRQ },
	{ SRN_SEGMENT_LOG, SRN_IN_ALL_DUMPS, srn_dump_log },
	{}
};
EXPORT_SYMBOL_GPL(srn_history_segments);

const struct srn_dump_segment srn_present_segments[] = {
	{ SRN_SEGMENT_CAPS, SRN_IN_ALL_DUMPS, srn_dump_caps },
	{ SRN_SEGMENT_QPS, SRN_IN_ALL_DUMPS, srn_dump_live, SRN_OBJECT_QP },
	{ SRN_SEGMENT_CQS, SRN_IN_ALL_DUMPS, srn_dump_live, SRN_OBJECT_CQ },
	{ SRN_SEGMENT_SRQS, SRN_IN_ALL_DUMPS, srn_dump_live, SRN_OBJECT_SRQ },
	{ SRN_SEGMENT_MRS, SRN_IN_ALL_DUMPS, srn_dump_live, SRN_OBJECT_MR },
	{}
};
EXPORT_SYMBOL_GPL(srn_present_segments);
