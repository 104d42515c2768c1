/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * DEVX lets an application send the firmware's commands itself. ioctl.c carries a
 * command to the file that executes it on the core's own objects.
 */
#ifndef SRN_MLX5_DEVX_DEVX_H
#define SRN_MLX5_DEVX_DEVX_H

#include "../mlx5.h"
#include "command.h"

/* What a command has created, or the object of the verbs that a command names. */
struct mlx5_object {
	enum mlx5_object_kind kind;
	u32 number;
	union {
		struct srn_cq *cq;
		struct srn_srq *srq;
		struct srn_qp *qp;
		struct srn_key *key;
		struct srn_pd *pd;	/* of a PSV */
		struct srn_ref *reservation;
	};
	/* The remaining fields are only for an object that a command has created. */
	struct mlx5_context *context;
	struct srn_origin *origin;
	struct list_head subscriptions;
};

/* A command in progress. A function that refuses it may set a status in @command. */
struct mlx5_exchange {
	struct srn_call call;
	struct mlx5_command command;
	void *reply;		/* zeroed, and of at least MLX5_MAX_REPLY bytes */
};

/* Refuses a command whose @field has a @number that the caller's context does not know. */
static inline int srn_mlx5_unknown(struct mlx5_exchange *exchange, const char *field,
				   const char *noun, u32 number)
{
	exchange->command.status = MLX5_STATUS_BAD_RESOURCE;
	return srn_set_error(&exchange->call.errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
			     "%s is %#x, and this context has no such %s", field, number, noun);
}

/* ioctl.c */
extern const struct uapi_definition srn_mlx5_devx_ioctls[];
bool srn_mlx5_offers_devx(struct ib_device *ibdev);
/* Like srn_mlx5_begin_method(). Refuses @verb unless the context was opened for DEVX. */
int srn_mlx5_begin_devx(struct srn_call *call, struct uverbs_attr_bundle *attrs, const char *verb);

/* general.c */
void srn_mlx5_execute_general(struct mlx5_exchange *exchange);

/* queues.c and keys.c. A function that creates an object sets its pointer and its number. */
int srn_mlx5_devx_create_cq(struct mlx5_exchange *exchange, struct mlx5_object *object);
int srn_mlx5_devx_create_rmp(struct mlx5_exchange *exchange, struct mlx5_object *object);
int srn_mlx5_devx_create_qp(struct mlx5_exchange *exchange, struct mlx5_object *object);
int srn_mlx5_devx_create_mkey(struct mlx5_exchange *exchange, struct mlx5_object *object);
int srn_mlx5_devx_create_psv(struct mlx5_exchange *exchange, struct mlx5_object *object);
void srn_mlx5_query_cq(struct srn_cq *cq, struct mlx5_cqc *cqc);
void srn_mlx5_query_rmp(struct srn_srq *srq, struct mlx5_rmpc *rmpc);

/* qp_state.c */
int srn_mlx5_transition(struct mlx5_exchange *exchange, struct srn_qp *qp);
/* Takes a new DC target from RESET to RTR. */
int srn_mlx5_start_dct(struct mlx5_exchange *exchange, struct srn_qp *qp);
void srn_mlx5_query_qp(struct srn_qp *qp, struct mlx5_qpc *qpc);

/* umem.c */
extern const struct uapi_definition srn_mlx5_umem_ioctls[];

/* Where a ring or a doorbell record lies, and the @field of the command that has the @umem_id. */
struct mlx5_place {
	const char *field;
	u32 umem_id;
	u64 offset;
};

/* Makes @queue a view of a ring and of a doorbell record. The caller unpins it on failure too. */
int srn_mlx5_view_queue(struct mlx5_exchange *exchange, struct cx_queue *queue,
			struct mlx5_place ring, u64 size, struct mlx5_place dbrec);

/* events.c */
extern const struct uapi_definition srn_mlx5_event_ioctls[];
void srn_mlx5_events_open(struct mlx5_context *context, struct ib_device *ibdev);
void srn_mlx5_events_close(struct mlx5_context *context);
/* Returns the handler that passes the events of @object to its subscriptions. */
struct srn_event_handler srn_mlx5_event_handler(struct mlx5_object *object);
void srn_mlx5_unsubscribe(struct mlx5_object *object);

#endif
