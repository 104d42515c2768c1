// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/burst.h"
#include "unit.h"

static u32 skipped;

static int skip_bytes(struct srn_payload *payload, struct srn_sink *sink, u32 length)
{
	CHECK(!sink);
	skipped += length;
	return 0;
}

static struct srn_payload source = { .read = skip_bytes };

static struct srn_burst make_burst(u8 flags, u32 packets, u32 mtu, u32 length)
{
	return (struct srn_burst) {
		.header = { .operation = SRN_WRITE, .flags = flags, .psn = 0xfffffe },
		.packets = packets, .mtu = mtu, .length = length, .payload = &source,
	};
}

static struct srn_burst random_run(void)
{
	u32 mtu = 256 << random_below(5);
	u32 packets = 2 + random_below(srn_burst_max_packets(mtu) - 1);
	struct srn_burst burst = make_burst(random_below(4), packets, mtu, packets * mtu);

	burst.header.operation = SRN_SEND;
	burst.header.psn = srn_psn_add(0, 32 - random_below(128));
	burst.header.ack_request = random_below(2);
	if (burst.header.flags & SRN_LAST) {
		burst.length -= random_below(mtu);
		burst.header.flags |= SRN_IMMEDIATE * random_below(3);
		burst.header.solicited = random_below(2);
		burst.header.immediate = random_u64();
		burst.header.invalidate_key = random_u64();
	}
	return burst;
}

static void check_same(const struct srn_header *got, const struct srn_header *want)
{
	CHECK_EQ(got->psn, want->psn);
	CHECK_EQ(got->flags, want->flags);
	CHECK_EQ(got->solicited, want->solicited);
	CHECK_EQ(got->ack_request, want->ack_request);
	CHECK_EQ(got->immediate, want->immediate);
	CHECK_EQ(got->invalidate_key, want->invalidate_key);
}

TEST(only_the_last_packet_has_the_closing_flags)
{
	static const struct srn_header want[] = {
		{ .psn = 0xfffffe, .flags = SRN_FIRST },
		{ .psn = 0xffffff },
		{ .flags = SRN_LAST | SRN_IMMEDIATE, .solicited = true, .ack_request = true },
	};
	struct srn_burst burst = make_burst(SRN_ONLY | SRN_IMMEDIATE, 3, 1024, 2049);
	struct srn_header got;

	burst.header.solicited = true;
	burst.header.ack_request = true;
	for (int i = 0; i < 3; i++) {
		CHECK_EQ(srn_burst_packet(&burst, i, &got), i < 2 ? 1024 : 1);
		check_same(&got, &want[i]);
	}
	CHECK_EQ(srn_burst_end(&burst), 1);
}

TEST(limits)
{
	CHECK_EQ(srn_burst_max_packets(256), 64);
	CHECK_EQ(srn_burst_max_packets(1024), 64);
	CHECK_EQ(srn_burst_max_packets(4096), 16);
}

TEST(packets_join_up_to_the_run_that_they_were_cut_from)
{
	for (int i = 0; i < ROUNDS / 10; i++) {
		struct srn_burst burst = random_run(), joined = make_burst(0, 1, burst.mtu, 0);
		struct srn_header header;

		joined.length = srn_burst_packet(&burst, 0, &joined.header);
		for (u32 n = 1; n < burst.packets; n++) {
			u32 payload = srn_burst_packet(&burst, n, &header);

			/* The wire has these in the last packet alone. */
			joined.header.immediate = 0;
			joined.header.invalidate_key = 0;
			CHECK(srn_burst_extend(&joined, &header, payload));
		}
		check_same(&joined.header, &burst.header);
		CHECK_EQ(joined.packets, burst.packets);
		CHECK_EQ(joined.length, burst.length);
		CHECK(srn_burst_fits_mtu(&joined, burst.mtu));
	}
}

TEST(an_ack_request_inside_a_run_is_kept)
{
	struct srn_burst burst = make_burst(SRN_FIRST, 2, 256, 512);
	struct srn_header next = { .operation = SRN_WRITE };

	burst.header.ack_request = true;
	CHECK(srn_burst_extend(&burst, &next, 256));
	CHECK(burst.header.ack_request);
}

TEST(strangers_do_not_join)
{
	static const struct srn_header next = { .operation = SRN_WRITE }, strangers[] = {
		{ .operation = SRN_SEND },
		{ .operation = SRN_WRITE, .service = SRN_SERVICE_UC },
		{ .operation = SRN_WRITE, .flags = SRN_FIRST },
		{ .operation = SRN_WRITE, .qpn = 1 },
		{ .operation = SRN_WRITE, .pkey = 1 },
		{ .operation = SRN_WRITE, .srqn = 1 },
		{ .operation = SRN_WRITE, .psn = 1 },
		{ .operation = SRN_WRITE, .psn = 0xffffff },
	};
	struct srn_burst open = make_burst(SRN_FIRST, 2, 256, 512);
	struct srn_burst ended = make_burst(SRN_ONLY, 2, 256, 512);
	struct srn_burst cut_short = make_burst(SRN_FIRST, 2, 256, 508);

	for (int i = 0; i < ARRAY_SIZE(strangers); i++) {
		step("stranger %d", i);
		CHECK(!srn_burst_extend(&open, &strangers[i], 256));
	}
	CHECK(!srn_burst_extend(&ended, &next, 256));
	CHECK(!srn_burst_extend(&cut_short, &next, 256));
	CHECK(!srn_burst_extend(&open, &next, 0));
	CHECK(!srn_burst_extend(&open, &next, 257));
	CHECK(srn_burst_extend(&open, &next, 256));
}

TEST(trimming_leaves_the_other_packets_as_they_were)
{
	for (int i = 0; i < ROUNDS / 10; i++) {
		struct srn_burst burst = random_run(), rest = burst;
		u32 dropped = 1 + random_below(burst.packets - 1);
		struct srn_header got, want;

		skipped = 0;
		CHECK_EQ(srn_burst_trim(&rest, dropped), 0);
		CHECK_EQ(skipped, dropped * burst.mtu);
		CHECK_EQ(rest.packets, burst.packets - dropped);
		for (u32 n = 0; n < rest.packets; n++) {
			CHECK_EQ(srn_burst_packet(&rest, n, &got),
				 srn_burst_packet(&burst, dropped + n, &want));
			check_same(&got, &want);
		}
	}
}

TEST(fitting_a_path_mtu_of_1024)
{
	static const struct {
		u32 flags, packets, mtu, length, fits;
	} cases[] = {
		{ SRN_ONLY, 1, 0, 0, true },
		{ SRN_ONLY, 1, 1024, 1024, true },
		{ SRN_ONLY, 1, 1025, 1025, false },
		{ SRN_LAST, 1, 1, 1, true },
		{ SRN_LAST, 1, 0, 0, false },
		{ SRN_FIRST, 1, 1024, 1024, true },
		{ SRN_FIRST, 1, 512, 512, false },
		{ 0, 2, 1024, 2044, false },
		{ SRN_ONLY, 2, 1024, 1025, true },
		{ SRN_ONLY, 2, 1024, 1024, false },
		{ SRN_ONLY, 2, 1020, 1028, false },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct srn_burst burst = make_burst(cases[i].flags, cases[i].packets,
						    cases[i].mtu, cases[i].length);

		step("case %d", i);
		CHECK_EQ(srn_burst_fits_mtu(&burst, 1024), cases[i].fits);
	}
}
