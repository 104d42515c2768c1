// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends the near adapter packets, from the far one's address, of which none may
 * take effect. Most have a good ICRC and name a live QP, so that they get far.
 */
#include "forge.h"
#include "steady.h"

#define SEGMENTS	32
#define BATCHES		64
#define MAX_PACKET	1200
/* The region lies within its pages, so that a stray byte lands in view. */
#define GUARD		1000
#define REGION		(3 * PAGE - 2 * GUARD)

enum { SERVICE_RC, SERVICE_UC, SERVICE_UD = 3 };
enum { WRITE_FIRST = 6, WRITE_ONLY = 10, READ = 12, COMPARE_SWAP = 19, FETCH_ADD, OPCODES = 24 };
enum sequence { REPLAYED, EARLY, EXPECTED };

static struct end targets[SERVICE_UD + 1], peers[SERVICE_UD + 1];
static u32 expected_psn;

/* Only a replay, which must not be carried out again, names memory rightly. */
static void put_target(u8 *to, const struct end *end, bool valid, u32 len)
{
	u64 start = (uintptr_t)end->mr->addr, address = start + 8 * random_below(100);
	u64 outside[] = { start - 1, start - GUARD, start + REGION - len + 1, start + REGION,
			  -8, random_u64() | 1UL << 63 };
	u32 key = end->mr->rkey;

	if (!valid && random_below(4))
		address = outside[random_below(ARRAY_SIZE(outside))];
	else if (!valid)
		key ^= 1U << random_below(8) | (random_below(2) ? 1U << 31 : 0);
	put(put(put(to, 8, address), 4, key), 4, len);
}

static u32 header_size(int service, int opcode)
{
	static const u8 extra[OPCODES] = {
		[3] = 4, [5] = 4, [WRITE_FIRST] = 16, [9] = 4, [WRITE_ONLY] = 16, [11] = 20,
		[READ] = 16, [13] = 4, [15] = 4, [16] = 4, [17] = 4, [18] = 12,
		[COMPARE_SWAP] = 28, [FETCH_ADD] = 28, [22] = 4, [23] = 4,
	};

	return BTH + extra[opcode] + (service == SERVICE_UD ? 8 : 0);
}

/* Consecutive packets of a message would be refused, and counted, as one. */
static u32 choose_psn(enum sequence sequence)
{
	static u32 previous;
	u32 psn;

	do {
		psn = expected_psn;
		if (sequence == REPLAYED)
			psn -= 1 + random_below(random_below(2) ? 3 : 99999);
		else if (sequence == EARLY)
			psn += 1 + random_below(99999);
	} while (psn == previous + 1 && sequence != EXPECTED);
	previous = psn;
	return psn & PSN_MASK;
}

static void build(u8 *packet, u32 size, int service, int opcode, enum sequence sequence)
{
	const struct end *end = targets[service].qp ? &targets[service] : &targets[SERVICE_RC];
	int payload = size - header_size(service, opcode) - ICRC;
	u32 len = opcode >= COMPARE_SWAP || payload < 1 ? 8 : payload;
	u8 *to = packet;

	random_fill(packet, BTH + 32);
	to = put(to, 4, (u32)(service << 5 | opcode) << 24 | 0xffff);
	to = put(to, 4, end->qp->qp_num);
	to = put(to, 4, random_below(2) << 31 | choose_psn(sequence));
	if (service == SERVICE_UD && random_below(2))
		put(to, 4, QKEY);
	else if (service != SERVICE_UD)
		put_target(to, end, service == SERVICE_RC && sequence == REPLAYED,
			   opcode == WRITE_FIRST ? 2 * len : len);
}

/* One of: the opcode, the header version, the P_Key, the QP, and QP 1 as the QP. */
static void spoil(u8 *packet)
{
	switch (random_below(16)) {
	case 0:
		packet[0] |= 0x80;
		break;
	case 1:
		packet[1] |= 1 + random_below(15);
		break;
	case 2:
		packet[3] = random_below(255);
		break;
	case 3:
		packet[5] ^= 0x80;
		break;
	case 4:
		put(packet + 5, 3, 1);
		break;
	}
}

