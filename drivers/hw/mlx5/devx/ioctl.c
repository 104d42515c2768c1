// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ioctls that carry commands: copying the mailboxes, and the life of an object. */
#define UVERBS_MODULE_NAME srn_mlx5

#include <rdma/uverbs_ioctl.h>
#include <rdma/uverbs_named_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "devx.h"

/* Programs only print a syndrome. Its low byte tells the reasons apart, and the log says more. */
#define MLX5_SYNDROME_BASE 0x5f7700

bool srn_mlx5_offers_devx(struct ib_device *ibdev)
{
	return srn_device_caps(ibdev)->features & SRN_FEATURE_DEVX;
}

static int check_context(struct srn_call *call)
{
	if (to_mlx5_context(call->context)->devx)
		return 0;
	return srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_INVALID,
			     "the context was not opened for DEVX");
}

int srn_mlx5_begin_devx(struct srn_call *call, struct uverbs_attr_bundle *attrs, const char *verb)
{
	return srn_mlx5_begin_method(call, attrs) ?: srn_call_end(call, verb, check_context(call));
}

/* Returns 0 for the errors that the vendor's driver, and not the firmware, would give. */
static enum mlx5_status status_for(const struct mlx5_exchange *exchange, int err)
{
	enum srn_reason reason = exchange->call.errinfo.reason;

	if (exchange->command.status)
		return exchange->command.status;
	if (reason == SRN_REASON_INJECTED || reason == SRN_REASON_DEVICE_RESET ||
	    reason == SRN_REASON_NO_MEMORY)
		return MLX5_STATUS_OK;
	if (err == -EPROTO)
		return MLX5_STATUS_BAD_QP_STATE;
	return err == -ENOMEM ? MLX5_STATUS_LIMIT : MLX5_STATUS_BAD_PARAMETER;
}

/* Logs a refusal, and puts a @status other than 0 into the reply. Returns the method's error. */
static int refuse_command(struct mlx5_exchange *exchange, enum mlx5_status status, int err)
{
	u32 syndrome = MLX5_SYNDROME_BASE | exchange->call.errinfo.reason;
	const char *name = exchange->command.name ?: "command";
	char verb[80];

	if (!status) {
		snprintf(verb, sizeof(verb), "devx %s", name);
		return srn_call_end(&exchange->call, verb, err);
	}
	memset(exchange->reply, 0, MLX5_MAX_REPLY);
	srn_mlx5_put_bits(exchange->reply, 0, 8, status);
	srn_mlx5_put_bits(exchange->reply, 0x20, 32, syndrome);
	snprintf(verb, sizeof(verb), "devx %s (status %#x, syndrome %#x)", name, status, syndrome);
	return srn_call_end(&exchange->call, verb, -EREMOTEIO);
}

static int create_reserved_qpn(struct mlx5_exchange *exchange, struct mlx5_object *object)
{
	object->reservation = srn_qpn_reserve(&exchange->call, &object->number);
	return PTR_ERR_OR_ZERO(object->reservation);
}

static const struct {
	const char *noun;	/* for the sanitizer, which knows of QPs by itself */
	int (*create)(struct mlx5_exchange *exchange, struct mlx5_object *object);
} kinds[] = {
	[MLX5_CQ] = { "CQ", srn_mlx5_devx_create_cq },
	[MLX5_RMP] = { "SRQ", srn_mlx5_devx_create_rmp },
	[MLX5_QP] = { NULL, srn_mlx5_devx_create_qp },
	[MLX5_DCT] = { NULL, srn_mlx5_devx_create_qp },
	[MLX5_MKEY] = { "MKEY", srn_mlx5_devx_create_mkey },
	[MLX5_PSV] = { NULL, srn_mlx5_devx_create_psv },
	[MLX5_RESERVED_QPN] = { NULL, create_reserved_qpn },
};

