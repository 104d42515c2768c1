/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Back-pressure from the network stack.
 *
 * A transmit queue stands for the packets that a device has handed to the stack
 * for one destination and service level, and that the stack still holds. While
 * the queue is full, tasks wait, and they are woken in the order of their arrival.
 */
#ifndef SRN_NET_TX_QUEUE_H
#define SRN_NET_TX_QUEUE_H

#include <net/inet_sock.h>

#include "device/device.h"

struct srn_tx_queue {
	/* Owns the skbs, as a UDP socket would. The IP stack expects an inet_sock there. */
	struct inet_sock inet;
	u8 priority;

	/*
	 * Guards the next four fields, with interrupts off, since an skb can be
	 * freed in any context. It nests inside a QP's lock.
	 */
	spinlock_t lock;
	struct list_head waiters;
	bool stopped;			/* until @restart fires */
	unsigned long stopped_at;
	struct timer_list restart;

	/* Hints for the ACK timers of the QPs that use the queue, in jiffies. */
	unsigned long last_ack;		/* when any of them last made progress */
	unsigned long acked_until;	/* what was sent before this time has arrived */
};

/* A task's place in a transmit queue. The QP's lock guards @queue. */
struct srn_tx_waiter {
	struct list_head link;
	struct srn_tx_queue *queue;	/* NULL unless the task waits */
	/* Called in any context, when the task should ask to be admitted again. */
	void (*wake)(void *data);
	void *data;
};

/* Ethernet has half as many priorities as InfiniBand has service levels. */
static inline u8 srn_priority(u8 service_level)
{
	return service_level % SRN_PRIORITIES;
}

/* Creates the queue at its first use, or returns NULL for lack of memory. Does not sleep. */
struct srn_tx_queue *srn_tx_queue_get(struct srn_device *sdev, const union ib_gid *dgid,
				      u8 service_level);
/* Needs the device's QPs to be gone. A queue outlives the call while skbs refer to it. */
void srn_tx_queues_destroy(struct srn_device *sdev);
/* Counts @skb against @queue until the stack frees the skb. */
void srn_tx_queue_charge(struct srn_tx_queue *queue, struct sk_buff *skb);
/* Returns NULL if @skb is not one of this module's. */
struct srn_tx_queue *srn_tx_queue_of(const struct sk_buff *skb);

/* Returns whether the task may send a burst. If it may not, it waits in @queue. */
bool srn_tx_queue_admit(struct srn_tx_queue *queue, struct srn_tx_waiter *waiter);
/* Gives up the task's place, if it has one. */
void srn_tx_queue_leave(struct srn_tx_waiter *waiter);
/* Admits no task until the next tick. */
void srn_tx_queue_stop(struct srn_tx_queue *queue);

#endif
