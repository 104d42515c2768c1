// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each back end declares its vendor's commands itself. The kernel's uapi headers judge them. */
#include "hw/bnxt_re/abi.h"
#include "hw/mana/abi.h"
#include "hw/mlx4/abi.h"
#include "hw/mlx5/abi.h"
#include "unit.h"

#ifndef HAVE_UAPI

TEST(commands_match_the_uapi_headers)
{
	skip("UAPI names no rdma/ headers of Linux 6.12 or later; make test-unit supplies them");
}

#else

#include <rdma/bnxt_re-abi.h>
#include <rdma/mana-abi.h>
#include <rdma/mlx4-abi.h>
#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_cmds.h>

struct span {
	size_t start, end;
};

#define SPAN(type, field) ({						\
	struct type object;						\
	__auto_type member = &object.field;				\
	size_t start = (char *)member - (char *)&object;		\
									\
	(struct span){ start, start + sizeof(*member) };		\
})

static void check_span(int line, struct span ours, struct span theirs)
{
	check_eq(line, "the field's offset", ours.start, theirs.start);
	check_eq(line, "the field's end", ours.end, theirs.end);
}

#define SAME_FIELD(ours, field, theirs, their_field) \
	check_span(__LINE__, SPAN(ours, field), SPAN(theirs, their_field))

/* The kernel's structures grow, so a size is given by the last field that ours covers. */
#define ENDS_WITH(ours, theirs, last) CHECK_EQ(sizeof(struct ours), SPAN(theirs, last).end)

TEST(mlx5_opens)
{
	SAME_FIELD(mlx5_open_request, total_bfregs,
		   mlx5_ib_alloc_ucontext_req_v2, total_num_bfregs);
	SAME_FIELD(mlx5_open_request, low_latency_bfregs,
		   mlx5_ib_alloc_ucontext_req_v2, num_low_latency_bfregs);
	SAME_FIELD(mlx5_open_request, flags, mlx5_ib_alloc_ucontext_req_v2, flags);
	SAME_FIELD(mlx5_open_request, comp_mask, mlx5_ib_alloc_ucontext_req_v2, comp_mask);
	SAME_FIELD(mlx5_open_request, max_cqe_version,
		   mlx5_ib_alloc_ucontext_req_v2, max_cqe_version);
	SAME_FIELD(mlx5_open_request, library_caps, mlx5_ib_alloc_ucontext_req_v2, lib_caps);
	ENDS_WITH(mlx5_open_request, mlx5_ib_alloc_ucontext_req_v2, lib_caps);

	SAME_FIELD(mlx5_open_reply, qp_table_size, mlx5_ib_alloc_ucontext_resp, qp_tab_size);
	SAME_FIELD(mlx5_open_reply, blueflame_size, mlx5_ib_alloc_ucontext_resp, bf_reg_size);
	SAME_FIELD(mlx5_open_reply, total_bfregs, mlx5_ib_alloc_ucontext_resp, tot_bfregs);
	SAME_FIELD(mlx5_open_reply, cache_line_size, mlx5_ib_alloc_ucontext_resp, cache_line_size);
	SAME_FIELD(mlx5_open_reply, max_send_wqe_size, mlx5_ib_alloc_ucontext_resp, max_sq_desc_sz);
	SAME_FIELD(mlx5_open_reply, max_recv_wqe_size, mlx5_ib_alloc_ucontext_resp, max_rq_desc_sz);
	SAME_FIELD(mlx5_open_reply, max_send_blocks, mlx5_ib_alloc_ucontext_resp, max_send_wqebb);
	SAME_FIELD(mlx5_open_reply, max_recv_wr, mlx5_ib_alloc_ucontext_resp, max_recv_wr);
	SAME_FIELD(mlx5_open_reply, max_srq_wr, mlx5_ib_alloc_ucontext_resp, max_srq_recv_wr);
	SAME_FIELD(mlx5_open_reply, ports, mlx5_ib_alloc_ucontext_resp, num_ports);
	SAME_FIELD(mlx5_open_reply, flow_action_flags,
		   mlx5_ib_alloc_ucontext_resp, flow_action_flags);
	SAME_FIELD(mlx5_open_reply, comp_mask, mlx5_ib_alloc_ucontext_resp, comp_mask);
	SAME_FIELD(mlx5_open_reply, length, mlx5_ib_alloc_ucontext_resp, response_length);
	SAME_FIELD(mlx5_open_reply, cqe_version, mlx5_ib_alloc_ucontext_resp, cqe_version);
	SAME_FIELD(mlx5_open_reply, vendor_commands, mlx5_ib_alloc_ucontext_resp, cmds_supp_uhw);
	SAME_FIELD(mlx5_open_reply, eth_min_inline, mlx5_ib_alloc_ucontext_resp, eth_min_inline);
	SAME_FIELD(mlx5_open_reply, clock_info_versions,
		   mlx5_ib_alloc_ucontext_resp, clock_info_versions);
	SAME_FIELD(mlx5_open_reply, core_clock_offset,
		   mlx5_ib_alloc_ucontext_resp, hca_core_clock_offset);
	SAME_FIELD(mlx5_open_reply, log_uar_size, mlx5_ib_alloc_ucontext_resp, log_uar_size);
	SAME_FIELD(mlx5_open_reply, uars_per_page, mlx5_ib_alloc_ucontext_resp, num_uars_per_page);
	SAME_FIELD(mlx5_open_reply, dynamic_bfregs, mlx5_ib_alloc_ucontext_resp, num_dyn_bfregs);
	SAME_FIELD(mlx5_open_reply, null_key, mlx5_ib_alloc_ucontext_resp, dump_fill_mkey);
	ENDS_WITH(mlx5_open_reply, mlx5_ib_alloc_ucontext_resp, dump_fill_mkey);
}