static int create_object(struct mlx5_exchange *exchange, struct uverbs_attr_bundle *attrs)
{
	struct mlx5_object *object = kzalloc(sizeof(*object), GFP_KERNEL_ACCOUNT);
	enum mlx5_object_kind kind = exchange->command.kind;
	int err;

	if (!object)
		return srn_no_memory(&exchange->call.errinfo);
	object->kind = kind;
	object->context = to_mlx5_context(exchange->call.context);
	INIT_LIST_HEAD(&object->subscriptions);
	err = kinds[kind].create(exchange, object);
	if (err) {
		kfree(object);
		return err;
	}

	if (kinds[kind].noun)
		object->origin = srn_sanitize_created(&exchange->call, kinds[kind].noun,
						      object->number);
	srn_mlx5_put_bits(exchange->reply, 0x48, 24, object->number);
	uverbs_attr_get_uobject(attrs, MLX5_ATTR_OBJ_HANDLE)->object = object;
	uverbs_finalize_uobj_create(attrs, MLX5_ATTR_OBJ_HANDLE);
	return 0;
}

static int destroy_core_object(struct ib_device *ibdev, struct mlx5_object *object)
{
	switch (object->kind) {
	case MLX5_CQ:
		return srn_cq_destroy(object->cq);
	case MLX5_RMP:
		return srn_srq_destroy(object->srq);
	case MLX5_MKEY:
		srn_key_destroy(object->key);
		return 0;
	case MLX5_PSV:
		srn_pd_put(object->pd);
		return 0;
	case MLX5_RESERVED_QPN:
		srn_qpn_release(ibdev, object->reservation);
		return 0;
	default:
		srn_qp_destroy(object->qp);
		return 0;
	}
}

/* When a context closes, the RDMA core tries a busy object again after the others. */
static int destroy_object(struct ib_uobject *uobject, enum rdma_remove_reason why,
			  struct uverbs_attr_bundle *attrs)
{
	struct srn_call call = { .ibdev = uobject->context->device };
	struct mlx5_object *object = uobject->object;
	int err = destroy_core_object(call.ibdev, object);

	if (err && why == RDMA_REMOVE_DESTROY)
		srn_call_end(&call, "devx_obj_destroy",
			     srn_set_error(&call.errinfo, err, SRN_REASON_VERB_INVALID,
					   "a QP still uses %s %#x", kinds[object->kind].noun,
					   object->number));
	if (err)
		return err;
	srn_mlx5_unsubscribe(object);
	srn_sanitize_destroyed(object->origin);
	kfree(object);
	return 0;
}

static struct mlx5_object describe_verbs_qp(struct srn_qp *qp)
{
	struct srn_qp_details details;

	srn_qp_query_details(qp, &details);
	return (struct mlx5_object) {
		details.type == SRN_QPT_DCT ? MLX5_DCT : MLX5_QP, srn_qp_number(qp), .qp = qp,
	};
}

/* Returns a copy that has the kind, the number and the pointer. */
static struct mlx5_object describe_handle(struct ib_uobject *uobject)
{
	const struct mlx5_object *own = uobject->object;
	struct srn_srq *srq;
	struct srn_cq *cq;

	switch (uobj_get_object_id(uobject)) {
	case MLX5_OBJECT_DEVX_OBJ:
		return (struct mlx5_object) { own->kind, own->number, .qp = own->qp };
	case UVERBS_OBJECT_QP:
		return describe_verbs_qp(srn_qp_of(uobject->object));
	case UVERBS_OBJECT_CQ:
		cq = srn_cq_of(uobject->object);
		return (struct mlx5_object) { MLX5_CQ, srn_cq_number(cq), .cq = cq };
	case UVERBS_OBJECT_SRQ:
		srq = srn_srq_of(uobject->object);
		return (struct mlx5_object) { MLX5_RMP, srn_srq_number(srq), .srq = srq };
	default:
		return (struct mlx5_object) { MLX5_NO_OBJECT };
	}
}