static void send_batch(bool at_expected_psn)
{
	static const int services[] = { SERVICE_RC, SERVICE_RC, SERVICE_UC, SERVICE_UD };
	static u8 batch[SEGMENTS * MAX_PACKET + BTH + 32];
	int service = at_expected_psn ? SERVICE_RC : services[random_below(4)];
	int opcode = service == SERVICE_UD ? 4 + random_below(2) : random_below(OPCODES);
	u32 payloads[] = { 12, 12 + 4 * random_below(20), 256, 4 * random_below(250) + 12 };
	int size = header_size(service, opcode) + ICRC;

	if (opcode != READ && (opcode < 17 || opcode > FETCH_ADD))
		size += payloads[random_below(ARRAY_SIZE(payloads))];
	/* Cut short, but a SEND that still parses keeps more than a receive holds. */
	if (!at_expected_psn && !random_below(4))
		size = 1 + random_below(size);

	for (int i = 0; i < SEGMENTS; i++) {
		u8 *packet = batch + i * size;

		build(packet, size, service, opcode, at_expected_psn ? EXPECTED : random_below(2));
		spoil(packet);
		if (size >= BTH + ICRC && random_below(16))
			seal(packet, size, i);
	}
	send_forged(batch, size, SEGMENTS);
}

static void open_target(int service, enum ibv_qp_type type)
{
	struct end *end = &targets[service];

	connect_pair(end, &peers[service], CONFIG(.type = type, .size = 3 * PAGE, .timeout = 20,
						  .mtu = IBV_MTU_256));
	CHECK_OK(ibv_dereg_mr(end->mr));
	end->mr = MUST(ibv_reg_mr(end->pd, end->buf + GUARD, REGION, FULL_ACCESS));
}

/* Real requests come first, for replays to repeat. The last batch may fail the QP. */
static void run_round(struct end *target, struct end *peer)
{
	transfer(peer, IBV_WR_RDMA_WRITE, GUARD, 200);
	transfer(peer, add_or_read(), GUARD, 8);
	transfer(peer, IBV_WR_RDMA_READ, GUARD, 200);
	expected_psn = peer->cfg.psn + 3;
	if (random_below(2))
		post_recv(target, 1, GUARD + REGION - 8, 8);

	for (int i = 1; i <= BATCHES; i++)
		send_batch(i == BATCHES);
}

/* A spoiled opcode can make a valid CNP, which has a counter of its own. */
static u64 count_packets(void)
{
	return count_reasons(&near) + read_counter(&near, "received_cnp_packets");
}

static void bad_packets(void)
{
	struct end *target = &targets[SERVICE_RC];
	unsigned int count = rounds(8, 245);
	u64 before, sent = 0;

	open_target(SERVICE_RC, IBV_QPT_RC);
	if (vendor_of(&near) != MANA)
		open_target(SERVICE_UD, IBV_QPT_UD);
	if (vendor_of(&near) == MLX5 || vendor_of(&near) == MLX4)
		open_target(SERVICE_UC, IBV_QPT_UC);
	open_sender();
	settle();
	before = count_packets();

	for (unsigned int round = 0; round < count; round++) {
		step("round %u, seed %lu", round, options.seed);
		set_time_limit(60);
		run_round(target, target->peer);
		sent += BATCHES * SEGMENTS;
		reconnect_ends(target, target->peer);
		for (const struct end *end = targets; end < targets + ARRAY_SIZE(targets); end++)
			if (end->qp)
				check_memory(end);
	}
	settle();
	CHECK_EQ(count_packets() - before, sent);
	CHECK(read_counter(&near, "icrc_mismatch") < count_reasons(&near) / 8);
	transfer(target->peer, IBV_WR_RDMA_WRITE, GUARD, REGION);
	note("%lu packets, each counted under a reason", sent);
}

const struct test_case test_cases[] = {
	CASE(bad_packets),
	{}
};
