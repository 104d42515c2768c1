/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Ways to make traffic go wrong on any back end. Requests go from a to b, and
 * forged packets from b's address to a.
 */
#ifndef SELFTEST_CAUSES_H
#define SELFTEST_CAUSES_H

#include "selftest.h"

enum { SEND_FIRST, SEND_LAST = 2, SEND_ONLY = 4, READ = 12, ACK = 17, RESERVED = 24, UC = 0x20 };

struct forgery {
	u8 opcode;
	u16 pkey;
	u32 qpn;
	u32 psn;
	u8 rest[16];	/* what follows the BTH */
	u32 length;	/* of that */
};

/* By default, an empty SEND that a would accept. */
#define FORGERY(...) (&(struct forgery) { \
	.opcode = SEND_ONLY, .pkey = 0xffff, .qpn = a.qp->qp_num, .psn = b.cfg.psn, __VA_ARGS__ })

extern struct end a, b;
extern struct work work;

void prepare(const struct config *cfg, enum ibv_wr_opcode op, u32 len);
void post_and_expect(enum ibv_wc_status status);
void never_poll(void);
void post_in_error_state(void);
void write_with_wrong_rkey(void);
void write_to_other_pd(void);
void write_to_read_only(void);
void write_past_region(void);
void transfer_despite(struct node *node, const char *rule, enum ibv_wr_opcode op, u32 len);
void lose_only_packet(void);
void lose_first_packet(void);
void corrupt_first_packet(void);
void lose_first_response(void);
void repeat_request(void);
void send_without_receive(void);
void write_to_reset_qp(void);
void write_to_closed_qp(void);
void receive_with_wrong_lkey(void);
void overfill_receive(void);
void atomic_at_odd_address(void);
void forge(const struct forgery *forgery);
void start_forging(void);
void nak_with_reserved_code(void);
void last_without_first(void);
void short_first_packet(void);
void ack_without_aeth(void);
void reserved_opcode(void);
void other_partition(void);
void send_to_absent_qp(void);

#endif
