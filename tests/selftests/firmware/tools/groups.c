// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Multicast groups of the IP version that the devices' addresses have. */
#include <arpa/inet.h>
#include <time.h>

#include "firmware.h"

#define MULTICAST_QPN	0xffffff
#define BLOCK		IBV_QP_CREATE_BLOCK_SELF_MCAST_LB
#define MESSAGES	5
#define LENGTH		500
#define SLOT		KIB
#define SLOTS		16
#define SOURCE		(SLOTS * SLOT)

static struct end sender;

static union ibv_gid group(u16 number)
{
	union ibv_gid ipv4 = { .raw = { [10] = 0xff, 0xff, 239, 1, number >> 8, number } };
	union ibv_gid ipv6 = { .raw = { 0xff, 0x0e, [13] = 1, number >> 8, number } };

	return uses_ipv4(&near) ? ipv4 : ipv6;
}

static int attach(struct end *end, u16 number, u16 lid)
{
	union ibv_gid gid = group(number);

	return ibv_attach_mcast(end->qp, &gid, lid);
}

static int detach(struct end *end, u16 number, u16 lid)
{
	union ibv_gid gid = group(number);

	return ibv_detach_mcast(end->qp, &gid, lid);
}

static struct ibv_qp *try_qp(struct end *end, u32 flags)
{
	struct ibv_qp_init_attr_ex attr = end_qp_attr(end);

	attr.comp_mask |= flags ? IBV_QP_INIT_ATTR_CREATE_FLAGS : 0;
	attr.create_flags = flags;
	return ibv_create_qp_ex(end->node->ctx, &attr);
}

/* With more receives than messages, so that a second copy would show. */
static void open_member(struct end *end, struct node *node, u32 flags)
{
	if (!node->attr.max_mcast_grp)
		skip("the device does not report multicast");
	rxe_defect("has no IP multicast and no loopback blocking");
	end_prepare(end, node, CONFIG(.type = IBV_QPT_UD, .size = SOURCE + SLOT, .depth = SLOTS));
	end->qp = MUST(try_qp(end, flags));
	end->peer = &sender;
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		end_move(end, state);
	for (int i = 0; i < SLOTS; i++)
		post_recv(end, i, i * SLOT, SLOT);
}

static void send_to(u16 number)
{
	struct ibv_ah_attr path = path_between(&near, &far);
	struct work work;

	path.grh.dgid = group(number);
	sender.ah = create_ah(&sender, &path);
	for (int i = 0; i < MESSAGES; i++) {
		work_init(&work, &sender, IBV_WR_SEND_WITH_IMM, i, SOURCE + i, LENGTH);
		work.wr.wr.ud.remote_qpn = MULTICAST_QPN;
		work_post(&work);
		expect_done(&sender, IBV_WR_SEND, i, LENGTH);
	}
}

/* The header of each names the group as its destination. */
static void expect_messages(struct end *end, const char *who, u16 number)
{
	const size_t address_size = uses_ipv4(&near) ? 4 : 16;
	const union ibv_gid gid = group(number);

	for (int i = 0; i < MESSAGES; i++) {
		const u8 *data = end->buf + i * SLOT + GRH_SIZE;

		step("message %d to %s", i, who);
		expect_recv(end, IBV_WR_SEND_WITH_IMM, i, LENGTH);
		CHECK(!memcmp(data, sender.buf + SOURCE + i, LENGTH));
		CHECK(!memcmp(data - address_size, gid.raw + 16 - address_size, address_size));
	}
}

static void expect_no_more(struct end *end, const char *who)
{
	step("looking for surplus messages to %s", who);
	expect_empty(end->recv_cq);
}

/* The flag concerns only what a QP sent itself, so the other members may have it too. */
static void exactly_once(int flags)
{
	struct end local, remote, outsider;

	open_member(&sender, &near, flags);
	open_member(&local, &near, flags);
	open_member(&remote, &far, flags);
	open_member(&outsider, &far, 0);
	CHECK_OK(attach(&sender, 1, 0));
	CHECK_OK(attach(&local, 1, 0));
	CHECK_OK(attach(&remote, 1, 0));
	CHECK_OK(attach(&outsider, 2, 0));
	send_to(1);
	if (!flags)
		expect_messages(&sender, "the sender", 1);
	expect_messages(&local, "the local member", 1);
	expect_messages(&remote, "the remote member", 1);
	settle();
	expect_no_more(&sender, "the sender");
	expect_no_more(&local, "the local member");
	expect_no_more(&remote, "the remote member");
	expect_no_more(&outsider, "a member of another group");
}

/* Another adapter's QP may well have the sender's number. */
static void blocking_spares_a_namesake(void)
{
	struct end remote;

	if (near.device == far.device)
		skip("needs two adapters");
	open_member(&sender, &near, BLOCK);
	open_member(&remote, &far, BLOCK);
	while (sender.qp->qp_num != remote.qp->qp_num) {
		struct end *lower = sender.qp->qp_num < remote.qp->qp_num ? &sender : &remote;

		CHECK_OK(ibv_destroy_qp(lower->qp));
		open_member(lower, lower->node, BLOCK);
	}
	CHECK_OK(attach(&remote, 1, 0));
	send_to(1);
	expect_messages(&remote, "the remote member", 1);
}

