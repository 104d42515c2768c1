// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The verbs that cases call on a far device, for one on another machine.
 * Inline verbs arrive through the context's operations. The Makefile has the
 * linker send each verb that is declared here to its __wrap_ function.
 */
#include "remote.h"

typeof(ibv_alloc_pd) __real_ibv_alloc_pd, __wrap_ibv_alloc_pd;
typeof(ibv_create_ah) __real_ibv_create_ah, __wrap_ibv_create_ah;
typeof(ibv_create_ah_from_wc) __real_ibv_create_ah_from_wc, __wrap_ibv_create_ah_from_wc;
typeof(ibv_create_comp_channel) __real_ibv_create_comp_channel, __wrap_ibv_create_comp_channel;
typeof(ibv_create_cq) __real_ibv_create_cq, __wrap_ibv_create_cq;
typeof(ibv_create_qp) __real_ibv_create_qp, __wrap_ibv_create_qp;
typeof(ibv_create_srq) __real_ibv_create_srq, __wrap_ibv_create_srq;
typeof(ibv_dereg_mr) __real_ibv_dereg_mr, __wrap_ibv_dereg_mr;
typeof(ibv_destroy_qp) __real_ibv_destroy_qp, __wrap_ibv_destroy_qp;
typeof(ibv_destroy_srq) __real_ibv_destroy_srq, __wrap_ibv_destroy_srq;
typeof(ibv_get_async_event) __real_ibv_get_async_event, __wrap_ibv_get_async_event;
typeof(ibv_get_cq_event) __real_ibv_get_cq_event, __wrap_ibv_get_cq_event;
typeof(ibv_modify_qp) __real_ibv_modify_qp, __wrap_ibv_modify_qp;
typeof(ibv_modify_srq) __real_ibv_modify_srq, __wrap_ibv_modify_srq;
typeof(ibv_query_port) __real_ibv_query_port, __wrap_ibv_query_port;
typeof(ibv_query_qp) __real_ibv_query_qp, __wrap_ibv_query_qp;
typeof(ibv_query_srq) __real_ibv_query_srq, __wrap_ibv_query_srq;
typeof(ibv_reg_mr) __real_ibv_reg_mr, __wrap_ibv_reg_mr;
typeof(ibv_reg_mr_iova2) __real_ibv_reg_mr_iova2, __wrap_ibv_reg_mr_iova2;

/* A copy of the agent's object. Of its pointers, only the context is valid here. */
static struct proxy {
	union object copy;
	void *theirs;
	struct proxy *older;
} *proxies;

static bool is_remote(const void *object)
{
	return *(struct ibv_context * const *)object == &remote_context;
}

static void *theirs(const void *object)
{
	return object ? ((const struct proxy *)object)->theirs : NULL;
}

static void *ours(const void *object)
{
	struct proxy *proxy = proxies;

	while (proxy && proxy->theirs != object)
		proxy = proxy->older;
	return proxy;
}

static void *create(struct message *m)
{
	struct proxy *proxy = MUST(malloc(sizeof(*proxy)));

	if (remote_call(m)) {
		free(proxy);
		return NULL;
	}
	*proxy = (struct proxy){ m->created, m->object, proxies };
	proxy->copy.context = &remote_context;
	proxies = proxy;
	return proxy;
}

static int call_on(enum verb verb, const void *object, int number)
{
	return remote_call(&(struct message){ verb, theirs(object), .number = number });
}

struct ibv_pd *__wrap_ibv_alloc_pd(struct ibv_context *ctx)
{
	if (ctx != &remote_context)
		return __real_ibv_alloc_pd(ctx);
	return create(&(struct message){ ALLOC_PD });
}

struct ibv_mr *__wrap_ibv_reg_mr(struct ibv_pd *pd, void *address, size_t size, int access)
{
	if (!is_remote(pd))
		return __real_ibv_reg_mr(pd, address, size, access);
	return create(&(struct message){ REG_MR, theirs(pd), NULL, address, size, access });
}

/* The macro ibv_reg_mr() calls this if the access is not a constant. */
struct ibv_mr *__wrap_ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t size, u64 iova,
				       unsigned int access)
{
	if (!is_remote(pd))
		return __real_ibv_reg_mr_iova2(pd, address, size, iova, access);
	CHECK_EQ(iova, (uintptr_t)address);
	return __wrap_ibv_reg_mr(pd, address, size, access);
}