static int execute_on_object(struct mlx5_exchange *exchange, const struct mlx5_object *object)
{
	struct mlx5_command *command = &exchange->command;

	switch (command->opcode) {
	case MLX5_QUERY_CQ:
		srn_mlx5_query_cq(object->cq, &command->cqc);
		break;
	case MLX5_QUERY_RMP:
		srn_mlx5_query_rmp(object->srq, &command->rmpc);
		break;
	case MLX5_QUERY_QP:
	case MLX5_QUERY_DCT:
		srn_mlx5_query_qp(object->qp, &command->qpc);
		break;
	case MLX5_MODIFY_RMP:
		if (!command->rmpc.modifies_lwm)
			return 0;
		return srn_srq_set_limit(object->srq, command->rmpc.lwm, &exchange->call.errinfo);
	default:
		return srn_mlx5_transition(exchange, object->qp);
	}
	srn_mlx5_build_reply(command, exchange->reply);
	return 0;
}

static int execute_command(struct mlx5_exchange *exchange, enum mlx5_command_class class,
			   struct uverbs_attr_bundle *attrs)
{
	struct mlx5_command *command = &exchange->command;
	struct mlx5_object object;
	int err;

	/* The vendor's driver lets every context query the capabilities. */
	err = command->opcode == MLX5_QUERY_HCA_CAP ? 0 : check_context(&exchange->call);
	if (err)
		return refuse_command(exchange, MLX5_STATUS_OK, err);

	if (class == MLX5_GENERAL) {
		srn_mlx5_execute_general(exchange);
	} else if (class == MLX5_CREATES) {
		err = create_object(exchange, attrs);
	} else {
		object = describe_handle(uverbs_attr_get_uobject(attrs, MLX5_ATTR_OBJ_HANDLE));
		if (object.kind != command->kind || object.number != command->number)
			return refuse_command(exchange, MLX5_STATUS_OK,
				srn_set_error(&exchange->call.errinfo, -EINVAL,
					      SRN_REASON_VERB_INVALID,
					      "it names the object %#x, which is not that of its handle",
					      command->number));
		err = execute_on_object(exchange, &object);
	}
	return err ? refuse_command(exchange, status_for(exchange, err), err) : 0;
}

static int carry_command(struct uverbs_attr_bundle *attrs, enum mlx5_command_class class)
{
	u16 in = class == MLX5_GENERAL ? MLX5_ATTR_GENERAL_IN : MLX5_ATTR_OBJ_IN, out = in + 1;
	int reply_size = uverbs_attr_get_len(attrs, out), err;
	struct mlx5_exchange *exchange;

	exchange = _uverbs_alloc(attrs, sizeof(*exchange) + max(reply_size, MLX5_MAX_REPLY),
				 GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	err = PTR_ERR_OR_ZERO(exchange) ?: srn_mlx5_begin_method(&exchange->call, attrs);
	if (err)
		return err;
	exchange->reply = exchange + 1;

	err = srn_mlx5_parse_command(&exchange->command, class,
				     uverbs_attr_get_alloced_ptr(attrs, in),
				     uverbs_attr_get_len(attrs, in), reply_size,
				     &exchange->call.errinfo);
	err = err ? refuse_command(exchange, exchange->command.status, err) :
		    execute_command(exchange, class, attrs);
	if (err && err != -EREMOTEIO)
		return err;
	return uverbs_copy_to(attrs, out, exchange->reply, reply_size) ?: err;
}

static int UVERBS_HANDLER(MLX5_METHOD_GENERAL)(struct uverbs_attr_bundle *attrs)
{
	return carry_command(attrs, MLX5_GENERAL);
}

static int UVERBS_HANDLER(MLX5_METHOD_OBJ_CREATE)(struct uverbs_attr_bundle *attrs)
{
	return carry_command(attrs, MLX5_CREATES);
}

static int UVERBS_HANDLER(MLX5_METHOD_OBJ_MODIFY)(struct uverbs_attr_bundle *attrs)
{
	return carry_command(attrs, MLX5_MODIFIES);
}

static int UVERBS_HANDLER(MLX5_METHOD_OBJ_QUERY)(struct uverbs_attr_bundle *attrs)
{
	return carry_command(attrs, MLX5_QUERIES);
}

/* An event queue has the number of its completion vector. */
static int UVERBS_HANDLER(MLX5_METHOD_QUERY_EQN)(struct uverbs_attr_bundle *attrs)
{
	struct srn_call call;
	u32 vector;
	int err;

	err = srn_mlx5_begin_method(&call, attrs) ?:
	      uverbs_copy_from(&vector, attrs, MLX5_ATTR_EQN_VECTOR);
	if (err)
		return err;
	err = srn_check_limit(&call.errinfo, "the vector", vector,
			      call.ibdev->num_comp_vectors - 1);
	return srn_call_end(&call, "devx_query_eqn", err) ?:
	       uverbs_copy_to(attrs, MLX5_ATTR_EQN_NUMBER, &vector, sizeof(vector));
}

#define MAILBOX_SIZE UVERBS_ATTR_MIN_SIZE(MLX5_MIN_MAILBOX)
#define MAILBOX_IN(id) UVERBS_ATTR_PTR_IN(id, MAILBOX_SIZE, UA_MANDATORY, UA_ALLOC_AND_COPY)
#define MAILBOX_OUT(id) UVERBS_ATTR_PTR_OUT(id, MAILBOX_SIZE, UA_MANDATORY)
#define HANDLE(type, access) UVERBS_ATTR_IDR(MLX5_ATTR_OBJ_HANDLE, type, access, UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_GENERAL, MAILBOX_IN(MLX5_ATTR_GENERAL_IN),
			    MAILBOX_OUT(MLX5_ATTR_GENERAL_OUT));

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_QUERY_EQN,
			    UVERBS_ATTR_PTR_IN(MLX5_ATTR_EQN_VECTOR, UVERBS_ATTR_TYPE(u32),
					       UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_ATTR_EQN_NUMBER, UVERBS_ATTR_TYPE(u32),
						UA_MANDATORY));

