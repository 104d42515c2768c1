// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Event channels, and subscriptions to the events of DEVX objects and of the port. */
#define UVERBS_MODULE_NAME srn_mlx5

#include <linux/eventfd.h>
#include <linux/kfifo.h>
#include <linux/poll.h>
#include <rdma/uverbs_ioctl.h>
#include <rdma/uverbs_named_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "devx.h"

#define MLX5_MAX_TYPES		16	/* in one call */
#define MLX5_MAX_SUBSCRIPTIONS	256	/* for one object, or for the port */
#define MLX5_MAX_QUEUED_EVENTS	4096	/* with data, in one channel */

enum mlx5_event_type {
	MLX5_EVENT_COMPLETION,
	MLX5_EVENT_COMM_EST		= 0x02,
	MLX5_EVENT_SQ_DRAINED,
	MLX5_EVENT_CQ_ERROR,
	MLX5_EVENT_QP_FATAL,
	MLX5_EVENT_PORT_CHANGE		= 0x09,
	MLX5_EVENT_INVALID_REQUEST	= 0x10,
	MLX5_EVENT_ACCESS_ERROR,
	MLX5_EVENT_LAST_WQE		= 0x13,
	MLX5_EVENT_SRQ_LIMIT,
};

#define MLX5_PORT_DOWN		1
#define MLX5_PORT_ACTIVE	4

struct mlx5_event {
	u64 cookie;
	u32 number;
	u8 type;
	u8 subtype;
};

/* What a read returns. With MLX5_CHANNEL_OMITS_DATA, it is only the cookie. */
struct mlx5_event_record {
	u64 cookie;
	u8 reserved0;
	u8 type;
	u8 reserved1;
	u8 subtype;
	u8 reserved2[28];
	__be32 failed_cqn;
	u8 reserved3[4];
	u8 port;		/* in the high four bits */
	u8 reserved4[15];
	__be32 number;
	u8 reserved5[4];
};

static_assert(sizeof(struct mlx5_event_record) == sizeof(u64) + 64);

/* The file can outlive its context, and then has no subscriptions. */
struct mlx5_channel {
	struct ib_uobject uobject;
	bool omits_data;
	wait_queue_head_t readers;
	struct list_head subscriptions;	/* guarded by the context's lock */
	/* Guards the fields below, with bottom halves off. */
	spinlock_t lock;
	bool removed;
	bool overflowed;
	struct list_head fired;		/* subscriptions, if the data is omitted */
	DECLARE_KFIFO_PTR(events, struct mlx5_event);
};

struct mlx5_subscription {
	struct list_head source_link;
	struct list_head channel_link;
	struct list_head fired_link;
	struct mlx5_channel *channel;
	struct eventfd_ctx *eventfd;	/* if set, it gets the events instead of @channel */
	u64 cookie;
	u16 type;
};

static void queue_event(struct mlx5_subscription *subscription, struct mlx5_event event)
{
	struct mlx5_channel *channel = subscription->channel;

	event.cookie = subscription->cookie;
	spin_lock(&channel->lock);
	if (!channel->omits_data)
		channel->overflowed |= !kfifo_put(&channel->events, event);
	else if (list_empty(&subscription->fired_link))
		list_add_tail(&subscription->fired_link, &channel->fired);
	spin_unlock(&channel->lock);
	wake_up_interruptible(&channel->readers);
}

static void deliver_event(struct mlx5_context *context, struct list_head *subscriptions,
			  struct mlx5_event event)
{
	struct mlx5_subscription *subscription;

	spin_lock_bh(&context->subscriptions_lock);
	list_for_each_entry(subscription, subscriptions, source_link) {
		if (subscription->type != event.type)
			continue;
		if (subscription->eventfd)
			srn_signal_eventfd(subscription->eventfd);
		else
			queue_event(subscription, event);
	}
	spin_unlock_bh(&context->subscriptions_lock);
}

static void deliver_to_object(struct mlx5_object *object, enum mlx5_event_type type)
{
	deliver_event(object->context, &object->subscriptions,
		      (struct mlx5_event) { .number = object->number, .type = type });
}

static void object_completion(void *owner)
{
	deliver_to_object(owner, MLX5_EVENT_COMPLETION);
}

