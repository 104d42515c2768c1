// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lib/copy.h"
#include "unit.h"

#define SIZE 256

static u8 source[SIZE] __attribute((aligned(8)));
static u8 target[SIZE] __attribute((aligned(8)));

TEST(any_alignment_and_any_pieces)
{
	u8 model[SIZE];

	for (int round = 0; round < ROUNDS; round++) {
		u32 from = random_below(16), to = random_below(16);
		u32 length = random_below(SIZE - 16), piece;
		struct srn_sink sink = { target + to };
		struct srn_source_word last = {};

		step("%u bytes from offset %u to offset %u", length, from, to);
		random_fill(source, SIZE);
		random_fill(target, SIZE);
		memcpy(model, target, SIZE);
		memcpy(model + to, source + from, length);
		for (u32 done = 0; done < length; done += piece) {
			piece = 1 + random_below(length - done);
			srn_sink_write(&sink, source + from + done, piece, &last);
		}
		srn_sink_flush(&sink);
		CHECK_BYTES(target, model, SIZE);
	}
}

TEST(a_word_waits_for_its_last_byte)
{
	const u8 zeros[8] = {};

	random_fill(source, SIZE);
	for (u32 cut = 1; cut < 8; cut++) {
		struct srn_sink sink = { memset(target, 0, SIZE) };

		srn_sink_write_stable(&sink, source + 3, 32 + cut);
		CHECK_BYTES(target + 32, zeros, 8);
		srn_sink_write_stable(&sink, source + 3 + 32 + cut, 8 - cut);
		CHECK_BYTES(target, source + 3, 40);
	}
}

TEST(a_word_is_loaded_once)
{
	u8 before[40];

	for (u32 cut = 1; cut < 8; cut++) {
		struct srn_sink sink = { target };
		struct srn_source_word last = {};

		random_fill(source, SIZE);
		memcpy(before, source, sizeof(before));
		srn_sink_write(&sink, source, 32 + cut, &last);
		random_fill(source, SIZE);
		srn_sink_write(&sink, source + 32 + cut, 8 - cut, &last);
		CHECK_BYTES(target, before, sizeof(before));
	}
}