int __wrap_ibv_dereg_mr(struct ibv_mr *mr)
{
	return is_remote(mr) ? call_on(DEREG_MR, mr, 0) : __real_ibv_dereg_mr(mr);
}

struct ibv_comp_channel *__wrap_ibv_create_comp_channel(struct ibv_context *ctx)
{
	if (ctx != &remote_context)
		return __real_ibv_create_comp_channel(ctx);
	return create(&(struct message){ CREATE_CHANNEL });
}

struct ibv_cq *__wrap_ibv_create_cq(struct ibv_context *ctx, int entries, void *context,
				    struct ibv_comp_channel *channel, int vector)
{
	if (ctx != &remote_context)
		return __real_ibv_create_cq(ctx, entries, context, channel, vector);
	return create(&(struct message){ CREATE_CQ, NULL, theirs(channel), context, entries,
					 vector });
}

struct ibv_qp *__wrap_ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct message m = { CREATE_QP, .qp_init = *attr };
	struct ibv_qp *qp;

	if (!is_remote(pd))
		return __real_ibv_create_qp(pd, attr);
	m.object = theirs(pd);
	m.qp_init.send_cq = theirs(attr->send_cq);
	m.qp_init.recv_cq = theirs(attr->recv_cq);
	m.qp_init.srq = theirs(attr->srq);
	qp = create(&m);
	attr->cap = m.qp_init.cap;
	return qp;
}

int __wrap_ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	int err;

	if (!is_remote(qp))
		return __real_ibv_modify_qp(qp, attr, mask);
	err = remote_call(&(struct message){ MODIFY_QP, theirs(qp), .number = mask, .qp = *attr });
	if (!err && mask & IBV_QP_STATE)
		qp->state = attr->qp_state;
	return err;
}

int __wrap_ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
			struct ibv_qp_init_attr *init)
{
	struct message m = { QUERY_QP, .number = mask };

	if (!is_remote(qp))
		return __real_ibv_query_qp(qp, attr, mask, init);
	m.object = theirs(qp);
	remote_call(&m);
	*attr = m.qp;
	*init = m.qp_init;
	return m.result;
}

struct ib_uverbs_query_qp_resp remote_query_in_kernel(const struct ibv_qp *qp)
{
	struct message m = { QUERY_IN_KERNEL, theirs(qp) };

	remote_call(&m);
	return m.kernel_qp;
}

int __wrap_ibv_destroy_qp(struct ibv_qp *qp)
{
	return is_remote(qp) ? call_on(DESTROY_QP, qp, 0) : __real_ibv_destroy_qp(qp);
}

struct ibv_srq *__wrap_ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct message m = { CREATE_SRQ, .srq = *attr };
	struct ibv_srq *srq;

	if (!is_remote(pd))
		return __real_ibv_create_srq(pd, attr);
	m.object = theirs(pd);
	srq = create(&m);
	*attr = m.srq;
	return srq;
}

int __wrap_ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask)
{
	if (!is_remote(srq))
		return __real_ibv_modify_srq(srq, attr, mask);
	return remote_call(&(struct message){ MODIFY_SRQ, theirs(srq), .number = mask,
					      .srq.attr = *attr });
}

int __wrap_ibv_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr)
{
	struct message m = { QUERY_SRQ };

	if (!is_remote(srq))
		return __real_ibv_query_srq(srq, attr);
	m.object = theirs(srq);
	remote_call(&m);
	*attr = m.srq.attr;
	return m.result;
}

int __wrap_ibv_destroy_srq(struct ibv_srq *srq)
{
	return is_remote(srq) ? call_on(DESTROY_SRQ, srq, 0) : __real_ibv_destroy_srq(srq);
}

struct ibv_ah *__wrap_ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *path)
{
	if (!is_remote(pd))
		return __real_ibv_create_ah(pd, path);
	return create(&(struct message){ CREATE_AH, theirs(pd), .path = *path });
}

struct ibv_ah *__wrap_ibv_create_ah_from_wc(struct ibv_pd *pd, struct ibv_wc *wc,
					    struct ibv_grh *grh, u8 port)
{
	if (!is_remote(pd))
		return __real_ibv_create_ah_from_wc(pd, wc, grh, port);
	return create(&(struct message){ CREATE_AH_FROM_WC, theirs(pd), .number = port, .wc = *wc,
					 .grh = *grh });
}

