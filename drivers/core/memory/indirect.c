// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "inject/rule.h"
#include "memory/indirect.h"
#include "memory/signature.h"

static void set_piece(struct srn_layout *layout, u32 index, const struct srn_key_entry *entry)
{
	struct srn_piece *piece = &layout->pieces[index];

	piece->entry = *entry;
	piece->entry.length = layout->entry_length ?: entry->length;
	piece->end = (index ? piece[-1].end : 0) + piece->entry.length;
}

static struct srn_layout *create_layout(const struct srn_indirect_init *init)
{
	u32 room = init->configurable ? min_t(u32, init->room, SRN_MAX_SEND_SGE) : 0, i;
	struct srn_layout *layout;

	layout = kvzalloc(struct_size(layout, pieces, max(room, init->count)),
			  GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!layout)
		return NULL;
	layout->room = room;
	layout->entry_length = init->entry_length;
	layout->configurable = init->configurable;
	layout->remote_invalidation = init->remote_invalidation;
	layout->takes_signature = init->signature;
	layout->length = init->length;
	layout->rounds = init->rounds;
	layout->count = init->count;
	for (i = 0; i < init->count; i++)
		set_piece(layout, i, &init->entries[i]);
	return layout;
}

struct srn_key *srn_key_create_indirect(struct srn_call *call, struct srn_pd *pd,
					const struct srn_indirect_init *init)
{
	int err = srn_inject_verb(call, SRN_ON_REG_MR, 0);
	struct srn_key *key = err ? ERR_PTR(err) : srn_key_create(call, pd, SRN_KEY_INDIRECT);

	if (IS_ERR(key))
		return key;
	key->layout = create_layout(init);
	if (!key->layout) {
		srn_key_destroy(key);
		return ERR_PTR(srn_no_memory(&call->errinfo));
	}
	key->attr.key = key->ref->id << SRN_KEY_TAG_BITS | init->tag;
	key->attr.start = init->start;
	key->attr.length = init->length;
	key->attr.access = init->access;
	key->attr.valid = !init->free;
	srn_ref_publish(key->ref);
	return key;
}
EXPORT_SYMBOL_GPL(srn_key_create_indirect);

bool srn_key_is_indirect(struct srn_device *sdev, u32 number)
{
	struct srn_key *key = srn_table_get(&sdev->keys, number >> SRN_KEY_TAG_BITS);
	bool indirect = key && key->layout;

	if (key)
		srn_key_put(key);
	return indirect;
}

/*
 * Returns false if the pieces end before @offset. A bind may change the layout
 * meanwhile, in which case the result is garbage, which the caller discards.
 */
static bool find_piece(const struct srn_layout *layout, u64 offset, struct srn_sge *part)
{
	u32 count = READ_ONCE(layout->count), low = 0, high = count - 1;
	u64 round_length = count ? READ_ONCE(layout->pieces[count - 1].end) : 0, round;
	const struct srn_piece *piece;

	if (!round_length)
		return false;
	round = div64_u64_rem(offset, round_length, &offset);
	while (low < high) {
		u32 middle = (low + high) / 2;

		if (layout->pieces[middle].end > offset)
			high = middle;
		else
			low = middle + 1;
	}

	piece = &layout->pieces[low];
	part->key = piece->entry.key;
	part->length = piece->end - offset;
	part->address = piece->entry.address + round * piece->entry.stride +
			(piece->entry.length - part->length);
	return round < layout->rounds;
}

int srn_indirect_translate(const struct srn_key *key, struct srn_sge *range,
			   struct srn_error_info *errinfo)
{
	struct srn_sge part;
	unsigned int stamp;
	bool found;

	do {
		stamp = read_seqbegin(&key->lock);
		found = find_piece(key->layout, range->address, &part);
	} while (read_seqretry(&key->lock, stamp));

	if (!found)
		return srn_set_error(errinfo, -EACCES, SRN_REASON_KEY_RANGE,
				     "the entries of indirect key %#x end before its byte %llu",
				     srn_key_number(key), range->address);
	part.length = min(part.length, range->length);
	*range = part;
	return 0;
}

static int check_bind(const struct srn_key *key, const struct srn_send *send,
		      const struct srn_bind_data *data, struct srn_error_info *errinfo)
{
	const struct srn_layout *layout = key->layout;
	u32 flags = send->bind.flags;

	lockdep_assert_held(&key->lock.lock);
	if (!layout || !layout->configurable)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_KEY_RIGHTS,
				     "indirect key %#x was created without the right to change it",
				     key->attr.key);
	if (flags & (key->attr.valid ? SRN_BIND_NEEDS_FREE : SRN_BIND_NEEDS_VALID))
		return srn_set_error(errinfo, -EBUSY, SRN_REASON_KEY_STATE,
				     "the request needs key %#x to be %s", key->attr.key,
				     key->attr.valid ? "free" : "in use");
	if (flags & SRN_BIND_LAYOUT && send->num_sge > layout->room)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_KEY_RANGE,
				     "it brings %u entries, and key %#x has room for %u",
				     send->num_sge, key->attr.key, layout->room);
	if (flags & SRN_BIND_SIGNATURE && srn_signature_is_set(&data->signature) &&
	    !layout->takes_signature)
		return srn_set_error(errinfo, -EINVAL, SRN_REASON_KEY_RIGHTS,
				     "indirect key %#x was created without a block signature",
				     key->attr.key);
	return 0;
}

static void bind_layout(struct srn_layout *layout, const struct srn_send *send,
			const struct srn_sge *sges, const struct srn_bind_data *data)
{
	u32 i;

	if (send->bind.flags & SRN_BIND_LENGTH)
		layout->length = send->bind.length;
	if (send->bind.flags & SRN_BIND_SIGNATURE)
		layout->signature = data->signature;
	atomic_set(&layout->signature_failed, false);
	if (!(send->bind.flags & SRN_BIND_LAYOUT))
		return;

	for (i = 0; i < send->num_sge; i++)
		set_piece(layout, i, &(struct srn_key_entry) {
			sges[i].address, sges[i].length, sges[i].key, data->strides[i],
		});
	layout->rounds = send->bind.rounds;
	WRITE_ONCE(layout->count, send->num_sge);
}

static void bind_attributes(struct srn_key *key, const struct srn_send *send)
{
	const struct srn_bind *bind = &send->bind;
	struct srn_key_attr *key_attr = &key->attr;

	if (bind->flags & SRN_BIND_STATE)
		key_attr->valid = !(bind->flags & SRN_BIND_FREES);
	if (bind->flags & SRN_BIND_TAG)
		WRITE_ONCE(key_attr->key, send->key);
	if (bind->flags & SRN_BIND_START)
		key_attr->start = bind->start;
	key_attr->access ^= (key_attr->access ^ bind->access) & bind->access_mask;
	key_attr->length = srn_signature_wire_length(&key->layout->signature, key->layout->length);
}

int srn_indirect_bind(const struct srn_access_context *ctx, const struct srn_send *send,
		      const struct srn_sge *sges, const struct srn_bind_data *data,
		      struct srn_error_info *errinfo)
{
	struct srn_key *key = srn_key_get(ctx, send->key, errinfo);
	int err;

	if (!key)
		return -EACCES;
	write_seqlock(&key->lock);
	err = check_bind(key, send, data, errinfo);
	if (!err) {
		bind_layout(key->layout, send, sges, data);
		bind_attributes(key, send);
	}
	write_sequnlock(&key->lock);
	srn_key_put(key);
	return err;
}
