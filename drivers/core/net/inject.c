// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Dropping, duplicating, delaying and corrupting packets, when an injection rule fires. */
#include "device/log.h"
#include "inject/rule.h"
#include "net/backlog.h"
#include "net/net.h"

#define SRN_MAX_DELAYED_BYTES SZ_32M

/* Where a packet goes next: out of an adapter, or into one of its QPs. */
struct srn_way {
	struct srn_adapter *adapter;
	struct srn_address address;	/* on the way in, only the GID's index */
	u32 qpn;
	bool incoming;
	bool local;
};

struct srn_delayed {
	struct list_head link;
	unsigned long due;
	struct srn_way way;
	struct srn_held *held;
};

/* Needs bottom halves off, and the RCU read lock. Returns the run's ->copies. */
static u32 pass_on(const struct srn_way *way, struct srn_held *held)
{
	struct srn_run run = srn_held_run(held);
	const struct srn_gid *to;

	if (!way->incoming) {
		srn_transmit(way->adapter, way->qpn, &way->address, &run, NULL);
		return run.copies;
	}
	to = srn_gid_at(way->adapter, way->address.gid_index);
	run.passed_rules = true;
	if (to)
		srn_hand_over(to, &run, way->local);
	return 0;
}

static void free_delayed(struct srn_delayed *delayed)
{
	atomic_sub(srn_held_size(&delayed->held->run),
		   &delayed->way.adapter->delayed.bytes);
	kfree(delayed->held);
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
		pass_on(&delayed->way, delayed->held);
		rcu_read_unlock();
		local_bh_enable();
		free_delayed(delayed);
		cond_resched();
	}
}

/* Takes @held over, unless it fails. */
static int delay(const struct srn_way *way, struct srn_held *held, u32 milliseconds,
		 struct srn_cause *cause)
{
	struct srn_delay_queue *queue = &way->adapter->delayed;
	struct srn_delayed *new, *before;

	if (atomic_read(&queue->bytes) >= SRN_MAX_DELAYED_BYTES)
		return srn_blame(cause, -ENOMEM, SRN_REASON_HOLD_FULL,
				 "fault rules already delay %u MiB of packets",
				 SRN_MAX_DELAYED_BYTES / SZ_1M);
	new = kmalloc(sizeof(*new), GFP_ATOMIC | __GFP_NOWARN);
	if (!new)
		return srn_no_memory(cause);
	atomic_add(srn_held_size(&held->run), &queue->bytes);
	/* The present tick is partly over. */
	new->due = jiffies + msecs_to_jiffies(milliseconds) + 1;
	new->way = *way;
	new->way.local = false;
	new->held = held;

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

static void report_loss(const struct srn_way *way, u32 psn, const struct srn_cause *cause)
{
	srn_report(way->adapter, cause->reason, "qp %#x lost psn %#x: %s", way->qpn, psn,
		   cause->text);
}

/*
 * Does to one packet what @rule says, or nothing if that is NULL. Consumes
 * @held, and returns as pass_on() does.
 */
static u32 treat(const struct srn_way *way, struct srn_held *held,
		 const struct srn_rule *rule, struct srn_cause *cause)
{
	u32 copies = 0;

	switch (rule ? rule->spec.action : SRN_ACTIONS) {
	case SRN_DO_DROP:
		break;
	case SRN_DO_DELAY:
		if (!delay(way, held, rule->spec.delay_ms, cause))
			return 0;
		report_loss(way, held->run.header.psn, cause);
		break;
	case SRN_DO_DUPLICATE:
		copies = pass_on(way, held);
		fallthrough;
	default:
		held->run.corrupt |= rule && rule->spec.action == SRN_DO_CORRUPT;
		copies += pass_on(way, held);
	}
	kfree(held);
	return copies;
}

/* A receiver may leave a payload unread, so each packet is copied first. */
static void carry_packets(const struct srn_way *way, const struct srn_subject *subject,
			  struct srn_run *run)
{
	struct srn_run packet = *run;
	const struct srn_rule *rule;
	struct srn_cause cause;
	struct srn_held *held;
	u32 i;

	packet.packets = 1;
	for (i = 0; i < run->packets; i++) {
		packet.length = srn_run_packet(run, i, &packet.header);
		held = srn_hold(&packet, GFP_ATOMIC, &cause);
		if (IS_ERR(held)) {
			if (PTR_ERR(held) != -ENODATA)
				report_loss(way, packet.header.psn, &cause);
			run->departed = i;
			return;
		}
		rule = srn_rules_ask(way->adapter, SRN_PACKET_ACTIONS, subject, &cause);
		if (rule)
			srn_report(way->adapter, SRN_REASON_INJECTED_PACKET,
				   "qp %#x %s %s psn %#x: %s", way->qpn,
				   way->incoming ? "receives" : "sends",
				   srn_header_name(&packet.header), packet.header.psn,
				   cause.text);
		run->copies += treat(way, held, rule, &cause);
	}
}

static bool apply_packet_rules(const struct srn_owner *owner, const struct srn_way *way,
			       struct srn_run *run)
{
	struct srn_subject subject = {
		owner, way->qpn, srn_packet_occasion(&run->header), way->incoming,
	};
	const struct srn_rule *rule;
	bool concerned = false;

	rcu_read_lock();
	list_for_each_entry_rcu(rule, &way->adapter->rules, link)
		concerned |= BIT(rule->spec.action) & SRN_PACKET_ACTIONS &&
			     srn_rule_concerns(rule, &subject);
	if (concerned)
		carry_packets(way, &subject, run);
	rcu_read_unlock();
	return concerned;
}

bool srn_inject_transmit(struct srn_adapter *adapter, u32 qpn, const struct srn_owner *owner,
			 const struct srn_address *address, struct srn_run *run)
{
	struct srn_way way = { adapter, *address, qpn };

	return apply_packet_rules(owner, &way, run);
}

bool srn_inject_deliver(const struct srn_gid *to, const struct srn_owner *owner,
			struct srn_run *run, bool local)
{
	struct srn_way way = {
		to->adapter, { .gid_index = to->index }, run->header.qpn, true, local,
	};

	return !run->passed_rules && apply_packet_rules(owner, &way, run);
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