/* The macro of this name calls it for a context that is not extended, as ours is not. */
int __wrap_ibv_query_port(struct ibv_context *ctx, u8 port, struct _compat_ibv_port_attr *attr)
{
	struct message m = { QUERY_PORT, .number = port };

	if (ctx != &remote_context)
		return __real_ibv_query_port(ctx, port, attr);
	remote_call(&m);
	*(struct ibv_port_attr *)attr = m.port;
	return m.result;
}

/* The agent acknowledges both kinds of event. Doing so again here touches only the copy. */
int __wrap_ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **context)
{
	struct message m = { GET_CQ_EVENT };

	if (!is_remote(channel))
		return __real_ibv_get_cq_event(channel, cq, context);
	m.object = theirs(channel);
	remote_call(&m);
	*cq = ours(m.other);
	*context = m.address;
	return m.result;
}

int __wrap_ibv_get_async_event(struct ibv_context *ctx, struct ibv_async_event *event)
{
	struct message m = { GET_ASYNC_EVENT };

	if (ctx != &remote_context)
		return __real_ibv_get_async_event(ctx, event);
	remote_call(&m);
	*event = m.event;
	/* The QP, CQ and SRQ pointers share a union with the port's number. */
	event->element.qp = ours(m.event.element.qp) ?: m.event.element.qp;
	return m.result;
}

static void copy_sges(struct message *m, const struct ibv_sge *sges, int count)
{
	CHECK(count <= MAX_SGES);
	for (int i = 0; i < count; i++)
		m->sges[i] = sges[i];
}

static int remote_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	for (*bad = wr; *bad; *bad = (*bad)->next) {
		struct message m = { POST_SEND, theirs(qp), .send = **bad };

		copy_sges(&m, m.send.sg_list, m.send.num_sge);
		if (qp->qp_type == IBV_QPT_UD)
			m.send.wr.ud.ah = theirs(m.send.wr.ud.ah);
		if (m.send.opcode == IBV_WR_BIND_MW) {
			m.number = m.send.bind_mw.mw->rkey;
			m.send.bind_mw.mw = theirs(m.send.bind_mw.mw);
			m.send.bind_mw.bind_info.mr = theirs(m.send.bind_mw.bind_info.mr);
		}
		if (remote_call(&m))
			return m.result;
	}
	return 0;
}

static int post_receives(enum verb verb, void *queue, struct ibv_recv_wr *wr,
			 struct ibv_recv_wr **bad)
{
	for (*bad = wr; *bad; *bad = (*bad)->next) {
		struct message m = { verb, theirs(queue), .recv = **bad };

		copy_sges(&m, m.recv.sg_list, m.recv.num_sge);
		if (remote_call(&m))
			return m.result;
	}
	return 0;
}

static int remote_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return post_receives(POST_RECV, qp, wr, bad);
}

static int remote_post_srq(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
	return post_receives(POST_SRQ_RECV, srq, wr, bad);
}

static int remote_poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *wc)
{
	struct message m = { POLL_CQ, theirs(cq) };

	if (most && remote_call(&m) > 0)
		*wc = m.wc;
	return m.result;
}

static int remote_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	return call_on(NOTIFY_CQ, cq, solicited_only);
}

static struct ibv_mw *remote_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	return create(&(struct message){ ALLOC_MW, theirs(pd), .number = type });
}

static int remote_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct message m = { BIND_MW, theirs(qp), theirs(mw), .bind = *bind };

	m.bind.bind_info.mr = theirs(bind->bind_info.mr);
	remote_call(&m);
	mw->rkey = m.number;
	return m.result;
}

static int remote_dealloc_mw(struct ibv_mw *mw)
{
	return call_on(DEALLOC_MW, mw, 0);
}

struct ibv_context remote_context = {
	.ops = {
		.post_send = remote_post_send,
		.post_recv = remote_post_recv,
		.post_srq_recv = remote_post_srq,
		.poll_cq = remote_poll_cq,
		.req_notify_cq = remote_notify_cq,
		.alloc_mw = remote_alloc_mw,
		.bind_mw = remote_bind_mw,
		.dealloc_mw = remote_dealloc_mw,
	},
};
