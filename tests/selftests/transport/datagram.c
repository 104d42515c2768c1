// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* UD: sizes, the network header, Q_Keys and what is dropped. */
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "selftest.h"

#define UD(...)		CONFIG(.type = IBV_QPT_UD, .size = 4 * PAGE, __VA_ARGS__)
#define UDP_HEADER	8
#define UD_OVERHEAD	24	/* BTH, DETH and ICRC */
#define NEXT_HEADER_BTH	0x1b
#define TRAFFIC_CLASS	0x68

static void edge_sizes(int wr_api)
{
	const u32 mtu = 128 << link_mtu();
	const u32 sizes[] = { 0, 1, 2, 3, 4, 5, 255, 256, 257, mtu - 1, mtu };
	struct end a, b;

	connect_pair(&a, &b, UD(.wr_api = wr_api));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		step("%u bytes", sizes[i]);
		transfer(&a, IBV_WR_SEND, i, sizes[i]);
		transfer(&b, IBV_WR_SEND_WITH_IMM, PAGE - 20, sizes[i]);
	}
}

static void inline_data_round_the_ring(void)
{
	u32 most = inline_up_to(188);
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, UD(.inline_size = most, .depth = 2));
	for (u32 len = 1; len <= most; len += 3) {
		work_init(&work, &a, IBV_WR_SEND, len, len, len);
		work.wr.send_flags |= IBV_SEND_INLINE;
		work_run(&work);
	}
}

static void header_has_its_own_sge(void)
{
	struct ibv_sge sges[2];
	struct end a, b;

	connect_pair(&a, &b, UD(.sges = sges_up_to(2)));
	sges[0] = sge_at(&b, PAGE, GRH_SIZE);
	sges[1] = sge_at(&b, 0, 100);
	post_recv_list(&b, 1, sges, 2);
	post(&a, IBV_WR_SEND, 1, 0, 100);
	expect_recv(&b, IBV_WR_SEND, 1, 100);
	memcpy(b.model, a.model, 100);
	accept_bytes(&b, PAGE, GRH_SIZE);
	check_memory(&b);
}

static void check_ipv4_header(const struct iphdr *ip, u32 len)
{
	const u16 *words = (const u16 *)ip;
	u32 sum = 0;

	CHECK_EQ(ip->version, 4);
	CHECK_EQ(ip->ihl, 5);
	CHECK_EQ(ip->protocol, IPPROTO_UDP);
	CHECK_EQ(ip->tos, TRAFFIC_CLASS);
	CHECK_EQ(ip->ttl, HOP_LIMIT);
	CHECK(!memcmp(&ip->saddr, near.gid.gid.raw + 12, 4));
	CHECK(!memcmp(&ip->daddr, far.gid.gid.raw + 12, 4));
	CHECK_EQ(be16toh(ip->tot_len), sizeof(*ip) + UDP_HEADER + UD_OVERHEAD + len);
	if (near.device == far.device)
		rxe_defect("leaves the checksum out of the IPv4 header on loopback");
	for (int i = 0; i < sizeof(*ip) / sizeof(*words); i++)
		sum += words[i];
	CHECK_EQ(sum % 0xffff, 0);
}

static void check_grh(const struct ibv_grh *grh, u32 len)
{
	CHECK_EQ(be32toh(grh->version_tclass_flow) >> 20, 6 << 8 | TRAFFIC_CLASS);
	CHECK_EQ(grh->next_hdr, options.roce_v1 ? NEXT_HEADER_BTH : IPPROTO_UDP);
	CHECK_EQ(grh->hop_limit, HOP_LIMIT);
	CHECK(!memcmp(&grh->sgid, &near.gid.gid, sizeof(grh->sgid)));
	CHECK(!memcmp(&grh->dgid, &far.gid.gid, sizeof(grh->dgid)));
	CHECK_EQ(be16toh(grh->paylen), (options.roce_v1 ? 0 : UDP_HEADER) + UD_OVERHEAD + len);
}

