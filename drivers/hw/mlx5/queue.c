// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What CQs, QPs and SRQs have in common. */
#include "mlx5.h"
#include "wqe.h"

#define MLX5_RECORD_SIZE 8

/* On failure too, the caller unpins. */
int srn_mlx5_queue_pin(struct mlx5_queue *queue, struct srn_call *call,
		       u64 ring, u64 size, u64 record)
{
	/* With these alignments, no CQE or record word crosses a page. */
	return srn_buffer_pin(&queue->ring, call, "ring", ring, size, MLX5_BLOCK) ?:
	       srn_buffer_pin(&queue->record, call, "doorbell record", record,
			      MLX5_RECORD_SIZE, sizeof(__be32));
}

void srn_mlx5_queue_unpin(struct mlx5_queue *queue)
{
	srn_buffer_unpin(&queue->record);
	srn_buffer_unpin(&queue->ring);
}

int srn_mlx5_queue_posted(const struct mlx5_queue *queue,
			  enum mlx5_record_word word, u16 taken, u32 entries,
			  struct srn_cause *cause)
{
	u16 record, ahead;

	if (!entries)
		return -EAGAIN;

	record = be32_to_cpu(READ_ONCE(*srn_mlx5_record(queue, word)));
	/* The library wrote the entries before the record. */
	smp_rmb();
	ahead = record - taken;
	if (ahead > entries)
		return srn_blame(cause, -EINVAL, SRN_REASON_QUEUE_CORRUPT,
				 "the %s doorbell record is %u, %u ahead in a ring of %u",
				 word == MLX5_RECORD_SEND ? "send" : "receive",
				 record, ahead, entries);
	return ahead ?: -EAGAIN;
}

int srn_mlx5_check_ring_size(struct srn_call *call, const char *what,
			     u32 entries, u32 limit)
{
	if (entries <= limit && (!entries || is_power_of_2(entries)))
		return 0;
	return srn_blame(&call->cause, -EINVAL, SRN_REASON_VERB_INVALID,
			 "the %s has %u entries, not a power of two up to %u",
			 what, entries, limit);
}

int srn_mlx5_check_flags(struct srn_call *call, u32 flags, u32 offered)
{
	if (!(flags & ~offered))
		return 0;
	return srn_blame(&call->cause, -EOPNOTSUPP, SRN_REASON_VERB_UNSUPPORTED,
			 "vendor flags %#x are not offered", flags & ~offered);
}

int srn_mlx5_reply_number(struct srn_call *call, u32 number)
{
	struct mlx5_number_reply reply = { .number = number };

	return srn_call_reply(call, &reply, sizeof(reply));
}