static void object_event(void *owner, enum ib_event_type type)
{
	static const u8 types[] = {
		[IB_EVENT_CQ_ERR] = MLX5_EVENT_CQ_ERROR,
		[IB_EVENT_QP_FATAL] = MLX5_EVENT_QP_FATAL,
		[IB_EVENT_QP_REQ_ERR] = MLX5_EVENT_INVALID_REQUEST,
		[IB_EVENT_QP_ACCESS_ERR] = MLX5_EVENT_ACCESS_ERROR,
		[IB_EVENT_COMM_EST] = MLX5_EVENT_COMM_EST,
		[IB_EVENT_SQ_DRAINED] = MLX5_EVENT_SQ_DRAINED,
		[IB_EVENT_SRQ_LIMIT_REACHED] = MLX5_EVENT_SRQ_LIMIT,
		[IB_EVENT_QP_LAST_WQE_REACHED] = MLX5_EVENT_LAST_WQE,
	};

	if (type < ARRAY_SIZE(types) && types[type])
		deliver_to_object(owner, types[type]);
}

struct srn_event_handler srn_mlx5_event_handler(struct mlx5_object *object)
{
	return (struct srn_event_handler) { object_event, object_completion, object };
}

static void port_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct mlx5_context *context = container_of(handler, struct mlx5_context, port_handler);
	bool active = event->event == IB_EVENT_PORT_ACTIVE;

	if (active || event->event == IB_EVENT_PORT_ERR)
		deliver_event(context, &context->port_subscriptions, (struct mlx5_event) {
			.type = MLX5_EVENT_PORT_CHANGE,
			.subtype = active ? MLX5_PORT_ACTIVE : MLX5_PORT_DOWN,
		});
}

void srn_mlx5_events_open(struct mlx5_context *context, struct ib_device *ibdev)
{
	spin_lock_init(&context->subscriptions_lock);
	INIT_LIST_HEAD(&context->port_subscriptions);
	INIT_IB_EVENT_HANDLER(&context->port_handler, ibdev, port_event);
	ib_register_event_handler(&context->port_handler);
}

void srn_mlx5_events_close(struct mlx5_context *context)
{
	ib_unregister_event_handler(&context->port_handler);
}

static void free_subscription(struct mlx5_subscription *subscription)
{
	if (subscription->eventfd)
		eventfd_ctx_put(subscription->eventfd);
	kfree(subscription);
}

static void end_subscription(struct mlx5_context *context, struct mlx5_subscription *subscription)
{
	lockdep_assert_held(&context->subscriptions_lock);
	spin_lock(&subscription->channel->lock);
	list_del(&subscription->fired_link);
	spin_unlock(&subscription->channel->lock);
	list_del(&subscription->source_link);
	list_del(&subscription->channel_link);
	free_subscription(subscription);
}

void srn_mlx5_unsubscribe(struct mlx5_object *object)
{
	struct mlx5_subscription *subscription, *later;

	spin_lock_bh(&object->context->subscriptions_lock);
	list_for_each_entry_safe(subscription, later, &object->subscriptions, source_link)
		end_subscription(object->context, subscription);
	spin_unlock_bh(&object->context->subscriptions_lock);
}

/* @object is NULL for the events of the port. */
static bool can_raise(const struct mlx5_object *object, u16 type)
{
	static const u32 types[] = {
		[MLX5_NO_OBJECT] = BIT(MLX5_EVENT_PORT_CHANGE),
		[MLX5_CQ] = BIT(MLX5_EVENT_COMPLETION) | BIT(MLX5_EVENT_CQ_ERROR),
		[MLX5_RMP] = BIT(MLX5_EVENT_SRQ_LIMIT),
		[MLX5_QP] = BIT(MLX5_EVENT_COMM_EST) | BIT(MLX5_EVENT_SQ_DRAINED) |
			    BIT(MLX5_EVENT_QP_FATAL) | BIT(MLX5_EVENT_INVALID_REQUEST) |
			    BIT(MLX5_EVENT_ACCESS_ERROR) | BIT(MLX5_EVENT_LAST_WQE),
		[MLX5_DCT] = BIT(MLX5_EVENT_QP_FATAL),
		[MLX5_RESERVED_QPN] = 0,
	};

	return type < BITS_PER_TYPE(*types) &&
	       types[object ? object->kind : MLX5_NO_OBJECT] & BIT(type);
}

