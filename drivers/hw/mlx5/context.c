// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opening the device, and the commands that create no queue. */
#include <linux/ktime.h>

#include "devx/devx.h"
#include "wqe.h"

#define MLX5_CACHE_LINE			64
#define MLX5_MAX_COMPRESSED_CQES	64

static void describe_context(struct srn_context *context,
			     struct mlx5_open_reply *reply)
{
	const struct srn_caps *caps = context->caps;

	/* Without BlueFlame and static UARs, libmlx5 rings each doorbell with a single store. */
	*reply = (struct mlx5_open_reply) {
		.qp_table_size = caps->max_qp,
		.cache_line_size = MLX5_CACHE_LINE,
		.max_send_wqe_size = MLX5_MAX_SEND_WQE,
		.max_recv_wqe_size = CX_MAX_RECV_WQE,
		.max_send_blocks = CX_MAX_RING,
		.max_recv_wr = CX_MAX_RING,
		.max_srq_wr = caps->max_srq_wr + 1,
		.ports = 1,
		.comp_mask = MLX5_OPEN_HAS_NULL_KEY |
			     (srn_mlx5_ece_offer(caps) ? MLX5_OPEN_HAS_ECE : 0),
		.length = sizeof(*reply),
		.cqe_version = to_mlx5_context(context)->cqe_version,
		.vendor_commands = MLX5_VENDOR_QUERY_DEVICE | MLX5_VENDOR_CREATE_AH,
		.eth_min_inline = MLX5_INLINE_MODE_NONE,
		.clock_info_versions = MLX5_CLOCK_INFO_V1,
		.log_uar_size = PAGE_SHIFT,
		.uars_per_page = 1,
		.null_key = SRN_NULL_KEY,
	};
	if (caps->features & SRN_FEATURE_TIMESTAMPS)
		reply->comp_mask |= MLX5_OPEN_HAS_CLOCK;
	if (caps->features & SRN_FEATURE_DEVX)
		reply->comp_mask |= MLX5_OPEN_HAS_SQD2RTS | MLX5_OPEN_HAS_KEY_TAG_UPDATE;
}

int srn_mlx5_open(struct srn_call *call)
{
	struct mlx5_context *context = to_mlx5_context(call->context);
	struct mlx5_open_request request;
	struct mlx5_open_reply reply;
	int err;

	err = srn_call_request(call, &request, sizeof(request));
	if (err)
		return err;
	/* The provider always asks for DEVX first, and then tries again without DEVX. */
	if (request.flags & MLX5_CONTEXT_DEVX && !(call->caps->features & SRN_FEATURE_DEVX))
		return srn_set_error(&call->errinfo, -EOPNOTSUPP, SRN_REASON_PROBE,
				     "DEVX is not offered");
	err = srn_check_flags(call, request.flags, MLX5_CONTEXT_DEVX);
	if (err)
		return err;
	if (!(request.library_caps & MLX5_LIB_DYNAMIC_UAR))
		return srn_set_error(&call->errinfo, -EOPNOTSUPP,
				     SRN_REASON_VERB_UNSUPPORTED,
				     "this libmlx5 is too old to allocate its own UARs");

	context->cqe_version = !!request.max_cqe_version;
	context->devx = request.flags & MLX5_CONTEXT_DEVX;
	call->has_fallback = context->devx;
	describe_context(call->context, &reply);
	err = srn_call_reply(call, &reply, sizeof(reply));
	if (err)
		return err;

	xa_init_flags(&context->uars, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	xa_init_flags(&context->umems, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	srn_mlx5_events_open(context, call->ibdev);
	return 0;
}

/* The RDMA core has destroyed all the context's objects. */
void srn_mlx5_close(struct srn_context *context)
{
	srn_mlx5_events_close(to_mlx5_context(context));
	xa_destroy(&to_mlx5_context(context)->umems);
	xa_destroy(&to_mlx5_context(context)->uars);
}

int srn_mlx5_query_context(struct srn_context *context,
			   struct uverbs_attr_bundle *attrs)
{
	struct mlx5_open_reply reply;

	describe_context(context, &reply);
	return uverbs_copy_to_struct_or_zero(attrs, MLX5_ATTR_QUERY_CONTEXT_REPLY,
					     &reply, sizeof(reply));
}

/* Timestamps count nanoseconds, so one reading of both clocks converts every timestamp. */
static int map_clock_info(struct srn_call *call, struct vm_area_struct *vma)
{
	ktime_t now = ktime_get();
	struct mlx5_clock_info info = {
		.nsec = ktime_mono_to_real(now),
		.cycles = now,
		.mult = 1,
		.mask = S64_MAX,
		.overflow_period = S64_MAX,
	};

	return srn_map_constant(call, vma, &info, sizeof(info));
}

int srn_mlx5_mmap(struct srn_call *call, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff - MLX5_PAGE_FIRST_UAR < MLX5_UAR_INDICES)
		return srn_map_doorbell(call, vma);
	if ((vma->vm_pgoff & ~MLX5_PAGE_DM_INDEX) == MLX5_PAGE_DM)
		return srn_map_dm(call, vma, (vma->vm_pgoff >> 8 & 0xff00) |
				  (vma->vm_pgoff & 0xff));
	if (vma->vm_pgoff == MLX5_PAGE_CLOCK)
		return srn_map_clock(call, vma);
	if (vma->vm_pgoff == MLX5_PAGE_CLOCK_INFO)
		return map_clock_info(call, vma);
	/* With any errno but EINVAL, the provider would ask again for contiguous memory. */
	return srn_map_nothing(call, vma);
}

int srn_mlx5_query_device(struct srn_call *call)
{
	struct mlx5_query_device_reply reply = {
		.length = min(sizeof(reply), call->udata->outlen),
		.max_compressed_cqes = MLX5_MAX_COMPRESSED_CQES,
		.compression_formats = MLX5_COMPRESSION_FORMATS,
		.flags = MLX5_COMPRESSES_128_BYTE_CQES | MLX5_PADS_128_BYTE_CQES |
			 MLX5_SCATTERS_FOR_DCTS,
	};

	return srn_call_reply(call, &reply, sizeof(reply));
}

/* The provider builds the address vector itself, and asks only for the MAC. */
int srn_mlx5_create_ah(struct srn_call *call, const struct srn_address *address,
		       u32 number)
{
	struct mlx5_create_ah_reply reply = { .length = sizeof(reply) };

	memcpy(reply.dmac, address->dmac, sizeof(reply.dmac));
	return srn_call_reply(call, &reply, sizeof(reply));
}
