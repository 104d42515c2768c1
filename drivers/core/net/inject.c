// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Dropping, duplicating, delaying and altering packets, when an injection rule fires. */
#include <rdma/ib_cm.h>
#include <rdma/ibta_vol1_c12.h>

#include "device/log.h"
#include "inject/rule.h"
#include "net/backlog.h"
#include "net/net.h"

#define SRN_MAX_DELAYED_BYTES SZ_32M

/* Where a packet goes next: out of a device, or into one of the device's QPs. */
struct srn_next_hop {
	struct srn_device *sdev;
	struct srn_address address;	/* if incoming, only the GID index is set */
	u32 qpn;
	bool incoming;
	bool loopback;
};

struct srn_delayed {
	struct list_head link;
	unsigned long due;
	struct srn_next_hop hop;
	struct srn_backlog_entry *entry;
};

/*
 * Needs bottom halves off, and the RCU read lock. Returns how many copies were
 * delivered to members of a multicast group.
 */
static u32 forward_packet(const struct srn_next_hop *hop, struct srn_backlog_entry *entry)
{
	struct srn_burst burst = srn_backlog_burst(entry);
	const struct srn_gid *to;

	if (!hop->incoming) {
		srn_transmit(hop->sdev, hop->qpn, &hop->address, &burst, NULL);
		return burst.copies;
	}
	to = srn_gid_at(hop->sdev, hop->address.gid_index);
	burst.passed_rules = true;
	if (to)
		srn_hand_over(to, &burst, hop->loopback);
	return 0;
}

static void free_delayed(struct srn_delayed *delayed)
{
	atomic_sub(srn_backlog_size(&delayed->entry->burst),
		   &delayed->hop.sdev->delayed.bytes);
	kfree(delayed->entry);
	kfree(delayed);
}

static struct srn_delayed *take_due(struct srn_delay_queue *queue)
{
	struct srn_delayed *first;
	long wait;

	spin_lock_bh(&queue->lock);
	first = list_first_entry_or_null(&queue->packets, struct srn_delayed, link);
	wait = first ? first->due - jiffies : 0;
	if (wait > 0) {
		mod_delayed_work(system_long_wq, &queue->release, wait);
		first = NULL;
	} else if (first) {
		list_del(&first->link);
	}
	spin_unlock_bh(&queue->lock);
	return first;
}

static void release_due(struct work_struct *work)
{
	struct srn_delay_queue *queue = container_of(work, struct srn_delay_queue, release.work);
	struct srn_delayed *delayed;

	while ((delayed = take_due(queue))) {
		local_bh_disable();
		rcu_read_lock();
		forward_packet(&delayed->hop, delayed->entry);
		rcu_read_unlock();
		local_bh_enable();
		free_delayed(delayed);
		cond_resched();
	}
}

/* On success, the delay queue owns @entry. */
static int delay_packet(const struct srn_next_hop *hop, struct srn_backlog_entry *entry,
			u32 milliseconds, struct srn_error_info *errinfo)
{
	struct srn_delay_queue *queue = &hop->sdev->delayed;
	struct srn_delayed *new, *before;

	if (atomic_read(&queue->bytes) >= SRN_MAX_DELAYED_BYTES)
		return srn_set_error(errinfo, -ENOMEM, SRN_REASON_HOLD_FULL,
				     "fault rules already delay %u MiB of packets",
				     SRN_MAX_DELAYED_BYTES / SZ_1M);
	new = kmalloc(sizeof(*new), GFP_ATOMIC | __GFP_NOWARN);
	if (!new)
		return srn_no_memory(errinfo);
	atomic_add(srn_backlog_size(&entry->burst), &queue->bytes);
	/* The extra jiffy makes up for the part of the current tick that has passed. */
	new->due = jiffies + msecs_to_jiffies(milliseconds) + 1;
	new->hop = *hop;
	new->hop.loopback = false;
	new->entry = entry;

	spin_lock(&queue->lock);
	list_for_each_entry_reverse(before, &queue->packets, link)
		if (!time_after(before->due, new->due))
			break;
	list_add(&new->link, &before->link);
	if (list_is_first(&new->link, &queue->packets))
		mod_delayed_work(system_long_wq, &queue->release, 0);
	spin_unlock(&queue->lock);
	return 0;
}

static void report_loss(const struct srn_next_hop *hop, u32 psn,
			const struct srn_error_info *errinfo)
{
	srn_report(hop->sdev, errinfo->reason, "qp %#x lost psn %#x: %s", hop->qpn, psn,
		   errinfo->text);
}

/*
 * No application listens for the last of the locally assigned service IDs, so any
 * CM that receives the request rejects it. A REQ and a SIDR_REQ have the service
 * ID in the same place.
 */