static void network_header(void)
{
	struct ibv_ah_attr path = path_between(&near, &far);
	struct end a, b;

	need_ethernet();
	connect_pair(&a, &b, UD());
	path.grh.traffic_class = TRAFFIC_CLASS;
	a.ah = create_ah(&a, &path);
	transfer(&a, IBV_WR_SEND, 0, 100);
	if (uses_ipv4(&near) && !options.roce_v1)
		check_ipv4_header((struct iphdr *)(b.buf + 20), 100);
	else
		check_grh((struct ibv_grh *)b.buf, 100);
}

/* 0x60 is what an IPv6 header starts with: the likeliest dirt to mislead. */
static void reply_from_a_dirty_buffer(void)
{
	static const u8 dirt[] = { 0x00, 0x45, 0x60, 0xff };
	struct ibv_wc wc;
	struct end a, b;

	connect_pair(&a, &b, UD());
	for (int i = 0; i < ARRAY_SIZE(dirt); i++) {
		step("buffer filled with %#x", dirt[i]);
		memset(b.buf, dirt[i], GRH_SIZE);
		publish(&b, 0, GRH_SIZE);
		post_recv(&b, i, 0, PAGE);
		post_applied(&a, IBV_WR_SEND, i, 0, 64);
		expect_done(&a, IBV_WR_SEND, i, 64);
		wc = expect_recv(&b, IBV_WR_SEND, i, 64);
		accept_bytes(&b, 0, GRH_SIZE);
		check_memory(&b);
		enter_namespace(&far);
		b.ah = MUST(ibv_create_ah_from_wc(b.pd, &wc, (struct ibv_grh *)b.buf, PORT));
		transfer(&b, IBV_WR_SEND, PAGE, 64);
	}
}

/* UCX takes the length of the GID from this field. */
static void sl_names_the_header_type(void)
{
	struct end a, b;

	need_mlx5();
	if (!is_softrnic(&far) || vendor_of(&far) != MLX5)
		skip("the peer is not a softrnic_mlx5 adapter");
	connect_pair(&a, &b, UD());
	post_recv(&b, 1, 0, PAGE);
	post(&a, IBV_WR_SEND, 1, 0, 8);
	CHECK_EQ(expect_recv(&b, IBV_WR_SEND, 1, 8).sl,
		 options.roce_v1 ? 0 : uses_ipv4(&near) ? 2 : 1);
}

/* The datagram is sent without complaint, and the next one gets the receive. */
static void expect_dropped(struct work *work)
{
	struct end *a = work->end, *b = a->peer;

	post_recv(b, 2, 0, PAGE);
	work_post(work);
	expect_done(a, IBV_WR_SEND, 1, 0);
	post(a, IBV_WR_SEND, 2, 0, 22);
	expect_recv(b, IBV_WR_SEND, 2, 22);
}

static void wrong_qkey_is_dropped(void)
{
	struct ibv_port_attr port;
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, UD());
	work_init(&work, &a, IBV_WR_SEND, 1, 0, 11);
	work.wr.wr.ud.remote_qkey = QKEY + 1;
	expect_dropped(&work);
	CHECK_OK(ibv_query_port(far.ctx, PORT, &port));
	CHECK_EQ(port.qkey_viol_cntr, far.port.qkey_viol_cntr + 1);
}

static void unknown_qp_is_dropped(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, UD());
	work_init(&work, &a, IBV_WR_SEND, 1, 0, 11);
	work.wr.wr.ud.remote_qpn = 0xfffff0;
	expect_dropped(&work);
}

static void top_bit_selects_the_qps_own_qkey(void)
{
	struct work work;
	struct end a, b;

	connect_pair(&a, &b, UD());
	rxe_defect("sends a Q_Key with the top bit set as it is");
	work_init(&work, &a, IBV_WR_SEND, 1, 0, 11);
	work.wr.wr.ud.remote_qkey = 0x80000000;
	work_run(&work);
}