TEST(mlx5_describes_the_device)
{
	SAME_FIELD(mlx5_query_device_reply, comp_mask, mlx5_ib_query_device_resp, comp_mask);
	SAME_FIELD(mlx5_query_device_reply, length, mlx5_ib_query_device_resp, response_length);
	ENDS_WITH(mlx5_query_device_reply, mlx5_ib_query_device_resp, reg_c0);

	SAME_FIELD(mlx5_create_ah_reply, length, mlx5_ib_create_ah_resp, response_length);
	SAME_FIELD(mlx5_create_ah_reply, dmac, mlx5_ib_create_ah_resp, dmac);
	ENDS_WITH(mlx5_create_ah_reply, mlx5_ib_create_ah_resp, reserved);

	SAME_FIELD(mlx5_clock_info, sequence, mlx5_ib_clock_info, sign);
	SAME_FIELD(mlx5_clock_info, nsec, mlx5_ib_clock_info, nsec);
	SAME_FIELD(mlx5_clock_info, cycles, mlx5_ib_clock_info, cycles);
	SAME_FIELD(mlx5_clock_info, fraction, mlx5_ib_clock_info, frac);
	SAME_FIELD(mlx5_clock_info, mult, mlx5_ib_clock_info, mult);
	SAME_FIELD(mlx5_clock_info, shift, mlx5_ib_clock_info, shift);
	SAME_FIELD(mlx5_clock_info, mask, mlx5_ib_clock_info, mask);
	SAME_FIELD(mlx5_clock_info, overflow_period, mlx5_ib_clock_info, overflow_period);
	ENDS_WITH(mlx5_clock_info, mlx5_ib_clock_info, overflow_period);
}

TEST(mlx5_creates_cqs_and_srqs)
{
	SAME_FIELD(mlx5_create_cq_request, ring, mlx5_ib_create_cq, buf_addr);
	SAME_FIELD(mlx5_create_cq_request, dbrec, mlx5_ib_create_cq, db_addr);
	SAME_FIELD(mlx5_create_cq_request, cqe_size, mlx5_ib_create_cq, cqe_size);
	SAME_FIELD(mlx5_create_cq_request, compression, mlx5_ib_create_cq, cqe_comp_en);
	SAME_FIELD(mlx5_create_cq_request, compression_format,
		   mlx5_ib_create_cq, cqe_comp_res_format);
	SAME_FIELD(mlx5_create_cq_request, flags, mlx5_ib_create_cq, flags);
	SAME_FIELD(mlx5_create_cq_request, uar_index, mlx5_ib_create_cq, uar_page_index);
	ENDS_WITH(mlx5_create_cq_request, mlx5_ib_create_cq, reserved1);

	SAME_FIELD(mlx5_resize_cq_request, ring, mlx5_ib_resize_cq, buf_addr);
	SAME_FIELD(mlx5_resize_cq_request, cqe_size, mlx5_ib_resize_cq, cqe_size);
	ENDS_WITH(mlx5_resize_cq_request, mlx5_ib_resize_cq, reserved1);

	SAME_FIELD(mlx5_create_srq_request, ring, mlx5_ib_create_srq, buf_addr);
	SAME_FIELD(mlx5_create_srq_request, dbrec, mlx5_ib_create_srq, db_addr);
	SAME_FIELD(mlx5_create_srq_request, flags, mlx5_ib_create_srq, flags);
	SAME_FIELD(mlx5_create_srq_request, user_index, mlx5_ib_create_srq, uidx);
	ENDS_WITH(mlx5_create_srq_request, mlx5_ib_create_srq, reserved1);
}

