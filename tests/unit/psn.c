// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/psn.h"
#include "unit.h"

TEST(addition_wraps)
{
	CHECK_EQ(srn_psn_add(5, 7), 12);
	CHECK_EQ(srn_psn_add(0xffffff, 1), 0);
	CHECK_EQ(srn_psn_add(0, -1), 0xffffff);
	CHECK_EQ(srn_psn_add(0xc00000, 0x800000), 0x400000);
}

TEST(half_of_the_space_lies_behind)
{
	CHECK_EQ(srn_psn_diff(0, 0xffffff), 1);
	CHECK_EQ(srn_psn_diff(0xffffff, 0), -1);
	CHECK_EQ(srn_psn_diff(0x7fffff, 0), 0x7fffff);
	CHECK_EQ(srn_psn_diff(0x800000, 0), -0x800000);
}

TEST(difference_undoes_addition)
{
	for (int i = 0; i < ROUNDS; i++) {
		u32 psn = random_below(1 << 24);
		s32 count = (s32)random_below(1 << 24) - (1 << 23);

		CHECK_EQ(srn_psn_diff(srn_psn_add(psn, count), psn), count);
	}
}

TEST(packet_count)
{
	CHECK_EQ(srn_packet_count(0, 256), 1);
	CHECK_EQ(srn_packet_count(256, 256), 1);
	CHECK_EQ(srn_packet_count(257, 256), 2);
	CHECK_EQ(srn_packet_count(1U << 31, 256), 1 << 23);
	CHECK_EQ(srn_packet_count(0xffffffff, 4096), 1 << 20);
}
