// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Lends DEVICE to the cases that connect to the socket AGENT_SOCKET; see
 * lib/remote.h. It trusts them, so the socket belongs in a private folder.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "remote.h"

static int client;

static int created(struct message *m, size_t size, void *object)
{
	if (!object)
		return -1;
	m->object = object;
	memcpy(&m->created, object, size);
	return 0;
}

static int create(struct message *m)
{
	const union object *as = &m->created;

	switch (m->verb) {
	case ALLOC_PD:
		return created(m, sizeof(as->pd), ibv_alloc_pd(near.ctx));
	case REG_MR:
		return created(m, sizeof(as->mr),
			       ibv_reg_mr(m->object, m->address, m->size, m->number));
	case ALLOC_MW:
		return created(m, sizeof(as->mw), ibv_alloc_mw(m->object, m->number));
	case CREATE_CHANNEL:
		return created(m, sizeof(as->channel), ibv_create_comp_channel(near.ctx));
	case CREATE_CQ:
		return created(m, sizeof(as->cq),
			       ibv_create_cq(near.ctx, m->size, m->address, m->other, m->number));
	case CREATE_QP:
		return created(m, sizeof(as->qp), ibv_create_qp(m->object, &m->qp_init));
	case CREATE_SRQ:
		return created(m, sizeof(as->srq), ibv_create_srq(m->object, &m->srq));
	case CREATE_AH:
		return created(m, sizeof(as->ah), ibv_create_ah(m->object, &m->path));
	default:
		return created(m, sizeof(as->ah),
			       ibv_create_ah_from_wc(m->object, &m->wc, &m->grh, m->number));
	}
}

static int control(struct message *m)
{
	switch (m->verb) {
	case DEREG_MR:
		return ibv_dereg_mr(m->object);
	case DEALLOC_MW:
		return ibv_dealloc_mw(m->object);
	case DESTROY_QP:
		return ibv_destroy_qp(m->object);
	case DESTROY_SRQ:
		return ibv_destroy_srq(m->object);
	case QUERY_PORT:
		return ibv_query_port(near.ctx, m->number, &m->port);
	case QUERY_QP:
		return ibv_query_qp(m->object, &m->qp, m->number, &m->qp_init);
	case QUERY_IN_KERNEL:
		m->kernel_qp = query_in_kernel(m->object);
		return 0;
	case QUERY_SRQ:
		return ibv_query_srq(m->object, &m->srq.attr);
	case MODIFY_QP:
		return ibv_modify_qp(m->object, &m->qp, m->number);
	default:
		return ibv_modify_srq(m->object, &m->srq.attr, m->number);
	}
}

static int post_request(struct message *m)
{
	struct ibv_send_wr *bad_send;
	struct ibv_recv_wr *bad_recv;
	int err;

	if (m->verb == BIND_MW) {
		err = ibv_bind_mw(m->object, m->other, &m->bind);
		m->number = ((struct ibv_mw *)m->other)->rkey;
		return err;
	}
	if (m->verb == POST_SEND) {
		m->send.next = NULL;
		m->send.sg_list = m->sges;
		if (m->send.opcode == IBV_WR_BIND_MW)
			m->send.bind_mw.mw->rkey = m->number;
		return ibv_post_send(m->object, &m->send, &bad_send);
	}
	m->recv.next = NULL;
	m->recv.sg_list = m->sges;
	return m->verb == POST_RECV ? ibv_post_recv(m->object, &m->recv, &bad_recv) :
				      ibv_post_srq_recv(m->object, &m->recv, &bad_recv);
}

static int watch(struct message *m)
{
	switch (m->verb) {
	case POLL_CQ:
		return ibv_poll_cq(m->object, 1, &m->wc);
	case NOTIFY_CQ:
		return ibv_req_notify_cq(m->object, m->number);
	case GET_CQ_EVENT:
		if (ibv_get_cq_event(m->object, (struct ibv_cq **)&m->other, &m->address))
			return -1;
		ibv_ack_cq_events(m->other, 1);
		return 0;
	case GET_ASYNC_EVENT:
		if (ibv_get_async_event(near.ctx, &m->event))
			return -1;
		ibv_ack_async_event(&m->event);
		return 0;
	default:
		return is_readable(&near, m->number, m->size);
	}
}

static int describe(struct message *m)
{
	m->node = near;
	m->host = describe_host(&near);
	return near.ctx->async_fd;
}

/* Narrows the request to the pages that the client lacks. Returns their bytes. */
static void *fetch(struct message *m)
{
	u8 *buf = m->address, *known = buf + m->size;
	size_t start = m->size, end = m->size;

	for (size_t at = 0; at < m->size; at += PAGE) {
		size_t len = MIN(PAGE, m->size - at);

		if (!memcmp(buf + at, known + at, len))
			continue;
		memcpy(known + at, buf + at, len);
		start = MIN(start, at);
		end = at + len;
	}
	m->address += start;
	m->size = end - start;
	return known + start;
}

/* Behind each buffer lies a copy of what the client believes that it holds. */
static void serve_memory(struct message *m)
{
	void *news = NULL;

	if (m->verb == MAP) {
		MUST(mmap(m->address, 2 * m->size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
	} else if (m->verb == STORE) {
		CHECK(receive_all(client, m->other, m->size));
		memcpy(m->address, m->other, m->size);
	} else {
		news = fetch(m);
	}
	send_all(client, m, sizeof(*m));
	send_all(client, news, news ? m->size : 0);
}

static void serve_verb(struct message *m)
{
	errno = 0;
	if (m->verb <= CREATE_AH_FROM_WC)
		m->result = create(m);
	else if (m->verb <= MODIFY_SRQ)
		m->result = control(m);
	else if (m->verb <= BIND_MW)
		m->result = post_request(m);
	else if (m->verb <= IS_READABLE)
		m->result = watch(m);
	else
		m->result = describe(m);
	m->error = errno;
	send_all(client, m, sizeof(*m));
}

/* The end of this process releases what the case has made. */
static __noreturn void serve_client(void)
{
	struct message m;

	CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
	node_open(&near);
	while (receive_all(client, &m, sizeof(m))) {
		if (m.verb < MAP)
			serve_verb(&m);
		else
			serve_memory(&m);
	}
	exit(EXIT_SUCCESS);
}

static void serve(void)
{
	int listener = unix_socket(MUST(getenv("AGENT_SOCKET")), true);

	set_time_limit(0);
	signal(SIGCHLD, SIG_IGN);
	note("listening");
	for (;;) {
		client = accept(listener, NULL, NULL);
		CHECK(client >= 0);
		if (!fork())
			serve_client();
		close(client);
	}
}

const struct test_case test_cases[] = {
	CASE(serve),
	{}
};