DECLARE_UVERBS_GLOBAL_METHODS(MLX5_OBJECT_DEVX, &UVERBS_METHOD(MLX5_METHOD_GENERAL),
			      &UVERBS_METHOD(MLX5_METHOD_QUERY_EQN));

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_OBJ_CREATE, HANDLE(MLX5_OBJECT_DEVX_OBJ, UVERBS_ACCESS_NEW),
			    MAILBOX_IN(MLX5_ATTR_OBJ_IN), MAILBOX_OUT(MLX5_ATTR_OBJ_OUT));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_METHOD_OBJ_DESTROY,
				    HANDLE(MLX5_OBJECT_DEVX_OBJ, UVERBS_ACCESS_DESTROY));

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_OBJ_MODIFY,
			    HANDLE(UVERBS_IDR_ANY_OBJECT, UVERBS_ACCESS_READ),
			    MAILBOX_IN(MLX5_ATTR_OBJ_IN), MAILBOX_OUT(MLX5_ATTR_OBJ_OUT));

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_OBJ_QUERY,
			    HANDLE(UVERBS_IDR_ANY_OBJECT, UVERBS_ACCESS_READ),
			    MAILBOX_IN(MLX5_ATTR_OBJ_IN), MAILBOX_OUT(MLX5_ATTR_OBJ_OUT));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_OBJECT_DEVX_OBJ, UVERBS_TYPE_ALLOC_IDR(destroy_object),
			    &UVERBS_METHOD(MLX5_METHOD_OBJ_CREATE),
			    &UVERBS_METHOD(MLX5_METHOD_OBJ_DESTROY),
			    &UVERBS_METHOD(MLX5_METHOD_OBJ_MODIFY),
			    &UVERBS_METHOD(MLX5_METHOD_OBJ_QUERY));

const struct uapi_definition srn_mlx5_devx_ioctls[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_OBJECT_DEVX,
				      UAPI_DEF_IS_OBJ_SUPPORTED(srn_mlx5_offers_devx)),
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_OBJECT_DEVX_OBJ,
				      UAPI_DEF_IS_OBJ_SUPPORTED(srn_mlx5_offers_devx)),
	UAPI_DEF_CHAIN(srn_mlx5_umem_ioctls),
	UAPI_DEF_CHAIN(srn_mlx5_event_ioctls),
	{}
};
