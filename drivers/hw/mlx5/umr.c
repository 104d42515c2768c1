// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "umr.h"

#define MLX5_UMR_INLINE		0x80
#define MLX5_UMR_NEEDS_VALID	0x40
#define MLX5_UMR_NEEDS_FREE	0x20
#define MLX5_UMR_HAS_OFFSET	0x10

/* The mask of a UMR says which fields of its key context count. */
#define MLX5_SETS_LENGTH	BIT_ULL(0)
#define MLX5_SETS_START		BIT_ULL(6)
#define MLX5_SETS_ERROR_COUNT	BIT_ULL(9)
#define MLX5_SETS_SIGNATURE	BIT_ULL(12)
#define MLX5_SETS_TAG		BIT_ULL(13)
#define MLX5_SETS_QPN		BIT_ULL(14)
#define MLX5_SETS_ACCESS_SHIFT	15	/* from the bits of the access byte */
#define MLX5_SETS_ACCESS	(0x7cULL << MLX5_SETS_ACCESS_SHIFT)
#define MLX5_SETS_SMALL_FENCE	BIT_ULL(23)
#define MLX5_SETS_STATE		BIT_ULL(29)
#define MLX5_SETS_OFFERED	(MLX5_SETS_LENGTH | MLX5_SETS_START | MLX5_SETS_ERROR_COUNT | \
				 MLX5_SETS_SIGNATURE | MLX5_SETS_TAG | MLX5_SETS_QPN | \
				 MLX5_SETS_ACCESS | MLX5_SETS_SMALL_FENCE | MLX5_SETS_STATE)

#define MLX5_KEY_FREE		0x40
#define MLX5_KEY_LOCAL_WRITE	0x08
#define MLX5_KEY_REMOTE_READ	0x10
#define MLX5_KEY_REMOTE_WRITE	0x20
#define MLX5_KEY_ATOMIC		0x40
#define MLX5_KEY_HAS_SIGNATURE	0x40

/* The control part of a UMR, and the key context that follows it. */
struct mlx5_umr {
	u8 flags;
	u8 reserved0[3];
	__be16 list_units;
	__be16 signature_units;	/* with MLX5_UMR_HAS_OFFSET, the offset of the list */
	__be64 mask;
	u8 reserved1[32];

	u8 state;
	u8 reserved2;
	u8 access;
	u8 reserved3[4];
	u8 tag;
	u8 reserved4[4];
	u8 options;
	u8 reserved5[3];
	__be64 start;
	__be64 length;
	u8 reserved6[32];
};

static_assert(offsetof(struct mlx5_umr, state) == 48);
static_assert(offsetof(struct mlx5_umr, start) == 64);
static_assert(sizeof(struct mlx5_umr) == 112);

/* This stands where a plain list has its first key. The core hands out no such key. */
#define MLX5_REPEATED_BLOCK 0x400

struct mlx5_repeat_header {
	__be32 round_length;
	__be32 marker;
	__be32 rounds;
	__be16 reserved;
	__be16 count;
};

#define MLX5_DIF_VALID		0x80
#define MLX5_DIF_CRC		1
#define MLX5_DIF_CHECKSUM	2
#define MLX5_DIF_SEEDED		0x08
#define MLX5_DIF_REMAPS		0x40
#define MLX5_DIF_APP_ESCAPE	0x01
#define MLX5_DIF_APP_REF_ESCAPE	0x02

struct mlx5_dif {
	u8 valid;
	u8 reserved0;
	__be16 app_tag;
	__be32 ref_tag;
	u8 guard;
	u8 seed;
	u8 reserved1[3];
	u8 flags;
	u8 reserved2[2];
};

#define MLX5_BSF_SIZE_MASK	0xc0
#define MLX5_BSF_SIZE_64	0x80
#define MLX5_BSF_SAME_BLOCKS	0x10
#define MLX5_FORMAT_CRC32	0x20
#define MLX5_FORMAT_REPEATS	0x02
#define MLX5_FORMAT_ZERO_SEED	0x01

/* The byte stream format, which describes a signature. */
struct mlx5_bsf {
	u8 flags;
	u8 check_mask;
	u8 wire_block;		/* with MLX5_BSF_SAME_BLOCKS, the copy mask */
	u8 memory_block;
	u8 reserved0[4];
	u8 wire_format;
	u8 wire_psv[3];
	u8 memory_format;
	u8 memory_psv[3];
	u8 reserved1[16];
	struct mlx5_dif wire;
	struct mlx5_dif memory;
};

static_assert(offsetof(struct mlx5_bsf, wire) == 32);
static_assert(sizeof(struct mlx5_bsf) == 64);