static void dropped_without_a_receive(void)
{
	struct end a, b;

	connect_pair(&a, &b, UD());
	post(&a, IBV_WR_SEND, 1, 0, 11);
	expect_done(&a, IBV_WR_SEND, 1, 11);
	settle();
	transfer(&a, IBV_WR_SEND, 0, 22);
}

/* Only the send queue stops, and it can be started again. */
static void larger_than_the_mtu(void)
{
	struct end a, b;

	connect_pair(&a, &b, UD());
	rxe_defect("completes an oversized datagram successfully");
	post(&a, IBV_WR_SEND, 1, 0, (128 << near.port.active_mtu) + 1);
	post(&a, IBV_WR_SEND, 2, 0, 8);
	expect_send_error(&a, 1, IBV_WC_LOC_LEN_ERR);
	expect_send_error(&a, 2, IBV_WC_WR_FLUSH_ERR);
	/* libbnxt_re goes on flushing a queue that has failed, so there is no way back. */
	if (vendor_of(&near) == BNXT)
		return expect_state(&a, IBV_QPS_ERR);
	expect_state(&a, IBV_QPS_SQE);
	transfer(&b, IBV_WR_SEND, 0, 33);
	CHECK_OK(ibv_modify_qp(a.qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS },
			       IBV_QP_STATE));
	transfer(&a, IBV_WR_SEND, 0, 44);
}

/* Whether a request is flushed or sent depends on the race, but each must complete. */
static void resume_during_the_flush(void)
{
	static struct work works[2048];
	struct end a, b;

	if (vendor_of(&near) == BNXT)
		skip("a failed datagram moves this card's QP to ERR");
	rxe_defect(LOSES_LOCAL_ERRORS);
	connect_pair(&a, &b, UD(.depth = ARRAY_SIZE(works)));
	for (int id = 0; id < ARRAY_SIZE(works); id++)
		work_init(&works[id], &a, IBV_WR_SEND, id, 0, 8);
	works[0].sge[0].lkey ^= OTHER_TAG;
	work_chain(works, ARRAY_SIZE(works));
	for (int round = 0; round < rounds(12, 100); round++) {
		step("round %d", round);
		work_post(works);
		expect_send_error(&a, 0, IBV_WC_LOC_PROT_ERR);
		CHECK_OK(ibv_modify_qp(a.qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS },
				       IBV_QP_STATE));
		for (int id = 1; id < ARRAY_SIZE(works); id++)
			CHECK_EQ(next_wc(a.send_cq).wr_id, id);
	}
}

static void larger_than_the_receive(void)
{
	struct end a, b;

	connect_pair(&a, &b, UD());
	post_recv(&b, 1, 0, GRH_SIZE + 99);
	post(&a, IBV_WR_SEND, 1, 0, 100);
	expect_done(&a, IBV_WR_SEND, 1, 100);
	rxe_defect("drops a datagram that exceeds the receive buffer, with no completion");
	expect_recv_error(&b, 1, IBV_WC_LOC_LEN_ERR);
	accept_bytes(&b, 0, GRH_SIZE + 99);
	check_memory(&b);
}

const struct test_case test_cases[] = {
	CASE_WITH(edge_sizes, "classic", false),
	CASE_WITH(edge_sizes, "wr_api", true),
	CASE(inline_data_round_the_ring),
	CASE(header_has_its_own_sge),
	CASE(resume_during_the_flush),
	CASE(network_header),
	CASE(reply_from_a_dirty_buffer),
	CASE(sl_names_the_header_type),
	CASE(wrong_qkey_is_dropped),
	CASE(unknown_qp_is_dropped),
	CASE(top_bit_selects_the_qps_own_qkey),
	CASE(dropped_without_a_receive),
	CASE(larger_than_the_mtu),
	CASE(larger_than_the_receive),
	{}
};
