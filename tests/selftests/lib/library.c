// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the vendors' libraries cannot do, whatever the adapter offers. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "remote.h"

#define ANY	{ 0, INT_MAX }

static const struct limit {
	enum library_feature feature;
	enum vendor vendor;
	struct {
		int first, last;
	} releases;		/* of rdma-core */
	const char *why;
	struct {
		int release, point;
	} fixed[8];		/* the first stable release of a series with the fix */
} limits[] = {
	{ LIB_WR_API, MLX4, ANY, "create_qp_ex() has no ibv_wr_*() interface" },
	{ LIB_WR_API, MANA, ANY, "mana_create_qp_ex() has no ibv_wr_*() interface" },
	{ LIB_WR_API, BNXT, { 0, 55 }, "bnxt_re_create_qp() has no ibv_wr_*() interface" },
	{ LIB_WR_ATOMICS, BNXT, ANY, "bnxt_re_send_wr_set_sge_list() refuses atomics" },
	{ LIB_ERRNO, BNXT, ANY, "bnxt_re_check_qp_limits() refuses without setting errno" },
	{ LIB_RC, MANA, { 0, 52 }, "mana_create_qp() makes only raw packet QPs" },
	/* Upstream's 56 has these limits too; Debian's has the fixes of 57. */
	{ LIB_ERRORS, MANA, { 0, 55 }, "mana_poll_cq() reports no error and no flush" },
	{ LIB_SIGNAL_ALL, MANA, { 0, 55 }, "mana_post_send() ignores sq_sig_all" },
	{ LIB_ALL_STATUSES, MANA, { 0, 59 }, "vendor_error_to_wc_error() lacks exceeded retries" },
	{ LIB_ALL_STATUSES, MANA, { 0, 60 }, "vendor_error_to_wc_error() lacks protection errors",
	  { { 57, 2 }, { 58, 1 }, { 59, 1 }, { 60, 1 } } },
	{ LIB_EXACT_FLUSH, MANA, { 0, 61 }, "it flushes unsignalled requests that are done" },
	{ LIB_POST_IN_ERROR, MANA, ANY, "mana_post_send() and mana_post_recv() refuse ERR" },
	{ LIB_POST_IN_ERROR, BNXT, { 0, 55 }, "bnxt_re_post_send() refuses ERR" },
	{ LIB_POST_IN_DRAIN, MANA, { 56, INT_MAX }, "mana_post_send() refuses SQD" },
	{ LIB_POST_IN_DRAIN, BNXT, { 0, 55 }, "bnxt_re_post_send() refuses SQD" },
	{ LIB_REUSE, BNXT, { 0, 55 }, "bnxt_re_modify_qp() resets only some of its indices" },
	{ LIB_QUERY_QP, MANA, ANY, "it has no query_qp" },
	{ LIB_SOLICITED, MANA, ANY, "mana_arm_cq() refuses solicited-only" },
	{ LIB_EXACT_ARMING, BNXT, { 0, 55 }, "bnxt_re_poll_cq() repeats each arming" },
	{ LIB_READ_LENGTH, MANA, ANY, "mana_poll_cq() gives no byte_len for sends" },
	{ LIB_MANY_READS, MANA, ANY, "get_queue_size() leaves room for 128 READs" },
	{ LIB_SGE_LISTS, MANA, { 53, 60 }, "gdma_post_sq_wqe() repeats a list's first SGE",
	  { { 53, 5 }, { 54, 4 }, { 55, 3 }, { 56, 3 },
	    { 57, 2 }, { 58, 1 }, { 59, 1 }, { 60, 1 } } },
	{ LIB_INLINE_LISTS, BNXT, { 0, 55 }, "bnxt_re_build_sge() overlaps inline pieces" },
	{ LIB_OVERRUN_EVENT, MANA, ANY, "only gdma_read_cqe() can tell an overrun" },
	{ LIB_RESIZE_CQ, MANA, ANY, "it has no resize_cq" },
	{ LIB_RESIZE_CQ, BNXT, { 0, 45 }, "it has no resize_cq" },
	{ LIB_RESIZE_CQ, BNXT, { 46, 50 }, "bnxt_re_resize_cq_complete() keeps the old phase" },
	{ LIB_REFUSED_RESIZE, BNXT, { 51, 53 }, "bnxt_re_resize_cq() frees the ring in use" },
	{ LIB_FULL_CQ, BNXT, { 51, 53 }, "bnxt_re_poll_one() tells its index only twice a lap" },
	{ LIB_DEVICE_MEMORY, MANA, { 0, 61 }, "it has no alloc_dm" },
	{ LIB_DMABUF, MLX4, ANY, "it has no reg_dmabuf_mr" },
	{ LIB_DMABUF, BNXT, { 0, 47 }, "it has no reg_dmabuf_mr" },
	{ LIB_DMABUF, MANA, { 0, 56 }, "it has no reg_dmabuf_mr" },
};

