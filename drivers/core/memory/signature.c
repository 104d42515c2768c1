// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/bitops.h>
#include <linux/crc-t10dif.h>
#include <linux/crc32.h>
#include <net/checksum.h>

#include "memory/indirect.h"
#include "memory/signature.h"

#define SRN_T10_APP_TAG		GENMASK_ULL(47, 32)
#define SRN_T10_REF_TAG		GENMASK_ULL(31, 0)
#define SRN_ALL_BYTES		0xff

/*
 * One access to a key with a signature. An integrity field is held in a u64 with
 * its first byte on top, and a mask of its bytes has the first in bit 7.
 */
struct srn_blocks {
	struct srn_sg_iter *iter;
	struct srn_key *key;
	struct srn_signature signature;
};

/* A run of bytes that are all data, within one block of each domain, or all of one wire field. */
struct srn_run {
	bool is_field;
	u64 block;		/* of the field */
	u64 offset;		/* in the field, or among the bytes of data */
	u32 length;
};

static u32 field_size(const struct srn_signature_domain *domain)
{
	if (!domain->guard)
		return 0;
	return domain->guard == SRN_GUARD_CRC32 ? sizeof(u32) : sizeof(u64);
}

static u32 block_stride(const struct srn_signature_domain *domain)
{
	return domain->block_size + field_size(domain);
}

/* Returns where byte @offset of the data is, once the fields of @domain lie between. */
static u64 position_in(const struct srn_signature_domain *domain, u64 offset)
{
	return domain->guard ? offset + offset / domain->block_size * field_size(domain) : offset;
}

u64 srn_signature_wire_length(const struct srn_signature *signature, u64 length)
{
	const struct srn_signature_domain *memory = &signature->memory;

	if (memory->guard)
		length = length / block_stride(memory) * memory->block_size;
	return position_in(&signature->wire, length);
}

static u32 length_in_block(const struct srn_signature_domain *domain, u64 offset, u32 length)
{
	if (!domain->guard)
		return length;
	return min_t(u32, length, domain->block_size - offset % domain->block_size);
}

static u64 bits_of_bytes(u8 bytes)
{
	u64 bits = 0;
	int i;

	for (i = 0; i < sizeof(bits); i++)
		if (bytes & BIT(i))
			bits |= 0xffULL << 8 * i;
	return bits;
}

/* Returns an SG list whose only SGE, @range, has an offset in the key's memory as its address. */
static struct srn_sg_list memory_of(const struct srn_blocks *blocks, const struct srn_sge *range)
{
	struct srn_sg_list sgl = blocks->iter->sgl;

	sgl.sges = range;
	sgl.count = 1;
	sgl.inline_mask = 0;
	sgl.hold = NULL;
	sgl.within = blocks->key;
	return sgl;
}

static noinline_for_stack int read_memory(const struct srn_blocks *blocks, u64 position,
					  struct srn_sink *sink, u32 length)
{
	struct srn_sge range = { position, length };
	struct srn_sg_list sgl = memory_of(blocks, &range);
	struct srn_sg_iter iter;

	if (!srn_sg_iter_start(&iter, &sgl, 0, length, blocks->iter->errinfo))
		iter.payload.read(&iter.payload, sink, length);
	srn_sg_iter_stop(&iter);
	return iter.error;
}

static int copy_from_memory(const struct srn_blocks *blocks, u64 position, void *to, u32 length)
{
	struct srn_sink sink = { to };
	int err = read_memory(blocks, position, &sink, length);

	srn_sink_flush(&sink);
	return err;
}

static u32 add_to_guard(enum srn_guard kind, u32 guard, const u8 *data, u32 length)
{
	if (kind == SRN_GUARD_T10_CRC)
		return crc_t10dif_update(guard, data, length);
	if (kind == SRN_GUARD_CRC32)
		return crc32_be(guard, data, length);
	return (__force u32)csum_partial(data, length, (__force __wsum)guard);
}

/* Cards invert both the seed and the result of the CRC32. */
static u32 start_guard(const struct srn_signature_domain *domain)
{
	if (domain->guard == SRN_GUARD_CRC32)
		return domain->seeded ? 0 : U32_MAX;
	return domain->seeded ? U16_MAX : 0;
}

static u64 finish_field(const struct srn_signature_domain *domain, u64 block, u32 guard)
{
	u32 ref_tag = domain->ref_tag + (domain->remaps ? block : 0);

	if (domain->guard == SRN_GUARD_CRC32)
		return (u64)~guard << 32;
	if (domain->guard == SRN_GUARD_T10_CHECKSUM)
		guard = be16_to_cpu((__force __be16)csum_fold((__force __wsum)guard));
	return (u64)guard << 48 | (u64)domain->app_tag << 32 | ref_tag;
}

