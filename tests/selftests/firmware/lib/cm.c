// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Both ends of an rdma_cm connection in one process. */
#include <netdb.h>
#include <poll.h>

#include "firmware.h"

#define RESOLVE_MS	5000

struct rdma_cm_event *cm_expect(struct cm_end *cm, enum rdma_cm_event_type type)
{
	struct pollfd request = { .fd = cm->channel->fd, .events = POLLIN };
	struct rdma_cm_event *event;

	if (poll(&request, 1, wait_seconds() * 1000) != 1)
		FAIL("%s timed out waiting for %s", cm->node.name, rdma_event_str(type));
	CHECK_OK(rdma_get_cm_event(cm->channel, &event));
	if (event->event != type)
		FAIL("%s got %s with status %d, expected %s", cm->node.name,
		     rdma_event_str(event->event), event->status, rdma_event_str(type));
	return event;
}

static void cm_await(struct cm_end *cm, enum rdma_cm_event_type type)
{
	CHECK_OK(rdma_ack_cm_event(cm_expect(cm, type)));
}

/* An id stays in the namespace that it was made in. */
static void cm_bind(struct cm_end *cm, struct node *node)
{
	struct addrinfo *address, hints = { .ai_flags = AI_NUMERICHOST };

	if (!node->address)
		FAIL("rdma_cm needs the address of %s", node->name);
	*cm = (struct cm_end){ .node = *node };
	enter_namespace(node);
	cm->channel = MUST(rdma_create_event_channel());
	CHECK_OK(rdma_create_id(cm->channel, &cm->id, NULL, RDMA_PS_TCP));
	CHECK_OK(getaddrinfo(node->address, NULL, &hints, &address));
	CHECK_OK(rdma_bind_addr(cm->id, address->ai_addr));
	freeaddrinfo(address);
	cm->node.ctx = cm->id->verbs;
	cm->node.pd = cm->id->pd;
}

void cm_listen(struct cm_end *server, struct node *node)
{
	cm_bind(server, node);
	server->listener = server->id;
	CHECK_OK(rdma_listen(server->listener, 1));
}

void cm_resolve(struct cm_end *client, struct node *node, const struct cm_end *server)
{
	cm_bind(client, node);
	CHECK_OK(rdma_resolve_addr(client->id, NULL, rdma_get_local_addr(server->listener),
				   RESOLVE_MS));
	cm_await(client, RDMA_CM_EVENT_ADDR_RESOLVED);
	CHECK_OK(rdma_resolve_route(client->id, RESOLVE_MS));
	cm_await(client, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

void cm_prepare(struct cm_end *client, struct node *from, struct cm_end *server, struct node *to)
{
	cm_listen(server, to);
	cm_resolve(client, from, server);
}

void cm_take_request(struct cm_end *server)
{
	struct rdma_cm_event *event = cm_expect(server, RDMA_CM_EVENT_CONNECT_REQUEST);

	server->id = event->id;
	CHECK_OK(rdma_ack_cm_event(event));
}

static void cm_create_qp(struct cm_end *cm, const struct config *cfg)
{
	struct ibv_qp_init_attr_ex attr;
	struct config own = *cfg;

	own.send_cq = MUST(ibv_create_cq(cm->node.ctx, 2 * cfg->depth, NULL, NULL, 0));
	own.recv_cq = own.send_cq;
	end_prepare(&cm->end, &cm->node, &own);
	attr = end_qp_attr(&cm->end);
	CHECK_OK(rdma_create_qp_ex(cm->id, &attr));
	cm->end.qp = cm->id->qp;
}

void cm_connect(struct cm_end *client, struct cm_end *server, const struct config *cfg)
{
	cm_create_qp(client, cfg);
	CHECK_OK(rdma_connect(client->id, NULL));
	cm_take_request(server);
	cm_create_qp(server, cfg);
	CHECK_OK(rdma_accept(server->id, NULL));
	cm_await(client, RDMA_CM_EVENT_ESTABLISHED);
	cm_await(server, RDMA_CM_EVENT_ESTABLISHED);
	client->end.peer = &server->end;
	server->end.peer = &client->end;
}

static void cm_close(struct cm_end *cm)
{
	rdma_destroy_qp(cm->id);
	cm->end.qp = NULL;
	end_close(&cm->end);
	CHECK_OK(ibv_destroy_cq(cm->end.send_cq));
	CHECK_OK(rdma_destroy_id(cm->id));
}

void cm_disconnect(struct cm_end *client, struct cm_end *server)
{
	CHECK_OK(rdma_disconnect(client->id));
	cm_await(server, RDMA_CM_EVENT_DISCONNECTED);
	CHECK_OK(rdma_disconnect(server->id));
	cm_await(client, RDMA_CM_EVENT_DISCONNECTED);
	cm_close(server);
	cm_close(client);
	rdma_destroy_event_channel(client->channel);
}