enum vendor vendor_of(const struct node *node)
{
	switch (node->attr.vendor_id) {
	case 0x02c9:
		/* The ConnectX-3 and its Pro. */
		return node->attr.vendor_part_id == 4099 || node->attr.vendor_part_id == 4103 ?
		       MLX4 : MLX5;
	case 0x14e4:
		return BNXT;
	case 0x1414:
		return MANA;
	default:
		return OTHER_VENDOR;
	}
}

/* The library's file is libibverbs.so.1.MINOR.RELEASE.POINT. */
static const int *local_version(void)
{
	static const char prefix[] = "libibverbs.so.1.";
	static int version[2];

	if (!version[0]) {
		char *name = MUST(strstr(MUST(read_text("/proc/self/maps")), prefix));

		if (sscanf(name + strlen(prefix), "%*d.%d.%d", &version[0], &version[1]) != 2)
			FAIL("the name of libibverbs does not give its release");
	}
	return version;
}

int rdma_core_release(void)
{
	return local_version()[0];
}

int rdma_core_point_release(void)
{
	return local_version()[1];
}

static int release_of(const struct node *node)
{
	return node->remote ? node->remote->rdma_core : rdma_core_release();
}

static bool applies(const struct limit *limit, const struct node *node)
{
	int point = node->remote ? node->remote->rdma_core_point : rdma_core_point_release();
	int release = release_of(node);

	for (int i = 0; i < ARRAY_SIZE(limit->fixed); i++)
		if (limit->fixed[i].release == release && limit->fixed[i].point <= point)
			return false;
	return limit->vendor == vendor_of(node) && limit->releases.first <= release &&
	       release <= limit->releases.last;
}

static const struct limit *find_limit(enum library_feature feature)
{
	for (const struct limit *l = limits; l < limits + ARRAY_SIZE(limits); l++)
		if (l->feature == feature && (applies(l, &near) || applies(l, &far)))
			return l;
	return NULL;
}

bool library_has(enum library_feature feature)
{
	return !find_limit(feature);
}

void need_library(enum library_feature feature)
{
	static const char * const names[] = {
		[MLX5] = "libmlx5", [MLX4] = "libmlx4", [BNXT] = "libbnxt_re", [MANA] = "libmana",
	};
	const struct limit *limit = find_limit(feature);

	if (limit)
		skip("%s %d: %s", names[limit->vendor],
		     release_of(applies(limit, &near) ? &near : &far), limit->why);
}

/* The features test holds what each back end lacks against the manual. */
void skip_if_unsupported(bool failed, const char *what)
{
	if (failed && errno == EOPNOTSUPP &&
	    (far.remote || !is_softrnic(&near) || vendor_of(&near) != MLX5))
		skip("the device or its library has no %s", what);
}

int kernel_command(int fd, u32 number, const void *request, size_t request_size, void *reply,
		   size_t reply_size)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		u64 reply;
		u8 request[64];
	} command = { .reply = (uintptr_t)reply };
	size_t size = offsetof(typeof(command), request) + request_size;

	CHECK(size <= sizeof(command));
	command.header = (struct ib_uverbs_cmd_hdr){ number, size / 4, reply_size / 4 };
	memcpy(command.request, request, request_size);
	return write(fd, &command, size) < 0 ? errno : 0;
}

/* With the kernel's command, which needs nothing of a vendor's library. */
struct ib_uverbs_query_qp_resp query_in_kernel(const struct ibv_qp *qp)
{
	struct ib_uverbs_query_qp_resp reply = {};
	const u32 request[] = { qp->handle, IBV_QP_STATE };

	if (qp->context == &remote_context)
		return remote_query_in_kernel(qp);
	CHECK_OK(kernel_command(qp->context->cmd_fd, IB_USER_VERBS_CMD_QUERY_QP, request,
				sizeof(request), &reply, sizeof(reply)));
	return reply;
}