/* Adds a copy of @pattern for @type to @list. @eventfd is negative if there is none. */
static int prepare_subscription(struct srn_call *call, const struct mlx5_subscription *pattern,
				u16 type, s64 eventfd, struct list_head *list)
{
	struct mlx5_subscription *subscription;
	struct eventfd_ctx *counter;

	subscription = kmemdup(pattern, sizeof(*pattern), GFP_KERNEL_ACCOUNT);
	if (!subscription)
		return srn_no_memory(&call->errinfo);
	subscription->type = type;
	INIT_LIST_HEAD(&subscription->fired_link);
	list_add_tail(&subscription->source_link, list);
	if (eventfd < 0)
		return 0;

	counter = eventfd_ctx_fdget(eventfd);
	if (IS_ERR(counter))
		return srn_set_error(&call->errinfo, PTR_ERR(counter), SRN_REASON_VERB_INVALID,
				     "descriptor %d is not an eventfd", (int)eventfd);
	subscription->eventfd = counter;
	return 0;
}

/* Moves all of the @count subscriptions in @prepared to @source, or none. */
static int commit_subscriptions(struct srn_call *call, struct list_head *source,
				struct list_head *prepared, u32 count)
{
	struct mlx5_context *context = to_mlx5_context(call->context);
	struct mlx5_subscription *subscription;
	int err;

	spin_lock_bh(&context->subscriptions_lock);
	list_for_each_entry(subscription, source, source_link)
		count++;
	err = srn_check_limit(&call->errinfo, "the number of subscriptions to one object", count,
			      MLX5_MAX_SUBSCRIPTIONS);
	if (!err) {
		list_for_each_entry(subscription, prepared, source_link)
			list_add(&subscription->channel_link,
				 &subscription->channel->subscriptions);
		list_splice_tail_init(prepared, source);
	}
	spin_unlock_bh(&context->subscriptions_lock);
	return err;
}

static int subscribe(struct srn_call *call, const struct mlx5_subscription *pattern,
		     struct mlx5_object *object, const u16 *types, u32 count, s64 eventfd)
{
	struct mlx5_context *context = to_mlx5_context(call->context);
	struct mlx5_subscription *subscription, *later;
	LIST_HEAD(prepared);
	int err = 0;
	u32 i;

	for (i = 0; i < count && !err; i++)
		err = can_raise(object, types[i]) ?
		      prepare_subscription(call, pattern, types[i], eventfd, &prepared) :
		      srn_set_error(&call->errinfo, -EINVAL, SRN_REASON_VERB_UNSUPPORTED,
				    "event type %#x is not offered for %s", types[i],
				    object ? "this object" : "the adapter");
	err = err ?: commit_subscriptions(call, object ? &object->subscriptions :
							 &context->port_subscriptions,
					  &prepared, count);
	list_for_each_entry_safe(subscription, later, &prepared, source_link)
		free_subscription(subscription);
	return err;
}

static int UVERBS_HANDLER(MLX5_METHOD_SUBSCRIBE)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *file = uverbs_attr_get_uobject(attrs, MLX5_ATTR_SUBSCRIBE_CHANNEL);
	struct mlx5_object *object = uverbs_attr_get_obj(attrs, MLX5_ATTR_SUBSCRIBE_OBJECT);
	bool has_eventfd = uverbs_attr_is_valid(attrs, MLX5_ATTR_SUBSCRIBE_EVENTFD);
	struct mlx5_subscription pattern = {
		.channel = container_of(file, struct mlx5_channel, uobject),
	};
	int count = uverbs_attr_ptr_get_array_size(attrs, MLX5_ATTR_SUBSCRIBE_TYPES, sizeof(u16));
	struct srn_call call;
	u32 eventfd = 0;
	int err;

	err = srn_mlx5_begin_devx(&call, attrs, "devx_subscribe_event");
	if (!err && has_eventfd)
		err = uverbs_copy_from(&eventfd, attrs, MLX5_ATTR_SUBSCRIBE_EVENTFD);
	else if (!err && uverbs_attr_is_valid(attrs, MLX5_ATTR_SUBSCRIBE_COOKIE))
		err = uverbs_copy_from(&pattern.cookie, attrs, MLX5_ATTR_SUBSCRIBE_COOKIE);
	if (err || count < 0)
		return err ?: count;

	err = srn_check_limit(&call.errinfo, "the number of types", count, MLX5_MAX_TYPES) ?:
	      subscribe(&call, &pattern, IS_ERR(object) ? NULL : object,
			uverbs_attr_get_alloced_ptr(attrs, MLX5_ATTR_SUBSCRIBE_TYPES), count,
			has_eventfd ? (s64)eventfd : -1);
	return srn_call_end(&call, "devx_subscribe_event", err);
}

