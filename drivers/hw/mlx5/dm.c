// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Telling the provider where to map device memory, after an allocation or an import. */
#define UVERBS_MODULE_NAME srn_mlx5

#include <rdma/uverbs_ioctl.h>
#include <rdma/uverbs_named_ioctl.h>

#include "mlx5.h"

/* Each allocation starts a page of its own. */
static const u64 start_offset;

int srn_mlx5_alloc_dm(struct srn_call *call, struct uverbs_attr_bundle *attrs,
		      u16 number)
{
	enum mlx5_dm_type type;
	int err;

	err = uverbs_get_const_default(&type, attrs, MLX5_ATTR_ALLOC_DM_TYPE,
				       MLX5_DM_PLAIN);
	if (err || type != MLX5_DM_PLAIN)
		return srn_set_error(&call->errinfo, -EOPNOTSUPP,
				     SRN_REASON_VERB_UNSUPPORTED,
				     "only plain device memory (MEMIC) is offered");

	err = uverbs_copy_to(attrs, MLX5_ATTR_ALLOC_DM_OFFSET, &start_offset,
			     sizeof(start_offset)) ?:
	      uverbs_copy_to(attrs, MLX5_ATTR_ALLOC_DM_INDEX, &number,
			     sizeof(number));
	if (err)
		return srn_set_error(&call->errinfo, err, SRN_REASON_VERB_INVALID,
				     "cannot write the vendor's part of the reply");
	return 0;
}

static int UVERBS_HANDLER(MLX5_METHOD_DM_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct ib_dm *ibdm = uverbs_attr_get_obj(attrs, MLX5_ATTR_DM_HANDLE);
	u16 number = srn_dm_number(ibdm);
	u64 length = ibdm->length;

	return uverbs_copy_to(attrs, MLX5_ATTR_DM_OFFSET, &start_offset,
			      sizeof(start_offset)) ?:
	       uverbs_copy_to(attrs, MLX5_ATTR_DM_INDEX, &number, sizeof(number)) ?:
	       uverbs_copy_to(attrs, MLX5_ATTR_DM_LENGTH, &length, sizeof(length));
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_DM_QUERY,
			    UVERBS_ATTR_IDR(MLX5_ATTR_DM_HANDLE, UVERBS_OBJECT_DM,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_ATTR_DM_OFFSET,
						UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_ATTR_DM_INDEX,
						UVERBS_ATTR_TYPE(u16), UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_ATTR_DM_LENGTH,
						UVERBS_ATTR_TYPE(u64), UA_MANDATORY));

ADD_UVERBS_METHODS(srn_mlx5_dm_methods, UVERBS_OBJECT_DM,
		   &UVERBS_METHOD(MLX5_METHOD_DM_QUERY));

ADD_UVERBS_ATTRIBUTES_SIMPLE(srn_mlx5_alloc_dm_attrs, UVERBS_OBJECT_DM,
			     UVERBS_METHOD_DM_ALLOC,
			     UVERBS_ATTR_PTR_OUT(MLX5_ATTR_ALLOC_DM_OFFSET,
						 UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
			     UVERBS_ATTR_PTR_OUT(MLX5_ATTR_ALLOC_DM_INDEX,
						 UVERBS_ATTR_TYPE(u16), UA_OPTIONAL),
			     UVERBS_ATTR_CONST_IN(MLX5_ATTR_ALLOC_DM_TYPE,
						  enum mlx5_dm_type, UA_OPTIONAL));

const struct uapi_definition srn_mlx5_dm_ioctls[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &srn_mlx5_dm_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &srn_mlx5_alloc_dm_attrs),
	{}
};
