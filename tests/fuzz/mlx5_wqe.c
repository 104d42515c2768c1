// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* mlx5's sends, and the receives that it shares with mlx4. */
#include "draft.h"
#include "hw/mlx5/wqe.h"

static const enum ib_qp_type types[] = {
	IB_QPT_RC, IB_QPT_UC, IB_QPT_UD, IB_QPT_XRC_INI, SRN_QPT_DCI,
};

static struct wqe_reader reader = { .layout = CONNECTX_SGES };
static enum ib_qp_type type;

static void read_send(struct srn_parsed_wqe *parsed, struct srn_error_info *errinfo)
{
	srn_mlx5_read_send(reader.bytes, type, parsed, errinfo);
}

static void read_recv(struct srn_recv *recv)
{
	cx_read_recv(reader.bytes, reader.max_segments, recv);
	for (u32 n = 0; n < recv->num_sge; n++)
		assert(recv->sges[n].key != CX_END_OF_LIST);
}

bool fuzz(struct input *input)
{
	u64 wqe[SRN_MAX_WQE / sizeof(u64)];
	bool accepted;

	type = types[take_byte(input) % ARRAY_SIZE(types)];
	take(input, wqe, sizeof(wqe));
	reader.size = MAX(srn_mlx5_wqe_size((void *)wqe), CX_UNIT);
	reader.bytes = exact_copy(wqe, reader.size);
	reader.read = read_send;
	reader.max_segments = reader.size / CX_UNIT - 1;
	accepted = check_send(&reader);

	reader.max_segments = MIN(reader.size / CX_UNIT, SRN_MAX_RECV_SGE);
	check_recv(&reader, read_recv);
	free((void *)reader.bytes);
	return accepted;
}