int srn_mlx5_read_key_list(struct mlx5_key_list *list, const void *from, u32 units,
			   struct srn_error_info *errinfo)
{
	const struct mlx5_repeat_header *header = from;

	*list = (struct mlx5_key_list) { from, units, 1 };
	if (!units || be32_to_cpu(header->marker) != MLX5_REPEATED_BLOCK) {
		while (list->count && !list->entries[list->count - 1].key)
			list->count--;
		return 0;
	}

	*list = (struct mlx5_key_list) {
		list->entries + 1, be16_to_cpu(header->count), be32_to_cpu(header->rounds), true,
	};
	if (list->count < units)
		return 0;
	return srn_set_error(errinfo, -EINVAL, SRN_REASON_WQE_MALFORMED,
			     "its repeated block has %u entries, and its list has room for %u",
			     list->count, units - 1);
}

struct srn_key_entry srn_mlx5_key_entry(const struct mlx5_key_list *list, u32 n)
{
	struct srn_sge sge;

	cx_convert_data(&list->entries[n], &sge);
	if (!list->repeated)
		return (struct srn_key_entry) { sge.address, sge.length, sge.key };
	return (struct srn_key_entry) { sge.address, (u16)sge.length, sge.key, sge.length >> 16 };
}

static bool read_domain(struct srn_signature_domain *domain, u8 block, u8 format,
			const struct mlx5_dif *dif)
{
	static const u16 block_sizes[] = { 0, 512, 520, 4096, 4160 };

	if (dif->valid & MLX5_DIF_VALID) {
		if (dif->guard != MLX5_DIF_CRC && dif->guard != MLX5_DIF_CHECKSUM)
			return false;
		domain->guard = dif->guard == MLX5_DIF_CRC ? SRN_GUARD_T10_CRC :
							     SRN_GUARD_T10_CHECKSUM;
		domain->ref_tag = be32_to_cpu(dif->ref_tag);
		domain->app_tag = be16_to_cpu(dif->app_tag);
		domain->seeded = dif->seed & MLX5_DIF_SEEDED;
		domain->remaps = dif->flags & MLX5_DIF_REMAPS;
		domain->app_escape = dif->flags & MLX5_DIF_APP_ESCAPE;
		domain->app_ref_escape = dif->flags & MLX5_DIF_APP_REF_ESCAPE;
	} else if ((format & ~MLX5_FORMAT_ZERO_SEED) == (MLX5_FORMAT_CRC32 | MLX5_FORMAT_REPEATS)) {
		domain->guard = SRN_GUARD_CRC32;
		domain->seeded = !(format & MLX5_FORMAT_ZERO_SEED);
	} else {
		return !format;
	}
	domain->block_size = block < ARRAY_SIZE(block_sizes) ? block_sizes[block] : 0;
	return domain->block_size;
}

static bool have_same_fields(const struct srn_signature *signature)
{
	return signature->memory.guard && signature->wire.guard &&
	       (signature->memory.guard == SRN_GUARD_CRC32) ==
	       (signature->wire.guard == SRN_GUARD_CRC32);
}

static int read_signature(struct cx_reader *r, struct srn_signature *signature)
{
	const struct mlx5_bsf *bsf = cx_take(r, sizeof(*bsf), "signature");
	bool same;

	if (!bsf)
		return -EINVAL;
	same = bsf->flags & MLX5_BSF_SAME_BLOCKS;
	signature->check_mask = bsf->check_mask;
	signature->copy_mask = same ? bsf->wire_block : 0;
	if ((bsf->flags & MLX5_BSF_SIZE_MASK) == MLX5_BSF_SIZE_64 &&
	    read_domain(&signature->memory, bsf->memory_block, bsf->memory_format, &bsf->memory) &&
	    read_domain(&signature->wire, same ? bsf->memory_block : bsf->wire_block,
			bsf->wire_format, &bsf->wire) &&
	    (!same || have_same_fields(signature)))
		return 0;
	return srn_set_error(r->errinfo, -EINVAL, SRN_REASON_WQE_UNSUPPORTED,
			     "its signature is neither T10-DIF nor CRC32 on blocks of 512, 520, 4096 or 4160 bytes");
}