/* Computes the field of a @block of @domain from the data in the key's memory. */
static noinline_for_stack int compute_field(const struct srn_blocks *blocks,
					    const struct srn_signature_domain *domain, u64 block,
					    u64 *field)
{
	const struct srn_signature_domain *memory = &blocks->signature.memory;
	u64 offset = block * domain->block_size;
	u32 left = domain->block_size, guard = start_guard(domain), length;
	u8 data[256] __aligned(8);
	int err;

	for (; left; left -= length, offset += length) {
		length = length_in_block(memory, offset, min_t(u32, left, sizeof(data)));
		err = copy_from_memory(blocks, position_in(memory, offset), data, length);
		if (err)
			return err;
		guard = add_to_guard(domain->guard, guard, data, length);
	}
	*field = finish_field(domain, block, guard);
	return 0;
}

static struct srn_sge memory_field(const struct srn_blocks *blocks, u64 block)
{
	const struct srn_signature_domain *memory = &blocks->signature.memory;

	return (struct srn_sge) {
		.address = block * block_stride(memory) + memory->block_size,
		.length = field_size(memory),
	};
}

static int load_field(const struct srn_blocks *blocks, u64 block, u64 *field)
{
	struct srn_sge range = memory_field(blocks, block);
	__be64 bytes = 0;
	int err = copy_from_memory(blocks, range.address, &bytes, range.length);

	*field = be64_to_cpu(bytes);
	return err;
}

static noinline_for_stack int store_field(const struct srn_blocks *blocks, u64 block, u64 field)
{
	struct srn_sge range = memory_field(blocks, block);
	struct srn_sg_list sgl = memory_of(blocks, &range);
	__be64 bytes = cpu_to_be64(field);

	return srn_memory_put(&sgl, &bytes, range.length, blocks->iter->errinfo);
}

static bool is_exempt(const struct srn_signature_domain *domain, u64 field)
{
	return (domain->app_escape && !(~field & SRN_T10_APP_TAG)) ||
	       (domain->app_ref_escape && !(~field & (SRN_T10_APP_TAG | SRN_T10_REF_TAG)));
}

/* As on a card, only the first bad block after each bind is reported. */
static int report_block(const struct srn_blocks *blocks, const struct srn_signature_error *error)
{
	const struct srn_sg_list *sgl = &blocks->iter->sgl;
	struct srn_signature_report *report;

	if (atomic_xchg(&blocks->key->layout->signature_failed, true))
		return 0;
	report = kmalloc(sizeof(*report), GFP_ATOMIC | __GFP_NOWARN);
	if (!report)
		return srn_set_error(blocks->iter->errinfo, -EACCES, SRN_REASON_SIGNATURE,
				     "key %#x has a bad block, and no memory is left to report it",
				     error->key);
	report->error = *error;
	report->by_responder = sgl->oversized || sgl->access & SRN_REMOTE_ACCESS;
	llist_add(&report->node, sgl->ctx.signature_reports);
	return 0;
}

/* Checks the @bytes of the @field that a @block of @domain has brought. */
static int check_field(const struct srn_blocks *blocks, const struct srn_signature_domain *domain,
		       u64 block, u64 field, u8 bytes)
{
	struct srn_signature_error error = {
		.expected = field,
		.offset = (block + 1) * block_stride(domain) - 1,
		.key = srn_key_number(blocks->key),
		.guard = domain->guard,
		.in_memory = domain == &blocks->signature.memory,
	};
	int err, i;

	bytes &= blocks->signature.check_mask;
	if (!bytes || is_exempt(domain, field))
		return 0;
	err = compute_field(blocks, domain, block, &error.actual);
	if (err)
		return err;
	for (i = 0; i < sizeof(field); i++)
		if ((field ^ error.actual) & bits_of_bytes(bytes & BIT(i)))
			error.bad_bytes |= BIT(i);
	return error.bad_bytes ? report_block(blocks, &error) : 0;
}

static bool ends_memory_block(const struct srn_blocks *blocks, const struct srn_run *run,
			      u64 *block)
{
	const struct srn_signature_domain *memory = &blocks->signature.memory;

	if (!memory->guard || (run->offset + run->length) % memory->block_size)
		return false;
	*block = run->offset / memory->block_size;
	return true;
}

