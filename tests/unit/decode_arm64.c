// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "doorbell/decode_arm64.h"
#include "unit.h"

enum { LOAD = 1, VECTOR = 2, PRE = 4, POST = 8, INDEXED = 16, UXTW = 32, SXTW = 64 };

/* As stores_arm64.S lays it out. One that has to be refused has no width. */
struct sample {
	u32 insn;
	s32 offset;
	u8 width, flags, first, second, base, index, scale, count, element;
	char text[111];
};

EMBED(arm64_samples, "stores_arm64.bin");

static struct user_pt_regs regs;
static u8 vectors[32][SRN_VECTOR_SIZE];

static void check_address(const struct sample *s, const struct srn_arm64_access *access)
{
	u64 base = s->base == 31 ? regs.sp : regs.regs[s->base], index = regs.regs[s->index];
	u64 sum = base + s->offset;

	if (s->flags & (UXTW | SXTW))
		index = s->flags & UXTW ? (u32)index : (u64)(s32)index;
	if (s->flags & INDEXED)
		sum += index * s->scale;
	CHECK_EQ(access->address, s->flags & POST ? base : sum);
	CHECK_EQ(access->base, s->base);
	CHECK_EQ(access->next_base, s->flags & (PRE | POST) ? sum : base);
}

static const u8 *register_bytes(const struct sample *s, int nth)
{
	int number = nth ? (s->second + nth - 1) % 32 : s->first;
	static const u64 zero;

	if (s->flags & VECTOR)
		return vectors[number];
	return (const u8 *)(number == 31 ? &zero : &regs.regs[number]);
}

static void check_stored(const struct sample *s, const struct srn_arm64_access *store)
{
	u32 element = s->element ?: s->width, offset = 0;

	for (int lane = 0; lane < s->width; lane += element)
		for (int nth = 0; nth < s->count; nth++)
			for (int byte = 0; byte < element; byte++)
				CHECK_EQ(srn_arm64_stored_byte(store, &regs, *vectors, offset++),
					 register_bytes(s, nth)[lane + byte]);
}

static void check_accepted(const struct sample *s)
{
	struct srn_arm64_access access;

	CHECK(srn_decode_arm64(s->insn, &regs, &access));
	CHECK_EQ(access.is_load, !!(s->flags & LOAD));
	CHECK_EQ(access.is_vector, !!(s->flags & VECTOR));
	CHECK_EQ(access.width, s->width);
	CHECK_EQ(access.count, s->count);
	CHECK_EQ(access.registers[0], s->first);
	check_address(s, &access);
	if (!access.is_load)
		check_stored(s, &access);
}

/* Each sample meets several sets of registers, so that an index has either sign. */
TEST(every_form)
{
	int count = 0;

	for (const struct sample *s = (const void *)arm64_samples; s->width; s++, count++) {
		step("%s", s->text);
		for (int i = 0; i < 20; i++) {
			random_fill(&regs, sizeof(regs));
			random_fill(vectors, sizeof(vectors));
			check_accepted(s);
		}
	}
	CHECK(count >= 440);
}

TEST(other_instructions_are_refused)
{
	struct srn_arm64_access access;
	int count = 0;

	for (const struct sample *s = (const void *)arm64_samples; s->insn; s++) {
		step("%s", s->text);
		count += !s->width;
		CHECK(s->width || !srn_decode_arm64(s->insn, &regs, &access));
	}
	CHECK_EQ(count, 25);
}