/* A WQE has room for fewer than SRN_MAX_SEND_SGE entries. */
static int read_entries(struct cx_reader *r, u32 units, struct srn_parsed_wqe *parsed)
{
	const void *from = cx_take(r, units * CX_UNIT, "list of entries");
	struct srn_bind_data *data = (void *)parsed->inline_data;
	struct srn_send *send = &parsed->send;
	struct mlx5_key_list list;

	if (!from || srn_mlx5_read_key_list(&list, from, units, r->errinfo))
		return -EINVAL;
	for (; send->num_sge < list.count; send->num_sge++) {
		struct srn_key_entry entry = srn_mlx5_key_entry(&list, send->num_sge);

		parsed->sges[send->num_sge] = (struct srn_sge) {
			entry.address, entry.length, entry.key,
		};
		data->strides[send->num_sge] = entry.stride;
	}
	send->inline_length += list.count * sizeof(*data->strides);
	send->bind.flags |= SRN_BIND_LAYOUT;
	send->bind.rounds = list.rounds;
	return 0;
}

static u32 convert_access(u8 bits)
{
	return (bits & MLX5_KEY_LOCAL_WRITE ? IB_ACCESS_LOCAL_WRITE : 0) |
	       (bits & MLX5_KEY_REMOTE_READ ? IB_ACCESS_REMOTE_READ : 0) |
	       (bits & MLX5_KEY_REMOTE_WRITE ? IB_ACCESS_REMOTE_WRITE : 0) |
	       (bits & MLX5_KEY_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0);
}

static void read_key_context(const struct mlx5_umr *umr, u64 mask, struct srn_send *send)
{
	struct srn_bind *bind = &send->bind;

	send->key = (send->key & ~0xff) | umr->tag;
	bind->start = be64_to_cpu(umr->start);
	bind->length = be64_to_cpu(umr->length);
	bind->access = convert_access(umr->access);
	bind->access_mask = convert_access(mask >> MLX5_SETS_ACCESS_SHIFT);
	bind->flags = (mask & MLX5_SETS_STATE ? SRN_BIND_STATE : 0) |
		      (mask & MLX5_SETS_TAG ? SRN_BIND_TAG : 0) |
		      (mask & MLX5_SETS_START ? SRN_BIND_START : 0) |
		      (mask & MLX5_SETS_LENGTH ? SRN_BIND_LENGTH : 0) |
		      (umr->state & MLX5_KEY_FREE ? SRN_BIND_FREES : 0) |
		      (umr->flags & MLX5_UMR_NEEDS_FREE ? SRN_BIND_NEEDS_FREE : 0) |
		      (umr->flags & MLX5_UMR_NEEDS_VALID ? SRN_BIND_NEEDS_VALID : 0);
}

/* Only the core knows whether the key is a window, so the UMR is described for that case too. */
static void describe_for_window(u64 mask, struct srn_parsed_wqe *parsed)
{
	struct srn_bind *bind = &parsed->send.bind;
	bool frees = bind->flags & SRN_BIND_FREES;

	if (!(bind->flags & SRN_BIND_STATE) || parsed->send.num_sge != !frees)
		return;
	bind->type = mask & MLX5_SETS_QPN ? IB_MW_TYPE_2 : IB_MW_TYPE_1;
	if (frees) {
		bind->length = 0;
		return;
	}
	bind->region_key = parsed->sges[0].key;
	bind->region_address = parsed->sges[0].address;
}

int srn_mlx5_read_umr(struct cx_reader *r, struct srn_parsed_wqe *parsed)
{
	const struct mlx5_umr *umr = cx_take(r, sizeof(*umr), "key context");
	struct srn_bind_data *data = (void *)parsed->inline_data;
	struct srn_send *send = &parsed->send;
	u64 mask;

	if (!umr)
		return -EINVAL;
	mask = be64_to_cpu(umr->mask);
	if (!(umr->flags & MLX5_UMR_INLINE) || mask & ~MLX5_SETS_OFFERED ||
	    (umr->flags & MLX5_UMR_HAS_OFFSET && umr->signature_units))
		return srn_set_error(r->errinfo, -EINVAL, SRN_REASON_WQE_UNSUPPORTED,
				     "a UMR with flags %#x and mask %#llx is not offered",
				     umr->flags, mask);
	if (umr->state & MLX5_KEY_FREE && mask & MLX5_SETS_STATE && mask & MLX5_SETS_QPN) {
		send->opcode = SRN_OP_LOCAL_INV;
		return 0;
	}

	read_key_context(umr, mask, send);
	memset(data, 0, sizeof(*data));
	send->inline_length = sizeof(*data);
	if (umr->list_units && read_entries(r, be16_to_cpu(umr->list_units), parsed))
		return -EINVAL;
	describe_for_window(mask, parsed);

	if (!(mask & MLX5_SETS_SIGNATURE))
		return 0;
	send->bind.flags |= SRN_BIND_SIGNATURE;
	return umr->options & MLX5_KEY_HAS_SIGNATURE ? read_signature(r, &data->signature) : 0;
}