static bool is_readable(struct mlx5_channel *channel)
{
	return READ_ONCE(channel->removed) || READ_ONCE(channel->overflowed) ||
	       !list_empty(&channel->fired) || !kfifo_is_empty(&channel->events);
}

static int take_event(struct mlx5_channel *channel, struct mlx5_event *event)
{
	struct mlx5_subscription *fired;

	lockdep_assert_held(&channel->lock);
	if (channel->removed)
		return -EIO;
	if (channel->overflowed) {
		channel->overflowed = false;
		return -EOVERFLOW;
	}
	if (!channel->omits_data)
		return kfifo_get(&channel->events, event) ? 0 : -EAGAIN;

	fired = list_first_entry_or_null(&channel->fired, struct mlx5_subscription, fired_link);
	if (!fired)
		return -EAGAIN;
	list_del_init(&fired->fired_link);
	*event = (struct mlx5_event) { fired->cookie };
	return 0;
}

static ssize_t mlx5_channel_read(struct file *file, char __user *to, size_t room, loff_t *position)
{
	struct mlx5_channel *channel = file->private_data;
	struct mlx5_event_record record;
	size_t size = channel->omits_data ? sizeof(record.cookie) : sizeof(record);
	struct mlx5_event event;
	int err;

	if (room < size)
		return -EINVAL;
	do {
		if (!(file->f_flags & O_NONBLOCK) &&
		    wait_event_interruptible(channel->readers, is_readable(channel)))
			return -ERESTARTSYS;
		spin_lock_bh(&channel->lock);
		err = take_event(channel, &event);
		spin_unlock_bh(&channel->lock);
	} while (err == -EAGAIN && !(file->f_flags & O_NONBLOCK));
	if (err)
		return err;

	record = (struct mlx5_event_record) {
		.cookie = event.cookie,
		.type = event.type,
		.subtype = event.subtype,
		.failed_cqn = cpu_to_be32(event.type == MLX5_EVENT_CQ_ERROR ? event.number : 0),
		.port = (event.type == MLX5_EVENT_PORT_CHANGE) << 4,
		.number = cpu_to_be32(event.number),
	};
	return copy_to_user(to, &record, size) ? -EFAULT : size;
}

static __poll_t mlx5_channel_poll(struct file *file, struct poll_table_struct *wait)
{
	struct mlx5_channel *channel = file->private_data;

	poll_wait(file, &channel->readers, wait);
	return (is_readable(channel) ? EPOLLIN | EPOLLRDNORM : 0) |
	       (READ_ONCE(channel->removed) ? EPOLLRDHUP : 0);
}

static const struct file_operations mlx5_channel_fops = {
	.owner = THIS_MODULE,
	.read = mlx5_channel_read,
	.poll = mlx5_channel_poll,
	.release = uverbs_uobject_fd_release,
};