static int send_block_data(const struct srn_blocks *blocks, const struct srn_run *run,
			   struct srn_sink *sink)
{
	const struct srn_signature_domain *memory = &blocks->signature.memory;
	int err = read_memory(blocks, position_in(memory, run->offset), sink, run->length);
	u64 block, field;

	if (err || !ends_memory_block(blocks, run, &block))
		return err;
	return load_field(blocks, block, &field) ?:
	       check_field(blocks, memory, block, field, SRN_ALL_BYTES);
}

static int send_field(const struct srn_blocks *blocks, const struct srn_run *run,
		      struct srn_sink *sink)
{
	u64 copied = bits_of_bytes(blocks->signature.copy_mask), field, stored = 0;
	__be64 bytes;
	int err;

	err = compute_field(blocks, &blocks->signature.wire, run->block, &field);
	if (!err && copied)
		err = load_field(blocks, run->block, &stored);
	if (err)
		return err;
	bytes = cpu_to_be64((field & ~copied) | (stored & copied));
	srn_sink_write_stable(sink, (u8 *)&bytes + run->offset, run->length);
	return 0;
}

static int receive_block_data(const struct srn_blocks *blocks, const struct srn_run *run,
			      struct srn_payload *payload)
{
	const struct srn_signature_domain *memory = &blocks->signature.memory;
	struct srn_sge range = { position_in(memory, run->offset), run->length };
	struct srn_sg_list sgl = memory_of(blocks, &range);
	int err = srn_memory_scatter(&sgl, payload, run->length, blocks->iter->errinfo);
	u64 block, field;

	if (err || !ends_memory_block(blocks, run, &block))
		return err;
	return compute_field(blocks, memory, block, &field) ?: store_field(blocks, block, field);
}

static int receive_field(const struct srn_blocks *blocks, const struct srn_run *run,
			 struct srn_payload *payload)
{
	u8 present = (u8)(SRN_ALL_BYTES << (sizeof(u64) - run->length)) >> run->offset;
	u64 copied = bits_of_bytes(blocks->signature.copy_mask & present), field, stored;
	__be64 bytes = 0;
	int err;

	if (srn_payload_copy(payload, (u8 *)&bytes + run->offset, run->length))
		return -ENODATA;
	field = be64_to_cpu(bytes);
	err = check_field(blocks, &blocks->signature.wire, run->block, field, present);
	if (err || !copied)
		return err;
	return load_field(blocks, run->block, &stored) ?:
	       store_field(blocks, run->block, (stored & ~copied) | (field & copied));
}

/* Fills in @blocks, and takes a run of at most *@length bytes from the range of @iter. */
static struct srn_run take_run(struct srn_blocks *blocks, struct srn_sg_iter *iter, u32 *length)
{
	const struct srn_signature_domain *wire = &blocks->signature.wire;
	struct srn_mapped_range *map = &iter->map;
	struct srn_run run = { .offset = map->position, .length = min(*length, map->length) };
	unsigned int stamp;

	*blocks = (struct srn_blocks) { iter, map->outer };
	do {
		stamp = read_seqbegin(&blocks->key->lock);
		blocks->signature = blocks->key->layout->signature;
	} while (read_seqretry(&blocks->key->lock, stamp));

	if (wire->guard) {
		run.block = div64_u64_rem(map->position, block_stride(wire), &run.offset);
		run.is_field = run.offset >= wire->block_size;
	}
	if (run.is_field) {
		run.offset -= wire->block_size;
		run.length = min_t(u32, run.length, field_size(wire) - run.offset);
	} else {
		run.offset += wire->block_size * run.block;
		run.length = length_in_block(&blocks->signature.memory, run.offset,
					     length_in_block(wire, run.offset, run.length));
	}
	map->position += run.length;
	map->length -= run.length;
	*length = run.length;
	return run;
}

int srn_signature_read(struct srn_sg_iter *iter, struct srn_sink *sink, u32 *length)
{
	struct srn_blocks blocks;
	struct srn_run run = take_run(&blocks, iter, length);

	if (!sink)
		return 0;
	return run.is_field ? send_field(&blocks, &run, sink) :
			      send_block_data(&blocks, &run, sink);
}

int srn_signature_write(struct srn_sg_iter *iter, struct srn_payload *payload, u32 *length)
{
	struct srn_blocks blocks;
	struct srn_run run = take_run(&blocks, iter, length);

	return run.is_field ? receive_field(&blocks, &run, payload) :
			      receive_block_data(&blocks, &run, payload);
}
