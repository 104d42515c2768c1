/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One QP of a real adapter, with the test on both sides of it. The test is the
 * back end that supplies the QP's queues, and the peer that sees its packets.
 */
#ifndef SRN_KUNIT_RIG_H
#define SRN_KUNIT_RIG_H

#include <kunit/test.h>
#include <linux/kfifo.h>

#include "device/counters.h"
#include "memory/key.h"
#include "transport/transport.h"

#define MTU		256
#define MEMORY_SIZE	(2 * PAGE_SIZE)
#define DEPTH		256
#define IOVA		0x10000
#define FULL_ACCESS	(IB_ACCESS_LOCAL_WRITE | SRN_REMOTE_ACCESS)
/* XORed into a key, this changes only its tag, and so names no other region. */
#define OTHER_TAG	0x55

#define PEER_QPN	0xabcdef
#define PEER_KEY	0x4321
#define PEER_IOVA	0x70000

/* The PSN of packet @n in either direction. The wrap lies between 1 and 2. */
#define PSN(n)		((SRN_PSN_MASK - 1 + (n)) & SRN_PSN_MASK)

/* A send or receive of one SGE. It has the same offset in the peer's memory. */
struct request {
	u32 id;
	u8 opcode;
	u32 offset;
	u32 length;
	bool bad_key;
};

struct packet {
	struct srn_header header;
	u32 length;
	u8 data[MTU];
};

struct rig {
	struct kunit *test;
	struct srn_device *sdev;
	struct srn_gid gid;
	struct srn_call call;
	/* The owner of a connected QP, which a doorbell has to name. */
	struct srn_context *context;
	u64 counters[SRN_COUNTER_COUNT];	/* when the case began */

	/* Whichever of these are set when the case ends are destroyed. */
	struct srn_pd *pd;
	struct srn_key *key;
	struct srn_cq *cq;
	struct srn_srq *srq;
	struct srn_qp *qp;
	struct srn_buffer buffer;

	struct srn_wq wq;
	struct srn_cq_ring cq_ring;
	struct srn_srq_ring srq_ring;
	unsigned int rings;		/* that the core has yet to destroy */
	unsigned long events;		/* BIT(IB_EVENT_*) */
	u32 lkey;

	u8 __user *memory;
	u8 model[MEMORY_SIZE];		/* what @memory must hold */
	u8 peer_memory[MEMORY_SIZE];

	/* Each has one reader and one writer at a time. */
	DECLARE_KFIFO(sends, struct request, DEPTH);
	DECLARE_KFIFO(receives, struct request, DEPTH);
	DECLARE_KFIFO(completions, struct srn_completion, DEPTH);
	DECLARE_KFIFO(packets, struct packet, 64);
	/* Serialises the writers of @packets: the requester and the responder. */
	spinlock_t packets_lock;
	struct packet packet;		/* the one that was taken last */
};

struct connection {
	enum ib_qp_type type;
	bool selective;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
};

#define RNR_TIMER	28
#define RNR_TIMER_US	163840

/* By default there is no ACK timeout, so that a slow machine sends nothing twice. */
#define CONNECTION(...) (&(struct connection) { \
	.type = IB_QPT_RC, .retry_cnt = 7, .rnr_retry = 7, __VA_ARGS__ })

/* rig.c: the back end's side */

int rig_init(struct kunit *test);
void rig_exit(struct kunit *test);
void need_feature(struct rig *rig, u32 feature, const char *name);
/* Each of these needs the objects before it, but the SRQ is optional. */
void create_pd(struct rig *rig);
void create_key(struct rig *rig);
void create_cq(struct rig *rig);
void create_srq(struct rig *rig);
void create_qp(struct rig *rig, enum ib_qp_type type);
void move_qp(struct rig *rig, enum ib_qp_state state);
void move_to_rts(struct rig *rig, const struct connection *connection);
/* Creates all but an SRQ, and connects the QP to the peer. */
struct rig *connect_qp(struct kunit *test, const struct connection *connection);

void queue_send(struct rig *rig, const struct request *request);
void ring_doorbell(struct rig *rig);
void post_send(struct rig *rig, u32 id, enum srn_opcode opcode, u32 offset, u32 length);
void post_receive(struct rig *rig, u32 id, u32 offset, u32 length);
/* Waits until the QP's worker has nothing left to do. */
void settle(struct rig *rig);
/* One round of a wait. *@rounds starts at 0, and the case fails if it grows too large. */
void keep_waiting(struct rig *rig, unsigned int *rounds, const char *what);

struct srn_completion next_completion(struct rig *rig);
struct srn_completion expect_completion(struct rig *rig, u32 id, enum ib_wc_status status);
void expect_no_completion(struct rig *rig);
void expect_state(struct rig *rig, enum ib_qp_state state);
void expect_reason(struct rig *rig, enum srn_reason reason);
/* Writes to the memory and to its model. */
void set_memory(struct rig *rig, u32 offset, const void *bytes, u32 length);
/* Notes in the model that this part of the peer's memory must have arrived. */
void model_arrival(struct rig *rig, u32 offset, u32 length);
void expect_memory(struct rig *rig);

/* peer.c: the other end of the connection */

void peer_attach(struct rig *rig);
void peer_detach(struct rig *rig);
/* Delivers one burst, whose payload is @length bytes from @offset of the peer's memory. */
void peer_send(struct rig *rig, const struct srn_header *header, u32 offset, u32 length);
void peer_acknowledge(struct rig *rig, u8 syndrome, u32 psn, u32 msn);
/* The result is good until the next packet is taken. */
const struct packet *next_packet(struct rig *rig);
const struct packet *expect_packet(struct rig *rig, enum srn_operation operation, u32 psn);
/* The packet that was taken last must hold this part of the model. */
void expect_payload(struct rig *rig, u32 offset, u32 length);
void expect_no_packet(struct rig *rig);

#endif