TEST(mlx5_creates_and_modifies_qps)
{
	SAME_FIELD(mlx5_create_qp_request, ring, mlx5_ib_create_qp, buf_addr);
	SAME_FIELD(mlx5_create_qp_request, dbrec, mlx5_ib_create_qp, db_addr);
	SAME_FIELD(mlx5_create_qp_request, send_blocks, mlx5_ib_create_qp, sq_wqe_count);
	SAME_FIELD(mlx5_create_qp_request, recv_wqes, mlx5_ib_create_qp, rq_wqe_count);
	SAME_FIELD(mlx5_create_qp_request, recv_wqe_shift, mlx5_ib_create_qp, rq_wqe_shift);
	SAME_FIELD(mlx5_create_qp_request, flags, mlx5_ib_create_qp, flags);
	SAME_FIELD(mlx5_create_qp_request, user_index, mlx5_ib_create_qp, uidx);
	SAME_FIELD(mlx5_create_qp_request, bfreg_index, mlx5_ib_create_qp, bfreg_index);
	SAME_FIELD(mlx5_create_qp_request, dc_key, mlx5_ib_create_qp, access_key);
	ENDS_WITH(mlx5_create_qp_request, mlx5_ib_create_qp, access_key);

	SAME_FIELD(mlx5_create_qp_reply, bfreg_index, mlx5_ib_create_qp_resp, bfreg_index);
	SAME_FIELD(mlx5_create_qp_reply, ece_options, mlx5_ib_create_qp_resp, ece_options);
	ENDS_WITH(mlx5_create_qp_reply, mlx5_ib_create_qp_resp, tir_icm_addr);

	SAME_FIELD(mlx5_modify_qp_request, comp_mask, mlx5_ib_modify_qp, comp_mask);
	SAME_FIELD(mlx5_modify_qp_request, burst, mlx5_ib_modify_qp, burst_info);
	SAME_FIELD(mlx5_modify_qp_request, ece_options, mlx5_ib_modify_qp, ece_options);
	ENDS_WITH(mlx5_modify_qp_request, mlx5_ib_modify_qp, ece_options);

	SAME_FIELD(mlx5_modify_qp_reply, length, mlx5_ib_modify_qp_resp, response_length);
	SAME_FIELD(mlx5_modify_qp_reply, dctn, mlx5_ib_modify_qp_resp, dctn);
	SAME_FIELD(mlx5_modify_qp_reply, ece_options, mlx5_ib_modify_qp_resp, ece_options);
	ENDS_WITH(mlx5_modify_qp_reply, mlx5_ib_modify_qp_resp, reserved);
}

