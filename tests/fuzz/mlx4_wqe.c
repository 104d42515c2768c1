// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "draft.h"
#include "hw/mlx4/wqe.h"

static const enum ib_qp_type types[] = { IB_QPT_RC, IB_QPT_UC, IB_QPT_UD, IB_QPT_XRC_INI };
static struct wqe_reader reader = { .layout = CONNECTX_SGES };
static enum ib_qp_type type;
static u32 stride;

static void read_send(struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	srn_mlx4_read_send(reader.bytes, stride, type, parsed, errinfo);
}

bool fuzz(struct input *input)
{
	u64 wqe[MLX4_MAX_SEND_WQE / sizeof(u64)];
	bool accepted;
	u32 declared;

	type = types[take_byte(input) % ARRAY_SIZE(types)];
	stride = MIN(MLX4_MIN_SEND_WQE << take_byte(input) % 8, MLX4_MAX_SEND_WQE);
	take(input, wqe, sizeof(wqe));
	declared = srn_mlx4_wqe_size((void *)wqe, stride);
	reader.size = MIN(MAX(declared, CX_UNIT), stride);
	reader.bytes = exact_copy(wqe, reader.size);
	reader.read = read_send;
	reader.max_segments = reader.size / CX_UNIT - 1;
	accepted = check_send(&reader);
	assert(!accepted || declared == reader.size);
	free((void *)reader.bytes);
	return accepted;
}