static void provoke_rejection(struct srn_backlog_entry *entry)
{
	IBA_SET(CM_REQ_SERVICE_ID, (struct cm_req_msg *)entry->data,
		be64_to_cpu(IB_CM_ASSIGN_SERVICE_ID) | U32_MAX);
}

/*
 * Applies the action of @rule to one packet, or forwards the packet unchanged
 * if @rule is NULL. Consumes @entry, and returns the number of multicast
 * copies.
 */
static u32 apply_action(const struct srn_next_hop *hop, struct srn_backlog_entry *entry,
			const struct srn_rule *rule, struct srn_error_info *errinfo)
{
	u32 copies = 0;

	switch (rule ? rule->spec.action : SRN_ACTIONS) {
	case SRN_DO_DROP:
		break;
	case SRN_DO_DELAY:
		if (!delay_packet(hop, entry, rule->spec.delay_ms, errinfo))
			return 0;
		report_loss(hop, entry->burst.header.psn, errinfo);
		break;
	case SRN_DO_REJECT:
		provoke_rejection(entry);
		copies = forward_packet(hop, entry);
		break;
	case SRN_DO_DUPLICATE:
		copies = forward_packet(hop, entry);
		fallthrough;
	default:
		entry->burst.corrupt |= rule && rule->spec.action == SRN_DO_CORRUPT;
		copies += forward_packet(hop, entry);
	}
	kfree(entry);
	return copies;
}

/*
 * Each packet is copied first. A receiver may leave a payload unread, and the
 * next packet would then be read from the wrong position.
 */
static void apply_per_packet(const struct srn_next_hop *hop, struct srn_match_key *match_key,
			     struct srn_burst *burst)
{
	struct srn_burst packet = *burst;
	const struct srn_rule *rule;
	struct srn_error_info errinfo;
	struct srn_backlog_entry *entry;
	u32 i;

	packet.packets = 1;
	for (i = 0; i < burst->packets; i++) {
		packet.length = srn_burst_packet(burst, i, &packet.header);
		entry = srn_backlog_copy(&packet, GFP_ATOMIC, &errinfo);
		if (IS_ERR(entry)) {
			if (PTR_ERR(entry) != -ENODATA)
				report_loss(hop, packet.header.psn, &errinfo);
			burst->departed = i;
			return;
		}
		match_key->connects = srn_is_connection_request(entry);
		rule = srn_rules_ask(hop->sdev, SRN_PACKET_ACTIONS, match_key, &errinfo);
		if (rule)
			srn_report(hop->sdev, SRN_REASON_INJECTED_PACKET,
				   "qp %#x %s %s psn %#x: %s", hop->qpn,
				   hop->incoming ? "receives" : "sends",
				   srn_header_name(&packet.header), packet.header.psn,
				   errinfo.text);
		burst->copies += apply_action(hop, entry, rule, &errinfo);
	}
}

static bool apply_packet_rules(const struct srn_owner *owner, const struct srn_next_hop *hop,
			       struct srn_burst *burst)
{
	struct srn_match_key match_key = {
		owner, hop->qpn, srn_packet_trigger(&burst->header), hop->incoming,
		.peer = hop->incoming ? &burst->net_header.source : &hop->address.dgid,
		/* Whether this is so shows only in the copy of the payload. */
		.connects = hop->qpn == SRN_GSI_QPN,
	};
	const struct srn_rule *rule;
	bool concerned = false;

	rcu_read_lock();
	list_for_each_entry_rcu(rule, &hop->sdev->rules, link)
		concerned |= BIT(rule->spec.action) & SRN_PACKET_ACTIONS &&
			     srn_rule_concerns(rule, &match_key);
	if (concerned)
		apply_per_packet(hop, &match_key, burst);
	rcu_read_unlock();
	return concerned;
}

bool srn_inject_transmit(struct srn_device *sdev, u32 qpn, const struct srn_owner *owner,
			 const struct srn_address *address, struct srn_burst *burst)
{
	struct srn_next_hop hop = { sdev, *address, qpn };

	return apply_packet_rules(owner, &hop, burst);
}

bool srn_inject_deliver(const struct srn_gid *to, const struct srn_owner *owner,
			struct srn_burst *burst, bool loopback)
{
	struct srn_next_hop hop = {
		to->sdev, { .gid_index = to->index }, burst->header.qpn, true, loopback,
	};

	return !burst->passed_rules && apply_packet_rules(owner, &hop, burst);
}

void srn_delays_init(struct srn_delay_queue *queue)
{
	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->packets);
	INIT_DELAYED_WORK(&queue->release, release_due);
}

void srn_delays_stop(struct srn_delay_queue *queue)
{
	struct srn_delayed *delayed, *later;

	cancel_delayed_work_sync(&queue->release);
	list_for_each_entry_safe(delayed, later, &queue->packets, link)
		free_delayed(delayed);
}
