// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the counters of traffic read, and the rules that raise a counter. */
#include <endian.h>

#include "selftest.h"

#define PORT_COUNTER(name)	"../counters/" name
/* Ethernet with its FCS, IPv4, UDP, the BTH and the ICRC. */
#define FRAMING			(18 + 20 + 8 + 12 + 4)
#define RETH			16
#define AETH			4
#define MAD_SIZE		256
#define MAD_QKEY		0x80010000

static struct end a, b;

static void need_port_counters(void)
{
	need_softrnic();
	if (vendor_of(&near) != MANA)
		return;
	CHECK(!read_sysfs(&near, "ports/1/counters/port_xmit_data"));
	skip("mana's driver has no port counters");
}

/* The RDMA core repeats its last answer until the clock ticks. */
static u64 read_fresh(const char *name)
{
	settle();
	return read_counter(&near, name);
}

struct rise {
	enum vendor vendor;	/* OTHER_VENDOR for the port's counters */
	const char *name;
	u64 amount;
};

static bool applies(const struct rise *rise)
{
	return rise->vendor ? rise->vendor == vendor_of(&near) : vendor_of(&near) != MANA;
}

/* If a busy machine has sent a packet twice, the figures are of no use. */
static void expect_rises(void (*traffic)(void), const struct rise *rises, int count)
{
	u64 before[count], resent;
	struct wait wait = {};

	do {
		keep_waiting(&wait, "traffic without a resend");
		resent = read_fresh("resent_packets");
		for (int i = 0; i < count; i++)
			before[i] = applies(&rises[i]) ? read_counter(&near, rises[i].name) : 0;
		traffic();
	} while (read_fresh("resent_packets") != resent);
	for (int i = 0; i < count; i++) {
		step("%s", rises[i].name);
		if (applies(&rises[i]))
			CHECK_EQ(read_counter(&near, rises[i].name) - before[i], rises[i].amount);
	}
}

/* Four of them make a whole number of the port's words. */
static void four_writes(void)
{
	for (int i = 0; i < 4; i++)
		transfer(&a, IBV_WR_RDMA_WRITE, 0, 3000);
}

/* The one adapter sends and receives each packet: three for a WRITE, and one ACK. */
static void bytes_include_the_headers(void)
{
	const u64 packets = 4 * 4, bytes = 4 * (3000 + RETH + AETH) + packets * FRAMING;
	const struct rise rises[] = {
		{ 0, PORT_COUNTER("port_xmit_data"), bytes / 4 },
		{ 0, PORT_COUNTER("port_rcv_data"), bytes / 4 },
		{ 0, PORT_COUNTER("port_xmit_packets"), packets },
		{ 0, PORT_COUNTER("port_rcv_packets"), packets },
		{ 0, PORT_COUNTER("unicast_xmit_packets"), packets },
		{ 0, PORT_COUNTER("unicast_rcv_packets"), packets },
		{ 0, PORT_COUNTER("multicast_xmit_packets") },
		{ 0, PORT_COUNTER("multicast_rcv_packets") },
		{ BNXT, "tx_bytes", bytes }, { BNXT, "rx_bytes", bytes },
		{ BNXT, "tx_pkts", packets }, { BNXT, "rx_pkts", packets },
		{ BNXT, "tx_roce_only_bytes", bytes }, { BNXT, "rx_roce_only_bytes", bytes },
		{ BNXT, "tx_roce_only_pkts", packets }, { BNXT, "rx_roce_only_pkts", packets },
		{ BNXT, "rx_roce_good_bytes", bytes }, { BNXT, "rx_roce_good_pkts", packets },
		{ MANA, "tx_bytes", bytes }, { MANA, "rx_bytes", bytes },
		{ MANA, "tx_packets", packets }, { MANA, "rx_packets", packets },
	};

	need_softrnic();
	connect_pair(&a, &b, CONFIG());
	expect_rises(four_writes, rises, ARRAY_SIZE(rises));
}

static void different_numbers_of_requests(void)
{
	for (int i = 0; i < 4; i++)
		transfer(&a, IBV_WR_SEND, 0, 3000);
	for (int i = 0; i < 3; i++)
		transfer(&a, IBV_WR_RDMA_WRITE, 0, 3000);
	for (int i = 0; i < 2; i++)
		transfer(&a, IBV_WR_RDMA_READ, 0, 3000);
	if (has_atomics())
		transfer(&a, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);
}

static void requests_are_counted_by_kind(void)
{
	static const struct rise rises[] = {
		{ MLX5, "rx_write_requests", 3 }, { MLX5, "rx_read_requests", 2 },
		{ MLX5, "rx_atomic_requests", 1 }, { MLX5, "rx_dct_connect" },
		{ BNXT, "tx_send_req", 4 }, { BNXT, "tx_write_req", 3 }, { BNXT, "tx_read_req", 2 },
		{ BNXT, "tx_atomic_req", 1 }, { BNXT, "tx_read_resp", 2 },
		{ BNXT, "rx_read_resp", 2 }, { BNXT, "rx_send_req", 4 },
		{ BNXT, "rx_write_requests", 3 }, { BNXT, "rx_write_req", 3 },
		{ BNXT, "rx_read_requests", 2 }, { BNXT, "rx_read_req", 2 },
		{ BNXT, "rx_atomic_requests", 1 }, { BNXT, "rx_atomic_req", 1 },
		{ MANA, "rx_send_requests", 4 }, { MANA, "rx_write_requests", 3 },
		{ MANA, "rx_read_requests", 2 },
	};

	need_softrnic();
	if (vendor_of(&near) == MLX4)
		skip("mlx4's driver counts no requests");
	connect_pair(&a, &b, CONFIG());
	expect_rises(different_numbers_of_requests, rises, ARRAY_SIZE(rises));
}

