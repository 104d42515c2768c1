/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Between QPs. A run for an address in the sender's namespace is handed
 * straight to its QP (the local carrier); any other goes on the wire, whose
 * receiving end hands it over in the same way.
 */
#ifndef SRN_NET_NET_H
#define SRN_NET_NET_H

#include "device/gid.h"

/* In a stream of small WRITEs, one in this many asks for an ACK. */
#define SRN_ACK_INTERVAL 16

/* Packets for one peer that are to share an skb. */
struct srn_batch {
	struct sk_buff *skb;	/* NULL if there are none */
	const struct srn_gid *from;
	u32 stride;		/* the size of each but the last */
	u16 packets;
	u16 room;		/* for this many more */
};

/* All need bottom halves off and no QP's lock held. For @open, see srn_network_send(). */
void srn_transmit(struct srn_device *sdev, u32 qpn, const struct srn_address *address,
		  struct srn_burst *burst, struct srn_batch *open);
/* Sends what the calls before have left in @open. */
void srn_transmit_rest(struct srn_device *sdev, u32 qpn, struct srn_batch *open);
/* Needs the RCU read lock. @loopback says that the sender is on this stack. */
void srn_deliver(const struct srn_gid *to, struct srn_burst *burst, bool loopback);

/* The same for a run that has been counted as received. */
void srn_hand_over(const struct srn_gid *to, struct srn_burst *burst, bool loopback);

/* fanout.c: the same for multicast. All need the RCU read lock. */
int srn_fanout_send(const struct srn_gid *from, const u8 *dmac,
		    struct srn_burst *burst, struct srn_error_info *errinfo);
/* The port, if any, that takes a group's packets from @ndev. */
const struct srn_gid *srn_fanout_port(const struct net_device *ndev,
				      const struct srn_net_header *net_header);
void srn_fanout_receive(const struct srn_gid *to, const struct srn_burst *burst);

/* Fails, naming both MTUs, if a packet of @burst is larger than @link_mtu. */
int srn_check_link_mtu(const struct srn_burst *burst, u32 link_mtu,
		       struct srn_error_info *errinfo);

/*
 * Both need the RCU read lock. Only RoCEv1 uses @dmac; IP finds its own. With
 * @open, a packet that asks for no ACK may stay there, for later ones to join.
 */
int srn_network_send(const struct srn_gid *from, const u8 *dmac, struct srn_burst *burst,
		     struct srn_batch *open, struct srn_error_info *errinfo);
int srn_network_flush(struct srn_batch *batch, const u8 *dmac, struct srn_error_info *errinfo);

int srn_network_init(void);
void srn_network_exit(void);

/*
 * inject.c. The first two return false, having done nothing, unless a rule concerns
 * the run. If one does, they carry the run themselves, packet by packet.
 */
bool srn_inject_transmit(struct srn_device *sdev, u32 qpn, const struct srn_owner *owner,
			 const struct srn_address *address, struct srn_burst *burst);
bool srn_inject_deliver(const struct srn_gid *to, const struct srn_owner *owner,
			struct srn_burst *burst, bool loopback);
void srn_delays_init(struct srn_delay_queue *queue);
void srn_delays_stop(struct srn_delay_queue *queue);

#endif
