// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The vendor's ioctls: UARs, the port, and what it takes to import a context or a PD. */
#define UVERBS_MODULE_NAME srn_mlx5

#include <rdma/uverbs_ioctl.h>
#include <rdma/uverbs_named_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "devx/devx.h"

int srn_mlx5_begin_method(struct srn_call *call, struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibcontext = ib_uverbs_get_ucontext(attrs);

	if (IS_ERR(ibcontext))
		return PTR_ERR(ibcontext);
	attrs->context = ibcontext;
	srn_call_begin(call, ibcontext->device, &attrs->driver_udata);
	return 0;
}

static int reply_with_uar(struct uverbs_attr_bundle *attrs, u32 index)
{
	u64 offset = (u64)(MLX5_PAGE_FIRST_UAR + index) << PAGE_SHIFT;
	u32 length = PAGE_SIZE;

	return uverbs_copy_to(attrs, MLX5_ATTR_UAR_MMAP_OFFSET, &offset, sizeof(offset)) ?:
	       uverbs_copy_to(attrs, MLX5_ATTR_UAR_MMAP_LENGTH, &length, sizeof(length)) ?:
	       uverbs_copy_to(attrs, MLX5_ATTR_UAR_INDEX, &index, sizeof(index));
}

/* Every doorbell names its queue, so a context's UARs are all alike. No index is 0. */
static int UVERBS_HANDLER(MLX5_METHOD_UAR_ALLOC)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *uar = uverbs_attr_get_uobject(attrs, MLX5_ATTR_UAR_HANDLE);
	enum mlx5_uar_type type;
	struct srn_call call;
	u32 index;
	int err;

	err = srn_mlx5_begin_method(&call, attrs) ?:
	      uverbs_get_const(&type, attrs, MLX5_ATTR_UAR_TYPE);
	if (err)
		return err;
	if (type != MLX5_UAR_BLUEFLAME && type != MLX5_UAR_NON_CACHED)
		return -EOPNOTSUPP;

	err = srn_mlx5_alloc_number(&call, &to_mlx5_context(call.context)->uars, "UARs",
				    MLX5_UAR_INDICES - 1, uar, &index);
	if (err)
		return srn_call_end(&call, "alloc_uar", err);
	uar->object = xa_mk_value(index);
	uverbs_finalize_uobj_create(attrs, MLX5_ATTR_UAR_HANDLE);
	return reply_with_uar(attrs, index);
}

static int free_uar(struct ib_uobject *uar, enum rdma_remove_reason why,
		    struct uverbs_attr_bundle *attrs)
{
	xa_erase(&to_mlx5_context(to_srn_context(uar->context))->uars, xa_to_value(uar->object));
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

static int UVERBS_HANDLER(MLX5_METHOD_QUERY_PORT)(struct uverbs_attr_bundle *attrs)
{
	const struct mlx5_query_port_reply reply = {};
	u32 port;
	int err = uverbs_copy_from(&port, attrs, MLX5_ATTR_QUERY_PORT_NUMBER);

	if (err || port != 1)
		return err ?: -EINVAL;
	return uverbs_copy_to_struct_or_zero(attrs, MLX5_ATTR_QUERY_PORT_REPLY, &reply,
					     sizeof(reply));
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_QUERY_PORT,
			    UVERBS_ATTR_PTR_IN(MLX5_ATTR_QUERY_PORT_NUMBER,
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_ATTR_QUERY_PORT_REPLY,
						UVERBS_ATTR_STRUCT(struct mlx5_query_port_reply,
								   flags),
						UA_MANDATORY));

ADD_UVERBS_METHODS(srn_mlx5_device_methods, UVERBS_OBJECT_DEVICE,
		   &UVERBS_METHOD(MLX5_METHOD_QUERY_PORT));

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
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &srn_mlx5_device_methods),
	UAPI_DEF_CHAIN(srn_mlx5_dm_ioctls),
	UAPI_DEF_CHAIN(srn_mlx5_devx_ioctls),
	{}
};