static int UVERBS_HANDLER(MLX5_METHOD_CHANNEL_ALLOC)(struct uverbs_attr_bundle *attrs)
{
	struct ib_uobject *file = uverbs_attr_get_uobject(attrs, MLX5_ATTR_CHANNEL_HANDLE);
	struct mlx5_channel *channel = container_of(file, struct mlx5_channel, uobject);
	struct srn_call call;
	u32 flags;
	int err;

	err = srn_mlx5_begin_devx(&call, attrs, "devx_create_event_channel") ?:
	      uverbs_get_flags32(&flags, attrs, MLX5_ATTR_CHANNEL_FLAGS, MLX5_CHANNEL_OMITS_DATA);
	if (err)
		return err;
	channel->omits_data = flags;
	init_waitqueue_head(&channel->readers);
	INIT_LIST_HEAD(&channel->subscriptions);
	spin_lock_init(&channel->lock);
	INIT_LIST_HEAD(&channel->fired);
	if (channel->omits_data || !kfifo_alloc(&channel->events, MLX5_MAX_QUEUED_EVENTS,
						GFP_KERNEL_ACCOUNT | __GFP_NOWARN))
		return 0;
	return srn_call_end(&call, "devx_create_event_channel", srn_no_memory(&call.errinfo));
}

static void destroy_channel(struct ib_uobject *file, enum rdma_remove_reason why)
{
	struct mlx5_channel *channel = container_of(file, struct mlx5_channel, uobject);
	struct mlx5_context *context = to_mlx5_context(to_srn_context(file->context));
	struct mlx5_subscription *subscription;

	do {
		spin_lock_bh(&context->subscriptions_lock);
		subscription = list_first_entry_or_null(&channel->subscriptions,
							struct mlx5_subscription, channel_link);
		if (subscription)
			end_subscription(context, subscription);
		spin_unlock_bh(&context->subscriptions_lock);
		cond_resched();
	} while (subscription);

	spin_lock_bh(&channel->lock);
	WRITE_ONCE(channel->removed, true);
	kfifo_free(&channel->events);
	spin_unlock_bh(&channel->lock);
	wake_up_interruptible(&channel->readers);
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_SUBSCRIBE,
			    UVERBS_ATTR_FD(MLX5_ATTR_SUBSCRIBE_CHANNEL, MLX5_OBJECT_CHANNEL,
					   UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_IDR(MLX5_ATTR_SUBSCRIBE_OBJECT, MLX5_OBJECT_DEVX_OBJ,
					    UVERBS_ACCESS_READ, UA_OPTIONAL),
			    UVERBS_ATTR_PTR_IN(MLX5_ATTR_SUBSCRIBE_TYPES,
					       UVERBS_ATTR_MIN_SIZE(sizeof(u16)), UA_MANDATORY,
					       UA_ALLOC_AND_COPY),
			    UVERBS_ATTR_PTR_IN(MLX5_ATTR_SUBSCRIBE_EVENTFD, UVERBS_ATTR_TYPE(u32),
					       UA_OPTIONAL),
			    UVERBS_ATTR_PTR_IN(MLX5_ATTR_SUBSCRIBE_COOKIE, UVERBS_ATTR_TYPE(u64),
					       UA_OPTIONAL));

ADD_UVERBS_METHODS(srn_mlx5_subscribe_methods, MLX5_OBJECT_DEVX,
		   &UVERBS_METHOD(MLX5_METHOD_SUBSCRIBE));

DECLARE_UVERBS_NAMED_METHOD(MLX5_METHOD_CHANNEL_ALLOC,
			    UVERBS_ATTR_FD(MLX5_ATTR_CHANNEL_HANDLE, MLX5_OBJECT_CHANNEL,
					   UVERBS_ACCESS_NEW, UA_MANDATORY),
			    UVERBS_ATTR_FLAGS_IN(MLX5_ATTR_CHANNEL_FLAGS, enum mlx5_channel_flags,
						 UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_OBJECT_CHANNEL,
			    UVERBS_TYPE_ALLOC_FD(sizeof(struct mlx5_channel), destroy_channel,
						 &mlx5_channel_fops, "[devx_async_event]",
						 O_RDONLY),
			    &UVERBS_METHOD(MLX5_METHOD_CHANNEL_ALLOC));

const struct uapi_definition srn_mlx5_event_ioctls[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_OBJECT_CHANNEL,
				      UAPI_DEF_IS_OBJ_SUPPORTED(srn_mlx5_offers_devx)),
	UAPI_DEF_CHAIN_OBJ_TREE(MLX5_OBJECT_DEVX, &srn_mlx5_subscribe_methods),
	{}
};
