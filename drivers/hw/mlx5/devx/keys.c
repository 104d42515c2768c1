// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that create indirect keys, and the PSVs that go with a key's signature. */
#include "devx.h"

static struct srn_indirect_init convert_key_context(const struct mlx5_mkc *mkc)
{
	return (struct srn_indirect_init) {
		.start = mkc->start_addr,
		.length = mkc->len,
		.count = mkc->list.count,
		.rounds = mkc->list.rounds,
		.room = mkc->translations_octword_size,
		.entry_length = mkc->access_mode == MLX5_KSM ? BIT(mkc->log_entity_size) : 0,
		.access = (mkc->lw ? IB_ACCESS_LOCAL_WRITE : 0) |
			  (mkc->rr ? IB_ACCESS_REMOTE_READ : 0) |
			  (mkc->rw ? IB_ACCESS_REMOTE_WRITE : 0) |
			  (mkc->a ? IB_ACCESS_REMOTE_ATOMIC : 0),
		.tag = mkc->mkey_7_0,
		.free = mkc->free,
		.configurable = mkc->umr_en,
		.remote_invalidation = mkc->en_rinval,
		.signature = mkc->bsf_en,
	};
}

static struct srn_key *create_indirect_key(struct srn_call *call, struct srn_pd *pd,
					   const struct mlx5_mkc *mkc)
{
	struct srn_indirect_init init = convert_key_context(mkc);
	struct srn_key_entry *entries;
	struct srn_key *key;
	u32 i;

	entries = kvmalloc_array(init.count, sizeof(*entries), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!entries)
		return ERR_PTR(srn_no_memory(&call->errinfo));
	for (i = 0; i < init.count; i++)
		entries[i] = srn_mlx5_key_entry(&mkc->list, i);
	init.entries = entries;
	key = srn_key_create_indirect(call, pd, &init);
	kvfree(entries);
	return key;
}

int srn_mlx5_devx_create_mkey(struct mlx5_exchange *exchange, struct mlx5_object *object)
{
	const struct mlx5_mkc *mkc = &exchange->command.mkc;
	struct srn_pd *pd = srn_pd_get(&exchange->call, mkc->pd);

	if (!pd)
		return srn_mlx5_unknown(exchange, "pd", "PD", mkc->pd);
	object->key = create_indirect_key(&exchange->call, pd, mkc);
	srn_pd_put(pd);
	if (IS_ERR(object->key))
		return PTR_ERR(object->key);
	/* The reply has the index, and the program adds its own tag. */
	object->number = srn_key_number(object->key) >> 8;
	return 0;
}

/*
 * A card keeps the running guard of a signature in a PSV. The core computes each
 * guard from memory, so a PSV needs only a number.
 */
int srn_mlx5_devx_create_psv(struct mlx5_exchange *exchange, struct mlx5_object *object)
{
	u32 pdn = exchange->command.psv.pd, i;

	object->pd = srn_pd_get(&exchange->call, pdn);
	if (!object->pd)
		return srn_mlx5_unknown(exchange, "pd", "PD", pdn);
	for (i = 0; i < exchange->command.psv.num_psv; i++)
		srn_mlx5_put_bits(exchange->reply, 0x88 + 32 * i, 24,
				  atomic_inc_return(&object->context->psvs));
	return 0;
}
