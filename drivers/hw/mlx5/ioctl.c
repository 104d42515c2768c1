// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The vendor's ioctls: UARs, and what it takes to import a context or a PD. */
#define UVERBS_MODULE_NAME srn_mlx5

#include <rdma/uverbs_ioctl.h>
#include <rdma/uverbs_named_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "mlx5.h"

/* Every doorbell names its queue, so a context's UARs are all alike. */
static int UVERBS_HANDLER(MLX5_METHOD_UAR_ALLOC)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *uar = uverbs_attr_get_uobject(attrs, MLX5_ATTR_UAR_HANDLE);
	u32 index = uar->id % MLX5_UAR_INDICES, length = PAGE_SIZE;
	u64 offset = (u64)(MLX5_PAGE_FIRST_UAR + index) << PAGE_SHIFT;
	enum mlx5_uar_type type;
	int err;

	err = uverbs_get_const(&type, attrs, MLX5_ATTR_UAR_TYPE);
	if (err)
		return err;
	if (type != MLX5_UAR_BLUEFLAME && type != MLX5_UAR_NON_CACHED)
		return -EOPNOTSUPP;

	/* The RDMA core destroys a uobject only if its object pointer is not NULL. */
	uar->object = uar;
	return uverbs_copy_to(attrs, MLX5_ATTR_UAR_MMAP_OFFSET, &offset,
			      sizeof(offset)) ?:
	       uverbs_copy_to(attrs, MLX5_ATTR_UAR_MMAP_LENGTH, &length,
			      sizeof(length)) ?:
	       uverbs_copy_to(attrs, MLX5_ATTR_UAR_INDEX, &index, sizeof(index));
}

static int free_uar(struct ib_uobject *uar, enum rdma_remove_reason why,
		    struct uverbs_attr_bundle *attrs)
{
	return 0;
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_UAR_ALLOC,
			    UVERBS_ATTR_IDR(MLX5_ATTR_UAR_HANDLE, MLX5_OBJECT_UAR,
					    UVERBS_ACCESS_NEW, UA_MANDATORY),
			    UVERBS_ATTR_CONST_IN(MLX5_ATTR_UAR_TYPE,
						 enum mlx5_uar_type, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_ATTR_UAR_MMAP_OFFSET,
						UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_ATTR_UAR_MMAP_LENGTH,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_ATTR_UAR_INDEX,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_METHOD_UAR_DESTROY,
				    UVERBS_ATTR_IDR(MLX5_ATTR_UAR_HANDLE,
						    MLX5_OBJECT_UAR,
						    UVERBS_ACCESS_DESTROY,
						    UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_OBJECT_UAR, UVERBS_TYPE_ALLOC_IDR(free_uar),
			    &UVERBS_METHOD(MLX5_METHOD_UAR_ALLOC),
			    &UVERBS_METHOD(MLX5_METHOD_UAR_DESTROY));

static int UVERBS_HANDLER(MLX5_METHOD_PD_QUERY)(struct uverbs_attr_bundle *attrs)
{
	u32 pdn = srn_pd_number(srn_pd_of(uverbs_attr_get_obj(attrs, MLX5_ATTR_PD_HANDLE)));

	return uverbs_copy_to(attrs, MLX5_ATTR_PD_NUMBER, &pdn, sizeof(pdn));
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_PD_QUERY,
			    UVERBS_ATTR_IDR(MLX5_ATTR_PD_HANDLE, UVERBS_OBJECT_PD,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_ATTR_PD_NUMBER,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

ADD_UVERBS_METHODS(srn_mlx5_pd_methods, UVERBS_OBJECT_PD,
		   &UVERBS_METHOD(MLX5_METHOD_PD_QUERY));

ADD_UVERBS_ATTRIBUTES_SIMPLE(srn_mlx5_query_context_attrs, UVERBS_OBJECT_DEVICE,
			     UVERBS_METHOD_QUERY_CONTEXT,
			     UVERBS_ATTR_PTR_OUT(MLX5_ATTR_QUERY_CONTEXT_REPLY,
						 UVERBS_ATTR_STRUCT(struct mlx5_open_reply,
								    null_key),
						 UA_MANDATORY));

const struct uapi_definition srn_mlx5_ioctls[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_OBJECT_UAR),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &srn_mlx5_query_context_attrs),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_PD, &srn_mlx5_pd_methods),
	UAPI_DEF_CHAIN(srn_mlx5_dm_ioctls),
	{}
};