TEST(mlx5_constants)
{
	CHECK_EQ(MLX5_ABI_VERSION, MLX5_IB_UVERBS_ABI_VERSION);
	CHECK_EQ(MLX5_CONTEXT_DEVX, MLX5_IB_ALLOC_UCTX_DEVX);
	CHECK_EQ(MLX5_LIB_DYNAMIC_UAR, MLX5_LIB_CAP_DYN_UAR);
	CHECK_EQ(MLX5_OPEN_HAS_NULL_KEY, MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_DUMP_FILL_MKEY);
	CHECK_EQ(MLX5_OPEN_HAS_ECE, MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_ECE);
	CHECK_EQ(MLX5_VENDOR_QUERY_DEVICE, MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE);
	CHECK_EQ(MLX5_VENDOR_CREATE_AH, MLX5_USER_CMDS_SUPP_UHW_CREATE_AH);
	CHECK_EQ(MLX5_INLINE_MODE_NONE, MLX5_USER_INLINE_MODE_NONE);
	CHECK_EQ(MLX5_CLOCK_INFO_V1, BIT(MLX5_IB_CLOCK_INFO_V1));
	CHECK_EQ(MLX5_CQ_UAR_INDEX, MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX);
	CHECK_EQ(MLX5_SRQ_SIGNATURE, MLX5_SRQ_FLAG_SIGNATURE);
	CHECK_EQ(MLX5_QP_SIGNATURE, MLX5_QP_FLAG_SIGNATURE);
	CHECK_EQ(MLX5_QP_SCATTER_TO_CQE, MLX5_QP_FLAG_SCATTER_CQE);
	CHECK_EQ(MLX5_QP_BFREG_INDEX, MLX5_QP_FLAG_BFREG_INDEX);
	CHECK_EQ(MLX5_QP_ALLOW_SCATTER_TO_CQE, MLX5_QP_FLAG_ALLOW_SCATTER_CQE);
	CHECK_EQ(MLX5_QP_UAR_INDEX, MLX5_QP_FLAG_UAR_PAGE_INDEX);
	CHECK_EQ(MLX5_PAGE_CLOCK_INFO, MLX5_IB_MMAP_CLOCK_INFO << 8);
	CHECK_EQ(MLX5_PAGE_DM, MLX5_IB_MMAP_DEVICE_MEM << 8);
}

TEST(mlx5_ioctls)
{
	CHECK_EQ(MLX5_OBJECT_UAR, MLX5_IB_OBJECT_UAR);
	CHECK_EQ(MLX5_METHOD_UAR_ALLOC, MLX5_IB_METHOD_UAR_OBJ_ALLOC);
	CHECK_EQ(MLX5_METHOD_UAR_DESTROY, MLX5_IB_METHOD_UAR_OBJ_DESTROY);
	CHECK_EQ(MLX5_ATTR_UAR_HANDLE, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE);
	CHECK_EQ(MLX5_ATTR_UAR_HANDLE, MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE);
	CHECK_EQ(MLX5_ATTR_UAR_TYPE, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE);
	CHECK_EQ(MLX5_ATTR_UAR_MMAP_OFFSET, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET);
	CHECK_EQ(MLX5_ATTR_UAR_MMAP_LENGTH, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH);
	CHECK_EQ(MLX5_ATTR_UAR_INDEX, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID);
	CHECK_EQ(MLX5_UAR_BLUEFLAME, MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF);
	CHECK_EQ(MLX5_UAR_NON_CACHED, MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC);
	CHECK_EQ(MLX5_ATTR_QUERY_CONTEXT_REPLY, MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX);
	CHECK_EQ(MLX5_METHOD_PD_QUERY, MLX5_IB_METHOD_PD_QUERY);
	CHECK_EQ(MLX5_ATTR_PD_HANDLE, MLX5_IB_ATTR_QUERY_PD_HANDLE);
	CHECK_EQ(MLX5_ATTR_PD_NUMBER, MLX5_IB_ATTR_QUERY_PD_RESP_PDN);
	CHECK_EQ(MLX5_ATTR_ALLOC_DM_OFFSET, MLX5_IB_ATTR_ALLOC_DM_RESP_START_OFFSET);
	CHECK_EQ(MLX5_ATTR_ALLOC_DM_INDEX, MLX5_IB_ATTR_ALLOC_DM_RESP_PAGE_INDEX);
	CHECK_EQ(MLX5_ATTR_ALLOC_DM_TYPE, MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE);
	CHECK_EQ(MLX5_DM_PLAIN, MLX5_IB_UAPI_DM_TYPE_MEMIC);
	CHECK_EQ(MLX5_METHOD_DM_QUERY, MLX5_IB_METHOD_DM_QUERY);
	CHECK_EQ(MLX5_ATTR_DM_HANDLE, MLX5_IB_ATTR_QUERY_DM_REQ_HANDLE);
	CHECK_EQ(MLX5_ATTR_DM_OFFSET, MLX5_IB_ATTR_QUERY_DM_RESP_START_OFFSET);
	CHECK_EQ(MLX5_ATTR_DM_INDEX, MLX5_IB_ATTR_QUERY_DM_RESP_PAGE_INDEX);
	CHECK_EQ(MLX5_ATTR_DM_LENGTH, MLX5_IB_ATTR_QUERY_DM_RESP_LENGTH);
}

