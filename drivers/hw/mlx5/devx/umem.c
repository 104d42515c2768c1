// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Umems: memory that an application pins once, and then puts rings and doorbell records in. */
#define UVERBS_MODULE_NAME srn_mlx5

#include <rdma/uverbs_ioctl.h>
#include <rdma/uverbs_named_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "devx.h"

#define MLX5_MAX_UMEMS		(SZ_16M - 1)
#define MLX5_UMEM_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | \
				 IB_ACCESS_REMOTE_READ | IB_ACCESS_RELAXED_ORDERING)

static int view_place(struct mlx5_exchange *exchange, struct srn_buffer *buffer, const char *what,
		      const struct mlx5_place *place, u64 size, u32 alignment)
{
	struct xarray *umems = &to_mlx5_context(exchange->call.context)->umems;
	struct srn_umem *umem;
	int err;

	xa_lock(umems);
	umem = xa_load(umems, place->umem_id);
	err = umem ? srn_buffer_view(buffer, umem, what, place->offset, size, alignment,
				     &exchange->call.errinfo) :
		     srn_mlx5_unknown(exchange, place->field, "umem", place->umem_id);
	xa_unlock(umems);
	return err;
}

/* With these alignments, no CQE and no word of the doorbell record crosses a page. */
int srn_mlx5_view_queue(struct mlx5_exchange *exchange, struct cx_queue *queue,
			struct mlx5_place ring, u64 size, struct mlx5_place dbrec)
{
	return view_place(exchange, &queue->ring, "ring", &ring, size, MLX5_BLOCK) ?:
	       view_place(exchange, &queue->dbrec, "doorbell record", &dbrec, 2 * sizeof(__be32),
			  sizeof(__be32));
}

static int register_umem(struct srn_call *call, u64 address, u64 length, u32 access,
			 u64 page_sizes, u32 *id)
{
	struct srn_umem *umem;
	int err;

	if (access & IB_ACCESS_REMOTE_WRITE && !(access & IB_ACCESS_LOCAL_WRITE))
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "access flags %#x allow remote writes without LOCAL_WRITE",
				     access);
	if (page_sizes < SZ_4K)
		return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
				     "pgsz_bitmap is %#llx, which has no size of 4 KiB or more",
				     page_sizes);

	umem = srn_umem_pin(call, "umem", address, length, access);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	err = srn_mlx5_alloc_number(call, &to_mlx5_context(call->context)->umems, "umems",
				    MLX5_MAX_UMEMS, umem, id);
	if (err)
		srn_umem_put(umem);
	return err;
}

static int UVERBS_HANDLER(MLX5_METHOD_UMEM_REG)(struct uverbs_attr_bundle *attrs)
{
	u64 address, length, page_sizes;
	struct srn_call call;
	u32 access, id;
	int err;

	err = srn_mlx5_begin_devx(&call, attrs, "devx_umem_reg") ?:
	      uverbs_copy_from(&address, attrs, MLX5_ATTR_UMEM_ADDRESS) ?:
	      uverbs_copy_from(&length, attrs, MLX5_ATTR_UMEM_LENGTH) ?:
	      uverbs_get_flags32(&access, attrs, MLX5_ATTR_UMEM_ACCESS, MLX5_UMEM_ACCESS) ?:
	      uverbs_get_const_default(&page_sizes, attrs, MLX5_ATTR_UMEM_PAGE_SIZES, PAGE_SIZE);
	if (err)
		return err;
	err = register_umem(&call, address, length, access, page_sizes, &id);
	if (err)
		return srn_call_end(&call, "devx_umem_reg", err);

	uverbs_attr_get_uobject(attrs, MLX5_ATTR_UMEM_HANDLE)->object = xa_mk_value(id);
	uverbs_finalize_uobj_create(attrs, MLX5_ATTR_UMEM_HANDLE);
	return uverbs_copy_to(attrs, MLX5_ATTR_UMEM_ID, &id, sizeof(id));
}

/* The pages stay pinned for as long as a queue has a view of them. */
static int deregister_umem(struct ib_uobject *uobject, enum rdma_remove_reason why,
			   struct uverbs_attr_bundle *attrs)
{
	struct mlx5_context *context = to_mlx5_context(to_srn_context(uobject->context));

	srn_umem_put(xa_erase(&context->umems, xa_to_value(uobject->object)));
	return 0;
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_UMEM_REG,
			    UVERBS_ATTR_IDR(MLX5_ATTR_UMEM_HANDLE, MLX5_OBJECT_UMEM,
					    UVERBS_ACCESS_NEW, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(MLX5_ATTR_UMEM_ADDRESS, UVERBS_ATTR_TYPE(u64),
					       UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(MLX5_ATTR_UMEM_LENGTH, UVERBS_ATTR_TYPE(u64),
					       UA_MANDATORY),
			    UVERBS_ATTR_FLAGS_IN(MLX5_ATTR_UMEM_ACCESS, enum ib_access_flags),
			    UVERBS_ATTR_CONST_IN(MLX5_ATTR_UMEM_PAGE_SIZES, u64),
			    UVERBS_ATTR_PTR_OUT(MLX5_ATTR_UMEM_ID, UVERBS_ATTR_TYPE(u32),
						UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_METHOD_UMEM_DEREG,
				    UVERBS_ATTR_IDR(MLX5_ATTR_UMEM_HANDLE, MLX5_OBJECT_UMEM,
						    UVERBS_ACCESS_DESTROY, UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_OBJECT_UMEM, UVERBS_TYPE_ALLOC_IDR(deregister_umem),
			    &UVERBS_METHOD(MLX5_METHOD_UMEM_REG),
			    &UVERBS_METHOD(MLX5_METHOD_UMEM_DEREG));

const struct uapi_definition srn_mlx5_umem_ioctls[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_OBJECT_UMEM,
				      UAPI_DEF_IS_OBJ_SUPPORTED(srn_mlx5_offers_devx)),
	{}
};
