// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A firmware command is parsed within its mailbox, or refused with a status and a cause. */
#include "fuzz.h"
#include "hw/mlx5/devx/command.h"

#define FIRST_KEY 0x8a0	/* the bit at which the first entry of CREATE_MKEY has its key */

/* What the code that executes a command relies on. */
static void check_accepted(const struct mlx5_command *command, const void *mailbox)
{
	const struct mlx5_qpc *qpc = &command->qpc;
	const struct mlx5_mkc *mkc = &command->mkc;

	assert(command->name && !command->status);
	if (command->opcode == MLX5_CREATE_QP) {
		assert(qpc->st <= MLX5_UD || qpc->st == MLX5_DCI);
		assert(qpc->rq_type <= MLX5_SHARED_RQ || qpc->rq_type == MLX5_NO_RQ);
	}
	if (command->opcode != MLX5_CREATE_MKEY)
		return;
	assert(mkc->access_mode == MLX5_KLM || mkc->access_mode == MLX5_KSM);
	assert(mkc->list.count <= mkc->translations_octword_size);
	assert(mkc->translations_octword_size <= BIT(MLX5_LOG_MAX_ENTRIES));
	for (u32 n = 0; n < mkc->list.count; n++)
		assert(srn_mlx5_key_entry(&mkc->list, n).key ==
		       srn_mlx5_get_bits(mailbox, FIRST_KEY + 128 * (n + mkc->list.repeated), 32));
}

/* With all bits set in the context, a reply reaches as far as it ever can. */
static void check_reply(struct mlx5_command *command)
{
	void *reply = calloc(1, MLX5_MAX_REPLY);

	memset(&command->op_mod, 0xff, sizeof(*command) - offsetof(struct mlx5_command, op_mod));
	srn_mlx5_build_reply(command, reply);
	assert(!srn_mlx5_get_bits(reply, 0, 64));
	free(reply);
}

bool fuzz(struct input *input)
{
	enum mlx5_command_class class = take_byte(input) % (MLX5_QUERIES + 1);
	u32 reply_size = MLX5_MIN_MAILBOX + 2 * take_byte(input);
	u32 size = MLX5_MIN_MAILBOX + 3 * take_byte(input);
	struct srn_error_info errinfo = { SRN_REASON_COUNT };
	void *mailbox = malloc(size);
	struct mlx5_command command;
	int err;

	take(input, mailbox, size);
	err = srn_mlx5_parse_command(&command, class, mailbox, size, reply_size, &errinfo);
	if (err) {
		assert(err == -EINVAL && errinfo.reason < SRN_REASON_COUNT && *errinfo.text);
		assert(command.status || command.name);
	} else {
		check_accepted(&command, mailbox);
	}
	if (!err && class == MLX5_QUERIES)
		check_reply(&command);
	free(mailbox);
	return !err;
}