TEST(mlx4_commands)
{
	CHECK_EQ(MLX4_ABI_VERSION, MLX4_IB_UVERBS_ABI_VERSION);

	SAME_FIELD(mlx4_open_reply, flags, mlx4_ib_alloc_ucontext_resp, dev_caps);
	SAME_FIELD(mlx4_open_reply, table_size, mlx4_ib_alloc_ucontext_resp, qp_tab_size);
	SAME_FIELD(mlx4_open_reply, blueflame_size, mlx4_ib_alloc_ucontext_resp, bf_reg_size);
	SAME_FIELD(mlx4_open_reply, blueflames_per_page,
		   mlx4_ib_alloc_ucontext_resp, bf_regs_per_page);
	SAME_FIELD(mlx4_open_reply, cqe_size, mlx4_ib_alloc_ucontext_resp, cqe_size);
	ENDS_WITH(mlx4_open_reply, mlx4_ib_alloc_ucontext_resp, cqe_size);

	SAME_FIELD(mlx4_query_device_reply, comp_mask, mlx4_uverbs_ex_query_device_resp, comp_mask);
	SAME_FIELD(mlx4_query_device_reply, length,
		   mlx4_uverbs_ex_query_device_resp, response_length);
	ENDS_WITH(mlx4_query_device_reply, mlx4_uverbs_ex_query_device_resp, tso_caps);

	SAME_FIELD(mlx4_queue_request, ring, mlx4_ib_create_cq, buf_addr);
	SAME_FIELD(mlx4_queue_request, dbrec, mlx4_ib_create_cq, db_addr);
	ENDS_WITH(mlx4_queue_request, mlx4_ib_create_cq, db_addr);

	SAME_FIELD(mlx4_queue_request, ring, mlx4_ib_create_srq, buf_addr);
	SAME_FIELD(mlx4_queue_request, dbrec, mlx4_ib_create_srq, db_addr);
	ENDS_WITH(mlx4_queue_request, mlx4_ib_create_srq, db_addr);

	SAME_FIELD(mlx4_queue_request, ring, mlx4_ib_resize_cq, buf_addr);

	SAME_FIELD(mlx4_create_qp_request, ring, mlx4_ib_create_qp, buf_addr);
	SAME_FIELD(mlx4_create_qp_request, dbrec, mlx4_ib_create_qp, db_addr);
	SAME_FIELD(mlx4_create_qp_request, send_entries_shift, mlx4_ib_create_qp, log_sq_bb_count);
	SAME_FIELD(mlx4_create_qp_request, send_stride_shift, mlx4_ib_create_qp, log_sq_stride);
	SAME_FIELD(mlx4_create_qp_request, no_prefetch, mlx4_ib_create_qp, sq_no_prefetch);
	SAME_FIELD(mlx4_create_qp_request, inline_recv_size, mlx4_ib_create_qp, inl_recv_sz);
	ENDS_WITH(mlx4_create_qp_request, mlx4_ib_create_qp, inl_recv_sz);
}

