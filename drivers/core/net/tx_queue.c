// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hash.h>
#include <net/ipv6.h>

#include "compat/compat.h"
#include "net/tx_queue.h"

/* One pass of a task fits, so a link that keeps up stops nobody. */
#define SRN_TX_QUEUE_BYTES SZ_512K
/* For this long after a stop, the tasks keep taking turns. */
#define SRN_TX_QUEUE_RECOVERY (HZ / 10)

static struct proto srn_proto = {
	.name = KBUILD_MODNAME,
	.owner = THIS_MODULE,
	.obj_size = sizeof(struct srn_tx_queue),
};

static struct srn_tx_queue *to_tx_queue(struct sock *sk)
{
	return container_of(sk, struct srn_tx_queue, inet.sk);
}

static bool holds_less_than(const struct srn_tx_queue *queue, int bytes)
{
	return !READ_ONCE(queue->stopped) && sk_wmem_alloc_get(&queue->inet.sk) < bytes;
}

/* Each task that is admitted or that leaves wakes the next one. */
static void wake_first_waiter(struct srn_tx_queue *queue)
{
	struct srn_tx_waiter *first;

	lockdep_assert_held(&queue->lock);
	first = list_first_entry_or_null(&queue->waiters, struct srn_tx_waiter, link);
	if (first && holds_less_than(queue, SRN_TX_QUEUE_BYTES))
		first->wake(first->data);
}

static void srn_tx_queue_write_space(struct sock *sk)
{
	struct srn_tx_queue *queue = to_tx_queue(sk);
	unsigned long flags;

	/* Pairs with wait_in_line(): it sees the freed bytes, or this function sees the waiter. */
	smp_mb();
	if (list_empty(&queue->waiters))
		return;
	spin_lock_irqsave(&queue->lock, flags);
	wake_first_waiter(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}

static void srn_tx_queue_restart(struct timer_list *timer)
{
	struct srn_tx_queue *queue = container_of(timer, struct srn_tx_queue, restart);
	unsigned long flags;

	spin_lock_irqsave(&queue->lock, flags);
	WRITE_ONCE(queue->stopped, false);
	wake_first_waiter(queue);
	spin_unlock_irqrestore(&queue->lock, flags);
}

void srn_tx_queue_stop(struct srn_tx_queue *queue)
{
	unsigned long flags;

	spin_lock_irqsave(&queue->lock, flags);
	if (!queue->stopped)
		mod_timer(&queue->restart, jiffies);
	WRITE_ONCE(queue->stopped, true);
	WRITE_ONCE(queue->stopped_at, jiffies);
	spin_unlock_irqrestore(&queue->lock, flags);
}

static void remove_waiter(struct srn_tx_queue *queue, struct srn_tx_waiter *waiter)
{
	bool was_first = list_is_first(&waiter->link, &queue->waiters);

	list_del(&waiter->link);
	waiter->queue = NULL;
	if (was_first)
		wake_first_waiter(queue);
}

void srn_tx_queue_leave(struct srn_tx_waiter *waiter)
{
	struct srn_tx_queue *queue = waiter->queue;
	unsigned long flags;

	if (!queue)
		return;
	spin_lock_irqsave(&queue->lock, flags);
	remove_waiter(queue, waiter);
	spin_unlock_irqrestore(&queue->lock, flags);
}

/* Returns whether the task's turn has come. */
static bool wait_in_line(struct srn_tx_queue *queue, struct srn_tx_waiter *waiter)
{
	unsigned long flags;
	bool admitted;

	spin_lock_irqsave(&queue->lock, flags);
	if (!waiter->queue)
		list_add_tail(&waiter->link, &queue->waiters);
	waiter->queue = queue;
	/* Pairs with srn_tx_queue_write_space(). */
	smp_mb();
	admitted = list_is_first(&waiter->link, &queue->waiters) &&
		   holds_less_than(queue, SRN_TX_QUEUE_BYTES);
	if (admitted)
		remove_waiter(queue, waiter);
	spin_unlock_irqrestore(&queue->lock, flags);
	return admitted;
}

/*
 * A link that has drained half of the queue is not the bottleneck, and taking turns
 * would only cost each burst a trip through the workqueue. But a qdisc that releases
 * the charge early, as netem does, shows that it is full only by its drops.
 */
static bool keeps_up(const struct srn_tx_queue *queue)
{
	return holds_less_than(queue, SRN_TX_QUEUE_BYTES / 2) &&
	       jiffies - READ_ONCE(queue->stopped_at) >= SRN_TX_QUEUE_RECOVERY;
}

bool srn_tx_queue_admit(struct srn_tx_queue *queue, struct srn_tx_waiter *waiter)
{
	bool idle = keeps_up(queue);

	if (idle || waiter->queue != queue)
		srn_tx_queue_leave(waiter);
	return idle || wait_in_line(queue, waiter);
}

void srn_tx_queue_charge(struct srn_tx_queue *queue, struct sk_buff *skb)
{
	/* Segmentation passes the charge on to the segments only for a socket's destructor. */
	skb_set_owner_w(skb, &queue->inet.sk);
}

struct srn_tx_queue *srn_tx_queue_of(const struct sk_buff *skb)
{
	return skb->sk && skb->sk->sk_prot == &srn_proto ? to_tx_queue(skb->sk) : NULL;
}

static struct srn_tx_queue *alloc_tx_queue(u8 service_level)
{
	struct sock *sk = sk_alloc(&init_net, PF_INET, GFP_ATOMIC | __GFP_NOWARN, &srn_proto, true);
	struct srn_tx_queue *queue;

	if (!sk)
		return NULL;
	sock_init_data(NULL, sk);
	sk->sk_write_space = srn_tx_queue_write_space;

	queue = to_tx_queue(sk);
	queue->priority = srn_priority(service_level);
	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->waiters);
	timer_setup(&queue->restart, srn_tx_queue_restart, 0);
	queue->stopped_at = jiffies - SRN_TX_QUEUE_RECOVERY;
	queue->last_ack = jiffies;
	queue->acked_until = jiffies;
	return queue;
}

/*
 * Destinations are kept apart, so that the packets which wait for a dead
 * neighbour stop few others.
 */
struct srn_tx_queue *srn_tx_queue_get(struct srn_device *sdev, const union ib_gid *dgid,
				      u8 service_level)
{
	u32 hash = hash_32(ipv6_addr_hash((const struct in6_addr *)dgid), SRN_TX_QUEUE_HASH_BITS);
	struct srn_tx_queue **slot = &sdev->tx_queues[srn_priority(service_level)][hash];
	struct srn_tx_queue *queue = READ_ONCE(*slot);

	if (queue)
		return queue;
	queue = alloc_tx_queue(service_level);
	if (queue && cmpxchg(slot, NULL, queue))
		sock_put(&queue->inet.sk);
	return READ_ONCE(*slot);
}

void srn_tx_queues_destroy(struct srn_device *sdev)
{
	struct srn_tx_queue *queue;
	unsigned int priority, hash;

	for (priority = 0; priority < ARRAY_SIZE(sdev->tx_queues); priority++) {
		for (hash = 0; hash < ARRAY_SIZE(sdev->tx_queues[0]); hash++) {
			queue = sdev->tx_queues[priority][hash];
			if (!queue)
				continue;
			timer_delete_sync(&queue->restart);
			sock_put(&queue->inet.sk);
		}
	}
}
