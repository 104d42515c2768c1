// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "doorbell/decode_x86.h"
#include "stores_x86.h"
#include "unit.h"

EMBED(x86_samples, "stores_x86.bin");

static struct pt_regs regs;
static unsigned long * const registers = (unsigned long *)&regs;

static bool decode(const u8 *code, u32 size, struct srn_decoded *store)
{
	u8 *copy = exact_copy(code, size);
	bool accepted = srn_decode_store(copy, size, &regs, store);

	free(copy);
	return accepted;
}

static u64 address_of(const struct sample *s)
{
	u64 address = s->offset;

	if (s->base >= 0)
		address += registers[s->base] + (&registers[s->base] == &regs.ip ? s->length : 0);
	if (s->index >= 0)
		address += registers[s->index] * s->scale;
	return s->flags & ADDRESS_32 ? (u32)address : address;
}

static void check_store(const struct sample *s)
{
	u64 value = s->source < 0 ? s->value : registers[s->source];
	struct pt_regs before = regs;
	struct srn_decoded store;

	if (s->flags & SWAPPED)
		value = s->width == 8 ? htobe64(value) : htobe32(value);
	CHECK(decode(s->code, s->length, &store));
	CHECK_EQ(store.length, s->length);
	CHECK_EQ(store.width, s->width);
	CHECK_EQ(store.address, address_of(s));
	CHECK_BYTES(store.bytes, &value, s->width);
	CHECK_EQ(store.segment_relative, !!(s->flags & SEGMENT));
	CHECK(store.loaded == (s->flags & EXCHANGE ? &registers[s->source] : NULL));
	CHECK(!memcmp(&regs, &before, sizeof(regs)));
}

static void check_cut_short(const struct sample *s)
{
	struct srn_decoded store;

	for (u32 size = 0; size < s->length; size++)
		CHECK(!decode(s->code, size, &store));
}

static void check_refused(const struct sample *s)
{
	struct srn_decoded store;
	u8 padded[32] = {};

	/* So that running out of bytes cannot be the reason. */
	memcpy(padded, s->code, s->length);
	CHECK(!decode(padded, sizeof(padded), &store));
}

static void check_each(enum list list, int at_least, void (*check)(const struct sample *))
{
	const struct sample *s = (const void *)(x86_samples + ((const u64 *)x86_samples)[list]);
	int count = 0;

	for (; s->length; s = (const void *)(s->code + round_up(s->size, 8)), count++) {
		step("%s", s->code + s->length);
		random_fill(&regs, sizeof(regs));
		check(s);
	}
	CHECK(count >= at_least);
}

TEST(every_addressing_form)
{
	check_each(ADDRESSES, 31000, check_store);
}

TEST(every_source)
{
	check_each(SOURCES, 1380, check_store);
}

TEST(every_prefix)
{
	check_each(PREFIXES, 14, check_store);
}

TEST(other_instructions_are_refused)
{
	check_each(REFUSED, 32, check_refused);
}

/* Zeros follow each, which spell the operand (%rax) and any constant. */
TEST(no_other_opcode_is_a_store)
{
	static const char * const escapes[] = { "", "0f", "0f38", "0f3a" };
	struct srn_decoded store;
	char found[1024] = "";

	for (int i = 0; i < 256 * ARRAY_SIZE(escapes); i++) {
		u8 code[SRN_MAX_INSTRUCTION] = {};

		code[unhex(code, escapes[i / 256])] = i;
		if (decode(code, sizeof(code), &store))
			sprintf(found + strlen(found), " %s%02x", escapes[i / 256], i % 256);
	}
	step("accepted:%s", found);
	CHECK(!strcmp(found, " 87 89 a3 c7 0f11 0f13 0f29 0f2b 0fc3 0f38f1"));
}

TEST(truncated_instructions_are_refused)
{
	check_each(ADDRESSES, 1, check_cut_short);
	check_each(SOURCES, 1, check_cut_short);
	check_each(PREFIXES, 1, check_cut_short);
}

/* These are the forms in which compilers read the device clock. */
TEST(loads)
{
	static const struct {
		const char *hex;
		unsigned long *loaded;
		u8 width;
		bool swapped;
	} loads[] = {
		{ "8b4204", &regs.ax, 4 }, { "4c8b4a04", &regs.r9, 8 },
		{ "0f38f04a04", &regs.cx, 4, true },
		/* A store, a load of 2 bytes, a move between registers, and crc32. */
		{ "894204" }, { "668b4204" }, { "8bc2" }, { "f20f38f04a04" },
	};
	struct srn_decoded load;
	u8 code[16];

	regs.dx = 0x1000;
	for (int i = 0; i < ARRAY_SIZE(loads); i++) {
		u32 size = unhex(code, loads[i].hex);

		step("%s", loads[i].hex);
		CHECK_EQ(srn_decode_load(code, size, &regs, &load), !!loads[i].loaded);
		if (!loads[i].loaded)
			continue;
		CHECK(load.loaded == loads[i].loaded && load.swapped == loads[i].swapped);
		CHECK(load.address == 0x1004 && load.width == loads[i].width);
		CHECK_EQ(load.length, size);
	}
}

TEST(random_code_is_read_no_further_than_its_instruction)
{
	u8 likely[32], code[SRN_MAX_INSTRUCTION];
	u32 kinds = unhex(likely, "f0f2f3 6667 64653e 40484f 0f38f1c3 8789a3c7 0405");
	struct srn_decoded store, again;
	int accepted = 0;

	random_fill(&regs, sizeof(regs));
	for (int i = 0; i < 10 * ROUNDS; i++) {
		u32 size = random_below(sizeof(code) + 1);

		for (u32 n = 0; n < size; n++)
			code[n] = random_below(4) ? likely[random_below(kinds)] : random_u64();
		if (!decode(code, size, &store))
			continue;
		accepted++;
		CHECK(store.length >= 2 && store.length <= size);
		CHECK(store.width == 4 || store.width == 8 ||
		      (store.is_vector && (store.width == 16 || store.width == 32)));
		CHECK(decode(code, store.length, &again));
		CHECK_BYTES(&again, &store, sizeof(store));
	}
	CHECK(accepted > ROUNDS / 10);
}