/* The RDMA core absorbs a repeat with the same LID. One with another reaches the driver. */
static void attached_twice(int second_lid)
{
	struct end member;

	open_member(&sender, &near, 0);
	open_member(&member, &far, 0);
	CHECK_OK(attach(&member, 1, 0));
	CHECK_OK(attach(&member, 1, second_lid));
	send_to(1);
	expect_messages(&member, "the member", 1);

	CHECK_OK(detach(&member, 1, 0));
	if (second_lid)
		CHECK_OK(detach(&member, 1, second_lid));
	CHECK_EQ(detach(&member, 1, 0), EINVAL);
	send_to(1);
	settle();
	expect_no_more(&member, "the former member");
	expect_no_more(&sender, "the sender");
	CHECK_OK(ibv_destroy_qp(member.qp));
}

static bool ip_has_joined(void)
{
	char *groups = command_output(&far, "ip maddr show");

	return strstr(groups, uses_ipv4(&far) ? " 239.1.0.1" : " ff0e::1:1");
}

static void ip_join_follows_the_members(void)
{
	struct end first, second;

	open_member(&first, &far, 0);
	open_member(&second, &far, 0);
	CHECK_OK(attach(&first, 1, 0));
	CHECK_OK(attach(&second, 1, 0));
	enter_namespace(&far);
	CHECK_OK(detach(&first, 1, 0));
	CHECK(ip_has_joined());
	CHECK_OK(detach(&second, 1, 0));
	CHECK(!ip_has_joined());

	CHECK_OK(attach(&first, 1, 0));
	CHECK_OK(ibv_close_device(far.ctx));
	CHECK(!ip_has_joined());
}

/* One socket may join only 20 groups, and the adapter promises more. */
static void many_groups(void)
{
	const int count = rounds(100, far.attr.max_mcast_grp);
	struct end member;

	open_member(&sender, &near, 0);
	open_member(&member, &far, 0);
	for (int i = 1; i <= count; i++)
		CHECK_OK(attach(&member, i, 0));
	if (count == far.attr.max_mcast_grp)
		CHECK_EQ(attach(&member, count + 1, 0), ENOMEM);
	send_to(count);
	expect_messages(&member, "the member", count);
}

static void full_group(void)
{
	const int count = far.attr.max_mcast_qp_attach;
	struct end *members = MUST(calloc(count + 1, sizeof(*members)));

	if (!options.full)
		skip("runs with --full");
	open_member(&sender, &near, 0);
	for (int i = 0; i <= count; i++) {
		open_member(&members[i], &far, 0);
		CHECK_EQ(attach(&members[i], 1, 0), i < count ? 0 : ENOMEM);
	}
	send_to(1);
	for (int i = 0; i < count; i++)
		expect_messages(&members[i], "one of the members", 1);
	expect_no_more(&members[count], "the QP that was refused");
}

static double thread_seconds(void)
{
	struct timespec time;

	CHECK_OK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time));
	return time.tv_sec + time.tv_nsec / 1e9;
}

/* The CPU time of posting @count datagrams to group 1 with one doorbell. */
static double time_post(int count)
{
	static struct work works[128];
	double start;

	for (int i = 0; i < count; i++) {
		work_init(&works[i], &sender, IBV_WR_SEND, i, 0, LENGTH);
		works[i].wr.wr.ud.remote_qpn = MULTICAST_QPN;
	}
	work_chain(works, count);
	start = thread_seconds();
	work_post(works);
	start = thread_seconds() - start;
	for (int i = 0; i < count; i++)
		expect_done(&sender, IBV_WR_SEND, i, LENGTH);
	return start;
}

/* One datagram to a large group uses up a doorbell's budget, and a worker sends the rest. */
static void members_count_against_the_doorbell(void)
{
	struct ibv_ah_attr path = path_between(&near, &far);
	struct end *members = MUST(calloc(128, sizeof(*members)));
	double one = 1e9, many = 1e9;

	for (int i = 0; i < 128; i++) {
		open_member(&members[i], &far, 0);
		CHECK_OK(attach(&members[i], 1, 0));
	}
	end_open(&sender, &near, CONFIG(.type = IBV_QPT_UD, .depth = 128));
	connect_ends(&sender, &sender);
	path.grh.dgid = group(1);
	sender.ah = create_ah(&sender, &path);
	/* The first rounds are slow, since their code is cold and the members have receives. */
	for (int i = 0; i < 5; i++) {
		double of_one = time_post(1), of_many = time_post(128);

		one = MIN(one, of_one);
		many = MIN(many, of_many);
	}
	note("a post of 128 took %.0f us, and of one %.0f us", many * 1e6, one * 1e6);
	CHECK(many < 8 * one);
}

static void refusals(void)
{
	struct end end;

	open_member(&end, &near, 0);
	CHECK_REFUSED(try_qp(&end, 1 << 20), EINVAL);
	CHECK_EQ(ibv_attach_mcast(end.qp, &near.gid.gid, 0), EINVAL);
	CHECK_OK(attach(&end, 1, 0));
	CHECK_EQ(ibv_destroy_qp(end.qp), EBUSY);

	end_open(&end, &near, CONFIG(.size = PAGE));
	CHECK_EQ(attach(&end, 1, 0), EINVAL);
	CHECK_REFUSED(try_qp(&end, BLOCK), EINVAL);
	end.cfg.type = IBV_QPT_UC;
	CHECK_REFUSED(try_qp(&end, BLOCK), EINVAL);
}

const struct test_case test_cases[] = {
	CASE_WITH(exactly_once, "looped_back", 0),
	CASE_WITH(exactly_once, "blocked", BLOCK),
	CASE(blocking_spares_a_namesake),
	CASE_WITH(attached_twice, "same_lid", 0),
	CASE_WITH(attached_twice, "other_lid", 0xc001),
	CASE(ip_join_follows_the_members),
	CASE(many_groups),
	CASE(full_group),
	CASE(members_count_against_the_doorbell),
	CASE(refusals),
	{}
};
