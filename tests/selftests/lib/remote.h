/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A far device on another machine. tools/agent.c runs there, and performs the
 * verbs that a case calls on it. Both sides come from one build, so structures
 * cross the socket as they are.
 *
 * A far buffer has the same address on both machines, so no request needs
 * translating. The copy here follows only through publish() and refresh().
 */
#ifndef SELFTEST_REMOTE_H
#define SELFTEST_REMOTE_H

#include "selftest.h"

enum verb {
	/* The agent tells these groups apart by their order. */
	ALLOC_PD, REG_MR, ALLOC_MW, CREATE_CHANNEL, CREATE_CQ, CREATE_QP, CREATE_SRQ, CREATE_AH,
	CREATE_AH_FROM_WC,

	DEREG_MR, DEALLOC_MW, DESTROY_QP, DESTROY_SRQ, QUERY_PORT, QUERY_QP, QUERY_IN_KERNEL,
	QUERY_SRQ, MODIFY_QP, MODIFY_SRQ,

	POST_SEND, POST_RECV, POST_SRQ_RECV, BIND_MW,

	POLL_CQ, NOTIFY_CQ, GET_CQ_EVENT, GET_ASYNC_EVENT, IS_READABLE,

	DESCRIBE,

	/* Bytes follow STORE, and the reply to FETCH. */
	MAP, STORE, FETCH,
};

union object {
	struct ibv_context *context;	/* the first member of all the others */
	struct ibv_pd pd;
	struct ibv_mr mr;
	struct ibv_mw mw;
	struct ibv_comp_channel channel;
	struct ibv_cq cq;
	struct ibv_qp qp;
	struct ibv_srq srq;
	struct ibv_ah ah;
};

/* A request, and as the agent leaves it, the reply. Pointers to objects are the agent's. */
struct message {
	enum verb verb;
	void *object;
	void *other;		/* a channel, a window, an event's CQ, or a buffer's copy */
	void *address;		/* of memory, or a CQ's context */
	size_t size;
	int number;		/* flags, a mask, a type, a key or a descriptor */
	int result;
	int error;
	struct ibv_sge sges[MAX_SGES];
	union object created;
	union {
		struct {
			struct node node;
			struct host host;
		};
		struct ibv_port_attr port;
		struct {
			struct ibv_qp_attr qp;
			struct ibv_qp_init_attr qp_init;
		};
		struct ib_uverbs_query_qp_resp kernel_qp;
		struct ibv_srq_init_attr srq;
		struct ibv_ah_attr path;
		struct {
			struct ibv_wc wc;
			struct ibv_grh grh;
		};
		struct ibv_send_wr send;
		struct ibv_recv_wr recv;
		struct ibv_mw_bind bind;
		struct ibv_async_event event;
	};
};

/* remote.c */

void send_all(int fd, const void *bytes, size_t size);
/* Returns false if the other side has closed the socket. */
bool receive_all(int fd, void *bytes, size_t size);
int unix_socket(const char *path, bool listening);

/* Returns the reply's result, with its errno. */
int remote_call(struct message *message);
void remote_open(struct node *node);
void *remote_map(size_t size);
bool remote_readable(int fd, int seconds);

/* remote_verbs.c */

extern struct ibv_context remote_context;

struct ib_uverbs_query_qp_resp remote_query_in_kernel(const struct ibv_qp *qp);

#endif