static void make_objects(void)
{
	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UD));
	MUST(ibv_alloc_pd(near.ctx));
	MUST(ibv_create_srq(near.pd, &(struct ibv_srq_init_attr){ .attr = { 1, 1 } }));
}

static void objects_are_counted(void)
{
	static const struct rise rises[] = {
		{ BNXT, "active_qps", 2 }, { BNXT, "active_cqs", 4 }, { BNXT, "active_mrs", 2 },
		{ BNXT, "active_ahs", 2 }, { BNXT, "active_pds", 1 }, { BNXT, "active_srqs", 1 },
	};

	need_back_end("bnxt");
	expect_rises(make_objects, rises, ARRAY_SIZE(rises));
}

/* Returns the reply of the port's performance management agent to a Get. */
static const u8 *ask_agent(u16 attribute)
{
	u8 request[MAD_SIZE] = { 1, 4, 1, 1, [16] = attribute >> 8, attribute };
	struct work work;

	set_bytes(&a, PAGE, request, sizeof(request));
	post_recv(&a, 1, 0, GRH_SIZE + MAD_SIZE);
	work_init(&work, &a, IBV_WR_SEND, 1, PAGE, MAD_SIZE);
	work.wr.wr.ud.remote_qpn = 1;
	work.wr.wr.ud.remote_qkey = MAD_QKEY;
	work_post(&work);
	expect_done(&a, IBV_WR_SEND, 1, MAD_SIZE);
	CHECK_EQ(next_wc(a.recv_cq).status, IBV_WC_SUCCESS);
	CHECK_EQ(a.buf[GRH_SIZE + 3], 0x81);
	return a.buf + GRH_SIZE;
}

/* These are the MADs that perfquery sends. */
static void agent_answers_a_peer(void)
{
	struct ibv_qp_attr attr = { .qkey = MAD_QKEY };
	const u8 *reply;
	u64 before, sent;

	need_port_counters();
	connect_pair(&a, &b, CONFIG(.type = IBV_QPT_UD));
	CHECK_OK(ibv_modify_qp(a.qp, &attr, IBV_QP_QKEY));
	before = read_fresh(PORT_COUNTER("port_xmit_packets"));
	reply = ask_agent(0x1d);
	CHECK_EQ(reply[4] << 8 | reply[5], 0);
	memcpy(&sent, reply + 64 + 24, sizeof(sent));
	CHECK_EQ(be64toh(sent), before + 1);

	step("an attribute that the agent lacks");
	reply = ask_agent(0x15);
	CHECK_EQ(reply[4] << 8 | reply[5], 0xc);
}

static void narrow_counters_stop_at_their_maximum(void)
{
	need_port_counters();
	add_rule(&near, "action=count; counter=local_link_integrity_errors; amount=16");
	CHECK_EQ(read_fresh(PORT_COUNTER("local_link_integrity_errors")), 15);
	CHECK_EQ(read_fresh(PORT_COUNTER("excessive_buffer_overrun_errors")), 0);
	add_rule(&near, "action=count; counter=Link-Error-Recovery; amount=256");
	CHECK_EQ(read_fresh(PORT_COUNTER("link_error_recovery")), 255);
	add_rule(&near, "action=count; counter=vl15_dropped; amount=64K");
	CHECK_EQ(read_fresh(PORT_COUNTER("VL15_dropped")), 65535);
}

static const char *some_error_counter(void)
{
	static const char * const names[] = {
		[MLX5] = "out_of_buffer", "rq_num_rnr", "rx_roce_errors", "general_hw_error",
	};

	need_softrnic();
	return names[vendor_of(&near)];
}

static void rule_counts_requests(void)
{
	const char *name = some_error_counter();
	u64 before = read_fresh(name);

	connect_pair(&a, &b, CONFIG());
	add_rule(&near, "action=count; counter=%s; amount=5; op=write; every=2", name);
	four_writes();
	CHECK_EQ(read_fresh(name) - before, 10);
}

static void rule_counts_in_periods(void)
{
	const char *name = some_error_counter();
	u64 before = read_fresh(name);
	double start = now();

	add_rule(&near, "action=count; counter=%s; period=40ms; times=4", name);
	expect_counter_above(&near, name, before + 3);
	CHECK(now() - start >= 0.11);
	for (int i = 0; i < 4; i++)
		CHECK_EQ(read_fresh(name) - before, 4);
}

static void rule_flaps_the_link(void)
{
	add_rule(&near, "action=port_down; duration=30ms; period=60ms; times=3");
	for (int i = 0; i < 3; i++) {
		expect_async(&near, IBV_EVENT_PORT_ERR, NULL);
		expect_async(&near, IBV_EVENT_PORT_ACTIVE, NULL);
	}
	for (int i = 0; i < 4; i++)
		expect_no_async(&near);
}

const struct test_case test_cases[] = {
	CASE(bytes_include_the_headers),
	CASE(requests_are_counted_by_kind),
	CASE(objects_are_counted),
	CASE(agent_answers_a_peer),
	CASE(narrow_counters_stop_at_their_maximum),
	CASE(rule_counts_requests),
	CASE(rule_counts_in_periods),
	CASE(rule_flaps_the_link),
	{}
};