TEST(bnxt_opens)
{
	CHECK_EQ(BNXT_ABI_VERSION, BNXT_RE_ABI_VERSION);
	CHECK_EQ(BNXT_OPEN_VARIABLE_WQES, BNXT_RE_COMP_MASK_REQ_UCNTX_VAR_WQE_SUPPORT);
	CHECK_EQ(BNXT_OPEN_HAS_CHIP, BNXT_RE_UCNTX_CMASK_HAVE_CCTX);
	CHECK_EQ(BNXT_SHARED_AH, BNXT_RE_AVID_OFFT);

	SAME_FIELD(bnxt_open_request, comp_mask, bnxt_re_uctx_req, comp_mask);
	ENDS_WITH(bnxt_open_request, bnxt_re_uctx_req, comp_mask);

	SAME_FIELD(bnxt_open_reply, device, bnxt_re_uctx_resp, dev_id);
	SAME_FIELD(bnxt_open_reply, max_qp, bnxt_re_uctx_resp, max_qp);
	SAME_FIELD(bnxt_open_reply, page_size, bnxt_re_uctx_resp, pg_size);
	SAME_FIELD(bnxt_open_reply, cqe_size, bnxt_re_uctx_resp, cqe_sz);
	SAME_FIELD(bnxt_open_reply, max_cqe, bnxt_re_uctx_resp, max_cqd);
	SAME_FIELD(bnxt_open_reply, comp_mask, bnxt_re_uctx_resp, comp_mask);
	SAME_FIELD(bnxt_open_reply, chip, bnxt_re_uctx_resp, chip_id0);
	ENDS_WITH(bnxt_open_reply, bnxt_re_uctx_resp, rsvd1);

	SAME_FIELD(bnxt_alloc_pd_reply, pdn, bnxt_re_pd_resp, pdid);
	SAME_FIELD(bnxt_alloc_pd_reply, doorbell_index, bnxt_re_pd_resp, dpi);
	SAME_FIELD(bnxt_alloc_pd_reply, doorbell_offset, bnxt_re_pd_resp, dbr);
	ENDS_WITH(bnxt_alloc_pd_reply, bnxt_re_pd_resp, dbr);
}

TEST(bnxt_creates_queues)
{
	SAME_FIELD(bnxt_queue_request, ring, bnxt_re_cq_req, cq_va);

	SAME_FIELD(bnxt_queue_request, ring, bnxt_re_resize_cq_req, cq_va);

	SAME_FIELD(bnxt_queue_request, ring, bnxt_re_srq_req, srqva);

	SAME_FIELD(bnxt_create_cq_reply, cqn, bnxt_re_cq_resp, cqid);
	SAME_FIELD(bnxt_create_cq_reply, tail, bnxt_re_cq_resp, tail);
	SAME_FIELD(bnxt_create_cq_reply, phase, bnxt_re_cq_resp, phase);
	SAME_FIELD(bnxt_create_cq_reply, comp_mask, bnxt_re_cq_resp, comp_mask);
	ENDS_WITH(bnxt_create_cq_reply, bnxt_re_cq_resp, comp_mask);

	SAME_FIELD(bnxt_create_qp_request, send_ring, bnxt_re_qp_req, qpsva);
	SAME_FIELD(bnxt_create_qp_request, recv_ring, bnxt_re_qp_req, qprva);
	SAME_FIELD(bnxt_create_qp_request, handle, bnxt_re_qp_req, qp_handle);
	ENDS_WITH(bnxt_create_qp_request, bnxt_re_qp_req, qp_handle);

	SAME_FIELD(bnxt_number_reply, number, bnxt_re_qp_resp, qpid);

	SAME_FIELD(bnxt_number_reply, number, bnxt_re_srq_resp, srqid);
	SAME_FIELD(bnxt_number_reply, comp_mask, bnxt_re_srq_resp, comp_mask);
	ENDS_WITH(bnxt_number_reply, bnxt_re_srq_resp, comp_mask);
}

TEST(mana_commands)
{
	CHECK_EQ(MANA_ABI_VERSION, MANA_IB_UVERBS_ABI_VERSION);
	CHECK_EQ(MANA_DRIVER_ID, RDMA_DRIVER_MANA);
	CHECK_EQ(MANA_RDMA_CQ, MANA_IB_CREATE_RNIC_CQ);
	CHECK_EQ(MANA_RINGS * sizeof(u32), SPAN(mana_ib_create_rc_qp_resp, queue_id).end);

	SAME_FIELD(mana_create_cq_request, ring, mana_ib_create_cq, buf_addr);
	SAME_FIELD(mana_create_cq_request, flags, mana_ib_create_cq, flags);
	ENDS_WITH(mana_create_cq_request, mana_ib_create_cq, reserved1);

	SAME_FIELD(mana_create_cq_reply, cqn, mana_ib_create_cq_resp, cqid);
	ENDS_WITH(mana_create_cq_reply, mana_ib_create_cq_resp, reserved);

	SAME_FIELD(mana_create_qp_request, rings, mana_ib_create_rc_qp, queue_buf);
	SAME_FIELD(mana_create_qp_request, sizes, mana_ib_create_rc_qp, queue_size);
	ENDS_WITH(mana_create_qp_request, mana_ib_create_rc_qp, queue_size);
}

#endif
