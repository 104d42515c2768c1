// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/slab.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>

#include "device/device.h"
#include "net/backlog.h"

static int read_backlog_entry(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	struct srn_backlog_entry *entry = container_of(payload, struct srn_backlog_entry, payload);

	if (sink)
		srn_sink_write_stable(sink, entry->data + entry->position, length);
	entry->position += length;
	return 0;
}

struct srn_backlog_entry *srn_backlog_copy(const struct srn_burst *burst, gfp_t gfp,
					   struct srn_error_info *errinfo)
{
	struct srn_backlog_entry *entry = kmalloc(srn_backlog_size(burst), gfp | __GFP_NOWARN);

	if (!entry)
		return ERR_PTR(srn_no_memory(errinfo));

	*entry = (struct srn_backlog_entry) { .burst = *burst, .payload.read = read_backlog_entry };
	entry->burst.payload = &entry->payload;
	entry->burst.copies = 0;
	if (srn_payload_copy(burst->payload, entry->data, burst->length)) {
		kfree(entry);
		return ERR_PTR(-ENODATA);
	}
	return entry;
}

struct srn_burst srn_backlog_burst(struct srn_backlog_entry *entry)
{
	entry->position = 0;
	return entry->burst;
}

bool srn_is_connection_request(const struct srn_backlog_entry *entry)
{
	const struct ib_mad_hdr *mad = (const void *)entry->data;

	return entry->burst.header.qpn == SRN_GSI_QPN && entry->burst.length == IB_MGMT_MAD_SIZE &&
	       mad->mgmt_class == IB_MGMT_CLASS_CM &&
	       (mad->attr_id == CM_REQ_ATTR_ID || mad->attr_id == CM_SIDR_REQ_ATTR_ID);
}
